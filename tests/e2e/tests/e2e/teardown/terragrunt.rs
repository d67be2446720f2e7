//! Each of Terragrunt's units gets what plain Terraform gets.

use unsnag_e2e::assert_says;

use super::*;

/// It picks the binary as Terragrunt does, and runs it in the unit's folder.
const TERRAGRUNT: &str = r#"
binary=${TG_TF_PATH:-${TERRAFORM_BINARY:-tofu}}
case $1 in --tf-path) binary=$2; shift 2;; --tf-path=*) binary=${1#*=}; shift;; esac
cd "a unit" && "$binary" init && "$binary" "$@"
"#;

/// The unit's plan deletes the subnet `lb`. `tofu` and `terraform` both note their names.
async fn with_terragrunt() -> Rig {
    let mut rig = with_tofu(shop("DELETED"), &[], &refused_once()).await;
    script(&rig, "terragrunt", TERRAGRUNT);
    for name in ["bin/tofu", "bin/terraform", "elsewhere/tofu-1.9"] {
        script(&rig, name, &format!("echo {name} > binary; exec ../tofu \"$@\""));
    }
    std::fs::create_dir(rig.path("a unit")).unwrap();
    rig.write("a unit/plan1", subnet_goes().to_string());
    rig.set("PATH", &rig.path("bin").to_string_lossy());
    rig
}

fn verbs(rig: &Rig) -> String {
    Vec::from_iter(read(rig, "a unit/commands").lines().filter_map(|line| line.split(' ').next())).join(" ")
}

#[tokio::test]
async fn a_unit_is_planned_confirmed_and_rescued() {
    let rig = with_terragrunt().await;
    let declined = rig.unsnag_with_input(&["run", "--", "./terragrunt", "destroy"], "no\n").await;
    assert_says!(declined.stderr, "oci_core_subnet.lb will be refused", "not confirmed");
    assert_eq!((declined.status, verbs(&rig).as_str()), (1, "init plan show"));
    rig.assert_untouched();

    let options = ["run", "--json", "--markdown", "summary.md", "--state", "own store"];
    let ran = rig.unsnag_with_input(&[&options[..], &["--", "./terragrunt", "destroy"]].concat(), "yes\n").await;
    assert_eq!((ran.status, rig.difference()), (0, vec!["-loadBalancers/orphan".to_owned()]), "{ran:#?}");
    assert_eq!(Vec::from_iter(ran.report().findings.iter().map(|it| it.resolved)), [true]);
    assert_says!(read(&rig, "summary.md"), "orphan");
    assert!(rig.path("own store").exists() && !rig.path("a unit/own store").exists());
}

#[tokio::test]
async fn the_binary_is_the_one_that_terragrunt_would_run() {
    let other = "../elsewhere/tofu-1.9";
    let (variable, option) = (format!("TG_TF_PATH={other}"), format!("--tf-path={other}"));
    for (words, binary) in [
        (&["env", "TERRAFORM_BINARY=terraform", "./terragrunt"][..], "bin/terraform"),
        (&["env", &variable, "./terragrunt"], "elsewhere/tofu-1.9"),
        (&["./terragrunt", &option], "elsewhere/tofu-1.9"),
        (&["./terragrunt", "--tf-path", other], "elsewhere/tofu-1.9"),
    ] {
        let rig = with_terragrunt().await;
        let ran = rig.unsnag(&[&["run", "--"], words, &["destroy", "-auto-approve"]].concat()).await;
        assert_eq!((ran.status, read(&rig, "a unit/binary").trim()), (0, binary), "{ran:#?}");
        assert_eq!(verbs(&rig), "init plan show apply plan show apply");
    }
}

#[tokio::test]
async fn a_unit_whose_binary_is_out_of_reach_gets_what_any_command_gets() {
    let mut rig = with_terragrunt().await;
    script(&rig, "elsewhere/tofu-1.9", &format!("[ $1 = init ] && exit 0; {}", refused_once()));
    rig.set("TERRAFORM_BINARY", "../elsewhere/tofu-1.9");
    let ran = rig.unsnag(&["run", "--", "./terragrunt", "destroy", "-auto-approve"]).await;
    assert_says!(ran.stderr, "--tf-path");
    assert_eq!((ran.status, rig.difference()), (7, vec!["-loadBalancers/orphan".to_owned()]));
}
