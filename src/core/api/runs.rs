//! Listing runs, waiting for them, handing them on, and removing them.

use std::time::{Duration, Instant};

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;

use super::cancel;
use crate::core::experiment::CellResult;
use crate::core::store::{
    Destination, Kind, Listing, Overview, Run, RunFilter, RunOrder, Status, Watcher, Workspace,
};

const SHORTEST_POLL: Duration = Duration::from_millis(10);
const LONGEST_POLL: Duration = Duration::from_millis(500);

/// Those that the filter lets through, in order.
pub fn list_runs(workspace: &Workspace, filter: &RunFilter, order: RunOrder) -> Result<Listing<Overview>> {
    let Listing { readable: runs, problems } = workspace.runs();
    for run in &runs {
        run.start_listening();
    }
    let mut readable: Vec<Overview> = runs.into_par_iter().map(|run| Overview::of(run).with_best()).collect();
    filter.check_settings(readable.iter())?;
    readable.retain(|run| filter.lets_through(run));
    readable.sort_by(|a, b| order.compare(a, b));
    Ok(Listing { readable, problems })
}

/// Writes the run, its data and its models' files as one zip file.
pub fn pack(workspace: &Workspace, run: &Run, destination: &Destination) -> Result<()> {
    workspace.stream_output(destination, |output| run.pack(output))
}

/// How a run's repeat came out.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Repeated {
    /// Those that both finished.
    pub cells: usize,
    /// Those whose every forecast has the same bits.
    pub same: usize,
}

pub fn compare_bits(run: &Run, repeat: &Run) -> Repeated {
    let digests =
        |result: &CellResult| Vec::from_iter(result.windows.iter().map(|window| window.digest.clone()));
    let mut repeated = Repeated { cells: 0, same: 0 };
    for cell in run.finished_cells() {
        if let (Ok(first), Ok(second)) = (run.result(cell), repeat.result(cell)) {
            let is_same_trial = !first.windows.is_empty() || first.validation == second.validation;
            repeated.cells += 1;
            repeated.same += usize::from(is_same_trial && digests(&first) == digests(&second));
        }
    }
    repeated
}

/// Returns once the run is neither queued nor running. Until then, `report` gets its status and the
/// share of its work that is done. It follows the run as that gains seeds.
pub fn wait(run: &mut Run, mut report: impl FnMut(Status, f64)) -> Result<Status> {
    let mut watcher = Watcher::new(run.clone());
    let started = Instant::now();
    loop {
        watcher.poll()?;
        if !watcher.status.state.is_active() {
            *run = watcher.run;
            return Ok(watcher.status);
        }
        report(watcher.status, watcher.progress());
        std::thread::sleep((started.elapsed() / 50).clamp(SHORTEST_POLL, LONGEST_POLL));
    }
}

/// Moves a run or a dataset to the trash. A run that is going is cancelled first.
pub fn remove(workspace: &Workspace, kind: Kind, name: &str) -> Result<()> {
    if kind == Kind::Run
        && let Ok(run) = workspace.run(name)
        && run.status().state.is_active()
    {
        cancel(&run)?;
    }
    workspace.move_to_trash(kind, name)
}
