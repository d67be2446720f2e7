use super::*;

fn at(text: &str) -> Timestamp {
    text.parse().unwrap()
}

impl Scene {
    fn give(&mut self, word: &str, content: impl AsRef<[u8]>) {
        let path = self.write("services.json", content);
        self.settings.services = [(word.to_owned(), path)].into();
    }

    fn give_list_of(&mut self, cluster: &str) {
        self.give("shop", self.sim.kubectl_get(cluster, "services").to_string());
    }

    async fn saved_at(&self) -> Option<Timestamp> {
        let Workloads::Listed(list) = self.shop().await.workloads else { panic!("not listed") };
        list.saved_at
    }
}

#[tokio::test]
async fn a_file_reads_the_same_however_a_shell_saved_it() {
    let mut scene = Scene::plain().await;
    let text = format!("\u{feff}{:#}\n\n", scene.sim.kubectl_get(SHOP, "services")).replace('\n', "\r\n");
    let utf16 = |order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect();
    let items = scene.sim.kubectl_get(SHOP, "services")["items"].as_array().unwrap().clone();
    let yaml = items.iter().fold("apiVersion: v1\r\nitems:\r\n".to_owned(), |text, item| format!("{text}- {item}\r\n"));
    for content in [
        format!("{yaml}kind: List\r\n").into_bytes(),
        text.clone().into_bytes(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ] {
        scene.give("shop", content);
        assert_eq!(names(&scene.shop().await), ALL_OF_SHOP);
        assert_eq!(scene.saved_at().await, Some(at(NOW) - jiff::SignedDuration::from_mins(1)));
    }
    assert_eq!(scene.calls_to(SHOP), 0);
}

#[tokio::test]
async fn leases_date_a_file_that_was_copied_later() {
    let mut scene = Scene::plain().await;
    let mut list = scene.sim.kubectl_get(SHOP, "services");
    let lease = |time| json!({"kind": "Lease", "metadata": {"name": "n"}, "spec": {"renewTime": time}});
    list["items"].as_array_mut().unwrap().extend(["2026-02-01T08:00:00.000000Z", "2026-01-01T00:00:00Z"].map(lease));
    scene.give(SHOP, list.to_string());
    assert_eq!(scene.saved_at().await, Some(at("2026-02-01T07:59:00Z")));
}

#[tokio::test]
async fn a_file_that_is_not_a_whole_clusters_list_is_refused() {
    let mut scene = Scene::plain().await;
    let whole = scene.sim.kubectl_get(SHOP, "services");
    let of = |items: &[&Value]| json!({"kind": "List", "items": items}).to_string();
    let [api, dns, web] = [0, 1, 2].map(|index| &whole["items"][index]);
    for (content, words) in [
        (of(&[]), "lacks the Service default/kubernetes"),
        (of(&[dns, web]), "lacks the Service default/kubernetes"),
        (of(&[api]), "without -A"),
        (of(&[api, dns, &json!({"kind": "Service", "metadata": {"name": "x"}})]), "no valid metadata.uid"),
        (of(&[api, dns, &json!({"metadata": {"name": "x", "uid": WEB}})]), "has no kind"),
        (json!({"kind": "List", "metadata": {"continue": "x"}, "items": [api, dns]}).to_string(), "one page"),
        (web.to_string(), "is not a list of Services"),
        (r#"{"kind": "List", "items": "EXAMPLE-SECRET"}"#.to_owned(), "is not a list of Services (line 1"),
        (whole.to_string()[..200].to_owned(), "is not whole JSON"),
        ("apiVersion: v1\nitems:\n- kind: EXAMPLE-SECRET\n".to_owned(), "is not a whole list"),
        (String::new(), "is not whole JSON"),
    ] {
        scene.give("shop", content);
        let refusal = scene.refusal();
        assert!(
            refusal.contains(words) && refusal.contains("services.json") && !refusal.contains("SECRET"),
            "{refusal}"
        );
    }
    let lease = json!({"kind": "Lease", "metadata": {"name": "n"}, "spec": {"renewTime": "2026-03-04T11:00:00Z"}});
    scene.give("shop", of(&[api, dns, &lease]));
    assert!(scene.refusal().contains("in the future"));
}

#[tokio::test]
async fn another_clusters_file_is_not_believed() {
    let mut scene = Scene::plain().await;
    scene.give_list_of(BLOG);
    assert_gap(&scene.shop().await, "belongs to the cluster blog");

    // The other cluster is out of scope, and so are its load balancers.
    scene.targets.truncate(1);
    scene.resources.truncate(1);
    assert_gap(&scene.shop().await, "none of those is this cluster's");

    scene.sim.remove_object(BLOG, "services", "blog", "posts");
    scene.give_list_of(BLOG);
    assert_gap(&scene.shop().await, "is of a cluster made at 2026-02-12");
}

#[tokio::test]
async fn without_a_shared_service_the_time_of_birth_must_single_the_cluster_out() {
    let mut scene = Scene::plain().await;
    scene.sim.remove_object(SHOP, "services", "shop", "web");
    scene.give_list_of(SHOP);
    assert_eq!(names(&scene.shop().await), ALL_OF_SHOP[..2]);
    scene.targets[1].created = scene.targets[0].created;
    assert_gap(&scene.shop().await, "could as well be of the cluster blog");
    scene.targets[0].created = None;
    assert_gap(&scene.shop().await, "nothing that ties it");
}

#[tokio::test]
async fn a_shared_service_outweighs_the_time_of_birth() {
    let mut scene = Scene::plain().await;
    scene.give_list_of(SHOP);
    scene.targets[0].created = None;
    assert_eq!(names(&scene.shop().await), ALL_OF_SHOP);
}

#[tokio::test]
async fn a_name_must_be_one_clusters_alone() {
    let mut scene = Scene::plain().await;
    scene.give_list_of(SHOP);
    scene.targets[1].name = "shop".into();
    scene.read().await.iter().for_each(|reading| assert_gap(reading, "names 2 clusters"));
}

#[tokio::test]
async fn a_word_that_names_no_cluster_is_told() {
    let mut scene = Scene::plain().await;
    scene.give_list_of(SHOP);
    scene.settings.services.insert("shpo".into(), scene.settings.services["shop"].clone());
    let reader = scene.reader().unwrap();
    scene.read_with(&reader).await;
    assert_eq!(reader.unmatched(), ["shpo"]);
}
