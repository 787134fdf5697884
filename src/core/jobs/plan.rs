//! Checking a request, and turning it into a run.

use anyhow::{Context, Result, bail, ensure};

use super::launch::{Execution, devices};
use crate::core::experiment::{AreaFacts, DeviceChoice, Request, Spec};
use crate::core::models::Survey;
use crate::core::names::check_name;
use crate::core::store::{Run, Workspace};

/// A request that has been checked, and can start.
pub struct Plan {
    pub spec: Spec,
    /// What the user should know before reading the results.
    pub notes: Vec<String>,
    name: Option<String>,
    execution: Execution,
}

/// Writes nothing.
pub fn plan(workspace: &Workspace, request: &Request) -> Result<Plan> {
    if let Some(name) = &request.name {
        check_name("run", name)?;
        ensure!(!workspace.has_run(name), name_taken(name));
    }
    let execution = Execution { workers: request.workers, slurm: request.slurm.clone() };
    execution.check()?;
    let names = match (&request.datasets[..], workspace.dataset_names()) {
        ([], known) if known.is_empty() => bail!("there are no datasets yet; add one with `roadrisk import`"),
        ([], known) if known.len() > 1 => bail!("choose a dataset with --dataset: {}", known.join(", ")),
        ([], only) => only,
        (chosen, _) => chosen.to_vec(),
    };
    let datasets =
        names.iter().map(|name| Ok(workspace.dataset(name)?.facts())).collect::<Result<Vec<AreaFacts>>>()?;

    let mut notes = Vec::new();
    let device = match (request.device.unwrap_or(DeviceChoice::Auto), &request.slurm) {
        // The login node's own devices say nothing of the cluster's.
        (DeviceChoice::Auto, Some(options))
            if options
                .iter()
                .any(|option| option.starts_with("--gpus") || option.starts_with("--gres=gpu")) =>
        {
            DeviceChoice::Cuda
        }
        (DeviceChoice::Auto, Some(_)) => DeviceChoice::Cpu,
        (chosen, Some(_)) => chosen,
        (DeviceChoice::Auto, None) => {
            let Survey { gpus, problems } = Survey::take();
            notes.extend(
                problems
                    .first()
                    .filter(|_| !gpus.is_empty())
                    .map(|problem| format!("using the CPU, because {problem}")),
            );
            if problems.is_empty() { DeviceChoice::Cuda } else { DeviceChoice::Cpu }
        }
        (chosen, None) => devices(chosen).map(|_| chosen)?,
    };
    if request.twins {
        notes.push(
            "twins raise hit rates with no better ranking; do not compare them with scores on links"
                .to_owned(),
        );
    }
    Ok(Plan { spec: Spec::new(request, &datasets, device)?, notes, name: request.name.clone(), execution })
}

fn name_taken(name: &str) -> String {
    format!("there is already a run named `{name}`; choose another name, or resume it")
}

impl Plan {
    /// An unnamed run is called after its first dataset.
    pub fn start(mut self, workspace: &Workspace) -> Result<Run> {
        self.execution.check_with_scheduler()?;
        for file in self.spec.arms.iter_mut().flat_map(|arm| arm.files()) {
            *file = workspace.keep_copy(file.as_ref())?.to_string_lossy().into_owned();
        }
        let run = match &self.name {
            Some(name) => workspace.create_run(name, &self.spec)?.with_context(|| name_taken(name))?,
            None => {
                let stem: String = self.spec.areas[0].name.chars().take(22).collect();
                let mut tries = (1..).filter_map(|number| {
                    workspace.create_run(&format!("{stem}-{number}"), &self.spec).transpose()
                });
                tries.next().context("no name is free")??
            }
        };
        self.execution.start(workspace, &run).map(|()| run)
    }
}
