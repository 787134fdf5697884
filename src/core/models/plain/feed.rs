//! What a plain network reads and predicts.

use std::rc::Rc;

use anyhow::Result;

use super::graph::Relations;
use crate::core::dataset::{Past, Target};
use crate::core::models::kernels::Likelihood;
use crate::core::models::logits::Logits;
use crate::core::models::training::Pace;
use crate::core::models::validation::Validation;
use crate::core::models::{Footprint, Forecast, LearnsFrom, Split, Task, Workload};

/// What a network's first and last layers must fit.
#[derive(Clone, Copy, Debug)]
pub struct Sizes {
    pub steps: usize,
    pub features: usize,
    pub outputs: usize,
}

/// A kind of inputs and targets.
pub trait Feed: Send + Sync + 'static {
    fn learns_from(&self) -> LearnsFrom;

    fn passes_per_epoch(&self, split: &Split) -> usize;

    fn other_datasets(&self) -> Vec<String> {
        Vec::new()
    }

    fn demand(&self, workload: &Workload) -> Demand;

    fn reader(&self, task: &Task) -> Result<Box<dyn Reader>>;
}

/// A feed, set up for one fit.
pub trait Reader {
    fn sizes(&self) -> Sizes;

    fn likelihood(&self) -> Likelihood;

    fn target(&self) -> Target;

    /// The first is that of the dataset that is forecast.
    fn graphs(&self) -> Vec<Rc<Relations>>;

    fn pace(&self) -> Pace;

    fn mini_batch(&self, task: &Task, index: usize) -> Vec<Example>;

    /// For the window that starts at the cut-off.
    fn question(&self, past: Past) -> Question;

    fn forecast(&self, past: Past, question: &Question, logits: &Logits) -> Forecast;

    fn validation_loss(&self, validation: &Validation, logits: &Logits, forecast: &Forecast) -> f32;
}

/// What a network is asked.
pub struct Question {
    /// `[step][segment][feature]`
    pub inputs: Vec<f32>,
    /// The logarithm of the estimate that a network with one output corrects. It is empty where there is none.
    pub baseline: Vec<f32>,
}

/// A question, with its answer.
pub struct Example {
    /// Its place among the reader's graphs.
    pub graph: usize,
    pub question: Question,
    /// `[segment][step]`
    pub targets: Vec<f32>,
    /// What each target's loss counts for.
    pub weight: f32,
    /// The part of the loss that no output changes.
    pub constant: f32,
    /// What the loss is multiplied by in training, and not in the curve.
    pub scale: f32,
}

/// What a feed takes of memory, in values.
pub struct Demand {
    /// The examples that are held.
    pub held: usize,
    /// Those of the largest example: its segments times its steps.
    pub rows: usize,
    pub features: usize,
    /// What stays on the host.
    pub overhead: usize,
}

impl Demand {
    pub(super) fn footprint(&self, channels: usize, is_on_gpu: bool) -> Footprint {
        /// A layer's output, its activation and sum, and their gradients. A GPU also holds what is gathered.
        const COPIES_ON_CPU: usize = 5;
        const COPIES_ON_GPU: usize = 10;
        if is_on_gpu {
            let pass = self.rows * (COPIES_ON_GPU * channels + 4 * self.features);
            Footprint::of_values(
                self.overhead + self.held,
                self.held + pass,
                self.rows * 4 * channels.max(self.features),
            )
        } else {
            Footprint::of_values(
                self.overhead + self.held + self.rows * (COPIES_ON_CPU * channels + self.features),
                0,
                0,
            )
        }
    }
}
