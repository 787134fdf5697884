//! How often a verdict is given where there is no true difference. The manual promises at most 6%.

use std::collections::BTreeMap;
use std::path::Path;

use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::{Poisson, StandardNormal};
use rayon::prelude::*;

use super::comparison::family;
use super::scores::Seed;
use super::{Comparison, Question, Scope, Scores, Verdict};
use crate::core::dataset::{Day, Segments, Severity};
use crate::core::experiment::{Request, Spec, WindowResult, run_cell};
use crate::core::import::{ImportOptions, import};
use crate::core::metrics::{CrashStep, Metric, Section, WindowFacts};
use crate::core::models::Device;
use crate::core::stats::mean;

/// The error of a rate is then 0.3 points.
const EXPERIMENTS: u64 = 5000;
const WINDOWS: [usize; 3] = [6, 26, 52];

/// One arm against a baseline, a fortnight at a time.
#[derive(Default)]
struct Experiment {
    values: Vec<(Side, Seed, Day, f64)>,
    facts: Vec<(Day, WindowFacts)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Arm,
    Baseline,
}

impl Experiment {
    fn add(&mut self, side: Side, seed: Seed, window: usize, value: f64) {
        self.values.push((side, seed, Day(14 * window as i32), value));
    }

    fn add_facts(&mut self, window: usize, facts: WindowFacts) {
        self.facts.push((Day(14 * window as i32), facts));
    }

    /// With the first `seeds` seeds.
    fn is_called(&self, metric: &Metric, seeds: u64) -> bool {
        // With no margin to reach, no time is spent on advice.
        matches!(self.compared(metric, seeds, f64::MIN_POSITIVE).verdict, Verdict::Better | Verdict::Worse)
    }

    fn compared(&self, metric: &Metric, seeds: u64, margin: f64) -> Comparison {
        let mut scores = Scores::default();
        let dataset = scores.add_dataset("a");
        let [baseline, arm] = ["baseline", "arm"].map(|label| scores.add_arm(label.to_owned(), None));
        for &(side, seed, window, value) in &self.values {
            if seed.is_none_or(|seed| seed < seeds) {
                let series = scores.series_mut(dataset, if side == Side::Arm { arm } else { baseline });
                series.insert(metric.name(), window, seed, value);
            }
        }
        for &(window, facts) in &self.facts {
            scores.set_facts(dataset, window, facts);
        }
        let question = Question { against: baseline, metric: metric.clone(), margin: Some(margin) };
        family(&scores, &question, Scope::Dataset(dataset)).remove(0)
    }
}

/// The share of the experiments that are called.
fn rate(experiments: u64, is_called: impl Fn(&mut ChaCha8Rng) -> bool + Sync) -> f64 {
    let called =
        (0..experiments).into_par_iter().filter(|&seed| is_called(&mut ChaCha8Rng::seed_from_u64(seed)));
    called.count() as f64 / experiments as f64
}

#[track_caller]
fn assert_level_holds(rates: &[(String, f64)]) {
    for (case, rate) in rates {
        println!("{:4.1}%  {case}", 100.0 * rate);
    }
    let failures: Vec<_> = rates.iter().filter(|(_, rate)| *rate > 0.06).collect();
    assert!(failures.is_empty(), "{failures:?}");
}

/// Like a count with less history: it loses a whole crash on a link that only the baseline knew, which is
/// rare, and gains a little from ties on each crash that both miss.
fn with_rare_losses(
    random: &mut ChaCha8Rng,
    windows: usize,
    crashes: f64,
    loss: f64,
    has_facts: bool,
) -> Experiment {
    const HIT: f64 = 0.6;
    let gain = loss / (1.0 - HIT);
    let mut experiment = Experiment::default();
    for window in 0..windows {
        let crashes = random.sample(Poisson::new(crashes).unwrap()).max(1.0);
        let mut baseline = 0.0;
        let mut arm = 0.0;
        for _ in 0..crashes as usize {
            let luck: f64 = random.random();
            let (theirs, ours) = match luck {
                _ if luck < loss => (1.0, 0.0),
                _ if luck < HIT => (1.0, 1.0),
                _ => (0.0, gain),
            };
            baseline += theirs / crashes;
            arm += ours / crashes;
        }
        experiment.add(Side::Baseline, None, window, baseline);
        experiment.add(Side::Arm, None, window, arm);
        if has_facts {
            let step = Some(CrashStep { min: 1.0 / crashes, max: 1.0 / crashes });
            experiment.add_facts(window, WindowFacts { crashes: Some(crashes), step });
        }
    }
    experiment
}

