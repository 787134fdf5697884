//! The analyses of a run. The command line and the workbench both list these.

mod controls;
mod curve;
mod lookback;
mod metrics;
mod replication;
mod seeds;

use anyhow::{Result, ensure};

use super::{Page, comparison_sheet};
use crate::core::analysis::{Question, Scores, compare};
use crate::core::names::unknown;

pub struct View {
    pub name: &'static str,
    pub summary: &'static str,
    page: fn(&Scores, Question) -> Result<Page>,
}

pub const VIEWS: &[View] = &[
    View { name: "paired", summary: "each arm against the baseline, as `compare` gives it", page: paired },
    View { name: "seeds", summary: "spread, failure rate and sign changes between seeds", page: seeds::page },
    View { name: "metrics", summary: "errors, classification and conformal intervals", page: metrics::page },
    View { name: "curve", summary: "the hit rate at every cut-off", page: curve::page },
    View {
        name: "lookback",
        summary: "the count by lookback, and which each arm is worth",
        page: lookback::page,
    },
    View {
        name: "replication",
        summary: "each effect by area, against the seed-noise band",
        page: replication::page,
    },
    View { name: "controls", summary: "chance levels, crash counts and holidays", page: controls::page },
];

impl View {
    pub fn named(name: &str) -> Result<&'static Self> {
        VIEWS
            .iter()
            .find(|view| view.name == name)
            .ok_or_else(|| unknown("view", name, VIEWS.iter().map(|view| view.name)))
    }

    pub fn page(&self, scores: &Scores, question: Question) -> Result<Page> {
        question.check(scores)?;
        (self.page)(scores, question)
    }
}

fn paired(scores: &Scores, question: Question) -> Result<Page> {
    let rows = compare(scores, question)?;
    ensure!(
        !rows.is_empty(),
        "no other arm has {} scores to compare with `{}`",
        question.metric,
        question.against
    );
    Page::new(&rows, rows.chunk_by(|a, b| a.dataset == b.dataset).map(comparison_sheet).collect())
}
