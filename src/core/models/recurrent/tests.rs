//! The fused networks against the plain composition, PyTorch Geometric and themselves.

use burn::backend::{Autodiff, Flex};
use serde_json::json;

use super::*;
use crate::core::dataset::{Cadence, Day, Neighbours, Segments, fixtures};
use crate::core::models::layers::Graph;
use crate::core::models::parity::{self, Pass};
use crate::core::models::sequences::Instance;
use crate::core::models::{Arm, Device};

/// The paper's sizes, sizes that fill no vector, depth, the other order, and many heads.
const GAT_GRU: [&str; 6] = [
    "gat-gru",
    "gat-gru:scaling=z,bias=base-rate,features=all",
    "gat-gru:heads=2,head-size=5,hidden=7,layers=2,scaling=rank",
    "gat-gru:order=gru-first,layers=2,head-size=42,hidden=42",
    "gat-gru:heads=1,head-size=1,hidden=1,history=7d",
    "gat-gru:heads=9,head-size=8,hidden=40",
];
const STZITD: [&str; 2] =
    ["stzitd", "stzitd:power=1.5,target=count,layers=1,heads=2,head-size=5,hidden=7,bias=base-rate"];

struct Case {
    model: Recurrent,
    segments: Segments,
    neighbours: Neighbours,
    instances: Vec<Instance>,
}

fn task(segments: &Segments) -> Task<'_> {
    Task { seed: 7, ..Task::new(segments.before(Day(1400)), Cadence::Daily, &[Day(1200), Day(1290)]) }
}

impl Case {
    fn new(arm: &str, links: usize, twins: bool) -> Self {
        let new = if arm.starts_with("stzitd") { stzitd::new } else { gat_gru::new };
        let model = new(&ArmOptions(&Arm::parse(arm).unwrap().members[0].options)).unwrap();
        let segments = Segments::new(fixtures::awkward(links, 40 * links), twins);
        let task = task(&segments);
        let (reader, _) = model.sequences.reader(&task).unwrap();
        let instances =
            task.split.instances.iter().map(|&start| reader.instance(&task, start, None)).collect();
        Self { instances, neighbours: segments.neighbours.clone(), model, segments }
    }

    fn network<B: Kernels>(&self, device: &B::Device) -> RecurrentNetwork<Autodiff<B>> {
        self.model.network(&task(&self.segments), device)
    }

    fn plain(&self) -> Pass {
        let network = self.network::<Flex>(&Default::default());
        let forward = |instance| plain::forward(&network, self.model.shape, &self.neighbours, instance);
        let predictions = vec![forward(&self.instances[0]).1.into_data().iter().collect()];
        Pass::new(&network, self.instances.iter().map(|instance| forward(instance).0), predictions)
    }

    fn fused(&self, device: Device) -> Pass {
        device.run(self).unwrap()
    }
}

impl OnDevice for &Case {
    type Output = Pass;

    fn run<B: Kernels>(self, device: &B::Device) -> Result<Pass> {
        let network = self.network::<B>(device);
        let shape = self.model.shape;
        let graph = Graph::<B>::new(&self.neighbours, shape.layers_each_step(), shape.likelihood, device);
        let losses = graph.batches(&self.instances).into_iter().map(|batch| network.loss(&batch));
        Ok(Pass::new(&network, losses, network.logits(&graph.batch(&self.instances[..1])).means().0))
    }
}

#[test]
fn the_cpu_kernels_match_the_plain_composition_on_awkward_graphs() {
    for arm in GAT_GRU.into_iter().chain(STZITD) {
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
    for arm in [GAT_GRU[0], "stzitd:hidden=20,head-size=7"] {
        let case = Case::new(arm, 1100, false);
        parity::assert_same_bits_on_any_cpu(arm, || case.fused(Device::Cpu));
    }
}

#[test]
fn the_networks_have_the_studys_parameter_counts() {
    // Attention's biases start at zero. The study's fixed power has no head of 127 × 14.
    for (arm, zeros, expected) in [("gat-gru", 48, 12_348), ("stzitd", 2 * 126, 42_630 + 127 * 14)] {
        let case = Case::new(arm, 1, false);
        let missing_inputs = 35 - case.instances[0].inputs.features.len();
        let per_input = if arm == "stzitd" { 3 * 42 } else { 2 * 48 };
        let random =
            case.fused(Device::Cpu).weights.concat().into_iter().filter(|weight| *weight != 0.0).count();
        assert_eq!(random + zeros + missing_inputs * per_input, expected, "{arm}");
    }
}

#[test]
#[cfg(feature = "wgpu")]
fn the_gpu_kernels_match_the_cpu_and_repeat() {
    for (arm, links) in GAT_GRU.into_iter().chain(STZITD).zip([150, 37, 37, 37, 1, 37, 37, 37]) {
        let case = Case::new(arm, links, false);
        parity::assert_gpu_matches_and_repeats(arm, |device| case.fused(device));
    }
}

#[test]
#[ignore = "needs ROADRISK_PEER_PYTHON, a Python with PyTorch Geometric"]
fn the_networks_match_pytorch_geometric() {
    let describe = |arm: &str| {
        let case = Case::new(arm, 60, arm == GAT_GRU[0]);
        let segments = case.neighbours.segment_count();
        let dense = |Instance { inputs, counts }: &Instance| {
            let row = |segment, step| {
                (0..inputs.features.len()).map(|c| inputs.value(segment, step, c)).collect::<Vec<_>>()
            };
            let x: Vec<Vec<_>> =
                (0..20).map(|step| (0..segments).map(|segment| row(segment, step)).collect()).collect();
            json!({ "x": x, "y": counts })
        };
        json!({
            "arm": Arm::parse(arm).unwrap(), "pass": case.fused(Device::Cpu),
            "neighbours": (0..segments).map(|segment| case.neighbours.of(segment)).collect::<Vec<_>>(),
            "instances": case.instances.iter().map(dense).collect::<Vec<_>>(),
        })
    };
    crate::peer::assert_agrees(
        "network_parity.py",
        GAT_GRU.into_iter().chain(STZITD).map(describe).collect(),
    );
}
