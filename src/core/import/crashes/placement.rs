//! Taking crash rows through each stage, until every one is a crash on a link or has a reason.

use anyhow::{Context, Result, ensure};
use geo::Coord;
use rayon::prelude::*;

use super::super::rejects::{Reason, Rejects};
use super::super::roads::Roads;
use super::super::{ImportOptions, Progress};
use super::repeats::{self, Repeats, Sighting};
use super::snapping::{Snapped, snap, weight};
use super::{CrashFile, casualties};
use crate::core::dataset::{Cadence, Casualties, Coverage, Crash, Day, Recorded};

const MOST_CRASHES: usize = 50_000_000;

/// The crashes that found a link, and an account of the rest.
pub struct Placed {
    pub crashes: Vec<Crash>,
    pub snap_distances: Vec<f64>,
    pub rejects: Rejects,
    pub coverage: Coverage,
    pub recorded: Recorded,
    pub notes: Vec<String>,
}

/// The crashes that are on the network. The two lists are in the same order.
#[derive(Default)]
struct OnNetwork {
    sightings: Vec<Sighting>,
    /// Where each was reported, and its distance from its link.
    positions: Vec<(Coord, f64)>,
}

struct Kept {
    crash: Crash,
    snap_distance: f64,
    sighting: Sighting,
}

pub fn place(
    roads: &Roads,
    files: &mut [CrashFile],
    options: &ImportOptions,
    progress: &Progress,
) -> Result<Placed> {
    let snapped =
        files.iter_mut().map(|file| snap(file, roads, options, progress)).collect::<Result<Vec<_>>>()?;
    // What only some files record would read as zero in the others, so it is not used.
    let mut recorded = Recorded {
        severity: files.iter().all(|file| file.recorded.severity),
        road_users: files.iter().all(|file| file.recorded.road_users),
        months_only: files.iter().any(|file| file.recorded.months_only),
    };
    let finest = recorded.finest_cadence();
    let mut rejects = Rejects::default();
    let on_network = sort_out(files, snapped, finest, &mut rejects)?;
    let repeats = repeats::find(files, &on_network.sightings);
    let mut kept = without_repeats(files, on_network, &repeats, &mut rejects)?;
    let coverage =
        coverage(files, &kept, options, finest).with_context(|| rejects.why_all(options.max_snap))?;
    if !options.casualties.is_empty() {
        recorded.road_users =
            casualties::join(kept.iter_mut().map(|one| &mut one.crash), &options.casualties)?;
        recorded.severity = true;
    }
    filter(files, &mut kept, options, recorded, &mut rejects)?;
    Ok(Placed {
        snap_distances: kept.iter().map(|one| one.snap_distance).collect(),
        crashes: kept.into_iter().map(|one| one.crash).collect(),
        rejects,
        coverage,
        recorded,
        notes: repeats.notes(),
    })
}

fn sort_out(
    files: &[CrashFile],
    snapped: Vec<Vec<Snapped>>,
    finest: Cadence,
    rejects: &mut Rejects,
) -> Result<OnNetwork> {
    let mut found = OnNetwork::default();
    for ((file, snapped), number) in files.iter().zip(snapped).zip(0..) {
        for (row, snapped) in snapped.into_iter().enumerate() {
            let count = weight(file, row).unwrap_or(1);
            ensure!(
                found.sightings.len() + count <= MOST_CRASHES,
                "that is more than the limit of {MOST_CRASHES} crashes"
            );
            match (snapped, file.days[row]) {
                (Ok((position, nearest)), Some(day)) => {
                    let day = finest.step(day, 0).first;
                    let sighting = Sighting { file: number, row: row as u32, day, link: nearest.line };
                    found.sightings.extend(std::iter::repeat_n(sighting, count));
                    found.positions.extend(std::iter::repeat_n((position, nearest.distance), count));
                }
                (Ok(_), None) => rejects.add(file, row, Reason::BadDate, count)?,
                (Err(reason), _) => rejects.add(file, row, reason, count)?,
            }
        }
    }
    Ok(found)
}

fn without_repeats(
    files: &[CrashFile],
    found: OnNetwork,
    repeats: &Repeats,
    rejects: &mut Rejects,
) -> Result<Vec<Kept>> {
    let mut kept = Vec::with_capacity(found.sightings.len());
    for (index, sighting) in found.sightings.into_iter().enumerate() {
        let file = &files[sighting.file as usize];
        let row = sighting.row as usize;
        if repeats.is_repeat[index] {
            rejects.add(file, row, Reason::Duplicate, 1)?;
            continue;
        }
        let (position, snap_distance) = found.positions[index];
        let crash = Crash {
            day: sighting.day,
            link: sighting.link,
            position,
            casualties: file.casualties[row],
            source_id: file.source.id(row).to_owned(),
        };
        kept.push(Kept { crash, snap_distance, sighting });
    }
    Ok(kept)
}

fn coverage(
    files: &[CrashFile],
    kept: &[Kept],
    options: &ImportOptions,
    finest: Cadence,
) -> Option<Coverage> {
    let mut days: Vec<Day> = kept.iter().map(|one| one.crash.day).collect();
    days.par_sort_unstable();
    // Rows that missed the network still show that records were being kept on their days.
    let dated = || files.iter().flat_map(|file| file.days.iter().flatten().copied());
    let first_whole_step = options.from.map(|from| finest.step(from - 1, 1).first);
    let last_whole_step = options.to.map(|to| finest.step(to + 1, -1).last);
    Coverage::infer(&days, first_whole_step.or(dated().min()), last_whole_step.or(dated().max()), finest)
}

fn filter(
    files: &[CrashFile],
    kept: &mut Vec<Kept>,
    options: &ImportOptions,
    recorded: Recorded,
    rejects: &mut Rejects,
) -> Result<()> {
    let ImportOptions { severity: severities, road_user: users, .. } = options;
    ensure!(
        severities.is_empty() || recorded.severity,
        "--severity needs a severity column, or --casualties"
    );
    ensure!(
        users.is_empty() || recorded.road_users,
        "--road-user needs columns of pedestrians and cyclists, or --casualties"
    );
    let is_wanted = |casualties: Casualties| {
        let has_severity =
            severities.is_empty() || casualties.worst().is_some_and(|worst| severities.contains(&worst));
        let has_user = users.is_empty() || users.iter().any(|&user| casualties.include(user));
        has_severity && has_user
    };
    for Kept { sighting, .. } in kept.extract_if(.., |one| !is_wanted(one.crash.casualties)) {
        rejects.add(&files[sighting.file as usize], sighting.row as usize, Reason::Filtered, 1)?;
    }
    ensure!(!kept.is_empty(), "no crash on the network has that severity and road user");
    Ok(())
}
