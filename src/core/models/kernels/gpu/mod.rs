//! The kernels on a GPU, in CubeCL.
//!
//! Each thread owns the elements that it writes and gathers what it needs. There are no atomics,
//! barriers or warp operations, and launch shapes depend on sizes alone, so results repeat exactly.

mod attention;
mod buffer;
mod dense;
mod functions;
mod gru;
mod loss;
#[cfg(all(test, feature = "cuda"))]
pub mod nvrtc_check;
mod product;
mod sums;

use burn_cubecl::{BoolElement, CubeBackend, CubeRuntime};

use self::buffer::Buffer;
use super::{Kernels, Matrix, Neighbourhoods, RowIndex, SelectivelyTraced, Targets, Traced, Wiring};

type Gpu<R, T> = CubeBackend<R, f32, i32, T>;

impl<R: CubeRuntime, T: BoolElement> Kernels for Gpu<R, T> {
    /// Enough to fill a large card.
    const SEQUENCES_PER_BATCH: usize = 1 << 17;
    const EPOCHS_PER_REPORT: usize = 10;

    fn product(left: Matrix<Self>, right: Matrix<Self>) -> Matrix<Self> {
        product::product(&Buffer::new(left), &Buffer::new(right)).into_matrix()
    }

    fn transposed_product(left: Matrix<Self>, right: Matrix<Self>) -> Matrix<Self> {
        product::transposed_product(&Buffer::new(left), &Buffer::new(right)).into_matrix()
    }

    fn attend(inputs: [Matrix<Self>; 2], graph: &Neighbourhoods<Self>) -> Traced<Self, 2> {
        attention::attend(inputs, graph)
    }

    fn gru(inputs: [Matrix<Self>; 5], rows: &RowIndex<Self>) -> Traced<Self, 5> {
        gru::last_state(inputs, rows)
    }

    fn dense(inputs: [Matrix<Self>; 3], wiring: &Wiring<Self>) -> SelectivelyTraced<Self, 3> {
        dense::dense(inputs, wiring)
    }

    fn loss(logits: Matrix<Self>, targets: &Targets<Self>) -> Traced<Self, 1> {
        loss::loss(logits, targets)
    }
}
