use super::*;

#[tokio::test]
async fn every_page_is_read_even_past_empty_ones() {
    let scene = Scene::new(json!({"pageSize": 1, "emptyPages": true})).await;
    assert_eq!(names(&scene.shop().await), ALL_OF_SHOP);
    assert_eq!(scene.calls_to(SHOP), 7);
}

#[tokio::test]
async fn a_lapsed_snapshot_starts_the_list_over() {
    let mut scene = Scene::new(json!({"pageSize": 1})).await;
    scene.targets.truncate(1);
    scene.sim.on_call("services", 2, |sim| sim.clock().advance(Duration::from_mins(6)));
    assert_eq!(names(&scene.shop().await), ALL_OF_SHOP);
    assert!(scene.sim.calls().iter().any(|call| call.status == 410));
}

#[tokio::test]
async fn a_failure_is_a_gap_for_that_cluster_alone() {
    for (mut fault, words) in [
        (json!({"match": "services", "status": 401}), "401"),
        (json!({"match": "services", "status": 403}), "403"),
        (json!({"match": "services", "status": 404}), "404"),
        (json!({"match": "services", "status": 429}), "429"),
        (json!({"match": "services", "status": 302, "headers": {"location": "/api/v1/services"}}), "302"),
        (json!({"match": "services", "status": 200}), "not a Kubernetes API server's"),
        (json!({"match": "services", "drop": true}), "connection broke"),
        (json!({"match": "continue", "status": 500}), "500"),
        (json!({"match": "continue", "status": 410}), "410"),
        (json!({"match": "ingresses", "status": 403}), "403"),
    ] {
        let scene = Scene::new(json!({"pageSize": 2})).await;
        fault["cluster"] = SHOP.into();
        scene.sim.add_fault(fault);
        let readings = scene.read().await;
        assert_gap(&readings[0], words);
        assert!(names(&readings[1]).contains(&"blog/posts"));
    }
}

#[tokio::test]
async fn a_passing_failure_is_retried() {
    let scene = Scene::plain().await;
    scene.sim.add_fault(json!({"match": "services", "cluster": SHOP, "drop": true, "times": 1}));
    scene.sim.add_fault(json!({"match": "services", "cluster": SHOP, "status": 503, "times": 1}));
    assert_eq!(names(&scene.shop().await), ALL_OF_SHOP);
}

#[tokio::test]
async fn silence_ends_at_the_time_out() {
    let mut scene = Scene::plain().await;
    scene.settings.timeout = Duration::from_millis(200);
    scene.sim.add_fault(json!({"match": "services", "hang": true}));
    assert_gap(&scene.shop().await, "127.0.0.1");
}

#[tokio::test]
async fn another_cluster_at_the_same_address_gets_no_token_and_is_not_believed() {
    let mut scene = Scene::plain().await;
    scene.sim.patch_kubernetes(SHOP, json!({"answeredBy": BLOG}));
    scene.targets = vec![scene.target(SHOP, "shop")];
    assert_gap(&scene.shop().await, "is not this cluster");
    assert_eq!(scene.sim.calls(), []);
}

#[tokio::test]
async fn a_list_with_another_living_clusters_service_is_not_believed_whatever_its_certificate() {
    let mut scene = Scene::plain().await;
    scene.targets[0].access = scene.target(BLOG, "blog").access;
    assert_gap(&scene.shop().await, "belongs to the cluster blog");
}

#[tokio::test]
async fn a_cluster_that_is_not_to_be_read_is_unread_without_a_gap() {
    let changes: [fn(&mut Scene); 4] = [
        |scene| scene.targets[0].access = Box::new(Advertised(Vec::new())),
        |scene| scene.targets[0].wanted = false,
        |scene| scene.settings.skip = ["shop".to_owned()].into(),
        |scene| scene.settings.skip = ["*".to_owned()].into(),
    ];
    for change in changes {
        let mut scene = Scene::plain().await;
        change(&mut scene);
        assert!(matches!(scene.shop().await, Reading { workloads: Workloads::Unread { .. }, gap: None, .. }));
        assert_eq!(scene.calls_to(SHOP), 0);
    }
}

#[tokio::test]
async fn an_item_without_a_uid_spoils_the_list() {
    let scene = Scene::plain().await;
    scene.sim.insert_object(SHOP, "services", service("shop", "odd", "not-a-uid"));
    assert_gap(&scene.shop().await, "shop/odd");
}

#[tokio::test]
async fn addresses_and_terminations_are_read() {
    let scene = Scene::plain().await;
    let annotations = json!({"networking.gke.io/load-balancer-ip-addresses": "v4-name, v6-name", "note": "x"});
    let service = json!({
        "metadata": {"name": "old", "deletionTimestamp": "-1m", "annotations": annotations},
        "spec": {"loadBalancerIP": "2001:DB8:0::1", "externalIPs": ["203.0.113.9"]},
    });
    let ingress = json!({
        "metadata": {"name": "door", "annotations": {"kubernetes.io/ingress.global-static-ip-name": "shop-ip"}},
        "status": {"loadBalancer": {"ingress": [{"ip": "203.0.113.8"}]}},
    });
    scene.sim.patch_kubernetes(SHOP, json!({"services": [service], "ingresses": [ingress]}));
    let Workloads::Listed(list) = scene.shop().await.workloads else { panic!("not listed") };
    let item = |name| list.items.iter().find(|item| item.name == name).unwrap();
    assert_eq!(item("default/old").addresses, ["2001:DB8:0::1", "2001:db8::1", "203.0.113.9", "v4-name", "v6-name"]);
    assert_eq!(item("default/old").terminating_since, "2026-03-04T09:59:00Z".parse().ok());
    assert_eq!(item("default/door").addresses, ["203.0.113.8", "shop-ip"]);
    assert_eq!((list.kinds.len(), list.saved_at), (2, None));
}

#[tokio::test]
async fn naming_ids_are_read_where_the_role_allows() {
    let mut scene = Scene::plain().await;
    scene.targets[0].extras.naming_ids = true;
    let map =
        json!({"metadata": {"namespace": "kube-system", "name": "ingress-uid"}, "data": {"uid": "5e0a7c31aa00bb11"}});
    scene.sim.patch_kubernetes(
        SHOP,
        json!({"namespaces": [{"metadata": {"name": "kube-system", "uid": POSTS}}], "configMaps": [map]}),
    );
    let ids = scene.shop().await.naming_ids;
    assert_eq!((ids.kube_system.as_deref(), ids.ingress), (Some(POSTS), ["5e0a7c31aa00bb11".to_owned()].into()));
    scene.sim.add_fault(json!({"match": "configmaps", "status": 403}));
    let reading = scene.shop().await;
    assert_eq!((names(&reading), reading.naming_ids.ingress.len()), (ALL_OF_SHOP.into(), 0));
}

#[test]
fn a_token_is_never_sent_in_the_clear_or_to_an_unpinned_address() {
    assert!(Endpoint::public("http://127.0.0.1:1").is_err());
    assert!(Endpoint::public("").is_err());
    assert!(Endpoint::pinned("127.0.0.1:1", "").is_err());
    assert!(Endpoint::pinned_by_kubeconfig(&["127.0.0.1:1"], "clusters: []").is_err());
}
