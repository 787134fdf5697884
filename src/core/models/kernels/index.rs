//! The integer arrays that the kernels gather through, on their device.

use burn::prelude::{Backend, Int, Tensor, TensorData};

use crate::core::dataset::Neighbours;
use crate::core::features::Rows;

/// Row numbers, on the device.
pub type Indices<B> = Tensor<B, 1, Int>;

pub(super) fn upload<B: Backend>(values: &[u32], device: &B::Device) -> Indices<B> {
    let values: Vec<i32> = bytemuck::cast_slice(values).to_vec();
    let length = values.len();
    Tensor::from_data(TensorData::new(values, [length]), device)
}

/// [`Rows`] for a batch, whose sequences are its instances' segments, one instance after another.
#[derive(Clone, Debug)]
pub struct RowIndex<B: Backend> {
    pub steps: usize,
    pub segments: usize,
    pub instances: usize,
    pub starts: Indices<B>,
    pub at: Indices<B>,
    pub first_use: Indices<B>,
}

impl<B: Backend> RowIndex<B> {
    pub fn new(rows: &Rows, segments: usize, device: &B::Device) -> Self {
        Self {
            steps: rows.steps,
            segments,
            instances: rows.sequences() / segments,
            starts: upload(&rows.starts, device),
            at: upload(&rows.at, device),
            first_use: upload(&rows.first_use, device),
        }
    }

    pub fn rows(&self) -> usize {
        self.first_use.dims()[0]
    }
}

/// [`Neighbours`], which every instance shares.
#[derive(Clone, Debug)]
pub struct GraphIndex<B: Backend> {
    pub starts: Indices<B>,
    pub list: Indices<B>,
}

impl<B: Backend> GraphIndex<B> {
    pub fn new(neighbours: &Neighbours, device: &B::Device) -> Self {
        Self { starts: upload(&neighbours.starts, device), list: upload(&neighbours.list, device) }
    }
}

/// What one attention layer reads and writes. Steps share an output row only where all the
/// neighbours' input rows, and the shared row, are the same.
#[derive(Clone, Debug)]
pub struct Neighbourhoods<B: Backend> {
    pub graph: GraphIndex<B>,
    pub input: RowIndex<B>,
    pub output: RowIndex<B>,
}
