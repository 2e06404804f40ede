//! Every threshold of a check, apart from the shares of a limit, which are in `shares.csv`.

use std::ops::RangeInclusive;

use crate::record::Bytes;

// Above the limit, as multiples of it.

/// Timers and rounded clocks are off by this much.
pub const TIMER_ERROR: f64 = 1.015;
/// A card that does not boost, or whose clock was measured, passes its limit by no more than this.
pub const FIXED_CLOCK_HEADROOM: f64 = 1.1;
/// From here on a figure of the memory is more likely a cache's than an overclock's.
pub const FROM_CACHE: f64 = 1.25;
/// No boost or overclock takes a card further.
pub const HEADROOM: f64 = 1.6;
/// On any GPU, and on AMD's with HBM.
pub const LARGEST_CACHE_BYTES: (u64, u64) = (128 << 20, 256 << 20);
/// A figure without a limit is above its reference from this many times what is expected.
pub const ABOVE_OTHERS: f64 = 1.35;
/// So many times its limit, or else what is expected, is hardly a figure of the card that someone has named.
pub const MISNAMED: (f64, f64) = (1.4, 2.0);

// The fit to healthy runs.

/// How many cards or runs the level above counts as: for all cards, the maker, the architecture and the card. The
/// first applies where `shares.csv` has a share to start from, and the second where the runs are all that there is.
pub const PULL: [[f64; 4]; 2] = [[3.0, 2.0, 0.5, 1.0], [0.0, 0.25, 0.1, 1.0]];
/// The floor lies this many standard deviations below what is expected.
pub const DEVIATIONS_OF_HEALTHY: f64 = 2.5;
/// The general floor counts as this many cards, against the one that the healthy cards show.
pub const PULL_OF_FLOOR: f64 = 4.0;
/// The floor, as a share of what is expected, where `shares.csv` has none.
pub const GENERAL_FLOOR: f64 = 0.75;
/// However alike the healthy cards are, and however far apart, the floor stays within these shares.
pub const FLOORS: RangeInclusive<f64> = 0.35..=0.8;
/// The highest floor of a figure without a limit, whose scale is less sure.
pub const HIGHEST_FLOOR_WITHOUT_LIMIT: f64 = 0.78;
/// The same for a memory that may have ECC, which costs up to a fifth, while only other cards vouch for it.
pub const HIGHEST_FLOOR_WITH_ECC: f64 = 0.75;
/// The year from which a card's compilers still differ in what they reach.
pub const SETTLED_BEFORE: u16 = 2018;
/// Where a card's own runs differ much, the floor is this share of their lower quartile.
pub const OF_QUARTILE: f64 = 0.88;
/// A maker's own cards say how far they stray, if there are this many.
pub const CARDS_OF_A_MAKER: usize = 8;
/// Without a general share, it takes this many runs to call a figure low.
pub const RUNS_TO_CONVICT: usize = 3;
/// One slow test in a run that is normal in most others is low only under this share of its floor.
pub const ODD_ONE_OUT: f64 = 0.55;
/// Other people's runs in the same thread are not known to be healthy. A figure is low under this share of theirs.
pub const BEHIND_NEIGHBOURS: f64 = 0.6;
pub const MOST_RUNS_OF_A_CARD: usize = 200;
/// Many cards boost past the clock that they print, but none has to pass its limit by more than this to be normal.
pub const MOST_BOOST: f64 = 1.04;
/// A copy reaches less of the memory's limit than a test that only reads, so other tests count up to this share.
pub const MOST_IN_LIKE_TEST: f64 = 0.88;
/// A healthy run counts if its scale is known to within this factor.
pub const VAGUE_SCALE: f64 = 1.1;
/// A rank among fewer other runs of a card says nothing.
pub const RUNS_TO_RANK: usize = 2;
/// Another card is "about as fast" within this factor.
pub const ABOUT_AS_FAST: f64 = 1.07;

// Language models. A pair is the factor on what llama-bench gives in its plain test, and the spread that it adds.

