//! What the prior of a link is learned from. None of it includes the link's own crashes.

use geo::Vector2DOps;

use super::super::Factor;
use super::surroundings::Surroundings;
use crate::core::dataset::{Day, Past, Period, Source};
use crate::core::features::{Group, Scaling, Standard};
use crate::core::stats::mean;

/// In metres: the scales at which a crash counts towards the junction at a link's end.
const JUNCTION_SCALES: [f64; 3] = [4.0, 15.0, 50.0];
const STREET_SCALES: [f64; 2] = [100.0, 600.0];
const NEARBY_SCALES: [f64; 2] = [60.0, 250.0];
/// In units of the mean link's count. It keeps the logarithm of an empty neighbourhood finite.
const FLOOR: f64 = 0.1;

/// The first columns, which need nothing but roads and crashes.
pub const COLUMNS_OF_ANY_TOWN: usize = 23;

const SOURCES: [Source; 4] = [Source::Road, Source::Traffic, Source::Places, Source::Areas];

/// The crashes, weighted by age.
pub struct WeightedCrashes {
    pub counts: Vec<f64>,
    /// For each end of each link, its crashes weighted by their nearness to that end, at each scale.
    pub near_ends: Vec<[f64; 3]>,
    /// The days that the counts stand for.
    pub days: f64,
}

impl WeightedCrashes {
    /// Of the days in the period that are used.
    pub fn new(
        past: Past,
        around: &Surroundings,
        period: Period,
        half_life: f64,
        is_used: impl Fn(Day) -> bool,
    ) -> Self {
        let decay = |age: i32| 0.5f64.powf(f64::from(age) / half_life);
        let by_age: Vec<f64> = (0..period.days()).map(decay).collect();
        let covered = |age: &i32| {
            let day = period.last - *age;
            is_used(day) && past.covered_days(Period::starting(day, 1)) > 0
        };
        let weights = (0..period.days()).filter(covered).map(|age| by_age[age as usize]);
        let (sum, squares) =
            weights.fold((0.0, 0.0), |(sum, squares), weight| (sum + weight, squares + weight * weight));
        // Scaled so that a weighted count's variance equals its mean, as a Poisson count's does.
        let scale = if squares > 0.0 { sum / squares } else { 1.0 };

        let links = past.network().link_count();
        let mut evidence =
            Self { counts: vec![0.0; links], near_ends: vec![[0.0; 3]; 2 * links], days: scale * sum };
        for crash in past.all_crashes(period).iter().filter(|crash| is_used(crash.day)) {
            let link = crash.link as usize;
            let weight = scale * by_age[(period.last - crash.day) as usize];
            evidence.counts[link] += weight;
            let distances = around.tips[link].map(|tip| (tip - crash.position).magnitude_squared().sqrt());
            for (sums, metres) in evidence.near_ends[2 * link..].iter_mut().zip(distances) {
                for (sum, scale) in sums.iter_mut().zip(JUNCTION_SCALES) {
                    *sum += weight * (-metres / scale).exp();
                }
            }
        }
        evidence
    }
}

