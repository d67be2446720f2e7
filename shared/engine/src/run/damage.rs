//! Reading history past a damaged object. What keeps resources safe, such as the keep list, is never read this way.

use futures::{StreamExt, TryStreamExt, stream};
use serde::de::DeserializeOwned;

use crate::{Store, StoreError};

/// The objects that could be read, in order and with their keys.
pub(crate) struct Salvaged<T> {
    pub sound: Vec<(String, T)>,
    /// A sentence on each of the others.
    pub damage: Vec<String>,
}

impl<T> Salvaged<T> {
    pub(crate) fn values(self) -> impl Iterator<Item = T> {
        self.sound.into_iter().map(|(_, value)| value)
    }
}

impl Store {
    pub(crate) async fn salvage<T: DeserializeOwned>(&self, keys: Vec<String>) -> Result<Salvaged<T>, StoreError> {
        let reads = stream::iter(keys).map(|key| async move {
            match self.get::<T>(&key).await {
                Err(error @ StoreError::Damaged { .. }) => Ok(Err(format!("{error}, and was passed over"))),
                read => read.map(|value| Ok(value.map(|value| (key, value)))),
            }
        });
        let mut salvaged = Salvaged { sound: Vec::new(), damage: Vec::new() };
        for read in reads.buffered(16).try_collect::<Vec<_>>().await? {
            match read {
                Ok(object) => salvaged.sound.extend(object),
                Err(damage) => {
                    tracing::warn!("{damage}");
                    salvaged.damage.push(damage);
                }
            }
        }
        Ok(salvaged)
    }

    /// Like [`Store::get`], but a damaged object counts as missing.
    pub(crate) async fn get_if_sound<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>, StoreError> {
        Ok(self.salvage(vec![key.to_owned()]).await?.values().next())
    }
}
