//! A dense layer: gather, multiply, activate.

use burn::prelude::s;
use burn_cubecl::{BoolElement, CubeRuntime};
use cubecl::prelude::*;

use super::super::dense_options::HASH_FACTORS;
use super::super::{DenseOperands, DenseOptions, DenseTraced, Matrix, Sparse};
use super::Gpu;
use super::buffer::{Buffer, index_arg, launch};
use super::product::{Quad, product, transposed_product};
use super::sums::sum_blocks;

const FIRST_FACTOR: u32 = HASH_FACTORS[0];
const SECOND_FACTOR: u32 = HASH_FACTORS[1];

pub fn dense<R: CubeRuntime, T: BoolElement>(
    operands: DenseOperands<Matrix<Gpu<R, T>>>,
    dense_options: &DenseOptions<Gpu<R, T>>,
) -> DenseTraced<Gpu<R, T>> {
    let DenseOperands { table, weights, bias } = operands.map(Buffer::new);
    let DenseOptions { gather, side, activation } = dense_options.clone();
    let (rows, gathered) = dense_options.shape(table.rows, table.width);
    let mut input =
        gather.as_ref().map_or(table.clone(), |one| sums(&one.forward, &table, table.width, gathered));
    if let Some(side) = side {
        input = Buffer::new(Matrix::cat(vec![input.into_matrix(), side], 1));
    }
    let output = product(&input, &weights);
    let cells = rows * output.width;
    let is_active = activation.is_some();
    let (seed, least, scale) =
        activation.map_or((0, 0, 1.0), |one| (one.seed, one.least_kept_hash(), one.scale()));
    launch!(activate::Activate, output, cells, [output.arg(), bias.arg(), output.width, seed, least, scale; is_active]);

    let kept = output.clone();
    let pullback = move |upstream: Matrix<Gpu<R, T>>, for_table: bool| {
        let mut gradient = Buffer::new(upstream);
        if is_active {
            let masked = kept.blank(rows, kept.width);
            launch!(
                activation_gradient::ActivationGradient,
                kept,
                cells,
                [gradient.arg(), kept.arg(), masked.arg(), scale]
            );
            gradient = masked;
        }
        let to_table = for_table.then(|| {
            let to_input = product(
                &gradient,
                &Buffer::new(weights.into_matrix::<T>().slice(s![..gathered, ..]).transpose()),
            );
            gather.map_or(to_input.clone(), |one| sums(&one.backward, &to_input, table.width, table.width))
        });
        let gradients = DenseOperands {
            table: to_table,
            weights: Some(transposed_product(&input, &gradient)),
            bias: Some(sum_blocks(gradient, 1)),
        };
        gradients.map(|gradient| gradient.map(Buffer::into_matrix))
    };
    (output.into_matrix(), Box::new(pullback))
}

/// Reads `table` as rows of `width`, and lays the sums out in rows of `output_width`.
pub fn sums<R: CubeRuntime, T: BoolElement>(
    sparse: &Sparse<Gpu<R, T>>,
    table: &Buffer<R>,
    width: usize,
    output_width: usize,
) -> Buffer<R> {
    let output = table.blank(sparse.rows() * width / output_width, output_width);
    let weights = Buffer::new(sparse.weights.clone());
    launch!(
        weighted_sums::WeightedSums,
        table,
        sparse.rows() * width / 4,
        [
            table.arg(),
            index_arg(&sparse.starts),
            index_arg(&sparse.list),
            weights.arg(),
            output.arg(),
            width / 4
        ]
    );
    output
}

#[cube(launch, launch_unchecked)]
fn weighted_sums(
    table: &Array<Quad>,
    starts: &Array<i32>,
    list: &Array<i32>,
    weights: &Array<f32>,
    output: &mut Array<Quad>,
    width: usize,
    threads: usize,
) {
    if ABSOLUTE_POS < threads {
        let row = ABSOLUTE_POS / width;
        let column = ABSOLUTE_POS % width;
        let mut total = Quad::new(0.0f32);
        for term in starts[row] as usize..starts[row + 1] as usize {
            total += table[list[term] as usize * width + column] * Quad::new(weights[term]);
        }
        output[ABSOLUTE_POS] = total;
    }
}

#[cube(launch, launch_unchecked)]
fn activate(
    output: &mut Array<f32>,
    bias: &Array<f32>,
    width: usize,
    seed: u32,
    least: u32,
    scale: f32,
    #[comptime] is_active: bool,
    threads: usize,
) {
    if ABSOLUTE_POS < threads {
        let mut value = output[ABSOLUTE_POS] + bias[ABSOLUTE_POS % width];
        if is_active {
            let mut hash = ABSOLUTE_POS as u32 + seed;
            hash = (hash ^ (hash >> 16)) * FIRST_FACTOR;
            hash = (hash ^ (hash >> 15)) * SECOND_FACTOR;
            value = select(value < 0.0f32 || (hash ^ (hash >> 16)) < least, 0.0f32, value * scale);
        }
        output[ABSOLUTE_POS] = value;
    }
}

#[cube(launch, launch_unchecked)]
fn activation_gradient(
    upstream: &Array<f32>,
    output: &Array<f32>,
    gradient: &mut Array<f32>,
    scale: f32,
    threads: usize,
) {
    if ABSOLUTE_POS < threads {
        gradient[ABSOLUTE_POS] =
            select(output[ABSOLUTE_POS] > 0.0f32, upstream[ABSOLUTE_POS] * scale, 0.0f32);
    }
}