/// Standardised columns, each with the reason that it belongs to.
pub fn covariates(past: Past, around: &Surroundings, evidence: &WeightedCrashes) -> Vec<(Factor, Vec<f64>)> {
    let links = 0..around.lengths.len();
    let lengths = &around.lengths;
    let unit = mean(&evidence.counts).max(f64::MIN_POSITIVE);
    let usual_length = mean(lengths);
    let log = |share: f64| (share + FLOOR).ln();
    // Crashes for each usual link, and how many usual links there are. Half of a link's risk is at its ends.
    let density = |others: &mut dyn Iterator<Item = (usize, f64)>| {
        let add = |(crashes, size), (other, weight): (usize, f64)| {
            (
                crashes + weight * evidence.counts[other] / unit,
                size + weight * (0.5 + 0.5 * lengths[other] / usual_length),
            )
        };
        let (crashes, size) = others.fold((FLOOR, 3.0 * FLOOR), add);
        (crashes / size, size)
    };
    let each = |value: &dyn Fn(usize) -> f64| links.clone().map(value).collect::<Vec<f64>>();
    let mut columns = vec![
        (Factor::Length, each(&|link| lengths[link].ln_1p())),
        (Factor::Length, each(&|link| lengths[link].ln_1p().powi(2))),
    ];
    let mut add_density = |label, all: &[(f64, f64)]| {
        columns.extend([
            (label, each(&|link| log(all[link].0))),
            (Factor::Layout, each(&|link| all[link].1.ln())),
        ]);
    };
    for steps in &around.steps {
        let others = |link: usize| steps[link].iter().map(|&other| (other as usize, 1.0));
        add_density(
            Factor::Nearby,
            &links.clone().map(|link| density(&mut others(link))).collect::<Vec<_>>(),
        );
    }
    for scale in NEARBY_SCALES {
        let weight = move |&(other, metres): &(u32, f32)| {
            (other as usize, (-(f64::from(metres) / scale).powi(2) / 2.0).exp())
        };
        add_density(
            Factor::Nearby,
            &around.nearest.iter().map(|near| density(&mut near.iter().map(weight))).collect::<Vec<_>>(),
        );
    }
    let [_, street] = STREET_SCALES.map(|scale| {
        let half_decays = each(&|link| (-lengths[link] / 2.0 / scale).exp());
        let all: Vec<_> =
            links.clone().map(|link| density(&mut around.along_street(link, &half_decays))).collect();
        add_density(Factor::Street, &all);
        all
    });

    let ends = |link: usize| past.network().ends(link).into_iter().zip(2 * link..);
    let other_legs = |link: usize, junction: u32| {
        around.legs[junction as usize].iter().map(|&leg| leg as usize).filter(move |leg| leg / 2 != link)
    };
    for scale in 0..JUNCTION_SCALES.len() {
        let at = |link, junction| {
            other_legs(link, junction).map(|leg| evidence.near_ends[leg][scale] / unit).sum::<f64>()
        };
        columns.push((
            Factor::Junctions,
            each(&|link| log(ends(link).map(|(junction, _)| at(link, junction)).sum())),
        ));
    }
    let is_onward = |end: usize, leg: usize| around.onward[end] == Some(leg as u32);
    let over_ends = |wanted: bool, value: &dyn Fn(usize) -> f64| {
        each(&|link| {
            let at = |(junction, end)| {
                let legs = other_legs(link, junction).filter(|&leg| is_onward(end, leg) == wanted);
                let (sum, count) =
                    legs.fold((0.0, 0.0f64), |(sum, count), leg| (sum + value(leg), count + 1.0));
                log(sum / count.max(1.0))
            };
            ends(link).map(at).sum()
        })
    };
    let at_junction = |leg: usize| evidence.near_ends[leg][1] / unit;
    columns.extend([
        (Factor::Junctions, over_ends(true, &at_junction)),
        (Factor::Junctions, over_ends(false, &at_junction)),
    ]);
    columns.push((Factor::CrossStreets, over_ends(false, &|leg| street[leg / 2].0)));
    for degrees in [1..=1, 2..=2, 4..=usize::MAX] {
        let count = |link| {
            ends(link)
                .filter(|(junction, _)| degrees.contains(&around.legs[*junction as usize].len()))
                .count()
        };
        columns.push((Factor::Layout, each(&|link| count(link) as f64)));
    }
    assert_eq!(columns.len(), COLUMNS_OF_ANY_TOWN);
    for source in SOURCES {
        for feature in Group::Covariates(source).features(past) {
            let values = feature.column(past).into_iter().step_by(past.copies());
            columns.push((
                Factor::Covariates(source),
                values.map(|value| Scaling::ClippedLog.warp(feature, value)).collect(),
            ));
        }
    }
    for (_, column) in &mut columns {
        let standard = Standard::of(&*column);
        for value in column.iter_mut() {
            *value = standard.clipped_score(*value);
        }
    }
    columns
}
