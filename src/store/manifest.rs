//! The manifest: which files make up the store, and the corrections. Renaming a new one into place commits a change.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use anyhow::{Result, bail};
use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::disk::{Disk, FileKind, MANIFEST, StoreFile};
use crate::record::{Correction, Id};

pub(super) const FORMAT: u64 = 3;

/// Some documents and all that is derived from them. Each file is named by its checksum.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Shard {
    pub pack: Id,
    pub index: Id,
    pub records: Id,
    #[serde(default, skip_serializing_if = "is_unset")]
    pub heads: Id,
    #[serde(default, skip_serializing_if = "is_unset")]
    pub occasions: Id,
    pub listings: Id,
    #[serde(default)]
    pub marks: Id,
    pub documents: usize,
    /// How many of the documents were damaged when the records were made, and so have none.
    #[serde(default)]
    pub damaged: usize,
    pub bytes: usize,
    pub rows: usize,
    /// Only formats 1 and 2 have this count, and the checksum of format 2 covers it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub series: Option<usize>,
    /// The definitions of all the shard's entries, so that a report need not read the index for them.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub definitions: BTreeSet<String>,
}

/// Formats 1 and 2 have no such file, and their checksum holds only without its key.
fn is_unset(file: &Id) -> bool {
    *file == Id::default()
}

impl Shard {
    /// Those of its figures, its heads and its occasions.
    pub fn frame_files(&self) -> [StoreFile; 3] {
        [
            FileKind::Records.file(self.records),
            FileKind::Heads.file(self.heads),
            FileKind::Occasions.file(self.occasions),
        ]
    }

    pub fn files(&self) -> [StoreFile; 8] {
        [
            FileKind::Pack.file(self.pack),
            FileKind::Index.file(self.index),
            FileKind::SpareIndex.file(self.index),
            FileKind::Records.file(self.records),
            FileKind::Heads.file(self.heads),
            FileKind::Occasions.file(self.occasions),
            FileKind::Listings.file(self.listings),
            FileKind::Marks.file(self.marks),
        ]
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Manifest {
    pub format: u64,
    /// Counts the commits, which shows that a manifest restored from a backup is an older one.
    #[serde(default)]
    pub generation: u64,
    pub parser: String,
    pub catalog: Id,
    /// The CSV of each file of models that the user has added, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub catalogs: Vec<String>,
    /// The copies of a document count as one.
    #[serde(default)]
    pub documents: usize,
    pub shards: Vec<Shard>,
    pub corrections: BTreeMap<Id, Correction>,
    /// The checksum of all the fields above. Format 1 has none.
    #[serde(default)]
    pub checksum: Option<Id>,
}

impl Manifest {
    fn sealed(&self) -> Self {
        let open = Self { checksum: None, ..self.clone() };
        Self { checksum: Some(Id::of(serde_json::to_vec(&open).expect("a manifest serializes"))), ..open }
    }

    fn bytes(&self) -> Vec<u8> {
        serde_json::to_vec_pretty(&self.sealed()).expect("a manifest serializes")
    }

    fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let manifest: Self = serde_json::from_slice(bytes).ok()?;
        let is_whole = (manifest.format == 1 && manifest.checksum.is_none())
            || ((2..=FORMAT).contains(&manifest.format) && manifest == manifest.sealed());
        is_whole.then_some(manifest)
    }

    /// `manifest.json`, or `None` if it is damaged or missing. One of a newer format is refused.
    pub fn read(disk: &Disk) -> Result<Option<Self>> {
        #[derive(Deserialize)]
        struct FormatOnly {
            format: u64,
        }
        let bytes = match fs::read(disk.root.join(MANIFEST)) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(None),
            Err(error) => bail!("cannot read {}: {error}", disk.root.join(MANIFEST).display()),
            Ok(bytes) => bytes,
        };
        if let Ok(FormatOnly { format }) = serde_json::from_slice(&bytes)
            && format > FORMAT
        {
            bail!(
                "the store {} has format {format}, newer than this agg's {FORMAT}; it was left untouched: upgrade agg",
                disk.root.display()
            );
        }
        Ok(Self::from_bytes(&bytes))
    }

    /// The latest of the spare copies that are whole.
    pub fn read_spare(disk: &Disk) -> Option<Self> {
        let spares =
            disk.list(FileKind::SpareManifest).into_iter().filter_map(|file| Self::from_bytes(&disk.read(file)?));
        spares.max_by_key(|spare| spare.generation)
    }

    pub fn files(&self) -> HashSet<StoreFile> {
        self.shards.iter().flat_map(Shard::files).chain([FileKind::SpareManifest.file(Id::of(self.bytes()))]).collect()
    }

    /// Makes this the store's state. The `retired` files are deleted afterwards, unless it still uses them.
    pub fn commit(&self, disk: &mut Disk, retired: impl IntoIterator<Item = StoreFile>) -> Result<()> {
        let (bytes, in_use) = (self.bytes(), self.files());
        let retired = retired.into_iter().chain(disk.list_whole(FileKind::SpareManifest));
        disk.note_in_journal(&retired.filter(|file| !in_use.contains(file)).collect::<Vec<_>>())?;
        disk.write(FileKind::SpareManifest, &bytes)?;
        disk.replace_manifest(&bytes)
    }

    /// Puts this back as `manifest.json`, from its spare copy.
    pub fn restore(&self, disk: &Disk) -> Result<()> {
        disk.replace_manifest(&self.bytes())
    }
}
