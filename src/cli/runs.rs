//! Starting, following and stopping runs.

use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Value, json};

use super::args::{ExecutionArgs, RunArgs, WindowArgs};
use super::output::{Format, print_list, print_output, say, say_left_out};
use crate::core::api::{self, AnalysisOptions, Changes, Evidence, Place};
use crate::core::experiment::Request;
use crate::core::present::{DisplayTable, Output, View, plan_lines, run_table, search_tables, shown_if};
use crate::core::store::{Listing, Run, RunState, Status, Watcher, Workspace};

/// `base` has what the command itself says.
pub fn start(workspace: &Workspace, args: RunArgs, base: Request, format: Format) -> Result<()> {
    let RunArgs {
        spec,
        windows: WindowArgs { preset, windows, monthly, twins },
        datasets,
        arms,
        seeds,
        name,
        execution,
    } = args;
    let from_file =
        spec.map(|path| Request::read(&path, &workspace.dataset_names())).transpose()?.unwrap_or_default();
    let slurm = execution.slurm_options();
    let ExecutionArgs { device, workers, wait: should_wait, .. } = execution;
    let request = Request {
        name,
        preset,
        datasets,
        arms,
        seeds,
        windows,
        twins,
        monthly,
        device,
        workers,
        slurm,
        ..base
    }
    .over(from_file);
    let plan = api::plan(workspace, &request)?;
    say_notes(&plan.notes);
    let run = plan.start(workspace)?;
    if !should_wait {
        say(format!("started; watch it with `roadrisk`, or `roadrisk wait {}`", run.name));
    }
    finish(run, should_wait, format)
}

pub fn resume(
    workspace: &Workspace,
    name: &str,
    seeds: Option<usize>,
    is_local: bool,
    execution: ExecutionArgs,
    format: Format,
) -> Result<()> {
    if workspace.repair_spec(name)? {
        say("note: its damaged spec was put back from a copy");
    }
    let mut run = workspace.run(name)?;
    let place = if is_local { Some(Place::ThisHost) } else { execution.slurm_options().map(Place::Slurm) };
    let changes = Changes { seeds, device: execution.device, workers: execution.workers, place };
    say_notes(&api::resume(workspace, &mut run, changes)?);
    finish(run, execution.wait, format)
}

fn say_notes(notes: &[String]) {
    for note in notes {
        say(format!("note: {note}"));
    }
}

pub fn demo(workspace: &Workspace, format: Format) -> Result<()> {
    let plan = api::plan_demo(workspace)?;
    say_notes(&plan.notes);
    let mut run = plan.start(workspace)?;
    say(format!("run {}: training on a simulated town", run.name));
    wait(&mut run)?;
    let mut evidence = Evidence::of(vec![run])?;
    let question = evidence.question(&AnalysisOptions::default())?;
    print_output(&evidence.analyse(View::PAIRED, &question)?, format)
}

/// Shows the run, after it has ended if `should_wait`.
pub fn finish(mut run: Run, should_wait: bool, format: Format) -> Result<()> {
    if should_wait {
        wait(&mut run)?;
    }
    show(&run, format)
}

fn wait(run: &mut Run) -> Result<()> {
    let name = run.name.clone();
    let bar = ProgressBar::new(1000)
        .with_style(ProgressStyle::with_template("{bar:30} {percent}%  {msg}  {eta} left")?);
    let mut tenths_said = 0;
    let Status { state, cells_done, cells } =
        api::wait(run, |Status { cells_done, cells, .. }, progress| {
            bar.set_position((1000.0 * progress) as u64);
            bar.set_message(format!("{cells_done}/{cells} cells"));
            let tenths = (10.0 * progress) as usize;
            if bar.is_hidden() && tenths > tenths_said {
                tenths_said = tenths;
                say(format!("{name}: {tenths}0%, {cells_done} of {cells} cells"));
            }
        })?;
    bar.finish_and_clear();
    ensure!(state != RunState::Removed, "run `{name}` has been removed");
    let problems = run.problems(state);
    let cause = shown_if(!problems.is_empty(), format!(": {}", problems.join("; ")));
    ensure!(
        state == RunState::Done,
        "run `{0}` is {state}, with {cells_done} of {cells} cells done{cause}; see `roadrisk logs {0}` and `roadrisk resume {0}`",
        run.name
    );
    Ok(())
}

