//! A value that changes, kept as numbered objects that do not: the highest number is the present value.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Store, StoreError};

pub(super) struct Register<'a> {
    pub store: &'a Store,
    pub folder: String,
}

impl Register<'_> {
    pub(super) const TRIES: usize = 8;

    /// The present number and value; 0 and nothing before the first write.
    pub(super) async fn read<T: DeserializeOwned>(&self) -> Result<(u64, Option<T>), StoreError> {
        for _ in 0..Self::TRIES {
            let Some(&number) = self.numbers().await?.last() else { return Ok((0, None)) };
            if let Some(value) = self.store.get(&self.key(number)).await? {
                return Ok((number, Some(value)));
            }
        }
        Err(self.store.contended(&self.folder))
    }

    /// Writes the value that follows number `read`. Returns false if someone else did first.
    pub(super) async fn advance<T: Serialize>(&self, read: u64, value: &T) -> Result<bool, StoreError> {
        let next = read + 1;
        if !self.store.create(&self.key(next), value).await? {
            return Ok(false);
        }
        // Old numbers are deleted, so a slow writer can create one again. Only the highest counts.
        let numbers = self.numbers().await?;
        for &old in numbers.iter().filter(|&&number| number < read) {
            self.store.delete(&self.key(old)).await?;
        }
        Ok(numbers.last() == Some(&next))
    }

    pub(super) async fn latest(&self) -> Result<u64, StoreError> {
        Ok(self.numbers().await?.last().copied().unwrap_or_default())
    }

    async fn numbers(&self) -> Result<Vec<u64>, StoreError> {
        let keys = self.store.list(&self.folder).await?;
        Ok(keys.iter().filter_map(|key| key.rsplit('/').next()?.strip_suffix(".json")?.parse().ok()).collect())
    }

    fn key(&self, number: u64) -> String {
        format!("{}/{number:012}.json", self.folder)
    }
}
