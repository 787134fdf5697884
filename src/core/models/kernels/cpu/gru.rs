//! The GRU. A tile of sequences goes through every step and back while it is in the L2 cache, so
//! no activation reaches main memory.

use std::ops::Range;

use burn::backend::Flex;

use super::super::{GruOperands, GruParameters, Matrix, RowIndex, Traced};
use super::buffer::{Buffer, RowBuffers, SEQUENCES_PER_CHUNK, runs, sum_parts};
use super::gru_gates::{self, Step};
use super::product::{Left, Write, multiply};
use super::threads::map_chunks;

const SEQUENCES_PER_TILE: usize = 16;

/// What one pass of a GRU reads.
pub struct Gru {
    rows: RowBuffers,
    input_weights: Buffer,
    shared: Buffer,
    state_weights: Buffer,
    state_bias: Buffer,
    input_transposed: Buffer,
    state_transposed: Buffer,
}

/// Without the loss at hand, the backward pass has to run the forward one again.
pub fn last_state(
    operands: GruOperands<Matrix<Flex>>,
    rows: &RowIndex<Flex>,
) -> Traced<Flex, GruOperands<Matrix<Flex>>> {
    let (table, parameters) = operands.split();
    let gru = Gru::new(parameters, rows);
    let mut table = Buffer::from(table);
    let hidden = gru.hidden();
    let mut output = Buffer::zeros(gru.rows.sequences, hidden);
    let chunks =
        runs(0..gru.rows.sequences, SEQUENCES_PER_CHUNK).zip(output.chunks_mut(SEQUENCES_PER_CHUNK * hidden));
    map_chunks(chunks, |(chunk, output)| {
        let mut tile = Tile::new(&gru);
        for (sequences, output) in
            runs(chunk, SEQUENCES_PER_TILE).zip(output.chunks_mut(SEQUENCES_PER_TILE * hidden))
        {
            output.copy_from_slice(tile.forward(table.row_range(gru.rows.rows_of(&sequences)), sequences));
        }
    });
    let pullback = move |upstream: Matrix<Flex>| {
        let upstream = Buffer::from(upstream);
        let parts = map_chunks(gru.rows.split(&mut table, SEQUENCES_PER_CHUNK), |(chunk, rows)| {
            gru.chunk_gradients(chunk, rows, |sequences, _, to_state| {
                to_state.copy_from_slice(upstream.row_range(sequences));
            })
        });
        GruParameters::from(sum_parts(parts)).with_table(table).map(Matrix::from)
    };
    (output.into(), Box::new(pullback))
}

impl Gru {
    pub fn new(parameters: GruParameters<Matrix<Flex>>, rows: &RowIndex<Flex>) -> Self {
        let GruParameters { input_weights, shared, state_weights, state_bias } = parameters.map(Buffer::from);
        let input_transposed = input_weights.transposed();
        let state_transposed = state_weights.transposed();
        Self {
            rows: rows.into(),
            input_weights,
            shared,
            state_weights,
            state_bias,
            input_transposed,
            state_transposed,
        }
    }

    fn hidden(&self) -> usize {
        self.state_weights.rows
    }

    /// Replaces a chunk's table rows with their gradient, and returns its part of [`GruParameters`]'.
    /// `read_out` turns the last state of some sequences into its gradient.
    pub fn chunk_gradients(
        &self,
        chunk: Range<usize>,
        mut rows: &mut [f32],
        mut read_out: impl FnMut(Range<usize>, &[f32], &mut [f32]),
    ) -> [Buffer; 4] {
        let mut gradients = [&self.input_weights, &self.shared, &self.state_weights, &self.state_bias]
            .map(Buffer::zeros_like);
        let mut tile = Tile::new(self);
        let mut to_state = Vec::new();
        for sequences in runs(chunk, SEQUENCES_PER_TILE) {
            let table;
            (table, rows) = rows.split_at_mut(self.rows.rows_of(&sequences).len() * self.input_weights.rows);
            to_state.resize(sequences.len() * self.hidden(), 0.0);
            read_out(sequences.clone(), tile.forward(table, sequences), &mut to_state);
            tile.backward(table, &mut to_state, &mut gradients);
        }
        gradients
    }
}

