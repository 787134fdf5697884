//! The rows of one table that tell of the same crash: one for each person or vehicle, or copies.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, Hash, RandomState};

use geo::{Distance, Euclidean};
use rayon::prelude::*;

use super::super::layout::{Field, RowKind};
use super::super::rejects::Reason;
use super::super::source::Source;
use super::Row;
use super::days::Days;

/// In metres. Rows with one id and day that are further apart are different crashes.
pub const SAME_PLACE: f64 = 100.0;
/// Where this share of rows have another's time and exact place, a row is not a crash.
const SHARE_OF_TWINS: f64 = 0.1;
/// With this many times of day, or one for every other row, two crashes seldom share one.
const MANY_TIMES: usize = 50;
/// An id that this many days share stands for "unknown".
const MOST_DAYS_OF_AN_ID: usize = 30;

/// A spreadsheet turns a long id into `2.01E+12`, which many crashes then share.
pub fn is_rounded(id: &str) -> bool {
    id.contains("E+") || id.contains("e+")
}

/// Each row that has an earlier row's key, with that earlier row.
fn repeats<Key: Hash + Eq>(rows: &[Row], key: impl Fn(usize) -> Option<Key> + Sync) -> Vec<(usize, usize)> {
    // Most keys are unique, and sorting their hashes finds that sooner than one large map does.
    let hasher = RandomState::new();
    let kept = (0..rows.len()).into_par_iter().filter(|&row| rows[row].is_kept());
    let mut hashes: Vec<(u64, usize)> =
        kept.filter_map(|row| Some((hasher.hash_one(key(row)?), row))).collect();
    hashes.par_sort_unstable();
    let mut pairs = Vec::new();
    for alike in hashes.chunk_by(|one, other| one.0 == other.0).filter(|alike| alike.len() > 1) {
        let mut first_with = HashMap::new();
        pairs.extend(alike.iter().map(|&(_, row)| (row, *first_with.entry(key(row)).or_insert(row))));
    }
    pairs.retain(|(row, first)| row != first);
    pairs.sort_unstable();
    pairs
}

/// Decides what a row is, and folds each crash's rows into its first. Returns whether each row's id is sound.
pub fn merge(rows: &mut [Row], source: &mut Source, days: &Days) -> Vec<bool> {
    let ids = source.column(Field::Id);
    let id = |row: usize| ids?.code(row);
    let shared_ids = repeats(rows, id);
    let mut days_of_id: HashMap<Cow<str>, HashSet<_>> = HashMap::new();
    for &(row, first) in shared_ids.iter().filter(|&&(row, first)| rows[row].day != rows[first].day) {
        days_of_id.entry(id(row).unwrap_or_default()).or_default().extend([rows[row].day, rows[first].day]);
    }
    // Written out again, a rounded id is a round number that several days share.
    let is_ruined = |id: &Cow<str>| {
        is_rounded(id)
            || days_of_id.get(id).is_some_and(|days| id.ends_with("00") || days.len() > MOST_DAYS_OF_AN_ID)
    };
    let has_sound_id: Vec<bool> =
        (0..rows.len()).into_par_iter().map(|row| id(row).is_some_and(|id| !is_ruined(&id))).collect();
    let ruined =
        (0..rows.len()).filter(|&row| rows[row].is_kept() && !has_sound_id[row] && id(row).is_some()).count();

    let mut pairs = Vec::new();
    let mut unmerged = 0;
    if source.reading.row != Some(RowKind::Count) {
        if !shared_ids.is_empty() {
            pairs = repeats(rows, |row| Some((id(row).filter(|_| has_sound_id[row])?, rows[row].day)));
            pairs.retain(|&(row, first)| is_same_place(&rows[row], &rows[first]));
        }
        let by_moment = twins(rows, source, days, |row| pairs.is_empty() || !has_sound_id[row]);
        let kind = source.reading.row.unwrap_or_else(|| row_kind(rows, source, days, &pairs, &by_moment));
        source.reading.row = Some(kind);
        if kind == RowKind::Person {
            pairs.extend(by_moment);
        } else if pairs.is_empty() && by_moment.len() as f64 >= (SHARE_OF_TWINS * rows.len() as f64).max(1.0)
        {
            unmerged = by_moment.len();
        }
    }
    let is_person = source.reading.row == Some(RowKind::Person);
    for (row, first) in pairs {
        let is_copy = source
            .table
            .columns
            .iter()
            .all(|column| column.is_cut_short || column.get(row) == column.get(first));
        let other = rows[row];
        rows[first].hurt.add_row(other.hurt, is_person);
        if rows[first].position.is_none() {
            (rows[first].position, rows[first].nearest) = (other.position, other.nearest);
        }
        rows[row].rejected = Some(if is_copy && !is_person { Reason::Duplicate } else { Reason::SameCrash });
    }
    if unmerged > 0 && source.given.row.is_none() {
        source.note(format!("{unmerged} rows have another's time and exact place under an id of their own, and were kept as crashes; `row = \"person\"` in a layout folds them"));
    }
    if ruined > 0 {
        source.note(format!("{ruined} ids were rounded by a spreadsheet, or are shared by many days, and were not used to find duplicates"));
    }
    has_sound_id
}

pub fn is_same_place(one: &Row, other: &Row) -> bool {
    one.position.zip(other.position).is_none_or(|(one, other)| Euclidean.distance(one, other) <= SAME_PLACE)
}

/// Rows with the same day, time and exact place. Only a table that may be of people is searched.
fn twins(
    rows: &[Row],
    source: &Source,
    days: &Days,
    is_open: impl Fn(usize) -> bool + Sync,
) -> Vec<(usize, usize)> {
    let is_possible = match source.reading.row {
        Some(kind) => kind == RowKind::Person,
        None => !days.are_months && (describes_people(source) || has_many_times(source, days)),
    };
    if !is_possible {
        return Vec::new();
    }
    let times = source.column(Field::Time);
    repeats(rows, |row| {
        let position = rows[row].position.filter(|_| is_open(row))?;
        Some((
            days.times[row],
            times.and_then(|times| times.text(row)),
            position.x.to_bits(),
            position.y.to_bits(),
        ))
    })
}

fn describes_people(source: &Source) -> bool {
    source.has(Field::CasualtySeverity) || source.words.iter().any(|words| words.is_personal())
}

fn has_many_times(source: &Source, days: &Days) -> bool {
    let times = source.column(Field::Time);
    let enough = MANY_TIMES.min(days.times.len() / 4).max(3);
    let mut seen = HashSet::new();
    (0..days.times.len()).any(|row| {
        seen.insert((days.times[row].map(|time| time.time()), times.and_then(|times| times.text(row))));
        seen.len() >= enough
    })
}

fn row_kind(
    rows: &[Row],
    source: &Source,
    days: &Days,
    by_id: &[(usize, usize)],
    by_moment: &[(usize, usize)],
) -> RowKind {
    let placed = rows.iter().filter(|row| row.is_kept() && row.position.is_some()).count();
    let are_many = |pairs: usize| pairs > 0 && pairs as f64 >= SHARE_OF_TWINS * placed as f64;
    let is_person = if !by_id.is_empty() {
        describes_people(source) && are_many(by_id.len() + by_moment.len())
    } else if source.has(Field::Id) {
        // Ids that all differ say that the rows are different crashes, unless everything else says not.
        are_many(by_moment.len()) && describes_people(source) && has_many_times(source, days)
    } else {
        are_many(by_moment.len())
    };
    if is_person { RowKind::Person } else { RowKind::Crash }
}
