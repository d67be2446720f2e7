//! What a resource has when a world, or a request to create it, does not say.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::Collections;
use crate::json::{Fields, fill, without};
use crate::oci::kind::Kind;
use crate::oci::network::VCN_DEFAULTS;
use crate::oci::store::region_of;
use crate::oci::{DEFAULT_COMPARTMENT, HOME_REGION, Oci, balancers, ids, security_groups};
use crate::time;

const DAY: i64 = 24 * 60 * 60;

pub(in crate::oci) struct Defaults {
    pub compartment: String,
    /// A world without resources names no compartment, yet should scan as empty rather than as forbidden.
    pub any_compartment_exists: bool,
    vcn: String,
    created: String,
}

impl Defaults {
    pub(super) fn new(collections: &Collections, start: Timestamp) -> Self {
        let listed_vcns = collections.get(&Kind::Vcn).into_iter().flatten().map(|vcn| &vcn["id"]);
        let named_vcns = collections.values().flatten().map(|resource| &resource["vcnId"]);
        // At midnight, so that runs of the same world on the same day agree.
        let created = Timestamp::from_second((start.as_second() / DAY - 30) * DAY).unwrap_or(start);
        Self {
            compartment: DEFAULT_COMPARTMENT.into(),
            any_compartment_exists: collections.values().all(Vec::is_empty),
            vcn: listed_vcns.chain(named_vcns).find_map(Value::as_str).unwrap_or("ocid1.vcn.oc1.iad.sim").into(),
            created: time::rfc3339(created),
        }
    }
}

impl Oci {
    pub(super) fn complete(&self, kind: Kind, resource: &mut Value) -> Result<(), String> {
        resolve_times(resource, self.now)?;
        if !matches!(resource["region"], Value::Null | Value::String(_)) {
            return Err("region must be a string".into());
        }
        if Kind::WORK_REQUESTS.contains(&kind) {
            return self.complete_work_request(kind, resource);
        }
        fill(resource, self.common_defaults(kind, resource))?;
        fill(resource, self.own_defaults(kind, resource))?;
        match kind {
            Kind::Cluster => self.complete_cluster(resource),
            Kind::LoadBalancer | Kind::NetworkLoadBalancer => self.complete_balancer(kind, resource),
            Kind::NetworkSecurityGroup => {
                let (id, created) = (resource.id().to_owned(), resource.text("timeCreated").to_owned());
                let mut rules = resource["securityRules"].as_array_mut().into_iter().flatten().enumerate();
                rules.try_for_each(|(index, rule)| {
                    security_groups::complete_rule(rule, &format!("{id} {index}"), &created)
                })
            }
            _ => Ok(()),
        }
    }

    fn common_defaults(&self, kind: Kind, resource: &Value) -> Value {
        let name_field =
            if matches!(kind, Kind::Compartment | Kind::Cluster | Kind::Zone) { "name" } else { "displayName" };
        let compartment = match kind {
            Kind::Compartment => (resource.id() != self.tenancy).then_some(&self.tenancy),
            _ => Some(&self.defaults.compartment),
        };
        let neighbour = ["vnicId", "subnetId"].iter().find_map(|field| self.store.get(resource.text(field)));
        let neighbours = neighbour.filter(|_| matches!(kind, Kind::Vnic | Kind::PrivateIp | Kind::VnicAttachment));
        let state = match kind {
            Kind::PublicIp if resource["assignedEntityId"].is_string() => "ASSIGNED",
            _ => kind.ready_state(),
        };
        json!({
            name_field: resource.id().rsplit('.').next(),
            "compartmentId": neighbours.map_or(json!(compartment), |it| it["compartmentId"].clone()),
            "lifecycleState": (!state.is_empty()).then_some(state),
            "timeCreated": self.defaults.created,
            "freeformTags": {},
            "definedTags": {},
        })
    }

