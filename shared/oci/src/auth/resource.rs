//! The resource principal that OCI Functions puts in the environment.

use std::path::Path;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine as _};
use serde::Deserialize;
use unsnag_cloud::{CloudError, Environment};

use super::Signer;
use super::secrets::{problem, read_secret};
use super::signer::{Identity, private_key};

pub(super) const VERSION: &str = "OCI_RESOURCE_PRINCIPAL_VERSION";
const MEND: &str = "A resource principal works only inside an OCI function that is in a dynamic group";

#[derive(Deserialize)]
struct Claims {
    res_tenant: String,
}

pub(super) fn identify(environment: &Environment) -> Result<Identity, CloudError> {
    if environment.get(VERSION) != Some("2.2") {
        return Err(problem(format!("{VERSION} is not 2.2"), MEND));
    }
    let secret = |suffix: &str| {
        let name = format!("OCI_RESOURCE_PRINCIPAL_{suffix}");
        match environment.get(&name) {
            Some(path) if Path::new(path).is_absolute() => read_secret(&name, Path::new(path)).map(Some),
            content => Ok(content.map(str::to_owned)),
        }
    };
    let required =
        |suffix| secret(suffix)?.ok_or_else(|| problem(format!("OCI_RESOURCE_PRINCIPAL_{suffix} is not set"), MEND));
    let token = required("RPST")?;
    let key = private_key(
        &required("PRIVATE_PEM")?,
        secret("PRIVATE_PEM_PASSPHRASE")?.as_deref(),
        "the resource principal's key",
    )?;
    let payload =
        token.split('.').nth(1).and_then(|part| BASE64_URL_SAFE_NO_PAD.decode(part.trim_end_matches('=')).ok());
    let claims: Claims = (payload.and_then(|payload| serde_json::from_slice(&payload).ok()))
        .ok_or_else(|| problem("the resource principal's token names no tenancy", MEND))?;
    let region = environment.get("OCI_RESOURCE_PRINCIPAL_REGION").map(str::to_owned);
    Ok(Identity { signer: Signer::new(key, format!("ST${token}"), MEND), tenancy: claims.res_tenant, region })
}
