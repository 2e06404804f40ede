//! Holds the source to the rules of docs/architecture.md.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::tools::Registry;

/// Each module, and the others that it may use.
const MAY_USE: [(&str, &str); 19] = [
    ("parallel", ""),
    ("record", ""),
    ("languages", ""),
    ("document", "languages parallel record"),
    ("tools", "catalog document languages record"),
    ("catalog", "record"),
    ("attribute", "catalog document languages record tools"),
    ("read", "attribute catalog document record tools"),
    ("signs", "catalog document read record tools"),
    ("planning", "catalog read record tools"),
    ("corpus", "catalog parallel read record"),
    ("judge", "record"),
    ("source", "document parallel read record"),
    ("address", "document read record"),
    ("store", "catalog read record source tools"),
    ("report", "catalog corpus document parallel record store tools"),
    ("render", "judge parallel record report"),
    ("verify", "catalog corpus judge live read record render signs"),
    ("web", "catalog corpus document judge planning read record render report signs source tools"),
];

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

/// Each source file's module, its path, and its code without comments and tests.
fn sources() -> Vec<(String, PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let is_code = |path: &PathBuf| path.extension().unwrap() == "rs" && !path.ends_with("architecture.rs");
    let read = |path: PathBuf| {
        let module = path.strip_prefix(&root).unwrap().iter().next().unwrap().to_str().unwrap().replace(".rs", "");
        let text = fs::read_to_string(&path).unwrap();
        let lines = text.lines().take_while(|line| *line != "#[cfg(test)]");
        (module, path, lines.filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n"))
    };
    files_in(&root).into_iter().filter(is_code).map(read).collect()
}

#[test]
fn modules_use_only_those_below_them() {
    let path = Regex::new(r"crate::(?:([a-z_]+)|\{([^}]*)\})").unwrap();
    for (module, file, code) in sources() {
        let Some((_, allowed)) = MAY_USE.iter().find(|(name, _)| *name == module) else { continue };
        for found in path.captures_iter(&code) {
            for used in found.get(1).or(found.get(2)).unwrap().as_str().split(',').map(str::trim) {
                assert!(used == module || allowed.split(' ').any(|name| name == used), "{file:?} uses {used}");
            }
        }
    }
}

/// The other files that a file names in its paths. A `mod.rs` holds what its folder's files share, and names them all.
fn imports(file: &Path, code: &str) -> BTreeSet<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let path = Regex::new(r"\b(crate|super)::((?:\w+::)*)(?:(\w+)|\{([^;]*)\})").unwrap();
    let mut found = BTreeSet::new();
    for parts in path.captures_iter(code) {
        let start = if &parts[1] == "crate" { root.clone() } else { file.parent().unwrap().to_owned() };
        for last in parts.get(3).or(parts.get(4)).unwrap().as_str().split(',') {
            let mut place = start.clone();
            for step in parts[2].split_terminator("::").chain(last.trim().split("::")) {
                place = if step == "super" { place.parent().unwrap().to_owned() } else { place.join(step) };
                // A type such as `Row` is not the file `row.rs`, also where the file system ignores letter case.
                let is_module = step.starts_with(char::is_lowercase);
                found.extend(
                    Some(place.with_extension("rs")).filter(|other| is_module && other.is_file() && other != file),
                );
            }
        }
    }
    found
}

/// What is left once every file that imports none of the others, or that none of them imports, is taken away.
fn in_cycles(mut graph: BTreeMap<PathBuf, BTreeSet<PathBuf>>) -> Vec<PathBuf> {
    loop {
        let before = graph.clone();
        let is_imported = |file: &PathBuf| before.values().any(|others| others.contains(file));
        graph.retain(|file, others| is_imported(file) && others.iter().any(|other| before.contains_key(other)));
        if graph.len() == before.len() {
            return graph.into_keys().collect();
        }
    }
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let files = sources().into_iter().filter(|(_, file, _)| !file.ends_with("mod.rs"));
    let mut graph: BTreeMap<_, _> = files.map(|(_, file, code)| (file.clone(), imports(&file, &code))).collect();
    assert_eq!(in_cycles(graph.clone()), Vec::<PathBuf>::new());

    let [text, reader] =
        ["text", "reader"].map(|name| Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("src/tools/{name}.rs")));
    graph.insert(text.clone(), imports(&text, "use super::{Announcement, reader::Reader};"));
    assert!([text, reader].iter().all(|planted| in_cycles(graph.clone()).contains(planted)));
}

/// A string of several words is a text for people, which may name a tool. One word is what code compares.
#[test]
fn only_tools_and_live_know_a_tool_by_name() {
    let registry = Registry::built_in();
    let mut names: BTreeSet<&str> = registry.tools().iter().flat_map(|tool| tool.names).copied().collect();
    for benchmark in registry.benchmarks() {
        names.insert(&benchmark.name);
        let metrics = benchmark.metrics.iter().filter_map(|metric| metric.name.as_deref());
        // Plain words such as `copy` and `source` have other uses too.
        let own_words = metrics.chain(benchmark.parameters.iter().map(|(name, _)| *name));
        names.extend(own_words.filter(|name| !name.chars().all(char::is_alphabetic)));
    }
    let word = Regex::new(r#""([A-Za-z0-9_]+)""#).unwrap();
    for (_, file, code) in sources().iter().filter(|(module, ..)| module != "tools" && module != "live") {
        for found in word.captures_iter(code) {
            assert!(!names.iter().any(|name| name.eq_ignore_ascii_case(&found[1])), "{file:?} names {}", &found[1]);
        }
    }
}

#[test]
fn every_tool_has_a_fixture_whose_figures_it_describes() {
    let mut found: BTreeSet<String> = BTreeSet::new();
    for file in files_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures")) {
        let parsed = crate::parse(&fs::read(&file).unwrap(), &crate::Options::default()).unwrap();
        found.extend(parsed.listings.iter().map(|listing| listing.tool.to_owned()));
        let has_table = parsed.figures.iter().any(|figure| figure.spelled_unit.is_some());
        found.extend(has_table.then(|| "tables of results".to_owned()));
        for result in parsed.measurements().filter(|result| result.run.benchmark.is_built_in) {
            let (test, unit) = (result.test(), result.figure.quantity.unit);
            found.insert(test.benchmark.name.clone());
            let has_unit = test.benchmark.metric(test.metric).is_some_and(|metric| metric.units.contains(&unit));
            assert!(has_unit, "{file:?}: {} in {unit:?} is not described", test.metric);
            let mut described = test.benchmark.parameters.iter();
            let is_in_order = test.params.pairs().all(|(key, _)| described.any(|(name, _)| *name == key));
            assert!(
                is_in_order || test.benchmark.runs_users_code,
                "{file:?}: {:?} are not described, or in another order",
                test.params
            );
        }
    }
    for tool in Registry::built_in().tools() {
        let benchmarks: Vec<&str> = tool.benchmarks.iter().map(|benchmark| benchmark.name.as_str()).collect();
        for name in if benchmarks.is_empty() { tool.names } else { &benchmarks } {
            assert!(found.contains(*name), "no file of tests/fixtures gives a result or a listing of {name}");
        }
    }
}
