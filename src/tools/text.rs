//! The nom parsers that all readers share. They ignore letter case and spacing, which pastes do not keep.

use std::borrow::Cow;
use std::sync::Arc;

use nom::bytes::complete::take_while1;
use nom::character::complete::{digit1, one_of};
use nom::combinator::opt;
use nom::{IResult, Parser};

use crate::record::{Capability, shortened};

pub(super) type Res<'s, T> = IResult<&'s str, T, ()>;

const LONGEST_NAME: usize = 120;

const ARROWS: [&str; 3] = ["<-", "<==", "←"];

pub(super) fn fail<'s, T>() -> Res<'s, T> {
    Err(nom::Err::Error(()))
}

/// What follows `phrase` at the start of `text`. The phrase is in lower case.
#[inline]
pub(super) fn strip<'s>(text: &'s str, phrase: &str) -> Option<&'s str> {
    let bytes = text.as_bytes();
    let mut at = 0;
    for wanted in phrase.bytes().filter(|byte| *byte != b' ') {
        while matches!(bytes.get(at)?, b' ' | b'\t') {
            at += 1;
        }
        if bytes[at].to_ascii_lowercase() != wanted {
            return None;
        }
        at += 1;
    }
    text.get(at..)
}

/// What stands before and after the first `phrase` in `text`.
pub(super) fn split<'s>(text: &'s str, phrase: &str) -> Option<(&'s str, &'s str)> {
    let (bytes, first) = (text.as_bytes(), phrase.as_bytes()[0]);
    let mut starts = memchr::memchr2_iter(first, first.to_ascii_uppercase(), bytes);
    starts.find_map(|at| Some((&text[..at], strip(&text[at..], phrase)?)))
}

pub(super) fn starts(text: &str, phrase: &str) -> bool {
    strip(text, phrase).is_some()
}

pub(super) fn has(text: &str, phrase: &str) -> bool {
    split(text, phrase).is_some()
}

pub(super) fn words<'s>(phrase: &'static str) -> impl Fn(&'s str) -> Res<'s, ()> {
    move |input| strip(input, phrase).map_or_else(fail, |rest| Ok((rest, ())))
}

/// Skips to the end of the first `phrase`.
pub(super) fn after<'s>(phrase: &'static str) -> impl Fn(&'s str) -> Res<'s, ()> {
    move |input| split(input, phrase).map_or_else(fail, |(_, rest)| Ok((rest, ())))
}

/// The value of the first phrase that matches. No phrase is empty or starts with a space.
pub(super) fn choice<'s, T: Copy>(table: &[(&'static str, T)]) -> impl Fn(&'s str) -> Res<'s, T> {
    move |input| {
        let first = input.trim_ascii_start().bytes().next().map(|byte| byte.to_ascii_lowercase());
        let mut likely = table.iter().filter(|(phrase, _)| phrase.bytes().next() == first);
        likely.find_map(|(phrase, value)| Some((strip(input, phrase)?, *value))).ok_or(nom::Err::Error(()))
    }
}

/// The line's end, or a poster's remark behind an arrow.
pub(super) fn end(input: &str) -> Res<'_, ()> {
    let rest = input.trim_ascii();
    if rest.is_empty() || ARROWS.iter().any(|arrow| rest.starts_with(arrow)) { Ok(("", ())) } else { fail() }
}

pub(super) fn integer(input: &str) -> Res<'_, u64> {
    match nom::character::complete::u64::<_, ()>(input.trim_ascii_start())? {
        (rest, _) if matches!(rest.as_bytes(), [b'.', b'0'..=b'9', ..]) => fail(),
        parsed => Ok(parsed),
    }
}

/// The marks that can only group thousands. Other kinds of space have become a plain one by now.
const GROUP_MARKS: [char; 3] = [' ', '\'', '’'];

/// The next three digits of a number, after one of the `marks` that group thousands.
fn next_group<'s>(input: &'s str, marks: &[char]) -> Option<(&'s str, &'s str)> {
    let (rest, digits) = digit1::<_, ()>(input.strip_prefix(marks)?).ok()?;
    (digits.len() == 3).then_some((rest, digits))
}

