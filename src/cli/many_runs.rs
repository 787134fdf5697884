//! Choosing several runs, and tagging, naming and handing on runs.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;

use super::output::{Format, say};
use super::runs;
use crate::core::api;
use crate::core::present::counted;
use crate::core::store::{Destination, Run, RunFilter, RunOrder, Unpacked, Workspace};

#[derive(Args)]
pub struct SomeRuns {
    #[arg(value_name = "NAME", required_unless_present = "filter")]
    names: Vec<String>,
    /// Instead of names, every run that `runs --filter` lists
    #[arg(long, conflicts_with = "names", allow_hyphen_values = true)]
    filter: Option<RunFilter>,
}

impl SomeRuns {
    /// There is at least one, and none is there twice.
    pub fn names(self, workspace: &Workspace) -> Result<Vec<String>> {
        let Some(filter) = self.filter else {
            let mut names = self.names;
            names.sort();
            names.dedup();
            return Ok(names);
        };
        // As from a shell's variable that was not set.
        ensure!(!filter.text.is_empty(), "the filter is empty, and would match every run");
        let runs = api::list_runs(workspace, &filter, RunOrder::Name)?.readable;
        ensure!(!runs.is_empty(), "no run matches `{}`", filter.text);
        Ok(runs.into_iter().map(|overview| overview.run.name).collect())
    }

    pub fn open(self, workspace: &Workspace) -> Result<Vec<Run>> {
        self.names(workspace)?.iter().map(|name| workspace.run(name)).collect()
    }
}

pub fn tag(runs: &[Run], added: &[String], removed: &[String]) -> Result<()> {
    for run in runs {
        run.change_remarks(|remarks| {
            remarks.add_tags(added)?;
            remarks.remove_tags(removed)
        })?;
    }
    say(format!("changed the tags of {}", counted(runs.len(), "run")));
    Ok(())
}

pub fn pack(workspace: &Workspace, run: &Run, out: Option<PathBuf>, force: bool) -> Result<()> {
    super::results::warn_if_provisional(run);
    let destination = Destination { path: out.unwrap_or(format!("{}.zip", run.name).into()), force };
    api::pack(workspace, run, &destination)?;
    say(format!("wrote {}; it holds the crash records too", destination.path.display()));
    Ok(())
}

pub fn unpack(workspace: &Workspace, file: &Path, name: Option<&str>, format: Format) -> Result<()> {
    let Unpacked { run, mut notes } = workspace.unpack(file, name)?;
    for arm in run.spec.arms.iter().filter(|arm| arm.has_python()) {
        notes.extend(arm.files().map(|path| format!("`repeat` and `resume` would run {}", path.display())));
    }
    notes.dedup();
    runs::say_notes(&notes);
    runs::show(&run, format)
}
