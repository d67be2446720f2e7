use base64::prelude::{BASE64_STANDARD, Engine as _};

use super::*;

impl Scene {
    /// A kubeconfig's `cluster`, with one cluster's address and one's authority.
    fn entry(&self, address_of: &str, authority_of: &str) -> Value {
        let server = |id| self.sim.api_server(id).unwrap();
        let url = format!("https://{}", server(address_of).address);
        json!({"server": url, "certificate-authority-data": server(authority_of).authority})
    }

    fn use_context(&mut self, cluster: Value, user: Value) {
        let config = json!({
            "clusters": [{"name": "c", "cluster": cluster}],
            "users": [{"name": "u", "user": user}],
            "contexts": [{"name": "mine", "context": {"cluster": "c", "user": "u"}}],
        });
        let path = self.write("kubeconfig", config.to_string());
        self.variables.push(("KUBECONFIG", format!("{0}.absent:{0}", path.display())));
    }

    fn tie(&mut self) {
        self.settings.contexts = [("shop".to_owned(), "mine".to_owned())].into();
    }

    /// Leaves the cloud advertising the right authority at an address where another cluster answers.
    fn make_shop_private(&mut self) {
        let server = |id| self.sim.api_server(id).unwrap();
        let endpoint = Endpoint::pinned(&server(BLOG).address, &server(SHOP).authority).unwrap();
        self.targets[0].access = Box::new(Advertised(vec![endpoint]));
    }
}

fn token() -> Value {
    json!({"token": KUBERNETES_TOKEN})
}

fn plugin(script: &str) -> Value {
    let variables = [json!({"name": "OWN", "value": KUBERNETES_TOKEN})];
    json!({"exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": "/bin/sh", "args": ["-c", script], "env": variables}})
}

#[tokio::test]
async fn a_tunnel_is_found_by_the_clusters_authority() {
    let mut scene = Scene::plain().await;
    scene.make_shop_private();
    assert_gap(&scene.shop().await, "is not this cluster");
    scene.use_context(scene.entry(SHOP, SHOP), token());
    assert_eq!(names(&scene.shop().await), ALL_OF_SHOP);
}

#[tokio::test]
async fn a_context_with_the_same_address_and_another_authority_is_not_used() {
    let mut scene = Scene::plain().await;
    scene.make_shop_private();
    scene.targets.truncate(1);
    scene.use_context(scene.entry(BLOG, BLOG), token());
    assert_gap(&scene.shop().await, "is not this cluster");
    assert_eq!(scene.sim.calls(), []);
}

#[tokio::test]
async fn a_context_that_trusts_more_than_the_cluster_is_held_to_the_clusters_authority() {
    let mut scene = Scene::plain().await;
    scene.make_shop_private();
    scene.targets.truncate(1);
    let bundle = [SHOP, BLOG].map(|id| BASE64_STANDARD.decode(scene.sim.api_server(id).unwrap().authority).unwrap());
    let (mut both, mut insecure) = (scene.entry(BLOG, SHOP), scene.entry(BLOG, SHOP));
    both["certificate-authority-data"] = BASE64_STANDARD.encode(bundle.concat()).into();
    insecure["insecure-skip-tls-verify"] = true.into();
    for entry in [both, insecure] {
        scene.use_context(entry, token());
        assert_gap(&scene.shop().await, "is not this cluster");
    }
    assert_eq!(scene.sim.calls(), []);
}

#[tokio::test]
async fn a_context_that_fails_gives_way_to_the_cloud_and_is_not_tried_first_again() {
    let mut scene = Scene::plain().await;
    scene.use_context(scene.entry(SHOP, SHOP), json!({"token": "lapsed"}));
    let reader = scene.reader().unwrap();
    for _ in 0..2 {
        assert_eq!(names(&scene.read_with(&reader).await[0]), ALL_OF_SHOP);
    }
    assert_eq!(scene.sim.calls().iter().filter(|call| call.status == 401).count(), 1);
}

