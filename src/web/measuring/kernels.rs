//! The kernels of a browser's run: their WGSL, how much work they do, and what they have to give.

use crate::record::{Unit, units};

/// The items of a group, as in common.wgsl.
pub(super) const GROUP: u32 = 256;
/// The bytes of an element of `data`.
pub(super) const ELEMENT_BYTES: u32 = 16;

/// As in common.wgsl.
#[derive(Clone, Copy)]
pub(super) struct Settings {
    pub salt: u32,
    pub last: u32,
    pub rounds: u32,
}

impl Settings {
    pub fn words(self) -> [u32; 4] {
        [self.salt, 1, self.last, self.rounds]
    }
}

pub(super) struct Kernel {
    /// As `agg run` names it.
    pub test: &'static str,
    /// For the progress bar.
    pub title: &'static str,
    pub unit: &'static Unit,
    pub needs_f16: bool,
    pub reads_data: bool,
    pub rounds: u32,
    prelude: &'static str,
    code: &'static str,
    /// How often the line that ends in `// unrolled` is written out. WGSL has no way to ask for that.
    steps: u32,
    /// The operations or bytes of one item in one step.
    work_of_step: u32,
    expected: fn(&Kernel, Settings, u32) -> u32,
}

const FP32: Kernel = Kernel {
    test: "clpeak flops type=float4",
    title: "FP32",
    unit: &units::GFLOP_S,
    needs_f16: false,
    reads_data: false,
    rounds: 15,
    prelude: "alias Real = f32;",
    code: include_str!("arithmetic.wgsl"),
    steps: 128,
    work_of_step: 16,
    expected: |kernel, settings, item| {
        8 * ((item.wrapping_add(settings.salt) & 63) + kernel.rounds * kernel.steps) + 28
    },
};

const FP16: Kernel = Kernel {
    test: "clpeak flops type=half4",
    title: "FP16",
    needs_f16: true,
    prelude: "enable f16; alias Real = f16;",
    ..FP32
};

const LOCAL: Kernel = Kernel {
    test: "clpeak local_bandwidth type=float2",
    title: "local memory",
    unit: &units::GB_S,
    rounds: 64,
    prelude: "",
    code: include_str!("local.wgsl"),
    steps: 64,
    work_of_step: 8,
    expected: |kernel, settings, item| {
        let element = |at: u32| noise(at.wrapping_add(settings.salt)).wrapping_add(at);
        let window = |start: u32| (start..start + kernel.steps).map(element).fold(0, u32::wrapping_add);
        // The rounds go back and forth between two windows.
        window(item % GROUP).wrapping_add(window(item % GROUP + GROUP)).wrapping_mul(kernel.rounds / 2)
    },
    ..FP32
};

const DRAM: Kernel = Kernel {
    test: "clpeak global_bandwidth type=float4",
    title: "memory",
    reads_data: true,
    rounds: 1,
    code: include_str!("dram.wgsl"),
    steps: 32,
    work_of_step: ELEMENT_BYTES,
    expected: |kernel, settings, item| {
        let first = (((item - item % GROUP) * kernel.steps) & settings.last) + item % GROUP;
        let element = |step: u32| noise(first + step * GROUP).wrapping_mul(1 + 3 + 5 + 7);
        (0..kernel.steps).map(element).fold(settings.salt, u32::wrapping_add)
    },
    ..LOCAL
};

pub(super) static KERNELS: [Kernel; 4] = [FP32, FP16, LOCAL, DRAM];

const COMMON: &str = include_str!("common.wgsl");

pub(super) fn fill_source() -> String {
    [COMMON, include_str!("fill.wgsl")].concat()
}

/// As in common.wgsl.
fn noise(at: u32) -> u32 {
    let mixed = (at ^ (at >> 15)).wrapping_mul(0x2c1b_3c6d);
    (mixed ^ (mixed >> 12)).wrapping_mul(0x297a_2d39)
}

impl Kernel {
    pub fn source(&self) -> String {
        let written_out = |line: &str| match line.strip_suffix("// unrolled") {
            Some(code) => (0..self.steps).map(|step| code.replace("STEP", &format!("{step}u")) + "\n").collect(),
            None => format!("{line}\n"),
        };
        let code: String = self.code.lines().map(written_out).collect();
        format!("{}\n{COMMON}const STEPS = {}u;\n{code}", self.prelude, self.steps)
    }

    /// In operations or bytes.
    pub fn work_of_group(&self) -> f64 {
        f64::from(GROUP * self.rounds * self.steps * self.work_of_step)
    }

    /// Why `words`, which are the results of the whole of each of `groups`, are not the right ones.
    pub fn fault(&self, settings: Settings, groups: &[u32], words: &[u32]) -> Option<String> {
        let items = groups.iter().flat_map(|group| group * GROUP..(group + 1) * GROUP);
        items.enumerate().find_map(|(place, item)| {
            let (found, expected) = (words.get(place).copied().unwrap_or(0), (self.expected)(self, settings, item));
            (found != expected).then(|| format!("item {item} has {found} in place of {expected}"))
        })
    }
}
