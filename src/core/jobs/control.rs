//! Resuming, moving, and cancelling runs.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::launch::{Execution, Launch, check_workers};
use crate::core::experiment::{DeviceChoice, Spec, VERSION};
use crate::core::models::Arm;
use crate::core::present::counted;
use crate::core::slurm::{SbatchOptions, Topic};
use crate::core::store::{BEAT, JobState, Run, Workspace, check_copies};

const LONGEST_WAIT_TO_STOP: Duration = Duration::from_secs(60);

/// What a resume changes. What is left unset stays as it was.
#[derive(Clone, Debug, Default)]
pub struct Changes {
    /// The number of seeds in all.
    pub seeds: Option<usize>,
    /// Arms or grids to add.
    pub arms: Vec<String>,
    pub on_end: Option<String>,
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

/// Runs the cells that have no whole result, and returns notes for the user. A run that is going is left
/// alone, unless it gains work or is to go on elsewhere.
pub fn resume(workspace: &Workspace, run: &mut Run, changes: Changes) -> Result<Vec<String>> {
    check_workers(changes.workers)?;
    run.refresh()?;
    run.spec.arms.iter().try_for_each(check_copies)?;
    if let Some(command) = &changes.on_end {
        run.set_on_end(command)?;
    }
    let damaged = run.set_damaged_cells_aside()?;
    loop {
        if let Some(mut notes) = try_resume(workspace, run, changes.clone(), damaged > 0)? {
            if damaged > 0 {
                notes.push(format!("running {} again, for damaged results", counted(damaged, "cell")));
            }
            return Ok(notes);
        }
        ensure!(run.refresh()?, "run `{}` has been removed", run.name);
    }
}

/// `None` if someone else changed the run's spec meanwhile, and nothing was started.
fn try_resume(
    workspace: &Workspace,
    run: &mut Run,
    changes: Changes,
    has_lost_results: bool,
) -> Result<Option<Vec<String>>> {
    let mut spec = Spec::clone(&run.spec);
    if let Some(seeds) = changes.seeds {
        spec = spec.with_seeds(seeds)?;
    }
    if !changes.arms.is_empty() {
        spec = spec.with_arms(&changes.arms, workspace)?;
    }
    let has_new_work = has_lost_results || spec != *run.spec;
    let mut cells = run.cells_left();
    let has_results = cells.len() < run.spec.cells.len();
    let has_fits_done = run.spec.cells.iter().filter(|cell| cell.is_trained()).count()
        > cells.iter().filter(|cell| cell.is_trained()).count();
    cells.extend(&spec.cells[run.spec.cells.len()..]);
    let mut notes = Vec::new();
    if cells.is_empty() {
        return Ok((spec == *run.spec || run.revise(spec)?).then_some(notes));
    }

    let execution = execution_after(run, changes)?;
    let changes_place = execution.slurm != options_in_use(run)?;
    let is_going = is_going(run);
    if is_going && !has_new_work && !changes_place && execution.device == run.spec.device {
        return Ok(Some(notes));
    }
    let mut launch = Launch::prepare(workspace, &mut spec, &cells, execution, &mut notes)?;
    let is_moving = changes_place || spec.device != run.spec.device;
    if is_going && !has_new_work && !is_moving {
        return Ok(Some(notes));
    }
    launch.check_with_scheduler()?;
    if has_fits_done && spec.device.kind() != run.spec.device.kind() {
        notes.push(format!(
            "the fits that are done were on {}, so a rerun on one device will not give the same bits",
            run.spec.device
        ));
    }
    if has_results && spec.program_version != VERSION {
        notes.push(format!(
            "it was begun by roadrisk {}, and this is {VERSION}; the changelog says which results differ",
            spec.program_version
        ));
    }
    if is_going && is_moving {
        cancel(run)?;
        ensure!(
            wait_for_workers_to_stop(run),
            "run `{}` is cancelled, but its workers have not stopped yet; resume it again when they have",
            run.name
        );
    } else if run.is_cancelled() {
        // New workers would pass over the cells that these are about to drop.
        wait_for_workers_to_stop(run);
    }
    let _launching = run.mark_launching()?;
    workspace.keep_copies(spec.arms[run.spec.arms.len()..].iter_mut().flat_map(Arm::files_mut))?;
    if spec != *run.spec && !run.revise(spec)? {
        return Ok(None);
    }
    run.reopen()?;
    launch.start(workspace, run)?;
    Ok(Some(notes))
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
    let earlier_workers = if slurm.is_some() { last_job.and_then(|job| job.tasks) } else { run.spec.workers };
    Ok(Execution {
        device: changes.device.unwrap_or(device),
        workers: changes.workers.or(earlier_workers),
        slurm,
    })
}

fn is_going(run: &Run) -> bool {
    !run.is_cancelled() && (run.has_live_workers() || run.fresh_job_state() == Some(JobState::Listed))
}

/// They save their checkpoints as they stop. Returns false if they take too long.
fn wait_for_workers_to_stop(run: &Run) -> bool {
    let asked = Instant::now();
    while run.is_in_place() && run.has_live_workers() {
        if asked.elapsed() > LONGEST_WAIT_TO_STOP {
            return false;
        }
        std::thread::sleep(BEAT / 5);
    }
    true
}

pub fn cancel(run: &Run) -> Result<()> {
    run.mark_cancelled()?;
    match run.slurm_job() {
        Some(job) if run.fresh_job_state() == Some(JobState::Listed) => job.id.cancel(),
        _ => Ok(()),
    }
}
