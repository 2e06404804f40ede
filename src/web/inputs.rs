//! The paste and the files that the page was given.

use std::sync::Arc;

use crate::read::{Error, drop_environment, unpacked};
use crate::record::{Id, printable};

/// A tab has less memory and less patience than a terminal.
const MOST_BYTES: u64 = 32 << 20;
const MOST_FILES: usize = 2000;

/// A file whose bytes have not been read yet.
#[derive(serde::Deserialize)]
pub(super) struct Announced {
    name: String,
    size: u64,
}

pub(super) struct Input {
    /// The key of its run.
    pub run: String,
    /// No other input has it.
    pub name: String,
    /// It stays the same while the text is edited and other runs come and go, and with it the IDs of the questions.
    pub id: Id,
    /// It is the run's own text, and no file.
    pub is_pasted: bool,
    pub bytes: Arc<[u8]>,
}

#[derive(Default)]
pub(super) struct Inputs {
    pub files: Vec<Input>,
    pub refusals: Vec<String>,
}

impl Inputs {
    /// The positions of the files that are to be read. A file that is too large by itself is passed over. Too much in
    /// all is refused whole, as an answer about some of a cluster's logs would pass for one about all.
    pub fn open(&mut self, files: &[Announced]) -> Vec<usize> {
        let limit = format!("this page reads up to {} MiB, and the program agg far more", MOST_BYTES >> 20);
        let mebibytes = |bytes: u64| bytes.div_ceil(1 << 20);
        let (wanted, large): (Vec<usize>, Vec<usize>) = (0..files.len()).partition(|at| files[*at].size <= MOST_BYTES);
        for Announced { name, size } in large.into_iter().map(|at| &files[at]) {
            self.refusals.push(format!("{} is not read: it has {} MiB; {limit}.", printable(name), mebibytes(*size)));
        }
        let total: u64 = wanted.iter().map(|at| files[*at].size).sum();
        let excess = match wanted.len() {
            many if many > MOST_FILES => format!("these are {many} files; this page reads up to {MOST_FILES}"),
            _ if total > MOST_BYTES => format!("the files have {} MiB together; {limit}", mebibytes(total)),
            _ => return wanted,
        };
        self.refusals.push(format!("Nothing is read: {excess}."));
        Vec::new()
    }

    /// A browser gives only a file's own name, so two files may have the same.
    pub fn add(&mut self, run: &str, name: &str, is_pasted: bool, bytes: Vec<u8>) {
        let own = printable(name);
        let room = (MOST_BYTES as usize).saturating_sub(self.files.iter().map(|file| file.bytes.len()).sum());
        let mut bytes = match unpacked(&bytes, room) {
            Ok(content) => content.unwrap_or(bytes),
            Err(Error::TooLarge) => {
                let limit = MOST_BYTES >> 20;
                return self
                    .refusals
                    .push(format!("{own} is not read: unpacked, the files have more than {limit} MiB."));
            }
            Err(problem) => return self.refusals.push(format!("{own} is not read: {problem}.")),
        };
        drop_environment(&mut bytes);
        let names = std::iter::once(own.clone()).chain((2..).map(|number| format!("{number}/{own}")));
        let mut id = if is_pasted { Id::of(run) } else { Id::of(run).and(&own) };
        for name in names {
            match self.files.iter().find(|file| file.name == name) {
                Some(namesake) if namesake.run != run => {}
                Some(namesake) if *namesake.bytes == *bytes => return,
                Some(_) => id = id.and_number(1),
                None => {
                    return self.files.push(Input { run: run.to_owned(), name, id, is_pasted, bytes: bytes.into() });
                }
            }
        }
    }

    pub fn of_run<'i>(&'i self, run: &str) -> impl Iterator<Item = &'i Input> {
        self.files.iter().filter(move |file| file.run == run)
    }
}
