//! `scores`, `compare` and `analyse`.

use anyhow::Result;

use super::args::QuestionArgs;
use super::output::{Format, print_list, print_output, say};
use crate::core::analysis::{ScoreRow, Scores};
use crate::core::api::{AnalysisOptions, Evidence};
use crate::core::present::{View, score_table};
use crate::core::store::{Run, Workspace};

fn warn_if_provisional(run: &Run) {
    let done = run.finished_cells().len();
    let cells = run.spec.cells.len();
    if done < cells {
        say(format!("provisional: {done} of {cells} cells of {} have results", run.name));
    }
}

pub fn scores(run: &Run, format: Format) -> Result<()> {
    warn_if_provisional(run);
    let scores = Scores::of_cells(run.with(&run.results()?));
    match format {
        Format::Csv | Format::Json => print_list(&ScoreRow::COLUMNS, scores.rows(), Vec::new(), format),
        Format::Table | Format::Markdown | Format::Latex => {
            print_list(&[], (), vec![score_table(&scores)], format)
        }
    }
}

/// With no `view`, the one that goes with the first run's preset.
pub fn analyse(workspace: &Workspace, args: QuestionArgs, view: Option<&View>, format: Format) -> Result<()> {
    let QuestionArgs { sources, against, metric, better, margin } = args;
    let mut evidence = Evidence::load(workspace, &sources)?;
    for run in &evidence.runs {
        warn_if_provisional(run);
    }
    let question = evidence.question(&AnalysisOptions { against, metric, direction: better, margin })?;
    let view = view.or(evidence.presets_view()).unwrap_or(View::SEEDS);
    print_output(&evidence.analyse(view, &question)?, format)
}
