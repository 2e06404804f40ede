//! Listings as reports show them. Many nodes print the same, so equal ones are kept once, with a count.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{FieldValue, Listing, ReadDocument};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ListingRow {
    pub device: String,
    pub name: String,
    #[serde(default)]
    pub vendor: String,
    pub origin: String,
    pub compute_units: Option<u32>,
    pub cores: Option<u32>,
    pub clock_mhz: Option<f64>,
    pub compute_capability: Option<String>,
    pub global_mem_bytes: Option<u64>,
    pub mem_clock_mhz: Option<f64>,
    pub mem_bus_bits: Option<u32>,
    pub shared_mem_per_block_bytes: Option<u64>,
    pub registers_per_block: Option<u64>,
    pub max_threads_per_block: Option<u64>,
    /// The clock that the peak is worked out with: not the printed one, if that is idle.
    pub peak_clock_mhz: Option<f64>,
    pub peak_flops: Option<f64>,
    pub peak_bandwidth: Option<f64>,
    pub is_bandwidth_from_catalog: bool,
    /// By the field that is wrong.
    pub faults: BTreeMap<String, String>,
    pub file: String,
    pub line: u32,
    pub count: usize,
}

impl ListingRow {
    fn new(document: &ReadDocument, listing: &Listing) -> Self {
        let count = |key: &str| if let FieldValue::Count(count) = listing.field(key)? { Some(*count) } else { None };
        let faults: BTreeMap<String, String> =
            listing.faults.iter().map(|fault| (fault.field.to_owned(), fault.message.clone())).collect();
        Self {
            device: listing.setup.device.as_ref().map_or(listing.name.as_str(), |device| &device.value).to_owned(),
            name: listing.name.clone(),
            vendor: listing.setup.spec.vendor.name().to_owned(),
            origin: document.origin.name().to_owned(),
            compute_units: listing.compute_units.map(|units| units.0),
            cores: listing.cores,
            clock_mhz: listing.clock_mhz.map(|clock| clock.0),
            compute_capability: listing.compute_capability.map(|capability| capability.to_string()),
            global_mem_bytes: listing.global_mem_bytes,
            mem_clock_mhz: listing.mem_clock_mhz.map(|clock| clock.0),
            mem_bus_bits: listing.mem_bus_bits,
            shared_mem_per_block_bytes: count("shared_mem_per_block_bytes"),
            registers_per_block: count("registers_per_block"),
            max_threads_per_block: count("max_threads_per_block"),
            peak_clock_mhz: listing.setup.clock.map(|clock| clock.value.0),
            peak_flops: listing.peak_flops,
            peak_bandwidth: listing.peak_bandwidth.map(|bandwidth| bandwidth.0),
            is_bandwidth_from_catalog: listing.mem_bus_bits.is_none()
                || listing.mem_clock_mhz.is_none()
                || faults.contains_key("mem_clock_mhz"),
            faults,
            file: document.name.clone(),
            line: listing.line,
            count: 1,
        }
    }

    pub fn all_in(documents: &[ReadDocument]) -> Vec<Self> {
        Self::merged(
            documents
                .iter()
                .flat_map(|document| document.parsed.listings.iter().map(|listing| Self::new(document, listing))),
        )
    }

    /// Each distinct listing once, at its first place by file name.
    pub fn merged(rows: impl Iterator<Item = Self>) -> Vec<Self> {
        let mut distinct: BTreeMap<String, Self> = BTreeMap::new();
        for row in rows {
            let key = format!("{:?}", Self { file: String::new(), line: 0, count: 0, ..row.clone() });
            let known = distinct.entry(key).or_insert_with(|| Self { count: 0, ..row.clone() });
            known.count += row.count;
            if (&row.file, row.line) < (&known.file, known.line) {
                (known.file, known.line) = (row.file, row.line);
            }
        }
        distinct.into_values().collect()
    }
}
