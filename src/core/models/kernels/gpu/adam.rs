//! Adam's step, with one thread for each weight.

use burn_cubecl::{BoolElement, CubeRuntime};
use cubecl::prelude::*;

use super::super::adam::{FIRST_DECAY, SECOND_DECAY};
use super::super::{AdamStep, Trained};
use super::GpuMatrix;
use super::buffer::{Buffer, launch};

pub fn step<R: CubeRuntime, T: BoolElement>(
    before: Trained<GpuMatrix<R, T>>,
    gradient: GpuMatrix<R, T>,
    step: AdamStep,
) -> Trained<GpuMatrix<R, T>> {
    let before = before.map(Buffer::new);
    let gradient = Buffer::new(gradient);
    let after = Trained::from([(); 3]).map(|()| gradient.blank(gradient.rows, gradient.width));
    launch!(
        update::Update,
        gradient,
        gradient.rows * gradient.width,
        [
            gradient.arg(),
            before.weights.arg(),
            before.mean.arg(),
            before.mean_square.arg(),
            after.weights.arg(),
            after.mean.arg(),
            after.mean_square.arg(),
            step.rate,
            step.correction,
            step.epsilon,
            step.weight_decay
        ]
    );
    after.map(Buffer::into_matrix)
}

#[cube(launch, launch_unchecked)]
fn update(
    gradients: &Array<f32>,
    weights: &Array<f32>,
    means: &Array<f32>,
    mean_squares: &Array<f32>,
    new_weights: &mut Array<f32>,
    new_means: &mut Array<f32>,
    new_mean_squares: &mut Array<f32>,
    rate: f32,
    correction: f32,
    epsilon: f32,
    weight_decay: f32,
    threads: usize,
) {
    if ABSOLUTE_POS < threads {
        let weight = weights[ABSOLUTE_POS];
        let gradient = weight * weight_decay + gradients[ABSOLUTE_POS];
        let mean = means[ABSOLUTE_POS] * FIRST_DECAY + gradient * comptime![1.0 - FIRST_DECAY];
        let mean_square =
            mean_squares[ABSOLUTE_POS] * SECOND_DECAY + gradient * gradient * comptime![1.0 - SECOND_DECAY];
        new_weights[ABSOLUTE_POS] = weight - mean * correction / (f32::sqrt(mean_square) + epsilon) * rate;
        new_means[ABSOLUTE_POS] = mean;
        new_mean_squares[ABSOLUTE_POS] = mean_square;
    }
}
