//! Graph attention over chunks of segments. The backward pass works out the softmax again, which is
//! cheaper than storing it.

use std::ops::Range;

use burn::backend::Flex;

use super::super::{AttendOperands, HEADS_AT_ONCE, Heads, Matrix, Neighbourhoods, Traced};
use super::attention_rows::{ChunkGradients, LayerView, Piece, backward, forward};
use super::buffer::{Buffer, IndexBuffer, RowBuffers, SEQUENCES_PER_CHUNK, add_into};
use super::threads::map_chunks;

/// What one pass of attention reads.
pub struct Layer {
    operands: AttendOperands<Buffer>,
    heads: Heads,
    pieces: Vec<Piece>,
    starts: IndexBuffer,
    list: IndexBuffer,
    input: RowBuffers,
    output: RowBuffers,
}

/// A chunk's output rows, and their gradient.
pub struct Upstream<Rows> {
    pub output: Rows,
    pub gradient: Rows,
}

pub fn attend(
    operands: AttendOperands<Matrix<Flex>>,
    graph: &Neighbourhoods<Flex>,
    heads: Heads,
) -> Traced<Flex, AttendOperands<Matrix<Flex>>> {
    let layer = Layer::new(operands, graph, heads);
    let mut output = Buffer::zeros(graph.output.rows(), heads.channels());
    map_chunks(layer.output.split(&mut output, SEQUENCES_PER_CHUNK), |(segments, rows)| {
        forward(&layer.view(), segments, rows);
    });
    let kept = output.clone();
    let pullback = move |upstream: Matrix<Flex>| {
        let upstream = Buffer::from(upstream);
        let of_chunk = |segments: Range<usize>| {
            let rows = layer.output.rows_of(&segments);
            (Upstream { output: kept.row_range(rows.clone()), gradient: upstream.row_range(rows) }, ())
        };
        layer.gradients(of_chunk).0.map(Matrix::from)
    };
    (output.into(), Box::new(pullback))
}

impl Layer {
    pub fn new(operands: AttendOperands<Matrix<Flex>>, graph: &Neighbourhoods<Flex>, heads: Heads) -> Self {
        Self {
            operands: operands.map(Buffer::from),
            heads,
            pieces: Piece::all_of(heads),
            starts: (&graph.graph.starts).into(),
            list: (&graph.graph.list).into(),
            input: (&graph.input).into(),
            output: (&graph.output).into(),
        }
    }

    fn view(&self) -> LayerView<'_> {
        LayerView {
            values: self.operands.values.as_chunks().0,
            residual: &self.operands.residual,
            scores: self.operands.scores.as_chunks().0,
            shared_sums: &self.operands.shared_sums,
            shared_scores: self.operands.shared_scores.as_chunks().0,
            pieces: &self.pieces,
            channels: self.heads.channels(),
            head_groups: self.heads.first_target() / HEADS_AT_ONCE,
            score_width: self.heads.score_width() / HEADS_AT_ONCE,
            steps: self.input.steps,
            at: &self.input.at,
            starts: &self.starts,
            list: &self.list,
            input_starts: &self.input.starts,
            output_starts: &self.output.starts,
            first_use: &self.output.first_use,
        }
    }

    pub fn output_rows(&self, segments: Range<usize>) -> Vec<f32> {
        let mut rows = vec![0.0; self.output.rows_of(&segments).len() * self.heads.channels()];
        forward(&self.view(), segments, &mut rows);
        rows
    }

    /// `upstream` also gives anything else of a chunk, which is returned.
    pub fn gradients<Rows: AsRef<[f32]>, T: Send>(
        &self,
        upstream: impl Fn(Range<usize>) -> (Upstream<Rows>, T) + Sync,
    ) -> (AttendOperands<Buffer>, Vec<T>) {
        let mut totals = self.operands.clone().map(|operand| operand.zeros_like());
        let [values, residual, scores] = [&mut totals.values, &mut totals.residual, &mut totals.scores]
            .map(|table| self.input.split(table, SEQUENCES_PER_CHUNK));
        let chunks = values.into_iter().zip(residual).zip(scores);
        let parts = map_chunks(chunks, |(((segments, to_values), (_, to_residual)), (_, to_scores))| {
            let (Upstream { output, gradient }, rest) = upstream(segments.clone());
            let mut part = backward(&self.view(), segments, output.as_ref(), gradient.as_ref(), to_residual);
            for (own, all) in [(to_values, &mut part.values), (to_scores, &mut part.scores)] {
                own.copy_from_slice(&all[..own.len()]);
                *all = all[own.len()..].to_vec();
            }
            (part, rest)
        });
        let (parts, rest): (Vec<ChunkGradients>, _) = parts.into_iter().unzip();
        for part in parts {
            add_into(&mut totals.shared_sums, &part.shared_sums);
            add_into(&mut totals.shared_scores, &part.shared_scores);
            for (total, outside) in [(&mut totals.values, &part.values), (&mut totals.scores, &part.scores)] {
                let width = total.width;
                let total = &mut total[..];
                for (row, gradient) in part.outside.iter().cloned().flatten().zip(outside.chunks(width)) {
                    add_into(&mut total[row * width..], gradient);
                }
            }
        }
        (totals, rest)
    }
}
