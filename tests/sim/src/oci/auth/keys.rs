use std::sync::LazyLock;

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::error::Unspecified;
use aws_lc_rs::rsa::{KeyPair, KeySize};
use aws_lc_rs::signature::KeyPair as _;
use md5::{Digest, Md5};

/// One key for every principal and every simulator in the process, because making one is slow.
pub(crate) static KEY: LazyLock<Key> =
    LazyLock::new(|| Key::generate().expect("an RSA key should be possible to make"));

pub(crate) struct Key {
    /// PKCS #8.
    pub private_pem: String,
    /// SubjectPublicKeyInfo.
    pub public_der: Vec<u8>,
    pub fingerprint: String,
}

impl Key {
    fn generate() -> Result<Self, Unspecified> {
        let pair = KeyPair::generate(KeySize::Rsa2048)?;
        let public_der = pair.public_key().as_der()?.as_ref().to_vec();
        let unix_lines = pem::EncodeConfig::new().set_line_ending(pem::LineEnding::LF);
        let private_pem = pem::encode_config(&pem::Pem::new("PRIVATE KEY", pair.as_der()?.as_ref()), unix_lines);
        Ok(Self { private_pem, fingerprint: colon_hex(&Md5::digest(&public_der)), public_der })
    }
}

pub(super) fn colon_hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(":")
}
