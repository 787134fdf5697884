//! An axis's ends, and round ticks between them.

use chrono::Datelike;

use super::{Axis, Scale};
use crate::core::dataset::{Cadence, Day};

/// From the closest, the leading digits of the ticks in each power of ten.
const LOG_TICKS: [&[f64]; 3] = [&[1.0, 2.0, 5.0], &[1.0, 3.0], &[1.0]];
const MONTHS_BETWEEN_TICKS: [i32; 8] = [1, 2, 3, 6, 12, 24, 60, 240];
/// A log axis that spans less than this factor would look linear, with uneven ticks.
const NARROWEST_LOG: f64 = 4.0;
/// The ends move in steps of about this share of the axis, so that a new value seldom shifts what is drawn.
const GRAIN: f64 = 0.06;
const LEAST_FILLED: f64 = 0.75;

/// An axis, laid out.
#[derive(Clone, Debug, PartialEq)]
pub struct Ruler {
    pub low: f64,
    pub high: f64,
    is_log: bool,
    /// Names have none, since their labels depend on the room.
    pub ticks: Vec<(f64, String)>,
}

/// As people write it, to four digits at most.
pub fn round_number(value: f64) -> String {
    let rounded: f64 = format!("{value:.3e}").parse().unwrap_or(value);
    if rounded == 0.0 || (1e-5..1e7).contains(&rounded.abs()) {
        format!("{}", rounded + 0.0)
    } else {
        format!("{rounded:e}")
    }
}

/// 1, 2 or 5 times a power of ten, from the first that is at least this.
fn round_steps(least: f64) -> impl Iterator<Item = f64> {
    let powers = least.log10().floor() as i32..;
    let steps = powers.flat_map(|power| [1.0, 2.0, 5.0].map(|digit| digit * 10f64.powi(power)));
    steps.filter(move |&step| step >= least * (1.0 - 1e-9))
}

fn multiples(step: f64, low: f64, high: f64) -> Vec<f64> {
    let [first, last] = [(low / step - 1e-9).ceil(), (high / step + 1e-9).floor()].map(|end| end as i64);
    (first..=last).map(|multiple| multiple as f64 * step).collect()
}

fn even_ticks(low: f64, high: f64, least_step: f64, most: usize) -> Vec<(f64, String)> {
    let steps = round_steps(((high - low) / most as f64).max(least_step));
    let mut fitting = steps.map(|step| (step, multiples(step, low, high)));
    let (step, values) = fitting.find(|(_, values)| values.len() <= most).unwrap_or_default();
    let decimals = (-(step.log10() + 1e-9).floor()).max(0.0) as usize;
    let label = |value: f64| if decimals > 6 { round_number(value) } else { format!("{value:.decimals$}") };
    values.into_iter().map(|value| (value, label(value))).collect()
}

fn log_ticks(low: f64, high: f64, most: usize) -> Vec<(f64, String)> {
    let mut values: Vec<f64> = Vec::new();
    for digits in LOG_TICKS {
        let powers = low.log10().floor() as i32..=high.log10().ceil() as i32;
        values = powers.flat_map(|power| digits.iter().map(move |digit| digit * 10f64.powi(power))).collect();
        values.retain(|&value| value >= low * (1.0 - 1e-9) && value <= high * (1.0 + 1e-9));
        if values.len() <= most {
            break;
        }
    }
    if values.len() < 2 {
        return even_ticks(low, high, 0.0, most);
    }
    let every = values.len().div_ceil(most);
    values.into_iter().step_by(every).map(|value| (value, round_number(value))).collect()
}

fn month_ticks(low: f64, high: f64, most: usize) -> Vec<(f64, String)> {
    let starts = (0..).map(|months| Cadence::Monthly.step(Day(low as i32), months).first);
    let starts = starts.skip_while(|day| f64::from(day.0) < low).take_while(|day| f64::from(day.0) <= high);
    let starts: Vec<Day> = starts.collect();
    let mut ticks = Vec::new();
    for apart in MONTHS_BETWEEN_TICKS {
        let is_round = |day: &&Day| (12 * day.year() + day.date().month0() as i32) % apart == 0;
        let label = |day: &Day| day.date().format(if apart < 12 { "%Y-%m" } else { "%Y" }).to_string();
        ticks = starts.iter().filter(is_round).map(|day| (f64::from(day.0), label(day))).collect();
        if ticks.len() <= most {
            break;
        }
    }
    ticks
}

/// A little wider than the values, and never of no width.
fn with_room(low: f64, high: f64) -> (f64, f64) {
    let width = (high - low).max(1e-4 * high.abs()).max(if high == low { 0.1 * high.abs() } else { 0.0 });
    let grain = round_steps(GRAIN * if width > 1e-300 { width } else { 1.0 }).next().unwrap_or(1.0);
    let is_flat = f64::from(u8::from(high - low < grain));
    let ends = [((low / grain).ceil() - 1.0 - 4.0 * is_flat), ((high / grain).floor() + 1.0 + 4.0 * is_flat)];
    (ends[0] * grain, ends[1] * grain)
}

