//! `scores`, `compare` and `analyse`.

use anyhow::Result;

use super::args::QuestionArgs;
use super::output::{Format, print_list, print_output, say, stream_list};
use crate::core::analysis::{ScoreRow, Scores};
use crate::core::api::{AnalysisOptions, Evidence};
use crate::core::present::{View, counted, score_table};
use crate::core::store::{Run, Workspace};

pub fn warn_if_provisional(run: &Run) {
    let damaged = run.damaged_cells().len();
    if damaged > 0 {
        let name = &run.name;
        say(format!(
            "left out: {} of {name}; `roadrisk resume {name}` repairs that",
            counted(damaged, "damaged cell")
        ));
    }
    let done = run.finished_cells().len().saturating_sub(damaged);
    let cells = run.spec.cells.len();
    if done < cells {
        say(format!("provisional: {done} of {cells} cells of {} have results", run.name));
    }
}

pub fn scores(run: &Run, format: Format) -> Result<()> {
    warn_if_provisional(run);
    let scores = Scores::of_cells(run.with(&run.results()));
    match format {
        Format::Csv | Format::Json => stream_list(&ScoreRow::COLUMNS, scores.rows(), format),
        Format::Table | Format::Markdown | Format::Latex => {
            print_list(&[], (), vec![score_table(&scores)], format)
        }
    }
}

/// With no `view`, the one that goes with the first run's preset.
pub fn analyse(workspace: &Workspace, args: QuestionArgs, view: Option<&View>, format: Format) -> Result<()> {
    let QuestionArgs { sources, against, arms, metric, better, margin } = args;
    let mut evidence = Evidence::load(workspace, &sources)?;
    for run in &evidence.runs {
        warn_if_provisional(run);
    }
    let question =
        evidence.question(&AnalysisOptions { against, arms, metric, direction: better, margin })?;
    let view = view.or(evidence.presets_view()).unwrap_or(View::SEEDS);
    print_output(&evidence.analyse(view, &question)?, format)
}
