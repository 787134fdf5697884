//! The fused network against the plain composition, PyTorch Geometric and itself.

use burn::backend::{Autodiff, Flex};
use burn::module::{Module, ModuleVisitor, Param};
use burn::prelude::Tensor;
use burn::tensor::backend::AutodiffBackend;
use serde_json::json;

use super::*;
use crate::core::dataset::{Neighbours, Segments, fixtures};
use crate::core::models::kernels::cpu::{set_threads, with_each_instruction_set};
use crate::core::models::training::differentiate;
use crate::core::models::{Arm, Device};

/// The paper's sizes, sizes that fill no vector, depth, and the other order.
const ARMS: [&str; 5] = [
    "gat-gru",
    "gat-gru:scaling=z,bias=base-rate",
    "gat-gru:heads=2,head-size=5,hidden=7,layers=2",
    "gat-gru:order=gru-first,layers=2,head-size=42,hidden=42",
    "gat-gru:heads=1,head-size=1,hidden=1,history=7d",
];

struct Case {
    model: GatGru,
    neighbours: Neighbours,
    instances: Vec<Instance>,
}

/// Predictions for the first instance, the summed loss, and each parameter's gradient.
#[derive(Debug, PartialEq)]
struct Pass {
    predictions: Vec<f32>,
    loss: f32,
    gradients: Vec<Vec<f32>>,
}

struct Collect<'a, B: AutodiffBackend>(Option<&'a B::Gradients>, Vec<Vec<f32>>);

impl<B: AutodiffBackend> ModuleVisitor<B> for Collect<'_, B> {
    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<B, D>>) {
        let tensor = self.0.map_or(param.val().inner(), |gradients| param.grad(gradients).unwrap());
        self.1.push(tensor.into_data().to_vec().unwrap());
    }
}

/// Every parameter's values or, given the gradients, its gradient.
fn collect<B: AutodiffBackend>(network: &Network<B>, gradients: Option<&B::Gradients>) -> Vec<Vec<f32>> {
    let mut visitor = Collect::<B>(gradients, Vec::new());
    network.visit(&mut visitor);
    visitor.1
}

impl Pass {
    fn new<B: AutodiffBackend>(
        network: &Network<B>,
        losses: impl Iterator<Item = Tensor<B, 2>>,
        predictions: Vec<f32>,
    ) -> Self {
        let (loss, gradients) = differentiate(|| losses.reduce(|sum, loss| sum + loss).unwrap());
        Self {
            predictions,
            gradients: collect(network, Some(&gradients)),
            loss: loss.into_data().iter().next().unwrap(),
        }
    }

    /// Each error is relative to the largest value of its tensor, or to rounding noise where the
    /// true gradient is zero.
    fn assert_close(&self, expected: &Self, label: &str) {
        let largest = |values: &[f32]| values.iter().fold(0.0f32, |most, value| most.max(value.abs()));
        let floor = 1e-3 * largest(&expected.gradients.concat());
        let check = |what: &str, actual: &[f32], expected: &[f32], floor: f32| {
            let limit = 1e-4 * largest(expected).max(floor);
            assert_eq!(actual.len(), expected.len());
            for (at, (actual, expected)) in actual.iter().zip(expected).enumerate() {
                assert!(
                    (actual - expected).abs() <= limit,
                    "{label}: {what}[{at}] is {actual}, not {expected}"
                );
            }
        };
        check("loss", &[self.loss], &[expected.loss], 0.0);
        check("predictions", &self.predictions, &expected.predictions, 0.0);
        for (index, (actual, expected)) in self.gradients.iter().zip(&expected.gradients).enumerate() {
            check(&format!("gradient {index}"), actual, expected, floor);
        }
    }
}

impl Case {
    fn new(arm: &str, links: usize, twins: bool) -> Self {
        let model = GatGru::new(&Options(&Arm::parse(arm).unwrap().options)).unwrap();
        let segments = Segments::new(&fixtures::awkward(links, 40 * links), twins);
        let starts = [Day(1200), Day(1290)];
        let task = Task {
            past: segments.before(Day(1400)),
            cadence: Cadence::Daily,
            instances: &starts,
            seed: 0,
            device: Device::Cpu,
        };
        Self { instances: model.instances(&task).0, neighbours: segments.neighbours.clone(), model }
    }

    fn network<B: Kernels>(&self, device: &B::Device) -> Network<Autodiff<B>> {
        let start = self.model.start_at_base_rate.then(|| base_rate(&self.instances));
        Network::new(
            self.model.shape,
            self.instances[0].inputs.features.len(),
            14,
            start,
            &mut Initialiser::new(7, device),
        )
    }

    fn plain(&self) -> Pass {
        let network = self.network::<Flex>(&Default::default());
        let forward = |instance| plain::forward(&network, self.model.shape, &self.neighbours, instance);
        let predictions = forward(&self.instances[0]).1.into_data().to_vec().unwrap();
        Pass::new(&network, self.instances.iter().map(|instance| forward(instance).0), predictions)
    }

    fn fused(&self, device: Device) -> Pass {
        device.run(self).unwrap()
    }
}

impl OnDevice for &Case {
    type Output = Pass;

