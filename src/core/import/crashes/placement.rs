//! Deciding the fate of every crash row: a link, or a reason.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use geo::Coord;
use rayon::prelude::*;

use super::super::layouts::Field;
use super::super::locator::{Locator, find_place_columns};
use super::super::rejects::{Reason, Rejects};
use super::super::roads::Roads;
use super::super::sheet::has_place;
use super::super::{Options, Progress};
use super::repeats::{self, Sighting};
use super::{CrashFile, casualties, names_its_link};
use crate::core::dataset::{Cadence, Coverage, Crash, Day, Recorded};
use crate::core::reading::whole;
use crate::core::spatial::{Crs, Nearest};

const ROWS_PER_REPORT: usize = 1 << 14;
const MOST_CRASHES: usize = 50_000_000;

pub struct Placed {
    pub crashes: Vec<Crash>,
    pub snap_distances: Vec<f64>,
    pub rejects: Rejects,
    pub coverage: Coverage,
    pub recorded: Recorded,
    pub notes: Vec<String>,
}

type Fate = Result<(Coord, Nearest), Reason>;

/// The crashes that a row stands for: one, unless it is a count for a link.
fn weight(file: &CrashFile, row: usize) -> Option<usize> {
    if file.sheet.table.has(&[Field::Count]) {
        file.sheet.table.get(Field::Count, row).and_then(whole).map(usize::from)
    } else {
        Some(1)
    }
}

fn snap(file: &mut CrashFile, roads: &Roads, options: &Options, progress: &Progress) -> Result<Vec<Fate>> {
    let stated =
        options.crashes_crs.as_deref().map(Crs::parse).transpose().context("cannot use --crashes-crs")?;
    let by_link = names_its_link(&file.sheet.fields()) && !has_place(&file.sheet.fields());
    if !by_link {
        file.sheet.table.forget(&[Field::From, Field::To, Field::Link]);
        file.sheet.table.forget(if options.columns.iter().any(|choice| choice.field == Field::Count) {
            &[]
        } else {
            &[Field::Count]
        });
        find_place_columns(&mut file.sheet, roads, stated.as_ref())?;
    }
    let (locator, table) = (Locator::new(&file.sheet, roads, stated.as_ref())?, &file.sheet.table);
    locator.check()?;
    let links: HashMap<[&str; 2], u32> =
        if by_link { roads.links_by_name(table.has(&[Field::Link])) } else { HashMap::new() };
    let finest = file.recorded.finest_cadence();
    let fate = |row: usize| {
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
    Ok((0..table.rows).into_par_iter().map(fate).collect())
}

pub fn place(
    roads: &Roads,
    files: &mut [CrashFile],
    options: &Options,
    progress: &Progress,
) -> Result<Placed> {
    let fates =
        files.iter_mut().map(|file| snap(file, roads, options, progress)).collect::<Result<Vec<_>>>()?;
    let (files, mut rejects) = (&*files, Rejects::default());
    // What only some files record would read as zero in the others, so it is not used.
    let mut recorded = Recorded {
        severity: files.iter().all(|file| file.recorded.severity),
        road_users: files.iter().all(|file| file.recorded.road_users),
        months_only: files.iter().any(|file| file.recorded.months_only),
    };
    let (finest, mut sightings, mut found) = (recorded.finest_cadence(), Vec::new(), Vec::new());
    for ((file, fates), number) in files.iter().zip(fates).zip(0..) {
        for (row, fate) in fates.into_iter().enumerate() {
            let count = weight(file, row).unwrap_or(1);
            ensure!(
                found.len() + count <= MOST_CRASHES,
                "that is more than the limit of {MOST_CRASHES} crashes"
            );
            match fate.and_then(|(position, nearest)| {
                Ok((file.days[row].ok_or(Reason::BadDate)?, position, nearest))
            }) {
                Ok((day, position, Nearest { line: link, distance })) => {
                    let day = if finest == Cadence::Daily { day } else { finest.step(day, 0).first };
                    sightings.extend(std::iter::repeat_n(
                        Sighting { file: number, row: row as u32, day, link },
                        count,
                    ));
                    found.extend(std::iter::repeat_n((position, distance), count));
                }
                Err(reason) => rejects.add(file, row, reason, count)?,
            }
        }
    }
    let repeats = repeats::find(files, &sightings);
    let mut kept = Vec::with_capacity(sightings.len());
    for ((one, (position, distance)), is_repeat) in sightings.into_iter().zip(found).zip(&repeats.is_repeat) {
        let (file, row) = (&files[one.file as usize], one.row as usize);
        match is_repeat {
            true => rejects.add(file, row, Reason::Duplicate, 1)?,
            false => {
                let (casualties, source_id) = (file.casualties[row], file.sheet.id(row).to_owned());
                kept.push((
                    Crash { day: one.day, link: one.link, position, casualties, source_id },
                    distance,
                    [one.file, one.row],
                ));
            }
        }
    }
    let mut days: Vec<Day> = kept.iter().map(|(crash, ..)| crash.day).collect();
    days.par_sort_unstable();
    // Rows that missed the network still show that records were being kept on their days.
    let dated = || files.iter().flat_map(|file| file.days.iter().flatten().copied());
    let whole_steps = (
        options.from.map(|from| finest.step(from - 1, 1).first),
        options.to.map(|to| finest.step(to + 1, -1).last),
    );
    let coverage =
        Coverage::infer(&days, whole_steps.0.or(dated().min()), whole_steps.1.or(dated().max()), finest);
    let coverage = coverage.with_context(|| rejects.why_all(options.max_snap))?;

    if !options.casualties.is_empty() {
        recorded.road_users =
            casualties::join(kept.iter_mut().map(|(crash, ..)| crash), &options.casualties)?;
        recorded.severity = true;
    }
    ensure!(
        options.severity.is_empty() || recorded.severity,
        "--severity needs a severity column, or --casualties"
    );
    ensure!(
        options.road_user.is_empty() || recorded.road_users,
        "--road-user needs columns of pedestrians and cyclists, or --casualties"
    );
    let is_unwanted = |Crash { casualties, .. }: &Crash| {
        !options.severity.is_empty()
            && options.severity.iter().all(|&severity| casualties.worst() != Some(severity as usize))
            || !options.road_user.is_empty()
                && options.road_user.iter().all(|&user| casualties.0[user as usize] == 0)
    };
    for (.., [file, row]) in kept.extract_if(.., |(crash, ..)| is_unwanted(crash)) {
        rejects.add(&files[file as usize], row as usize, Reason::Filtered, 1)?;
    }
    ensure!(!kept.is_empty(), "no crash on the network has that severity and road user");

    let notes = [
        (repeats.ruined_ids, "ids were rounded by a spreadsheet, and were not used to find duplicates"),
        (repeats.conflicts, "duplicates differ in day or place from the row that was kept"),
    ];
    let notes = notes
        .into_iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, text)| format!("{count} {text}"))
        .collect();
    let snap_distances = kept.iter().map(|(_, distance, _)| *distance).collect();
    Ok(Placed {
        crashes: kept.into_iter().map(|(crash, ..)| crash).collect(),
        snap_distances,
        rejects,
        coverage,
        recorded,
        notes,
    })
}
