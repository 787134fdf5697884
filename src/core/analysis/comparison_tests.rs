//! Verdicts on simulated experiments whose truth is known.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use super::super::Score;
use super::*;

const QUESTION: Question = Question { against: "count", metric: "acchr@20", margin: DEFAULT_MARGIN };

fn add(
    scores: &mut Scores,
    (dataset, arm): (&str, &str),
    seed: Option<u64>,
    window: usize,
    metric: &str,
    value: f64,
) {
    let (dataset, arm, metric) = (dataset.into(), arm.into(), metric.into());
    scores.insert(&Score { dataset, arm, seed, window: Day(90 * window as i32), metric, value });
}

#[derive(Clone, Copy, Debug)]
struct World {
    effect: f64,
    windows: usize,
    seeds: usize,
    /// Standard deviations: of a date across all areas, of a seed across all windows, and of one fit.
    noise: [f64; 3],
}

impl World {
    /// The pooled comparison of three areas.
    fn experiment(self, random: &mut ChaCha8Rng) -> Comparison {
        let mut draw = |source: usize| self.noise[source] * random.sample::<f64, _>(StandardNormal);
        let seeds: Vec<f64> = (0..self.seeds).map(|_| draw(1)).collect();
        let mut scores = Scores::default();
        for window in 0..self.windows {
            let date = draw(0);
            for area in ["a", "b", "c"] {
                add(&mut scores, (area, "count"), None, window, QUESTION.metric, 0.6);
                for (seed, luck) in (0..).zip(&seeds) {
                    add(
                        &mut scores,
                        (area, "net"),
                        Some(seed),
                        window,
                        QUESTION.metric,
                        0.6 + self.effect + date + luck + draw(2),
                    );
                }
            }
        }
        family(&scores, QUESTION, POOLED, &scores.datasets).remove(0)
    }
}

#[test]
fn with_no_true_difference_at_most_six_in_a_hundred_are_called() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for (windows, seeds, noise) in [
        (6, 5, [0.02, 0.01, 0.03]),
        (6, 5, [0.03, 0.0, 0.01]),
        (6, 5, [0.0, 0.03, 0.02]),
        (26, 5, [0.02, 0.02, 0.03]),
        (26, 3, [0.02, 0.01, 0.03]),
        (26, 2, [0.02, 0.02, 0.03]),
    ] {
        let world = World { effect: 0.0, windows, seeds, noise };
        let called = (0..2000)
            .filter(|_| [Verdict::Better, Verdict::Worse].contains(&world.experiment(&mut random).verdict))
            .count();
        println!("{world:?}: {called} of 2000");
        assert!(called <= 120, "{world:?}: {called} of 2000");
    }
}

#[test]
fn the_recommended_sample_finds_a_difference_of_the_margin() {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    for noise in [[0.02, 0.0, 0.03], [0.015, 0.008, 0.02]] {
        let pilot = World { effect: DEFAULT_MARGIN, windows: 6, seeds: 5, noise };
        let pilots: Vec<_> = (0..400)
            .map(|_| pilot.experiment(&mut random))
            .filter(|row| row.verdict == Verdict::Undecided)
            .collect();
        let finds = |row: &&Comparison| {
            let (windows, seeds) =
                (row.needs.windows_needed.unwrap_or(6), row.needs.seeds_needed.unwrap_or(5));
            World { windows, seeds, ..pilot }.experiment(&mut random).verdict == Verdict::Better
        };
        let found = pilots.iter().filter(finds).count();
        println!("{noise:?}: {found} of {}", pilots.len());
        assert!(4 * found >= 3 * pilots.len(), "{noise:?}: {found} of {}", pilots.len());
    }
}

#[test]
fn one_seed_or_one_window_decides_nothing() {
    let mut random = ChaCha8Rng::seed_from_u64(3);
    let clear = World { effect: 0.2, windows: 6, seeds: 5, noise: [0.001; 3] };
    assert_eq!(clear.experiment(&mut random).verdict, Verdict::Better);
    assert_eq!(World { effect: -0.2, ..clear }.experiment(&mut random).verdict, Verdict::Worse);
    let one_seed = World { seeds: 1, ..clear }.experiment(&mut random);
    assert_eq!((one_seed.verdict, one_seed.needs.seeds_needed), (Verdict::Undecided, Some(2)));
    let one_window = World { windows: 1, ..clear }.experiment(&mut random);
    assert_eq!((one_window.verdict, one_window.needs.windows_needed), (Verdict::Undecided, Some(2)));
    assert_eq!(
        World { effect: 0.0, noise: [0.0; 3], ..clear }.experiment(&mut random).verdict,
        Verdict::Equivalent
    );
}

#[test]
fn an_arm_with_an_unscored_fit_cannot_win() {
    let mut scores = Scores::default();
    for window in 0..6 {
        add(&mut scores, ("a", "count"), None, window, QUESTION.metric, 0.5);
        (0..2).for_each(|seed| add(&mut scores, ("a", "net"), Some(seed), window, QUESTION.metric, 0.9));
    }
    assert_eq!(compare(&scores, QUESTION).unwrap()[0].verdict, Verdict::Better);
    add(&mut scores, ("a", "net"), Some(2), 0, "failed", 1.0);
    let row = compare(&scores, QUESTION).unwrap().remove(0);
    assert_eq!((row.verdict, row.failed), (Verdict::Undecided, 1));
}
