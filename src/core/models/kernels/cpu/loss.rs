//! The losses, from logits. Terms that arise only where there was a crash are added one by one.

use burn::backend::Flex;
use pulp::{Scalar, Simd};
use statrs::function::factorial::ln_factorial;

use super::super::likelihood::{LEAST_DISPERSION, LEAST_POWER, LEAST_RATE, MOST_LOG_RATE, POWER_SPAN};
use super::super::{Likelihood, Matrix, Targets, Traced};
use super::buffer::{Buffer, SEQUENCES_PER_CHUNK, scaled};
use super::threads::map_chunks;
use super::vector::{Vector, arch, registers, registers_mut};
use crate::core::stats::tweedie_normaliser;

pub fn loss(logits: Matrix<Flex>, targets: &Targets<Flex>) -> Traced<Flex, Matrix<Flex>> {
    let mut logits = Buffer::from(logits);
    let counts = Buffer::from(targets.counts.clone());
    let cells = SEQUENCES_PER_CHUNK * counts.width;
    let chunks = logits.chunks_mut(targets.likelihood.blocks() * cells).zip(counts.chunks(cells));
    let losses =
        map_chunks(chunks, |(logits, chunk)| loss_and_gradient(logits, chunk, counts.width, targets));
    (Buffer::single(losses.iter().sum()).into(), Box::new(move |upstream| scaled(logits, &upstream)))
}

/// Returns the weighted loss and replaces the logits with its gradient. `counts` has `width` columns.
#[pulp::with_simd(loss_and_gradient = arch())]
#[inline(always)]
pub fn loss_and_gradient_with<S: Simd>(
    simd: S,
    logits: &mut [f32],
    counts: &[f32],
    width: usize,
    targets: &Targets<Flex>,
) -> f64 {
    let likelihood = targets.likelihood;
    let blocks = targets.likelihood.blocks();
    let weight = targets.weight;
    let mut loss = 0.0;
    let mut extras = Vec::new();
    for (cell, &count) in counts.iter().enumerate().filter(|(_, count)| blocks > 1 && **count > 0.0) {
        let at = cell + cell / width * width * (blocks - 1);
        let (term, gradient) = crash_terms(likelihood, |block| logits[at + block * width], count.into());
        loss += term;
        extras.extend((0..blocks).map(|block| (at + block * width, gradient[block] as f32 * weight)));
    }

    let zero = Vector::splat(simd, 0.0);
    let one = Vector::splat(simd, 1.0);
    let mut column_sums = vec![0.0; width];
    let columns = width / S::F32_LANES;
    let sums = registers_mut::<S>(&mut column_sums);
    let rows = registers_mut::<S>(logits).chunks_exact_mut(blocks * columns);
    for (logits, counts) in rows.zip(registers::<S>(counts).chunks_exact(columns)) {
        for column in 0..columns {
            let count = Vector(simd, counts[column]);
            let mut raw = [zero; 4];
            for block in 0..blocks {
                raw[block] = Vector(simd, logits[block * columns + column]);
            }
            let (cell_loss, gradient) = common_terms(likelihood, raw, count);
            let is_used = count.if_above(-0.5, one, zero);
            (cell_loss * is_used).add_to(&mut sums[column]);
            for block in 0..blocks {
                logits[block * columns + column] = (gradient[block] * is_used * one.constant(weight)).1;
            }
        }
    }
    for (at, extra) in extras {
        logits[at] += extra;
    }
    (loss + column_sums.into_iter().map(f64::from).sum::<f64>()) * f64::from(weight)
}

/// A parameter, and its derivative by its logit.
type Linked<S> = (Vector<S>, Vector<S>);

#[inline(always)]
fn rate<S: Simd>(raw: Vector<S>) -> Linked<S> {
    let rate = raw.softplus().max(raw.constant(LEAST_RATE));
    (rate, rate.if_above(LEAST_RATE, raw.sigmoid(), raw.constant(0.0)))
}

#[inline(always)]
fn dispersion<S: Simd>(raw: Vector<S>) -> Linked<S> {
    (raw.softplus() + raw.constant(LEAST_DISPERSION), raw.sigmoid())
}

