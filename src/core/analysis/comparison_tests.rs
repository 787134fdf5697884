//! Verdicts on simulated experiments whose truth is known.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use super::super::ScoreRow;
use super::*;
use crate::core::dataset::Day;

const METRIC: &str = "acchr@20";
const DEFAULT_MARGIN: f64 = 0.01;

fn add(
    rows: &mut Vec<ScoreRow>,
    (dataset, arm): (&str, &str),
    seed: Option<u64>,
    window: usize,
    metric: &str,
    value: f64,
) {
    let dataset = dataset.into();
    let arm = arm.into();
    let metric = metric.into();
    rows.push(ScoreRow { dataset, arm, seed, window: Day(90 * window as i32), metric, value });
}

fn compared(rows: &[ScoreRow], metric: &str) -> Comparison {
    let scores = Scores::of_rows(rows.to_vec()).unwrap();
    let question = Question { metric: Metric::named(metric).unwrap(), ..Question::usual(&scores).unwrap() };
    compare(&scores, &question).unwrap().remove(0)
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
        let mut rows = Vec::new();
        for window in 0..self.windows {
            let date = draw(0);
            for dataset in ["a", "b", "c"] {
                add(&mut rows, (dataset, "count"), None, window, METRIC, 0.6);
                for (seed, luck) in (0..).zip(&seeds) {
                    add(
                        &mut rows,
                        (dataset, "net"),
                        Some(seed),
                        window,
                        METRIC,
                        0.6 + self.effect + date + luck + draw(2),
                    );
                }
            }
        }
        let scores = Scores::of_rows(rows).unwrap();
        family(&scores, &Question::usual(&scores).unwrap(), Scope::Pooled).remove(0)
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
            let windows = row.needs.windows_needed.unwrap_or(6);
            let seeds = row.needs.seeds_needed.unwrap_or(5);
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
    let mut rows = Vec::new();
    for window in 0..6 {
        add(&mut rows, ("a", "count"), None, window, METRIC, 0.5);
        for seed in 0..2 {
            add(&mut rows, ("a", "net"), Some(seed), window, METRIC, 0.9);
        }
    }
    assert_eq!(compared(&rows, METRIC).verdict, Verdict::Better);
    add(&mut rows, ("a", "net"), Some(2), 0, "failed", 1.0);
    let row = compared(&rows, METRIC);
    assert_eq!((row.verdict, row.failed), (Verdict::Undecided, 1));
}

#[test]
fn an_error_is_judged_by_its_own_direction_and_margin() {
    let verdict = |shift: f64, wobble: f64| {
        let mut rows = Vec::new();
        for window in 0..6 {
            add(&mut rows, ("a", "count"), None, window, "mae", 0.0025);
            add(
                &mut rows,
                ("a", "eb"),
                None,
                window,
                "mae",
                0.0025 + shift + wobble * [1.0, -1.0][window % 2],
            );
        }
        compared(&rows, "mae").verdict
    };
    assert_eq!(verdict(-0.001, 0.0002), Verdict::Better);
    assert_eq!(verdict(0.001, 0.0002), Verdict::Worse);
    assert_eq!(verdict(0.0, 0.0002), Verdict::Undecided, "a tenth of the error either way");
    assert_eq!(verdict(0.0, 0.000_01), Verdict::Equivalent);
}

/// Six windows of `count` and of arms that lead it by these amounts, give or take two points.
fn with_leads(leads: &[(&str, f64)]) -> Vec<Comparison> {
    let mut rows = Vec::new();
    for (window, wobble) in [0.02, -0.02, 0.01, -0.01, 0.0, 0.0].into_iter().enumerate() {
        add(&mut rows, ("a", "count"), None, window, METRIC, 0.6);
        for &(arm, lead) in leads {
            add(
                &mut rows,
                ("a", arm),
                None,
                window,
                METRIC,
                if lead == 0.0 { 0.6 } else { 0.6 + lead + wobble },
            );
        }
    }
    let scores = Scores::of_rows(rows).unwrap();
    compare(&scores, &Question::usual(&scores).unwrap()).unwrap()
}

#[test]
fn a_copy_of_an_arm_or_of_the_baseline_is_no_further_hypothesis() {
    let alone = with_leads(&[("net", 0.016)]).remove(0);
    let rows = with_leads(&[("net", 0.016), ("count again", 0.0), ("net again", 0.016)]);
    assert_eq!(alone.verdict, Verdict::Better);
    assert_eq!([rows[0].interval(), rows[2].interval()], [alone.interval(); 2]);
    assert_eq!((rows[1].verdict, rows[1].is_copy, rows[1].arms_compared), (Verdict::Equivalent, true, 1));
    assert_eq!(with_leads(&[("net", 0.016), ("other", 0.001)])[0].verdict, Verdict::Undecided);
}

#[test]
fn an_interval_that_says_nothing_is_withheld_and_none_leaves_the_range() {
    let mut random = ChaCha8Rng::seed_from_u64(4);
    let mut withheld = 0;
    for _ in 0..200 {
        let row = World { effect: 0.05, windows: 2, seeds: 2, noise: [0.02; 3] }.experiment(&mut random);
        match row.interval() {
            Some(interval) => assert!(interval.low > -0.7 && interval.high < 0.7, "{row:?}"),
            None => {
                assert_eq!((row.verdict, row.needs.windows_needed), (Verdict::Undecided, Some(6)));
                withheld += 1;
            }
        }
    }
    assert!(withheld > 80, "{withheld}");
}

#[test]
fn a_steady_gain_of_less_than_a_crash_is_undecided() {
    let with_crashes = |crashes: f64| {
        let mut rows = Vec::new();
        for window in 0..6 {
            add(&mut rows, ("a", "count"), None, window, METRIC, 0.5);
            add(&mut rows, ("a", "count"), None, window, "crashes", crashes);
            add(&mut rows, ("a", "eb"), None, window, METRIC, 0.52);
        }
        compared(&rows, METRIC).verdict
    };
    assert_eq!([with_crashes(5.0), with_crashes(500.0)], [Verdict::Undecided, Verdict::Better]);
}
