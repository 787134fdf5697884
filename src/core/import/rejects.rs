//! The rows that were not used, and why.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::crashes::CrashFile;
use super::layouts::Field;
use crate::core::dataset::Severity;
use crate::core::writing::escape_formula;

/// Why a row was left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    BadDate,
    OutsidePeriod,
    BadCount,
    NoLocation,
    NoSuchLink,
    OutsideBoundary,
    TooFar,
    Duplicate,
    Filtered,
}

impl Reason {
    pub fn describe(self) -> &'static str {
        match self {
            Self::BadDate => "no readable date",
            Self::OutsidePeriod => "outside the period",
            Self::BadCount => "no readable count",
            Self::NoLocation => "no location",
            Self::NoSuchLink => "on no known link",
            Self::OutsideBoundary => "outside the boundary",
            Self::TooFar => "too far from a road",
            Self::Duplicate => "duplicate",
            Self::Filtered => "of another severity or road user",
        }
    }
}

/// The rows that were left out, counted and listed.
pub struct Rejects {
    pub by_reason: BTreeMap<Reason, usize>,
    pub by_year: BTreeMap<i32, usize>,
    /// By the worst injury, where the crash table gives it.
    pub by_severity: BTreeMap<Option<Severity>, usize>,
    first_date: Option<String>,
    lines: csv::Writer<Vec<u8>>,
}

impl Default for Rejects {
    fn default() -> Self {
        let lines = csv::Writer::from_writer(b"file,row,reason,id,date,x,y\n".to_vec());
        Self {
            by_reason: BTreeMap::new(),
            by_year: BTreeMap::new(),
            by_severity: BTreeMap::new(),
            first_date: None,
            lines,
        }
    }
}

impl Rejects {
    /// The row, which stands for `count` crashes, is listed with its values as written. Rows are
    /// numbered from 1 below the header, without empty ones.
    pub(super) fn add(&mut self, file: &CrashFile, row: usize, reason: Reason, count: usize) -> Result<()> {
        if count == 0 {
            return Ok(());
        }
        *self.by_reason.entry(reason).or_default() += count;
        *self.by_severity.entry(file.casualties[row].worst()).or_default() += count;
        if let Some(day) = file.days[row] {
            *self.by_year.entry(day.year()).or_default() += count;
        }
        let text = |fields: &[Field]| {
            escape_formula(
                fields.iter().find_map(|&field| file.source.table.get(field, row)).unwrap_or_default(),
            )
        };
        let x = text(&[Field::Longitude, Field::X, Field::From, Field::Link]);
        let y = text(&[Field::Latitude, Field::Y, Field::To]);
        let (x, y) = file
            .source
            .point(None, row)
            .map_or((x, y), |point| (point.x.to_string().into(), point.y.to_string().into()));
        let date = text(&[Field::Date, Field::Year]);
        self.first_date.get_or_insert_with(|| date.to_string());
        Ok(self.lines.serialize((
            escape_formula(&file.source.name),
            row + 1,
            reason,
            text(&[Field::Id]),
            date,
            x,
            y,
        ))?)
    }

    pub fn into_csv(self) -> Result<Vec<u8>> {
        Ok(self.lines.into_inner()?)
    }

    /// The advice when no row was placed.
    pub(super) fn why_all(&self, max_snap: f64) -> String {
        let has = |reasons: &[Reason]| reasons.iter().any(|reason| self.by_reason.contains_key(reason));
        let advice = if has(&[Reason::TooFar, Reason::OutsideBoundary]) {
            format!(
                "no crash lies within {max_snap} m of the network; check that the files are of the same place, or give the crashes' coordinate system with --crashes-crs"
            )
        } else if has(&[Reason::NoLocation]) {
            "no row has coordinates that can be read; if a spreadsheet has ruined them, name other columns with --column x=HEADER --column y=HEADER, and if they are not degrees, give --crashes-crs".to_owned()
        } else if has(&[Reason::NoSuchLink, Reason::BadCount]) {
            "no row has a count for a link of the network; check that the ids are the road file's".to_owned()
        } else if has(&[Reason::OutsidePeriod]) {
            "no crash falls between --from and --to".to_owned()
        } else if let Some(first) = &self.first_date {
            format!(
                "no date could be read; the first is `{first}`, and 2019-12-31 is one spelling that works"
            )
        } else {
            return "the crash files have no rows".to_owned();
        };
        let counts: Vec<String> =
            self.by_reason.iter().map(|(reason, count)| format!("{}: {count}", reason.describe())).collect();
        format!("{advice} ({})", counts.join(", "))
    }
}
