//! As much of a document as it takes to recognise its figures in another copy, without reading the text again.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use memchr::memmem;
use serde::{Deserialize, Serialize};

use crate::record::{Basis, Evidence, Figure, Id, Measurement, Occasion, Parsed, Setup, Status};

/// Two runs on one model share the first two digits of each figure. With this many digits beyond those, two runs do
/// not print the same by chance.
const DIGITS_BEYOND_CHANCE: usize = 8;

/// A text is recognised by this many of its first figures.
const LOOKED_AT: usize = 16;

/// A short hash. It is kept as bytes, so that a sequence of them can be searched like a text.
pub(crate) type Mark = [u8; 4];

/// A record's ID and its figure together, which no two records share by chance.
pub(crate) type RecordMark = (Mark, Mark);

fn mark(id: Id) -> Mark {
    (id.0 as u32).to_le_bytes()
}

/// The figures of one post, of one quotation, or of all the text outside posts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Passage {
    /// The same for each version of this passage, whichever document holds it.
    pub id: Id,
    /// Its place among the outline's figures.
    pub figures: Range<usize>,
    /// The post or live run that it is, where an author and a date or a run's ID say so.
    pub post: Option<Id>,
    /// A hash of that post's date.
    pub date: Option<Id>,
    /// A hash of its author, who for a quotation is the one quoted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub author: Option<Id>,
    pub is_quoted: bool,
    /// Its figures come from an export, and are known by their IDs.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_exported: bool,
    /// For a passage that is no post but has digits enough to be recognised: the most precise of its figures.
    pub anchor: Option<usize>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Outline {
    /// The posts that have an author and a date, in their order.
    pub posts: Vec<Id>,
    /// For each post, a hash of its author, its date and its figures, or its text where it has no figures. Sorted.
    pub post_hashes: Vec<Id>,
    /// The date of the last post.
    pub latest: Option<String>,
    pub passages: Vec<Passage>,
    /// In a text without posts, a hash of all the lines down to each of the first figures after which its run goes on.
    pub starts: Vec<u32>,
    /// The same for the last figure, if it is among the first.
    pub end: Option<u32>,
    /// The places of the figures for which the user has set something, and how many things.
    pub settings: Vec<(Range<usize>, usize)>,
    /// Each figure's benchmark, metric and number, passage by passage.
    #[serde(skip)]
    pub figures: Vec<Mark>,
    /// Each figure's benchmark, metric and parameters: what an edited figure has in common with the one it replaces.
    #[serde(skip)]
    pub tests: Vec<Mark>,
    /// The ID of each figure's record.
    #[serde(skip)]
    pub ids: Vec<Mark>,
}

/// A document's passages, each with the indices of its figures.
fn passages(parsed: &Parsed, document: Id) -> Vec<(Passage, Vec<usize>)> {
    let mut passages: Vec<(Passage, Vec<usize>)> = Vec::new();
    let mut positions: HashMap<Id, usize> = HashMap::default();
    let mut quotations: HashMap<Id, u64> = HashMap::default();
    let mut current = None;
    for (index, result) in parsed.measurements().enumerate() {
        let (identity, is_quoted) = (result.run.identity, result.run.is_quoted);
        let author = result.run.byline.author.as_deref();
        let place = (identity, is_quoted.then_some(author));
        let position = match current {
            Some((last, position)) if last == place => position,
            _ => {
                let mut id = identity.unwrap_or(document);
                if is_quoted {
                    let count = quotations.entry(id).or_default();
                    *count += 1;
                    id = id.and_number(*count);
                }
                *positions.entry(id).or_insert_with(|| {
                    let post = identity.filter(|_| !is_quoted);
                    let date = post.and(result.run.byline.date.as_ref()).map(Id::of);
                    let (is_exported, author) =
                        (result.run.is_exported, author.map(|name| Id::default().and_any_case(name)));
                    passages.push((
                        Passage { id, figures: 0..0, post, date, author, is_quoted, is_exported, anchor: None },
                        Vec::new(),
                    ));
                    passages.len() - 1
                })
            }
        };
        passages[position].1.push(index);
        current = Some((place, position));
    }
    passages
}

