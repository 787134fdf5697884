//! How far an import has got, for another thread to show.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[derive(Clone, Copy)]
pub enum Stage {
    Roads,
    Crashes,
    Snapping,
    Covariates,
    Saving,
}

/// In the order of [`Stage`], each with about how much of the time has passed when it begins.
const STAGES: [(&str, f64); 6] = [
    ("reading roads", 0.0),
    ("reading crashes", 0.3),
    ("snapping crashes", 0.4),
    ("adding covariates", 0.8),
    ("saving", 0.85),
    ("", 1.0),
];

#[derive(Default)]
pub struct Progress {
    stage: AtomicUsize,
    done: AtomicUsize,
    total: AtomicUsize,
}

impl Progress {
    pub(super) fn begin(&self, stage: Stage, total: usize) {
        self.done.store(0, Relaxed);
        self.total.store(total, Relaxed);
        self.stage.store(stage as usize, Relaxed);
    }

    pub(super) fn advance(&self, by: usize) {
        self.done.fetch_add(by, Relaxed);
    }

    /// What is being done, and the share of the whole that is over.
    pub fn now(&self) -> (&'static str, f64) {
        let (stage, within) = (
            self.stage.load(Relaxed),
            self.done.load(Relaxed) as f64 / self.total.load(Relaxed).max(1) as f64,
        );
        let ((name, from), (_, to)) = (STAGES[stage], STAGES[stage + 1]);
        (name, from + (to - from) * within.min(1.0))
    }
}
