//! Raw documents, corrections and the records derived from them, on disk. The format is in docs/store.md.

mod disk;
mod entry;
mod former;
mod ingest;
mod manifest;
mod origins;
mod pins;
mod repair;
pub(crate) mod schema;
mod settle;
mod texts;
mod writer;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fs, io};

use anyhow::{Context, Result};
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

pub(crate) use entry::ids_in;
pub(crate) use ingest::{Change, Ingested};
pub(crate) use origins::relative_path;
pub(crate) use repair::repair;
pub(crate) use writer::{Committed, Writer};

use crate::catalog::Catalog;
use crate::read::Reading;
use crate::record::{Content, Correction, Id, ListingRow, ReadDocument};
use disk::{Disk, FileKind, StoreFile};
use entry::Entry;
use manifest::{Manifest, Shard};
use schema::Frames;

const PARSER_VERSION: &str = env!("AGG_PARSER_VERSION");

/// Tells the user of damage, and of what was mended.
pub(crate) type Notify = fn(String);

pub(crate) fn is_store(folder: &Path) -> bool {
    let has_manifest = folder.join(disk::MANIFEST).exists();
    folder.join(disk::LOCK).exists() || (has_manifest && !Disk::unlocked(folder).list(FileKind::Pack).is_empty())
}

/// Whether the folder holds a store, or a file in its manifest's place.
pub(crate) fn is_taken(folder: &Path) -> bool {
    is_store(folder) || folder.join(disk::MANIFEST).exists()
}

/// Whether the path names a file that a store keeps for itself.
pub(crate) fn owns(path: &Path) -> bool {
    let is_file_of = |root: &Path| path.strip_prefix(root).is_ok_and(disk::is_own_name) && is_store(root);
    path.ancestors().skip(1).take(2).any(is_file_of)
}

/// The files from which the store's results were ingested. A store that cannot be read names none.
pub(crate) fn ingested_files(root: &Path) -> Vec<PathBuf> {
    let disk = Disk::unlocked(root);
    let shards = Manifest::read(&disk).ok().flatten().map(|manifest| manifest.shards).unwrap_or_default();
    let entries =
        |shard: &Shard| serde_json::from_slice::<Vec<Entry>>(&disk.read(FileKind::Index.file(shard.index))?).ok();
    let with_results =
        shards.iter().filter_map(entries).flatten().filter(|entry| entry.derived.outline.figure_count() > 0);
    with_results.filter_map(|entry| Some(root.join(entry.relative_path?))).collect()
}

pub(crate) struct IngestOptions {
    /// Where the file is, if the text came from one and was given no `--source`.
    pub path: Option<PathBuf>,
    pub supplied: Correction,
}

/// One committed state. While it is open, no writer removes its files.
pub(crate) struct Store {
    disk: Disk,
    manifest: Manifest,
    reading: Reading,
    notify: Notify,
    /// The files of records that were read to check them, kept for the report that usually follows.
    checked: Mutex<HashMap<StoreFile, Content>>,
}

impl Store {
    /// `None` where there is no store yet. Records that are damaged or from another parser are rebuilt first.
    pub fn open(root: &Path, catalog: &Arc<Catalog>, notify: Notify) -> Result<Option<Self>> {
        if let Err(error) = fs::metadata(root.join(disk::MANIFEST))
            && error.kind() == io::ErrorKind::PermissionDenied
        {
            return Err(error).with_context(|| format!("cannot read the store {}", root.display()));
        }
        if !is_store(root) && !Disk::unlocked(root).has_packs() {
            return Ok(None);
        }
        let disk = Disk::for_reading(root)?;
        if disk.is_blank() {
            return Ok(None);
        }
        let (store, is_restored) = Self::latest(disk, catalog, notify)?;
        let is_whole = store.manifest.shards.par_iter().all(|shard| store.has_records(shard));
        if store.is_current() && is_whole && !is_restored {
            store.notify_of_damage(&HashSet::default());
            return Ok(Some(store));
        }
        drop(store);
        let rebuild = |disk: Result<Disk>| {
            let mut writer = Writer::on(disk?, catalog, notify)?;
            writer.mend_records();
            writer.commit()
        };
        let committed = rebuild(Disk::for_writing(root)).or_else(|failure| {
            // Only a failed write is worth a second try, which keeps its changes in memory.
            if !failure.chain().any(|cause| cause.is::<io::Error>()) {
                return Err(failure);
            }
            notify(format!("{failure:#}; its records are rebuilt in memory, for this command alone"));
            rebuild(Disk::for_reading(root))
        })?;
        Ok(Some(committed.store))
    }

