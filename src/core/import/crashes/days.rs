//! Each row's day, or the first day of its month.

use anyhow::{Result, bail, ensure};
use chrono::{Datelike, NaiveTime};

use super::super::ImportOptions;
use super::super::layouts::Field;
use super::super::locator::sample;
use super::super::source_table::SourceTable;
use crate::core::dataset::Day;
use crate::core::reading::{DateOrder, is_date, read_dates, read_instant, read_month};

pub const PARTS: [Field; 3] = [Field::Year, Field::Month, Field::Day];
/// With this many rows all on the first of a month, that day only stands for its month.
const FEWEST_FIRSTS: usize = 20;

/// Also says whether the records give only months.
pub fn read(source: &mut SourceTable, options: &ImportOptions) -> Result<(Vec<Option<Day>>, bool)> {
    let is_chosen = |field| options.columns.iter().any(|choice| choice.field == field);
    let has_dates = |source: &SourceTable, field| {
        sample(source.table.rows)
            .filter_map(|row| source.table.get(field, row))
            .any(|text| text.contains(|c: char| c.is_ascii_digit()))
    };
    // A column called `day` may hold the day of the week.
    if !has_dates(source, Field::Day) {
        source.table.forget(&[Field::Day]);
    }
    if PARTS.into_iter().any(is_chosen) && !is_chosen(Field::Date) {
        source.table.forget(&[Field::Date]);
    } else if !source.table.has(&[Field::Date]) && !source.table.has(&PARTS) {
        find_date_column(source)?;
    }
    let (days, is_monthly) = if source.table.has(&[Field::Date]) {
        source.table.forget(&PARTS);
        from_dates(source, options)?
    } else {
        (from_parts(source)?, !source.table.has(&PARTS))
    };
    let known = days.iter().flatten();
    let all_firsts = known.clone().count() >= FEWEST_FIRSTS
        && known.clone().all(|day| day.date().day() == 1)
        && known.clone().min() != known.max();
    Ok((days, is_monthly || all_firsts))
}

fn find_date_column(source: &mut SourceTable) -> Result<()> {
    let columns = &source.table.columns;
    let holds_dates = |&column: &usize| {
        let texts = sample(columns.rows).filter_map(|row| columns.values[column].get(row));
        10 * texts.clone().filter(|text| is_date(text)).count() > 8 * texts.count()
    };
    let found: Vec<usize> = (0..columns.headers.len()).filter(holds_dates).collect();
    let listed = |positions: &mut dyn Iterator<Item = usize>| {
        positions.map(|at| columns.headers[at].as_str()).collect::<Vec<_>>().join(", ")
    };
    match found[..] {
        [only] => source.table.assign(Field::Date, only),
        [] if source.table.has(&PARTS[..2]) => {}
        [] => bail!(
            "no column is known to hold the date; name it with --column date=HEADER. The columns are {}",
            listed(&mut (0..columns.headers.len()))
        ),
        _ => bail!(
            "{} all hold dates; name the crash's with --column date=HEADER",
            listed(&mut found.iter().copied())
        ),
    }
    Ok(())
}

fn from_dates(source: &SourceTable, options: &ImportOptions) -> Result<(Vec<Option<Day>>, bool)> {
    let texts = source.table.texts(Field::Date);
    let mut days = read_dates(&texts, options.date_order, source.layout.date_order)?;
    // A date with no time of day is stored as midnight in UTC, and belongs to no zone.
    let instants = || texts.iter().map(|text| read_instant((*text)?));
    let zone = options.time_zone.filter(|_| instants().flatten().any(|time| time.time() != NaiveTime::MIN));
    for ((day, text), instant) in
        days.iter_mut().zip(&texts).zip(instants()).filter(|((day, _), _)| zone.is_some() || day.is_none())
    {
        let Some(instant) = instant else { continue };
        ensure!(
            options.time_zone.is_some() || instant.time() == NaiveTime::MIN,
            "`{}` is a time in UTC, whose day depends on the place; give the zone, as --time-zone America/New_York",
            text.unwrap_or_default()
        );
        *day =
            Some(zone.map_or(instant.date_naive(), |zone| instant.with_timezone(&zone).date_naive()).into());
    }
    Ok(if days.iter().any(Option::is_some) {
        (days, false)
    } else {
        (texts.into_iter().map(|text| read_month(text?)).collect(), true)
    })
}

fn from_parts(source: &SourceTable) -> Result<Vec<Option<Day>>> {
    let joined = |row| {
        let [year, month, day] =
            PARTS.map(|field| source.table.get(field, row).map(|part| part.trim_end_matches(".0")));
        Some(format!("{}/{}/{}", if source.table.has(&PARTS) { day? } else { "1" }, month?, year?))
    };
    let texts: Vec<Option<String>> = (0..source.table.rows).map(joined).collect();
    let days =
        read_dates(&texts.iter().map(Option::as_deref).collect::<Vec<_>>(), Some(DateOrder::DayFirst), None)?;
    let latest = days.iter().flatten().map(|day| day.date().day()).max().unwrap_or(0);
    ensure!(
        !source.table.has(&PARTS) || days.len() < 10 * FEWEST_FIRSTS || !(2..=7).contains(&latest),
        "column `{}` never passes 7, so it is the day of the week; rename it, and the crashes are read by month",
        source.table.header(Field::Day).unwrap_or_default()
    );
    Ok(days)
}
