//! The functions that the page's worker calls. Texts cross the border as bytes in the module's memory.

use std::cell::RefCell;

use super::Session;

#[derive(Default)]
struct Exchange {
    session: Session,
    incoming: Vec<u8>,
    response: String,
}

thread_local!(static EXCHANGE: RefCell<Exchange> = RefCell::default());

/// Where the caller is to write so many bytes: those attached to a request, and then the request.
#[unsafe(no_mangle)]
extern "C" fn agg_incoming(length: usize) -> *mut u8 {
    EXCHANGE.with_borrow_mut(|exchange| {
        exchange.incoming = vec![0; length];
        exchange.incoming.as_mut_ptr()
    })
}

/// Serves the request that was written, and returns the length of the response.
#[unsafe(no_mangle)]
extern "C" fn agg_respond(attached_length: usize) -> usize {
    EXCHANGE.with_borrow_mut(|exchange| {
        let mut attached = std::mem::take(&mut exchange.incoming);
        let request = attached.split_off(attached_length);
        exchange.response = exchange.session.respond(&request, attached);
        exchange.response.len()
    })
}

/// Where the response lies, until the next request.
#[unsafe(no_mangle)]
extern "C" fn agg_response() -> *const u8 {
    EXCHANGE.with_borrow(|exchange| exchange.response.as_ptr())
}
