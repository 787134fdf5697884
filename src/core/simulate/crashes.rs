//! Drawing crashes from the true rates, with seasons, quiet weekends and imprecise positions.

use std::ops::RangeInclusive;

use anyhow::{Context, Result};
use chrono::Datelike;
use geo::{Coord, Euclidean, InterpolateLine};
use rand::distr::weighted::WeightedIndex;
use rand::{Rng, RngExt};
use rand_distr::{Poisson, StandardNormal};

use super::risk::Rate;
use super::streets::Street;
use crate::core::dataset::Day;

/// From Monday; the mean is one.
const WEEKDAYS: [f64; 7] = [1.02, 1.06, 1.08, 1.10, 1.18, 0.86, 0.70];
const SEASON_SWING: f64 = 0.2;
/// The standard deviation of a reported position, in metres.
const POSITION_ERROR: f64 = 2.5;

/// One row of the simulated crash file.
pub struct SimulatedCrash {
    pub day: Day,
    pub position: Coord,
    pub severity: &'static str,
    pub pedestrian: bool,
    pub cyclist: bool,
}

pub fn draw(
    streets: &[Street],
    rates: &[Rate],
    years: RangeInclusive<i32>,
    random: &mut impl Rng,
) -> Result<Vec<SimulatedCrash>> {
    let places =
        WeightedIndex::new(rates.iter().flat_map(|rate| [rate.along, rate.at_ends[0], rate.at_ends[1]]))?;
    let daily = rates.iter().map(Rate::total).sum::<f64>() / 365.25;
    let (first, last) = Day::from_ymd(*years.start(), 1, 1)
        .zip(Day::from_ymd(*years.end(), 12, 31))
        .context("no such years")?;
    let mut crashes = Vec::new();
    for day in (first.0..=last.0).map(Day) {
        // The peak is in late October.
        let season = 1.0
            + SEASON_SWING
                * (std::f64::consts::TAU * (f64::from(day.date().ordinal()) - 300.0) / 365.25).cos();
        let count: f64 = random.sample(Poisson::new(daily * season * WEEKDAYS[day.weekday() as usize])?);
        for _ in 0..count as usize {
            let place = random.sample(&places);
            let anywhere = random.random::<f64>();
            let near_end = random.random_range(0.04..0.14);
            let fraction = [anywhere, near_end, 1.0 - near_end][place % 3];
            let point = Euclidean
                .point_at_ratio_from_start(&streets[place / 3].geometry, fraction)
                .context("a street has no length")?;
            let error =
                Coord { x: random.sample(StandardNormal), y: random.sample(StandardNormal) } * POSITION_ERROR;
            let harm = random.random::<f64>();
            let user = random.random::<f64>();
            crashes.push(SimulatedCrash {
                day,
                position: point.0 + error,
                severity: if harm < 0.01 {
                    "fatal"
                } else if harm < 0.15 {
                    "serious"
                } else {
                    "slight"
                },
                pedestrian: user < 0.22,
                cyclist: user > 0.82,
            });
        }
    }
    Ok(crashes)
}
