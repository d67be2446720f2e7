//! Three scopes on one cloud, each with one orphaned load balancer, and a configuration that discovers them.

use std::time::Duration;

use serde_json::{Value, json};
use unsnag_e2e::oci::{self, made_by, uid, with};
use unsnag_e2e::{Rig, aws, gcp};
use unsnag_engine::Report;
use unsnag_sim::Queued;

use crate::gcp::RED;
use crate::leftovers::scenes::Cloud;

pub(crate) const QUEUE: &str = "https://sqs.invalid/123456789012/work";

pub(crate) struct Estate {
    pub cloud: Cloud,
    pub rig: Rig,
}

impl Cloud {
    /// The accounts, projects or regions. The last is not there at first.
    pub(crate) fn places(self) -> [&'static str; 4] {
        match self {
            Self::Aws => [unsnag_sim::AWS_ACCOUNT, "222233334444", "333344445555", "444455556666"],
            Self::Gcp => [gcp::PROJECT, "shop-prod", "shop-test", "shop-new"],
            Self::Oci => ["us-ashburn-1", "us-phoenix-1", "eu-frankfurt-1", "uk-london-1"],
        }
    }

    pub(crate) fn leak(self, number: usize) -> aws::Parts {
        let place = self.places()[number];
        let (parts, there) = match self {
            Self::Aws => {
                let region = ["us-east-1", "eu-west-1"][number % 2];
                (
                    [aws::classic("red", number), aws::deleted("red")].concat(),
                    json!({"account": place, "region": region}),
                )
            }
            Self::Gcp => {
                let network = vec![("networks", json!({"name": "default"}))];
                (
                    [RED.leak(&uid(number)), if number == 3 { Vec::new() } else { network }].concat(),
                    json!({"project": place}),
                )
            }
            Self::Oci => {
                let id = |kind| format!("ocid1.{kind}.oc1.{place}.red");
                let tags = json!({"orcl-containerengine": {"Cluster": id("cluster")}});
                let balancer = json!({"id": id("loadbalancer"), "displayName": uid(number), "subnetIds": [id("subnet")], "systemTags": tags});
                let cluster = with(oci::cluster("red", "DELETED"), json!({"id": id("cluster")}));
                let parts = vec![
                    ("subnets", json!({"id": id("subnet")})),
                    ("clusters", cluster),
                    ("loadBalancers", with(made_by("red", json!({})), balancer)),
                ];
                (parts, json!({"region": place}))
            }
        };
        parts.into_iter().map(|(collection, part)| (collection, with(part, there.clone()))).collect()
    }

    fn scope(self) -> String {
        match self {
            Self::Aws => "aws_organization = true".to_owned(),
            Self::Gcp => "gcp = 'organizations/1'".to_owned(),
            Self::Oci => format!("oci = {:?}\nregions = ['all']", unsnag_sim::DEFAULT_COMPARTMENT),
        }
    }
}

impl Estate {
    /// `more` goes on from the `[[scope]]`.
    pub(crate) async fn new(cloud: Cloud, mode: &str, more: &str) -> Self {
        let parts = [0, 1, 2].map(|number| cloud.leak(number)).concat();
        let mut world = json!({cloud.word(): aws::world(&[&parts])["aws"]});
        if cloud == Cloud::Gcp {
            world["gcp"]["folders"] = json!([{"name": "folders/2"}, {"name": "folders/3", "parent": "folders/2"}]);
            world["gcp"]["projects"] = json!([{"name": "shop-prod", "parent": "folders/3"}, {"name": "shop-test"},
                {"name": "no-compute", "disabledApis": ["compute"]}]);
        }
        let config = format!("mode = {mode:?}\n[[scope]]\n{}\n{more}", cloud.scope());
        let mut rig = Rig::new(world, &config).await;
        rig.set("UNSNAG_QUEUE", QUEUE);
        Self { cloud, rig }
    }

    /// The numbers of the places whose load balancer has gone.
    pub(crate) fn cleaned(&self) -> Vec<usize> {
        let gone = self.rig.difference().into_iter().filter(|line| line.starts_with('-')).collect::<String>();
        let has_gone = |number: &usize| match self.cloud {
            Cloud::Oci => !self.rig.sim.resources()["oci"]["loadBalancers"].to_string().contains(&uid(*number)),
            _ => gone.contains(&aws::lb(*number)),
        };
        (0..3).filter(has_gone).collect()
    }

    pub(crate) async fn sweep_by_queue(&self) -> Report {
        let mut all = Report::default();
        self.rig.app().enqueue_sweep().await.unwrap();
        while let messages @ [_, ..] = &self.rig.sim.take_queue()[..] {
            for message in messages {
                self.rig.sim.clock().advance(Duration::from_secs(message.delay_seconds));
                all.absorb(self.rig.handle(&batch(message)).await);
            }
        }
        all
    }
}

pub(crate) fn batch(message: &Queued) -> Value {
    json!({"Records": [{"messageId": "1", "eventSource": "aws:sqs", "body": message.body}]})
}
