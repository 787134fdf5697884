//! The kernels on a CPU.
//!
//! Vector lanes are always channels or heads, and work is cut into chunks of fixed size, so each sum has one
//! order whatever the instruction set and the number of threads.

mod adam;
mod attend_gru_loss;
mod attention;
mod attention_rows;
mod attention_weights;
mod buffer;
mod dense;
mod gather;
mod gru;
mod gru_gates;
mod loss;
mod product;
mod threads;
mod vector;

use burn::backend::Flex;

use self::buffer::Buffer;
pub use self::buffer::SEQUENCES_PER_CHUNK;
pub use self::product::ROWS_PER_CHUNK;
pub use self::threads::set_threads;
pub use self::vector::instruction_set;
#[cfg(test)]
pub use self::vector::with_each_instruction_set;
use super::{
    AdamStep, AttendGruLoss, AttendOperands, DenseOperands, DenseOptions, DenseTraced, GruOperands, Heads,
    Kernels, Matrix, Neighbourhoods, RowIndex, Sparse, Targets, Traced, Trained,
};

impl Kernels for Flex {
    /// One instance at a time stays in cache.
    const SEQUENCES_PER_BATCH: usize = 1;
    const EPOCHS_PER_REPORT: usize = 1;
    const ATTEND_GRU_LOSS: Option<AttendGruLoss<Self>> = Some(attend_gru_loss::attend_gru_loss);

    fn product(left: Matrix<Self>, right: Matrix<Self>) -> Matrix<Self> {
        product::tall(&Buffer::from(left), &Buffer::from(right)).into()
    }

    fn transposed_product(left: Matrix<Self>, right: Matrix<Self>) -> Matrix<Self> {
        product::tall_transposed(&Buffer::from(left), &Buffer::from(right)).into()
    }

    fn column_sums(matrix: Matrix<Self>) -> Matrix<Self> {
        Buffer::from(matrix).column_sums().into()
    }

    fn adam(before: Trained<Matrix<Self>>, gradient: Matrix<Self>, step: AdamStep) -> Trained<Matrix<Self>> {
        adam::step(before, gradient, step)
    }

    fn sparse_product(sums: &Sparse<Self>, table: Matrix<Self>) -> Matrix<Self> {
        gather::sums_of_rows(&sums.into(), &table.into()).into()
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
