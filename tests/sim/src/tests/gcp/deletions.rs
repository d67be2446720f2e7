use super::*;

#[tokio::test]
async fn every_link_blocks_a_deletion_and_a_refusal_changes_nothing() {
    let sim = start_gcp(json!({
        "addresses": [{"name": "run", "purpose": "SERVERLESS"}],
        "instanceGroups": [{"name": "ig"}],
        "instanceGroupManagers": [{"name": "managed"}],
        "networkEndpointGroups": [{"name": "neg", "subnetwork": "nodes"}],
        "healthChecks": [{"name": "hc"}],
        "httpHealthChecks": [{"name": "hc"}],
        "targetPools": [{"name": "spare"}, {"name": "pool", "healthChecks": ["hc"], "backupPool": "spare"}],
        "backendServices": [
            {"name": "deep", "healthChecks": ["hc"], "backends": [{"group": "ig"}, {"group": "neg"}]},
            {"name": "ilb", "loadBalancingScheme": "INTERNAL"},
        ],
        "urlMaps": [{"name": "map", "pathMatchers": [{"pathRules": [{"service": "deep"}]}]}],
        "sslCertificates": [{"name": "cert"}],
        "targetHttpsProxies": [{"name": "proxy", "urlMap": "map", "sslCertificates": ["cert"]}],
        "forwardingRules": [{"name": "web", "target": "proxy"}, {"name": "net", "target": "pool"},
                            {"name": "hop", "backendService": "ilb"}, {"name": "psc", "backendService": "ilb"}],
        "serviceAttachments": [{"targetService": "psc"}],
        "routes": [{"nextHopIlb": "hop"}],
    }))
    .await;
    let before = sim.dump();
    let global = [
        "healthChecks/hc",
        "httpHealthChecks/hc",
        "backendServices/deep",
        "urlMaps/map",
        "sslCertificates/cert",
        "targetHttpsProxies/proxy",
    ];
    let regional = [
        "targetPools/spare",
        "targetPools/pool",
        "backendServices/ilb",
        "forwardingRules/hop",
        "forwardingRules/psc",
        "subnetworks/nodes",
        "addresses/run",
    ];
    let zonal = ["instanceGroups/ig", "instanceGroups/managed", "networkEndpointGroups/neg"];
    for (scope, paths) in [("global", &global[..]), ("regions/us-central1", &regional), ("zones/us-central1-a", &zonal)]
    {
        for path in paths {
            assert_eq!(verdict(&delete(&sim, &format!("{scope}/{path}"))), IN_USE, "{path}");
        }
    }
    assert_eq!(
        delete(&sim, "global/targetHttpsProxies/proxy").body["error"]["message"],
        "The target_https_proxy resource 'projects/sim-project/global/targetHttpsProxies/proxy' is already being used by \
         'projects/sim-project/global/forwardingRules/web'"
    );
    wait(&sim, 60);
    assert_eq!(sim.dump(), before);
}

#[tokio::test]
async fn a_pool_is_in_use_until_its_rule_has_gone_and_then_not_ready_for_a_while() {
    let slow = json!({"service": "gcp", "match": "delete .*/forwardingRules/", "outcome": "SLOW", "seconds": 20});
    let sim = start(json!({"gcp": balancer(), "operationFaults": [slow], "settings": {"notReadySeconds": 5}})).await;
    let (rule, pool) = (format!("{RULES}/lb"), format!("{POOLS}/lb"));
    let accepted = delete(&sim, &rule);
    wait(&sim, 19);
    assert_eq!(progress(&sim, &accepted), "RUNNING");
    assert_eq!([verdict(&delete(&sim, &rule)), verdict(&delete(&sim, &pool))], ["400 resourceNotReady", IN_USE]);
    assert_eq!(outcome(&sim, &accepted), "DONE");
    assert_eq!(
        [verdict(&delete(&sim, &rule)), verdict(&delete(&sim, &pool))],
        ["404 notFound", "400 resourceNotReady"]
    );
    wait(&sim, 5);
    assert_eq!(outcome(&sim, &delete(&sim, &pool)), "DONE");
    assert_eq!(sim.resource("targetPools/lb"), None);
}

#[tokio::test]
async fn use_can_be_found_late_and_a_user_that_arrives_meanwhile_counts() {
    let sim = start(json!({"gcp": balancer(), "settings": {"inUseFoundLate": true}})).await;
    let failed = "DONE RESOURCE_IN_USE_BY_ANOTHER_RESOURCE";
    assert_eq!(outcome(&sim, &delete(&sim, &format!("{POOLS}/lb"))), failed);
    sim.remove("forwardingRules/lb");
    let accepted = delete(&sim, &format!("{POOLS}/lb"));
    sim.insert("gcp", "forwardingRules", json!({"target": "lb"}));
    assert_eq!(outcome(&sim, &accepted), failed);
    assert!(sim.resource("targetPools/lb").is_some());
}

