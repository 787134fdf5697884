//! Dates as people save them. The order of day and month is settled once for a whole column.

use std::str::FromStr;

use anyhow::{Result, bail};
use chrono::{DateTime, Utc};
use rayon::prelude::*;
use serde::Deserialize;

use crate::core::dataset::Day;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const YEARS: std::ops::RangeInclusive<u32> = 1900..=2100;
/// Spreadsheets count days from 1899-12-30.
const SPREADSHEET_EPOCH: Day = Day(-25_569);
const SPREADSHEET_DAYS: std::ops::RangeInclusive<u32> = 20_000..=73_000;

/// Which comes first in a date such as 03/04/2024.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum DateOrder {
    #[serde(rename = "dmy")]
    DayFirst,
    #[serde(rename = "mdy")]
    MonthFirst,
}

impl FromStr for DateOrder {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        match text {
            "dmy" => Ok(Self::DayFirst),
            "mdy" => Ok(Self::MonthFirst),
            _ => bail!("it must be dmy or mdy"),
        }
    }
}

/// A date read with the day first, and with the month first.
#[derive(Clone, Copy, Default, PartialEq)]
struct Readings([Option<Day>; 2]);

/// Reads a column. `stated` is the user's word; `usual` settles a column that fits both orders.
pub fn read_dates(
    texts: &[Option<&str>],
    stated: Option<DateOrder>,
    usual: Option<DateOrder>,
) -> Result<Vec<Option<Day>>> {
    let all: Vec<Readings> =
        texts.par_iter().map(|text| text.and_then(readings).unwrap_or_default()).collect();
    let example = |test: fn(&Readings) -> bool| all.iter().position(test).and_then(|row| texts[row]);
    let day_first = example(|Readings([day, month])| day.is_some() && month.is_none());
    let month_first = example(|Readings([day, month])| day.is_none() && month.is_some());
    let order = match (stated, day_first, month_first) {
        (Some(order), ..) => order,
        (None, Some(one), Some(other)) => bail!(
            "`{one}` has the day first and `{other}` the month; mend the file, or choose with --date-order dmy or mdy"
        ),
        (None, Some(_), None) => DateOrder::DayFirst,
        (None, None, Some(_)) => DateOrder::MonthFirst,
        (None, None, None) => match (usual, example(|Readings([day, month])| day != month)) {
            (None, Some(text)) => bail!(
                "`{text}` could have the day or the month first; say which with --date-order dmy or mdy"
            ),
            _ => usual.unwrap_or(DateOrder::DayFirst),
        },
    };
    let chosen = |&Readings([day_first, month_first]): &Readings| match order {
        DateOrder::DayFirst => day_first,
        DateOrder::MonthFirst => month_first,
    };
    Ok(all.iter().map(chosen).collect())
}

/// Whether it could be nothing but a date. A bare number could be a code or a coordinate.
pub fn is_date(text: &str) -> bool {
    let is_bare = super::number(text).is_some() && text.matches('.').count() != 2 && text.len() != 8;
    !is_bare && readings(text).is_some_and(|Readings(days)| days.iter().any(Option::is_some))
}

/// A moment that is written in UTC: seconds or milliseconds since 1970, or a time that ends in `Z` or `+00`.
pub fn read_instant(text: &str) -> Option<DateTime<Utc>> {
    match text.trim_end_matches(".0").parse::<i64>() {
        Ok(seconds @ 400_000_000..2_000_000_000) => DateTime::from_timestamp(seconds, 0),
        Ok(milliseconds @ 100_000_000_000..4_000_000_000_000) => {
            DateTime::from_timestamp_millis(milliseconds)
        }
        Ok(_) => None,
        Err(_) => {
            let bare =
                ["Z", "+00", "+00:00", " UTC", "(UTC)"].iter().find_map(|mark| text.strip_suffix(mark))?;
            format!("{}Z", bare.trim().replace('/', "-")).parse().ok()
        }
    }
}

/// The first day of a month that is written as `2019-03`, `03/2019`, `201903` or `Mar-19`.
pub fn read_month(text: &str) -> Option<Day> {
    let numbers: Vec<u32> =
        text.split(|c: char| !c.is_ascii_digit()).filter_map(|part| part.parse().ok()).collect();
    match (
        &numbers[..],
        text.split(|c: char| !c.is_alphabetic()).filter(|word| word.len() >= 3).find_map(month_number),
    ) {
        (&[year], Some(month)) => day(full_year(year), month, 1),
        (&[both], None) => day(both / 100, both % 100, 1),
        (&[one, other], None) => day(one.max(other), one.min(other), 1),
        _ => None,
    }
}

