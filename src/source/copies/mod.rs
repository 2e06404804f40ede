//! Decides where a figure counts when several documents hold it. docs/store.md has the rules, with examples.

mod excerpts;
mod exports;
mod moves;
mod quotations;

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Range;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::outline::{Mark, Outline, Passage, position_in};
use crate::record::Id;

/// An edited post is held against this many of its latest versions. Logs under one banner may have thousands.
const VERSIONS_COMPARED: usize = 16;

/// A text that may hold the same figures as others.
pub(crate) struct Contender<'o> {
    pub outline: &'o Outline,
    /// The copies of one thread from one origin share it.
    pub document: Id,
    /// Among those copies, the one that came later has the higher number.
    pub sequence: u64,
}

impl Contender<'_> {
    fn is_newer_than(&self, other: &Self) -> bool {
        let is_later_copy = self.document == other.document && self.sequence > other.sequence;
        let order = self.outline.age_order().cmp(&other.outline.age_order());
        order.is_gt() || (order.is_eq() && is_later_copy)
    }
}

/// Some figures of one text that count in another. Texts go by their index, and figures by their place in the outline.
#[derive(Clone, Debug)]
pub(crate) struct Link {
    pub text: usize,
    pub figures: Range<usize>,
    pub owner: usize,
    /// The place of the first of them in the owner.
    pub at: usize,
}

/// The places of the figures that do not count in this text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Standing {
    pub copied: Vec<Range<usize>>,
    pub superseded: Vec<usize>,
}

#[derive(Debug, Default)]
pub(crate) struct Resolution {
    /// One for each text.
    pub standings: Vec<Standing>,
    pub links: Vec<Link>,
}

/// A passage as one text has it.
#[derive(Clone, Copy)]
struct Version<'o> {
    text: usize,
    passage: &'o Passage,
    figures: &'o [Mark],
}

/// Where two texts have the same figures and nothing else decides, the one that comes first here keeps them.
pub(crate) fn resolve(texts: &[Contender<'_>]) -> Resolution {
    let mut resolver = Resolver { texts, found: Resolution::default(), lost: HashMap::default() };
    resolver.found.standings.resize_with(texts.len(), Standing::default);
    let mut by_passage: HashMap<Id, Vec<Version<'_>>> = HashMap::default();
    for (text, Contender { outline, .. }) in texts.iter().enumerate() {
        for passage in outline.passages.iter().filter(|passage| !passage.is_exported) {
            let version = Version { text, passage, figures: outline.figures_of(passage) };
            by_passage.entry(passage.id).or_default().push(version);
        }
    }
    let mut fullest: Vec<Version<'_>> = Vec::new();
    for versions in by_passage.values_mut() {
        let mut distinct = resolver.link_cut_versions(versions);
        resolver.link_edited_versions(&mut distinct);
        fullest.extend(distinct);
    }
    resolver.link_excerpts(fullest, &by_passage);
    resolver.link_moved_figures();
    resolver.link_quoted_figures();
    resolver.link_exported_figures();

    let mut found = resolver.found;
    found.links.sort_by_key(|link| (link.text, link.figures.start));
    found.links.iter().for_each(|link| found.standings[link.text].copied.push(link.figures.clone()));
    found.standings.iter_mut().for_each(|standing| standing.superseded.sort_unstable());
    found.prefer_corrected(texts);
    found
}

/// A figure, as the index of its text and its place in that text's outline.
type Place = (usize, usize);

impl Resolution {
    /// Follows the links from a figure to the copy of it that has none.
    fn owner(&self, (text, place): Place) -> Place {
        let next = self.links.partition_point(|link| (link.text, link.figures.end) <= (text, place));
        let link = self.links.get(next).filter(|link| link.text == text && link.figures.contains(&place));
        link.map_or((text, place), |link| self.owner((link.owner, link.at + place - link.figures.start)))
    }

    /// What the user has set for one copy of a figure must not be lost to another, so the figure counts in that copy.
    fn prefer_corrected(&mut self, texts: &[Contender<'_>]) {
        let settings = |(text, place): Place| texts[text].outline.settings_of(place);
        let mut best: HashMap<Place, Place> = HashMap::default();
        for link in self.links.iter().filter(|link| !texts[link.text].outline.settings.is_empty()) {
            for copy in link.figures.clone().map(|place| (link.text, place)) {
                let owner = self.owner(copy);
                let is_superseded = self.standings[owner.0].superseded.binary_search(&owner.1).is_ok();
                if !is_superseded && settings(copy) > settings(*best.get(&owner).unwrap_or(&owner)) {
                    best.insert(owner, copy);
                }
            }
        }
        let mut copied: HashMap<usize, BTreeSet<usize>> = HashMap::default();
        for (owner, copy) in best {
            let before = |text: usize| self.standings[text].copied.iter().cloned().flatten().collect();
            copied.entry(owner.0).or_insert_with(|| before(owner.0)).insert(owner.1);
            copied.entry(copy.0).or_insert_with(|| before(copy.0)).remove(&copy.1);
        }
        for (text, places) in copied {
            let places: Vec<usize> = places.into_iter().collect();
            let stretches = places.chunk_by(|one, next| one + 1 == *next);
            self.standings[text].copied = stretches.map(|places| places[0]..places[0] + places.len()).collect();
        }
    }
}

struct Resolver<'t> {
    texts: &'t [Contender<'t>],
    found: Resolution,
    /// For a pair of texts, the figures of the first that the second has lost. Each edited post asks for them.
    lost: HashMap<(usize, usize), HashSet<Mark>>,
}

