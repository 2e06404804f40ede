//! deviceQuery and deviceQueryDrv.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::opt;

use super::fields::FieldType::{Bytes, Clock, Count, Extents, Flag, Text};
use super::fields::{Field, Fields, ListingFormat};
use super::reader::{Reader, Tool};
use super::text::{Res, after, capability, end, grouped, has, integer, is_source_code, small, starts, strip, words};
use crate::record::FieldValue;

pub(super) fn tool() -> Tool {
    Tool {
        names: &["deviceQuery", "deviceQueryDrv"],
        versions: "CUDA 1 to 13",
        about: "",
        markers: &["revision number", "major/minor", "global memory:", "cores/mp", "capable device"],
        read,
        strays: &[],
        benchmarks: Vec::new(),
    }
}

const FIELDS: &[Field] = &[
    ("cuda driver version:", "cuda_driver_version", Text),
    ("cuda runtime version:", "cuda_runtime_version", Text),
    ("cuda capability major/minor version number", "compute_capability", Text),
    ("cuda capability major revision number", "capability_major", Count),
    ("cuda capability minor revision number", "capability_minor", Count),
    ("major revision number", "capability_major", Count),
    ("minor revision number", "capability_minor", Count),
    ("total amount of global memory", "global_mem_bytes", Bytes),
    ("number of multiprocessors", "compute_units", Count),
    ("number of cores", "cores", Count),
    ("gpu max clock rate", "clock_mhz", Clock),
    ("gpu clock rate", "clock_mhz", Clock),
    ("gpu clock speed", "clock_mhz", Clock),
    ("clock rate", "clock_mhz", Clock),
    ("memory clock rate", "mem_clock_mhz", Clock),
    ("memory bus width", "mem_bus_bits", Count),
    ("l2 cache size", "l2_cache_bytes", Bytes),
    ("maximum texture dimension size (x,y,z)", "max_texture_size", Extents),
    ("max texture dimension size (x,y,z)", "max_texture_size", Extents),
    ("max texture dimension sizes", "max_texture_size", Extents),
    ("max layered texture size (dim) x layers", "max_layered_texture_size", Extents),
    ("maximum layered 1d texture size, (num) layers", "max_layered_1d_texture_size", Extents),
    ("maximum layered 2d texture size, (num) layers", "max_layered_2d_texture_size", Extents),
    ("total amount of constant memory", "constant_mem_bytes", Bytes),
    ("total amount of shared memory per block", "shared_mem_per_block_bytes", Bytes),
    ("total shared memory per multiprocessor", "shared_mem_per_unit_bytes", Bytes),
    ("total number of registers available per block", "registers_per_block", Count),
    ("warp size", "warp_size", Count),
    ("maximum number of threads per multiprocessor", "max_threads_per_unit", Count),
    ("maximum number of threads per block", "max_threads_per_block", Count),
    ("maximum sizes of each dimension of a block", "max_block_size", Extents),
    ("max dimension size of a thread block (x,y,z)", "max_block_size", Extents),
    ("maximum sizes of each dimension of a grid", "max_grid_size", Extents),
    ("max dimension size of a grid size (x,y,z)", "max_grid_size", Extents),
    ("maximum memory pitch", "max_pitch_bytes", Bytes),
    ("texture alignment", "texture_alignment_bytes", Bytes),
    ("concurrent copy and kernel execution", "concurrent_copy", Flag),
    ("concurrent copy and execution", "concurrent_copy", Flag),
    ("concurrent kernel execution", "concurrent_kernels", Flag),
    ("run time limit on kernels", "kernel_time_limit", Flag),
    ("integrated gpu sharing host memory", "integrated", Flag),
    ("integrated:", "integrated", Flag),
    ("support host page-locked memory mapping", "host_memory_mapping", Flag),
    ("alignment requirement for surfaces", "surface_alignment", Flag),
    ("device has ecc support enabled:", "ecc", Flag),
    ("device has ecc support", "ecc", Flag),
    ("device is using tcc driver mode", "tcc_driver", Flag),
    ("cuda device driver mode (tcc or wddm)", "driver_mode", Text),
    ("device supports unified addressing (uva)", "unified_addressing", Flag),
    ("device supports managed memory", "managed_memory", Flag),
    ("device supports compute preemption", "compute_preemption", Flag),
    ("supports cooperative kernel launch", "cooperative_launch", Flag),
    ("supports multidevice co-op kernel launch", "multi_device_launch", Flag),
    ("device pci domain id / bus id / location id", "pci_domain_bus_location", Extents),
    ("device pci bus id / pci location id", "pci_bus_location", Extents),
];

const FORMAT: ListingFormat = ListingFormat {
    tool: "deviceQuery",
    fields: FIELDS,
    ends: |text| {
        // mixbench starts with fields that look like those of a listing.
        let leads = ["devicequery", "result =", "peer access", "mixbench"];
        device_line(text).is_ok() || leads.iter().any(|lead| starts(text, lead)) || has(text, "device specifications")
    },
    longest_gap: 12,
    special,
};

