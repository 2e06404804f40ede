//! The HTML page as a file. tests/page uses it in a browser.

use std::io::Read;

use base64::Engine as _;

use super::Desk;

/// The output, followed by the data of a report's page if it is one. That is packed, so no search would find it.
pub fn unpacked(output: &str) -> String {
    let mut whole = output.to_owned();
    if let Some((_, rest)) = output.split_once(r#"id="data">"#) {
        let packed = base64::prelude::BASE64_STANDARD.decode(rest.split('<').next().unwrap()).unwrap();
        flate2::read::GzDecoder::new(&packed[..]).read_to_string(&mut whole).unwrap();
    }
    whole
}

#[test]
fn no_page_names_the_folders_of_its_author() {
    let desk = Desk::new();
    for (day, rate) in [("2026-11-02", 2000.5), ("2026-11-09", 1900.5)] {
        desk.write(&format!("private/logs/{day}/run.log"), format!("GTX 980:\n{}", crate::lds(rate)));
    }
    let logs = desk.path("private/logs").display().to_string();
    let compare = format!("compare {logs}/2026-11-02/run.log {logs}/2026-11-09/run.log");
    for command in [format!("report {logs}"), format!("trend {logs}"), compare] {
        let page = unpacked(&desk.ok(&format!("{command} --format html --title Mine")).out);
        assert!(
            page.contains("<h1>Mine</h1>") && page.contains("2026-11-09") && !page.contains("private"),
            "{command}"
        );
    }
}
