//! What clpeak's figures mean.

use super::dumps::BASE_UNITS;
use super::sections::{CALLS, UNITS};
use crate::record::{
    Benchmark, Bound, Caveat, Dimension, Expectation, Headlines, Limit, Metric, Params, Repeats, Role, Test, Unit,
    units,
};
use crate::tools::BROWSER_BACKEND;
use crate::tools::text::strip;

const PARAMETERS: &[(&str, Role)] = &[
    ("test", Role::Identity),
    ("fast24", Role::Variant),
    ("variant", Role::Identity),
    ("call", Role::Identity),
    ("type", Role::Variant),
    ("threads", Role::Identity),
    ("backend", Role::Software),
];

const TRANSFER_CAVEATS: &[Caveat] = &[
    Caveat::MayCountUndone("the driver seems to have put the copy off, which says nothing about the card."),
    Caveat::MayMoveNothing(
        "Mapping a buffer may copy nothing, so clpeak's map and unmap rates say nothing about the card.",
    ),
];

fn metric(name: &str, dimension: Dimension, bounds: &'static [Bound]) -> Metric {
    // `agg run` prints these two beside clpeak's own.
    let printed = UNITS.into_iter().map(|(_, unit)| unit).chain([&units::GFLOP_S, &units::GOP_S]).chain(&BASE_UNITS);
    let units: Vec<&Unit> = printed.filter(|unit| unit.dimension == dimension).collect();
    Metric::new(name, &units, Limit::Varies(expectation, bounds))
}

pub(super) fn benchmark() -> Benchmark {
    use Bound::{Cache, Cores, Dram, Fp16, Fp32, Fp64, Int32, LocalMemory, Mapping, Nothing, PageableCopy, PinnedCopy};
    let transfer = metric("transfer", Dimension::Bytes, &[PageableCopy, PinnedCopy, Mapping, Nothing]);
    let metrics = vec![
        metric("flops", Dimension::Flops, &[Fp32, Fp64, Fp16, Cores, Nothing]),
        metric("global_bandwidth", Dimension::Bytes, &[Dram, Nothing]),
        metric("iops", Dimension::Operations, &[Int32, Cores, Nothing]),
        metric("local_bandwidth", Dimension::Bytes, &[LocalMemory, Nothing]),
        metric("image_bandwidth", Dimension::Bytes, &[Cache, Nothing]),
        Metric { caveats: TRANSFER_CAVEATS, ..transfer },
        metric("launch_latency", Dimension::Time, &[Nothing]),
        metric("latency", Dimension::Time, &[Nothing]),
        metric("texel_rate", Dimension::Pixels, &[Nothing]),
        metric("bandwidth", Dimension::Bytes, &[Nothing]),
    ];
    Benchmark {
        headlines: Headlines {
            column: Some(column),
            method: Some("best vector width"),
            ranked_live: &["FP32", "FP64", "global_bandwidth"],
            ..Headlines::in_order(&["FP32", "FP64", "FP16", "INT32", "global_bandwidth", "local_bandwidth", "flops"])
        },
        spellings: CALLS.map(|(_, name)| name).into_iter().chain([BROWSER_BACKEND]).collect(),
        width: Some(width),
        carries_over: true,
        has_plain_tests: true,
        common_tests: &[
            ["Memory bandwidth", "global_bandwidth", "type=float4", "GB/s"],
            ["FP32", "flops", "type=float4", "TFLOPS"],
        ],
        version_follows: Some("clpeak version:"),
        ..Benchmark::built_in("clpeak", PARAMETERS, metrics)
    }
}

fn column(test: Test<'_>, bound: Bound) -> Option<String> {
    match (bound, test.metric) {
        (Bound::Fp16 | Bound::Fp32 | Bound::Fp64 | Bound::Int32, _) => Some(bound.name().to_uppercase()),
        (_, "global_bandwidth" | "local_bandwidth") => Some(test.metric.to_owned()),
        (_, "launch_latency") if test.params.as_str().is_empty() => Some(test.metric.to_owned()),
        _ => None,
    }
}

/// Of the sweeps over vector types, only that of global memory is drawn.
fn width(test: Test<'_>) -> Option<u64> {
    let lanes = test.params.get("type")?.strip_prefix("float")?;
    (test.metric == "global_bandwidth").then(|| lanes.parse().unwrap_or(1))
}

fn expectation(metric: &str, params: &Params) -> Expectation {
    let native = native_expectation(metric, params);
    if params.get("backend") == Some(BROWSER_BACKEND) { native.bound.in_browser() } else { native }
}

fn native_expectation(metric: &str, params: &Params) -> Expectation {
    let row = || {
        params
            .get("type")
            .filter(|_| params.as_str().starts_with("type"))
            .map(|name| name.trim_end_matches(|c: char| c.is_ascii_digit()))
    };
    match metric {
        // One thread's rate is no share of what all of them can do.
        _ if params.as_str().ends_with("threads=single") => Expectation::NONE,
        "global_bandwidth" => Expectation::DRAM,
        "local_bandwidth" => Bound::LocalMemory.usually("local memory").repeating(Repeats::Loosely),
        "image_bandwidth" => Bound::Cache.at_any_share(),
        "flops" => match row() {
            Some("float") => Expectation::FP32,
            Some("double") => Expectation::FP64,
            Some("half") => Bound::Fp16.usually("FP16").repeating(Repeats::Loosely),
            _ => Expectation::CORES,
        },
        "iops" if row() == Some("int") && params.get("type") != Some("int32") => {
            Bound::Int32.usually("integers").repeating(Repeats::OnCard)
        }
        "iops" => Expectation::CORES,
        "transfer" => match params.get("call").unwrap_or_default() {
            // Vulkan's `h2d` and `d2h` copy from memory that the driver has pinned.
            call if call.ends_with("pinned") || ["h2d", "d2h"].contains(&call) => Expectation::PINNED,
            call if call.starts_with("memcpy") => Expectation::NONE,
            call if strip(call, "enqueuemap").or(strip(call, "enqueueunmap")).is_some() => {
                Bound::Mapping.at_any_share()
            }
            _ => Expectation::PAGEABLE,
        },
        _ => Expectation::NONE,
    }
}
