//! Weighted sums of a table's rows.

use std::ops::Range;

use burn::backend::Flex;
use pulp::Simd;

use super::super::Sparse;
use super::buffer::{Buffer, IndexBuffer};
use super::product::ROWS_PER_CHUNK;
use super::threads::map_chunks;
use super::vector::{arch, registers, registers_mut};

pub struct SparseBuffers {
    starts: IndexBuffer,
    list: IndexBuffer,
    weights: Buffer,
}

impl From<&Sparse<Flex>> for SparseBuffers {
    fn from(sparse: &Sparse<Flex>) -> Self {
        Self {
            starts: (&sparse.starts).into(),
            list: (&sparse.list).into(),
            weights: sparse.weights.clone().into(),
        }
    }
}

/// `sums · table`
pub fn sums_of_rows(sums: &SparseBuffers, table: &Buffer) -> Buffer {
    let mut output = Buffer::zeros(sums.starts.len() - 1, table.width);
    map_chunks(output.chunks_mut(ROWS_PER_CHUNK * table.width).enumerate(), |(chunk, rows)| {
        gather(sums, chunk * ROWS_PER_CHUNK, table, 1, rows, table.width);
    });
    output
}

/// Writes `blocks` sums, from `first` on, to the start of each row of `output`, which is `output_width` wide.
#[pulp::with_simd(gather = arch())]
#[inline(always)]
pub fn gather_with<S: Simd>(
    simd: S,
    sums: &SparseBuffers,
    first: usize,
    table: &Buffer,
    blocks: usize,
    output: &mut [f32],
    output_width: usize,
) {
    let rows = Rows { simd, table: registers::<S>(table), width: table.width / S::F32_LANES };
    let starts = &sums.starts[..];
    let list = &sums.list[..];
    let weights = &sums.weights[..];
    let mut sum = first;
    for row in registers_mut::<S>(output).chunks_exact_mut(output_width / S::F32_LANES) {
        for block in row.chunks_exact_mut(rows.width).take(blocks) {
            let terms = starts[sum] as usize..starts[sum + 1] as usize;
            rows.sum(&list[terms.clone()], &weights[terms], block);
            sum += 1;
        }
    }
}

/// The gradient of [`gather`], kept apart by block. For each of these rows of the table, and each block, it is the
/// sum of the rows of `gradient` that took it in. `transposed` lists each as `row × blocks + block`.
#[pulp::with_simd(gather_back = arch())]
#[inline(always)]
pub fn gather_back_with<S: Simd>(
    simd: S,
    transposed: &SparseBuffers,
    table_rows: Range<usize>,
    gradient: &Buffer,
    blocks: usize,
    output: &mut [f32],
) {
    let width = gradient.width / S::F32_LANES;
    let gradient = registers::<S>(gradient);
    let starts = &transposed.starts[..];
    let list = &transposed.list[..];
    let weights = &transposed.weights[..];
    output.fill(0.0);
    for (table_row, output) in table_rows.zip(registers_mut::<S>(output).chunks_exact_mut(blocks * width)) {
        for term in starts[table_row] as usize..starts[table_row + 1] as usize {
            let row = (list[term] / blocks as u32) as usize;
            let block = (list[term] % blocks as u32) as usize;
            let weight = simd.splat_f32s(weights[term]);
            for (total, &value) in
                output[block * width..][..width].iter_mut().zip(&gradient[row * width..][..width])
            {
                *total = simd.mul_add_f32s(value, weight, *total);
            }
        }
    }
}

/// A table, as rows of `width` registers.
struct Rows<'a, S: Simd> {
    simd: S,
    table: &'a [S::f32s],
    width: usize,
}

impl<S: Simd> Rows<'_, S> {
    #[inline(always)]
    fn sum(&self, rows: &[u32], weights: &[f32], output: &mut [S::f32s]) {
        let mut column = 0;
        while column < self.width {
            column += match self.width - column {
                1 => self.sum_columns::<1>(rows, weights, column, output),
                2 | 3 => self.sum_columns::<2>(rows, weights, column, output),
                _ => self.sum_columns::<4>(rows, weights, column, output),
            };
        }
    }

    /// Several registers at once hide each other's latency. Returns how many were done.
    #[inline(always)]
    fn sum_columns<const N: usize>(
        &self,
        rows: &[u32],
        weights: &[f32],
        column: usize,
        output: &mut [S::f32s],
    ) -> usize {
        let mut totals = [self.simd.splat_f32s(0.0); N];
        for (&row, &weight) in rows.iter().zip(weights) {
            let values = &self.table[row as usize * self.width + column..][..N];
            for (total, &value) in totals.iter_mut().zip(values) {
                *total = self.simd.mul_add_f32s(value, self.simd.splat_f32s(weight), *total);
            }
        }
        output[column..][..N].copy_from_slice(&totals);
        N
    }
}
