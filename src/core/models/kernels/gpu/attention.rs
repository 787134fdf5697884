//! Graph attention. A thread takes a *piece* of one row: up to 16 channels of one head, whose scores it works
//! out once, or else one quad with a score for each channel. Both directions gather.

use burn_cubecl::{BoolElement, CubeRuntime};
use cubecl::prelude::*;

use super::super::{AttendOperands, Heads, LEAK, Neighbourhoods, Traced};
use super::attention_gradients::{output_gradients, shared_gradient, sum_by_head, table_gradient};
use super::buffer::{Buffer, index_arg, launch};
use super::product::{Quad, zeros};
use super::sums::sum_blocks;
use super::{Gpu, GpuMatrix};

pub const SEGMENTS_PER_GROUP: usize = 64;

/// How a row is cut up. It is compiled into the kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pieces {
    pub heads: Heads,
    /// The quads in a row of values.
    pub width: usize,
    pub count: usize,
    /// Those in each piece.
    pub quads: usize,
    pub is_one_head: bool,
}

impl Pieces {
    fn new(heads: Heads) -> Self {
        let quads = heads.gpu_piece().map_or(1, |channels| channels / 4);
        let width = heads.channels() / 4;
        Self { heads, width, count: width / quads, quads, is_one_head: heads.gpu_piece().is_some() }
    }
}

pub fn attend<R: CubeRuntime, T: BoolElement>(
    operands: AttendOperands<GpuMatrix<R, T>>,
    graph: &Neighbourhoods<Gpu<R, T>>,
    heads: Heads,
) -> Traced<Gpu<R, T>, AttendOperands<GpuMatrix<R, T>>> {
    let AttendOperands { values, residual, scores, shared_sums, shared_scores } = operands.map(Buffer::new);
    let Neighbourhoods { graph, input, output } = graph.clone();
    let channels = heads.channels();
    let pieces = Pieces::new(heads);
    let steps = input.steps;
    let segments = input.segments;
    let result = values.blank(output.rows(), channels);
    launch!(forward::Forward, values, result.rows * pieces.count, [
        values.arg(), residual.arg(), shared_sums.arg(), scores.arg(), shared_scores.arg(),
        index_arg(&graph.starts), index_arg(&graph.list), index_arg(&input.at), index_arg(&output.first_use),
        result.arg(), segments, input.instances; steps, pieces
    ]);

    let kept = result.clone();
    let pullback = move |upstream: GpuMatrix<R, T>| {
        let upstream = Buffer::new(upstream);
        let masked = values.blank(kept.rows, channels);
        let notes = values.blank(kept.rows, heads.gpu_notes());
        launch!(output_gradients::OutputGradients, values, kept.rows * pieces.count, [
            values.arg(), scores.arg(), shared_scores.arg(), index_arg(&graph.starts), index_arg(&graph.list),
            index_arg(&input.at), index_arg(&output.first_use), kept.arg(), upstream.arg(), masked.arg(), notes.arg(),
            segments, input.instances; steps, pieces
        ]);
        let [to_values, to_residual, to_sources, to_targets] =
            [(); 4].map(|()| values.blank(values.rows, channels));
        launch!(table_gradient::TableGradient, values, values.rows * pieces.count, [
            values.arg(), scores.arg(), masked.arg(), notes.arg(), index_arg(&graph.starts), index_arg(&graph.list),
            index_arg(&input.at), index_arg(&input.first_use), index_arg(&output.at), index_arg(&output.first_use),
            to_values.arg(), to_residual.arg(), to_sources.arg(), to_targets.arg(), segments; steps, pieces
        ]);
        let groups = segments.div_ceil(SEGMENTS_PER_GROUP);
        let [to_sums, to_shifts] = [(); 2].map(|()| values.blank(shared_scores.rows * groups, channels));
        launch!(shared_gradient::SharedGradient, values, to_sums.rows * pieces.width, [
            masked.arg(), notes.arg(), index_arg(&output.at), index_arg(&output.first_use), to_sums.arg(),
            to_shifts.arg(), segments, input.instances, groups; steps, pieces
        ]);
        let [to_sums, to_shifts] = [to_sums, to_shifts].map(|parts| sum_blocks(parts, shared_scores.rows));
        let gradients = AttendOperands {
            values: to_values,
            residual: to_residual,
            scores: by_head(&to_sources, &to_targets, heads),
            shared_sums: to_sums,
            shared_scores: by_head(&to_shifts, &to_shifts, heads),
        };
        gradients.map(Buffer::into_matrix)
    };
    (result.into_matrix(), Box::new(pullback))
}

/// The gradient of the scores, from each channel's part in it.
fn by_head<R: CubeRuntime>(sources: &Buffer<R>, targets: &Buffer<R>, heads: Heads) -> Buffer<R> {
    let scores = sources.blank(sources.rows, heads.score_width());
    launch!(sum_by_head::SumByHead, sources, scores.rows * scores.width, [sources.arg(), targets.arg(), scores.arg(); heads]);
    scores
}

