//! Figures that one page of a thread quotes from a post on another.

use foldhash::{HashMap, HashSet};

use super::{Link, Place, Resolver};
use crate::record::Id;
use crate::source::outline::{Mark, Passage};

impl Resolver<'_> {
    /// The figures of the passages that are `wanted` and have an author, each with that author.
    fn credited(&self, wanted: fn(&Passage) -> bool) -> impl Iterator<Item = ((Id, Mark), Place)> {
        self.texts.iter().enumerate().flat_map(move |(text, own)| {
            let passages = own.outline.passages.iter().filter(move |passage| wanted(passage) && !passage.is_exported);
            let places = passages.flat_map(|passage| passage.figures.clone().zip(passage.author.into_iter().cycle()));
            places.map(move |(place, author)| ((author, own.outline.figures[place]), (text, place)))
        })
    }

    /// However few its digits, a figure that is quoted from a member who has posted it is that member's run.
    pub(super) fn link_quoted_figures(&mut self) {
        let quoted: Vec<_> = self.credited(|passage| passage.is_quoted).collect();
        if quoted.is_empty() {
            return;
        }
        let posted: HashMap<_, Place> = self.credited(|passage| passage.post.is_some()).collect();
        let linked: HashSet<Place> =
            self.found.links.iter().flat_map(|link| link.figures.clone().map(|place| (link.text, place))).collect();
        for (key, (text, place)) in quoted.into_iter().filter(|(_, place)| !linked.contains(place)) {
            let is_superseded = self.found.standings[text].superseded.contains(&place);
            if let Some(&(owner, at)) = posted.get(&key).filter(|(owner, _)| *owner != text && !is_superseded) {
                self.found.links.push(Link { text, figures: place..place + 1, owner, at });
            }
        }
    }
}
