//! One row of features for each link, the same in any town, and the estimate that a network corrects.

use super::catchments::{CATCHMENT_RADII, catchments};
use super::feed::Question;
use super::street_layout::{LAYOUT_COLUMNS, layout_columns};
use crate::core::dataset::{DAYS_IN_YEAR, Day, Past};
use crate::core::models::graph_bayes::{
    COLUMNS_OF_ANY_TOWN, Regression, Surroundings, WeightedCrashes, usual_half_life,
};
use crate::core::stats::mean;

pub const LINK_FEATURES: usize =
    LAYOUT_COLUMNS + COLUMNS_OF_ANY_TOWN + CRASH_COLUMNS + 3 * CATCHMENT_RADII.len();
const CRASH_COLUMNS: usize = 12;
/// In crashes. It keeps the logarithm of a link with none finite.
const FLOOR: f64 = 0.3;

/// What does not change of a town.
pub struct Town {
    pub around: Surroundings,
    layout: Vec<Vec<f64>>,
    catchments: Vec<[f64; 3]>,
}

impl Town {
    pub fn new(past: Past) -> Self {
        let around = Surroundings::new(past.network());
        Self {
            layout: layout_columns(past.network(), &around),
            catchments: catchments(past.network(), &around.legs),
            around,
        }
    }

    /// For one radius: the link's catchment, the same where its street meets others, and how the crashes that
    /// it would catch of its junctions' compare with what is expected of it.
    fn junction_columns(
        &self,
        past: Past,
        ring: usize,
        near_ends: &[[f64; 3]],
        expected: &[f64],
    ) -> [Vec<f64>; 3] {
        let legs = &self.around.legs;
        let floor = 0.3 * mean(expected);
        let over_ends = |weight: &dyn Fn(usize) -> f64| -> Vec<f64> {
            let of_link = |link: usize| {
                let ends = past.network().ends(link).into_iter().zip(2 * link..);
                ends.map(|(junction, end)| self.catchments[end][ring] * weight(junction as usize)).sum()
            };
            (0..expected.len()).map(of_link).collect()
        };
        let at_junctions: Vec<f64> =
            legs.iter().map(|legs| legs.iter().map(|&end| near_ends[end as usize][ring]).sum()).collect();
        let caught = over_ends(&|junction| at_junctions[junction]);
        let where_streets_meet = over_ends(&|junction| legs[junction].len().clamp(2, 5) as f64 - 2.0);
        [
            over_ends(&|_| 1.0).into_iter().map(|share| 2.0 * share - 1.5).collect(),
            where_streets_meet.into_iter().map(|share| share - 1.0).collect(),
            caught
                .iter()
                .zip(expected)
                .map(|(caught, expected)| ((caught + floor) / (expected + floor)).ln())
                .collect(),
        ]
    }

    /// From the crashes on the days that are used. The baseline is `graph-bayes`, in crashes a day. With no
    /// crashes it is the same for every link.
    pub fn question(&self, past: Past, is_used: &dyn Fn(Day) -> bool) -> Question {
        let period = past.lookback(None);
        let weighted = |half_life| WeightedCrashes::new(past, &self.around, period, half_life, is_used);
        let regression = Regression::new(past, &self.around, weighted(usual_half_life(past, period)));
        let counts = &regression.evidence.counts;
        let links = counts.len();
        let unit = mean(counts);
        let mut priors = vec![1.0; links];
        let mut expected = vec![1.0; links];
        let mut own_weights = vec![0.0; links];
        if unit > 0.0 {
            let fit = regression.fit();
            expected = fit.expected(counts);
            own_weights = fit.means.iter().map(|prior| prior / (prior + fit.theta)).collect();
            priors = fit.means;
        }

        let each = |value: &dyn Fn(usize) -> f64| (0..links).map(value).collect::<Vec<f64>>();
        let against_mean = |values: &[f64], floor: f64| {
            let usual = mean(values) + floor;
            each(&|link| ((values[link] + floor) / usual).ln())
        };
        // How far some of a link's crashes are from what all of them would suggest.
        let surprise = |some: &[f64]| {
            let share = mean(some) / mean(&expected);
            each(&|link| ((some[link] + FLOOR) / (share * expected[link] + FLOOR)).ln())
        };
        let near_ends = &regression.evidence.near_ends;
        let at_ends =
            |scale: usize| each(&|link| near_ends[2 * link][scale] + near_ends[2 * link + 1][scale]);
        let crash_columns: [Vec<f64>; CRASH_COLUMNS] = [
            against_mean(&priors, 0.02 * unit).into_iter().map(|log| log / 2.0).collect(),
            against_mean(&expected, 0.02 * unit).into_iter().map(|log| log / 2.0).collect(),
            own_weights,
            each(&|link| counts[link].ln_1p()),
            each(&|link| f64::from(counts[link] > 0.0)),
            each(&|link| ((counts[link] + FLOOR) / (priors[link] * f64::from(unit > 0.0) + FLOOR)).ln()),
            surprise(&weighted(DAYS_IN_YEAR).counts),
            surprise(&weighted(f64::INFINITY).counts),
            surprise(&at_ends(0)),
            surprise(&at_ends(1)),
            surprise(&at_ends(2)),
            vec![(unit + 0.02).ln() / 2.0; links],
        ];
        let of_junctions: Vec<Vec<f64>> = (0..CATCHMENT_RADII.len())
            .flat_map(|ring| self.junction_columns(past, ring, near_ends, &expected))
            .collect();
        let of_regression = &regression.columns[..COLUMNS_OF_ANY_TOWN];
        let columns: Vec<&Vec<f64>> =
            self.layout.iter().chain(of_regression).chain(&crash_columns).chain(&of_junctions).collect();
        let mut inputs = Vec::with_capacity(links * LINK_FEATURES);
        for link in 0..links {
            inputs.extend(columns.iter().map(|column| column[link] as f32));
        }
        let days = regression.evidence.days.max(1.0);
        Question {
            inputs,
            baseline: expected.iter().map(|crashes| (crashes / days).max(1e-12).ln() as f32).collect(),
        }
    }
}
