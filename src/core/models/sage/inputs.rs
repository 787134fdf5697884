//! The Warsaw study's features of junctions and links.

use crate::core::dataset::{Past, Source};
use crate::core::features::{Feature, Group, Scaling, Standard};
use crate::core::stats::quantile;

pub const JUNCTION_FEATURES: usize = 3;

/// Degree and position, standardised.
pub fn junction_rows(past: Past) -> Vec<Vec<f32>> {
    let network = past.network();
    let describe = |junction: u32| {
        [network.degree(junction).into(), network.position(junction).x, network.position(junction).y]
    };
    let rows: Vec<[f64; JUNCTION_FEATURES]> = (0..network.junction_count() as u32).map(describe).collect();
    let standards = [0, 1, 2].map(|column| Standard::of(rows.iter().map(|row| &row[column])));
    rows.iter()
        .map(|row| row.iter().zip(standards).map(|(&value, one)| one.score(value) as f32).collect())
        .collect()
}

/// Log length, the road's attributes, its class and, if asked for, its history. Flags stay 0 or 1.
pub struct LinkColumns(Vec<(Feature, Option<Standard>)>);

impl LinkColumns {
    pub fn features(past: Past, history: Option<i32>) -> Vec<Feature> {
        let mut features = vec![Feature::Length];
        features.extend(Group::Covariates(Source::Road).features(past));
        features.extend(Group::Class.features(past));
        features.extend(history.into_iter().flat_map(|longest| Feature::histories(past, longest)));
        features
    }

    pub fn fit(training: &[Past], history: Option<i32>) -> Self {
        let fitted = |feature| {
            let values: Vec<f64> = training.iter().flat_map(|&past| column(feature, past)).collect();
            (feature, values.iter().any(|&value| value != 0.0 && value != 1.0).then(|| Standard::of(&values)))
        };
        Self(Self::features(training[0], history).into_iter().map(fitted).collect())
    }

    pub fn rows(&self, past: Past) -> Vec<Vec<f32>> {
        let mut rows = vec![Vec::with_capacity(self.0.len()); past.segments().len()];
        for &(feature, standard) in &self.0 {
            for (row, value) in rows.iter_mut().zip(column(feature, past)) {
                row.push(standard.map_or(value, |standard| standard.clipped_score(value)) as f32);
            }
        }
        rows
    }
}

fn column(feature: Feature, past: Past) -> Vec<f64> {
    let mut values = feature.column(past);
    match feature {
        Feature::Length | Feature::History(_) => {
            for value in &mut values {
                *value = Scaling::ClippedLog.warp(feature, *value);
            }
        }
        Feature::Covariate(_) => fill_with_class_medians(&mut values, past),
        _ => {}
    }
    values
}

fn fill_with_class_medians(values: &mut [f64], past: Past) {
    let mut known = vec![Vec::new(); past.classes().len()];
    for (&value, segment) in values.iter().zip(past.segments()).filter(|(value, _)| !value.is_nan()) {
        known[segment.class].push(value);
    }
    let median = |mut values: Vec<f64>| {
        values.sort_unstable_by(f64::total_cmp);
        quantile(&values, 0.5)
    };
    let overall = median(known.concat()).unwrap_or_default();
    let medians: Vec<f64> = known.into_iter().map(|values| median(values).unwrap_or(overall)).collect();
    for (value, segment) in values.iter_mut().zip(past.segments()).filter(|(value, _)| value.is_nan()) {
        *value = medians[segment.class];
    }
}
