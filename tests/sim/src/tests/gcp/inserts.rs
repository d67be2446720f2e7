use super::*;

fn quota(sim: &Sim, path: &str, metric: &str) -> [f64; 2] {
    let holder = get(sim, path);
    let quota = holder.items("quotas").iter().find(|quota| quota["metric"] == metric).unwrap();
    ["usage", "limit"].map(|field| quota[field].as_f64().unwrap())
}

#[tokio::test]
async fn quota_is_counted_enforced_and_freed() {
    let mut world = balancer();
    world["quotas"] = json!({"IN_USE_ADDRESSES": 2});
    let sim = start_gcp(world).await;
    let target = format!("{POOLS}/lb");
    let add =
        |name, ip| outcome(&sim, &call(&sim, "POST", RULES, json!({"name": name, "target": target, "IPAddress": ip})));
    assert_eq!(
        [add("b", "192.0.2.1"), add("same-ip", "192.0.2.1"), add("c", "192.0.2.2")],
        ["DONE", "DONE", "DONE QUOTA_EXCEEDED"]
    );
    assert_eq!(sim.resource("c"), None);
    assert_eq!(quota(&sim, "regions/us-central1", "IN_USE_ADDRESSES"), [2.0, 2.0]);
    assert_eq!([quota(&sim, "", "IN_USE_ADDRESSES")[0], quota(&sim, "", "FORWARDING_RULES")[0]], [0.0, 3.0]);
    assert_eq!(outcome(&sim, &delete(&sim, &format!("{RULES}/lb"))), "DONE");
    assert_eq!(add("c", "192.0.2.2"), "DONE");
}

#[tokio::test]
async fn a_bad_insert_is_refused() {
    let sim = start_gcp(balancer()).await;
    call(&sim, "POST", POOLS, json!({"name": "young"}));
    for (body, expected) in [
        (json!({"name": "lb", "target": format!("{POOLS}/lb")}), "409 alreadyExists"),
        (json!({"name": "New"}), "400 invalid"),
        (json!({"name": "new"}), "400 required"),
        (json!({"name": "new", "target": "lb"}), "400 invalid"),
        (json!({"name": "new", "target": "global/httpHealthChecks/lb"}), "400 invalid"),
        (json!({"name": "new", "target": format!("{POOLS}/absent")}), "404 notFound"),
        (json!({"name": "new", "target": format!("{POOLS}/young")}), "400 resourceNotReady"),
    ] {
        assert_eq!(verdict(&call(&sim, "POST", RULES, body.clone())), expected, "{body}");
    }
    assert_eq!(names(&get(&sim, RULES), "items"), ["lb"]);
}

#[tokio::test]
async fn labels_need_the_present_fingerprint_and_a_kind_that_takes_them() {
    let sim = start_gcp(balancer()).await;
    let rule = format!("{RULES}/lb");
    let body = json!({"labels": {"unsnag-keep": "yes"}, "labelFingerprint": get(&sim, &rule)["labelFingerprint"]});
    let label = |path: &str| call(&sim, "POST", &format!("{path}/setLabels"), body.clone());
    assert_eq!(outcome(&sim, &label(&rule)), "DONE");
    assert_eq!(get(&sim, &rule)["labels"], body["labels"]);
    assert_eq!(
        [verdict(&label(&rule)), verdict(&label(&format!("{POOLS}/lb")))],
        ["412 conditionNotMet", "404 notFound"]
    );
}

#[tokio::test]
async fn health_follows_the_instances_unless_the_world_sets_it() {
    let sim = start_gcp(json!({
        "instances": [{"name": "up"}, {"name": "down", "status": "TERMINATED"}],
        "instanceGroups": [{"name": "ig", "members": ["up", "down"]}],
        "targetPools": [{"name": "pool", "instances": ["up", "gone"]}],
        "backendServices": [{"name": "web", "backends": [{"group": "ig"}]}],
    }))
    .await;
    let states = |path: &str, field: &str, member: &str| {
        let reply =
            call(&sim, "POST", &format!("{path}/getHealth"), json!({field: format!("zones/us-central1-a/{member}")}));
        let states: Vec<_> = reply.body.items("healthStatus").iter().map(|status| status.text("healthState")).collect();
        format!("{} {}", verdict(&reply), states.join(" ")).trim_end().to_owned()
    };
    let pool = |name| states(&format!("{POOLS}/pool"), "instance", &format!("instances/{name}"));
    assert_eq!(["up", "gone", "down"].map(pool), ["200 HEALTHY", "404 notFound", "400 invalid"]);
    assert_eq!(states("global/backendServices/web", "group", "instanceGroups/ig"), "200 HEALTHY UNHEALTHY");
    sim.patch("pool", json!({"health": "UNHEALTHY"}));
    assert_eq!(pool("up"), "200 UNHEALTHY");
}

#[tokio::test]
async fn the_controllers_own_calls_are_served() {
    let sim = start_gcp(json!({
        "instances": [{"name": "node"}], "instanceGroups": [{"name": "ig"}], "networkEndpointGroups": [{"name": "neg"}],
        "backendServices": [{"name": "web"}], "urlMaps": [{"name": "map", "defaultService": "web"}],
        "sslCertificates": [{"name": "new"}], "targetHttpsProxies": [{"name": "proxy", "urlMap": "map"}],
    }))
    .await;
    let node = "/zones/us-central1-a/instances/node";
    let (group, endpoints) = ("zones/us-central1-a/instanceGroups/ig", "zones/us-central1-a/networkEndpointGroups/neg");
    for (path, body) in [
        (POOLS.to_owned(), json!({"name": "pool", "instances": [node]})),
        (format!("{group}/addInstances"), json!({"instances": [{"instance": node}]})),
        (format!("{group}/setNamedPorts"), json!({"namedPorts": [{"name": "port80", "port": 80}]})),
        (
            format!("{endpoints}/attachNetworkEndpoints"),
            json!({"networkEndpoints": [{"instance": "node", "port": 80}]}),
        ),
        (
            "targetHttpsProxies/proxy/setSslCertificates".into(),
            json!({"sslCertificates": ["global/sslCertificates/new"]}),
        ),
    ] {
        assert_eq!(outcome(&sim, &call(&sim, "POST", &path, body)), "DONE", "{path}");
    }
    assert!(get(&sim, &format!("{POOLS}/pool")).texts("instances")[0].ends_with(&format!("sim-project{node}")));
    assert_eq!([&get(&sim, group)["size"], &get(&sim, endpoints)["size"]], [1, 1]);
    assert_eq!(get(&sim, group)["namedPorts"][0]["port"], 80);
    assert_eq!(verdict(&delete(&sim, "global/sslCertificates/new")), IN_USE);
}
