//! The GRU: one launch for each step, over every sequence of the batch.
//!
//! Activations are laid out as `[step][sequence]`. `previous` holds the state before each step.

use burn::prelude::s;
use burn_cubecl::{BoolElement, CubeRuntime};
use cubecl::prelude::*;

use super::super::{GruOperands, Matrix, RowIndex, Traced};
use super::buffer::{Buffer, index_arg, launch};
use super::product::{Quad, TILE_ROWS, product, tile, transposed_product};
use super::sums::sum_blocks;
use super::{Gpu, GpuMatrix};

pub fn last_state<R: CubeRuntime, T: BoolElement>(
    operands: GruOperands<GpuMatrix<R, T>>,
    rows: &RowIndex<Gpu<R, T>>,
) -> Traced<Gpu<R, T>, GruOperands<GpuMatrix<R, T>>> {
    let GruOperands { table, input_weights, shared, state_weights, state_bias } = operands.map(Buffer::new);
    let rows = rows.clone();
    let hidden = state_weights.rows;
    let steps = rows.steps;
    let sequences = rows.segments * rows.instances;
    let width = hidden / 4;
    let threads = sequences.div_ceil(TILE_ROWS) * width;

    let input_gates = product(&table, &input_weights);
    let [previous, candidates, gates] =
        [1, 1, 3].map(|blocks| table.blank(steps * sequences, blocks * hidden));
    let output = table.blank(sequences, hidden);
    launch!(clear::Clear, table, sequences * width, [previous.arg()]);
    for step in 0..steps {
        launch!(forward_step::ForwardStep, table, threads, [
            input_gates.arg(), index_arg(&rows.at), shared.arg(), state_weights.arg(), state_bias.arg(),
            previous.arg(), gates.arg(), candidates.arg(), output.arg(),
            step, steps, sequences, rows.segments; width
        ]);
    }

    let pullback = move |upstream: GpuMatrix<R, T>| {
        let upstream = Buffer::new(upstream);
        let transposed = state_weights.transposed();
        let carried = table.blank(sequences, hidden);
        for step in (0..steps).rev() {
            launch!(backward_step::BackwardStep, table, threads, [
                upstream.arg(), transposed.arg(), previous.arg(), gates.arg(), candidates.arg(), carried.arg(),
                step, steps, sequences; width
            ]);
        }
        launch!(gather_input_gates::GatherInputGates, table, table.rows * width, [
            gates.arg(), candidates.arg(), index_arg(&rows.at), index_arg(&rows.first_use), input_gates.arg(),
            steps, sequences; width
        ]);
        let to_state_weights = transposed_product(&previous, &gates);
        let [gate_sums, candidate_sums] = [gates, candidates].map(|values| sum_blocks(values, shared.rows));
        let to_shared =
            vec![gate_sums.clone().into_matrix().slice(s![.., ..2 * hidden]), candidate_sums.into_matrix()];
        GruOperands {
            table: product(&input_gates, &input_weights.transposed()).into_matrix(),
            input_weights: transposed_product(&table, &input_gates).into_matrix(),
            shared: Matrix::cat(to_shared, 1),
            state_weights: to_state_weights.into_matrix(),
            state_bias: sum_blocks(gate_sums, 1).into_matrix(),
        }
    };
    (output.into_matrix(), Box::new(pullback))
}

#[cube]
fn sigmoid(x: Quad) -> Quad {
    Quad::new(1.0f32) / (Quad::new(1.0f32) + Quad::exp(Quad::min(Quad::new(0.0f32) - x, Quad::new(60.0f32))))
}

#[cube(launch, launch_unchecked)]
fn clear(values: &mut Array<Quad>, threads: usize) {
    if ABSOLUTE_POS < threads {
        values[ABSOLUTE_POS] = Quad::new(0.0f32);
    }
}

