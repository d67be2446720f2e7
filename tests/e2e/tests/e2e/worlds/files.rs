//! What the operator gives unsnag: its configuration, Terraform's state, saved lists and the store's keep list.

use std::collections::BTreeMap;
use std::fs::File;
use std::time::UNIX_EPOCH;

use serde_json::{Value, json};
use unsnag_e2e::Rig;

use super::stage::Stage;

#[derive(Clone, Default)]
pub(crate) struct Files {
    pub keep: Vec<String>,
    /// For `unsnag keep`.
    pub stored_keep: Vec<String>,
    /// The resources of Terraform's state.
    pub state: Vec<Value>,
    /// By the operator's word for the cluster.
    pub lists: BTreeMap<String, Value>,
    pub second_scope: String,
    /// The name of the cluster there.
    pub namesake: &'static str,
    /// Nodes and volumes may go unasked.
    pub removes_all: bool,
}

impl Files {
    /// A deployment copies its files, so each is as new as the run.
    pub(crate) async fn deploy(&self, stage: &dyn Stage, rig: &Rig) {
        let mut settings = format!("keep = {:?}\n[kubernetes.services]\n", self.keep);
        for (number, (cluster, list)) in self.lists.iter().enumerate() {
            let path = rig.write(&format!("list-{number}.json"), list.to_string());
            let now = UNIX_EPOCH + rig.sim.clock().now().as_duration().unsigned_abs();
            File::open(&path).unwrap().set_modified(now).unwrap();
            settings += &format!("{cluster:?} = {path:?}\n");
        }
        settings += &format!("[rules]\nremove_nodes = {0}\nremove_volumes = {0}\n", self.removes_all);
        let mut config = stage.config(&settings);
        if !self.state.is_empty() {
            let state = json!({"version": 4, "terraform_version": "1.9.0", "serial": 1, "resources": self.state});
            config += &format!("terraform = [{:?}]\n", rig.write("terraform.tfstate", state.to_string()));
        }
        rig.configure(&(config + &self.second_scope));
        if !self.stored_keep.is_empty() {
            rig.app().keep(&self.stored_keep, &[]).await.unwrap();
        }
    }
}
