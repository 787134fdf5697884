//! A value for each segment on each step.

use crate::core::models::kernels::{Kernels, RowIndex, Tracked, linear, repeat};

/// The value is a row of `table`, found through `rows`, plus the step's row of `shared`.
#[derive(Clone)]
pub struct CompressedSequence<B: Kernels> {
    pub table: Tracked<B>,
    pub shared: Option<Tracked<B>>,
    pub rows: RowIndex<B>,
}

/// The shared rows of `signal · weights + bias`.
pub fn shared_affine<B: Kernels>(
    shared: Option<Tracked<B>>,
    rows: &RowIndex<B>,
    weights: Tracked<B>,
    bias: Tracked<B>,
) -> Tracked<B> {
    let bias = repeat(bias, rows.steps * rows.instances);
    match shared {
        Some(shared) => linear(shared, weights) + bias,
        None => bias,
    }
}
