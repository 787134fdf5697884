//! What must hold for every arm.

use super::super::Request;
use super::*;
use crate::core::dataset::{Cadence, Dataset, Day, Past, Target, fixtures};
use crate::core::features::Feature;
use crate::core::metrics::CONFORMAL_LEVEL;
use crate::core::models::{Arm, Fit, Forecast, MODELS, Task};
use crate::core::stats::mean;

/// An ensemble, and the options that change how inputs are made.
const VARIANTS: [&str; 4] = [
    "gat-gru:epochs=3,order=gru-first,scaling=rank,features=all",
    "gat-gru:epochs=1,hidden=8,heads=1,train=all,batch=16,patience=1",
    "sage:epochs=3,history=1y",
    "count+sage-count:epochs=3",
];
/// These read no recent crashes.
const STATIC_ARMS: [&str; 5] = ["constant", "random", "length", "sage:epochs=3", "sage-count:epochs=3"];

/// Every model that needs no file, and the variants.
fn arms() -> Vec<String> {
    MODELS.iter().filter_map(|model| model.brief_arm(3)).chain(VARIANTS.map(str::to_owned)).collect()
}

fn spec(dataset: &Dataset, arms: &[impl ToString], windows: usize, monthly: bool) -> Spec {
    let arms = arms.iter().map(ToString::to_string).collect();
    let request = Request {
        arms,
        preset: Some("thorough".into()),
        windows: Some(windows),
        seeds: Some(1),
        monthly,
        ..Request::default()
    };
    Spec::new(&request, &["town".to_owned()], dataset).unwrap()
}

/// In the order of the arms.
fn results(dataset: &Dataset, spec: &Spec) -> Vec<CellResult> {
    let segments = Segments::new(dataset.clone(), false);
    let mut cells = spec.cells.clone();
    cells.sort_by_key(|cell| cell.arm);
    cells
        .into_iter()
        .map(|cell| run_cell(spec, cell, (&segments).into(), Device::Cpu, &mut |_| ()).unwrap().result)
        .collect()
}

fn mean_of(result: &CellResult, metric: &str) -> f64 {
    mean(&result.windows.iter().map(|window| window.scores[metric]).collect::<Vec<_>>())
}

#[test]
fn crashes_from_the_cutoff_on_never_change_a_forecast_by_day_or_by_month() {
    let original = fixtures::awkward(60, 6000);
    for monthly in [false, true] {
        let spec = spec(&original, &arms(), 2, monthly);
        let before = results(&original, &spec);
        assert!(before.iter().all(|result| matches!(result.health, Health::Sound | Health::AtChance)));
        let moved_from = |day: Day| {
            let mut changed = original.clone();
            for crash in changed.crashes.iter_mut().filter(|crash| crash.day >= day) {
                crash.link = 59 - crash.link;
                crash.casualties.fatal = 3;
            }
            results(&changed, &spec)
        };
        for window in 0..2 {
            let cutoff = before[0].windows[window].window;
            let digests = |results: &[CellResult]| {
                results.iter().map(|result| result.windows[window].digest.clone()).collect::<Vec<_>>()
            };
            assert_eq!(digests(&moved_from(cutoff)), digests(&before));
            for ((arm, now), then) in
                arms().iter().zip(digests(&moved_from(cutoff - 1))).zip(digests(&before))
            {
                assert_eq!(now == then, STATIC_ARMS.contains(&arm.as_str()), "{arm}, given the day before");
            }
        }
    }
}

#[test]
fn intervals_cover_and_every_arm_falls_to_chance_on_permuted_records() {
    let dataset = fixtures::awkward(400, 9000);
    let arms = arms();
    let shuffled: Vec<String> = arms.iter().map(|arm| Arm::parse(arm).unwrap().shuffled().name).collect();
    for (arm, result) in arms.iter().zip(results(&dataset, &spec(&dataset, &shuffled, 26, false))) {
        assert!((mean_of(&result, "acchr@20") - 0.2).abs() < 0.04, "{arm}: {}", mean_of(&result, "acchr@20"));
    }
    let plain = results(&dataset, &spec(&dataset, &arms, 26, false));
    assert!(mean_of(&plain[0], "acchr@20") > 0.5);
    for (arm, result) in arms.iter().zip(plain) {
        assert!(
            mean_of(&result, "coverage") >= CONFORMAL_LEVEL - 0.01,
            "{arm}: {}",
            mean_of(&result, "coverage")
        );
    }
}

#[test]
fn a_fit_that_blows_up_is_a_flagged_result() {
    let dataset = fixtures::awkward(60, 6000);
    let results =
        results(&dataset, &spec(&dataset, &["gat-gru:epochs=10", "gat-gru:epochs=10,lr=1000"], 2, false));
    assert_eq!(results[0].health, Health::Sound);
    assert_ne!(results[1].health, Health::Sound);
    assert_eq!(results[1].windows.len(), 2);
}

/// Ranks by the crashes of the last year and, if it leaks, of the window too.
struct YearsCount {
    days_leaked: i32,
}

