//! The Wilcoxon signed-rank test, with SciPy's defaults.

use statrs::distribution::{ContinuousCDF, Normal};

use super::average_ranks;

/// The largest samples for which SciPy is exact, without and with ties or zeros.
const EXACT_UP_TO: usize = 50;
const EXACT_WITH_TIES_UP_TO: usize = 13;

/// The two-sided p-value. Zero differences are dropped; `None` if none is left.
pub fn wilcoxon_p(differences: &[f64]) -> Option<f64> {
    let nonzero: Vec<f64> = differences.iter().copied().filter(|&difference| difference != 0.0).collect();
    if nonzero.is_empty() {
        return None;
    }
    let ranks = average_ranks(&nonzero.iter().map(|difference| difference.abs()).collect::<Vec<_>>());
    let positive: f64 = ranks.iter().zip(&nonzero).filter(|(_, d)| **d > 0.0).map(|(rank, _)| rank).sum();
    let total: f64 = ranks.iter().sum();
    let smaller = positive.min(total - positive);

    let squares: f64 = ranks.iter().map(|rank| rank * rank).sum();
    let untied_squares: usize = (1..=differences.len()).map(|rank| rank * rank).sum();
    let limit = if squares == untied_squares as f64 { EXACT_UP_TO } else { EXACT_WITH_TIES_UP_TO };
    let tail = if differences.len() <= limit {
        exact_tail(&ranks, smaller)
    } else {
        Normal::standard().cdf((smaller - total / 2.0) / (squares / 4.0).sqrt())
    };
    Some((2.0 * tail).min(1.0))
}

/// The chance that random signs give a positive rank sum of at most `sum`.
fn exact_tail(ranks: &[f64], sum: f64) -> f64 {
    // Tied ranks end in a half, so count in halves.
    let mut chances = vec![0.0; (2.0 * sum) as usize + 1];
    chances[0] = 1.0;
    for rank in ranks {
        for halves in (0..chances.len()).rev() {
            let with_rank = halves.checked_sub((2.0 * rank) as usize).map_or(0.0, |rest| chances[rest]);
            chances[halves] = (chances[halves] + with_rank) / 2.0;
        }
    }
    chances.iter().sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_scipy_in_each_regime() {
        let wave = |n: i32, rounded: bool| -> Vec<f64> {
            let values = (1..=n).map(|i| 4.0 * f64::from(i * i).sin() + 1.0);
            values.map(|value| if rounded { value.round() } else { value }).collect()
        };
        for (n, rounded, expected) in [
            (9, false, 0.910156250000),
            (50, false, 0.332566899689),
            (51, false, 0.339024937552),
            (13, true, 0.751953125000),
            (14, true, 0.430453106219),
            (60, true, 0.019165303479),
        ] {
            let p = wilcoxon_p(&wave(n, rounded)).unwrap();
            assert!((p - expected).abs() < 1e-9, "{n} values, rounded {rounded}: {p}");
        }
    }

    #[test]
    fn tiny_samples() {
        assert_eq!(wilcoxon_p(&[1.0, 2.0, 3.0, 4.0, 5.0]), Some(0.0625));
        assert_eq!(wilcoxon_p(&[-3.0]), Some(1.0));
        assert_eq!(wilcoxon_p(&[0.0, 0.0]), None);
    }
}
