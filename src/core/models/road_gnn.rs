//! A graph network that corrects `graph-bayes`. Each layer mixes a link's state with that of its own street,
//! of the streets that cross it, and of the links nearby.

use burn::nn::{Initializer, Linear, LinearConfig};
use burn::prelude::{Backend, Config, Module, Tensor};
use burn::tensor::activation::relu;

use super::plain::{
    self, Design, GraphBackend, LinkShares, Network, Relation, RoadGraph, STOPPING, Sizes, TrainingBackend,
    linear, option, schedule_options,
};
use super::{ArmOptions, Model, ModelInfo};

pub const INFO: ModelInfo = ModelInfo {
    name: "road-gnn",
    summary: "a graph network that learns from every crash, and corrects graph-bayes",
    options: &[
        &schedule_options("25", "0.008", "0.01", "cosine"),
        &STOPPING,
        &LinkShares::OPTIONS,
        &[
            option("layers", "2", "rounds of mixing with the neighbours"),
            option("hidden", "32", "channels in each layer"),
            option("dropout", "0.4", "the share of the inputs dropped in training"),
        ],
    ],
    build,
};

fn build(options: &ArmOptions) -> anyhow::Result<Box<dyn Model>> {
    let config = RoadGnnConfig {
        layers: options.number("layers", 0..=8)?,
        hidden: options.number("hidden", 1..=512)?,
        dropout: options.number("dropout", 0.0..=0.95)?,
    };
    plain::model(config, LinkShares::new(options)?, options)
}

#[derive(Config, Debug)]
struct RoadGnnConfig {
    layers: usize,
    hidden: usize,
    dropout: f32,
}

#[derive(Module, Debug)]
struct RoadGnn<B: Backend> {
    input: Linear<B>,
    layers: Vec<Linear<B>>,
    dropout: f32,
    output: Linear<B>,
}

impl Design for RoadGnnConfig {
    type Network<B: TrainingBackend> = RoadGnn<B>;

    fn init<B: TrainingBackend>(&self, sizes: Sizes, device: &B::Device) -> RoadGnn<B> {
        let mixed = (1 + Relation::CONVOLVED.len()) * self.hidden;
        RoadGnn {
            input: LinearConfig::new(sizes.features, self.hidden).init(device),
            layers: (0..self.layers).map(|_| LinearConfig::new(mixed, self.hidden).init(device)).collect(),
            dropout: self.dropout,
            // It starts with no correction, so it only has to learn what the baseline misses.
            output: LinearConfig::new(self.hidden, sizes.outputs)
                .with_initializer(Initializer::Zeros)
                .init(device),
        }
    }

    fn channels(&self) -> usize {
        (1 + self.layers) * self.hidden
    }
}

impl<B: GraphBackend> Network<B> for RoadGnn<B> {
    /// `[1, links, features] → [links, 1]`
    fn forward(&self, inputs: Tensor<B, 3>, graph: &RoadGraph<B>) -> Tensor<B, 2> {
        let inputs = graph.dropout(self.dropout, inputs.squeeze_dim(0));
        let mut state = relu(linear(&self.input, inputs));
        for layer in &self.layers {
            state = state.clone() + relu(graph.convolve(layer, state));
        }
        linear(&self.output, state)
    }
}
