//! Each street's true crash rate: high on main roads, at busy junctions and near centres of activity.

use std::collections::BTreeMap;

use geo::{Coord, Distance, Euclidean, Length};
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

use super::streets::{Corner, Street};

/// Crashes a year on the mean link, between Westminster's and Barcelona's.
const MEAN_RATE: f64 = 0.45;
const JUNCTION_SHARE: f64 = 0.55;
/// Centres of activity lie about this many metres apart.
const DISTRICT: f64 = 1400.0;

/// Crashes a year.
#[derive(Clone, Copy, Default)]
pub struct Rate {
    pub along: f64,
    /// The street's share of each end's junction.
    pub at_ends: [f64; 2],
}

impl Rate {
    pub fn total(&self) -> f64 {
        self.along + self.at_ends[0] + self.at_ends[1]
    }
}

fn factor(spread: f64, random: &mut impl Rng) -> f64 {
    (spread * random.sample::<f64, _>(StandardNormal)).exp()
}

pub fn rates(streets: &[Street], random: &mut impl Rng) -> Vec<Rate> {
    let middle = |street: &Street| street.geometry.0[1];
    let radius = streets.iter().map(|street| middle(street).x.hypot(middle(street).y)).fold(1.0, f64::max);
    let mut routes = BTreeMap::new();
    let mut districts = BTreeMap::new();
    let mut traffic = |street: &Street| {
        let at = middle(street);
        let district = [at.x, at.y].map(|metres| (metres / DISTRICT).round() as i32);
        let hub = *districts.entry(district).or_insert_with(|| {
            Coord::from(
                district.map(|index| DISTRICT * (f64::from(index) + random.random_range(-0.25..0.25))),
            )
        });
        let activity = (-at.x.hypot(at.y) / radius).exp()
            * (1.0 + 1.5 * (-(Euclidean.distance(at, hub) / 250.0).powi(2)).exp());
        street.class.traffic() * activity * *routes.entry(street.route).or_insert_with(|| factor(0.4, random))
    };
    let traffic: Vec<f64> = streets.iter().map(&mut traffic).collect();

    let mut rates = vec![Rate::default(); streets.len()];
    let mut junctions: BTreeMap<Corner, Vec<(usize, usize)>> = BTreeMap::new();
    for (index, street) in streets.iter().enumerate() {
        rates[index].along =
            traffic[index] * Euclidean.length(&street.geometry).powf(0.8) * factor(0.6, random);
        for (end, &corner) in street.ends.iter().enumerate() {
            junctions.entry(corner).or_default().push((index, end));
        }
    }
    for legs in junctions.values().filter(|legs| legs.len() > 2) {
        let flows = || legs.iter().map(|&(street, _)| traffic[street]);
        let total = flows().sum::<f64>();
        let least = flows().fold(f64::INFINITY, f64::min);
        // Conflicts need both a main flow and one that crosses it.
        let conflicts = total.powf(0.8) * least.powf(0.4) * factor(0.7, random);
        for &(street, end) in legs {
            rates[street].at_ends[end] = conflicts * traffic[street] / total;
        }
    }

    let along: f64 = rates.iter().map(|rate| rate.along).sum();
    let at_ends: f64 = rates.iter().flat_map(|rate| rate.at_ends).sum();
    let all = MEAN_RATE * streets.len() as f64;
    let scaled = |rate: Rate| Rate {
        along: rate.along / along * all * (1.0 - JUNCTION_SHARE),
        at_ends: rate.at_ends.map(|end| end / at_ends.max(f64::MIN_POSITIVE) * all * JUNCTION_SHARE),
    };
    rates.into_iter().map(scaled).collect()
}