/// A whole number, whose thousands someone may have grouped.
pub(super) fn grouped(input: &str) -> Res<'_, u64> {
    let (mut rest, mut value) = nom::character::complete::u64::<_, ()>(input.trim_ascii_start())?;
    // One number keeps to one mark, so that the rate in `1,024 123.4` is no part of the size.
    let mark = rest
        .chars()
        .next()
        .filter(|mark| ".,".contains(*mark) || (GROUP_MARKS.contains(mark) && (1..1000).contains(&value)));
    while let Some((more, digits)) = next_group(rest, mark.as_slice()) {
        let group: Option<u64> = digits.parse().ok();
        value = group.and_then(|group| value.checked_mul(1000)?.checked_add(group)).ok_or(nom::Err::Error(()))?;
        rest = more;
    }
    if matches!(rest.as_bytes(), [b'.' | b',', b'0'..=b'9', ..]) { fail() } else { Ok((rest, value)) }
}

pub(super) fn small<T: TryFrom<u64>>(input: &str) -> Res<'_, T> {
    integer.map_opt(|number| T::try_from(number).ok()).parse(input)
}

pub(super) fn capability(input: &str) -> Res<'_, Capability> {
    use nom::character::complete::{char, u8};
    (u8, char('.'), u8).map(|(major, _, minor)| Capability(major, minor)).parse(input.trim_ascii_start())
}

pub(super) fn identifier(input: &str) -> Res<'_, &str> {
    take_while1(|c: char| c.is_ascii_alphanumeric() || c == '_')(input.trim_ascii_start())
}

/// A whole number or none: never the front of `1.#J` or of two columns run together.
///
/// `12,038` is none either, since it may be 12038 or 12.038. Tools that print six digits show that `512,125` has a
/// decimal comma.
pub(super) fn number(input: &str) -> Res<'_, f64> {
    let is_ambiguous = ambiguous_number(input).is_some_and(|number| number.contains(',') && number.len() < 7);
    if is_ambiguous { fail() } else { decimal(input).map(|(rest, (value, _))| (rest, value)) }
}

/// The number at the start, if its one comma or point may group thousands as well as start the decimals.
pub(super) fn ambiguous_number(input: &str) -> Option<&str> {
    let input = input.trim_ascii_start();
    let (rest, whole) = digit1::<_, ()>(input).ok().filter(|(_, whole)| whole.len() <= 3 && !whole.starts_with('0'))?;
    let (rest, _) = next_group(rest, &['.', ','])?;
    let goes_on =
        matches!(rest.as_bytes(), [b'.' | b',', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-' | b'0'..=b'9', ..]);
    (!goes_on).then(|| &input[..whole.len() + 4])
}

/// A number with at least as many decimals as its tool prints; with fewer, its line was cut.
pub(super) fn fixed<'s>(decimals: usize) -> impl Fn(&'s str) -> Res<'s, f64> {
    move |input| match decimal(input)? {
        (_, (_, printed)) if printed < decimals => fail(),
        // A tool that prints fewer than three decimals did not print `12,038` or `12.038`.
        _ if (1..3).contains(&decimals) && ambiguous_number(input).is_some() => fail(),
        (rest, (value, _)) => Ok((rest, value)),
    }
}

/// Each number that stands by itself in a line, with its place. Where commas may part numbers or be inside one, both
/// readings are given.
#[cfg(feature = "web")]
pub(crate) fn numbers_in(line: &str) -> impl Iterator<Item = (std::ops::Range<usize>, f64)> {
    let is_in_word = |c: char| c.is_alphanumeric() || c == '.' || c == '_';
    let starts = line.match_indices(|c: char| c.is_ascii_digit()).map(|(start, _)| start);
    starts.filter(move |start| !line[..*start].ends_with(is_in_word)).flat_map(move |start| {
        let cell_end = line[start..].find([',', ' ']).map_or(line.len(), |length| start + length);
        [line.len(), cell_end].into_iter().filter_map(move |end| {
            let (rest, (value, _)) = decimal(&line[start..end]).ok()?;
            Some((start..end - rest.len(), value))
        })
    })
}

