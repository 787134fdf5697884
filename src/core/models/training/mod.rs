//! The training loop that every network uses, on every device.

mod checkpoint;
mod curve;
mod mini_batches;
mod monitor;
mod schedule;
#[cfg(test)]
mod tests;
mod trainer;
mod weights;

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::{Mutex, PoisonError};

use burn::backend::Autodiff;
use burn::module::AutodiffModule;
use burn::tensor::backend::AutodiffBackend;

pub use self::curve::{Curve, KeptNetwork};
pub use self::mini_batches::{MOST_BYTES_HELD, MiniBatch, Pace};
pub use self::monitor::Monitor;
pub use self::schedule::{STOPPING, Schedule, schedule_options};
pub use self::trainer::train;
use super::kernels::{Kernels, Matrix, Tracked};
use super::validation::Validated;
use super::{Fit, Forecaster};

/// What a network is trained and validated on.
pub trait Lesson<B: Kernels> {
    type Network: AutodiffModule<Autodiff<B>>;
    /// What one forward and backward pass reads.
    type Batch;

    fn pace(&self) -> Pace;

    /// It may be asked for again, and must then be the same.
    fn mini_batch(&self, index: usize) -> MiniBatch<Self::Batch>;

    /// `pass` numbers the passes of a fit.
    fn loss(&self, network: &Self::Network, batch: &Self::Batch, pass: usize) -> Tracked<B>;

    /// `None` where there is nothing to validate on, or the outputs are not finite.
    fn validate(&self, network: &Self::Network) -> Option<Validated>;
}

/// How a network's training ended.
pub struct Training {
    pub diverged: bool,
    pub kept: KeptNetwork,
}

impl Training {
    pub fn into_fit(self, forecast: Forecaster) -> Fit {
        Fit { diverged: self.diverged, forecast, networks: vec![Rc::new(RefCell::new(self.kept))] }
    }
}

/// Runs the forward and backward passes of a loss.
///
/// After each backward pass burn 0.21 sweeps every thread's graph, and can drop one that is half
/// built, which silently loses gradients. So passes take turns; a GPU still overlaps their work.
pub fn differentiate<B: AutodiffBackend>(
    loss: impl FnOnce() -> Matrix<B>,
) -> (Matrix<B::InnerBackend>, B::Gradients) {
    in_turn(|| {
        let loss = loss();
        let gradients = loss.backward();
        (loss.inner(), gradients)
    })
}

/// For work on what burn shares between threads: its graphs, and its random numbers.
pub fn in_turn<T>(work: impl FnOnce() -> T) -> T {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    work()
}
