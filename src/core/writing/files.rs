//! Writing files whole or not at all.

use std::fs::{File, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};
use tempfile::{Builder, NamedTempFile, TempDir};

/// Temporary names start with a dot, which no dataset or run name does.
const TEMPORARY: &str = ".tmp";

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn staged(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<NamedTempFile> {
    let mut file = Builder::new()
        .prefix(TEMPORARY)
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(folder_of(path))?;
    fill(&mut file)?;
    file.as_file().sync_all()?;
    Ok(file)
}

pub fn fill_file(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let write = || anyhow::Ok(staged(path, fill)?.persist(path).map(drop)?);
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Leaves an existing file as it is, and then returns false.
pub fn fill_file_once(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<bool> {
    let write = || anyhow::Ok(staged(path, fill)?.persist_noclobber(path).map(|_| true)?);
    write()
        .or_else(|error| if path.is_file() { Ok(false) } else { Err(error) })
        .with_context(|| format!("cannot write {}", path.display()))
}

pub fn write_file(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    fill_file(path, |file| Ok(file.write_all(bytes.as_ref())?))
}

/// As [`fill_file_once`].
pub fn write_file_once(path: &Path, bytes: impl AsRef<[u8]>) -> Result<bool> {
    fill_file_once(path, |file| Ok(file.write_all(bytes.as_ref())?))
}

pub fn make_folder(path: &Path) -> Result<()> {
    std::fs::create_dir_all(path).with_context(|| format!("cannot write {}", path.display()))
}

/// Fills a temporary folder and then gives it its name. Returns false if that name is taken.
pub fn write_folder(path: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<bool> {
    let write = || {
        std::fs::create_dir_all(folder_of(path))?;
        let folder: TempDir = Builder::new().prefix(TEMPORARY).tempdir_in(folder_of(path))?;
        fill(folder.path())?;
        match std::fs::rename(&folder, path) {
            Ok(()) => anyhow::Ok(File::open(folder_of(path))?.sync_all().map(|()| true)?),
            Err(_) if path.is_dir() => Ok(false),
            Err(error) => Err(error.into()),
        }
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_complete_file_wins_and_a_failed_folder_leaves_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("result");
        write_file_once(&path, "first").unwrap();
        write_file_once(&path, "second").unwrap();
        assert_eq!(std::fs::read_to_string(&path).unwrap(), "first");
        assert!(write_folder(&folder.path().join("run"), |_| anyhow::bail!("full")).is_err());
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
}
