//! Stopping, pausing and recalling, for each kind of network.

use super::*;
use crate::core::dataset::{Cadence, Day, Segments, fixtures};
use crate::core::models::{Arm, Forecast, Task};

const INSTANCES: [Day; 2] = [Day(1220), Day(1310)];
const ARMS: [&str; 4] = [
    "gat-gru:epochs=12,hidden=8,heads=1",
    "gat-gru:epochs=4,hidden=8,heads=1,train=all,batch=16,patience=1,lr=0.1",
    "sage:epochs=6,hidden=8,history=1y,train=all,batch=32,schedule=cosine",
    "road-gnn:epochs=4",
];

#[derive(Default)]
struct Memory {
    state: Option<Vec<u8>>,
    kept: Option<KeptNetwork>,
    heard: Curve,
}

impl Monitor for Memory {
    fn loss(&mut self, loss: f32) {
        self.heard.losses.push(Some(loss));
    }

    fn validation(&mut self, scores: Validated) {
        self.heard.validation.push((self.heard.epochs(), scores));
    }

    fn recall(&mut self) -> anyhow::Result<Option<KeptNetwork>> {
        Ok(self.kept.take())
    }

    fn restore(&mut self) -> Option<Vec<u8>> {
        self.state.take()
    }

    fn keep(&mut self, state: Vec<u8>) {
        self.state = Some(state);
    }
}

fn town() -> Segments {
    Segments::new(fixtures::awkward(40, 700), false)
}

fn fit(arm: &str, segments: &Segments, share: f64, memory: &mut Memory) -> (Forecast, KeptNetwork) {
    let past = segments.before(Day(1400));
    let task = Task { share_of_epochs: share, ..Task::new(past, Cadence::Daily, &INSTANCES) };
    let mut fit = Arm::parse(arm).unwrap().build().unwrap().fit(&task, memory).unwrap();
    ((fit.forecast)(past).unwrap(), fit.networks.remove(0).take())
}

#[test]
fn a_fit_that_pauses_or_is_recalled_gives_the_same_bits() {
    let town = town();
    for arm in ARMS {
        let (forecast, kept) = fit(arm, &town, 1.0, &mut Memory::default());
        assert!(!kept.curve.validation.is_empty(), "{arm}");

        let mut paused = Memory::default();
        assert!(fit(arm, &town, 0.25, &mut paused).1.curve.epochs() < kept.curve.epochs(), "{arm}");
        let mut resumed = Memory { state: paused.state, ..Memory::default() };
        assert!(fit(arm, &town, 1.0, &mut resumed) == (forecast.clone(), kept.clone()), "{arm}");
        assert_eq!(resumed.heard, kept.curve, "{arm}");

        let mut recalled = Memory { kept: Some(kept), ..Memory::default() };
        assert!(fit(arm, &town, 1.0, &mut recalled).0 == forecast, "{arm}");
        assert_eq!(recalled.heard.epochs(), 0, "{arm}");
    }
}

#[test]
fn patience_stops_after_the_best_epoch_and_keeps_it() {
    let town = town();
    let arm = "gat-gru:bias=base-rate,lr=0.03";
    let (forecast, kept) = fit(&format!("{arm},patience=10"), &town, 1.0, &mut Memory::default());
    let lowest = kept.curve.validation.iter().min_by(|a, b| a.1.loss.total_cmp(&b.1.loss)).unwrap();
    assert_eq!((kept.epoch, kept.curve.epochs()), (lowest.0, lowest.0 + 10));
    assert!(forecast == fit(&format!("{arm},epochs={}", kept.epoch), &town, 1.0, &mut Memory::default()).0);
}

#[test]
fn with_all_the_data_nothing_is_learned_from_the_validation_block() {
    let town = town();
    let from = Task::new(town.before(Day(1400)), Cadence::Daily, &INSTANCES).split.held_out_from;
    let mut moved = town.dataset.clone();
    for crash in moved.crashes.iter_mut().filter(|crash| crash.day >= from) {
        crash.link = 39 - crash.link;
    }
    let moved = Segments::new(moved, false);
    for arm in ["gat-gru:epochs=1,hidden=8,train=all", "sage:epochs=2,train=all", "road-gnn:epochs=2"] {
        let [before, after] =
            [&town, &moved].map(|segments| fit(arm, segments, 1.0, &mut Memory::default()).1);
        assert!(before.weights == after.weights, "{arm}");
        assert_ne!(before.curve.validation, after.curve.validation, "{arm}");
    }
}
