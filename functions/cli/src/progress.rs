//! Shows long work on standard error: a spinner on a terminal, and a line for each step in a log.

use std::io::{IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use unsnag_cloud::text::printable;
use unsnag_engine::{Listener, Progress as Event};

#[derive(Clone)]
pub(crate) struct Progress {
    bar: Arc<Mutex<Option<ProgressBar>>>,
    spins: bool,
    /// While scopes run side by side, the bar counts those.
    counts_scopes: Arc<AtomicBool>,
}

impl Progress {
    /// A spinner would overwrite what another program prints.
    pub(crate) fn new(alone: bool) -> Self {
        Self { bar: Arc::default(), counts_scopes: Arc::default(), spins: alone && std::io::stderr().is_terminal() }
    }

    pub(crate) fn listener(&self) -> Listener {
        let progress = self.clone();
        Arc::new(move |event| progress.on(&event))
    }

    pub(crate) fn clear(&self) {
        self.replace(None);
    }

    fn on(&self, event: &Event<'_>) {
        let counts_scopes = self.counts_scopes.load(Ordering::Relaxed);
        match event {
            Event::Scopes { done, all } => {
                self.counts_scopes.store(done < all, Ordering::Relaxed);
                if *done == 0 {
                    self.start("{spinner} {pos}/{len} scopes, {elapsed} {wide_msg}", *all, "");
                } else if let Some(bar) = &*self.bar.lock().unwrap_or_else(PoisonError::into_inner) {
                    bar.inc(1);
                }
            }
            Event::Reading(_) | Event::WaitingForLease | Event::Executing { .. } if counts_scopes => {}
            Event::Reading(scope) => self.start("{spinner} {wide_msg}", 0, &format!("Reading {scope}")),
            Event::WaitingForLease => {
                self.start("{spinner} {wide_msg}", 0, "Waiting for another run that shares the store")
            }
            Event::Executing { steps } => self.start("{spinner} {pos}/{len} steps, {elapsed} {wide_msg}", *steps, ""),
            Event::StepEnded { remedy, outcome } => {
                let line = format!("{}: {}", outcome.word(), printable(&remedy.summary));
                if !self.spins {
                    let _ = writeln!(std::io::stderr(), "{line}");
                } else if let Some(bar) = &*self.bar.lock().unwrap_or_else(PoisonError::into_inner) {
                    bar.set_message(line);
                    bar.inc(u64::from(!counts_scopes));
                }
            }
        }
    }

    fn start(&self, template: &str, length: usize, message: &str) {
        if !self.spins {
            return;
        }
        let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_spinner());
        let bar = ProgressBar::new(length as u64).with_style(style).with_message(printable(message).into_owned());
        self.replace(Some(bar.clone()));
        bar.enable_steady_tick(Duration::from_millis(120));
    }

    fn replace(&self, bar: Option<ProgressBar>) {
        if let Some(old) = std::mem::replace(&mut *self.bar.lock().unwrap_or_else(PoisonError::into_inner), bar) {
            old.finish_and_clear();
        }
    }
}
