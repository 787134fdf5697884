//! `import`, `datasets`, `export` and `simulate`.

use std::path::Path;

use anyhow::Result;

use super::args::{ImportArgs, LayoutArgs};
use super::output::{print, print_list, say};
use crate::core::dataset::Segments;
use crate::core::experiment::{self, Preset};
use crate::core::names::check_name;
use crate::core::present::{Format, Sheet, dataset_sheet};
use crate::core::store::Workspace;
use crate::core::{import, simulate};

pub fn import(workspace: &Workspace, args: ImportArgs, format: Format) -> Result<()> {
    let ImportArgs {
        name,
        roads,
        crashes,
        casualties,
        max_snap,
        from,
        to,
        layer,
        roads_crs,
        crashes_crs,
        date_order,
        columns,
    } = args;
    check_name("dataset", &name)?;
    let max_snap = Some(max_snap);
    let options = import::Options {
        roads,
        crashes,
        casualties,
        max_snap,
        from,
        to,
        layer,
        roads_crs,
        crashes_crs,
        date_order,
        columns,
    };
    let (imported, replaces) = (import::import(&options)?, workspace.dataset_names().contains(&name));
    workspace.save_dataset(&name, &imported)?;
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
    let mut lines = entry.report.lines();
    if !entry.report.rejected.is_empty() {
        lines.push(("rejects".to_owned(), workspace.rejects_file(name).display().to_string()));
    }
    print(&entry, vec![Sheet::of_lines(name, lines)], format)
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
