//! Checking a request, and turning it into a run.

use anyhow::{Context, Result, bail, ensure};
use chrono::Utc;

use super::launch::{Execution, Launch, check_workers};
use crate::core::experiment::{DeviceChoice, Request, Spec, VERSION};
use crate::core::models::Arm;
use crate::core::names::check_name;
use crate::core::slurm::SbatchOptions;
use crate::core::store::{Remarks, Run, Workspace, check_copies};

/// A request that has been checked, and can start.
pub struct Plan {
    pub spec: Spec,
    /// What the user should know before reading the results.
    pub notes: Vec<String>,
    request: Request,
    launch: Launch,
}

const ON_END_VARIABLE: &str = "ROADRISK_ON_END";

fn check_request(workspace: &Workspace, request: &Request) -> Result<()> {
    if let Some(name) = &request.name {
        check_name("run", name)?;
        ensure!(!workspace.has_run(name), name_taken(name));
    }
    Remarks::default().add_tags(&request.tags)?;
    check_workers(request.workers)
}

/// Writes nothing.
pub fn plan(workspace: &Workspace, request: &Request) -> Result<Plan> {
    check_request(workspace, request)?;
    let names = match (&request.datasets[..], workspace.dataset_names()) {
        ([], known) if known.is_empty() => bail!("there are no datasets yet; add one with `roadrisk import`"),
        ([], known) if known.len() > 1 => bail!("choose a dataset with --dataset: {}", known.join(", ")),
        ([], only) => only,
        (chosen, _) => chosen.to_vec(),
    };
    plan_spec(workspace, Spec::new(request, &names, workspace)?, request)
}

/// The same fits on the same data and files, as a new run. `request` says only where, and what it is called.
pub fn plan_repeat(workspace: &Workspace, run: &Run, request: &Request) -> Result<Plan> {
    check_request(workspace, request)?;
    run.spec.every_arm().try_for_each(check_copies)?;
    let spec = Spec {
        program_version: VERSION.to_owned(),
        created: Utc::now(),
        revision: 0,
        ..Spec::clone(&run.spec)
    };
    let request = Request { device: request.device.clone().or(Some(spec.device.kind())), ..request.clone() };
    plan_spec(workspace, spec, &request)
}

fn plan_spec(workspace: &Workspace, mut spec: Spec, request: &Request) -> Result<Plan> {
    let mut notes = Vec::new();
    let execution = Execution {
        device: request.device.clone().unwrap_or(DeviceChoice::Auto),
        workers: request.workers,
        slurm: request.slurm.as_deref().map(SbatchOptions::parse).transpose()?,
    };
    let cells = spec.cells.clone();
    let launch = Launch::prepare(workspace, &mut spec, &cells, execution, &mut notes)?;
    if spec.twins {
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
    Ok(Plan { spec, notes, request: request.clone(), launch })
}

fn name_taken(name: &str) -> String {
    format!("there is already a run named `{name}`; choose another name, or resume it")
}

impl Plan {
    /// An unnamed run is called after its first dataset.
    pub fn start(mut self, workspace: &Workspace) -> Result<Run> {
        self.launch.check_with_scheduler()?;
        workspace.keep_copies(self.spec.files_mut())?;
        let Request { name, tags, note, on_end, .. } = self.request;
        let run = match &name {
            Some(name) => workspace.create_run(name, &self.spec)?.with_context(|| name_taken(name))?,
            None => {
                let stem: String = self.spec.datasets[0].name.chars().take(22).collect();
                let mut tries = (1..).filter_map(|number| {
                    workspace.create_run(&format!("{stem}-{number}"), &self.spec).transpose()
                });
                tries.next().context("no name is free")??
            }
        };
        run.change_remarks(|remarks| {
            remarks.note = note.unwrap_or_default();
            remarks.add_tags(&tags)
        })?;
        if let Some(command) = on_end.or(std::env::var(ON_END_VARIABLE).ok()) {
            run.set_on_end(&command)?;
        }
        self.launch.start(workspace, &run).map(|()| run)
    }
}
