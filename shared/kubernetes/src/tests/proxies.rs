use super::*;
use crate::proxy::choose;

fn chosen(server: &str, configured: Option<&str>, variables: &[(&str, &str)]) -> Result<Option<String>, CloudError> {
    let environment = variables.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
    Ok(choose(&server.parse().unwrap(), configured, &environment)?.map(|proxy| proxy.to_string()))
}

#[test]
fn no_proxy_is_read_as_kubectl_reads_it() {
    for (server, no_proxy, exempt) in [
        ("https://10.0.0.2:6443", "", false),
        ("https://10.0.0.2:6443", "a.invalid, 10.0.0.0/8", true),
        ("https://10.0.0.2:6443", "10.0.0.2:6443", true),
        ("https://10.0.0.2:6443", "10.0.0.2:443,10.0.0.20", false),
        ("https://10.0.0.2:6443", "*", true),
        ("https://a.b.invalid", "*.b.invalid", true),
        ("https://ab.invalid", "b.invalid", false),
        ("https://127.0.0.1:6443", "", true),
    ] {
        let proxy = chosen(server, None, &[("https_proxy", "proxy.invalid:3128"), ("NO_PROXY", no_proxy)]).unwrap();
        assert_eq!(proxy.as_deref(), (!exempt).then_some("http://proxy.invalid:3128/"), "{server} {no_proxy}");
    }
}

#[test]
fn a_contexts_own_proxy_wins_and_its_password_stays_out_of_errors() {
    let own = |proxy| chosen("https://10.0.0.2", Some(proxy), &[("NO_PROXY", "*")]);
    assert_eq!(own("http://own.invalid").unwrap().as_deref(), Some("http://own.invalid/"));
    assert!(!own("socks5://me:EXAMPLE-SECRET@own.invalid").unwrap_err().to_string().contains("SECRET"));
}

#[tokio::test]
async fn a_call_goes_through_the_proxy() {
    let mut scene = Scene::plain().await;
    let endpoint = Endpoint::pinned("shop.invalid:6443", &scene.sim.api_server(SHOP).unwrap().authority).unwrap();
    scene.targets[0].access = Box::new(Advertised(vec![endpoint]));
    assert_gap(&scene.shop().await, "no connection");
    assert_eq!(scene.sim.refused_hosts(), ["shop.invalid:6443"]);
}
