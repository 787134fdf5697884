//! Attention for each output row of a chunk, a few registers of channels at a time.
//!
//! With `m` the highest source score, `exp(LeakyReLU(s + t))` is the larger of `exp(s - m) exp(m + t)`
//! and the same with every exponent times the leak. The first factors depend on the neighbours'
//! rows alone, so steps that differ only by season share them and need no exponential for an edge.

use std::array::from_fn;
use std::ops::Range;

use pulp::Simd;

use super::super::{LEAK, RESIDUAL, SOURCE, TARGET, VALUE};
use super::buffer::{Buffer, IndexBuffer, RowBuffers};
use super::vector::{Vector, arch, registers, registers_mut};

/// Its fifth power is far from the subnormal numbers, which are slow.
const LEAST_ROOT: f32 = 6e-6;

/// What one pass of attention reads.
pub struct AttentionInputs {
    pub table: Buffer,
    pub shared: Buffer,
    pub starts: IndexBuffer,
    pub list: IndexBuffer,
    pub input: RowBuffers,
    pub output: RowBuffers,
}

/// What a chunk adds to gradients outside its own rows. These are summed afterwards, in order.
pub struct CrossChunkGradient {
    pub shared: Vec<f32>,
    /// Rows of neighbours in other chunks, and their gradients one after another.
    pub rows: Vec<Range<usize>>,
    pub gradients: Vec<f32>,
}

/// Runs `$work` on each group of registers in a block: several at once hide each other's latency.
macro_rules! by_columns {
    ($view:ident, $work:ident($($argument:expr),*)) => {{
        let mut column = 0;
        while column < $view.block {
            column += match $view.block - column {
                1 => ColumnBlock::<S, 1>::new(&$view, column).$work($($argument),*),
                2 | 4 => ColumnBlock::<S, 2>::new(&$view, column).$work($($argument),*),
                _ => ColumnBlock::<S, 3>::new(&$view, column).$work($($argument),*),
            };
        }
    }};
}

#[pulp::with_simd(forward = arch())]
#[inline(always)]
pub fn forward_with<S: Simd>(simd: S, layer: &AttentionInputs, segments: Range<usize>, output: &mut [f32]) {
    let view = ChunkView::new(simd, layer, segments);
    let output = registers_mut::<S>(output);
    by_columns!(view, forward(output));
}

#[pulp::with_simd(backward = arch())]
#[inline(always)]
pub fn backward_with<S: Simd>(
    simd: S,
    layer: &AttentionInputs,
    segments: Range<usize>,
    upstream: &[f32],
    own: &mut [f32],
) -> CrossChunkGradient {
    let view = ChunkView::new(simd, layer, segments.clone());
    let edges = view.list[view.starts[segments.start] as usize..view.starts[segments.end] as usize].iter();
    let outside =
        edges.map(|&neighbour| neighbour as usize).filter(|neighbour| !segments.contains(neighbour));
    let rows: Vec<Range<usize>> = outside.map(|neighbour| view.input_rows(neighbour)).collect();
    let spilled = rows.iter().map(Range::len).sum::<usize>() * layer.table.width;
    let mut spill =
        CrossChunkGradient { shared: vec![0.0; layer.shared.len()], rows, gradients: vec![0.0; spilled] };
    let mut gradients = Gradients::<S> {
        own: registers_mut::<S>(own),
        spilled: registers_mut::<S>(&mut spill.gradients),
        shared: registers_mut::<S>(&mut spill.shared),
    };
    by_columns!(view, backward(registers::<S>(upstream), &mut gradients));
    spill
}

struct Gradients<'a, S: Simd> {
    own: &'a mut [S::f32s],
    spilled: &'a mut [S::f32s],
    shared: &'a mut [S::f32s],
}

