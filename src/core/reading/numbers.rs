//! Numbers as people save them. The decimal mark is settled once for a whole column.

use serde::{Deserialize, Serialize};

use super::{Column, Table, Value};

/// The mark that sets off decimals. The other one groups thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Decimal {
    #[serde(rename = ".")]
    Point,
    #[serde(rename = ",")]
    Comma,
    /// As in years of one series that were saved on different computers.
    #[serde(rename = ".,")]
    Either,
}

/// What a column holds, which settles a value such as `12,345` where no other value does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantity {
    /// Vehicles, or metres on a grid: the mark groups thousands.
    Whole,
    /// The mark sets off decimals.
    Degrees,
    /// The rest of the file says.
    Any,
}

/// What a column's values show of its decimal mark.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Marks {
    proves_point: bool,
    proves_comma: bool,
    has_unclear_point: bool,
    has_unclear_comma: bool,
}

impl Marks {
    pub(super) fn of(column: &Column) -> Self {
        let mut marks = Self::default();
        for value in column.values() {
            if let Value::Text(text) = value {
                marks.observe(text.trim_start_matches(['-', '−', '+']).trim_end_matches(['%', '°']));
            }
        }
        marks
    }

    fn observe(&mut self, text: &str) {
        let Some(last) = text.rfind(['.', ',']) else { return };
        let (before, after) = (&text[..last], &text[last + 1..]);
        if !text.bytes().all(|byte| byte.is_ascii_digit() || b".,' eE-+".contains(&byte)) {
            return;
        }
        let is_point = text.as_bytes()[last] == b'.';
        let is_repeated = before.contains(if is_point { '.' } else { ',' });
        let could_group = after.len() == 3 && (1..=3).contains(&before.len()) && !before.starts_with('0');
        match (is_repeated, could_group, is_point) {
            // A date, or a coordinate that a spreadsheet has ruined.
            (true, ..) if after.len() != 3 => {}
            (true, _, true) | (false, false, false) => self.proves_comma = true,
            (true, _, false) | (false, false, true) => self.proves_point = true,
            (false, true, true) => self.has_unclear_point = true,
            (false, true, false) => self.has_unclear_comma = true,
        }
    }

    fn proven(self) -> Option<Decimal> {
        match (self.proves_point, self.proves_comma) {
            (true, true) => Some(Decimal::Either),
            (true, false) => Some(Decimal::Point),
            (false, true) => Some(Decimal::Comma),
            (false, false) => None,
        }
    }
}

impl Table {
    pub fn decimal(&self, column: &Column, quantity: Quantity) -> Decimal {
        let marks = column.marks();
        match (quantity, marks.proven()) {
            (Quantity::Degrees, _) => {
                match (
                    marks.proves_point || marks.has_unclear_point,
                    marks.proves_comma || marks.has_unclear_comma,
                ) {
                    (true, true) => Decimal::Either,
                    (false, true) => Decimal::Comma,
                    (_, false) => Decimal::Point,
                }
            }
            (_, Some(proven)) => proven,
            _ if !marks.has_unclear_point && !marks.has_unclear_comma => Decimal::Point,
            (Quantity::Whole, None) if marks.has_unclear_point => Decimal::Comma,
            (Quantity::Whole, None) => Decimal::Point,
            (Quantity::Any, None) => {
                let is_comma_file = marks.has_unclear_comma && self.syntax.separator == Some(';');
                let of_others = self.columns.iter().find_map(|other| other.marks().proven());
                of_others.unwrap_or(if is_comma_file { Decimal::Comma } else { Decimal::Point })
            }
        }
    }
}

impl Decimal {
    pub fn number(self, value: Value) -> Option<f64> {
        match value {
            Value::Text(text) => self.parse(text),
            Value::Integer(number) => Some(number as f64),
            Value::Number(number) => Some(number),
            Value::Time(_) | Value::Instant(_) => None,
        }
    }

    /// A whole number that is not negative, however written: `3`, `3.0`, `3,0`.
    pub fn whole(self, value: Value) -> Option<u64> {
        self.number(value)
            .filter(|number| number.fract() == 0.0 && *number >= 0.0)
            .map(|number| number as u64)
    }

    pub fn parse(self, text: &str) -> Option<f64> {
        if self != Self::Comma
            && let Ok(number) = text.parse::<f64>()
        {
            return number.is_finite().then_some(number);
        }
        let grouping = match self {
            Self::Point => Some(','),
            Self::Comma => Some('.'),
            Self::Either => None,
        };
        let mut groups = text.split(|c: char| Some(c) == grouping || c.is_whitespace() || "'’".contains(c));
        let mut plain = groups.next()?.replace(['−', '–'], "-");
        for group in groups {
            if group.bytes().take_while(u8::is_ascii_digit).count() != 3 {
                return None;
            }
            plain.push_str(group);
        }
        plain.replace(',', ".").parse::<f64>().ok().filter(|number| number.is_finite())
    }

