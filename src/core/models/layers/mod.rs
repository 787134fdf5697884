//! The layers that networks are built from, written once over [`Kernels`](super::kernels::Kernels).

mod attention;
mod batch;
mod gru;
mod signal;
mod weights;
mod zip_head;

pub use attention::Attention;
pub use batch::{Batch, Graph, Instance};
pub use gru::Gru;
pub use signal::Signal;
pub use weights::Initialiser;
pub use zip_head::ZipHead;
