//! The trials of a search: an arm in which some values are lists, as `hidden=16,32`, or ranges, as
//! `lr=0.001..0.03`.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::Arm;
use super::labels::without_label;
use super::options::days;

pub const MOST_TRIALS: usize = 200;
const USUAL_TRIALS_OF_RANGES: usize = 16;
const USUAL_TRIALS_OF_LISTS: usize = 32;
/// A range whose ends are this many times apart is searched by its logarithm.
const WIDE_RATIO: f64 = 10.0;

/// One range in an arm's text.
pub(super) struct Range {
    /// Where it is written.
    place: std::ops::Range<usize>,
    low: f64,
    high: f64,
    unit: Unit,
}

#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Real,
    Whole,
    Days,
}

/// Each arm to try, or the one arm where there is nothing to search. They depend on the arguments alone.
pub fn trials_of(text: &str, wanted: Option<usize>) -> Result<Vec<Arm>> {
    ensure!(
        wanted.is_none_or(|count| (2..=MOST_TRIALS).contains(&count)),
        "--trials must be from 2 to {MOST_TRIALS}"
    );
    let mut random = ChaCha8Rng::seed_from_u64(0);
    if ranges_in(text).is_empty() && Arm::expand(text)?.len() == 1 {
        return Arm::expand(text);
    }
    // A short name is for the winner.
    let text = &without_label(text).0;
    let mut ranges = ranges_in(text);
    if ranges.is_empty() {
        let grid = Arm::expand(text)?;
        let mut chosen = shuffled(grid.len(), &mut random);
        chosen.truncate(wanted.unwrap_or(USUAL_TRIALS_OF_LISTS));
        chosen.sort_unstable();
        return Ok(chosen.into_iter().map(|point| grid[point].clone()).collect());
    }
    for range in &ranges {
        ensure!(range.low < range.high, "the range {} must go from low to high", &text[range.place.clone()]);
    }
    // `weight-decay=0..1` is written like `layers=1..3`, and only the model knows which takes fractions.
    for index in 0..ranges.len() {
        if ranges[index].unit == Unit::Whole {
            let mut values: Vec<String> = ranges.iter().map(|range| range.value(0.0)).collect();
            values[index] = (ranges[index].low + 0.5).to_string();
            // A Python model takes anything, so its ranges are as they are written.
            if Arm::expand(&written(text, &ranges, values)).is_ok_and(|arms| !arms[0].has_python()) {
                ranges[index].unit = Unit::Real;
            }
        }
    }
    for end in [0.0, 1.0] {
        Arm::expand(&written(text, &ranges, ranges.iter().map(|range| range.value(end)).collect()))?;
    }

    // A Latin hypercube: each range is cut into equal parts, and each part is tried once.
    let count = wanted.unwrap_or(USUAL_TRIALS_OF_RANGES);
    let parts: Vec<Vec<usize>> = ranges.iter().map(|_| shuffled(count, &mut random)).collect();
    let mut points = Vec::new();
    let mut names = HashSet::new();
    let mut trials = Vec::new();
    for trial in 0..count {
        let value =
            |(range, parts): (&Range, &Vec<usize>)| range.value((parts[trial] as f64 + 0.5) / count as f64);
        let mut grid = Arm::expand(&written(text, &ranges, ranges.iter().zip(&parts).map(value).collect()))?;
        if points.is_empty() {
            points = shuffled(grid.len(), &mut random);
        }
        let arm = grid.swap_remove(points.remove(0));
        if names.insert(arm.name.clone()) {
            trials.push(arm);
        }
    }
    Ok(trials)
}

fn shuffled(count: usize, random: &mut ChaCha8Rng) -> Vec<usize> {
    let mut order = Vec::from_iter(0..count);
    order.shuffle(random);
    order
}

