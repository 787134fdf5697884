//! What a dense layer reads, and what it does to its output.

use burn::prelude::{Backend, TensorData};

use super::Matrix;
use super::index::{Indices, upload};

/// A layer's input row is its gathered rows of the table, or else its own, and then its row of `side`.
#[derive(Clone, Debug)]
pub struct DenseOptions<B: Backend> {
    pub gather: Option<Gather<B>>,
    pub side: Option<Matrix<B>>,
    pub activation: Option<Activation>,
}

impl<B: Backend> DenseOptions<B> {
    pub const AFFINE: Self = Self { gather: None, side: None, activation: None };

    /// The rows of the input, and how many of its columns come from the table.
    pub fn shape(&self, rows: usize, width: usize) -> (usize, usize) {
        self.gather
            .as_ref()
            .map_or((rows, width), |one| (one.forward.rows() / one.blocks, one.blocks * width))
    }
}

/// ReLU and then dropout. An element is dropped when the hash of its position and the seed is low,
/// so every device drops the same ones.
#[derive(Clone, Copy, Debug)]
pub struct Activation {
    pub dropout: f32,
    pub seed: u32,
}

/// Those of Wellons's `lowbias32`.
pub const HASH_FACTORS: [u32; 2] = [0x7feb_352d, 0x846c_a68b];

impl Activation {
    /// For one layer in the pass with this seed.
    pub fn new(dropout: f32, pass: u64, layer: usize) -> Self {
        let hash = blake3::Hasher::new().update(&pass.to_le_bytes()).update(&[layer as u8]).finalize();
        Self { dropout, seed: u32::from_le_bytes(std::array::from_fn(|byte| hash.as_bytes()[byte])) }
    }

    pub fn least_kept_hash(self) -> u32 {
        (f64::from(self.dropout) * f64::from(u32::MAX)) as u32
    }

    pub fn scale(self) -> f32 {
        1.0 / (1.0 - self.dropout)
    }

    #[inline(always)]
    pub fn hash(self, position: u32) -> u32 {
        let x = position.wrapping_add(self.seed);
        let x = (x ^ x >> 16).wrapping_mul(HASH_FACTORS[0]);
        let x = (x ^ x >> 15).wrapping_mul(HASH_FACTORS[1]);
        x ^ x >> 16
    }
}

/// Weighted sums of a table's rows, `blocks` of them side by side. The transpose is kept, so that
/// the gradient is a gather too.
#[derive(Clone, Debug)]
pub struct Gather<B: Backend> {
    pub blocks: usize,
    pub forward: Sparse<B>,
    pub backward: Sparse<B>,
}

/// A matrix in compressed rows.
#[derive(Clone, Debug)]
pub struct Sparse<B: Backend> {
    pub starts: Indices<B>,
    pub list: Indices<B>,
    pub weights: Matrix<B>,
}

/// The table rows in one sum, with their weights.
pub type Terms = Vec<(u32, f32)>;

impl<B: Backend> Gather<B> {
    /// `sums` are in the order `[row][block]`.
    pub fn new(sums: &[Terms], blocks: usize, table_rows: usize, device: &B::Device) -> Self {
        let mut transposed = vec![Terms::new(); table_rows];
        for (terms, sum) in sums.iter().zip(0..) {
            for &(row, weight) in terms {
                transposed[row as usize].push((sum, weight));
            }
        }
        Self { blocks, forward: Sparse::new(sums, device), backward: Sparse::new(&transposed, device) }
    }
}

impl<B: Backend> Sparse<B> {
    fn new(rows: &[Terms], device: &B::Device) -> Self {
        let mut starts = vec![0];
        for terms in rows {
            starts.push(starts[starts.len() - 1] + terms.len() as u32);
        }
        // A GPU has no empty buffers, so there is a last term that no row uses.
        let (list, weights): (Vec<u32>, Vec<f32>) = rows.iter().flatten().copied().chain([(0, 0.0)]).unzip();
        Self {
            starts: upload(&starts, device),
            weights: Matrix::from_data(TensorData::new(weights, [1, list.len()]), device),
            list: upload(&list, device),
        }
    }

    pub fn rows(&self) -> usize {
        self.starts.dims()[0] - 1
    }
}
