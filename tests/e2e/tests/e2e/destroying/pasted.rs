//! Reading refused deletions out of pasted text.

use std::io::{self, Read};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};
use unsnag_app::IDS;
use unsnag_e2e::{Rig, sample, sample_text};
use unsnag_terraform::read_log;

const SUBNET: &str = "ocid1.subnet.oc1.iad.aaaaaaaa76mov6dr3oamzvupl7k7hddtosx72sshr36ookg72hsy4h7hcygf";
const NETWORK: &str = "projects/example.com:lab/global/networks/net";

fn samples() -> Vec<(String, Value)> {
    let expected = sample("errors/expected.json");
    expected
        .as_object()
        .unwrap()
        .iter()
        .map(|(name, ids)| (sample_text(&format!("errors/{name}")), ids.clone()))
        .collect()
}

fn refused(text: impl AsRef<[u8]>) -> Value {
    read_log(text.as_ref(), &IDS).unwrap().refused.iter().map(|it| json!({"cloud": it.cloud, "id": it.id})).collect()
}

/// Each deletion that failed, with the holders that its error names.
fn holders(text: &str) -> Vec<(String, Vec<String>)> {
    let failed = read_log(text.as_bytes(), &IDS).unwrap().failed.into_iter();
    failed.map(|it| (it.subject.name(), it.holders.into_iter().map(|holder| holder.id).collect())).collect()
}

#[tokio::test]
async fn offline_each_sample_gives_what_is_expected_with_no_call_and_a_broken_configuration() {
    let rig = Rig::live(json!({}), "mode = ").await;
    for (text, expected) in samples() {
        let report = rig.unsnag_with_input(&["explain", "--offline", "--json"], &text).await.report();
        assert_eq!(Value::from_iter(report.blocked.iter().map(|it| json!({"cloud": it.cloud, "id": it.id}))), expected);
        assert!(report.blocked.iter().all(|it| it.reason.is_some()) && report.errors.is_empty());
    }
    assert!(rig.sim.calls().is_empty());
}

#[derive(Clone, Debug)]
struct Mangling {
    width: Option<usize>,
    gutter: &'static str,
    colour: Option<&'static str>,
    prefixes: Vec<&'static str>,
    ending: &'static str,
    quoted: bool,
}

impl Mangling {
    fn any() -> impl Strategy<Value = Self> {
        let of = |choices: &'static [&'static str]| proptest::sample::select(choices);
        let prefixes = &[
            "2026-01-02T03:04:NN.1234567Z ",
            "[12:00:NN] ",
            "destroy\tRun terraform\t",
            "infra-1  | ",
            "#N N.5 ",
            "[pod/tf-runner-7d9f8b6c54-x2k9p/main] ",
            "12:00:NN.123 STDERR [projects/prod/net] tofu: ",
            "> ",
        ];
        (
            proptest::option::of(40..140usize),
            of(&["", "│ ", "│ │ ", "â”‚ ", "Γöé ", "| "]),
            proptest::option::of(of(&["\x1b", "", "^["])),
            proptest::collection::vec(of(prefixes), 0..3),
            of(&["\n", "\r\n", "^M\n", "\n\n"]),
            proptest::bool::weighted(0.2),
        )
            .prop_map(|(width, gutter, colour, prefixes, ending, quoted)| Self {
                width,
                gutter,
                colour,
                prefixes,
                ending,
                quoted,
            })
    }

    fn apply(&self, text: &str) -> String {
        let paint = |text: &str| self.colour.map_or(text.to_owned(), |it| format!("{it}[31m{text}{it}[0m"));
        // A terminal wraps what it shows, so never inside a colour code or an escape.
        let pieces = |line: &str| match self.width.filter(|_| !line.contains(['\x1b', '\\'])) {
            Some(width) => Vec::from_iter(line.chars()).chunks(width).map(String::from_iter).collect(),
            None => vec![line.to_owned()],
        };
        let lines = text.lines().flat_map(pieces).enumerate().map(|(number, line)| {
            let prefix = self
                .prefixes
                .concat()
                .replace("NN", &format!("{:02}", number % 60))
                .replace('N', &(number * 7).to_string());
            format!("{prefix}{}{}{}", paint(self.gutter), line.replace("Error:", &paint("Error:")), self.ending)
        });
        let text: String = lines.collect();
        if self.quoted { json!({"level": "error", "msg": text}).to_string() } else { text }
    }
}

