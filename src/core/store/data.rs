//! Stored data: datasets, and copies of users' files. Each is in a folder named by its hash, which stays in
//! `data/` while a dataset or a run uses it, and is in the trash otherwise.

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::dataset_files::HASH_LENGTH;
use super::json::{self, Damaged};
use super::trash::{move_to, stamped};
use super::{Workspace, dataset_files, names_in};
use crate::core::dataset::Dataset;
use crate::core::experiment::Spec;
use crate::core::models::Arm;
use crate::core::writing::{write_file, write_folder};

fn hash_of_copy(path: &Path, bytes: &[u8]) -> String {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    blake3::Hasher::new().update(name).update(bytes).finalize().to_hex()[..HASH_LENGTH].to_owned()
}

pub(super) fn is_hash(name: &str) -> bool {
    name.len() == HASH_LENGTH && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn folder_name(copy: &Path) -> Option<String> {
    Some(copy.parent()?.file_name()?.to_string_lossy().into_owned())
}

pub(super) fn hashes_used_by(spec: &Spec) -> Vec<String> {
    let copies = spec.every_arm().flat_map(Arm::files).filter_map(folder_name);
    let others = spec.other_datasets.iter().map(|other| other.hash.clone());
    spec.datasets.iter().map(|dataset| dataset.hash.clone()).chain(others).chain(copies).collect()
}

/// Refuses a stored arm whose files are not as they were kept.
pub fn check_copies(arm: &Arm) -> Result<()> {
    for path in arm.files() {
        let check = || {
            let hash = hash_of_copy(path, &json::read_bytes(path)?);
            ensure!(folder_name(path) == Some(hash), Damaged(path.to_owned()));
            Ok(())
        };
        check().map_err(|error| json::advise(error, "start another run with the same file to repair it"))?;
    }
    Ok(())
}

impl Workspace {
    pub(super) fn data_folder(&self, hash: &str) -> PathBuf {
        self.root.join("data").join(hash)
    }

    fn trashed_data_folder(&self, hash: &str) -> PathBuf {
        self.root.join("trash").join("data").join(hash)
    }

    pub fn load_dataset(&self, hash: &str) -> Result<Dataset> {
        self.read_data(hash, dataset_files::read)
    }

    pub(super) fn read_data<T>(&self, hash: &str, read: fn(&Path, &str) -> Result<T>) -> Result<T> {
        let folder = self.data_folder(hash);
        let trashed = self.trashed_data_folder(hash);
        let is_trashed = !folder.exists() && trashed.exists();
        read(if is_trashed { &trashed } else { &folder }, hash)
            .map_err(|error| json::advise(error, "import the same files with the same options to repair it"))
    }

    /// Returns its hash. It writes over a stored copy that is damaged.
    pub(super) fn store_dataset(&self, dataset: &Dataset) -> Result<String> {
        let hash = dataset_files::hash(dataset)?;
        let folder = self.data_folder(&hash);
        let write = |folder: &Path| dataset_files::write(folder, dataset, &hash);
        if !folder.exists() {
            write_folder(&folder, write)?;
        } else if let Err(error) = dataset_files::check(&folder, &hash) {
            ensure!(error.is::<Damaged>(), error);
            write(&folder)?;
        }
        Ok(hash)
    }

    /// Copies users' files to where they will never change, and puts the copies' paths in place of theirs.
    pub fn keep_copies<'a>(&self, paths: impl Iterator<Item = &'a mut String>) -> Result<()> {
        for path in paths {
            *path = self.keep_copy(path.as_ref())?.to_string_lossy().into_owned();
        }
        Ok(())
    }

    /// It writes over a copy that is damaged.
    fn keep_copy(&self, path: &Path) -> Result<PathBuf> {
        let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        let name = path.file_name().unwrap_or_default();
        let folder = self.data_folder(&hash_of_copy(path, &bytes));
        let write = |folder: &Path| write_file(&folder.join(name), &bytes);
        if !write_folder(&folder, write)? && fs::read(folder.join(name)).ok().as_ref() != Some(&bytes) {
            write(&folder)?;
        }
        Ok(folder.join(name))
    }

    /// Whoever starts to use data calls this after storing what refers to it, in case it was being trashed.
    pub(super) fn bring_back_data(&self, hash: &str) -> Result<()> {
        let folder = self.data_folder(hash);
        let trashed = self.trashed_data_folder(hash);
        if folder.exists() || !trashed.exists() {
            return Ok(());
        }
        // Someone else may bring it back first.
        move_to(&trashed, &folder).or_else(|error| if folder.exists() { Ok(()) } else { Err(error) })
    }

    pub(super) fn bring_back_data_of(&self, spec: &Spec) -> Result<()> {
        hashes_used_by(spec).iter().try_for_each(|hash| self.bring_back_data(hash))
    }

    /// Those of `hashes` that nothing refers to. There are none if a dataset or a run cannot be read, since
    /// it may use any of them.
    fn unused_among(&self, mut hashes: BTreeSet<String>) -> BTreeSet<String> {
        let datasets = self.datasets();
        let is_hidden =
            |list| self.root.join(list).read_dir().is_err_and(|error| error.kind() != ErrorKind::NotFound);
        if !datasets.problems.is_empty() || is_hidden("datasets") || is_hidden("runs") {
            return BTreeSet::new();
        }
        for entry in datasets.readable {
            hashes.remove(&entry.hash);
        }
        for name in self.run_names() {
            if hashes.is_empty() {
                break;
            }
            let Ok(run) = self.run(&name) else { return BTreeSet::new() };
            for hash in hashes_used_by(&run.spec) {
                hashes.remove(&hash);
            }
        }
        hashes
    }

    /// It only makes room, so what cannot be moved stays.
    pub(super) fn trash_unused_data(&self) -> Result<()> {
        // A workspace may share its folder with the user's own `data`.
        let ours = names_in(&self.root.join("data"), "").into_iter().filter(|name| is_hash(name));
        let unused = self.unused_among(ours.collect());
        for hash in &unused {
            let mut trashed = self.trashed_data_folder(hash);
            // An earlier import of the same data may be there.
            if trashed.exists() {
                trashed = self.trashed_data_folder(&stamped(hash));
            }
            let _ = move_to(&self.data_folder(hash), &trashed);
        }
        let still_unused = self.unused_among(unused.clone());
        unused.difference(&still_unused).try_for_each(|hash| self.bring_back_data(hash))
    }
}
