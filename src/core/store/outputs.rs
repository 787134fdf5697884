//! Files that the user asks for by name. The workspace remembers each by its hash, so that it can tell its
//! own from the user's, and from one that the user has changed since.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::Workspace;
use crate::core::writing::{fill_file, fill_file_once};

/// Where to write, and whether a file of the user's may be lost.
#[derive(Clone, Debug)]
pub struct Destination {
    pub path: PathBuf,
    pub force: bool,
}

impl Workspace {
    /// Those of one length share a folder, so that a file of another length need not be read.
    fn outputs_of_length(&self, length: u64) -> PathBuf {
        self.root.join("outputs").join(length.to_string())
    }

    fn has_written(&self, path: &Path) -> bool {
        let Some(about) = path.metadata().ok().filter(fs::Metadata::is_file) else { return false };
        let folder = self.outputs_of_length(about.len());
        let hash = || anyhow::Ok(blake3::Hasher::new().update_reader(File::open(path)?)?.finalize());
        // An empty file, as `mktemp` makes, has nothing to lose.
        about.len() == 0
            || (folder.exists() && hash().is_ok_and(|hash| folder.join(hash.to_string()).exists()))
    }

    /// So that a refusal comes before the work.
    pub fn check_destination(&self, Destination { path, force }: &Destination) -> Result<()> {
        ensure!(!path.is_dir(), "{} is a folder; name a file", path.display());
        let is_free = path.symlink_metadata().is_err();
        ensure!(is_free || *force || self.has_written(path), taken(path));
        Ok(())
    }

    pub fn write_output(&self, destination: &Destination, bytes: &[u8]) -> Result<()> {
        self.stream_output(destination, |output| Ok(output.write_all(bytes)?))
    }

    /// For more than should be held at once. A link or a pipe stays what it is, and is written through.
    pub fn stream_output(
        &self,
        destination: &Destination,
        fill: impl FnOnce(&mut dyn Write) -> Result<()>,
    ) -> Result<()> {
        let path = &destination.path;
        let is_free = path.symlink_metadata().is_err();
        self.check_destination(destination)?;
        let mut hasher = blake3::Hasher::new();
        let fill = |file: &mut dyn Write| {
            let mut output = BufWriter::with_capacity(1 << 16, Hashed { file, hasher: &mut hasher });
            fill(&mut output)?;
            Ok(output.flush()?)
        };
        if is_free {
            ensure!(fill_file_once(path, fill)?, taken(path));
        } else if let Some(target) = path.canonicalize().ok().filter(|target| target.is_file()) {
            fill_file(&target, fill)?;
        } else {
            let written = File::create(path).map_err(Into::into).and_then(|mut file| fill(&mut file));
            written.with_context(|| format!("cannot write {}", path.display()))?;
        }
        // If it cannot be remembered, replacing it will take `force`.
        let folder = self.outputs_of_length(hasher.count());
        let _ = fs::create_dir_all(&folder)
            .and_then(|()| File::create(folder.join(hasher.finalize().to_string())));
        Ok(())
    }
}

struct Hashed<'a> {
    file: &'a mut dyn Write,
    hasher: &'a mut blake3::Hasher,
}

impl Write for Hashed<'_> {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        let written = self.file.write(bytes)?;
        self.hasher.update(&bytes[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        self.file.flush()
    }
}

fn taken(path: &Path) -> String {
    format!(
        "{} already exists, and is not as roadrisk wrote it; choose another name, or pass --force to replace it",
        path.display()
    )
}
