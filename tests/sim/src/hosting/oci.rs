//! Object Storage, Vault's secret bundles, and Notifications.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Value, json};

use super::{Hosting, error};
use crate::json::Fields;
use crate::wire::{Request, Response, percent_decode};
use crate::world::World;

const LARGEST_MESSAGE: usize = 64_000;
const LONGEST_TITLE: usize = 255;

pub(super) fn serves(request: &Request) -> bool {
    request.path == "/n" || ["/n/", "/20190301/", "/20181201/"].iter().any(|prefix| request.path.starts_with(prefix))
}

impl World {
    pub(super) fn serve_oci_hosting(&mut self, request: &Request, body: Value) -> Response {
        let segments: Vec<String> = request.path.split('/').skip(1).map(percent_decode).collect();
        let answer = match (request.method.as_str(), &segments.iter().map(String::as_str).collect::<Vec<_>>()[..]) {
            // The link's token is all the authentication that this one has.
            ("GET", ["20181201", "subscriptions", id, "confirmation"]) if request.parameter("token").is_some() => {
                json!({"subscriptionId": id})
            }
            _ if !self.oci.is_signed(request) => return error(401, "NotAuthenticated"),
            ("GET", ["n"]) => json!("acme"),
            (_, ["n", namespace, "b", bucket, "o", name @ ..]) => {
                return self.hosting.serve_objects(request, namespace, bucket, &name.join("/"));
            }
            ("GET", ["20190301", "secretbundles", id]) if self.hosting.secrets.contains_key(*id) => {
                let content = BASE64_STANDARD.encode(&self.hosting.secrets[*id]);
                json!({"secretId": id, "secretBundleContent": {"contentType": "BASE64", "content": content}})
            }
            ("GET", ["20181201", "topics", id]) => json!({"topicId": id, "name": "alerts"}),
            ("POST", ["20181201", "topics", _, "messages"]) => {
                if request.body.len() > LARGEST_MESSAGE
                    || body.text("body").is_empty()
                    || body.text("title").len() > LONGEST_TITLE
                {
                    return error(400, "InvalidParameter");
                }
                self.chat.messages.push(body);
                json!({"messageId": self.chat.messages.len().to_string()})
            }
            _ => return error(404, "NotAuthorizedOrNotFound"),
        };
        Response::json(200, &answer)
    }
}

impl Hosting {
    fn serve_objects(&mut self, request: &Request, namespace: &str, bucket: &str, name: &str) -> Response {
        if self.settings.buckets.as_ref().is_some_and(|buckets| buckets.iter().all(|known| known != bucket)) {
            return error(404, "BucketNotFound");
        }
        let objects = self.buckets.entry(format!("{namespace}/{bucket}")).or_default();
        match (request.method.as_str(), objects.get(name)) {
            ("GET", _) if name.is_empty() => {
                let [prefix, start] = ["prefix", "start"].map(|name| request.parameter(name).unwrap_or_default());
                let mut names = objects.keys().filter(|name| name.starts_with(prefix) && name.as_str() >= start);
                let page = names.by_ref().take(self.settings.page_size.get().min(1000));
                let page: Vec<Value> = page.map(|name| json!({"name": name})).collect();
                Response::json(200, &json!({"objects": page, "nextStartWith": names.next()}))
            }
            ("PUT", Some(_)) if request.header("if-none-match") == Some("*") => error(412, "IfNoneMatchFailed"),
            ("PUT", _) => {
                objects.insert(name.to_owned(), request.body.clone());
                Response::empty(200)
            }
            ("GET", Some(object)) => Response::new(200, "application/json", object.clone()),
            ("DELETE", Some(_)) => {
                objects.remove(name);
                Response::empty(204)
            }
            _ => error(404, "ObjectNotFound"),
        }
    }
}
