//! The analyses of a run. The command line and the workbench both list these.

mod controls;
mod curve;
mod errors;
mod leaderboard;
mod lookback;
mod metrics;
mod options;
mod paired;
mod replication;
mod seeds;
mod summary;
mod training;
mod windows;

use anyhow::{Context, Result};

pub use self::errors::{GainTable, gain_tables, gains_output};
use super::Output;
use crate::core::analysis::{Question, Scores};
use crate::core::names::choose;
use crate::core::store::Run;

/// One analysis of a set of scores.
#[derive(Debug)]
pub struct View {
    pub name: &'static str,
    pub summary: &'static str,
    source: Source,
}

/// What a view is made from.
#[derive(Debug)]
enum Source {
    Scores(fn(&Scores, &Question) -> Result<Output>),
    /// The last of the runs, which may have no scores yet.
    Run(fn(&Chosen, &Question) -> Result<Output>),
}

/// A run, and what is asked about it.
struct Chosen<'a> {
    run: &'a Run,
    /// The places of its arms that have not been left out.
    arms: Vec<usize>,
    /// The name of the baseline, or of its first arm where the baseline is another run's.
    against: &'a str,
}

/// In the order in which they are offered.
pub const VIEWS: &[&View] = &[
    View::PAIRED,
    View::SEEDS,
    View::ERRORS,
    View::CURVE,
    &windows::VIEW,
    &summary::VIEW,
    View::LEADERBOARD,
    View::TRAINING,
    &options::VIEW,
    &metrics::VIEW,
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
    pub const TRAINING: &Self = &training::VIEW;
    pub const LEADERBOARD: &Self = &leaderboard::VIEW;

    pub fn named(name: &str) -> Result<&'static Self> {
        choose("view", name, VIEWS, |view| view.name)
    }

    /// `runs` are those that the scores are from, in order. A file of scores has none.
    pub fn output(&self, runs: &[Run], scores: &Scores, question: &Question) -> Result<Output> {
        match self.source {
            Source::Scores(output) => {
                question.check(scores)?;
                output(scores, question)
            }
            Source::Run(output) => {
                let run = runs.last().context("this view needs a run, and not a file of scores")?;
                let before = scores.arms().len().saturating_sub(run.spec.arms.len());
                let arms = scores.chosen_arms().filter_map(|arm| arm.place().checked_sub(before)).collect();
                let against = &run.spec.arms[question.against.place().saturating_sub(before)].name;
                output(&Chosen { run, arms, against }, question)
            }
        }
    }
}
