//! Passes a command's output on, and reads it as it comes.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use rustix::fs::{Mode, OFlags};
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, OptionalActions, OutputModes};
use tokio::process::Command;
use tokio::sync::{oneshot, watch};
use unsnag_app::IDS;
use unsnag_terraform::{CloudId, Subject, read_log};

/// A daemon that the command started may keep its output open for ever.
const LAST_OUTPUT: Duration = Duration::from_secs(5);
/// Output is gathered for this long before it is read, so that an error is seldom cut in two.
const GATHER_FOR: Duration = Duration::from_millis(200);
const CHUNK: usize = 1 << 16;
const LONGEST_BATCH: usize = 1 << 20;
/// How much of the last batch is read again with the next.
const OVERLAP: usize = 1 << 13;
const MOST_IDS: usize = 10_000;

/// What the output has shown so far.
#[derive(Clone, Default)]
pub(super) struct Seen {
    pub refused: Vec<CloudId>,
    /// Those, and what it was seen deleting with no good end.
    pub undeleted: Vec<CloudId>,
    pub failed_work_request: bool,
    /// Terraform has begun to change something.
    pub applying: bool,
    pub cannot_save_plan: bool,
    pub ended: bool,
}

/// One of the command's streams on its way to one of unsnag's.
pub(super) struct Tap {
    read_to_end: oneshot::Receiver<()>,
    is_writing: Arc<AtomicBool>,
}

/// With `aside`, standard output is kept for unsnag's own report.
pub(super) fn tap(command: &mut Command, aside: bool, seen: &watch::Sender<Seen>) -> io::Result<Vec<Tap>> {
    let errors = File::from(io::stderr().as_fd().try_clone_to_owned()?);
    let output = if aside { errors.try_clone()? } else { io::stdout().as_fd().try_clone_to_owned()?.into() };
    let identity = |file: &File| file.metadata().map(|it| (it.dev(), it.ino()));
    // Standard error is never the pseudo-terminal, since a pager would wait for its keys there.
    let (error_reader, error_writer) = pipe()?;
    let mut taps = Vec::new();
    if !output.is_terminal() && identity(&output)? == identity(&errors)? {
        // One pipe keeps the lines in order.
        command.stdout(error_writer.try_clone()?);
    } else {
        let (reader, writer) = if output.is_terminal() { pseudo_terminal(&output)? } else { pipe()? };
        command.stdout(writer);
        taps.push(Tap::start(reader.into(), output, seen.clone()));
    }
    command.stderr(error_writer);
    taps.push(Tap::start(error_reader.into(), errors, seen.clone()));
    Ok(taps)
}

fn pipe() -> io::Result<(OwnedFd, OwnedFd)> {
    io::pipe().map(|(reader, writer)| (reader.into(), writer.into()))
}

/// Programs such as Pulumi ask for confirmation only if their output is a terminal.
fn pseudo_terminal(real: &File) -> io::Result<(OwnedFd, OwnedFd)> {
    let reader = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
    fcntl_setfd(&reader, FdFlags::CLOEXEC)?;
    pty::grantpt(&reader)?;
    pty::unlockpt(&reader)?;
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let writer = rustix::fs::open(pty::ptsname(&reader, Vec::new())?, flags, Mode::empty())?;
    let mut settings = termios::tcgetattr(real)?;
    // The real terminal does that.
    settings.output_modes.remove(OutputModes::OPOST);
    termios::tcsetattr(&writer, OptionalActions::Now, &settings)?;
    termios::tcsetwinsize(&writer, termios::tcgetwinsize(real)?)?;
    Ok((reader, writer))
}

