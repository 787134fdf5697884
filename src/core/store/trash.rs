//! Removing runs and datasets in a way that can be undone.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::{Workspace, names_in};
use crate::core::names::unknown;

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
        let names = if kind == Kind::Run { self.run_names() } else { self.dataset_names() };
        ensure!(
            names.iter().any(|known| known == name),
            unknown(kind.word(), name, names.iter().map(String::as_str))
        );
        Ok(())
    }

    /// A dataset's data stays where it is, since runs refer to it.
    pub fn move_to_trash(&self, kind: Kind, name: &str) -> Result<()> {
        self.check_exists(kind, name)?;
        fs::create_dir_all(self.trash_folder(kind))?;
        let stamp = chrono::Utc::now().format("%Y%m%dT%H%M%S%.6f");
        Ok(fs::rename(self.live_path(kind, name), self.trash_folder(kind).join(format!("{name}@{stamp}")))?)
    }

    /// Brings back the one with that name that was removed last.
    pub fn restore(&self, kind: Kind, name: &str) -> Result<()> {
        let removed = names_in(&self.trash_folder(kind), "");
        let names = || removed.iter().map(|entry| entry.split('@').next().unwrap_or(entry));
        let latest = names().zip(&removed).rfind(|(known, _)| *known == name);
        let (_, entry) = latest.ok_or_else(|| unknown(&format!("removed {}", kind.word()), name, names()))?;
        let target = self.live_path(kind, name);
        ensure!(!target.exists(), "another {} is named `{name}` now; remove that one first", kind.word());
        fs::rename(self.trash_folder(kind).join(entry), &target)
            .with_context(|| format!("cannot write {}", target.display()))
    }
}
