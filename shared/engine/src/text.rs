//! Users' text on its way in and out.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use jiff::SignedDuration;

/// Reads UTF-8, or UTF-16 with a byte order mark, and refuses more than `limit` bytes.
pub fn read(source: impl Read, limit: u64) -> io::Result<String> {
    let mut text = String::new();
    let decoded = DecodeReaderBytesBuilder::new().strip_bom(true).utf8_passthru(true).build(source);
    if decoded.take(limit + 1).read_to_string(&mut text)? as u64 > limit {
        return Err(too_large(limit));
    }
    Ok(text)
}

pub fn read_file(path: &Path, limit: u64) -> io::Result<String> {
    read_opened(File::open(path)?, limit)
}

/// Refuses a file that is too large before it reads any of it.
pub fn read_opened(file: File, limit: u64) -> io::Result<String> {
    if file.metadata()?.len() > limit { Err(too_large(limit)) } else { read(file, limit) }
}

fn too_large(limit: u64) -> io::Error {
    io::Error::other(format!("it is larger than the limit of {} MiB", limit >> 20))
}

/// A length of time from none to a year, such as `90s` or `1h 30m`.
pub fn period(written: &str) -> Result<SignedDuration, String> {
    let period = written.trim().to_lowercase().parse::<SignedDuration>().ok();
    let possible = period.filter(|period| !period.is_negative() && period.as_hours() <= 365 * 24);
    possible.ok_or_else(|| format!("{written:?} is not a period; write it like 0s, 10m or 24h"))
}

/// Spells out control and direction characters, so that text cannot steer a terminal or forge a line.
pub fn printable(text: &str) -> Cow<'_, str> {
    let steers = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(steers) {
        return Cow::Borrowed(text);
    }
    text.chars().map(|c| if steers(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// A command line in which every word stays one word.
pub fn command<S: AsRef<str>>(words: impl IntoIterator<Item = S>) -> String {
    let quote = |word: S| {
        let word = printable(word.as_ref());
        shlex::try_quote(&word).map(Cow::into_owned).unwrap_or_default()
    };
    words.into_iter().map(quote).collect::<Vec<_>>().join(" ")
}

/// "2026-03-04 10:00 UTC".
pub fn minute(time: jiff::Timestamp) -> String {
    time.strftime("%F %R UTC").to_string()
}

/// "1 step", "2 steps".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hostile_name_stays_one_inert_word() {
        let line = command(["oci", "--name", "x'; rm -rf ~ $(id)\n\u{1b}[2J"]);
        assert_eq!(shlex::split(&line).unwrap(), ["oci", "--name", "x'; rm -rf ~ $(id)\\n\\u{1b}[2J"]);
    }

    #[test]
    fn byte_order_marks_and_utf16_read_as_plain_text() {
        assert_eq!(read(&b"\xef\xbb\xbfa=1"[..], 99).unwrap(), "a=1");
        assert_eq!(read(&b"\xff\xfea\0=\x001\0"[..], 99).unwrap(), "a=1");
    }

    #[test]
    fn endless_input_is_refused_at_the_limit() {
        assert_eq!(read(io::repeat(b'a'), 1 << 20).unwrap_err().to_string(), "it is larger than the limit of 1 MiB");
    }
}
