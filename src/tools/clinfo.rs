//! The OpenCL listings: clinfo, AMD's clinfo, and oclDeviceQuery, whose layout `agg run --list` shares.

use super::fields::FieldType::{Bytes, Clock, Count, Extents, Flag, Text};
use super::fields::{Field, Fields, ListingFormat};
use super::reader::{Reader, Tool};
use super::text::{is_source_code, starts};

pub(super) fn tool() -> Tool {
    Tool {
        names: &["clinfo"],
        versions: "the common layout, and AMD's",
        about: "",
        markers: &["max compute"],
        read,
        strays: &[],
        benchmarks: Vec::new(),
    }
}

pub(super) fn ocl_device_query() -> Tool {
    Tool {
        names: &["oclDeviceQuery"],
        versions: "SDK 3 and 4, clDeviceQuery, `clinfo --raw` and `agg run --list`",
        about: "",
        markers: &["cl_device_name"],
        read: read_constants,
        strays: &[],
        benchmarks: Vec::new(),
    }
}

const LABELS: &[Field] = &[
    ("device name", "name", Text),
    ("name:", "name", Text),
    ("device board name (amd)", "board_name", Text),
    ("board name", "board_name", Text),
    ("device vendor id", "vendor_id", Text),
    ("vendor id", "vendor_id", Text),
    ("device vendor", "vendor", Text),
    ("vendor:", "vendor", Text),
    ("device version", "opencl_version", Text),
    ("driver version", "driver_version", Text),
    ("device type", "type", Text),
    ("max compute units", "compute_units", Count),
    ("max clock frequency", "clock_mhz", Clock),
    ("compute capability (nv)", "compute_capability", Text),
    ("max work item sizes", "max_block_size", Extents),
    ("max work group size (amd)", "max_work_group_size_amd", Count),
    ("max work group size", "max_threads_per_block", Count),
    ("warp size (nv)", "warp_size", Count),
    ("address bits", "address_bits", Count),
    ("global memory size", "global_mem_bytes", Bytes),
    ("error correction support", "ecc", Flag),
    ("max memory allocation", "max_allocation_bytes", Bytes),
    ("unified memory for host and device", "integrated", Flag),
    ("global memory cache size", "global_cache_bytes", Bytes),
    ("cache size", "global_cache_bytes", Bytes),
    ("image support", "images", Flag),
    ("local memory type", "local_mem_type", Text),
    ("local memory size per cu (amd)", "shared_mem_per_unit_bytes", Bytes),
    ("local memory size", "shared_mem_per_block_bytes", Bytes),
    ("registers per block (nv)", "registers_per_block", Count),
    ("max constant buffer size", "constant_mem_bytes", Bytes),
    ("constant buffer size", "constant_mem_bytes", Bytes),
];

const CONSTANTS: &[Field] = &[
    ("cl_device_name", "name", Text),
    ("cl_device_vendor_id", "vendor_id", Text),
    ("cl_device_vendor", "vendor", Text),
    ("cl_driver_version", "driver_version", Text),
    ("cl_device_version", "opencl_version", Text),
    ("cl_device_type", "type", Text),
    ("cl_device_board_name_amd", "board_name", Text),
    ("cl_device_max_compute_units", "compute_units", Count),
    ("cl_device_max_work_item_sizes", "max_block_size", Extents),
    ("cl_device_max_work_group_size", "max_threads_per_block", Count),
    ("cl_device_max_clock_frequency", "clock_mhz", Clock),
    ("cl_device_address_bits", "address_bits", Count),
    ("cl_device_max_mem_alloc_size", "max_allocation_bytes", Bytes),
    ("cl_device_global_mem_size", "global_mem_bytes", Bytes),
    ("cl_device_global_mem_cache_size", "global_cache_bytes", Bytes),
    ("cl_device_error_correction_support", "ecc", Flag),
    ("cl_device_host_unified_memory", "integrated", Flag),
    ("cl_device_local_mem_type", "local_mem_type", Text),
    ("cl_device_local_mem_size", "shared_mem_per_block_bytes", Bytes),
    ("cl_device_max_constant_buffer_size", "constant_mem_bytes", Bytes),
    ("cl_device_image_support", "images", Flag),
    ("cl_device_compute_capability_nv", "compute_capability", Text),
    ("cl_device_compute_capability_major_nv", "capability_major", Count),
    ("cl_device_compute_capability_minor_nv", "capability_minor", Count),
    ("cl_device_registers_per_block_nv", "registers_per_block", Count),
    ("cl_device_warp_size_nv", "warp_size", Count),
    ("number of cuda cores", "cores", Count),
    ("memory clock rate", "mem_clock_mhz", Clock),
    ("memory bus width", "mem_bus_bits", Count),
];

/// clinfo prints long runs of fields that are not in the table, and collapsed spaces hide that they are fields.
const LONGEST_GAP: usize = 70;

fn starts_platform(text: &str) -> bool {
    ["platform name", "null platform", "number of platforms", "number of devices", "icd loader"]
        .iter()
        .any(|lead| starts(text, lead))
}

fn read(reader: &mut Reader<'_>) {
    let marked = reader.at;
    if !starts(reader.line(), "max compute units") || is_source_code(reader.line()) {
        return;
    }
    // AMD's layout opens with the type and names the device near its end.
    let is_amd_layout = starts(reader.line(), "max compute units:")
        && !reader.behind(marked, 12).any(|(_, text)| starts(text, "device name:"));
    let ends: fn(&str) -> bool = if is_amd_layout {
        |text| starts(text, "device type") || starts(text, "device name") || starts_platform(text)
    } else if starts(reader.line(), "max compute units:") {
        |text| starts(text, "device name") || starts_platform(text)
    } else {
        // Only AMD's layout has these labels, with their colons.
        |text| {
            ["device name", "board name:", "vendor id:"].iter().any(|label| starts(text, label))
                || starts_platform(text)
        }
    };
    let opening = if is_amd_layout { "device type" } else { "device name" };
    let first = reader.behind(marked, 40).find(|(_, text)| ends(text)).filter(|(_, text)| starts(text, opening));
    reader.at = first.map_or(marked, |(index, _)| index);
    list(
        reader,
        &ListingFormat { tool: "clinfo", fields: LABELS, ends, longest_gap: LONGEST_GAP, special: |_, _| false },
    );
}

fn read_constants(reader: &mut Reader<'_>) {
    if starts(reader.line(), "cl_device_name") && !is_source_code(reader.line()) && !reader.line().contains([',', ';'])
    {
        let ends = |text: &str| starts(text, "cl_device_name") || starts(text, "system info");
        list(
            reader,
            &ListingFormat {
                tool: "oclDeviceQuery",
                fields: CONSTANTS,
                ends,
                longest_gap: LONGEST_GAP,
                special: |_, _| false,
            },
        );
    }
}

fn list(reader: &mut Reader<'_>, format: &ListingFormat) {
    let (tool, start) = (format.tool, reader.at);
    let fields = Fields::read(reader, format);
    match fields.text("name").or_else(|| fields.text("board_name")).map(|(name, at)| (name.to_owned(), at)) {
        Some((name, at)) if fields.len() > 1 => {
            let listing = fields.into_listing(reader, tool, &name, at);
            reader.list(listing, start);
        }
        None if fields.len() > 3 => {
            reader.complain(start, &format!("the line that names this {tool} listing's device is missing"))
        }
        _ => {}
    }
}
