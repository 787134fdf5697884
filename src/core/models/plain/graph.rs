//! The graph that a plain network is given. Every sum has one order, so results repeat on any device.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use burn::nn::Linear;
use burn::prelude::{Tensor, TensorData};
use burn::tensor::activation::leaky_relu;

use super::GraphBackend;
use super::backend::{affine, dropout_mask, weighted_sums};
use crate::core::models::graph_bayes::Surroundings;
use crate::core::models::kernels::{Activation, Gather, Kernels, LEAK, Terms};

const NEAR_LINKS: usize = 8;
/// Attention's scores are cut off here, which keeps their exponentials finite.
const LARGEST_SCORE: f32 = 30.0;

/// How another segment stands to a segment. None is its own neighbour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    /// It carries the street on through a junction.
    Onward,
    /// It meets it at a junction, and is another street.
    Cross,
    /// It is one of the eight nearest, whether or not they meet.
    Near,
    /// It shares a junction: the line graph.
    Touching,
}

impl Relation {
    /// Those that [`RoadGraph::convolve`] reads.
    pub const CONVOLVED: [Self; 3] = [Self::Onward, Self::Cross, Self::Near];
    pub const ALL: [Self; 4] = [Self::Onward, Self::Cross, Self::Near, Self::Touching];

    pub fn name(self) -> &'static str {
        match self {
            Self::Onward => "onward",
            Self::Cross => "cross",
            Self::Near => "near",
            Self::Touching => "touching",
        }
    }
}

/// For each relation, each segment's neighbours.
pub struct Relations([Vec<Vec<u32>>; 4]);

impl Relations {
    /// With `copies` segments for each link.
    pub(in crate::core::models) fn new(around: &Surroundings, copies: usize) -> Self {
        let links_of = |relation: Relation, link: usize| -> Vec<u32> {
            let onward = || around.onward[2 * link..][..2].iter().flatten().map(|end| end / 2);
            let touching = around.steps[0][link].iter().copied();
            match relation {
                Relation::Onward => onward().collect(),
                Relation::Cross => touching.filter(|&other| onward().all(|next| next != other)).collect(),
                Relation::Near => {
                    around.nearest[link].iter().take(NEAR_LINKS).map(|&(other, _)| other).collect()
                }
                Relation::Touching => touching.collect(),
            }
        };
        let segments_of = |link: u32| link * copies as u32..(link + 1) * copies as u32;
        Self(Relation::ALL.map(|relation| {
            let neighbours =
                |segment| links_of(relation, segment / copies).into_iter().flat_map(segments_of).collect();
            (0..around.lengths.len() * copies).map(neighbours).collect()
        }))
    }

    pub fn of(&self, relation: Relation) -> &[Vec<u32>] {
        &self.0[relation as usize]
    }
}

/// Each index is made when it is first used.
pub(super) struct Indices<B: Kernels> {
    relations: Rc<Relations>,
    device: B::Device,
    means: [OnceCell<Gather<B>>; 4],
    edges: [OnceCell<Edges<B>>; 4],
    own_and_means: OnceCell<Gather<B>>,
}

/// Between a row for each segment and one for each edge. Every segment also has an edge from itself.
struct Edges<B: Kernels> {
    sources: Gather<B>,
    targets: Gather<B>,
    totals: Gather<B>,
}

impl<B: Kernels> Indices<B> {
    pub fn new(relations: Rc<Relations>, device: &B::Device) -> Rc<Self> {
        Rc::new(Self {
            relations,
            device: device.clone(),
            means: Default::default(),
            edges: Default::default(),
            own_and_means: OnceCell::new(),
        })
    }

    fn segments(&self) -> usize {
        self.relations.of(Relation::Near).len()
    }

    fn mean_terms(&self, relation: Relation, segment: usize) -> Terms {
        let others = &self.relations.of(relation)[segment];
        others.iter().map(|&other| (other, 1.0 / others.len() as f32)).collect()
    }

    fn mean(&self, relation: Relation) -> &Gather<B> {
        self.means[relation as usize].get_or_init(|| {
            let sums: Vec<Terms> =
                (0..self.segments()).map(|segment| self.mean_terms(relation, segment)).collect();
            Gather::new(&sums, 1, self.segments(), &self.device)
        })
    }

