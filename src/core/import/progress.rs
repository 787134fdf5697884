//! How far an import has got, for another thread to show.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A part of an import.
#[derive(Clone, Copy, Default)]
pub enum Stage {
    #[default]
    Roads,
    Crashes,
    Snapping,
    Covariates,
    Saving,
}

impl Stage {
    fn description(self) -> &'static str {
        match self {
            Self::Roads => "reading roads",
            Self::Crashes => "reading crashes",
            Self::Snapping => "snapping crashes",
            Self::Covariates => "adding covariates",
            Self::Saving => "saving",
        }
    }

    /// About how much of an import's time has passed when the stage begins and ends.
    fn share_of_time(self) -> Range<f64> {
        match self {
            Self::Roads => 0.0..0.3,
            Self::Crashes => 0.3..0.4,
            Self::Snapping => 0.4..0.8,
            Self::Covariates => 0.8..0.85,
            Self::Saving => 0.85..1.0,
        }
    }
}

/// An import writes to it, and whoever waits reads it.
#[derive(Default)]
pub struct Progress(Mutex<Position>);

#[derive(Default)]
struct Position {
    stage: Stage,
    done: usize,
    total: usize,
}

impl Progress {
    fn position(&self) -> MutexGuard<'_, Position> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn begin(&self, stage: Stage, total: usize) {
        *self.position() = Position { stage, done: 0, total };
    }

    pub(super) fn advance(&self, by: usize) {
        self.position().done += by;
    }

    /// What is being done, and the share of the whole that is over.
    pub fn now(&self) -> (&'static str, f64) {
        let position = self.position();
        let within = position.done as f64 / position.total.max(1) as f64;
        let Range { start, end } = position.stage.share_of_time();
        (position.stage.description(), start + (end - start) * within.min(1.0))
    }
}
