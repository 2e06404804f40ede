mod page;

pub use page::{ask, show};

/// The page takes a hundred times as long as the readers, so it gets only the inputs whose length is a multiple of this.
const SHOWN_LENGTHS: usize = 256;

/// What holds for any input: no panic, and only finite figures that lie on a line of the text.
pub fn read(bytes: &[u8]) {
    let Ok(parsed) = agg::parse(bytes, &agg::Options::default()) else { return };
    let lines = 1 + bytes.iter().filter(|byte| matches!(byte, b'\n' | b'\r')).count() as u32;
    for result in parsed.measurements() {
        assert!(result.value().is_finite() && result.value() >= 0.0);
        assert!(result.clock_mhz().is_none_or(|clock| clock.is_finite() && clock > 0.0));
        assert!(result.compute_units() != Some(0));
        assert!((1..=lines).contains(&result.line()));
    }
    serde_json::to_string(&parsed).expect("records serialize");
    if bytes.len().is_multiple_of(SHOWN_LENGTHS) && parsed.measurements().len() > 0 {
        show(bytes, "");
    }
}
