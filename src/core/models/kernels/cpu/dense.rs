//! A dense layer. Its input is assembled a tile at a time, and so stays in cache.

use std::ops::Range;

use burn::backend::Flex;
use pulp::Simd;

use super::super::{Activation, DenseOperands, DenseOptions, DenseTraced, Matrix};
use super::buffer::{Buffer, runs, sum_parts};
use super::gather::{SparseBuffers, gather, gather_back};
use super::product::{Left, ROWS_PER_CHUNK, Write, multiply, tall, tall_transposed};
use super::threads::map_chunks;
use super::vector::arch;

const ROWS_PER_TILE: usize = 96;

struct Gathering {
    blocks: usize,
    forward: SparseBuffers,
    backward: SparseBuffers,
}

struct Input {
    table: Buffer,
    gathering: Option<Gathering>,
    side: Option<Buffer>,
    /// The columns that come from the table, and all of them.
    gathered: usize,
    width: usize,
}

impl Input {
    fn tile<'a>(&'a self, rows: Range<usize>, room: &'a mut Vec<f32>) -> &'a [f32] {
        if self.gathering.is_none() && self.side.is_none() {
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
        match &self.gathering {
            Some(Gathering { blocks, forward, .. }) => {
                gather(forward, rows.start * blocks, &self.table, *blocks, room, self.width);
            }
            None => copy(&self.table, 0),
        }
        room
    }

    /// Those of the table, if it is wanted, and of the weights that read it, from that of the layer's sums.
    fn table_gradients(
        &self,
        weights: &Buffer,
        gradient: &Buffer,
        for_table: bool,
    ) -> (Option<Buffer>, Vec<f32>) {
        let table = &self.table;
        let Some(Gathering { blocks, backward, .. }) = &self.gathering else {
            let transposed =
                || Buffer::new(weights.row_range(0..table.width).to_vec(), weights.width).transposed();
            return (
                for_table.then(|| tall(gradient, &transposed())),
                tall_transposed(table, gradient).to_vec(),
            );
        };
        // The gradient is gathered to the table's rows first, so that the input need not be made again.
        let transposed = weights[..self.gathered * weights.width].chunks(table.width * weights.width);
        let transposed: Vec<f32> = transposed
            .flat_map(|block| Buffer::new(block.to_vec(), weights.width).transposed().to_vec())
            .collect();
        let wide = blocks * weights.width;
        let mut to_table = for_table.then(|| table.zeros_like());
        let mut pieces = to_table.iter_mut().flat_map(|all| all.chunks_mut(ROWS_PER_CHUNK * table.width));
        let chunks =
            runs(0..table.rows, ROWS_PER_CHUNK).map(|chunk| (chunk, pieces.next().unwrap_or_default()));
        let parts = map_chunks(chunks, |(chunk, to_table)| {
            let mut side_by_side = Buffer::zeros(table.width, wide);
            let mut room = Vec::new();
            let mut to_tiles = to_table.chunks_mut(ROWS_PER_TILE * table.width);
            for tile in runs(chunk, ROWS_PER_TILE) {
                room.resize(tile.len() * wide, 0.0);
                gather_back(backward, tile.clone(), gradient, *blocks, &mut room);
                multiply(
                    &mut side_by_side,
                    Write::Add,
                    Left::transposed(table.row_range(tile), table.width),
                    &room,
                    wide,
                );
                if let Some(to_tile) = to_tiles.next() {
                    multiply(to_tile, Write::Replace, Left::plain(&room, wide), &transposed, table.width);
                }
            }
            [side_by_side]
        });
        let [side_by_side] = sum_parts(parts);
        let mut to_weights = Vec::new();
        for block in 0..*blocks {
            for row in side_by_side.chunks(wide) {
                to_weights.extend(&row[block * weights.width..][..weights.width]);
            }
        }
        (to_table, to_weights)
    }
}

pub fn dense(operands: DenseOperands<Matrix<Flex>>, dense_options: &DenseOptions<Flex>) -> DenseTraced<Flex> {
    let DenseOperands { table, weights, bias } = operands.map(Buffer::from);
    let (rows, gathered) = dense_options.shape(table.rows, table.width);
    let width = weights.width;
    let activation = dense_options.activation;
    let side = dense_options.side.clone().map(Buffer::from);
    let gathering = dense_options.gather.as_ref().map(|one| Gathering {
        blocks: one.blocks,
        forward: (&one.forward).into(),
        backward: (&one.backward).into(),
    });
    let input = Input { table, gathering, side, gathered, width: weights.rows };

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
    // Without an activation nothing holds on to the output, so the next operation may write over it.
    let kept = activation.map(|activation| (output.clone(), activation.scale()));
    let pullback = move |upstream: Matrix<Flex>, for_table: bool| {
        let mut gradient = Buffer::from(upstream);
        if let Some((kept, scale)) = kept {
            let cells = ROWS_PER_CHUNK * width;
            map_chunks(gradient.chunks_mut(cells).zip(kept.chunks(cells)), |(gradient, output)| {
                activation_gradient(gradient, output, scale);
            });
        }
        let (to_table, mut to_weights) = input.table_gradients(&weights, &gradient, for_table);
        if let Some(side) = &input.side {
            to_weights.extend(tall_transposed(side, &gradient).iter());
        }
        let gradients = DenseOperands {
            table: to_table,
            weights: Some(Buffer::new(to_weights, width)),
            bias: Some(gradient.column_sums()),
        };
        gradients.map(|gradient| gradient.map(Matrix::from))
    };
    (output.into(), Box::new(pullback))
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

/// Takes `gradient` back through the activation.
#[pulp::with_simd(activation_gradient = arch())]
#[inline(always)]
fn activation_gradient_with<S: Simd>(_simd: S, gradient: &mut [f32], output: &[f32], scale: f32) {
    for (gradient, output) in gradient.iter_mut().zip(output) {
        *gradient *= if *output > 0.0 { scale } else { 0.0 };
    }
}