    /// The last committed state, and whether `manifest.json` is an older one than that.
    fn latest(disk: Disk, catalog: &Arc<Catalog>, notify: Notify) -> Result<(Self, bool)> {
        let manifest = Manifest::read(&disk)?.with_context(|| needs_repair(&disk.root.join(disk::MANIFEST)))?;
        let newer = Manifest::read_spare(&disk).filter(|spare| spare.generation > manifest.generation);
        let is_restored = newer.is_some();
        Ok((Self::with(disk, newer.unwrap_or(manifest), catalog, notify), is_restored))
    }

    fn with(disk: Disk, manifest: Manifest, catalog: &Arc<Catalog>, notify: Notify) -> Self {
        let catalog = catalog.over(&manifest.catalogs);
        let reading = Reading { corrections: Arc::new(manifest.corrections.clone()), ..Reading::new(&catalog) };
        Self { disk, manifest, reading, notify, checked: Mutex::default() }
    }

    fn is_current(&self) -> bool {
        let Manifest { format, parser, catalog, .. } = &self.manifest;
        *format == manifest::FORMAT && parser == PARSER_VERSION && *catalog == self.reading.catalog.version
    }

    fn has_records(&self, shard: &Shard) -> bool {
        let keep = |file: StoreFile| self.disk.view(file).map(|content| self.checked().insert(file, content)).is_some();
        shard.frame_files().into_iter().all(keep) && self.disk.read(FileKind::Listings.file(shard.listings)).is_some()
    }

    fn checked(&self) -> MutexGuard<'_, HashMap<StoreFile, Content>> {
        self.checked.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn take_or_read(&self, file: StoreFile) -> Result<Content> {
        let checked = self.checked().remove(&file);
        checked.map_or_else(|| self.read(file).map(Content::new), Ok)
    }

    /// The damage that is known without reading the texts. `replaced` are files that the manifest rightly does not name.
    fn notify_of_damage(&self, replaced: &HashSet<StoreFile>) {
        let damaged: usize = self.manifest.shards.iter().map(|shard| shard.damaged).sum();
        if damaged > 0 {
            (self.notify)(format!(
                "{damaged} of the store's texts gave no results, being damaged; `agg repair` names them"
            ));
        }
        let in_use = self.manifest.files();
        if let Some(pack) = self
            .disk
            .list(FileKind::Pack)
            .into_iter()
            .find(|pack| !in_use.contains(pack) && !replaced.contains(pack) && self.disk.read(*pack).is_some())
        {
            (self.notify)(format!(
                "the manifest does not name {}, so the documents in it are left out; `agg repair` takes them in",
                self.disk.full_path(pack).display()
            ));
        }
    }

    fn read(&self, file: StoreFile) -> Result<Vec<u8>> {
        self.disk.read(file).with_context(|| needs_repair(&self.disk.full_path(file)))
    }

    fn entries(&self, shard: &Shard) -> Result<Vec<Entry>> {
        let index = self.read(FileKind::Index.file(shard.index)).or_else(|damage| {
            let spare = self.disk.read(FileKind::SpareIndex.file(shard.index));
            spare.inspect(|_| (self.notify)(format!("{damage}. Meanwhile its spare copy is read"))).ok_or(damage)
        })?;
        Ok(serde_json::from_slice(&index)?)
    }

    /// The documents of one pack, with every record that their text gives.
    fn load(&self, shard: &Shard, entries: &mut [Entry]) -> Result<Vec<ReadDocument>> {
        let pack = self.disk.read_unchecked(FileKind::Pack.file(shard.pack))?;
        Ok(entries.par_iter_mut().map(|entry| entry.load(entry.text_in(&pack).to_vec(), &self.reading)).collect())
    }

    /// Every text with the records that count, by name. The copies of a document come in the order of their ingests.
    pub fn documents(&self) -> Result<Vec<ReadDocument>> {
        self.documents_without(&self.manifest.corrections)
    }

    pub fn documents_with_removed(&self) -> Result<Vec<ReadDocument>> {
        self.documents_without(&BTreeMap::new())
    }

