//! `scores`, `compare` and `analyse`.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::args::QuestionArgs;
use super::output::{print_list, print_page, say};
use crate::core::analysis::{Question, Scores};
use crate::core::experiment::Preset;
use crate::core::present::{Format, View, score_sheet, settings_sheet};
use crate::core::store::{Run, Workspace, scores_of};

fn warn_if_provisional(run: &Run) {
    let (done, cells) = (run.finished_cells().len(), run.spec.cells.len());
    if done < cells {
        say(format!("provisional: {done} of {cells} cells of {} have results", run.name));
    }
}

pub fn scores(run: &Run, format: Format) -> Result<()> {
    warn_if_provisional(run);
    let scores = Scores::of_run(&run.spec, &run.results()?);
    print_list(&Scores::COLUMNS, scores.rows().collect::<Vec<_>>(), vec![score_sheet(&scores)], format)
}

/// With no `view`, the one that goes with the first run's preset.
pub fn analyse(workspace: &Workspace, args: &QuestionArgs, view: Option<&str>, format: Format) -> Result<()> {
    let is_file = |source: &&String| {
        !workspace.has_run(source)
            && (Path::new(source).is_file()
                || source.contains('/')
                || source.to_lowercase().ends_with(".csv"))
    };
    let (mut runs, file) = (Vec::new(), args.sources.iter().find(is_file));
    let mut scores = match file {
        Some(file) => {
            ensure!(
                args.sources.len() == 1,
                "a file of scores cannot be paired with anything else, since it does not say what data it is from"
            );
            Scores::read(Path::new(file))?
        }
        None => {
            runs = args.sources.iter().map(|name| workspace.run(name)).collect::<Result<_>>()?;
            runs.iter().for_each(warn_if_provisional);
            scores_of(&runs)?
        }
    };
    let metric = args.metric.to_lowercase();
    scores.derive(&metric);
    let against = match (&args.against, runs.first()) {
        // Across runs, a bare name is the first run's arm.
        (Some(name), Some(first)) if runs.len() > 1 && !scores.arms.contains(name) => {
            format!("{}/{name}", first.name)
        }
        (Some(name), _) => name.clone(),
        (None, _) => scores.arms.first().context("there are no scores")?.clone(),
    };
    let view = view.unwrap_or(Preset::named(runs.first().map(|run| run.spec.preset.as_str()))?.view);
    let mut page = View::named(view)?
        .page(&scores, Question { against: &against, metric: &metric, margin: args.margin })?;
    page.sheets.extend(settings_sheet(&runs));
    print_page(&page, format)
}
