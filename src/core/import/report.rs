//! What an import recognised, used and rejected.

use std::collections::BTreeMap;

use anyhow::Result;
use chrono::Datelike;
use petgraph::unionfind::UnionFind;
use serde::{Deserialize, Serialize};

use super::crashes::Placed;
use super::layout::{Layout, Role};
use super::opening::Account;
use super::origin::InputFile;
use super::roads::Roads;
use super::{FileView, Reason};
use crate::core::dataset::{Covariate, Coverage, Link, Network, Recorded, Severity};
use crate::core::stats::quantile;

/// With less of its length than this in one piece, a network's lines probably do not meet as they should.
const WELL_CONNECTED: f64 = 0.9;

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
    /// Lines that are not for motor traffic, by their class.
    #[serde(default)]
    pub lines_left_out: BTreeMap<String, usize>,
    /// This and the last three are missing from the datasets of 0.1.0.
    pub connectivity: Option<Connectivity>,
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
    #[serde(default)]
    pub command: String,
    #[serde(default)]
    pub inputs: Vec<InputFile>,
    /// As TOML.
    #[serde(default)]
    pub layout: String,
}

/// How a network hangs together.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Connectivity {
    pub pieces: usize,
    /// Of the length.
    pub share_in_largest: f64,
}

impl Connectivity {
    fn of(network: &Network) -> Self {
        let mut pieces = UnionFind::<u32>::new(network.junction_count());
        for link in 0..network.link_count() {
            let [from, to] = network.ends(link);
            pieces.union(from, to);
        }
        let mut lengths: BTreeMap<u32, f64> = BTreeMap::new();
        for (index, link) in network.links().enumerate() {
            *lengths.entry(pieces.find_mut(network.ends(index)[0])).or_default() += link.length();
        }
        let largest = lengths.values().copied().fold(0.0, f64::max);
        Self {
            pieces: lengths.len(),
            share_in_largest: largest / lengths.values().sum::<f64>().max(f64::MIN_POSITIVE),
        }
    }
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
        placed: &mut Placed,
        covariates: &[Covariate],
        account: &Account,
    ) -> Result<Self> {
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
        let connectivity = Connectivity::of(&roads.network);
        let mut notes = account.notes.clone();
        if connectivity.share_in_largest < WELL_CONNECTED {
            notes.push(
                "the network is in pieces; lines meet only where they share a vertex or a node id".to_owned(),
            );
        }
        let tables =
            account.files.iter().filter(|file| matches!(file.role, Role::Crashes | Role::Casualties));
        Ok(Self {
            links,
            lines_left_out: roads.left_out.clone(),
            connectivity: Some(connectivity),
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
            files: tables.map(FileReport::new).collect(),
            covariates: covariates.iter().map(covariate).collect(),
            notes,
            command: String::new(),
            inputs: Vec::new(),
            layout: Layout::of_files(&account.files).to_toml()?,
        })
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
    fn new(FileView { reading, .. }: &FileView) -> Self {
        let used = reading.columns.iter().filter(|(_, headers)| !headers.0.is_empty());
        Self {
            name: reading.file.clone().unwrap_or_default(),
            layout: reading.publisher.clone().filter(|name| !name.is_empty()),
            columns: used.map(|(field, headers)| (field.name(), headers.0.join(" + "))).collect(),
        }
    }
}
