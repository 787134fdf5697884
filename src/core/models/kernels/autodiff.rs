//! The kernels as operations of burn's autodiff.

use std::array::from_fn;
use std::fmt;
use std::sync::{Arc, Mutex};

use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::NoCheckpointing;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind};
use burn::prelude::{Backend, Tensor};
use burn::tensor::TensorPrimitive;

use super::operands::{check_logits, check_shape};
use super::{
    AttendGruLoss, AttendOperands, DenseOperands, DenseOptions, Gather, GruOperands, GruParameters, Heads,
    Kernels, Matrix, Neighbourhoods, RowIndex, SequenceOperands, Targets, Traced, Tracked,
};

/// A pullback that is told which gradients are wanted.
type Selective<B, const N: usize> = Box<dyn FnOnce(Matrix<B>, [bool; N]) -> [Option<Matrix<B>>; N] + Send>;

/// `input · weights`. A side that needs no gradient gets none.
pub fn linear<B: Kernels>(input: Tracked<B>, weights: Tracked<B>) -> Tracked<B> {
    check_shape("weights", &weights, [input.dims()[1], weights.dims()[1]]);
    record_wanted([input, weights], |[input, weights]| {
        let output = B::product(input.clone(), weights.clone());
        let pullback = move |gradient: Matrix<B>, [for_input, for_weights]: [bool; 2]| {
            [
                for_input.then(|| B::product(gradient.clone(), weights.transpose())),
                for_weights.then(|| B::transposed_product(input, gradient)),
            ]
        };
        (output, Box::new(pullback))
    })
}

/// `rows` copies of one row. Burn's broadcast would sum the gradient on one GPU thread a column.
pub fn repeat<B: Kernels>(row: Tracked<B>, rows: usize) -> Tracked<B> {
    record([row], |[row]: [Matrix<B>; 1]| {
        let width = row.dims()[1];
        (row.expand([rows, width]), Box::new(|gradient| [B::column_sums(gradient)]))
    })
}

/// Weighted sums of a table's rows, one block wide.
pub fn gather<B: Kernels>(table: Tracked<B>, sums: &Gather<B>) -> Tracked<B> {
    check_shape("table", &table, [sums.backward.rows(), table.dims()[1]]);
    record([table], |[table]: [Matrix<B>; 1]| {
        let transposed = sums.backward.clone();
        let pullback = move |gradient| [B::sparse_product(&transposed, gradient)];
        (B::sparse_product(&sums.forward, table), Box::new(pullback))
    })
}

pub fn dense<B: Kernels>(operands: DenseOperands<Tracked<B>>, dense_options: &DenseOptions<B>) -> Tracked<B> {
    operands.check(dense_options);
    record_wanted(operands.into(), |inputs: [Matrix<B>; 3]| {
        let (output, pullback) = B::dense(inputs.into(), dense_options);
        (
            output,
            Box::new(move |gradient, wanted| pullback(gradient, DenseOperands::from(wanted).table).into()),
        )
    })
}

pub fn attend<B: Kernels>(
    operands: AttendOperands<Tracked<B>>,
    graph: &Neighbourhoods<B>,
    heads: Heads,
) -> Tracked<B> {
    operands.check(graph, heads);
    record(operands.into(), |operands| B::attend(operands, graph, heads))
}

pub fn gru<B: Kernels>(
    table: Tracked<B>,
    parameters: GruParameters<Tracked<B>>,
    rows: &RowIndex<B>,
) -> Tracked<B> {
    let width = table.dims()[1];
    check_shape("table", &table, [rows.rows(), width]);
    parameters.check(width, rows);
    record(parameters.with_table(table).into(), |operands: GruOperands<Matrix<B>>| B::gru(operands, rows))
}

pub fn loss<B: Kernels>(logits: Tracked<B>, targets: &Targets<B>) -> Tracked<B> {
    check_logits(logits.dims(), targets);
    record([logits], |[logits]: [Matrix<B>; 1]| {
        let (loss, pullback) = B::loss(logits, targets);
        (loss, Box::new(move |gradient| [pullback(gradient)]))
    })
}

/// The loss of an affine head over a GRU over attention.
pub fn attend_gru_loss<B: Kernels>(
    kernel: AttendGruLoss<B>,
    attention: AttendOperands<Tracked<B>>,
    gru: GruParameters<Tracked<B>>,
    [head_weights, head_bias]: [Tracked<B>; 2],
    graph: &Neighbourhoods<B>,
    heads: Heads,
    targets: &Targets<B>,
) -> Tracked<B> {
    attention.check(graph, heads);
    let hidden = gru.check(heads.channels(), &graph.output);
    let logits = head_weights.dims()[1];
    check_shape("head_weights", &head_weights, [hidden, logits]);
    check_shape("head_bias", &head_bias, [1, logits]);
    check_logits([graph.output.segments * graph.output.instances, logits], targets);
    let operands = SequenceOperands::new(attention, gru, head_weights, head_bias);
    record(operands.into(), |operands| kernel(operands, graph, heads, targets))
}

/// Puts any kernel on the tape.
fn record<B: Backend, const N: usize, Operands>(
    inputs: [Tracked<B>; N],
    run: impl FnOnce(Operands) -> Traced<B, Operands>,
) -> Tracked<B>
where
    Operands: From<[Matrix<B>; N]> + Into<[Matrix<B>; N]> + 'static,
{
    record_wanted(inputs, |inputs| {
        let (output, pullback) = run(inputs.into());
        (output, Box::new(move |gradient, _| pullback(gradient).into().map(Some)))
    })
}

fn record_wanted<B: Backend, const N: usize>(
    inputs: [Tracked<B>; N],
    run: impl FnOnce([Matrix<B>; N]) -> (Matrix<B>, Selective<B, N>),
) -> Tracked<B> {
    let inputs = inputs.map(|input| input.into_primitive().tensor());
    let nodes = from_fn(|index| inputs[index].node.clone());
    let (output, pullback) = run(inputs.map(|input| matrix(input.primitive)));
    let output = output.into_primitive().tensor();
    let prepared = Backward::<B, N>::prepare::<NoCheckpointing>(Fused, nodes).compute_bound().stateful();
    matrix(match prepared {
        OpsKind::Tracked(step) => step.finish(Pending(Arc::new(Mutex::new(Some(pullback)))), output),
        OpsKind::UnTracked(step) => step.finish(output),
    })
}

fn matrix<B: Backend>(primitive: B::FloatTensorPrimitive) -> Matrix<B> {
    Tensor::from_primitive(TensorPrimitive::Float(primitive))
}

#[derive(Debug)]
struct Fused;

/// Burn asks for state that can be cloned, though it runs each backward step once.
#[derive(Clone)]
struct Pending<B: Backend, const N: usize>(Arc<Mutex<Option<Selective<B, N>>>>);

impl<B: Backend, const N: usize> fmt::Debug for Pending<B, N> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("Pending")
    }
}

impl<B: Backend, const N: usize> Backward<B, N> for Fused {
    type State = Pending<B, N>;

    fn backward(self, ops: Ops<Self::State, N>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let pullback =
            ops.state.0.lock().ok().and_then(|mut pending| pending.take()).expect("a step runs once");
        let wanted = from_fn(|index| ops.parents[index].is_some());
        for (parent, gradient) in
            ops.parents.into_iter().zip(pullback(matrix(gradients.consume::<B>(&ops.node)), wanted))
        {
            if let (Some(parent), Some(gradient)) = (parent, gradient) {
                gradients.register::<B>(parent.id, gradient.into_primitive().tensor());
            }
        }
    }
}
