//! Who was hurt: from a crash table's own columns, or from a table with a row for each casualty.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::columns::{Field, Table, read_table};
use crate::core::dataset::{Casualties, Crash, Recorded};
use crate::core::reading::{plain, whole};

const SEVERITY_COUNTS: [Field; 3] = [Field::Fatal, Field::Serious, Field::Slight];
const ROAD_USER_COUNTS: [Field; 2] = [Field::Pedestrians, Field::Cyclists];
const CASUALTY_ROW: [Field; 3] = [Field::Id, Field::CasualtySeverity, Field::CasualtyType];
/// Below this share of crashes matched, the casualty files are for other years or places.
const LEAST_SHARE_MATCHED: f64 = 0.95;

pub fn is_stats19(table: &Table) -> bool {
    table
        .header(Field::Id)
        .is_some_and(|header| ["accidentindex", "collisionindex"].contains(&plain(header).as_str()))
}

/// A spreadsheet turns a long id into `2.01E+12`, which many crashes then share.
pub fn is_usable_id(id: &str) -> bool {
    !id.is_empty() && !id.contains("E+") && !id.contains("e+")
}

/// Publishers number severities in opposite orders, so only STATS19's numbers are read.
fn severity(text: &str, stats19: bool) -> Option<usize> {
    if let Some(code) = whole(text) {
        return (stats19 && (1..=3).contains(&code)).then(|| usize::from(code) - 1);
    }
    let words = [
        ("fatal", Casualties::FATAL),
        ("killed", Casualties::FATAL),
        ("serious", Casualties::SERIOUS),
        ("severe", Casualties::SERIOUS),
        ("slight", Casualties::SLIGHT),
        ("minor", Casualties::SLIGHT),
    ];
    let text = text.to_lowercase();
    words.into_iter().find(|(word, _)| text.starts_with(word)).map(|(_, kind)| kind)
}

fn road_user(text: &str) -> Option<usize> {
    match (whole(text), text.to_lowercase().as_str()) {
        (Some(0), _) | (_, "pedestrian") => Some(Casualties::PEDESTRIAN),
        (Some(1), _) | (_, "cyclist") => Some(Casualties::CYCLIST),
        _ => None,
    }
}

/// Each row's casualties, what they record, and the fields used. A crash with only an overall
/// severity counts as one casualty of that severity.
pub fn from_crash_columns(table: &Table) -> (Vec<Casualties>, Recorded, Vec<Field>) {
    let mut all = vec![Casualties::default(); table.rows];
    let mut used = Vec::new();
    let mut read_counts = |fields: &[Field], first_kind: usize| {
        let mut any = false;
        if table.has(fields) {
            for (row, casualties) in all.iter_mut().enumerate() {
                for (kind, &field) in (first_kind..).zip(fields) {
                    let count = table.get(field, row).and_then(whole);
                    any |= count.is_some();
                    casualties.0[kind] = count.unwrap_or(0);
                }
            }
        }
        used.extend(fields.iter().filter(|_| any));
        any
    };
    let road_users = read_counts(&ROAD_USER_COUNTS, Casualties::PEDESTRIAN);
    let mut recorded = Recorded {
        severity: read_counts(&SEVERITY_COUNTS, Casualties::FATAL),
        road_users,
        months_only: false,
    };
    if !recorded.severity {
        let stats19 = is_stats19(table);
        for (row, casualties) in all.iter_mut().enumerate() {
            if let Some(kind) = table.get(Field::Severity, row).and_then(|text| severity(text, stats19)) {
                casualties.0[kind] = 1;
                recorded.severity = true;
            }
        }
        used.extend(recorded.severity.then_some(Field::Severity));
    }
    (all, recorded, used)
}

/// Replaces each crash's casualties with those listed under its id, in STATS19's layout.
pub fn join(crashes: &mut [Crash], paths: &[PathBuf]) -> Result<Recorded> {
    let read = |path: &PathBuf| {
        let table = read_table(path, &[])
            .with_context(|| format!("cannot read casualties from {}", path.display()))?;
        ensure!(
            table.has(&CASUALTY_ROW),
            "{} needs the crash's id, casualty_severity and casualty_type",
            path.display()
        );
        Ok(table)
    };
    let tables = paths.iter().map(read).collect::<Result<Vec<_>>>()?;
    let mut by_crash: HashMap<&str, Casualties> = HashMap::new();
    for table in &tables {
        // Downloads overlap, so a crash takes its casualties from the first file that lists it.
        let earlier: HashSet<&str> = by_crash.keys().copied().collect();
        for row in 0..table.rows {
            let [id, hurt, user] = CASUALTY_ROW.map(|field| table.get(field, row));
            let Some(id) = id.filter(|id| is_usable_id(id) && !earlier.contains(id)) else { continue };
            let casualties = by_crash.entry(id).or_default();
            for kind in
                [hurt.and_then(|text| severity(text, true)), user.and_then(road_user)].into_iter().flatten()
            {
                casualties.0[kind] = casualties.0[kind].saturating_add(1);
            }
        }
    }
    let mut unmatched = Vec::new();
    let total = crashes.len();
    for crash in crashes {
        match by_crash.get(crash.source_id.as_str()) {
            Some(casualties) => crash.casualties = *casualties,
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
    Ok(Recorded { severity: true, road_users: true, months_only: false })
}
