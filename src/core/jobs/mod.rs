//! Starting runs in detached workers, and what those workers do.

mod doctor;
mod lanes;
mod launch;
mod sample;
mod worker;

pub use doctor::{Check, examine};
pub use launch::{Plan, WORKER_COMMAND, plan, resume};
pub use sample::start_demo;
pub use worker::work;

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}
