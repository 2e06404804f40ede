//! One file for each tool: its reader, and what its figures mean. A reader knows nothing about forums.

mod aligned_types;
mod announcement;
mod babel_stream;
mod bandwidth_test;
mod black_scholes;
mod cells;
mod circumstances;
mod clinfo;
mod clpeak;
mod device_box;
mod device_lines;
mod device_query;
mod fields;
mod fluidx3d;
mod frame_rates;
mod gemm;
mod ggml;
mod google_benchmark;
mod gpu_burn;
mod handmade;
mod hashcat;
mod json;
mod language;
mod lds_bandwidth;
mod live;
mod llama_bench;
mod machine;
mod matrix;
mod memtest_vulkan;
mod mersenne_twister;
mod mixbench;
mod multi_copy;
mod nbody;
mod nccl;
mod nvbandwidth;
mod nvbench;
mod opencl_benchmark;
mod own_code;
mod p2p;
mod perftest;
mod planned;
mod reader;
mod reduction;
mod registry;
mod rocm_bandwidth;
mod strays;
mod table;
mod taught;
mod text;
mod textures;
mod transfer_bench;
mod transpose;
mod typed;
mod vkpeak;

pub(crate) use aligned_types::TYPES as ALIGNED_TYPES;
pub(crate) use announcement::{Announcement, DeviceRole};
pub(crate) use circumstances::{Tuning, VisibleGpus, tool_version};
pub(crate) use device_lines::{announcement, driver_version, is_amd_driver, is_mesa};
pub(crate) use language::Notes;
pub(crate) use live::printing;
pub(crate) use machine::{host_signs, signs as machine_signs};
pub(crate) use nccl::drop_environment;
pub(crate) use planned::PlannedTest;
pub(crate) use reader::{Block, Exported, Findings, Listed, RowFacts, Sharing};
pub(crate) use registry::Registry;
pub(crate) use taught::{Definition, LARGEST_DEFINITION, Proposal};
pub(crate) use typed::quantity as typed_quantity;
#[cfg(feature = "web")]
pub(crate) use {
    taught::{Teachable, teachable_numbers},
    text::numbers_in,
};

/// The value of the parameter `backend` that marks a run of the page's kernels.
pub(crate) const BROWSER_BACKEND: &str = "WebGPU";
