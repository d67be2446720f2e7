//! Makes Terragrunt run each unit's `apply` or `destroy` under `unsnag run`.
//!
//! Terragrunt's `--tf-path` overrides a unit's `terraform_binary`, so setting it unasked could run the wrong program
//! on that unit's state. It is replaced only where the user gave it. Otherwise the stand-ins come first on `PATH`.

use std::collections::BTreeSet;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use unsnag_app::SavedClusters;
use unsnag_cloud::Environment;
use unsnag_engine::Report;

use super::launcher::file_name;
use super::program::Program;
use crate::run::program::UNITS;

const PATH_VARIABLES: [&str; 2] = ["TG_TF_PATH", "TERRAGRUNT_TFPATH"];
const PATH_OPTIONS: [&str; 2] = ["tf-path", "terragrunt-tfpath"];

/// The folder in which the units' runs leave their outcomes.
#[derive(Clone)]
pub(super) struct Units(PathBuf);

#[derive(Default, Serialize, Deserialize)]
pub(super) struct UnitOutcome {
    pub report: Report,
    /// They count against the cap of the units that follow.
    pub chains: BTreeSet<String>,
    /// A later unit may manage what these leave, so they are cleared after all units.
    pub clusters: SavedClusters,
}

impl Units {
    /// Set if this run is one unit's.
    pub(super) fn of_parent(environment: &Environment) -> Option<Self> {
        environment.get(UNITS).map(|folder| Self(folder.into()))
    }

    /// Nothing if the program is not Terragrunt.
    pub(super) fn prepare(program: &mut Program, own: &Environment, folder: &Path) -> io::Result<Option<Self>> {
        if !file_name(&program.name).starts_with("terragrunt") {
            return Ok(None);
        }
        let (units, environment) = (Self(folder.join("units")), program.launcher.environment(own));
        fs::create_dir(&units.0)?;
        fs::create_dir(units.plans())?;
        let path = environment.get("PATH").unwrap_or_default();
        let stand_in = |place: &str, binary: &str| {
            let file = folder.join(place).join(file_name(binary));
            fs::create_dir_all(folder.join(place))?;
            fs::write(&file, units.script(binary, path)?)?;
            fs::set_permissions(&file, Permissions::from_mode(0o700))?;
            io::Result::Ok(file.to_string_lossy().into_owned())
        };
        for binary in ["tofu", "terraform"] {
            // Terragrunt chooses between the two by which is there.
            if std::env::split_paths(path).any(|folder| folder.join(binary).is_file()) {
                stand_in("bin", binary)?;
            }
        }
        program.launcher.set("PATH", &format!("{}:{path}", folder.join("bin").display()));
        for variable in PATH_VARIABLES {
            if let Some(binary) = environment.get(variable) {
                program.launcher.set(variable, &stand_in(variable, binary)?);
            }
        }
        let mut words = program.arguments.iter_mut().take_while(|word| *word != "--");
        let is_the_option = |word: &str| word.starts_with('-') && PATH_OPTIONS.contains(&word.trim_start_matches('-'));
        while let Some(word) = words.next() {
            if let Some((option, binary)) = word.split_once('=').filter(|(option, _)| is_the_option(option)) {
                *word = format!("{option}={}", stand_in("option", binary)?);
            } else if let Some(binary) = is_the_option(word).then(|| words.next()).flatten() {
                *binary = stand_in("option", binary)?;
            }
        }
        Ok(Some(units))
    }

    /// unsnag starts where the user started it, so that its own paths mean the same.
    fn script(&self, binary: &str, path: &str) -> io::Result<String> {
        let quote = |text: &str| shlex::try_quote(text).map(String::from).map_err(io::Error::other);
        let quote_path = |path: &Path| quote(&path.to_string_lossy());
        let own = own_arguments(std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()));
        let own = own.iter().map(|word| quote(word)).collect::<io::Result<Vec<_>>>()?.join(" ");
        let (unsnag, start) = (quote_path(&std::env::current_exe()?)?, quote_path(&std::env::current_dir()?)?);
        let (binary, path, units) = (quote(binary)?, quote(path)?, quote_path(&self.0)?);
        Ok(format!(
            r#"#!/bin/sh
export PATH={path}
for word; do
  case $word in
    -*) ;;
    apply | destroy)
      unit=$PWD
      cd {start} || exit
      {UNITS}={units} exec {unsnag} {own} -- env -C "$unit" "PWD=$unit" {binary} "$@" ;;
    *) break ;;
  esac
done
exec {binary} "$@"
"#
        ))
    }

    /// The folder with each unit's plan, as JSON.
    pub(super) fn plans(&self) -> PathBuf {
        self.0.with_file_name("plans")
    }

    /// It appears whole, since other units may be reading the folder.
    pub(super) fn share_plan(&self, json: &str) -> io::Result<()> {
        let name = format!("{}.json", std::process::id());
        fs::copy(json, self.0.with_file_name(&name))?;
        fs::rename(self.0.with_file_name(&name), self.plans().join(&name))
    }

    /// Whether any unit has begun to run under unsnag.
    pub(super) fn any_began(&self) -> bool {
        fs::read_dir(&self.0).is_ok_and(|mut files| files.next().is_some())
    }

    pub(super) fn write(&self, outcome: &UnitOutcome) -> io::Result<()> {
        fs::write(self.0.join(std::process::id().to_string()), serde_json::to_vec(outcome)?)
    }

    /// Oldest first. One that is being written is left out.
    pub(super) fn outcomes(&self) -> Vec<UnitOutcome> {
        let mut files = Vec::from_iter(fs::read_dir(&self.0).into_iter().flatten().flatten());
        files.sort_by_key(|file| file.metadata().and_then(|it| it.modified()).ok());
        files.iter().filter_map(|file| serde_json::from_slice(&fs::read(file.path()).ok()?).ok()).collect()
    }
}

/// Without the command, and without the reports, which only the outer run writes.
fn own_arguments(words: impl Iterator<Item = String>) -> Vec<String> {
    let (mut words, mut kept) = (words.take_while(|word| word != "--"), Vec::new());
    while let Some(word) = words.next() {
        if word == "--markdown" {
            words.next();
        } else if word != "--json" && !word.starts_with("--markdown=") {
            kept.push(word);
        }
    }
    kept
}
