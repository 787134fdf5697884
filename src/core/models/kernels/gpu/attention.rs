//! Graph attention. A thread takes a *piece* of one row: up to 16 channels of one head, whose scores it works
//! out once, or else one quad with a score for each channel. Both directions gather.

use burn_cubecl::{BoolElement, CubeRuntime};
use cubecl::prelude::*;

use super::super::{
    AttendOperands, LEAK, Neighbourhoods, RESIDUAL, SOURCE, TARGET, Traced, VALUE, gpu_attention_notes,
};
use super::attention_gradients::{output_gradients, shared_gradient, table_gradient};
use super::buffer::{Buffer, index_arg, launch};
use super::product::{Quad, zeros};
use super::sums::sum_blocks;
use super::{Gpu, GpuMatrix};

pub const SEGMENTS_PER_GROUP: usize = 64;

/// How a row is cut up. It is compiled into the kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pieces {
    /// The quads in one block of a row.
    pub width: usize,
    pub count: usize,
    /// Those in each piece.
    pub quads: usize,
    pub is_one_head: bool,
}

impl Pieces {
    fn new(channels: usize, head_size: usize) -> Self {
        let quads = [4, 2].into_iter().find(|quads| head_size.is_multiple_of(4 * quads)).unwrap_or(1);
        let width = channels / 4;
        Self { width, count: width / quads, quads, is_one_head: head_size.is_multiple_of(4) }
    }
}

pub fn attend<R: CubeRuntime, T: BoolElement>(
    operands: AttendOperands<GpuMatrix<R, T>>,
    graph: &Neighbourhoods<Gpu<R, T>>,
    head_size: usize,
) -> Traced<Gpu<R, T>, AttendOperands<GpuMatrix<R, T>>> {
    let AttendOperands { table, shared } = operands.map(Buffer::new);
    let Neighbourhoods { graph, input, output } = graph.clone();
    let channels = table.width / 4;
    let pieces = Pieces::new(channels, head_size);
    let steps = input.steps;
    let segments = input.segments;
    let result = table.blank(output.rows(), channels);
    launch!(forward::Forward, table, result.rows * pieces.count, [
        table.arg(), shared.arg(), index_arg(&graph.starts), index_arg(&graph.list), index_arg(&input.at),
        index_arg(&output.first_use), result.arg(), segments, input.instances; steps, pieces
    ]);

    let kept = result.clone();
    let pullback = move |upstream: GpuMatrix<R, T>| {
        let upstream = Buffer::new(upstream);
        let masked = table.blank(kept.rows, channels);
        let notes = table.blank(kept.rows, gpu_attention_notes(channels, head_size));
        launch!(output_gradients::OutputGradients, table, kept.rows * pieces.count, [
            table.arg(), shared.arg(), index_arg(&graph.starts), index_arg(&graph.list), index_arg(&input.at),
            index_arg(&output.first_use), kept.arg(), upstream.arg(), masked.arg(), notes.arg(),
            segments, input.instances; steps, pieces
        ]);
        let groups = segments.div_ceil(SEGMENTS_PER_GROUP);
        let [to_table, partials] =
            [table.rows, shared.rows * groups].map(|rows| table.blank(rows, table.width));
        launch!(table_gradient::TableGradient, table, table.rows * pieces.count, [
            table.arg(), masked.arg(), notes.arg(), index_arg(&graph.starts), index_arg(&graph.list),
            index_arg(&input.at), index_arg(&input.first_use), index_arg(&output.at), index_arg(&output.first_use),
            to_table.arg(), segments; steps, pieces
        ]);
        launch!(shared_gradient::SharedGradient, table, partials.rows * pieces.width, [
            masked.arg(), notes.arg(), index_arg(&output.at), index_arg(&output.first_use), partials.arg(),
            segments, input.instances, groups; steps, pieces
        ]);
        AttendOperands { table: to_table, shared: sum_blocks(partials, shared.rows) }.map(Buffer::into_matrix)
    };
    (result.into_matrix(), Box::new(pullback))
}

#[cube]
pub fn leaky_relu(score: Quad) -> Quad {
    Quad::max(score, score * Quad::new(LEAK))
}

/// With four equal lanes in one head, the compiler does each sum on them once.
#[cube]
pub fn score_at(table: &Array<Quad>, at: usize, #[comptime] pieces: Pieces) -> Quad {
    let scores = table[at];
    if comptime![pieces.is_one_head] { Quad::new(scores[0]) } else { scores }
}

