//! Column sums, as a tree of fixed shape.

use burn_cubecl::CubeRuntime;
use cubecl::prelude::*;

use super::buffer::{Buffer, launch};

const ROWS_PER_GROUP: usize = 32;

/// Cuts the rows into `blocks` equal runs and sums each into one row.
pub fn sum_blocks<R: CubeRuntime>(mut input: Buffer<R>, blocks: usize) -> Buffer<R> {
    while input.rows > blocks {
        let block_rows = input.rows / blocks;
        let groups = block_rows.div_ceil(ROWS_PER_GROUP);
        let output = input.blank(blocks * groups, input.width);
        launch!(
            sum_groups::SumGroups,
            input,
            output.rows * output.width,
            [input.arg(), output.arg(), input.width, block_rows, groups]
        );
        input = output;
    }
    input
}

#[cube(launch, launch_unchecked)]
fn sum_groups(
    input: &Array<f32>,
    output: &mut Array<f32>,
    width: usize,
    block_rows: usize,
    groups: usize,
    threads: usize,
) {
    if ABSOLUTE_POS < threads {
        let output_row = ABSOLUTE_POS / width;
        let column = ABSOLUTE_POS % width;
        let block = output_row / groups;
        let first = output_row % groups * ROWS_PER_GROUP;
        let mut sum = 0.0f32;
        for row in first..usize::min(first + ROWS_PER_GROUP, block_rows) {
            sum += input[(block * block_rows + row) * width + column];
        }
        output[ABSOLUTE_POS] = sum;
    }
}
