//! GraphSAGE as a plain composition of burn's operations on dense, unpadded tensors. This defines what
//! the fused kernels must compute.

use burn::prelude::s;
use burn::tensor::activation::{log_sigmoid, relu};

use super::inputs::junction_rows;
use super::network::{SageNetwork, SageShape};
use crate::core::dataset::Past;
use crate::core::models::kernels::{Activation, Likelihood, padded};
use crate::core::models::layers::Affine;
use crate::core::models::parity::{Cpu, Matrix, matrix};

/// Of inputs side by side.
fn affine(layer: &Affine<Cpu>, inputs: &[Matrix], outputs: usize) -> Matrix {
    let mut sum = layer.bias.val().slice(s![.., ..outputs]);
    let mut first = 0;
    for input in inputs {
        let width = input.dims()[1];
        sum = input.clone().matmul(layer.weights.val().slice(s![first..first + width, ..outputs])) + sum;
        first += padded(width);
    }
    sum
}

/// One logit for each link.
pub fn logits(
    network: &SageNetwork<Cpu>,
    shape: SageShape,
    past: Past,
    links: &[Vec<f32>],
    pass: u64,
) -> Matrix {
    let activate = |values: Matrix, layer: usize| {
        let dropout = if layer + 1 == shape.layers { 0.0 } else { shape.dropout };
        let activation = Activation::new(dropout, pass, layer);
        let [rows, width] = values.dims();
        let kept = matrix(rows, width, |row, column| {
            let is_kept =
                activation.hash((row * padded(width) + column) as u32) >= activation.least_kept_hash();
            f32::from(is_kept) * activation.scale()
        });
        relu(values) * kept
    };
    let roads = past.network();
    let junctions = junction_rows(past);
    let at_end = |side: usize| {
        matrix(links.len(), junctions.len(), |link, junction| {
            f32::from(roads.ends(link)[side] as usize == junction)
        })
    };
    let one_way = at_end(0).transpose().matmul(at_end(1));
    let adjacent = one_way.clone() + one_way.transpose();
    let mean = adjacent.clone() / adjacent.sum_dim(1);

    let mut hidden = matrix(junctions.len(), junctions[0].len(), |row, column| junctions[row][column]);
    for (index, layer) in network.encoder.iter().enumerate() {
        hidden = activate(affine(layer, &[hidden.clone(), mean.clone().matmul(hidden)], shape.hidden), index);
    }
    let own = matrix(links.len(), links[0].len(), |row, column| links[row][column]);
    let inputs = [at_end(0).matmul(hidden.clone()), at_end(1).matmul(hidden), own];
    let wide = activate(affine(&network.decoder[0], &inputs, shape.hidden), shape.layers);
    let narrow = activate(affine(&network.decoder[1], &[wide], shape.hidden / 2), shape.layers + 1);
    affine(&network.head.affine, &[narrow], 1)
}

/// The mean over the links.
pub fn loss(logits: Matrix, targets: &[f32], likelihood: Likelihood) -> Matrix {
    let y = matrix(targets.len(), 1, |link, _| targets[link]);
    let each = match likelihood {
        Likelihood::Bernoulli { positive_weight } => {
            -(y.clone() * log_sigmoid(logits.clone()) * positive_weight
                + (y.ones_like() - y) * log_sigmoid(-logits))
        }
        _ => logits.clone().exp() - y * logits,
    };
    each.mean().unsqueeze()
}
