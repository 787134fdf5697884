//! The inputs of each fused operation, by name, and the shapes that they must have. An operation's
//! gradients come back in the same struct.

use burn::prelude::Backend;

use super::{DenseOptions, Heads, Matrix, Neighbourhoods, RowIndex, SIMD_WIDTH, Targets};

/// Burn's tape holds an operation's inputs as an array, so each struct converts to one and back.
macro_rules! operands {
    ($(#[$doc:meta])* $name:ident: $count:literal { $($(#[$field_doc:meta])* $field:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone)]
        pub struct $name<T> {
            $($(#[$field_doc])* pub $field: T,)*
        }

        impl<T> From<$name<T>> for [T; $count] {
            fn from(operands: $name<T>) -> Self {
                [$(operands.$field),*]
            }
        }

        impl<T> From<[T; $count]> for $name<T> {
            fn from([$($field),*]: [T; $count]) -> Self {
                Self { $($field),* }
            }
        }

        impl<T> $name<T> {
            pub fn map<U>(self, change: impl FnMut(T) -> U) -> $name<U> {
                <[T; $count]>::from(self).map(change).into()
            }
        }
    };
}

operands! {
    /// The first three have a row for each of the input's, and the others one for each step and instance.
    AttendOperands: 5 {
        values,
        residual,
        /// As [`Heads`] lays them out.
        scores,
        /// The shared rows' part of the values and of the residual, added up.
        shared_sums,
        shared_scores,
    }
}

operands! {
    /// The gates are in the order reset, update, candidate.
    GruOperands: 5 {
        /// `[rows, C]`
        table,
        /// `[C, 3H]`
        input_weights,
        /// `[steps × instances, 3H]`: the shared rows' part of the input gates, with their bias.
        shared,
        /// `[H, 3H]`
        state_weights,
        /// `[1, 3H]`
        state_bias,
    }
}

operands! {
    /// Those of attention, of the GRU that reads it, and of an affine head.
    SequenceOperands: 11 {
        values,
        residual,
        scores,
        shared_sums,
        shared_scores,
        input_weights,
        gru_shared,
        state_weights,
        state_bias,
        /// `[H, logits]`
        head_weights,
        /// `[1, logits]`
        head_bias,
    }
}

operands! {
    /// One affine layer.
    DenseOperands: 3 {
        /// `[rows, C]`
        table,
        /// `[gathered and side columns, outputs]`
        weights,
        /// `[1, outputs]`
        bias,
    }
}

operands! {
    /// One parameter, with Adam's moments of its gradient.
    Trained: 3 {
        weights,
        mean,
        mean_square,
    }
}

/// The kernels index by these sizes without checks, and would drop the columns past a whole vector.
#[track_caller]
pub fn check_shape<B: Backend>(name: &str, matrix: &Matrix<B>, expected: [usize; 2]) {
    assert_eq!(matrix.dims(), expected, "the shape of `{name}`");
    assert!(expected[1].is_multiple_of(SIMD_WIDTH), "`{name}` is {} wide, and not padded", expected[1]);
}

pub fn check_logits<B: Backend>(shape: [usize; 2], targets: &Targets<B>) {
    let [rows, width] = targets.counts.dims();
    check_shape("counts", &targets.counts, [shape[0], width]);
    assert_eq!(shape, [rows, targets.likelihood.blocks() * width], "the shape of the logits");
}

impl<B: Backend> AttendOperands<Matrix<B>> {
    pub fn check(&self, graph: &Neighbourhoods<impl Backend>, heads: Heads) {
        let rows = graph.input.rows();
        let shared_rows = graph.input.steps * graph.input.instances;
        check_shape("values", &self.values, [rows, heads.channels()]);
        check_shape("residual", &self.residual, [rows, heads.channels()]);
        check_shape("scores", &self.scores, [rows, heads.score_width()]);
        check_shape("shared_sums", &self.shared_sums, [shared_rows, heads.channels()]);
        check_shape("shared_scores", &self.shared_scores, [shared_rows, heads.score_width()]);
    }
}

operands! {
    /// Those of [`GruOperands`] after the table.
    GruParameters: 4 {
        input_weights,
        shared,
        state_weights,
        state_bias,
    }
}

impl<T> GruParameters<T> {
    pub fn with_table(self, table: T) -> GruOperands<T> {
        let Self { input_weights, shared, state_weights, state_bias } = self;
        GruOperands { table, input_weights, shared, state_weights, state_bias }
    }
}

impl<T> GruOperands<T> {
    pub fn split(self) -> (T, GruParameters<T>) {
        let Self { table, input_weights, shared, state_weights, state_bias } = self;
        (table, GruParameters { input_weights, shared, state_weights, state_bias })
    }
}

impl<B: Backend> GruParameters<Matrix<B>> {
    /// For an input of this width. Returns `H`.
    pub fn check(&self, width: usize, rows: &RowIndex<impl Backend>) -> usize {
        let hidden = self.state_weights.dims()[0];
        check_shape("input_weights", &self.input_weights, [width, 3 * hidden]);
        check_shape("shared", &self.shared, [rows.steps * rows.instances, 3 * hidden]);
        check_shape("state_weights", &self.state_weights, [hidden, 3 * hidden]);
        check_shape("state_bias", &self.state_bias, [1, 3 * hidden]);
        hidden
    }
}

impl<T> SequenceOperands<T> {
    pub fn new(attention: AttendOperands<T>, gru: GruParameters<T>, head_weights: T, head_bias: T) -> Self {
        Self {
            values: attention.values,
            residual: attention.residual,
            scores: attention.scores,
            shared_sums: attention.shared_sums,
            shared_scores: attention.shared_scores,
            input_weights: gru.input_weights,
            gru_shared: gru.shared,
            state_weights: gru.state_weights,
            state_bias: gru.state_bias,
            head_weights,
            head_bias,
        }
    }
}

impl<B: Backend> DenseOperands<Matrix<B>> {
    pub fn check(&self, options: &DenseOptions<impl Backend>) {
        let [table_rows, width] = self.table.dims();
        let (rows, mut inputs) = options.shape(table_rows, width);
        let table_rows = options.gather.as_ref().map_or(table_rows, |gather| gather.backward.rows());
        check_shape("table", &self.table, [table_rows, width]);
        if let Some(side) = &options.side {
            check_shape("side", side, [rows, side.dims()[1]]);
            inputs += side.dims()[1];
        }
        let outputs = self.weights.dims()[1];
        check_shape("weights", &self.weights, [inputs, outputs]);
        check_shape("bias", &self.bias, [1, outputs]);
    }
}

#[cfg(test)]
mod tests {
    use burn::backend::Flex;

    use super::*;

    fn dense(shapes: [[usize; 2]; 3]) {
        let operands =
            DenseOperands::from(shapes.map(|shape| Matrix::<Flex>::zeros(shape, &Default::default())));
        operands.check(&DenseOptions::<Flex>::AFFINE);
    }

    #[test]
    #[should_panic(expected = "`weights` is 20 wide, and not padded")]
    fn a_width_that_fills_no_vector_is_refused() {
        dense([[5, 16], [16, 20], [1, 20]]);
    }

    #[test]
    #[should_panic(expected = "the shape of `weights`")]
    fn weights_for_another_input_are_refused() {
        dense([[5, 32], [16, 16], [1, 16]]);
    }
}
