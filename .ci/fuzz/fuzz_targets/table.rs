//! A table of results: as it is, with other separators, and as the rows below a heading.
#![no_main]

const HEADING: &str = "device,benchmark,metric,value,unit,clock_mhz,compute_units,params,status,date\n";

libfuzzer_sys::fuzz_target!(|text: &str| {
    let separator = [",", ";", "\t", " | "][text.len() % 4];
    agg_fuzz::read(text.as_bytes());
    agg_fuzz::read(format!("{HEADING}{text}").replace(',', separator).as_bytes());
});
