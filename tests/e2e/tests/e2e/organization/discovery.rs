//! Scopes that are found, and not listed.

use serde_json::json;
use unsnag_core::Verdict;
use unsnag_e2e::oci::with;
use unsnag_e2e::{Rig, assert_says, aws, gcp};
use unsnag_engine::{Report, Status};

use super::estate::{Estate, QUEUE};
use crate::leftovers::scenes::{ADDRESS, CLOUDS, Cloud};

fn orphans(report: &Report) -> usize {
    report
        .findings
        .iter()
        .filter(|it| it.verdict == Verdict::Orphaned && (it.kind.contains("balancer") || it.kind == "forwarding-rule"))
        .count()
}

#[tokio::test]
async fn one_report_totals_them() {
    for cloud in CLOUDS {
        let report = Estate::new(cloud, "report", "").await.rig.scan().await;
        assert_eq!((orphans(&report), report.status()), (3, Status::FindingsRemain), "{report:#?}");
    }
}

#[tokio::test]
async fn unattended_they_only_report_for_seven_days() {
    for (cloud, by_queue) in CLOUDS.into_iter().flat_map(|cloud| [(cloud, false), (cloud, true)]) {
        let estate = Estate::new(cloud, "fix", "").await;
        let sweep = async || if by_queue { estate.sweep_by_queue().await } else { estate.rig.sweep().await };
        for period in ["167h", "2h"] {
            let report = sweep().await;
            assert_eq!((orphans(&report), report.warnings.len()), (3, 1));
            estate.rig.assert_untouched();
            estate.rig.wait(period);
        }
        let report = sweep().await;
        assert_eq!(estate.cleaned(), [0, 1, 2], "{report:#?}");
    }
}

#[tokio::test]
async fn a_new_account_is_swept_at_once_and_has_its_own_seven_days() {
    let estate = Estate::new(Cloud::Aws, "fix", "").await;
    estate.sweep_by_queue().await;
    estate.rig.wait("8d");
    for (collection, part) in Cloud::Aws.leak(3).into_iter().rev() {
        estate.rig.sim.insert("aws", collection, part);
    }
    let report = estate.sweep_by_queue().await;
    let open = Vec::from_iter(report.open_findings().map(|it| it.scope_id.as_deref().unwrap()));
    assert_eq!((estate.cleaned(), open), (vec![0, 1, 2], vec!["444455556666/eu-west-1"; 2]));
}

#[tokio::test]
async fn an_event_is_handled_in_the_scope_that_is_found_for_it() {
    let estate = Estate::new(Cloud::Aws, "fix", "exclude = ['3333-4444-5555']").await;
    let event = |account: &str, region: &str| {
        let text = estate.rig.sim.aws_cluster_deleted_event("red").to_string();
        serde_json::from_str(&text.replace(unsnag_sim::AWS_ACCOUNT, account).replace("us-east-1", region)).unwrap()
    };
    assert_eq!(orphans(&estate.rig.handle(&event("222233334444", "eu-west-1")).await), 1);
    estate.rig.assert_untouched();
    estate.rig.sweep().await;
    estate.rig.wait("8d");
    for (account, region) in [("333344445555", "us-east-1"), ("999999999999", "us-east-1")] {
        assert_says!(estate.rig.answer(&event(account, region)).await.ignored.concat(), "outside every scope");
    }
    estate.rig.settle(&event("222233334444", "eu-west-1")).await;
    estate.rig.wait("20m");
    estate.rig.settle(&event("222233334444", "eu-west-1")).await;
    assert_eq!(estate.cleaned(), [1]);
}

#[tokio::test]
async fn what_is_excluded_is_not_read() {
    for (cloud, entry) in CLOUDS
        .map(|cloud| (cloud, cloud.places()[1]))
        .into_iter()
        .chain([(Cloud::Gcp, "folders/2"), (Cloud::Aws, "eu-west-1")])
    {
        let estate = Estate::new(cloud, "fix", &format!("exclude = [{:?}]", entry.to_uppercase())).await;
        let report = estate.rig.settle(&json!({"action": "fix"})).await;
        assert_eq!((estate.cleaned(), &report.warnings), (vec![0, 2], &vec![]), "{entry}");
        if cloud != Cloud::Oci {
            let root = if cloud == Cloud::Aws { "222233334444/eu-west-1" } else { "shop-prod" };
            let named = estate.rig.handle(&json!({"action": "fix", cloud.word(): root})).await;
            assert_says!(named.errors.concat(), "not one of the configured scopes");
        }
    }
}