    fn own_defaults(&self, kind: Kind, resource: &Value) -> Value {
        let (id, region) = (resource.id(), region_of(resource));
        let domain = ids::availability_domain(region);
        let vcn = &self.default_vcn(region);
        let of_vnic = |field| self.store.get(resource.text("vnicId")).map(|vnic| &vnic[field]);
        match kind {
            Kind::Compartment => json!({"description": "", "isAccessible": true}),
            Kind::Vcn => {
                let cidr =
                    resource["cidrBlock"].as_str().or(resource["cidrBlocks"][0].as_str()).unwrap_or("10.0.0.0/16");
                let mut defaults = json!({"cidrBlock": cidr, "cidrBlocks": [cidr]});
                VCN_DEFAULTS.iter().for_each(|(kind, field)| defaults[*field] = ids::ocid(*kind, region, id).into());
                defaults
            }
            Kind::Subnet => self.subnet_defaults(resource["vcnId"].as_str().unwrap_or(vcn), region),
            Kind::SecurityList => json!({"vcnId": vcn, "ingressSecurityRules": [], "egressSecurityRules": []}),
            Kind::RouteTable => json!({"vcnId": vcn, "routeRules": []}),
            Kind::DhcpOptions => {
                json!({"vcnId": vcn, "options": [{"type": "DomainNameServer", "serverType": "VcnLocalPlusInternet"}]})
            }
            Kind::NetworkSecurityGroup => json!({"vcnId": vcn, "securityRules": []}),
            Kind::InternetGateway => json!({"vcnId": vcn, "isEnabled": true}),
            Kind::NatGateway => json!({"vcnId": vcn, "blockTraffic": false, "natIp": ids::public_address(id)}),
            Kind::ServiceGateway => json!({"vcnId": vcn, "blockTraffic": false, "services": []}),
            Kind::LocalPeeringGateway => json!({"vcnId": vcn, "peeringStatus": "NEW", "isCrossTenancyPeering": false}),
            Kind::DrgAttachment => json!({"vcnId": vcn, "drgId": "ocid1.drg.oc1.iad.sim"}),
            Kind::Cluster => {
                json!({"vcnId": vcn, "kubernetesVersion": "v1.33.1", "metadata": {}, "options": {}, "systemTags": {}})
            }
            Kind::Vnic => {
                let address = self.private_address(resource.text("subnetId"), id);
                json!({"subnetId": "", "privateIp": address, "nsgIds": [], "isPrimary": true, "availabilityDomain": domain})
            }
            Kind::PrivateIp => json!({
                "subnetId": of_vnic("subnetId"),
                "ipAddress": self.private_address(resource.text("subnetId"), id),
                "isPrimary": resource["vnicId"].is_string(),
                "ipState": if resource["vnicId"].is_string() { "ASSIGNED" } else { "AVAILABLE" },
                "lifetime": if resource["vnicId"].is_string() { "EPHEMERAL" } else { "RESERVED" },
            }),
            Kind::PublicIp => {
                let entity = resource["assignedEntityId"].as_str();
                let entity_type =
                    entity.map(|id| if id.contains(".natgateway.") { "NAT_GATEWAY" } else { "PRIVATE_IP" });
                json!({"ipAddress": ids::public_address(id), "lifetime": "RESERVED", "scope": "REGION", "assignedEntityType": entity_type})
            }
            Kind::InstanceConfiguration => {
                let details = json!({"instanceType": "compute", "launchDetails": {"shape": "VM.Standard.E4.Flex"}});
                json!({"instanceDetails": details, "deferredFields": []})
            }
            Kind::InstancePool => json!({"size": 1, "placementConfigurations": [], "loadBalancers": []}),
            Kind::VnicAttachment => json!({
                "vnicId": ids::ocid(Kind::Vnic, region, id),
                "subnetId": of_vnic("subnetId"),
                "availabilityDomain": domain,
                "nicIndex": 0,
            }),
            Kind::Instance => {
                json!({"region": ids::short_region(region), "shape": "VM.Standard.E4.Flex", "availabilityDomain": domain})
            }
            Kind::MountTarget => {
                json!({"privateIpIds": [ids::ocid(Kind::PrivateIp, region, id)], "nsgIds": [], "availabilityDomain": domain,
                    "exportSetId": format!("ocid1.exportset.oc1.iad.{}", &ids::hash(id)[..16])})
            }
            Kind::Volume => json!({"sizeInGBs": 50, "vpusPerGB": 10, "availabilityDomain": domain}),
            Kind::FileSystem => json!({"meteredBytes": 0, "availabilityDomain": domain}),
            Kind::Zone => json!({"scope": "GLOBAL", "zoneType": "PRIMARY", "isProtected": false, "records": []}),
            Kind::WebAppFirewall => {
                json!({"backendType": "LOAD_BALANCER", "webAppFirewallPolicyId": "ocid1.webappfirewallpolicy.oc1.iad.sim"})
            }
            Kind::DbSystem => json!({"shape": "VM.Standard.E4.Flex", "nsgIds": [], "availabilityDomain": domain}),
            Kind::LoadBalancer => {
                let is_flexible = resource["shapeName"].as_str().is_none_or(|shape| shape == "flexible");
                let mut defaults = json!({
                    "shapeName": "flexible",
                    "shapeDetails": is_flexible.then(|| json!({"minimumBandwidthInMbps": 10, "maximumBandwidthInMbps": 10})),
                    "isDeleteProtectionEnabled": false,
                    "subnetIds": [],
                });
                balancers::PART_MAPS.iter().for_each(|map| defaults[*map] = json!({}));
                defaults
            }
            Kind::NetworkLoadBalancer => {
                json!({"listeners": {}, "backendSets": {}, "nlbIpVersion": "IPV4", "isPreserveSourceDestination": false})
            }
            _ => json!({}),
        }
    }

    fn default_vcn(&self, region: &str) -> String {
        match self.store.get(&self.defaults.vcn).map_or(HOME_REGION, region_of) {
            its_region if its_region == region => self.defaults.vcn.clone(),
            _ => ids::ocid(Kind::Vcn, region, region),
        }
    }

