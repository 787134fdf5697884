//! A dense layer. Its input is assembled a tile at a time, and so stays in cache.

use std::ops::Range;

use burn::backend::Flex;
use pulp::Simd;

use super::super::{Activation, DenseOperands, DenseOptions, DenseTraced, Matrix, Sparse};
use super::buffer::{Buffer, IndexBuffer, runs, sum_parts};
use super::product::{Left, ROWS_PER_CHUNK, Write, multiply};
use super::threads::map_chunks;
use super::vector::{Vector, arch, registers, registers_mut};

const ROWS_PER_TILE: usize = 96;

pub struct SparseBuffers {
    starts: IndexBuffer,
    list: IndexBuffer,
    weights: Buffer,
}

impl From<&Sparse<Flex>> for SparseBuffers {
    fn from(sparse: &Sparse<Flex>) -> Self {
        Self {
            starts: (&sparse.starts).into(),
            list: (&sparse.list).into(),
            weights: sparse.weights.clone().into(),
        }
    }
}

struct Input {
    table: Buffer,
    gather: Option<SparseBuffers>,
    side: Option<Buffer>,
    /// The columns that come from the table, and all of them.
    gathered: usize,
    width: usize,
}

impl Input {
    fn tile<'a>(&'a self, rows: Range<usize>, room: &'a mut Vec<f32>) -> &'a [f32] {
        if self.gather.is_none() && self.side.is_none() {
            return self.table.row_range(rows);
        }
        room.resize(rows.len() * self.width, 0.0);
        let mut copy = |from: &Buffer, column: usize| {
            let from = from.row_range(rows.clone()).chunks(from.width);
            for (to, row) in room.chunks_mut(self.width).zip(from) {
                to[column..][..row.len()].copy_from_slice(row);
            }
        };
        if let Some(side) = &self.side {
            copy(side, self.gathered);
        }
        match &self.gather {
            Some(sums) => {
                let blocks = self.gathered / self.table.width;
                gather(
                    sums,
                    rows.start * blocks,
                    (&self.table, self.table.width),
                    blocks,
                    (room, self.width),
                );
            }
            None => copy(&self.table, 0),
        }
        room
    }
}

pub fn dense(operands: DenseOperands<Matrix<Flex>>, dense_options: &DenseOptions<Flex>) -> DenseTraced<Flex> {
    let DenseOperands { table, weights, bias } = operands.map(Buffer::from);
    let (rows, gathered) = dense_options.shape(table.rows, table.width);
    let width = weights.width;
    let activation = dense_options.activation;
    let side = dense_options.side.clone().map(Buffer::from);
    let (sums, transposed): (Option<SparseBuffers>, Option<SparseBuffers>) =
        dense_options.gather.as_ref().map(|one| ((&one.forward).into(), (&one.backward).into())).unzip();
    let input = Input { table, gather: sums, side, gathered, width: weights.rows };

    let mut output = Buffer::zeros(rows, width);
    map_chunks(
        runs(0..rows, ROWS_PER_CHUNK).zip(output.chunks_mut(ROWS_PER_CHUNK * width)),
        |(chunk, output)| {
            let mut room = Vec::new();
            for (tile, output) in runs(chunk, ROWS_PER_TILE).zip(output.chunks_mut(ROWS_PER_TILE * width)) {
                let left = Left::plain(input.tile(tile.clone(), &mut room), input.width);
                multiply(output, Write::Replace, left, &weights, width);
                activate(output, &bias, activation, tile.start * width);
            }
        },
    );
    let kept = output.clone();
    let pullback = move |upstream: Matrix<Flex>, for_table: bool| {
        let upstream = Buffer::from(upstream);
        let back = Buffer::new(weights.row_range(0..gathered).to_vec(), width).transposed();
        let mut to_input = for_table.then(|| Buffer::zeros(rows, gathered));
        let mut pieces = to_input.iter_mut().flat_map(|all| all.chunks_mut(ROWS_PER_CHUNK * gathered));
        let chunks = runs(0..rows, ROWS_PER_CHUNK).map(|chunk| (chunk, pieces.next().unwrap_or_default()));
        let parts = map_chunks(chunks, |(chunk, to_input)| {
            let [mut to_weights, mut to_bias] = [&weights, &bias].map(Buffer::zeros_like);
            let mut room = Vec::new();
            let mut gradient = Vec::new();
            let mut to_tiles = to_input.chunks_mut(ROWS_PER_TILE * gathered);
            for tile in runs(chunk, ROWS_PER_TILE) {
                gradient.resize(tile.len() * width, 0.0);
                let [upstream, kept] = [&upstream, &kept].map(|all| all.row_range(tile.clone()));
                activation_gradient(upstream, kept, activation, &mut gradient, &mut to_bias);
                let left = Left::transposed(input.tile(tile, &mut room), input.width);
                multiply(&mut to_weights, Write::Add, left, &gradient, width);
                if let Some(to_tile) = to_tiles.next() {
                    multiply(to_tile, Write::Replace, Left::plain(&gradient, width), &back, gathered);
                }
            }
            [to_weights, to_bias]
        });
        let to_table = to_input.map(|to_input| match &transposed {
            Some(sums) => sums_of_rows(sums, &to_input, input.table.width),
            None => to_input,
        });
        let [to_weights, to_bias] = sum_parts(parts);
        DenseOperands { table: to_table, weights: Some(to_weights), bias: Some(to_bias) }
            .map(|gradient| gradient.map(Matrix::from))
    };
    (output.into(), Box::new(pullback))
}

