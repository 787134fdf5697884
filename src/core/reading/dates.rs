//! Dates as people save them. A column's formats are chosen once, with one order of day and month.

use std::borrow::Cow;
use std::ops::RangeInclusive;
use std::str::FromStr;

use anyhow::{Context, Result, bail};
use chrono::format::{Item, Parsed, StrftimeItems, parse_and_remainder};
use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, NaiveTime};
use rayon::prelude::*;
use serde::Deserialize;

use super::month_names::in_english;
use super::{Column, Value};
use crate::core::dataset::Day;

/// No text fits two of these. A `/` stands also for `-` and `.`, and a space for any spaces or none.
const CERTAIN: [&str; 13] = [
    "%Y/%m/%d",
    "%Y %m %d",
    "%d/%b/%Y",
    "%d/%b/%y",
    "%d %b %Y",
    "%d %b %y",
    "%d. %b %Y",
    "%b %d, %Y",
    "%b %d %Y",
    "%b/%d/%Y",
    "%Y/%b/%d",
    "%Y %b %d",
    "%b %d %H:%M:%S %Y",
];
const DAY_FIRST: [&str; 4] = ["%d/%m/%Y", "%d/%m/%y", "%d. %m. %Y", "%d%m%Y"];
const MONTH_FIRST: [&str; 3] = ["%m/%d/%Y", "%m/%d/%y", "%m%d%Y"];
const YEAR_FIRST: [&str; 1] = ["%y/%m/%d"];
const MONTHS: [&str; 7] = ["%Y/%m", "%m/%Y", "%Y%m", "%b %Y", "%b/%Y", "%b/%y", "%Y %b"];
const TIMES: [&str; 6] = ["%I:%M:%S %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M", "%H%M%S", "%H%M"];
const UTC_MARKS: [&str; 7] = ["Z", "+00", "+00:00", "+0000", "UTC", "(UTC)", "GMT"];
const YEARS: RangeInclusive<i32> = 1900..=2100;
const ROWS_PER_TASK: usize = 1 << 13;

/// A date that is a count of time since a day.
struct Epoch {
    name: &'static str,
    counts: RangeInclusive<f64>,
    seconds_per_count: f64,
    /// In seconds since 1970.
    start: f64,
    clock: Clock,
}

const EPOCHS: [Epoch; 3] = [
    Epoch {
        name: "spreadsheet days",
        counts: 20_000.0..=73_000.0,
        seconds_per_count: 86_400.0,
        start: -25_569.0 * 86_400.0,
        clock: Clock::Unmarked,
    },
    Epoch { name: "seconds", counts: 4e8..=1.9e9, seconds_per_count: 1.0, start: 0.0, clock: Clock::Utc },
    Epoch {
        name: "milliseconds",
        counts: 4e11..=1.9e12,
        seconds_per_count: 1e-3,
        start: 0.0,
        clock: Clock::Utc,
    },
];

/// Which comes first in a date such as 03/04/24.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum DateOrder {
    #[serde(rename = "dmy")]
    DayFirst,
    #[serde(rename = "mdy")]
    MonthFirst,
    #[serde(rename = "ymd")]
    YearFirst,
}

impl FromStr for DateOrder {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        match text {
            "dmy" => Ok(Self::DayFirst),
            "mdy" => Ok(Self::MonthFirst),
            "ymd" => Ok(Self::YearFirst),
            _ => bail!("it must be dmy, mdy or ymd"),
        }
    }
}

/// What a time says of its zone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clock {
    Unmarked,
    Utc,
    /// Local, with its offset from UTC.
    Offset,
}

/// A moment as it is written. A date alone is its midnight, and a month its first day.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    pub time: NaiveDateTime,
    pub clock: Clock,
}

#[derive(Clone)]
enum Format {
    /// In the notation of `strftime`. A time of day may follow.
    Written {
        name: String,
        items: Vec<Item<'static>>,
    },
    Counted(&'static Epoch),
}

impl Format {
    fn named(name: &str) -> Result<Self> {
        if let Some(epoch) = EPOCHS.iter().find(|epoch| epoch.name == name) {
            return Ok(Self::Counted(epoch));
        }
        let items = StrftimeItems::new(name).parse_to_owned().ok().filter(|_| name.contains('%'));
        let items = items.with_context(|| format!("`{name}` is not a date format, as %d/%m/%Y is"))?;
        Ok(Self::Written { name: name.to_owned(), items })
    }