/// A delay is tried at these multiples of the one that holds for all makers, or for all of one maker's cards.
pub const DELAY_FACTORS: [f64; 9] = [1.0, 0.3, 0.45, 0.67, 0.82, 1.22, 1.5, 2.2, 3.3];
/// What it costs to leave that one by a factor of e, in the summed misses of the cards: for a maker, and an architecture.
pub const PULL_OF_DELAY: [f64; 2] = [0.05, 0.1];
/// From this many tokens in the context on, the backends differ much in how fast they read it.
pub const DEEP_TOKENS: f64 = 3000.0;
/// A model that reads less for each token leaves a card waiting most of the time.
pub const SMALL_MODEL: Bytes = Bytes(3e9);
/// With fewer bits for each weight, the cores take longer to unpack them than the memory to read them.
pub const LEAN_BITS: f64 = 4.1;
/// llama.cpp takes in so many tokens of a prompt at once.
pub const FULL_BATCH: f64 = 512.0;
pub const ANSWER_SERVED: (f64, f64) = (0.9, 0.35);
pub const ANSWER_ON_SEVERAL_GPUS: (f64, f64) = (0.9, 0.3);
pub const ANSWER_OF_EXPERTS: (f64, f64) = (0.88, 0.2);
/// The microseconds that a layer takes to pick its experts and to gather their results.
pub const DELAY_OF_EXPERTS: f64 = 25.0;
pub const ANSWER_SMALL: f64 = 0.5;
pub const ANSWER_UNLISTED: f64 = 0.25;
/// The second counts in step with the cache's share of what a token reads.
pub const ANSWER_DEEP: (f64, f64) = (0.25, 0.7);
pub const PROMPT_SERVED: (f64, f64) = (0.8, 0.6);
pub const PROMPT_ON_SEVERAL_GPUS: (f64, f64) = (1.0, 0.4);
pub const PROMPT_OF_EXPERTS: f64 = 0.3;
/// A prompt's pace is the share of the weights that is read, to this power: with matrix units, and without.
pub const IDLE_EXPERTS: (f64, f64) = (0.5, 0.25);
pub const PROMPT_SMALL: f64 = 0.7;
pub const PROMPT_DEEP: (f64, f64) = (0.8, 0.8);
/// The build moves a prompt's rate so much that its floor is never higher.
pub const HIGHEST_FLOOR_OF_PROMPT: f64 = 0.7;
/// Whatever the conditions, a figure is normal only from the first share of what is expected, and low under the second.
/// In a deep context the second does not hold.
pub const WIDEST_RANGE: (f64, f64) = (0.38, 0.34);
/// Between the floor and this share of it, a run that is not the plain test gets no verdict.
pub const DOUBT_OF_CONDITIONS: f64 = 0.9;
/// What llama.cpp reads a second from two channels of DDR4, and of fast DDR5.
pub const HOST_BYTES_A_SECOND: (f64, f64) = (28e9, 65e9);
/// The memory of laptops and small PCs, which their integrated GPUs read: the year from which it holds, and the least
/// and the most bytes a second of two channels.
pub const SHARED_MEMORY: [(u16, f64, f64); 3] = [(2024, 89.6e9, 136e9), (2022, 76.8e9, 120e9), (2018, 38.4e9, 68e9)];
/// The share of a card's memory that the driver and a program's buffers leave to a model and its cache.
pub const USABLE_MEMORY: f64 = 0.94;
/// Programs set aside a cache for at least so many tokens.
pub const LEAST_CONTEXT: f64 = 4096.0;
/// A model that takes this share of the memory may spill without a line that says so.
pub const NEARLY_FULL: f64 = 0.8;
/// With this share of a model on the host, any card is far slower than it could be.
pub const TELLING_OFFLOAD: f64 = 0.15;

// The hardware.

/// The year of Max-Q, from which one GPU comes with very different power in different laptops.
pub const MAKERS_SET_POWER_SINCE: u16 = 2017;
/// A laptop's GPU may run at this share of its clock all day: before that year, and since.
pub const MOBILE_SHARE: (f64, f64) = (0.9, 0.75);
/// A card whose base clock is under the first share of its boost has too little power to hold that. It is held to its
/// base clock's share plus the second.
pub const LOW_POWER: (f64, f64) = (0.55, 0.25);
/// A memory or a clock that a listing gives is not the model's under this share of it.
pub const OF_MODEL: f64 = 0.8;
/// A healthy card holds these shares under load: of its base clock, of its boost where no base is known, and of its
/// boost where it shares its power with a CPU.
pub const LEAST_CLOCK: (f64, f64, f64) = (0.75, 0.45, 0.25);
/// Matrix units draw so much power that they leave only this share of the clock.
pub const WITH_MATRIX_UNITS: f64 = 0.75;
/// A card's runs at other clocks agree if their figures per clock are within this share.
pub const AGREE_PER_CLOCK: f64 = 0.005;
/// One NVLink carries this many bytes a second in one direction, and no GPU has more than so many.
pub const NVLINKS: (f64, f64) = (25e9, 18.0);

// Like runs, as shares of the better one.