#[inline(always)]
fn power<S: Simd>(raw: Vector<S>, fixed: Option<f32>) -> Linked<S> {
    if let Some(power) = fixed {
        return (raw.constant(power), raw.constant(0.0));
    }
    let above_least = raw.sigmoid() * raw.constant(POWER_SPAN);
    (above_least + raw.constant(LEAST_POWER), above_least * (-raw).sigmoid())
}

/// A cell's loss and the gradient of each block, less [`crash_terms`].
#[inline(always)]
fn common_terms<S: Simd>(
    likelihood: Likelihood,
    raw: [Vector<S>; 4],
    y: Vector<S>,
) -> (Vector<S>, [Vector<S>; 4]) {
    let zero = y.constant(0.0);
    let one = y.constant(1.0);
    match likelihood {
        Likelihood::ZeroInflatedPoisson => {
            let (rate, slope) = rate(raw[0]);
            let (loss, to_rate, to_gate) = inflated(rate, raw[1], y);
            (loss, [to_rate * slope, to_gate, zero, zero])
        }
        Likelihood::ZeroInflatedTweedie { power: fixed } => {
            let (mean, mean_slope) = rate(raw[0]);
            let (spread, spread_slope) = dispersion(raw[2]);
            let (power, power_slope) = power(raw[3], fixed);
            let below = y.constant(2.0) - power;
            let log_mean = mean.ln();
            let rate = (below * log_mean).exp() / (spread * below);
            let (loss, to_rate, to_gate) = inflated(rate, raw[1], y);
            let to_log_rate = to_rate * rate;
            let to_power = to_log_rate * (one / below - log_mean) * power_slope;
            (
                loss,
                [
                    to_log_rate * below / mean * mean_slope,
                    to_gate,
                    -to_log_rate / spread * spread_slope,
                    to_power,
                ],
            )
        }
        Likelihood::Bernoulli { positive_weight } => {
            let some = y * y.constant(positive_weight);
            let none = one - y;
            let gradient = none * raw[0].sigmoid() - some * (-raw[0]).sigmoid();
            (some * (-raw[0]).softplus() + none * raw[0].softplus(), [gradient, zero, zero, zero])
        }
        Likelihood::Poisson => {
            let rate = raw[0].min(y.constant(MOST_LOG_RATE)).exp();
            (rate - y * raw[0], [rate - y, zero, zero, zero])
        }
    }
}

/// `-ln(π + (1 - π) e^-λ)` with no crash and `-ln(1 - π) + λ` with one, and the gradients of `λ` and the gate.
#[inline(always)]
fn inflated<S: Simd>(rate: Vector<S>, gate: Vector<S>, y: Vector<S>) -> (Vector<S>, Vector<S>, Vector<S>) {
    let open_given_zero = (-gate - rate).sigmoid();
    (
        y.if_above(0.0, gate.softplus() + rate, (-gate).softplus() - (-gate - rate).softplus()),
        y.if_above(0.0, y.constant(1.0), open_given_zero),
        y.if_above(0.0, gate.sigmoid(), open_given_zero - (-gate).sigmoid()),
    )
}

fn crash_terms(likelihood: Likelihood, logit: impl Fn(usize) -> f32, y: f64) -> (f64, [f64; 4]) {
    let raw = |block| Vector(Scalar, logit(block));
    let wide = |(value, slope): Linked<Scalar>| (f64::from(value.1), f64::from(slope.1));
    let (mean, mean_slope) = wide(rate(raw(0)));
    let Likelihood::ZeroInflatedTweedie { power: fixed } = likelihood else {
        return (ln_factorial(y as u64) - y * mean.ln(), [-y / mean * mean_slope, 0.0, 0.0, 0.0]);
    };
    let (spread, spread_slope) = wide(dispersion(raw(2)));
    let (power, power_slope) = wide(power(raw(3), fixed));
    let tilt = y * mean.powf(1.0 - power) / (spread * (power - 1.0));
    let normaliser = tweedie_normaliser(y, spread, power);
    let to_spread = -tilt / spread - normaliser.by_dispersion;
    let to_power = -tilt * (mean.ln() + 1.0 / (power - 1.0)) - normaliser.by_power;
    (
        tilt - normaliser.log,
        [tilt * (1.0 - power) / mean * mean_slope, 0.0, to_spread * spread_slope, to_power * power_slope],
    )
}
