//! One writer at a time for an account and region.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;
use unsnag_cloud::Clock;
use unsnag_core::Scope;
use uuid::Uuid;

use super::register::Register;
use super::{Store, StoreError, writer};

const TERM: SignedDuration = SignedDuration::from_secs(60);
/// Twice the longest call: a change starts only with this much of the term left.
const MARGIN: SignedDuration = SignedDuration::from_secs(40);

#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    nonce: String,
    expires: Timestamp,
}

pub(crate) struct Lease<'a> {
    register: Register<'a>,
    clock: &'a dyn Clock,
    nonce: String,
    /// Our latest entry's number and expiry; nothing once the lease is lost.
    held: Mutex<Option<(u64, Timestamp)>>,
    pub ends: Lull,
}

/// One stretch of time in which nobody held the lease.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Lull(u64);

fn register<'a>(store: &'a Store, scope: &Scope) -> Register<'a> {
    Register { store, folder: format!("leases/{}", writer(scope)) }
}

impl<'a> Lease<'a> {
    pub(crate) const TERM: SignedDuration = TERM;

    /// Nothing while another run holds it.
    pub(crate) async fn take(
        store: &'a Store,
        scope: &Scope,
        clock: &'a dyn Clock,
    ) -> Result<Option<Self>, StoreError> {
        let Some(ends) = Self::lull(store, scope, clock).await? else { return Ok(None) };
        let held = Mutex::new(Some((ends.0, Timestamp::MIN)));
        let lease = Self { register: register(store, scope), clock, nonce: Uuid::new_v4().to_string(), held, ends };
        Ok(lease.hold().await?.then_some(lease))
    }

    /// Nothing while a run holds the lease.
    pub(crate) async fn lull(store: &Store, scope: &Scope, clock: &dyn Clock) -> Result<Option<Lull>, StoreError> {
        let (number, holder) = register(store, scope).read::<Entry>().await?;
        Ok(holder.is_none_or(|holder| clock.now() >= holder.expires).then_some(Lull(number)))
    }

    /// Whether the lease is still ours for long enough to make one call. Renews it when need be.
    pub(crate) async fn hold(&self) -> Result<bool, StoreError> {
        let mut held = self.held.lock().await;
        let Some((number, expires)) = *held else { return Ok(false) };
        if expires.duration_since(self.clock.now()) >= MARGIN {
            return Ok(true);
        }
        let entry = Entry { nonce: self.nonce.clone(), expires: self.clock.now() + TERM };
        *held = self.register.advance(number, &entry).await?.then_some((number + 1, entry.expires));
        Ok(held.is_some_and(|(_, expires)| expires.duration_since(self.clock.now()) >= MARGIN))
    }

    pub(crate) async fn release(self) -> Result<(), StoreError> {
        if let Some((number, _)) = self.held.into_inner() {
            self.register.advance(number, &Entry { nonce: self.nonce, expires: Timestamp::UNIX_EPOCH }).await?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;
    use std::time::Duration;

    use futures::future::BoxFuture;

    use super::*;

    struct At(std::sync::Mutex<i64>);

    impl Clock for At {
        fn now(&self) -> Timestamp {
            Timestamp::from_second(*self.0.lock().unwrap()).unwrap()
        }

        fn sleep(&self, period: Duration) -> BoxFuture<'static, ()> {
            *self.0.lock().unwrap() += period.as_secs() as i64;
            Box::pin(async {})
        }
    }

    fn setting() -> (Store, Scope, At) {
        let store = Store::new(Arc::new(object_store::memory::InMemory::new()), "memory");
        (store, Scope { cloud: "c".into(), account: "a".into(), root: "r".into(), region: None }, At(1000.into()))
    }

    #[tokio::test]
    async fn a_held_lease_shuts_out_every_scope_of_the_account_until_it_is_released() {
        let (store, scope, clock) = setting();
        let sibling = Scope { root: "other".into(), ..scope.clone() };
        let first = Lease::take(&store, &scope, &clock).await.unwrap().unwrap();
        assert!(Lease::take(&store, &sibling, &clock).await.unwrap().is_none());
        first.release().await.unwrap();
        assert!(Lease::take(&store, &sibling, &clock).await.unwrap().is_some());
    }

    #[tokio::test]
    async fn a_writer_that_slept_through_takeovers_cannot_go_on() {
        let (store, scope, clock) = setting();
        let sleeper = Lease::take(&store, &scope, &clock).await.unwrap().unwrap();
        clock.sleep(Duration::from_secs(61)).await;
        // Enough turns that the number after the sleeper's has been deleted again.
        for _ in 0..3 {
            Lease::take(&store, &scope, &clock).await.unwrap().unwrap().release().await.unwrap();
        }
        assert!(!sleeper.hold().await.unwrap());
    }

    #[tokio::test]
    async fn holding_renews_the_term() {
        let (store, scope, clock) = setting();
        let lease = Lease::take(&store, &scope, &clock).await.unwrap().unwrap();
        clock.sleep(Duration::from_secs(30)).await;
        assert!(lease.hold().await.unwrap());
        clock.sleep(Duration::from_secs(45)).await;
        assert!(Lease::take(&store, &scope, &clock).await.unwrap().is_none());
    }
}
