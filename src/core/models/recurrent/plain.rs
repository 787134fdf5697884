//! `gat-gru` as a plain composition of burn's operations on dense, unpadded tensors. This defines
//! what the fused kernels must compute.

use burn::backend::{Autodiff, Flex};
use burn::module::Param;
use burn::prelude::{Tensor, TensorData, s};
use burn::tensor::activation::{leaky_relu, log_sigmoid, relu, sigmoid, softmax};
use statrs::function::factorial::ln_factorial;

use super::network::{RecurrentNetwork, RecurrentShape};
use crate::core::dataset::Neighbours;
use crate::core::models::layers::{Attention, Gru, Instance};

type Cpu = Autodiff<Flex>;
type Matrix = Tensor<Cpu, 2>;

fn matrix(rows: usize, columns: usize, value: impl Fn(usize, usize) -> f32) -> Matrix {
    let values = (0..rows * columns).map(|at| value(at / columns, at % columns)).collect();
    Matrix::from_data(TensorData::new(values, [rows, columns]), &Default::default())
}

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

fn attention(layer: &Attention<Cpu>, shape: RecurrentShape, x: Matrix, barred: &Matrix) -> Matrix {
    let channels = shape.heads * shape.head_size;
    let z = x.clone().matmul(part(&layer.values, x.dims()[1], (0, 1), channels));
    let head = |head: usize| {
        let columns = head * shape.head_size..(head + 1) * shape.head_size;
        let z = z.clone().slice(s![.., columns.clone()]);
        let score = |vector: &Param<Matrix>| {
            z.clone().matmul(vector.val().slice(s![.., columns.clone()]).transpose())
        };
        softmax(leaky_relu(score(&layer.target) + score(&layer.source).transpose(), 0.2) + barred.clone(), 1)
            .matmul(z)
    };
    let mixed = Matrix::cat((0..shape.heads).map(head).collect(), 1) + part(&layer.bias, 1, (0, 1), channels);
    let residual = layer.residual.as_ref().unwrap();
    relu(mixed + affine(&x, &residual.weights, &residual.bias, (0, 1), channels))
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
    let attend =
        |x, layers: &[Attention<Cpu>]| layers.iter().fold(x, |x, layer| attention(layer, shape, x, &barred));
    let day =
        |step| matrix(segments, inputs.features.len(), |segment, column| inputs.value(segment, step, column));
    let steps = (0..inputs.rows.steps).map(|step| attend(day(step), &network.before)).collect();
    let hidden = attend(gru(&network.gru, shape.hidden, steps), &network.after);

    let [raw_rate, gate] = [0, 1].map(|block| {
        affine(&hidden, &network.head.affine.weights, &network.head.affine.bias, (block, 2), horizon)
    });
    let rate = raw_rate.exp().log1p().clamp_min(1e-8);
    let count = |segment: usize, step: usize| instance.counts[step][segment];
    let y = matrix(segments, horizon, |segment, step| count(segment, step) as f32);
    let ln_y_factorial =
        matrix(segments, horizon, |segment, step| ln_factorial(count(segment, step).into()) as f32);
    let open = sigmoid(-gate.clone());
    let zero = (sigmoid(gate.clone()) + open.clone() * (-rate.clone()).exp()).log();
    let some = log_sigmoid(-gate) - rate.clone() + y.clone() * rate.clone().log() - ln_y_factorial;
    (-some.mask_where(y.equal_elem(0.0), zero).mean().unsqueeze(), (open * rate).transpose())
}
