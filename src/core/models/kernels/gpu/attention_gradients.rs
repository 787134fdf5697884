//! Attention's backward pass. Each output row leaves four *notes* for each piece, from which the rows that it
//! read gather their gradients.
//!
//! A score's gradient is first shared evenly among the channels of each piece, and then summed by head.

use cubecl::prelude::*;

use super::super::{Heads, LEAK};
use super::attention::{Pieces, SEGMENTS_PER_GROUP, in_head, leaky_relu, reader, score_at};
use super::product::{Quad, zeros};

const SHIFT: usize = 0;
/// The logarithm of the softmax's denominator.
const LOG_TOTAL: usize = 1;
/// The mean, by the edges' weights, of each weight's gradient.
const MEAN: usize = 2;
const TO_TARGET: usize = 3;

#[cube]
fn slope(score: Quad) -> Quad {
    select_many(score.greater_than(Quad::new(0.0f32)), Quad::new(1.0f32), Quad::new(LEAK))
}

/// From products summed over a piece's quads to each channel's share of them.
#[cube]
fn per_channel(sums: Quad, #[comptime] pieces: Pieces) -> Quad {
    if comptime![pieces.is_one_head] {
        Quad::new((sums[0] + sums[1] + sums[2] + sums[3]) * comptime![0.25 / pieces.quads as f32])
    } else {
        sums
    }
}

#[cube]
fn note(notes: &Array<Quad>, piece: usize, #[comptime] which: usize, #[comptime] pieces: Pieces) -> Quad {
    if comptime![pieces.is_one_head] {
        let all = notes[piece];
        Quad::new(all[which])
    } else {
        notes[4 * piece + which]
    }
}

/// Takes the gradient back through the ReLU into `masked`, and writes the notes.
#[cube(launch, launch_unchecked)]
pub fn output_gradients(
    values: &Array<Quad>,
    scores: &Array<f32>,
    shared_scores: &Array<f32>,
    starts: &Array<i32>,
    list: &Array<i32>,
    input_at: &Array<i32>,
    first_use: &Array<i32>,
    output: &Array<Quad>,
    upstream: &Array<Quad>,
    masked: &mut Array<Quad>,
    notes: &mut Array<Quad>,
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
        let mut gradient = zeros(quads);
        #[unroll]
        for quad in 0..quads {
            let at = ABSOLUTE_POS * quads + quad;
            gradient[quad] = select_many(output[at].greater_than(zero), upstream[at], zero);
            masked[at] = gradient[quad];
        }
        let mut total = Quad::new(0.0f32);
        let mut sum = Quad::new(0.0f32);
        let mut sloped_total = Quad::new(0.0f32);
        let mut sloped_sum = Quad::new(0.0f32);
        for edge in row.first_edge..row.end_edge {
            let other = input_at[row.first_place + list[edge] as usize * steps] as usize;
            let score = score_at(scores, other, false, pieces) + row.shift;
            let weight = Quad::exp(leaky_relu(score) - row.peak);
            let mut products = Quad::new(0.0f32);
            #[unroll]
            for quad in 0..quads {
                products += gradient[quad] * values[other * width + row.column + quad];
            }
            let to_weight = per_channel(products, pieces);
            let sloped = weight * slope(score);
            total += weight;
            sum += weight * to_weight;
            sloped_total += sloped;
            sloped_sum += sloped * to_weight;
        }
        let denominator = in_head(total, pieces);
        let log_total = row.peak + Quad::ln(denominator);
        let mean = sum / denominator;
        let to_target = (sloped_sum - sloped_total * mean) / denominator;
        if comptime![pieces.is_one_head] {
            let shift = row.shift;
            let mut all = Quad::new(0.0f32);
            all[SHIFT] = shift[0];
            all[LOG_TOTAL] = log_total[0];
            all[MEAN] = mean[0];
            all[TO_TARGET] = to_target[0];
            notes[ABSOLUTE_POS] = all;
        } else {
            notes[4 * ABSOLUTE_POS + SHIFT] = row.shift;
            notes[4 * ABSOLUTE_POS + LOG_TOTAL] = log_total;
            notes[4 * ABSOLUTE_POS + MEAN] = mean;
            notes[4 * ABSOLUTE_POS + TO_TARGET] = to_target;
        }
    }
}

