//! Rankings of a simulated town, whose true rates and next year are known.

use chrono::Datelike;

use super::*;
use crate::core::{import, simulate};

/// The town to the end of 2023, its crashes in 2024, and the true rate of each source id.
fn town() -> (Dataset, Vec<f64>, Vec<f64>) {
    let folder = tempfile::tempdir().unwrap();
    simulate::simulate(folder.path(), 3000, 5, 2).unwrap();
    let options =
        import::ImportOptions::of(folder.path().join("roads.geojson"), folder.path().join("crashes.csv"));
    let mut dataset = import::import(&options, &Default::default()).unwrap().dataset;
    dataset.coverage.period.last = Day::from_ymd(2023, 12, 31).unwrap();
    let mut later = vec![0.0; dataset.network.link_count()];
    for crash in dataset.crashes.extract_if(.., |crash| crash.day.year() == 2024) {
        later[crash.link as usize] += 1.0;
    }
    let rates = std::fs::read_to_string(folder.path().join("true-rates.csv")).unwrap();
    (
        dataset,
        later,
        rates.lines().skip(1).map(|line| line.split_once(',').unwrap().1.parse().unwrap()).collect(),
    )
}

#[test]
fn graph_bayes_is_nearest_the_truth_and_its_intervals_hold_in_the_next_year() {
    let (dataset, later, truth) = town();
    let ranked = |arm: &str| {
        rank(dataset.clone(), &[], &RankOptions { arm: arm.to_owned(), ..RankOptions::default() }).unwrap()
    };
    let true_rate = |row: &Row| {
        truth[dataset.network.link(row.site.links[0] as usize).source_id.parse::<usize>().unwrap()]
    };
    let error =
        |ranking: &Ranking| ranking.rows.iter().map(|row| (row.expected - true_rate(row)).abs()).sum::<f64>();
    let [count, eb, ours] = ["count", "eb", "graph-bayes"].map(ranked);
    assert!(error(&ours) < error(&eb) && error(&eb) < error(&count), "{:?}", [&count, &eb, &ours].map(error));
    assert!(count.headline.in_sample > count.headline.held_out.unwrap() + 0.02, "a count flatters itself");

    for rows in [&ours.rows[..300], &ours.rows] {
        let covers = |row: &&Row| {
            row.interval.is_some_and(|[low, high]| (low..=high).contains(&later[row.site.links[0] as usize]))
        };
        assert!(rows.iter().filter(covers).count() as f64 >= (LEVEL - 0.02) * rows.len() as f64);
    }
}

#[test]
fn every_unit_and_weighting_expects_about_what_it_observes() {
    let (dataset, ..) = town();
    let weighted = RankOptions {
        weights: vec![10.0, 3.0, 1.0],
        road_user: Some(crate::core::dataset::RoadUser::Cyclist),
        ..RankOptions::default()
    };
    for unit in [Unit::Links, Unit::Junctions, Unit::Corridors] {
        for options in [RankOptions::default(), weighted.clone()] {
            let rows = rank(dataset.clone(), &[], &RankOptions { unit, ..options }).unwrap().rows;
            let total = |part: fn(&Row) -> f64| rows.iter().map(part).sum::<f64>();
            assert!((total(|row| row.expected) / total(|row| row.observed) - 1.0).abs() < 0.06, "{unit:?}");
            assert!(rows.iter().all(|row| row.site.length < 2000.0), "{unit:?}");
        }
    }
}

#[test]
fn records_by_month_are_ranked_on_whole_years_when_they_end_in_a_leap_year() {
    let (mut dataset, ..) = town();
    dataset.coverage.period.last = Day::from_ymd(2020, 12, 31).unwrap();
    dataset.coverage.period.first = Day::from_ymd(2016, 1, 1).unwrap();
    dataset.recorded.months_only = true;
    for crash in &mut dataset.crashes {
        let date = crash.day.date();
        // The years from 2020 to 2023 become the first three of the five, and the last.
        let year = if date.year() == 2023 { 2020 } else { date.year() - 4 };
        crash.day = Day::from_ymd(year, date.month(), 1).unwrap();
    }
    let crashes = dataset.crashes.len();
    let ranking = rank(dataset, &[], &RankOptions::default()).unwrap();
    assert_eq!(ranking.headline.held_out_period.to_string(), "2020-01-01 to 2020-12-31");
    assert_eq!(ranking.rows.iter().map(|row| row.crashes).sum::<usize>(), crashes);
    assert!(ranking.rows[0].interval.is_some());
}

#[test]
fn an_interval_is_never_narrower_than_chance() {
    let expected: Vec<f64> = (0..50).map(|site| if site == 0 { 25_000.0 } else { 0.001 }).collect();
    let [low, high] = Intervals::calibrate(&expected, &expected).unwrap().around(&expected, 1.0)[0];
    assert_eq!([low.round(), high.round()], [24_740.0, 25_260.0]);
}