    fn own_and_means(&self) -> &Gather<B> {
        self.own_and_means.get_or_init(|| {
            let mut sums = Vec::new();
            for segment in 0..self.segments() {
                sums.push(vec![(segment as u32, 1.0)]);
                sums.extend(Relation::CONVOLVED.map(|relation| self.mean_terms(relation, segment)));
            }
            Gather::new(&sums, 1 + Relation::CONVOLVED.len(), self.segments(), &self.device)
        })
    }

    fn edges(&self, relation: Relation) -> &Edges<B> {
        self.edges[relation as usize].get_or_init(|| {
            let mut sources = Vec::new();
            let mut targets = Vec::new();
            for (others, segment) in self.relations.of(relation).iter().zip(0..) {
                for &source in others.iter().chain([&segment]) {
                    sources.push(vec![(source, 1.0)]);
                    targets.push(vec![(segment, 1.0)]);
                }
            }
            let [sources, targets] =
                [sources, targets].map(|sums| Gather::new(&sums, 1, self.segments(), &self.device));
            let totals =
                Gather { blocks: 1, forward: targets.backward.clone(), backward: targets.forward.clone() };
            Edges { sources, targets, totals }
        })
    }
}

/// The segments' neighbours on a device, for one pass.
pub struct RoadGraph<B: GraphBackend> {
    indices: Rc<Indices<B::Base>>,
    /// Of a pass in training.
    seed: Option<u64>,
    masks_drawn: Cell<usize>,
}

impl<B: GraphBackend> RoadGraph<B> {
    pub(super) fn new(indices: &Rc<Indices<B::Base>>, seed: Option<u64>) -> Self {
        Self { indices: Rc::clone(indices), seed, masks_drawn: Cell::new(0) }
    }

    /// In training, drops this share of the values: the same ones on every device, which burn's `Dropout` does not.
    pub fn dropout(&self, share: f32, values: Tensor<B, 2>) -> Tensor<B, 2> {
        let Some(seed) = self.seed.filter(|_| share > 0.0) else { return values };
        let activation = Activation::new(share, seed, self.masks_drawn.replace(self.masks_drawn.get() + 1));
        let mask = dropout_mask::<B::Base>(values.dims(), activation, &self.indices.device);
        values * B::constant(mask)
    }

    /// `out_i = mean_j x_j`, or zero with no neighbours. `[segments, C] → [segments, C]`
    pub fn mean(&self, relation: Relation, values: Tensor<B, 2>) -> Tensor<B, 2> {
        weighted_sums(values, self.indices.mean(relation))
    }

    /// The layer, on each segment's values beside their mean over each of [`Relation::CONVOLVED`], in one
    /// operation. `[segments, C] → [segments, outputs]`, for a layer of `4C` inputs.
    pub fn convolve(&self, layer: &Linear<B>, values: Tensor<B, 2>) -> Tensor<B, 2> {
        let bias = layer.bias.as_ref().map(|bias| bias.val().unsqueeze());
        affine(values, layer.weight.val(), bias, Some(self.indices.own_and_means()))
    }

    /// `out_i = Σ_j softmax_j(LeakyReLU(source_j + target_i)) x_j` in each head, over `i` and its neighbours.
    /// The values and the output are `[segments, heads × C]`, and the scores `[segments, heads]`.
    pub fn attend(
        &self,
        relation: Relation,
        values: Tensor<B, 2>,
        source: Tensor<B, 2>,
        target: Tensor<B, 2>,
    ) -> Tensor<B, 2> {
        let heads = source.dims()[1];
        let channels = values.dims()[1];
        assert!(channels.is_multiple_of(heads), "{channels} channels do not divide among {heads} heads");
        let Edges { sources, targets, totals } = self.indices.edges(relation);
        let scores = weighted_sums(source, sources) + weighted_sums(target, targets);
        let weights = leaky_relu(scores, LEAK.into()).clamp(-LARGEST_SCORE, LARGEST_SCORE).exp();
        let shares = weights.clone() / weighted_sums(weighted_sums(weights, totals), targets);

        let is_in_head = |at: usize| f32::from(at % channels / (channels / heads) == at / channels);
        let membership = TensorData::new((0..heads * channels).map(is_in_head).collect(), [heads, channels]);
        let by_channel = affine(shares, Tensor::from_data(membership, &values.device()), None, None);
        weighted_sums(by_channel * weighted_sums(values, sources), totals)
    }
}