fn record(Run { name, spec, .. }: &Run, Status { state, cells_done, cells }: Status) -> Value {
    json!({
        "name": name, "state": state, "cells_done": cells_done, "cells": cells, "created": spec.created, "preset": spec.preset,
        "datasets": spec.datasets.iter().map(|dataset| &dataset.name).collect::<Vec<_>>(),
        "arms": spec.arms.iter().map(|arm| &arm.name).collect::<Vec<_>>(),
        "seeds": spec.seeds, "twins": spec.twins, "device": spec.device,
        "crashes": spec.datasets.iter().map(|dataset| &dataset.crashes).collect::<Vec<_>>(),
        "passes": spec.cells.iter().map(|&cell| spec.passes(cell)).sum::<usize>(),
    })
}

pub fn show(run: &Run, format: Format) -> Result<()> {
    let status = run.status();
    let mut lines = vec![(
        "state".to_owned(),
        format!("{}, {} of {} cells done", status.state, status.cells_done, status.cells),
    )];
    let problems = run.problems(status.state);
    lines.extend(problems.iter().map(|problem| ("problem".to_owned(), problem.clone())));
    lines.extend(plan_lines(&run.spec));
    let mut record = record(run, status);
    let packages = Vec::from_iter(run.python_packages());
    if !packages.is_empty() {
        lines.push(("packages".to_owned(), packages.join(", ")));
        record["packages"] = json!(packages);
    }
    record["problems"] = json!(problems);
    let evidence = Evidence::of(vec![run.clone()])?;
    record["versions"] = json!(Vec::from_iter(evidence.scores.versions().keys()));
    let mut tables = vec![DisplayTable::of_lines(&run.name, lines)];
    if !run.spec.searches.is_empty() {
        let (trials, of_searches) = search_tables(&run.spec, &run.results());
        record["trials"] = json!(trials);
        tables.extend(of_searches);
    }
    let mut output = Output::new(record, tables)?;
    if ![Format::Json, Format::Csv].contains(&format) {
        let Output { tables, charts, .. } = evidence.overview();
        output.tables.extend(tables);
        output.charts = charts;
    }
    print_output(&output, format)
}

pub fn list(workspace: &Workspace, format: Format) -> Result<()> {
    let Listing { readable: runs, problems } = workspace.runs();
    say_left_out(&problems);
    for run in &runs {
        run.start_listening();
    }
    let runs: Vec<(Run, Status)> = runs.into_iter().map(Run::with_status).collect();
    if runs.is_empty() && problems.is_empty() {
        say("there are no runs yet; start one with `roadrisk run`");
    }
    let records: Vec<Value> = runs.iter().map(|(run, status)| record(run, *status)).collect();
    print_list(&["name", "state", "cells_done", "cells"], records, vec![run_table(&runs)], format)
}

pub fn cancel(run: &Run, format: Format) -> Result<()> {
    api::cancel(run)?;
    show(run, format)
}

pub fn logs(run: Run, format: Format) -> Result<()> {
    let lines = Watcher::new(run).poll()?;
    let rows = lines.iter().map(|line| {
        let time =
            line.time.map(|time| time.with_timezone(&chrono::Local).format("%Y-%m-%d %H:%M:%S").to_string());
        (time.unwrap_or_default(), line.text.clone())
    });
    print_list(
        &["time", "is_error", "text"],
        &lines,
        vec![DisplayTable::of_lines("", rows.collect())],
        format,
    )
}
