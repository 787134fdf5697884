//! Graph attention over chunks of segments. The backward pass recomputes the softmax, which is
//! cheaper than storing it.

use std::ops::Range;

use burn::backend::Flex;

use super::super::{AttendOperands, Matrix, Neighbourhoods, Traced};
use super::attention_rows::{AttentionInputs, CrossChunkGradient, backward, forward};
use super::buffer::{Buffer, SEQUENCES_PER_CHUNK, add_into};
use super::threads::map_chunks;

pub fn attend(
    operands: AttendOperands<Matrix<Flex>>,
    graph: &Neighbourhoods<Flex>,
) -> Traced<Flex, AttendOperands<Matrix<Flex>>> {
    let layer = AttentionInputs::new(operands, graph);
    let mut output = Buffer::zeros(graph.output.rows(), layer.channels());
    map_chunks(layer.output.split(&mut output, SEQUENCES_PER_CHUNK), |(segments, rows)| {
        forward(&layer, segments, rows);
    });
    let pullback = move |upstream: Matrix<Flex>| {
        let upstream = Buffer::from(upstream);
        layer
            .gradients(|segments| (upstream.row_range(layer.output.rows_of(&segments)), ()))
            .0
            .map(Matrix::from)
    };
    (output.into(), Box::new(pullback))
}

impl AttentionInputs {
    pub fn new(operands: AttendOperands<Matrix<Flex>>, graph: &Neighbourhoods<Flex>) -> Self {
        let AttendOperands { table, shared } = operands.map(Buffer::from);
        let starts = (&graph.graph.starts).into();
        let list = (&graph.graph.list).into();
        Self { table, shared, starts, list, input: (&graph.input).into(), output: (&graph.output).into() }
    }

    fn channels(&self) -> usize {
        self.table.width / 4
    }

    pub fn output_rows(&self, segments: Range<usize>) -> Vec<f32> {
        let mut rows = vec![0.0; self.output.rows_of(&segments).len() * self.channels()];
        forward(self, segments, &mut rows);
        rows
    }

    /// `upstream` gives the gradient of a chunk's output rows, and anything else, which is returned.
    pub fn gradients<Rows: AsRef<[f32]>, T: Send>(
        &self,
        upstream: impl Fn(Range<usize>) -> (Rows, T) + Sync,
    ) -> (AttendOperands<Buffer>, Vec<T>) {
        let width = self.table.width;
        let [mut table, mut shared] = [&self.table, &self.shared].map(Buffer::zeros_like);
        let parts = map_chunks(self.input.split(&mut table, SEQUENCES_PER_CHUNK), |(segments, own)| {
            let (upstream, rest) = upstream(segments.clone());
            (backward(self, segments, upstream.as_ref(), own), rest)
        });
        let (spills, rest): (Vec<CrossChunkGradient>, _) = parts.into_iter().unzip();
        let all_rows = &mut table[..];
        for spill in spills {
            add_into(&mut shared, &spill.shared);
            for (row, gradient) in spill.rows.into_iter().flatten().zip(spill.gradients.chunks(width)) {
                add_into(&mut all_rows[row * width..], gradient);
            }
        }
        (AttendOperands { table, shared }, rest)
    }
}
