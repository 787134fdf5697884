//! Several seeds' curves as one.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use crate::core::stats::{Interval, quantile};
use crate::core::store::CellProgress;

/// A fit overfits once its validation loss is this share above its lowest,
const LOSS_RISE: f64 = 0.05;
/// or is above it at all, with a hit rate this far below its best.
const HIT_RATE_FALL: f64 = 0.02;

/// What is recorded by epoch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantity {
    TrainLoss,
    ValidationLoss,
    HitRate,
}

/// Which epochs are drawn, and in how much room.
#[derive(Clone, Debug)]
pub struct EpochView {
    pub epochs: RangeInclusive<usize>,
    pub columns: usize,
    /// The weight of the past in a moving average, which looks only backwards.
    pub smoothing: f32,
}

/// A run of epochs. Those are fixed in advance, so the past does not move as training goes on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Column {
    /// The last that has a value.
    pub epoch: usize,
    /// Of each seed's last value.
    pub median: f64,
    /// Of every value, so that a spike survives.
    pub extremes: Interval,
}

#[derive(Clone)]
struct Gathered {
    epoch: usize,
    last_of_each_seed: Vec<f64>,
    extremes: Interval,
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    quantile(&values, 0.5)
}

impl Quantity {
    /// Its finite values, in order of their epochs.
    fn for_each(self, fit: &CellProgress, mut take: impl FnMut(usize, f32)) {
        if self == Self::TrainLoss {
            for (epoch, &loss) in (1..).zip(fit.losses.iter()).filter(|(_, loss)| loss.is_finite()) {
                take(epoch, loss);
            }
            return;
        }
        for &(epoch, scores) in fit.validation.iter() {
            take(epoch, if self == Self::HitRate { scores.hit_rate } else { scores.loss });
        }
    }
}

/// Those that have a value.
pub fn columns_of(fits: &[&CellProgress], quantity: Quantity, view: &EpochView) -> Vec<Column> {
    let first = *view.epochs.start();
    let count = view.epochs.end() + 1 - first;
    let size = count.div_ceil(view.columns.max(1));
    let extremes = Interval { low: f64::INFINITY, high: f64::NEG_INFINITY };
    let mut columns =
        vec![Gathered { epoch: 0, last_of_each_seed: Vec::new(), extremes }; count.div_ceil(size)];
    for fit in fits {
        let mut average: Option<f32> = None;
        let mut place = 0;
        let mut place_ends_before = 0;
        quantity.for_each(fit, |epoch, value| {
            let smoothed =
                average.map_or(value, |past| view.smoothing * past + (1.0 - view.smoothing) * value);
            let value = f64::from(*average.insert(smoothed));
            if !view.epochs.contains(&epoch) {
                return;
            }
            if epoch >= place_ends_before {
                place = (epoch - first) / size;
                place_ends_before = first + (place + 1) * size;
            } else {
                columns[place].last_of_each_seed.pop();
            }
            let column = &mut columns[place];
            column.last_of_each_seed.push(value);
            column.epoch = column.epoch.max(epoch);
            column.extremes =
                Interval { low: column.extremes.low.min(value), high: column.extremes.high.max(value) };
        });
    }
    let column = |one: Gathered| {
        Some(Column { epoch: one.epoch, median: median(one.last_of_each_seed)?, extremes: one.extremes })
    };
    columns.into_iter().filter_map(column).collect()
}

struct Medians {
    epoch: usize,
    loss: f64,
    hit_rate: f64,
}

/// The seeds' medians on validation, after each epoch that half of them have reached.
pub(super) struct Trend(Vec<Medians>);

impl Trend {
    pub fn of<'a>(fits: impl ExactSizeIterator<Item = &'a CellProgress>) -> Self {
        let seeds = fits.len();
        let mut by_epoch: BTreeMap<usize, (Vec<f64>, Vec<f64>)> = BTreeMap::new();
        for (epoch, scores) in fits.flat_map(|fit| fit.validation.iter()) {
            let (losses, hit_rates) = by_epoch.entry(*epoch).or_default();
            losses.push(scores.loss.into());
            hit_rates.push(scores.hit_rate.into());
        }
        by_epoch.retain(|_, (losses, _)| 2 * losses.len() >= seeds);
        let medians = |(epoch, (losses, hit_rates))| {
            Some(Medians { epoch, loss: median(losses)?, hit_rate: median(hit_rates)? })
        };
        Self(by_epoch.into_iter().filter_map(medians).collect())
    }

    /// The first epoch with the highest hit rate, and that rate.
    pub fn best(&self) -> Option<(usize, f64)> {
        let best = self.0.iter().min_by(|a, b| b.hit_rate.total_cmp(&a.hit_rate))?;
        Some((best.epoch, best.hit_rate))
    }

    /// The epoch with the lowest loss, if it has got clearly worse since.
    pub fn overfits_from(&self) -> Option<usize> {
        let last = self.0.last()?;
        let lowest = self.0.iter().min_by(|a, b| a.loss.total_cmp(&b.loss))?;
        let has_fallen = self.best()?.1 - last.hit_rate > HIT_RATE_FALL;
        let rise = if has_fallen { 0.0 } else { LOSS_RISE * lowest.loss.abs() };
        (last.loss > lowest.loss + rise).then_some(lowest.epoch)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::core::models::Validated;

    #[test]
    fn a_spike_survives_and_finished_columns_stay_as_they_were() {
        let mut losses: Vec<f32> = (1..=10_000).map(|epoch| 1.0 / epoch as f32).collect();
        (losses[4321], losses[9999]) = (7.0, f32::NAN);
        let columns = |losses: &[f32], epochs, smoothing| {
            let mut fit = CellProgress::default();
            fit.losses = Arc::new(losses.to_vec());
            columns_of(&[&fit], Quantity::TrainLoss, &EpochView { epochs, columns: 100, smoothing })
        };
        assert_eq!(columns(&losses, 1..=10_000, 0.0)[43].extremes.high, 7.0);
        for smoothing in [0.0, 0.9] {
            let whole = columns(&losses, 1..=10_000, smoothing);
            assert_eq!(columns(&losses[..5050], 1..=10_000, smoothing)[..50], whole[..50]);
        }
        assert_eq!(columns(&losses, 10_000..=10_000, 0.0), []);
    }

    #[test]
    fn it_overfits_when_validation_gets_clearly_worse() {
        let trend = |scores: [(f32, f32); 3]| {
            let mut fit = CellProgress::default();
            fit.validation =
                Arc::new((1..).zip(scores.map(|(loss, hit_rate)| Validated { loss, hit_rate })).collect());
            let trend = Trend::of([&fit].into_iter());
            (trend.best().unwrap().0, trend.overfits_from())
        };
        assert_eq!(trend([(2.0, 0.5), (1.0, 0.7), (1.2, 0.7)]), (2, Some(2)));
        assert_eq!(trend([(2.0, 0.5), (1.0, 0.7), (1.01, 0.6)]), (2, Some(2)));
        assert_eq!(trend([(2.0, 0.5), (1.0, 0.7), (1.01, 0.69)]), (2, None));
        assert_eq!(trend([(2.0, 0.7), (1.5, 0.6), (1.0, 0.6)]), (1, None), "its loss is still falling");
    }
}
