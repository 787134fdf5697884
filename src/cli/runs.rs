//! Starting, following and stopping runs.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Value, json};

use super::args::RunArgs;
use super::output::{Format, say};
use super::results::print_comparison;
use crate::core::analysis::{DEFAULT_MARGIN, Question, Scores};
use crate::core::experiment::{MAIN_METRIC, Request};
use crate::core::jobs;
use crate::core::present::{Sheet, plan_lines, run_sheet, seed_sheet};
use crate::core::store::{Run, State, Status, Watcher, Workspace};

const SHORTEST_POLL: Duration = Duration::from_millis(10);
const LONGEST_POLL: Duration = Duration::from_millis(500);

pub fn start(workspace: &Workspace, args: RunArgs, format: Format) -> Result<()> {
    let RunArgs { spec, preset, datasets, arms, seeds, windows, twins, name, device, execution } = args;
    let from_file = spec.as_deref().map(Request::read).transpose()?.unwrap_or_default();
    let request =
        Request { name, preset, datasets, arms, seeds, windows, twins, device, workers: execution.workers }
            .over(from_file);
    let plan = jobs::plan(workspace, &request)?;
    plan.notes.iter().for_each(|note| say(format!("note: {note}")));
    let run = plan.start(workspace)?;
    if !execution.wait {
        say(format!("started; watch it with `roadrisk`, or `roadrisk wait {}`", run.name));
    }
    finish(&run, execution.wait, format)
}

pub fn demo(workspace: &Workspace, format: Format) -> Result<()> {
    let run = jobs::start_demo(workspace)?;
    say(format!("run {}: training on a simulated town", run.name));
    wait(&run)?;
    let question = Question { against: &run.spec.arms[0].name, metric: MAIN_METRIC, margin: DEFAULT_MARGIN };
    print_comparison(&Scores::of_run(&run.spec, &run.results()?), question, format)
}

/// Shows the run, after it has ended if `should_wait`.
pub fn finish(run: &Run, should_wait: bool, format: Format) -> Result<()> {
    if should_wait {
        wait(run)?;
    }
    show(run, format)
}

fn wait(run: &Run) -> Result<()> {
    let bar = ProgressBar::new(1000)
        .with_style(ProgressStyle::with_template("{bar:30} {percent}%  {msg}  {eta} left")?);
    let (mut watcher, started, mut tenths_said) = (Watcher::new(run.clone()), Instant::now(), 0);
    loop {
        watcher.poll()?;
        let (Status { state, cells_done, cells }, progress) = (watcher.status, watcher.progress());
        if !state.is_active() {
            bar.finish_and_clear();
            return ended(run, watcher.status);
        }
        bar.set_position((1000.0 * progress) as u64);
        bar.set_message(format!("{cells_done}/{cells} cells"));
        if bar.is_hidden() && (10.0 * progress) as usize > tenths_said {
            tenths_said = (10.0 * progress) as usize;
            say(format!("{}: {}0%, {cells_done} of {cells} cells", run.name, tenths_said));
        }
        std::thread::sleep((started.elapsed() / 50).clamp(SHORTEST_POLL, LONGEST_POLL));
    }
}

fn ended(run: &Run, Status { state, cells_done, cells }: Status) -> Result<()> {
    if state != State::Done {
        let cause = run.errors().first().map_or(String::new(), |(_, error)| format!(" ({error})"));
        bail!(
            "run `{0}` is {state}, with {cells_done} of {cells} cells done{cause}; see `roadrisk logs {0}` and `roadrisk resume {0}`",
            run.name
        );
    }
    Ok(())
}

fn record(Run { name, spec, .. }: &Run, Status { state, cells_done, cells }: Status) -> Value {
    json!({
        "name": name, "state": state, "cells_done": cells_done, "cells": cells, "created": spec.created, "preset": spec.preset,
        "datasets": spec.areas.iter().map(|area| &area.name).collect::<Vec<_>>(),
        "arms": spec.arms.iter().map(|arm| &arm.name).collect::<Vec<_>>(),
        "seeds": spec.seeds, "twins": spec.twins, "device": spec.device,
        "passes": spec.cells.iter().map(|&cell| spec.passes(cell)).sum::<usize>(),
    })
}

pub fn show(run: &Run, format: Format) -> Result<()> {
    let (status, scores) = (run.status(), Scores::of_complete_windows(&run.spec, &run.results()?));
    format.print(record(run, status), || {
        let mut lines = vec![(
            "state".to_owned(),
            format!("{}, {} of {} cells done", status.state, status.cells_done, status.cells),
        )];
        lines.extend(plan_lines(&run.spec));
        let seeds = Some(seed_sheet(&scores, MAIN_METRIC)).filter(|sheet| !sheet.rows.is_empty());
        [Sheet::of_lines(&run.name, lines)].into_iter().chain(seeds).collect()
    })
}

pub fn list(workspace: &Workspace, format: Format) -> Result<()> {
    let runs: Vec<(Run, Status)> = workspace.runs()?.into_iter().map(Run::with_status).collect();
    if runs.is_empty() {
        say("there are no runs yet; start one with `roadrisk run`");
    }
    let records: Vec<Value> = runs.iter().map(|(run, status)| record(run, *status)).collect();
    format.print_columns(&["name", "state", "cells_done", "cells"], records, || vec![run_sheet(&runs)])
}

pub fn cancel(run: &Run, format: Format) -> Result<()> {
    run.cancel()?;
    show(run, format)
}

pub fn logs(run: Run, format: Format) -> Result<()> {
    let lines = Watcher::new(run).poll()?;
    let rows = lines.iter().map(|line| {
        let time =
            line.time.map(|time| time.with_timezone(&chrono::Local).format("%Y-%m-%d %H:%M:%S").to_string());
        (time.unwrap_or_default(), line.text.clone())
    });
    format.print_columns(&["time", "is_error", "text"], &lines, || vec![Sheet::of_lines("", rows.collect())])
}