#[tokio::test]
async fn a_misspelt_exclusion_is_pointed_out() {
    let report = Estate::new(Cloud::Gcp, "report", "exclude = ['shop-prdo']").await.rig.scan().await;
    assert_says!(report.warnings.concat(), "`exclude` has shop-prdo");
}

#[tokio::test]
async fn a_scope_that_is_written_out_keeps_its_own_settings() {
    let of_aws = "aws = 'eu-west-1'\nrole = 'arn:aws:iam::222233334444:role/unsnag'".to_owned();
    let of_oci = format!("oci = {:?}\nregions = ['us-phoenix-1']", unsnag_sim::DEFAULT_COMPARTMENT);
    for (cloud, scope) in [
        (Cloud::Aws, of_aws),
        (Cloud::Gcp, "gcp = 'shop-prod'".into()),
        (Cloud::Gcp, "gcp = 'folders/2'".into()),
        (Cloud::Oci, of_oci),
    ] {
        let estate = Estate::new(cloud, "fix", &format!("[[scope]]\n{scope}\nmode = 'report'")).await;
        let report = estate.rig.settle(&json!({"action": "fix"})).await;
        assert_eq!(estate.cleaned(), [0, 2], "{scope}");
        assert_eq!(report.scopes.iter().filter(|it| it.mode == unsnag_core::Mode::Report).count(), 1);
    }
}

#[tokio::test]
async fn one_that_cannot_be_read_is_a_gap_for_itself_alone() {
    for (cloud, fault) in [
        (Cloud::Aws, json!({"match": "AssumeRole.*222233334444", "status": 403})),
        (Cloud::Gcp, json!({"match": "/projects/shop-prod", "status": 403})),
        (Cloud::Gcp, json!({"match": "parent=folders(/|%2F)3", "status": 403})),
    ] {
        let estate = Estate::new(cloud, "fix", "").await;
        estate.rig.sim.add_fault(fault);
        let report = estate.rig.handle(&json!({"action": "fix"})).await;
        assert_eq!(
            (estate.cleaned(), report.gaps.len(), report.status()),
            (vec![0, 2], 1, Status::Failed),
            "{report:#?}"
        );
        // Through the queue one message fails, which the dead letters' alarm then shows.
        assert_eq!(estate.sweep_by_queue().await.errors.len(), 1);
    }
}

#[tokio::test]
async fn a_failed_listing_is_no_all_clear() {
    for cloud in CLOUDS {
        let estate = Estate::new(cloud, "report", "").await;
        estate.rig.sim.add_fault(json!({"match": "ListAccounts|/v3/projects|regionSubscriptions", "status": 403}));
        let report = estate.rig.scan().await;
        assert_says!(report.errors.concat(), "could not be listed");
    }
}

#[tokio::test]
async fn a_shared_vpc_is_one_scope_and_a_closed_account_none() {
    let projects = json!([{"name": "shop-host"}, {"name": "shop-app", "xpnHost": "shop-host"}, {"name": "shop-old", "state": "DELETE_REQUESTED"}]);
    let accounts =
        json!([{"Id": "222233334444", "State": "SUSPENDED"}, {"Id": "333344445555", "regions": ["eu-west-1"]}]);
    let world = json!({"gcp": {"projects": projects}, "aws": {"accounts": accounts}, "settings": {"pageSize": 1}});
    let rig =
        Rig::new(world, "[[scope]]\ngcp = 'organizations/1'\n[[scope]]\naws = 'eu-west-1'\naws_organization = true")
            .await;
    let report = rig.scan().await;
    let ids = Vec::from_iter(report.scopes.iter().map(|it| it.id.as_str()));
    assert_eq!(ids, ["shop-host", gcp::PROJECT, "333344445555/eu-west-1"], "{report:#?}");
    assert!(rig.sim.calls().iter().any(|call| call.path.contains("shop-app/aggregated")));
}

#[tokio::test]
async fn the_flags_discover_and_a_printed_command_reaches_its_account() {
    let parts = [0, 1, 2].map(|number| Cloud::Aws.leak(number)).concat();
    let own = aws::classic("red", 9).into_iter().chain(aws::deleted("red"));
    let own = Vec::from_iter(own.map(|(collection, it)| (collection, with(it, json!({"region": "ap-south-1"})))));
    let rig = Rig::live(aws::world(&[&parts, &own]), "").await;
    assert_eq!(orphans(&rig.unsnag(&["scan", "--aws", "all", "--json"]).await.report()), 2);
    let report = rig.unsnag(&["scan", "--aws-organization", "--json"]).await.report();
    assert_eq!(orphans(&report), 4);

    let command = report.findings.iter().find(|it| it.name == aws::lb(1)).unwrap().command.clone().unwrap();
    assert_says!(command, "--aws 222233334444/eu-west-1 --aws-organization");
    rig.unsnag(&Vec::from_iter(command.split(' ').skip(1).chain(["--yes"]))).await;
    assert_eq!(rig.difference(), aws::gone(&[&aws::classic("red", 1)]), "{command}");
}

