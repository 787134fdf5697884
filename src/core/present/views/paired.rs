//! Each arm against the baseline.

use anyhow::{Result, ensure};

use super::View;
use crate::core::analysis::{Question, Scores, compare};
use crate::core::present::{Output, comparison_table};

pub const VIEW: View =
    View { name: "paired", summary: "each arm against the baseline, as `compare` gives it", output };

fn output(scores: &Scores, question: &Question) -> Result<Output> {
    let rows = compare(scores, question)?;
    ensure!(
        !rows.is_empty(),
        "no other arm has {} scores to compare with `{}`",
        question.metric,
        scores.label(question.against)
    );
    Output::new(&rows, rows.chunk_by(|a, b| a.scope == b.scope).map(comparison_table).collect())
}
