//! The cells on either side of a line's figures: what the line is of, and what a reader has to know about it.

use std::collections::BTreeSet;

use crate::render::words::{
    clock_label, device_label, differences_label, host, is_marked_above_peak, remarks, slice_label, units_label,
};
use crate::render::{Cell, Scale};
use crate::report::{Field, Normalize, ReportRow};

/// Of a line's authors, dates and links, at most this many are shown.
const MOST_CREDITS: usize = 5;

type Label = fn(&ReportRow) -> Option<String>;

pub(super) struct Line<'l> {
    /// The rows of its figures. There is at least one.
    pub rows: &'l [&'l ReportRow],
    pub normalize: Normalize,
    pub is_mixed: bool,
}

/// Each once, in their order.
fn distinct<T: Ord + Clone>(values: impl Iterator<Item = T>) -> Vec<T> {
    let mut seen = BTreeSet::new();
    values.filter(|value| seen.insert(value.clone())).collect()
}

fn credits(values: &[&str]) -> String {
    let more = values.len().checked_sub(MOST_CREDITS + 1).map(|more| format!(" and {} more", more + 1));
    values[..values.len().min(MOST_CREDITS)].join(", ") + &more.unwrap_or_default()
}

impl Line<'_> {
    pub fn opening_headers(by: &[Field]) -> Vec<String> {
        let year = (by.contains(&Field::Architecture) && !by.contains(&Field::Year)).then_some("since");
        let hardware = [(Field::Device, "device"), (Field::Units, "units"), (Field::Clock, "MHz")];
        let hardware = hardware.iter().filter(|(field, _)| !by.contains(field)).map(|(_, header)| *header);
        ["#"].into_iter().chain(by.iter().map(Field::name)).chain(year).chain(hardware).map(str::to_owned).collect()
    }

    /// `rank` counts from 0.
    pub fn opening(&self, rank: Option<usize>) -> Vec<Cell> {
        let (first, by) = (self.rows[0], self.rows[0].by());
        let mut cells = vec![
            rank.filter(|_| first.time_order().is_none() && !first.is_apart)
                .map(|rank| (rank + 1).to_string())
                .unwrap_or_default()
                .into(),
        ];
        cells.extend(first.slice().map(|(field, value)| Cell::from(slice_label(first, field, value.as_deref()))));
        if by.contains(&Field::Architecture) && !by.contains(&Field::Year) {
            cells.push(Cell::or_dash(first.architecture.map(|architecture| architecture.first_year)));
        }
        let device: Label = |row| (row.device.is_some() || row.place.is_some()).then(|| device_label(row));
        let hardware: [(Field, Label); 3] =
            [(Field::Device, device), (Field::Units, |row| units_label(row)), (Field::Clock, |row| clock_label(row))];
        for (field, label) in hardware.iter().filter(|(field, _)| !by.contains(field)) {
            // A member's best figures may be from runs at different clocks.
            let mut labels: Option<Vec<String>> =
                distinct(self.rows.iter().map(|row| label(row))).into_iter().collect();
            let is_range = *field == Field::Clock && first.description.headlines.spans_clocks;
            if let Some(clocks) = labels.as_mut().filter(|clocks| is_range && clocks.len() > 1) {
                clocks.sort_by_key(|clock| (clock.len(), clock.clone()));
                *clocks = vec![format!("{}–{}", clocks[0], clocks[clocks.len() - 1])];
            }
            cells.push(match labels.filter(|labels| labels.len() <= 3) {
                None if by.is_empty() => Cell::or_dash(None::<&str>),
                labels => labels.unwrap_or_default().join(", ").into(),
            });
        }
        cells
    }

    /// How many runs the figures are of. It is empty where `has_pools` says that every figure of the table is one run.
    pub fn runs(&self, has_pools: bool) -> Cell {
        let counts = || self.rows.iter().map(|row| row.best_of.unwrap_or(row.runs));
        match (counts().min().unwrap_or(0), counts().max().unwrap_or(0)) {
            _ if !has_pools => Cell::default(),
            (least, most) if least == most => most.to_string().into(),
            (least, most) => format!("{least}–{most}").into(),
        }
    }

    pub const CLOSING_HEADERS: [&'static str; 5] = ["differ in", "remarks", "author", "date", "source"];

    /// With `has_credits`, also who posted the runs, when and where.
    pub fn closing(&self, has_credits: bool) -> [Cell; 5] {
        let largest = self.rows.iter().rev().max_by_key(|row| row.runs).expect("a line has a row");
        let [author, date, source] =
            if has_credits && largest.pool.may_have_credits() { self.credits() } else { Default::default() };
        [differences_label(largest).into(), self.remarks().join(", ").into(), author, date, source]
    }

    fn remarks(&self) -> Vec<String> {
        let first = self.rows[0];
        let mut marks = distinct(self.rows.iter().flat_map(|row| remarks(row, self.is_mixed)));
        let above = self.rows.iter().find(|row| is_marked_above_peak(row, self.normalize));
        marks.extend(above.map(|row| above_peak(row)));
        // Runs at different clocks leave the column of the clock empty, and with it the place for this mark.
        if first.rests_on_clock(self.normalize) && (first.clock_mhz.is_none() || first.clock_basis.is_none()) {
            let estimates = first.pool.heads().filter(|head| head.is_estimate()).count();
            marks.extend((estimates > 0).then(|| format!("{estimates} of {} at a reference clock", first.runs)));
        }
        let per_subslice = first.architecture.and_then(|architecture| architecture.units_per_subslice);
        if let Some(units) = per_subslice.filter(|_| self.normalize.is_per_unit()) {
            let figure = Scale::of(first, self.normalize).show(first.median * f64::from(units));
            marks.push(format!("{figure} a subslice of {units}"));
        }
        marks
    }

    fn credits(&self) -> [Cell; 3] {
        let by = self.rows[0].by();
        // The posts of the figure that ranks the line come first, and of those the oldest.
        let of_row = |row: &'_ &'_ ReportRow| -> BTreeSet<_> {
            let day = |date: &'_ str| date.find('T').unwrap_or(date.len());
            let posts = row.pool.occasions().map(|own| (own.date.clone(), own.author.clone(), own.url.clone()));
            posts.map(|(date, author, url)| (date.map(|date| date[..day(&date)].to_owned()), author, url)).collect()
        };
        let posts: Vec<_> = self.rows.iter().flat_map(of_row).collect();
        let dates = distinct(posts.iter().filter_map(|post| post.0.as_deref()).filter(|_| !by.contains(&Field::Date)));
        let authors =
            distinct(posts.iter().filter_map(|post| post.1.as_deref()).filter(|_| !by.contains(&Field::Author)));
        let mut urls = distinct(posts.iter().filter_map(|post| post.2.as_deref()));
        urls.truncate(MOST_CREDITS);
        let links = urls.iter().map(|url| (host(url).to_owned(), (*url).to_owned())).collect();
        [credits(&authors).into(), credits(&dates).into(), Cell { links, ..urls.join(" ").into() }]
    }
}

fn above_peak(row: &ReportRow) -> String {
    match row.implied_clock() {
        _ if row.above_peak < row.runs => format!("{} of {} runs above peak", row.above_peak, row.runs),
        Some(clock) => format!("above peak: as at {clock}"),
        None => "above peak".to_owned(),
    }
}
