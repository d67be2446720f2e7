//! Turns reads that are asked for at about the same time into one.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Mutex, PoisonError};

use serde_json::Value;
use tokio::sync::oneshot::{Sender, channel};
use unsnag_cloud::CloudError;

type Answer = Result<Option<Value>, CloudError>;

#[derive(Default)]
pub(crate) struct Batcher {
    waiting: Mutex<Vec<(String, Sender<Answer>)>>,
    one_at_a_time: tokio::sync::Mutex<()>,
}

impl Batcher {
    /// What `fetch`, or that of another caller, finds for this id.
    ///
    /// # Guarantees
    /// The answer comes from a read that began after it was asked for.
    pub(crate) async fn ask<Fetch>(&self, id: &str, fetch: impl FnOnce(Vec<String>) -> Fetch) -> Answer
    where
        Fetch: Future<Output = Result<HashMap<String, Value>, CloudError>>,
    {
        let waiting = || self.waiting.lock().unwrap_or_else(PoisonError::into_inner);
        let (sender, mut receiver) = channel();
        waiting().push((id.to_owned(), sender));
        // Lets the others that are ready join.
        tokio::task::yield_now().await;
        let _turn = self.one_at_a_time.lock().await;
        if let Ok(answer) = receiver.try_recv() {
            return answer;
        }
        let batch = std::mem::take(&mut *waiting());
        // Its own entry is missing if the caller that took it was cancelled.
        let ids: BTreeSet<String> = batch.iter().map(|(id, _)| id.clone()).chain([id.to_owned()]).collect();
        let found = Box::pin(fetch(ids.into_iter().collect())).await;
        let answer = |id: &str| found.as_ref().map(|found| found.get(id).cloned()).map_err(Clone::clone);
        for (id, sender) in batch {
            let _ = sender.send(answer(&id));
        }
        answer(id)
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;

    #[tokio::test]
    async fn whoever_asks_during_a_read_gets_the_next_one() {
        let (batcher, reads) = (Batcher::default(), RefCell::new(Vec::new()));
        let (began, has_begun) = channel();
        let began = RefCell::new(Some(began));
        let fetch = async |ids: Vec<String>| {
            reads.borrow_mut().push(ids.join(" "));
            let number = reads.borrow().len();
            began.take().map(|began| began.send(()));
            for _ in 0..5 {
                tokio::task::yield_now().await;
            }
            Ok(ids.into_iter().filter(|id| id != "gone").map(|id| (id, number.into())).collect())
        };
        let late = async {
            has_begun.await.unwrap();
            batcher.ask("a", fetch).await
        };
        let (first, gone, late) = tokio::join!(batcher.ask("a", fetch), batcher.ask("gone", fetch), late);
        assert_eq!([first.unwrap(), gone.unwrap(), late.unwrap()], [Some(1.into()), None, Some(2.into())]);
        assert_eq!(*reads.borrow(), ["a gone", "a"]);
    }
}
