//! Instance principals: the metadata service, and the exchange of its certificate for a token.

use aws_lc_rs::digest::{SHA256, digest};
use base64::prelude::{BASE64_STANDARD, Engine};
use rcgen::{CertificateParams, DistinguishedName, DnType, KeyPair};
use serde_json::{Value, json};

use super::Principal;
use super::keys::{KEY, colon_hex};
use super::signature::{Signature, ensure};
use crate::json::Fields;
use crate::oci::error::{Error, Result};
use crate::oci::{HOME_REGION, Oci, ids};
use crate::wire::{Request, Response};

const METADATA: &str = "/opc/v2/";
const EXCHANGE: &str = "/v1/x509";
const INSTANCE: &str = "ocid1.instance.oc1.iad.sim";

#[derive(Clone)]
pub(super) struct Certificate {
    der: Vec<u8>,
    pem: String,
}

impl Certificate {
    fn new(tenancy: &str) -> std::result::Result<Self, rcgen::Error> {
        let mut parameters = CertificateParams::default();
        parameters.distinguished_name = DistinguishedName::new();
        parameters.distinguished_name.push(DnType::CommonName, INSTANCE);
        // Real subjects have several units, and the tenancy is not the first. rcgen keeps one per spelling of the type.
        parameters.distinguished_name.push(DnType::CustomDnType(vec![2, 5, 4, 11]), "opc-certtype:instance");
        parameters.distinguished_name.push(DnType::OrganizationalUnitName, format!("opc-tenant:{tenancy}"));
        let certificate = parameters.self_signed(&KeyPair::from_pem(&KEY.private_pem)?)?;
        Ok(Self { der: certificate.der().to_vec(), pem: certificate.pem() })
    }
}

pub(in crate::oci) fn serves(request: &Request) -> bool {
    request.path.starts_with(METADATA) || request.path == EXCHANGE
}

impl Oci {
    pub(in crate::oci) fn serve_instance_principal(&mut self, request: &Request) -> Result<Response> {
        match (request.method.as_str(), request.path.strip_prefix(METADATA)) {
            ("GET", Some(path)) => {
                ensure(request.header("authorization") == Some("Bearer Oracle"), "metadata needs Bearer Oracle")?;
                self.metadata(path.trim_end_matches('/'))
            }
            ("POST", None) => self.exchange(request),
            _ => Err(Error::usual(405)),
        }
    }

    fn metadata(&mut self, path: &str) -> Result<Response> {
        let region_info = json!({
            "realmKey": "oc1",
            "realmDomainComponent": "oraclecloud.com",
            "regionKey": "IAD",
            "regionIdentifier": HOME_REGION,
        });
        Ok(match path {
            "instance" => {
                let instance = json!({
                    "id": INSTANCE,
                    "compartmentId": self.defaults.compartment,
                    "tenantId": self.tenancy,
                    "region": ids::short_region(HOME_REGION),
                    "canonicalRegionName": HOME_REGION,
                    "regionInfo": region_info,
                });
                Response::json(200, &instance)
            }
            "instance/id" => Response::text(200, INSTANCE),
            "instance/region" => Response::text(200, ids::short_region(HOME_REGION)),
            "instance/canonicalRegionName" => Response::text(200, HOME_REGION),
            "instance/regionInfo" => Response::json(200, &region_info),
            "identity/cert.pem" | "identity/intermediate.pem" => Response::text(200, self.certificate()?.pem),
            "identity/key.pem" => Response::text(200, &KEY.private_pem),
            _ => Response::text(404, "Not Found"),
        })
    }

    fn exchange(&mut self, request: &Request) -> Result<Response> {
        let certificate = self.certificate()?;
        let fingerprint = colon_hex(digest(&SHA256, &certificate.der).as_ref());
        let signature = Signature::of(request)?;
        let key_id = format!("{}/fed-x509-sha256/{fingerprint}", self.tenancy);
        ensure(signature.key_id.eq_ignore_ascii_case(&key_id), "the key id is not the certificate's")?;
        signature.verify(request, &KEY.public_der, self.now)?;

        let body: Value = serde_json::from_slice(&request.body).unwrap_or_default();
        let decode = |text: &str| {
            (BASE64_STANDARD.decode(text).ok().filter(|der| !der.is_empty()))
                .ok_or_else(|| Error::invalid("Certificates and keys are base64, without PEM armour or newlines."))
        };
        let intermediate = body.texts("intermediateCertificates").first().copied().unwrap_or_default();
        for given in [body.text("certificate"), intermediate] {
            ensure(decode(given)? == certificate.der, "a certificate is not the instance's")?;
        }
        let token = self.issue_token(Principal::new(INSTANCE, "instance", "instance"), decode(body.text("publicKey"))?);
        Ok(Response::json(200, &json!({"token": token})))
    }

    fn certificate(&mut self) -> Result<Certificate> {
        let known = self.tokens.instance_certificate.take();
        let certificate = known.map_or_else(|| Certificate::new(&self.tenancy), Ok).map_err(|_| Error::usual(500))?;
        Ok(self.tokens.instance_certificate.insert(certificate).clone())
    }
}
