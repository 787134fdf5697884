//! Who was hurt: from a crash table's own columns, or from tables with a row for each casualty.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::super::layouts::Field;
use super::super::source_table::{Hints, SourceTable};
use super::repeats::is_rounded;
use crate::core::dataset::{Casualties, CasualtyKind, Crash, Recorded, RoadUser, Severity};
use crate::core::reading::{Table, whole};

/// The columns that a table must have to count people by severity.
const SEVERITY_COUNTS: [(Field, CasualtyKind); 3] = [
    (Field::Fatal, CasualtyKind::Hurt(Severity::Fatal)),
    (Field::Serious, CasualtyKind::Hurt(Severity::Serious)),
    (Field::Slight, CasualtyKind::Hurt(Severity::Slight)),
];
/// Likewise by road user.
const ROAD_USER_COUNTS: [(Field, CasualtyKind); 2] = [
    (Field::Pedestrians, CasualtyKind::Travelling(RoadUser::Pedestrian)),
    (Field::Cyclists, CasualtyKind::Travelling(RoadUser::Cyclist)),
];
/// Some publishers leave those who were killed out of the columns above.
const ROAD_USERS_KILLED: [(Field, CasualtyKind); 2] = [
    (Field::PedestriansKilled, CasualtyKind::Travelling(RoadUser::Pedestrian)),
    (Field::CyclistsKilled, CasualtyKind::Travelling(RoadUser::Cyclist)),
];
/// Below this share of crashes matched, the casualty files are for other years or places.
const LEAST_SHARE_MATCHED: f64 = 0.95;

/// A crash with only an overall severity counts as one casualty of that severity. The table forgets
/// the fields that were of no use.
pub fn from_crash_columns(source: &mut SourceTable) -> (Vec<Casualties>, Recorded) {
    let table = &mut source.table;
    let mut all = vec![Casualties::default(); table.rows];
    let road_users = add_counts(table, &ROAD_USER_COUNTS, &ROAD_USERS_KILLED, &mut all);
    let has_counts = add_counts(table, &SEVERITY_COUNTS, &[], &mut all);
    let mut has_words = false;
    if !has_counts {
        let mut meanings = HashMap::new();
        for (row, casualties) in all.iter_mut().enumerate() {
            let Some(text) = table.get(Field::Severity, row) else { continue };
            if let Some(severity) = *meanings.entry(text).or_insert_with(|| source.layout.severity(text)) {
                casualties.add(CasualtyKind::Hurt(severity), 1);
                has_words = true;
            }
        }
    }
    if !has_words {
        table.forget(&[Field::Severity]);
    }
    (all, Recorded { severity: has_counts || has_words, road_users, months_only: false })
}

/// Returns whether the table has all of the `needed` columns, and any count in them.
fn add_counts(
    table: &mut Table<Field>,
    needed: &[(Field, CasualtyKind)],
    optional: &[(Field, CasualtyKind)],
    all: &mut [Casualties],
) -> bool {
    let columns = [needed, optional].concat();
    let mut has_any = false;
    if needed.iter().all(|&(field, _)| table.has(&[field])) {
        for &(field, kind) in &columns {
            for (row, casualties) in all.iter_mut().enumerate() {
                if let Some(count) = table.get(field, row).and_then(count_or_flag) {
                    casualties.add(kind, count);
                    has_any = true;
                }
            }
        }
    }
    if !has_any {
        for (field, _) in columns {
            table.forget(&[field]);
        }
    }
    has_any
}

fn count_or_flag(text: &str) -> Option<u16> {
    let is_among = |words: [&str; 3]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
    if is_among(["true", "yes", "y"]) {
        Some(1)
    } else if is_among(["false", "no", "n"]) {
        Some(0)
    } else {
        whole(text)
    }
}

fn is_enough(fields: &[Field]) -> bool {
    fields.contains(&Field::Id) && fields.contains(&Field::CasualtySeverity)
}

/// Replaces each crash's casualties with those listed under its id. Returns whether they say how each travelled.
pub fn join<'a>(crashes: impl Iterator<Item = &'a mut Crash>, paths: &[PathBuf]) -> Result<bool> {
    let sources = SourceTable::read_all(paths, "casualties", Hints::default(), is_enough, is_enough)?;
    let mut by_crash: HashMap<&str, (usize, Casualties)> = HashMap::new();
    let mut has_users = true;
    for (number, source @ SourceTable { table, layout, .. }) in sources.iter().enumerate() {
        ensure!(is_enough(&source.fields()), "{} needs the crash's id and casualty_severity", source.name);
        has_users &= table.has(&[Field::CasualtyType]);
        for row in (0..table.rows).filter(|&row| !source.id(row).is_empty() && !is_rounded(source.id(row))) {
            let (first_file, casualties) =
                by_crash.entry(source.id(row)).or_insert((number, Casualties::default()));
            let severity = table.get(Field::CasualtySeverity, row).and_then(|text| layout.severity(text));
            let user = table.get(Field::CasualtyType, row).and_then(|text| layout.road_user(text));
            // Downloads overlap, so a crash takes its casualties from the first file that lists it.
            if let Some(severity) = severity
                && *first_file == number
            {
                casualties.add(CasualtyKind::Hurt(severity), 1);
                if let Some(user) = user {
                    casualties.add(CasualtyKind::Travelling(user), 1);
                }
            }
        }
    }
    let mut total = 0;
    let mut unmatched = Vec::new();
    let mut days = HashMap::new();
    for crash in crashes {
        total += 1;
        // An id that two days share has been rounded, and would join other crashes' casualties.
        let found = by_crash
            .get_key_value(crash.source_id.as_str())
            .filter(|(id, _)| *days.entry(**id).or_insert(crash.day) == crash.day);
        match found {
            Some((_, (_, casualties))) => crash.casualties = *casualties,
            None => unmatched.push(&*crash),
        }
    }
    ensure!(
        (total - unmatched.len()) as f64 >= LEAST_SHARE_MATCHED * total as f64,
        "the casualty files have no rows for {} of the {total} crashes, such as id `{}` on {}; give files for the same years, with ids that no spreadsheet has rounded",
        unmatched.len(),
        unmatched[0].source_id,
        unmatched[0].day
    );
    Ok(has_users)
}
