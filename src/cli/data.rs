//! `import`, `datasets`, `export` and `simulate`.

use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};

use super::args::{ImportArgs, LayoutArgs};
use super::output::{print, print_list, say};
use crate::core::dataset::Segments;
use crate::core::experiment::{self, Preset};
use crate::core::names::check_name;
use crate::core::present::{Format, Sheet, dataset_sheet, report_lines, tally_sheets};
use crate::core::store::Workspace;
use crate::core::{import, simulate};

pub fn import(workspace: &Workspace, ImportArgs { name, options }: ImportArgs, format: Format) -> Result<()> {
    check_name("dataset", &name)?;
    let (replaces, progress) = (workspace.dataset_names().contains(&name), import::Progress::default());
    let bar = ProgressBar::new(1000).with_style(ProgressStyle::with_template("{bar:30} {percent}%  {msg}")?);
    let (finished, wait) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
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
        workspace.save_dataset(&name, &import::import(&options, progress)?)
    })?;
    if replaces {
        say(format!("replaced dataset `{name}`; earlier runs keep the data they were made with"));
    }
    datasets(workspace, Some(&name), format)
}

pub fn datasets(workspace: &Workspace, name: Option<&str>, format: Format) -> Result<()> {
    let Some(name) = name else {
        let entries = workspace.datasets()?;
        if entries.is_empty() {
            say("there are no datasets yet; add one with `roadrisk import`, or try `roadrisk demo`");
        }
        return print_list(&["name"], &entries, vec![dataset_sheet(&entries)], format);
    };
    let entry = workspace.dataset(name)?;
    let mut lines = report_lines(&entry.report);
    if !entry.report.rejected.is_empty() {
        lines.push(("rejects".to_owned(), workspace.rejects_file(name).display().to_string()));
    }
    print(&entry, [vec![Sheet::of_lines(name, lines)], tally_sheets(&entry.report)].concat(), format)
}

pub fn export(
    workspace: &Workspace,
    name: &str,
    folder: &Path,
    layout: &LayoutArgs,
    format: Format,
) -> Result<()> {
    let facts = workspace.dataset(name)?.facts();
    let walk = Preset::named(layout.preset.as_deref())?.walk(layout.monthly || facts.months_only);
    let (folds, segments) = (
        facts.folds(walk, layout.windows, true)?,
        Segments::new(workspace.load_dataset(&facts.hash)?, layout.twins),
    );
    let periods = experiment::export(folder, &segments, walk.cadence, &folds)?;
    let record = serde_json::json!({ "folder": folder, "segments": segments.all.len(), "folds": folds.len(), "periods": periods });
    let lines = [
        ("wrote", folder.display().to_string()),
        ("segments", segments.all.len().to_string()),
        ("periods", periods.to_string()),
    ];
    print(
        record,
        vec![Sheet::of_lines(name, lines.map(|(label, text)| (label.to_owned(), text)).to_vec())],
        format,
    )
}

pub fn simulate(folder: &Path, links: usize, years: usize, seed: u64, format: Format) -> Result<()> {
    let town = simulate::simulate(folder, links, years, seed)?;
    let mut lines =
        vec![("links".to_owned(), town.links.to_string()), ("crashes".to_owned(), town.crashes.to_string())];
    lines.extend(town.files.map(|file| ("wrote".to_owned(), folder.join(file).display().to_string())));
    print(&town, vec![Sheet::of_lines("A simulated town", lines)], format)
}
