//! Conformal intervals for a year's crashes, calibrated on a year that the model had not seen.
//!
//! People read the top of the list, where an interval that is right on average would be too narrow.
//! So each band of the ranking is calibrated apart.

use crate::core::stats::mean;

pub const LEVEL: f64 = 0.9;
const NORMAL_QUANTILE: f64 = 1.645;
/// A Poisson count with a greater mean is as good as normal.
const LARGEST_SUMMED: f64 = 500.0;
/// The shares of the sites, from the highest expected down, at which bands end.
const BAND_ENDS: [f64; 5] = [0.01, 0.05, 0.2, 0.5, 1.0];
/// A smaller band joins the next.
const SMALLEST_BAND: usize = 100;
/// Fewer give no quantile this far out.
const FEWEST_SITES: usize = 19;

/// For each band: where it ends, and the least and greatest scaled error.
pub struct Intervals(Vec<(usize, [f64; 2])>);

/// Each site, from the highest expected down, with the scale of its error.
fn in_order(expected: &[f64]) -> Vec<(usize, f64)> {
    let floor = 0.1 * mean(expected).max(f64::MIN_POSITIVE);
    let mut sites: Vec<(usize, f64)> =
        expected.iter().map(|value| (value.max(0.0) + floor).sqrt()).enumerate().collect();
    sites.sort_by(|a, b| b.1.total_cmp(&a.1));
    sites
}

impl Intervals {
    pub fn calibrate(expected: &[f64], observed: &[f64]) -> Option<Self> {
        let mut errors: Vec<f64> = in_order(expected)
            .into_iter()
            .map(|(site, scale)| (observed[site] - expected[site]) / scale)
            .collect();
        let mut bands = Vec::new();
        let mut start = 0;
        let all = errors.len();
        for end in BAND_ENDS
            .map(|share| (share * all as f64).round() as usize)
            .into_iter()
            .filter(|_| all >= FEWEST_SITES)
        {
            if end == all || (end - start).min(all - end) >= SMALLEST_BAND {
                let band = &mut errors[start..end];
                band.sort_unstable_by(f64::total_cmp);
                let outside = ((band.len() + 1) as f64 * (1.0 - LEVEL) / 2.0 + 1e-9) as usize;
                bands.push((end, [band[outside - 1], band[band.len() - outside]]));
                start = end;
            }
        }
        (!bands.is_empty()).then_some(Self(bands))
    }

    /// For the same sites, with new expectations. None is narrower than chance alone makes it: a variance
    /// of `dispersion` times the mean, which is one where every crash counts the same.
    pub fn around(&self, expected: &[f64], dispersion: f64) -> Vec<[f64; 2]> {
        let mut intervals = vec![[0.0; 2]; expected.len()];
        for (place, (site, scale)) in in_order(expected).into_iter().enumerate() {
            let (_, [low, high]) = self.0[self.0.partition_point(|(end, _)| *end <= place)];
            let [least, most] =
                by_chance(expected[site].max(0.0) / dispersion).map(|crashes| crashes * dispersion);
            let low = (expected[site] + scale * low).min(least).max(0.0);
            intervals[site] = [low.floor(), (expected[site] + scale * high).max(most).ceil()];
        }
        intervals
    }
}

/// The counts between which a Poisson one with this mean falls, with no more than its share beyond either.
fn by_chance(mean: f64) -> [f64; 2] {
    if mean > LARGEST_SUMMED {
        let reach = NORMAL_QUANTILE * mean.sqrt() + 1.0;
        return [mean - reach, mean + reach];
    }
    [(1.0 - LEVEL) / 2.0, (1.0 + LEVEL) / 2.0].map(|share| {
        let mut count = 0.0;
        let mut chance = (-mean).exp();
        let mut so_far = chance;
        while so_far < share {
            count += 1.0;
            chance *= mean / count;
            so_far += chance;
        }
        count
    })
}
