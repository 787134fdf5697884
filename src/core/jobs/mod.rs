//! Starting runs in detached workers, and what those workers do.

mod doctor;
mod estimate;
mod lanes;
mod launch;
mod meters;
mod monitor;
mod plan;
mod sample;
mod slurm;
mod turns;
mod worker;

use std::sync::LazyLock;

pub use doctor::{Check, examine};
pub use estimate::estimate;
pub use launch::{Execution, WORKER_COMMAND, cancel, remove, resume};
pub use meters::Meters;
pub use plan::{Plan, plan};
pub use sample::start_demo;
pub use slurm::SLURM_TASK_COMMAND;
pub use worker::{work, work_under_slurm};

fn cores() -> usize {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    *CORES
}
