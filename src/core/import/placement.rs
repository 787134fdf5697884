//! Deciding the fate of every crash row: a link, or a reason.

use std::collections::HashSet;

use anyhow::{Context, Result, bail};
use geo::Coord;
use rayon::prelude::*;

use super::Options;
use super::casualties::is_usable_id;
use super::columns::Field;
use super::crashes::{CrashFile, DEGREES, GRID};
use super::report::{Reason, Reject, describe, tally};
use super::roads::Roads;
use crate::core::dataset::{Coverage, Crash, Day};
use crate::core::reading::plain;
use crate::core::spatial::{Crs, LineIndex, Nearest};

pub struct Placed {
    pub crashes: Vec<Crash>,
    pub snap_distances: Vec<f64>,
    pub rejects: Vec<Reject>,
    pub coverage: Coverage,
}

struct Snapped {
    day: Day,
    position: Coord,
    nearest: Nearest,
}

/// Puts one file's rows on the network.
struct Snapper<'a> {
    file: &'a CrashFile,
    roads: &'a Roads,
    index: &'a LineIndex,
    options: &'a Options,
    /// The column pairs to try, each with its coordinate system.
    places: [([Field; 2], Crs); 2],
}

impl<'a> Snapper<'a> {
    fn new(
        file: &'a CrashFile,
        roads: &'a Roads,
        index: &'a LineIndex,
        options: &'a Options,
    ) -> Result<Self> {
        let stated =
            options.crashes_crs.as_deref().map(Crs::parse).transpose().context("cannot use --crashes-crs")?;
        let has_grid = file.table.has(&GRID);
        let fits_degrees = |point: Coord| point.x.abs() <= 180.0 && point.y.abs() <= 90.0;
        let points = || (0..file.table.rows).filter_map(|row| file.point(GRID, row));
        let grid = match &stated {
            Some(crs) => crs.clone(),
            None if file.table.header(Field::X).is_some_and(|x| plain(x).ends_with("osgr")) => {
                Crs::parse("27700")?
            }
            None if 2 * points().filter(|&point| fits_degrees(point)).count() > points().count() => {
                Crs::degrees()
            }
            None => roads.source_crs.clone(),
        };
        let mut places =
            [(DEGREES, stated.clone().filter(|_| !has_grid).unwrap_or_else(Crs::degrees)), (GRID, grid)];
        if stated.is_some() && has_grid {
            places.reverse();
        }
        Ok(Self { file, roads, index, options, places })
    }

    fn position(&self, row: usize, swapped: bool) -> Option<Coord> {
        self.places.iter().find_map(|([x, y], crs)| {
            crs.convert(self.file.point(if swapped { [*y, *x] } else { [*x, *y] }, row)?, &self.roads.metres)
        })
    }

    fn within_reach(&self, position: Coord) -> Option<Nearest> {
        self.index.nearest(position).filter(|nearest| nearest.distance <= self.options.max_snap())
    }

    fn snap(&self, row: usize) -> Result<Snapped, Reason> {
        let day = self.file.days[row].ok_or(Reason::BadDate)?;
        if self.options.from.is_some_and(|from| day < from) || self.options.to.is_some_and(|to| day > to) {
            return Err(Reason::OutsidePeriod);
        }
        let position = self.position(row, false).ok_or(Reason::NoLocation)?;
        Ok(Snapped { day, position, nearest: self.within_reach(position).ok_or(Reason::TooFar)? })
    }

    fn fits_when_swapped(&self) -> bool {
        (0..self.file.table.rows)
            .any(|row| self.position(row, true).and_then(|at| self.within_reach(at)).is_some())
    }
}

pub fn place(roads: &Roads, files: &[CrashFile], options: &Options) -> Result<Placed> {
    let index = LineIndex::new(roads.network.links().map(|link| &link.geometry));
    let (mut crashes, mut snap_distances, mut rejects) = (Vec::new(), Vec::new(), Vec::new());
    let mut seen = HashSet::new();
    for file in files {
        let snapper = Snapper::new(file, roads, &index, options)?;
        let fates: Vec<_> = (0..file.table.rows).into_par_iter().map(|row| snapper.snap(row)).collect();
        let missed =
            |fate: &Result<Snapped, Reason>| matches!(fate, Err(Reason::TooFar | Reason::NoLocation));
        if !fates.iter().any(Result::is_ok) && fates.iter().any(missed) && snapper.fits_when_swapped() {
            bail!(
                "the crashes in {} reach the network only with their coordinates swapped; name each column with --column longitude=HEADER --column latitude=HEADER, or x and y",
                file.name
            );
        }
        for (row, fate) in fates.into_iter().enumerate() {
            let id = file.id(row);
            // Some files number their rows, so an id alone does not prove a repeat.
            let mut is_new = |at: &Snapped| !is_usable_id(id) || seen.insert((id, at.day, at.nearest.line));
            match fate.and_then(|at| if is_new(&at) { Ok(at) } else { Err(Reason::Duplicate) }) {
                Ok(Snapped { day, position, nearest }) => {
                    let (casualties, source_id) = (file.casualties[row], id.to_owned());
                    crashes.push(Crash { day, link: nearest.line, position, casualties, source_id });
                    snap_distances.push(nearest.distance);
                }
                Err(reason) => rejects.push(Reject::new(file, row, reason)),
            }
        }
    }
    let mut days: Vec<Day> = crashes.iter().map(|crash| crash.day).collect();
    days.sort_unstable();
    // Rows that missed the network still show that records were being kept on their days.
    let dated = || files.iter().flat_map(|file| file.days.iter().flatten().copied());
    let (from, to) = (options.from.or(dated().min()), options.to.or(dated().max()));
    let coverage = Coverage::infer(&days, from, to, crate::core::dataset::Cadence::Daily)
        .with_context(|| nothing_placed(&rejects, options))?;
    Ok(Placed { crashes, snap_distances, rejects, coverage })
}

fn nothing_placed(rejects: &[Reject], options: &Options) -> String {
    let counts = tally(rejects);
    let advice = if counts.contains_key(&Reason::TooFar) || counts.contains_key(&Reason::NoLocation) {
        format!(
            "no crash lies within {} m of the network; check that the files are of the same place, or give the crashes' coordinate system with --crashes-crs",
            options.max_snap()
        )
    } else if counts.contains_key(&Reason::OutsidePeriod) {
        "no crash falls between --from and --to".to_owned()
    } else if let Some(first) = rejects.first() {
        format!(
            "no date could be read; the first is `{}`, and 2019-12-31 is one spelling that works",
            first.date
        )
    } else {
        return "the crash files have no rows".to_owned();
    };
    format!("{advice} ({})", describe(&counts))
}