/// One piece of one output row, and where its inputs are.
#[derive(CubeType)]
pub struct Reader {
    pub first_edge: usize,
    pub end_edge: usize,
    /// The place of the instance's first segment on this step.
    pub first_place: usize,
    pub column: usize,
    /// Its own first quad in the table, and in the shared rows.
    pub own: usize,
    pub common: usize,
    /// What is added to every neighbour's source score.
    pub shift: Quad,
    /// The highest score, after the LeakyReLU.
    pub peak: Quad,
}

/// The first quad in the table of this piece of a neighbour.
#[cube]
pub fn neighbour_at(
    input_at: &Array<i32>,
    first_place: usize,
    neighbour: i32,
    column: usize,
    #[comptime] steps: usize,
    #[comptime] pieces: Pieces,
) -> usize {
    input_at[first_place + neighbour as usize * steps] as usize * comptime![4 * pieces.width] + column
}

/// That of this thread.
#[cube]
pub fn reader(
    table: &Array<Quad>,
    shared: &Array<Quad>,
    starts: &Array<i32>,
    list: &Array<i32>,
    input_at: &Array<i32>,
    first_use: &Array<i32>,
    segments: usize,
    instances: usize,
    #[comptime] steps: usize,
    #[comptime] pieces: Pieces,
) -> Reader {
    let width = comptime![pieces.width];
    let count = comptime![pieces.count];
    let column = ABSOLUTE_POS % count * comptime![pieces.quads];
    let place = first_use[ABSOLUTE_POS / count] as usize;
    let instance = place / steps / segments;
    let segment = place / steps - instance * segments;
    let first_place = place - segment * steps;
    let first_edge = starts[segment] as usize;
    let end_edge = starts[segment + 1] as usize;
    let own = input_at[place] as usize * 4 * width + column;
    let common = (place % steps * instances + instance) * 4 * width + column;
    let shift = score_at(table, own + TARGET * width, pieces)
        + score_at(shared, common + SOURCE * width, pieces)
        + score_at(shared, common + TARGET * width, pieces);
    let mut highest = score_at(table, own + SOURCE * width, pieces);
    for edge in first_edge..end_edge {
        let other = neighbour_at(input_at, first_place, list[edge], column, steps, pieces);
        highest = Quad::max(highest, score_at(table, other + SOURCE * width, pieces));
    }
    let peak = leaky_relu(in_head(highest, pieces) + shift);
    Reader { first_edge, end_edge, first_place, column, own, common, shift, peak }
}

/// For a value that is the same throughout a head. It tells the compiler so.
#[cube]
pub fn in_head(value: Quad, #[comptime] pieces: Pieces) -> Quad {
    if comptime![pieces.is_one_head] { Quad::new(value[0]) } else { value }
}

#[cube(launch, launch_unchecked)]
fn forward(
    table: &Array<Quad>,
    shared: &Array<Quad>,
    starts: &Array<i32>,
    list: &Array<i32>,
    input_at: &Array<i32>,
    first_use: &Array<i32>,
    output: &mut Array<Quad>,
    segments: usize,
    instances: usize,
    #[comptime] steps: usize,
    #[comptime] pieces: Pieces,
    threads: usize,
) {
    if ABSOLUTE_POS < threads {
        let width = comptime![pieces.width];
        let quads = comptime![pieces.quads];
        let zero = Quad::new(0.0f32);
        let row =
            reader(table, shared, starts, list, input_at, first_use, segments, instances, steps, pieces);
        let mut total = Quad::new(0.0f32);
        let mut sums = zeros(quads);
        for edge in row.first_edge..row.end_edge {
            let other = neighbour_at(input_at, row.first_place, list[edge], row.column, steps, pieces);
            let score = score_at(table, other + SOURCE * width, pieces) + row.shift;
            let weight = Quad::exp(leaky_relu(score) - row.peak);
            total += weight;
            #[unroll]
            for quad in 0..quads {
                sums[quad] += weight * table[other + VALUE * width + quad];
            }
        }
        let inverse_total = Quad::new(1.0f32) / in_head(total, pieces);
        #[unroll]
        for quad in 0..quads {
            let activation = sums[quad] * inverse_total
                + table[row.own + RESIDUAL * width + quad]
                + shared[row.common + VALUE * width + quad]
                + shared[row.common + RESIDUAL * width + quad];
            // Written so that a NaN survives.
            output[ABSOLUTE_POS * quads + quad] = select_many(activation.less_equal(zero), zero, activation);
        }
    }
}
