//! A run in the fragment of an address, which a browser sends to no server.

use std::collections::BTreeMap;
use std::io::Write;

use base64::Engine as _;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use flate2::Compression;
use flate2::write::GzEncoder;
use serde::{Deserialize, Serialize};

use super::inputs::Inputs;
use super::reading::Read;
use super::stretches::Supplied;
use super::taught::Taught;
use crate::read::unpacked;
use crate::record::{Id, Record};
use crate::render::check::{Reply, Voice};

/// Chats and forums cut longer addresses.
const LONGEST_FRAGMENT: usize = 8000;
const LONGEST_CONTENT: usize = 200_000;

const TOO_LONG: &str = "This text is too long for a link. Send the reply, or the text itself.";
const HAS_FILES: &str = "A link holds only pasted text, and no files. Send the reply, or paste the part that matters.";
const CHANGED: &str = "Without its private details this text gets another answer, so no link is made. Send the reply.";
const DAMAGED: &str = "This link is cut short or damaged. Ask for it again, or for the text itself.";

#[derive(Deserialize, Serialize)]
pub(super) struct Linked {
    /// The IDs of the questions are made from it.
    key: String,
    text: String,
    supplied: BTreeMap<Id, Supplied>,
    /// Only where the run needs it.
    taught: Option<Taught>,
}

/// What has to be the same for whoever opens the link: the figures with their cards, and the reply.
fn essence(read: &Read) -> (Vec<Id>, String) {
    let reply = read.with_answer(|answer| Reply::new(answer, false, Voice::Post).markdown(&read.mask));
    (read.records().map(|own: Record<'_>| own.result.figure_key()).collect(), reply)
}

/// The fragment and the text that it holds, or why there is none.
pub(super) fn make(read: &Read, inputs: &Inputs, taught: &Taught) -> Result<[String; 2], &'static str> {
    let pasted = match inputs.of_run(&read.key).collect::<Vec<_>>()[..] {
        [only] if only.is_pasted => only,
        _ => return Err(HAS_FILES),
    };
    let text = str::from_utf8(&pasted.bytes).ok().filter(|text| text.len() <= LONGEST_CONTENT / 2).ok_or(TOO_LONG)?;
    let text: String = text.lines().map(|line| read.mask.text(line) + "\n").collect();
    let is_taught = read.records().any(|own| !own.result.run.benchmark.is_built_in);
    let linked = Linked {
        key: read.key.clone(),
        text,
        supplied: read.supplied.clone(),
        taught: is_taught.then(|| taught.clone()),
    };

    let mut masked = Inputs::default();
    masked.add(&linked.key, &pasted.name, true, linked.text.clone().into_bytes());
    if essence(&Read::new(&masked, &linked.key, &linked.supplied, &read.tools)) != essence(read) {
        return Err(CHANGED);
    }
    let mut packer = GzEncoder::new(Vec::new(), Compression::best());
    packer.write_all(&serde_json::to_vec(&linked).expect("it is plain data")).expect("memory takes any write");
    let fragment = BASE64_URL_SAFE_NO_PAD.encode(packer.finish().expect("memory takes any write"));
    if fragment.len() > LONGEST_FRAGMENT { Err(TOO_LONG) } else { Ok([fragment, linked.text]) }
}

pub(super) fn open(fragment: &str) -> Result<Linked, &'static str> {
    let packed = BASE64_URL_SAFE_NO_PAD.decode(fragment).map_err(|_| DAMAGED)?;
    let content = unpacked(&packed, LONGEST_CONTENT).ok().flatten().ok_or(DAMAGED)?;
    serde_json::from_slice(&content).map_err(|_| DAMAGED)
}
