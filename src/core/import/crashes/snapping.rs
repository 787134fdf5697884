//! Finding each crash row's link, or the reason that it has none.

use std::collections::HashMap;

use anyhow::{Context, Result};
use geo::Coord;
use rayon::prelude::*;

use super::super::layouts::Field;
use super::super::locator::{Locator, find_place_columns};
use super::super::rejects::Reason;
use super::super::roads::Roads;
use super::super::source_table::has_place;
use super::super::{ImportOptions, Progress};
use super::{CrashFile, names_its_link};
use crate::core::reading::whole;
use crate::core::spatial::{Crs, Nearest};

const ROWS_PER_REPORT: usize = 1 << 14;

/// Where a crash is and its nearest link, or why it has none.
pub type Snapped = Result<(Coord, Nearest), Reason>;

/// The crashes that a row stands for: one, unless it is a count for a link.
pub fn weight(file: &CrashFile, row: usize) -> Option<usize> {
    if file.source.table.has(&[Field::Count]) {
        file.source.table.get(Field::Count, row).and_then(whole).map(usize::from)
    } else {
        Some(1)
    }
}

pub fn snap(
    file: &mut CrashFile,
    roads: &Roads,
    options: &ImportOptions,
    progress: &Progress,
) -> Result<Vec<Snapped>> {
    let stated =
        options.crashes_crs.as_deref().map(Crs::parse).transpose().context("cannot use --crashes-crs")?;
    let by_link = names_its_link(&file.source.fields()) && !has_place(&file.source.fields());
    if !by_link {
        file.source.table.forget(&[Field::From, Field::To, Field::Link]);
        if options.columns.iter().all(|choice| choice.field != Field::Count) {
            file.source.table.forget(&[Field::Count]);
        }
        find_place_columns(&mut file.source, roads, stated.as_ref())?;
    }
    let locator = Locator::new(&file.source, roads, stated.as_ref())?;
    let table = &file.source.table;
    locator.check()?;
    let links: HashMap<[&str; 2], u32> =
        if by_link { roads.links_by_name(table.has(&[Field::Link])) } else { HashMap::new() };
    let finest = file.recorded.finest_cadence();
    let snap_row = |row: usize| {
        if row.is_multiple_of(ROWS_PER_REPORT) {
            progress.advance(ROWS_PER_REPORT);
        }
        let step = finest.step(file.days[row].ok_or(Reason::BadDate)?, 0);
        if options.from.is_some_and(|from| step.first < from) || options.to.is_some_and(|to| step.last > to) {
            return Err(Reason::OutsidePeriod);
        }
        weight(file, row).ok_or(Reason::BadCount)?;
        if by_link {
            let name = if table.has(&[Field::Link]) { [Field::Link; 2] } else { [Field::From, Field::To] };
            let line = *links
                .get(&name.map(|field| table.get(field, row).unwrap_or_default().trim_end_matches(".0")))
                .ok_or(Reason::NoSuchLink)?;
            return Ok((roads.network.link(line as usize).middle(), Nearest { line, distance: 0.0 }));
        }
        let position = locator.position(row).ok_or(Reason::NoLocation)?;
        let missed = || if roads.is_outside(position) { Reason::OutsideBoundary } else { Reason::TooFar };
        Ok((position, roads.index.nearest(position, options.max_snap).ok_or_else(missed)?))
    };
    Ok((0..table.rows).into_par_iter().map(snap_row).collect())
}
