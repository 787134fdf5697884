//! One instance's features, stored without repetition.

use super::{Feature, Rows};
use crate::core::dataset::{Cadence, Past, Period};

/// The value for a segment on a step is `table[rows.row(segment, step)] + shared[step]`. Crashes are
/// rare, so most segments need one row for all their steps.
#[derive(Clone, Debug)]
pub struct Inputs {
    pub features: Vec<Feature>,
    pub table: Vec<f32>,
    pub rows: Rows,
    pub shared: Vec<f32>,
    /// Steps with the same season have the same `shared` row.
    pub seasons: Vec<u32>,
}

impl Inputs {
    /// The steps that end at the cut-off, unscaled.
    pub fn new(past: Past, cadence: Cadence, features: &[Feature]) -> Self {
        let steps: Vec<Period> = cadence.inputs(past.cutoff()).collect();
        let factors: Vec<f64> = features.iter().map(|feature| feature.coverage_factor(past)).collect();
        let (mut table, mut rows) = (Vec::new(), Rows::new(steps.len()));
        let mut by_step = vec![vec![0.0; features.len()]; steps.len()];
        for segment in 0..past.segments().len() {
            let crash_free = past.crashes(segment, past.lookback(None)).is_empty();
            for (values, &step) in
                by_step.iter_mut().zip(&steps).take(if crash_free { 1 } else { steps.len() })
            {
                for ((value, feature), factor) in values.iter_mut().zip(features).zip(&factors) {
                    *value = (feature.value(past, segment, step) * factor) as f32;
                }
            }
            let known_rows = rows.first_use.len();
            rows.push(|one, other| crash_free || by_step[one] == by_step[other]);
            for &place in &rows.first_use[known_rows..] {
                table.extend(&by_step[place as usize % steps.len()]);
            }
        }
        let seasons: Vec<u32> = steps.iter().map(|&step| cadence.season(step)).collect();
        let shared_row = |&season: &u32| {
            features.iter().map(move |&f| if f == Feature::Season { season as f32 } else { 0.0 })
        };
        Self {
            features: features.to_vec(),
            table,
            rows,
            shared: seasons.iter().flat_map(shared_row).collect(),
            seasons,
        }
    }

    pub fn value(&self, segment: usize, step: usize, column: usize) -> f32 {
        let width = self.features.len();
        self.table[self.rows.row(segment, step) * width + column] + self.shared[step * width + column]
    }
}

#[cfg(test)]
mod tests {
    use super::super::FeatureSet;
    use super::*;
    use crate::core::dataset::{Day, Segments, fixtures};

    #[test]
    fn features_count_up_to_each_day_and_scale_for_uncovered_days() {
        let dataset = fixtures::dataset(&[[0, 1], [1, 2]], &[(100, 0), (984, 0), (990, 0), (1000, 0)]);
        let segments = Segments::new(&dataset, false);
        let past = segments.before(Day(1000));
        let features = FeatureSet { history: 1825 }.list(past);
        let inputs = Inputs::new(past, Cadence::Daily, &features);
        let on_day = |day: usize| {
            (0..features.len()).map(|column| inputs.value(0, day - 980, column)).collect::<Vec<_>>()
        };

        // Day 990 is Sunday 1972-09-17. The records cover 1000 of the last 1095 and 1825 days.
        let history = [2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 3.285, 5.475];
        assert_eq!(
            on_day(990),
            [&[10.0, 6.0, 1.0, 2.0, 1.0], &history[..], &[0.0, 1.0, 1.0, 1.0, 0.0]].concat()
        );
        assert_eq!(on_day(991)[4..7], [0.0, 1.0, 2.0]);
        assert_eq!(on_day(999)[4..8], [0.0, 0.0, 1.0, 2.0]);
        assert_eq!(inputs.rows.starts[2] - inputs.rows.starts[1], 1, "a quiet segment needs one row");
    }
}
