//! Starting, following and stopping runs.

use std::io::IsTerminal;

use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Value, json};

use super::output::{Format, print, print_list, print_output, say, say_left_out};
use super::run_args::{ExecutionArgs, RunArgs, WindowArgs};
use crate::core::api::{self, AnalysisOptions, Changes, Evidence, Place, Repeated};
use crate::core::experiment::Request;
use crate::core::present::{
    DisplayTable, Output, View, counted, effects_table, plan_lines, run_table, search_tables, shown_if,
};
use crate::core::progress::{Progress, option_effects};
use crate::core::store::{Listing, Overview, Run, RunFilter, RunOrder, RunState, Status, Watcher, Workspace};
use crate::tui::ring;

/// `base` has what the command itself says.
pub fn start(workspace: &Workspace, args: RunArgs, base: Request, format: Format) -> Result<()> {
    let RunArgs {
        spec,
        windows: WindowArgs { preset, windows, monthly, twins },
        datasets,
        arms,
        seeds,
        name,
        tags,
        note,
        execution,
    } = args;
    let from_file =
        spec.map(|path| Request::read(&path, &workspace.dataset_names())).transpose()?.unwrap_or_default();
    let should_wait = execution.wait;
    let request =
        Request { name, preset, datasets, arms, seeds, windows, twins, monthly, tags, note, ..base }
            .over(execution.request())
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
    arms: Vec<String>,
    is_local: bool,
    execution: ExecutionArgs,
    format: Format,
) -> Result<()> {
    if workspace.repair_spec(name)? {
        say("note: its damaged spec was put back from a copy");
    }
    let mut run = workspace.run(name)?;
    let place = if is_local { Some(Place::ThisHost) } else { execution.slurm_options().map(Place::Slurm) };
    let ExecutionArgs { device, workers, on_end, .. } = execution;
    let changes = Changes { seeds, arms, on_end, device, workers, place };
    say_notes(&api::resume(workspace, &mut run, changes)?);
    finish(run, execution.wait, format)
}

pub fn repeat(
    workspace: &Workspace,
    run: &Run,
    name: Option<String>,
    execution: &ExecutionArgs,
    format: Format,
) -> Result<()> {
    let request = Request { name, note: Some(format!("A repeat of {}.", run.name)), ..execution.request() };
    let plan = api::plan_repeat(workspace, run, &request)?;
    say_notes(&plan.notes);
    let mut repeat = plan.start(workspace)?;
    say(format!("run {} repeats {}", repeat.name, run.name));
    wait(&mut repeat)?;
    let repeated @ Repeated { cells, same } = api::compare_bits(run, &repeat);
    let line = ("the same bits".to_owned(), format!("in {same} of {}", counted(cells, "cell")));
    print(repeated, vec![DisplayTable::of_lines("", vec![line])], format)?;
    ensure!(
        same == cells,
        "some forecasts differ; `{0}` was made by roadrisk {1} on {2}, and `roadrisk compare {0} {3} --against ARM` says by how much",
        run.name,
        run.spec.program_version,
        run.spec.device,
        repeat.name
    );
    Ok(())
}

pub fn say_notes(notes: &[String]) {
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
    if std::io::stderr().is_terminal() {
        ring(&mut std::io::stderr(), &format!("{name} {state}"))?;
    }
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

fn record(Overview { run: Run { name, spec, .. }, status, remarks, best }: &Overview) -> Value {
    let Status { state, cells_done, cells } = status;
    json!({
        "name": name, "state": state, "cells_done": cells_done, "cells": cells, "created": spec.created, "preset": spec.preset,
        "datasets": spec.datasets.iter().map(|dataset| &dataset.name).collect::<Vec<_>>(),
        "arms": spec.arms.iter().map(|arm| &arm.name).collect::<Vec<_>>(),
        "seeds": spec.seeds, "twins": spec.twins, "device": spec.device,
        "crashes": spec.datasets.iter().map(|dataset| &dataset.crashes).collect::<Vec<_>>(),
        "passes": spec.cells.iter().map(|&cell| spec.passes(cell)).sum::<usize>(),
        "validation": best, "tags": remarks.tags, "note": remarks.note,
    })
}

pub fn show(run: &Run, format: Format) -> Result<()> {
    let overview = Overview::of(run.clone()).with_best();
    let status = overview.status;
    let mut lines = vec![(
        "state".to_owned(),
        format!("{}, {} of {} cells done", status.state, status.cells_done, status.cells),
    )];
    let problems = run.problems(status.state);
    lines.extend(problems.iter().map(|problem| ("problem".to_owned(), problem.clone())));
    let remarks = [("tags", overview.remarks.written_tags()), ("note", overview.remarks.note.clone())];
    lines.extend(
        remarks
            .map(|(label, text)| (label.to_owned(), text))
            .into_iter()
            .filter(|(_, text)| !text.is_empty()),
    );
    lines.extend(plan_lines(&run.spec));
    let command = run.spec.request().command();
    let mut record = record(&overview);
    record["command"] = json!(command);
    lines.push(("command".to_owned(), command));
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
        let mut watcher = Watcher::new(run.clone());
        watcher.poll()?;
        let (trials, of_searches) = search_tables(&watcher.run.spec, &watcher.results);
        record["trials"] = json!(trials);
        tables.extend(of_searches);
        tables.extend(
            Some(effects_table(&option_effects(&Progress::of(&watcher))))
                .filter(|table| !table.rows.is_empty()),
        );
    }
    let mut output = Output::new(record, tables)?;
    if ![Format::Json, Format::Csv].contains(&format) {
        let Output { tables, charts, .. } = evidence.overview();
        output.tables.extend(tables);
        output.charts = charts;
    }
    print_output(&output, format)
}

pub fn list(workspace: &Workspace, filter: &RunFilter, order: RunOrder, format: Format) -> Result<()> {
    let Listing { readable: runs, problems } = api::list_runs(workspace, filter, order)?;
    say_left_out(&problems);
    if runs.is_empty() && !filter.text.is_empty() {
        say(format!("no run matches `{}`", filter.text));
    } else if runs.is_empty() && problems.is_empty() {
        say("there are no runs yet; start one with `roadrisk run`");
    }
    print_overviews(&runs, format)
}

fn print_overviews(runs: &[Overview], format: Format) -> Result<()> {
    let records: Vec<Value> = runs.iter().map(record).collect();
    print_list(&["name", "state", "cells_done", "cells"], records, vec![run_table(runs)], format)
}

pub fn cancel(runs: Vec<Run>, format: Format) -> Result<()> {
    runs.iter().try_for_each(api::cancel)?;
    match &runs[..] {
        [only] => show(only, format),
        _ => print_overviews(&Vec::from_iter(runs.into_iter().map(Overview::of)), format),
    }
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
