//! The batches that a recurrent network is trained and validated on.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;

use anyhow::Result;
use burn::backend::Autodiff;
use burn::module::Module;

use super::Recurrent;
use super::network::RecurrentNetwork;
use crate::core::dataset::Day;
use crate::core::features::Inputs;
use crate::core::models::kernels::{Kernels, Tracked};
use crate::core::models::layers::{Batch, Graph};
use crate::core::models::sequences::{Instance, SequenceReader};
use crate::core::models::training::{Lesson, MiniBatch, Pace};
use crate::core::models::validation::Validation;
use crate::core::models::{Task, Validated};

pub(super) struct RecurrentLesson<'a, B: Kernels> {
    pub reader: SequenceReader,
    pub graph: Graph<B>,
    task: &'a Task<'a>,
    mini_batches: Vec<Vec<Day>>,
    /// Those that the scaling was taken from, until they are needed.
    made: RefCell<BTreeMap<Day, Inputs>>,
    validation: Option<Validation>,
    validation_batch: OnceCell<Batch<B>>,
}

impl<'a, B: Kernels> RecurrentLesson<'a, B> {
    pub fn new(model: &Recurrent, task: &'a Task<'a>, device: &B::Device) -> Result<Self> {
        let (reader, made) = model.sequences.reader(task)?;
        let shape = model.shape;
        Ok(Self {
            reader,
            graph: Graph::new(task.past.neighbours(), shape.layers_each_step(), shape.likelihood, device),
            task,
            mini_batches: model.sequences.periods.mini_batches(&task.split),
            made: RefCell::new(made.into_iter().collect()),
            validation: Validation::of(task, model.sequences.target),
            validation_batch: OnceCell::new(),
        })
    }
}

impl<B: Kernels> Lesson<B> for RecurrentLesson<'_, B> {
    type Network = RecurrentNetwork<Autodiff<B>>;
    type Batch = Batch<B>;

    fn pace(&self) -> Pace {
        Pace::once_through(&self.mini_batches)
    }

    fn mini_batch(&self, index: usize) -> MiniBatch<Batch<B>> {
        let instance =
            |&start: &Day| self.reader.instance(self.task, start, self.made.borrow_mut().remove(&start));
        let instances: Vec<Instance> = self.mini_batches[index].iter().map(instance).collect();
        let parts = self.graph.batches(&instances);
        MiniBatch { bytes: parts.iter().map(Batch::bytes).sum(), parts, scale: instances.len() as f32 }
    }

    fn loss(&self, network: &Self::Network, batch: &Batch<B>, _: usize) -> Tracked<B> {
        network.loss(batch)
    }

    fn validate(&self, network: &Self::Network) -> Option<Validated> {
        let validation = self.validation.as_ref()?;
        let question = || self.graph.batch(&[self.reader.question(self.task.before_validation())]);
        let logits = network.clone().no_grad().logits(self.validation_batch.get_or_init(question));
        validation.score(&logits.means(), validation.likelihood_loss(&logits))
    }
}
