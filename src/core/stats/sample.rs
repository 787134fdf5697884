//! Errors, classification and conformal intervals, for counts that are nearly all zero.

use super::Histogram;

/// A prediction below this counts as a zero.
const ROUNDS_TO_ZERO: f64 = 0.5;

/// Predictions, one for each segment on each step, beside what was observed.
pub struct Sample {
    pub predictions: Histogram,
    /// `(predicted, observed)` where the count is above zero.
    pub events: Vec<(f64, f64)>,
}

/// The rates of calling every prediction at or above a threshold positive.
#[derive(Clone, Copy, Debug)]
pub struct Confusion {
    pub precision: f64,
    pub recall: f64,
    pub specificity: f64,
}

impl Confusion {
    pub fn balanced_accuracy(self) -> f64 {
        (self.recall + self.specificity) / 2.0
    }

    pub fn f1(self) -> f64 {
        if self.recall == 0.0 { 0.0 } else { 2.0 / (1.0 / self.precision + 1.0 / self.recall) }
    }
}

/// A figure that the sample cannot give, such as AUROC with one class, is NaN.
impl Sample {
    pub fn joined(samples: &[Self]) -> Self {
        let events = samples.iter().flat_map(|sample| sample.events.iter().copied()).collect();
        Self {
            predictions: Histogram::new(samples.iter().flat_map(|sample| sample.predictions.iter())),
            events,
        }
    }

    /// The mean over all observations of a function of the prediction and the observation.
    pub fn mean(&self, of: impl Fn(f64, f64) -> f64) -> f64 {
        let as_zeros: f64 =
            self.predictions.iter().map(|(predicted, count)| count * of(predicted, 0.0)).sum();
        let correction: f64 = self
            .events
            .iter()
            .map(|&(predicted, observed)| of(predicted, observed) - of(predicted, 0.0))
            .sum();
        (as_zeros + correction) / self.predictions.total()
    }

    pub fn mean_of_events(&self, of: impl Fn(f64, f64) -> f64) -> f64 {
        self.events.iter().map(|&(predicted, observed)| of(predicted, observed)).sum::<f64>()
            / self.events.len() as f64
    }

    /// This and the next three are of the predictions times `factor`.
    pub fn mean_absolute_error(&self, factor: f64) -> f64 {
        self.mean(|predicted, observed| (factor * predicted - observed).abs())
    }

    pub fn root_mean_squared_error(&self, factor: f64) -> f64 {
        self.mean(|predicted, observed| (factor * predicted - observed).powi(2)).sqrt()
    }

    /// Over the events.
    pub fn mean_relative_error(&self, factor: f64) -> f64 {
        self.mean_of_events(|predicted, observed| (factor * predicted - observed).abs() / observed)
    }

    /// The share of the observations that are zero and predicted so.
    pub fn true_zero_rate(&self, factor: f64) -> f64 {
        self.mean(|predicted, observed| f64::from(observed == 0.0 && factor * predicted < ROUNDS_TO_ZERO))
    }

    fn positives(&self) -> Histogram {
        Histogram::new(self.events.iter().map(|&(predicted, _)| (predicted, 1.0)))
    }

    pub fn auroc(&self) -> f64 {
        let all = self.predictions.total();
        let positives = self.events.len() as f64;
        let beaten = self
            .events
            .iter()
            .map(|event| self.predictions.place(event.0))
            .map(|(above, tied)| all - above - tied / 2.0);
        (beaten.sum::<f64>() - positives * positives / 2.0) / (positives * (all - positives))
    }

    pub fn average_precision(&self) -> f64 {
        let positives = self.positives();
        let each =
            positives.iter().map(|(value, events)| events * self.confusion_of(&positives, value).precision);
        each.sum::<f64>() / positives.total()
    }

    pub fn confusion(&self, threshold: f64) -> Confusion {
        self.confusion_of(&self.positives(), threshold)
    }

    fn confusion_of(&self, positives: &Histogram, threshold: f64) -> Confusion {
        let [called, caught] = [&self.predictions, positives]
            .map(|levels| levels.place(threshold))
            .map(|(above, tied)| above + tied);
        Confusion {
            precision: caught / called.max(1.0),
            recall: caught / positives.total(),
            specificity: 1.0 - (called - caught) / (self.predictions.total() - positives.total()),
        }
    }

    /// The threshold with the best balanced accuracy; the lowest of equals.
    pub fn best_threshold(&self) -> Option<f64> {
        let positives = self.positives();
        let each = positives
            .iter()
            .map(|(value, _)| (value, self.confusion_of(&positives, value).balanced_accuracy()));
        each.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(value, _)| value)
    }

    /// The split conformal radius: the `⌈(n + 1) level⌉`-th smallest absolute error.
    pub fn conformal_radius(&self, level: f64) -> Option<f64> {
        let moved = self.events.iter().flat_map(|&(predicted, observed)| {
            [(predicted.abs(), -1.0), ((observed - predicted).abs(), 1.0)]
        });
        let errors = Histogram::new(
            self.predictions.iter().map(|(predicted, count)| (predicted.abs(), count)).chain(moved),
        );
        let from_top = errors.total() + 1.0 - ((errors.total() + 1.0) * level).ceil();
        (from_top >= 1.0).then(|| errors.value_at(from_top))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_tied_sample_by_hand() {
        let predictions = Histogram::new([0.9, 0.4, 0.4, 0.4, 0.0].map(|value| (value, 1.0)));
        let sample = Sample { predictions, events: vec![(0.9, 2.0), (0.4, 1.0)] };
        let confusion = sample.confusion(0.4);
        let figures = [
            sample.mean_absolute_error(1.0),
            sample.mean_absolute_error(0.0),
            sample.auroc(),
            sample.average_precision(),
            confusion.f1(),
        ];
        for (figure, expected) in figures.into_iter().zip([0.5, 0.6, 5.0 / 6.0, 0.75, 2.0 / 3.0]) {
            assert!((figure - expected).abs() < 1e-12, "{figures:?}");
        }
        assert_eq!(sample.best_threshold(), Some(0.9));
        assert_eq!([0.5, 0.6, 0.9].map(|level| sample.conformal_radius(level)), [Some(0.4), Some(0.6), None]);
    }
}