impl<'t> Resolver<'t> {
    fn link(&mut self, part: Version<'_>, figures: Range<usize>, whole: Version<'_>, at: usize) {
        let start = part.passage.figures.start;
        self.found.links.push(Link {
            text: part.text,
            figures: start + figures.start..start + figures.end,
            owner: whole.text,
            at: whole.passage.figures.start + at,
        });
    }

    /// Links each version that another holds in full, and returns the others.
    fn link_cut_versions(&mut self, versions: &mut [Version<'t>]) -> Vec<Version<'t>> {
        if versions.len() == 1 {
            return versions.to_vec();
        }
        versions.sort_by_key(|version| (Reverse(version.figures.len()), version.text));
        let mut distinct: Vec<Version<'t>> = Vec::new();
        let mut holders: HashMap<&[Mark], (Version<'t>, usize)> = HashMap::default();
        for &version in &*versions {
            let (holder, at) = *holders.entry(version.figures).or_insert_with(|| {
                let mut longer = distinct.iter().take_while(|other| other.figures.len() > version.figures.len());
                let holder = longer.find_map(|other| Some((*other, position_in(other.figures, version.figures)?)));
                holder.unwrap_or((version, 0))
            });
            if holder.text == version.text {
                distinct.push(version);
            } else {
                self.link(version, 0..version.figures.len(), holder, at);
            }
        }
        distinct
    }

    /// Versions that differ are runs of their own, unless another post shows that they are of one thread.
    fn link_edited_versions(&mut self, versions: &mut [Version<'t>]) {
        if versions.len() < 2 {
            return;
        }
        let texts = self.texts;
        versions.sort_by_key(|version| {
            let text = &texts[version.text];
            (Reverse(text.outline.age_order()), Reverse(text.sequence), version.text)
        });
        // For each version so far, whether each of its figures counts.
        let mut counts: Vec<Vec<bool>> = Vec::new();
        for &old in &*versions {
            let mut own = vec![true; old.figures.len()];
            for (new, theirs) in versions.iter().zip(&counts).take(VERSIONS_COMPARED) {
                if texts[new.text].outline.shares_a_post(texts[old.text].outline) {
                    self.link_edit(old, &mut own, *new, theirs);
                }
            }
            counts.push(own);
        }
    }

    fn lost_marks(&mut self, text: usize, other: usize) -> &HashSet<Mark> {
        let (own, theirs) = (self.texts[text].outline, self.texts[other].outline);
        let marks = || moves::lost_figures(own, theirs).into_iter().map(|place| own.figures[place]).collect();
        self.lost.entry((text, other)).or_insert_with(marks)
    }

    /// A figure that both versions have counts once. One that only the older has is superseded if the newer has
    /// another figure for the same test, and else still counts: the newer may be cut short.
    fn link_edit(&mut self, old: Version<'t>, old_counts: &mut [bool], new: Version<'t>, new_counts: &[bool]) {
        let mut unmatched: HashMap<Mark, Vec<usize>> = HashMap::default();
        for (at, figure) in new.figures.iter().enumerate().rev() {
            unmatched.entry(*figure).or_default().push(at);
        }
        let mut missing = Vec::new();
        for (index, figure) in old.figures.iter().enumerate() {
            match unmatched.get_mut(figure).and_then(Vec::pop) {
                Some(at) if new_counts[at] && old_counts[index] => {
                    old_counts[index] = false;
                    self.link(old, index..index + 1, new, at);
                }
                Some(_) => {}
                None => missing.push(index),
            }
        }
        if missing.is_empty() || !self.texts[new.text].is_newer_than(&self.texts[old.text]) {
            return;
        }
        // Where a cut has taken a byline away, one post seems to have another's figures. That is no edit.
        let only_new = self.lost_marks(new.text, old.text);
        missing.retain(|index| !only_new.contains(&old.figures[*index]));
        let only_old = self.lost_marks(old.text, new.text);
        unmatched.retain(|figure, _| !only_old.contains(figure));
        let test = |version: Version<'_>, index: usize| {
            self.texts[version.text].outline.tests[version.passage.figures.start + index]
        };
        let mut replacements: HashMap<Mark, usize> = HashMap::default();
        unmatched.into_values().flatten().for_each(|at| *replacements.entry(test(new, at)).or_default() += 1);
        for index in missing {
            if let Some(left @ 1..) = replacements.get_mut(&test(old, index)) {
                *left -= 1;
                if std::mem::take(&mut old_counts[index]) {
                    self.found.standings[old.text].superseded.push(old.passage.figures.start + index);
                }
            }
        }
    }
}
