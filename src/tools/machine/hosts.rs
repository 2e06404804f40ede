//! The names of the hosts in a log.

use std::sync::{Arc, LazyLock};

use nom::Parser;
use regex::Regex;

use super::{Lines, regex};
use crate::record::Fact;
use crate::tools::text::{small, split, starts, strip, tidy, words};

pub(super) const MARKERS: &[&str] =
    &["driver version:", "using devices", "connect to host", "resolve hostname", "hostname:"];

/// Fewer headings are the parts of one post.
const FEWEST_HEADINGS: usize = 3;
/// A heading such as `run3` numbers something else than hosts.
const OTHER_SERIES: [&str; 9] = ["run", "test", "try", "case", "step", "part", "device", "round", "pass"];

pub(super) fn read(lines: &mut Lines<'_>) {
    read_names(lines);
    for (at, host) in lines.all().filter_map(|(at, text)| Some((at, unreached(text)?))) {
        lines.note(at, Fact::Unreachable);
        lines.signs.last_mut().into_iter().for_each(|sign| sign.node = Some(Arc::clone(&host)));
    }
}

pub(super) fn read_names(lines: &mut Lines<'_>) {
    let (mut ranks, mut headings) = (Vec::new(), Vec::new());
    for (at, text) in lines.all() {
        match rank_host(text) {
            Some(host) => ranks.push((at, host)),
            None => note_ranks(lines, &std::mem::take(&mut ranks)),
        }
        // nvbandwidth prints its host between these two lines.
        if starts(text, "device 0:") && at > 1 && starts(lines.text(at - 2), "driver version:") {
            host_name(lines.text(at - 1)).into_iter().for_each(|host| lines.note(at - 1, Fact::Host(host)));
        }
        if let Some(host) = labelled(text).or_else(|| echoed(text)) {
            lines.note(at, Fact::Host(host));
        }
        headings.extend(heading(lines, at).map(|host| (at, host)));
    }
    note_ranks(lines, &ranks);
    let stem = |host: &str| host.trim_end_matches(|c: char| !c.is_alphabetic()).chars().take(2).collect::<String>();
    if headings.len() >= FEWEST_HEADINGS && headings.iter().all(|(_, host)| stem(host) == stem(&headings[0].1)) {
        headings.into_iter().for_each(|(at, host)| lines.note(at, Fact::HostHeading(host)));
    }
}

fn host_name(name: &str) -> Option<Arc<str>> {
    let is_name = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    (is_name && name.contains(char::is_alphanumeric) && !starts(name, "localhost")).then(|| tidy(name))
}

/// `=== gpu04 ===`, `==> gpu04.log <==` as head writes it, or the name between two rules as dshbak does.
fn heading(lines: &Lines<'_>, at: usize) -> Option<Arc<str>> {
    let text = lines.text(at);
    let is_rule = |text: &str| text.len() > 3 && text.bytes().all(|byte| byte == b'-');
    let is_framed = text.starts_with(['=', '-']) && text.ends_with(['=', '-']);
    let is_between_rules = at > 0 && is_rule(lines.text(at - 1)) && is_rule(lines.text(at + 1));
    if !is_framed && !is_between_rules {
        return None;
    }
    let name = text.trim_matches(['=', '-', '<', '>', ' ']).rsplit('/').next()?;
    let name = [".log", ".txt", ".out"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name);
    let series = name.trim_end_matches(|c: char| !c.is_alphabetic());
    let is_one_gpu = series.eq_ignore_ascii_case("gpu") && name.len() == "gpu0".len();
    let is_host = name.contains(|c: char| c.is_ascii_digit()) && !series.is_empty() && !is_one_gpu;
    host_name(name).filter(|_| is_host && !OTHER_SERIES.iter().any(|other| series.eq_ignore_ascii_case(other)))
}

/// `Hostname: gpu04`, as a job script echoes it.
fn labelled(text: &str) -> Option<Arc<str>> {
    let labels = ["hostname:", "hostname=", "host:", "node:", "nodename="];
    let is_labelled = text.len() < 80 && text.starts_with(['H', 'h', 'N', 'n']);
    let name = labels.iter().filter(|_| is_labelled).find_map(|label| strip(text, label))?;
    host_name(name.trim()).filter(|name| name.starts_with(char::is_alphabetic))
}

/// `Running on gpu04`, or `Job 41 started on gpu04 at …`. Tools name a card in the same words, so this takes only a
/// name in lower case that ends in two digits, and has two letters before them.
fn echoed(text: &str) -> Option<Arc<str>> {
    static ECHO: LazyLock<Regex> = LazyLock::new(|| {
        regex(
            r"^(?i-u:(?:job (?:\d+ )?)?(?:running|started|starting) on (?:host |node )?)([a-z]{2}[a-z0-9-]*[0-9]{2})(?:$| at )",
        )
    });
    let name = text.starts_with(['J', 'j', 'R', 'r', 'S', 's']).then(|| ECHO.captures(text))??.get(1)?.as_str();
    host_name(name).filter(|_| !["gfx", "gtx", "rtx", "rx", "mi", "sm"].iter().any(|card| name.starts_with(card)))
}

fn unreached(text: &str) -> Option<Arc<str>> {
    let (_, rest) = split(text, "ssh: connect to host").or_else(|| split(text, "ssh: could not resolve hostname"))?;
    host_name(rest.split_whitespace().next()?.trim_end_matches(':'))
}

/// The host of `Rank 0 Group 0 Pid 41 on HOST device 0`.
fn rank_host(text: &str) -> Option<&str> {
    (words("rank"), small::<u32>).parse(text).ok()?;
    text.split_whitespace().skip_while(|word| !word.eq_ignore_ascii_case("on")).nth(1)
}

/// A run over several hosts is none of theirs alone.
fn note_ranks(lines: &mut Lines<'_>, ranks: &[(usize, &str)]) {
    let Some((at, _)) = ranks.first() else { return };
    let mut hosts: Vec<&str> = ranks.iter().map(|(_, host)| *host).collect();
    hosts.dedup();
    let fact = match hosts[..] {
        [only] => host_name(only).map(Fact::Host),
        [_, _] | [_, _, _] => Some(Fact::Hosts(tidy(&hosts.join("+")))),
        _ => Some(Fact::Hosts(tidy(&format!("{}+{}-more", hosts[0], hosts.len() - 1)))),
    };
    fact.into_iter().for_each(|fact| lines.note(*at, fact));
}