    fn name(&self) -> &str {
        match self {
            Self::Written { name, .. } => name,
            Self::Counted(epoch) => epoch.name,
        }
    }

    fn has_day(&self) -> bool {
        !self.name().contains('%')
            || ["%d", "%-d", "%e", "%F", "%D", "%j"].iter().any(|day| self.name().contains(day))
    }

    fn read(&self, text: &str) -> Option<Stamp> {
        match self {
            Self::Counted(epoch) => {
                let count = text.parse().ok().filter(|count| epoch.counts.contains(count))?;
                let seconds = (epoch.start + count * epoch.seconds_per_count + 1e-3).floor();
                Some(Stamp {
                    time: DateTime::from_timestamp(seconds as i64, 0)?.naive_utc(),
                    clock: epoch.clock,
                })
            }
            Self::Written { items, .. } => {
                let mut parsed = Parsed::new();
                let rest = parse_and_remainder(&mut parsed, text, items.iter()).ok()?;
                let date_text = &text[..text.len() - rest.len()];
                let is_digits = date_text.bytes().all(|byte| byte.is_ascii_digit());
                let has_day = parsed.day().is_some() || parsed.ordinal().is_some();
                let is_whole = match (has_day, is_digits) {
                    (true, true) => date_text.len() >= 8 && !rest.starts_with(['.', ',']),
                    // SAS writes `14FEB2019:08:15:00`. After any other colon, the hour was taken for the year.
                    (true, false) if rest.starts_with(':') => rest.matches(':').count() == 3,
                    (true, false) => !rest.starts_with(|c: char| c.is_ascii_digit()),
                    (false, _) => rest.is_empty() && (!is_digits || date_text.len() == 6),
                };
                if !has_day {
                    parsed.set_day(1).ok()?;
                }
                let date =
                    parsed.to_naive_date().ok().filter(|date| is_whole && YEARS.contains(&date.year()))?;
                Some(with_time(date, parsed.to_naive_time().unwrap_or_default(), rest))
            }
        }
    }
}

/// A time that cannot be read does not spoil its date.
fn with_time(date: NaiveDate, so_far: NaiveTime, rest: &str) -> Stamp {
    let rest = rest.trim_start_matches([' ', ',', 'T', '_', '-', '.', ':']);
    let found = TIMES
        .iter()
        .take_while(|_| !rest.is_empty())
        .find_map(|format| NaiveTime::parse_and_remainder(rest, format).ok());
    let (time, zone) = found.unwrap_or((so_far, rest));
    let clock = match zone.trim() {
        zone if UTC_MARKS.contains(&zone) => Clock::Utc,
        zone if zone.starts_with(['+', '-']) => Clock::Offset,
        _ => Clock::Unmarked,
    };
    Stamp { time: date.and_time(time), clock }
}

/// The ways in which one column writes its dates.
#[derive(Clone, Default)]
pub struct DateFormats(Vec<Format>);

impl DateFormats {
    pub fn named(names: &[String]) -> Result<Self> {
        names.iter().map(|name| Format::named(name)).collect::<Result<_>>().map(Self)
    }

    pub fn names(&self) -> Vec<String> {
        self.0.iter().map(|format| format.name().to_owned()).collect()
    }

    pub fn are_months(&self) -> bool {
        self.0.iter().any(|format| !format.has_day())
    }

    fn of_patterns(patterns: &[&str]) -> Self {
        let mut names: Vec<String> = patterns
            .iter()
            .flat_map(|pattern| ["-", "/", "."].map(|mark| pattern.replace('/', mark)))
            .collect();
        names.dedup();
        Self::named(&names).expect("the patterns are valid")
    }

    fn in_order(order: DateOrder) -> Self {
        let ordered = match order {
            DateOrder::DayFirst => &DAY_FIRST[..],
            DateOrder::MonthFirst => &MONTH_FIRST,
            DateOrder::YearFirst => &YEAR_FIRST,
        };
        let mut formats = Self::of_patterns(&[&CERTAIN[..1], ordered, &CERTAIN[1..]].concat());
        formats.0.extend(EPOCHS.iter().map(Format::Counted));
        formats
    }

