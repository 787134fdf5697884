//! The losses, from logits. Each thread takes one cell.

use burn_cubecl::{BoolElement, CubeRuntime};
use cubecl::prelude::*;

use super::super::likelihood::{LEAST_DISPERSION, LEAST_POWER, LEAST_RATE, MOST_LOG_RATE, POWER_SPAN};
use super::super::{Likelihood, Matrix, Targets, Traced};
use super::Gpu;
use super::buffer::{Buffer, launch};
use super::functions::{digamma, ln_gamma, sigmoid, softplus};
use super::sums::sum_all;
use crate::core::stats::{LATEST_PEAK, SERIES_REACH};

pub fn loss<R: CubeRuntime, T: BoolElement>(
    logits: Matrix<Gpu<R, T>>,
    targets: &Targets<Gpu<R, T>>,
) -> Traced<Gpu<R, T>, Matrix<Gpu<R, T>>> {
    let logits = Buffer::new(logits);
    let counts = Buffer::new(targets.counts.clone());
    let losses = logits.blank(counts.rows, counts.width);
    let cells = counts.rows * counts.width;
    let gradient = logits.blank(logits.rows, logits.width);
    let blocks = targets.likelihood.blocks();
    let is_poisson = targets.likelihood == Likelihood::Poisson;
    let setting = match targets.likelihood {
        Likelihood::ZeroInflatedTweedie { power: Some(setting) }
        | Likelihood::Bernoulli { positive_weight: setting } => setting,
        _ => 0.0,
    };
    if blocks == 1 {
        launch!(single_cells::SingleCells, logits, cells, [
            logits.arg(), counts.arg(), losses.arg(), gradient.arg(), targets.weight, setting; is_poisson
        ]);
    } else {
        launch!(inflated_cells::InflatedCells, logits, cells, [
            logits.arg(), counts.arg(), losses.arg(), gradient.arg(), targets.weight, setting, counts.width; blocks
        ]);
    }
    (sum_all(losses).into_matrix(), Box::new(move |upstream| gradient.into_matrix() * upstream))
}

#[cube(launch, launch_unchecked)]
fn single_cells(
    logits: &Array<f32>,
    counts: &Array<f32>,
    losses: &mut Array<f32>,
    gradient: &mut Array<f32>,
    weight: f32,
    positive_weight: f32,
    #[comptime] is_poisson: bool,
    threads: usize,
) {
    if ABSOLUTE_POS < threads {
        let y = counts[ABSOLUTE_POS];
        let raw = logits[ABSOLUTE_POS];
        let cell_weight = select(y < 0.0f32, 0.0f32, weight);
        if is_poisson {
            let rate = f32::exp(f32::min(raw, MOST_LOG_RATE));
            losses[ABSOLUTE_POS] = (rate - y * raw) * cell_weight;
            gradient[ABSOLUTE_POS] = (rate - y) * cell_weight;
        } else {
            let some = y * positive_weight;
            let none = 1.0f32 - y;
            losses[ABSOLUTE_POS] = (some * softplus(-raw) + none * softplus(raw)) * cell_weight;
            gradient[ABSOLUTE_POS] = (none * sigmoid(raw) - some * sigmoid(-raw)) * cell_weight;
        }
    }
}

