//! Choosing the top of a ranking, with fair ties.

use super::Histogram;

/// A share of the segments, rounded half to even, and at least one.
pub fn top_count(share: f64, segments: usize) -> f64 {
    (share * segments as f64).round_ties_even().max(1.0)
}

/// A segment's chance of being chosen when ties are drawn at random, and its bounds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Caught {
    pub fair: f64,
    pub best: f64,
    pub worst: f64,
}

/// The top of a ranking: all above a threshold, and a share of those tied on it.
pub struct TopK {
    threshold: f64,
    /// The budget left for the tied segments, and what they would cost together.
    left: f64,
    tied: f64,
}

impl TopK {
    /// The ranking's weights are what each segment costs.
    pub fn new(ranking: &Histogram, budget: f64) -> Self {
        let threshold = ranking.value_at(budget);
        let (above, tied) = ranking.place(threshold);
        Self { threshold, left: (budget - above).min(tied), tied }
    }

    /// The same where every segment costs one, with no need to sort them all.
    pub fn of_scores(scores: &[f64], budget: f64) -> Self {
        let place = (budget.ceil() as usize).clamp(1, scores.len()) - 1;
        let threshold = *scores.to_vec().select_nth_unstable_by(place, |a, b| b.total_cmp(a)).1;
        let above = scores.iter().filter(|&&score| score > threshold).count() as f64;
        let tied = scores.iter().filter(|&&score| score == threshold).count() as f64;
        Self { threshold, left: (budget - above).min(tied), tied }
    }

    /// That a segment with this score is chosen.
    pub fn chance(&self, score: f64) -> f64 {
        if score == self.threshold { self.left / self.tied } else { f64::from(score > self.threshold) }
    }

    /// The crashes caught, from `((score, cost), crashes)` with each segment listed once. The best case
    /// spends what is left of the budget on the tied segments with the most crashes for their cost;
    /// the worst case spends it on them last.
    pub fn caught(&self, crashes: impl IntoIterator<Item = ((f64, f64), f64)>) -> Caught {
        let mut sure = 0.0;
        let mut tied = Vec::new();
        for ((score, cost), count) in crashes {
            sure += if score > self.threshold { count } else { 0.0 };
            tied.extend((score == self.threshold).then_some((count, cost)));
        }
        tied.sort_by(|a, b| (b.0 / b.1).total_cmp(&(a.0 / a.1)));
        let at_stake: f64 = tied.iter().map(|item| item.0).sum();
        Caught {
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

    fn top(scores: &[f64], share: f64) -> TopK {
        TopK::new(&Histogram::new(scores.iter().map(|&score| (score, 1.0))), top_count(share, scores.len()))
    }

    #[test]
    fn a_constant_earns_the_budget() {
        let crashes = [1.0, 3.0, 1.0].map(|count| ((7.0, 1.0), count));
        assert_eq!(top(&[7.0; 10], 0.2).caught(crashes), Caught { fair: 1.0, best: 4.0, worst: 0.0 });
    }

    #[test]
    fn the_count_is_rounded_half_to_even_and_never_zero() {
        assert_eq!(
            [(0.25, 10), (0.25, 14), (0.01, 10), (1.0, 10)].map(|(share, n)| top_count(share, n)),
            [2.0, 4.0, 1.0, 10.0]
        );
    }

    #[test]
    fn a_length_budget_splits_the_last_link() {
        let links = [(1.0, 70.0), (3.0, 10.0), (2.0, 20.0)];
        let top = TopK::new(&Histogram::new(links), 20.0);
        assert_eq!(links.map(|link| top.caught([(link, 1.0)]).fair), [0.0, 1.0, 0.5]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn credit_is_the_chance_of_being_drawn(scores in prop::collection::vec(0..5u8, 1..60), share in 0.01..1.0) {
            let scores: Vec<f64> = scores.into_iter().map(f64::from).collect();
            let top = top(&scores, share);
            let k = (share * scores.len() as f64).round_ties_even().max(1.0);
            for score in &scores {
                let above = scores.iter().filter(|other| *other > score).count() as f64;
                let tied = scores.iter().filter(|other| *other == score).count() as f64;
                let credit = top.caught([((*score, 1.0), 1.0)]);
                prop_assert!((credit.fair - ((k - above) / tied).clamp(0.0, 1.0)).abs() < 1e-12);
                prop_assert_eq!((credit.worst, credit.best), (credit.fair.floor(), credit.fair.ceil()));
            }
        }
    }
}
