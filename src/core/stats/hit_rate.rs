//! Choosing the top of a ranking, with fair ties.

/// How much of the network may be chosen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Budget {
    /// This share of the segments, rounded half to even, and at least one.
    Segments(f64),
    /// This share of the length, with segments ranked by score per metre.
    Length(f64),
}

/// A segment's chance of being chosen when ties are drawn at random, and its bounds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Credit {
    pub fair: f64,
    pub best: f64,
    pub worst: f64,
}

/// The top of a ranking: all above a threshold, and a share of those tied on it.
pub struct Selection {
    keys: Vec<f64>,
    costs: Vec<f64>,
    threshold: f64,
    /// The budget left for the tied segments, and what they would cost together.
    left: f64,
    tied: f64,
}

impl Selection {
    /// Scores must be finite and lengths positive.
    pub fn new(scores: &[f64], lengths: &[f64], budget: Budget) -> Self {
        let (costs, mut left) = match budget {
            Budget::Segments(share) => {
                (vec![1.0; scores.len()], (share * scores.len() as f64).round_ties_even().max(1.0))
            }
            Budget::Length(share) => (lengths.to_vec(), share * lengths.iter().sum::<f64>()),
        };
        // Single precision, so that a score proportional to length ties despite the division.
        let key = |(score, cost): (&f64, &f64)| match budget {
            Budget::Segments(_) => *score,
            Budget::Length(_) => f64::from((score / cost) as f32),
        };
        let keys: Vec<f64> = scores.iter().zip(&costs).map(key).collect();

        // Quickselect by cost: halve the candidates until one tied group holds the boundary.
        let mut ranked: Vec<(f64, f64)> = keys.iter().copied().zip(costs.iter().copied()).collect();
        let (mut threshold, mut tied) = (f64::NEG_INFINITY, 1.0);
        while !ranked.is_empty() {
            let middle = ranked.len() / 2;
            threshold = ranked.select_nth_unstable_by(middle, |a, b| a.0.total_cmp(&b.0)).1.0;
            let above: f64 = ranked.iter().filter(|item| item.0 > threshold).map(|item| item.1).sum();
            tied = ranked.iter().filter(|item| item.0 == threshold).map(|item| item.1).sum();
            if above >= left {
                ranked.retain(|item| item.0 > threshold);
            } else if above + tied >= left {
                left -= above;
                break;
            } else {
                left -= above + tied;
                ranked.retain(|item| item.0 < threshold);
                threshold = f64::NEG_INFINITY;
            }
        }
        Self { keys, costs, threshold, left, tied }
    }

    /// The crashes caught, from `(segment, crashes)` with each segment listed once. The best case
    /// spends what is left of the budget on the tied segments with the most crashes for their cost;
    /// the worst case spends it on them last.
    pub fn caught(&self, crashes: &[(usize, f64)]) -> Credit {
        let sure: f64 = crashes.iter().filter(|(s, _)| self.keys[*s] > self.threshold).map(|(_, n)| n).sum();
        let on_threshold = crashes.iter().filter(|(segment, _)| self.keys[*segment] == self.threshold);
        let mut tied: Vec<(f64, f64)> =
            on_threshold.map(|&(segment, count)| (count, self.costs[segment])).collect();
        tied.sort_by(|a, b| (b.0 / b.1).total_cmp(&(a.0 / a.1)));
        let at_stake: f64 = tied.iter().map(|item| item.0).sum();
        Credit {
            fair: sure + at_stake * self.left / self.tied,
            best: sure + fill(&tied, self.left),
            worst: sure + at_stake - fill(&tied, self.tied - self.left),
        }
    }
}

/// The crashes in the first `budget` of `(crashes, cost)` items, the last one pro rata.
fn fill(items: &[(f64, f64)], mut budget: f64) -> f64 {
    let take = |&(crashes, cost): &(f64, f64)| {
        let taken = cost.min(budget);
        budget -= taken;
        crashes * taken / cost
    };
    items.iter().map(take).sum()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_constant_earns_the_budget() {
        let top = Selection::new(&[7.0; 10], &[1.0; 10], Budget::Segments(0.2));
        let crashes = [(0, 1.0), (4, 3.0), (9, 1.0)];
        assert_eq!(top.caught(&crashes), Credit { fair: 1.0, best: 4.0, worst: 0.0 });
    }

    #[test]
    fn the_count_is_rounded_half_to_even_and_never_zero() {
        let chosen = |n: usize, share| {
            let scores: Vec<_> = (0..n).map(|i| i as f64).collect();
            let everywhere: Vec<_> = (0..n).map(|i| (i, 1.0)).collect();
            Selection::new(&scores, &scores, Budget::Segments(share)).caught(&everywhere).fair
        };
        assert_eq!(
            [chosen(10, 0.25), chosen(14, 0.25), chosen(10, 0.01), chosen(10, 1.0)],
            [2.0, 4.0, 1.0, 10.0]
        );
    }

    #[test]
    fn a_length_budget_ranks_per_metre_and_splits_the_last_link() {
        let top = Selection::new(&[4.0, 1.0, 2.0], &[70.0, 10.0, 20.0 + 1e-3], Budget::Length(0.2));
        assert_eq!(top.caught(&[(0, 1.0), (1, 1.0)]).fair, 1.0);
        assert!((top.caught(&[(2, 1.0)]).fair - 0.5).abs() < 1e-4);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn credit_is_the_chance_of_being_drawn(scores in prop::collection::vec(0..5u8, 1..60), share in 0.01..1.0) {
            let scores: Vec<f64> = scores.into_iter().map(f64::from).collect();
            let top = Selection::new(&scores, &scores, Budget::Segments(share));
            let k = (share * scores.len() as f64).round_ties_even().max(1.0);
            for (segment, score) in scores.iter().enumerate() {
                let above = scores.iter().filter(|other| *other > score).count() as f64;
                let tied = scores.iter().filter(|other| *other == score).count() as f64;
                let credit = top.caught(&[(segment, 1.0)]);
                prop_assert!((credit.fair - ((k - above) / tied).clamp(0.0, 1.0)).abs() < 1e-12);
                prop_assert_eq!((credit.worst, credit.best), (credit.fair.floor(), credit.fair.ceil()));
            }
        }
    }
}