#[tokio::test]
async fn a_tied_context_is_used_where_the_cloud_advertises_nothing_but_must_lead_to_the_cluster() {
    let mut scene = Scene::plain().await;
    scene.targets.truncate(1);
    scene.targets[0].access = Box::new(Advertised(Vec::new()));
    scene.tie();
    scene.use_context(scene.entry(SHOP, SHOP), token());
    assert_eq!(names(&scene.shop().await), ALL_OF_SHOP);
    scene.use_context(scene.entry(BLOG, BLOG), token());
    assert_gap(&scene.shop().await, "none of those is this cluster's");
}

#[tokio::test]
async fn paths_are_relative_to_the_kubeconfig_in_the_home_folder() {
    let mut scene = Scene::plain().await;
    scene.make_shop_private();
    let server = scene.sim.api_server(SHOP).unwrap();
    std::fs::create_dir(scene.folder.path().join(".kube")).unwrap();
    scene.write(".kube/ca.pem", BASE64_STANDARD.decode(&server.authority).unwrap());
    scene.write(".kube/token", format!("{KUBERNETES_TOKEN}\r\n"));
    let config = format!(
        "\u{feff}clusters:\r\n- name: c\r\n  cluster: {{server: 'https://{}', certificate-authority: ca.pem}}\r\n\
         users:\r\n- name: u\r\n  user: {{tokenFile: token}}\r\ncontexts:\r\n- name: x\r\n  context: {{cluster: c, user: u}}\r\n",
        server.address
    );
    scene.write(".kube/config", config);
    scene.variables.push(("HOME", scene.folder.path().display().to_string()));
    assert_eq!(names(&scene.shop().await), ALL_OF_SHOP);
}

#[tokio::test]
async fn a_plugin_runs_once_with_the_platforms_variables() {
    let mut scene = Scene::plain().await;
    scene.tie();
    let log = scene.write("runs", "");
    scene.variables.push(("LOG", log.display().to_string()));
    scene.use_context(
        scene.entry(SHOP, SHOP),
        plugin(r#"echo ran >> "$LOG"; echo "{\"status\": {\"token\": \"$OWN\"}}""#),
    );
    let reader = scene.reader().unwrap();
    for _ in 0..2 {
        assert_eq!(names(&scene.read_with(&reader).await[0]), ALL_OF_SHOP);
    }
    assert_eq!(std::fs::read_to_string(log).unwrap(), "ran\n");
}

#[tokio::test]
async fn bad_credentials_are_a_gap_that_does_not_quote_them() {
    let mut scene = Scene::plain().await;
    scene.tie();
    let key = BASE64_STANDARD.encode("-----BEGIN EXAMPLE-SECRET");
    for (user, words) in [
        (plugin("echo $OWN; echo $OWN >&2; exit 3"), "failed (exit status: 3)"),
        (plugin("echo $OWN"), "printed no ExecCredential"),
        (json!({"exec": {"command": "./absent"}}), "could not be started"),
        (json!({"token": "EXAMPLE-SECRET\nx"}), "control characters"),
        (json!({"auth-provider": {"name": "gcp"}}), "auth-provider"),
        (json!({"client-certificate-data": key, "client-key-data": key}), "key is not usable"),
    ] {
        scene.use_context(scene.entry(SHOP, SHOP), user);
        assert_gap(&scene.shop().await, words);
    }
    scene.settings.timeout = Duration::from_millis(100);
    scene.use_context(scene.entry(SHOP, SHOP), plugin("exec /bin/sleep 60"));
    assert_gap(&scene.shop().await, "did not end");
}

#[tokio::test]
async fn a_broken_kubeconfig_matters_only_when_it_is_asked_for() {
    let mut scene = Scene::plain().await;
    let broken = scene.write("broken", "users:\n- user: {token: EXAMPLE-SECRET");
    scene.variables.push(("KUBECONFIG", broken.display().to_string()));
    assert_eq!(names(&scene.shop().await), ALL_OF_SHOP);
    scene.tie();
    let refusal = scene.refusal();
    assert!(refusal.contains("not a valid kubeconfig") && !refusal.contains("SECRET"), "{refusal}");
    scene.use_context(json!({"server": "http://shop.invalid"}), token());
    assert!(scene.refusal().contains("not https"));
    scene.settings.contexts.insert("blog".into(), "other".into());
    assert!(scene.refusal().contains(r#""other" is not in the kubeconfig"#));
}
