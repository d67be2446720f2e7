//! SQS's SendMessage, Secrets Manager and Parameter Store, in AWS's JSON protocol.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Hosting, Queued, error};
use crate::json::Fields;
use crate::s3::is_signed_for;
use crate::wire::{Request, Response};

const LONGEST_DELAY: u64 = 900;
const LARGEST_MESSAGE: usize = 1 << 20;

pub(super) fn serves(request: &Request) -> bool {
    request.header("x-amz-target").is_some()
}

impl Hosting {
    pub(super) fn serve_aws(&mut self, request: &Request, body: &Value, now: Timestamp) -> Response {
        let (service, version) = match request.header("x-amz-target").unwrap_or_default() {
            "AmazonSQS.SendMessage" => ("sqs", "1.0"),
            "secretsmanager.GetSecretValue" => ("secretsmanager", "1.1"),
            "AmazonSSM.GetParameter" => ("ssm", "1.1"),
            _ => return error(400, "UnknownOperationException"),
        };
        if !is_signed_for(service, request, now) {
            return error(403, "InvalidSignatureException");
        } else if request.header("content-type") != Some(&format!("application/x-amz-json-{version}")) {
            return error(400, "SerializationException");
        }
        let (text, delay_seconds) = (body.text("MessageBody"), body["DelaySeconds"].as_u64().unwrap_or_default());
        let answer = match (service, self.secrets.get(body["SecretId"].as_str().unwrap_or(body.text("Name")))) {
            ("sqs", _) if delay_seconds > LONGEST_DELAY || !(1..=LARGEST_MESSAGE).contains(&text.len()) => {
                return error(400, "InvalidParameterValue");
            }
            ("sqs", _) => {
                self.queue.push(Queued { body: text.to_owned(), delay_seconds, attributes: json!({}) });
                json!({"MessageId": self.queue.len().to_string()})
            }
            ("ssm", Some(secret)) => {
                json!({"Parameter": {"Value": if body["WithDecryption"] == true { secret } else { "AQICAH" }}})
            }
            ("ssm", None) => return error(400, "ParameterNotFound"),
            (_, Some(secret)) => json!({"SecretString": secret}),
            (_, None) => return error(400, "ResourceNotFoundException"),
        };
        Response::json(200, &answer)
    }
}
