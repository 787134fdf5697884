//! `import`, `datasets`, `export` and `simulate`.

use std::io::{IsTerminal, Write};
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};

use super::output::{Format, print, print_list, say, say_left_out};
use super::run_args::WindowArgs;
use crate::core::api::{self, ExportOptions};
use crate::core::import::{DryRun, ImportOptions, Layout, Progress};
use crate::core::present::{DisplayTable, dataset_table, outcome_lines, report_lines, tally_tables};
use crate::core::store::{Listing, Workspace};
use crate::core::writing::printable;

fn with_progress_bar<T>(work: impl FnOnce(&Progress) -> T) -> Result<T> {
    let progress = Progress::default();
    let bar = ProgressBar::new(1000).with_style(ProgressStyle::with_template("{bar:30} {percent}%  {msg}")?);
    let (finished, wait) = mpsc::channel::<()>();
    Ok(std::thread::scope(|scope| {
        let progress = &progress;
        scope.spawn(move || {
            while wait.recv_timeout(Duration::from_millis(100)) == Err(mpsc::RecvTimeoutError::Timeout) {
                let (stage, share) = progress.now();
                bar.set_position((1000.0 * share) as u64);
                bar.set_message(stage);
            }
            bar.finish_and_clear();
        });
        let _stop_the_bar_on_return = finished;
        work(progress)
    }))
}

/// If the import would stop, prints what was decided before that, and then fails.
pub fn dry_run(options: &ImportOptions, format: Format) -> Result<()> {
    let DryRun { files, outcome } = with_progress_bar(|progress| api::dry_run(options, progress))?;
    if format == Format::Json {
        return print(outcome?, Vec::new(), format);
    }
    let mut text = String::new();
    for (label, line) in outcome.iter().flat_map(outcome_lines) {
        text += &format!("# {label}: {}\n", printable(&line));
    }
    text += &format!("\n{}", Layout::of_files(&files).to_toml()?);
    if std::io::stdout().is_terminal() {
        text = text.lines().map(|line| printable(line) + "\n").collect();
    }
    std::io::stdout().write_all(text.trim_start().as_bytes())?;
    outcome.map(drop)
}

pub fn import(workspace: &Workspace, name: &str, options: &ImportOptions, format: Format) -> Result<()> {
    let replaces = workspace.dataset_names().iter().any(|known| known == name);
    with_progress_bar(|progress| api::import(workspace, name, options, progress))??;
    if replaces {
        say(format!("replaced dataset `{name}`; earlier runs keep the data they were made with"));
    }
    show(workspace, Some(name), format)
}

pub fn show(workspace: &Workspace, name: Option<&str>, format: Format) -> Result<()> {
    let Some(name) = name else {
        let Listing { readable: entries, problems } = workspace.datasets();
        say_left_out(&problems);
        if entries.is_empty() && problems.is_empty() {
            say("there are no datasets yet; add one with `roadrisk import`, or try `roadrisk demo`");
        }
        return print_list(&["name"], &entries, vec![dataset_table(&entries)], format);
    };
    let entry = workspace.dataset(name)?;
    let mut lines = report_lines(&entry.report);
    if !entry.report.rejected.is_empty() {
        lines.push(("rejects".to_owned(), workspace.rejects_file(name).display().to_string()));
    }
    print(&entry, [vec![DisplayTable::of_lines(name, lines)], tally_tables(&entry.report)].concat(), format)
}

pub fn export(
    workspace: &Workspace,
    name: &str,
    folder: &Path,
    args: WindowArgs,
    format: Format,
) -> Result<()> {
    let WindowArgs { preset, windows, monthly, twins } = args;
    let record = api::export(workspace, name, &ExportOptions { preset, windows, monthly, twins }, folder)?;
    let lines = [
        ("wrote", folder.display().to_string()),
        ("segments", record.segments.to_string()),
        ("folds", record.folds.to_string()),
        ("periods", record.periods.to_string()),
    ];
    print(
        record,
        vec![DisplayTable::of_lines(name, lines.map(|(label, text)| (label.to_owned(), text)).to_vec())],
        format,
    )
}

pub fn simulate(folder: &Path, links: usize, years: usize, seed: u64, format: Format) -> Result<()> {
    let town = api::simulate(folder, links, years, seed)?;
    let mut lines =
        vec![("links".to_owned(), town.links.to_string()), ("crashes".to_owned(), town.crashes.to_string())];
    lines.extend(town.files.map(|file| ("wrote".to_owned(), folder.join(file).display().to_string())));
    print(&town, vec![DisplayTable::of_lines("A simulated town", lines)], format)
}
