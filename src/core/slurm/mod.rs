//! Speaking to Slurm: `sbatch`'s options, and the scheduler's commands.

mod commands;
mod options;

pub use commands::{JobId, check, requeue_this_task, submit};
pub use options::{SbatchOptions, Topic};
