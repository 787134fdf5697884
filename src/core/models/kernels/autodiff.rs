//! The kernels as operations of burn's autodiff.

use std::array::from_fn;
use std::fmt;
use std::sync::{Arc, Mutex};

use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::NoCheckpointing;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind};
use burn::prelude::{Backend, Tensor, s};
use burn::tensor::TensorPrimitive;

use super::{
    DenseOptions, Kernels, Matrix, Neighbourhoods, RowIndex, SIMD_WIDTH, Selective, SelectivelyTraced,
    Targets, Traced, Tracked,
};

/// `input · weights`. A side that needs no gradient gets none.
pub fn linear<B: Kernels>(input: Tracked<B>, weights: Tracked<B>) -> Tracked<B> {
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
    record([row], |[row]| {
        let pullback = move |gradient: Matrix<B>| {
            let ones = Matrix::ones([rows, SIMD_WIDTH], &gradient.device());
            [B::transposed_product(ones, gradient).slice(s![..1, ..])]
        };
        let width = row.dims()[1];
        (row.expand([rows, width]), Box::new(pullback))
    })
}

pub fn dense<B: Kernels>(inputs: [Tracked<B>; 3], dense_options: &DenseOptions<B>) -> Tracked<B> {
    record_wanted(inputs, |inputs| B::dense(inputs, dense_options))
}

pub fn attend<B: Kernels>(inputs: [Tracked<B>; 2], graph: &Neighbourhoods<B>) -> Tracked<B> {
    record(inputs, |inputs| B::attend(inputs, graph))
}

pub fn gru<B: Kernels>(inputs: [Tracked<B>; 5], rows: &RowIndex<B>) -> Tracked<B> {
    record(inputs, |inputs| B::gru(inputs, rows))
}

pub fn loss<B: Kernels>(logits: Tracked<B>, targets: &Targets<B>) -> Tracked<B> {
    record([logits], |[logits]| B::loss(logits, targets))
}

/// Puts any kernel on the tape.
pub fn record<B: Backend, const N: usize>(
    inputs: [Tracked<B>; N],
    run: impl FnOnce([Matrix<B>; N]) -> Traced<B, N>,
) -> Tracked<B> {
    record_wanted(inputs, |inputs| {
        let (output, pullback) = run(inputs);
        (output, Box::new(move |gradient, _| pullback(gradient).map(Some)))
    })
}

fn record_wanted<B: Backend, const N: usize>(
    inputs: [Tracked<B>; N],
    run: impl FnOnce([Matrix<B>; N]) -> SelectivelyTraced<B, N>,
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
