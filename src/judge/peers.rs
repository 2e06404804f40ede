//! Other runs of the same test, for the figures that have no usual range, and to check a stated clock.

use foldhash::HashMap;

use super::judgement::{Others, PeerGroup};
use crate::record::{Bound, Id, Megahertz, Origin, ReadDocument, Record, Role, Status, median};

/// More runs than this of one test say no more about it.
const SAMPLE: usize = 200;

struct Sample {
    /// A run that is both given and in the corpus is no other run.
    figure: Id,
    source: Id,
    /// For each unit and clock, where the cores limit it.
    value: f64,
    clock: Option<Megahertz>,
    /// The logs that are checked together may all share a fault, so they do not vouch for each other.
    can_vouch: bool,
}

pub(super) struct Peers(HashMap<Id, Vec<Sample>>);

pub(super) fn is_comparable(record: Record<'_>) -> bool {
    record.result.status() == Status::Ok && record.bound() != Bound::Mapping
}

/// The same for one metric with the very same parameters.
pub(super) fn exact_test(record: Record<'_>) -> Id {
    record.result.metric_key().and_any_case(record.result.test().settings().as_str())
}

/// The same for results that can stand in for each other on one card: those of any pair of GPUs, and any large size.
pub(super) fn test_key(record: Record<'_>) -> Id {
    let test = record.result.test();
    let is_large = test.is_large() == Some(true);
    let params =
        test.params_without(|role| role.is_end() || role == Role::Finding || (is_large && role == Role::TransferSize));
    let is_within_gpu = test.value(Role::From) == test.value(Role::To);
    record.result.metric_key().and_any_case(params.as_str()).and(record.bound().name()).and([u8::from(is_within_gpu)])
}

/// The same for all that one author has of one card in one document. A table has many sources, each with its address.
pub(super) fn source(record: Record<'_>) -> Id {
    let run = record.result.run;
    let texts = [run.byline.author.as_deref(), record.result.device(), run.node.as_deref()];
    let place = run.byline.url.as_ref().filter(|_| run.byline.author.is_none()).map_or(record.document.id, Id::of);
    texts.into_iter().fold(place, |key, text| key.and(text.unwrap_or_default()))
}

/// What a figure that the cores limit is proportional to.
pub(super) fn capacity(record: Record<'_>) -> Option<f64> {
    let units_by_clock = f64::from(record.result.compute_units()?) * record.result.clock_mhz()?;
    record.bound().scales_with_cores().then(|| record.result.figure.better.scaling(units_by_clock))
}

/// By the card, and then by the architecture, where a figure per clock carries over.
fn keys(record: Record<'_>) -> impl Iterator<Item = (Id, PeerGroup)> {
    let is_per_clock = capacity(record).is_some();
    let test = test_key(record).and([u8::from(is_per_clock)]);
    // The cards of one architecture differ in their FP64 rate.
    let carries_over = is_per_clock && record.bound() != Bound::Fp64 && record.result.run.benchmark.carries_over;
    let architecture = record.setup().spec.architecture.filter(|_| carries_over);
    let by_card = record.result.device().map(|device| (test.and(device), PeerGroup::Card));
    by_card.into_iter().chain(architecture.map(|architecture| (test.and(&architecture.id), PeerGroup::Architecture)))
}

impl Peers {
    pub fn new(checked: &[ReadDocument], healthy: &[ReadDocument]) -> Self {
        let mut peers: HashMap<Id, Vec<Sample>> = HashMap::default();
        let all = [(checked, false), (healthy, true)].into_iter().flat_map(|(documents, is_healthy)| {
            documents.iter().flat_map(Record::all_in).map(move |record| (record, is_healthy))
        });
        for (record, is_healthy) in all.filter(|(record, _)| record.result.status() == Status::Ok) {
            // The posts of a thread are of many machines, and for a taught tool there is nothing else to go by.
            let run = record.result.run;
            let can_vouch = is_healthy
                || record.document.origin == Origin::Corpus
                || run.byline.author.is_some()
                || !run.benchmark.is_built_in;
            for (key, _) in keys(record) {
                let (samples, figure) = (peers.entry(key).or_default(), record.result.figure_key());
                let is_copy = is_healthy && samples.iter().any(|known| known.figure == figure);
                if samples.len() < SAMPLE && !is_copy {
                    let value = record.result.value() / capacity(record).unwrap_or(1.0);
                    samples.push(Sample {
                        figure,
                        source: source(record),
                        value,
                        clock: record.setup().clock.map(|clock| clock.value),
                        can_vouch,
                    });
                }
            }
        }
        Self(peers)
    }

    /// The cells of one matrix are one run, so the figures of its own source count only at another clock.
    fn samples(&self, key: Id, record: Record<'_>) -> impl Iterator<Item = &Sample> {
        let (own, clock) = (source(record), record.setup().clock.map(|clock| clock.value));
        self.0.get(&key).into_iter().flatten().filter(move |sample| sample.source != own || sample.clock != clock)
    }

    pub fn of(&self, record: Record<'_>) -> Option<Others> {
        keys(record).find_map(|(key, of)| {
            let mut values: Vec<f64> =
                self.samples(key, record).filter(|sample| sample.can_vouch).map(|sample| sample.value).collect();
            (!values.is_empty()).then(|| Others {
                runs: values.len(),
                of,
                median: median(&mut values) * capacity(record).unwrap_or(1.0),
            })
        })
    }

    /// The clock at which this result would match the card's runs at other clocks, if two of those agree closely.
    pub fn implied_clock(&self, record: Record<'_>) -> Option<Megahertz> {
        let (own, (key, _)) = (record.setup().clock?.value, keys(record).next()?);
        let others: Vec<&Sample> = self.samples(key, record).filter(|sample| sample.clock != Some(own)).collect();
        let first = others.first()?;
        let agree = others.iter().any(|other| other.clock != first.clock)
            && others.iter().all(|other| (other.value / first.value - 1.0).abs() < 0.005);
        let ratio = record.result.value() / capacity(record)? / first.value;
        agree.then(|| Megahertz(own.0 * record.result.figure.better.scaling(ratio)))
    }
}
