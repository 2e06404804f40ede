//! What a healthy card gives: a physical scale, times a share that is fitted to healthy runs.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;

use foldhash::HashMap;

use super::fit::{Card, Estimate, Fit, Level};
use super::token_time::{self, Conditions, Delays};
use super::{Fitted, Reading, Source, Yardstick, limit};
use crate::judge::scale::{self, Range};
use crate::judge::shares::{self, Row};
use crate::judge::sweeps::{can_load_card, can_tell, is_comparable, is_steady};
use crate::judge::thresholds::*;
use crate::record::{Bound, Id, Inference, Part, Record, Repeats, Role, Vendor, median};

/// Whose runs they are.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::judge) enum Trust {
    Corpus,
    /// The user has named them, and so says that they are what this card should give.
    User,
    /// They are checked too: the other posts of a thread, or the other runs of a taught tool.
    Neighbours,
}

/// The best figure of one test in one source.
struct Run<'h> {
    record: Record<'h>,
    test: Id,
    share: f64,
    /// It says something about other tests and other cards too.
    is_plain: bool,
}

/// The runs that say something about each other, by their card and then by their source and test.
#[derive(Default)]
struct Group<'h> {
    cards: BTreeMap<&'h str, BTreeMap<Id, Run<'h>>>,
    fit: OnceCell<Fit>,
}

/// What the other cards say about one, and how far below that its floor lies.
type ByOthers = (Option<Estimate>, f64);

pub(in crate::judge) struct Healthy<'h> {
    trust: Trust,
    groups: HashMap<Id, Group<'h>>,
    delays: Delays,
    /// By the group and the card.
    known: RefCell<HashMap<(Id, Id), ByOthers>>,
}

/// Where a figure stands among the healthy runs of its test.
pub(crate) struct Standing<'h> {
    pub like: Option<&'h str>,
    /// Its rank, and how many runs of its card there are with it.
    pub rank: Option<(usize, usize)>,
}

/// What a figure is a share of, and the group in which that share can be compared.
struct Basis {
    group: Id,
    scale: Range,
    row: Option<&'static Row>,
    /// Other cards say something about it.
    carries_over: bool,
    /// For a language model: how its run differs from the plain test, and the share of a token's time that is delay.
    tokens: Option<(Conditions, f64)>,
}

impl Basis {
    /// The key of the tests that are the same as this one.
    fn test(&self, record: Record<'_>) -> Id {
        self.tokens.map_or_else(|| test_key(record), |(conditions, _)| self.group.and([conditions.kind]))
    }
}

/// The same for all that one author has of one card in one document. A table has many sources, each with its address.
pub(super) fn source(record: Record<'_>) -> Id {
    let run = record.result.run;
    let texts = [run.byline.author.as_deref(), record.result.device(), run.node.as_deref()];
    let place = run.byline.url.as_ref().filter(|_| run.byline.author.is_none()).map_or(record.document.id, Id::of);
    texts.into_iter().fold(place, |key, text| key.and(text.unwrap_or_default()))
}

fn test_key(record: Record<'_>) -> Id {
    let test = record.result.test();
    // Where each width is a run of its own, a post may have only a slow one.
    let is_own_run = |role: Role| test.benchmark.restarts_for_each_width && matches!(role, Role::Width { .. });
    let is_free = |role: Role| (role.is_swept() || role == Role::Variant) && !is_own_run(role);
    let params =
        test.benchmark.kind.map_or_else(|| test.params_without(is_free).as_str().to_owned(), |kind| kind(test));
    record.result.metric_key().and(record.bound().name()).and_any_case(&params)
}

/// All tools and models of one backend are one group, whose scale is the time of a token.
fn basis_of_tokens(record: Record<'_>, run: &Inference<'_>, delays: &Delays) -> Option<Basis> {
    let (model, limit, (number, row)) = (run.model?, scale::limit(record)?, shares::of(record)?);
    let conditions = Conditions::of(record, run, &model);
    let delay = row.start_us.map_or(0.0, |general| delays.of(record, run).unwrap_or(general) + conditions.delay_us);
    let rate = |limit: f64| token_time::rate(limit, model.layers, delay);
    let group = Id::of(run.backend_on(record.setup().spec.vendor)).and_number(number as u64);
    let tokens = Some((conditions, 1.0 - rate(limit.middle()) / limit.middle()));
    Some(Basis {
        group,
        scale: limit.map(|limit| conditions.pace * rate(limit)),
        row: Some(row),
        carries_over: true,
        tokens,
    })
}

