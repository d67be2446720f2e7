//! Finds the refused deletions in output as people paste it, in linear time and constant memory.
//!
//! Wrapping can fall anywhere, even inside an id. So each line loses its decoration and its spaces, the lines are
//! joined, and the vendors' phrases are looked for with their spaces taken out too.

mod phrases;
mod squeeze;

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::CloudId;
use squeeze::Squeezer;

/// A longer line is read in pieces.
const LONGEST_LINE: u64 = 1 << 20;
const BATCH: usize = 1 << 18;

#[derive(Debug, Default, PartialEq)]
pub struct Log {
    /// Each once, in order of first refusal.
    pub refused: Vec<CloudId>,
    /// A refusal was seen whose id had been shortened or blanked out.
    pub unnamed_refusal: bool,
    /// An OCI work request failed. The text gives neither the resource nor the cause.
    pub failed_work_request: bool,
}

impl Log {
    const MOST_REFUSALS: usize = 10_000;

    fn take(&mut self, text: &str, fresh: std::ops::Range<usize>, seen: &mut BTreeSet<CloudId>) -> io::Result<()> {
        let found = phrases::find(text, fresh);
        self.unnamed_refusal |= found.unnamed_refusal;
        self.failed_work_request |= found.failed_work_request;
        self.refused.extend(found.refused.into_iter().filter(|id| seen.insert(id.clone())));
        match self.refused.len() > Self::MOST_REFUSALS {
            true => Err(io::Error::other("it names more than the limit of 10,000 refused deletions")),
            false => Ok(()),
        }
    }
}

/// Reads UTF-8, or UTF-16 with a byte order mark. Bytes that are neither are skipped.
pub fn read_log(source: impl Read) -> io::Result<Log> {
    let decoded = DecodeReaderBytesBuilder::new().strip_bom(true).utf8_passthru(true).build(source);
    let mut source = BufReader::with_capacity(1 << 16, decoded);
    let (mut log, mut seen, mut squeezer) = (Log::default(), BTreeSet::new(), Squeezer::default());
    let (mut line, mut text, mut searched) = (Vec::new(), String::new(), 0);
    while (&mut source).take(LONGEST_LINE).read_until(b'\n', &mut line)? > 0 {
        squeezer.add(&String::from_utf8_lossy(&line), &mut text);
        line.clear();
        if text.len() > BATCH {
            // What is near the end waits for the rest of its error, and what is before that stays as its context.
            let end = text.len() - phrases::REACH;
            log.take(&text, searched..end, &mut seen)?;
            text.drain(..end - phrases::REACH);
            searched = phrases::REACH;
        }
    }
    log.take(&text, searched..text.len(), &mut seen)?;
    Ok(log)
}
