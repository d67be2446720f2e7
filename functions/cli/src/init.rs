//! `unsnag init`.

use std::io::Write;
use std::path::Path;

use serde_json::json;
use unsnag_app::{Error, Request};
use unsnag_engine::Report;

use crate::terminal::Terminal;

const EXAMPLE: &str = "#[[scope]]\n#gcp = \"PROJECT\"\n";

pub(crate) fn run(named: Option<&Path>, request: &Request, terminal: &Terminal) -> Result<Report, Error> {
    request.check_scopes()?;
    // TOML writes strings, and lists of them, as JSON does.
    let list = |key: &str, values: &[String]| {
        if values.is_empty() { String::new() } else { format!("{key} = {}\n", json!(values)) }
    };
    let profile = request.profile.as_ref().map(|name| format!("profile = {}\n", json!(name))).unwrap_or_default();
    let oci = request
        .oci
        .iter()
        .map(|id| format!("[[scope]]\noci = {}\n{}{profile}", json!(id), list("regions", &request.regions)));
    let shared = list("service_projects", &request.service_projects);
    let gcp = request.gcp.iter().map(|id| format!("[[scope]]\ngcp = {}\n{shared}", json!(id)));
    let role = request.role.as_ref().map(|arn| format!("role = {}\n", json!(arn))).unwrap_or_default();
    let organization = if request.aws_organization { "aws_organization = true\n" } else { "" };
    let all = (request.aws_organization && request.aws.is_empty()).then_some("all");
    let regions = request.aws.iter().map(String::as_str).chain(all);
    let aws = regions.map(|region| format!("[[scope]]\naws = {}\n{organization}{profile}{role}", json!(region)));
    let scopes = oci.chain(gcp).chain(aws).collect::<Vec<_>>().join("\n");

    let path = named.unwrap_or(Path::new("unsnag.toml"));
    let text = [include_str!("unsnag.toml"), if scopes.is_empty() { EXAMPLE } else { &scopes }].concat();
    let written = std::fs::File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes()));
    written.map_err(|error| Error::Setup(format!("{} was not written: {error}", path.display())))?;
    terminal.say(&format!("Wrote {}, in report mode. Next: unsnag doctor", path.display()));
    Ok(Report::default())
}
