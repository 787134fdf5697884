//! Every statistic against SciPy and scikit-learn, on small samples full of ties and zeros.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::json;

use super::*;

#[test]
#[ignore = "needs ROADRISK_PEER_PYTHON, a Python with SciPy and scikit-learn"]
fn statistics_match_scipy_and_scikit_learn() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let case = |index: usize| {
        let size = [1, 2, 3, 5, 9, 13, 30, 60][index % 8];
        let levels = [2, 4, 1000][index % 3];
        let x: Vec<f64> =
            (0..size).map(|_| f64::from(random.random_range(0..levels)) / f64::from(levels)).collect();
        let y: Vec<f64> = (0..size).map(|_| f64::from(random.random_range(-2..3).max(0))).collect();
        let events =
            x.iter().copied().zip(y.iter().copied()).filter(|(_, observed)| *observed > 0.0).collect();
        let sample = Sample { predictions: Histogram::new(x.iter().map(|&value| (value, 1.0))), events };
        let confusion = sample.confusion(0.5);
        let differences: Vec<f64> = x.iter().zip(&y).map(|(x, y)| y - 2.0 * x).collect();
        let [paired, welch, slope] = [
            Estimate::of_sample(&differences),
            Estimate::of_gap(&x, &y[size / 2..]),
            Estimate::of_slope(&x, &y),
        ];
        json!({ "x": x, "y": y, "figures": {
            "mae": sample.mean_absolute_error(1.0), "rmse": sample.root_mean_squared_error(1.0),
            "mape": sample.mean_relative_error(1.0), "zero_rate": sample.true_zero_rate(1.0), "auroc": sample.auroc(),
            "average_precision": sample.average_precision(), "precision": confusion.precision, "recall": confusion.recall,
            "specificity": confusion.specificity, "f1": confusion.f1(), "balanced_accuracy": confusion.balanced_accuracy(),
            "radius": sample.conformal_radius(0.75), "wilcoxon_p": wilcoxon_p(&differences),
            "t_p": paired.and_then(Estimate::p_value), "t_low": paired.map(|one| one.interval(0.05).low),
            "welch_p": welch.and_then(Estimate::p_value), "slope": slope.map(|one| one.mean), "slope_p": slope.and_then(Estimate::p_value),
        }})
    };
    crate::peer::assert_agrees("statistics_parity.py", (0..240).map(case).collect());
}
