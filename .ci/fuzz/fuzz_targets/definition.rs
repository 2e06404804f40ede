//! A definition file or some patterns. The text follows a line of three dashes, or else is made from the templates.
#![no_main]

const FIELDS: [(&str, &str); 4] =
    [("{value}", "512.5"), ("{unit}", "GB/s"), ("{device}", "GTX 980"), ("{clock}", "1300")];

libfuzzer_sys::fuzz_target!(|input: &str| {
    match input.split_once("\n---\n") {
        Some((definition, text)) => agg_fuzz::show(text.as_bytes(), definition),
        None => {
            let templates = input.lines().map(|line| line.split('"').nth(1).unwrap_or(line)).collect::<Vec<_>>();
            let text = FIELDS.iter().fold(templates.join("\n"), |text, (field, value)| text.replace(field, value));
            agg_fuzz::show(text.as_bytes(), input);
        }
    }
});