impl Ruler {
    /// `values` are the least and the greatest, which are finite.
    pub(super) fn new(axis: &Axis, values: Option<(f64, f64)>, most_ticks: usize) -> Self {
        let (least, greatest) = values.unwrap_or((0.0, 1.0));
        let most = most_ticks.max(3);
        let is_log = matches!(axis.scale, Scale::Log) && least > 0.0 && greatest >= NARROWEST_LOG * least;
        let (low, high) = match (&axis.scale, axis.ends) {
            (_, Some(ends)) => ends,
            // The first name is at the top.
            (Scale::Names(names), _) => (names.len() as f64 - 0.5, -0.5),
            (Scale::Days, _) => (least - 16.0, greatest + 16.0),
            _ if is_log => {
                let (low, high) = with_room(least.log10(), greatest.log10());
                (10f64.powf(low), 10f64.powf(high))
            }
            _ => with_room(least, greatest),
        };
        let ticks = match axis.scale {
            Scale::Names(_) => Vec::new(),
            Scale::Days => month_ticks(low, high, most),
            Scale::Counts => even_ticks(low, high, 1.0, most),
            _ if is_log => log_ticks(low, high, most),
            _ => even_ticks(low, high, 0.0, most),
        };
        Self { low, high, is_log, ticks }
    }

    /// Widens a linear one so that, over so many rows, each tick is in the middle of one.
    pub fn align_to_rows(&mut self, rows: u16) {
        let ([(first, _), (second, _), ..], false) = (&self.ticks[..], self.is_log) else { return };
        let mut step = second - first;
        let mut room = step / (self.high - self.low) * (f64::from(rows) - 1.5);
        // Ticks that are close would leave much of the chart empty, so every other one goes.
        if room.floor() < LEAST_FILLED * room && self.ticks.len() > 2 {
            let is_odd = self.ticks.len() > 3 && (first / step).round() % 2.0 != 0.0;
            self.ticks = self.ticks.drain(..).skip(is_odd.into()).step_by(2).collect();
            step *= 2.0;
            room *= 2.0;
        }
        let rows_in_step = room.floor();
        if rows_in_step >= 1.0 {
            let row = step / rows_in_step;
            let spare = row * f64::from(rows - 1) - (self.high - self.low);
            let tick = self.ticks[0].0;
            self.low = tick + ((self.low - spare / 2.0 - tick) / row).round() * row;
            self.high = self.low + row * f64::from(rows - 1);
        }
    }

    /// How far along it a value is, from zero to one.
    pub fn share(&self, value: f64) -> f64 {
        let [low, high, value] =
            [self.low, self.high, value].map(|one| if self.is_log { one.ln() } else { one });
        (value - low) / (high - low)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn labels(scale: Scale, low: f64, high: f64, most: usize) -> String {
        let ticks = Ruler::new(&Axis::new("", scale), Some((low, high)), most).ticks;
        ticks.into_iter().map(|(_, label)| label).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn ticks_are_round() {
        assert_eq!(labels(Scale::Linear, 61.3, 74.2, 5), "65 70 75");
        assert_eq!(labels(Scale::Linear, -0.31, 0.22, 5), "-0.2 0.0 0.2");
        assert_eq!(labels(Scale::Log, 0.0032, 0.32, 5), "0.003 0.01 0.03 0.1 0.3");
        assert_eq!(labels(Scale::Log, 7.21, 7.48, 4), "7.2 7.3 7.4 7.5");
        assert_eq!(labels(Scale::Counts, 1.0, 3.0, 9), "1 2 3");
        let [first, last] = ["2017-01-03", "2018-12-18"].map(|day| f64::from(day.parse::<Day>().unwrap().0));
        assert_eq!(labels(Scale::Days, first, last, 5), "2017-01 2017-07 2018-01 2018-07 2019-01");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_values_lie_on_the_ruler(power in -30..30, from in -9.0..9.0, width in prop_oneof![Just(0.0), 0.0..9e3], is_log: bool) {
            let [low, high] = [from, from + width].map(|value: f64| value * 10f64.powi(power));
            let ruler = Ruler::new(&Axis::new("", if is_log { Scale::Log } else { Scale::Linear }), Some((low, high)), 5);
            prop_assert!((1..=5).contains(&ruler.ticks.len()), "{ruler:?}");
            prop_assert!([low, high].iter().all(|&value| (0.0..=1.0).contains(&ruler.share(value))), "{ruler:?}");
        }
    }
}
