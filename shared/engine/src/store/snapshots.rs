//! The snapshots that unsnag has taken. It never deletes one, so the digest goes on showing what they cost.

use unsnag_cloud::Cloud;
use unsnag_core::{Action, Remedy, Scope};

use super::{Store, StoreError, digest, writer};
use crate::DigestSnapshot;
use crate::run::damage::Salvaged;

const FOLDER: &str = "snapshots";

fn folder(scope: &Scope) -> String {
    format!("{FOLDER}/{}/{}", writer(scope), digest(&scope.root))
}

impl Store {
    pub(crate) async fn note_snapshot(&self, scope: &Scope, snapshot: &DigestSnapshot) -> Result<(), StoreError> {
        self.create(&format!("{}/{}.json", folder(scope), digest(snapshot.id.as_str())), snapshot).await.map(drop)
    }

    pub(crate) async fn snapshots(&self) -> Result<Salvaged<DigestSnapshot>, StoreError> {
        self.salvage(self.list(FOLDER).await?).await
    }

    /// One that cannot be read is taken to be there.
    pub(crate) async fn forget_deleted_snapshots(&self, cloud: &dyn Cloud) -> Result<(), StoreError> {
        for (key, snapshot) in self.salvage::<DigestSnapshot>(self.list(&folder(cloud.scope())).await?).await?.sound {
            if cloud.is_done(&Remedy::new(Action::Wait, snapshot.id, String::new())).await.unwrap_or(false) {
                self.delete(&key).await?;
            }
        }
        Ok(())
    }
}
