//! The fused operations, each with a hand-written gradient. Only these differ by device.
//!
//! Every tensor is a matrix whose width is a multiple of [`SIMD_WIDTH`]; the layers pad with zeros.
//! A value that varies by segment and step is a *table* of distinct rows, found through
//! [`RowIndex`], plus a *shared* row for each step and instance, at `step * instances + instance`.

mod adam;
mod autodiff;
pub mod cpu;
mod dense_options;
#[cfg(feature = "cube")]
pub mod gpu;
mod heads;
mod index;
mod likelihood;
mod operands;

use burn::backend::Autodiff;
use burn::prelude::{Backend, Tensor};

pub use adam::{Adam, AdamStep};
pub use autodiff::{attend, attend_gru_loss, dense, gather, gru, linear, loss, repeat};
pub use dense_options::{Activation, DenseOptions, Gather, Sparse, Terms};
pub use heads::{HEADS_AT_ONCE, Heads};
pub use index::{GraphIndex, Neighbourhoods, RowIndex};
pub use likelihood::{Likelihood, Targets};
pub use operands::{AttendOperands, DenseOperands, GruOperands, GruParameters, SequenceOperands, Trained};

/// The widest vector of any processor, in `f32`.
pub const SIMD_WIDTH: usize = 16;
/// The slope of attention's LeakyReLU below zero.
pub const LEAK: f32 = 0.2;

/// On a GPU: about as many as a large card works on at once, and about 2 GB for `gat-gru`.
pub const GPU_SEQUENCES_PER_BATCH: usize = 72 * 1024;
/// A GPU matrix may be given this many times its rows, so that batches of like size share buffers.
pub const CAPACITY_SLACK: f64 = 1.6;

/// What every kernel reads and writes.
pub type Matrix<B> = Tensor<B, 2>;
/// A matrix that gradients flow through.
pub type Tracked<B> = Matrix<Autodiff<B>>;
/// Turns the gradient of an operation's output into the `Gradients` of its inputs.
pub type Pullback<B, Gradients> = Box<dyn FnOnce(Matrix<B>) -> Gradients + Send>;
/// An output, and its pullback.
pub type Traced<B, Gradients> = (Matrix<B>, Pullback<B, Gradients>);
/// A backend's attention, GRU and loss as one pass.
pub type AttendGruLoss<B> = fn(
    SequenceOperands<Matrix<B>>,
    &Neighbourhoods<B>,
    Heads,
    &Targets<B>,
) -> Traced<B, SequenceOperands<Matrix<B>>>;
/// A dense layer's output, and a pullback that is told whether the table needs a gradient.
pub type DenseTraced<B> =
    (Matrix<B>, Box<dyn FnOnce(Matrix<B>, bool) -> DenseOperands<Option<Matrix<B>>> + Send>);

pub fn padded(width: usize) -> usize {
    width.next_multiple_of(SIMD_WIDTH)
}

/// How many rows a GPU thread multiplies in `leftᵀ · right`, before the threads' parts are summed.
pub fn gpu_rows_per_partial_product(rows: usize) -> usize {
    const MOST_PARTS: usize = 2048;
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
    /// [`Self::attend`], [`Self::gru`], an affine head and [`Self::loss`] in one pass, where that is faster.
    const ATTEND_GRU_LOSS: Option<AttendGruLoss<Self>> = None;

    /// Gives back the device's memory that this thread no longer uses.
    fn release_memory(_device: &Self::Device) {}

    /// `left · right`
    fn product(left: Matrix<Self>, right: Matrix<Self>) -> Matrix<Self>;

    /// `leftᵀ · right`
    fn transposed_product(left: Matrix<Self>, right: Matrix<Self>) -> Matrix<Self>;

    /// `[1, columns]`
    fn column_sums(matrix: Matrix<Self>) -> Matrix<Self>;

    /// For matrices of any width.
    fn adam(before: Trained<Matrix<Self>>, gradient: Matrix<Self>, step: AdamStep) -> Trained<Matrix<Self>>;

    /// `sums · table`
    fn sparse_product(sums: &Sparse<Self>, table: Matrix<Self>) -> Matrix<Self>;

    /// Graph attention with a residual and ReLU. With value `z`, residual `k`, source score `s` and target
    /// score `t`, in each head:
    ///
    /// `out_i = ReLU(k_i + Σ_j softmax_j(LeakyReLU(s_j + t_i)) z_j)`, over the neighbours `j` of `i`.
    fn attend(
        operands: AttendOperands<Matrix<Self>>,
        graph: &Neighbourhoods<Self>,
        heads: Heads,
    ) -> Traced<Self, AttendOperands<Matrix<Self>>>;

    /// The last state `[sequences, H]` of PyTorch's GRU, from a zero state.
    fn gru(
        operands: GruOperands<Matrix<Self>>,
        rows: &RowIndex<Self>,
    ) -> Traced<Self, GruOperands<Matrix<Self>>>;

    /// `activation(input · weights + bias)`
    fn dense(operands: DenseOperands<Matrix<Self>>, dense_options: &DenseOptions<Self>) -> DenseTraced<Self>;

    /// The negative log-likelihood `[1, 1]`, averaged within each instance and summed over them.
    fn loss(logits: Matrix<Self>, targets: &Targets<Self>) -> Traced<Self, Matrix<Self>>;
}
