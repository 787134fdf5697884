//! The graph's operations against dense matrices, and a network that uses burn's own layers.

use burn::nn::gru::{Gru, GruConfig};
use burn::nn::{Dropout, DropoutConfig, Linear, LinearConfig};
use burn::prelude::{TensorData, s};
use burn::tensor::activation::{leaky_relu, softmax};

use super::graph::{Indices, Relations};
use super::*;
use crate::core::dataset::{Cadence, Day, Segments, fixtures};
use crate::core::models::graph_bayes::Surroundings;
use crate::core::models::parity::{self, Pass};
use crate::core::models::{Arm, Device, Forecast};

const WIDTH: usize = 6;
const HEADS: usize = 2;

/// Every operation, at widths that fill no vector.
#[derive(Module, Debug)]
struct EveryOperation<B: Backend> {
    input: Linear<B>,
    scores: Linear<B>,
    mixing: Linear<B>,
}

struct Case {
    links: usize,
    is_dense: bool,
}

fn patterned<B: Backend>(rows: usize, columns: usize, device: &B::Device) -> Tensor<B, 2> {
    let values = (0..rows * columns).map(|at| (at * 7919 % 23) as f32 / 23.0 - 0.45).collect();
    Tensor::from_data(TensorData::new(values, [rows, columns]), device)
}

impl OnDevice for &Case {
    type Output = Pass;

    fn run<B: Kernels>(self, device: &B::Device) -> Result<Pass> {
        let layer = |inputs, outputs| Linear {
            weight: burn::module::Param::from_tensor(patterned(inputs, outputs, device)),
            bias: Some(burn::module::Param::from_tensor(patterned(1, outputs, device).squeeze_dim(0))),
        };
        let network: EveryOperation<Autodiff<B>> = EveryOperation {
            input: layer(5, WIDTH),
            scores: layer(WIDTH, 2 * HEADS),
            mixing: layer(4 * WIDTH, 3),
        };
        let links = self.links;
        let relations =
            std::rc::Rc::new(Relations::new(&Surroundings::new(&fixtures::awkward(links, 0).network), 1));
        let graph = RoadGraph::<Autodiff<B>>::new(&Indices::new(relations.clone(), device), None);
        let times_listed = |relation, own: f32| {
            let count = |at: usize| {
                let listed =
                    relations.of(relation)[at / links].iter().filter(|&&other| other as usize == at % links);
                listed.count() as f32 + own * f32::from(at / links == at % links)
            };
            Tensor::<Autodiff<B>, 2>::from_data(
                TensorData::new((0..links * links).map(count).collect(), [links, links]),
                device,
            )
        };
        let mean = |relation, x| {
            let listed = times_listed(relation, 0.0);
            (listed.clone() / listed.sum_dim(1).clamp_min(1.0)).matmul(x)
        };
        let output = || {
            let inputs = patterned(links, 5, device);
            if !self.is_dense {
                let x = graph.mean(Relation::Touching, linear(&network.input, inputs));
                let scores = linear(&network.scores, x.clone());
                let x = graph.attend(
                    Relation::Near,
                    x,
                    scores.clone().slice(s![.., ..HEADS]),
                    scores.slice(s![.., HEADS..]),
                );
                return graph.convolve(&network.mixing, x);
            }
            let x = mean(Relation::Touching, network.input.forward(inputs));
            let scores = network.scores.forward(x.clone());
            let head = |head: usize| {
                let [source, target] =
                    [head, HEADS + head].map(|at| scores.clone().slice(s![.., at..at + 1]));
                let barred = (times_listed(Relation::Near, 1.0) - 1.0) * 1e9;
                let values = x.clone().slice(s![.., head * WIDTH / HEADS..(head + 1) * WIDTH / HEADS]);
                softmax(leaky_relu(target + source.transpose(), 0.2) + barred, 1).matmul(values)
            };
            let x = Tensor::cat((0..HEADS).map(head).collect(), 1);
            let means = Relation::CONVOLVED.map(|relation| mean(relation, x.clone()));
            network.mixing.forward(Tensor::cat([&[x.clone()][..], &means].concat(), 1))
        };
        let predictions = in_turn(|| output().into_data().iter().collect());
        let loss = std::iter::once_with(|| (output() * patterned(links, 3, device)).sum_dim(0).sum_dim(1));
        Ok(Pass::new(&network, loss, vec![predictions]))
    }
}

#[test]
fn the_graphs_operations_match_dense_matrices() {
    for links in [2, 37] {
        let [fused, dense] =
            [false, true].map(|is_dense| Device::Cpu.run(&Case { links, is_dense }).unwrap());
        fused.assert_close(&dense, &format!("{links} links"));
    }
}

