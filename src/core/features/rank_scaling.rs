//! Replacing each value by its rank among the segments on the same step, from 0 to 1.

use super::Inputs;
use crate::core::stats::average_ranks;

/// A missing value takes the middle rank.
pub(super) fn ranked(inputs: &Inputs) -> Inputs {
    let segments = inputs.rows.sequences();
    let steps = inputs.rows.steps;
    let width = inputs.features.len();
    let ranks = |(step, column): (usize, usize)| {
        let values: Vec<f64> = (0..segments).map(|at| inputs.value(at, step, column).into()).collect();
        let known: Vec<f64> = values.iter().copied().filter(|value| !value.is_nan()).collect();
        let mut ranks = average_ranks(&known).into_iter();
        let mut share = || ranks.next().map_or(0.0, |rank| (rank - 1.0) / (known.len().max(2) - 1) as f64);
        values.iter().map(|value| if value.is_nan() { 0.5 } else { share() as f32 }).collect::<Vec<f32>>()
    };
    let columns: Vec<Vec<f32>> = (0..steps * width).map(|at| ranks((at / width, at % width))).collect();
    // The rank of "no crashes" moves with every crash elsewhere, so it goes in the shared rows.
    let shared: Vec<f32> = columns.iter().map(|ranks| ranks.iter().copied().fold(1.0, f32::min)).collect();
    let (table, rows) = Inputs::tabulate(segments, steps, width, |segment, values| {
        for ((value, ranks), lowest) in values.iter_mut().zip(&columns).zip(&shared) {
            *value = ranks[segment] - lowest;
        }
        false
    });
    Inputs { features: inputs.features.clone(), table, rows, shared, seasons: (0..steps as u32).collect() }
}

#[cfg(test)]
mod tests {
    use super::super::Feature;
    use super::*;
    use crate::core::dataset::{Cadence, Day, Segments, fixtures};

    #[test]
    fn ties_share_their_rank_on_each_day() {
        let dataset = fixtures::dataset(&[[0, 1], [1, 2], [2, 3]], &[(999, 1)]);
        let segments = Segments::new(dataset, false);
        let inputs =
            Inputs::new(segments.before(Day(1000)), Cadence::Daily, &[Feature::Length, Feature::Count]);
        let inputs = ranked(&inputs);
        let column = |step, column| [0, 1, 2].map(|segment| inputs.value(segment, step, column));
        assert_eq!(
            [column(0, 0), column(0, 1), column(19, 1)],
            [[0.0, 0.5, 1.0], [0.5; 3], [0.25, 1.0, 0.25]]
        );
    }
}
