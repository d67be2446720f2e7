//! One state file or plan, whichever layout it came in.

use std::collections::HashSet;
use std::io::{self, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde_json::error::Category;

use crate::ids::Grammars;
use crate::instance::{Action, Instance};
use crate::layouts::{File, Holds};

const LIMIT: u64 = 1 << 30;

#[derive(Clone, Debug, PartialEq)]
pub struct Document {
    pub format: Format,
    pub terraform_version: Option<String>,
    /// When a plan was made, as RFC 3339. Terraform says so from version 1.5.
    pub timestamp: Option<String>,
    /// In state, the clouds' resources. In a plan, all that Terraform manages.
    pub instances: Vec<Instance>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    State,
    Plan,
}

/// No variant quotes the file, since any value in it may be a secret.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("it could not be read: {0}")]
    Io(#[from] io::Error),
    #[error("it is empty")]
    Empty,
    #[error("it is a binary plan; turn it into JSON with `terraform show -json PLAN > plan.json`")]
    BinaryPlan,
    #[error("it is a plan that failed, so it cannot be applied; mend its error and plan again")]
    Errored,
    #[error("it is cut off: the JSON ends early, at line {0}")]
    Truncated(usize),
    #[error("it is not JSON (line {0}, column {1})")]
    NotJson(usize, usize),
    #[error("it is JSON, but not Terraform state, nor the output of `terraform show -json`")]
    Foreign,
    #[error("it is encrypted state; give the output of `tofu state pull`")]
    Encrypted,
    #[error("it only names a backend; give the output of `terraform state pull`")]
    BackendStub,
    #[error("it is state of version {0}; versions 3 and 4 are supported")]
    Version(u32),
    #[error("it is larger than the limit of 1 GiB")]
    TooLarge,
}

/// Reads state of version 3 or 4, or `terraform show -json` of a state or plan, one resource at a time.
pub fn read(source: impl Read, grammars: &Grammars) -> Result<Document, Error> {
    let decoded = DecodeReaderBytesBuilder::new().strip_bom(true).utf8_passthru(true).build(source);
    let (mut limited, mut start) = (decoded.take(LIMIT), Vec::new());
    (&mut limited).take(4).read_to_end(&mut start)?;
    match start[..] {
        [] => return Err(Error::Empty),
        [b'P', b'K', 3, 4, ..] => return Err(Error::BinaryPlan),
        [b'[', ..] => return Err(Error::Foreign),
        _ => {}
    }
    let buffered = BufReader::with_capacity(1 << 16, start.chain(&mut limited));
    let file: File = serde_json::from_reader(buffered).map_err(|error| match error.classify() {
        _ if limited.limit() == 0 => Error::TooLarge,
        Category::Io => Error::Io(error.into()),
        Category::Eof => Error::Truncated(error.line()),
        Category::Syntax => Error::NotJson(error.line(), error.column()),
        Category::Data => Error::Foreign,
    })?;
    let terraform_version = file.terraform_version;
    let is_plan = file.planned_values.is_some() || file.resource_changes.is_some();
    let mut planned = HashSet::new();
    let (format, mut instances) = match (file.version, file.format_version) {
        _ if file.errored => return Err(Error::Errored),
        _ if file.encrypted_data.is_some() => return Err(Error::Encrypted),
        (None, Some(_)) if is_plan => {
            let drift = file.resource_drift.unwrap_or_default().0;
            let vanished: HashSet<_> = drift
                .iter()
                .filter(|it| it.actions == [Action::Delete] && !it.address.is_empty())
                .map(|it| &it.address)
                .collect();
            let changes = file.resource_changes.unwrap_or_default().0.into_iter();
            let mut all = Vec::from_iter(changes.map(|it| Instance { vanished: vanished.contains(&it.address), ..it }));
            // A plan with `-target` has no change for the rest of the state, which Terraform still manages.
            planned.extend(all.iter().map(|it| it.address.clone()));
            let prior = file.prior_state.and_then(|state| state.values);
            let prior = prior.map(|it| it.root_module.instances("")).unwrap_or_default();
            all.extend(prior.into_iter().filter(|it| !planned.contains(&it.address)));
            (Format::Plan, all)
        }
        (None, Some(_)) => (Format::State, file.values.map(|it| it.root_module.instances("")).unwrap_or_default()),
        (Some(3), _) if file.backend.is_some() && file.modules.as_ref().is_none_or(|it| it.0.is_empty()) => {
            return Err(Error::BackendStub);
        }
        (Some(3), _) => (Format::State, file.modules.ok_or(Error::Foreign)?.0),
        (Some(4), _) => (Format::State, file.resources.ok_or(Error::Foreign)?.0),
        (Some(version), _) if terraform_version.is_some() => return Err(Error::Version(version)),
        _ => return Err(Error::Foreign),
    };
    instances.retain(|it| it.is_kept(grammars) || format == Format::Plan && planned.contains(&it.address));
    for ids in instances.iter_mut().flat_map(|it| [&mut it.uses, &mut it.will_use]) {
        *ids = ids.iter().filter_map(|text| grammars.parse(text)).map(|it| it.id).collect();
    }
    Ok(Document { format, terraform_version, timestamp: file.timestamp, instances })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn parse(value: serde_json::Value) -> Document {
        read(value.to_string().as_bytes(), &Grammars::new(Vec::new())).unwrap()
    }

    #[test]
    fn version_3_is_nested_and_addressed_as_commands_take_it() {
        let attributes = json!({"name": "web", "default_backend_set_name": "pool", "hostname_names.#": "2",
            "hostname_names.0": "a", "hostname_names.1": "b", "ssl_configuration.#": "1",
            "ssl_configuration.0.certificate_name": "cert", "ssl_configuration.0.protocols.#": "1",
            "ssl_configuration.0.protocols.0": "TLSv1.2"});
        let resources = json!({"oci_load_balancer_listener.web.1": {"type": "oci_load_balancer_listener",
            "primary": {"id": "work-request", "attributes": attributes}}});
        let document = parse(json!({"version": 3, "modules": [{"path": ["root", "a", "b"], "resources": resources}]}));
        let [listener] = document.instances.as_slice() else { panic!("{document:?}") };
        assert_eq!(listener.address, "module.a.module.b.oci_load_balancer_listener.web[1]");
        let expected = json!({"id": "work-request", "name": "web", "default_backend_set_name": "pool",
            "hostname_names": ["a", "b"], "ssl_configuration": [{"certificate_name": "cert", "protocols": ["TLSv1.2"]}]});
        assert_eq!(json!(listener.wanted.0), expected);
    }

    #[test]
    fn version_4_keeps_only_managed_listeners_and_none_of_their_other_attributes() {
        let listener = json!({"default_backend_set_name": "pool", "timeouts": "secret"});
        let document = parse(json!({"version": 4, "resources": [
            {"mode": "managed", "type": "random_password", "name": "db", "instances": [{"attributes": {"id": "secret"}}]},
            {"mode": "data", "type": "l", "name": "seen", "instances": [{"attributes": listener}]},
            {"mode": "managed", "module": "module.edge", "type": "l", "name": "web", "instances": [
                {"index_key": "a b", "status": "tainted", "attributes": listener},
                {"deposed": "00000001", "attributes": listener}]}]}));
        let [listener] = document.instances.as_slice() else { panic!("{document:?}") };
        assert_eq!((listener.address.as_str(), listener.tainted), ("module.edge.l.web[\"a b\"]", true));
        assert!(!format!("{document:?}").contains("secret"));
    }

    #[test]
    fn shown_state_is_read_through_child_modules() {
        let resource = json!({"address": "module.a.l.web", "mode": "managed", "type": "l", "values": {"default_backend_set_name": "p"}});
        let document = parse(
            json!({"format_version": "1.0", "values": {"root_module": {"child_modules": [{"resources": [resource]}]}}}),
        );
        assert_eq!((document.format, document.instances[0].address.as_str()), (Format::State, "module.a.l.web"));
    }

    #[test]
    fn a_partly_unknown_list_in_a_plan_is_not_taken_for_the_whole() {
        let change = json!({"actions": ["update"], "before": {"id": "s"}, "after": {"id": "s", "security_list_ids": ["a", null]},
            "after_unknown": {"security_list_ids": [false, true]}});
        let change =
            json!({"address": "oci_core_subnet.s", "mode": "managed", "type": "oci_core_subnet", "change": change});
        let document = parse(json!({"format_version": "1.2", "resource_changes": [change]}));
        assert_eq!(json!(document.instances[0].wanted.0), json!({"id": "s"}));
    }

    #[test]
    fn powershell_output_reads_like_a_clean_file() {
        let text = "\u{feff}{\"version\": 4,\r\n\"resources\": []}\r\n";
        let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(
            read(utf16.as_slice(), &Grammars::new(Vec::new())).unwrap(),
            parse(json!({"version": 4, "resources": []}))
        );
    }

    #[test]
    fn each_bad_file_is_named_for_what_it_is_and_never_quoted() {
        for (text, cause) in [
            ("", "empty"),
            ("PK\u{3}\u{4}secret", "binary plan"),
            (r#"{"version": 4, "resources": [{"mode": "secret"#, "cut off"),
            ("password = secret", "not JSON"),
            (r#"{"version": "secret"}"#, "not Terraform state"),
            (r#"{"name": "secret"}"#, "not Terraform state"),
            (r#"{"format_version": "1.2", "errored": true, "resource_changes": []}"#, "a plan that failed"),
            (r#"{"encrypted_data": "secret"}"#, "encrypted"),
            (r#"{"version": 3, "backend": {"type": "s3"}}"#, "backend"),
            (r#"{"version": 2, "terraform_version": "0.6.0"}"#, "version 2"),
        ] {
            let error = read(text.as_bytes(), &Grammars::new(Vec::new())).unwrap_err().to_string();
            assert!(error.contains(cause) && !error.contains("secret"), "{text}: {error}");
        }
    }
}