    /// Every format that the column might use. `stated` is the user's word; `usual` settles a column that
    /// fits both orders.
    pub fn for_column(column: &Column, stated: Option<DateOrder>, usual: Option<DateOrder>) -> Result<Self> {
        let order = match stated {
            Some(order) => order,
            None => settle_order(column, usual)?,
        };
        let days = Self::in_order(order);
        let months = Self::of_patterns(&MONTHS);
        let share = |formats: &Self| column.share(|value| formats.read(value).is_some());
        let of_days = share(&days);
        Ok(if of_days < 0.5 && share(&months) > of_days { months } else { days })
    }

    /// Whether it holds dates that could be nothing else. A bare number could be a code or a coordinate.
    pub fn fit(column: &Column) -> bool {
        let orders = [DateOrder::DayFirst, DateOrder::MonthFirst].map(Self::in_order);
        let is_date = |value: &&Value| {
            let is_bare = value.code().parse::<f64>().is_ok() && value.code().len() != 8;
            !is_bare && orders.iter().any(|formats| formats.read(**value).is_some())
        };
        let sample = column.sample();
        let few: Vec<&Value> = sample.iter().step_by(sample.len().div_ceil(40).max(1)).collect();
        10 * few.iter().copied().filter(is_date).count() > 8 * few.len()
    }

    pub fn read(&self, value: Value) -> Option<Stamp> {
        self.find(value, 0).map(|(stamp, _)| stamp)
    }

    /// Also gives the position of the format that fitted, trying `likely` first. A typed value needs none.
    fn find(&self, value: Value, likely: usize) -> Option<(Stamp, Option<usize>)> {
        let text = match value {
            Value::Time(time) => return Some((Stamp { time, clock: Clock::Unmarked }, None)),
            Value::Instant(time) => return Some((Stamp { time, clock: Clock::Utc }, None)),
            other => other.code(),
        };
        let has_words = text.contains(|c: char| c.is_alphabetic() && !"TZ".contains(c));
        let text = if has_words { Cow::Owned(in_english(&text)) } else { text };
        let mut positions = std::iter::once(likely).chain(0..self.0.len());
        positions.find_map(|at| Some((self.0.get(at)?.read(&text)?, Some(at))))
    }

