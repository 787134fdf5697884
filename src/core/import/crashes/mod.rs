//! Crash tables, from their rows to crashes on links.

mod casualties;
mod days;
mod placement;
mod repeats;

use anyhow::{Context, Result};

pub use self::placement::{Placed, place};
use super::Options;
use super::layouts::Field;
use super::sheet::{Hints, Sheet, has_place};
use crate::core::dataset::{Casualties, Day, Recorded};

pub struct CrashFile {
    pub sheet: Sheet,
    pub days: Vec<Option<Day>>,
    pub casualties: Vec<Casualties>,
    pub recorded: Recorded,
}

fn names_its_link(fields: &[Field]) -> bool {
    fields.contains(&Field::Link) || fields.contains(&Field::From) && fields.contains(&Field::To)
}

fn is_enough(fields: &[Field]) -> bool {
    let has_date = fields.contains(&Field::Date) || days::PARTS.iter().all(|field| fields.contains(field));
    let is_monthly = days::PARTS[..2].iter().all(|field| fields.contains(field));
    (has_date || is_monthly) && (has_place(fields) || names_its_link(fields))
}

pub fn read(options: &Options) -> Result<Vec<CrashFile>> {
    let hints =
        Hints { columns: &options.columns, layer: options.layer.as_deref(), sheet: options.sheet.as_deref() };
    let mut sheets = Sheet::read_all(&options.crashes, "crashes", hints, is_enough, has_a_day)?;
    // Of two rows for one crash the first is kept, and the final record should be.
    sheets.sort_by_key(|sheet| (sheet.name.to_lowercase().contains("provisional"), sheet.name.clone()));
    let file = |mut sheet: Sheet| {
        let (days, months_only) = days::read(&mut sheet, options)
            .with_context(|| format!("cannot read crashes from {}", sheet.name))?;
        let (casualties, recorded) = casualties::from_crash_columns(&mut sheet);
        Ok(CrashFile { sheet, days, casualties, recorded: Recorded { months_only, ..recorded } })
    };
    sheets.into_iter().map(file).collect()
}

/// With only a year and a month by name, a full date may yet be found among the other columns.
fn has_a_day(fields: &[Field]) -> bool {
    is_enough(fields) && (fields.contains(&Field::Date) || fields.contains(&Field::Day))
}
