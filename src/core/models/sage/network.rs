//! GraphSAGE layers, `ReLU(W₁ h_i + W₂ mean_j h_j + b)`, and the decoder `[h_from, h_to, link] → 1`.

use burn::backend::Autodiff;
use burn::prelude::{Backend, Module};

use super::inputs::JUNCTION_FEATURES;
use crate::core::dataset::Past;
use crate::core::models::kernels::{
    Activation, DenseOptions, Gather, Kernels, Likelihood, Matrix, Targets, Terms, Tracked,
};
use crate::core::models::layers::{Affine, Blocks, Head, Initialiser, fan_in_bound, padded_matrix};
use crate::core::models::logits::Logits;

/// The sizes of a GraphSAGE network.
#[derive(Clone, Copy, Debug)]
pub struct SageShape {
    pub layers: usize,
    pub hidden: usize,
    pub dropout: f32,
}

/// The graph that GraphSAGE runs on, on the device.
pub struct Junctions<B: Kernels> {
    features: Tracked<B>,
    own_and_mean: Gather<B>,
    ends: Gather<B>,
}

impl<B: Kernels> Junctions<B> {
    pub fn new(past: Past, features: &[Vec<f32>], device: &B::Device) -> Self {
        let network = past.network();
        let count = features.len();
        let mut around = vec![Vec::new(); count];
        for [from, to] in (0..network.link_count()).map(|link| network.ends(link)) {
            around[from as usize].push(to);
            around[to as usize].push(from);
        }
        let mean =
            |others: &Vec<u32>| others.iter().map(|&other| (other, 1.0 / others.len() as f32)).collect();
        let own_and_mean: Vec<Terms> =
            around.iter().zip(0..).flat_map(|(others, own)| [vec![(own, 1.0)], mean(others)]).collect();
        let ends = (0..network.link_count()).map(|link| network.ends(link));
        let ends = ends.flat_map(|[from, to]| [from, to, to, from].into_iter().take(2 * past.copies()));
        Self {
            features: padded_matrix(features, 0.0, device),
            own_and_mean: Gather::new(&own_and_mean, 2, count, device),
            ends: Gather::new(&ends.map(|end| vec![(end, 1.0)]).collect::<Vec<_>>(), 2, count, device),
        }
    }
}

/// The links' inputs and targets for one pass.
pub struct SageBatch<B: Backend> {
    links: Matrix<B>,
    targets: Targets<B>,
}

impl<B: Backend> SageBatch<B> {
    pub fn new(
        rows: &[Vec<f32>],
        targets: &[f32],
        weight: f32,
        likelihood: Likelihood,
        device: &B::Device,
    ) -> Self {
        let counts = padded_matrix(targets.chunks(1), -1.0, device);
        Self { links: padded_matrix(rows, 0.0, device), targets: Targets { counts, weight, likelihood } }
    }

    pub fn bytes(&self) -> usize {
        size_of::<f32>() * (self.links.shape().num_elements() + self.targets.counts.shape().num_elements())
    }
}

/// The weights of a junction encoder and a link decoder.
#[derive(Module, Debug)]
pub struct SageNetwork<B: Backend> {
    pub encoder: Vec<Affine<B>>,
    pub decoder: [Affine<B>; 2],
    pub head: Head<B>,
}

impl<B: Kernels> SageNetwork<Autodiff<B>> {
    pub fn new(
        shape: SageShape,
        link_features: usize,
        centre: f32,
        init: &mut Initialiser<Autodiff<B>>,
    ) -> Self {
        let width = |layer: usize| if layer == 0 { JUNCTION_FEATURES } else { shape.hidden };
        let wide = Blocks::one(shape.hidden);
        let narrow = Blocks::one(shape.hidden / 2);
        let layer = |layer| Affine::within(fan_in_bound(width(layer)), &[width(layer); 2], wide, &[], init);
        let encoder = (0..shape.layers).map(layer).collect();
        let inputs = [width(shape.layers), width(shape.layers), link_features];
        let decoder =
            [Affine::new(&inputs, wide, &[], init), Affine::new(&[shape.hidden], narrow, &[], init)];
        Self { encoder, decoder, head: Head::new(narrow.size, 1, Likelihood::Poisson, centre, init) }
    }

    fn hidden(&self, junctions: &Junctions<B>, batch: &SageBatch<B>, dropout: f32, pass: u64) -> Tracked<B> {
        let depth = self.encoder.len();
        let layers = self.encoder.iter().chain(&self.decoder).enumerate();
        layers.fold(junctions.features.clone(), |input, (index, layer)| {
            let gather = (index <= depth).then_some(if index < depth {
                &junctions.own_and_mean
            } else {
                &junctions.ends
            });
            let dropout = if index + 1 == depth { 0.0 } else { dropout };
            let activation = Some(Activation::new(dropout, pass, index));
            layer.forward(
                input,
                &DenseOptions {
                    gather: gather.cloned(),
                    side: (index == depth).then(|| batch.links.clone()),
                    activation,
                },
            )
        })
    }

    pub fn loss(
        &self,
        junctions: &Junctions<B>,
        batch: &SageBatch<B>,
        dropout: f32,
        pass: u64,
    ) -> Tracked<B> {
        self.head.loss(self.hidden(junctions, batch, dropout, pass), &batch.targets)
    }

    pub fn logits(&self, junctions: &Junctions<B>, batch: &SageBatch<B>) -> Logits {
        self.head.logits(self.hidden(junctions, batch, 0.0, 0), batch.targets.likelihood)
    }
}
