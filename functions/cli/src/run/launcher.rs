//! What `env` and `timeout` in front of a command ask for, so that it holds for each command that the run starts.

use std::collections::BTreeMap;
use std::time::Duration;

use tokio::process::Command;
use unsnag_cloud::Environment;

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Launcher {
    starts_empty: bool,
    /// One without a value is unset.
    variables: BTreeMap<String, Option<String>>,
    folder: Option<String>,
    /// `timeout` with its options.
    timeout: Vec<String>,
    /// It covers the whole run.
    pub limit: Option<Duration>,
}

impl Launcher {
    /// With the command that is left. A wrapper with an option that is not known here stays part of that.
    pub(super) fn split(mut words: &[String]) -> (Self, &[String]) {
        let mut launcher = Self::default();
        while let Some((program, arguments)) = words.split_first() {
            let mut wider = launcher.clone();
            let rest = match file_name(program) {
                "env" => wider.read_env(arguments),
                "timeout" | "gtimeout" if launcher.timeout.is_empty() => wider.read_timeout(program, arguments),
                _ => None,
            };
            let Some(rest) = rest.filter(|rest| !rest.is_empty()) else { break };
            (launcher, words) = (wider, rest);
        }
        (launcher, words)
    }

    fn read_env<'a>(&mut self, mut words: &'a [String]) -> Option<&'a [String]> {
        while words.first()?.starts_with('-') {
            if let Some(name) = take_option(&mut words, "-u", "--unset") {
                self.variables.insert(name.to_owned(), None);
            } else if self.folder.is_none()
                && let Some(folder) = take_option(&mut words, "-C", "--chdir")
            {
                self.folder = Some(folder.to_owned());
            } else {
                match words.split_off_first()?.as_str() {
                    "-i" | "-" | "--ignore-environment" => (self.starts_empty, self.variables) = (true, [].into()),
                    "--" => break,
                    _ => return None,
                }
            }
        }
        while let Some((name, value)) = words.first()?.split_once('=') {
            self.set(name, value);
            words = &words[1..];
        }
        Some(words)
    }

    fn read_timeout<'a>(&mut self, program: &str, all: &'a [String]) -> Option<&'a [String]> {
        const FLAGS: [&str; 7] = ["--foreground", "-f", "--preserve-status", "-p", "--verbose", "-v", "--"];
        let mut words = all;
        while words.first()?.starts_with('-') {
            let value = take_option(&mut words, "-s", "--signal");
            if value.or_else(|| take_option(&mut words, "-k", "--kill-after")).is_none() {
                words.split_off_first().filter(|flag| FLAGS.contains(&flag.as_str()))?;
            }
        }
        self.timeout = [&[program.to_owned()], &all[..all.len() - words.len()]].concat();
        // Zero turns it off.
        self.limit = Some(duration(words.split_off_first()?)?).filter(|limit| !limit.is_zero());
        Some(words)
    }

    pub(super) fn set(&mut self, name: &str, value: &str) {
        self.variables.insert(name.to_owned(), Some(value.to_owned()));
    }

    /// The variables that the command will see.
    pub(super) fn environment(&self, own: &Environment) -> Environment {
        let inherited = own.iter().filter(|(name, _)| !self.starts_empty && !self.variables.contains_key(*name));
        let set = self.variables.iter().filter_map(|(name, value)| Some((name.as_str(), value.as_deref()?)));
        inherited.chain(set).map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
    }

    /// `time_left` is what remains of the limit.
    pub(super) fn command(&self, program: &str, time_left: Option<Duration>) -> Command {
        let mut command = match self.timeout.split_first().zip(time_left) {
            Some(((timeout, options), left)) => {
                let mut command = Command::new(timeout);
                command.args(options).arg(format!("{:.3}", left.as_secs_f64().max(0.001))).arg(program);
                command
            }
            None => Command::new(program),
        };
        if self.starts_empty {
            command.env_clear();
        }
        for (name, value) in &self.variables {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        if let Some(folder) = &self.folder {
            command.current_dir(folder);
        }
        command
    }
}

pub(super) fn file_name(program: &str) -> &str {
    program.rsplit('/').next().unwrap_or(program)
}

/// Takes `-x VALUE`, `-xVALUE`, `--long VALUE` or `--long=VALUE` off the front.
fn take_option<'a>(words: &mut &'a [String], short: &str, long: &str) -> Option<&'a str> {
    let first = words.first()?;
    let (value, length) = match first == short || first == long {
        true => (words.get(1)?.as_str(), 2),
        false => (first.strip_prefix(short).or_else(|| first.strip_prefix(long)?.strip_prefix('='))?, 1),
    };
    *words = &words[length..];
    Some(value)
}

/// As `timeout` writes it: a number, and perhaps one of `s`, `m`, `h` and `d`.
fn duration(word: &str) -> Option<Duration> {
    let units = [("s", 1.0), ("m", 60.0), ("h", 3600.0), ("d", 86400.0), ("", 1.0)];
    let (number, seconds) = units.iter().find_map(|(unit, seconds)| Some((word.strip_suffix(unit)?, seconds)))?;
    Duration::try_from_secs_f64(number.parse::<f64>().ok()? * seconds).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(line: &str) -> (Launcher, String) {
        let words = shlex::split(line).unwrap();
        let (launcher, rest) = Launcher::split(&words);
        (launcher, rest.join(" "))
    }

    #[test]
    fn wrappers_are_read_in_any_order() {
        let (launcher, rest) = split("/bin/env -u A --chdir=net B=1=2 timeout -k 5 -sINT 1.5m env C= tofu destroy");
        assert_eq!((rest.as_str(), launcher.limit), ("tofu destroy", Some(Duration::from_secs(90))));
        assert_eq!(
            (launcher.timeout.join(" "), launcher.folder.as_deref()),
            ("timeout -k 5 -sINT".into(), Some("net"))
        );
        let own = ["A", "B", "D"].into_iter().map(|name| (name.to_owned(), "own".to_owned())).collect();
        assert_eq!(Vec::from_iter(launcher.environment(&own).iter()), [("B", "1=2"), ("C", ""), ("D", "own")]);
        assert_eq!(Vec::from_iter(split("env A=1 env -i B=2 tofu").0.environment(&own).iter()), [("B", "2")]);
    }

    #[test]
    fn a_wrapper_that_is_not_understood_is_run_as_it_is() {
        for line in ["env", "env A=1", "env -S tofu destroy", "timeout soon tofu", "timeout --new 5 tofu", "timeout 5"]
        {
            assert_eq!(split(line), (Launcher::default(), line.to_owned()));
        }
    }
}
