//! What a plain network may ask of its backend beyond burn's operations. Any width will do.

use burn::backend::Autodiff;
use burn::nn::Linear;
use burn::prelude::{Backend, Tensor, s};
use burn::tensor::backend::AutodiffBackend;

use crate::core::models::kernels::{
    self, Activation, DenseOperands, DenseOptions, Gather, Kernels, Matrix, SIMD_WIDTH, padded,
};

/// A device's backend, with or without gradients.
pub trait GraphBackend: Backend {
    /// The one without.
    type Base: Kernels;

    #[doc(hidden)]
    fn constant(values: Matrix<Self::Base>) -> Matrix<Self>;

    #[doc(hidden)]
    fn padded_dense(
        operands: DenseOperands<Matrix<Self>>,
        options: &DenseOptions<Self::Base>,
    ) -> Matrix<Self>;

    #[doc(hidden)]
    fn padded_sums(table: Matrix<Self>, sums: &Gather<Self::Base>) -> Matrix<Self>;
}

/// One with gradients.
pub trait TrainingBackend: GraphBackend + AutodiffBackend<InnerBackend: GraphBackend> {}

impl<B: Kernels> TrainingBackend for Autodiff<B> {}

impl<B: Kernels> GraphBackend for B {
    type Base = B;

    fn constant(values: Matrix<B>) -> Matrix<B> {
        values
    }

    fn padded_dense(operands: DenseOperands<Matrix<B>>, options: &DenseOptions<B>) -> Matrix<B> {
        operands.check(options);
        B::dense(operands, options).0
    }

    fn padded_sums(table: Matrix<B>, sums: &Gather<B>) -> Matrix<B> {
        assert_eq!(table.dims()[0], sums.backward.rows(), "the rows of `table`");
        B::sparse_product(&sums.forward, table)
    }
}

impl<B: Kernels> GraphBackend for Autodiff<B> {
    type Base = B;

    fn constant(values: Matrix<B>) -> Matrix<Self> {
        Matrix::from_inner(values)
    }

    fn padded_dense(operands: DenseOperands<Matrix<Self>>, options: &DenseOptions<B>) -> Matrix<Self> {
        kernels::dense(operands, options)
    }

    fn padded_sums(table: Matrix<Self>, sums: &Gather<B>) -> Matrix<Self> {
        kernels::gather(table, sums)
    }
}

/// `layer.forward(input)`, in full single precision and with the same bits on any processor. Burn's own
/// product rounds to TF32 on a GPU. `[rows, inputs] → [rows, outputs]`
pub fn linear<B: GraphBackend>(layer: &Linear<B>, input: Tensor<B, 2>) -> Tensor<B, 2> {
    let bias = layer.bias.as_ref().map(|bias| bias.val().unsqueeze());
    affine(input, layer.weight.val(), bias, None)
}

/// `gather` gives several blocks of the input's width, for which the weights have rows.
pub(super) fn affine<B: GraphBackend>(
    input: Matrix<B>,
    weights: Matrix<B>,
    bias: Option<Matrix<B>>,
    gather: Option<&Gather<B::Base>>,
) -> Matrix<B> {
    let width = input.dims()[1];
    let blocks = gather.map_or(1, |gather| gather.blocks);
    let [inputs, outputs] = weights.dims();
    assert_eq!(inputs, blocks * width, "the layer's inputs, against the columns that it is given");
    let weights =
        zero_padded(weights.reshape([blocks, width, outputs]), [blocks, padded(width), padded(outputs)]);
    let bias = bias.unwrap_or_else(|| Matrix::zeros([1, outputs], &input.device()));
    let operands = DenseOperands {
        table: widened(input),
        weights: weights.reshape([blocks * padded(width), padded(outputs)]),
        bias: widened(bias),
    };
    let options = DenseOptions { gather: gather.cloned(), ..DenseOptions::AFFINE };
    narrowed(B::padded_dense(operands, &options), outputs)
}

/// Zero where a value is dropped, and elsewhere what makes up for that. It is the dense kernel's dropout, of ones.
pub(super) fn dropout_mask<B: Kernels>(
    [rows, width]: [usize; 2],
    activation: Activation,
    device: &B::Device,
) -> Matrix<B> {
    let operands = DenseOperands {
        table: Matrix::<B>::zeros([rows, SIMD_WIDTH], device),
        weights: Matrix::zeros([SIMD_WIDTH, padded(width)], device),
        bias: Matrix::ones([1, padded(width)], device),
    };
    narrowed(
        B::padded_dense(operands, &DenseOptions { activation: Some(activation), ..DenseOptions::AFFINE }),
        width,
    )
}

pub(super) fn weighted_sums<B: GraphBackend>(table: Matrix<B>, sums: &Gather<B::Base>) -> Matrix<B> {
    let width = table.dims()[1];
    narrowed(B::padded_sums(widened(table), sums), width)
}

pub(super) fn zero_padded<B: Backend, const D: usize>(
    values: Tensor<B, D>,
    shape: [usize; D],
) -> Tensor<B, D> {
    if values.dims() == shape {
        return values;
    }
    Tensor::zeros(shape, &values.device()).slice_assign(values.dims().map(|size| 0..size), values)
}

fn widened<B: Backend>(matrix: Matrix<B>) -> Matrix<B> {
    let [rows, width] = matrix.dims();
    zero_padded(matrix, [rows, padded(width)])
}

fn narrowed<B: Backend>(matrix: Matrix<B>, width: usize) -> Matrix<B> {
    if matrix.dims()[1] == width { matrix } else { matrix.slice(s![.., ..width]) }
}