/// Poisson with two blocks and Tweedie with four. A `fixed_power` of zero means that it is learned.
#[cube(launch, launch_unchecked)]
fn inflated_cells(
    logits: &Array<f32>,
    counts: &Array<f32>,
    losses: &mut Array<f32>,
    gradient: &mut Array<f32>,
    weight: f32,
    fixed_power: f32,
    width: usize,
    #[comptime] blocks: usize,
    threads: usize,
) {
    if ABSOLUTE_POS < threads {
        let at = ABSOLUTE_POS + ABSOLUTE_POS / width * width * comptime![blocks - 1];
        let y = counts[ABSOLUTE_POS];
        let raw_mean = logits[at];
        let gate = logits[at + width];
        let unclamped = softplus(raw_mean);
        let cell_weight = select(y < 0.0f32, 0.0f32, weight);
        let mean = select(unclamped <= LEAST_RATE, LEAST_RATE, unclamped);
        let mut rate = mean;
        let mut spread = 1.0f32;
        let mut power = 1.0f32;
        if comptime![blocks == 4] {
            spread = softplus(logits[at + 2 * width]) + LEAST_DISPERSION;
            power = select(
                fixed_power > 0.0f32,
                fixed_power,
                LEAST_POWER + POWER_SPAN * sigmoid(logits[at + 3 * width]),
            );
            rate = f32::exp((2.0f32 - power) * f32::ln(mean)) / (spread * (2.0f32 - power));
        }
        let mut loss = select(y > 0.0f32, softplus(gate) + rate, softplus(-gate) - softplus(-gate - rate));
        let to_log_rate = select(y > 0.0f32, 1.0f32, sigmoid(-gate - rate)) * rate;
        let to_gate = select(y > 0.0f32, sigmoid(gate), sigmoid(-gate - rate) - sigmoid(-gate));
        let mut to_log_mean = to_log_rate * (2.0f32 - power);
        if comptime![blocks == 4] {
            let mut to_spread = -to_log_rate / spread;
            let mut to_power = to_log_rate * (1.0f32 / (2.0f32 - power) - f32::ln(mean));
            if y > 0.0f32 {
                let tilt = y * f32::exp((1.0f32 - power) * f32::ln(mean)) / (spread * (power - 1.0f32));
                let (log_normaliser, by_spread, by_power) = normaliser(y, spread, power);
                loss += tilt - log_normaliser;
                to_log_mean += tilt * (1.0f32 - power);
                to_spread -= tilt / spread + by_spread;
                to_power -= tilt * (f32::ln(mean) + 1.0f32 / (power - 1.0f32)) + by_power;
            }
            let raw_power = logits[at + 3 * width];
            let power_slope =
                select(fixed_power > 0.0f32, 0.0f32, POWER_SPAN * sigmoid(raw_power) * sigmoid(-raw_power));
            gradient[at + 2 * width] = to_spread * sigmoid(logits[at + 2 * width]) * cell_weight;
            gradient[at + 3 * width] = to_power * power_slope * cell_weight;
        } else if y > 0.0f32 {
            loss += ln_gamma(y + 1.0f32) - y * f32::ln(mean);
            to_log_mean -= y;
        }
        losses[ABSOLUTE_POS] = loss * cell_weight;
        gradient[at] =
            select(mean > LEAST_RATE, to_log_mean / mean * sigmoid(raw_mean) * cell_weight, 0.0f32);
        gradient[at + width] = to_gate * cell_weight;
    }
}

/// [`crate::core::stats::tweedie_normaliser`] in single precision.
#[cube]
fn normaliser(y: f32, spread: f32, power: f32) -> (f32, f32, f32) {
    let above = power - 1.0f32;
    let below = 2.0f32 - power;
    let shape = below / above;
    let shape_slope = -1.0f32 / (above * above);
    let log_ratio = f32::ln(y / (above * spread));
    let log_t = shape * log_ratio - f32::ln(spread * below);
    let peak = f32::round(clamp(f32::exp(below * f32::ln(y)) / (spread * below), 1.0f32, LATEST_PEAK));
    let reach = f32::ceil(SERIES_REACH * f32::sqrt(peak));
    let top = peak * log_t - ln_gamma(peak + 1.0f32) - ln_gamma(peak * shape);
    let mut total = 0.0f32;
    let mut count = 0.0f32;
    let mut weighted = 0.0f32;
    for index in f32::max(peak - reach, 1.0f32) as u32..(peak + reach) as u32 + 1 {
        let m = index as f32;
        let term = f32::exp(m * log_t - ln_gamma(m + 1.0f32) - ln_gamma(m * shape) - top);
        total += term;
        count += term * m;
        weighted += term * m * digamma(m * shape);
    }
    let log_t_slope = shape_slope * log_ratio - shape / above + 1.0f32 / below;
    (
        top + f32::ln(total / y),
        -count / total * (1.0f32 + shape) / spread,
        (count * log_t_slope - weighted * shape_slope) / total,
    )
}
