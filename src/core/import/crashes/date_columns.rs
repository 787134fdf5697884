//! Which columns say when a crash happened.

use std::collections::HashSet;

use anyhow::{Result, bail};
use chrono::{Datelike, NaiveDate};

use super::super::known::{Word, Words};
use super::super::layout::Field;
use super::super::source::{Lacks, Source};
use crate::core::reading::{Clock, Column, DateFormats, DateOrder, Stamp, month_number};

const PARTS: [(Field, Word); 3] =
    [(Field::Year, Word::Year), (Field::Month, Word::Month), (Field::Day, Word::Day)];
/// Two columns tell of one event if this share of their days are the same.
const AGREEMENT: f64 = 0.9;
const ROWS_COMPARED: usize = 500;

/// A year, a month or a day of the month.
pub fn part(column: &Column, field: Field, row: usize) -> Option<u32> {
    let code = column.code(row)?;
    match (field, code.parse::<u32>().ok()) {
        // Two-digit years turn over at 69, as in POSIX.
        (Field::Year, Some(year @ 0..69)) => Some(year + 2000),
        (Field::Year, Some(year @ 69..100)) => Some(year + 1900),
        (Field::Year, year) => year.filter(|year| (1900..=2100).contains(year)),
        (Field::Month, month) => {
            month.or_else(|| month_number(&code)).filter(|month| (1..=12).contains(month))
        }
        (_, day) => day.filter(|day| (1..=31).contains(day)),
    }
}

fn holds_part(column: &Column, field: Field, rows: usize) -> bool {
    let sample = (0..rows).step_by(rows.div_ceil(ROWS_COMPARED).max(1));
    let parts: Vec<Option<u32>> =
        sample.filter(|&row| column.get(row).is_some()).map(|row| part(column, field, row)).collect();
    let distinct: HashSet<&u32> = parts.iter().flatten().collect();
    // A column called `day` may hold the day of the week.
    let is_weekday = field == Field::Day
        && parts.len() >= 30
        && distinct.len() > 1
        && distinct.iter().all(|day| **day <= 7);
    2 * parts.iter().flatten().count() > parts.len() && !is_weekday
}

/// Leaves the reading with `date`, or else with `year` and `month`, and `day` if there is one.
pub fn find(source: &mut Source, order: Option<DateOrder>) -> Result<()> {
    let names_parts = PARTS.iter().any(|&(field, _)| source.is_named(field));
    if !source.has(Field::Date) || names_parts && !source.is_named(Field::Date) {
        let parts = PARTS.map(|(field, word)| {
            let holds =
                |&position: &usize| holds_part(&source.table.columns[position], field, source.table.rows);
            let found = || source.free_where(|words| words.is_just(word)).into_iter().find(holds);
            if source.is_settled(field) { source.positions(field).first().copied() } else { found() }
        });
        let date = if names_parts || source.is_settled(Field::Date) {
            None
        } else {
            find_date(source, parts, order)?
        };
        if source.has(Field::Date) {
            source.reading.columns.remove(&Field::Date);
        }
        source.offer(Field::Date, date);
        for ((field, _), position) in PARTS.into_iter().zip(parts).filter(|_| date.is_none()) {
            source.offer(field, position);
        }
    }
    if source.has(Field::Date) {
        source
            .reading
            .columns
            .retain(|field, headers| headers.0.is_empty() || PARTS.iter().all(|(part, _)| part != field));
    } else if let (Some(years), false) = (source.column(Field::Year), source.has(Field::Month)) {
        bail!("`{}` gives only years, which are too coarse; a crash needs at least its month", years.header);
    } else if !source.has(Field::Year) {
        let columns = source.table.header_list();
        bail!(Lacks(format!(
            "no column is known to hold the date; name it with --column date=HEADER. The columns are {columns}"
        )));
    }
    let times = source.free_where(|words| words.is_just(Word::Time));
    let distinct = |&position: &usize| {
        source.table.columns[position]
            .sample()
            .into_iter()
            .map(|value| value.text())
            .collect::<HashSet<_>>()
            .len()
    };
    source.offer(Field::Time, times.into_iter().rev().max_by_key(distinct));
    Ok(())
}

/// A column of dates, with a sample of them.
struct Candidate {
    position: usize,
    stamps: Vec<Option<Stamp>>,
}

impl Candidate {
    fn is_in_utc(&self) -> bool {
        self.stamps
            .iter()
            .flatten()
            .any(|stamp| stamp.clock == Clock::Utc && stamp.time.time() != Default::default())
    }

