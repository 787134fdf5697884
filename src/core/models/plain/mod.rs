//! Networks written in plain burn. `road_gnn.rs` is one, and `docs/new-network.md` walks through it.
//!
//! A network is a [`Design`], which is its `Config`, and a [`Network`], which is its `Module`. A [`Feed`] says
//! what it reads and predicts. Seeding, batches, the loss, validation and checkpoints are done here.

mod backend;
mod catchments;
mod feed;
mod graph;
mod lesson;
mod link_features;
mod link_shares;
mod steps;
mod street_layout;
#[cfg(test)]
mod tests;

use anyhow::Result;
use burn::backend::{Autodiff, Flex};
use burn::module::{AutodiffModule, Module};
use burn::prelude::{Backend, Tensor};
use burn::record::{BinBytesRecorder, FullPrecisionSettings, Recorder};

pub use self::backend::{GraphBackend, TrainingBackend, linear};
pub use self::feed::{Feed, Sizes};
pub(super) use self::graph::Relations;
pub use self::graph::{Relation, RoadGraph};
use self::lesson::PlainLesson;
pub(super) use self::link_features::{LINK_FEATURES, Town};
pub use self::link_shares::LinkShares;
pub use self::steps::Steps;
use super::device::OnDevice;
use super::kernels::Kernels;
pub use super::kernels::Likelihood;
pub use super::options::option;
pub use super::training::{STOPPING, schedule_options};
use super::training::{Schedule, in_turn, train};
use super::{ArmOptions, Fit, Footprint, LearnsFrom, Model, Monitor, Split, Task, Workload};

/// The settings of a network.
pub trait Design: Send + Sync + 'static {
    type Network<B: TrainingBackend>: Network<B>
        + AutodiffModule<B, InnerModule: Network<B::InnerBackend>>
        + 'static;

    /// Burn's own initialisers follow the fit's seed here.
    fn init<B: TrainingBackend>(&self, sizes: Sizes, device: &B::Device) -> Self::Network<B>;

    /// The channels of all its layers, added up. It sizes the memory that a fit is given.
    fn channels(&self) -> usize;
}

/// A burn module over a dense batch and the graph.
pub trait Network<B: GraphBackend> {
    /// `[steps, segments, features] → [segments, outputs]`
    fn forward(&self, inputs: Tensor<B, 3>, graph: &RoadGraph<B>) -> Tensor<B, 2>;
}

/// A network as a model. The options are [`schedule_options`] and [`STOPPING`].
pub fn model(design: impl Design, feed: impl Feed, options: &ArmOptions) -> Result<Box<dyn Model>> {
    Ok(Box::new(Plain { design, feed: Box::new(feed), schedule: Schedule::new(options)? }))
}

struct Plain<D> {
    design: D,
    feed: Box<dyn Feed>,
    schedule: Schedule,
}

impl<D: Design> Plain<D> {
    /// Burn's generator is shared by the process, and differs by device. So the weights are drawn in turn,
    /// on the CPU, and then copied.
    fn network<B: Kernels>(
        &self,
        sizes: Sizes,
        seed: u64,
        device: &B::Device,
    ) -> Result<D::Network<Autodiff<B>>> {
        let recorder = BinBytesRecorder::<FullPrecisionSettings>::new();
        in_turn(|| {
            let cpu = Default::default();
            Flex::seed(&cpu, seed);
            let drawn = self.design.init::<Autodiff<Flex>>(sizes, &cpu).into_record();
            let bytes = Recorder::<Autodiff<Flex>>::record(&recorder, drawn, ())?;
            let record = Recorder::<Autodiff<B>>::load(&recorder, bytes, device)?;
            Ok(self.design.init::<Autodiff<B>>(sizes, device).load_record(record))
        })
    }
}

impl<D: Design> Model for Plain<D> {
    fn seeds(&self, offered: &[u64]) -> Result<Vec<u64>> {
        Ok(offered.to_vec())
    }

    fn epochs(&self) -> usize {
        self.schedule.epochs
    }

    fn learns_from(&self) -> LearnsFrom {
        self.feed.learns_from()
    }

    fn passes(&self, split: &Split) -> usize {
        self.schedule.epochs * self.feed.passes_per_epoch(split)
    }

    fn other_datasets(&self) -> Vec<String> {
        self.feed.other_datasets()
    }

    fn footprint(&self, workload: &Workload) -> Footprint {
        self.feed.demand(workload).footprint(self.design.channels(), workload.is_on_gpu)
    }

    fn fit(&self, task: &Task, monitor: &mut dyn Monitor) -> Result<Fit> {
        task.device.run((self, task, monitor))
    }
}

impl<D: Design> OnDevice for (&Plain<D>, &Task<'_>, &mut dyn Monitor) {
    type Output = Fit;

    fn run<B: Kernels>(self, device: &B::Device) -> Result<Fit> {
        let (model, task, monitor) = self;
        let reader = model.feed.reader(task)?;
        let network = model.network::<B>(reader.sizes(), task.seed, device)?;
        let lesson = PlainLesson::<B, D>::new(reader, task, device);
        let (network, training) = train(network, &lesson, model.schedule, task, monitor)?;
        Ok(training.into_fit(lesson.into_forecaster(network)))
    }
}
