//! A run's spec, as it gains seeds or arms, or moves. Each revision is a file that only one writer can make, so of
//! two changes at once neither is lost. `spec.json` is a copy of the latest, and each repairs the other.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::json::{self, Damaged};
use super::{Run, Workspace, names_in};
use crate::core::experiment::Spec;
use crate::core::writing::{write_file, write_file_once};

fn revision_file(folder: &Path, revision: u32) -> PathBuf {
    folder.join("revisions").join(format!("{revision}.json"))
}

impl Workspace {
    fn encode_spec(&self, spec: &Spec) -> Result<String> {
        json::encode(&spec.with_files_in(Path::new("data")))
    }

    pub(super) fn write_first_spec(&self, folder: &Path, spec: &Spec) -> Result<()> {
        let text = self.encode_spec(spec)?;
        write_file(&revision_file(folder, spec.revision), &text)?;
        write_file(&folder.join("spec.json"), text)
    }

    /// The latest revision, with the files of its arms in this workspace.
    pub(super) fn read_spec(&self, folder: &Path) -> Result<Spec> {
        let mut spec: Spec = json::read(&folder.join("spec.json"))?;
        // The copy lags if its writer was killed, or was overtaken.
        while revision_file(folder, spec.revision + 1).exists() {
            let path = revision_file(folder, spec.revision + 1);
            let next: Spec = json::read(&path)?;
            ensure!(next.created == spec.created && next.revision == spec.revision + 1, Damaged(path));
            spec = next;
        }
        ensure!(spec.is_consistent(), Damaged(folder.join("spec.json")));
        Ok(spec.with_files_in(&self.root.join("data")))
    }

    /// Puts back the latest whole copy of a damaged spec. Returns whether there was damage.
    pub fn repair_spec(&self, name: &str) -> Result<bool> {
        let folder = self.run_folder(name);
        if !self.has_run(name) || !self.read_spec(&folder).is_err_and(|error| error.is::<Damaged>()) {
            return Ok(false);
        }
        let current = folder.join("spec.json");
        let numbers = names_in(&folder.join("revisions"), ".json");
        let numbers: Vec<u32> = numbers.iter().filter_map(|number| number.parse().ok()).collect();
        let copies = numbers.iter().map(|&number| revision_file(&folder, number)).chain([current.clone()]);
        let whole = copies.filter_map(|path| json::read::<Spec>(&path).ok()).filter(Spec::is_consistent);
        let latest = whole.max_by_key(|spec| (spec.created, spec.revision)).with_context(|| {
            format!("{}, and there is no whole copy of it; remove the run", Damaged(current.clone()))
        })?;
        for &number in numbers.iter().filter(|&&number| number > latest.revision) {
            let path = revision_file(&folder, number);
            std::fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
        }
        write_file(&current, self.encode_spec(&latest)?)?;
        self.bring_back_data_of(&latest)?;
        Ok(true)
    }
}

impl Run {
    /// Takes in any change to its spec. Returns whether there was one.
    pub fn refresh(&mut self) -> Result<bool> {
        if !revision_file(&self.folder, self.spec.revision + 1).exists() || !self.is_in_place() {
            return Ok(false);
        }
        *self = self.workspace.run_with(&self.identity())?;
        Ok(true)
    }

    /// Stores a spec that was made from its present one. If another change came first it returns false, and
    /// stores nothing.
    pub fn revise(&mut self, mut spec: Spec) -> Result<bool> {
        self.prepare_folder()?;
        spec.revision = self.spec.revision + 1;
        let text = self.workspace.encode_spec(&spec)?;
        if !write_file_once(&revision_file(&self.folder, spec.revision), &text)? {
            return Ok(false);
        }
        self.check_in_place()?;
        write_file(&self.folder.join("spec.json"), text)?;
        self.workspace.bring_back_data_of(&spec)?;
        self.spec = Arc::new(spec);
        Ok(true)
    }
}
