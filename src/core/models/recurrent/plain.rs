//! `gat-gru` and `stzitd` as plain compositions of burn's operations on dense, unpadded tensors. This
//! defines what the fused kernels must compute.

use burn::module::Param;
use burn::prelude::s;
use burn::tensor::activation::{leaky_relu, log_sigmoid, relu, sigmoid, softmax};
use statrs::function::factorial::ln_factorial;

use super::network::{RecurrentNetwork, RecurrentShape, Residual};
use crate::core::dataset::Neighbours;
use crate::core::models::kernels::Likelihood;
use crate::core::models::layers::{Attention, Gru};
use crate::core::models::parity::{Cpu, Matrix, matrix};
use crate::core::models::sequences::Instance;
use crate::core::stats::tweedie_normaliser;

/// Block `block` of `blocks`, without its padding.
fn part(weights: &Param<Matrix>, rows: usize, (block, blocks): (usize, usize), size: usize) -> Matrix {
    let start = block * weights.dims()[1] / blocks;
    weights.val().slice(s![..rows, start..start + size])
}

fn affine(
    x: &Matrix,
    weights: &Param<Matrix>,
    bias: &Param<Matrix>,
    block: (usize, usize),
    size: usize,
) -> Matrix {
    x.clone().matmul(part(weights, x.dims()[1], block, size)) + part(bias, 1, block, size)
}

fn attention(
    layer: &Attention<Cpu>,
    shape: RecurrentShape,
    x: Matrix,
    beside: &Matrix,
    barred: &Matrix,
) -> Matrix {
    let channels = shape.heads.count * shape.heads.size;
    let z = x.clone().matmul(part(&layer.values, x.dims()[1], (0, 1), channels));
    let head = |head: usize| {
        let columns = head * shape.heads.size..(head + 1) * shape.heads.size;
        let z = z.clone().slice(s![.., columns.clone()]);
        let score = |vector: &Param<Matrix>| {
            z.clone().matmul(vector.val().slice(s![.., columns.clone()]).transpose())
        };
        softmax(leaky_relu(score(&layer.target) + score(&layer.source).transpose(), 0.2) + barred.clone(), 1)
            .matmul(z)
    };
    let mixed =
        Matrix::cat((0..shape.heads.count).map(head).collect(), 1) + part(&layer.bias, 1, (0, 1), channels);
    match &layer.residual {
        Some(residual) => relu(mixed + affine(beside, &residual.weights, &residual.bias, (0, 1), channels)),
        None => relu(mixed),
    }
}

fn gru(layer: &Gru<Cpu>, hidden: usize, steps: Vec<Matrix>) -> Matrix {
    let start = matrix(steps[0].dims()[0], hidden, |_, _| 0.0);
    steps.into_iter().fold(start, |h, x| {
        let input = |gate| affine(&x, &layer.input_weights, &layer.input_bias, (gate, 3), hidden);
        let state = |gate| affine(&h, &layer.state_weights, &layer.state_bias, (gate, 3), hidden);
        let reset = sigmoid(input(0) + state(0));
        let update = sigmoid(input(1) + state(1));
        (1.0 - update.clone()) * (input(2) + reset * state(2)).tanh() + update * h.clone()
    })
}

/// The loss, and the prediction as `[steps, segments]`.
pub fn forward(
    network: &RecurrentNetwork<Cpu>,
    shape: RecurrentShape,
    neighbours: &Neighbours,
    instance: &Instance,
) -> (Matrix, Matrix) {
    let segments = neighbours.segment_count();
    let inputs = &instance.inputs;
    let horizon = instance.counts.len();
    let barred =
        matrix(segments, segments, |i, j| if neighbours.of(i).contains(&(j as u32)) { 0.0 } else { -1e9 });
    let attend = |first: Matrix, layers: &[Attention<Cpu>]| {
        layers.iter().fold(first.clone(), |x, layer| {
            let beside = if shape.residual == Residual::FromState { &first } else { &x }.clone();
            attention(layer, shape, x, &beside, &barred)
        })
    };
    let day =
        |step| matrix(segments, inputs.features.len(), |segment, column| inputs.value(segment, step, column));
    let steps = (0..inputs.rows.steps).map(|step| attend(day(step), &network.before)).collect();
    let hidden = attend(gru(&network.gru, shape.hidden, steps), &network.after);

    let logit = |block: usize| {
        let head = &network.head.affine;
        affine(&hidden, &head.weights, &head.bias, (block, shape.likelihood.blocks()), horizon)
    };
    let mean = logit(0).exp().log1p().clamp_min(1e-8);
    let gate = logit(1);
    let count = |segment: usize, step: usize| instance.counts[step][segment];
    let y = matrix(segments, horizon, |segment, step| count(segment, step) as f32);
    // The rate behind the chance of no crash, and the rest of the log density where there was one.
    let (rate, rest) = match shape.likelihood {
        Likelihood::ZeroInflatedTweedie { power } => {
            let dispersion = logit(2).exp().log1p() + 1e-3;
            let power = power.map_or_else(|| sigmoid(logit(3)) * 0.9 + 1.05, |fixed| y.zeros_like() + fixed);
            let raised = |exponent: Matrix| {
                (mean.clone().log() * exponent.clone()).exp() / exponent / dispersion.clone()
            };
            let tilt = y.clone() * raised(1.0 - power.clone());
            (raised(2.0 - power.clone()), tilt + log_normaliser(&y, dispersion.clone(), power))
        }
        _ => {
            let ln_y_factorial =
                matrix(segments, horizon, |segment, step| ln_factorial(count(segment, step).into()) as f32);
            (mean.clone(), y.clone() * mean.clone().log() - ln_y_factorial)
        }
    };
    let open = sigmoid(-gate.clone());
    let zero = (sigmoid(gate.clone()) + open.clone() * (-rate.clone()).exp()).log();
    let some = log_sigmoid(-gate) - rate + rest;
    (-some.mask_where(y.equal_elem(0.0), zero).mean().unsqueeze(), (open * mean).transpose())
}

/// The Tweedie series, which burn lacks, as its tangent at these parameters.
fn log_normaliser(y: &Matrix, dispersion: Matrix, power: Matrix) -> Matrix {
    let [rows, columns] = y.dims();
    let [counts, dispersions, powers] =
        [y, &dispersion, &power].map(|values| values.to_data().iter::<f64>().collect::<Vec<_>>());
    let at = |row: usize, column: usize| {
        let cell = row * columns + column;
        tweedie_normaliser(counts[cell].max(1.0), dispersions[cell], powers[cell])
    };
    matrix(rows, columns, |row, column| at(row, column).log as f32)
        + matrix(rows, columns, |row, column| at(row, column).by_dispersion as f32)
            * (dispersion.clone() - dispersion.detach())
        + matrix(rows, columns, |row, column| at(row, column).by_power as f32)
            * (power.clone() - power.detach())
}