#[test]
fn skewed_and_discrete_differences() {
    let mut rates = Vec::new();
    for windows in WINDOWS {
        for (crashes, loss) in
            [(5.0, 0.01), (5.0, 0.05), (5.0, 0.15), (30.0, 0.003), (30.0, 0.03), (300.0, 0.002)]
        {
            for has_facts in [true, false] {
                let case =
                    format!("{windows} windows of {crashes} crashes, {loss} lost, counted: {has_facts}");
                let experiment = |random: &mut _| with_rare_losses(random, windows, crashes, loss, has_facts);
                rates.push((
                    case,
                    rate(EXPERIMENTS, |random| experiment(random).is_called(&Metric::default(), 0)),
                ));
            }
        }
    }
    assert_level_holds(&rates);
}

#[test]
fn on_sparse_crashes_the_advised_windows_find_a_difference_of_the_margin() {
    const MARGIN: f64 = 0.02;
    for (crashes, loss) in [(5.0, 0.02), (5.0, 0.1), (30.0, 0.03)] {
        let is_found = |random: &mut ChaCha8Rng| {
            let mut compared = |windows: usize| {
                let mut experiment = with_rare_losses(random, windows, crashes, loss, true);
                for (.., value) in experiment.values.iter_mut().filter(|(side, ..)| *side == Side::Arm) {
                    *value += MARGIN;
                }
                experiment.compared(&Metric::default(), 0, MARGIN)
            };
            let advised = compared(6).needs.windows_needed?;
            Some(compared(advised).verdict == Verdict::Better)
        };
        let tries: Vec<bool> =
            (0..300).filter_map(|seed| is_found(&mut ChaCha8Rng::seed_from_u64(seed))).collect();
        let found = tries.iter().filter(|&&is_found| is_found).count();
        println!("{crashes} crashes, {loss} lost: {found} of {}", tries.len());
        assert!(tries.len() > 200 && 4 * found >= 3 * tries.len(), "{found} of {}", tries.len());
    }
}

/// Standard deviations of what moves a learned arm's score.
#[derive(Clone, Copy, Debug)]
struct Luck {
    of_seed: f64,
    /// Shared by 26 windows.
    of_fit: f64,
    of_window: f64,
}

fn with_seeds(random: &mut ChaCha8Rng, windows: usize, seeds: u64, luck: Luck) -> Experiment {
    let mut draw = |deviation: f64| deviation * random.sample::<f64, _>(StandardNormal);
    let mut experiment = Experiment::default();
    let dates: Vec<f64> = (0..windows).map(|_| draw(luck.of_window)).collect();
    for window in 0..windows {
        experiment.add(Side::Baseline, None, window, 0.6);
    }
    for seed in 0..seeds {
        let of_seed = draw(luck.of_seed);
        let of_fits = [draw(luck.of_fit), draw(luck.of_fit)];
        for (window, date) in dates.iter().enumerate() {
            let score = 0.6 + of_seed + of_fits[window / 26] + date + draw(luck.of_window);
            experiment.add(Side::Arm, Some(seed), window, score);
        }
    }
    experiment
}

#[test]
fn shared_fits_and_seeds_that_are_added_until_there_is_a_verdict() {
    let mut rates = Vec::new();
    for windows in WINDOWS {
        for [of_seed, of_fit, of_window] in [[0.02, 0.0, 0.0002], [0.0, 0.02, 0.002], [0.01, 0.01, 0.03]] {
            let luck = Luck { of_seed, of_fit, of_window };
            for looks in [&[2, 3, 5, 7, 10][..], &Vec::from_iter(2..=12)] {
                let is_ever_called = |random: &mut _| {
                    let experiment = with_seeds(random, windows, 12, luck);
                    looks.iter().any(|&seeds| experiment.is_called(&Metric::default(), seeds))
                };
                rates.push((
                    format!("{windows} windows, {luck:?}, {} looks", looks.len()),
                    rate(EXPERIMENTS, is_ever_called),
                ));
            }
        }
    }
    assert_level_holds(&rates);
}

/// A sparse area, two middling ones and a dense one.
fn real_areas() -> Vec<(&'static str, Segments)> {
    let folder = std::env::var("ROADRISK_TEST_DATA").expect("ROADRISK_TEST_DATA is set");
    let area = |roads: &str, crashes: &str, to: &str, severity: &[Severity]| {
        let files = ImportOptions::of(Path::new(&folder).join(roads), Path::new(&folder).join(crashes));
        let options = ImportOptions { to: to.parse().ok(), severity: severity.to_vec(), ..files };
        Segments::new(import(&options, &Default::default()).unwrap().dataset, false)
    };
    let westminster =
        |severity| area("westminster/roads.graphml.gz", "westminster/crashes.csv", "2018-12-31", severity);
    vec![
        ("Westminster, fatal and serious", westminster(&[Severity::Fatal, Severity::Serious])),
        ("Westminster", westminster(&[])),
        ("Rockville", area("rockville/roads.shp", "rockville/crashes.csv", "2022-12-31", &[])),
        ("Barcelona", area("barcelona/roads.gpkg", "barcelona/crashes.csv.gz", "2019-12-31", &[])),
    ]
}

