//! How far a share of some trials is from a rate.

/// Chernoff's exponent: the chance of a share at least this far from `rate`, on its side, is at most
/// `exp(-surprise)`.
pub fn binomial_surprise(share: f64, rate: f64, trials: f64) -> f64 {
    let term = |seen: f64, expected: f64| if seen > 0.0 { seen * (seen / expected).ln() } else { 0.0 };
    trials * (term(share, rate) + term(1.0 - share, 1.0 - rate))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_exact_when_every_trial_succeeds_and_zero_at_the_rate() {
        assert!(((-binomial_surprise(1.0, 0.5, 10.0)).exp() - 1.0 / 1024.0).abs() < 1e-12);
        assert_eq!(binomial_surprise(0.25, 0.25, 100.0), 0.0);
    }
}
