//! Standardising features, with statistics from the training instances only.

use super::{Feature, Inputs};

/// In standard deviations. A rare casualty column would otherwise reach a thousand.
const TAMED_LIMIT: f64 = 10.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scaling {
    /// The z-score of `ln(1 + x)`, clipped.
    Tamed,
    /// The plain z-score.
    Plain,
}

pub struct Scaler {
    scaling: Scaling,
    /// The mean and the population standard deviation of each column.
    columns: Vec<(f64, f64)>,
}

impl Scaling {
    fn warp(self, feature: Feature, value: f32) -> f64 {
        match self == Self::Tamed && feature != Feature::Season {
            true => f64::from(value).ln_1p(),
            false => f64::from(value),
        }
    }
}

impl Scaler {
    /// Every segment on every step of every instance counts once.
    pub fn fit(scaling: Scaling, training: &[Inputs]) -> Self {
        let features = &training[0].features;
        let mut sums = vec![[0.0; 3]; features.len()];
        for inputs in training {
            let mut uses = vec![0.0; inputs.rows.first_use.len()];
            inputs.rows.at.iter().for_each(|&row| uses[row as usize] += 1.0);
            let own = inputs.table.chunks(features.len()).zip(uses).map(|(row, uses)| (row, uses, false));
            for (row, weight, is_shared) in
                own.chain(inputs.shared.chunks(features.len()).map(|row| (row, 1.0, true)))
            {
                for ((sum, &feature), &value) in sums.iter_mut().zip(features).zip(row) {
                    if (feature == Feature::Season) == is_shared {
                        let value = scaling.warp(feature, value);
                        *sum = [sum[0] + weight, sum[1] + weight * value, sum[2] + weight * value * value];
                    }
                }
            }
        }
        let moments = |[count, sum, squares]: [f64; 3]| {
            let (mean, mean_square) = (sum / count, squares / count);
            // A constant column's variance is rounding error, in proportion to its size.
            let variance = mean_square - mean * mean;
            (mean, if variance > 1e-9 * mean_square { variance.sqrt() } else { 1.0 })
        };
        Self { scaling, columns: sums.into_iter().map(moments).collect() }
    }

    pub fn apply(&self, mut inputs: Inputs) -> Inputs {
        let limit = if self.scaling == Scaling::Tamed { TAMED_LIMIT } else { f64::INFINITY };
        for (values, is_shared) in [(&mut inputs.table, false), (&mut inputs.shared, true)] {
            for (value, (&feature, (mean, deviation))) in
                values.iter_mut().zip(inputs.features.iter().zip(&self.columns).cycle())
            {
                if (feature == Feature::Season) == is_shared {
                    *value =
                        ((self.scaling.warp(feature, *value) - mean) / deviation).clamp(-limit, limit) as f32;
                }
            }
        }
        inputs
    }
}

#[cfg(test)]
mod tests {
    use super::super::FeatureSet;
    use super::*;
    use crate::core::dataset::{Cadence, Day, Segments, fixtures};

    #[test]
    fn training_columns_get_mean_zero_and_unit_variance() {
        let segments = Segments::new(&fixtures::awkward(40, 900), false);
        let features = FeatureSet { history: 365 }.list(segments.before(Day(0)));
        let training =
            [900, 990].map(|day| Inputs::new(segments.before(Day(day)), Cadence::Daily, &features));
        let scaler = Scaler::fit(Scaling::Plain, &training);
        let scaled = training.map(|inputs| scaler.apply(inputs));
        for (column, feature) in features.iter().enumerate() {
            let values = scaled
                .iter()
                .flat_map(|inputs| (0..800).map(move |i| f64::from(inputs.value(i / 20, i % 20, column))));
            let (sum, squares) =
                values.fold((0.0, 0.0), |(sum, squares), value| (sum + value, squares + value * value));
            let variance =
                if [Feature::Casualties(0), Feature::Casualties(4)].contains(feature) { 0.0 } else { 1.0 };
            assert!(sum.abs() < 1e-3 && (squares / 1600.0 - variance).abs() < 1e-5, "{feature:?}");
        }
    }
}
