//! The study's task as a feed: each segment's last steps in, and a distribution for each step ahead out.

use std::rc::Rc;

use anyhow::Result;

use super::feed::{Demand, Example, Feed, Question, Reader, Sizes};
use super::graph::Relations;
use crate::core::dataset::{Cadence, Day, Past, Target};
use crate::core::features::Inputs;
use crate::core::models::footprint::ASSUMED_FEATURES;
use crate::core::models::graph_bayes::Surroundings;
use crate::core::models::kernels::Likelihood;
use crate::core::models::logits::Logits;
use crate::core::models::options::TARGET;
use crate::core::models::sequences::{SEQUENCE_OPTIONS, SequenceReader, Sequences};
use crate::core::models::split::PERIOD_OPTIONS;
use crate::core::models::training::Pace;
use crate::core::models::validation::Validation;
use crate::core::models::{ArmOptions, Forecast, LearnsFrom, OptionInfo, Split, Task, Workload};

/// The inputs are those of `gat-gru`, over 20 days or 12 months. The outputs are a block of the steps ahead
/// for each parameter of the likelihood.
#[derive(Clone)]
pub struct Steps {
    sequences: Sequences,
    likelihood: Likelihood,
}

impl Steps {
    pub const OPTIONS: [OptionInfo; 6] = {
        let [train, batch] = PERIOD_OPTIONS;
        let [history, features, scaling] = SEQUENCE_OPTIONS;
        [train, batch, TARGET, history, features, scaling]
    };

    pub fn new(options: &ArmOptions, likelihood: Likelihood) -> Result<Self> {
        Ok(Self { sequences: Sequences::new(options)?, likelihood })
    }
}

impl Feed for Steps {
    fn learns_from(&self) -> LearnsFrom {
        self.sequences.periods.into()
    }

    fn passes_per_epoch(&self, split: &Split) -> usize {
        self.sequences.periods.starts(split).len()
    }

    fn demand(&self, workload: &Workload) -> Demand {
        let features =
            workload.past.map_or(ASSUMED_FEATURES, |past| self.sequences.features.list(past).len());
        let rows = workload.segments * workload.cadence.steps_in();
        let periods = self.sequences.periods;
        let overhead = workload.periods_at_once(periods) * rows * features;
        Demand {
            held: workload.values_held(periods, rows * features) + rows * features,
            rows,
            features,
            overhead,
        }
    }

    fn reader(&self, task: &Task) -> Result<Box<dyn Reader>> {
        Ok(Box::new(StepReader {
            feed: self.clone(),
            sequences: self.sequences.reader(task)?.0,
            relations: Rc::new(Relations::new(&Surroundings::new(task.past.network()), task.past.copies())),
            mini_batches: self.sequences.periods.mini_batches(&task.split),
            cadence: task.cadence,
            crashes_per_unit: task.past.crashes_per_unit(self.sequences.target),
        }))
    }
}

struct StepReader {
    feed: Steps,
    sequences: SequenceReader,
    relations: Rc<Relations>,
    mini_batches: Vec<Vec<Day>>,
    cadence: Cadence,
    crashes_per_unit: f64,
}

fn dense(inputs: &Inputs) -> Question {
    Question { inputs: inputs.dense(), baseline: Vec::new() }
}

impl Reader for StepReader {
    fn sizes(&self) -> Sizes {
        Sizes {
            steps: self.cadence.steps_in(),
            features: self.sequences.features.len(),
            outputs: self.feed.likelihood.blocks() * self.cadence.steps_out(),
        }
    }

    fn likelihood(&self) -> Likelihood {
        self.feed.likelihood
    }

    fn target(&self) -> Target {
        self.feed.sequences.target
    }

    fn graphs(&self) -> Vec<Rc<Relations>> {
        vec![Rc::clone(&self.relations)]
    }

    fn pace(&self) -> Pace {
        Pace::once_through(&self.mini_batches)
    }

    fn mini_batch(&self, task: &Task, index: usize) -> Vec<Example> {
        let example = |&start: &Day| {
            let instance = self.sequences.instance(task, start, None);
            let mut targets = Vec::new();
            for segment in 0..task.past.segments().len() {
                targets.extend(instance.counts.iter().map(|step| self.likelihood().target(step[segment])));
            }
            let weight = 1.0 / targets.len() as f32;
            Example {
                graph: 0,
                question: dense(&instance.inputs),
                targets,
                weight,
                constant: 0.0,
                scale: 1.0,
            }
        };
        self.mini_batches[index].iter().map(example).collect()
    }

    fn question(&self, past: Past) -> Question {
        dense(&self.sequences.question(past).inputs)
    }

    fn forecast(&self, _: Past, _: &Question, logits: &Logits) -> Forecast {
        logits.means().times(self.crashes_per_unit)
    }

    fn validation_loss(&self, validation: &Validation, logits: &Logits, _: &Forecast) -> f32 {
        validation.likelihood_loss(logits)
    }
}