/// A chunk of the layer as registers and slices.
struct ChunkView<'a, S: Simd> {
    simd: S,
    segments: Range<usize>,
    table: &'a [S::f32s],
    shared: &'a [S::f32s],
    /// Registers in one block of a row.
    block: usize,
    steps: usize,
    at: &'a [u32],
    starts: &'a [u32],
    list: &'a [u32],
    input_starts: &'a [u32],
    output_starts: &'a [u32],
    first_use: &'a [u32],
}

impl<'a, S: Simd> ChunkView<'a, S> {
    #[inline(always)]
    fn new(simd: S, layer: &'a AttentionInputs, segments: Range<usize>) -> Self {
        Self {
            simd,
            segments,
            table: registers::<S>(&layer.table),
            shared: registers::<S>(&layer.shared),
            block: layer.table.width / 4 / S::F32_LANES,
            steps: layer.input.steps,
            at: &layer.input.at,
            starts: &layer.starts,
            list: &layer.list,
            input_starts: &layer.input.starts,
            output_starts: &layer.output.starts,
            first_use: &layer.output.first_use,
        }
    }

    #[inline(always)]
    fn neighbours(&self, segment: usize) -> &'a [u32] {
        &self.list[self.starts[segment] as usize..self.starts[segment + 1] as usize]
    }

    #[inline(always)]
    fn input_rows(&self, segment: usize) -> Range<usize> {
        self.input_starts[segment] as usize..self.input_starts[segment + 1] as usize
    }

    #[inline(always)]
    fn output_rows(&self, segment: usize) -> Range<usize> {
        self.output_starts[segment] as usize..self.output_starts[segment + 1] as usize
    }

    #[inline(always)]
    fn input_row(&self, segment: usize, step: usize) -> usize {
        self.at[segment * self.steps + step] as usize
    }
}

/// One neighbour's current row, and the gradient that it has gathered since it was loaded.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Edge<S: Simd, const N: usize> {
    value: [Vector<S>; N],
    /// `s - m`, and its exponentials on either side of the LeakyReLU.
    below_highest: [Vector<S>; N],
    steep: [Vector<S>; N],
    leaky: [Vector<S>; N],
    to_value: [Vector<S>; N],
    to_source: [Vector<S>; N],
    row: usize,
}

/// One output row.
struct Mixture<S: Simd, const N: usize> {
    /// `m + t`, and the factors that turn an edge's exponentials into its weight.
    top_score: [Vector<S>; N],
    steep: [Vector<S>; N],
    leaky: [Vector<S>; N],
    inverse_total: [Vector<S>; N],
    value: [Vector<S>; N],
    activation: [Vector<S>; N],
}

/// `N` registers of every block, from `column` on.
struct ColumnBlock<'a, S: Simd, const N: usize> {
    view: &'a ChunkView<'a, S>,
    column: usize,
    zero: [Vector<S>; N],
    /// The first `degree` are in use.
    edges: Vec<Edge<S, N>>,
    degree: usize,
    highest: [Vector<S>; N],
}

impl<'a, S: Simd, const N: usize> ColumnBlock<'a, S, N> {
    #[inline(always)]
    fn new(view: &'a ChunkView<'a, S>, column: usize) -> Self {
        let zero = [Vector::splat(view.simd, 0.0); N];
        Self { view, column, zero, edges: Vec::new(), degree: 0, highest: zero }
    }

    #[inline(always)]
    fn place(&self, row: usize, block: usize) -> Range<usize> {
        let start = (4 * row + block) * self.view.block + self.column;
        start..start + N
    }

    #[inline(always)]
    fn get(&self, table: &[S::f32s], row: usize, block: usize) -> [Vector<S>; N] {
        let registers = &table[self.place(row, block)];
        let simd = self.view.simd;
        from_fn(
            #[inline(always)]
            |index| Vector(simd, registers[index]),
        )
    }

    #[inline(always)]
    fn add(&self, amounts: [Vector<S>; N], table: &mut [S::f32s], row: usize, block: usize) {
        for (amount, total) in amounts.iter().zip(&mut table[self.place(row, block)]) {
            amount.add_to(total);
        }
    }

