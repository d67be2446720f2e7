//! Users' text on its way in and out.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use jiff::{SignedDuration, Span, SpanRelativeTo};

/// Reads UTF-8, or UTF-16 with a byte order mark, and refuses more than `limit` bytes.
pub fn read(source: impl Read, limit: u64) -> io::Result<String> {
    const PIECE: usize = 64 << 10;
    let mut decoded = DecodeReaderBytesBuilder::new().strip_bom(true).utf8_passthru(true).build(source).take(limit + 1);
    // One buffer that doubles would take three times the limit before it is refused.
    let mut pieces = Vec::new();
    loop {
        let mut piece = Vec::with_capacity(PIECE);
        match (&mut decoded).take(PIECE as u64).read_to_end(&mut piece)? {
            0 if decoded.limit() == 0 => return Err(too_large(limit)),
            0 => break,
            _ => pieces.push(piece),
        }
    }
    String::from_utf8(pieces.concat()).map_err(|_| io::Error::new(io::ErrorKind::InvalidData, "it is not valid UTF-8"))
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

/// An age such as `30d`, `2w` or `12h`.
pub fn age(written: &str) -> Result<SignedDuration, String> {
    let span = written.trim().to_lowercase().parse::<Span>().ok();
    let age = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()).ok());
    age.filter(|age| !age.is_negative())
        .ok_or_else(|| format!("{written:?} is not an age; write it like 12h, 30d or 2w"))
}

/// A length of time as [`age`] reads it.
pub fn exact(age: SignedDuration) -> String {
    match age.as_hours() / 24 {
        days @ 1.. if age == SignedDuration::from_hours(days * 24) => format!("{days}d"),
        _ => format!("{age:#}"),
    }
}

/// A length of time in one unit, rounded down: "5m", "36h", "200d".
pub fn rounded(age: SignedDuration) -> String {
    match age.as_hours() {
        hours @ 48.. => format!("{}d", hours / 24),
        hours @ 1.. => format!("{hours}h"),
        _ => format!("{}m", age.as_mins().max(0)),
    }
}

/// A wait, rounded up: "20 seconds", "10 minutes", "7 days".
pub fn to_wait(period: SignedDuration) -> String {
    let seconds = period.as_secs_f64().max(0.0).ceil() as usize;
    let units = [(86_400, "day"), (3600, "hour"), (60, "minute")];
    let (size, unit) = units.into_iter().find(|(size, _)| seconds >= 2 * size).unwrap_or((1, "second"));
    count(seconds.div_ceil(size), unit)
}

/// ", costing about $8.98 a month", or nothing for what is free.
pub fn money(lead: &str, usd: f64) -> String {
    if usd > 0.0 { format!(", {lead}about ${usd:.2} a month") } else { String::new() }
}

/// Whether a line of advice is a command, which must be neither wrapped nor cut.
pub fn is_command(advice: &str) -> bool {
    let program = advice.split(' ').next().unwrap_or_default();
    ["terraform", "tofu", "kubectl", "oci", "gcloud", "aws"].contains(&program)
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

/// The first whole minute by which the time has come.
pub fn minute_up(time: jiff::Timestamp) -> String {
    minute(time.saturating_add(SignedDuration::from_millis(59_999)).unwrap_or(time))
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
    fn an_age_is_printed_so_that_it_reads_back_the_same() {
        for (written, printed) in [("30d", "30d"), (" 2W ", "14d"), ("36h", "36h"), ("90m", "1h 30m"), ("0s", "0s")] {
            assert_eq!(exact(age(written).unwrap()), printed);
            assert_eq!(age(printed), age(written));
        }
        assert!(["30", "-1d", "1 month", ""].iter().all(|written| age(written).is_err()));
    }

    #[test]
    fn endless_input_is_refused_at_the_limit() {
        assert_eq!(read(io::repeat(b'a'), 1 << 20).unwrap_err().to_string(), "it is larger than the limit of 1 MiB");
    }
}
