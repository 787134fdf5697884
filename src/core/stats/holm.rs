//! Holm's correction for testing several hypotheses at once.

/// The level at which each of `count` hypotheses is finally judged. `rejects` tests one at a level.
/// Those left standing share the level at which the procedure stopped.
pub fn holm_levels(count: usize, alpha: f64, rejects: impl Fn(usize, f64) -> bool) -> Vec<f64> {
    let mut levels = vec![alpha; count];
    let mut standing = Vec::from_iter(0..count);
    loop {
        let level = alpha / standing.len() as f64;
        let before = standing.len();
        for &index in &standing {
            levels[index] = level;
        }
        standing.retain(|&index| !rejects(index, level));
        if standing.len() == before {
            return levels;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stops_at_the_first_hypothesis_that_stands() {
        let levels = |p: [f64; 3]| holm_levels(3, 0.06, |index, level| p[index] < level);
        assert_eq!(levels([0.04, 0.001, 0.03]), [0.03, 0.02, 0.03]);
        assert_eq!(levels([0.04, 0.001, 0.02]), [0.06, 0.02, 0.03]);
    }
}
