//! A profile of `~/.oci/config`, with the command line's `OCI_CLI_*` variables on top.

use ini::{Ini, ParseOption};
use unsnag_cloud::{CloudError, Environment, secret};

use super::Signer;
use super::secrets::{SignIn, problem, read_secret};
use super::signer::{Identity, private_key};

const SET_UP: &str = "Run `oci setup config` or `oci session authenticate`";

/// Whether the variables or the `DEFAULT` profile say whom to sign in as.
pub(super) fn has_default(environment: &Environment) -> bool {
    environment.get("OCI_CLI_PROFILE").is_some() || identify(environment, None, None).is_ok()
}

pub(super) fn identify(
    environment: &Environment,
    name: Option<&str>,
    sign_in: Option<SignIn>,
) -> Result<Identity, CloudError> {
    let path = environment.get("OCI_CLI_CONFIG_FILE").or(environment.get("OCI_CONFIG_FILE")).unwrap_or("~/.oci/config");
    let path = environment.path(path);
    let name = name.or(environment.get("OCI_CLI_PROFILE")).unwrap_or("DEFAULT");
    let file = if path.exists() {
        // Windows paths hold backslashes, which are no escapes.
        let literal = ParseOption { enabled_quote: false, enabled_escape: false, ..ParseOption::default() };
        Ini::load_from_str_opt(&read_secret("the OCI configuration", &path)?, literal).map_err(|error| {
            problem(format!("{} is malformed at line {}", path.display(), error.line), "Correct that line")
        })?
    } else if environment.get("OCI_CLI_TENANCY").is_some() {
        Ini::new()
    } else {
        return Err(problem(format!("no OCI credentials were found in {}", path.display()), SET_UP));
    };
    if name != "DEFAULT" && file.section(Some(name)).is_none() {
        let known = file.sections().flatten().collect::<Vec<_>>().join(", ");
        return Err(problem(format!("{} has no profile {name}", path.display()), &format!("It has: {known}")));
    }

    let in_section = |section: &str, key: &str| {
        let entry = file.section(Some(section))?.iter().find(|(name, _)| name.eq_ignore_ascii_case(key));
        entry.map(|(_, value)| value).filter(|value| !value.is_empty())
    };
    let setting = |key: &str| {
        let variable = format!("OCI_CLI_{}", key.replace("pass_phrase", "passphrase").to_ascii_uppercase());
        environment.get(&variable).or(in_section(name, key)).or(in_section("DEFAULT", key))
    };
    let required = |key: &str| {
        setting(key)
            .ok_or_else(|| problem(format!("the OCI profile {name} in {} has no {key}", path.display()), SET_UP))
    };

    let tenancy = required("tenancy")?.to_owned();
    // Errors quote these.
    let is_secret = |key: &&str| setting(key).is_some_and(|value| environment.is_misplaced(key, value));
    if let Some(key) = ["tenancy", "region", "key_file", "security_token_file"].into_iter().find(is_secret) {
        return Err(problem(secret::refusal(&format!("{key} of the OCI profile {name}")), "Correct it"));
    }
    let key = match setting("key_content") {
        Some(text) => private_key(text, setting("pass_phrase"), "the OCI key content")?,
        None => {
            let path = environment.path(required("key_file")?);
            let source = format!("the OCI key {}", path.display());
            private_key(&read_secret("the OCI key", &path)?, setting("pass_phrase"), &source)?
        }
    };
    // A profile with a user of its own is not turned into a session by a token that it only inherits.
    let has_session = in_section(name, "security_token_file").is_some()
        || setting("user").is_none() && setting("security_token_file").is_some();
    let signer = if sign_in.map_or(has_session, |sign_in| sign_in == SignIn::SecurityToken) {
        let token = read_secret("the OCI session token", &environment.path(required("security_token_file")?))?;
        Signer::new(key, format!("ST${token}"), "The session may have expired: run `oci session authenticate`")
    } else {
        let key_id = format!("{tenancy}/{}/{}", required("user")?, required("fingerprint")?.to_ascii_lowercase());
        let hint =
            "Check that the profile's key, fingerprint, user and tenancy belong together, and this machine's clock";
        Signer::new(key, key_id, hint)
    };
    Ok(Identity { signer, tenancy, region: setting("region").map(str::to_owned) })
}