/// The most telling first.
fn bases(record: Record<'_>, delays: &Delays) -> impl Iterator<Item = Basis> {
    let run = record.inference();
    let of_tokens = run.and_then(|run| basis_of_tokens(record, &run, delays));
    of_tokens.into_iter().chain(run.is_none().then(|| bases_of_test(record)).into_iter().flatten())
}

/// Any such figure can be held against those of its own card as they are.
fn bases_of_test(record: Record<'_>) -> impl Iterator<Item = Basis> {
    let (test, repeats) = (test_key(record), record.result.figure.expectation.repeats);
    let carries_over =
        repeats >= Repeats::OnArchitecture || (record.result.run.benchmark.carries_over && !is_steady(record));
    let by_limit = scale::limit(record).and_then(|limit| {
        let (number, row) = shares::of(record)?;
        let scale = limit.map(|limit| scale::reachable(record, limit, row.start_us));
        let like_tests = if repeats == Repeats::InAnyTool { Id::default() } else { test };
        // The share of an architecture that needs scheduled code says nothing about one that does not.
        let group = like_tests.and_number(number as u64).and([u8::from(shares::plain_share(record).is_some())]);
        Some(Basis { group, scale, row: Some(row), carries_over, tokens: None })
    });
    // The cards of one architecture differ in their FP64 rate, which only a limit allows for.
    let carries_over = carries_over && record.bound() != Bound::Fp64 && record.setup().spec.architecture.is_some();
    let by_cores = scale::cores(record).map(|scale| Basis {
        group: test.and("cores"),
        scale,
        row: None,
        carries_over,
        tokens: None,
    });
    let plain = |kind: &str, carries_over: bool| {
        let group = test.and(kind).and_number(record.result.test().gpus());
        Basis { group, scale: Range { least: 1.0, most: 1.0 }, row: None, carries_over, tokens: None }
    };
    // The integrated GPUs of one maker and age have hosts with like memory.
    let shares_memory =
        record.setup().spec.is_integrated && record.bound().part() == Part::Memory && repeats == Repeats::InAnyTool;
    by_limit.or(by_cores).or(shares_memory.then(|| plain("shared", true))).into_iter().chain([plain("own", false)])
}

/// The maker, and the architecture with its type of memory or its lanes.
fn kin(record: Record<'_>) -> [Option<Id>; 2] {
    let spec = &record.setup().spec;
    let architecture = spec.architecture.map(|own| match record.bound().part() {
        Part::Cores => Id::of(&own.name).and_number(own.lanes.unwrap_or(0.0).to_bits()),
        _ => Id::of(&own.name).and([u8::from(spec.has_hbm), u8::from(spec.is_integrated)]),
    });
    [(spec.vendor != Vendor::Other).then(|| Id::of(spec.vendor.name())), architecture]
}

/// A rate, or the reciprocal of a time.
fn speed(record: Record<'_>) -> f64 {
    record.result.figure.better.scaling(record.result.value())
}

/// The last digits of a logarithm differ from one platform to the next, and an answer must not.
fn six_digits(value: f64) -> f64 {
    let scale = 10f64.powi(value.log10().floor().clamp(-30.0, 30.0) as i32 - 5);
    (value / scale).round() * scale
}

