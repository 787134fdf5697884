//! The actions that write something. Each runs off the drawing thread, and first checks that its subject
//! is still the one that the user saw.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};

use crate::core::api::{self, Changes};
use crate::core::experiment::Request;
use crate::core::import::{ImportOptions, Progress};
use crate::core::present::Output;
use crate::core::ranking::Ranking;
use crate::core::store::{Destination, Kind, RunIdentity, Workspace};

/// Something in the trash.
#[derive(Clone, Debug, PartialEq)]
pub struct Removed {
    pub kind: Kind,
    pub name: String,
}

pub enum Operation {
    Import {
        name: String,
        options: Box<ImportOptions>,
        progress: Arc<Progress>,
    },
    StartDemo,
    Start(Box<Request>),
    Resume {
        run: RunIdentity,
        changes: Changes,
    },
    Retag {
        run: RunIdentity,
        added: Vec<String>,
        removed: Vec<String>,
    },
    SetNote {
        run: RunIdentity,
        note: String,
    },
    Rename {
        run: RunIdentity,
        name: String,
    },
    Pack {
        run: RunIdentity,
        path: PathBuf,
    },
    /// One that fails does not stop the others. There is at least one.
    Several(Vec<Operation>),
    Cancel(RunIdentity),
    RemoveRun(RunIdentity),
    RemoveDataset {
        name: String,
        hash: String,
    },
    Restore(Removed),
    SaveOutput {
        output: Arc<Output>,
        path: PathBuf,
    },
    SaveRanking {
        dataset: String,
        ranking: Arc<Ranking>,
        path: PathBuf,
    },
}

/// What an operation did.
pub enum Done {
    Imported(String),
    Started {
        run: String,
        notes: Vec<String>,
    },
    Removed(Removed),
    Renamed {
        from: String,
        to: String,
    },
    Several(Vec<Result<Done>>),
    /// With what to tell the user.
    Other(String),
}

impl Operation {
    /// There is at least one.
    pub fn all_of(mut operations: Vec<Self>) -> Self {
        if operations.len() == 1 { operations.remove(0) } else { Self::Several(operations) }
    }

    /// Shown while it runs. Two that read the same do not run at once.
    pub fn doing(&self) -> String {
        match self {
            Self::Import { .. } => "importing".to_owned(),
            Self::StartDemo | Self::Start(_) => "starting".to_owned(),
            Self::Resume { run, .. } => format!("resuming {}", run.name),
            Self::Retag { run, .. } | Self::SetNote { run, .. } => format!("changing {}", run.name),
            Self::Rename { run, .. } => format!("renaming {}", run.name),
            Self::Several(all) => format!("{} and {} more", all[0].doing(), all.len() - 1),
            Self::Cancel(run) => format!("cancelling {}", run.name),
            Self::RemoveRun(run) => format!("removing run {}", run.name),
            Self::RemoveDataset { name, .. } => format!("removing dataset {name}"),
            Self::Restore(removed) => format!("restoring {} {}", removed.kind.word(), removed.name),
            Self::SaveOutput { path, .. } | Self::SaveRanking { path, .. } | Self::Pack { path, .. } => {
                format!("saving {}", path.display())
            }
        }
    }

    pub fn perform(self, workspace: &Workspace) -> Result<Done> {
        match self {
            Self::Import { name, options, progress } => {
                api::import(workspace, &name, &options, &progress)?;
                Ok(Done::Imported(name))
            }
            Self::StartDemo => {
                let mut plan = api::plan_demo(workspace)?;
                plan.notes.insert(0, "the town is simulated".to_owned());
                start(workspace, plan)
            }
            Self::Start(request) => start(workspace, api::plan(workspace, &request)?),
            Self::Resume { run, changes } => {
                let mut said = vec![format!("resumed {}", run.name)];
                said.extend(api::resume(workspace, &mut workspace.run_with(&run)?, changes)?);
                Ok(Done::Other(said.join("; ")))
            }
            Self::Retag { run, added, removed } => {
                workspace.run_with(&run)?.change_remarks(|remarks| {
                    remarks.remove_tags(&removed)?;
                    remarks.add_tags(&added)
                })?;
                Ok(Done::Other(format!("tagged {}", run.name)))
            }
            Self::SetNote { run, note } => {
                workspace.run_with(&run)?.set_note(note)?;
                Ok(Done::Other(format!("changed the note on {}", run.name)))
            }
            Self::Rename { run, name } => {
                workspace.rename_run(&workspace.run_with(&run)?, &name)?;
                Ok(Done::Renamed { from: run.name, to: name })
            }
            Self::Pack { run, path } => {
                api::pack(
                    workspace,
                    &workspace.run_with(&run)?,
                    &Destination { path: path.clone(), force: false },
                )?;
                Ok(Done::Other(format!("wrote {}; it holds the crash records too", path.display())))
            }
            Self::Several(all) => {
                Ok(Done::Several(all.into_iter().map(|one| one.perform(workspace)).collect()))
            }
            Self::Cancel(run) => {
                api::cancel(&workspace.run_with(&run)?)?;
                Ok(Done::Other(format!("cancelled {}; r resumes it", run.name)))
            }
            Self::RemoveRun(run) => remove(workspace, Kind::Run, workspace.run_with(&run)?.name),
            Self::RemoveDataset { name, hash } => {
                ensure!(
                    workspace.dataset(&name)?.hash == hash,
                    "dataset `{name}` has been imported again, and was left as it is"
                );
                remove(workspace, Kind::Dataset, name)
            }
            Self::Restore(Removed { kind, name }) => {
                workspace.restore(kind, &name)?;
                Ok(Done::Other(format!("restored {name}")))
            }
            Self::SaveOutput { output, path } => {
                api::save_output(workspace, &output, &Destination { path: path.clone(), force: false })?;
                Ok(Done::Other(format!("wrote {}", path.display())))
            }
            Self::SaveRanking { dataset, ranking, path } => {
                let destination = Destination { path: path.clone(), force: false };
                api::save_ranking(workspace, &dataset, &ranking, usize::MAX, &destination)?;
                Ok(Done::Other(format!("wrote {}", path.display())))
            }
        }
    }
}

fn start(workspace: &Workspace, plan: api::Plan) -> Result<Done> {
    let notes = plan.notes.clone();
    Ok(Done::Started { run: plan.start(workspace)?.name, notes })
}

fn remove(workspace: &Workspace, kind: Kind, name: String) -> Result<Done> {
    api::remove(workspace, kind, &name)?;
    Ok(Done::Removed(Removed { kind, name }))
}