/// The activations of one tile. All but `input_gates` are laid out as `[step][sequence]`.
struct Tile<'a> {
    gru: &'a Gru,
    rows: Vec<usize>,
    input_gates: Vec<f32>,
    gates: Vec<f32>,
    candidates: Vec<f32>,
    /// Starts with the zero state.
    states: Vec<f32>,
}

impl<'a> Tile<'a> {
    fn new(gru: &'a Gru) -> Self {
        Self {
            gru,
            rows: Vec::new(),
            input_gates: Vec::new(),
            gates: Vec::new(),
            candidates: Vec::new(),
            states: Vec::new(),
        }
    }

    /// Returns the last state.
    fn forward(&mut self, table: &[f32], sequences: Range<usize>) -> &[f32] {
        let gru = self.gru;
        let steps = gru.rows.steps;
        let hidden = gru.hidden();
        let count = sequences.len();
        let table_rows = gru.rows.rows_of(&sequences);
        let size = count * hidden;
        let at = &gru.rows.at[sequences.start * steps..sequences.end * steps];
        self.rows.clear();
        for step in 0..steps {
            self.rows.extend(at.chunks_exact(steps).map(|rows| rows[step] as usize - table_rows.start));
        }
        self.input_gates.resize(table_rows.len() * 3 * hidden, 0.0);
        self.gates.resize(steps * 3 * size, 0.0);
        self.candidates.resize(steps * size, 0.0);
        self.states.resize((steps + 1) * size, 0.0);

        let inputs = Left::plain(table, gru.input_weights.rows);
        multiply(&mut self.input_gates, Write::Replace, inputs, &gru.input_weights, 3 * hidden);
        for step in 0..steps {
            let (previous, state) = self.states[step * size..][..2 * size].split_at_mut(size);
            let gates = &mut self.gates[step * 3 * size..][..3 * size];
            match step {
                0 => gates.fill(0.0),
                _ => multiply(
                    gates,
                    Write::Replace,
                    Left::plain(previous, hidden),
                    &gru.state_weights,
                    3 * hidden,
                ),
            }
            let rows = &self.rows[step * count..][..count];
            let candidate = &mut self.candidates[step * size..][..size];
            let shared = gru.shared.row_range(step..step + 1);
            gru_gates::forward(
                Step { hidden, rows, previous, gates, candidate },
                &self.input_gates,
                shared,
                &gru.state_bias,
                state,
            );
        }
        &self.states[steps * size..]
    }

    /// Replaces `table` with its gradient.
    fn backward(&mut self, table: &mut [f32], to_state: &mut [f32], gradients: &mut [Buffer; 4]) {
        let gru = self.gru;
        let [to_input_weights, to_shared, to_state_weights, to_bias] = gradients;
        let steps = gru.rows.steps;
        let hidden = gru.hidden();
        let width = gru.input_weights.rows;
        let size = to_state.len();
        let count = size / hidden;
        let to_shared = &mut to_shared[..];
        let to_bias = &mut to_bias[..];
        let to_input_gates = &mut self.input_gates;
        to_input_gates.fill(0.0);
        for step in (0..steps).rev() {
            let previous = &self.states[step * size..][..size];
            let gates = &mut self.gates[step * 3 * size..][..3 * size];
            let rows = &self.rows[step * count..][..count];
            let candidate = &mut self.candidates[step * size..][..size];
            let to_shared = &mut to_shared[step * 3 * hidden..];
            gru_gates::backward(
                Step { hidden, rows, previous, gates, candidate },
                to_state,
                to_input_gates,
                to_shared,
                to_bias,
            );
            if step > 0 {
                multiply(to_state, Write::Add, Left::plain(gates, 3 * hidden), &gru.state_transposed, hidden);
            }
        }
        multiply(
            to_state_weights,
            Write::Add,
            Left::transposed(&self.states[size..], hidden),
            &self.gates[3 * size..],
            3 * hidden,
        );
        multiply(to_input_weights, Write::Add, Left::transposed(table, width), to_input_gates, 3 * hidden);
        multiply(
            table,
            Write::Replace,
            Left::plain(to_input_gates, 3 * hidden),
            &gru.input_transposed,
            width,
        );
    }
}
