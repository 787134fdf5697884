//! Attention, the GRU, the head and the loss, forward and back, one chunk at a time. The rows
//! between attention and the GRU, the largest tensor of a pass, never exist as a whole.

use burn::backend::Flex;

use super::super::{Matrix, Neighbourhoods, Targets, Traced};
use super::attention_rows::AttentionInputs;
use super::buffer::{Buffer, add_into, finished_loss, sum_parts};
use super::gru::Gru;
use super::loss::loss_and_gradient;
use super::product::{Left, Write, multiply};

pub fn attend_gru_loss(
    inputs: [Matrix<Flex>; 8],
    graph: &Neighbourhoods<Flex>,
    targets: &Targets<Flex>,
) -> Traced<Flex, 8> {
    let [table, shared, recurrent @ .., head, bias] = inputs;
    let layer = AttentionInputs::new([table, shared], graph);
    let gru = Gru::new(recurrent, &graph.output);
    let [head, bias, counts] = [head, bias, targets.counts.clone()].map(Buffer::from);
    let head_transposed = head.transposed();
    let hidden = head.rows;
    let width = head.width;

    let ([to_table, to_shared], parts) = layer.gradients(|chunk| {
        let mut rows = layer.output_rows(chunk.clone());
        let mut loss = 0.0;
        let [mut to_head, mut to_bias] = [&head, &bias].map(Buffer::zeros_like);
        let [a, b, c, d] = gru.chunk_gradients(chunk, &mut rows, |sequences, state, to_state| {
            let mut logits = bias.repeat(sequences.len());
            multiply(&mut logits, Write::Add, Left::plain(state, hidden), &head, width);
            loss += loss_and_gradient(&mut logits, counts.row_range(sequences), counts.width, targets);
            multiply(&mut to_head, Write::Add, Left::transposed(state, hidden), &logits, width);
            let to_bias = &mut to_bias[..];
            for row in logits.chunks(width) {
                add_into(to_bias, row);
            }
            multiply(to_state, Write::Replace, Left::plain(&logits, width), &head_transposed, hidden);
        });
        (rows, (loss, [a, b, c, d, to_head, to_bias]))
    });
    let (losses, parts): (Vec<f64>, _) = parts.into_iter().unzip();
    let [a, b, c, d, e, f] = sum_parts(parts);
    finished_loss(losses.iter().sum(), [to_table, to_shared, a, b, c, d, e, f])
}
