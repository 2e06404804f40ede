//! Whose cards a check is about, and which of their parts are fine.

use std::collections::{BTreeMap, BTreeSet};

use super::Voice;
use super::findings::listed;
use crate::judge::{Answer, Gap, Judgement, Subject, Verdict};
use crate::record::{Fact, Part, Sign, capitalized};

/// With more nodes than this, the answer is about a fleet.
const FEW_NODES: usize = 3;
/// So many cards are named; the rest are counted.
pub(super) const MOST_CARDS: usize = 3;

/// A node, an author and a card.
pub(super) type Card<'a> = (usize, Option<&'a str>, Option<&'a str>);

pub(super) fn card_of<'a>(judgement: &Judgement<'a>) -> Card<'a> {
    (judgement.node, judgement.author(), judgement.device())
}

pub(super) fn part_names(parts: impl Iterator<Item = Part>) -> String {
    listed(&parts.map(|part| part.words().to_owned()).collect::<Vec<_>>(), 5)
}

pub(super) struct Cards<'c, 'a> {
    pub answer: &'c Answer<'a>,
    pub voice: Voice,
    /// By name, so that a node with the logs of several days counts once.
    pub nodes: BTreeSet<&'c str>,
    pub bad_nodes: BTreeSet<&'c str>,
    pub has_several_owners: bool,
    /// The file that a bare line number is of. It is empty where there are several.
    pub only_file: &'a str,
    /// For each card, the figure that stands for each of its parts that is fine.
    pub sound: BTreeMap<Card<'a>, BTreeMap<Part, &'c Judgement<'a>>>,
}

/// For an answer about one card: the figure of each finding, then that of each part that is fine, or else any.
#[cfg(feature = "web")]
pub(crate) fn telling_figures<'c, 'a>(answer: &'c Answer<'a>) -> Vec<&'c Judgement<'a>> {
    let results = || answer.judgements.iter().filter(|own| own.is_best());
    if results().map(card_of).collect::<BTreeSet<_>>().len() != 1 {
        return Vec::new();
    }
    let wrong = answer.findings.iter().map(|finding| &answer.judgements[finding.members[0]]);
    let sound = Cards::new(answer, Voice::Page).sound.into_values().flat_map(BTreeMap::into_values);
    let telling: Vec<&Judgement<'a>> = wrong.chain(sound).collect();
    if telling.is_empty() { results().collect() } else { telling }
}

impl<'c, 'a> Cards<'c, 'a> {
    pub fn new(answer: &'c Answer<'a>, voice: Voice) -> Self {
        let all = &answer.judgements;
        let faulty: BTreeSet<(Card<'a>, Part)> = all
            .iter()
            .filter(|own| own.is_alarm() || own.gap() == Some(Gap::Model))
            .map(|own| (card_of(own), own.part()))
            .collect();
        // A figure that is normal for the name says nothing about a card that is another model.
        let is_misnamed =
            |own: &&Judgement<'a>| matches!(own.subject, Subject::Sign(Sign { fact: Fact::Misnamed(_), .. }));
        let misnamed: BTreeSet<Card<'a>> = all.iter().filter(is_misnamed).map(card_of).collect();
        let is_fine = |own: &&Judgement<'a>| {
            let is_normal = matches!(own.verdict, Verdict::Normal | Verdict::AboveReference) && !own.is_of_cache();
            is_normal
                && own.record().is_some()
                && !faulty.contains(&(card_of(own), own.part()))
                && !misnamed.contains(&card_of(own))
        };
        let merit = |own: &Judgement<'_>| {
            let repeats = own.record().map(|record| record.result.figure.expectation.repeats as u8);
            (own.vouches(), own.is_best(), repeats, own.verdict == Verdict::Normal)
        };
        let mut sound: BTreeMap<Card<'a>, BTreeMap<Part, &Judgement<'a>>> = BTreeMap::new();
        for own in all.iter().filter(is_fine) {
            let known = sound.entry(card_of(own)).or_default().entry(own.part()).or_insert(own);
            *known = if merit(own) > merit(known) { own } else { known };
        }
        for parts in sound.values_mut().filter(|parts| parts.len() > 1) {
            parts.remove(&Part::Other);
        }
        let owners: BTreeSet<_> =
            all.iter().filter(|own| own.record().is_some()).map(|own| (own.node, own.author())).collect();
        Self {
            answer,
            voice,
            nodes: all
                .iter()
                .map(|own| own.node)
                .chain(answer.unseen.iter().map(|own| own.node))
                .map(|node| &*answer.nodes[node])
                .collect(),
            bad_nodes: answer
                .findings
                .iter()
                .flat_map(|finding| &finding.members)
                .map(|member| &*answer.nodes[all[*member].node])
                .collect(),
            only_file: all
                .first()
                .map(|own| own.file)
                .filter(|file| all.iter().all(|own| own.file == *file))
                .unwrap_or_default(),
            has_several_owners: owners.len() > 1,
            sound,
        }
    }

    pub fn is_fleet(&self) -> bool {
        self.nodes.len() > FEW_NODES && !self.answer.is_thread
    }

    /// `your RTX 3090` where there is one owner.
    pub fn owned(&self, (node, author, device): Card<'_>) -> String {
        let card = device.map_or("GPU", |name| name.trim_start_matches("GeForce "));
        match author {
            _ if !self.has_several_owners => format!("your {card}"),
            Some(author) => format!("{author}'s {card}"),
            None => format!("the {card} of {}", self.answer.nodes[node]),
        }
    }

    /// A sentence that starts with such a phrase. An author's name keeps its letters.
    pub fn starting(phrase: &str) -> String {
        if phrase.starts_with("your ") || phrase.starts_with("the ") { capitalized(phrase) } else { phrase.to_owned() }
    }

    /// A figure that is low for some cards of its name, or a copy that is too far below its limit to be called normal,
    /// over a link that nothing else shows to be fine.
    pub fn is_in_doubt(&self, judgement: &Judgement<'a>) -> bool {
        let is_cleared = self.sound.get(&card_of(judgement)).is_some_and(|parts| parts.contains_key(&judgement.part()));
        let is_copy = matches!(judgement.part(), Part::HostLink | Part::PeerLinks);
        judgement.gap().is_some_and(|gap| gap == Gap::Model || (is_copy && gap == Gap::LooseTest))
            && judgement.is_best()
            && !is_cleared
    }
}