/// The text with a value in the place of each range.
fn written(text: &str, ranges: &[Range], values: Vec<String>) -> String {
    let mut text = text.to_owned();
    for (range, value) in ranges.iter().zip(values).rev() {
        text.replace_range(range.place.clone(), &value);
    }
    text
}

pub(super) fn ranges_in(text: &str) -> Vec<Range> {
    let mut ranges = Vec::new();
    for (equals, _) in text.match_indices('=') {
        let value = text[equals + 1..].split([',', '|', '+']).next().unwrap_or_default();
        let Some((low, high)) = value.split_once("..") else { continue };
        let ends = [low.trim(), high.trim()];
        let numbers = ends.map(|end| end.parse::<f64>().ok().filter(|number| number.is_finite()));
        let (low, high, unit) = match (numbers, ends.map(days)) {
            ([Some(low), Some(high)], _) if ends.iter().all(|end| end.parse::<u32>().is_ok()) => {
                (low, high, Unit::Whole)
            }
            ([Some(low), Some(high)], _) => (low, high, Unit::Real),
            (_, [Some(low), Some(high)]) => (low.into(), high.into(), Unit::Days),
            _ => continue,
        };
        ranges.push(Range { place: equals + 1..equals + 1 + value.len(), low, high, unit });
    }
    ranges
}

impl Range {
    /// The one that is this share of the way up.
    fn value(&self, share: f64) -> String {
        // Each whole number gets as much room as any other.
        let margin = if self.unit == Unit::Whole { 0.5 } else { 0.0 };
        let value = if self.low > 0.0 && self.high >= WIDE_RATIO * self.low {
            self.low * (self.high / self.low).powf(share)
        } else {
            self.low - margin + (self.high - self.low + 2.0 * margin) * share
        };
        let within = |value: f64| value.clamp(self.low, self.high);
        match self.unit {
            Unit::Real => within(format!("{value:.2e}").parse().unwrap_or(value)).to_string(),
            Unit::Whole => (within(value.round()) as u32).to_string(),
            Unit::Days => format!("{}d", within(value.round())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(text: &str, wanted: Option<usize>, option: &str) -> Vec<String> {
        let trials = trials_of(text, wanted).unwrap();
        let mut values: Vec<String> =
            trials.iter().map(|arm| arm.members[0].options[option].clone()).collect();
        values.sort();
        values
    }

    #[test]
    fn ranges_are_covered_evenly_on_their_own_scale_and_lists_in_turn() {
        let text = "gat-gru:lr=0.0001..1,hidden=16,32,layers=1..2,weight-decay=0..1,history=1y..5y";
        assert_eq!(values(text, Some(4), "lr"), ["0.000316", "0.00316", "0.0316", "0.316"]);
        assert_eq!(values(text, Some(4), "hidden"), ["16", "16", "32", "32"]);
        assert_eq!(values(text, Some(4), "layers"), ["1", "1", "2", "2"]);
        assert_eq!(values(text, Some(2), "weight-decay"), ["0.25", "0.75"]);
        assert_eq!(values(text, Some(2), "history"), ["1460d", "730d"]);
    }

    #[test]
    fn nothing_is_tried_twice() {
        assert_eq!(values("gat-gru:layers=1..3", None, "layers"), ["1", "2", "3"]);
        assert_eq!(values("count:lookback=1y,2y,3y", Some(10), "lookback"), ["1y", "2y", "3y"]);
        assert_eq!(values("count:lookback=1y,2y,3y", Some(2), "lookback").len(), 2);
    }

    #[test]
    fn each_mistake_is_named() {
        for (text, message) in
            [("gat-gru:lr=0.1..0.01", "low to high"), ("gat-gru:layers=1..99", "from 1 to 8")]
        {
            let error = format!("{:#}", trials_of(text, None).unwrap_err());
            assert!(error.contains(message), "{error}");
        }
        assert!(format!("{:#}", Arm::expand("gat-gru:lr=0.001..0.1").unwrap_err()).contains("roadrisk tune"));
    }
}
