//! The memory that a run's fits need, and the memory that this host has.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use rustix::process::{Resource, getrlimit};
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use crate::core::dataset::Segments;
use crate::core::experiment::{Cell, Spec, cell_footprint};
use crate::core::models::Footprint;
use crate::core::present::memory_size;
use crate::core::store::Workspace;

/// What a worker takes before it has a cell.
pub(super) const WORKER_BYTES: u64 = 100_000_000;

/// In bytes, within any limits that this process runs under.
pub(super) struct HostMemory {
    /// The most that one process could ever have.
    pub most: u64,
    /// What new workers may take, with a margin for the error in their estimates.
    pub spare: u64,
}

impl HostMemory {
    pub fn read() -> Self {
        let mut system = System::new();
        system.refresh_memory();
        let mut most = system.total_memory();
        let this_process = sysinfo::Pid::from_u32(std::process::id());
        let nothing = ProcessRefreshKind::nothing().without_tasks();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[this_process]), false, nothing);
        if let Some(cgroup) = system.process(this_process).and_then(|process| process.cgroup_limits()) {
            most = most.min(cgroup.total_memory);
        }
        let spare = most.min(system.available_memory()) / 4 * 3;
        Self { most: most.min(getrlimit(Resource::As).current.unwrap_or(u64::MAX)), spare }
    }
}

pub(super) struct Limits {
    /// A fit that is sure to be within these is not measured any more closely.
    pub ample: Footprint,
    /// A fit past these is refused.
    pub most: Footprint,
}

/// What holds any one of `cells`. It reads a dataset only where a quick upper bound does not settle it.
pub(super) fn largest_fit(
    workspace: &Workspace,
    spec: &Spec,
    cells: &[Cell],
    limits: &Limits,
) -> Result<Footprint> {
    // An arm's last fold has the most instances, and any trial may be the winner that gets there.
    let mut last_folds: BTreeMap<(usize, &str), Cell> = BTreeMap::new();
    for &cell in cells {
        let fold = if cell.trial.is_some() { spec.datasets[cell.dataset].folds.len() - 1 } else { cell.fold };
        let last = last_folds.entry((cell.dataset, &spec.arm_of(cell).name)).or_insert(cell);
        last.fold = last.fold.max(fold);
    }
    let mut largest = Footprint::default();
    for (dataset, facts) in spec.datasets.iter().enumerate() {
        let mut segments = None;
        // The arms of a grid often differ in nothing that takes memory.
        let mut bounds_seen = Vec::new();
        for &cell in last_folds.values().filter(|cell| cell.dataset == dataset) {
            let mut footprint = cell_footprint(spec, cell, None)?;
            if bounds_seen.contains(&footprint) {
                continue;
            }
            bounds_seen.push(footprint);
            if cell.is_trained() && !footprint.fits_within(limits.ample) {
                if segments.is_none() {
                    segments = Some(Segments::new(workspace.load_dataset(&facts.hash)?, spec.twins));
                }
                footprint = cell_footprint(spec, cell, segments.as_ref())?;
            }
            check(&format!("`{}` on {}", spec.arm_of(cell).name, facts.name), footprint, limits.most)?;
            largest = largest.max(footprint);
        }
    }
    Ok(largest)
}

fn check(fit: &str, needs: Footprint, most: Footprint) -> Result<()> {
    ensure!(
        needs.gpu <= most.gpu,
        "{fit} needs about {} of a GPU's memory, and the largest card has {}; use a smaller model or area, or --device cpu",
        memory_size(needs.gpu),
        memory_size(most.gpu)
    );
    ensure!(
        needs.largest_matrix <= most.largest_matrix,
        "{fit} needs a matrix of {} values, and a GPU's kernels can index {}; use a smaller model or area, or --device cpu",
        needs.largest_matrix,
        most.largest_matrix
    );
    ensure!(
        needs.host <= most.host,
        "{fit} needs about {} of memory, and a process here can have {}; use a smaller model or area",
        memory_size(needs.host),
        memory_size(most.host)
    );
    Ok(())
}
