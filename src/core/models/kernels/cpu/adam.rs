//! Adam's step.

use burn::backend::Flex;

use super::super::adam::{FIRST_DECAY, SECOND_DECAY};
use super::super::{AdamStep, Matrix, Trained};
use super::buffer::Buffer;

pub fn step(before: Trained<Matrix<Flex>>, gradient: Matrix<Flex>, step: AdamStep) -> Trained<Matrix<Flex>> {
    let mut trained = before.map(Buffer::from);
    let moments = trained.mean.iter_mut().zip(trained.mean_square.iter_mut());
    let gradient = Buffer::from(gradient);
    for ((weight, (mean, mean_square)), gradient) in
        trained.weights.iter_mut().zip(moments).zip(gradient.iter())
    {
        let gradient = *weight * step.weight_decay + gradient;
        *mean = *mean * FIRST_DECAY + gradient * (1.0 - FIRST_DECAY);
        *mean_square = *mean_square * SECOND_DECAY + gradient * gradient * (1.0 - SECOND_DECAY);
        *weight -= *mean * step.correction / (mean_square.sqrt() + step.epsilon) * step.rate;
    }
    trained.map(Matrix::from)
}