/// Keeps the reset gate, the update gate and the candidate's state term in `gates`.
#[cube(launch, launch_unchecked)]
fn forward_step(
    input_gates: &Array<Quad>,
    row_at: &Array<i32>,
    shared: &Array<Quad>,
    weights: &Array<Quad>,
    bias: &Array<Quad>,
    previous: &mut Array<Quad>,
    gates: &mut Array<Quad>,
    candidates: &mut Array<Quad>,
    output: &mut Array<Quad>,
    step: usize,
    steps: usize,
    sequences: usize,
    segments: usize,
    #[comptime] width: usize,
    threads: usize,
) {
    if ABSOLUTE_POS < threads {
        let first = ABSOLUTE_POS / width * TILE_ROWS;
        let column = ABSOLUTE_POS % width;
        let base = step * sequences;
        let wide = comptime![3 * width];
        let resets = tile(previous, base + first, base + sequences - 1, weights, column, width, wide);
        let updates =
            tile(previous, base + first, base + sequences - 1, weights, column + width, width, wide);
        let terms =
            tile(previous, base + first, base + sequences - 1, weights, column + 2 * width, width, wide);
        #[unroll]
        for row in 0..TILE_ROWS {
            let sequence = first + row;
            if sequence < sequences {
                let input = row_at[sequence * steps + step] as usize * wide + column;
                let common = (base + sequence) / segments * wide + column;
                let reset = sigmoid(input_gates[input] + shared[common] + resets[row] + bias[column]);
                let update = sigmoid(
                    input_gates[input + width] + shared[common + width] + updates[row] + bias[column + width],
                );
                let state_term = terms[row] + bias[column + 2 * width];
                let sum = input_gates[input + 2 * width] + shared[common + 2 * width] + reset * state_term;
                let candidate = Quad::new(2.0f32) * sigmoid(sum + sum) - Quad::new(1.0f32);

                let at = (base + sequence) * width + column;
                let gate_at = (base + sequence) * wide + column;
                gates[gate_at] = reset;
                gates[gate_at + width] = update;
                gates[gate_at + 2 * width] = state_term;
                candidates[at] = candidate;
                let state = candidate + update * (previous[at] - candidate);
                if step + 1 < steps {
                    previous[at + sequences * width] = state;
                } else {
                    output[sequence * width + column] = state;
                }
            }
        }
    }
}

/// Replaces this step's `gates` and `candidates` with the gradients of their inputs. `carried` is
/// the part of the state's gradient that bypasses the weights.
#[cube(launch, launch_unchecked)]
fn backward_step(
    upstream: &Array<Quad>,
    transposed_weights: &Array<Quad>,
    previous: &Array<Quad>,
    gates: &mut Array<Quad>,
    candidates: &mut Array<Quad>,
    carried: &mut Array<Quad>,
    step: usize,
    steps: usize,
    sequences: usize,
    #[comptime] width: usize,
    threads: usize,
) {
    if ABSOLUTE_POS < threads {
        let first = ABSOLUTE_POS / width * TILE_ROWS;
        let column = ABSOLUTE_POS % width;
        let base = step * sequences;
        let wide = comptime![3 * width];
        let one = Quad::new(1.0f32);
        let mut gradients = Array::<Quad>::new(TILE_ROWS);
        if step + 1 < steps {
            let later = tile(
                gates,
                base + sequences + first,
                base + 2 * sequences - 1,
                transposed_weights,
                column,
                wide,
                width,
            );
            #[unroll]
            for row in 0..TILE_ROWS {
                gradients[row] =
                    later[row] + carried[usize::min(first + row, sequences - 1) * width + column];
            }
        } else {
            #[unroll]
            for row in 0..TILE_ROWS {
                gradients[row] = upstream[usize::min(first + row, sequences - 1) * width + column];
            }
        }
        #[unroll]
        for row in 0..TILE_ROWS {
            let sequence = first + row;
            if sequence < sequences {
                let at = (base + sequence) * width + column;
                let gate_at = (base + sequence) * wide + column;
                let reset = gates[gate_at];
                let update = gates[gate_at + width];
                let state_term = gates[gate_at + 2 * width];
                let candidate = candidates[at];
                let through_candidate = gradients[row] * (one - update);
                let to_candidate = through_candidate * (one - candidate * candidate);
                gates[gate_at] = to_candidate * reset * state_term * (one - reset);
                gates[gate_at + width] = through_candidate * update * (previous[at] - candidate);
                gates[gate_at + 2 * width] = to_candidate * reset;
                candidates[at] = to_candidate;
                carried[sequence * width + column] = gradients[row] * update;
            }
        }
    }
}

/// Sums each table row's gradient over the steps that use it.
#[cube(launch, launch_unchecked)]
fn gather_input_gates(
    gates: &Array<Quad>,
    candidates: &Array<Quad>,
    row_at: &Array<i32>,
    first_use: &Array<i32>,
    output: &mut Array<Quad>,
    steps: usize,
    sequences: usize,
    #[comptime] width: usize,
    threads: usize,
) {
    if ABSOLUTE_POS < threads {
        let row = ABSOLUTE_POS / width;
        let column = ABSOLUTE_POS % width;
        let place = first_use[row] as usize;
        let sequence = place / steps;
        let mut reset = Quad::new(0.0f32);
        let mut update = Quad::new(0.0f32);
        let mut candidate = Quad::new(0.0f32);
        for step in place % steps..steps {
            if row_at[sequence * steps + step] as usize == row {
                let at = step * sequences + sequence;
                reset += gates[3 * at * width + column];
                update += gates[(3 * at + 1) * width + column];
                candidate += candidates[at * width + column];
            }
        }
        output[3 * row * width + column] = reset;
        output[(3 * row + 1) * width + column] = update;
        output[(3 * row + 2) * width + column] = candidate;
    }
}
