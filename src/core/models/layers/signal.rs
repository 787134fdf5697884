//! A value for each segment on each step.

use crate::core::models::kernels::{Kernels, RowIndex, Tracked, linear, repeat};

/// The value is a row of `table`, found through `rows`, plus the step's row of `shared`.
#[derive(Clone)]
pub struct Signal<B: Kernels> {
    pub table: Tracked<B>,
    pub shared: Option<Tracked<B>>,
    pub rows: RowIndex<B>,
}

impl<B: Kernels> Signal<B> {
    /// The shared rows of `self · weights + bias`.
    pub fn shared_affine(&self, weights: Tracked<B>, bias: Tracked<B>) -> Tracked<B> {
        let bias = repeat(bias, self.rows.steps * self.rows.instances);
        match self.shared.clone() {
            Some(shared) => linear(shared, weights) + bias,
            None => bias,
        }
    }
}