/// `sums · table`, with `table` read as rows of `width`.
pub fn sums_of_rows(sums: &SparseBuffers, table: &[f32], width: usize) -> Buffer {
    let mut output = Buffer::zeros(sums.starts.len() - 1, width);
    map_chunks(output.chunks_mut(ROWS_PER_CHUNK * width).enumerate(), |(chunk, rows)| {
        gather(sums, chunk * ROWS_PER_CHUNK, (table, width), 1, (rows, width));
    });
    output
}

/// Writes `blocks` sums, from `first` on, to the start of each output row. Slices come with their widths.
#[pulp::with_simd(gather = arch())]
#[inline(always)]
fn gather_with<S: Simd>(
    simd: S,
    sums: &SparseBuffers,
    first: usize,
    table: (&[f32], usize),
    blocks: usize,
    output: (&mut [f32], usize),
) {
    let width = table.1 / S::F32_LANES;
    let table = registers::<S>(table.0);
    let starts = &sums.starts[..];
    let list = &sums.list[..];
    let weights = &sums.weights[..];
    let mut sum = first;
    for row in registers_mut::<S>(output.0).chunks_exact_mut(output.1 / S::F32_LANES) {
        for block in row.chunks_exact_mut(width).take(blocks) {
            let terms = starts[sum] as usize..starts[sum + 1] as usize;
            for (column, output) in block.iter_mut().enumerate() {
                let mut total = Vector::splat(simd, 0.0);
                for (&from, &weight) in list[terms.clone()].iter().zip(&weights[terms.clone()]) {
                    total = Vector(simd, table[from as usize * width + column])
                        .mul_add(total.constant(weight), total);
                }
                *output = total.1;
            }
            sum += 1;
        }
    }
}

/// Adds the bias and applies the activation. These plain loops vectorise for the dispatched instructions.
#[pulp::with_simd(activate = arch())]
#[inline(always)]
fn activate_with<S: Simd>(
    _simd: S,
    output: &mut [f32],
    bias: &[f32],
    activation: Option<Activation>,
    first: usize,
) {
    for row in output.chunks_exact_mut(bias.len()) {
        for (value, bias) in row.iter_mut().zip(bias) {
            *value += bias;
        }
    }
    let Some(activation) = activation else { return };
    let least = activation.least_kept_hash();
    let scale = activation.scale();
    for (offset, value) in output.iter_mut().enumerate() {
        let is_cut = (*value < 0.0) | (activation.hash(first.wrapping_add(offset) as u32) < least);
        *value = if is_cut { 0.0 } else { *value * scale };
    }
}

/// The gradient before the activation, and its sum for the bias.
#[pulp::with_simd(activation_gradient = arch())]
#[inline(always)]
fn activation_gradient_with<S: Simd>(
    simd: S,
    upstream: &[f32],
    output: &[f32],
    activation: Option<Activation>,
    gradient: &mut [f32],
    to_bias: &mut [f32],
) {
    let (open, shut) = activation.map_or((1.0, 1.0), |activation| (activation.scale(), 0.0));
    let open = Vector::splat(simd, open);
    let shut = Vector::splat(simd, shut);
    let to_bias = registers_mut::<S>(to_bias);
    let upstream = registers::<S>(upstream);
    let output = registers::<S>(output);
    let width = to_bias.len();
    for (row, gradient) in registers_mut::<S>(gradient).chunks_exact_mut(width).enumerate() {
        for column in 0..width {
            let at = row * width + column;
            let value = Vector(simd, upstream[at]) * Vector(simd, output[at]).if_above(0.0, open, shut);
            value.add_to(&mut to_bias[column]);
            gradient[column] = value.1;
        }
    }
}