impl Model for YearsCount {
    fn fit(&self, _: &Task, _: &mut dyn Monitor) -> Result<Fit> {
        let days_leaked = self.days_leaked;
        let forecast = move |past: Past| {
            let past = past.with_the_next(days_leaked);
            let totals = past.totals(past.lookback(Some(365)), Target::Count);
            Forecast(vec![totals.into_iter().map(f64::from).collect()])
        };
        Ok(Fit::of(forecast))
    }
}

#[test]
fn on_permuted_records_an_honest_model_falls_to_chance_and_one_that_reads_the_future_does_not() {
    let dataset = fixtures::awkward(1000, 3000);
    let spec = spec(&dataset, &["count:shuffle=yes"], 26, false);
    let segments = Segments::new(dataset, false);
    let [honest, leaking] = [0, 14].map(|days_leaked| {
        let model = YearsCount { days_leaked };
        let result = run_model(&model, &spec, spec.cells[0], (&segments).into(), Device::Cpu, &mut |_| ());
        mean_of(&result.unwrap().result, "acchr@20")
    });
    assert!((honest - 0.2).abs() < 0.04 && leaking > 0.5, "{honest} and {leaking}");
}

#[test]
fn a_fit_at_chance_has_failed_unless_its_crashes_are_too_few_to_say() {
    let health = |crashes: usize, model: &str| {
        let dataset = fixtures::awkward(400, crashes);
        let spec = spec(&dataset, &["gat-gru"], 2, false);
        let model = Arm::parse(model).unwrap().build().unwrap();
        let segments = Segments::new(dataset, false);
        run_model(&*model, &spec, spec.cells[0], (&segments).into(), Device::Cpu, &mut |_| ())
            .unwrap()
            .result
            .health
    };
    assert_eq!(health(9000, "random"), Health::AtChance);
    assert_eq!(health(9000, "count:lookback=1y"), Health::Sound);
    assert_eq!(health(150, "random"), Health::Sound);
}

#[test]
fn records_by_month_give_whole_months_whatever_their_length() {
    let mut dataset = fixtures::awkward(60, 6000);
    dataset.recorded.months_only = true;
    for crash in &mut dataset.crashes {
        crash.day = Cadence::Monthly.step(crash.day, 0).first;
    }
    let segments = Segments::new(dataset, false);
    for month in 1..=12 {
        let cutoff = Day::from_ymd(1973, month, 1).unwrap();
        let past = segments.before(cutoff);
        for (days, months) in [(7, 1), (30, 1), (90, 3), (183, 6), (365, 12), (730, 24)] {
            let first = Cadence::Monthly.step(cutoff, -months).first;
            let expected =
                segments.dataset.crashes.iter().filter(|crash| (first..cutoff).contains(&crash.day));
            let expected = expected.count();
            assert_eq!(
                past.all_crashes(past.lookback(Some(days))).len(),
                expected,
                "{days} days before {cutoff}"
            );
            let as_feature: f64 = Feature::History(days).column(past).iter().sum();
            assert_eq!(as_feature, expected as f64);
        }
    }
}

#[test]
fn every_arm_is_recalled_bit_for_bit_and_other_weights_are_refused() {
    let dataset = fixtures::awkward(60, 6000);
    let spec = spec(&dataset, &arms(), 2, false);
    let segments = Segments::new(dataset, false);
    for &cell in &spec.cells {
        let FinishedCell { result, mut networks } =
            run_cell(&spec, cell, (&segments).into(), Device::Cpu, &mut |_| ()).unwrap();
        let recalled =
            |networks: &[_]| super::super::recall(&spec, cell, (&segments).into(), networks, &result);
        let (windows, _) =
            recalled(&networks).unwrap().score(spec.arm_of(cell), spec.fold(cell), None).unwrap();
        assert!(windows[..] == result.windows[..], "{}", spec.describe(cell));
        if let Some(first) = networks.first_mut() {
            first.weights.reverse();
            assert!(recalled(&networks).is_err() && recalled(&[]).is_err(), "{}", spec.describe(cell));
        }
    }
}

#[test]
fn another_dataset_is_learned_from_only_before_the_cutoff() {
    let dataset = fixtures::awkward(60, 600);
    let spec = spec(&dataset, &["road-gnn:epochs=2,train-on=other"], 2, false);
    let cutoff = spec.datasets[0].crashes[0].validation_from;
    let own = Segments::new(dataset, false);
    let moved_from = |day: Day| {
        let mut other = fixtures::awkward(80, 9000);
        for crash in other.crashes.iter_mut().filter(|crash| crash.day >= day) {
            crash.link = 79 - crash.link;
        }
        let others = [("other".to_owned(), Segments::new(other, false))];
        run_cell(&spec, spec.cells[0], Records { own: &own, others: &others }, Device::Cpu, &mut |_| ())
            .unwrap()
            .result
    };
    let unmoved = moved_from(Day(9999));
    assert!(moved_from(cutoff) == unmoved && moved_from(cutoff - 1) != unmoved);
}
