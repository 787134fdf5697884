//! Removing runs and datasets in a way that can be undone.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::{Workspace, names_in};
use crate::core::names::unknown;
use crate::core::writing::make_folder;

/// What can be removed and restored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Run,
    Dataset,
}

impl Kind {
    pub fn word(self) -> &'static str {
        if self == Self::Run { "run" } else { "dataset" }
    }
}

impl Workspace {
    fn live_path(&self, kind: Kind, name: &str) -> PathBuf {
        if kind == Kind::Run { self.run_folder(name) } else { self.dataset_file(name, "json") }
    }

    pub fn trash_folder(&self, kind: Kind) -> PathBuf {
        self.root.join("trash").join(format!("{}s", kind.word()))
    }

    /// It opens no file, so a damaged one can be removed.
    pub fn check_exists(&self, kind: Kind, name: &str) -> Result<()> {
        if kind == Kind::Run && self.has_run(name) {
            return Ok(());
        }
        let names = if kind == Kind::Run { self.run_names() } else { self.dataset_names() };
        ensure!(
            names.iter().any(|known| known == name),
            unknown(kind.word(), name, names.iter().map(String::as_str))
        );
        Ok(())
    }

    /// It differs between any two that have had this name. `None` if it cannot be read.
    pub fn mark_of(&self, kind: Kind, name: &str) -> Option<String> {
        match kind {
            Kind::Run => Some(self.run(name).ok()?.spec.created.to_string()),
            Kind::Dataset => Some(self.dataset(name).ok()?.hash),
        }
    }

    fn trashed_rejects(&self, entry: &str) -> PathBuf {
        self.root.join("trash").join("rejects").join(format!("{entry}.csv"))
    }

    /// Its data goes too, unless another dataset or run uses that.
    pub fn move_to_trash(&self, kind: Kind, name: &str) -> Result<()> {
        self.check_exists(kind, name)?;
        let entry = stamped(name);
        move_to(&self.live_path(kind, name), &self.trash_folder(kind).join(&entry))?;
        if kind == Kind::Dataset && self.rejects_file(name).exists() {
            move_to(&self.rejects_file(name), &self.trashed_rejects(&entry))?;
        }
        self.trash_unused_data()
    }

    /// Brings back the one with that name that was removed last.
    pub fn restore(&self, kind: Kind, name: &str) -> Result<()> {
        let removed = names_in(&self.trash_folder(kind), "");
        let names = || removed.iter().map(|entry| entry.split('@').next().unwrap_or(entry));
        let latest = names().zip(&removed).rfind(|(known, _)| *known == name);
        let (_, entry) = latest.ok_or_else(|| unknown(&format!("removed {}", kind.word()), name, names()))?;
        let target = self.live_path(kind, name);
        ensure!(!target.exists(), "another {} is named `{name}` now; remove that one first", kind.word());
        move_to(&self.trash_folder(kind).join(entry), &target)?;
        if kind == Kind::Dataset && self.trashed_rejects(entry).exists() {
            move_to(&self.trashed_rejects(entry), &self.rejects_file(name))?;
        }
        // A damaged one gets its data when it is repaired.
        match kind {
            Kind::Run => self.run(name).map_or(Ok(()), |run| self.bring_back_data_of(&run.spec)),
            Kind::Dataset => self.dataset(name).map_or(Ok(()), |entry| self.bring_back_data(&entry.hash)),
        }
    }
}

/// A name for the trash, which sorts after those given earlier.
pub(super) fn stamped(name: &str) -> String {
    format!("{name}@{}", chrono::Utc::now().format("%Y%m%dT%H%M%S%.6f"))
}

pub(super) fn move_to(from: &Path, to: &Path) -> Result<()> {
    make_folder(to.parent().unwrap_or(to))?;
    fs::rename(from, to).with_context(|| format!("cannot move {} to {}", from.display(), to.display()))
}
