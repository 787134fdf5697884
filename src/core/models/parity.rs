//! Comparing one pass of a network with another way of computing it.

use burn::backend::{Autodiff, Flex};
use burn::module::{Module, ModuleVisitor, Param};
use burn::prelude::{Tensor, TensorData};
use burn::tensor::backend::AutodiffBackend;
use serde::Serialize;

use super::kernels::cpu::{set_threads, with_each_instruction_set};
use super::training::differentiate;

pub type Cpu = Autodiff<Flex>;
pub type Matrix = Tensor<Cpu, 2>;

pub fn matrix(rows: usize, columns: usize, value: impl Fn(usize, usize) -> f32) -> Matrix {
    let values = (0..rows * columns).map(|at| value(at / columns, at % columns)).collect();
    Matrix::from_data(TensorData::new(values, [rows, columns]), &Default::default())
}

/// Predictions for the first instance, the summed loss, and each parameter with its gradient.
#[derive(Debug, PartialEq, Serialize)]
pub struct Pass {
    predictions: Vec<f32>,
    loss: f32,
    pub weights: Vec<Vec<f32>>,
    gradients: Vec<Vec<f32>>,
}

struct Collect<'a, B: AutodiffBackend>(&'a B::Gradients, &'a mut Pass);

impl<B: AutodiffBackend> ModuleVisitor<B> for Collect<'_, B> {
    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<B, D>>) {
        self.1.weights.push(param.val().into_data().to_vec().unwrap());
        self.1.gradients.push(param.grad(self.0).unwrap().into_data().to_vec().unwrap());
    }
}

impl Pass {
    pub fn new<B: AutodiffBackend>(
        network: &impl Module<B>,
        losses: impl Iterator<Item = Tensor<B, 2>>,
        predictions: Vec<Vec<f64>>,
    ) -> Self {
        let (loss, gradients) = differentiate(|| losses.reduce(|sum, loss| sum + loss).unwrap());
        let predictions = predictions.concat().into_iter().map(|value| value as f32).collect();
        let loss = loss.into_data().iter().next().unwrap();
        let mut pass = Self { predictions, loss, weights: Vec::new(), gradients: Vec::new() };
        network.visit(&mut Collect::<B>(&gradients, &mut pass));
        pass
    }

    /// Each error is relative to the largest value of its tensor, or to rounding noise where the
    /// true gradient is zero.
    pub fn assert_close(&self, expected: &Self, label: &str) {
        let largest = |values: &[f32]| values.iter().fold(0.0f32, |most, value| most.max(value.abs()));
        let floor = 1e-3 * largest(&expected.gradients.concat());
        let check = |what: &str, actual: &[f32], expected: &[f32], floor: f32| {
            let limit = 1e-4 * largest(expected).max(floor);
            assert_eq!(actual.len(), expected.len());
            for (at, (actual, expected)) in actual.iter().zip(expected).enumerate() {
                assert!(
                    (actual - expected).abs() <= limit,
                    "{label}: {what}[{at}] is {actual}, not {expected}"
                );
            }
        };
        check("loss", &[self.loss], &[expected.loss], 0.0);
        check("predictions", &self.predictions, &expected.predictions, 0.0);
        for (index, (actual, expected)) in self.gradients.iter().zip(&expected.gradients).enumerate() {
            check(&format!("gradient {index}"), actual, expected, floor);
        }
    }
}

pub fn assert_same_bits_on_any_cpu<T: PartialEq>(label: &str, pass: impl Fn() -> T) {
    let mut passes = with_each_instruction_set(&pass);
    set_threads(3);
    passes.push(pass());
    set_threads(1);
    assert!(passes.iter().all(|pass| *pass == passes[0]), "{label}");
}

#[cfg(feature = "wgpu")]
pub fn assert_gpu_matches_and_repeats(label: &str, pass: impl Fn(super::Device) -> Pass) {
    let first = pass(super::Device::SoftwareVulkan);
    first.assert_close(&pass(super::Device::Cpu), label);
    assert!(first == pass(super::Device::SoftwareVulkan), "{label}");
}
