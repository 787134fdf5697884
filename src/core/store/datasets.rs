//! Named datasets. A name points at a folder named by its content's hash, which never changes, so
//! replacing a dataset leaves earlier runs whole.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Kind, Workspace, dataset_files, json, names_in};
use crate::core::dataset::Dataset;
use crate::core::experiment::DatasetFacts;
use crate::core::import::{Imported, Report};
use crate::core::names::check_name;
use crate::core::writing::{write_file, write_folder};

/// A dataset's name, the hash of its contents, and its import report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DatasetEntry {
    pub name: String,
    pub hash: String,
    #[serde(flatten)]
    pub report: Report,
}

impl DatasetEntry {
    pub fn facts(&self) -> DatasetFacts {
        let Report { links, coverage, recorded, .. } = &self.report;
        DatasetFacts {
            name: self.name.clone(),
            hash: self.hash.clone(),
            links: *links,
            coverage: coverage.clone(),
            months_only: recorded.months_only,
        }
    }
}

impl Workspace {
    pub fn dataset_names(&self) -> Vec<String> {
        names_in(&self.root.join("datasets"), ".json")
    }

    pub fn datasets(&self) -> Result<Vec<DatasetEntry>> {
        self.dataset_names().iter().map(|name| json::read(&self.dataset_file(name, "json"))).collect()
    }

    pub fn dataset(&self, name: &str) -> Result<DatasetEntry> {
        self.check_exists(Kind::Dataset, name)?;
        json::read(&self.dataset_file(name, "json"))
    }

    pub fn load_dataset(&self, hash: &str) -> Result<Dataset> {
        dataset_files::read(&self.root.join("data").join(hash))
    }

    pub fn rejects_file(&self, name: &str) -> PathBuf {
        self.dataset_file(name, "rejects.csv")
    }

    /// The name is written last, so an interrupted import changes no dataset.
    pub fn save_dataset(&self, name: &str, imported: &Imported) -> Result<DatasetEntry> {
        check_name("dataset", name)?;
        let entry = DatasetEntry {
            name: name.to_owned(),
            hash: dataset_files::hash(&imported.dataset)?,
            report: imported.report.clone(),
        };
        write_folder(&self.root.join("data").join(&entry.hash), |folder| {
            dataset_files::write(folder, &imported.dataset)
        })?;
        std::fs::create_dir_all(self.root.join("datasets"))?;
        write_file(&self.rejects_file(name), &imported.rejects)?;
        write_file(&self.dataset_file(name, "json"), json::encode(&entry)?)?;
        Ok(entry)
    }

    /// Copies a user's file to where it will never change.
    pub fn keep_copy(&self, path: &Path) -> Result<PathBuf> {
        let bytes = std::fs::read(path)?;
        let name = path.file_name().unwrap_or_default();
        let folder = self.root.join("data").join(
            &blake3::Hasher::new().update(name.as_encoded_bytes()).update(&bytes).finalize().to_hex()[..20],
        );
        write_folder(&folder, |folder| write_file(&folder.join(name), bytes))?;
        Ok(folder.join(name))
    }

    pub(super) fn dataset_file(&self, name: &str, ending: &str) -> PathBuf {
        self.root.join("datasets").join(format!("{name}.{ending}"))
    }
}
