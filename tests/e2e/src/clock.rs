//! The simulator's clock as the product's. A sleep takes no real time.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use futures::future::BoxFuture;
use jiff::Timestamp;
use unsnag_sim::Handle;

/// More turns of the runtime than a request needs to cross loopback, with a TLS handshake.
const QUIET_TURNS: usize = 24;

pub(crate) struct VirtualClock {
    sim: Handle,
    /// A sleep that is dropped leaves a dead entry, which holds nobody up.
    alarms: Arc<Mutex<Vec<Weak<Timestamp>>>>,
    /// Whoever a jump woke gets its turns before the next.
    jumps: Arc<AtomicU64>,
}

impl VirtualClock {
    pub(crate) fn new(sim: Handle) -> Self {
        Self { sim, alarms: Arc::default(), jumps: Arc::default() }
    }
}

impl unsnag_cloud::Clock for VirtualClock {
    fn now(&self) -> Timestamp {
        self.sim.clock().now()
    }

    /// Time jumps to the earliest alarm once no call is under way.
    fn sleep(&self, period: Duration) -> BoxFuture<'static, ()> {
        let (sim, alarms, alarm) = (self.sim.clone(), Arc::clone(&self.alarms), Arc::new(self.now() + period));
        alarms.lock().expect("no holder panics").push(Arc::downgrade(&alarm));
        let jumps = Arc::clone(&self.jumps);
        Box::pin(async move {
            let progress = || (sim.activity(), jumps.load(Ordering::SeqCst));
            while sim.clock().now() < *alarm {
                let (before, now) = (progress(), sim.clock().now());
                for _ in 0..QUIET_TURNS {
                    tokio::task::yield_now().await;
                }
                if before == progress() {
                    jumps.fetch_add(1, Ordering::SeqCst);
                    let mut alarms = alarms.lock().expect("no holder panics");
                    alarms.retain(|alarm| alarm.upgrade().is_some_and(|at| *at > now));
                    let earliest = alarms.iter().filter_map(Weak::upgrade).min();
                    sim.clock().advance_to(earliest.map_or(*alarm, |at| *at));
                }
            }
        })
    }
}
