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
        let width = features.len();
        let (table, rows) = Self::tabulate(past.segments().len(), steps.len(), width, |segment, values| {
            let crash_free = past.crashes(segment, past.lookback(None)).is_empty();
            for (index, &step) in steps.iter().enumerate().take(if crash_free { 1 } else { steps.len() }) {
                for (column, (feature, factor)) in features.iter().zip(&factors).enumerate() {
                    values[index * width + column] = if index == 0 || feature.counts_crashes() {
                        (feature.value(past, segment, step) * factor) as f32
                    } else {
                        values[column]
                    };
                }
            }
            crash_free
        });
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

    /// `fill` writes a segment's values as `[step][column]`. It may write only the first step, and
    /// return true to say that all are the same.
    pub(super) fn tabulate(
        segments: usize,
        steps: usize,
        width: usize,
        fill: impl Fn(usize, &mut [f32]) -> bool,
    ) -> (Vec<f32>, Rows) {
        let mut table = Vec::new();
        let mut rows = Rows::new(steps);
        let mut values = vec![0.0; steps * width];
        for segment in 0..segments {
            let is_constant = fill(segment, &mut values);
            let known_rows = rows.first_use.len();
            let row = |step: usize| &values[step * width..][..width];
            // As bits, so that missing values are equal.
            let bits = |step| bytemuck::cast_slice::<f32, u32>(row(step));
            rows.push(|one, other| is_constant || bits(one) == bits(other));
            for &place in &rows.first_use[known_rows..] {
                table.extend(row(place as usize % steps));
            }
        }
        (table, rows)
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
        let segments = Segments::new(dataset, false);
        let past = segments.before(Day(1000));
        let features = FeatureSet::new(1825, "paper").unwrap().list(past);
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
