//! Graph attention, with one thread for each channel of a row. Both directions gather.

use burn_cubecl::{BoolElement, CubeRuntime};
use cubecl::prelude::*;

use super::super::{AttendOperands, LEAK, Neighbourhoods, RESIDUAL, SOURCE, TARGET, Traced, VALUE};
use super::buffer::{Buffer, index_arg, launch};
use super::sums::sum_blocks;
use super::{Gpu, GpuMatrix};

// The blocks that the forward pass saves for each output row.
const SHIFT: usize = 0;
const PEAK: usize = 1;
/// Zero where the ReLU is off.
const INVERSE_TOTAL: usize = 2;
const MIXED: usize = 3;
/// The derivative of the output by the target's score.
const TARGET_SLOPE: usize = 4;
const SAVED_BLOCKS: usize = 5;

const SEGMENTS_PER_GROUP: usize = 64;

pub fn attend<R: CubeRuntime, T: BoolElement>(
    operands: AttendOperands<GpuMatrix<R, T>>,
    graph: &Neighbourhoods<Gpu<R, T>>,
) -> Traced<Gpu<R, T>, AttendOperands<GpuMatrix<R, T>>> {
    let AttendOperands { table, shared } = operands.map(Buffer::new);
    let Neighbourhoods { graph, input, output } = graph.clone();
    let width = table.width / 4;
    let steps = input.steps;
    let segments = input.segments;
    let [result, saved] = [1, SAVED_BLOCKS].map(|blocks| table.blank(output.rows(), blocks * width));
    launch!(forward::Forward, table, result.rows * width, [
        table.arg(), shared.arg(), index_arg(&graph.starts), index_arg(&graph.list), index_arg(&input.at),
        index_arg(&output.first_use), result.arg(), saved.arg(), steps, segments, input.instances; width
    ]);

    let pullback = move |upstream: GpuMatrix<R, T>| {
        let upstream = Buffer::new(upstream);
        let groups = segments.div_ceil(SEGMENTS_PER_GROUP);
        let [to_table, partials] =
            [table.rows, shared.rows * groups].map(|rows| table.blank(rows, table.width));
        launch!(table_gradient::TableGradient, table, table.rows * width, [
            table.arg(), saved.arg(), upstream.arg(), index_arg(&graph.starts), index_arg(&graph.list),
            index_arg(&input.at), index_arg(&input.first_use), index_arg(&output.at), index_arg(&output.first_use),
            to_table.arg(), steps, segments; width
        ]);
        launch!(shared_gradient::SharedGradient, table, partials.rows * width, [
            saved.arg(), upstream.arg(), index_arg(&output.at), index_arg(&output.first_use), partials.arg(),
            steps, segments, input.instances, groups; width
        ]);
        AttendOperands { table: to_table, shared: sum_blocks(partials, shared.rows) }.map(Buffer::into_matrix)
    };
    (result.into_matrix(), Box::new(pullback))
}

#[cube]
fn slope(score: f32) -> f32 {
    select(score > 0.0f32, 1.0f32, LEAK)
}

#[cube(launch, launch_unchecked)]
fn forward(
    table: &Array<f32>,
    shared: &Array<f32>,
    starts: &Array<i32>,
    list: &Array<i32>,
    input_at: &Array<i32>,
    first_use: &Array<i32>,
    output: &mut Array<f32>,
    saved: &mut Array<f32>,
    steps: usize,
    segments: usize,
    instances: usize,
    #[comptime] width: usize,
    threads: usize,
) {
    if ABSOLUTE_POS < threads {
        let row = ABSOLUTE_POS / width;
        let channel = ABSOLUTE_POS % width;
        let place = first_use[row] as usize;
        let sequence = place / steps;
        let step = place % steps;
        let instance = sequence / segments;
        let segment = sequence % segments;
        let first_edge = starts[segment] as usize;
        let end_edge = starts[segment + 1] as usize;
        let own = input_at[place] as usize * 4 * width + channel;
        let common = (step * instances + instance) * 4 * width + channel;
        let shift =
            table[own + TARGET * width] + shared[common + SOURCE * width] + shared[common + TARGET * width];

        let mut highest = table[own + SOURCE * width];
        for edge in first_edge..end_edge {
            let other =
                input_at[(instance * segments + list[edge] as usize) * steps + step] as usize * 4 * width
                    + channel;
            highest = f32::max(highest, table[other + SOURCE * width]);
        }
        let peak = (highest + shift) * slope(highest + shift);
        let mut total = 0.0f32;
        let mut sum = 0.0f32;
        let mut sloped_total = 0.0f32;
        let mut sloped_sum = 0.0f32;
        for edge in first_edge..end_edge {
            let other =
                input_at[(instance * segments + list[edge] as usize) * steps + step] as usize * 4 * width
                    + channel;
            let score = table[other + SOURCE * width] + shift;
            let value = table[other + VALUE * width];
            let weight = f32::exp(score * slope(score) - peak);
            total += weight;
            sum += weight * value;
            sloped_total += weight * slope(score);
            sloped_sum += weight * slope(score) * value;
        }
        let mixed = sum / total;
        let activation = mixed
            + table[own + RESIDUAL * width]
            + shared[common + VALUE * width]
            + shared[common + RESIDUAL * width];
        let inverse_total = select(activation > 0.0f32, 1.0f32 / total, 0.0f32);
        // Written so that a NaN survives.
        output[ABSOLUTE_POS] = select(activation <= 0.0f32, 0.0f32, activation);

        let at = row * SAVED_BLOCKS * width + channel;
        saved[at + SHIFT * width] = shift;
        saved[at + PEAK * width] = peak;
        saved[at + INVERSE_TOTAL * width] = inverse_total;
        saved[at + MIXED * width] = mixed;
        saved[at + TARGET_SLOPE * width] = (sloped_sum - sloped_total * mixed) * inverse_total;
    }
}

