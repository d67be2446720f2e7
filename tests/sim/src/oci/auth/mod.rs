//! Who may call: a user with an API key or a session, a function, or an instance.

pub(super) mod instance;
pub(super) mod keys;
mod signature;

use std::collections::HashMap;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use jiff::Timestamp;
use serde_json::json;

use self::keys::KEY;
use self::signature::Signature;
use super::error::{Error, Result};
use super::{HOME_REGION, Oci};
use crate::time;
use crate::wire::Request;

pub(crate) const CONFIG_FILE: &str = "config";
pub(crate) const KEY_FILE: &str = "key.pem";
pub(crate) const RESOURCE_TOKEN_FILE: &str = "resource-token";
const SESSION_TOKEN_FILE: &str = "session-token";

const USER: &str = "ocid1.user.oc1..sim";
/// Long enough for a test to skip weeks.
const TOKEN_LIFETIME: Duration = Duration::from_hours(24 * 365);

#[derive(Clone)]
pub(super) struct Principal {
    pub id: &'static str,
    pub name: &'static str,
    pub auth_type: &'static str,
    pub key_id: String,
}

impl Principal {
    fn new(id: &'static str, name: &'static str, auth_type: &'static str) -> Self {
        Self { id, name, auth_type, key_id: String::new() }
    }

    fn user() -> Self {
        Self::new(USER, "operator", "natv")
    }

    pub(super) fn pipeline(tenancy: &str) -> Self {
        let id = "ocid1.user.oc1..pipeline";
        Self {
            key_id: format!("{tenancy}/{id}/EXAMPLE-SECRET-KEY-NEVER-LOG"),
            ..Self::new(id, "deploy-pipeline", "natv")
        }
    }
}

#[derive(Default)]
pub(super) struct Tokens {
    /// By key id: whom the token stands for, and the public key that it is bound to.
    valid: HashMap<String, (Principal, Vec<u8>)>,
    issued: u64,
    instance_certificate: Option<instance::Certificate>,
}

impl Oci {
    pub(super) fn authenticate(&self, request: &Request) -> Result<Principal> {
        let signature = Signature::of(request)?;
        let (principal, public_key) = match self.tokens.valid.get(signature.key_id) {
            Some((principal, public_key)) => (principal.clone(), public_key),
            None if signature.key_id == format!("{}/{USER}/{}", self.tenancy, KEY.fingerprint) => {
                (Principal::user(), &KEY.public_der)
            }
            None => return Err(Error::not_authenticated("the key id is unknown or has expired")),
        };
        signature.require_signed("host")?;
        signature.verify(request, public_key, self.now)?;
        Ok(Principal { key_id: signature.key_id.into(), ..principal })
    }

    /// A JWT, since clients read its claims. None of them checks its signature.
    fn issue_token(&mut self, principal: Principal, public_key: Vec<u8>) -> String {
        self.tokens.issued += 1;
        let claims = json!({
            "sub": principal.id,
            "jti": self.tokens.issued.to_string(),
            "iat": self.now.min(Timestamp::now()).as_second(),
            "exp": time::after(self.now.max(Timestamp::now()), TOKEN_LIFETIME).as_second(),
            "tenant": self.tenancy,
            "res_tenant": self.tenancy,
            "res_compartment": self.defaults.compartment,
        });
        let [header, claims] =
            [json!({"alg": "RS256"}), claims].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()));
        let token = format!("{header}.{claims}.EXAMPLE-SECRET-TOKEN-NEVER-LOG-A");
        self.tokens.valid.insert(format!("ST${token}"), (principal, public_key));
        token
    }

    pub(crate) fn expire_tokens(&mut self) {
        self.tokens.valid.clear();
    }

    pub(crate) fn write_credentials(&mut self, folder: &Path) -> io::Result<()> {
        let function = Principal::new("ocid1.fnfunc.oc1.iad.sim", "function", "resource");
        let shared = format!(
            "tenancy={}\nregion={HOME_REGION}\nfingerprint={}\nkey_file={}\n",
            self.tenancy,
            KEY.fingerprint,
            folder.join(KEY_FILE).display()
        );
        let token_file = folder.join(SESSION_TOKEN_FILE);
        let config = format!(
            "[DEFAULT]\nuser={USER}\n{shared}\n[SESSION]\n{shared}security_token_file={}\n",
            token_file.display()
        );
        let files = [
            (CONFIG_FILE, config),
            (KEY_FILE, KEY.private_pem.clone()),
            (SESSION_TOKEN_FILE, self.issue_token(Principal::user(), KEY.public_der.clone())),
            (RESOURCE_TOKEN_FILE, self.issue_token(function, KEY.public_der.clone())),
        ];
        files.iter().try_for_each(|(name, content)| {
            fs::write(folder.join(name), content)?;
            fs::set_permissions(folder.join(name), fs::Permissions::from_mode(0o600))
        })
    }
}
