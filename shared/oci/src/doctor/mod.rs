//! Holds OCI's rows of `docs/assumptions.md` against the compartments. It only reads.

mod balancers;
mod history;
mod network;

use serde::de::DeserializeOwned;
use serde_json::Value;
use unsnag_cloud::CloudError;
use unsnag_cloud::assumption::{Assumption, Evidence};

use crate::Oci;
use crate::kind::Kind;

type Cases = Result<Vec<bool>, CloudError>;

const REGIONAL_PUBLISHING: Assumption = Assumption::new(
    "oci-regional-publishing",
    "The regional endpoint publishes to any topic",
    "a message, which `unsnag digest --post` sends",
);
const BARE_EVENTS: Assumption = Assumption::new(
    "oci-bare-events",
    "Notifications delivers an event with no wrapper",
    "a real event, and a look at the log of ingress",
);

impl Oci {
    pub async fn check_assumptions(&self) -> Vec<Evidence> {
        let balancers = self.sample_balancers().await;
        let balancers = || balancers.as_deref().map_err(Clone::clone);
        let mut evidence = Box::pin(self.check_balancers(balancers())).await;
        evidence.extend(Box::pin(self.check_network(balancers())).await);
        evidence.extend(Box::pin(self.check_history(balancers())).await);
        evidence.extend([REGIONAL_PUBLISHING.unchecked(), BARE_EVENTS.unchecked()]);
        evidence
    }

    /// In every compartment of the scope.
    async fn list_all<T: DeserializeOwned>(&self, kind: &Kind, filter: &[(&str, &str)]) -> Result<Vec<T>, CloudError> {
        let mut all = Vec::new();
        for compartment in self.compartments().await? {
            all.extend(
                self.client.list(&kind.all(), &[&[("compartmentId", compartment.as_str())], filter].concat()).await?,
            );
        }
        Ok(all)
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