fn device_line(input: &str) -> Res<'_, u16> {
    (opt(words("cuda")), words("device"), small, words(":")).map(|(_, _, index, _)| index).parse(input)
}

/// `( 2) Multiprocessors x (192) CUDA Cores/MP: 384 CUDA Cores`, or `…: 14 (MP) x 8 (Cores/MP) = 112 (Cores)`
fn cores(input: &str) -> Res<'_, [u64; 3]> {
    let new = (words("("), integer, words(") multiprocessors"), after("("), integer, after(":"), grouped, words("c"));
    let old =
        (words("multiprocessors x"), after(":"), integer, words("(mp) x"), integer, after("="), integer, words("("));
    alt((
        new.map(|(_, units, _, _, each, _, all, _)| [units, each, all]),
        old.map(|(_, _, units, _, each, _, all, _)| [units, each, all]),
    ))
    .parse(input)
}

/// The capability's line as a machine translates it: only `CUDA`, the slash and the version are left.
fn translated_capability(text: &str) -> Option<&str> {
    let (label, version) = strip(text, "cuda")?.split_once(':')?;
    (!label.is_ascii() && label.contains('/') && (capability, end).parse(version).is_ok()).then(|| version.trim())
}

fn special(reader: &mut Reader<'_>, fields: &mut Fields) -> bool {
    let (at, text) = (reader.at, reader.line());
    let mut add_text = |key: &str, value: &str| {
        fields.add(key, FieldValue::Text(value.trim_matches([' ', '\t', '<', '>', ':']).to_owned()), at)
    };
    if let Some((driver, runtime)) =
        strip(text, "cuda driver version / runtime version").and_then(|versions| versions.split_once('/'))
    {
        add_text("cuda_driver_version", driver);
        add_text("cuda_runtime_version", runtime);
    } else if let Some(mode) = strip(text, "compute mode:") {
        let is_below = mode.is_empty() && reader.text(at + 1).starts_with('<');
        reader.at += usize::from(is_below);
        add_text("compute_mode", (if is_below { reader.line() } else { mode }).split('(').next().unwrap_or_default());
    } else if let Some(version) = translated_capability(text) {
        add_text("compute_capability", version);
    } else if let Some(counts) =
        (text.starts_with('(') || starts(text, "multiprocessors")).then(|| reader.take(cores)).flatten()
    {
        ["compute_units", "cores_per_unit", "cores"]
            .into_iter()
            .zip(counts)
            .for_each(|(key, count)| fields.add(key, FieldValue::Count(count), at));
        return true;
    } else {
        if let Ok((_, (_, _, engines, _))) =
            (words("concurrent copy"), after("with"), integer, words("copy")).parse(text)
        {
            fields.add("copy_engines", FieldValue::Count(engines), at);
        }
        return false;
    }
    reader.at += 1;
    true
}

fn read(reader: &mut Reader<'_>) {
    let marked = reader.at;
    if is_source_code(reader.line()) {
        return;
    }
    if has(reader.line(), "capable device") {
        reader.at += usize::from(is_quoted_device(reader.text(marked + 1)));
    } else {
        let named = reader.behind(marked, FORMAT.longest_gap).find(|(_, text)| device_line(text).is_ok());
        let is_near = |(index, text): &(usize, &str)| marked - index <= 6 || is_quoted_device(text);
        match named.filter(is_near) {
            Some((index, _)) => reader.at = index,
            None => {
                if Fields::read(reader, &FORMAT).len() > 4 {
                    reader.complain(marked, "the `Device 0:` line that names this deviceQuery listing is missing");
                }
                return;
            }
        }
        if !read_device(reader, Some(marked)) {
            return;
        }
    }
    // A device that is cut short holds no marker, so it is known only by following the count or another device.
    while is_quoted_device(reader.line()) && read_device(reader, None) {}
}

/// Other tools print `Device 0: NAME` too, but none of them the name alone and in quotes.
fn is_quoted_device(text: &str) -> bool {
    device_line(text).is_ok_and(|(name, _)| name.trim_start().starts_with('"') && name.ends_with('"'))
}

/// Reads the device whose line the cursor is on. Its fields have to reach `marked`, or they are another listing's.
fn read_device(reader: &mut Reader<'_>, marked: Option<usize>) -> bool {
    let start = reader.at;
    let Ok((name, index)) = device_line(reader.line()) else { return false };
    reader.at += 1;
    let fields = if (FORMAT.ends)(reader.line()) { Fields::default() } else { Fields::read(reader, &FORMAT) };
    if marked.is_some_and(|marked| reader.at <= marked) || has(name, "emulation") {
        return false;
    }
    let is_driver_api = reader.behind(start, 4).any(|(_, text)| has(text, "(driver api)"));
    let mut listing =
        fields.into_listing(reader, if is_driver_api { "deviceQueryDrv" } else { "deviceQuery" }, name, start);
    listing.gpu_index = Some(index);
    reader.list(listing, start);
    true
}
