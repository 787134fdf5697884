//! Column sums, as a tree of fixed shape.

use burn_cubecl::CubeRuntime;
use cubecl::prelude::*;

use super::buffer::{Buffer, THREADS_PER_CUBE, launch};
use super::product::Quad;

/// A cube sums this many quads of columns, each on several threads.
const QUADS_PER_CUBE: usize = 4;
const THREADS_PER_QUAD: usize = THREADS_PER_CUBE / QUADS_PER_CUBE;
const ROWS_PER_CUBE: usize = 32 * THREADS_PER_QUAD;

/// Cuts the rows into `blocks` equal runs and sums each into one row.
pub fn sum_blocks<R: CubeRuntime>(mut input: Buffer<R>, blocks: usize) -> Buffer<R> {
    while input.rows > blocks {
        let block_rows = input.rows / blocks;
        let groups = block_rows.div_ceil(ROWS_PER_CUBE);
        let output = input.blank(blocks * groups, input.width);
        launch!(
            sum_groups::SumGroups,
            input,
            output.rows * output.width / 4 * THREADS_PER_QUAD,
            [input.arg(), output.arg(), input.width / 4, block_rows, groups]
        );
        input = output;
    }
    input
}

/// `[1, 1]`
pub fn sum_all<R: CubeRuntime>(input: Buffer<R>) -> Buffer<R> {
    let columns = sum_blocks(input, 1);
    let output = columns.blank(1, 1);
    launch!(sum_row::SumRow, columns, 1, [columns.arg(), output.arg(), columns.width]);
    output
}

#[cube(launch, launch_unchecked)]
fn sum_groups(
    input: &Array<Quad>,
    output: &mut Array<Quad>,
    width: usize,
    block_rows: usize,
    groups: usize,
    threads: usize,
) {
    let unit = ABSOLUTE_POS % THREADS_PER_CUBE;
    let output_at = ABSOLUTE_POS / THREADS_PER_CUBE * QUADS_PER_CUBE + unit % QUADS_PER_CUBE;
    let group = output_at / width;
    let first = group % groups * ROWS_PER_CUBE;
    let rows = usize::min(ROWS_PER_CUBE, block_rows - first);
    let mut sum = Quad::new(0.0f32);
    if ABSOLUTE_POS < threads {
        let start = (group / groups * block_rows + first) * width + output_at % width;
        for row in range_stepped(unit / QUADS_PER_CUBE, rows, THREADS_PER_QUAD) {
            sum += input[start + row * width];
        }
    }
    let mut sums = SharedMemory::<Quad>::new(THREADS_PER_CUBE);
    sums[unit] = sum;
    sync_cube();
    if ABSOLUTE_POS < threads && unit < QUADS_PER_CUBE {
        for other in 1..usize::min(rows, THREADS_PER_QUAD) {
            sum += sums[other * QUADS_PER_CUBE + unit];
        }
        output[output_at] = sum;
    }
}

#[cube(launch, launch_unchecked)]
fn sum_row(row: &Array<f32>, output: &mut Array<f32>, width: usize, threads: usize) {
    if ABSOLUTE_POS < threads {
        let mut sum = 0.0f32;
        for column in 0..width {
            sum += row[column];
        }
        output[0] = sum;
    }
}
