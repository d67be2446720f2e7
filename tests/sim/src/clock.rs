use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jiff::{SignedDuration, Timestamp};

/// The simulator's time. Clones share it, and it never runs backwards.
#[derive(Clone, Debug)]
pub struct Clock(Arc<Mutex<Reading>>);

#[derive(Debug)]
struct Reading {
    latest: Timestamp,
    /// `None` for a clock that moves only when told to.
    ahead_of_system: Option<SignedDuration>,
}

impl Reading {
    fn refresh(&mut self) -> Timestamp {
        if let Some(offset) = self.ahead_of_system {
            self.latest = self.latest.max(Timestamp::now() + offset);
        }
        self.latest
    }
}

impl Clock {
    /// Follows the system's clock. [`Clock::advance_to`] puts it ahead, and it runs on from there.
    pub fn system() -> Self {
        Self(Arc::new(Mutex::new(Reading { latest: Timestamp::now(), ahead_of_system: Some(SignedDuration::ZERO) })))
    }

    /// Stands still at `start` until it is advanced.
    pub fn manual(start: Timestamp) -> Self {
        Self(Arc::new(Mutex::new(Reading { latest: start, ahead_of_system: None })))
    }

    pub fn now(&self) -> Timestamp {
        self.reading().refresh()
    }

    /// Does nothing if `time` has passed.
    pub fn advance_to(&self, time: Timestamp) {
        let mut reading = self.reading();
        let now = reading.refresh();
        if time > now {
            reading.latest = time;
            reading.ahead_of_system = reading.ahead_of_system.map(|offset| offset + time.duration_since(now));
        }
    }

    pub fn advance(&self, by: std::time::Duration) {
        self.advance_to(crate::time::after(self.now(), by));
    }

    fn reading(&self) -> MutexGuard<'_, Reading> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
