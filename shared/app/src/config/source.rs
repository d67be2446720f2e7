//! Where the configuration comes from: a file, a variable, a bucket or a parameter.

use std::path::{Path, PathBuf};

use unsnag_cloud::{Environment, Platform, text};
use unsnag_host::{Reference, Vaults};

use crate::{AllVaults, Error, storage};

const DEFAULT_FILE: &str = "unsnag.toml";
const TEXT_VARIABLE: &str = "UNSNAG_CONFIG_TEXT";
const LIMIT: u64 = 4 << 20;

/// A configuration that has been read, and not yet parsed.
pub(crate) struct Source {
    /// For errors, and for `doctor`.
    pub name: String,
    pub text: String,
    /// Relative paths in it start here.
    pub folder: PathBuf,
}

impl Source {
    /// Like [`Self::local`], where the name may also be an object's URL or a reference to a parameter or a secret.
    pub(crate) async fn find(named: Option<&Path>, platform: &Platform) -> Result<Option<Self>, Error> {
        let environment = &platform.environment;
        let name = named.map_or(environment.get("UNSNAG_CONFIG"), Path::to_str).unwrap_or_default().trim();
        let bytes = match Reference::parse(name) {
            Some(reference) => AllVaults.read(platform, reference).await.map(Some).map_err(|error| error.to_string()),
            None if name.contains("://") => storage::read_object(platform, name).await,
            None => return Self::local(named, environment),
        };
        let Some(bytes) = bytes.map_err(|why| unreadable(name, why))? else {
            // A template can set a variable, and cannot write an object.
            let first = Self::of_variable(environment).ok_or_else(|| unreadable(name, "there is no such object"))?;
            return Ok(Some(Self { name: format!("{TEXT_VARIABLE} (there is no {name} yet)"), ..first }));
        };
        let text = text::read(&bytes[..], LIMIT).map_err(|error| unreadable(name, error))?;
        Ok(Some(Self { name: name.to_owned(), text, folder: PathBuf::new() }))
    }

    /// The named file, else `UNSNAG_CONFIG`, else `UNSNAG_CONFIG_TEXT`, else `unsnag.toml` if there is one.
    pub(crate) fn local(named: Option<&Path>, environment: &Environment) -> Result<Option<Self>, Error> {
        let named = named.map(Path::to_owned).or(environment.get("UNSNAG_CONFIG").map(|path| environment.path(path)));
        match (named, Self::of_variable(environment)) {
            (Some(path), _) => Self::of_file(&path).map(Some),
            (None, None) if Path::new(DEFAULT_FILE).exists() => Self::of_file(Path::new(DEFAULT_FILE)).map(Some),
            (None, of_variable) => Ok(of_variable),
        }
    }

    fn of_variable(environment: &Environment) -> Option<Self> {
        let text = environment.get(TEXT_VARIABLE)?.to_owned();
        Some(Self { name: TEXT_VARIABLE.to_owned(), text, folder: PathBuf::new() })
    }

    fn of_file(path: &Path) -> Result<Self, Error> {
        let name = path.display().to_string();
        let text = text::read_file(path, LIMIT).map_err(|error| unreadable(&name, error))?;
        Ok(Self { name, text, folder: path.parent().unwrap_or(path).to_owned() })
    }
}

fn unreadable(name: &str, why: impl std::fmt::Display) -> Error {
    Error::Setup(format!("{name}: the configuration could not be read: {why}"))
}
