//! A feed's examples on a device, and a plain network's loss on them.

use std::cell::OnceCell;
use std::marker::PhantomData;
use std::rc::Rc;

use burn::backend::Autodiff;
use burn::module::AutodiffModule;
use burn::prelude::{Backend, Tensor, TensorData};

use super::backend::zero_padded;
use super::feed::{Example, Question, Reader};
use super::graph::Indices;
use super::{Design, GraphBackend, Network, RoadGraph, Sizes};
use crate::core::dataset::Past;
use crate::core::models::kernels::{self, Kernels, Matrix, Targets, Tracked, padded};
use crate::core::models::layers::padded_matrix;
use crate::core::models::logits::Logits;
use crate::core::models::training::{Lesson, MiniBatch, Pace};
use crate::core::models::validation::Validation;
use crate::core::models::{Forecaster, Task, Validated};

pub(super) struct PlainLesson<'a, B: Kernels, D> {
    stage: Stage<B>,
    task: &'a Task<'a>,
    validation: Option<Validation>,
    validation_question: OnceCell<(Question, Asked<B>)>,
    design: PhantomData<D>,
}

/// What both training and forecasts need.
struct Stage<B: Kernels> {
    reader: Box<dyn Reader>,
    graphs: Vec<Rc<Indices<B>>>,
    device: B::Device,
}

/// A question, on the device.
#[derive(Clone)]
struct Asked<B: Backend> {
    inputs: Tensor<B, 3>,
    baseline: Option<Matrix<B>>,
}

/// An example, on the device.
pub(super) struct PlainBatch<B: Kernels> {
    graph: usize,
    asked: Asked<Autodiff<B>>,
    targets: Targets<B>,
    constant: f32,
}

impl<B: Backend> Asked<B> {
    fn new(question: &Question, sizes: Sizes, device: &B::Device) -> Self {
        let segments = question.inputs.len() / (sizes.steps * sizes.features);
        let inputs = TensorData::new(question.inputs.clone(), [sizes.steps, segments, sizes.features]);
        let baseline =
            || Matrix::from_data(TensorData::new(question.baseline.clone(), [segments, 1]), device);
        Self {
            inputs: Tensor::from_data(inputs, device),
            baseline: (!question.baseline.is_empty()).then(baseline),
        }
    }
}

impl<B: Kernels> Stage<B> {
    fn steps_out(&self) -> usize {
        self.reader.sizes().outputs / self.reader.likelihood().blocks()
    }

    /// In the padded blocks that the loss reads.
    fn logits<G: GraphBackend>(
        &self,
        network: &impl Network<G>,
        asked: Asked<G>,
        graph: RoadGraph<G>,
    ) -> Matrix<G> {
        let segments = asked.inputs.dims()[1];
        let mut outputs = network.forward(asked.inputs, &graph);
        assert_eq!(
            outputs.dims(),
            [segments, self.reader.sizes().outputs],
            "the shape of the network's output"
        );
        if let Some(baseline) = asked.baseline {
            outputs = outputs + baseline;
        }
        let blocks = self.reader.likelihood().blocks();
        let steps = self.steps_out();
        zero_padded(outputs.reshape([segments, blocks, steps]), [segments, blocks, padded(steps)])
            .reshape([segments, blocks * padded(steps)])
    }

    fn answer(&self, network: &impl Network<B>, asked: Asked<B>) -> Logits {
        let logits = self.logits(network, asked, RoadGraph::<B>::new(&self.graphs[0], None));
        Logits::read(logits, self.steps_out(), self.reader.likelihood())
    }
}

impl<'a, B: Kernels, D: Design> PlainLesson<'a, B, D> {
    pub fn new(reader: Box<dyn Reader>, task: &'a Task<'a>, device: &B::Device) -> Self {
        let graphs = reader.graphs().into_iter().map(|relations| Indices::new(relations, device)).collect();
        Self {
            validation: Validation::of(task, reader.target()),
            stage: Stage { reader, graphs, device: device.clone() },
            task,
            validation_question: OnceCell::new(),
            design: PhantomData,
        }
    }

    pub fn into_forecaster(self, network: D::Network<Autodiff<B>>) -> Forecaster {
        let mut stage = self.stage;
        stage.graphs.truncate(1);
        let network = network.valid();
        Box::new(move |past: Past| {
            let question = stage.reader.question(past);
            let logits = stage.answer(&network, Asked::new(&question, stage.reader.sizes(), &stage.device));
            Ok(stage.reader.forecast(past, &question, &logits))
        })
    }
}

impl<B: Kernels, D: Design> Lesson<B> for PlainLesson<'_, B, D> {
    type Network = D::Network<Autodiff<B>>;
    type Batch = PlainBatch<B>;

    fn pace(&self) -> Pace {
        self.stage.reader.pace()
    }

    fn mini_batch(&self, index: usize) -> MiniBatch<PlainBatch<B>> {
        let Stage { reader, device, .. } = &self.stage;
        let mut mini_batch = MiniBatch { parts: Vec::new(), scale: 0.0, bytes: 0 };
        for Example { graph, question, targets, weight, constant, scale } in
            reader.mini_batch(self.task, index)
        {
            let counts: Matrix<B> = padded_matrix(targets.chunks(self.stage.steps_out()), -1.0, device);
            mini_batch.bytes += size_of::<f32>() * (question.inputs.len() + counts.shape().num_elements());
            mini_batch.scale += scale;
            mini_batch.parts.push(PlainBatch {
                graph,
                asked: Asked::new(&question, reader.sizes(), device),
                targets: Targets { counts, weight: scale * weight, likelihood: reader.likelihood() },
                constant: scale * constant,
            });
        }
        mini_batch
    }

    fn loss(&self, network: &Self::Network, batch: &PlainBatch<B>, pass: usize) -> Tracked<B> {
        let seed = self.task.seed_of_pass(pass);
        // Passes take turns, so no other fit draws from burn's generator meanwhile.
        B::seed(&self.stage.device, seed);
        let graph = RoadGraph::<Autodiff<B>>::new(&self.stage.graphs[batch.graph], Some(seed));
        kernels::loss(self.stage.logits(network, batch.asked.clone(), graph), &batch.targets) + batch.constant
    }

    fn validate(&self, network: &Self::Network) -> Option<Validated> {
        let validation = self.validation.as_ref()?;
        let Stage { reader, device, .. } = &self.stage;
        let past = self.task.before_validation();
        let (question, asked) = self.validation_question.get_or_init(|| {
            let question = reader.question(past);
            let asked = Asked::new(&question, reader.sizes(), device);
            (question, asked)
        });
        let logits = self.stage.answer(&network.valid(), asked.clone());
        let forecast = reader.forecast(past, question, &logits);
        validation.score(&forecast, reader.validation_loss(validation, &logits, &forecast))
    }
}