/// For each seed, the windows that had a crash.
fn real_windows(segments: &Segments, arm: &str, windows: usize, seeds: usize) -> Vec<Vec<WindowResult>> {
    let request = Request {
        arms: vec![arm.to_owned()],
        preset: Some("thorough".into()),
        windows: Some(windows),
        seeds: Some(seeds),
        ..Request::default()
    };
    let spec = Spec::new(&request, &["a".to_owned()], &segments.dataset).unwrap();
    let mut by_seed = BTreeMap::<Seed, Vec<WindowResult>>::new();
    for &cell in &spec.cells {
        let result = run_cell(&spec, cell, segments.into(), Device::Cpu, &mut |_| ()).unwrap().result;
        let scored = result.windows.iter().filter(|window| window.facts.step.is_some());
        by_seed.entry(cell.seed).or_default().extend(scored.cloned());
    }
    by_seed.into_values().collect()
}

#[test]
#[ignore = "needs ROADRISK_TEST_DATA"]
fn real_data_resampled_with_its_true_difference_taken_out() {
    let mut rates = Vec::new();
    for (area, segments) in real_areas() {
        for names in [
            ["count:lookback=3y", "count:lookback=4y"],
            ["count:lookback=7y", "count"],
            ["graph-bayes", "count"],
        ] {
            let [ours, theirs] = names.map(|arm| real_windows(&segments, arm, 155, 1).remove(0));
            for metric in Section::ALL.into_iter().flat_map(Metric::all_in) {
                let name = metric.name();
                let mut pairs: Vec<_> = ours.iter().zip(&theirs).collect();
                pairs.retain(|(a, b)| a.scores.contains_key(name) && b.scores.contains_key(name));
                // Hit rates are what people compare, and the nearest to the limit.
                let experiments = if metric.is_hit_rate { 2 * EXPERIMENTS } else { EXPERIMENTS / 2 };
                let truth = mean(&Vec::from_iter(pairs.iter().map(|(a, b)| a.scores[name] - b.scores[name])));
                for windows in WINDOWS {
                    let is_called = |random: &mut ChaCha8Rng| {
                        let mut experiment = Experiment::default();
                        for window in 0..windows {
                            let (ours, theirs) = pairs.choose(random).unwrap();
                            experiment.add(Side::Baseline, None, window, theirs.scores[name]);
                            experiment.add(Side::Arm, None, window, ours.scores[name] - truth);
                            experiment.add_facts(window, theirs.facts);
                        }
                        experiment.is_called(&metric, 0)
                    };
                    rates.push((
                        format!("{area}, {names:?}, {name}, {windows} windows"),
                        rate(experiments, is_called),
                    ));
                }
            }
        }
    }
    assert_level_holds(&rates);
}

#[test]
#[ignore = "needs ROADRISK_TEST_DATA"]
fn real_data_with_one_networks_shared_fits_dealt_into_two_arms() {
    let mut rates = Vec::new();
    for (area, segments) in &real_areas()[..3] {
        let seeds = real_windows(segments, "sage:epochs=15,history=5y", 52, 14);
        let scored = seeds[0].len();
        for windows in WINDOWS.map(|windows| windows.min(scored)) {
            let is_ever_called = |random: &mut ChaCha8Rng| {
                let mut dealt: Vec<&Vec<WindowResult>> = seeds.iter().collect();
                dealt.shuffle(random);
                let first = random.random_range(0..=scored - windows);
                let mut experiment = Experiment::default();
                for (place, results) in (0..).zip(dealt) {
                    let arm = if place % 2 == 0 { Side::Arm } else { Side::Baseline };
                    for (window, result) in results[first..first + windows].iter().enumerate() {
                        experiment.add(arm, Some(place / 2), window, result.scores["acchr@20"]);
                        if place == 0 {
                            experiment.add_facts(window, result.facts);
                        }
                    }
                }
                [2, 3, 5, 7].into_iter().any(|seeds| experiment.is_called(&Metric::default(), seeds))
            };
            rates.push((format!("{area}, {windows} windows"), rate(EXPERIMENTS, is_ever_called)));
        }
    }
    assert_level_holds(&rates);
}
