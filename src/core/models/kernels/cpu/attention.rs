//! Graph attention. The backward pass recomputes the softmax, which is cheaper than storing it.

use std::ops::Range;

use burn::backend::Flex;
use pulp::Simd;

use super::super::{LEAK, Matrix, Neighbourhoods, RESIDUAL, SOURCE, TARGET, Traced, VALUE};
use super::buffer::{Buffer, IndexBuffer, RowBuffers, add_into};
use super::threads::map_chunks;
use super::vector::{Vector, arch, registers, registers_mut};

const SEGMENTS_PER_CHUNK: usize = 512;

struct Layer {
    table: Buffer,
    shared: Buffer,
    starts: IndexBuffer,
    list: IndexBuffer,
    input: RowBuffers,
    output: RowBuffers,
}

/// What a chunk adds to gradients outside its own rows. These are summed afterwards, in order.
struct Spill {
    shared: Vec<f32>,
    /// Rows of neighbours in other chunks, and their gradients one after another.
    rows: Vec<Range<usize>>,
    gradients: Vec<f32>,
}

pub fn attend(inputs: [Matrix<Flex>; 2], graph: &Neighbourhoods<Flex>) -> Traced<Flex, 2> {
    let [table, shared] = inputs.map(Buffer::from);
    let layer = Layer {
        table,
        shared,
        starts: (&graph.graph.starts).into(),
        list: (&graph.graph.list).into(),
        input: (&graph.input).into(),
        output: (&graph.output).into(),
    };
    let mut output = Buffer::zeros(graph.output.rows(), layer.table.width / 4);
    map_chunks(layer.output.split(&mut output, SEGMENTS_PER_CHUNK), |(segments, rows)| {
        forward(&layer, segments, rows)
    });
    (output.into(), Box::new(move |upstream| layer.gradients(&upstream.into()).map(Matrix::from)))
}

impl Layer {
    fn gradients(&self, upstream: &Buffer) -> [Buffer; 2] {
        let width = self.table.width;
        let (mut table, mut shared) =
            (Buffer::zeros(self.table.rows, width), Buffer::zeros(self.shared.rows, width));
        let chunks = self.input.split(&mut table, SEGMENTS_PER_CHUNK);
        for spill in map_chunks(chunks, |(segments, own)| backward(self, segments, upstream, own)) {
            add_into(&mut shared, &spill.shared);
            for (row, gradient) in spill.rows.into_iter().flatten().zip(spill.gradients.chunks(width)) {
                add_into(&mut table[row * width..], gradient);
            }
        }
        [table, shared]
    }

    #[inline(always)]
    fn view<S: Simd>(&self, simd: S) -> View<'_, S> {
        View {
            simd,
            table: registers::<S>(&self.table),
            shared: registers::<S>(&self.shared),
            block: self.table.width / 4 / S::F32_LANES,
            steps: self.input.steps,
            at: &self.input.at,
            starts: &self.starts,
            list: &self.list,
            output_starts: &self.output.starts,
            first_use: &self.output.first_use,
        }
    }
}

/// The layer as registers and slices.
struct View<'a, S: Simd> {
    simd: S,
    table: &'a [S::f32s],
    shared: &'a [S::f32s],
    /// Registers in one block of a row.
    block: usize,
    steps: usize,
    at: &'a [u32],
    starts: &'a [u32],
    list: &'a [u32],
    output_starts: &'a [u32],
    first_use: &'a [u32],
}

/// Where one output row's inputs start, counted in registers.
#[derive(Default)]
struct Sources {
    own: usize,
    shared: usize,
    neighbours: Vec<usize>,
}

/// One register of one output row.
struct Mixture<S: Simd> {
    /// The target's score, with both shared scores.
    shift: Vector<S>,
    total_weight: Vector<S>,
    value: Vector<S>,
    activation: Vector<S>,
}

impl<S: Simd> View<'_, S> {
    #[inline(always)]
    fn neighbours(&self, segment: usize) -> &[u32] {
        &self.list[self.starts[segment] as usize..self.starts[segment + 1] as usize]
    }

    #[inline(always)]
    fn output_rows(&self, segment: usize) -> Range<usize> {
        self.output_starts[segment] as usize..self.output_starts[segment + 1] as usize
    }

    #[inline(always)]
    fn locate(&self, segment: usize, output_row: usize, sources: &mut Sources) {
        let step = self.first_use[output_row] as usize - segment * self.steps;
        let start = |segment: usize| self.at[segment * self.steps + step] as usize * 4 * self.block;
        sources.own = start(segment);
        sources.shared = step * 4 * self.block;
        sources.neighbours.clear();
        sources
            .neighbours
            .extend(self.neighbours(segment).iter().map(|&neighbour| start(neighbour as usize)));
    }

    #[inline(always)]
    fn get(&self, row: usize, block: usize, column: usize) -> Vector<S> {
        Vector(self.simd, self.table[row + block * self.block + column])
    }

    #[inline(always)]
    fn get_shared(&self, row: usize, block: usize, column: usize) -> Vector<S> {
        Vector(self.simd, self.shared[row + block * self.block + column])
    }

    /// Leaves each neighbour's unnormalised weight in `weights`.
    #[inline(always)]
    fn mix(&self, sources: &Sources, column: usize, weights: &mut [Vector<S>]) -> Mixture<S> {
        let Sources { own, shared, ref neighbours } = *sources;
        let shift = self.get(own, TARGET, column)
            + self.get_shared(shared, SOURCE, column)
            + self.get_shared(shared, TARGET, column);
        let mut highest = self.get(own, SOURCE, column);
        for &neighbour in neighbours {
            highest = highest.max(self.get(neighbour, SOURCE, column));
        }
        let peak = leaky(highest + shift);
        let (mut total_weight, mut sum) = (shift.constant(0.0), shift.constant(0.0));
        for (&neighbour, weight) in neighbours.iter().zip(weights) {
            *weight = (leaky(self.get(neighbour, SOURCE, column) + shift) - peak).exp();
            total_weight = total_weight + *weight;
            sum = weight.mul_add(self.get(neighbour, VALUE, column), sum);
        }
        let value = sum / total_weight;
        let rest = self.get(own, RESIDUAL, column)
            + self.get_shared(shared, VALUE, column)
            + self.get_shared(shared, RESIDUAL, column);
        Mixture { shift, total_weight, value, activation: value + rest }
    }
}

