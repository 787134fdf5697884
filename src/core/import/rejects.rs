//! The rows that were not used, and why.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::crashes::CrashFile;
use super::layout::Field;
use crate::core::dataset::Severity;
use crate::core::reading::Column;
use crate::core::writing::escape_formula;

/// Why a row was left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    BadDate,
    FutureDate,
    StrayDate,
    ThinRecords,
    OutsidePeriod,
    BadCount,
    NoLocation,
    DefaultPoint,
    NoSuchLink,
    OutsideBoundary,
    TooFar,
    /// Another of its people or vehicles.
    SameCrash,
    Duplicate,
    Filtered,
}

impl Reason {
    pub fn describe(self) -> &'static str {
        match self {
            Self::BadDate => "no readable date",
            Self::FutureDate => "dated in the future",
            Self::StrayDate => "dated far from all the others",
            Self::ThinRecords => "in a stretch of incomplete records",
            Self::DefaultPoint => "at a geocoder's default point",
            Self::SameCrash => "folded into another row of the same crash",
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
#[derive(Default)]
pub struct Rejects {
    pub by_reason: BTreeMap<Reason, usize>,
    /// This and the next are of crashes, so a crash's further rows are in neither.
    pub by_year: BTreeMap<i32, usize>,
    /// By the worst injury, where the crash table gives it.
    pub by_severity: BTreeMap<Option<Severity>, usize>,
    /// Each row with its values as written. Rows are numbered from 1 below the header, without empty ones.
    pub csv: Vec<u8>,
    first_date: Option<String>,
}

impl Rejects {
    pub(super) fn of(files: &[CrashFile]) -> Result<Self> {
        let mut rejects = Self::default();
        let mut lines = csv::Writer::from_writer(b"file,row,reason,id,date,x,y\n".to_vec());
        for CrashFile { source, rows } in files {
            let first_of = |fields: [Field; 2]| fields.into_iter().find_map(|field| source.column(field));
            let [ids, dates] = [source.column(Field::Id), first_of([Field::Date, Field::Year])];
            let link_columns = [first_of([Field::Link, Field::From]), source.column(Field::To)];
            for (index, row) in rows.all.iter().enumerate().filter(|(_, row)| row.count > 0) {
                let Some(reason) = row.rejected else { continue };
                let count = row.count as usize;
                *rejects.by_reason.entry(reason).or_default() += count;
                if reason != Reason::SameCrash {
                    *rejects.by_severity.entry(row.hurt.casualties().worst()).or_default() += count;
                    if let Some(day) = row.day {
                        *rejects.by_year.entry(day.year()).or_default() += count;
                    }
                }
                let text = |column: Option<&Column>| {
                    column.and_then(|column| column.text(index)).unwrap_or_default().into_owned()
                };
                let [x, y] = rows
                    .locator
                    .as_ref()
                    .map_or_else(|| link_columns.map(text), |locator| locator.as_written(source, index));
                let cells = [text(ids), text(dates), x, y];
                rejects.first_date.get_or_insert_with(|| cells[1].clone());
                lines.serialize((
                    escape_formula(&source.name),
                    index + 1,
                    reason,
                    cells.each_ref().map(|cell| escape_formula(cell)),
                ))?;
            }
        }
        Ok(Self { csv: lines.into_inner()?, ..rejects })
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
        } else if has(&[Reason::DefaultPoint]) {
            "every crash is at one point, which looks like a geocoder's default".to_owned()
        } else if has(&[Reason::FutureDate]) {
            "every date is in the future".to_owned()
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
