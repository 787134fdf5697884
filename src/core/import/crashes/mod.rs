//! Crash tables, from their rows to crashes on links.

mod casualties;
mod days;
mod placement;
mod repeats;
mod snapping;

use anyhow::{Context, Result};

pub use self::placement::{Placed, place};
use super::ImportOptions;
use super::layouts::Field;
use super::source_table::{Hints, SourceTable, has_place};
use crate::core::dataset::{Casualties, Day, Recorded};

/// A table of crashes, with each row's day and casualties read.
pub struct CrashFile {
    pub source: SourceTable,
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

pub fn read(options: &ImportOptions) -> Result<Vec<CrashFile>> {
    let hints =
        Hints { columns: &options.columns, layer: options.layer.as_deref(), sheet: options.sheet.as_deref() };
    let mut sources = SourceTable::read_all(&options.crashes, "crashes", hints, is_enough, has_a_day)?;
    // Of two rows for one crash the first is kept, and the final record should be.
    sources.sort_by_key(|source| (source.name.to_lowercase().contains("provisional"), source.name.clone()));
    let file = |mut source: SourceTable| {
        let (days, months_only) = days::read(&mut source, options)
            .with_context(|| format!("cannot read crashes from {}", source.name))?;
        let (casualties, recorded) = casualties::from_crash_columns(&mut source);
        Ok(CrashFile { source, days, casualties, recorded: Recorded { months_only, ..recorded } })
    };
    sources.into_iter().map(file).collect()
}

/// With only a year and a month by name, a full date may yet be found among the other columns.
fn has_a_day(fields: &[Field]) -> bool {
    is_enough(fields) && (fields.contains(&Field::Date) || fields.contains(&Field::Day))
}
