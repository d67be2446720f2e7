//! Throw-away files for Application Default Credentials.

use std::path::Path;
use std::{fs, io};

use serde_json::json;

use super::assertions::AWS_TOKEN_TYPE;
use super::{CLIENT_SECRET, IMPERSONATION_PREFIX, OAUTH_PATH, PRODUCT, REFRESH_TOKEN, STS_PATH};
use crate::gcp::Gcp;
use crate::oci::KEY;

pub(in crate::gcp) const CREDENTIAL_KINDS: [&str; 4] = ["user", "key", "federation", "impersonation"];
pub(in crate::gcp) const KUBECONFIG_FILE: &str = "empty-kubeconfig";

pub(in crate::gcp) fn credential_file(kind: &str) -> String {
    format!("gcp-{kind}.json")
}

impl Gcp {
    pub(crate) fn write_credentials(&self, folder: &Path, url: &str) -> io::Result<()> {
        let (email, token_uri) = (self.account(PRODUCT), format!("{url}{OAUTH_PATH}"));
        let user = json!({
            "type": "authorized_user", "client_id": "unsnag-sim", "client_secret": CLIENT_SECRET,
            "refresh_token": REFRESH_TOKEN, "token_uri": token_uri,
        });
        let key = json!({
            "type": "service_account", "project_id": self.setup.project, "client_email": email,
            "private_key_id": "unsnag-sim", "private_key": KEY.private_pem, "token_uri": token_uri,
        });
        // The verification URL is signed, and never called. Google's libraries insist that it is https.
        let signed_only = url.replacen("http:", "https:", 1);
        let federation = json!({
            "type": "external_account", "audience": self.audience(), "subject_token_type": AWS_TOKEN_TYPE,
            "token_url": format!("{url}{STS_PATH}"),
            "credential_source": {
                "environment_id": "aws1",
                "regional_cred_verification_url": format!("{signed_only}/?Action=GetCallerIdentity&Version=2011-06-15"),
            },
        });
        let mut impersonation = federation.clone();
        impersonation["service_account_impersonation_url"] =
            format!("{url}{IMPERSONATION_PREFIX}{email}:generateAccessToken").into();
        for (kind, content) in CREDENTIAL_KINDS.into_iter().zip([user, key, federation, impersonation]) {
            fs::write(folder.join(credential_file(kind)), content.to_string())?;
        }
        fs::write(folder.join(KUBECONFIG_FILE), "apiVersion: v1\nkind: Config\nclusters: []\ncontexts: []\nusers: []\n")
    }
}
