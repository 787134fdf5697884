//! The layers that networks are built from, written once over [`Kernels`](super::kernels::Kernels).

mod affine;
mod attention;
mod batch;
mod compressed;
mod gru;
mod head;
mod weights;

pub use affine::Affine;
pub use attention::Attention;
pub use batch::{Batch, Graph, batch_sizes, padded_matrix, rows_after_attention};
pub use compressed::CompressedSequence;
pub use gru::Gru;
pub use head::Head;
pub use weights::{Blocks, Initialiser, fan_in_bound};
