//! Attention, the GRU, the head and the loss, forward and back, one chunk at a time. The rows
//! between attention and the GRU, the largest tensor of a pass, never exist as a whole.

use burn::backend::Flex;

use super::super::{
    AttendOperands, GruParameters, Matrix, Neighbourhoods, SequenceOperands, Targets, Traced,
};
use super::attention_rows::AttentionInputs;
use super::buffer::{Buffer, add_into, scaled, sum_parts};
use super::gru::Gru;
use super::loss::loss_and_gradient;
use super::product::{Left, Write, multiply};

pub fn attend_gru_loss(
    operands: SequenceOperands<Matrix<Flex>>,
    graph: &Neighbourhoods<Flex>,
    targets: &Targets<Flex>,
) -> Traced<Flex, SequenceOperands<Matrix<Flex>>> {
    let attention = AttendOperands { table: operands.attention_table, shared: operands.attention_shared };
    let recurrent = GruParameters {
        input_weights: operands.input_weights,
        shared: operands.gru_shared,
        state_weights: operands.state_weights,
        state_bias: operands.state_bias,
    };
    let layer = AttentionInputs::new(attention, graph);
    let gru = Gru::new(recurrent, &graph.output);
    let head = Buffer::from(operands.head_weights);
    let bias = Buffer::from(operands.head_bias);
    let counts = Buffer::from(targets.counts.clone());
    let head_transposed = head.transposed();
    let hidden = head.rows;
    let width = head.width;

    let (to_attention, parts) = layer.gradients(|chunk| {
        let mut rows = layer.output_rows(chunk.clone());
        let mut loss = 0.0;
        let [mut to_head, mut to_bias] = [&head, &bias].map(Buffer::zeros_like);
        let to_gru = gru.chunk_gradients(chunk, &mut rows, |sequences, state, to_state| {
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
        (rows, (loss, (to_gru, [to_head, to_bias])))
    });
    let (losses, (to_gru, to_head)): (Vec<f64>, (Vec<_>, Vec<_>)) = parts.into_iter().unzip();
    let [to_head, to_bias] = sum_parts(to_head);
    let gradients = SequenceOperands::new(to_attention, sum_parts(to_gru).into(), to_head, to_bias);
    let pullback = move |upstream: Matrix<Flex>| gradients.map(|gradient| scaled(gradient, &upstream));
    (Buffer::single(losses.iter().sum()).into(), Box::new(pullback))
}