    fn run<B: Kernels>(self, device: &B::Device) -> Result<Pass> {
        let (network, graph) = (self.network::<B>(device), Graph::<B>::new(&self.neighbours, device));
        let batch = |instances| graph.batch(instances, self.model.shape.layers_each_step());
        let predictions = network
            .predict(&batch(&self.instances[..1]))
            .concat()
            .into_iter()
            .map(|value| value as f32)
            .collect();
        let losses = self
            .instances
            .chunks(graph.instances_per_batch())
            .map(|instances| network.loss(&batch(instances)));
        Ok(Pass::new(&network, losses, predictions))
    }
}

#[test]
fn the_cpu_kernels_match_the_plain_composition_on_awkward_graphs() {
    for arm in ARMS {
        for (links, twins) in [(1, false), (37, false), (25, true)] {
            let case = Case::new(arm, links, twins);
            case.fused(Device::Cpu).assert_close(&case.plain(), &format!("{arm} on {links} links"));
        }
    }
}

#[test]
fn gradients_cross_between_chunks() {
    let case = Case::new("gat-gru:heads=1,head-size=3,hidden=3", 530, false);
    case.fused(Device::Cpu).assert_close(&case.plain(), "two chunks");
}

#[test]
fn the_bits_do_not_depend_on_threads_or_instruction_set() {
    for arm in [ARMS[0], "gat-gru:order=gru-first,hidden=20"] {
        let case = Case::new(arm, 1100, false);
        let mut passes = with_each_instruction_set(|| case.fused(Device::Cpu));
        set_threads(3);
        passes.push(case.fused(Device::Cpu));
        set_threads(1);
        assert!(passes.iter().all(|pass| *pass == passes[0]), "{arm}");
    }
}

#[test]
fn the_papers_model_has_its_12348_parameters() {
    let network = Network::new(
        Case::new("gat-gru", 1, false).model.shape,
        35,
        14,
        None,
        &mut Initialiser::<Autodiff<Flex>>::new(1, &Default::default()),
    );
    let random = collect(&network, None).concat().into_iter().filter(|weight| *weight != 0.0).count();
    assert_eq!(random + 48, 12_348, "only the attention bias starts at zero");
}

#[test]
#[cfg(feature = "wgpu")]
fn the_gpu_kernels_match_the_cpu_and_repeat() {
    for (arm, links) in ARMS.into_iter().zip([150, 37, 37, 37, 1]) {
        let case = Case::new(arm, links, false);
        let pass = case.fused(Device::SoftwareVulkan);
        pass.assert_close(&case.fused(Device::Cpu), arm);
        assert!(pass == case.fused(Device::SoftwareVulkan), "{arm}");
    }
}

#[test]
#[cfg(all(feature = "wgpu", feature = "cuda"))]
#[ignore = "needs NVRTC and the CUDA headers"]
fn nvrtc_compiles_the_gpu_kernels_without_atomics() {
    Case::new(ARMS[0], 37, false).fused(Device::SoftwareVulkan);
    for architecture in ["sm_75", "sm_90a"] {
        let kernels = crate::core::models::kernels::gpu::nvrtc_check::compile_launched(architecture);
        assert!(kernels.len() >= 11, "only {} kernels were launched", kernels.len());
        for (name, ptx) in kernels {
            assert!(ptx.contains(".entry") && !ptx.contains("atom.") && !ptx.contains("\tred."), "{name}");
            assert!(!ptx.contains(".local"), "{name} keeps an array outside the registers");
        }
    }
}

#[test]
#[ignore = "needs ROADRISK_PEER_PYTHON, a Python with PyTorch Geometric"]
fn the_network_matches_pytorch_geometric() {
    let describe = |arm: &str| {
        let case = Case::new(arm, 60, arm == ARMS[0]);
        let (segments, shape, pass) =
            (case.neighbours.segment_count(), case.model.shape, case.fused(Device::Cpu));
        let dense = |instance: &Instance| {
            let row = |segment, step| {
                (0..instance.inputs.features.len())
                    .map(|c| instance.inputs.value(segment, step, c))
                    .collect::<Vec<_>>()
            };
            let x: Vec<Vec<_>> =
                (0..20).map(|step| (0..segments).map(|segment| row(segment, step)).collect()).collect();
            json!({ "x": x, "y": instance.counts })
        };
        json!({
            "arm": arm, "gru_first": shape.order == Order::GruFirst, "layers": shape.layers, "heads": shape.heads,
            "head_size": shape.head_size, "hidden": shape.hidden,
            "neighbours": (0..segments).map(|segment| case.neighbours.of(segment)).collect::<Vec<_>>(),
            "instances": case.instances.iter().map(dense).collect::<Vec<_>>(),
            "weights": collect(&case.network::<Flex>(&Default::default()), None),
            "predictions": pass.predictions, "loss": pass.loss, "gradients": pass.gradients,
        })
    };
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, json!(ARMS.map(describe)).to_string()).unwrap();
    let python = std::env::var("ROADRISK_PEER_PYTHON").expect("ROADRISK_PEER_PYTHON is set");
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/peers/gat_gru_parity.py");
    assert!(std::process::Command::new(python).arg(script).arg(file.path()).status().unwrap().success());
}