#[tokio::test]
async fn a_record_in_another_account_or_project_is_a_sign_of_use() {
    let host = "web-1.eu-west-1.elb.amazonaws.com";
    let mut parts = Cloud::Aws.leak(1);
    parts[0].1["DNSName"] = host.into();
    parts.push(Cloud::Aws.zone(&[("www".into(), "CNAME", host)]));
    let mut worlds = vec![(aws::world(&[&parts]), "aws_organization = true".to_owned())];

    let mut parts = Cloud::Gcp.leak(1);
    parts[0].1["IPAddress"] = ADDRESS.into();
    parts.push(Cloud::Gcp.zone(&[("www".into(), "A", ADDRESS)]));
    let mut world = gcp::world(&[&parts]);
    world["gcp"]["project"] = gcp::PROJECT.into();
    world["gcp"]["projects"] = json!([{"name": "shop-prod", "xpnHost": gcp::PROJECT}]);
    worlds.push((worlds[0].0.clone(), format!("aws_organization = true\nexclude = ['{}']", unsnag_sim::AWS_ACCOUNT)));
    worlds.push((world.clone(), format!("gcp = 'organizations/1'\nexclude = ['{}']", gcp::PROJECT)));
    let written = "aws = 'eu-west-1'\nrole = 'arn:aws:iam::222233334444:role/unsnag'";
    worlds.push((worlds[0].0.clone(), format!("aws_organization = true\n[[scope]]\n{written}")));
    // A part of the Shared VPC that is written out does not split it.
    for written in ["shop-prod", gcp::PROJECT] {
        worlds.push((world.clone(), format!("gcp = 'organizations/1'\n[[scope]]\ngcp = '{written}'")));
    }
    for (world, scopes) in worlds {
        let mut rig = Rig::new(world, &format!("mode = 'fix'\n[[scope]]\n{scopes}")).await;
        assert_says!(format!("{:?}", rig.handle(&json!({"action": "fix"})).await), "www.shop.example points at it");
        rig.set("UNSNAG_QUEUE", QUEUE);
        let estate = Estate { cloud: Cloud::Aws, rig };
        for _ in 0..2 {
            estate.sweep_by_queue().await;
            estate.rig.wait("8d");
        }
        estate.rig.assert_untouched();
    }
}

#[tokio::test]
async fn an_exclusion_holds_for_every_scope_and_invoke() {
    for (cloud, second) in [
        (Cloud::Aws, "aws = 'eu-west-1'\naws_organization = true"),
        (Cloud::Gcp, "gcp = 'folders/2'"),
        (Cloud::Oci, ""),
    ] {
        let place = cloud.places()[1];
        let second = if second.is_empty() { String::new() } else { format!("[[scope]]\n{second}") };
        let estate = Estate::new(cloud, "fix", &format!("exclude = ['{place}']\n{second}")).await;
        estate.rig.handle(&json!({"action": "fix"})).await;
        if cloud == Cloud::Oci {
            assert!(!estate.rig.handle(&json!({"action": "fix", "regions": place})).await.errors.is_empty());
        }
        assert_eq!(estate.cleaned(), [0, 2], "{cloud:?}");
    }
}

#[tokio::test]
async fn a_region_that_fits_nothing_is_no_all_clear_and_leaves_projects_alone() {
    for cloud in [Cloud::Aws, Cloud::Gcp] {
        let estate = Estate::new(cloud, "fix", "").await;
        assert_eq!(estate.rig.handle(&json!({"action": "fix", "regions": "eu-west1"})).await.status(), Status::Failed);
        estate.rig.assert_untouched();
    }
}

#[tokio::test]
async fn a_scope_without_regions_does_not_stand_for_all() {
    let estate =
        Estate::new(Cloud::Oci, "report", &format!("[[scope]]\noci = {:?}", unsnag_sim::DEFAULT_COMPARTMENT)).await;
    let report = estate.rig.scan().await;
    assert_eq!((orphans(&report), report.scopes.len(), orphans(&estate.sweep_by_queue().await)), (3, 3, 3));
}

#[tokio::test]
async fn a_blocked_resource_in_an_excluded_project_is_not_called_gone() {
    let estate = Estate::new(Cloud::Gcp, "report", "exclude = ['shop-prod']").await;
    let report = estate.rig.handle(&json!({"blocked": "projects/shop-prod/global/networks/default"})).await;
    assert_says!(report.errors.concat(), "outside the scopes");
}