impl Tap {
    fn start(mut from: File, mut to: File, seen: watch::Sender<Seen>) -> Self {
        let (chunks, to_read) = mpsc::sync_channel(LONGEST_BATCH / CHUNK);
        let (has_read, read_to_end) = oneshot::channel();
        let is_writing = Arc::new(AtomicBool::new(false));
        let writing = Arc::clone(&is_writing);
        std::thread::spawn(move || {
            let mut buffer = vec![0; CHUNK];
            loop {
                let chunk = match from.read(&mut buffer) {
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                    // A pseudo-terminal ends with an error.
                    Ok(0) | Err(_) => return,
                    Ok(length) => &buffer[..length],
                };
                writing.store(true, Ordering::Relaxed);
                // A reader that has gone away must not end an apply halfway.
                let _ = to.write_all(chunk);
                writing.store(false, Ordering::Relaxed);
                let _ = termios::tcgetwinsize(&to).and_then(|size| termios::tcsetwinsize(&from, size));
                let _ = chunks.send(chunk.to_vec());
            }
        });
        std::thread::spawn(move || {
            read_in_batches(&to_read, &seen);
            has_read.send(())
        });
        Self { read_to_end, is_writing }
    }

    /// Once the command has ended. A slow reader of unsnag's own output is waited for.
    pub(super) async fn finish(mut self) {
        while tokio::time::timeout(LAST_OUTPUT, &mut self.read_to_end).await.is_err()
            && self.is_writing.load(Ordering::Relaxed)
        {}
    }
}

fn read_in_batches(chunks: &mpsc::Receiver<Vec<u8>>, seen: &watch::Sender<Seen>) {
    let is_line_end = |byte: &u8| matches!(byte, b'\n' | b'\r');
    let mut text = Vec::new();
    while let Ok(first) = chunks.recv() {
        let until = Instant::now() + GATHER_FOR;
        text.extend(first);
        while text.len() < LONGEST_BATCH
            && let Some(left) = until.checked_duration_since(Instant::now())
            && let Ok(chunk) = chunks.recv_timeout(left)
        {
            text.extend(chunk);
        }
        // An unfinished line may end in half an id.
        let unfinished = text.iter().rev().take(OVERLAP).position(is_line_end);
        let whole = text.len() - unfinished.unwrap_or(text.len().min(OVERLAP));
        read(&text[..whole], seen);
        let overlap = whole.saturating_sub(OVERLAP);
        let line_start = text[overlap..whole].iter().position(is_line_end).filter(|_| overlap > 0);
        text.drain(..overlap + line_start.unwrap_or_default());
    }
    read(&text, seen);
}

fn read(text: &[u8], seen: &watch::Sender<Seen>) {
    let (log, text) = (read_log(text, &IDS).unwrap_or_default(), String::from_utf8_lossy(text));
    let undeleted = log.failed.into_iter().filter_map(|failed| match failed.subject {
        Subject::Cloud(id) => Some(id),
        _ => None,
    });
    let progress = [": Destroying...", ": Creating...", ": Modifying...", ": Still "];
    seen.send_modify(|seen| {
        add(&mut seen.refused, log.refused);
        add(&mut seen.undeleted, undeleted);
        seen.failed_work_request |= log.failed_work_request;
        seen.applying |= progress.iter().any(|phrase| text.contains(phrase));
        seen.cannot_save_plan |= text.contains("Saving a generated plan is currently not supported");
    });
}

fn add(known: &mut Vec<CloudId>, ids: impl IntoIterator<Item = CloudId>) {
    for id in ids {
        if known.len() < MOST_IDS && known.iter().all(|it| it.id != id.id) {
            known.push(id);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_is_found_wherever_the_output_is_cut() {
        let id = "projects/p/global/networks/shop-network";
        let refusal = format!("The network resource '{id}' is already being used by 'projects/p/global/firewalls/f'");
        for cut in [10, 55, 70] {
            let (chunks, to_read) = mpsc::channel();
            let (start, end) = refusal.split_at(cut);
            // A full batch is read at once.
            chunks.send(format!("{}\n{start}", " ".repeat(LONGEST_BATCH)).into_bytes()).unwrap();
            chunks.send(end.into()).unwrap();
            drop(chunks);
            let seen = watch::Sender::default();
            read_in_batches(&to_read, &seen);
            assert_eq!(Vec::from_iter(seen.borrow().refused.iter().map(|it| it.id.clone())), [id]);
        }
    }
}