/// Each input row gathers from the output rows that read it: its neighbours', on the steps that use it.
#[cube(launch, launch_unchecked)]
pub fn table_gradient(
    all_values: &Array<Quad>,
    scores: &Array<f32>,
    masked: &Array<Quad>,
    notes: &Array<Quad>,
    starts: &Array<i32>,
    list: &Array<i32>,
    input_at: &Array<i32>,
    input_first_use: &Array<i32>,
    output_at: &Array<i32>,
    output_first_use: &Array<i32>,
    value_gradients: &mut Array<Quad>,
    residual_gradients: &mut Array<Quad>,
    source_gradients: &mut Array<Quad>,
    target_gradients: &mut Array<Quad>,
    segments: usize,
    #[comptime] steps: usize,
    #[comptime] pieces: Pieces,
    threads: usize,
) {
    if ABSOLUTE_POS < threads {
        let quads = comptime![pieces.quads];
        let count = comptime![pieces.count];
        let row = ABSOLUTE_POS / count;
        let first_place = input_first_use[row] as usize;
        let segment = first_place / steps % segments;
        let own = ABSOLUTE_POS * quads;
        let source = score_at(scores, row, false, pieces);
        let mut values = zeros(quads);
        #[unroll]
        for quad in 0..quads {
            values[quad] = all_values[own + quad];
        }
        let mut to_values = zeros(quads);
        let mut to_residuals = zeros(quads);
        let mut to_source = Quad::new(0.0f32);
        let mut to_target = Quad::new(0.0f32);
        for own_place in first_place..(first_place / steps + 1) * steps {
            if input_at[own_place] as usize == row {
                for edge in starts[segment] as usize..starts[segment + 1] as usize {
                    let place = own_place - segment * steps + list[edge] as usize * steps;
                    let output_row = output_at[place] as usize;
                    if output_first_use[output_row] as usize == place {
                        let piece = output_row * count + ABSOLUTE_POS % count;
                        let score = source + note(notes, piece, SHIFT, pieces);
                        let weight = Quad::exp(leaky_relu(score) - note(notes, piece, LOG_TOTAL, pieces));
                        let mut products = Quad::new(0.0f32);
                        #[unroll]
                        for quad in 0..quads {
                            let incoming = masked[piece * quads + quad];
                            to_values[quad] += weight * incoming;
                            products += incoming * values[quad];
                        }
                        let to_weight = per_channel(products, pieces) - note(notes, piece, MEAN, pieces);
                        to_source += weight * slope(score) * to_weight;
                    }
                }
                let own_row = output_at[own_place] as usize;
                if output_first_use[own_row] as usize == own_place {
                    let piece = own_row * count + ABSOLUTE_POS % count;
                    to_target += note(notes, piece, TO_TARGET, pieces);
                    #[unroll]
                    for quad in 0..quads {
                        to_residuals[quad] += masked[piece * quads + quad];
                    }
                }
            }
        }
        #[unroll]
        for quad in 0..quads {
            value_gradients[own + quad] = to_values[quad];
            residual_gradients[own + quad] = to_residuals[quad];
            source_gradients[own + quad] = in_head(to_source, pieces);
            target_gradients[own + quad] = in_head(to_target, pieces);
        }
    }
}

/// Each quad of each shared row's gradient, from one group of segments.
#[cube(launch, launch_unchecked)]
pub fn shared_gradient(
    masked: &Array<Quad>,
    notes: &Array<Quad>,
    output_at: &Array<i32>,
    first_use: &Array<i32>,
    to_sums: &mut Array<Quad>,
    to_shifts: &mut Array<Quad>,
    segments: usize,
    instances: usize,
    groups: usize,
    #[comptime] steps: usize,
    #[comptime] pieces: Pieces,
    threads: usize,
) {
    if ABSOLUTE_POS < threads {
        let width = comptime![pieces.width];
        let partial = ABSOLUTE_POS / width;
        let column = ABSOLUTE_POS % width;
        let shared_row = partial / groups;
        let first = partial % groups * SEGMENTS_PER_GROUP;
        let step = shared_row / instances;
        let instance = shared_row % instances;
        let mut to_sum = Quad::new(0.0f32);
        let mut to_shift = Quad::new(0.0f32);
        for segment in first..usize::min(first + SEGMENTS_PER_GROUP, segments) {
            let place = (instance * segments + segment) * steps + step;
            let row = output_at[place] as usize;
            if first_use[row] as usize == place {
                let quad = row * width + column;
                to_sum += masked[quad];
                to_shift += note(notes, quad / comptime![pieces.quads], TO_TARGET, pieces);
            }
        }
        to_sums[ABSOLUTE_POS] = to_sum;
        to_shifts[ABSOLUTE_POS] = to_shift;
    }
}

/// A thread takes one score of one row.
#[cube(launch, launch_unchecked)]
pub fn sum_by_head(
    sources: &Array<f32>,
    targets: &Array<f32>,
    scores: &mut Array<f32>,
    #[comptime] heads: Heads,
    threads: usize,
) {
    if ABSOLUTE_POS < threads {
        let size = comptime![heads.size];
        let first_target = comptime![heads.first_target()];
        let column = ABSOLUTE_POS % comptime![heads.score_width()];
        let head = column % first_target;
        let first = ABSOLUTE_POS / comptime![heads.score_width()] * comptime![heads.channels()] + head * size;
        let mut sum = 0.0f32;
        if head < comptime![heads.count] && column < 2 * first_target {
            for channel in first..first + size {
                sum += if column < first_target { sources[channel] } else { targets[channel] };
            }
        }
        scores[ABSOLUTE_POS] = sum;
    }
}
