//! The crashes that two files both hold, as overlapping downloads do. One likeness may be chance, so the
//! files must be alike over the days that they share.

use std::borrow::Cow;
use std::collections::HashMap;

use geo::{Distance, Euclidean};

use super::super::layout::Field;
use super::super::rejects::Reason;
use super::same_crash::is_same_place;
use super::{CrashFile, Row};
use crate::core::dataset::{Cadence, Period};

/// Files overlap if this share of the crashes on their shared days match.
const MOSTLY: f64 = 0.9;
/// Different ids are overruled only by this many matches.
const FEWEST_AGAINST_IDS: usize = 10;
/// In metres: what rounding the coordinates can do.
const SAME_POINT: f64 = 2.0;

pub fn reject_repeats(files: &mut [CrashFile], finest: Cadence, notes: &mut Vec<String>) {
    let periods: Vec<Option<Period>> = files.iter().map(|file| period_of(file, finest)).collect();
    for later in 1..files.len() {
        for earlier in 0..later {
            let shared = periods[earlier].zip(periods[later]).map(|(one, other)| one.overlap(other));
            let Some(shared) = shared.filter(|shared| shared.days() > 0) else { continue };
            let pair = [&files[earlier], &files[later]];
            let by_id = by_id(pair, notes);
            let ids_decide = !by_id.is_empty();
            reject(&mut files[later], by_id);
            let pair = [&files[earlier], &files[later]];
            let by_place = by_place(pair, shared, finest, ids_decide);
            reject(&mut files[later], by_place);
        }
    }
}

fn reject(file: &mut CrashFile, rows: Vec<usize>) {
    for row in rows {
        file.rows.all[row].rejected = Some(Reason::Duplicate);
    }
}

fn kept_rows(file: &CrashFile) -> impl Iterator<Item = (usize, &Row)> {
    file.rows.all.iter().enumerate().filter(|(_, row)| row.is_kept())
}

fn period_of(file: &CrashFile, finest: Cadence) -> Option<Period> {
    let days = || kept_rows(file).filter_map(|(_, row)| row.day);
    Some(Period { first: finest.step(days().min()?, 0).first, last: finest.step(days().max()?, 0).last })
}

/// Files that only number their rows share ids too, but not the days and places that go with them.
fn by_id([earlier, later]: [&CrashFile; 2], notes: &mut Vec<String>) -> Vec<usize> {
    if earlier.source.has(Field::Count) || later.source.has(Field::Count) {
        return Vec::new();
    }
    let known: HashMap<Cow<str>, &Row> =
        kept_rows(earlier).filter_map(|(index, row)| Some((earlier.sound_id(index)?, row))).collect();
    let mut agreeing = Vec::new();
    let mut differing = Vec::new();
    for (index, row) in kept_rows(later) {
        match later.sound_id(index).and_then(|id| known.get(&id)) {
            Some(other) if other.day == row.day && is_same_place(row, other) => agreeing.push(index),
            Some(_) => differing.push(index),
            None => {}
        }
    }
    let are_national =
        [earlier, later].iter().all(|file| file.source.publisher.is_some_and(|one| one.ids_are_national));
    let are_shared = agreeing.len() as f64 >= MOSTLY * (agreeing.len() + differing.len()) as f64;
    if !are_national && !are_shared {
        return Vec::new();
    }
    if !differing.is_empty() {
        let (count, kept) = (differing.len(), &earlier.source.name);
        notes.push(format!(
            "{count} duplicates in {} differ in day or place from those in {kept}, which were kept",
            later.source.name
        ));
    }
    [agreeing, differing].concat()
}

/// Matches crashes one to one, by day, point and worst injury.
fn by_place(
    [earlier, later]: [&CrashFile; 2],
    shared: Period,
    finest: Cadence,
    ids_decide: bool,
) -> Vec<usize> {
    let candidates = |file: &CrashFile| -> Vec<usize> {
        let is_open = |&(index, row): &(usize, &Row)| {
            row.day.is_some_and(|day| shared.contains(day)) && !(ids_decide && file.sound_id(index).is_some())
        };
        kept_rows(file).filter(is_open).map(|(index, _)| index).collect()
    };
    let key = |row: &Row| {
        (row.day.map(|day| finest.step(day, 0).first), row.nearest.map(|nearest| nearest.line), row.count)
    };
    let (in_earlier, in_later) = (candidates(earlier), candidates(later));
    let mut unmatched: HashMap<_, Vec<&Row>> = HashMap::new();
    for &index in &in_earlier {
        unmatched.entry(key(&earlier.rows.all[index])).or_default().push(&earlier.rows.all[index]);
    }
    let knows_injuries = earlier.rows.recorded.severity && later.rows.recorded.severity;
    let mut matched = Vec::new();
    for &index in &in_later {
        let row = &later.rows.all[index];
        let is_twin = |other: &&Row| {
            let is_same_point =
                row.position.zip(other.position).is_some_and(|(a, b)| Euclidean.distance(a, b) <= SAME_POINT);
            is_same_point
                && (!knows_injuries || row.hurt.casualties().worst() == other.hurt.casualties().worst())
        };
        if let Some(rows) = unmatched.get_mut(&key(row))
            && let Some(twin) = rows.iter().position(is_twin)
        {
            rows.swap_remove(twin);
            matched.push(index);
        }
    }
    // By month or by link, a small file would match a large one by chance.
    let is_coarse = finest == Cadence::Monthly || later.rows.locator.is_none();
    let compared =
        if is_coarse { in_earlier.len().max(in_later.len()) } else { in_earlier.len().min(in_later.len()) };
    let has_ids = |file: &CrashFile, rows: &[usize]| {
        !file.source.has(Field::Count) && rows.iter().all(|&row| file.sound_id(row).is_some())
    };
    let is_against_ids = has_ids(earlier, &in_earlier) && has_ids(later, &in_later);
    if (matched.len() as f64) < MOSTLY * compared as f64
        || is_against_ids && matched.len() < FEWEST_AGAINST_IDS
    {
        matched.clear();
    }
    matched
}
