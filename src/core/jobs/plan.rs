//! Checking a request, and turning it into a run.

use anyhow::{Context, Result, bail, ensure};

use super::launch::{Execution, Launch, check_workers};
use crate::core::experiment::{DeviceChoice, Request, Spec};
use crate::core::models::Arm;
use crate::core::names::check_name;
use crate::core::slurm::SbatchOptions;
use crate::core::store::{Run, Workspace};

/// A request that has been checked, and can start.
pub struct Plan {
    pub spec: Spec,
    /// What the user should know before reading the results.
    pub notes: Vec<String>,
    name: Option<String>,
    launch: Launch,
}

/// Writes nothing.
pub fn plan(workspace: &Workspace, request: &Request) -> Result<Plan> {
    if let Some(name) = &request.name {
        check_name("run", name)?;
        ensure!(!workspace.has_run(name), name_taken(name));
    }
    check_workers(request.workers)?;
    let names = match (&request.datasets[..], workspace.dataset_names()) {
        ([], known) if known.is_empty() => bail!("there are no datasets yet; add one with `roadrisk import`"),
        ([], known) if known.len() > 1 => bail!("choose a dataset with --dataset: {}", known.join(", ")),
        ([], only) => only,
        (chosen, _) => chosen.to_vec(),
    };
    let mut notes = Vec::new();
    let mut spec = Spec::new(request, &names, workspace)?;
    let execution = Execution {
        device: request.device.clone().unwrap_or(DeviceChoice::Auto),
        workers: request.workers,
        slurm: request.slurm.as_deref().map(SbatchOptions::parse).transpose()?,
    };
    let cells = spec.cells.clone();
    let launch = Launch::prepare(workspace, &mut spec, &cells, execution, &mut notes)?;
    if request.twins {
        notes.push(
            "twins raise hit rates with no better ranking; do not compare them with scores on links"
                .to_owned(),
        );
    }
    for other in &spec.other_datasets {
        for (dataset, crashes) in spec.datasets.iter().zip(&other.crashes) {
            if crashes[0] == 0 && dataset.name != other.name {
                notes.push(format!(
                    "`{}` has no crashes before {}, so it teaches the first fits on `{}` nothing",
                    other.name, dataset.crashes[0].validation_from, dataset.name
                ));
            }
        }
    }
    for (index, arm) in spec.arms.iter().enumerate().filter(|(_, arm)| arm.has_predictions()) {
        if spec.cells.iter().any(|cell| cell.arm == index && cell.seed.is_none()) {
            notes.push(format!(
                "`{}` has no seed column, so its verdict takes it to have no randomness; if it has, give several seeds",
                arm.name
            ));
        }
        if spec.arms.iter().any(Arm::is_shuffled) {
            notes.push(format!(
                "`{}` is not run on permuted records, since a file cannot be fitted again",
                arm.name
            ));
        }
    }
    Ok(Plan { spec, notes, name: request.name.clone(), launch })
}

fn name_taken(name: &str) -> String {
    format!("there is already a run named `{name}`; choose another name, or resume it")
}

impl Plan {
    /// An unnamed run is called after its first dataset.
    pub fn start(mut self, workspace: &Workspace) -> Result<Run> {
        self.launch.check_with_scheduler()?;
        for file in self.spec.files_mut() {
            *file = workspace.keep_copy(file.as_ref())?.to_string_lossy().into_owned();
        }
        let run = match &self.name {
            Some(name) => workspace.create_run(name, &self.spec)?.with_context(|| name_taken(name))?,
            None => {
                let stem: String = self.spec.datasets[0].name.chars().take(22).collect();
                let mut tries = (1..).filter_map(|number| {
                    workspace.create_run(&format!("{stem}-{number}"), &self.spec).transpose()
                });
                tries.next().context("no name is free")??
            }
        };
        self.launch.start(workspace, &run).map(|()| run)
    }
}
