//! The manual's commands run, its links lead somewhere, and its picture is real output.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use regex::Regex;
use serde_json::json;
use unsnag_e2e::oci::*;
use unsnag_e2e::{Rig, binary, gcp};
use unsnag_sim::DEFAULT_COMPARTMENT;

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn pages() -> Vec<(PathBuf, String)> {
    let docs = std::fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages =
        docs.filter(|path| path.extension().is_some_and(|it| it == "md")).chain([repository().join("README.md")]);
    pages.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

/// A cloud with a plan that waits for approval, and the variables and files that the pages speak of.
async fn readers_machine() -> Rig {
    let world = json!({"gcp": {"projects": [{"name": "host"}, {"name": gcp::PROJECT, "xpnHost": "host"}]},
        "oci": {"clusters": [cluster("old", "DELETED"), cluster("shop", "ACTIVE")], "subnets": [subnet("lb"), subnet("free")],
            "loadBalancers": [made_by("old", balancer("web", "lb"))]},
        "kubernetes": {ocid("cluster", "shop"): {}}});
    let mut rig = Rig::live(world, &config("ask", "")).await;
    let asked = rig.sweep().await;
    std::fs::remove_file(rig.environment.remove("UNSNAG_CONFIG").unwrap()).unwrap();
    let path = format!("{}:{}:/usr/bin:/bin", rig.path("").display(), binary("unsnag").parent().unwrap().display());
    for (name, value) in [
        ("PATH", path.as_str()),
        ("COMPARTMENT", DEFAULT_COMPARTMENT),
        ("SUBNET", &ocid("subnet", "free")),
        ("PROJECT", gcp::PROJECT),
        ("HOST", "host"),
        ("ACCOUNT", unsnag_sim::AWS_ACCOUNT),
        ("ORGANIZATION", "1"),
        ("REGION", "us-east-1"),
        ("INCIDENT", asked.scopes[0].incident.as_ref().unwrap()),
        ("PLAN", &asked.approvals[0].plan),
        ("STORE", &rig.path("state").display().to_string()),
    ] {
        rig.set(name, value);
    }
    rig.write("destroy.log", format!("The Subnet {} references the VNIC", ocid("subnet", "lb")));
    rig.write("plan.json", r#"{"format_version": "1.2", "resource_changes": []}"#);
    rig.write("terraform.tfstate", r#"{"version": 4, "resources": []}"#);
    rig.write("shop.json", rig.sim.kubectl_get(&ocid("cluster", "shop"), "services").to_string());
    let context = json!({"name": "kops-prod", "context": {"cluster": "kops", "user": "kops"}});
    let cluster = json!({"name": "kops", "cluster": {"server": rig.sim.url()}});
    let kubeconfig = json!({"contexts": [context], "clusters": [cluster], "users": [{"name": "kops", "user": {}}]});
    rig.set("KUBECONFIG", &rig.write("kubeconfig", kubeconfig.to_string()));
    let terraform = rig.write("terraform", "#!/bin/sh\n[ $1 != show ] || cat plan.json");
    std::fs::set_permissions(terraform, std::fs::Permissions::from_mode(0o755)).unwrap();
    rig
}

#[tokio::test]
async fn each_unsnag_command_in_the_manual_runs() {
    let mut ran = 0;
    for (page, text) in pages() {
        let blocks = text.split("```sh\n").skip(1).filter_map(|rest| rest.split("```").next());
        let lines: Vec<&str> = blocks.flat_map(str::lines).filter(|line| line.starts_with("unsnag ")).collect();
        let rig = if lines.is_empty() { continue } else { readers_machine().await };
        for line in lines {
            let output = rig.command("/bin/sh").args(["-uc", line]).output().await.unwrap();
            assert!(matches!(output.status.code(), Some(0 | 3)), "{}: {line}\n{output:#?}", page.display());
            ran += 1;
        }
    }
    assert!(ran > 15);
}

#[test]
fn each_link_leads_to_a_file_and_a_heading() {
    let link = Regex::new(r"\]\(([^):#]*)(?:#([^)]+))?\)").unwrap();
    let anchor = |heading: &str| {
        heading.trim_start_matches(['#', ' ']).to_lowercase().replace(['.', ',', '`', '\''], "").replace(' ', "-")
    };
    for (page, text) in pages() {
        for found in link.captures_iter(&text) {
            let target = if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            let has = |wanted: &str| {
                std::fs::read_to_string(&target).unwrap().lines().any(|it| it.starts_with('#') && anchor(it) == wanted)
            };
            assert!(
                target.exists() && found.get(2).is_none_or(|it| has(it.as_str())),
                "{}: {}",
                page.display(),
                &found[0]
            );
        }
    }
}

#[tokio::test]
async fn the_picture_of_explain_is_what_it_prints() {
    let web = with(made_by("shop", balancer("web", "lb")), serving(80, 30080));
    let world =
        json!({"oci": {"clusters": [cluster("shop", "DELETED")], "subnets": [subnet("lb")], "loadBalancers": [web]}});
    let mut rig = Rig::live(world, "").await;
    rig.set("CLICOLOR_FORCE", "1");
    let error =
        format!("Error: 409-Conflict, The Subnet {} references the VNIC {}.", ocid("subnet", "lb"), ocid("vnic", "x"));
    let output = rig.unsnag(&["explain", &rig.write("destroy.log", &error)]).await.stdout;
    assert_pictured(
        "explain.svg",
        &format!(
            "\x1b[1m$ tail -1 destroy.log\n\x1b[31m{error}\n\x1b[1m$ unsnag explain destroy.log\n{}",
            output.trim_end()
        ),
    );
}

/// `UNSNAG_REDRAW=1` writes the picture anew.
#[track_caller]
pub(crate) fn assert_pictured(name: &str, screen: &str) {
    assert_generated(&format!("docs/{name}"), |_| draw(screen));
}

/// `generate` is given what the file holds now.
pub(crate) fn assert_generated(path: &str, generate: impl Fn(&str) -> String) {
    let file = repository().join(path);
    let wanted = generate(&std::fs::read_to_string(&file).unwrap());
    if std::env::var_os("UNSNAG_REDRAW").is_some() {
        std::fs::write(&file, &wanted).unwrap();
    }
    assert_eq!(std::fs::read_to_string(file).unwrap(), wanted, "UNSNAG_REDRAW=1 writes {path} again");
}

fn draw(screen: &str) -> String {
    let codes = Regex::new("\x1b\\[[0-9]+m").unwrap();
    let rows = screen.lines().zip(1..).map(|(line, row)| {
        let style = match line.get(..4) {
            Some("\x1b[1m") => r##" fill="#fff" font-weight="bold""##,
            Some("\x1b[31") => r##" fill="#ff7b72""##,
            _ => "",
        };
        let text = codes.replace_all(line, "").replace('&', "&amp;").replace('<', "&lt;");
        format!("<text x=\"14\" y=\"{}\" xml:space=\"preserve\"{style}>{text}</text>\n", 8 + 19 * row)
    });
    let width = 28 + 8 * screen.lines().map(|line| codes.replace_all(line, "").chars().count()).max().unwrap();
    let size = format!(r#"width="{width}" height="{}""#, 24 + 19 * screen.lines().count());
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" {size} font-family=\"monospace\" font-size=\"13\" fill=\"#c9d1d9\">\n\
         <rect {size} rx=\"6\" fill=\"#0d1117\"/>\n{}</svg>\n",
        rows.collect::<String>()
    )
}
