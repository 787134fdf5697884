//! What an import recognised, used and rejected.

use std::collections::BTreeMap;

use chrono::Datelike;
use serde::{Deserialize, Serialize};

use super::Reason;
use super::crashes::{CrashFile, Placed};
use super::layouts::Field;
use super::roads::Roads;
use crate::core::dataset::{Covariate, Coverage, Link, Recorded, Severity};
use crate::core::stats::quantile;

/// What a server's page of results often holds.
const PAGE_SIZES: [usize; 2] = [1000, 2000];

/// `rows` equals `crashes` plus the sum of `rejected`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub links: usize,
    pub junctions: usize,
    pub km: f64,
    /// Lines that were another's opposite direction, or its copy.
    pub lines_merged: usize,
    /// Features of the road file that held no line, or a fictitious one.
    pub lines_skipped: usize,
    pub rows: usize,
    pub crashes: usize,
    pub rejected: BTreeMap<Reason, usize>,
    pub by_year: BTreeMap<String, Tally>,
    /// By the worst injury.
    pub by_severity: BTreeMap<String, Tally>,
    /// Crashes in each month, from the first that is covered.
    pub by_month: Vec<usize>,
    pub median_snap_m: f64,
    pub p90_snap_m: f64,
    pub max_snap_m: f64,
    pub coverage: Coverage,
    pub recorded: Recorded,
    pub files: Vec<FileReport>,
    pub covariates: Vec<CovariateReport>,
    pub notes: Vec<String>,
}

/// How many crashes of one kind were kept, and how many left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub crashes: usize,
    pub rejected: usize,
}

/// How one file was read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileReport {
    pub name: String,
    /// The publisher's, if it was recognised.
    pub layout: Option<String>,
    /// The header that was read as each field.
    pub columns: BTreeMap<String, String>,
}

/// What one covariate covers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CovariateReport {
    pub name: String,
    /// The first and last; `None` for a snapshot.
    pub years: Option<(i32, i32)>,
    /// The links that have a value in some year.
    pub links: usize,
}

impl Report {
    pub(super) fn new(
        roads: &Roads,
        files: &[CrashFile],
        placed: &mut Placed,
        covariates: &[Covariate],
    ) -> Self {
        placed.snap_distances.sort_unstable_by(f64::total_cmp);
        let snap = |share| quantile(&placed.snap_distances, share).unwrap_or_default();
        let month = |day: crate::core::dataset::Day| 12 * day.year() + day.date().month0() as i32;
        let first_month = month(placed.coverage.period.first);
        let last_month = month(placed.coverage.period.last);
        let mut by_month = vec![0; (last_month - first_month + 1) as usize];
        let mut severities = BTreeMap::new();
        for crash in &placed.crashes {
            by_month[(month(crash.day) - first_month) as usize] += 1;
            *severities.entry(crash.casualties.worst()).or_default() += 1;
        }
        let mut years = BTreeMap::new();
        for (month, count) in (first_month..).zip(&by_month) {
            *years.entry(month / 12).or_default() += count;
        }
        let severity = |worst: Option<Severity>| {
            worst.filter(|_| placed.recorded.severity).map_or("unknown or none", Severity::name).to_owned()
        };
        let links = roads.network.link_count();
        let covariate = |one: &Covariate| CovariateReport {
            name: one.name.clone(),
            years: one.editions.first().and_then(|first| first.year.zip(one.editions.last()?.year)),
            links: (0..links)
                .filter(|&link| one.editions.iter().any(|edition| !edition.values[link].is_nan()))
                .count(),
        };
        Self {
            links,
            junctions: roads.network.junction_count(),
            km: roads.network.links().map(Link::length).sum::<f64>() / 1000.0,
            lines_merged: roads.merged,
            lines_skipped: roads.skipped,
            rows: placed.crashes.len() + placed.rejects.by_reason.values().sum::<usize>(),
            crashes: placed.crashes.len(),
            rejected: placed.rejects.by_reason.clone(),
            by_year: tallies(&years, &placed.rejects.by_year, |year| year.to_string()),
            by_severity: tallies(&severities, &placed.rejects.by_severity, severity),
            by_month,
            median_snap_m: snap(0.5),
            p90_snap_m: snap(0.9),
            max_snap_m: snap(1.0),
            coverage: placed.coverage.clone(),
            recorded: placed.recorded,
            files: files.iter().map(FileReport::new).collect(),
            covariates: covariates.iter().map(covariate).collect(),
            notes: files.iter().flat_map(warnings).chain(placed.notes.clone()).collect(),
        }
    }
}

fn tallies<K: Copy>(
    used: &BTreeMap<K, usize>,
    rejected: &BTreeMap<K, usize>,
    name: impl Fn(K) -> String,
) -> BTreeMap<String, Tally> {
    let mut tallies: BTreeMap<String, Tally> = BTreeMap::new();
    for (&key, count) in used {
        tallies.entry(name(key)).or_default().crashes += count;
    }
    for (&key, count) in rejected {
        tallies.entry(name(key)).or_default().rejected += count;
    }
    tallies
}

impl FileReport {
    fn new(CrashFile { source, .. }: &CrashFile) -> Self {
        let columns = source
            .table
            .headers()
            .filter(|(field, _)| *field < Field::CasualtySeverity)
            .map(|(field, header)| (field.name(), header.to_owned()));
        Self {
            name: source.name.clone(),
            layout: (!source.layout.is_usual()).then(|| source.layout.name.clone()),
            columns: columns.collect(),
        }
    }
}

fn warnings(CrashFile { source, .. }: &CrashFile) -> impl Iterator<Item = String> {
    let warnings = [
        (
            PAGE_SIZES.contains(&source.table.rows),
            "has a round number of rows; check that the server did not cut the download short",
        ),
        (
            source.name.to_lowercase().contains("provisional"),
            "is provisional; where a final file has the same crash, that one is used",
        ),
        (source.table.has(&[Field::Count]), "holds counts; a row with a count of n is reported as n rows"),
    ];
    warnings.into_iter().filter(|(applies, _)| *applies).map(|(_, text)| format!("{} {text}", source.name))
}
