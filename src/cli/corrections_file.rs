//! `corrections`, which writes the file that `--corrections` reads.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, anyhow};

use super::messages::{Outcome, say};
use super::output::write_whole;
use super::{Context, labels};
use crate::record::{Correction, Id, ReadDocument};
use crate::render::count;
use crate::source::corrections::{CorrectionsFile, SavedCorrection, SavedCorrections, Scope};
use crate::store::{IngestOptions, relative_path};
use crate::{read, source};

const HEADING: &str = "# Written by `agg corrections`. Give it to a command or a marker with --corrections FILE.\n\n";

/// Write the store's corrections to a file, for reports and markers that read the texts themselves
///
/// The file holds what `agg set` and `agg rm` have changed and what `agg ingest` was given. It names each figure by its
/// text, so it can be committed beside the texts and holds on any machine.
#[derive(clap::Args)]
#[command(after_help = "Example:
  agg corrections --out corrections.toml
and then, in README.md:
  <!-- agg report pages/ --corrections corrections.toml -->")]
pub(super) struct Args {
    /// Write to this file, not to standard output; the texts are named from its folder
    #[arg(short, long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub(super) fn read(path: &Path) -> Result<CorrectionsFile> {
    let read = || -> Result<CorrectionsFile> {
        let bytes = source::read_limited(File::open(path)?, 0)?;
        let mut saved: SavedCorrections = toml::from_str(&read::decode(&bytes)?.text)?;
        for own in &mut saved.correction {
            let checked = own.set.0.iter().map(|(key, value)| labels::label(&format!("{key}={value}")));
            own.set.0 = checked
                .collect::<Result<_, _>>()
                .map_err(|problem| anyhow!("the entry for line {}: {problem}", own.line))?;
        }
        CorrectionsFile::new(saved, path.parent().unwrap_or(Path::new("")))
    };
    read().with_context(|| format!("the corrections {}", path.display()))
}

/// The entries for one text, each with the ID that it is stored under.
fn entries(
    document: &ReadDocument,
    options: &IngestOptions,
    all: &dyn Fn(Id) -> Option<Correction>,
    folder: &Path,
) -> Vec<(Id, SavedCorrection)> {
    let path = options.path.clone().unwrap_or_else(|| PathBuf::from(&document.name));
    let file =
        path.canonicalize().ok().and_then(|path| relative_path(folder, &path)).map(|path| path.replace('\\', "/"));
    let (mut found, mut last_block) = (Vec::new(), None);
    for (position, result) in document.parsed.measurements().enumerate() {
        let saved =
            |scope: Scope, correction: &Correction| SavedCorrection::new(scope, file.clone(), result, correction);
        if position == 0 && (options.supplied != Correction::default() || document.source.is_some()) {
            let source = document.source.clone();
            found.push((Id::default(), SavedCorrection { source, ..saved(Scope::Ingest, &options.supplied) }));
        }
        let is_new_block = last_block.replace(result.run.block) != Some(result.run.block);
        let targets = [
            (position == 0, Scope::Document, document.id),
            (is_new_block, Scope::Block, result.run.block),
            (true, Scope::Record, result.figure.id),
        ];
        let targets = targets.into_iter().filter(|(is_first, ..)| *is_first);
        found.extend(targets.filter_map(|(_, scope, id)| Some((id, saved(scope, &all(id)?)))));
    }
    found
}

impl Args {
    pub fn run(self, context: &mut Context<'_>) -> Result<Outcome> {
        let store =
            context.open_store()?.with_context(|| format!("there is no store at {}", context.store.display()))?;
        let folder =
            self.out.as_deref().and_then(Path::parent).filter(|folder| *folder != "").unwrap_or(Path::new("."));
        let folder = folder.canonicalize().with_context(|| format!("there is no folder {}", folder.display()))?;
        let (options, corrections) = (store.ingest_options()?, store.corrections());
        let (mut saved, mut missing) = (SavedCorrections::default(), corrections.clone());
        for document in store.documents_with_removed()? {
            let Some(options) = document.copy.and_then(|copy| options.get(&copy)) else { continue };
            for (id, entry) in entries(&document, options, &|id| corrections.get(&id).cloned(), &folder) {
                missing.remove(&id);
                saved.correction.push(entry);
            }
        }
        saved.correction.dedup();
        let text = format!("{HEADING}{}", toml::to_string(&saved)?);
        match &self.out {
            Some(path) => {
                context.read_files.store = Some(context.store.clone());
                context.read_files.check_targets([path.as_path()])?;
                write_whole(path, |out| Ok(out.write_all(text.as_bytes())?))?;
            }
            None => context.out.write_all(text.as_bytes())?,
        }
        context.out.flush()?;
        say(format!("Wrote {}.", count(saved.correction.len(), "correction")));
        if !missing.is_empty() {
            say(format!(
                "Left out, of listings or of figures that no longer count: {}.",
                count(missing.len(), "correction")
            ));
        }
        Ok(Outcome::Done)
    }
}
