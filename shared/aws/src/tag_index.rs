//! The Resource Groups Tagging API. It gives five times the tags in a call that ELB does, from a bucket of its own.
//!
//! It may lag, so it only serves to find candidates. The reading before a change asks ELB.

use std::collections::HashMap;

use futures::{StreamExt, TryStreamExt, stream};
use serde::Deserialize;
use serde_json::json;
use unsnag_cloud::CloudError;
use unsnag_core::Text;

use crate::Aws;
use crate::marks::{Marks, Tag};
use crate::wire::{Api, List};

const IN_A_CALL: usize = 100;
const CALLS_AT_ONCE: usize = 8;
/// Fewer take ELB no more than three calls.
const WORTH_IT: usize = 61;

#[derive(Deserialize)]
struct Page {
    #[serde(rename = "ResourceTagMappingList")]
    mappings: Vec<Mapping>,
}

#[derive(Deserialize)]
struct Mapping {
    #[serde(rename = "ResourceARN")]
    id: Text,
    #[serde(rename = "Tags", default)]
    tags: Vec<Tag>,
}

impl Aws {
    /// The marks of those that exist. ELB is asked for all that the index shows no tags of, or if it cannot be read.
    pub(crate) async fn marks_in_bulk(&self, api: Api, ids: &[&str]) -> Result<HashMap<Text, Marks>, CloudError> {
        let mut marks = HashMap::new();
        if ids.len() >= WORTH_IT {
            marks = self.indexed_marks(ids).await.unwrap_or_default();
        }
        let rest = Vec::from_iter(ids.iter().copied().filter(|id| !marks.contains_key(*id)));
        marks.extend(self.marks(api, &rest).await?);
        Ok(marks)
    }

    pub(crate) async fn marks(&self, api: Api, ids: &[&str]) -> Result<HashMap<Text, Marks>, CloudError> {
        Ok(self.tags(api, ids).await?.into_iter().map(|(id, marks)| (id.into(), marks.unwrap_or_default())).collect())
    }

    async fn indexed_marks(&self, ids: &[&str]) -> Result<HashMap<Text, Marks>, CloudError> {
        let read = |start: usize| async move {
            let input = json!({"ResourceARNList": ids[start..ids.len().min(start + IN_A_CALL)]});
            let Page { mappings } = self.client.invoke(Api::Tagging, "GetResources", &input).await?;
            let tagged = mappings.into_iter().filter(|it| !it.tags.is_empty());
            Ok(Vec::from_iter(tagged.map(|it| (it.id, Marks::from(List { item: it.tags })))))
        };
        stream::iter((0..ids.len()).step_by(IN_A_CALL))
            .map(read)
            .buffer_unordered(CALLS_AT_ONCE)
            .try_concat()
            .await
            .map(HashMap::from_iter)
    }
}