#[cube]
pub fn leaky_relu(score: Quad) -> Quad {
    Quad::max(score, score * Quad::new(LEAK))
}

/// For a value that is the same throughout a head. It tells the compiler so, which then does each sum on it once.
#[cube]
pub fn in_head(value: Quad, #[comptime] pieces: Pieces) -> Quad {
    if comptime![pieces.is_one_head] { Quad::new(value[0]) } else { value }
}

/// That of each channel in this thread's piece of the row. Padding takes the last head's, and its values are zero.
#[cube]
pub fn score_at(
    scores: &Array<f32>,
    row: usize,
    #[comptime] is_target: bool,
    #[comptime] pieces: Pieces,
) -> Quad {
    let first = row * comptime![pieces.heads.score_width()]
        + comptime![usize::from(is_target) * pieces.heads.first_target()];
    let channel = ABSOLUTE_POS % comptime![pieces.count] * comptime![4 * pieces.quads];
    let mut quad = Quad::new(0.0f32);
    #[unroll]
    for lane in 0..4usize {
        let head = (channel + lane) / comptime![pieces.heads.size];
        quad[lane] = scores[first + usize::min(head, comptime![pieces.heads.count - 1])];
    }
    in_head(quad, pieces)
}

/// One piece of one output row, and where its inputs are.
#[derive(CubeType)]
pub struct Reader {
    pub first_edge: usize,
    pub end_edge: usize,
    /// The place of the instance's first segment on this step.
    pub first_place: usize,
    /// The piece's first quad in a row.
    pub column: usize,
    pub own_row: usize,
    pub shared_row: usize,
    /// What is added to every neighbour's source score.
    pub shift: Quad,
    /// The highest score, after the LeakyReLU.
    pub peak: Quad,
}

/// That of this thread.
#[cube]
pub fn reader(
    scores: &Array<f32>,
    shared_scores: &Array<f32>,
    starts: &Array<i32>,
    list: &Array<i32>,
    input_at: &Array<i32>,
    first_use: &Array<i32>,
    segments: usize,
    instances: usize,
    #[comptime] steps: usize,
    #[comptime] pieces: Pieces,
) -> Reader {
    let count = comptime![pieces.count];
    let column = ABSOLUTE_POS % count * comptime![pieces.quads];
    let place = first_use[ABSOLUTE_POS / count] as usize;
    let instance = place / steps / segments;
    let segment = place / steps - instance * segments;
    let first_place = place - segment * steps;
    let first_edge = starts[segment] as usize;
    let end_edge = starts[segment + 1] as usize;
    let own_row = input_at[place] as usize;
    let shared_row = place % steps * instances + instance;
    let shift = score_at(scores, own_row, true, pieces)
        + score_at(shared_scores, shared_row, false, pieces)
        + score_at(shared_scores, shared_row, true, pieces);
    let mut highest = score_at(scores, own_row, false, pieces);
    for edge in first_edge..end_edge {
        let other = input_at[first_place + list[edge] as usize * steps] as usize;
        highest = Quad::max(highest, score_at(scores, other, false, pieces));
    }
    let peak = leaky_relu(in_head(highest, pieces) + shift);
    Reader { first_edge, end_edge, first_place, column, own_row, shared_row, shift, peak }
}

#[cube(launch, launch_unchecked)]
fn forward(
    values: &Array<Quad>,
    residual: &Array<Quad>,
    shared_sums: &Array<Quad>,
    scores: &Array<f32>,
    shared_scores: &Array<f32>,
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
        let row = reader(
            scores,
            shared_scores,
            starts,
            list,
            input_at,
            first_use,
            segments,
            instances,
            steps,
            pieces,
        );
        let mut total = Quad::new(0.0f32);
        let mut sums = zeros(quads);
        for edge in row.first_edge..row.end_edge {
            let other = input_at[row.first_place + list[edge] as usize * steps] as usize;
            let weight = Quad::exp(leaky_relu(score_at(scores, other, false, pieces) + row.shift) - row.peak);
            total += weight;
            #[unroll]
            for quad in 0..quads {
                sums[quad] += weight * values[other * width + row.column + quad];
            }
        }
        let inverse_total = Quad::new(1.0f32) / in_head(total, pieces);
        #[unroll]
        for quad in 0..quads {
            let activation = sums[quad] * inverse_total
                + residual[row.own_row * width + row.column + quad]
                + shared_sums[row.shared_row * width + row.column + quad];
            // Written so that a NaN survives.
            output[ABSOLUTE_POS * quads + quad] = select_many(activation.less_equal(zero), zero, activation);
        }
    }
}