fn readings(text: &str) -> Option<Readings> {
    let certain = |day: Option<Day>| Some(Readings([day; 2]));
    let words = text.split(|c: char| !c.is_alphabetic()).filter(|word| word.len() >= 3);
    let named_month = words.filter_map(month_number).next();
    // A time of day may come before the year, as in `Mon Jan 5 08:15:00 2015`.
    let without_time = text.split([' ', 'T']).filter(|part| !part.contains(':'));
    let mut numbers =
        without_time.flat_map(|part| part.split(|c: char| !c.is_ascii_digit())).filter(|n| !n.is_empty());
    let first = numbers.next()?;
    let a = first.parse::<u32>().ok()?;
    let digits = first.len();
    if digits == 8 {
        return certain(day(a / 10_000, a / 100 % 100, a % 100));
    }
    if SPREADSHEET_DAYS.contains(&a) {
        return certain(Some(SPREADSHEET_EPOCH + a as i32));
    }
    let mut next = || numbers.next()?.parse::<u32>().ok();
    match (named_month, digits) {
        (Some(month), 4) => certain(day(a, month, next()?)),
        (Some(month), _) => certain(day(full_year(next()?), month, a)),
        (None, 4) => certain(day(a, next()?, next()?)),
        (None, _) => {
            let b = next()?;
            let year = full_year(next()?);
            Some(Readings([day(year, b, a), day(year, a, b)]))
        }
    }
}

fn month_number(word: &str) -> Option<u32> {
    let starts = |month: &str| month.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    MONTHS.iter().position(|month| starts(month)).map(|index| index as u32 + 1)
}

/// Two-digit years turn over at 69, as in POSIX.
fn full_year(year: u32) -> u32 {
    match year {
        0..69 => year + 2000,
        69..100 => year + 1900,
        _ => year,
    }
}

fn day(year: u32, month: u32, day: u32) -> Option<Day> {
    Day::from_ymd(year as i32, month, day).filter(|_| YEARS.contains(&year))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn read(texts: &[&str]) -> Result<Vec<Option<Day>>> {
        read_dates(&texts.iter().copied().map(Some).collect::<Vec<_>>(), None, None)
    }

    #[test]
    fn one_clear_row_settles_the_column() {
        assert_eq!(read(&["01/02/2024", "13/02/2024"]).unwrap()[0], Day::from_ymd(2024, 2, 1));
        assert_eq!(read(&["01/02/2024", "02/13/2024"]).unwrap()[0], Day::from_ymd(2024, 1, 2));
        assert_eq!(read(&["43466", "2019-02-30", "soon"]).unwrap(), [Day::from_ymd(2019, 1, 1), None, None]);
    }

    #[test]
    fn months_and_instants() {
        assert_eq!(
            ["2019-03", "03/2019", "201903", "Mar-19", "March 2019"].map(read_month),
            [Day::from_ymd(2019, 3, 1); 5]
        );
        let seconds = |text| read_instant(text).map(|time| time.timestamp());
        assert_eq!(
            ["1227663551096", "2008/11/26 01:39:11+00", "2008-11-26T01:39:11.096Z"].map(seconds),
            [Some(1_227_663_551); 3]
        );
        assert_eq!(["31.12.2019", "20191231", "43466", "51.512345"].map(is_date), [true, true, false, false]);
    }

    #[test]
    fn an_unclear_or_mixed_column_names_the_option() {
        for texts in [&["01/02/2024"][..], &["13/02/2024", "02/13/2024"]] {
            assert!(read(texts).unwrap_err().to_string().contains("--date-order"));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn every_spelling_gives_the_same_day(number in 0..25_000) {
            let time = Day(number).date().and_hms_opt(23, 5, 0).unwrap();
            let clear = Day::from_ymd(2020, 1, 31).unwrap().date().and_hms_opt(0, 0, 0).unwrap();
            for format in [
                "%F", "%FT%TZ", "%F %T+01:00", "%Y/%m/%d", "%Y%m%d", "%d/%m/%Y", "%-d.%-m.%y", "%d-%m-%Y %R",
                "%m/%d/%Y %I:%M:%S %p", "%d-%b-%y", "%A, %B %-d, %Y", "%-d %B %Y", "%a %b %e %T %Y", "%Y %b %d",
            ] {
                let texts = [time, clear].map(|time| time.format(format).to_string().to_uppercase());
                prop_assert_eq!(read(&[&texts[0], &texts[1]]).unwrap()[0], Some(Day(number)), "{}", texts[0]);
            }
        }

        #[test]
        fn no_text_panics(text in "[0-9a-zé/:. T-]{0,24}") {
            let read = read_dates(&[Some(&text)], Some(DateOrder::DayFirst), None).unwrap();
            prop_assert!(read[0].is_none_or(|day| day >= Day::from_ymd(1900, 1, 1).unwrap()));
        }
    }
}
