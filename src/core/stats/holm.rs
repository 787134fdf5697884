//! Holm's correction for testing several hypotheses at once.

/// The level at which each hypothesis is judged, so that `p < level` exactly when Holm's procedure
/// rejects it. Once one stands, those with larger p-values keep its level.
pub fn holm_levels(p_values: &[f64], alpha: f64) -> Vec<f64> {
    let mut order: Vec<usize> = (0..p_values.len()).collect();
    order.sort_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
    let mut levels = vec![alpha; p_values.len()];
    let mut standing = p_values.len();
    for index in order {
        levels[index] = alpha / standing as f64;
        standing -= usize::from(p_values[index] < levels[index]);
    }
    levels
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stops_at_the_first_hypothesis_that_stands() {
        assert_eq!(holm_levels(&[0.04, 0.001, 0.03], 0.06), [0.03, 0.02, 0.03]);
        assert_eq!(holm_levels(&[0.04, 0.001, 0.02], 0.06), [0.06, 0.02, 0.03]);
    }
}
