//! The GRU, as one kernel each way. A thread takes one quad of a few sequences through every step, and waits
//! after each for the threads of their other quads, which are in its cube.
//!
//! Activations are laid out as `[step][sequence]`. `previous` holds the state before each step.

use burn::prelude::s;
use burn_cubecl::{BoolElement, CubeRuntime};
use cubecl::prelude::*;

use super::super::{GruOperands, Matrix, RowIndex, Traced};
use super::buffer::{Buffer, THREADS_PER_CUBE, index_arg, launch};
use super::product::{Quad, Tile, multiply, product, transposed_product, zeros};
use super::sums::sum_blocks;
use super::{Gpu, GpuMatrix};

const SEQUENCES_PER_THREAD: usize = 4;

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
    let threads = sequences.div_ceil(THREADS_PER_CUBE / width * SEQUENCES_PER_THREAD) * THREADS_PER_CUBE;

    let input_gates = product(&table, &input_weights);
    let [previous, candidates, gates] =
        [1, 1, 3].map(|blocks| table.blank(steps * sequences, blocks * hidden));
    let output = table.blank(sequences, hidden);
    launch!(forward::Forward, table, threads, [
        input_gates.arg(), index_arg(&rows.at), shared.arg(), state_weights.arg(), state_bias.arg(),
        previous.arg(), gates.arg(), candidates.arg(), output.arg(), steps, sequences, rows.segments; width
    ]);

    let pullback = move |upstream: GpuMatrix<R, T>| {
        let upstream = Buffer::new(upstream);
        let transposed = state_weights.transposed();
        launch!(backward::Backward, table, threads, [
            upstream.arg(), transposed.arg(), previous.arg(), gates.arg(), candidates.arg(), steps, sequences; width
        ]);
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

/// This thread's. It is past the last where the thread has none, though that thread must still wait with the others.
#[cube]
fn first_sequence(sequences: usize, threads: usize, #[comptime] width: usize) -> usize {
    let tiles = comptime![THREADS_PER_CUBE / width];
    let tile = ABSOLUTE_POS % THREADS_PER_CUBE / width;
    let first = (ABSOLUTE_POS / THREADS_PER_CUBE * tiles + tile) * SEQUENCES_PER_THREAD;
    select(tile < tiles && ABSOLUTE_POS < threads, first, sequences)
}

/// Keeps the reset gate, the update gate and the candidate's state term in `gates`.
#[cube(launch, launch_unchecked)]
fn forward(
    input_gates: &Array<Quad>,
    row_at: &Array<i32>,
    shared: &Array<Quad>,
    weights: &Array<Quad>,
    bias: &Array<Quad>,
    previous: &mut Array<Quad>,
    gates: &mut Array<Quad>,
    candidates: &mut Array<Quad>,
    output: &mut Array<Quad>,
    steps: usize,
    sequences: usize,
    segments: usize,
    #[comptime] width: usize,
    threads: usize,
) {
    let first = first_sequence(sequences, threads, width);
    let column = ABSOLUTE_POS % THREADS_PER_CUBE % width;
    let wide = comptime![3 * width];
    let tile = comptime![Tile { rows: SEQUENCES_PER_THREAD, blocks: 3, width, depth: width }];
    #[unroll]
    for row in 0..SEQUENCES_PER_THREAD {
        if first + row < sequences {
            previous[(first + row) * width + column] = Quad::new(0.0f32);
        }
    }
    for step in 0..steps {
        sync_storage();
        let base = step * sequences;
        if first < sequences {
            let terms = multiply(previous, base + first, base + sequences - 1, weights, column, tile);
            #[unroll]
            for row in 0..SEQUENCES_PER_THREAD {
                let sequence = first + row;
                if sequence < sequences {
                    let input = row_at[sequence * steps + step] as usize * wide + column;
                    let common = (step * (sequences / segments) + sequence / segments) * wide + column;
                    let reset = sigmoid(input_gates[input] + shared[common] + terms[3 * row] + bias[column]);
                    let update = sigmoid(
                        input_gates[input + width]
                            + shared[common + width]
                            + terms[3 * row + 1]
                            + bias[column + width],
                    );
                    let state_term = terms[3 * row + 2] + bias[column + 2 * width];
                    let sum =
                        input_gates[input + 2 * width] + shared[common + 2 * width] + reset * state_term;
                    let candidate = Quad::new(2.0f32) * sigmoid(sum + sum) - Quad::new(1.0f32);

                    let at = (base + sequence) * width + column;
                    let gate_at = (base + sequence) * wide + column;
                    let state = candidate + update * (previous[at] - candidate);
                    gates[gate_at] = reset;
                    gates[gate_at + width] = update;
                    gates[gate_at + 2 * width] = state_term;
                    candidates[at] = candidate;
                    if step + 1 < steps {
                        previous[at + sequences * width] = state;
                    } else {
                        output[sequence * width + column] = state;
                    }
                }
            }
        }
    }
}

/// Replaces `gates` and `candidates` with the gradients of their inputs.
#[cube(launch, launch_unchecked)]
fn backward(
    upstream: &Array<Quad>,
    transposed_weights: &Array<Quad>,
    previous: &Array<Quad>,
    gates: &mut Array<Quad>,
    candidates: &mut Array<Quad>,
    steps: usize,
    sequences: usize,
    #[comptime] width: usize,
    threads: usize,
) {
    let first = first_sequence(sequences, threads, width);
    let column = ABSOLUTE_POS % THREADS_PER_CUBE % width;
    let wide = comptime![3 * width];
    let tile = comptime![Tile { rows: SEQUENCES_PER_THREAD, blocks: 1, width, depth: wide }];
    let one = Quad::new(1.0f32);
    let mut to_states = zeros(SEQUENCES_PER_THREAD);
    #[unroll]
    for row in 0..SEQUENCES_PER_THREAD {
        to_states[row] = upstream[usize::min(first + row, sequences - 1) * width + column];
    }
    for done in 0..steps {
        let base = (steps - 1 - done) * sequences;
        #[unroll]
        for row in 0..SEQUENCES_PER_THREAD {
            if first + row < sequences {
                let at = (base + first + row) * width + column;
                let gate_at = (base + first + row) * wide + column;
                let reset = gates[gate_at];
                let update = gates[gate_at + width];
                let state_term = gates[gate_at + 2 * width];
                let candidate = candidates[at];
                let through_candidate = to_states[row] * (one - update);
                let to_candidate = through_candidate * (one - candidate * candidate);
                gates[gate_at + width] = through_candidate * update * (previous[at] - candidate);
                gates[gate_at] = to_candidate * reset * state_term * (one - reset);
                gates[gate_at + 2 * width] = to_candidate * reset;
                candidates[at] = to_candidate;
                to_states[row] *= update;
            }
        }
        sync_storage();
        if first < sequences && base > 0 {
            let through_weights =
                multiply(gates, base + first, base + sequences - 1, transposed_weights, column, tile);
            #[unroll]
            for row in 0..SEQUENCES_PER_THREAD {
                to_states[row] += through_weights[row];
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
