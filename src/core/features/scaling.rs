//! Standardising features, with statistics from the training instances only.

use super::rank_scaling::ranked;
use super::{Feature, Inputs};

/// In standard deviations. A rare casualty column would otherwise reach a thousand.
const CLIP_LIMIT: f64 = 10.0;

/// How features are brought to a common size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scaling {
    /// The z-score of `ln(1 + x)`, clipped.
    ClippedLog,
    /// The plain z-score.
    Plain,
    /// The rank among the segments on the same step.
    Rank,
}

/// The z-score of one column. A missing value has no say in it, and scores as the mean.
#[derive(Clone, Copy, Debug, Default)]
pub struct Standard {
    weight: f64,
    sum: f64,
    squares: f64,
}

impl Standard {
    pub fn of<'a>(values: impl IntoIterator<Item = &'a f64>) -> Self {
        let mut standard = Self::default();
        for &value in values {
            standard.add(value, 1.0);
        }
        standard
    }

    fn add(&mut self, value: f64, weight: f64) {
        if !value.is_nan() {
            self.weight += weight;
            self.sum += weight * value;
            self.squares += weight * value * value;
        }
    }

    pub fn score(self, value: f64) -> f64 {
        let mean = self.sum / self.weight;
        let mean_square = self.squares / self.weight;
        // A constant column's variance is rounding error, in proportion to its size.
        let variance = mean_square - mean * mean;
        let score = (value - mean) / if variance > 1e-9 * mean_square { variance.sqrt() } else { 1.0 };
        if score.is_nan() { 0.0 } else { score }
    }

    pub fn clipped_score(self, value: f64) -> f64 {
        self.score(value).clamp(-CLIP_LIMIT, CLIP_LIMIT)
    }
}

/// A scaling fitted to the training inputs.
pub struct Scaler {
    scaling: Scaling,
    columns: Vec<Standard>,
}

impl Scaling {
    pub fn warp(self, feature: Feature, value: f64) -> f64 {
        if self == Self::ClippedLog && feature != Feature::Season {
            value.abs().ln_1p().copysign(value)
        } else {
            value
        }
    }
}

impl Scaler {
    /// Every segment on every step of every instance counts once.
    pub fn fit(scaling: Scaling, training: &[Inputs]) -> Self {
        let features = &training[0].features;
        let mut columns = vec![Standard::default(); features.len()];
        for inputs in training {
            let mut uses = vec![0.0; inputs.rows.first_use.len()];
            for &row in &inputs.rows.at {
                uses[row as usize] += 1.0;
            }
            let own = inputs.table.chunks(features.len()).zip(uses).map(|(row, uses)| (row, uses, false));
            for (row, weight, is_shared) in
                own.chain(inputs.shared.chunks(features.len()).map(|row| (row, 1.0, true)))
            {
                for ((column, &feature), &value) in columns.iter_mut().zip(features).zip(row) {
                    if (feature == Feature::Season) == is_shared {
                        column.add(scaling.warp(feature, value.into()), weight);
                    }
                }
            }
        }
        Self { scaling, columns }
    }

    pub fn apply(&self, mut inputs: Inputs) -> Inputs {
        let score = match self.scaling {
            Scaling::ClippedLog => Standard::clipped_score,
            Scaling::Plain => Standard::score,
            Scaling::Rank => return ranked(&inputs),
        };
        for (values, is_shared) in [(&mut inputs.table, false), (&mut inputs.shared, true)] {
            for (value, (&feature, &column)) in
                values.iter_mut().zip(inputs.features.iter().zip(&self.columns).cycle())
            {
                if (feature == Feature::Season) == is_shared {
                    *value = score(column, self.scaling.warp(feature, (*value).into())) as f32;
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
    use crate::core::dataset::{Cadence, CasualtyKind, Day, Segments, fixtures};

    #[test]
    fn a_missing_value_is_the_mean_and_not_zero() {
        let standard = Standard::of(&[30.0, f64::NAN, 50.0]);
        assert_eq!([30.0, f64::NAN, 0.0].map(|value| standard.score(value)), [-1.0, 0.0, -4.0]);
    }

    #[test]
    fn training_columns_get_mean_zero_and_unit_variance() {
        let segments = Segments::new(fixtures::awkward(40, 900), false);
        let features = FeatureSet::new(365, "paper").unwrap().list(segments.before(Day(0)));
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
                if [CasualtyKind::ALL[0], CasualtyKind::ALL[4]].map(Feature::Casualties).contains(feature) {
                    0.0
                } else {
                    1.0
                };
            assert!(sum.abs() < 1e-3 && (squares / 1600.0 - variance).abs() < 1e-5, "{feature:?}");
        }
    }
}
