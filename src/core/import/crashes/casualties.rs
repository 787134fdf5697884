//! Joining tables that have a row for each person or vehicle to their crashes.

use std::borrow::Cow;
use std::collections::HashMap;

use anyhow::{Result, bail, ensure};

use super::super::ImportOptions;
use super::super::injuries::{self, Hurt, Injuries};
use super::super::layout::{Field, Role};
use super::super::opening::{self, Account};
use super::super::source::{Lacks, Source};
use super::same_crash::is_rounded;
use super::{CrashFile, rows};
use crate::core::dataset::Recorded;

/// Below this share of crashes matched, the casualty files are for other years or places.
const LEAST_SHARE_MATCHED: f64 = 0.95;

fn read(source: &mut Source, crash_ids: &[String]) -> Result<Injuries> {
    source.offer(Field::Id, crash_ids.iter().find_map(|header| source.position_of(header)));
    rows::find_id(source);
    let injuries = injuries::read(source)?;
    if !source.has(Field::Id) || !injuries.recorded.severity && !injuries.recorded.road_users {
        let problem =
            source.notes.pop().unwrap_or_else(|| format!("its columns are {}", source.table.header_list()));
        bail!(Lacks(format!(
            "it needs the crash's id, and each person's injury or kind; name them with --column id=HEADER --column casualty_severity=HEADER. Here, {problem}"
        )));
    }
    Ok(injuries)
}

/// Adds to each crash the people listed under its id. Returns whether some severity was not understood.
pub fn join(
    files: &mut [CrashFile],
    recorded: &mut Recorded,
    options: &ImportOptions,
    account: &mut Account,
) -> Result<bool> {
    let crash_ids: Vec<String> =
        files.iter().filter_map(|file| Some(file.source.column(Field::Id)?.header.clone())).collect();
    let tables = opening::open(Role::Casualties, options, None)?
        .read_each(account, |source| read(source, &crash_ids))?;
    let all_sources = || files.iter().map(|file| &file.source).chain(tables.iter().map(|(source, _)| source));
    for choice in options.columns.iter().filter(|choice| choice.field == Field::Id) {
        ensure!(
            all_sources().any(|source| source.position_of(&choice.header).is_some()),
            "no table has a column `{}`",
            choice.header
        );
    }
    let mut by_crash: HashMap<Cow<str>, Hurt> = HashMap::new();
    for (source, injuries) in &tables {
        let mut in_table: HashMap<Cow<str>, Hurt> = HashMap::new();
        let ids = source.column(Field::Id);
        for (row, hurt) in injuries.rows.iter().enumerate() {
            if let Some(id) = ids.and_then(|ids| ids.code(row)).filter(|id| !is_rounded(id)) {
                in_table.entry(id).or_default().add_row(*hurt, true);
            }
        }
        // Downloads overlap, and a table of vehicles tells of the same people, so tables do not add up.
        for (id, hurt) in in_table {
            by_crash.entry(id).or_default().add_row(hurt, false);
        }
    }
    let mut total = 0;
    let mut unmatched = Vec::new();
    let mut day_of_id = HashMap::new();
    for file in files {
        for index in 0..file.rows.all.len() {
            let row = file.rows.all[index];
            if !row.is_kept() {
                continue;
            }
            total += 1;
            let id = file.id(index).unwrap_or_default().into_owned();
            match by_crash.get_key_value(id.as_str()) {
                Some((known, hurt)) => {
                    ensure!(
                        *day_of_id.entry(known).or_insert(row.day) == row.day,
                        "id `{id}` is of crashes on different days, so its casualties cannot be joined; import one year at a time, or give ids that are unique and that no spreadsheet has rounded"
                    );
                    file.rows.all[index].hurt.add_row(*hurt, false);
                }
                // A crash that hurt nobody needs no row.
                None if file.rows.recorded.severity && row.hurt.casualties().worst().is_none() => {}
                None => unmatched.push((id, row.day)),
            }
        }
    }
    if let Some((id, Some(day))) = unmatched.first() {
        let lack = format!(
            "the casualty files have no rows for {} of the {total} crashes, such as id `{id}` on {day}",
            unmatched.len()
        );
        ensure!(
            (total - unmatched.len()) as f64 >= LEAST_SHARE_MATCHED * total as f64,
            "{lack}; give files for the same years, with ids that no spreadsheet has rounded"
        );
        account.notes.push(lack);
    }
    let any = |test: fn(&Injuries) -> bool| tables.iter().any(|(_, injuries)| test(injuries));
    if any(|injuries| injuries.recorded.severity) {
        recorded.severity = true;
        recorded.ungraded = false;
    }
    recorded.road_users |= any(|injuries| injuries.recorded.road_users);
    Ok(any(|injuries| injuries.has_doubts))
}
