//! `scores` and `compare`.

use std::path::Path;

use anyhow::{Result, ensure};

use super::args::CompareArgs;
use super::output::{Format, say};
use crate::core::analysis::{self, Question, Scores};
use crate::core::experiment::CellResult;
use crate::core::present::{comparison_sheet, score_sheet};
use crate::core::store::{Run, Workspace};

fn results_so_far(run: &Run) -> Result<Vec<Option<CellResult>>> {
    let results = run.results()?;
    let done = results.iter().flatten().count();
    if done < results.len() {
        say(format!("provisional: {done} of {} cells have results", results.len()));
    }
    Ok(results)
}

pub fn scores(run: &Run, format: Format) -> Result<()> {
    let scores = Scores::of_run(&run.spec, &results_so_far(run)?);
    format.print_columns(&Scores::COLUMNS, scores.rows().collect::<Vec<_>>(), || vec![score_sheet(&scores)])
}

pub fn compare(workspace: &Workspace, args: &CompareArgs, format: Format) -> Result<()> {
    let path = Path::new(&args.source);
    let looks_like_a_file =
        path.is_file() || args.source.contains('/') || args.source.to_lowercase().ends_with(".csv");
    let scores = if looks_like_a_file && !workspace.has_run(&args.source) {
        Scores::read(path)?
    } else {
        let run = workspace.run(&args.source)?;
        Scores::of_complete_windows(&run.spec, &results_so_far(&run)?)
    };
    print_comparison(
        &scores,
        Question { against: &args.against, metric: &args.metric, margin: args.margin },
        format,
    )
}

pub fn print_comparison(scores: &Scores, question: Question, format: Format) -> Result<()> {
    let rows = analysis::compare(scores, question)?;
    ensure!(
        !rows.is_empty(),
        "no other arm has {} scores to compare with `{}`",
        question.metric,
        question.against
    );
    format.print(&rows, || rows.chunk_by(|a, b| a.dataset == b.dataset).map(comparison_sheet).collect())
}
