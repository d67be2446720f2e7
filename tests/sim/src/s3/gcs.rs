//! Cloud Storage's XML API, which is S3's with bearer tokens and generations.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use md5::{Digest, Md5};

use super::{Bucket, Error, Object, listing};
use crate::settings::Settings;
use crate::wire::{Request, Response, percent_decode};

pub(crate) const GCS_PREFIX: &str = "/gcs/";

pub(crate) struct Gcs {
    pub now: Timestamp,
    settings: Settings,
    buckets: BTreeMap<String, Bucket>,
    /// By `bucket/name`.
    generations: BTreeMap<String, i64>,
    latest_generation: i64,
}

impl Gcs {
    pub(crate) fn new(settings: Settings) -> Self {
        let (buckets, generations) = Default::default();
        Self { now: Timestamp::UNIX_EPOCH, settings, buckets, generations, latest_generation: 0 }
    }

    pub(crate) fn keys(&self) -> Vec<String> {
        self.generations.keys().cloned().collect()
    }

    /// Takes `bucket/name`.
    pub(crate) fn has(&self, path: &str) -> bool {
        self.generations.contains_key(path)
    }

    pub(crate) fn serve(&mut self, request: &Request, authenticated: bool) -> Response {
        if !authenticated {
            return Error::new(401, "AuthenticationRequired", "Authentication required.").into();
        }
        self.try_serve(request).unwrap_or_else(Response::from)
    }

    fn try_serve(&mut self, request: &Request) -> Result<Response, Error> {
        let path = percent_decode(request.path.strip_prefix(GCS_PREFIX).unwrap_or_default());
        let (name, key) = path.split_once('/').unwrap_or((&path, ""));
        if self.settings.buckets.as_ref().is_some_and(|buckets| !buckets.iter().any(|bucket| bucket == name)) {
            return Err(Error::new(404, "NoSuchBucket", "The specified bucket does not exist."));
        }
        let bucket = self.buckets.entry(name.into()).or_default();
        let generation = self.generations.get(&path).copied().unwrap_or_default();
        if request.header("x-goog-if-generation-match").is_some_and(|wanted| wanted.parse() != Ok(generation)) {
            return Err(Error::precondition_failed());
        }
        match (request.method.as_str(), key) {
            ("GET", "") if request.parameter("list-type") == Some("2") => {
                listing::list(bucket, request, self.settings.page_size.get())
            }
            (_, "") => Err(Error::not_implemented()),
            ("PUT", _) => {
                check_write(bucket, key, self.now)?;
                let etag = format!("\"{}\"", hex::encode(Md5::digest(&request.body)));
                let object = Object { body: request.body.clone(), etag: etag.clone(), modified: self.now };
                bucket.insert(key.into(), object);
                let generation = self.now.as_microsecond().max(self.latest_generation + 1);
                self.latest_generation = generation;
                self.generations.insert(path, generation);
                Ok(Response::empty(200).with("etag", etag).with("x-goog-generation", generation.to_string()))
            }
            ("GET" | "HEAD", _) => {
                Ok(super::get(bucket, key, request)?.with("x-goog-generation", generation.to_string()))
            }
            // Unlike S3, which reports success.
            ("DELETE", _) => {
                bucket.remove(key).ok_or_else(Error::no_such_key)?;
                self.generations.remove(&path);
                Ok(Response::empty(204))
            }
            _ => Err(Error::not_implemented()),
        }
    }
}

fn check_write(bucket: &Bucket, key: &str, now: Timestamp) -> Result<(), Error> {
    if key.len() > 1_024 || key.contains(['\r', '\n']) {
        return Err(Error::new(400, "InvalidObjectName", "The specified object name is not valid."));
    }
    if bucket.get(key).is_some_and(|old| now.duration_since(old.modified) < SignedDuration::from_secs(1)) {
        return Err(Error::new(429, "SlowDown", "The object exceeded the rate limit for object mutation operations."));
    }
    Ok(())
}
