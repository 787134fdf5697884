//! Named datasets. A name points at a folder named by its content's hash, which never changes, so
//! replacing a dataset leaves earlier runs whole.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Kind, Listing, Workspace, dataset_files, json, names_in};
use crate::core::experiment::{Catalogue, DatasetFacts};
use crate::core::import::{Imported, Report};
use crate::core::names::check_name;
use crate::core::writing::{make_folder, write_file};

/// A dataset's name, the hash of its contents, and its import report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DatasetEntry {
    pub name: String,
    pub hash: String,
    #[serde(flatten)]
    pub report: Report,
}

impl Catalogue for Workspace {
    fn facts(&self, name: &str) -> Result<DatasetFacts> {
        let DatasetEntry { name, hash, report } = self.dataset(name)?;
        Ok(DatasetFacts {
            crash_days: self.read_data(&hash, dataset_files::crash_days)?,
            name,
            hash,
            links: report.links,
            coverage: report.coverage,
            months_only: report.recorded.months_only,
        })
    }

    fn stored_facts(&self, name: &str, hash: &str) -> Result<DatasetFacts> {
        Ok(DatasetFacts::of(&self.load_dataset(hash)?, name, hash))
    }
}

impl Workspace {
    pub fn dataset_names(&self) -> Vec<String> {
        names_in(&self.root.join("datasets"), ".json")
    }

    pub fn datasets(&self) -> Listing<DatasetEntry> {
        self.dataset_names().iter().map(|name| self.read_entry(name)).collect()
    }

    pub fn dataset(&self, name: &str) -> Result<DatasetEntry> {
        self.check_exists(Kind::Dataset, name)?;
        self.read_entry(name)
    }

    fn read_entry(&self, name: &str) -> Result<DatasetEntry> {
        json::read(&self.dataset_file(name, "json"))
            .map_err(|error| json::advise(error, format_args!("import `{name}` again, or remove it")))
    }

    pub fn rejects_file(&self, name: &str) -> PathBuf {
        self.dataset_file(name, "rejects.csv")
    }

    /// The name is written last, so an interrupted import changes no dataset.
    pub fn save_dataset(&self, name: &str, imported: &Imported) -> Result<DatasetEntry> {
        check_name("dataset", name)?;
        let hash = self.store_dataset(&imported.dataset)?;
        let replaces_other_data = self.read_entry(name).is_ok_and(|earlier| earlier.hash != hash);
        let entry = DatasetEntry { name: name.to_owned(), hash, report: imported.report.clone() };
        make_folder(&self.root.join("datasets"))?;
        write_file(&self.rejects_file(name), &imported.rejects)?;
        write_file(&self.dataset_file(name, "json"), json::encode(&entry)?)?;
        self.bring_back_data(&entry.hash)?;
        if replaces_other_data {
            self.trash_unused_data()?;
        }
        Ok(entry)
    }

    pub(super) fn dataset_file(&self, name: &str, ending: &str) -> PathBuf {
        self.root.join("datasets").join(format!("{name}.{ending}"))
    }
}
