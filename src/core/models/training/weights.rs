//! A network's weights as one list, in the order of its fields. It does not depend on burn's formats.

use anyhow::{Result, ensure};
use burn::module::{Module, ModuleMapper, ModuleVisitor, Param};
use burn::prelude::{Backend, Tensor, TensorData};

pub fn weights_of<B: Backend>(network: &impl Module<B>) -> Vec<f32> {
    let mut reader = Reader(Vec::new());
    network.visit(&mut reader);
    reader.0
}

/// The network is for forecasts: it tracks no gradients.
pub fn with_weights<B: Backend, N: Module<B>>(network: N, weights: &[f32]) -> Result<N> {
    let mut writer = Writer { weights, wanted: 0 };
    let network = network.map(&mut writer);
    ensure!(writer.wanted == weights.len(), "the kept weights are those of another network");
    Ok(network)
}

struct Reader(Vec<f32>);

impl<B: Backend> ModuleVisitor<B> for Reader {
    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<B, D>>) {
        self.0.extend(param.val().into_data().iter::<f32>());
    }
}

struct Writer<'a> {
    weights: &'a [f32],
    wanted: usize,
}

impl<B: Backend> ModuleMapper<B> for Writer<'_> {
    fn map_float<const D: usize>(&mut self, param: Param<Tensor<B, D>>) -> Param<Tensor<B, D>> {
        param.map(|tensor| {
            let first = self.wanted;
            self.wanted += tensor.shape().num_elements();
            match self.weights.get(first..self.wanted) {
                Some(values) => {
                    Tensor::from_data(TensorData::new(values.to_vec(), tensor.shape()), &tensor.device())
                }
                None => tensor,
            }
        })
    }
}
