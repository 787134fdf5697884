//! NB2 regression of counts on covariates and a group: `ln μ = b0 + b · x + b_group`, with
//! variance `μ + μ² / θ`.

use nalgebra::{DMatrix, DVector};
use statrs::function::gamma::digamma;

/// The precision of the normal prior on group effects. It keeps a group with no counts finite and
/// hardly moves one with data.
const GROUP_PRECISION: f64 = 0.25;
/// Keeps the system solvable when a covariate is constant or every count is zero.
const JITTER: f64 = 1e-8;
const LOG_THETA_RANGE: (f64, f64) = (-7.0, 9.0);
const TOLERANCE: f64 = 1e-6;
const MOST_ITERATIONS: usize = 100;
/// This many rows of every covariate stay in the cache together.
const ROWS_AT_ONCE: usize = 256;
const PARTIAL_SUMS: usize = 16;

/// The counts of a regression, and what may explain them.
pub struct Design<'a> {
    /// They need not be whole.
    pub counts: &'a [f64],
    pub covariates: &'a [&'a [f64]],
    pub groups: &'a [usize],
    /// The precision of the normal prior on each covariate's coefficient.
    pub ridge: f64,
}

/// A fitted NB2 regression.
#[derive(Clone, Debug)]
pub struct NegativeBinomial {
    /// Each covariate's, the intercept, and then each group's.
    pub coefficients: Vec<f64>,
    pub means: Vec<f64>,
    pub theta: f64,
}

impl NegativeBinomial {
    /// Maximises the posterior by alternating Newton steps on the coefficients and on `ln θ`.
    pub fn fit(design: &Design) -> Self {
        let slopes = design.covariates.len();
        let groups = design.groups.iter().max().map_or(0, |last| last + 1);
        let mut model = Self { coefficients: vec![0.0; slopes + 1 + groups], means: Vec::new(), theta: 1.0 };
        model.coefficients[slopes] =
            (design.counts.iter().sum::<f64>().max(JITTER) / design.counts.len() as f64).ln();
        model.update_means(design);
        for _ in 0..MOST_ITERATIONS {
            let step = model.coefficient_step(design);
            let log_theta = model.next_log_theta(design.counts);
            let change = step.amax().max((log_theta - model.theta.ln()).abs());
            for (value, by) in model.coefficients.iter_mut().zip(&step) {
                *value += by / step.amax().max(1.0);
            }
            model.theta = log_theta.exp();
            model.update_means(design);
            if change < TOLERANCE {
                break;
            }
        }
        model
    }

    /// The Empirical Bayes estimates: each count shrunk towards its mean.
    pub fn expected(&self, counts: &[f64]) -> Vec<f64> {
        self.means
            .iter()
            .zip(counts)
            .map(|(mean, count)| mean * (self.theta + count) / (self.theta + mean))
            .collect()
    }

    fn update_means(&mut self, design: &Design) {
        self.means = self.predict(design.covariates, design.groups);
    }

    /// The means of any rows. A group that was not fitted has no effect.
    pub fn predict(&self, covariates: &[&[f64]], groups: &[usize]) -> Vec<f64> {
        let (slopes, levels) = self.coefficients.split_at(covariates.len());
        let mut means: Vec<f64> =
            groups.iter().map(|group| levels[0] + levels.get(1 + group).unwrap_or(&0.0)).collect();
        for (slope, column) in slopes.iter().zip(covariates) {
            for (sum, value) in means.iter_mut().zip(*column) {
                *sum += slope * value;
            }
        }
        for mean in &mut means {
            *mean = mean.exp();
        }
        means
    }

