//! Refuses a secret on the command line before the parser, an error or a suggested command can repeat it.

use unsnag_app::Error;
use unsnag_cloud::{Environment, secret};

/// Their values are two names with an equals sign between them.
const PAIRS: [&str; 4] = ["--services", "--context", "--security-lists", "--successor"];

/// What follows `--` is another program's, and is never shown.
pub(crate) fn arguments(words: &[String], environment: &Environment) -> Result<(), Error> {
    let mut last_flag = None;
    for word in words.iter().take_while(|word| *word != "--") {
        let is_flag = |text: &str| {
            text.starts_with("--") && text.len() < 30 && text.bytes().all(|it| it.is_ascii_lowercase() || it == b'-')
        };
        let (setting, value) = match word.split_once('=') {
            Some((flag, value)) if is_flag(flag) => (flag, value),
            _ => (last_flag.unwrap_or("an argument"), word.as_str()),
        };
        last_flag = is_flag(word).then_some(word.as_str());
        let parts = if PAIRS.contains(&setting) { 2 } else { 1 };
        if value.splitn(parts, '=').any(|part| environment.is_misplaced(setting, part)) {
            return Err(Error::Usage(secret::refusal(setting)));
        }
    }
    Ok(())
}
