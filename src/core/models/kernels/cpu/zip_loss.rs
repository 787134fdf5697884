//! The zero-inflated Poisson loss, from logits.

use burn::backend::Flex;
use pulp::Simd;
use statrs::function::factorial::ln_factorial;

use super::super::{LEAST_RATE, Matrix, Targets, Traced};
use super::buffer::{Buffer, SEQUENCES_PER_CHUNK, finished_loss};
use super::threads::map_chunks;
use super::vector::{Vector, arch, registers, registers_mut};

pub fn zip_loss(logits: Matrix<Flex>, targets: &Targets<Flex>) -> Traced<Flex, 1> {
    let (mut logits, counts) = (Buffer::from(logits), Buffer::from(targets.counts.clone()));
    let cells = SEQUENCES_PER_CHUNK * counts.width;
    let chunks = logits.chunks_mut(2 * cells).zip(counts.chunks(cells));
    let losses =
        map_chunks(chunks, |(logits, chunk)| loss_and_gradient(logits, chunk, counts.width, targets.weight));
    finished_loss(losses.iter().sum(), [logits])
}

/// Returns the weighted loss and replaces the logits with its gradient. `counts` has `width` columns.
#[pulp::with_simd(loss_and_gradient = arch())]
#[inline(always)]
pub fn loss_and_gradient_with<S: Simd>(
    simd: S,
    logits: &mut [f32],
    counts: &[f32],
    width: usize,
    weight: f32,
) -> f64 {
    // The terms that need a logarithm of their own arise only where there was a crash.
    let mut loss = 0.0;
    for (cell, &count) in counts.iter().enumerate().filter(|(_, count)| **count > 0.0) {
        let rate = Vector(pulp::Scalar, logits[cell + cell / width * width]).softplus().1.max(LEAST_RATE);
        loss += ln_factorial(count as u64) - f64::from(count) * f64::from(rate).ln();
    }

    let (zero, one) = (Vector::splat(simd, 0.0), Vector::splat(simd, 1.0));
    let (mut column_sums, width) = (vec![0.0; width], width / S::F32_LANES);
    let sums = registers_mut::<S>(&mut column_sums);
    for (logits, counts) in
        registers_mut::<S>(logits).chunks_exact_mut(2 * width).zip(registers::<S>(counts).chunks_exact(width))
    {
        for column in 0..width {
            let (raw_rate, gate) = (Vector(simd, logits[column]), Vector(simd, logits[width + column]));
            let count = Vector(simd, counts[column]);
            let rate = raw_rate.softplus().max(zero.constant(LEAST_RATE));
            // -ln(π + (1 - π) e^-λ) = softplus(-gate) - softplus(-gate - λ)
            let zero_loss = (-gate).softplus() - (-gate - rate).softplus();
            let open_given_zero = (-gate - rate).sigmoid();
            let cell_loss = count.if_above(0.0, gate.softplus() + rate, zero_loss);
            let to_rate = count.if_above(0.0, one - count / rate, open_given_zero);
            let to_gate = count.if_above(0.0, gate.sigmoid(), open_given_zero - (-gate).sigmoid());

            let cell_weight = count.if_above(-0.5, zero.constant(weight), zero);
            (cell_loss * count.if_above(-0.5, one, zero)).add_to(&mut sums[column]);
            logits[column] = (rate.if_above(LEAST_RATE, to_rate * raw_rate.sigmoid(), zero) * cell_weight).1;
            logits[width + column] = (to_gate * cell_weight).1;
        }
    }
    (loss + column_sums.into_iter().map(f64::from).sum::<f64>()) * f64::from(weight)
}
