//! The batches that GraphSAGE is trained and validated on.

use std::cell::OnceCell;

use anyhow::Result;
use burn::backend::Autodiff;
use burn::module::Module;

use super::Sage;
use super::inputs::{LinkColumns, junction_rows};
use super::network::{Junctions, SageBatch, SageNetwork};
use crate::core::dataset::{Day, Past, Target};
use crate::core::models::kernels::{Kernels, Likelihood, Tracked};
use crate::core::models::layers::Initialiser;
use crate::core::models::training::{Lesson, MiniBatch, Pace};
use crate::core::models::validation::Validation;
use crate::core::models::{Task, Validated};

/// The periods that share one set of features.
type Example = Vec<Day>;

/// What a forecast needs.
pub(super) struct SageReader<B: Kernels> {
    pub junctions: Junctions<B>,
    pub columns: LinkColumns,
    pub likelihood: Likelihood,
    pub device: B::Device,
}

impl<B: Kernels> SageReader<B> {
    pub fn question(&self, past: Past) -> SageBatch<B> {
        SageBatch::new(&self.columns.rows(past), &[0.0], 1.0, self.likelihood, &self.device)
    }
}

pub(super) struct SageLesson<'a, B: Kernels> {
    pub reader: SageReader<B>,
    model: &'a Sage,
    task: &'a Task<'a>,
    mini_batches: Vec<Vec<Example>>,
    /// Where the last bias starts.
    centre: f32,
    validation: Option<Validation>,
    validation_batch: OnceCell<SageBatch<B>>,
}

impl<'a, B: Kernels> SageLesson<'a, B> {
    pub fn new(model: &'a Sage, task: &'a Task<'a>, device: &B::Device) -> Result<Self> {
        task.check_periods(model.periods)?;
        let mut sample = model.periods.sample(&task.split);
        // Both losses are linear in the target, so periods with the same features make one example.
        let mut mini_batches = vec![vec![model.periods.starts(&task.split).to_vec()]];
        if model.history.is_some() {
            let apart = |starts: Vec<Day>| starts.into_iter().map(|start| vec![start]).collect();
            mini_batches = model.periods.mini_batches(&task.split).into_iter().map(apart).collect();
        } else {
            sample = vec![mini_batches[0][0][0]];
        }
        let pasts: Vec<Past> = sample.into_iter().map(|start| task.past.before(start)).collect();

        let examples = mini_batches.iter().flatten();
        let targets = examples.clone().flat_map(|example| mean_targets(model, task, example));
        let cells = examples.count() * task.past.segments().len();
        let rate = (targets.map(f64::from).sum::<f64>() / cells as f64).max(1e-9);
        let (likelihood, centre) = if model.predicts_counts {
            (Likelihood::Poisson, rate.ln() as f32)
        } else {
            (Likelihood::Bernoulli { positive_weight: ((1.0 - rate).max(1e-9) / rate) as f32 }, 0.0)
        };
        let reader = SageReader {
            junctions: Junctions::new(task.past, &junction_rows(task.past), device),
            columns: LinkColumns::fit(&pasts, model.history),
            likelihood,
            device: device.clone(),
        };
        let validation = Validation::of(task, Target::Count);
        Ok(Self { reader, model, task, mini_batches, centre, validation, validation_batch: OnceCell::new() })
    }

    pub fn network(&self) -> SageNetwork<Autodiff<B>> {
        let features = LinkColumns::features(self.task.past, self.model.history).len();
        let init = &mut Initialiser::new(self.task.seed, &self.reader.device);
        SageNetwork::new(self.model.shape, features, self.centre, init)
    }
}

/// For each segment, over the steps of the example's periods.
pub(super) fn mean_targets(model: &Sage, task: &Task, example: &[Day]) -> Vec<f32> {
    let most = if model.predicts_counts { u32::MAX } else { 1 };
    let mut sums = vec![0; task.past.segments().len()];
    for step in example.iter().flat_map(|&start| task.targets(start, Target::Count)) {
        for (sum, crashes) in sums.iter_mut().zip(step) {
            *sum += crashes.min(most);
        }
    }
    let steps = example.len() * task.cadence.steps_out();
    sums.into_iter().map(|sum| sum as f32 / steps as f32).collect()
}

impl<B: Kernels> Lesson<B> for SageLesson<'_, B> {
    type Network = SageNetwork<Autodiff<B>>;
    type Batch = SageBatch<B>;

    fn pace(&self) -> Pace {
        Pace::once_through(&self.mini_batches)
    }

    fn mini_batch(&self, index: usize) -> MiniBatch<SageBatch<B>> {
        let SageReader { columns, likelihood, device, .. } = &self.reader;
        let examples = &self.mini_batches[index];
        let weight = 1.0 / (examples.len() * self.task.past.segments().len()) as f32;
        let batch = |example: &Example| {
            let rows = columns.rows(self.task.past.before(example[0]));
            SageBatch::new(&rows, &mean_targets(self.model, self.task, example), weight, *likelihood, device)
        };
        let parts: Vec<SageBatch<B>> = examples.iter().map(batch).collect();
        MiniBatch { bytes: parts.iter().map(SageBatch::bytes).sum(), parts, scale: 1.0 }
    }

    fn loss(&self, network: &Self::Network, batch: &SageBatch<B>, pass: usize) -> Tracked<B> {
        network.loss(&self.reader.junctions, batch, self.model.shape.dropout, self.task.seed_of_pass(pass))
    }

    fn validate(&self, network: &Self::Network) -> Option<Validated> {
        let validation = self.validation.as_ref()?;
        let batch = self.validation_batch.get_or_init(|| self.reader.question(self.task.before_validation()));
        let logits = network.clone().no_grad().logits(&self.reader.junctions, batch);
        validation.score(&logits.means(), validation.likelihood_loss(&logits))
    }
}