    fn subnet_defaults(&self, vcn: &str, region: &str) -> Value {
        let [list, table, dhcp] = VCN_DEFAULTS.map(|(kind, field)| {
            self.store.get(vcn).map_or_else(|| ids::ocid(kind, region, vcn), |vcn| vcn.text(field).into())
        });
        json!({
            "vcnId": vcn,
            "cidrBlock": "10.0.0.0/16",
            "securityListIds": [list],
            "routeTableId": table,
            "dhcpOptionsId": dhcp,
            "prohibitPublicIpOnVnic": false,
            "prohibitInternetIngress": false,
        })
    }

    pub(in crate::oci) fn private_address(&self, subnet: &str, seed: &str) -> String {
        ids::address_in(self.store.get(subnet).map_or("", |subnet| subnet.text("cidrBlock")), seed)
    }

    /// A cluster keeps its times in `metadata`.
    fn complete_cluster(&self, cluster: &mut Value) -> Result<(), String> {
        let is_deleted = cluster["lifecycleState"] == "DELETED";
        let deleted = cluster["timeDeleted"].as_str().map_or_else(|| self.timestamp(), str::to_owned);
        let times = json!({"timeCreated": cluster["timeCreated"], "timeDeleted": is_deleted.then_some(deleted)});
        *cluster = without(cluster.take(), &["timeCreated", "timeDeleted"]);
        resolve_times(&mut cluster["metadata"], self.now)?;
        fill(&mut cluster["metadata"], times)
    }

    fn complete_balancer(&self, kind: Kind, balancer: &mut Value) -> Result<(), String> {
        fill(balancer, json!({"isPrivate": false, "networkSecurityGroupIds": [], "systemTags": {}}))?;
        let subnet = balancers::subnets_of(balancer).first().copied().unwrap_or_default();
        let has_address = !matches!(balancer.text("lifecycleState"), "CREATING" | "FAILED");
        let address = has_address.then(|| self.balancer_address(balancer.id(), subnet, balancer["isPrivate"] == true));
        fill(balancer, json!({"ipAddresses": Vec::from_iter(address)}))?;
        let id = balancer.id().to_owned();
        for address in balancer["ipAddresses"].as_array_mut().into_iter().flatten() {
            let reserved = self.store.get(address["reservedIp"].id()).map(|reserved| reserved["ipAddress"].clone());
            fill(address, json!({"isPublic": true, "ipAddress": reserved.unwrap_or(ids::public_address(&id).into())}))?;
        }
        balancers::check_health_field(balancer)?;
        balancers::complete_parts(kind, balancer)
    }

    fn complete_work_request(&self, kind: Kind, request: &mut Value) -> Result<(), String> {
        let is_plain = kind == Kind::LoadBalancerWorkRequest;
        let subject =
            if is_plain { request.text("loadBalancerId") } else { request["resources"][0].text("identifier") };
        let subject = self.store.get(subject);
        let (state_field, errors_field) =
            if is_plain { ("lifecycleState", "errorDetails") } else { ("status", "errors") };
        let defaults = json!({
            "compartmentId": subject.map_or(self.defaults.compartment.as_str(), |it| it.text("compartmentId")),
            "region": subject.map(|it| &it["region"]),
            "timeAccepted": request["timeFinished"].as_str().unwrap_or(&self.defaults.created),
            state_field: if request.items(errors_field).is_empty() { "SUCCEEDED" } else { "FAILED" },
        });
        fill(request, defaults)?;

        let has_ended = !matches!(request.text(state_field), "ACCEPTED" | "IN_PROGRESS" | "CANCELING");
        fill(request, json!({"timeFinished": has_ended.then(|| request["timeAccepted"].clone())}))?;
        let code =
            if is_plain { json!({"errorCode": "INTERNAL_ERROR"}) } else { json!({"code": "InternalServerError"}) };
        fill(request, json!({errors_field: Vec::from_iter((request[state_field] == "FAILED").then_some(code))}))?;
        let error = json!({"message": "An internal error occurred.", "timestamp": request["timeFinished"].as_str().filter(|_| !is_plain)});
        request[errors_field].as_array_mut().into_iter().flatten().try_for_each(|given| fill(given, error.clone()))?;
        if kind != Kind::WorkRequest {
            return Ok(());
        }
        fill(request, json!({"resources": [], "percentComplete": if has_ended { 100.0 } else { 0.0 }}))?;
        let resource = json!({"entityType": "NetworkLoadBalancer", "actionType": "RELATED"});
        request["resources"].as_array_mut().into_iter().flatten().try_for_each(|given| fill(given, resource.clone()))
    }
}

fn resolve_times(resource: &mut Value, now: Timestamp) -> Result<(), String> {
    for field in ["timeCreated", "timeUpdated", "timeDeleted", "timeAccepted", "timeStarted", "timeFinished"] {
        if let Some(Value::String(text)) = resource.get_mut(field) {
            let time = time::parse_time(text, now).map_err(|error| format!("{field}: {error}"))?;
            if !text.starts_with(|first: char| first.is_ascii_digit()) {
                *text = time::rfc3339(time);
            }
        }
    }
    Ok(())
}
