//! The zero-inflated Poisson loss, from logits.

use burn_cubecl::{BoolElement, CubeRuntime};
use cubecl::prelude::*;

use super::super::{LEAST_RATE, Matrix, Targets, Traced};
use super::Gpu;
use super::buffer::{Buffer, launch};
use super::sums::sum_blocks;

pub fn zip_loss<R: CubeRuntime, T: BoolElement>(
    logits: Matrix<Gpu<R, T>>,
    targets: &Targets<Gpu<R, T>>,
) -> Traced<Gpu<R, T>, 1> {
    let (logits, counts) = (Buffer::new(logits), Buffer::new(targets.counts.clone()));
    let (losses, gradient) =
        (logits.blank(counts.rows * counts.width, 1), logits.blank(logits.rows, logits.width));
    launch!(
        cells::Cells,
        logits,
        losses.rows,
        [logits.arg(), counts.arg(), losses.arg(), gradient.arg(), targets.weight, counts.width]
    );
    (sum_blocks(losses, 1).into_matrix(), Box::new(move |upstream| [gradient.into_matrix() * upstream]))
}

#[cube]
fn sigmoid(x: f32) -> f32 {
    1.0f32 / (1.0f32 + f32::exp(f32::min(-x, 60.0f32)))
}

/// As on the CPU: not every GPU language has a precise `ln(1 + x)`.
#[cube]
fn softplus(x: f32) -> f32 {
    let y = f32::exp(-f32::abs(x));
    let ratio = y / (y + 2.0f32);
    let mut series = 0.0f32;
    #[unroll]
    for term in 0..7usize {
        series = series * ratio * ratio + 2.0f32 / (13 - 2 * term) as f32;
    }
    series * ratio + f32::max(x, 0.0f32)
}

#[cube(launch, launch_unchecked)]
fn cells(
    logits: &Array<f32>,
    counts: &Array<f32>,
    losses: &mut Array<f32>,
    gradient: &mut Array<f32>,
    weight: f32,
    width: usize,
    threads: usize,
) {
    if ABSOLUTE_POS < threads {
        let at = ABSOLUTE_POS + ABSOLUTE_POS / width * width;
        let (count, raw_rate, gate) = (counts[ABSOLUTE_POS], logits[at], logits[at + width]);
        let unclamped = softplus(raw_rate);
        let rate = select(unclamped <= LEAST_RATE, LEAST_RATE, unclamped);
        let mut loss = softplus(-gate) - softplus(-gate - rate);
        let mut to_rate = sigmoid(-gate - rate);
        let mut to_gate = to_rate - sigmoid(-gate);
        if count > 0.0f32 {
            loss = softplus(gate) + rate - count * f32::ln(rate);
            for factor in 2u32..count as u32 + 1 {
                loss += f32::ln(factor as f32);
            }
            to_rate = 1.0f32 - count / rate;
            to_gate = sigmoid(gate);
        }
        let cell_weight = select(count < 0.0f32, 0.0f32, weight);
        losses[ABSOLUTE_POS] = loss * cell_weight;
        gradient[at] = select(rate > LEAST_RATE, to_rate * sigmoid(raw_rate) * cell_weight, 0.0f32);
        gradient[at + width] = to_gate * cell_weight;
    }
}
