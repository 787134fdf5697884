//! NB2 regression of counts on one covariate and a group: `ln μ = b0 + b1 x + b_group`, with
//! variance `μ + μ² / θ`.

use nalgebra::{DMatrix, DVector};

/// The precision of the normal prior on group effects. It keeps a group with no counts finite and
/// hardly moves one with data.
const GROUP_PRECISION: f64 = 0.25;
/// Keeps the system solvable when the covariate is constant or every count is zero.
const JITTER: f64 = 1e-8;
const LOG_THETA_RANGE: (f64, f64) = (-7.0, 14.0);
const TOLERANCE: f64 = 1e-8;
const MOST_ITERATIONS: usize = 100;

#[derive(Clone, Copy, Debug)]
pub struct Site {
    pub count: u32,
    pub covariate: f64,
    pub group: usize,
}

#[derive(Clone, Debug)]
pub struct NegativeBinomial {
    /// Intercept, slope, then one effect for each group.
    coefficients: DVector<f64>,
    pub theta: f64,
}

impl NegativeBinomial {
    /// Maximises the likelihood by alternating Newton steps on the coefficients and on `ln θ`.
    pub fn fit(sites: &[Site]) -> Self {
        let groups = sites.iter().map(|site| site.group + 1).max().unwrap_or(0);
        let total: f64 = sites.iter().map(|site| f64::from(site.count)).sum();
        let mut model = Self { coefficients: DVector::zeros(2 + groups), theta: 1.0 };
        model.coefficients[0] = (total.max(JITTER) / sites.len() as f64).ln();
        for _ in 0..MOST_ITERATIONS {
            let means: Vec<f64> = sites.iter().map(|site| model.mean(site)).collect();
            let step = model.coefficient_step(sites, &means);
            let log_theta = model.next_log_theta(sites, &means);
            let change = step.amax().max((log_theta - model.theta.ln()).abs());
            model.coefficients += &step / step.amax().max(1.0);
            model.theta = log_theta.exp();
            if change < TOLERANCE {
                break;
            }
        }
        model
    }

    pub fn mean(&self, site: &Site) -> f64 {
        terms(site).iter().map(|&(index, value)| self.coefficients[index] * value).sum::<f64>().exp()
    }

    /// The Empirical Bayes estimate: the site's count shrunk towards its mean.
    pub fn expected(&self, site: &Site) -> f64 {
        let mean = self.mean(site);
        mean * (self.theta + f64::from(site.count)) / (self.theta + mean)
    }

    fn coefficient_step(&self, sites: &[Site], means: &[f64]) -> DVector<f64> {
        let size = self.coefficients.len();
        let prior = DVector::from_fn(size, |index, _| if index < 2 { JITTER } else { GROUP_PRECISION });
        let mut gradient = -prior.component_mul(&self.coefficients);
        let mut curvature = DMatrix::from_diagonal(&prior);
        for (site, &mean) in sites.iter().zip(means) {
            let (count, shrink) = (f64::from(site.count), self.theta / (self.theta + mean));
            let weight = mean * shrink * (self.theta + count) / (self.theta + mean);
            for (row, left) in terms(site) {
                gradient[row] += left * (count - mean) * shrink;
                for (column, right) in terms(site) {
                    curvature[(row, column)] += weight * left * right;
                }
            }
        }
        curvature.cholesky().map_or_else(|| DVector::zeros(size), |factor| factor.solve(&gradient))
    }

    fn next_log_theta(&self, sites: &[Site], means: &[f64]) -> f64 {
        let theta = self.theta;
        let (mut first, mut second) = (0.0, 0.0);
        for (site, &mean) in sites.iter().zip(means) {
            // Differences of digamma and trigamma at whole steps are finite sums.
            for step in 0..site.count {
                let inverse = 1.0 / (theta + f64::from(step));
                first += inverse;
                second -= inverse * inverse;
            }
            let excess = (mean - f64::from(site.count)) / (theta + mean);
            first += excess - (mean / theta).ln_1p();
            second += (mean / theta - excess) / (theta + mean);
        }
        let (slope, bend) = (theta * first, theta * first + theta * theta * second);
        let step = if bend < 0.0 { -slope / bend } else { slope.signum() };
        (theta.ln() + step.clamp(-1.0, 1.0)).clamp(LOG_THETA_RANGE.0, LOG_THETA_RANGE.1)
    }
}

fn terms(site: &Site) -> [(usize, f64); 3] {
    [(0, 1.0), (1, site.covariate), (2 + site.group, 1.0)]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sites(count: impl Fn(u32) -> u32, groups: u32) -> Vec<Site> {
        let site = |i| Site { count: count(i), covariate: f64::from(i % 7), group: (i % groups) as usize };
        (0..300).map(site).collect()
    }

    #[test]
    fn matches_statsmodels() {
        let sites = sites(|i| (i * i % 11) * (i % 7 + 1) * (i % 3) / 6, 1);
        let model = NegativeBinomial::fit(&sites);
        assert!((model.mean(&sites[0]) - 0.7270806).abs() < 1e-5, "{model:?}");
        assert!((model.mean(&sites[6]) - 5.7983665).abs() < 1e-5, "{model:?}");
        assert!((1.0 / model.theta - 2.0846847).abs() < 1e-5, "{model:?}");
    }

    #[test]
    fn empty_groups_and_counts_without_spread_stay_finite() {
        let half_empty = sites(|i| i % 2 * 3, 2);
        let model = NegativeBinomial::fit(&half_empty);
        assert!(model.expected(&half_empty[0]) > 0.0 && model.expected(&half_empty[0]) < 0.01);
        assert!((model.expected(&half_empty[1]) - 3.0).abs() < 0.02);

        let empty = sites(|_| 0, 2);
        assert!(NegativeBinomial::fit(&empty).expected(&empty[0]) < 1e-6);
    }
}