    fn coefficient_step(&self, design: &Design) -> DVector<f64> {
        let size = self.coefficients.len();
        let slopes = design.covariates.len();
        let precision = |index: usize| match index.cmp(&slopes) {
            std::cmp::Ordering::Less => JITTER + design.ridge,
            std::cmp::Ordering::Equal => JITTER,
            std::cmp::Ordering::Greater => GROUP_PRECISION,
        };
        let mut gradient = DVector::from_fn(size, |index, _| -precision(index) * self.coefficients[index]);
        // Only the lower triangle is summed.
        let mut curvature = DMatrix::from_diagonal(&DVector::from_fn(size, |index, _| precision(index)));
        let ones = [1.0; ROWS_AT_ONCE];
        let mut weighted = Vec::new();
        for first in (0..self.means.len()).step_by(ROWS_AT_ONCE) {
            let rows = first..self.means.len().min(first + ROWS_AT_ONCE);
            let groups = &design.groups[rows.clone()];
            let mut columns: Vec<&[f64]> =
                design.covariates.iter().map(|column| &column[rows.clone()]).collect();
            columns.push(&ones[..rows.len()]);
            let mut residuals = Vec::with_capacity(rows.len());
            let mut weights = Vec::with_capacity(rows.len());
            for (count, mean) in design.counts[rows.clone()].iter().zip(&self.means[rows]) {
                let shrink = self.theta / (self.theta + mean);
                residuals.push((count - mean) * shrink);
                weights.push(mean * shrink * (self.theta + count) / (self.theta + mean));
            }
            for (index, column) in columns.iter().enumerate() {
                gradient[index] += dot(column, &residuals);
                weighted.clear();
                weighted.extend(column.iter().zip(&weights).map(|(value, weight)| value * weight));
                for (other, values) in columns[..=index].iter().enumerate() {
                    curvature[(index, other)] += dot(&weighted, values);
                }
            }
            for (row, group) in groups.iter().map(|group| slopes + 1 + group).enumerate() {
                gradient[group] += residuals[row];
                curvature[(group, group)] += weights[row];
                for (sum, column) in curvature.as_mut_slice()[group..].iter_mut().step_by(size).zip(&columns)
                {
                    *sum += weights[row] * column[row];
                }
            }
        }
        curvature.cholesky().map_or_else(|| DVector::zeros(size), |factor| factor.solve(&gradient))
    }

    fn next_log_theta(&self, counts: &[f64]) -> f64 {
        let theta = self.theta;
        let at_zero = (digamma(self.theta), trigamma(self.theta));
        let mut first = 0.0;
        let mut second = 0.0;
        for (&count, &mean) in counts.iter().zip(&self.means) {
            if count > 0.0 {
                first += digamma(theta + count) - at_zero.0;
                second += trigamma(theta + count) - at_zero.1;
            }
            let excess = (mean - count) / (theta + mean);
            first += excess - (mean / theta).ln_1p();
            second += (mean / theta - excess) / (theta + mean);
        }
        let slope = theta * first;
        let bend = theta * first + theta * theta * second;
        let step = if bend < 0.0 { -slope / bend } else { slope.signum() };
        (theta.ln() + step.clamp(-1.0, 1.0)).clamp(LOG_THETA_RANGE.0, LOG_THETA_RANGE.1)
    }
}

/// Its sums have one order under any instruction set.
#[pulp::with_simd(dot = pulp::Arch::new())]
#[inline(always)]
fn dot_with<S: pulp::Simd>(_simd: S, left: &[f64], right: &[f64]) -> f64 {
    let (lefts, left_rest) = left.as_chunks::<PARTIAL_SUMS>();
    let (rights, right_rest) = right.as_chunks::<PARTIAL_SUMS>();
    let mut sums = [0.0; PARTIAL_SUMS];
    for (left, right) in lefts.iter().zip(rights) {
        for lane in 0..PARTIAL_SUMS {
            sums[lane] += left[lane] * right[lane];
        }
    }
    sums.iter().sum::<f64>() + left_rest.iter().zip(right_rest).map(|(left, right)| left * right).sum::<f64>()
}

/// It only sizes Newton's steps, so four digits are enough.
fn trigamma(x: f64) -> f64 {
    let inverse = 1.0 / (x + 3.0);
    [x, x + 1.0, x + 2.0].map(|x| 1.0 / (x * x)).iter().sum::<f64>()
        + inverse * (1.0 + inverse * (0.5 + inverse / 6.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fit(count: impl Fn(u32) -> u32, groups: usize) -> (NegativeBinomial, Vec<f64>) {
        let (counts, covariate): (Vec<f64>, Vec<f64>) =
            (0..300).map(|i| (f64::from(count(i)), f64::from(i % 7))).unzip();
        let groups: Vec<usize> = (0..300).map(|i| i % groups).collect();
        let model = NegativeBinomial::fit(&Design {
            counts: &counts,
            covariates: &[&covariate],
            groups: &groups,
            ridge: 0.0,
        });
        let expected = model.expected(&counts);
        (model, expected)
    }

    #[test]
    fn matches_statsmodels() {
        let (model, _) = fit(|i| (i * i % 11) * (i % 7 + 1) * (i % 3) / 6, 1);
        assert!((model.means[0] - 0.7270806).abs() < 1e-5 && (model.means[6] - 5.7983665).abs() < 1e-5);
        assert!((1.0 / model.theta - 2.0846847).abs() < 1e-5);
    }

    #[test]
    fn empty_groups_and_counts_without_spread_stay_finite() {
        let (_, half_empty) = fit(|i| i % 2 * 3, 2);
        assert!(half_empty[0] > 0.0 && half_empty[0] < 0.01 && (half_empty[1] - 3.0).abs() < 0.02);
        assert!(fit(|_| 0, 2).1[0] < 1e-6);
    }
}
