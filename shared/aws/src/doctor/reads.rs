//! Tries the reads that a scan makes only when it has found something.

use futures::future::join_all;
use serde::de::IgnoredAny;
use serde_json::json;
use unsnag_core::Gap;

use crate::Aws;
use crate::kinds::Kind;
use crate::model::EndpointService;
use crate::observe::VPC_PARTS;
use crate::wire::Api;

impl Aws {
    /// What could not be read. It changes nothing.
    pub(crate) async fn try_further_reads(&self) -> Vec<Gap> {
        let kinds = [Kind::Rule, Kind::Subnet, Kind::Vpc, Kind::Gateway].map(Kind::listing);
        let lists =
            kinds.into_iter().chain(VPC_PARTS.iter().map(|part| part.listing())).chain([EndpointService::listing()]);
        let reads: Vec<_> =
            lists.map(|query| async move { self.client.page::<IgnoredAny>(&query).await.err() }).collect();
        let mut gaps: Vec<_> = join_all(reads)
            .await
            .into_iter()
            .flatten()
            .map(|error| error.into_gap("what may hold a resource"))
            .collect();
        let history =
            self.client.invoke::<IgnoredAny>(Api::CloudTrail, "LookupEvents", &json!({"MaxResults": 1})).await;
        gaps.extend(history.err().map(|error| error.into_gap("CloudTrail's event history")));
        gaps
    }
}