    /// `other` gives a day for each row of the sample. A time in UTC may be a day out.
    fn agrees_with(
        &self,
        other: impl Iterator<Item = Option<NaiveDate>>,
        is_same: fn(NaiveDate, NaiveDate) -> bool,
    ) -> bool {
        let pairs: Vec<(NaiveDate, NaiveDate)> = self
            .stamps
            .iter()
            .zip(other)
            .filter_map(|(stamp, other)| Some((stamp.as_ref()?.time.date(), other?)))
            .collect();
        pairs.iter().filter(|(one, other)| is_same(*one, *other)).count() as f64
            >= AGREEMENT * pairs.len() as f64
    }
}

/// `None` where the columns of its parts are the better source, or the only one.
fn find_date(source: &Source, parts: [Option<usize>; 3], order: Option<DateOrder>) -> Result<Option<usize>> {
    let rows = (0..source.table.rows).step_by(source.table.rows.div_ceil(ROWS_COMPARED).max(1));
    let candidate = |position: usize| {
        let column = &source.table.columns[position];
        let formats = DateFormats::for_column(column, order, Some(DateOrder::DayFirst)).unwrap_or_default();
        Candidate { position, stamps: rows.clone().map(|row| formats.read(column.get(row)?)).collect() }
    };
    let has_all_parts = parts.iter().all(Option::is_some);
    let usual = source.with_usual_name(Field::Date).map(candidate);
    let is_readable = |one: &Candidate| 2 * one.stamps.iter().flatten().count() > one.stamps.len();
    if let Some(usual) = usual.as_ref().filter(|usual| is_readable(usual) && !usual.is_in_utc()) {
        return Ok(Some(usual.position));
    }
    if has_all_parts {
        return Ok(None);
    }
    let mut candidates = Vec::new();
    for position in
        source.free_where(|_| true).into_iter().filter(|position| !parts.contains(&Some(*position)))
    {
        if DateFormats::fit(&source.table.columns[position]) {
            candidates.push(candidate(position));
        } else if source.words[position].has(Word::Date) {
            candidates.extend(Some(candidate(position)).filter(is_readable));
        }
    }
    let days_of = |one: &Candidate| {
        one.stamps.iter().map(|stamp| Some(stamp.as_ref()?.time.date())).collect::<Vec<_>>()
    };
    let is_near: fn(NaiveDate, NaiveDate) -> bool = |one, other| (one - other).num_days().abs() <= 1;
    if let Some(usual) = usual {
        // A twin in local time saves asking for the zone.
        let is_twin = |one: &&Candidate| {
            !one.is_in_utc()
                && is_readable(one)
                && !source.words[one.position].has(Word::Office)
                && one.agrees_with(days_of(&usual).into_iter(), is_near)
        };
        return Ok(Some(candidates.iter().find(is_twin).unwrap_or(&usual).position));
    }
    if let [Some(year), Some(month), _] = parts {
        let of = |position: usize, field, row| part(&source.table.columns[position], field, row);
        let months = rows.clone().map(|row| {
            NaiveDate::from_ymd_opt(of(year, Field::Year, row)? as i32, of(month, Field::Month, row)?, 1)
        });
        candidates.retain(|one| {
            is_readable(one) && one.agrees_with(months.clone(), |day, month| day.with_day(1) == Some(month))
        });
    }
    let preferences: [fn(&Words) -> bool; 2] =
        [|words| !words.has(Word::Office), |words| words.has(Word::Crash)];
    let are_all_of_the_office = candidates.iter().all(|one| source.words[one.position].has(Word::Office));
    for is_preferred in preferences.into_iter().filter(|_| !are_all_of_the_office) {
        if candidates.iter().any(|one| is_preferred(&source.words[one.position])) {
            candidates.retain(|one| is_preferred(&source.words[one.position]));
        }
    }
    candidates.sort_by_key(|one| (one.is_in_utc(), std::cmp::Reverse(one.stamps.iter().flatten().count())));
    let Some(best) = candidates.first() else { return Ok(None) };
    // A date of loading or editing says nothing of a crash that the table dates by year.
    if are_all_of_the_office && parts[0].is_some() && parts[1].is_none() {
        return Ok(None);
    }
    let is_same: fn(NaiveDate, NaiveDate) -> bool = |one, other| one == other;
    let agrees = |one: &Candidate| {
        one.agrees_with(days_of(best).into_iter(), if one.is_in_utc() { is_near } else { is_same })
    };
    if !candidates.iter().all(agrees) {
        let headers: Vec<&str> = candidates.iter().map(|one| source.header(one.position)).collect();
        bail!("{} all hold dates; name the crash's with --column date=HEADER", headers.join(", "));
    }
    Ok(Some(best.position))
}
