//! OCI Notifications: a password, and the handshake that confirms a subscription.
//!
//! Its messages are signed too, but Oracle does not publish what the signature covers.

use aws_lc_rs::constant_time::verify_slices_are_equal;
use aws_lc_rs::digest::{SHA256, digest};
use base64::prelude::{BASE64_STANDARD, Engine as _};
use http::{HeaderMap, StatusCode};
use serde_json::Value;
use unsnag_cloud::{Environment, Platform, describe_error};
use url::{Position, Url};

use crate::web::{self, Refusal};

const PASSWORD: &str = "UNSNAG_PUSH_PASSWORD";
const USER: &str = "unsnag";
/// The URL is public and guesses are free.
const SHORTEST_PASSWORD: usize = 16;

/// Each is spelt out: a pattern would admit domains that anyone can register.
const REALMS: &str = "oraclecloud.com oraclecloud.eu oraclegovcloud.com oraclegovcloud.uk oraclecloud8.com \
    oraclecloud9.com oraclecloud10.com oraclecloud14.com oraclecloud15.com oraclecloud20.com oraclecloud21.com \
    oraclecloud23.com oraclecloud24.com oraclecloud26.com oraclecloud29.com oraclecloud35.com oraclecloud42.com \
    oraclecloud51.com oraclecloud52.com";

/// The password ends the path, or is in Basic credentials. Those suit a host that logs paths, but never reach a Lambda
/// function URL, which renames the header that asks for them.
pub(super) fn authenticate(
    environment: &Environment,
    in_path: Option<&str>,
    headers: &HeaderMap,
) -> Result<(), Refusal> {
    let password = environment.get(PASSWORD).ok_or_else(Refusal::not_found)?;
    if password.len() < SHORTEST_PASSWORD {
        return Err(Refusal::unavailable(format!("{PASSWORD} needs at least {SHORTEST_PASSWORD} characters")));
    }
    let (given, wanted) = match in_path {
        Some(written) => (written.into(), password.to_owned()),
        None => {
            let basic = web::credentials(headers, "authorization", "Basic").unwrap_or_default();
            (BASE64_STANDARD.decode(basic).unwrap_or_default(), format!("{USER}:{password}"))
        }
    };
    // Digests have one length, so the comparison does not tell the password's.
    let [given, wanted] = [given, wanted.into_bytes()].map(|it| digest(&SHA256, &it));
    verify_slices_are_equal(given.as_ref(), wanted.as_ref())
        .map_err(|_| Refusal::unauthenticated("the user or the password is missing or wrong"))
}

pub(super) fn is_confirmation(headers: &HeaderMap) -> bool {
    web::header(headers, "x-oci-ns-messagetype").is_some_and(|it| it.eq_ignore_ascii_case("SubscriptionConfirmation"))
}

/// The link holds a token, so no error quotes it.
pub(super) async fn confirm(platform: &Platform, headers: &HeaderMap, body: &[u8]) -> Result<(), Refusal> {
    let body: Value = serde_json::from_slice(body).unwrap_or_default();
    let link = web::header(headers, "x-oci-ns-confirmationurl").or(body["ConfirmationURL"].as_str());
    let (link, region) = (link.and_then(checked))
        .ok_or_else(|| Refusal::new(StatusCode::BAD_REQUEST, "the confirmation link is not OCI Notifications'"))?;
    let link = match platform.environment.get("UNSNAG_OCI_ENDPOINT") {
        Some(base) => base.trim_end_matches('/').replace("{region}", &region) + &link[Position::BeforePath..],
        None => link.into(),
    };
    let response = platform.http.get(link).send().await.and_then(|response| response.error_for_status());
    response.map_err(|error| {
        Refusal::unavailable(format!("the subscription was not confirmed: {}", describe_error(&error.without_url())))
    })?;
    tracing::info!(region, "subscription confirmed");
    Ok(())
}

/// The link and its region, if it leads to that one call of that one service.
fn checked(link: &str) -> Option<(Url, String)> {
    let url = Url::parse(link.trim()).ok().filter(|url| url.scheme() == "https")?;
    let host = url.domain().filter(|host| url.authority() == *host)?;
    let is_cell = |label: &str| label.strip_prefix("cell").is_some_and(|number| number.parse::<u8>().is_ok());
    let host = host.split_once('.').filter(|(first, _)| is_cell(first)).map_or(host, |(_, rest)| rest);
    let (region, domain) = host.strip_prefix("notification.")?.split_once('.')?;
    let is_oracles = REALMS.split(' ').any(|realm| realm == domain.strip_prefix("oci.").unwrap_or(domain));
    let confirms = matches!(Vec::from_iter(url.path_segments()?)[..], [_, "subscriptions", _, "confirmation"]);
    let region = region.to_owned();
    (is_oracles && confirms && region.contains('-')).then_some((url, region))
}

#[cfg(test)]
mod tests {
    use super::*;

    const PATH: &str = "/20181201/subscriptions/ocid1.onssubscription.oc1.phx.a/confirmation?token=MDAw==&protocol=X";

    #[test]
    fn only_the_services_own_links_are_followed() {
        for origin in
            ["cell1.notification.us-phoenix-1.oci.oraclecloud.com", "notification.us-phoenix-1.oraclecloud8.com"]
        {
            assert_eq!(checked(&format!("https://{origin}{PATH}")).unwrap().1, "us-phoenix-1");
        }
        for origin in [
            "http://notification.us-phoenix-1.oraclecloud.com",
            "https://notification.us-phoenix-1.oraclecloud.com:8443",
            "https://user@notification.us-phoenix-1.oraclecloud.com",
            "https://notification.us-phoenix-1.oraclecloud.com@example.invalid",
            "https://notification.us-phoenix-1.oraclecloud.com.example.invalid",
            "https://notification.us-phoenix-1.oraclecloud99.com",
            "https://objectstorage.us-phoenix-1.oraclecloud.com",
            "https://notification.a-b.objectstorage.us-phoenix-1.oci.oraclecloud.com",
            "https://notification.us-phoenix-1.oraclecloud.com/elsewhere",
            "https://127.0.0.1",
        ] {
            assert_eq!(checked(&format!("{origin}{PATH}")), None, "{origin}");
        }
    }
}
