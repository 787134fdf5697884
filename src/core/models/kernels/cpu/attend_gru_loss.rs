//! Attention, the GRU, the head and the loss, forward and back, one chunk at a time. The rows
//! between attention and the GRU, the largest tensor of a pass, never exist as a whole.

use burn::backend::Flex;

use super::super::{
    AttendOperands, GruParameters, Heads, Matrix, Neighbourhoods, SequenceOperands, Targets, Traced,
};
use super::attention::{Layer, Upstream};
use super::buffer::{Buffer, add_into, scaled, sum_parts};
use super::gru::Gru;
use super::loss::loss_and_gradient;
use super::product::{Left, Write, multiply};

pub fn attend_gru_loss(
    operands: SequenceOperands<Matrix<Flex>>,
    graph: &Neighbourhoods<Flex>,
    heads: Heads,
    targets: &Targets<Flex>,
) -> Traced<Flex, SequenceOperands<Matrix<Flex>>> {
    let attention = AttendOperands {
        values: operands.values,
        residual: operands.residual,
        scores: operands.scores,
        shared_sums: operands.shared_sums,
        shared_scores: operands.shared_scores,
    };
    let recurrent = GruParameters {
        input_weights: operands.input_weights,
        shared: operands.gru_shared,
        state_weights: operands.state_weights,
        state_bias: operands.state_bias,
    };
    let layer = Layer::new(attention, graph, heads);
    let gru = Gru::new(recurrent, &graph.output);
    let head = Buffer::from(operands.head_weights);
    let bias = Buffer::from(operands.head_bias);
    let counts = Buffer::from(targets.counts.clone());
    let head_transposed = head.transposed();
    let hidden = head.rows;
    let width = head.width;

    let (to_attention, parts) = layer.gradients(|chunk| {
        let output = layer.output_rows(chunk.clone());
        let mut rows = output.clone();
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
        (Upstream { output, gradient: rows }, (loss, (to_gru, [to_head, to_bias])))
    });
    let (losses, (to_gru, to_head)): (Vec<f64>, (Vec<_>, Vec<_>)) = parts.into_iter().unzip();
    let [to_head, to_bias] = sum_parts(to_head);
    let gradients = SequenceOperands::new(to_attention, sum_parts(to_gru).into(), to_head, to_bias);
    let pullback = move |upstream: Matrix<Flex>| gradients.map(|gradient| scaled(gradient, &upstream));
    (Buffer::single(losses.iter().sum()).into(), Box::new(pullback))
}
