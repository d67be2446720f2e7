//! Recognises secrets by their shape, so that one given in the wrong place is never repeated.

use std::borrow::Cow;
use std::path::Path;

use serde_json::Value;

/// Stands where a secret would have been shown.
const HIDDEN: &str = "[hidden]";
pub const IN_PLACE_OF_A_NAME: &str = "[hidden: its variable seems to hold a secret, not a name or a path]";

/// Of Slack, Google, JSON in base64 (a JWT, a key file), EKS, Standard Webhooks, GitHub and GitLab.
const PREFIXES: [&str; 14] = [
    "xoxb-",
    "xoxp-",
    "xoxe",
    "xapp-1-",
    "ya29.",
    "1//",
    "eyJ",
    "ewog",
    "k8s-aws-v1.",
    "whsec_",
    "ghp_",
    "ghs_",
    "github_pat_",
    "glpat-",
];
/// In lower case. The last four are parts of URLs that work for whoever has them.
const MARKS: [&str; 7] = [
    "private key-----",
    "\"private_key\"",
    "client-key-data",
    "hooks.slack.com/",
    "/api/webhooks/",
    "webhook.office.com/",
    "oraclecloud.com/p/",
];
/// The endings of the names of fields and URL parameters that hold secrets.
const FIELDS: [&str; 7] = ["token", "secret", "password", "access_key", "signature", "pass_phrase", "credential"];
const SHORTEST: usize = 12;
/// The flags and keys that take no cluster's id and no resource's name, which can be all hex digits.
const TAKE_NO_ID: &str = "auth aws config from gcp grace key_file kubeconfig markdown mode oci profile region regions \
    report role save service-project service_projects state tenancy terraform";

/// Whether the value of a flag, a key or a variable is a secret, although that setting takes none.
pub fn is_misplaced(setting: &str, value: &str) -> bool {
    let setting = setting.trim_start_matches('-');
    // Its URL is usually pre-authenticated, and only its host is ever shown.
    let is_link = setting == "terraform" && ["https://", "http://"].iter().any(|it| value.trim().starts_with(it));
    if is_link || setting == "external_id" {
        return false;
    }
    let takes_no_id = TAKE_NO_ID.split(' ').any(|it| it == setting) || setting.starts_with(char::is_uppercase);
    let is_secret = |text: &str| looks_secret(text) || takes_no_id && is_hex_key(text);
    // What is on the disk is a path, however random its name.
    let beyond_disk =
        || Path::new(value).ancestors().find(|it| it.exists()).and_then(|it| Path::new(value).strip_prefix(it).ok());
    is_secret(value) && beyond_disk().and_then(Path::to_str).is_none_or(is_secret)
}

/// The first key of a document that holds a misplaced secret.
pub fn find<'a>(setting: &'a str, document: &'a Value, is_misplaced: &dyn Fn(&str, &str) -> bool) -> Option<&'a str> {
    match document {
        Value::String(value) => is_misplaced(setting, value).then_some(setting),
        Value::Array(items) => items.iter().find_map(|item| find(setting, item, is_misplaced)),
        Value::Object(fields) => fields.iter().find_map(|(key, value)| {
            if is_misplaced("", key) { Some("a key's name") } else { find(key, value, is_misplaced) }
        }),
        _ => None,
    }
}

pub fn refusal(setting: &str) -> String {
    format!("{setting} seems to hold a secret where none belongs, so it was neither used nor shown")
}

/// Whether a value that should be a name, a path or a URL holds a key, a token, a password or a webhook's URL.
pub fn looks_secret(value: &str) -> bool {
    let (value, lower) = (value.trim(), value.to_ascii_lowercase());
    MARKS.iter().any(|mark| lower.contains(mark))
        || value.split(|c: char| c.is_whitespace() || "\"'=:".contains(c)).any(has_prefix)
        || has_secret_field(&lower)
        || has_password(&lower)
        || value.split(|c: char| !c.is_ascii_alphanumeric() && c != '+').any(|part| part.len() >= 20 && is_random(part))
        || is_base64_key(value)
}

/// As `openssl rand -hex` prints. Some clusters' ids look the same, so this counts only where no id belongs.
pub fn is_hex_key(value: &str) -> bool {
    value.trim().len() >= 32 && value.trim().bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Text that quotes others, such as a parser's or a server's error, with each word hidden that looks secret.
pub fn redact(text: &str) -> Cow<'_, str> {
    if let Some(start) = text.find("-----BEGIN") {
        return format!("{}{HIDDEN}", redact(&text[..start])).into();
    }
    let ends_word = |c: char| c.is_whitespace() || "\"'`<>(),".contains(c);
    if !text.split(ends_word).any(looks_secret) {
        return text.into();
    }
    let pieces = text.split_inclusive(ends_word).flat_map(|piece| {
        let (word, rest) = piece.split_at(piece.trim_end_matches(|c| ends_word(c) || c == ':' || c == '.').len());
        [if looks_secret(word) { HIDDEN } else { word }, rest]
    });
    pieces.collect()
}

fn has_prefix(word: &str) -> bool {
    word.len() >= SHORTEST && PREFIXES.iter().any(|prefix| word.starts_with(prefix))
}

/// `NAME=VALUE` or `NAME: VALUE`, quoted or not. An ARN's colons set no field.
fn has_secret_field(lower: &str) -> bool {
    if lower.contains("arn:") {
        return false;
    }
    lower.match_indices(['=', ':']).any(|(at, _)| {
        let (name, value) = (lower[..at].trim_end_matches([' ', '"']), &lower[at + 1..]);
        let is_parameter = ["?sig", "&sig", "?key", "&key"].iter().any(|it| name.ends_with(it));
        value.len() >= 4 && (is_parameter || FIELDS.iter().any(|field| name.ends_with(field)))
    })
}

