//! Noticing that the publisher changed how it places crashes.

use std::collections::BTreeMap;

use geo::Vector2DOps;

use super::super::roads::Roads;
use super::{CrashFile, kept};
use crate::core::stats::quantile;

/// In metres.
const AT_A_JUNCTION: f64 = 20.0;
const ON_THE_LINE: f64 = 2.0;
/// A year is judged if it has this many crashes, and is odd if a share differs by this much from the usual.
const FEWEST_CRASHES: f64 = 100.0;
const ODD: f64 = 0.2;

#[derive(Default)]
struct Year {
    crashes: f64,
    at_junctions: f64,
    on_the_line: f64,
}

/// A note on the years in which crashes lie much nearer to junctions or centre lines, or much further.
pub fn change_between_years(files: &[CrashFile], roads: &Roads) -> Option<String> {
    let mut years: BTreeMap<i32, Year> = BTreeMap::new();
    for row in kept(files) {
        let (Some(day), Some(position), Some(nearest)) = (row.day, row.position, row.nearest) else {
            continue;
        };
        let tips = roads.network.link(nearest.line as usize).tips();
        let year = years.entry(day.year()).or_default();
        year.crashes += 1.0;
        year.at_junctions +=
            f64::from(tips.iter().any(|&tip| (tip - position).magnitude_squared() <= AT_A_JUNCTION.powi(2)));
        year.on_the_line += f64::from(nearest.distance <= ON_THE_LINE);
    }
    years.retain(|_, year| year.crashes >= FEWEST_CRASHES);
    let odd_years = |count: fn(&Year) -> f64, place: String| {
        let share = |year: &Year| count(year) / year.crashes;
        let mut shares: Vec<f64> = years.values().map(share).collect();
        shares.sort_unstable_by(f64::total_cmp);
        // Of an even number of years the lower middle one is taken, so that two halves do not hide each other.
        let usual = quantile(
            &shares[..shares.len() - usize::from(shares.len() > 1 && shares.len().is_multiple_of(2))],
            0.5,
        )?;
        let odd = years.iter().filter(|(_, year)| (share(year) - usual).abs() >= ODD);
        let odd: Vec<String> =
            odd.map(|(number, year)| format!("{:.0}% in {number}", 100.0 * share(year))).collect();
        (!odd.is_empty()).then(|| {
            format!(
                "the geocoding changes between years: {:.0}% of crashes usually lie within {place}, but {}",
                100.0 * usual,
                odd.join(", ")
            )
        })
    };
    odd_years(|year| year.at_junctions, format!("{AT_A_JUNCTION} m of a junction"))
        .or_else(|| odd_years(|year| year.on_the_line, format!("{ON_THE_LINE} m of a road's centre line")))
}
