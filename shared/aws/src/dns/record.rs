//! A record set as Route 53 gives it. It deletes one only if every field is repeated, and in this order.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::json;
use unsnag_cloud::answers::typed;
use unsnag_cloud::{CloudError, ErrorKind};
use unsnag_core::RecordSet;

macro_rules! element {
    ($name:ident { $($(#[$meta:meta])* $field:ident: $kind:ty),* $(,)? }) => {
        #[derive(Serialize, Deserialize)]
        #[serde(rename_all = "PascalCase")]
        pub(super) struct $name {
            $($(#[$meta])* #[serde(default, skip_serializing_if = "Option::is_none")] $field: Option<$kind>,)*
        }
    };
}

element!(Record {
    name: String,
    r#type: String,
    set_identifier: String,
    weight: String,
    region: String,
    geo_location: BTreeMap<String, String>,
    failover: String,
    multi_value_answer: String,
    #[serde(rename = "TTL")]
    ttl: String,
    resource_records: Values,
    alias_target: Alias,
    health_check_id: String,
    traffic_policy_instance_id: String,
    cidr_routing_config: BTreeMap<String, String>,
    geo_proximity_location: Proximity,
});
element!(Values { resource_record: Vec<Entry>, });
element!(Entry { value: String });
element!(Alias {
    hosted_zone_id: String,
    #[serde(rename = "DNSName")]
    dns_name: String,
    evaluate_target_health: String,
});
element!(Proximity {
    #[serde(rename = "AWSRegion")]
    aws_region: String,
    local_zone_group: String,
    coordinates: BTreeMap<String, String>,
    bias: String,
});

impl Record {
    pub(super) fn in_zone(&self, zone: &str) -> RecordSet {
        let entries = self.resource_records.iter().flat_map(|values| values.resource_record.iter().flatten());
        let values = entries.map(|entry| &entry.value).chain(self.alias_target.iter().map(|alias| &alias.dns_name));
        RecordSet {
            zone: zone.to_owned(),
            name: self.name.clone().unwrap_or_default(),
            kind: self.r#type.clone().unwrap_or_default(),
            variant: self.set_identifier.clone(),
            values: values.flatten().cloned().collect(),
            native: json!(self),
        }
    }
}

pub(super) fn change_batch(action: &str, sets: &[&RecordSet]) -> Result<String, CloudError> {
    let mut changes = String::new();
    for set in sets {
        let record = quick_xml::se::to_string_with_root("ResourceRecordSet", &typed::<Record>(set.native.clone())?);
        let record = record
            .map_err(|error| CloudError::new(ErrorKind::Permanent, format!("{} is not writable: {error}", set.name)))?;
        changes.push_str(&format!("<Change><Action>{action}</Action>{record}</Change>"));
    }
    Ok(format!(
        "<ChangeResourceRecordSetsRequest xmlns=\"https://route53.amazonaws.com/doc/2013-04-01/\"><ChangeBatch>\
         <Changes>{changes}</Changes></ChangeBatch></ChangeResourceRecordSetsRequest>"
    ))
}
