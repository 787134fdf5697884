//! Crash tables, from their rows to crashes on links. Each stage passes a row on, or gives it a reason.

mod casualties;
mod date_columns;
mod days;
mod default_points;
mod geocoding;
mod overlaps;
mod period;
mod rows;
mod same_crash;
mod time_zone;

use anyhow::{Context, Result, ensure};

pub use self::rows::{CrashFile, Row};
use super::opening::{Account, Opened};
use super::rejects::{Reason, Rejects};
use super::roads::Roads;
use super::{ImportOptions, Progress};
use crate::core::dataset::{Casualties, Coverage, Crash, Recorded, Severity};

const MOST_CRASHES: usize = 50_000_000;
/// With more than this share of the injury crashes ungraded, the serious ones are not known.
const FEW_UNGRADED: f64 = 0.1;

/// The crashes that found a link, and an account of the rest.
pub struct Placed {
    pub crashes: Vec<Crash>,
    pub snap_distances: Vec<f64>,
    pub rejects: Rejects,
    pub coverage: Coverage,
    pub recorded: Recorded,
}

impl Placed {
    /// For a town that has roads and no records.
    pub fn nothing() -> Self {
        Self {
            crashes: Vec::new(),
            snap_distances: Vec::new(),
            rejects: Rejects::default(),
            coverage: Coverage::nothing_before(crate::core::dataset::Day(0)),
            recorded: Recorded::default(),
        }
    }
}

pub fn place(
    tables: Opened,
    roads: &Roads,
    options: &ImportOptions,
    progress: &Progress,
    account: &mut Account,
) -> Result<Placed> {
    let read = tables.read_each(account, |source| rows::read(source, roads, options, progress))?;
    let mut files: Vec<CrashFile> =
        read.into_iter().map(|(source, rows)| CrashFile { source, rows }).collect();
    ensure!(
        kept(&files).map(|row| row.count as usize).sum::<usize>() <= MOST_CRASHES,
        "that is more than the limit of {MOST_CRASHES} crashes"
    );
    let mut recorded = recorded_by_all(&files, &mut account.notes);
    overlaps::reject_repeats(&mut files, recorded.finest_cadence(), &mut account.notes);
    let coverage = period::settle(&mut files, options, recorded.finest_cadence(), &mut account.notes);
    let coverage = coverage.with_context(|| {
        Rejects::of(&files).map_or_else(|error| error.to_string(), |all| all.why_all(options.max_snap))
    })?;
    let mut has_doubts = files.iter().any(|file| file.rows.has_doubts);
    if !options.casualties.is_empty() {
        has_doubts |= casualties::join(&mut files, &mut recorded, options, account)?;
    }
    recorded.ungraded = recorded.severity && (recorded.ungraded || is_mostly_ungraded(&files));
    account.notes.extend(geocoding::change_between_years(&files, roads));
    filter(&mut files, options, recorded, has_doubts)?;

    let mut crashes = Vec::new();
    let mut snap_distances = Vec::new();
    for file in &files {
        for (index, row) in file.rows.all.iter().enumerate().filter(|(_, row)| row.is_kept()) {
            let (Some(day), Some(position), Some(nearest)) = (row.day, row.position, row.nearest) else {
                continue;
            };
            let crash = Crash {
                day: recorded.finest_cadence().step(day, 0).first,
                link: nearest.line,
                position,
                casualties: recorded.only_known(row.hurt.casualties()),
                source_id: file.id(index).unwrap_or_default().into_owned(),
            };
            crashes.extend(std::iter::repeat_n(crash, row.count as usize));
            snap_distances.extend(std::iter::repeat_n(nearest.distance, row.count as usize));
        }
    }
    Ok(Placed { crashes, snap_distances, rejects: Rejects::of(&files)?, coverage, recorded })
}

fn kept(files: &[CrashFile]) -> impl Iterator<Item = &Row> {
    files.iter().flat_map(|file| &file.rows.all).filter(|row| row.is_kept())
}

fn kept_mut(files: &mut [CrashFile]) -> impl Iterator<Item = &mut Row> {
    files.iter_mut().flat_map(|file| &mut file.rows.all).filter(|row| row.is_kept())
}

/// What only some files record would read as zero in the others, so it is not used.
fn recorded_by_all(files: &[CrashFile], notes: &mut Vec<String>) -> Recorded {
    let mut all_have = |what: &str, has: fn(Recorded) -> bool| {
        let lacking = files.iter().find(|file| !has(file.rows.recorded));
        if let Some(file) = lacking.filter(|_| files.iter().any(|file| has(file.rows.recorded))) {
            notes.push(format!(
                "{} has no {what}, so those of the other files are not used",
                file.source.name
            ));
        }
        lacking.is_none()
    };
    Recorded {
        severity: all_have("severities", |recorded| recorded.severity),
        road_users: all_have("road users", |recorded| recorded.road_users),
        months_only: !all_have("days of the month", |recorded| !recorded.months_only),
        ungraded: files.iter().any(|file| file.rows.recorded.ungraded),
    }
}

fn is_mostly_ungraded(files: &[CrashFile]) -> bool {
    let worst = || kept(files).filter_map(|row| row.hurt.casualties().worst());
    worst().filter(|&worst| worst == Severity::Ungraded).count() as f64
        > FEW_UNGRADED * worst().count() as f64
}

fn filter(
    files: &mut [CrashFile],
    options: &ImportOptions,
    recorded: Recorded,
    has_doubts: bool,
) -> Result<()> {
    let ImportOptions { severity, road_user: users, .. } = options;
    let mut severities = severity.clone();
    if !severities.is_empty() {
        ensure!(
            recorded.severity,
            "--severity needs a severity column that is understood, or --casualties; --dry-run shows what was"
        );
        ensure!(
            !has_doubts,
            "--severity needs every severity to be understood; --dry-run lists those that are not"
        );
        let [serious, slight] =
            [Severity::Serious, Severity::Slight].map(|grade| severities.contains(&grade));
        ensure!(
            serious == slight || !recorded.ungraded,
            "these records do not tell serious injuries from slight ones; ask --severity for both or neither"
        );
        severities.extend((serious && slight).then_some(Severity::Ungraded));
    }
    ensure!(
        users.is_empty() || recorded.road_users,
        "--road-user needs columns of pedestrians and cyclists, in the crashes or in --casualties"
    );
    let is_wanted = |casualties: Casualties| {
        let has_severity =
            severities.is_empty() || casualties.worst().is_some_and(|worst| severities.contains(&worst));
        has_severity && (users.is_empty() || users.iter().any(|&user| casualties.include(user)))
    };
    for row in kept_mut(files).filter(|row| !is_wanted(row.hurt.casualties())) {
        row.rejected = Some(Reason::Filtered);
    }
    ensure!(kept(files).next().is_some(), "no crash on the network has that severity and road user");
    Ok(())
}
