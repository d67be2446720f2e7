//! As much of S3 as a create-only store uses, addressed by path.

mod error;
mod gcs;
mod listing;
mod signature;

use std::collections::BTreeMap;

use hyper::body::Bytes;
use jiff::Timestamp;
use md5::{Digest, Md5};
use quick_xml::escape::escape;
use serde::Deserialize;

use self::error::Error;
pub(crate) use self::error::refuse;
pub(crate) use self::gcs::{GCS_PREFIX, Gcs};
#[cfg(test)]
pub(crate) use self::signature::sign;
pub(crate) use self::signature::{
    ACCESS_KEY_ID, REGION, SECRET_ACCESS_KEY, canonical_request, is_signed_for, sha256, sign_with,
};
use crate::settings::Settings;
use crate::time;
use crate::wire::{Request, Response, percent_decode};

struct Object {
    body: Bytes,
    etag: String,
    modified: Timestamp,
}

type Bucket = BTreeMap<String, Object>;

pub(crate) struct S3 {
    pub now: Timestamp,
    settings: Settings,
    buckets: BTreeMap<String, Bucket>,
}

impl S3 {
    pub(crate) fn new(settings: Settings) -> Self {
        Self { now: Timestamp::UNIX_EPOCH, settings, buckets: BTreeMap::new() }
    }

    pub(crate) fn keys(&self) -> Vec<String> {
        self.buckets.iter().flat_map(|(name, bucket)| bucket.keys().map(move |key| format!("{name}/{key}"))).collect()
    }

    pub(crate) fn has(&self, bucket: &str, key: &str) -> bool {
        self.buckets.get(bucket).is_some_and(|bucket| bucket.contains_key(key))
    }

    pub(crate) fn serve(&mut self, request: &Request) -> Response {
        self.try_serve(request).unwrap_or_else(Response::from)
    }

    fn try_serve(&mut self, request: &Request) -> Result<Response, Error> {
        signature::verify("s3", request, self.now)?;
        let path = percent_decode(request.path.trim_start_matches('/'));
        let (name, key) = path.split_once('/').unwrap_or((&path, ""));
        if self.settings.buckets.as_ref().is_some_and(|buckets| !buckets.iter().any(|bucket| bucket == name)) {
            return Err(Error::new(404, "NoSuchBucket", "The specified bucket does not exist"));
        }
        let bucket = self.buckets.entry(name.into()).or_default();
        match (request.method.as_str(), key) {
            ("GET", "") if request.parameter("list-type") == Some("2") => {
                listing::list(bucket, request, self.settings.page_size.get())
            }
            ("POST", "") if request.parameter("delete").is_some() => delete_many(bucket, request),
            ("HEAD", "") => Ok(Response::empty(200)),
            (_, "") => Err(Error::not_implemented()),
            ("PUT", _) => put(bucket, key, request, self.now),
            ("GET" | "HEAD", _) => get(bucket, key, request),
            ("DELETE", _) => {
                check_if_match(bucket.get(key), request)?;
                bucket.remove(key);
                Ok(Response::empty(204))
            }
            _ => Err(Error::not_implemented()),
        }
    }
}

fn put(bucket: &mut Bucket, key: &str, request: &Request, now: Timestamp) -> Result<Response, Error> {
    if key.len() > 1_024 {
        return Err(Error::new(400, "KeyTooLongError", "Your key is too long"));
    }
    match request.header("if-none-match") {
        Some("*") if bucket.contains_key(key) => return Err(Error::precondition_failed()),
        Some("*") | None => check_if_match(bucket.get(key), request)?,
        Some(_) => return Err(Error::not_implemented()),
    }
    let etag = format!("\"{}\"", hex::encode(Md5::digest(&request.body)));
    bucket.insert(key.into(), Object { body: request.body.clone(), etag: etag.clone(), modified: now });
    Ok(Response::empty(200).with("etag", etag))
}

fn get(bucket: &Bucket, key: &str, request: &Request) -> Result<Response, Error> {
    let object = bucket.get(key).ok_or_else(Error::no_such_key)?;
    check_if_match(Some(object), request)?;
    if request.header("range").is_some() {
        return Err(Error::not_implemented());
    }
    Ok(Response::new(200, "application/octet-stream", object.body.clone())
        .with("content-length", object.body.len().to_string())
        .with("etag", &object.etag)
        .with("last-modified", time::http_date(object.modified)))
}

fn check_if_match(object: Option<&Object>, request: &Request) -> Result<(), Error> {
    match (request.header("if-match"), object) {
        (Some(_), None) => Err(Error::no_such_key()),
        (Some(wanted), Some(object)) if wanted != "*" && wanted != object.etag => Err(Error::precondition_failed()),
        _ => Ok(()),
    }
}

fn delete_many(bucket: &mut Bucket, request: &Request) -> Result<Response, Error> {
    #[derive(Deserialize)]
    struct Delete {
        #[serde(rename = "Object")]
        objects: Vec<Named>,
    }
    #[derive(Deserialize)]
    struct Named {
        #[serde(rename = "Key")]
        key: String,
    }

    let delete = quick_xml::de::from_reader::<_, Delete>(request.body.as_ref())
        .ok()
        .filter(|delete| delete.objects.len() <= 1_000)
        .ok_or(Error::new(400, "MalformedXML", "The XML you provided was not well-formed or did not validate"))?;
    let mut deleted = String::new();
    for Named { key } in delete.objects {
        bucket.remove(&key);
        deleted += &format!("<Deleted><Key>{}</Key></Deleted>", escape(&key));
    }
    Ok(xml(200, "DeleteResult", &deleted))
}

fn xml(status: u16, root: &str, content: &str) -> Response {
    Response::new(
        status,
        "application/xml",
        format!(r#"<?xml version="1.0" encoding="UTF-8"?><{root}>{content}</{root}>"#),
    )
}