/// Each input row gathers from the output rows that read it.
#[cube(launch, launch_unchecked)]
fn table_gradient(
    table: &Array<f32>,
    saved: &Array<f32>,
    upstream: &Array<f32>,
    starts: &Array<i32>,
    list: &Array<i32>,
    input_at: &Array<i32>,
    input_first_use: &Array<i32>,
    output_at: &Array<i32>,
    output_first_use: &Array<i32>,
    gradient: &mut Array<f32>,
    steps: usize,
    segments: usize,
    #[comptime] width: usize,
    threads: usize,
) {
    if ABSOLUTE_POS < threads {
        let row = ABSOLUTE_POS / width;
        let channel = ABSOLUTE_POS % width;
        let first_place = input_first_use[row] as usize;
        let sequence = first_place / steps;
        let segment = sequence % segments;
        let own = row * 4 * width + channel;
        let value = table[own + VALUE * width];
        let source = table[own + SOURCE * width];
        let mut to_value = 0.0f32;
        let mut to_residual = 0.0f32;
        let mut to_source = 0.0f32;
        let mut to_target = 0.0f32;
        for edge in starts[segment] as usize..starts[segment + 1] as usize {
            let reader = sequence - segment + list[edge] as usize;
            for step in first_place % steps..steps {
                let place = reader * steps + step;
                let output_row = output_at[place] as usize;
                if input_at[sequence * steps + step] as usize == row
                    && output_first_use[output_row] as usize == place
                {
                    let at = output_row * SAVED_BLOCKS * width + channel;
                    let incoming = upstream[output_row * width + channel];
                    let inverse_total = saved[at + INVERSE_TOTAL * width];
                    let score = source + saved[at + SHIFT * width];
                    let share =
                        incoming * inverse_total * f32::exp(score * slope(score) - saved[at + PEAK * width]);
                    to_value += share;
                    to_source += share * (value - saved[at + MIXED * width]) * slope(score);
                    if reader == sequence {
                        to_residual += select(inverse_total > 0.0f32, incoming, 0.0f32);
                        to_target += incoming * saved[at + TARGET_SLOPE * width];
                    }
                }
            }
        }
        gradient[own + VALUE * width] = to_value;
        gradient[own + RESIDUAL * width] = to_residual;
        gradient[own + SOURCE * width] = to_source;
        gradient[own + TARGET * width] = to_target;
    }
}

/// Each shared row's gradient from one group of segments.
#[cube(launch, launch_unchecked)]
fn shared_gradient(
    saved: &Array<f32>,
    upstream: &Array<f32>,
    output_at: &Array<i32>,
    first_use: &Array<i32>,
    partials: &mut Array<f32>,
    steps: usize,
    segments: usize,
    instances: usize,
    groups: usize,
    #[comptime] width: usize,
    threads: usize,
) {
    if ABSOLUTE_POS < threads {
        let partial = ABSOLUTE_POS / width;
        let channel = ABSOLUTE_POS % width;
        let shared_row = partial / groups;
        let first = partial % groups * SEGMENTS_PER_GROUP;
        let step = shared_row / instances;
        let instance = shared_row % instances;
        let mut to_sum = 0.0f32;
        let mut to_score = 0.0f32;
        for segment in first..usize::min(first + SEGMENTS_PER_GROUP, segments) {
            let place = (instance * segments + segment) * steps + step;
            let row = output_at[place] as usize;
            if first_use[row] as usize == place {
                let incoming = upstream[row * width + channel];
                let at = row * SAVED_BLOCKS * width + channel;
                to_sum += select(saved[at + INVERSE_TOTAL * width] > 0.0f32, incoming, 0.0f32);
                to_score += incoming * saved[at + TARGET_SLOPE * width];
            }
        }
        let at = partial * 4 * width + channel;
        partials[at + VALUE * width] = to_sum;
        partials[at + RESIDUAL * width] = to_sum;
        partials[at + SOURCE * width] = to_score;
        partials[at + TARGET * width] = to_score;
    }
}
