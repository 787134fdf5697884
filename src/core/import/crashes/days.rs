//! Each row's local time, or the first day of its month.

use anyhow::{Result, ensure};
use chrono::{Datelike, NaiveDate, NaiveDateTime};

use super::super::layout::Field;
use super::super::roads::Roads;
use super::super::source::Source;
use super::{date_columns, time_zone};
use crate::core::reading::{Column, DateFormats, DateOrder, Stamp, Value};

/// With this many rows all on the first of a month, or of January, that day only stands for its month or year.
const FEWEST_FIRSTS: usize = 12;

pub struct Days {
    pub times: Vec<Option<NaiveDateTime>>,
    pub are_months: bool,
}

/// Decides whatever the reading leaves open.
pub fn read(source: &mut Source, roads: &Roads, order: Option<DateOrder>) -> Result<Days> {
    date_columns::find(source, order)?;
    let mut days = match source.positions(Field::Date).first() {
        Some(&position) => from_dates(source, position, roads, order)?,
        None => from_parts(source),
    };
    let known = || days.times.iter().flatten();
    let are_firsts = known().count() >= FEWEST_FIRSTS && known().all(|time| time.day() == 1);
    let is_one_day = known().map(NaiveDateTime::date).min() == known().map(NaiveDateTime::date).max();
    ensure!(
        !are_firsts || days.are_months && is_one_day || known().any(|time| time.month() != 1),
        "every date is 1 January, so they give only years, which are too coarse; a crash needs at least its month"
    );
    days.are_months |= are_firsts && !is_one_day;
    Ok(days)
}

fn from_dates(source: &mut Source, position: usize, roads: &Roads, order: Option<DateOrder>) -> Result<Days> {
    let column = &source.table.columns[position];
    let mut formats = match &source.reading.date_formats {
        Some(names) => DateFormats::named(names)?,
        None => DateFormats::for_column(
            column,
            order,
            source.publisher.and_then(|publisher| publisher.date_order),
        )?,
    };
    let stamps = formats.read_column(column, source.table.rows);
    let is_year = |value: Value| value.code().parse().is_ok_and(|year: u32| (1900..=2100).contains(&year));
    ensure!(
        column.share(is_year) < 0.5,
        "`{}` gives only years, which are too coarse; a crash needs at least its month",
        column.header
    );
    ensure!(
        !is_half_swapped(column, &stamps),
        "in `{}`, a spreadsheet has swapped the day and month of the dates up to the 12th, and left the rest as text; import the original file",
        column.header
    );
    source.reading.date_formats.get_or_insert_with(|| formats.names());
    source.reading.date_formats.take_if(|names| names.is_empty());
    Ok(Days { times: time_zone::local_times(source, stamps, roads)?, are_months: formats.are_months() })
}

/// A spreadsheet that expects the other order converts only the dates that it can misread.
fn is_half_swapped(column: &Column, stamps: &[Option<Stamp>]) -> bool {
    let days_of = |is_text: bool| {
        let rows = stamps
            .iter()
            .enumerate()
            .filter(move |(row, _)| matches!(column.get(*row), Some(Value::Text(_))) == is_text);
        rows.filter_map(|(_, stamp)| Some(stamp.as_ref()?.time.day()))
    };
    days_of(false).count() >= 3
        && days_of(true).count() >= 3
        && days_of(false).all(|day| day <= 12)
        && days_of(true).all(|day| day > 12)
}

fn from_parts(source: &Source) -> Days {
    let [years, months, days] = [Field::Year, Field::Month, Field::Day].map(|field| source.column(field));
    let time = |row: usize| {
        let year = date_columns::part(years?, Field::Year, row)?;
        let month = date_columns::part(months?, Field::Month, row)?;
        let day = days.map_or(Some(1), |days| date_columns::part(days, Field::Day, row))?;
        NaiveDate::from_ymd_opt(year as i32, month, day).map(NaiveDateTime::from)
    };
    Days { times: (0..source.table.rows).map(time).collect(), are_months: days.is_none() }
}