impl<'h> Healthy<'h> {
    pub fn new(records: impl Iterator<Item = Record<'h>>, trust: Trust) -> Self {
        let mut groups: HashMap<Id, Group<'h>> = HashMap::default();
        let counts = |own: &Record<'_>| {
            is_comparable(*own)
                && can_load_card(*own)
                && !own.setup().spec.is_cpu
                && own.result.value() > 0.0
                && own.inference().is_none_or(|run| run.offload.is_none())
        };
        let records: Vec<Record<'h>> = records.filter(counts).collect();
        let delays = Delays::fit(records.iter().copied());
        for (record, card) in records.into_iter().filter_map(|own| Some((own, own.result.device()?))) {
            for basis in bases(record, &delays) {
                let Basis { group, scale, row, tokens, .. } = basis;
                let (share, part) = (speed(record) / scale.middle(), record.bound().part());
                let is_vague =
                    scale.most > VAGUE_SCALE * scale.least || (part == Part::Cores && record.setup().spec.is_mobile);
                let is_cached = row.is_some() && part == Part::Memory && share > MOST_BOOST && tokens.is_none();
                // A link follows the machine around the card, so only the user's own runs say more than its general share.
                let is_of_link =
                    row.is_some() && matches!(part, Part::HostLink | Part::PeerLinks) && trust != Trust::User;
                let runs = groups.entry(group).or_default().cards.entry(card).or_default();
                if !is_vague && !is_cached && !is_of_link && runs.len() < MOST_RUNS_OF_A_CARD {
                    let (test, share, is_plain) =
                        (basis.test(record), share.ln(), tokens.is_none_or(|(own, _)| own.is_plain()));
                    // Each model of a source is a run of its own.
                    let model = record.result.test().value(Role::Workload).filter(|_| tokens.is_some());
                    let key = source(record).and_number(test.0).and(model.unwrap_or_default());
                    let best = runs.entry(key).or_insert(Run { record, test, share, is_plain });
                    (best.record, best.share) =
                        if share > best.share { (record, share) } else { (best.record, best.share) };
                }
            }
        }
        Self { trust, groups, delays, known: RefCell::default() }
    }

    /// The runs of the record's own card in a group. A run is never its own peer.
    fn runs_of_card(&self, group: Id, record: Record<'_>) -> Vec<&Run<'h>> {
        let all = self.groups.get(&group).zip(record.result.device()).and_then(|(group, card)| group.cards.get(card));
        let runs = || all.into_iter().flat_map(BTreeMap::values);
        let is_own = |run: &&Run<'_>| {
            run.record.result.value() == record.result.value() && run.record.result.metric() == record.result.metric()
        };
        let own = [Some(source(record)), runs().find(is_own).map(|run| source(run.record))];
        runs().filter(|run| !own.contains(&Some(source(run.record)))).collect()
    }

    /// The share that is expected, and how far below it the floor lies.
    fn estimate(&self, record: Record<'_>, basis: &Basis) -> Option<(Estimate, f64)> {
        let general = basis.row.map(|row| ((row.usual / 100.0).ln(), (row.usual / row.normal_from).ln()));
        let (alone, name) = (Fit::new(general, Vec::new()), Id::of(record.result.device().unwrap_or_default()));
        let fit = self.groups.get(&basis.group).filter(|_| basis.carries_over).map_or(&alone, |group| {
            let card = |(name, runs): (&&str, &BTreeMap<Id, Run<'_>>)| {
                let plain = || runs.values().filter(|run| run.is_plain);
                let (kin, mut shares) = (kin(plain().next()?.record), Vec::from_iter(plain().map(|run| run.share)));
                Some(Card { name: Id::of(name), kin, share: median(&mut shares), runs: shares.len() })
            };
            group.fit.get_or_init(|| Fit::new(general, group.cards.iter().filter_map(card).collect()))
        });
        let (by_others, margin) = *self.known.borrow_mut().entry((basis.group, name)).or_insert_with(|| {
            // Without a limit, other makers' cards say nothing.
            let [.., estimate] = fit
                .estimates(name, kin(record))
                .map(|own| own.filter(|own| general.is_some() || own.level > Level::AllCards));
            (estimate, fit.margin(estimate.map_or(Level::Card, |own| own.level), kin(record)[0]))
        });
        let (runs, test) = (self.runs_of_card(basis.group, record), basis.test(record));
        let has_same_test = runs.iter().any(|run| run.test == test);
        let mut shares = Vec::from_iter(
            runs.iter().filter(|run| run.test == test || (run.is_plain && !has_same_test)).map(|run| run.share),
        );
        shares.sort_by(f64::total_cmp);
        let lower_quartile = shares.get(shares.len() / 4).copied();
        let pull = if self.trust == Trust::User { 0.0 } else { fit.pull(Level::Card) };
        let count = shares.len();
        let mut estimate = Fit::refine(by_others, Level::Card, shares, count, pull)?;
        if !has_same_test && basis.tokens.is_none() && basis.row.is_some() && record.bound().part() == Part::Memory {
            estimate.share = estimate.share.min(MOST_IN_LIKE_TEST.ln());
        }
        // Cards of a kind differ more than the runs of one card do, in a test that repeats.
        let repeats = record.result.figure.expectation.repeats > Repeats::Loosely || self.trust == Trust::User;
        let of_runs = lower_quartile
            .filter(|_| repeats)
            .map(|own| (estimate.share - own - OF_QUARTILE.ln()).max(-FLOORS.end().ln()));
        let margin = match (basis.tokens, general) {
            // A language model's runs are of many builds. The old ones must not widen the range, and the runs of one
            // model must not narrow it for the others.
            (Some(_), Some((_, widest))) if record.bound().is_matrix() => {
                margin.max(-HIGHEST_FLOOR_OF_PROMPT.ln()).min(widest)
            }
            (Some(_), Some((_, widest))) => margin.min(widest),
            _ => of_runs.map_or(margin, |own| own.min(margin)),
        };
        Some((estimate, margin))
    }

    pub fn yardstick<'a>(&self, record: Record<'_>) -> Option<Yardstick<'a>> {
        let (whole, fitted, basis) = self.fitted(record)?;
        let lesser = basis.row.filter(|_| whole.read(record) != Reading::Reaches && self.trust != Trust::Neighbours);
        Some(lesser.and_then(|row| by_design(record, row, basis.scale, fitted)).unwrap_or(whole))
    }

    /// What a card gives in a machine that is built for all of its limit, whatever the record's own figure is.
    pub fn expectation<'a>(&self, record: Record<'_>) -> Option<(Yardstick<'a>, Fitted)> {
        self.fitted(record).map(|(whole, fitted, _)| (whole, fitted))
    }

    fn fitted<'a>(&self, record: Record<'_>) -> Option<(Yardstick<'a>, Fitted, Basis)> {
        let (spec, better) = (&record.setup().spec, record.result.figure.better);
        let is_usable = |basis: &Basis| !spec.is_cpu && (basis.row.is_some() || can_load_card(record));
        let (basis, (estimate, margin)) = bases(record, &self.delays)
            .filter(is_usable)
            .find_map(|basis| self.estimate(record, &basis).map(|own| (basis, own)))?;
        let most =
            if basis.row.is_some() && record.bound() != Bound::Broadcast { MOST_BOOST.ln() } else { f64::INFINITY };
        let may_have_ecc = record.bound().part() == Part::Memory && spec.vendor == Vendor::Nvidia && !spec.is_geforce;
        let margin = if may_have_ecc && estimate.level < Level::Card {
            margin.max(-HIGHEST_FLOOR_WITH_ECC.ln())
        } else {
            margin
        };
        let margin = basis.tokens.map_or(margin, |(own, _)| margin.hypot(own.spread).min(-WIDEST_RANGE.0.ln()));
        // A wide range already leaves some of the room that a card with little power needs.
        let floor =
            estimate.share.min(most).exp() * (-margin).exp().min(FLOORS.end() * scale::allowance(record, basis.scale));
        let alarm_share = self.alarm_share(record, &basis, estimate);
        let alarm = floor
            * basis.tokens.map_or(alarm_share, |(own, _)| own.alarm_share(alarm_share, floor / estimate.share.exp()));
        // A laptop's maker picks its clock, so it need only be as fast as the slowest.
        let scale_of_floor =
            if spec.is_mobile && record.bound().part() == Part::Cores { basis.scale.least } else { basis.scale.most };
        let figure = |speed: f64| six_digits(better.scaling(speed));
        // Healthy cards reach less far above what is usual than they fall below it.
        let best = (estimate.share + margin / 2.0).exp() * basis.scale.most;
        let limit = scale::limit(record).filter(|_| record.bound().part() == Part::Memory);
        let is_high_for_browser = record.result.figure.expectation.is_of_browser()
            && alarm > 0.0
            && speed(record) >= TELLING_IN_BROWSER * estimate.share.exp() * basis.scale.most;
        let fitted = Fitted {
            range: Range {
                least: figure(floor * basis.scale.least),
                most: figure(limit.map_or(best, |own| best.min(own.most))),
            },
            level: estimate.level,
            count: estimate.count,
            runs: estimate.runs,
            share_of_delay: basis.tokens.map_or(0.0, |(_, share)| share),
            median: figure(estimate.median.exp() * basis.scale.middle()),
            lesser_share: None,
            is_telling: record.inference().is_none_or(|run| run.offload.is_none())
                && (alarm >= floor * GENERAL_FLOOR
                    || is_high_for_browser
                    || (basis.row.is_some_and(|row| row.low_below >= row.normal_from) && can_tell(record))),
            is_of_neighbours: self.trust == Trust::Neighbours,
            depends_on_model: speed(record) >= floor * basis.scale.least,
        };
        let whole = Yardstick {
            expected: figure(estimate.share.exp() * basis.scale.middle()),
            floor: figure(floor * scale_of_floor),
            alarm: figure(alarm * basis.scale.least),
            source: Source::Healthy(fitted),
        };
        Some((whole, fitted, basis))
    }

    /// The share of the floor below which a figure is low. It is 0 where too little is known to say that.
    fn alarm_share(&self, record: Record<'_>, basis: &Basis, estimate: Estimate) -> f64 {
        let is_taught = !record.result.run.benchmark.is_built_in && record.bound().part() != Part::Other;
        let is_borne_out = estimate.level >= Level::Architecture;
        let has_enough_runs = is_borne_out && (basis.carries_over || estimate.count >= RUNS_TO_CONVICT);
        let repeats = record.result.figure.expectation.repeats > Repeats::Loosely;
        match (basis.row, self.trust) {
            _ if !can_tell(record) => 0.0,
            (_, Trust::Neighbours) if is_taught && estimate.count >= RUNS_TO_CONVICT => {
                BEHIND_NEIGHBOURS / GENERAL_FLOOR
            }
            (_, Trust::Neighbours) => 0.0,
            (_, Trust::User) if estimate.level == Level::Card && (is_taught || is_steady(record)) => 1.0,
            (Some(_), _) if !is_borne_out && record.bound().part() == Part::Cores && limit::is_doubtful(record) => 0.0,
            (Some(row), _) if repeats && estimate.level == Level::Card && row.low_below == 0.0 => 1.0,
            (Some(row), _) => row.low_below / row.normal_from,
            // Without a limit, the memory of an integrated GPU is the host's.
            (None, _) => f64::from(is_steady(record) && has_enough_runs && record.bound().part() == Part::Cores),
        }
    }

    pub fn standing(&self, record: Record<'_>) -> Option<Standing<'h>> {
        // Only a figure that no size of its own scales can stand beside those of other runs.
        let plain = bases(record, &self.delays).last().filter(|_| record.result.figure.expectation.work.is_none())?;
        let own: Vec<f64> = self.runs_of_card(plain.group, record).iter().map(|run| run.share).collect();
        let (cards, share) = (&self.groups.get(&plain.group)?.cards, speed(record).ln());
        let others = cards.iter().filter(|(card, runs)| Some(**card) != record.result.device() && !runs.is_empty());
        let distances = others.map(|(card, runs)| {
            ((median(&mut Vec::from_iter(runs.values().map(|run| run.share))) - share).abs(), *card)
        });
        let like =
            distances.min_by(|one, other| one.0.total_cmp(&other.0)).filter(|(gap, _)| *gap < ABOUT_AS_FAST.ln());
        let rank = (own.len() >= RUNS_TO_RANK)
            .then(|| (own.iter().filter(|other| **other > share).count() + 1, own.len() + 1));
        Some(Standing { like: like.map(|(_, card)| card), rank })
    }
}

/// The yardstick of a machine that is built to have only a part of the limit, if the figure fits one.
fn by_design<'a>(record: Record<'_>, row: &Row, scale: Range, fitted: Fitted) -> Option<Yardstick<'a>> {
    let value = record.result.value();
    let floor = |share: f64| share * scale.least * row.normal_from / 100.0 * scale::allowance(record, scale);
    let fits = |share: &f64| (floor(*share)..=FIXED_CLOCK_HEADROOM * share * scale.most).contains(&value);
    // The compilers of an old architecture no longer change, so its healthy cards show what they reach.
    let is_settled = fitted.level >= Level::Architecture && record.setup().spec.year < Some(SETTLED_BEFORE);
    // A compiler may reach anything from the share of plain code up.
    let plain = shares::plain_share(record).filter(|share| !is_settled && value >= floor(*share));
    let share = row.lesser_shares().filter(fits).chain(plain).reduce(f64::min)?;
    let fitted = Fitted { level: Level::General, count: 0, lesser_share: Some(share), ..fitted };
    Some(Yardstick::sharp(share * scale.middle() * row.usual / 100.0, floor(share), Source::Healthy(fitted)))
}
