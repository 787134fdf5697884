//! PyTorch's Adam, as one kernel for each parameter. Burn's own takes thirteen.

use burn::optim::{AdamState, AdaptiveMomentumState, SimpleOptimizer};
use burn::prelude::Tensor;

use super::{Kernels, Trained};

pub(super) const FIRST_DECAY: f32 = 0.9;
pub(super) const SECOND_DECAY: f32 = 0.999;
const EPSILON: f32 = 1e-8;

/// Its state is burn's, so checkpoints are too.
#[derive(Clone, Copy)]
pub struct Adam {
    /// L2, added to the gradient.
    pub weight_decay: f32,
}

/// The numbers of one step. `correction` and `epsilon` allow for the moments' start at zero.
#[derive(Clone, Copy)]
pub struct AdamStep {
    pub rate: f32,
    pub correction: f32,
    pub epsilon: f32,
    pub weight_decay: f32,
}

impl<B: Kernels> SimpleOptimizer<B> for Adam {
    type State<const D: usize> = AdamState<B, D>;

    fn step<const D: usize>(
        &self,
        rate: f64,
        weights: Tensor<B, D>,
        gradient: Tensor<B, D>,
        state: Option<AdamState<B, D>>,
    ) -> (Tensor<B, D>, Option<AdamState<B, D>>) {
        let (time, mean, mean_square) = match state {
            Some(AdamState { momentum }) => (momentum.time + 1, momentum.moment_1, momentum.moment_2),
            None => (1, weights.zeros_like(), weights.zeros_like()),
        };
        let root = (1.0 - SECOND_DECAY.powi(time as i32)).sqrt();
        let step = AdamStep {
            rate: rate as f32,
            correction: root / (1.0 - FIRST_DECAY.powi(time as i32)),
            epsilon: EPSILON * root,
            weight_decay: self.weight_decay,
        };
        let shape = weights.dims();
        let as_matrix = |values: Tensor<B, D>| values.reshape([-1, shape[D - 1] as i32]);
        let before = Trained { weights, mean, mean_square }.map(as_matrix);
        let after = B::adam(before, as_matrix(gradient), step).map(|values| values.reshape(shape));
        let momentum = AdaptiveMomentumState::new(time, after.mean, after.mean_square);
        (after.weights, Some(AdamState { momentum }))
    }

    fn to_device<const D: usize>(state: AdamState<B, D>, device: &B::Device) -> AdamState<B, D> {
        AdamState { momentum: state.momentum.to_device(device) }
    }
}

#[cfg(test)]
mod tests {
    use burn::backend::Flex;
    use burn::optim::AdamConfig;
    use burn::optim::decay::WeightDecayConfig;

    use super::*;

    fn after_steps(optimiser: impl SimpleOptimizer<Flex>) -> Vec<f32> {
        let mut weights = Tensor::<Flex, 1>::from_floats([0.5, -2.0, 0.0], &Default::default());
        let mut state = None;
        for _ in 0..20 {
            (weights, state) = optimiser.step(0.01, weights.clone(), weights.sin(), state);
        }
        weights.into_data().to_vec().unwrap()
    }

    #[test]
    fn it_steps_as_burns_does() {
        let burns =
            AdamConfig::new().with_epsilon(EPSILON).with_weight_decay(Some(WeightDecayConfig::new(0.1)));
        assert_eq!(after_steps(Adam { weight_decay: 0.1 }), after_steps(burns.build()));
    }
}
