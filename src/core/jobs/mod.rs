//! Starting runs in detached workers, and what those workers do.

mod assignment;
mod backlog;
mod control;
mod device_fault;
mod dispatch;
mod doctor;
mod estimate;
mod gpu_share;
mod hardware;
mod host_queue;
mod launch;
mod local;
mod memory;
mod meters;
mod monitor;
mod plan;
mod sample;
mod slurm_task;
mod submission;
mod worker;

use std::sync::LazyLock;

pub use assignment::{Assignment, WORKER_COMMAND};
pub use control::{Changes, Place, cancel, remove, resume};
pub use doctor::{CHECK_DEVICE_COMMAND, Check, check_device, examine};
pub use estimate::estimate;
pub use meters::{Meter, Meters};
pub use plan::{Plan, plan};
pub use sample::plan_demo;
pub use slurm_task::{SLURM_TASK_COMMAND, run_slurm_task};
pub use worker::work;

fn cores() -> usize {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    *CORES
}
