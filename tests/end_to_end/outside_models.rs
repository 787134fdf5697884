//! Exporting for a model written elsewhere, and scoring its predictions.

use std::collections::BTreeMap;
use std::fs::File;

use polars::prelude::{DataFrame, ParquetReader, SerReader};

use crate::harness::{Scratch, files_under, number};

const LINKS: usize = 600;

fn read(scratch: &Scratch, name: &str) -> DataFrame {
    ParquetReader::new(File::open(scratch.path(format!("{name}.parquet"))).unwrap()).finish().unwrap()
}

/// Each period's fold, role and first day.
fn periods(scratch: &Scratch, folder: &str) -> Vec<(u32, String, String)> {
    let windows = read(scratch, &format!("{folder}/windows"));
    let texts = |name| windows.column(name).unwrap().str().unwrap().iter().flatten().map(str::to_owned);
    let folds = windows.column("fold").unwrap().u32().unwrap().into_no_null_iter();
    folds.zip(texts("role").zip(texts("window"))).map(|(fold, (role, window))| (fold, role, window)).collect()
}

/// Lines of predictions for `window`: last year's crashes a day, as the features of `source` have them.
fn years_count(scratch: &Scratch, window: &str, fold: u32, source: &str) -> Vec<String> {
    let last_day = read(scratch, &format!("out/fold-{fold}/features/{source}")).tail(Some(LINKS));
    let counts = last_day.column("count_365d").unwrap().f32().unwrap().into_no_null_iter().enumerate();
    counts.map(|(segment, count)| format!("{window};{segment};{}", f64::from(count) / 365.0)).collect()
}

fn write_predictions(scratch: &Scratch, name: &str, lines: &[String]) {
    scratch.write(name, format!("Window;Segment;Prediction\n{}", lines.join("\n")));
}

#[test]
fn an_outside_model_is_scored_like_any_other_wherever_the_workspace_goes() {
    let scratch = Scratch::with_town_of(LINKS);
    scratch.text("export town --out out --windows 3");
    scratch.refuses("export town --out out", "already has files");
    let mut lines = Vec::new();
    for (fold, _, window) in periods(&scratch, "out").iter().filter(|(_, role, _)| role != "train") {
        lines.extend(years_count(&scratch, window, *fold, window));
    }
    write_predictions(&scratch, "mine.csv", &lines[..lines.len() - 1]);
    scratch.refuses("run --windows 3 --arm predictions:file=mine.csv", "has 599 predictions and needs 600");
    write_predictions(&scratch, "mine.csv", &lines);
    scratch.refuses("run --windows 3 --arm predictions:file=mine.csv,shuffle=yes", "cannot be fitted again");
    let run = "run --windows 3 --arm count:lookback=1y --arm predictions:file=mine.csv --wait";
    scratch.text(&format!("{run} --name both"));
    let compared = |scratch: &Scratch, metric: &str| {
        scratch.json(&format!("compare both --against count:lookback=1y --metric {metric}"))[0].clone()
    };
    for metric in ["acchr@20", "mae", "coverage"] {
        assert_eq!(compared(&scratch, metric)["difference"], 0.0, "{metric}");
    }

    let before = compared(&scratch, "mae");
    std::fs::rename(scratch.path("home"), scratch.path("moved")).unwrap();
    let moved = scratch.under("env ROADRISK_HOME=moved");
    std::fs::remove_file(scratch.path("moved/runs/both/cells/1.json")).unwrap();
    let copy = files_under(&scratch.path("moved/data")).into_iter().find(|path| path.ends_with("mine.csv"));
    std::fs::write(copy.unwrap(), scratch.read("mine.csv").replacen(";0\n", ";9\n", 1)).unwrap();
    assert!(
        moved.failure("resume both").contains("mine.csv is damaged; start another run with the same file")
    );
    moved.text(run);
    moved.text("resume both --wait");
    assert_eq!(compared(&moved, "mae"), before);
}