/// The value and its count of decimals. A lone comma is taken for a decimal comma.
pub(super) fn decimal(input: &str) -> Res<'_, (f64, usize)> {
    const LARGEST: f64 = 1e30;
    let input = input.trim_ascii_start();
    let (mut rest, first) = digit1::<_, ()>(input)?;
    let mut has_groups = false;
    while let Some((more, _)) = next_group(rest, &GROUP_MARKS).filter(|_| first.len() <= 3 && !first.starts_with('0')) {
        (rest, has_groups) = (more, true);
    }
    let mut marks: smallvec::SmallVec<[(char, usize); 4]> = smallvec::SmallVec::new();
    while let Ok((more, (mark, digits))) = (one_of::<_, _, ()>(".,"), digit1).parse(rest) {
        marks.push((mark, digits.len()));
        rest = more;
    }
    let (rest, _) = opt((one_of::<_, _, ()>("eE"), opt(one_of("+-")), digit1)).parse(rest)?;
    let printed = &input[..input.len() - rest.len()];
    let (point, decimals) = marks.pop().unwrap_or(('.', 0));
    if rest.starts_with(".#")
        || rest.starts_with(",#")
        || marks.iter().any(|&(mark, digits)| mark == point || digits != 3)
    {
        return fail();
    }
    let printed = if has_groups { Cow::Owned(printed.replace(GROUP_MARKS, "")) } else { Cow::Borrowed(printed) };
    let value = match (point, marks.is_empty()) {
        ('.', true) => printed.parse::<f64>(),
        ('.', false) => printed.replace(',', "").parse(),
        _ => printed.replace('.', "").replace(',', ".").parse(),
    };
    value.ok().filter(|value| *value < LARGEST).map_or_else(fail, |value| Ok((rest, (value, decimals))))
}

/// `...`, `[...]`, `(snip)` and the like.
pub(super) fn is_elision(text: &str) -> bool {
    if text.starts_with(|c: char| c.is_ascii_alphanumeric()) {
        return false;
    }
    let core = text.trim_matches(|c: char| c.is_ascii_punctuation() || matches!(c, ' ' | '\t' | '…' | '⋮'));
    core.is_empty() || ["snip", "cut", "snipped"].iter().any(|word| core.eq_ignore_ascii_case(word))
}

/// Code that prints a tool's lines is not the tool's output.
pub(super) fn is_source_code(text: &str) -> bool {
    let is_code = |pair: &[u8]| match pair {
        [b'%', next] => next.is_ascii_alphanumeric() || *next == b'.',
        _ => matches!(pair, b"<<" | b"\\n" | b"(\"" | [b'{', _]),
    };
    let has_odd_byte =
        text.bytes().fold(false, |found, byte| found | matches!(byte, b'%' | b'<' | b'\\' | b'"' | b'{'));
    text.ends_with(");") || (has_odd_byte && text.as_bytes().windows(2).any(is_code))
}

/// A printed name without quotes, padding, or a remark behind it.
pub(super) fn tidy(name: &str) -> Arc<str> {
    let quoted = name.trim_start().strip_prefix('"').and_then(|rest| rest.split_once('"'));
    let name = quoted.map_or(name, |(name, _)| name);
    let name = ARROWS.iter().fold(name, |name, arrow| name.split_once(arrow).map_or(name, |(name, _)| name));
    let name = name.trim_matches([' ', '\t', '"']);
    if name.len() <= LONGEST_NAME && !name.contains("  ") && !name.contains('\t') {
        return name.into();
    }
    shortened(&name.split_whitespace().collect::<Vec<_>>().join(" "), LONGEST_NAME).into()
}

/// `Max work items[0]` as `max_work_items_0`.
pub(super) fn snake_case(label: &str) -> String {
    let parts: Vec<&str> = label.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty()).collect();
    parts.join("_").to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_read_whole_or_not_at_all() {
        for (text, value) in [
            ("5,5", 5.5),
            ("2.58e+006", 2.58e6),
            ("5.493,12", 5493.12),
            ("5,493.12", 5493.12),
            ("12 832.1", 12832.1),
            ("1'234'567,5", 1234567.5),
            ("0,123", 0.123),
            ("7 x", 7.0),
            ("1.5, T", 1.5),
        ] {
            assert_eq!(number(text).map(|(_, value)| value), Ok(value), "{text}");
        }
        for text in ["1.#J", "inf", "N/A", "-3.0", "12.3456.78", "1e999", "12,038", "1234.5670.00021", ""] {
            assert!(number(text).is_err(), "{text}");
        }
    }
}