    /// Decimal degrees, or degrees, minutes and seconds; either with a compass point.
    pub fn degrees(self, value: Value) -> Option<f64> {
        let Value::Text(text) = value else { return self.number(value) };
        if let Some(number) = self.parse(text) {
            return Some(number);
        }
        let bare = text.trim_matches(['N', 'E', 'S', 'W', '-', ' ']).trim_end_matches(['°', '"', '″']);
        let size = match (bare.split_once('*'), bare.split_once('°')) {
            (Some((whole, rest)), _) => sewik_degrees(whole, rest)?,
            (_, Some((whole, rest))) => {
                let (minutes, seconds) = rest.split_once(['\'', '′'])?;
                let seconds = if seconds.is_empty() { "0" } else { seconds };
                let [whole, minutes, seconds] =
                    [whole, minutes, seconds].map(|part| Self::Either.parse(part.trim()));
                sexagesimal(whole?, minutes?, seconds?)?
            }
            _ => Self::Either.parse(bare)?,
        };
        Some(if text.contains(['-', 'S', 'W']) { -size } else { size })
    }
}

fn sexagesimal(whole: f64, minutes: f64, seconds: f64) -> Option<f64> {
    (minutes < 60.0 && seconds < 60.0).then(|| whole + minutes / 60.0 + seconds / 3600.0)
}

/// In SEWIK's `19*57'313` the seconds have an implied decimal, and where a part reaches 60 the digits are
/// decimals: `19*97'792` is 19.97792.
fn sewik_degrees(whole: &str, rest: &str) -> Option<f64> {
    let (minutes, seconds) = rest.split_once('\'')?;
    if minutes.len() != 2 || !(2..=4).contains(&seconds.len()) {
        return None;
    }
    let number = |digits: &str| digits.parse::<u32>().ok().map(f64::from);
    let scaled_seconds = number(seconds)? / 10f64.powi(seconds.len() as i32 - 2);
    sexagesimal(number(whole)?, number(minutes)?, scaled_seconds)
        .or_else(|| format!("{whole}.{minutes}{seconds}").parse().ok())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn read(texts: &[&str], quantity: Quantity) -> Vec<Option<f64>> {
        let column = Column::of("", texts);
        let decimal = Table::default().decimal(&column, quantity);
        let read = if quantity == Quantity::Degrees { Decimal::degrees } else { Decimal::number };
        column.values().map(|value| read(decimal, value)).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn degrees_come_back_from_each_notation(whole in 1..90u8, minutes in 0..60u8, tenths in 0..600u16) {
            let exact = f64::from(whole) + f64::from(minutes) / 60.0 + f64::from(tenths) / 36_000.0;
            let spellings = [format!("{whole}*{minutes:02}'{tenths:03}"), format!("{whole}° {minutes}' {}\" N", f64::from(tenths) / 10.0), exact.to_string().replace('.', ",")];
            for text in spellings {
                prop_assert!((read(&[&text], Quantity::Degrees)[0].unwrap() - exact).abs() < 1e-12, "{}", text);
            }
        }

        #[test]
        fn no_text_panics(text in "[0-9*°'′\".,é W-]{0,12}") {
            prop_assert!(read(&[&text], Quantity::Degrees).into_iter().flatten().all(f64::is_finite));
        }
    }

    #[test]
    fn odd_coordinates() {
        assert_eq!(
            read(&["19*97'792", "50*2''332", "0°30'W", "51.5°", "87.5 W", "21,005"], Quantity::Degrees),
            [Some(19.97792), None, Some(-0.5), Some(51.5), Some(-87.5), Some(21.005)]
        );
    }

    #[test]
    fn reads_each_spelling() {
        for text in ["-429482.03", "-429482,03", "-429,482.03", "-429.482,03", "−429 482,03", "-4.2948203e5"]
        {
            assert_eq!(read(&[text], Quantity::Any), [Some(-429_482.03)], "{text}");
        }
        assert_eq!(read(&["inf", "north", "5°3'", "1 2"], Quantity::Any), [None; 4]);
    }

    #[test]
    fn the_column_settles_a_value_that_could_be_read_two_ways() {
        for (texts, quantity, first) in [
            (["12,345", "950"], Quantity::Whole, 12_345.0),
            (["12.345", "950"], Quantity::Whole, 12_345.0),
            (["12,345", "950"], Quantity::Any, 12_345.0),
            (["12.345", "950"], Quantity::Any, 12.345),
            (["12,345", "9,5"], Quantity::Whole, 12.345),
            (["12.345", "1.200.000"], Quantity::Any, 12_345.0),
            (["52,255", "52.25"], Quantity::Degrees, 52.255),
        ] {
            assert_eq!(read(&texts, quantity)[0], Some(first), "{texts:?}");
        }
    }
}