/// `USER:PASSWORD@` in a URL. A password may hold a slash, which URL parsers take for the end of the host.
fn has_password(lower: &str) -> bool {
    let Some((scheme, rest)) = lower.split_once("://") else { return false };
    let Some((user, _)) = rest.rsplit_once('@') else { return false };
    let authority = user.split('/').next().unwrap_or_default();
    let is_port = |it: &str| authority != user && !it.is_empty() && it.bytes().all(|byte| byte.is_ascii_digit());
    match authority.split_once(':') {
        Some((_, after)) => !is_port(after),
        None => authority == user && scheme.starts_with("http"),
    }
}

/// All of it is base64, in either alphabet, perhaps over several lines.
fn is_base64_key(value: &str) -> bool {
    let joined: String = value.lines().map(str::trim).collect();
    let dashes = joined.bytes().filter(|byte| b"-_".contains(byte)).count();
    joined.len() >= 32
        && dashes * 20 <= joined.len()
        && joined.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=-_".contains(&byte))
        && is_random(&joined)
}

/// Random text changes case all the time, where even `ProdEKSClusterAdmin` has words.
fn is_random(text: &str) -> bool {
    // The AWS CDK ends its names with a hash of eight digits.
    let is_hash = |end: &str| end.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'A'..=b'F'));
    if text.len() < 32 && text.get(text.len().saturating_sub(8)..).is_some_and(is_hash) {
        return false;
    }
    let count = |test: fn(&u8) -> bool| text.bytes().filter(test).count();
    let (upper, lower) = (count(u8::is_ascii_uppercase), count(u8::is_ascii_lowercase));
    let words = text.split(|c: char| !c.is_ascii_lowercase()).filter(|word| !word.is_empty()).count();
    (count(u8::is_ascii_digit) > 0 || text.len() >= 40) && words >= 3 && lower * 10 < words * 28 && upper * 4 >= lower
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_known_in_the_forms_that_people_paste() {
        for secret in [
            "-----BEGIN RSA PRIVATE KEY-----\nabc",
            r#"{"type": "authorized_user", "refresh_token": "made-up"}"#,
            "ewogICJ0eXBlIjogInNlcnZpY2VfYWNjb3VudCIK",
            "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY",
            "AWS_SECRET_ACCESS_KEY=made-up",
            "Bearer ya29.EXAMPLE-SECRET",
            "xoxb-EXAMPLE-SECRET",
            "https://hooks.slack.com/services/T0/B0/example",
            "https://chat.googleapis.com/v1/spaces/a/messages?key=example&token=example",
            "https://example.com/workflows/1?sp=run&sig=example",
            "s3://AKIAEXAMPLE:made/up@bucket/prefix",
            "https://made-up@example.com/state",
        ] {
            assert!(looks_secret(secret), "{secret}");
        }
    }

    #[test]
    fn names_ids_and_paths_are_not_secrets() {
        for name in [
            "ocid1.loadbalancer.oc1.iad.aaaaaaaa4k2ojlq7wz3xh5t6ucnmbvd2yfgse7rpi3a5qwl6zk4jxh2tn7mcvbda",
            "arn:aws:iam::111122223333:role/AWSReservedSSO_AdministratorAccess_1a2b3c4d5e6f7a8b",
            "arn:aws:secretsmanager:us-east-1:111122223333:secret:unsnag-aB3dE5",
            "https://sqs.us-east-1.amazonaws.com/111122223333/unsnag-Queue-aB3dE5gH7jK9",
            "https://www.googleapis.com/compute/v1/projects/shop/global/networks/default",
            "oci://journal@acme/prod?region=us-ashburn-1&profile=ops",
            "http://127.0.0.1:4566/v1/projects/-/serviceAccounts/a@b.iam.gserviceaccount.com",
            "MyProdEKSStack-IngressALB-aB3dE5gH7jK9",
            "ProdEKSClusterAdminRole2",
            "DevEksAppApi9EE0221C-0123456789abcdef0123456789abcdef",
            "/Users/Bob/Work/IaC/EKS/ProdUS1/terraform",
            "/var/folders/zz/zyxvpxvq6csfxvn_n0000000000000/T/.tmpA1b2C3/state",
            "a1b2c3d4e5f60718293a4b5c6d7e8f90",
            "k8s-shop-token-service",
        ] {
            assert!(!looks_secret(name), "{name}");
        }
    }

    #[test]
    fn nearly_every_random_key_is_known() {
        let alphabet = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
        let mut state = 1_u64;
        let mut draw = || {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            char::from(alphabet[(state >> 58) as usize])
        };
        let missed = (0..10_000).filter(|_| !looks_secret(&(0..40).map(|_| draw()).collect::<String>())).count();
        assert!(missed < 100, "{missed}");
    }

    #[test]
    fn only_the_secret_words_of_an_error_are_hidden() {
        let error = r#"invalid type: string "xoxb-EXAMPLE-SECRET", at s3://a:b@c/d: expected a list"#;
        assert_eq!(redact(error), r#"invalid type: string "[hidden]", at [hidden]: expected a list"#);
        assert_eq!(redact("no file -----BEGIN PRIVATE KEY-----\nabc"), "no file [hidden]");
    }
}
