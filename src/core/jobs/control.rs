//! Resuming, moving, and cancelling runs.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::launch::{Execution, Launch, check_workers};
use crate::core::experiment::{DeviceChoice, Spec};
use crate::core::slurm::{SbatchOptions, Topic};
use crate::core::store::{BEAT, JobState, Run, Workspace};

const LONGEST_WAIT_TO_STOP: Duration = Duration::from_secs(60);

/// What a resume changes. What is left unset stays as it was.
#[derive(Clone, Debug, Default)]
pub struct Changes {
    /// The number of seeds in all.
    pub seeds: Option<usize>,
    pub device: Option<DeviceChoice>,
    pub workers: Option<usize>,
    pub place: Option<Place>,
}

/// Where a run's workers start. Slurm comes with options for `sbatch`.
#[derive(Clone, Debug)]
pub enum Place {
    ThisHost,
    /// With options for `sbatch`, which go over those that the run last had.
    Slurm(Vec<String>),
}

/// Runs the cells that have no result, and returns notes for the user. A run that is going is left
/// alone, unless it gains seeds or is to go on elsewhere.
pub fn resume(workspace: &Workspace, run: &mut Run, changes: Changes) -> Result<Vec<String>> {
    check_workers(changes.workers)?;
    let mut spec = Spec::clone(&run.spec);
    if let Some(seeds) = changes.seeds {
        spec = spec.with_seeds(seeds)?;
    }
    let has_grown = spec != *run.spec;
    let mut cells = run.cells_left();
    let has_fits_done = spec.cells[..run.spec.cells.len()].iter().filter(|cell| cell.is_trained()).count()
        > cells.iter().filter(|cell| cell.is_trained()).count();
    cells.extend(&spec.cells[run.spec.cells.len()..]);
    if cells.is_empty() {
        if has_grown {
            run.replace_spec(spec)?;
        }
        return Ok(Vec::new());
    }

    let execution = execution_after(run, changes)?;
    let changes_place = execution.slurm != options_in_use(run)?;
    let is_going = is_going(run);
    if is_going && !has_grown && !changes_place && execution.device == run.spec.device {
        return Ok(Vec::new());
    }
    let mut notes = Vec::new();
    let mut launch = Launch::prepare(workspace, &mut spec, &cells, execution, &mut notes)?;
    let is_moving = changes_place || spec.device != run.spec.device;
    if is_going && !has_grown && !is_moving {
        return Ok(notes);
    }
    launch.check_with_scheduler()?;
    if has_fits_done && spec.device.kind() != run.spec.device.kind() {
        notes.push(format!(
            "the fits that are done were on {}, so a rerun on one device will not give the same bits",
            run.spec.device
        ));
    }
    if is_going && is_moving {
        stop(run)?;
    }
    if spec != *run.spec {
        run.replace_spec(spec)?;
    }
    run.reopen()?;
    launch.start(workspace, run)?;
    Ok(notes)
}

fn options_in_use(run: &Run) -> Result<Option<SbatchOptions>> {
    run.slurm_job().map(|job| SbatchOptions::parse(&job.options)).transpose()
}

fn execution_after(run: &Run, changes: Changes) -> Result<Execution> {
    let last_job = run.last_slurm_job();
    let mut device = run.spec.device.clone();
    let slurm = match changes.place {
        None => options_in_use(run)?,
        Some(Place::ThisHost) => None,
        Some(Place::Slurm(words)) => {
            let given = SbatchOptions::parse(&words)?;
            device = if given.settles(&Topic::Gpus) { DeviceChoice::Auto } else { device.kind() };
            let earlier = last_job.as_ref().map_or(&[][..], |job| &job.options);
            Some(given.over(SbatchOptions::parse(earlier)?))
        }
    };
    let earlier_tasks = last_job.filter(|_| slurm.is_some()).and_then(|job| job.tasks);
    Ok(Execution {
        device: changes.device.unwrap_or(device),
        workers: changes.workers.or(earlier_tasks),
        slurm,
    })
}

fn is_going(run: &Run) -> bool {
    !run.is_cancelled() && (run.has_live_workers() || run.fresh_job_state() == Some(JobState::Listed))
}

/// Its workers save their checkpoints as they stop.
fn stop(run: &Run) -> Result<()> {
    cancel(run)?;
    let asked = Instant::now();
    while run.has_live_workers() {
        ensure!(
            asked.elapsed() < LONGEST_WAIT_TO_STOP,
            "run `{}` is cancelled, but its workers have not stopped yet; resume it again when they have",
            run.name
        );
        std::thread::sleep(BEAT);
    }
    Ok(())
}

pub fn cancel(run: &Run) -> Result<()> {
    run.mark_cancelled()?;
    match run.slurm_job() {
        Some(job) if run.fresh_job_state() == Some(JobState::Listed) => job.id.cancel(),
        _ => Ok(()),
    }
}