#[tokio::test]
async fn a_refused_network_deletion_is_audited() {
    let sim = start_gcp(json!({"firewalls": [{"name": "fw", "network": "vpc"}]})).await;
    assert_eq!(outcome(&sim, &delete(&sim, "global/networks/vpc")), "DONE RESOURCE_IN_USE_BY_ANOTHER_RESOURCE");
    let [first, last] = &sim.gcp_audit_entries()[..] else { panic!("two entries") };
    assert_eq!(first["operation"]["id"], last["operation"]["id"]);
    assert_eq!(
        [&first["protoPayload"]["status"]["code"], &last["protoPayload"]["status"]["code"]],
        [&Value::Null, &json!(3)]
    );
    assert_eq!(last["protoPayload"]["methodName"], "v1.compute.networks.delete");
    assert_eq!(last["protoPayload"]["resourceName"], "projects/sim-project/global/networks/vpc");
    assert_eq!(outcome(&sim, &delete(&sim, "global/firewalls/fw")), "DONE");
    assert_eq!(outcome(&sim, &delete(&sim, "global/networks/vpc")), "DONE");
}

#[tokio::test]
async fn the_api_does_not_save_a_careless_client() {
    let mut world = balancer();
    world["addresses"] = json!([{"name": "ip"}]);
    world["forwardingRules"][0]["IPAddress"] = "ip".into();
    world["instanceGroups"] = json!([{"name": "ig", "members": ["vm"]}]);
    let sim = start_gcp(world).await;
    assert_eq!(get(&sim, "regions/us-central1/addresses/ip")["status"], "IN_USE");
    for path in ["regions/us-central1/addresses/ip", "zones/us-central1-a/instanceGroups/ig"] {
        assert_eq!(outcome(&sim, &delete(&sim, path)), "DONE");
    }
}

#[tokio::test]
async fn an_id_does_not_reach_a_namesake() {
    let sim = start_gcp(json!({"firewalls": [{"name": "fw"}], "networkEndpointGroups": [{"name": "neg"}]})).await;
    let id = |name| sim.resource(name).unwrap().id().to_owned();
    let old = id("fw");
    assert!(old.parse::<i64>().is_err() && old.parse::<u64>().is_ok());
    let accepted = delete(&sim, &format!("global/firewalls/{old}"));
    sim.remove("fw");
    sim.insert("gcp", "firewalls", json!({"name": "fw"}));
    assert_eq!(outcome(&sim, &accepted), "DONE RESOURCE_NOT_FOUND");
    for (path, expected) in [
        (format!("global/firewalls/{old}"), "404 notFound"),
        (format!("zones/us-central1-a/networkEndpointGroups/{}", id("neg")), "404 notFound"),
        ("zones/us-central1-b/networkEndpointGroups/neg".into(), "404 notFound"),
        ("regions/us-central1/firewalls/fw".into(), "404 notFound"),
        ("zones/moon-1-a/networkEndpointGroups/neg".into(), "400 invalid"),
        ("global/firewalls/Bad_Name".into(), "400 invalid"),
        (format!("global/firewalls/{}", id("fw")), "200"),
    ] {
        assert_eq!(verdict(&delete(&sim, &path)), expected, "{path}");
    }
}

#[tokio::test]
async fn a_repeated_request_id_gives_the_first_operation_even_if_it_failed() {
    let sim = start_gcp(balancer()).await;
    sim.add_fault(json!({"service": "gcp", "match": "^delete", "outcome": "INTERNAL_ERROR", "times": 1}));
    let attempt = |last: &str| delete(&sim, &format!("{RULES}/lb?requestId=00000000-0000-0000-0000-00000000000{last}"));
    assert_eq!([verdict(&attempt("0")), verdict(&attempt("x"))], ["400 invalid"; 2]);
    assert_eq!(outcome(&sim, &attempt("1")), "DONE INTERNAL_ERROR");
    assert_eq!(outcome(&sim, &attempt("1")), "DONE INTERNAL_ERROR");
    assert_eq!(outcome(&sim, &attempt("2")), "DONE");
    assert_eq!(attempt("2").body["status"], "DONE");
    assert_eq!(verdict(&attempt("3")), "404 notFound");
}

#[tokio::test]
async fn limits_and_faults_answer_in_googles_words() {
    let settings = json!({"requestsPerSecond": 3, "concurrentOperations": 1});
    let sim = start(json!({"gcp": {"firewalls": [{"name": "a"}, {"name": "b"}]}, "settings": settings})).await;
    sim.add_fault(json!({"match": "DELETE", "service": "gcp", "status": 403, "times": 1}));
    let denied = send(&sim, "DELETE", "global/firewalls/a", GCP_TOKEN).await;
    let expected = "Required 'compute.firewalls.delete' permission for 'projects/sim-project/global/firewalls/a'";
    assert_eq!(denied.body["error"]["message"], expected);
    let accepted = send(&sim, "DELETE", "global/firewalls/a", GCP_TOKEN).await;
    let crowded = send(&sim, "DELETE", "global/firewalls/b", GCP_TOKEN).await;
    assert_eq!(crowded.body["error"]["details"][0]["reason"], "CONCURRENT_OPERATIONS_QUOTA_EXCEEDED");
    let wait_path = format!("global/operations/{}/wait", accepted.body.text("name"));
    assert_eq!(send(&sim, "POST", &wait_path, GCP_TOKEN).await.status, 411);
    assert_eq!(verdict(&send(&sim, "GET", "global/firewalls", GCP_TOKEN).await), "403 rateLimitExceeded");
    wait(&sim, 1);
    assert_eq!(names(&send(&sim, "GET", "global/firewalls", GCP_TOKEN).await.body, "items"), ["b"]);
}
