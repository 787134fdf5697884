//! Matrix products in full single precision. Burn's own would use TF32 on tensor cores.

use burn_cubecl::CubeRuntime;
use cubecl::prelude::*;

use super::super::gpu_rows_per_partial_product;
use super::buffer::{Buffer, launch};
use super::sums::sum_blocks;

/// Four columns, which a thread loads in one instruction.
pub type Quad = Vector<f32, Const<4>>;

/// The rows that one thread multiplies, reusing each load of the right side.
pub const TILE_ROWS: usize = 4;

pub fn product<R: CubeRuntime>(left: &Buffer<R>, right: &Buffer<R>) -> Buffer<R> {
    let output = left.blank(left.rows, right.width);
    let quads = right.width / 4;
    let threads = left.rows.div_ceil(TILE_ROWS) * quads;
    launch!(product_kernel::ProductKernel, left, threads, [left.arg(), right.arg(), output.arg(), left.rows; left.width / 4, quads]);
    output
}

/// Runs of rows are multiplied apart and then summed.
pub fn transposed_product<R: CubeRuntime>(left: &Buffer<R>, right: &Buffer<R>) -> Buffer<R> {
    let run = gpu_rows_per_partial_product(right.rows);
    let runs = right.rows.div_ceil(run);
    let left_quads = left.width / 4;
    let right_quads = right.width / 4;
    let partials = left.blank(left.width * runs, right.width);
    let threads = runs * left_quads * right_quads;
    launch!(partial_products::PartialProducts, left, threads, [left.arg(), right.arg(), partials.arg(), right.rows, run, runs; left_quads, right_quads]);
    sum_blocks(partials, left.width)
}

/// One quad of columns of `left · right`, for the tile of rows from `first`. Rows past `last` repeat it.
#[cube]
pub fn tile(
    left: &Array<Quad>,
    first: usize,
    last: usize,
    right: &Array<Quad>,
    column: usize,
    #[comptime] depth: usize,
    #[comptime] width: usize,
) -> Array<Quad> {
    let mut sums = Array::<Quad>::new(TILE_ROWS);
    #[unroll]
    for row in 0..TILE_ROWS {
        sums[row] = Quad::new(0.0f32);
    }
    for quad in 0..depth {
        let mut rights = Array::<Quad>::new(4usize);
        #[unroll]
        for term in 0..4usize {
            rights[term] = right[(4 * quad + term) * width + column];
        }
        #[unroll]
        for row in 0..TILE_ROWS {
            let factors = left[usize::min(first + row, last) * depth + quad];
            #[unroll]
            for term in 0..4usize {
                sums[row] += Quad::new(factors[term]) * rights[term];
            }
        }
    }
    sums
}

#[cube(launch, launch_unchecked)]
fn product_kernel(
    left: &Array<Quad>,
    right: &Array<Quad>,
    output: &mut Array<Quad>,
    rows: usize,
    #[comptime] depth: usize,
    #[comptime] width: usize,
    threads: usize,
) {
    if ABSOLUTE_POS < threads {
        let first = ABSOLUTE_POS / width * TILE_ROWS;
        let column = ABSOLUTE_POS % width;
        let sums = tile(left, first, rows - 1, right, column, depth, width);
        #[unroll]
        for row in 0..TILE_ROWS {
            if first + row < rows {
                output[(first + row) * width + column] = sums[row];
            }
        }
    }
}

/// Writes `[left column][run][right column]`.
#[cube(launch, launch_unchecked)]
fn partial_products(
    left: &Array<Quad>,
    right: &Array<Quad>,
    partials: &mut Array<Quad>,
    rows: usize,
    run_length: usize,
    runs: usize,
    #[comptime] left_width: usize,
    #[comptime] width: usize,
    threads: usize,
) {
    if ABSOLUTE_POS < threads {
        let column = ABSOLUTE_POS % width;
        let run = ABSOLUTE_POS / width / left_width;
        let left_column = ABSOLUTE_POS / width % left_width;
        let mut sums = Array::<Quad>::new(4usize);
        #[unroll]
        for lane in 0..4usize {
            sums[lane] = Quad::new(0.0f32);
        }
        for row in run * run_length..usize::min((run + 1) * run_length, rows) {
            let factors = left[row * left_width + left_column];
            let values = right[row * width + column];
            #[unroll]
            for lane in 0..4usize {
                sums[lane] += Quad::new(factors[lane]) * values;
            }
        }
        #[unroll]
        for lane in 0..4usize {
            partials[((4 * left_column + lane) * runs + run) * width + column] = sums[lane];
        }
    }
}
