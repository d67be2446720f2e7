//! ListObjectsV2.

use base64::prelude::{BASE64_STANDARD, Engine};
use quick_xml::escape::escape;

use super::{Bucket, Error, Object};
use crate::time;
use crate::wire::{Request, Response};

pub(super) fn list(bucket: &Bucket, request: &Request, page_size: usize) -> Result<Response, Error> {
    let invalid = || Error::new(400, "InvalidArgument", "max-keys or the continuation token is incorrect");
    let prefix = request.parameter("prefix").unwrap_or_default();
    let delimiter = request.parameter("delimiter").filter(|delimiter| !delimiter.is_empty());
    let start_after = request.parameter("start-after").unwrap_or_default();
    let limit: usize = request.parameter("max-keys").map_or(Ok(1_000), str::parse).map_err(|_| invalid())?;
    let limit = limit.min(1_000).min(page_size);
    let first = BASE64_STANDARD.decode(request.parameter("continuation-token").unwrap_or_default());
    let first = first.map_err(|_| invalid())?;

    // An entry without an object is a common prefix.
    let mut entries: Vec<(&str, Option<&Object>)> = bucket
        .range(prefix.to_owned()..)
        .take_while(|(key, _)| key.starts_with(prefix))
        .filter(|(key, _)| key.as_str() > start_after && key.as_bytes() >= first.as_slice())
        .map(|(key, object)| match delimiter.and_then(|it| Some(key[prefix.len()..].find(it)? + it.len())) {
            Some(length) => (&key[..prefix.len() + length], None),
            None => (key.as_str(), Some(object)),
        })
        .collect();
    entries.dedup_by_key(|(name, _)| *name);

    let next = entries.get(limit).map(|(name, _)| BASE64_STANDARD.encode(name));
    entries.truncate(limit);
    entries.sort_by_key(|(_, object)| object.is_none());
    let mut content = format!("<KeyCount>{}</KeyCount><IsTruncated>{}</IsTruncated>", entries.len(), next.is_some());
    content.extend(next.map(|token| format!("<NextContinuationToken>{token}</NextContinuationToken>")));
    content.extend(entries.into_iter().map(|(name, object)| entry(&escape(name), object)));
    Ok(super::xml(200, "ListBucketResult", &content))
}

fn entry(name: &str, object: Option<&Object>) -> String {
    match object {
        None => format!("<CommonPrefixes><Prefix>{name}</Prefix></CommonPrefixes>"),
        Some(object) => format!(
            "<Contents><Key>{name}</Key><LastModified>{}</LastModified><ETag>{}</ETag><Size>{}</Size></Contents>",
            time::rfc3339(object.modified),
            escape(&object.etag),
            object.body.len(),
        ),
    }
}