/// Between like GPUs of one machine, and where a line names a handicap.
pub const BEHIND_TWIN: f64 = 0.8;
/// Between any other two runs of a test that repeats.
pub const FAR_BEHIND_TWIN: f64 = 0.6;
/// In a test that does not repeat, or on a card that is not named.
pub const VERY_FAR_BEHIND_TWIN: f64 = 0.4;
/// A pageable copy, against one the other way that fills the link.
pub const BEHIND_OTHER_WAY: f64 = 0.2;
/// A pageable copy fills its link from this share of it on.
pub const FILLS_LINK: f64 = 0.55;
/// A pair of GPUs, against its way back or every other pair.
pub const BEHIND_OTHER_PAIRS: f64 = 0.7;
/// All copies of one GPU, where the other pairs are within the second share of their median.
pub const BEHIND_OTHER_GPUS: (f64, f64) = (0.88, 0.93);
/// Both ways at once, the first GPU of a healthy board is slower, since it also starts the copies.
pub const BEHIND_OTHER_GPUS_BOTH_WAYS: f64 = 0.75;
/// A collective between hosts, against one within a host. With a port for each GPU it has a fifteenth.
pub const BEHIND_ONE_HOST: f64 = 0.05;
/// A sound network carries over 90% of its ports' rate in a large collective. It is normal from the first share, and
/// at a middling size low under the second.
pub const OF_PORTS: (f64, f64) = (0.7, 0.35);
/// One port by itself is normal from the first share of its rate, and low under the second.
pub const OF_ONE_PORT: (f64, f64) = (0.85, 0.6);
pub const PORT_GIGABITS: [u16; 9] = [10, 25, 40, 50, 56, 100, 200, 400, 800];
/// Copies over a whole link whose middle half is so many per cent apart are held up by their host.
pub const SWINGING_PERCENT: f32 = 8.0;
/// From this many bytes on, a collective leaves a slow path far behind.
pub const SIZABLE_BYTES: u64 = 32 << 20;

// Fleets and baselines.

/// Fewer GPUs or nodes are no fleet.
pub const SMALLEST_FLEET: usize = 4;
/// Iglewicz and Hoaglin suggest 3.5 standard deviations for one sample. A fleet has thousands of figures.
pub const DEVIATIONS_OF_FLEET: f64 = 5.0;
/// The least gap to the median that makes an outlier: in general, for what follows the host, and for a latency.
pub const LEAST_GAP: (f64, f64, f64) = (0.12, 0.4, 2.0);
/// Among so many figures, a median under this share of the upper quartile shows that half of them are slow. They
/// are then held against that quartile, with this gap.
pub const SPLIT_FLEET: (usize, f64, f64) = (16, 0.9, 0.18);
/// It takes this many changes of one test to tell its noise.
pub const FEWEST_CHANGES: usize = 8;
/// With fewer, the share by which a figure that follows the host may be worse. A small copy always may.
pub const NOISE_OF_HOST: f64 = 0.25;
/// A drafted rule asks for this share of the slowest healthy figure.
pub const DRAFTED_SHARE: f64 = 0.92;

// Causes.

/// Beside a slowdown or a narrow link, a figure is low under this share of what is expected.
pub const WITH_SIGN: f64 = 0.87;
/// The share of a link that a pinned copy over it reaches. Thunderbolt has the least.
pub const FITS_LINK: RangeInclusive<f64> = 0.58..=0.93;
/// A pageable copy follows the host too, and so may stay further below.
pub const FITS_LINK_PAGEABLE: RangeInclusive<f64> = 0.4..=0.93;
/// Two shares are in step within these factors of each other.
pub const IN_STEP: RangeInclusive<f64> = 0.75..=1.3;
/// Cores under the first share of their clock cannot keep the memory busy: it gives less than the second times that share.
pub const STARVES_MEMORY: (f64, f64) = (0.5, 3.0);
/// No card runs at a smaller share of its clock.
pub const SLOWEST_CLOCK: f64 = 0.1;
/// A power limit is lowered under this share of the default.
pub const LOWERED_POWER: f64 = 0.9;
/// A program that keeps a GPU busy for fewer per cent of the time takes little from another.
pub const BUSY_PERCENT: u8 = 15;
/// Peer access that changes a copy's rate only by these factors is not in use.
pub const WITHOUT_PEER_ACCESS: RangeInclusive<f64> = 0.6..=1.1;
/// Peer traffic that is sent through the root complex is under this share of a staged copy.
pub const COLLAPSE: f64 = 0.5;
/// The same GPU gives this many times as much with other software.
pub const WITH_OTHER_SOFTWARE: f64 = 1.3;

/// A browser's figure shows that its part is sound from this share of what is usual, where OpenCL's would be normal too.
pub(super) const TELLING_IN_BROWSER: f64 = 0.85;
