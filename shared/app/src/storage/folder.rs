//! A folder as a store. Backups can hold secrets and the journal names every resource, so all of it is its owner's alone.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use object_store::ObjectStore;
use object_store::limit::LimitStore;
use object_store::local::LocalFileSystem;
use unsnag_cloud::{ObjectError, Objects};
use unsnag_engine::Store;

struct Folder {
    root: PathBuf,
    files: Arc<dyn ObjectStore>,
}

/// A folder that exists keeps its own mode, since it may hold more than the store.
pub(super) fn open(path: &Path) -> Result<Store, Box<dyn std::error::Error>> {
    create_private(path)?;
    let root = std::path::absolute(path)?;
    for folder in Store::FOLDERS.iter().map(|name| root.join(name)).filter(|folder| folder.is_dir()) {
        // Another user's store can still be read. A write to it reports this failure.
        let _ = restrict(&folder, 0o700);
    }
    // Each operation under way takes a thread.
    let files = Arc::new(LimitStore::new(LocalFileSystem::new_with_prefix(path)?.with_fsync(true), 16));
    let name = root.display().to_string();
    Ok(Store::over(Folder { root, files }, name))
}

fn create_private(folder: &Path) -> io::Result<()> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

#[cfg(unix)]
fn restrict(path: &Path, mode: u32) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    if path.metadata()?.permissions().mode() & 0o077 == 0 {
        return Ok(());
    }
    std::fs::set_permissions(path, PermissionsExt::from_mode(mode))
}

/// A file in a user's profile inherits that profile's access list.
#[cfg(not(unix))]
fn restrict(_: &Path, _: u32) -> io::Result<()> {
    Ok(())
}

#[async_trait]
impl Objects for Folder {
    /// The library writes with the process's umask, so the folders above the file are closed first.
    async fn create(&self, key: &str, bytes: Vec<u8>) -> Result<bool, ObjectError> {
        let (file, top) = (self.root.join(key), self.root.join(key.split('/').next().unwrap_or_default()));
        create_private(file.parent().unwrap_or(&self.root))?;
        restrict(&top, 0o700).map_err(|error| format!("{} could not be made private: {error}", top.display()))?;
        let created = Objects::create(&self.files, key, bytes).await?;
        match restrict(&file, 0o600) {
            // Another run may have deleted it already.
            Err(error) if created && error.kind() != io::ErrorKind::NotFound => Err(error.into()),
            _ => Ok(created),
        }
    }

    async fn get(&self, key: &str) -> Result<Option<Vec<u8>>, ObjectError> {
        Objects::get(&self.files, key).await
    }

    async fn list(&self, folder: &str) -> Result<Vec<String>, ObjectError> {
        Objects::list(&self.files, folder).await
    }

    async fn delete(&self, key: &str) -> Result<(), ObjectError> {
        Objects::delete(&self.files, key).await
    }
}
