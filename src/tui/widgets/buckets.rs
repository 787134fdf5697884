//! Fitting many losses into few columns. Each column keeps its extremes, so spikes survive, and its
//! epochs are fixed in advance, so the past does not move.

use std::ops::Range;

/// Finite losses only.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bucket {
    pub low: f32,
    pub high: f32,
    pub last: f32,
}

/// One for each run of `size` epochs that has begun. `smoothing` is the weight of the past in a
/// moving average, which looks only backwards.
pub fn buckets(losses: &[f32], epochs: Range<usize>, size: usize, smoothing: f32) -> Vec<Option<Bucket>> {
    let mut average = None;
    let mut smooth = |&loss: &f32| {
        *average.insert(average.map_or(loss, |earlier: f32| smoothing * earlier + (1.0 - smoothing) * loss))
    };
    let [start, end] = [epochs.start, epochs.end].map(|epoch| epoch.min(losses.len()));
    for loss in losses[..start].iter().filter(|loss| smoothing > 0.0 && loss.is_finite()) {
        smooth(loss);
    }
    let bucket = |losses: &[f32]| {
        let each = losses
            .iter()
            .filter(|loss| loss.is_finite())
            .map(|loss| if smoothing > 0.0 { smooth(loss) } else { *loss });
        let widen = |so_far: Bucket, next: Bucket| Bucket {
            low: so_far.low.min(next.low),
            high: so_far.high.max(next.high),
            last: next.last,
        };
        each.map(|loss| Bucket { low: loss, high: loss, last: loss }).reduce(widen)
    };
    losses[start..end].chunks(size).map(bucket).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spike_survives_and_finished_columns_stay_as_they_were() {
        let mut losses: Vec<f32> = (1..=10_000).map(|epoch| 1.0 / epoch as f32).collect();
        (losses[4321], losses[9999]) = (7.0, f32::NAN);
        assert_eq!(buckets(&losses, 0..10_000, 100, 0.0)[43].unwrap().high, 7.0);
        for smoothing in [0.0, 0.9] {
            assert_eq!(
                buckets(&losses[..5050], 0..10_000, 100, smoothing)[..50],
                buckets(&losses, 0..10_000, 100, smoothing)[..50]
            );
        }
        assert_eq!(buckets(&losses, 9999..10_000, 1, 0.0), [None]);
    }
}