    #[inline(always)]
    fn is_loaded(&self, neighbours: &[u32], step: usize) -> bool {
        neighbours
            .iter()
            .zip(&self.edges)
            .all(|(&neighbour, edge)| self.view.input_row(neighbour as usize, step) == edge.row)
    }

    #[inline(always)]
    fn load(&mut self, neighbours: &[u32], step: usize) {
        let view = self.view;
        let zero = self.zero;
        while self.edges.len() < neighbours.len() {
            self.edges.push(Edge {
                row: 0,
                value: zero,
                below_highest: zero,
                steep: zero,
                leaky: zero,
                to_value: zero,
                to_source: zero,
            });
        }
        self.degree = neighbours.len();
        let mut highest = [zero[0].constant(f32::NEG_INFINITY); N];
        for (index, &neighbour) in neighbours.iter().enumerate() {
            let row = view.input_row(neighbour as usize, step);
            let value = self.get(view.table, row, VALUE);
            let source = self.get(view.table, row, SOURCE);
            for c in 0..N {
                highest[c] = source[c].max(highest[c]);
            }
            let edge = &mut self.edges[index];
            edge.row = row;
            edge.value = value;
            edge.below_highest = source;
        }
        for edge in &mut self.edges[..self.degree] {
            for (c, &highest) in highest.iter().enumerate() {
                let below = edge.below_highest[c] - highest;
                edge.below_highest[c] = below;
                edge.leaky[c] = (below * below.constant(LEAK)).exp();
                // The leak is a fifth, so a fifth power saves an exponential.
                const { assert!(LEAK == 0.2) };
                let root = edge.leaky[c].max(below.constant(LEAST_ROOT));
                edge.steep[c] = (root * root) * (root * root) * root;
            }
        }
        self.highest = highest;
    }

    #[inline(always)]
    fn mix(&self, own: usize, step: usize) -> Mixture<S, N> {
        let view = self.view;
        let zero = self.zero;
        let one = self.zero[0].constant(1.0);
        let target = self.get(view.table, own, TARGET);
        let residual = self.get(view.table, own, RESIDUAL);
        let shared = [
            self.get(view.shared, step, VALUE),
            self.get(view.shared, step, RESIDUAL),
            self.get(view.shared, step, SOURCE),
            self.get(view.shared, step, TARGET),
        ];
        let mut row = Mixture {
            top_score: zero,
            steep: zero,
            leaky: zero,
            inverse_total: zero,
            value: zero,
            activation: zero,
        };
        for c in 0..N {
            // Weights are relative to the top edge's, so the factor on its side of zero is one.
            let top = self.highest[c] + target[c] + (shared[SOURCE][c] + shared[TARGET][c]);
            let other = (top.min(-top) * top.constant(1.0 - LEAK)).exp();
            (row.top_score[c], row.steep[c], row.leaky[c]) =
                (top, top.if_above(0.0, one, other), top.if_above(0.0, other, one));
        }
        let mut total = zero;
        let mut sum = zero;
        for edge in &self.edges[..self.degree] {
            for c in 0..N {
                let weight = (edge.steep[c] * row.steep[c]).max(edge.leaky[c] * row.leaky[c]);
                total[c] = total[c] + weight;
                sum[c] = weight.mul_add(edge.value[c], sum[c]);
            }
        }
        for c in 0..N {
            row.inverse_total[c] = one / total[c];
            row.value[c] = sum[c] * row.inverse_total[c];
            row.activation[c] = row.value[c] + (residual[c] + (shared[VALUE][c] + shared[RESIDUAL][c]));
        }
        row
    }