    fn documents_without(&self, removals: &BTreeMap<Id, Correction>) -> Result<Vec<ReadDocument>> {
        self.checked().clear();
        let (mut entries, mut documents) = (Vec::new(), Vec::new());
        for shard in &self.manifest.shards {
            let mut own = self.entries(shard)?;
            documents.extend(self.load(shard, &mut own)?);
            entries.extend(own);
        }
        let corrections = &self.manifest.corrections;
        // The figures of a text that has only now turned out damaged count in the other copies that have them.
        if entries.iter().any(|entry| entry.derived.is_damaged && entry.derived.outline.figure_count() > 0) {
            entries.iter_mut().zip(&documents).for_each(|(entry, document)| entry.derive(document, corrections));
            let (ordered, resolution) = settle::resolve(entries.iter().collect(), corrections);
            let mut standings: HashMap<Id, _> =
                ordered.into_iter().map(Entry::copy).zip(resolution.standings).collect();
            entries
                .iter_mut()
                .for_each(|entry| entry.derived.standing = standings.remove(&entry.copy()).unwrap_or_default());
        }
        let mut all = Vec::new();
        for (mut document, entry) in documents.into_iter().zip(&entries) {
            if entry.derived.is_damaged {
                (self.notify)(entry.damage_notice());
            }
            (document.copy, document.is_damaged) = (Some(entry.copy()), entry.derived.is_damaged);
            document.arrival = entry.sequence as u32;
            entry.keep_counted(&mut document, removals);
            all.push(((entry.sequence, entry.checksum), document));
        }
        all.sort_by(|left, right| (&left.1.name, left.0).cmp(&(&right.1.name, right.0)));
        Ok(all.into_iter().map(|(_, document)| document).collect())
    }

    pub fn frames(&self) -> Result<Vec<Frames>> {
        let filled = self.manifest.shards.par_iter().filter(|shard| shard.rows > 0);
        let of_shard = |shard: &Shard| {
            let [records, heads, occasions] = shard.frame_files().map(|file| self.take_or_read(file));
            Frames::from_parquet(records?, &heads?, &occasions?)
        };
        filled.map(of_shard).collect()
    }

    /// The figure key of every record.
    pub fn figure_keys(&self) -> Result<Vec<Id>> {
        let mut keys = Vec::new();
        for shard in self.manifest.shards.iter().filter(|shard| shard.rows > 0) {
            let column = schema::read_columns(&self.read(FileKind::Records.file(shard.records))?, &["figure"])?;
            keys.extend(column["figure"].u64()?.iter().flatten().map(Id));
        }
        Ok(keys)
    }

    pub fn listings(&self) -> Result<Vec<ListingRow>> {
        let mut listings = Vec::new();
        for shard in &self.manifest.shards {
            listings.extend(serde_json::from_slice::<Vec<ListingRow>>(
                &self.read(FileKind::Listings.file(shard.listings))?,
            )?);
        }
        Ok(listings)
    }

    /// The models that the store keeps, and those that this command was given.
    pub fn catalog(&self) -> &Arc<Catalog> {
        &self.reading.catalog
    }

    /// The TOML of the taught tools that any of its texts is read with.
    pub fn definitions(&self) -> BTreeSet<&String> {
        self.manifest.shards.iter().flat_map(|shard| &shard.definitions).collect()
    }

    /// The targets of the corrections.
    pub fn corrected(&self) -> impl Iterator<Item = Id> {
        self.manifest.corrections.keys().copied()
    }

    pub fn corrections(&self) -> &BTreeMap<Id, Correction> {
        &self.manifest.corrections
    }

    /// What each text was ingested with, by its copy ID.
    pub fn ingest_options(&self) -> Result<HashMap<Id, IngestOptions>> {
        let mut options = HashMap::default();
        for shard in &self.manifest.shards {
            for entry in self.entries(shard)? {
                let path = entry.relative_path.as_ref().map(|path| self.disk.root.join(path));
                options.insert(entry.copy(), IngestOptions { path, supplied: entry.supplied });
            }
        }
        Ok(options)
    }

    pub fn document_count(&self) -> usize {
        self.manifest.documents
    }

    pub fn result_count(&self) -> usize {
        self.manifest.shards.iter().map(|shard| shard.rows).sum()
    }
}

fn needs_repair(file: &Path) -> String {
    format!("{} is damaged or missing; `agg repair` rebuilds the store from what is whole", file.display())
}
