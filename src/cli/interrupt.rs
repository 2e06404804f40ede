//! Lets Ctrl-C end a long job with what it has done so far.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

/// `timeout` sends its signal twice. One that comes this much later ends agg at once, in case the driver hangs.
const GRACE: Duration = Duration::from_secs(1);
/// What a shell reports for a program that Ctrl-C has ended.
const INTERRUPTED: i32 = 130;

pub(super) struct Interrupt(Arc<OnceLock<Instant>>);

impl Interrupt {
    /// To be called once the OpenCL drivers are loaded, since their compilers set handlers that end the process.
    pub fn catch() -> Self {
        let asked = Arc::new(OnceLock::new());
        let of_handler = Arc::clone(&asked);
        // A process gets only one such handler, so a second run in it goes without.
        _ = ctrlc::set_handler(move || {
            if of_handler.get_or_init(Instant::now).elapsed() > GRACE {
                std::process::exit(INTERRUPTED);
            }
        });
        Self(asked)
    }

    pub fn is_asked(&self) -> bool {
        self.0.get().is_some()
    }
}