#[test]
fn a_folds_folder_is_the_same_whatever_happens_from_its_window_on() {
    let scratch = Scratch::with_town();
    let options = "--preset thorough --windows 3";
    scratch.text(&format!("export town --out out {options}"));
    let contents = |folder: String| {
        let files = files_under(&scratch.path(&folder)).into_iter().filter(|path| path.is_file());
        let named =
            |path: std::path::PathBuf| (path.file_name().unwrap().to_owned(), std::fs::read(path).unwrap());
        files.map(named).collect::<BTreeMap<_, _>>()
    };
    let crashes = scratch.read("town/crashes.csv");
    for (fold, _, window) in periods(&scratch, "out").into_iter().filter(|(_, role, _)| role == "test") {
        let is_later =
            |line: &&str| line.split(',').nth(1).is_some_and(|date| date >= &*window && date < "3");
        let again = crashes.lines().filter(is_later).map(|line| format!("again-{line}\n"));
        scratch.write("more.csv", crashes.clone() + &again.collect::<String>());
        scratch.text("import more --roads town/roads.geojson --crashes more.csv");
        scratch.text(&format!("export more --out more-{fold} {options}"));
        let same = |fold_read: u32| {
            contents(format!("more-{fold}/fold-{fold_read}")) == contents(format!("out/fold-{fold_read}"))
        };
        assert!(same(fold), "fold {fold}");
        assert!(fold == 2 || !same(fold + 1), "the next fold has seen it");
        assert_eq!(
            contents(format!("out/fold-{fold}")).len(),
            4 + periods(&scratch, &format!("out/fold-{fold}")).len()
        );
    }
    assert!(!scratch.path("out/targets.parquet").exists() && !scratch.path("out/features").exists());
}

#[test]
fn a_leak_is_flagged_where_crashes_are_too_sparse_for_a_ceiling() {
    let scratch = Scratch::with_town_of(LINKS);
    scratch
        .text("import town --roads town/roads.geojson --crashes town/crashes.csv --severity fatal,serious");
    scratch.text("export town --out out --preset thorough");
    let tests: Vec<_> = periods(&scratch, "out").into_iter().filter(|(_, role, _)| role == "test").collect();
    for (name, ahead) in [("honest.csv", 0), ("leaking.csv", 1)] {
        let lines = tests.iter().enumerate().flat_map(|(index, (_, _, window))| {
            let (fold, _, source) = &tests[(index + ahead).min(tests.len() - 1)];
            years_count(&scratch, window, *fold, source)
        });
        write_predictions(&scratch, name, &Vec::from_iter(lines));
    }
    scratch.text(
        "run --preset thorough --arm eb --arm predictions:file=honest.csv,leaking.csv --name all --wait",
    );
    let rows = scratch.json("compare all --against eb");
    assert_eq!([0, 1].map(|row| rows[row]["verdict"] == "likely_leak"), [false, true]);
}

#[test]
fn reading_the_next_windows_features_is_flagged_and_knowing_the_true_rates_is_not() {
    let scratch = Scratch::with_town_of(LINKS);
    scratch.text("export town --out out --preset thorough --windows 26");
    let tests: Vec<_> = periods(&scratch, "out").into_iter().filter(|(_, role, _)| role == "test").collect();
    let ids = read(&scratch, "out/segments");
    let rates = scratch.read("town/true-rates.csv");
    let rates: BTreeMap<&str, &str> = rates.lines().filter_map(|line| line.split_once(',')).collect();
    let mut leaking = Vec::new();
    let mut oracle = Vec::new();
    let mut backwards = Vec::new();
    for (index, (_, _, window)) in tests.iter().enumerate() {
        let (fold, _, next) = &tests[(index + 1).min(25)];
        leaking.extend(years_count(&scratch, window, *fold, next));
        for (segment, id) in ids.column("source_id").unwrap().str().unwrap().iter().flatten().enumerate() {
            oracle.push(format!("{window};{segment};{}", rates[id]));
            backwards.push(format!("{window};{segment};-{}", rates[id]));
        }
    }
    for (name, lines) in [("leaking.csv", leaking), ("oracle.csv", oracle), ("backwards.csv", backwards)] {
        write_predictions(&scratch, name, &lines);
    }
    let arms = "--arm count:lookback=1y --arm predictions:file=leaking.csv,oracle.csv,backwards.csv";
    scratch.text(&format!("run --preset controls --windows 26 {arms} --name all --wait"));
    let rows = scratch.json("compare all --against count:lookback=1y");
    assert_eq!([0, 1, 2].map(|row| &rows[row]["verdict"]), ["likely_leak", "better", "worse"]);
    assert_eq!([0, 1, 2].map(|row| number(&rows[row]["failed"]) > 0.0), [false, false, true]);
    scratch.write("scores.csv", scratch.text("scores all --format csv"));
    assert_eq!(scratch.json("compare scores.csv --against count:lookback=1y"), rows);
    assert_eq!(scratch.json("compare all --against predictions:file=leaking.csv")[0]["verdict"], "undecided");
    assert_eq!(scratch.json("analyse all")[1]["leak_check"], "failed");
}
