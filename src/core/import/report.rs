//! What an import recognised, used and rejected.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::columns::Field;
use super::crashes::CrashFile;
use super::placement::Placed;
use super::roads::Roads;
use crate::core::dataset::{Coverage, Link, Recorded};
use crate::core::stats::quantile;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    BadDate,
    OutsidePeriod,
    NoLocation,
    TooFar,
    Duplicate,
}

impl Reason {
    pub fn describe(self) -> &'static str {
        match self {
            Self::BadDate => "no readable date",
            Self::OutsidePeriod => "outside the period",
            Self::NoLocation => "no location",
            Self::TooFar => "too far from a road",
            Self::Duplicate => "duplicate",
        }
    }
}

/// A row that was not used, with its values as written.
#[derive(Clone, Debug, Serialize)]
pub struct Reject {
    pub file: String,
    /// Counted from 1 below the header, without empty rows.
    pub row: usize,
    pub reason: Reason,
    pub id: String,
    pub date: String,
    pub x: String,
    pub y: String,
}

impl Reject {
    pub const COLUMNS: [&str; 7] = ["file", "row", "reason", "id", "date", "x", "y"];

    pub(super) fn new(file: &CrashFile, row: usize, reason: Reason) -> Self {
        let text = |fields: [Field; 2]| {
            fields.iter().find_map(|&field| file.table.get(field, row)).unwrap_or_default().to_owned()
        };
        Self {
            file: file.name.clone(),
            row: row + 1,
            reason,
            id: file.id(row).to_owned(),
            date: text([Field::Date, Field::Year]),
            x: text([Field::Longitude, Field::X]),
            y: text([Field::Latitude, Field::Y]),
        }
    }
}

pub(super) fn tally(rejects: &[Reject]) -> BTreeMap<Reason, usize> {
    let mut counts = BTreeMap::new();
    for reject in rejects {
        *counts.entry(reject.reason).or_default() += 1;
    }
    counts
}

pub(super) fn describe(counts: &BTreeMap<Reason, usize>) -> String {
    counts
        .iter()
        .map(|(reason, count)| format!("{}: {count}", reason.describe()))
        .collect::<Vec<_>>()
        .join(", ")
}

/// `rows` equals `crashes` plus the sum of `rejected`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub links: usize,
    pub junctions: usize,
    pub km: f64,
    /// Lines that were another's opposite direction, or its copy.
    pub lines_merged: usize,
    /// Features of the road file that held no line.
    pub lines_skipped: usize,
    pub rows: usize,
    pub crashes: usize,
    pub rejected: BTreeMap<Reason, usize>,
    pub median_snap_m: f64,
    pub coverage: Coverage,
    pub recorded: Recorded,
    /// For each crash file, the header that was read as each field.
    pub columns: BTreeMap<String, BTreeMap<String, String>>,
}

impl Report {
    pub(super) fn new(roads: &Roads, files: &[CrashFile], placed: &Placed, recorded: Recorded) -> Self {
        let mut distances = placed.snap_distances.clone();
        distances.sort_unstable_by(f64::total_cmp);
        let headers = |file: &CrashFile| {
            let named =
                |field: &Field| Some((field.name().to_owned(), file.table.header(*field)?.to_owned()));
            (file.name.clone(), file.fields.iter().filter_map(named).collect())
        };
        Self {
            links: roads.network.link_count(),
            junctions: roads.network.junction_count(),
            km: roads.network.links().map(Link::length).sum::<f64>() / 1000.0,
            lines_merged: roads.merged,
            lines_skipped: roads.skipped,
            rows: files.iter().map(|file| file.table.rows).sum(),
            crashes: placed.crashes.len(),
            rejected: tally(&placed.rejects),
            median_snap_m: quantile(&distances, 0.5).unwrap_or_default(),
            coverage: placed.coverage.clone(),
            recorded,
            columns: files.iter().map(headers).collect(),
        }
    }

    /// The report as labelled lines, for people.
    pub fn lines(&self) -> Vec<(String, String)> {
        let casualties = match (self.recorded.severity, self.recorded.road_users) {
            (true, true) => "by severity and road user",
            (true, false) => "by severity",
            (false, true) => "by road user",
            (false, false) => "not recorded",
        };
        let mut lines = vec![
            ("links", format!("{} ({:.1} km)", self.links, self.km)),
            ("junctions", self.junctions.to_string()),
            (
                "road lines",
                format!("{} merged with another, {} skipped", self.lines_merged, self.lines_skipped),
            ),
            ("rows", self.rows.to_string()),
            ("crashes", format!("{} (median {:.1} m from a link)", self.crashes, self.median_snap_m)),
        ];
        lines.extend(
            self.rejected
                .iter()
                .map(|(reason, count)| ("rejected", format!("{count} {}", reason.describe()))),
        );
        lines.push(("covers", self.coverage.period.to_string()));
        lines.extend(self.coverage.gaps.iter().map(|gap| ("gap", gap.to_string())));
        lines.push(("casualties", casualties.to_owned()));
        for (file, headers) in &self.columns {
            lines.push((
                "columns",
                format!("{file}: {}", headers.values().cloned().collect::<Vec<_>>().join(", ")),
            ));
        }
        lines.into_iter().map(|(label, text)| (label.to_owned(), text)).collect()
    }
}
