//! Burn's CPU tensors as plain slices.

use std::ops::{Deref, DerefMut, Range};

use burn::backend::Flex;
use burn::backend::flex::FlexTensor;
use burn::prelude::{Tensor, TensorData};
use burn::tensor::TensorPrimitive;

use super::super::index::Indices;
use super::super::{Matrix, RowIndex};

/// The unit of work for a thread. It fixes the order of sums, so it must not depend on the machine.
pub const SEQUENCES_PER_CHUNK: usize = 256;

/// A row-major matrix. Writing to one that burn still shares copies it first.
#[derive(Clone)]
pub struct Buffer {
    tensor: FlexTensor,
    pub rows: usize,
    pub width: usize,
}

impl Buffer {
    pub fn new(values: Vec<f32>, width: usize) -> Self {
        let rows = values.len() / width;
        Self { tensor: FlexTensor::from_data(TensorData::new(values, [rows, width])), rows, width }
    }

    pub fn single(value: f64) -> Self {
        Self::new(vec![value as f32], 1)
    }

    pub fn zeros(rows: usize, width: usize) -> Self {
        Self::new(vec![0.0; rows * width], width)
    }

    pub fn zeros_like(&self) -> Self {
        Self::zeros(self.rows, self.width)
    }

    pub fn row_range(&self, rows: Range<usize>) -> &[f32] {
        &self[rows.start * self.width..rows.end * self.width]
    }

    pub fn column_sums(&self) -> Self {
        let mut sums = vec![0.0; self.width];
        for row in self.chunks(self.width) {
            add_into(&mut sums, row);
        }
        Self::new(sums, self.width)
    }

    pub fn transposed(&self) -> Self {
        Matrix::from(self.clone()).transpose().into()
    }
}

impl Deref for Buffer {
    type Target = [f32];

    fn deref(&self) -> &[f32] {
        &self.tensor.storage()[..self.rows * self.width]
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.tensor.storage_mut()[..self.rows * self.width]
    }
}

impl From<Matrix<Flex>> for Buffer {
    fn from(matrix: Matrix<Flex>) -> Self {
        let [rows, width] = matrix.dims();
        Self { tensor: matrix.into_primitive().tensor().to_contiguous(), rows, width }
    }
}

impl From<Buffer> for Matrix<Flex> {
    fn from(buffer: Buffer) -> Self {
        Tensor::from_primitive(TensorPrimitive::Float(buffer.tensor))
    }
}

pub fn add_into(total: &mut [f32], part: &[f32]) {
    for (total, part) in total.iter_mut().zip(part) {
        *total += part;
    }
}

/// Adds up each chunk's gradients, in order.
pub fn sum_parts<const N: usize>(parts: Vec<[Buffer; N]>) -> [Buffer; N] {
    let add = |mut totals: [Buffer; N], part: [Buffer; N]| {
        for (total, part) in totals.iter_mut().zip(part) {
            add_into(total, &part);
        }
        totals
    };
    parts.into_iter().reduce(add).expect("a network has a segment")
}

/// For a loss whose gradients were found along with its value.
pub fn scaled(gradient: Buffer, upstream: &Matrix<Flex>) -> Matrix<Flex> {
    let factor = upstream.clone().into_scalar();
    let gradient = Matrix::from(gradient);
    if factor == 1.0 { gradient } else { gradient * factor }
}

/// A tensor of indices, read as a slice.
pub struct IndexBuffer(FlexTensor);

impl From<&Indices<Flex>> for IndexBuffer {
    fn from(indices: &Indices<Flex>) -> Self {
        Self(indices.clone().into_primitive())
    }
}

impl Deref for IndexBuffer {
    type Target = [u32];

    fn deref(&self) -> &[u32] {
        bytemuck::cast_slice(self.0.storage::<i32>())
    }
}

/// A [`RowIndex`] of one instance.
pub struct RowBuffers {
    pub steps: usize,
    pub sequences: usize,
    pub starts: IndexBuffer,
    pub at: IndexBuffer,
    pub first_use: IndexBuffer,
}

impl From<&RowIndex<Flex>> for RowBuffers {
    fn from(rows: &RowIndex<Flex>) -> Self {
        assert_eq!(rows.instances, 1, "the CPU takes one instance at a time");
        Self {
            steps: rows.steps,
            sequences: rows.segments,
            starts: (&rows.starts).into(),
            at: (&rows.at).into(),
            first_use: (&rows.first_use).into(),
        }
    }
}

impl RowBuffers {
    pub fn rows_of(&self, sequences: &Range<usize>) -> Range<usize> {
        self.starts[sequences.start] as usize..self.starts[sequences.end] as usize
    }

    /// Cuts a table into the rows of each run of `size` sequences.
    pub fn split<'a>(&self, table: &'a mut Buffer, size: usize) -> Vec<(Range<usize>, &'a mut [f32])> {
        let width = table.width;
        let mut rest = &mut table[..];
        let take = |sequences: Range<usize>| {
            let rows = rest.split_off_mut(..self.rows_of(&sequences).len() * width);
            (sequences, rows.expect("the table has the rows of its index"))
        };
        runs(0..self.sequences, size).map(take).collect()
    }
}

/// Consecutive ranges of `size`, the last one shorter.
pub fn runs(all: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    all.clone().step_by(size).map(move |start| start..all.end.min(start + size))
}
