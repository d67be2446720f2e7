//! Wraps each change as a remedy, with its words and its `oci` command.

use serde_json::json;
use unsnag_cloud::text;
use unsnag_core::{Action, Remedy};

use super::Change;
use crate::ListenerSpec;
use crate::balancer::{Flavour, Part};
use crate::kind::Kind;
use crate::model::Item;

#[derive(Clone, Copy)]
pub(crate) struct Offers<'a> {
    pub region: &'a str,
}

fn remedy(action: Action, target: &str, summary: String, change: Change) -> Remedy {
    Remedy { detail: json!(change).into(), ..Remedy::new(action, target.into(), summary) }
}

impl Offers<'_> {
    fn command(self, words: &str, values: &[&str]) -> Option<String> {
        Some(text::command(
            ["oci"].into_iter().chain(words.split(' ')).chain(values.iter().copied()).chain(["--region", self.region]),
        ))
    }

    pub(crate) fn delete<T>(self, kind: &Kind, item: &Item<T>) -> Option<Remedy> {
        let change = Change::Delete { kind: kind.name.to_owned(), id: item.id.to_string() };
        Some(Remedy {
            command: self.command(kind.delete_command?, &[&item.id]),
            lock: Some(item.id.as_str().into()),
            ..remedy(Action::Delete, &item.id, format!("delete {} {}", kind.name, item.name()), change)
        })
    }

    pub(crate) fn delete_part<T>(self, flavour: Flavour, balancer: &Item<T>, part: &Part) -> Remedy {
        let (group, id_flag) = match flavour {
            Flavour::Classic => ("lb", "--load-balancer-id"),
            Flavour::Network => ("nlb", "--network-load-balancer-id"),
        };
        let names = match part {
            Part::Listener(name) => vec!["--listener-name", name],
            Part::BackendSet(name) => vec!["--backend-set-name", name],
            Part::Backend { set, name } => vec!["--backend-set-name", set, "--backend-name", name],
        };
        let summary = format!("delete {} {} of {}", part.kind(), part.name(), balancer.name());
        let change = Change::DeletePart { flavour, balancer: balancer.id.to_string(), part: part.clone() };
        Remedy {
            command: self.command(
                &format!("{group} {} delete {id_flag}", part.kind()),
                &[vec![balancer.id.as_str()], names].concat(),
            ),
            lock: Some(balancer.id.as_str().into()),
            ..remedy(Action::Delete, &part.id(flavour, &balancer.id), summary, change)
        }
    }

    pub(crate) fn create_listener(self, spec: &ListenerSpec, balancer_name: &str) -> Remedy {
        let ListenerSpec { flavour, balancer, name, body, .. } = spec.clone();
        let summary = format!("create listener {name} on port {} of {balancer_name}", body["port"]);
        Remedy {
            lock: Some(balancer.as_str().into()),
            if_refused: Some("Correct the listener's settings where they are written, and apply them again".to_owned()),
            ..remedy(Action::Create, &spec.id(), summary, Change::CreateListener { flavour, balancer, name, body })
        }
    }

    pub(crate) fn remove_rule<T>(self, group: &Item<T>, rule: &str, id: &str) -> Remedy {
        let change = Change::RemoveRule { group: group.id.to_string(), rule: rule.to_owned() };
        Remedy {
            command: self.command(
                "network nsg rules remove --nsg-id",
                &[&group.id, "--security-rule-ids", &json!([rule]).to_string()],
            ),
            lock: Some(group.id.as_str().into()),
            ..remedy(Action::Delete, id, format!("remove rule {rule} from {}", group.name()), change)
        }
    }

    /// `remaining` is the set as of this reading, for the command alone: the change itself works from a fresh read.
    pub(crate) fn detach<S, L>(
        self,
        subnet: &Item<S>,
        list: &Item<L>,
        remaining: &[String],
        instead: Option<Vec<String>>,
        added: Vec<String>,
    ) -> Remedy {
        let summary = format!("take security-list {} off subnet {}", list.name(), subnet.name());
        let if_refused = instead.as_ref().filter(|lists| lists.is_empty()).map(|_| {
            "OCI does not accept a subnet with no security list. In the configuration, keep this \
             oci_core_security_list on the subnet, and remove its rules"
                .to_owned()
        });
        let change = Change::Detach { subnet: subnet.id.to_string(), list: list.id.to_string(), instead, added };
        Remedy {
            qualifier: Some(list.id.to_string()),
            command: self.command(
                "network subnet update --subnet-id",
                &[&subnet.id, "--security-list-ids", &json!(remaining).to_string()],
            ),
            lock: Some(subnet.id.as_str().into()),
            if_refused,
            ..remedy(Action::Detach, &subnet.id, summary, change)
        }
    }

    pub(crate) fn swap<S, L>(self, subnet: &Item<S>, list: &Item<L>, stand_in: Option<&Item>) -> Remedy {
        let summary = format!("replace security-list {} on subnet {} with its stand-in", list.name(), subnet.name());
        let stand_in = stand_in.map(|it| it.id.clone());
        let change = Change::Swap {
            subnet: subnet.id.to_string(),
            list: list.id.to_string(),
            stand_in: stand_in.map(Into::into),
        };
        Remedy {
            qualifier: Some(list.id.to_string()),
            lock: Some(subnet.id.as_str().into()),
            ..remedy(Action::Detach, &subnet.id, summary, change)
        }
    }

    pub(crate) fn create_stand_in<T>(self, kind: &Kind, configuration: &Item<T>) -> Remedy {
        let summary = format!("copy {} {} as a stand-in", kind.name, configuration.name());
        let change = Change::CreateStandIn {
            configuration: configuration.id.to_string(),
            compartment: configuration.compartment_id.to_string(),
        };
        remedy(Action::Create, &configuration.id, summary, change)
    }

    pub(crate) fn repoint<P>(self, pool: &Item<P>, from: &str, to: Option<&Item>) -> Remedy {
        let summary = format!("point instance-pool {} at {}", pool.name(), to.map_or("the stand-in", Item::name));
        let words = "compute-management instance-pool update --instance-pool-id";
        let change = Change::Repoint {
            pool: pool.id.to_string(),
            from: from.to_owned(),
            to: to.map(|to| to.id.clone()).map(Into::into),
        };
        Remedy {
            qualifier: Some(from.to_owned()),
            command: to.and_then(|to| self.command(words, &[&pool.id, "--instance-configuration-id", &to.id])),
            lock: Some(pool.id.as_str().into()),
            ..remedy(Action::Repoint, &pool.id, summary, change)
        }
    }
}
