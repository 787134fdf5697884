//! Student's t: intervals and tests for a mean.

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::{mean, variance};

/// A confidence interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

/// A mean whose error follows a t distribution.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub mean: f64,
    pub standard_error: f64,
    pub freedom: f64,
}

impl Estimate {
    /// The mean of independent values; `None` for fewer than two.
    pub fn of_sample(values: &[f64]) -> Option<Self> {
        let count = values.len() as f64;
        Some(Self {
            mean: mean(values),
            standard_error: (variance(values)? / count).sqrt(),
            freedom: count - 1.0,
        })
    }

    /// The first sample's mean less the second's, with Welch's degrees of freedom.
    pub fn of_gap(first: &[f64], second: &[f64]) -> Option<Self> {
        let sides = [Self::of_sample(first)?, Self::of_sample(second)?];
        let standard_error = sides[0].standard_error.hypot(sides[1].standard_error);
        // As shares of the whole, so that the fourth powers of large values do not overflow.
        let parts = sides.map(|one| (one.standard_error / standard_error).powi(4) / one.freedom);
        let freedom = 1.0 / (parts[0] + parts[1]);
        freedom.is_finite().then_some(Self { mean: sides[0].mean - sides[1].mean, standard_error, freedom })
    }

    /// The least-squares slope of `y` on `x`.
    pub fn of_slope(x: &[f64], y: &[f64]) -> Option<Self> {
        let centre = (mean(x), mean(y));
        let freedom = x.len() as f64 - 2.0;
        let points = || x.iter().zip(y).map(|(x, y)| (x - centre.0, y - centre.1));
        let squares: f64 = points().map(|(x, _)| x * x).sum();
        let slope = points().map(|(x, y)| x * y).sum::<f64>() / squares;
        let left: f64 = points().map(|(x, y)| (y - slope * x).powi(2)).sum();
        (freedom > 0.0 && squares > 0.0).then(|| Self {
            mean: slope,
            standard_error: (left / freedom / squares).sqrt(),
            freedom,
        })
    }

    /// The interval that misses the true mean with probability `alpha`.
    pub fn interval(self, alpha: f64) -> Interval {
        let reach = self.distribution().inverse_cdf(1.0 - alpha / 2.0) * self.standard_error;
        Interval { low: self.mean - reach, high: self.mean + reach }
    }

    /// Two-sided, against zero. `None` when every value was zero.
    pub fn p_value(self) -> Option<f64> {
        let t = (self.mean / self.standard_error).abs();
        (!t.is_nan()).then(|| if t.is_finite() { 2.0 * self.distribution().sf(t) } else { 0.0 })
    }

    fn distribution(self) -> StudentsT {
        StudentsT::new(0.0, 1.0, self.freedom).expect("an estimate has positive degrees of freedom")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_scipy() {
        let estimate = Estimate::of_sample(&[0.5, -0.2, 0.9, 1.4, 0.3]).unwrap();
        let interval = estimate.interval(0.05);
        assert!((estimate.p_value().unwrap() - 0.098996690331).abs() < 1e-10);
        assert!(
            (interval.low + 0.172206567897).abs() < 1e-9 && (interval.high - 1.332206567897).abs() < 1e-9
        );
    }

    #[test]
    fn degenerate_samples() {
        assert!(Estimate::of_sample(&[1.0]).is_none());
        let welch =
            |scale: f64| Estimate::of_gap(&[scale, 2.0 * scale], &[0.0, 3.0 * scale, scale])?.p_value();
        assert!((welch(1e100).unwrap() - welch(1.0).unwrap()).abs() < 1e-12);
        assert_eq!([welch(0.0), welch(1e300)], [None, None]);
        assert_eq!(Estimate::of_sample(&[0.0, 0.0]).unwrap().p_value(), None);
        assert_eq!(Estimate::of_sample(&[2.0, 2.0]).unwrap().p_value(), Some(0.0));
    }
}