/// For each place in the document's outline, the index of its figure.
pub(crate) fn figure_order(parsed: &Parsed, document: Id) -> Vec<usize> {
    passages(parsed, document).into_iter().flat_map(|(_, figures)| figures).collect()
}

fn anchor<'f>(figures: impl Iterator<Item = &'f Figure>) -> Option<usize> {
    let numbers: Vec<f64> = figures.take(LOOKED_AT).map(|figure| figure.quantity.printed).collect();
    let telling_digits = |(index, number): (usize, &f64)| {
        let is_repeated = numbers[..index].contains(number);
        let digits = number.to_string().replace('.', "").trim_matches('0').len();
        if is_repeated { 0 } else { digits.saturating_sub(2) }
    };
    let digits: Vec<usize> = numbers.iter().enumerate().map(telling_digits).collect();
    // The anchor is looked up together with the figure after it, so the last figure cannot be one.
    let most_precise = (0..digits.len() - 1).max_by_key(|index| digits[*index]);
    most_precise.filter(|_| digits.iter().sum::<usize>() >= DIGITS_BEYOND_CHANCE)
}

fn starts_and_end(parsed: &Parsed, text: &[u8]) -> (Vec<u32>, Option<u32>) {
    let (mut lines, mut passed, mut hash) = (text.split(|byte| *byte == b'\n'), 0, Id::default());
    let down_to = |result: Measurement<'_>| {
        let more = (result.line() as usize).saturating_sub(passed);
        hash = lines.by_ref().take(more).fold(hash, |hash, line| hash.and(line.trim_ascii_end()));
        passed += more;
        (hash.0 as u32, result.run.block)
    };
    let hashes: Vec<(u32, Id)> = parsed.measurements().take(LOOKED_AT).map(down_to).collect();
    let inside_runs = hashes.windows(2).filter(|pair| pair[0].1 == pair[1].1).map(|pair| pair[0].0);
    (inside_runs.collect(), hashes.get(parsed.figures.len() - 1).map(|(hash, _)| *hash))
}

/// How many things the user has set for the result, such as its device, its status or a label.
fn settings(result: Measurement<'_>) -> usize {
    // An export only repeats what was set for the records that it was made from.
    if result.run.is_exported {
        return 0;
    }
    let Setup { device, clock, units, .. } = &*result.run.setup;
    let evidence =
        [device.as_ref().map(|own| own.evidence), clock.map(|own| own.evidence), units.map(|own| own.evidence)];
    let Occasion { author, date, node, labels, .. } = &*result.run.occasion;
    let of_occasion = [date, node].map(|own| own.as_ref().map(|own| own.evidence));
    let is_set = |evidence: &Evidence| evidence.basis == Basis::User;
    let flags = usize::from(result.status() == Status::Ignored) + usize::from(author.is_some());
    evidence.into_iter().chain(of_occasion).flatten().filter(is_set).count() + flags + labels.pairs().count()
}

/// Where `part` stands in `whole`, without a gap.
pub(crate) fn position_in(whole: &[Mark], part: &[Mark]) -> Option<usize> {
    let mut found = memmem::find_iter(whole.as_flattened(), part.as_flattened());
    found.find(|at| at % size_of::<Mark>() == 0).map(|at| at / size_of::<Mark>())
}