#[inline(always)]
fn leaky<S: Simd>(score: Vector<S>) -> Vector<S> {
    score.max(score * score.constant(LEAK))
}

#[pulp::with_simd(forward = arch())]
#[inline(always)]
fn forward_with<S: Simd>(simd: S, layer: &Layer, segments: Range<usize>, output: &mut [f32]) {
    let (view, zero) = (layer.view(simd), Vector::splat(simd, 0.0));
    let (mut sources, mut weights) = (Sources::default(), Vec::new());
    let mut rows = registers_mut::<S>(output).chunks_exact_mut(view.block);
    for segment in segments {
        weights.resize(view.neighbours(segment).len(), zero);
        for (row, output) in view.output_rows(segment).zip(&mut rows) {
            view.locate(segment, row, &mut sources);
            for (column, output) in output.iter_mut().enumerate() {
                *output = view.mix(&sources, column, &mut weights).activation.max(zero).1;
            }
        }
    }
}

#[pulp::with_simd(backward = arch())]
#[inline(always)]
fn backward_with<S: Simd>(
    simd: S,
    layer: &Layer,
    segments: Range<usize>,
    upstream: &[f32],
    own_rows: &mut [f32],
) -> Spill {
    let (view, zero) = (layer.view(simd), Vector::splat(simd, 0.0));
    let (block, upstream) = (view.block, registers::<S>(upstream));
    let first_own = layer.input.rows_of(&segments).start * 4 * block;
    let own_length = own_rows.len() / S::F32_LANES;
    // The chunk's own rows, and after them the rows that spill.
    let mut gradients = vec![zero.1; own_length];
    let mut shared = vec![zero.1; view.shared.len()];
    let (mut sources, mut weights, mut offsets, mut spilled) =
        (Sources::default(), Vec::new(), Vec::new(), Vec::new());

    for segment in segments.clone() {
        // What to add to a neighbour's place in the table to find its place in `gradients`.
        offsets.clear();
        for &neighbour in view.neighbours(segment) {
            let neighbour = neighbour as usize;
            if segments.contains(&neighbour) {
                offsets.push(first_own.wrapping_neg());
            } else {
                let rows = layer.input.rows_of(&(neighbour..neighbour + 1));
                offsets.push(gradients.len().wrapping_sub(rows.start * 4 * block));
                gradients.resize(gradients.len() + rows.len() * 4 * block, zero.1);
                spilled.push(rows);
            }
        }
        weights.resize(offsets.len(), zero);
        for row in view.output_rows(segment) {
            view.locate(segment, row, &mut sources);
            for column in 0..block {
                let mixture = view.mix(&sources, column, &mut weights);
                let gradient =
                    mixture.activation.if_above(0.0, Vector(simd, upstream[row * block + column]), zero);
                let per_weight = gradient / mixture.total_weight;
                let mut to_target = zero;
                for ((&neighbour, offset), &weight) in sources.neighbours.iter().zip(&offsets).zip(&weights) {
                    let to_value = weight * per_weight;
                    let to_score = to_value * (view.get(neighbour, VALUE, column) - mixture.value);
                    let score = view.get(neighbour, SOURCE, column) + mixture.shift;
                    let to_source = score.if_above(0.0, to_score, to_score * zero.constant(LEAK));
                    let place = neighbour.wrapping_add(*offset) + column;
                    to_value.add_to(&mut gradients[place + VALUE * block]);
                    to_source.add_to(&mut gradients[place + SOURCE * block]);
                    to_target = to_target + to_source;
                }
                gradient.add_to(&mut gradients[sources.own - first_own + RESIDUAL * block + column]);
                to_target.add_to(&mut gradients[sources.own - first_own + TARGET * block + column]);
                for (part, amount) in
                    [(VALUE, gradient), (RESIDUAL, gradient), (SOURCE, to_target), (TARGET, to_target)]
                {
                    amount.add_to(&mut shared[sources.shared + part * block + column]);
                }
            }
        }
    }
    let (own, outside) = gradients.split_at(own_length);
    own_rows.copy_from_slice(bytemuck::cast_slice(own));
    Spill {
        shared: bytemuck::cast_slice(&shared).to_vec(),
        rows: spilled,
        gradients: bytemuck::cast_slice(outside).to_vec(),
    }
}