    /// Reads every row, and keeps only the formats that were of use.
    pub fn read_column(&mut self, column: &Column, rows: usize) -> Vec<Option<Stamp>> {
        let mut stamps = vec![None; rows];
        let read_part = |(part, stamps): (usize, &mut [Option<Stamp>])| {
            let mut used: Vec<usize> = Vec::new();
            for (row, stamp) in (part * ROWS_PER_TASK..).zip(stamps) {
                let likely = used.last().copied().unwrap_or(0);
                if let Some((found, format)) = column.get(row).and_then(|value| self.find(value, likely)) {
                    *stamp = Some(found);
                    used.extend(format.filter(|format| !used.contains(format)));
                }
            }
            used
        };
        let used: Vec<usize> =
            stamps.par_chunks_mut(ROWS_PER_TASK).enumerate().flat_map_iter(read_part).collect();
        self.0 = (0..self.0.len()).filter(|at| used.contains(at)).map(|at| self.0[at].clone()).collect();
        stamps
    }
}

/// One row that fits only one order settles the column.
fn settle_order(column: &Column, usual: Option<DateOrder>) -> Result<DateOrder> {
    let [day_first, month_first, year_first] =
        [&DAY_FIRST[..], &MONTH_FIRST, &YEAR_FIRST].map(DateFormats::of_patterns);
    let mut only_day_first = Vec::new();
    let mut only_month_first = Vec::new();
    let mut unclear = None;
    let mut seen = std::collections::HashSet::new();
    for value in column.values() {
        let text = value.code();
        // These have a year or a word first. Each day is tried once, whatever its times.
        let is_certain = text.get(..5).is_some_and(|start| start.find(['-', '/']) == Some(4));
        if is_certain
            || matches!(value, Value::Time(_) | Value::Instant(_))
            || !seen.insert(date_part(&text).to_owned())
        {
            continue;
        }
        match (day_first.read(value), month_first.read(value)) {
            (Some(_), None) => only_day_first.push(text),
            (None, Some(_)) => only_month_first.push(text),
            (Some(one), Some(other)) if one != other => unclear = Some(text),
            _ => {}
        }
    }
    // 19/03/25 may be in 2019. Read with the day first, such dates spread over 31 years.
    let sample = column.sample();
    let years = |formats: &DateFormats| {
        let years: Option<std::collections::HashSet<i32>> =
            sample.iter().map(|&value| Some(formats.read(value)?.time.year())).collect();
        years.map(|years| years.len())
    };
    if only_month_first.is_empty()
        && years(&year_first).is_some_and(|few| years(&day_first).is_some_and(|many| many > 2 * few + 2))
    {
        return Ok(DateOrder::YearFirst);
    }
    // One mistyped row among many is rejected, and does not unsettle the rest.
    match (&only_day_first[..], &only_month_first[..]) {
        (many, [_]) if many.len() >= 50 => Ok(DateOrder::DayFirst),
        ([_], many) if many.len() >= 50 => Ok(DateOrder::MonthFirst),
        ([one, ..], [other, ..]) => bail!(
            "`{one}` has the day first and `{other}` the month; mend the file, or choose with --date-order dmy or mdy"
        ),
        ([_, ..], []) => Ok(DateOrder::DayFirst),
        ([], [_, ..]) => Ok(DateOrder::MonthFirst),
        ([], []) => match (usual, unclear) {
            (None, Some(text)) => {
                bail!(
                    "`{text}` could have the day or the month first; say which with --date-order dmy or mdy"
                )
            }
            _ => Ok(usual.unwrap_or(DateOrder::DayFirst)),
        },
    }
}

/// Without a time of day that follows it.
fn date_part(text: &str) -> &str {
    text.split_once(':').map_or(text, |(before, _)| before.trim_end_matches(|c: char| c.is_ascii_digit()))
}

/// The days of a column that says nothing else of itself.
pub fn read_days(column: &Column, rows: usize) -> Result<Vec<Option<Day>>> {
    let stamps = DateFormats::for_column(column, None, None)?.read_column(column, rows);
    Ok(stamps.into_iter().map(|stamp| Some(stamp?.time.date().into())).collect())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn read(texts: &[&str]) -> Result<Vec<Option<Day>>> {
        read_days(&Column::of("", texts), texts.len())
    }

    #[test]
    fn one_clear_row_settles_the_column() {
        assert_eq!(read(&["01/02/2024", "13/02/2024"]).unwrap()[0], Day::from_ymd(2024, 2, 1));
        assert_eq!(read(&["01/02/2024", "02/13/2024"]).unwrap()[0], Day::from_ymd(2024, 1, 2));
        assert_eq!(read(&["43466", "2019-02-30", "soon"]).unwrap(), [Day::from_ymd(2019, 1, 1), None, None]);
        let year_first: Vec<String> = (1..=28).map(|day| format!("19/03/{day:02}")).collect();
        assert_eq!(read_days(&Column::of("", &year_first), 28).unwrap()[4], Day::from_ymd(2019, 3, 5));
    }

    #[test]
    fn months_other_languages_and_compact_times() {
        for text in ["2019-03", "03/2019", "201903", "Mar-19", "March 2019"] {
            assert_eq!(read(&[text]).unwrap(), [Day::from_ymd(2019, 3, 1)], "{text}");
        }
        for text in [
            "14 février 2019",
            "jueves, 14 de febrero de 2019",
            "14. Feb. 2019",
            "14FEB2019:08:15:00",
            "14.02.2019,22:30",
            "201902140815",
            "2019年2月14日",
            "20190214.0",
            "1550145600000",
        ] {
            assert_eq!(read(&[text]).unwrap(), [Day::from_ymd(2019, 2, 14)], "{text}");
        }
    }

    #[test]
    fn a_time_says_whether_it_is_in_utc() {
        let formats = DateFormats::in_order(DateOrder::DayFirst);
        let read = |text| formats.read(Value::Text(text)).map(|stamp| (stamp.time.to_string(), stamp.clock));
        for (text, clock) in [
            ("1227706751096", Clock::Utc),
            ("2008/11/26 13:39:11+00", Clock::Utc),
            ("2008-11-26T13:39:11Z", Clock::Utc),
            ("2008-11-26T13:39:11-05:00", Clock::Offset),
            ("26/11/2008 01:39:11 PM", Clock::Unmarked),
        ] {
            assert_eq!(read(text), Some(("2008-11-26 13:39:11".to_owned(), clock)), "{text}");
        }
        let fits = |text| DateFormats::fit(&Column::of("", &[text]));
        assert_eq!(["31.12.2019", "20191231", "43466", "51.512345"].map(fits), [true, true, false, false]);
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
            let read = DateFormats::in_order(DateOrder::DayFirst).read(Value::Text(&text));
            prop_assert!(read.is_none_or(|stamp| YEARS.contains(&stamp.time.year())));
        }
    }
}
