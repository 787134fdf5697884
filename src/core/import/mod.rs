//! Users' files in; a dataset and an account of every row out.

mod covariates;
mod crashes;
mod injuries;
mod known;
mod layout;
mod opening;
mod options;
mod origin;
mod place;
mod progress;
mod rejects;
mod report;
mod roads;
mod source;

use anyhow::{Result, ensure};
use rayon::prelude::*;

pub use layout::{ColumnChoice, Layout, Reading, Role, Setting};
pub use options::ImportOptions;
pub use progress::{Progress, Stage};
pub use rejects::Reason;
pub use report::{Report, Tally};
pub use source::FileView;

use self::opening::Account;
use super::dataset::Dataset;

/// A dataset that is ready to save, with the account of its import.
pub struct Imported {
    pub dataset: Dataset,
    pub report: Report,
    /// As CSV.
    pub rejects: Vec<u8>,
}

/// How an import would read its files, as far as that could be decided, and what would come of it.
pub struct DryRun {
    pub files: Vec<FileView>,
    pub outcome: Result<Report>,
}

pub fn import(options: &ImportOptions, progress: &Progress) -> Result<Imported> {
    run(options, progress, &mut Account::default())
}

pub fn dry_run(options: &ImportOptions, progress: &Progress) -> DryRun {
    let mut account = Account::default();
    let outcome = run(options, progress, &mut account).map(|imported| imported.report);
    account.files.sort_by_key(|file| file.role);
    DryRun { files: account.files, outcome }
}

fn run(options: &ImportOptions, progress: &Progress, account: &mut Account) -> Result<Imported> {
    ensure!(
        options.max_snap > 0.0 && options.max_snap.is_finite(),
        "--max-snap must be a positive number of metres"
    );
    if let (Some(from), Some(to)) = (options.from, options.to) {
        ensure!(from <= to, "--from {from} is after --to {to}");
    }
    ensure!(
        options.layout.casualties.is_empty() || !options.casualties.is_empty(),
        "the layout has a casualty table; give its file with --casualties"
    );
    let read_roads = || {
        let roads = roads::read(options, account);
        progress.begin(Stage::Crashes, 1);
        (roads, origin::input_files(options))
    };
    let has_crashes = !options.crashes.is_empty();
    ensure!(has_crashes || options.casualties.is_empty(), "--casualties needs --crashes");
    let open_crashes = || has_crashes.then(|| opening::open(Role::Crashes, options, None));
    let ((roads, inputs), tables) = rayon::join(read_roads, open_crashes);
    let roads = roads?;
    let mut placed = match tables {
        Some(tables) => crashes::place(tables?, &roads, options, progress, account)?,
        None => crashes::Placed::nothing(),
    };
    progress.begin(Stage::Covariates, 1);
    let covariates = covariates::read(&roads, options, account)?;
    let report = Report {
        command: options.command.clone(),
        inputs,
        ..Report::new(&roads, &mut placed, &covariates, account)?
    };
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
        rejects: rejects.csv,
    })
}
