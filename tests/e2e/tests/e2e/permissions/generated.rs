//! The files that are made from the permissions which the clouds' crates declare.

use std::collections::{BTreeMap, BTreeSet};

use unsnag_cloud::{Permission, Tier};
use unsnag_core::Rule;

use crate::documents::assert_generated;

fn word(tier: Tier) -> &'static str {
    match tier {
        Tier::Report => "report",
        Tier::Fix => "fix",
        Tier::Discovery => "discovery",
        Tier::Under(Rule::FinishDeletions) => "finish_deletions",
        Tier::Under(Rule::Detach) => "detach_security_lists",
        Tier::Under(Rule::Repoint) => "repoint_instance_pools",
        Tier::Under(rule) => panic!("no module takes {rule:?} in also_allow"),
    }
}

#[test]
fn the_table_is_what_the_kinds_declare() {
    let clouds =
        [("aws", unsnag_aws::permissions()), ("oci", unsnag_oci::permissions()), ("gcp", unsnag_gcp::permissions())];
    let mut table = "cloud,tier,call,grants\n".to_owned();
    for (cloud, all) in &clouds {
        for (tier, call, grants) in BTreeSet::from_iter(all.iter().map(|it| (it.tier, &it.call, &it.grants))) {
            table += &format!("{cloud},{},{call},{grants}\n", word(tier));
        }
    }
    assert_generated("infra/permissions.csv", |_| table.clone());
}

/// Replaces what is between a comment that starts so and the next `# End.`
fn with_block(text: &str, start: &str, lines: &[String]) -> String {
    let at = text.find(start).unwrap();
    let indent = &text[text[..at].rfind('\n').unwrap() + 1..at];
    let (from, to) = (at + text[at..].find('\n').unwrap() + 1, at + text[at..].find("# End.").unwrap());
    let block = String::from_iter(lines.iter().map(|line| format!("{indent}{line}\n")));
    format!("{}{block}{indent}{}", &text[..from], &text[to..])
}

#[test]
fn so_are_the_policies_in_awss_templates() {
    let all = unsnag_aws::permissions();
    let actions = |keep: &dyn Fn(&Permission) -> bool| {
        BTreeSet::from_iter(all.iter().filter(|it| keep(it) && !it.grants.is_empty()).map(|it| &it.grants))
    };
    // The organisation is listed only from the deployment's own account.
    let is_read =
        |it: &Permission| it.tier == Tier::Report || it.tier == Tier::Discovery && it.grants.starts_with("ec2:");
    let reads = Vec::from_iter(actions(&is_read).iter().map(|action| format!("- {action}")));

    let mut changes = Vec::from(["- Effect: Allow", "  Resource: \"*\"", "  Action:"].map(str::to_owned));
    let backups = actions(&|it| it.tier == Tier::Fix && it.grants.contains(":Describe"));
    changes.extend(backups.iter().map(|action| format!("    - {action}")));
    let tags = all.iter().flat_map(|it| it.tags);
    for (tag, actions) in BTreeMap::from_iter(tags.map(|tag| (tag, actions(&|it| it.tags.contains(tag))))) {
        changes.extend([
            "- Effect: Allow".to_owned(),
            format!("  Action: {:?}", Vec::from_iter(actions)),
            "  Resource: \"*\"".to_owned(),
            format!(r#"  Condition: {{"Null": {{"aws:ResourceTag/{tag}": "false"}}}}"#),
        ]);
    }
    for file in ["infra/aws/template.yaml", "infra/aws/account.yaml"] {
        let with_reads = |text: &str| with_block(text, "# Generated: reads", &reads);
        assert_generated(file, |text| with_block(&with_reads(text), "# Generated: the reads for", &changes));
    }
}
