//! The variables that point clients at the simulator, and nowhere else.

use std::path::Path;

use crate::{Handle, chat, oci, s3};

/// Whether an inherited variable could give a client real credentials or a real endpoint.
pub fn is_credential_variable(name: &str) -> bool {
    const PREFIXES: [&str; 3] = ["OCI_", "UNSNAG_OCI_", "AWS_"];
    const TERRAFORM_SETTINGS: [&str; 9] = [
        "auth",
        "tenancy_ocid",
        "user_ocid",
        "fingerprint",
        "private_key",
        "private_key_path",
        "private_key_password",
        "config_file_profile",
        "CLIENT_HOST_OVERRIDES",
    ];
    PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || name.strip_prefix("TF_VAR_").is_some_and(|setting| TERRAFORM_SETTINGS.contains(&setting))
}

fn owned<const N: usize>(variables: [(&str, &str); N]) -> Vec<(String, String)> {
    variables.map(|(name, value)| (name.into(), value.into())).into()
}

impl Handle {
    /// Endpoints and throw-away credentials for every client.
    pub fn environment(&self) -> Vec<(String, String)> {
        let url = self.url();
        let config = self.folder().join(oci::CONFIG_FILE).display().to_string();
        let absent = self.folder().join("absent").display().to_string();
        let overrides = oci::TERRAFORM_CLIENTS.map(|client| format!("{client}={url}")).join(";");
        let loopback = "127.0.0.1,localhost,::1";
        owned([
            ("UNSNAG_SIM_URL", url),
            ("UNSNAG_OCI_ENDPOINT", &format!("{url}/regions/{{region}}")),
            ("UNSNAG_SLACK_WEBHOOK", &format!("{url}{}", chat::WEBHOOK_PATH)),
            ("OCI_CONFIG_FILE", &config),
            ("OCI_CLI_CONFIG_FILE", &config),
            ("OCI_CLI_ENDPOINT", url),
            ("OCI_METADATA_BASE_URL", &format!("{url}/opc/v2")),
            ("OCI_SDK_AUTH_CLIENT_REGION_URL", url),
            ("CLIENT_HOST_OVERRIDES", &overrides),
            ("AWS_ACCESS_KEY_ID", s3::ACCESS_KEY_ID),
            ("AWS_SECRET_ACCESS_KEY", s3::SECRET_ACCESS_KEY),
            ("AWS_REGION", s3::REGION),
            ("AWS_DEFAULT_REGION", s3::REGION),
            ("AWS_ENDPOINT_URL", url),
            ("AWS_ALLOW_HTTP", "true"),
            ("AWS_CONFIG_FILE", &absent),
            ("AWS_SHARED_CREDENTIALS_FILE", &absent),
            ("AWS_EC2_METADATA_DISABLED", "true"),
            ("KUBECONFIG", &absent),
            ("SAM_CLI_TELEMETRY", "0"),
            ("CHECKPOINT_DISABLE", "1"),
            ("HTTPS_PROXY", url),
            ("https_proxy", url),
            ("NO_PROXY", loopback),
            ("no_proxy", loopback),
        ])
    }

    /// What OCI Functions gives a function. It holds no endpoint: take those from [`Handle::environment`].
    pub fn resource_principal_environment(&self) -> Vec<(String, String)> {
        let file = |name| self.folder().join(name).display().to_string();
        owned([
            ("OCI_RESOURCE_PRINCIPAL_VERSION", "2.2"),
            ("OCI_RESOURCE_PRINCIPAL_REGION", oci::HOME_REGION),
            ("OCI_RESOURCE_PRINCIPAL_RPST", &file(oci::RESOURCE_TOKEN_FILE)),
            ("OCI_RESOURCE_PRINCIPAL_PRIVATE_PEM", &file(oci::KEY_FILE)),
        ])
    }

    /// What Lambda gives a function, so that it polls for [`Handle::invoke`].
    pub fn lambda_environment(&self) -> Vec<(String, String)> {
        owned([
            ("AWS_LAMBDA_RUNTIME_API", &self.0.address.to_string()),
            ("AWS_LAMBDA_FUNCTION_NAME", "unsnag"),
            ("AWS_LAMBDA_FUNCTION_MEMORY_SIZE", "128"),
            ("AWS_LAMBDA_FUNCTION_VERSION", "$LATEST"),
            ("AWS_LAMBDA_LOG_GROUP_NAME", "/aws/lambda/unsnag"),
            ("AWS_LAMBDA_LOG_STREAM_NAME", "sim"),
        ])
    }

    fn folder(&self) -> &Path {
        let create = || {
            let folder = tempfile::Builder::new().prefix("unsnag-sim-").tempdir()?;
            self.state().world.oci.write_credentials(folder.path())?;
            std::io::Result::Ok(folder)
        };
        self.0.folder.get_or_init(|| create().expect("the temporary directory should be writable")).path()
    }
}