#[test]
fn colour_gutters_prefixes_wrapping_and_line_ends_change_nothing() {
    let config = Config { cases: 150, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let samples = samples();
    let outcome = TestRunner::new(config).run(&Mangling::any(), |mangling| {
        for (text, expected) in &samples {
            let mangled = mangling.apply(text);
            prop_assert_eq!(&refused(&mangled), expected, "{}", mangled);
            prop_assert_eq!(holders(&mangled), holders(text), "{}", mangled);
        }
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}

#[test]
fn shapes_that_no_sample_has() {
    let (vpc, gateway) = ("vpc-01e41bc8dab831585", "igw-0e385b152822f0d13");
    let mapped = format!(
        "An error occurred (DependencyViolation) when calling the DetachInternetGateway operation: Network {vpc} has some mapped public address(es)."
    );
    let target = format!(
        "Request Target: DELETE https://iaas.us-ashburn-1.oraclecloud.com/20160918/subnets/{SUBNET}\nProvider version: 6"
    );
    let upper = format!("ERROR: THE SUBNET {} REFERENCES THE SERVICE VNIC", SUBNET.to_uppercase());
    for (text, id) in [
        (
            format!(
                "* oci_core_subnet.a: Service error:Conflict. The Subnet {SUBNET} references the service VNIC ocid1.vnic.oc1.iad.b"
            ),
            SUBNET,
        ),
        (
            format!(
                "Error: 409-Conflict\nService: Core Subnet\nError Message: The Subnet {SUBNET} references the VNIC x"
            ),
            SUBNET,
        ),
        (
            format!(
                "Error returned by VirtualNetwork Service. Http Status Code: 409. Error Code: Conflict. Message: The Subnet {SUBNET} references the VNIC"
            ),
            SUBNET,
        ),
        (
            format!("Error: 409-Conflict, The Subnet ocid1.subnet.oc1.iad.aaaa...cygf references the VNIC\n{target}"),
            SUBNET,
        ),
        (format!("> **Error:** The Subnet `{SUBNET}` references the VNIC"), SUBNET),
        (
            format!(
                "Warning: x\nError: creating y\nError: The Subnet {}\\\n{} references the VNIC",
                &SUBNET[..40],
                &SUBNET[40..]
            ),
            SUBNET,
        ),
        (
            format!(
                "{}\n{}",
                json!({"log": format!("The Subnet {}\n", &SUBNET[..40]), "stream": "stderr"}),
                json!({"log": format!("{} references the VNIC\n", &SUBNET[40..])})
            ),
            SUBNET,
        ),
        (upper, SUBNET),
        (format!("ERROR: │ The Subnet {}\nERROR: │ {} references the VNIC", &SUBNET[..40], &SUBNET[40..]), SUBNET),
        (
            format!(
                "2026-01-02T03:04:05.1Z 01E The Subnet {}\n2026-01-02T03:04:05.2Z 01E+{} references the VNIC",
                &SUBNET[..40],
                &SUBNET[40..]
            ),
            SUBNET,
        ),
        (
            format!("[WARNING]: No inventory was parsed\nfatal: [localhost]: '{NETWORK}' is already being used by 'x'"),
            NETWORK,
        ),
        (
            r#"[{"Status": "CREATE_FAILED"}, {"Reason": "resource sg-0123abcd has a dependent object"}]"#.to_owned(),
            "sg-0123abcd",
        ),
        (
            "Error Message: It references the NAT Gateway ocid1.natgateway.oc1.iad.a\nOPC request ID: 1".to_owned(),
            "ocid1.natgateway.oc1.iad.a",
        ),
        (
            format!(
                "Error: Error when reading or editing Network: googleapi: Error 400: The network resource 'https://www.googleapis.com/compute/v1/{NETWORK}' is already being used by 'x', resourceInUseByAnotherResource"
            ),
            NETWORK,
        ),
        (mapped.clone(), vpc),
        (
            format!("$ aws ec2 detach-internet-gateway --internet-gateway-id {gateway} --vpc-id {vpc}\n{mapped}"),
            gateway,
        ),
        (
            format!(
                "Error: deleting EC2 VPC ({vpc}): api error DependencyViolation: The vpc 'vpc-****' has dependencies"
            ),
            vpc,
        ),
        (
            "| MySg | DELETE_FAILED | resource sg-0123abcd has a dependent object (Service: AmazonEC2) |".to_owned(),
            "sg-0123abcd",
        ),
    ] {
        assert_eq!(refused(&text)[0]["id"], id, "{text}");
        assert!(refused(&text)[1].is_null(), "{text}");
    }
    let utf16: Vec<u8> =
        format!("\u{feff}The Subnet {SUBNET} references the VNIC").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(refused(utf16)[0]["id"], SUBNET);
}

#[test]
fn what_is_no_refused_deletion_or_names_none_gives_nothing() {
    let in_use = format!("The disk resource '{NETWORK}' is already being used by 'x'");
    let url = format!("https://iaas.us-ashburn-1.oraclecloud.com/20160918/subnets/{SUBNET}");
    for text in [
        format!("Error: Error creating instance: googleapi: Error 400: {in_use}"),
        format!("Error: Error waiting for instance to create: {in_use}"),
        format!("ERROR: (gcloud.compute.instances.attach-disk) Could not fetch resource:\n - {in_use}"),
        format!("* google_compute_instance.a: Error creating instance: {in_use}"),
        format!("Error: 400-InvalidParameter, {SUBNET} is associated with a different VCN"),
        "It references the NAT Gateway ocid1.natgateway.oc1.iad.aaaaaaaab..xyz.".to_owned(),
        format!("Warning: leaving it, since the Subnet {SUBNET} references the VNIC x"),
        format!(
            "Error: 409-IncorrectState, {SUBNET} is associated with VNIC that is in use\nRequest Target: PUT {url}"
        ),
        format!(
            "ServiceError:\n{{\"code\": \"Conflict\", \"message\": \"{SUBNET} is associated with VNIC that is in use\", \"operation_name\": \"update_subnet\"}}"
        ),
        format!("Error: 404-NotAuthorizedOrNotFound\nRequest Target: DELETE {url}\nProvider version: 6"),
        "Error: deleting EC2 Subnet (subnet-0267e5c0728e48577): UnauthorizedOperation".to_owned(),
    ] {
        assert_eq!(read_log(text.as_bytes(), &IDS).unwrap(), Default::default(), "{text}");
    }
    for id in [
        "ocid1.subnet.oc1.iad.aaaa...cygf",
        "ocid1.subnet.oc1.iad.xxx",
        "ocid1.subnet.oc1.iad.aa****",
        "<id>",
        "ocid1.subnet.oc1.iad.[id]",
        "ocid1.subnet.oc1.iad.aaaaaaaa**b",
        "ocid1.subnet.oc1.iad.aa…",
    ] {
        let log = read_log(format!("Error: The Subnet {id} references the VNIC {SUBNET}").as_bytes(), &IDS).unwrap();
        assert_eq!((log.refused, log.unnamed_refusal), (vec![], true), "{id}");
    }
}

#[test]
fn a_masked_project_gives_nothing() {
    for project in ["[MASKED]", "***", "PROJECT_ID", "$PROJECT", "xxx"] {
        assert_eq!(
            refused(format!("'projects/{project}/global/networks/net' is already being used by 'x'")),
            json!([])
        );
    }
}

#[test]
fn a_refusal_is_found_wherever_it_falls_among_the_batches_of_a_long_log() {
    let refusal = |number: usize| format!("Error: resource sg-{number:017x} has a dependent object\n");
    let log: String = (0..9000).map(|number| refusal(number) + &"x".repeat(number % 97) + "\n").collect();
    assert_eq!(read_log(log.as_bytes(), &IDS).unwrap().refused.len(), 9000);

    let one_line = io::repeat(b'a').take(3 << 20).chain(io::Cursor::new(refusal(1)));
    assert_eq!(read_log(one_line, &IDS).unwrap().refused.len(), 1);
    let too_many: String = (0..10_001).map(refusal).collect();
    assert!(read_log(too_many.as_bytes(), &IDS).unwrap_err().to_string().contains("limit of 10,000"));
}
