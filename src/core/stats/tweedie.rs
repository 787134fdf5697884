//! The normaliser of the Tweedie density for powers between 1 and 2, by Dunn and Smyth's series.

use statrs::function::gamma::{digamma, ln_gamma};

/// `ln a(y, φ, ρ)` and its derivatives.
#[derive(Clone, Copy, Debug)]
pub struct Normaliser {
    pub log: f64,
    pub by_dispersion: f64,
    pub by_power: f64,
}

/// Terms further than this many square roots from the largest are below rounding error.
pub const SERIES_REACH: f32 = 8.0;
/// Bounds the work when a fit has run away.
pub const LATEST_PEAK: f32 = 1e6;

/// `a = (1/y) Σ t^m / (m! Γ(mγ))`, with `γ = (2-ρ)/(ρ-1)` and `t = y^γ (ρ-1)^-γ φ^-(1+γ) / (2-ρ)`.
pub fn tweedie_normaliser(y: f64, dispersion: f64, power: f64) -> Normaliser {
    let above = power - 1.0;
    let below = 2.0 - power;
    let shape = below / above;
    let shape_slope = -1.0 / (above * above);
    let log_ratio = (y / (above * dispersion)).ln();
    let log_t = shape * log_ratio - (dispersion * below).ln();
    let log_term = |m: f64| m * log_t - ln_gamma(m + 1.0) - ln_gamma(m * shape);

    let peak = (y.powf(below) / (dispersion * below)).min(LATEST_PEAK.into()).max(1.0).round();
    let reach = (f64::from(SERIES_REACH) * peak.sqrt()).ceil();
    let top = log_term(peak);
    let mut total = 0.0;
    let mut count = 0.0;
    let mut weighted = 0.0;
    for m in ((peak - reach).max(1.0) as u32..=(peak + reach) as u32).map(f64::from) {
        let term = (log_term(m) - top).exp();
        total += term;
        count += term * m;
        weighted += term * m * digamma(m * shape);
    }
    let log_t_slope = shape_slope * log_ratio - shape / above + 1.0 / below;
    Normaliser {
        log: top + total.ln() - y.ln(),
        by_dispersion: -count / total * (1.0 + shape) / dispersion,
        by_power: (count * log_t_slope - weighted * shape_slope) / total,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_density_and_the_mass_at_zero_sum_to_one() {
        for (mean, dispersion, power) in [(1.0, 1.0, 1.5), (2.0, 0.1, 1.2), (0.5, 0.7, 1.1f64)] {
            let rate = f64::powf(mean, 2.0 - power) / (dispersion * (2.0 - power));
            let density = |y: f64| {
                let tilt = y * f64::powf(mean, 1.0 - power) / (dispersion * (1.0 - power));
                (tweedie_normaliser(y, dispersion, power).log + tilt - rate).exp()
            };
            let positive: f64 = (0..10_000).map(|at| 0.002 * density(0.002 * (f64::from(at) + 0.5))).sum();
            assert!((positive + (-rate).exp() - 1.0).abs() < 1e-5, "{power}: {positive}");
        }
    }
}
