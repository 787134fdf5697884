//! The analyses of a run. The command line and the workbench both list these.

mod controls;
mod curve;
mod errors;
mod lookback;
mod metrics;
mod paired;
mod replication;
mod seeds;

use anyhow::Result;

pub use self::errors::gains_output;
use super::Output;
use crate::core::analysis::{Question, Scores};
use crate::core::names::choose;

/// One analysis of a set of scores.
#[derive(Debug)]
pub struct View {
    pub name: &'static str,
    pub summary: &'static str,
    output: fn(&Scores, &Question) -> Result<Output>,
}

/// In the order in which they are offered.
pub const VIEWS: &[&View] = &[
    View::PAIRED,
    View::SEEDS,
    &metrics::VIEW,
    View::CURVE,
    View::ERRORS,
    &lookback::VIEW,
    &replication::VIEW,
    &controls::VIEW,
];

impl PartialEq for View {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl View {
    pub const PAIRED: &Self = &paired::VIEW;
    pub const SEEDS: &Self = &seeds::VIEW;
    pub const ERRORS: &Self = &errors::VIEW;
    pub const CURVE: &Self = &curve::VIEW;

    pub fn named(name: &str) -> Result<&'static Self> {
        choose("view", name, VIEWS, |view| view.name)
    }

    pub fn output(&self, scores: &Scores, question: &Question) -> Result<Output> {
        question.check(scores)?;
        (self.output)(scores, question)
    }
}
