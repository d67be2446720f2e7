//! Checks the store, and what is in it.

use unsnag_cloud::describe_error;
use unsnag_engine::{CheckReport, Store};

use super::checks::{failed, passed};
use crate::App;

const RIGHTS: &str = "Allow creating, reading, listing and deleting objects there";
const OBJECTS: &str = "the store's objects";

impl App {
    /// The first is of the store itself.
    pub(super) async fn check_store(&self) -> Vec<CheckReport> {
        let store = match self.store() {
            Ok(store) => store,
            Err(error) => return vec![failed("store", describe_error(&error), None)],
        };
        let what = format!("store {}", store.name());
        let works = match store.probe().await {
            Ok(true) => passed(what, store.paused().await.unwrap_or("it can be written, listed and read".to_owned())),
            Ok(false) => {
                failed(what, "it lets an object be overwritten", Some("Use one with conditional writes".into()))
            }
            Err(error) => return vec![failed(what, describe_error(&error), Some(RIGHTS.to_owned()))],
        };
        [vec![works], check_objects(&store).await].concat()
    }
}

async fn check_objects(store: &Store) -> Vec<CheckReport> {
    match store.inspect().await {
        Ok(found) if found.damaged.is_empty() => {
            let unread = (found.unread > 0).then(|| format!("; the oldest {} were not read", found.unread));
            vec![passed(
                OBJECTS,
                format!("{} were read, and none is damaged{}", found.read, unread.unwrap_or_default()),
            )]
        }
        Ok(found) => found.damaged.iter().map(|damage| failed(OBJECTS, damage.to_string(), None)).collect(),
        Err(error) => vec![failed(OBJECTS, describe_error(&error), Some(RIGHTS.to_owned()))],
    }
}
