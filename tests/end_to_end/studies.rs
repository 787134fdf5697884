//! The presets and their analyses, and models written elsewhere.

use std::fs::File;

use polars::prelude::{ParquetReader, SerReader};
use serde_json::Value;

use crate::harness::{Scratch, number};

fn row<'a>(rows: &'a Value, wanted: &[(&str, &str)]) -> &'a Value {
    rows.as_array()
        .unwrap()
        .iter()
        .find(|row| wanted.iter().all(|(key, value)| row[key] == *value))
        .unwrap_or_else(|| panic!("no {wanted:?} in {rows}"))
}

#[test]
fn the_lookback_sweep_says_what_an_arm_is_worth_at_any_cut_off() {
    let scratch = Scratch::with_town();
    assert!(scratch.text("run --preset lookback --arm count:lookback=365d --arm count:target=severity,lookback=9m --name sweep --wait").contains("The count by lookback"));
    let points = scratch.json("analyse sweep");
    let worth = number(
        &row(&points, &[("arm", "count:target=severity,lookback=9m"), ("metric", "acchr@20")])["worth_days"],
    );
    assert!((90.0..730.0).contains(&worth), "{worth}");

    let curve = scratch.json("analyse sweep --view curve");
    let mean = |metric: &str| {
        number(
            &scratch.json(&format!("compare sweep --against count:lookback=1y --metric {metric}"))[0]["mean"],
        )
    };
    let on_curve = curve.as_array().unwrap().iter().find(|point| point["top"] == 0.07).unwrap();
    assert!(
        (mean("acchr@7") - number(&on_curve["hit_rate"])).abs() < 1e-12
            && (mean("acchr@20.0") - mean("acchr@20")).abs() < 1e-12
    );
    assert!(
        scratch.text("analyse sweep --format latex").contains("\\end{tabular}")
            && scratch.text("analyse sweep --format markdown").contains("| --- |")
    );
}

#[test]
fn the_controls_fall_to_chance() {
    let scratch = Scratch::with_town();
    scratch.text("run --preset controls --arm count --name controls --wait");
    let rows = scratch.json("analyse controls");
    for (arm, is_chance) in
        [("constant", true), ("random", true), ("count:shuffle=yes", true), ("count", false)]
    {
        assert_eq!((number(&row(&rows, &[("arm", arm)])["mean"]) - 0.2).abs() < 0.06, is_chance, "{arm}");
    }
    assert!(number(&rows[0]["holiday_windows"]) >= 4.0 && rows[0]["per_crash_p"].is_number());
}

#[test]
fn the_warsaw_preset_needs_one_year() {
    let scratch = Scratch::with_town();
    scratch.text("import town --roads town/roads.geojson --crashes town/crashes.csv --from 2024-01-01");
    scratch.text("run --preset warsaw --seeds 1 --name warsaw --wait");
    let rows = scratch.json("analyse warsaw");
    let mean = |arm, metric| number(&row(&rows, &[("arm", arm), ("metric", metric)])["mean"]);
    assert!(mean("sage", "auroc") > 0.65 && mean("sage", "balanced-accuracy") > 0.55);
    assert!(mean("always zero", "mae") < mean("sage-count", "mae"));
}

#[test]
fn an_outside_model_is_scored_like_any_other() {
    let scratch = Scratch::with_town();
    scratch.text("export town --out out --windows 3");
    scratch.refuses("export town --out out", "already has files");
    let read = |name: &str| {
        ParquetReader::new(File::open(scratch.path(format!("out/{name}.parquet"))).unwrap()).finish().unwrap()
    };
    let (windows, mut lines) = (read("windows"), vec!["Window;Segment;Prediction".to_owned()]);
    let texts = |name| windows.column(name).unwrap().str().unwrap().iter().flatten();
    for (window, _) in texts("window").zip(texts("role")).filter(|(_, role)| *role != "train") {
        let last_day = read(&format!("features/{window}")).tail(Some(300));
        let counts = last_day.column("count_365d").unwrap().f32().unwrap().iter().flatten().enumerate();
        lines.extend(
            counts.map(|(segment, count)| format!("{window};{segment};{}", f64::from(count) / 365.0)),
        );
    }
    scratch.write("mine.csv", lines[..lines.len() - 1].join("\n"));
    scratch.refuses("run --windows 3 --arm predictions:file=mine.csv", "has 299 predictions and needs 300");
    scratch.write("mine.csv", lines.join("\n"));
    scratch
        .text("run --windows 3 --arm count:lookback=1y --arm predictions:file=mine.csv --name both --wait");
    for metric in ["acchr@20", "mae", "coverage"] {
        assert_eq!(
            scratch.json(&format!("compare both --against count:lookback=1y --metric {metric}"))[0]["difference"],
            0.0,
            "{metric}"
        );
    }
}

#[test]
fn runs_are_compared_only_on_the_same_data() {
    let scratch = Scratch::with_town();
    scratch.text("run --arm count --name one --wait");
    scratch.text("run --arm count:lookback=1y,2y --name two --wait");
    assert_eq!(scratch.json("compare one two --against count")[1]["arm"], "two/count:lookback=2y");
    let table = scratch.text("compare one two --against count");
    assert!(table.contains("count lookback  all  1y 2y") && !table.contains("preset"), "{table}");

    scratch.text("import town --roads town/roads.geojson --crashes town/crashes.csv --max-snap 2");
    scratch.text("run --arm count --name three --wait");
    assert!(
        String::from_utf8_lossy(&scratch.output("compare one three --against count").stderr)
            .contains("imported again")
    );
}

#[test]
fn a_misspelt_spec_is_refused_with_its_line_and_the_nearest_name() {
    let scratch = Scratch::with_town();
    for (spec, expected) in [
        ("seeds = 2\nwindws = 3", "line 2: there is no setting `windws`; did you mean `windows`?"),
        (
            "arms = [\n'count',\n'gat-gru:layrs=2']",
            "line 3: cannot use arm `gat-gru:layrs=2`: there is no option `layrs`; did you mean `layers`?",
        ),
        ("\npreset = 'warsow'", "line 2: there is no preset `warsow`; did you mean `warsaw`?"),
        ("datasets = ['twon']", "line 1: there is no dataset `twon`; did you mean `town`?"),
        ("seeds = 'five'", "line 1"),
    ] {
        scratch.write("spec.toml", spec);
        scratch.refuses("run spec.toml", expected);
    }
}
