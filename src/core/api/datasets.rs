//! Files in, and windows out.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use crate::core::dataset::Segments;
use crate::core::experiment::{self, Catalogue, Preset};
use crate::core::import::{self, ImportOptions, Progress};
use crate::core::names::check_name;
use crate::core::store::{DatasetEntry, Workspace};

/// Puts crashes on a road network, and stores the result. A dataset of that name is replaced.
pub fn import(
    workspace: &Workspace,
    name: &str,
    options: &ImportOptions,
    progress: &Progress,
) -> Result<DatasetEntry> {
    check_name("dataset", name)?;
    workspace.save_dataset(name, &import::import(options, progress)?)
}

/// Which windows to export. They mean what they do in a [`Request`](experiment::Request).
#[derive(Clone, Debug, Default)]
pub struct ExportOptions {
    pub preset: Option<String>,
    pub windows: Option<usize>,
    pub monthly: bool,
    pub twins: bool,
}

/// What an export wrote.
#[derive(Clone, Debug, Serialize)]
pub struct Exported {
    pub folder: PathBuf,
    pub segments: usize,
    pub folds: usize,
    pub periods: usize,
}

/// Writes a dataset's windows, graph and features as Parquet, for an outside model.
pub fn export(
    workspace: &Workspace,
    dataset: &str,
    options: &ExportOptions,
    folder: &Path,
) -> Result<Exported> {
    let facts = workspace.facts(dataset)?;
    let protocol = Preset::named(options.preset.as_deref())?.protocol(options.monthly || facts.months_only);
    let folds = facts.folds(protocol, options.windows, true)?;
    let segments = Segments::new(workspace.load_dataset(&facts.hash)?, options.twins);
    let size = experiment::export(folder, &segments, protocol.cadence, &folds)?;
    Ok(Exported {
        folder: folder.to_owned(),
        segments: segments.all.len(),
        folds: size.folds,
        periods: size.periods,
    })
}
