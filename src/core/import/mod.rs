//! Users' files in; a dataset and an account of every row out.

mod covariates;
mod crashes;
mod layouts;
mod locator;
mod options;
mod progress;
mod rejects;
mod report;
mod roads;
mod source_table;

use anyhow::{Result, ensure};
use rayon::prelude::*;

pub use layouts::ColumnChoice;
pub use options::ImportOptions;
pub use progress::{Progress, Stage};
pub use rejects::Reason;
pub use report::{Report, Tally};

use super::dataset::Dataset;

/// A dataset that is ready to save, with the account of its import.
pub struct Imported {
    pub dataset: Dataset,
    pub report: Report,
    /// As CSV.
    pub rejects: Vec<u8>,
}

pub fn import(options: &ImportOptions, progress: &Progress) -> Result<Imported> {
    ensure!(
        options.max_snap > 0.0 && options.max_snap.is_finite(),
        "--max-snap must be a positive number of metres"
    );
    if let (Some(from), Some(to)) = (options.from, options.to) {
        ensure!(from <= to, "--from {from} is after --to {to}");
    }
    let roads_then_report = || roads::read(options).inspect(|_| progress.begin(Stage::Crashes, 1));
    let (roads, files) = rayon::join(roads_then_report, || crashes::read(options));
    let roads = roads?;
    let mut files = files?;
    progress.begin(Stage::Snapping, files.iter().map(|file| file.days.len()).sum());
    let mut placed = crashes::place(&roads, &mut files, options, progress)?;
    progress.begin(Stage::Covariates, 1);
    let covariates = covariates::read(&roads, options, &mut placed.notes)?;
    let report = Report::new(&roads, &files, &mut placed, &covariates);
    drop(files);
    progress.begin(Stage::Saving, 1);
    let crashes::Placed { mut crashes, coverage, recorded, rejects, .. } = placed;
    // A total order, so that the order of rows and files leaves no trace.
    crashes.par_sort_unstable_by(|a, b| {
        let by_key =
            (a.day, a.link, a.casualties, &a.source_id).cmp(&(b.day, b.link, b.casualties, &b.source_id));
        by_key.then_with(|| a.position.x.total_cmp(&b.position.x).then(a.position.y.total_cmp(&b.position.y)))
    });
    Ok(Imported {
        dataset: Dataset { network: roads.network, crashes, coverage, recorded, covariates },
        report,
        rejects: rejects.into_csv()?,
    })
}
