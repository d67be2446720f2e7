//! One scope that has been signed in to: what the engine needs of it, and what finding and checking it needs.

use async_trait::async_trait;
use unsnag_cloud::assumption::Evidence;
use unsnag_cloud::{Cloud, CloudError};
use unsnag_core::{Gap, Inventory, Remedy};

use crate::{Context, ScopeSpec};

#[async_trait]
pub trait Connection: Cloud {
    /// Whether an event with this origin is from within the scope.
    async fn covers(&self, origin: &str) -> Result<bool, CloudError>;

    /// The origins by which discovery would find it, or a part of it.
    fn origins(&self) -> Vec<String> {
        vec![self.scope().root.clone()]
    }

    /// Whether the resource is here.
    async fn has(&self, id: &str) -> Result<bool, CloudError>;

    /// How another scope of this cloud lies to this one. What cannot be read is taken to overlap.
    async fn overlap(&self, other: &ScopeSpec, context: &Context<'_>) -> Overlap;

    /// All the regions that a scope of this account could span. None where a scope spans no regions.
    async fn regions(&self) -> Result<Vec<String>, CloudError> {
        Ok(Vec::new())
    }

    /// The resources that the desired state is about.
    fn desired_resources(&self) -> Vec<String> {
        Vec::new()
    }

    /// What became of an operation, in words, and the resource that it changed. Nothing if it is not here.
    async fn operation(&self, _id: &str) -> Result<Option<(String, Option<String>)>, CloudError> {
        Ok(None)
    }

    /// What could not be read, of the reads that a scan makes only when it has found something.
    async fn further_reads(&self) -> Vec<Gap> {
        Vec::new()
    }

    /// Asks whether deletions would be allowed, without making one.
    async fn rights_to_delete(&self, planned: &[&Remedy]) -> Result<Rights, CloudError>;

    /// What the account shows of this cloud's rows in `docs/assumptions.md`.
    async fn evidence(&self, inventory: &Inventory, planned: &[&Remedy]) -> Vec<Evidence>;
}

#[derive(Debug, PartialEq)]
pub enum Overlap {
    None,
    Same,
    Around,
    /// With the places in which its resources are, if they can be told from the others.
    Inside(Option<Vec<String>>),
}

pub struct Rights {
    pub lacking: Vec<String>,
    /// How far they were checked.
    pub checked: String,
}