    /// Returns the number of registers done.
    #[inline(always)]
    fn forward(mut self, output: &mut [S::f32s]) -> usize {
        let view = self.view;
        let first_row = view.output_rows(view.segments.start).start;
        for segment in view.segments.clone() {
            let neighbours = view.neighbours(segment);
            for row in view.output_rows(segment) {
                let step = view.first_use[row] as usize - segment * view.steps;
                if step == 0 || !self.is_loaded(neighbours, step) {
                    self.load(neighbours, step);
                }
                let activation = self.mix(view.input_row(segment, step), step).activation;
                for (output, activation) in
                    output[(row - first_row) * view.block + self.column..][..N].iter_mut().zip(activation)
                {
                    *output = activation.max(self.zero[0]).1;
                }
            }
        }
        N
    }

    #[inline(always)]
    fn backward(mut self, upstream: &[S::f32s], gradients: &mut Gradients<S>) -> usize {
        let view = self.view;
        let zero = self.zero;
        let first_row = view.output_rows(view.segments.start).start;
        let first_own = view.input_rows(view.segments.start).start;
        let mut first_spilled = 0;
        for segment in view.segments.clone() {
            let neighbours = view.neighbours(segment);
            for row in view.output_rows(segment) {
                let step = view.first_use[row] as usize - segment * view.steps;
                if step == 0 {
                    self.load(neighbours, step);
                } else if !self.is_loaded(neighbours, step) {
                    self.unload(neighbours, first_spilled, gradients);
                    self.load(neighbours, step);
                }
                let own = view.input_row(segment, step);
                let upstream = &upstream[(row - first_row) * view.block + self.column..][..N];
                let mixture = self.mix(own, step);
                let mut to_sum = zero;
                let mut per_weight = zero;
                let mut to_target = zero;
                for c in 0..N {
                    // A product, because a masked load would wait for the mask before going to memory.
                    to_sum[c] = Vector(view.simd, upstream[c])
                        * mixture.activation[c].if_above(0.0, zero[c].constant(1.0), zero[c]);
                    per_weight[c] = to_sum[c] * mixture.inverse_total[c];
                }
                for edge in &mut self.edges[..self.degree] {
                    for c in 0..N {
                        let to_value = (edge.steep[c] * mixture.steep[c])
                            .max(edge.leaky[c] * mixture.leaky[c])
                            * per_weight[c];
                        let to_score = to_value * (edge.value[c] - mixture.value[c]);
                        let score = edge.below_highest[c] + mixture.top_score[c];
                        let to_source = score.if_above(0.0, to_score, to_score * score.constant(LEAK));
                        edge.to_value[c] = edge.to_value[c] + to_value;
                        edge.to_source[c] = edge.to_source[c] + to_source;
                        to_target[c] = to_target[c] + to_source;
                    }
                }
                self.add(to_sum, gradients.own, own - first_own, RESIDUAL);
                self.add(to_target, gradients.own, own - first_own, TARGET);
                self.add(to_sum, gradients.shared, step, VALUE);
                self.add(to_sum, gradients.shared, step, RESIDUAL);
                self.add(to_target, gradients.shared, step, SOURCE);
                self.add(to_target, gradients.shared, step, TARGET);
            }
            first_spilled = self.unload(neighbours, first_spilled, gradients);
        }
        N
    }

    /// Hands the edges' gradients to their rows. Returns the spilled row after this segment's.
    #[inline(always)]
    fn unload(&mut self, neighbours: &[u32], mut spilled: usize, gradients: &mut Gradients<S>) -> usize {
        let view = self.view;
        for (index, &neighbour) in neighbours.iter().enumerate() {
            let edge = &self.edges[index];
            let (table, row) = if view.segments.contains(&(neighbour as usize)) {
                (&mut *gradients.own, edge.row - view.input_rows(view.segments.start).start)
            } else {
                let rows = view.input_rows(neighbour as usize);
                spilled += rows.len();
                (&mut *gradients.spilled, spilled - (rows.end - edge.row))
            };
            self.add(edge.to_value, table, row, VALUE);
            self.add(edge.to_source, table, row, SOURCE);
            (self.edges[index].to_value, self.edges[index].to_source) = (self.zero, self.zero);
        }
        spilled
    }
}
