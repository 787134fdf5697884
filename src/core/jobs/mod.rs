//! Starting runs in detached workers, and what those workers do.

mod assignment;
mod backlog;
mod control;
pub(super) mod device_fault;
mod dispatch;
mod ending;
mod estimate;
mod gpu_share;
mod hardware;
mod host_queue;
mod launch;
mod local;
mod memory;
mod monitor;
mod plan;
mod slurm_task;
mod submission;
mod worker;

use std::sync::LazyLock;

pub(super) use assignment::program;
pub use assignment::{Assignment, WORKER_COMMAND};
pub use control::{Changes, Place, cancel, resume};
pub use estimate::estimate;
pub(super) use gpu_share::GpuShare;
pub use plan::{Plan, plan, plan_repeat};
pub use slurm_task::{SLURM_TASK_COMMAND, run_slurm_task};
pub use worker::work;

pub(super) fn cores() -> usize {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    *CORES
}
