//! The signals that ask a run to stop.

use std::io;

use rustix::process::Signal;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;

#[derive(Clone)]
pub(super) struct Signals(watch::Receiver<Option<Signal>>);

/// The exit status of a run that was stopped.
pub(super) struct Stopped(pub u8);

impl Signals {
    pub(super) fn catch() -> io::Result<Self> {
        let (sender, receiver) = watch::channel(None);
        for kind in [Signal::INT, Signal::TERM, Signal::HUP, Signal::QUIT] {
            let (mut caught, sender) = (signal(SignalKind::from_raw(kind.as_raw()))?, sender.clone());
            tokio::spawn(async move {
                while caught.recv().await.is_some() {
                    sender.send_replace(Some(kind));
                }
            });
        }
        Ok(Self(receiver))
    }

    pub(super) fn any_came(&self) -> bool {
        self.0.borrow().is_some()
    }

    pub(super) async fn next(&mut self) -> Signal {
        loop {
            if self.0.changed().await.is_err() {
                std::future::pending::<()>().await;
            }
            if let Some(signal) = *self.0.borrow_and_update() {
                return signal;
            }
        }
    }

    /// Whoever interrupts has withdrawn their word, so the work is dropped where it stands.
    pub(super) async fn unless_stopped<T>(&self, work: impl Future<Output = T>) -> Result<T, Stopped> {
        let mut own = self.clone();
        own.0.mark_changed();
        tokio::select! {
            biased;
            signal = own.next() => Err(Stopped(128 + signal.as_raw() as u8)),
            result = work => Ok(result),
        }
    }
}
