//! What deviceQuery and clinfo have listed, as tables.

use super::report::Extent;
use super::{Cell, Table};
use crate::record::{ListingRow, rounded};

const LISTINGS_ABREAST: usize = 4;

/// A listing's figure, for those that can be set against another's.
type ListingField = (&'static str, &'static str, fn(&ListingRow) -> Option<f64>);

pub(super) const LISTING_FIELDS: [ListingField; 11] = [
    ("compute units", "compute_units", |listing| listing.compute_units.map(f64::from)),
    ("cores", "cores", |listing| listing.cores.map(f64::from)),
    ("clock (MHz)", "clock_mhz", |listing| listing.clock_mhz),
    ("memory (MiB)", "", |listing| listing.global_mem_bytes.map(|bytes| (bytes >> 20) as f64)),
    ("memory clock (MHz)", "mem_clock_mhz", |listing| listing.mem_clock_mhz),
    ("memory bus (bits)", "", |listing| listing.mem_bus_bits.map(f64::from)),
    ("shared memory a block (B)", "", |listing| listing.shared_mem_per_block_bytes.map(|bytes| bytes as f64)),
    ("registers a block", "", |listing| listing.registers_per_block.map(|count| count as f64)),
    ("threads a block", "", |listing| listing.max_threads_per_block.map(|count| count as f64)),
    ("peak FP32 (GFLOP/s)", "peak_flops", |listing| listing.peak_flops.map(|flops| flops / 1e9)),
    ("peak DRAM (GB/s)", "peak_bandwidth", |listing| listing.peak_bandwidth.map(|bandwidth| bandwidth / 1e9)),
];

pub(super) fn listing_table(listings: &[&ListingRow]) -> Table {
    let mut table = Table::new("Listings, and the peaks that follow from them", &[""]);
    table.headers.extend(listings.iter().map(|listing| crate::record::shortened(&listing.device, 30)));
    for (label, field, value) in LISTING_FIELDS {
        let cell = |listing: &&ListingRow| {
            let is_estimate = (field == "peak_bandwidth" && listing.is_bandwidth_from_catalog)
                || (field == "peak_flops" && listing.peak_clock_mhz != listing.clock_mhz);
            let figure =
                |value: f64| if value >= 20.0 || value.fract() == 0.0 { format!("{value:.0}") } else { rounded(value) };
            Cell::or_dash(value(listing).map(|value| {
                format!(
                    "{}{}{}",
                    if is_estimate { "~" } else { "" },
                    figure(value),
                    if listing.faults.contains_key(field) { " (!)" } else { "" }
                )
            }))
        };
        table.rows.push([label.into()].into_iter().chain(listings.iter().map(cell)).collect());
    }
    table.rows.push(
        ["compute capability".into()]
            .into_iter()
            .chain(listings.iter().map(|listing| Cell::or_dash(listing.compute_capability.as_ref())))
            .collect(),
    );
    table.rows.retain(|row| row[1..].iter().any(|cell| cell.text != "–"));
    if table.rows.iter().flatten().any(|cell| cell.text.starts_with('~')) {
        table
            .notes
            .push("~ rests on the model's reference value, since the listing prints none or a wrong one.".to_owned());
    }
    for listing in listings {
        table.notes.extend(listing.faults.values().map(|fault| format!("(!) {}: {fault}.", listing.device)));
    }
    let place = |listing: &&ListingRow| {
        format!(
            "{}:{}{}",
            listing.file,
            listing.line,
            if listing.count > 1 { format!(" and {} more", listing.count - 1) } else { String::new() }
        )
    };
    table.notes.push(format!("From {}.", listings.iter().map(place).collect::<Vec<_>>().join(", ")));
    table
}

pub(crate) fn listing_tables(listings: &[ListingRow], extent: Extent) -> Vec<Table> {
    let all: Vec<&ListingRow> = listings.iter().collect();
    let mut tables: Vec<Table> = all
        .chunks(LISTINGS_ABREAST)
        .take(if extent == Extent::Screen { 1 } else { usize::MAX })
        .map(listing_table)
        .collect();
    if tables.len() * LISTINGS_ABREAST < all.len() {
        tables[0].hints.push(format!("Cut to a screen: --listings shows all {}.", all.len()));
    }
    tables
}
