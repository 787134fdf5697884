//! Matrix products in full single precision. Burn's own would use TF32 on tensor cores.

use burn_cubecl::CubeRuntime;
use cubecl::prelude::*;

use super::super::gpu_rows_per_partial_product;
use super::buffer::{Buffer, launch};
use super::sums::sum_blocks;

/// Four columns, which a thread loads in one instruction.
pub type Quad = Vector<f32, Const<4>>;

/// The rows that one thread multiplies, reusing each load of the right side.
const ROWS_PER_THREAD: usize = 8;
/// In `leftᵀ · right`, a thread takes this many quads of each side, and this many rows at a time.
const QUADS_PER_THREAD: usize = 2;
const ROWS_AT_A_TIME: usize = 4;

pub fn product<R: CubeRuntime>(left: &Buffer<R>, right: &Buffer<R>) -> Buffer<R> {
    let output = left.blank(left.rows, right.width);
    let quads = right.width / 4;
    let threads = left.rows.div_ceil(ROWS_PER_THREAD) * quads;
    launch!(product_kernel::ProductKernel, left, threads, [left.arg(), right.arg(), output.arg(), left.rows; left.width / 4, quads]);
    output
}

/// Runs of rows are multiplied apart and then summed.
pub fn transposed_product<R: CubeRuntime>(left: &Buffer<R>, right: &Buffer<R>) -> Buffer<R> {
    let run = gpu_rows_per_partial_product(right.rows);
    let runs = right.rows.div_ceil(run);
    let [left_threads, right_threads] = [left, right].map(|side| side.width / 4 / QUADS_PER_THREAD);
    let partials = left.blank(left.width * runs, right.width);
    launch!(partial_products::PartialProducts, left, runs * left_threads * right_threads, [
        left.arg(), right.arg(), partials.arg(), right.rows, run, runs; left_threads, right_threads
    ]);
    sum_blocks(partials, left.width)
}

#[cube]
pub fn zeros(#[comptime] length: usize) -> Array<Quad> {
    let mut values = Array::<Quad>::new(length);
    #[unroll]
    for index in 0..length {
        values[index] = Quad::new(0.0f32);
    }
    values
}

/// The part of `left · right` that one thread works out. It is compiled into the kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tile {
    pub rows: usize,
    /// The right side is this many blocks of `width` quads, and the thread takes one quad of each.
    pub blocks: usize,
    pub width: usize,
    /// The quads in a row of the left side.
    pub depth: usize,
}

/// As `[row][block]`, for the rows from `first`. Rows past `last` repeat it.
#[cube]
pub fn multiply(
    left: &Array<Quad>,
    first: usize,
    last: usize,
    right: &Array<Quad>,
    column: usize,
    #[comptime] tile: Tile,
) -> Array<Quad> {
    let rows = comptime![tile.rows];
    let blocks = comptime![tile.blocks];
    let width = comptime![tile.width];
    let depth = comptime![tile.depth];
    let mut sums = zeros(comptime![rows * blocks]);
    // Every width is a multiple of four quads.
    for group in 0..comptime![depth / 4] {
        #[unroll]
        for offset in 0..4usize {
            let quad = 4 * group + offset;
            let mut lefts = Array::<Quad>::new(rows);
            #[unroll]
            for row in 0..rows {
                lefts[row] = left[usize::min(first + row, last) * depth + quad];
            }
            #[unroll]
            for term in 0..4usize {
                #[unroll]
                for block in 0..blocks {
                    let values = right[((4 * quad + term) * blocks + block) * width + column];
                    #[unroll]
                    for row in 0..rows {
                        let factors = lefts[row];
                        sums[row * blocks + block] += Quad::new(factors[term]) * values;
                    }
                }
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
        let first = ABSOLUTE_POS / width * ROWS_PER_THREAD;
        let column = ABSOLUTE_POS % width;
        let tile = comptime![Tile { rows: ROWS_PER_THREAD, blocks: 1, width, depth }];
        let sums = multiply(left, first, rows - 1, right, column, tile);
        #[unroll]
        for row in 0..ROWS_PER_THREAD {
            if first + row < rows {
                output[(first + row) * width + column] = sums[row];
            }
        }
    }
}

/// Adds one row's products to `sums`, which is `[left quad][lane][right quad]`. A thread's quads of a side are as
/// far apart as that side has threads, so that neighbouring threads load neighbouring quads.
#[cube]
fn add_outer_product(
    left: &Array<Quad>,
    left_at: usize,
    right: &Array<Quad>,
    right_at: usize,
    sums: &mut Array<Quad>,
    #[comptime] left_threads: usize,
    #[comptime] right_threads: usize,
) {
    #[unroll]
    for left_quad in 0..QUADS_PER_THREAD {
        let factors = left[left_at + left_quad * left_threads];
        #[unroll]
        for right_quad in 0..QUADS_PER_THREAD {
            let values = right[right_at + right_quad * right_threads];
            #[unroll]
            for lane in 0..4usize {
                sums[(4 * left_quad + lane) * QUADS_PER_THREAD + right_quad] +=
                    Quad::new(factors[lane]) * values;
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
    #[comptime] left_threads: usize,
    #[comptime] right_threads: usize,
    threads: usize,
) {
    if ABSOLUTE_POS < threads {
        let left_width = comptime![QUADS_PER_THREAD * left_threads];
        let width = comptime![QUADS_PER_THREAD * right_threads];
        let column = ABSOLUTE_POS % right_threads;
        let left_column = ABSOLUTE_POS / right_threads % left_threads;
        let run = ABSOLUTE_POS / right_threads / left_threads;
        let end = usize::min((run + 1) * run_length, rows);
        let mut sums = zeros(comptime![4 * QUADS_PER_THREAD * QUADS_PER_THREAD]);
        let mut first = run * run_length;
        while first + ROWS_AT_A_TIME <= end {
            #[unroll]
            for offset in 0..ROWS_AT_A_TIME {
                let row = first + offset;
                let left_at = row * left_width + left_column;
                add_outer_product(
                    left,
                    left_at,
                    right,
                    row * width + column,
                    &mut sums,
                    left_threads,
                    right_threads,
                );
            }
            first += ROWS_AT_A_TIME;
        }
        for row in first..end {
            let left_at = row * left_width + left_column;
            add_outer_product(
                left,
                left_at,
                right,
                row * width + column,
                &mut sums,
                left_threads,
                right_threads,
            );
        }
        #[unroll]
        for left_quad in 0..QUADS_PER_THREAD {
            #[unroll]
            for lane in 0..4usize {
                let output_row = (4 * (left_column + left_quad * left_threads) + lane) * runs + run;
                #[unroll]
                for right_quad in 0..QUADS_PER_THREAD {
                    partials[output_row * width + column + right_quad * right_threads] =
                        sums[(4 * left_quad + lane) * QUADS_PER_THREAD + right_quad];
                }
            }
        }
    }
}
