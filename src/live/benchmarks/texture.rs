use anyhow::{Result, ensure};
use opencl3::memory::Image;
use opencl3::program::Program;

use super::{GROUP, LONG_LAUNCH, LiveBenchmark, noise};
use crate::live::gpu::Argument;
use crate::live::job::{Clock, Job, Work, spot_checks};
use crate::live::samples::Samples;
use crate::live::session::Session;
use crate::record::units;

pub(super) const BENCHMARK: LiveBenchmark = LiveBenchmark {
    name: "textureFetch",
    aliases: &["texture", "simpleTexture", "simplePitchLinearTexture"],
    source: include_str!("texture.cl"),
    run,
};

const PIXELS_AN_ITEM: usize = 4;
/// Most texture units keep eight bits of a coordinate's fraction.
const FILTER_ERROR: f64 = 0.02;

/// OpenCL leaves the precision of filtering open, so this is no fault of the device.
#[derive(Debug, thiserror::Error)]
#[error("the device filters too coarsely for its result to be checked")]
struct CoarseFilter;

/// The image, by the binary logarithm of its side.
#[derive(Clone, Copy)]
struct Picture(u32);

impl Picture {
    fn side(self) -> i64 {
        1 << self.0
    }

    fn texel(self, x: i64, y: i64) -> f64 {
        let clamp = |along: i64| along.clamp(0, self.side() - 1) as usize;
        f64::from(noise((clamp(y) << self.0) + clamp(x)) >> 8) / f64::from(1 << 24)
    }

    fn pixel(self, index: usize) -> (i64, i64) {
        let (index, tiles_across) = (index as i64, self.side() / 32);
        (index / 256 % tiles_across * 32 + index % 32, index / 256 / tiles_across * 8 + index / 32 % 8)
    }

    fn shifted(self, index: usize) -> f64 {
        let (x, y) = self.pixel(index);
        self.texel((x + 5) % self.side(), (y + 7) % self.side())
    }

    fn rotated(self, index: usize) -> f64 {
        let ((x, y), centre) = (self.pixel(index), self.side() as f64 / 2.0);
        let (x, y) = (x as f64 - centre, y as f64 - centre);
        let (u, v) = (0.8 * x - 0.6 * y + centre, 0.6 * x + 0.8 * y + centre);
        let (left, top, across, down) = (u.floor() as i64, v.floor() as i64, u - u.floor(), v - v.floor());
        let row = |y: i64| self.texel(left, y) * (1.0 - across) + self.texel(left + 1, y) * across;
        row(top) * (1.0 - down) + row(top + 1) * down
    }
}

fn run(session: &mut Session<'_>, program: &Program) -> Result<()> {
    const PIXELS_A_LAUNCH: usize = 1 << 22;
    let gpu = session.gpu;
    if !gpu.info.has_images {
        session.skip("all", "the device has no images");
        return Ok(());
    }
    let longest_side = gpu.info.device.image2d_max_width()?.min(gpu.info.device.image2d_max_height()?);
    let picture = Picture((session.buffer_words(1 << 30).ilog2() / 2).min(longest_side.ilog2()));
    let Ok(image) = gpu.image(picture.side() as usize) else {
        session.skip("all", "the device has no image of single floats this large");
        return Ok(());
    };
    let (paint, pixels) = (gpu.launcher(program, "paint", GROUP)?, 1_usize << (2 * picture.0));
    for first in (0..pixels).step_by(PIXELS_A_LAUNCH) {
        let arguments = [Argument::Image(&image), Argument::Word(picture.0), Argument::Word(first as u32)];
        gpu.queue.launch(&paint, pixels.min(PIXELS_A_LAUNCH) / paint.group, &arguments)?.elapsed()?;
    }
    let mut bandwidth = None;
    session.report("fetch_rate filter=nearest", &units::MPIXEL_S, |session| {
        // Four bytes are read and four written for each pixel.
        fetch(session, program, &image, picture, false).inspect(|samples| bandwidth = Some(samples.scaled(8.0)))
    });
    if let Some(samples) = bandwidth {
        session.report("bandwidth filter=nearest", &units::GB_S, |_| Ok(samples));
    }
    let test = "fetch_rate filter=bilinear";
    match fetch(session, program, &image, picture, true) {
        Err(error) if error.is::<CoarseFilter>() => session.skip(test, &error.to_string()),
        outcome => session.report(test, &units::MPIXEL_S, |_| outcome),
    }
    Ok(())
}

fn fetch(
    session: &mut Session<'_>,
    program: &Program,
    image: &Image,
    picture: Picture,
    is_rotated: bool,
) -> Result<Samples> {
    let gpu = session.gpu;
    let launcher = gpu.launcher(program, if is_rotated { "rotated" } else { "shifted" }, GROUP)?;
    let group_pixels = launcher.group * PIXELS_AN_ITEM;
    let most = Work { groups: (1 << (2 * picture.0)) / group_pixels, rounds: 1 };
    let job = Job {
        launcher: &launcher,
        arguments: &[Argument::Image(image), Argument::Word(picture.0)],
        most,
        output_words_a_group: group_pixels,
        clock: Clock::None,
    };
    session.time(&job, LONG_LAUNCH, |work, output| {
        for first in spot_checks(work.groups, 12).map(|group| group * group_pixels) {
            for (index, word) in (first..).zip(gpu.queue.fetch(output, first, group_pixels)?) {
                let (expected, tolerance) =
                    if is_rotated { (picture.rotated(index), FILTER_ERROR) } else { (picture.shifted(index), 1e-6) };
                let got = f64::from(f32::from_bits(word));
                let is_right = (got - expected).abs() <= tolerance;
                ensure!(is_right || !is_rotated || got.is_nan(), CoarseFilter);
                ensure!(is_right, "pixel {index} is {got} where the host gets {expected}");
            }
        }
        Ok((work.groups * group_pixels) as f64)
    })
}