impl Outline {
    pub fn of(parsed: &Parsed, document: Id, text: &[u8]) -> Self {
        let mut outline = Self { posts: parsed.posts.iter().map(|post| post.identity).collect(), ..Self::default() };
        let mut hashes: HashMap<Id, Id> = parsed.posts.iter().map(|post| (post.identity, post.text)).collect();
        for (mut passage, indices) in passages(parsed, document) {
            let start = outline.figures.len();
            for result in indices.iter().map(|index| parsed.measurement(&parsed.figures[*index])) {
                let test = Id::of(result.benchmark()).and(result.metric()).and(result.figure.params.as_str());
                let (place, count) = (outline.figures.len(), settings(result));
                match outline.settings.last_mut() {
                    Some((places, last)) if (places.end, *last) == (place, count) => places.end += 1,
                    _ => outline.settings.extend((count > 0).then_some((place..place + 1, count))),
                }
                outline.figures.push(mark(result.figure.key(result.benchmark())));
                outline.tests.push(mark(test));
                outline.ids.push(mark(result.figure.id));
            }
            passage.figures = start..outline.figures.len();
            match passage.post {
                Some(post) => _ = hashes.insert(post, post.and(outline.figures[start..].as_flattened())),
                None => passage.anchor = anchor(indices.iter().map(|index| &parsed.figures[*index])),
            }
            outline.passages.push(passage);
        }
        if matches!(&outline.passages[..], [only] if only.id == document) {
            (outline.starts, outline.end) = starts_and_end(parsed, text);
        }
        outline.post_hashes = hashes.into_values().collect();
        outline.post_hashes.sort_unstable();
        // A date that stays as it was written, such as 03/04/2020, does not sort.
        let dates = parsed.posts.iter().filter_map(|post| post.byline.date.as_ref());
        outline.latest = dates.filter(|date| date.as_bytes().get(4) == Some(&b'-')).max().cloned();
        outline
    }

    pub fn figure_count(&self) -> usize {
        self.passages.last().map_or(0, |passage| passage.figures.end)
    }

    pub fn figures_of(&self, passage: &Passage) -> &[Mark] {
        &self.figures[passage.figures.clone()]
    }

    pub fn record_mark(&self, place: usize) -> RecordMark {
        (self.ids[place], self.figures[place])
    }

    /// The places of the figures that come from an export.
    pub fn exported(&self) -> impl Iterator<Item = usize> {
        self.passages.iter().filter(|passage| passage.is_exported).flat_map(|passage| passage.figures.clone())
    }

    pub fn settings_of(&self, place: usize) -> usize {
        let next = self.settings.get(self.settings.partition_point(|(places, _)| places.end <= place));
        next.filter(|(places, _)| places.contains(&place)).map_or(0, |(_, count)| *count)
    }

    /// Whether the figures of one text without posts all stand in the other. Unless `is_page` says that no second run
    /// can have printed them, they have to be too precise to be equal by chance.
    pub fn has_same_figures(&self, other: &Self, is_page: bool) -> bool {
        let holds = |whole: &Self, part: &Self| match (&whole.passages[..], &part.passages[..]) {
            ([outer], [inner]) if outer.post.is_none() && inner.post.is_none() => {
                (is_page || inner.anchor.is_some()) && position_in(&whole.figures, &part.figures).is_some()
            }
            _ => false,
        };
        holds(self, other) || holds(other, self)
    }

    /// Of two copies of a thread, the later one has a later last post, or else more posts.
    pub fn age_order(&self) -> (Option<&str>, usize) {
        (self.latest.as_deref(), self.post_hashes.len())
    }

    /// Whether some post is unchanged between the two, which shows that they are of one thread.
    pub fn shares_a_post(&self, other: &Self) -> bool {
        self.post_hashes.iter().any(|post| other.post_hashes.binary_search(post).is_ok())
    }

    /// Whether the two share a post, whole or cut short.
    pub fn is_same_thread(&self, other: &Self) -> bool {
        let posts: HashSet<Id> = self.passages.iter().filter_map(|passage| passage.post).collect();
        let is_cut = |theirs: &Passage| {
            let own = self.passages.iter().find(|own| own.id == theirs.id).map(|own| self.figures_of(own));
            let theirs = other.figures_of(theirs);
            own.is_some_and(|own| position_in(own, theirs).or(position_in(theirs, own)).is_some())
        };
        self.shares_a_post(other) || other.passages.iter().filter(|theirs| posts.contains(&theirs.id)).any(is_cut)
    }
}
