//! `scores`, `compare`, `analyse` and `leaderboard`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;

use super::output::{Format, print_list, print_output, say, stream_list};
use crate::core::analysis::{ScoreRow, Scores};
use crate::core::api::{self, AnalysisOptions, Evidence};
use crate::core::metrics::Direction;
use crate::core::present::{FileFormat, Output, View, counted, score_table};
use crate::core::store::{Destination, Run, Workspace};

#[derive(Args)]
pub struct QuestionArgs {
    /// One run or several, or a file in the layout of `roadrisk scores --format csv`
    #[arg(value_name = "RUN|SCORES.csv", required = true)]
    pub sources: Vec<String>,
    /// The baseline [default: the first arm]
    #[arg(long, value_name = "ARM")]
    pub against: Option<String>,
    /// Compare only this arm or grid with it. May be repeated [default: every arm]
    #[arg(long = "arm", value_name = "ARM")]
    pub arms: Vec<String>,
    /// Any that `scores` prints, or a hit rate at any cut-off, as acchr@2.5 or acchr@10km [default: acchr@20]
    #[arg(long)]
    pub metric: Option<String>,
    /// Which values are better, for a metric of your own in a file of scores
    #[arg(long, requires = "metric")]
    pub better: Option<Direction>,
    /// Differences within this count as equivalent; 0.01 is one point of a hit rate [default: the metric's own]
    #[arg(long)]
    pub margin: Option<f64>,
    #[command(flatten)]
    pub out: OutArgs,
}

#[derive(Args)]
pub struct OutArgs {
    /// Write it instead: charts as .pdf, .svg or .png, tables as .tex or .md, records as .csv or .json
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Replace that file even if roadrisk did not write it
    #[arg(long, requires = "out")]
    force: bool,
}

impl OutArgs {
    /// Call it before the work, so that a refusal comes first.
    pub fn destination(&self, workspace: &Workspace) -> Result<Option<Destination>> {
        let Some(path) = self.out.clone() else { return Ok(None) };
        FileFormat::of(&path)?;
        let destination = Destination { path, force: self.force };
        workspace.check_destination(&destination).map(|()| Some(destination))
    }

    /// Prints it, if there is no file to write.
    pub fn give(&self, workspace: &Workspace, output: &Output, format: Format) -> Result<()> {
        let Some(destination) = self.destination(workspace)? else { return print_output(output, format) };
        api::save_output(workspace, output, &destination)?;
        say(format!("wrote {}", destination.path.display()));
        Ok(())
    }
}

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
    let QuestionArgs { sources, against, arms, metric, better, margin, out } = args;
    out.destination(workspace)?;
    let mut evidence = Evidence::load(workspace, &sources)?;
    for run in &evidence.runs {
        warn_if_provisional(run);
    }
    let question =
        evidence.question(&AnalysisOptions { against, arms, metric, direction: better, margin })?;
    let view = view.or(evidence.presets_view()).unwrap_or(View::SEEDS);
    out.give(workspace, &evidence.analyse(view, &question)?, format)
}

pub fn run_or_newest(workspace: &Workspace, name: Option<String>) -> Result<String> {
    let newest = || workspace.runs().readable.into_iter().next().map(|run| run.name);
    name.or_else(newest).context("there are no runs yet; start one with `roadrisk run`")
}
