//! Who was hurt: from a crash table's own columns, or from tables with a row for each casualty.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::super::layouts::Field;
use super::super::sheet::{Hints, Sheet};
use super::repeats::is_rounded;
use crate::core::dataset::{Casualties, Crash, Recorded};
use crate::core::reading::whole;

const SEVERITY_COUNTS: [Field; 3] = [Field::Fatal, Field::Serious, Field::Slight];
const ROAD_USER_COUNTS: [Field; 4] =
    [Field::Pedestrians, Field::Cyclists, Field::PedestriansKilled, Field::CyclistsKilled];
/// Below this share of crashes matched, the casualty files are for other years or places.
const LEAST_SHARE_MATCHED: f64 = 0.95;

/// A crash with only an overall severity counts as one casualty of that severity. The sheet forgets
/// the fields that were of no use.
pub fn from_crash_columns(sheet: &mut Sheet) -> (Vec<Casualties>, Recorded) {
    let (mut all, table) = (vec![Casualties::default(); sheet.table.rows], &mut sheet.table);
    let mut read_counts = |fields: &[Field], kinds: std::ops::Range<usize>| {
        let (mut any, is_there) = (false, table.has(&fields[..kinds.len()]));
        for (kind, &field) in kinds.cycle().zip(fields).filter(|_| is_there) {
            for (row, casualties) in all.iter_mut().enumerate() {
                let flag = |text: &str| {
                    ["false", "true", "no", "yes", "n", "y"]
                        .iter()
                        .position(|word| text.eq_ignore_ascii_case(word))
                        .map(|at| at as u16 % 2)
                };
                let count = table.get(field, row).and_then(|text| whole(text).or_else(|| flag(text)));
                any |= count.is_some();
                casualties.0[kind] = casualties.0[kind].saturating_add(count.unwrap_or(0));
            }
        }
        table.forget(if any { &[] } else { fields });
        any
    };
    let road_users = read_counts(&ROAD_USER_COUNTS, Casualties::PEDESTRIAN..Casualties::NAMES.len());
    let (has_counts, mut has_words) = (read_counts(&SEVERITY_COUNTS, 0..Casualties::PEDESTRIAN), false);
    let mut meanings = HashMap::new();
    for (row, casualties) in all.iter_mut().enumerate().filter(|_| !has_counts) {
        if let Some(severity) = table
            .get(Field::Severity, row)
            .and_then(|text| *meanings.entry(text).or_insert_with(|| sheet.layout.severity(text)))
        {
            (casualties.0[severity as usize], has_words) = (1, true);
        }
    }
    table.forget(if has_words { &[] } else { &[Field::Severity] });
    (all, Recorded { severity: has_counts || has_words, road_users, months_only: false })
}

fn is_enough(fields: &[Field]) -> bool {
    fields.contains(&Field::Id) && fields.contains(&Field::CasualtySeverity)
}

/// Replaces each crash's casualties with those listed under its id. Returns whether they say how each travelled.
pub fn join<'a>(crashes: impl Iterator<Item = &'a mut Crash>, paths: &[PathBuf]) -> Result<bool> {
    let sheets = Sheet::read_all(paths, "casualties", Hints::default(), is_enough, is_enough)?;
    let (mut by_crash, mut has_users): (HashMap<&str, (usize, Casualties)>, _) = (HashMap::new(), true);
    for (number, sheet @ Sheet { table, layout, .. }) in sheets.iter().enumerate() {
        ensure!(is_enough(&sheet.fields()), "{} needs the crash's id and casualty_severity", sheet.name);
        has_users &= table.has(&[Field::CasualtyType]);
        for row in (0..table.rows).filter(|&row| !sheet.id(row).is_empty() && !is_rounded(sheet.id(row))) {
            let (first_file, casualties) =
                by_crash.entry(sheet.id(row)).or_insert((number, Casualties::default()));
            let severity = table.get(Field::CasualtySeverity, row).and_then(|text| layout.severity(text));
            let user = table.get(Field::CasualtyType, row).and_then(|text| layout.road_user(text));
            // Downloads overlap, so a crash takes its casualties from the first file that lists it.
            for kind in severity
                .filter(|_| *first_file == number)
                .into_iter()
                .flat_map(|one| [Some(one as usize), user.map(|user| user as usize)])
                .flatten()
            {
                casualties.0[kind] = casualties.0[kind].saturating_add(1);
            }
        }
    }
    let (mut total, mut unmatched, mut days) = (0, Vec::new(), HashMap::new());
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
