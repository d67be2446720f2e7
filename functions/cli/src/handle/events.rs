//! Reads a file of events in the forms in which the vendors' tools and sinks write them.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;
use serde_json::Value;
use unsnag_cloud::text;

/// Above the largest batch that a function is sent, which is 6 MB. It counts after unzipping.
const LIMIT: u64 = 64 << 20;
const GZIP: [u8; 2] = [0x1f, 0x8b];

/// `-` is standard input. Several values, as in a sink's lines or `gcloud`'s YAML, become one batch.
pub(super) fn read(path: &Path) -> Result<Value, String> {
    let text = text_of(path).map_err(|error| format!("it could not be read: {error}"))?;
    let text = console::strip_ansi_codes(&text);
    let is_yaml = text.trim_start().starts_with("---");
    let values: Result<Vec<Value>, String> = match is_yaml {
        true => yaml_documents(&text),
        false => {
            serde_json::Deserializer::from_str(&text).into_iter().collect::<Result<_, _>>().map_err(|it| it.to_string())
        }
    };
    let mut values =
        values.map_err(|why| format!("it is neither JSON events nor `gcloud logging read`'s YAML: {why}"))?;
    match values.len() {
        0 => Err("it is empty".to_owned()),
        1 if !is_yaml => Ok(values.remove(0)),
        _ => Ok(values.into_iter().flat_map(records).collect()),
    }
}

fn text_of(path: &Path) -> io::Result<String> {
    let source: Box<dyn Read> =
        if path.as_os_str() == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let mut source = BufReader::new(source);
    match source.fill_buf()?.starts_with(&GZIP) {
        true => text::read(MultiGzDecoder::new(source), LIMIT),
        false => text::read(source, LIMIT),
    }
}

/// One at a time, since the parser's limits are for a whole stream. Its errors quote the text, which may be secret.
fn yaml_documents(text: &str) -> Result<Vec<Value>, String> {
    let documents = text.trim_start().trim_start_matches('-').split("\n---").filter(|it| !it.trim().is_empty());
    let parse = |(at, document)| serde_saphyr::from_str(document).map_err(|_| format!("entry {} is not valid", at + 1));
    documents.enumerate().map(parse).collect()
}

/// Files that were joined each bring their own batch.
fn records(mut value: Value) -> Vec<Value> {
    match value.get_mut("Records").map(Value::take).unwrap_or(value) {
        Value::Array(records) => records,
        record => vec![record],
    }
}
