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
    assert_eq!(ranking.rows.iter().map(|row| row.record.crashes as usize).sum::<usize>(), crashes);
    assert!(ranking.rows[0].interval.is_some());
}

#[test]
fn an_interval_is_never_narrower_than_chance() {
    let expected: Vec<f64> = (0..50).map(|site| if site == 0 { 25_000.0 } else { 0.001 }).collect();
    let [low, high] = Intervals::calibrate(&expected, &expected).unwrap().around(&expected, 1.0)[0];
    assert_eq!([low, high], [24_738.0, 25_262.0]);
    for (mean, ends) in [(0.04, [0.0, 0.0]), (0.2, [0.0, 1.0]), (3.1, [1.0, 6.0]), (10.0, [5.0, 15.0])] {
        let [low, high] = Intervals::calibrate(&[mean; 50], &[mean; 50]).unwrap().around(&[mean; 50], 1.0)[0];
        assert!(low == ends[0] && high >= ends[1] && high <= ends[1] + 1.0, "{mean}: {low} to {high}");
    }
}

fn ranked(dataset: &Dataset, unit: Unit, by: RankBy, arm: &str) -> Ranking {
    rank(dataset.clone(), &[], &RankOptions { unit, by, arm: arm.to_owned(), ..RankOptions::default() })
        .unwrap()
}

#[test]
fn a_sites_own_crashes_have_no_part_in_its_prediction() {
    let (dataset, ..) = town();
    for unit in [Unit::Links, Unit::Junctions, Unit::Corridors] {
        let whole = ranked(&dataset, unit, RankBy::Expected, "graph-bayes");
        let worst = &whole.rows[0];
        let own: Vec<&Crash> = whole.crashes_at(worst).collect();
        let mut without = dataset.clone();
        without.crashes.retain(|crash| !own.contains(&crash));
        let without = ranked(&without, unit, RankBy::Expected, "graph-bayes");
        let same = without.find(&whole.ids().unwrap().of(&worst.site).unwrap()).unwrap();
        assert!(
            same.record.crashes == 0 && (same.predicted / worst.predicted - 1.0).abs() < 0.01,
            "{worst:?} {same:?}"
        );
        assert!(
            !worst.reasons.is_empty()
                && ranked(&dataset, unit, RankBy::Expected, "count").rows[0].reasons.is_empty()
        );
    }
}

#[test]
fn the_excess_orders_sites_at_least_as_truly_as_plain_empirical_bayes() {
    let folder = tempfile::tempdir().unwrap();
    simulate::simulate(folder.path(), 3000, 45, 3).unwrap();
    let options =
        import::ImportOptions::of(folder.path().join("roads.geojson"), folder.path().join("crashes.csv"));
    let dataset = import::import(&options, &Default::default()).unwrap().dataset;
    // The rates never change, so forty later years are as good as the truth.
    let day = Day::from_ymd(1984, 12, 31);
    for unit in [Unit::Junctions, Unit::Corridors] {
        let options = RankOptions { unit, by: RankBy::Excess, years: 40, ..RankOptions::default() };
        let later = rank(dataset.clone(), &[], &RankOptions { from: day, ..options.clone() }).unwrap();
        let mut truth: Vec<&Row> = later.rows.iter().collect();
        truth.sort_by_key(|row| row.index);
        let caught = |arm: &str| {
            let rows =
                rank(dataset.clone(), &[], &RankOptions { to: day, arm: arm.to_owned(), ..options.clone() })
                    .unwrap()
                    .rows;
            let excesses = rows.iter().map(|row| truth[row.index].observed - truth[row.index].predicted);
            // The area under the true excess that each length of list holds.
            excesses.enumerate().map(|(place, excess)| excess * (rows.len() - place) as f64).sum::<f64>()
        };
        let [ours, plain] = ["graph-bayes", "eb"].map(caught);
        assert!(ours > plain && plain > 0.0, "{unit:?}: {ours} against {plain}");
    }
}

#[test]
fn the_flagged_sites_are_the_headlines_and_a_thin_held_out_figure_is_withheld() {
    let (mut dataset, ..) = town();
    for unit in [Unit::Links, Unit::Junctions, Unit::Corridors] {
        let ranking = ranked(&dataset, unit, RankBy::Observed, "graph-bayes");
        assert!(ranking.rows.is_sorted_by_key(|row| std::cmp::Reverse(row.record.crashes)));
        let flagged: Vec<&Row> = ranking.rows.iter().filter(|row| row.is_in_network()).collect();
        let share = |part: fn(&Row) -> f64| {
            flagged.iter().map(|row| part(row)).sum::<f64>() / ranking.rows.iter().map(part).sum::<f64>()
        };
        let cost = share(|row| row.site.length.max(1.0));
        assert!(
            (cost - 0.1).abs() < 0.003
                && (share(|row| row.observed) - ranking.headline.in_sample).abs() < 1e-9,
            "{unit:?}"
        );
        assert!(ranking.headline.held_out.is_some());
    }
    dataset.crashes = dataset.crashes.iter().step_by(40).cloned().collect();
    let headline = ranked(&dataset, Unit::Links, RankBy::Density, "graph-bayes").headline;
    assert!(headline.held_out.is_none() && (10..50).contains(&headline.held_out_crashes));
}
