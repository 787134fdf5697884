//! Users' files in; a dataset and an account of every row out.

mod casualties;
mod columns;
mod crashes;
mod placement;
mod report;
mod roads;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

pub use columns::ColumnChoice;
pub use report::{Reason, Reject, Report};

use super::dataset::{Dataset, Day};
use super::reading::DateOrder;

pub const DEFAULT_MAX_SNAP: f64 = 50.0;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub roads: PathBuf,
    pub crashes: Vec<PathBuf>,
    pub casualties: Vec<PathBuf>,
    /// Metres; [`DEFAULT_MAX_SNAP`] if unset.
    pub max_snap: Option<f64>,
    pub from: Option<Day>,
    pub to: Option<Day>,
    pub layer: Option<String>,
    pub roads_crs: Option<String>,
    pub crashes_crs: Option<String>,
    pub date_order: Option<DateOrder>,
    pub columns: Vec<ColumnChoice>,
}

impl Options {
    fn max_snap(&self) -> f64 {
        self.max_snap.unwrap_or(DEFAULT_MAX_SNAP)
    }
}

#[derive(Debug)]
pub struct Imported {
    pub dataset: Dataset,
    pub report: Report,
    pub rejects: Vec<Reject>,
}

pub fn import(options: &Options) -> Result<Imported> {
    ensure!(
        options.max_snap() > 0.0 && options.max_snap().is_finite(),
        "--max-snap must be a positive number of metres"
    );
    ensure!(!options.crashes.is_empty(), "name at least one file of crashes");
    if let (Some(from), Some(to)) = (options.from, options.to) {
        ensure!(from <= to, "--from {from} is after --to {to}");
    }
    let (roads, files) = rayon::join(
        || {
            roads::read(options)
                .with_context(|| format!("cannot read roads from {}", options.roads.display()))
        },
        || options.crashes.iter().map(|path| crashes::read(path, options)).collect::<Result<Vec<_>>>(),
    );
    let (roads, files) = (roads?, files?);
    let mut placed = placement::place(&roads, &files, options)?;
    let recorded = match options.casualties.is_empty() {
        true => crashes::recorded_by_all(&files),
        false => casualties::join(&mut placed.crashes, &options.casualties)?,
    };
    let report = Report::new(&roads, &files, &placed, recorded);
    let mut crashes = placed.crashes;
    // A total order, so that the order of rows and files leaves no trace.
    crashes.sort_by(|a, b| {
        let by_key =
            (a.day, a.link, a.casualties, &a.source_id).cmp(&(b.day, b.link, b.casualties, &b.source_id));
        by_key.then(a.position.x.total_cmp(&b.position.x)).then(a.position.y.total_cmp(&b.position.y))
    });
    let dataset = Dataset {
        network: roads.network,
        crashes,
        coverage: placed.coverage,
        recorded,
        covariates: Vec::new(),
    };
    Ok(Imported { dataset, report, rejects: placed.rejects })
}
