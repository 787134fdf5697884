//! The kernels on a GPU, in CubeCL.
//!
//! Each thread owns the elements that it writes and gathers what it needs. There are no atomics
//! or warp operations, and launch shapes depend on sizes alone, so results repeat exactly.

mod adam;
mod attention;
mod attention_gradients;
mod buffer;
mod capacities;
mod dense;
mod functions;
mod gru;
mod loss;
#[cfg(all(test, feature = "cuda"))]
pub mod nvrtc_check;
mod product;
mod sums;

use burn::prelude::Backend;
use burn_cubecl::{BoolElement, CubeBackend, CubeRuntime};
use cubecl::config::memory::PersistentMemory;
use cubecl::config::{CubeClRuntimeConfig, RuntimeConfig};

use self::buffer::Buffer;
use super::{
    AdamStep, AttendOperands, DenseOperands, DenseOptions, DenseTraced, GPU_SEQUENCES_PER_BATCH, GruOperands,
    Heads, Kernels, Matrix, Neighbourhoods, RowIndex, Sparse, Targets, Traced, Trained,
};

type Gpu<R, T> = CubeBackend<R, f32, i32, T>;
type GpuMatrix<R, T> = Matrix<Gpu<R, T>>;

/// Makes memory follow the fit, not the card; `capacities` says how. It also keeps CubeCL from reading
/// a `cubecl.toml` in the working folder.
pub fn allocate_exact_sizes() {
    let mut config = CubeClRuntimeConfig::default();
    config.memory.persistent_memory = PersistentMemory::Enforced;
    CubeClRuntimeConfig::set(config);
}

impl<R: CubeRuntime, T: BoolElement> Kernels for Gpu<R, T> {
    const SEQUENCES_PER_BATCH: usize = GPU_SEQUENCES_PER_BATCH;
    const EPOCHS_PER_REPORT: usize = 10;

    fn release_memory(device: &Self::Device) {
        buffer::forget_capacities();
        Self::memory_cleanup(device);
        // The driver hands freed memory to other processes only at a wait. Like a failed read, a
        // failure here is a fault of the device, which workers catch as a panic.
        Self::sync(device).expect("the device works");
    }

    fn product(left: Matrix<Self>, right: Matrix<Self>) -> Matrix<Self> {
        product::product(&Buffer::new(left), &Buffer::new(right)).into_matrix()
    }

    fn transposed_product(left: Matrix<Self>, right: Matrix<Self>) -> Matrix<Self> {
        product::transposed_product(&Buffer::new(left), &Buffer::new(right)).into_matrix()
    }

    fn column_sums(matrix: Matrix<Self>) -> Matrix<Self> {
        sums::sum_blocks(Buffer::new(matrix), 1).into_matrix()
    }

    fn adam(before: Trained<Matrix<Self>>, gradient: Matrix<Self>, step: AdamStep) -> Trained<Matrix<Self>> {
        adam::step(before, gradient, step)
    }

    fn sparse_product(sums: &Sparse<Self>, table: Matrix<Self>) -> Matrix<Self> {
        let table = Buffer::new(table);
        dense::sums(sums, &table, table.width, table.width).into_matrix()
    }

    fn attend(
        operands: AttendOperands<Matrix<Self>>,
        graph: &Neighbourhoods<Self>,
        heads: Heads,
    ) -> Traced<Self, AttendOperands<Matrix<Self>>> {
        attention::attend(operands, graph, heads)
    }

    fn gru(
        operands: GruOperands<Matrix<Self>>,
        rows: &RowIndex<Self>,
    ) -> Traced<Self, GruOperands<Matrix<Self>>> {
        gru::last_state(operands, rows)
    }

    fn dense(operands: DenseOperands<Matrix<Self>>, dense_options: &DenseOptions<Self>) -> DenseTraced<Self> {
        dense::dense(operands, dense_options)
    }

    fn loss(logits: Matrix<Self>, targets: &Targets<Self>) -> Traced<Self, Matrix<Self>> {
        loss::loss(logits, targets)
    }
}
