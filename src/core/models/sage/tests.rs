//! The fused network against the plain composition, PyTorch Geometric and itself.

use burn::backend::Flex;
use serde_json::json;

use super::inputs::junction_rows;
use super::lesson::mean_targets;
use super::*;
use crate::core::dataset::{Cadence, Day, Segments, Target, fixtures};
use crate::core::models::kernels::Activation;
use crate::core::models::parity::{self, Pass};
use crate::core::models::training::Lesson;
use crate::core::models::{Arm, Device};

const ARMS: [&str; 3] = ["sage", "sage-count:layers=3,hidden=7,history=1y", "sage:layers=0,dropout=0"];
const PASS: u64 = 5;

struct Case {
    model: Sage,
    segments: Segments,
}

impl Case {
    fn new(arm: &str, links: usize) -> Self {
        let model =
            Sage::new(&ArmOptions(&Arm::parse(arm).unwrap().members[0].options), arm.starts_with(COUNT.name));
        Self { model: model.unwrap(), segments: Segments::new(fixtures::awkward(links, 10 * links), false) }
    }

    fn task(&self) -> Task<'_> {
        Task::new(self.segments.before(Day(1400)), Cadence::Monthly, &[Day(1096), Day(1127)])
    }

    fn plain(&self) -> Pass {
        let task = self.task();
        let lesson = SageLesson::<Flex>::new(&self.model, &task, &Default::default()).unwrap();
        let network = lesson.network();
        let likelihood = lesson.reader.likelihood;
        let logits = |start: Day, shape| {
            plain::logits(
                &network,
                shape,
                task.past,
                &lesson.reader.columns.rows(task.past.before(start)),
                PASS,
            )
        };
        let losses = task.split.instances.iter().map(|&start| {
            plain::loss(
                logits(start, self.model.shape),
                &mean_targets(&self.model, &task, &[start]),
                likelihood,
            ) / 2.0
        });
        let whole =
            logits(task.split.instances[0], SageShape { dropout: 0.0, ..self.model.shape }).into_data();
        Pass::new(&network, losses, vec![whole.iter().map(|logit: f64| likelihood.mean(|_| logit)).collect()])
    }
}

impl OnDevice for &Case {
    type Output = Pass;

    fn run<B: Kernels>(self, device: &B::Device) -> Result<Pass> {
        let task = self.task();
        let lesson = SageLesson::<B>::new(&self.model, &task, device)?;
        let network = lesson.network();
        let junctions = &lesson.reader.junctions;
        let batches = lesson.mini_batch(0).parts;
        let losses =
            batches.iter().map(|batch| network.loss(junctions, batch, self.model.shape.dropout, PASS));
        Ok(Pass::new(&network, losses, network.logits(junctions, &batches[0]).means().0))
    }
}

#[test]
fn the_cpu_kernels_match_the_plain_composition() {
    for (arm, links) in ARMS.into_iter().zip([60, 37, 1]) {
        let case = Case::new(arm, links);
        Device::Cpu.run(&case).unwrap().assert_close(&case.plain(), arm);
    }
}

#[test]
fn the_bits_do_not_depend_on_threads_or_instruction_set() {
    let case = Case::new("sage:hidden=20", 2100);
    parity::assert_same_bits_on_any_cpu("sage", || Device::Cpu.run(&case).unwrap());
}

#[test]
#[cfg(feature = "wgpu")]
fn the_gpu_kernels_match_the_cpu_and_repeat() {
    for (arm, links) in ARMS.into_iter().zip([1100, 37, 1]) {
        let case = Case::new(arm, links);
        parity::assert_gpu_matches_and_repeats(arm, |device| device.run(&case).unwrap());
    }
}

#[test]
#[ignore = "needs ROADRISK_PEER_PYTHON, a Python with PyTorch Geometric"]
fn the_networks_match_pytorch_geometric() {
    let describe = |(arm, links): (&str, usize)| {
        let case = Case::new(arm, links);
        let task = case.task();
        let columns =
            SageLesson::<Flex>::new(&case.model, &task, &Default::default()).unwrap().reader.columns;
        let month = |&start: &Day| json!({ "x": columns.rows(task.past.before(start)), "y": task.targets(start, Target::Count)[0] });
        json!({
            "arm": Arm::parse(arm).unwrap(), "pass": Device::Cpu.run(&case).unwrap(),
            "junctions": junction_rows(task.past),
            "ends": (0..links).map(|link| task.past.network().ends(link)).collect::<Vec<_>>(),
            "instances": task.split.instances.iter().map(month).collect::<Vec<_>>(),
            "dropout_seeds": (0..5).map(|layer| Activation::new(0.0, PASS, layer).seed).collect::<Vec<_>>(),
        })
    };
    crate::peer::assert_agrees(
        "network_parity.py",
        ARMS.into_iter().zip([1100, 37, 37]).map(describe).collect(),
    );
}
