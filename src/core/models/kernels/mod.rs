//! The fused operations, each with a hand-written gradient. Only these differ by device.
//!
//! Every tensor is a matrix whose width is a multiple of [`SIMD_WIDTH`]; the layers pad with zeros.
//! A value that varies by segment and step is a *table* of distinct rows, found through
//! [`RowIndex`], plus a *shared* row for each step and instance, at `step * instances + instance`.

mod autodiff;
pub mod cpu;
mod dense_options;
#[cfg(feature = "cube")]
pub mod gpu;
mod index;
mod likelihood;

use burn::backend::Autodiff;
use burn::prelude::{Backend, Tensor};

pub use autodiff::{attend, dense, gru, linear, loss, record, repeat};
pub use dense_options::{Activation, DenseOptions, Gather, Terms};
pub use index::{GraphIndex, Neighbourhoods, RowIndex};
pub use likelihood::{Likelihood, Targets};

/// The widest vector of any processor, in `f32`.
pub const SIMD_WIDTH: usize = 16;
/// The slope of attention's LeakyReLU below zero.
pub const LEAK: f32 = 0.2;

/// On a GPU: about as many as a large card works on at once, and under 2 GB for `gat-gru`.
pub const GPU_SEQUENCES_PER_BATCH: usize = 48 * 1024;
/// A GPU matrix may be given this many times its rows, so that batches of like size share buffers.
pub const CAPACITY_SLACK: f64 = 1.6;

// The blocks of a row of attention's input.
const VALUE: usize = 0;
const RESIDUAL: usize = 1;
const SOURCE: usize = 2;
const TARGET: usize = 3;

/// What every kernel reads and writes.
pub type Matrix<B> = Tensor<B, 2>;
/// A matrix that gradients flow through.
pub type Tracked<B> = Matrix<Autodiff<B>>;
/// Turns the gradient of an operation's output into the gradients of its `N` inputs.
pub type Pullback<B, const N: usize> = Box<dyn FnOnce(Matrix<B>) -> [Matrix<B>; N] + Send>;
/// An output, and what turns its gradient into those of the `N` inputs.
pub type Traced<B, const N: usize> = (Matrix<B>, Pullback<B, N>);
/// A pullback that is told which gradients are wanted.
type Selective<B, const N: usize> = Box<dyn FnOnce(Matrix<B>, [bool; N]) -> [Option<Matrix<B>>; N] + Send>;
/// Like [`Traced`], but it finds only the gradients that are asked for.
pub type SelectivelyTraced<B, const N: usize> = (Matrix<B>, Selective<B, N>);
/// A backend's quicker attention for narrow heads.
pub type AttendByHead<B> = fn([Matrix<B>; 5], &GraphIndex<B>) -> Traced<B, 5>;
/// A backend's attention, GRU and loss as one pass.
pub type AttendGruLoss<B> = fn([Matrix<B>; 8], &Neighbourhoods<B>, &Targets<B>) -> Traced<B, 8>;

pub fn padded(width: usize) -> usize {
    width.next_multiple_of(SIMD_WIDTH)
}

/// How many rows a GPU thread multiplies in `leftᵀ · right`, before the threads' parts are summed.
pub fn gpu_rows_per_partial_product(rows: usize) -> usize {
    const MOST_PARTS: usize = 1024;
    const LEAST_ROWS: usize = 64;
    rows.div_ceil(MOST_PARTS).max(LEAST_ROWS)
}

pub fn gpu_partial_products(rows: usize) -> usize {
    rows.div_ceil(gpu_rows_per_partial_product(rows))
}

/// The fused operations that a backend provides, each with its gradient.
pub trait Kernels: Backend {
    /// Instances are batched together up to this many sequences.
    const SEQUENCES_PER_BATCH: usize;
    /// Reading the loss waits for the device, so it is done this rarely.
    const EPOCHS_PER_REPORT: usize;
    /// [`Self::attend`], [`Self::gru`], an affine head and [`Self::loss`] in one pass, where that
    /// is faster. Its inputs are attention's, the GRU's after its table, and the head's weights and bias.
    const ATTEND_GRU_LOSS: Option<AttendGruLoss<Self>> = None;

    /// [`Self::attend`] on one row for each segment, where that is faster. Its inputs are the values,
    /// the residual or one row of it for all, each head's source and target scores, and which
    /// channels are in which head.
    const ATTEND_BY_HEAD: Option<AttendByHead<Self>> = None;

    /// Gives back the device's memory that this thread no longer uses.
    fn release_memory(_device: &Self::Device) {}

    /// `left · right`
    fn product(left: Matrix<Self>, right: Matrix<Self>) -> Matrix<Self>;

    /// `leftᵀ · right`
    fn transposed_product(left: Matrix<Self>, right: Matrix<Self>) -> Matrix<Self>;

    /// Graph attention with a residual and ReLU. The inputs are a table and its shared rows, in four
    /// blocks of `C` columns: value `z`, residual `k`, source score `s` and target score `t`. Each
    /// head's scores are repeated over its channels. For every channel:
    ///
    /// `out_i = ReLU(k_i + Σ_j softmax_j(LeakyReLU(s_j + t_i)) z_j)`, over the neighbours `j` of `i`.
    fn attend(inputs: [Matrix<Self>; 2], graph: &Neighbourhoods<Self>) -> Traced<Self, 2>;

    /// The last state `[sequences, H]` of PyTorch's GRU, from a zero state. The inputs are a table
    /// `[rows, C]`, input weights `[C, 3H]`, the input gates' shared rows `[steps, 3H]` with their
    /// bias, state weights `[H, 3H]` and state bias `[1, 3H]`. Gates are reset, update, candidate.
    fn gru(inputs: [Matrix<Self>; 5], rows: &RowIndex<Self>) -> Traced<Self, 5>;

    /// `activation(input · weights + bias)`. The inputs are a table, the weights and the bias.
    fn dense(inputs: [Matrix<Self>; 3], dense_options: &DenseOptions<Self>) -> SelectivelyTraced<Self, 3>;

    /// The negative log-likelihood `[1, 1]`, averaged within each instance and summed over them.
    fn loss(logits: Matrix<Self>, targets: &Targets<Self>) -> Traced<Self, 1>;
}
