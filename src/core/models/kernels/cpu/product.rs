//! Matrix products with a narrow right side. Each element sums its terms in index order.

use pulp::Simd;

use super::buffer::{Buffer, runs, sum_parts};
use super::threads::map_chunks;
use super::vector::{arch, registers, registers_mut};

pub const ROWS_PER_CHUNK: usize = 1024;
/// How many terms are summed at a time, so that their rows of the right side stay in the L1 cache.
const DEPTH_PER_PASS: usize = 96;

/// The left side of a product: element `(row, term)` is at `row * row_step + term * term_step`.
#[derive(Clone, Copy)]
pub struct Left<'a> {
    values: &'a [f32],
    row_step: usize,
    term_step: usize,
}

impl<'a> Left<'a> {
    pub fn plain(values: &'a [f32], width: usize) -> Self {
        Self { values, row_step: width, term_step: 1 }
    }

    pub fn transposed(values: &'a [f32], width: usize) -> Self {
        Self { values, row_step: 1, term_step: width }
    }
}

/// What a product does to the values already in its output.
#[derive(Clone, Copy, PartialEq)]
pub enum Write {
    Replace,
    Add,
}

pub fn tall(left: &Buffer, right: &Buffer) -> Buffer {
    let mut output = Buffer::zeros(left.rows, right.width);
    let chunks =
        left.chunks(ROWS_PER_CHUNK * left.width).zip(output.chunks_mut(ROWS_PER_CHUNK * right.width));
    map_chunks(chunks, |(rows, output)| {
        multiply(output, Write::Replace, Left::plain(rows, left.width), right, right.width);
    });
    output
}

pub fn tall_transposed(left: &Buffer, right: &Buffer) -> Buffer {
    let parts = map_chunks(runs(0..left.rows, ROWS_PER_CHUNK), |rows| {
        let mut part = Buffer::zeros(left.width, right.width);
        let transposed = Left::transposed(left.row_range(rows.clone()), left.width);
        multiply(&mut part, Write::Add, transposed, right.row_range(rows), right.width);
        [part]
    });
    let [sum] = sum_parts(parts);
    sum
}

/// `output` and `right` have `width` columns.
#[pulp::with_simd(multiply = arch())]
#[inline(always)]
pub fn multiply_with<S: Simd>(
    simd: S,
    output: &mut [f32],
    write: Write,
    left: Left<'_>,
    right: &[f32],
    width: usize,
) {
    let output = registers_mut::<S>(output);
    let right = registers::<S>(right);
    let width = width / S::F32_LANES;
    let mut write = write;
    for (pass, right) in right.chunks(DEPTH_PER_PASS * width).enumerate() {
        let left = Left { values: &left.values[pass * DEPTH_PER_PASS * left.term_step..], ..left };
        let product = Product { simd, write, left, right, width };
        // A block's sums, a row of the right side and one broadcast must fit in the registers.
        if S::REGISTER_COUNT >= 32 {
            product.by_rows::<8>(output)
        } else {
            product.by_rows::<4>(output)
        }
        write = Write::Add;
    }
}

struct Product<'a, S: Simd> {
    simd: S,
    write: Write,
    left: Left<'a>,
    right: &'a [S::f32s],
    width: usize,
}

impl<S: Simd> Product<'_, S> {
    #[inline(always)]
    fn by_rows<const ROWS: usize>(&self, output: &mut [S::f32s]) {
        let rows = output.len() / self.width;
        let mut row = 0;
        while row + ROWS <= rows {
            self.by_columns::<ROWS>(output, row);
            row += ROWS;
        }
        for row in row..rows {
            self.by_columns::<1>(output, row);
        }
    }

    #[inline(always)]
    fn by_columns<const ROWS: usize>(&self, output: &mut [S::f32s], row: usize) {
        let mut column = 0;
        while column < self.width {
            column += match self.width - column {
                1 => self.block::<ROWS, 1>(output, row, column),
                2 | 4 => self.block::<ROWS, 2>(output, row, column),
                _ => self.block::<ROWS, 3>(output, row, column),
            };
        }
    }

    /// Returns the number of columns done.
    #[inline(always)]
    fn block<const ROWS: usize, const COLUMNS: usize>(
        &self,
        output: &mut [S::f32s],
        row: usize,
        column: usize,
    ) -> usize {
        let Self { simd, left, width, .. } = *self;
        let depth = self.right.len() / width;
        let lefts = &left.values[row * left.row_step..]
            [..(ROWS - 1) * left.row_step + (depth - 1) * left.term_step + 1];
        let rights = &self.right[column..][..(depth - 1) * width + COLUMNS];
        let output = &mut output[row * width + column..];

        let mut sums = [[simd.splat_f32s(0.0); COLUMNS]; ROWS];
        if self.write == Write::Add {
            for (row, sums) in sums.iter_mut().enumerate() {
                sums.copy_from_slice(&output[row * width..][..COLUMNS]);
            }
        }
        for term in 0..depth {
            for (row, sums) in sums.iter_mut().enumerate() {
                // SAFETY: `lefts` was cut to end just past the last row's last term.
                let factor = simd
                    .splat_f32s(unsafe { *lefts.get_unchecked(row * left.row_step + term * left.term_step) });
                for (column, sum) in sums.iter_mut().enumerate() {
                    // SAFETY: `rights` was cut to end just past the last term's last column.
                    *sum = simd.mul_add_f32s(
                        factor,
                        unsafe { *rights.get_unchecked(term * width + column) },
                        *sum,
                    );
                }
            }
        }
        for (row, sums) in sums.iter().enumerate() {
            output[row * width..][..COLUMNS].copy_from_slice(sums);
        }
        COLUMNS
    }
}