#[test]
#[cfg(feature = "wgpu")]
fn the_gpu_operations_match_the_cpu_and_repeat() {
    for links in [2, 90] {
        parity::assert_gpu_matches_and_repeats("plain", |device| {
            device.run(&Case { links, is_dense: false }).unwrap()
        });
    }
}

#[test]
fn dropout_drops_its_share_in_training_only_and_other_values_each_time() {
    let device = Default::default();
    let relations = Relations::new(&Surroundings::new(&fixtures::awkward(2, 0).network), 1);
    let indices = Indices::<Flex>::new(relations.into(), &device);
    let dropped = |graph: &RoadGraph<Flex>| {
        graph.dropout(0.2, Tensor::ones([500, 21], &device)).into_data().to_vec::<f32>().unwrap()
    };
    let training = RoadGraph::new(&indices, Some(7));
    let [first, second] = [(); 2].map(|()| dropped(&training));
    assert!(first != second && first.iter().all(|value| [0.0, 1.25].contains(value)));
    assert!((first.iter().sum::<f32>() / 10_500.0 - 1.0).abs() < 0.02);
    assert_eq!(dropped(&RoadGraph::new(&indices, None)), [1.0; 10_500]);
}

fn forecast(model: &dyn Model, segments: &Segments, seed: u64) -> (Forecast, Vec<Option<f32>>) {
    let past = segments.before(Day(1400));
    let task = Task { seed, ..Task::new(past, Cadence::Daily, &[Day(1220), Day(1310)]) };
    let mut fit = model.fit(&task, &mut |_| ()).unwrap();
    ((fit.forecast)(past).unwrap(), fit.networks.remove(0).take().curve.losses)
}

#[test]
fn road_gnn_has_the_same_bits_on_any_cpu() {
    let segments = Segments::new(fixtures::awkward(1100, 3000), false);
    let model = Arm::parse("road-gnn:epochs=1").unwrap().build().unwrap();
    parity::assert_same_bits_on_any_cpu("road-gnn", || forecast(&*model, &segments, 1));
}

struct GcnGruConfig;

#[derive(Module, Debug)]
struct GcnGru<B: Backend> {
    input: Linear<B>,
    dropout: Dropout,
    gru: Gru<B>,
    output: Linear<B>,
}

impl Design for GcnGruConfig {
    type Network<B: TrainingBackend> = GcnGru<B>;

    fn init<B: TrainingBackend>(&self, sizes: Sizes, device: &B::Device) -> GcnGru<B> {
        GcnGru {
            input: LinearConfig::new(sizes.features, 5).init(device),
            dropout: DropoutConfig::new(0.2).init(),
            gru: GruConfig::new(5, 7, true).init(device),
            output: LinearConfig::new(7, sizes.outputs).init(device),
        }
    }

    fn channels(&self) -> usize {
        12
    }
}

impl<B: GraphBackend> Network<B> for GcnGru<B> {
    fn forward(&self, inputs: Tensor<B, 3>, graph: &RoadGraph<B>) -> Tensor<B, 2> {
        let mix = |step: Tensor<B, 3>| {
            let own = self.input.forward(step.squeeze_dim::<2>(0));
            own.clone() + graph.mean(Relation::Touching, own)
        };
        let steps: Tensor<B, 3> = Tensor::stack(inputs.iter_dim(0).map(mix).collect(), 1);
        let states = self.gru.forward(self.dropout.forward(steps), None);
        self.output.forward(states.slice(s![.., -1, ..]).squeeze_dim::<2>(1))
    }
}

#[test]
fn a_network_of_burns_own_layers_learns_and_follows_its_seed_beside_other_fits() {
    let segments = Segments::new(fixtures::awkward(20, 600), true);
    let options = Arm::parse("gat-gru:epochs=4,lr=0.05").unwrap().members.remove(0).options;
    let options = ArmOptions(&options);
    let model = model(GcnGruConfig, Steps::new(&options, Likelihood::ZeroInflatedPoisson).unwrap(), &options)
        .unwrap();
    let [first, again, other] = std::thread::scope(|scope| {
        let (model, segments) = (&*model, &segments);
        [1, 1, 2]
            .map(|seed| scope.spawn(move || forecast(model, segments, seed)))
            .map(|fit| fit.join().unwrap())
    });
    assert!(first == again && first != other);
    assert_eq!((first.0.0.len(), first.0.0[0].len()), (14, 40));
    assert!(first.1[3] < first.1[0], "{:?}", first.1);
}
