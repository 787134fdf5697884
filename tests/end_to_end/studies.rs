//! The presets and their analyses.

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
    assert!(scratch.text("analyse sweep").contains("the records are shorter than 5 y"));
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
    assert_eq!(row(&rows, &[("arm", "count:shuffle=yes")])["leak_check"], "passed");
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
fn runs_are_compared_only_on_the_same_data() {
    let scratch = Scratch::with_town();
    scratch.text("run --arm count --name one --wait");
    scratch.text("run --arm count:lookback=1y,2y --name two --wait");
    assert_eq!(scratch.json("compare one two --against count")[1]["arm"], "two/count:lookback=2y");
    let table = scratch.text("compare one two --against count");
    assert!(table.contains("count lookback  all  1y 2y") && !table.contains("preset"), "{table}");

    scratch.text("run --arm count --windows 5 --name fewer --wait");
    assert!(
        scratch
            .failure("compare one fewer --against count")
            .contains("their windows of `town` differ (6 from")
    );
    scratch.text("import city --roads town/roads.geojson --crashes town/crashes.csv");
    scratch.text("run --arm count --dataset town --dataset city --name wider --wait");
    assert!(
        scratch.failure("compare one wider --against count").contains("only `wider` is on dataset `city`")
    );

    scratch.text("import town --roads town/roads.geojson --crashes town/crashes.csv --max-snap 2");
    scratch.text("run --dataset town --arm count --name three --wait");
    assert!(
        String::from_utf8_lossy(&scratch.output("compare one three --against count").stderr)
            .contains("imported again")
    );
}

#[test]
fn chosen_arms_are_compared_as_if_alone_and_a_second_baseline_changes_nothing() {
    let scratch = Scratch::with_town();
    scratch.text("run --preset thorough --arm count --arm count:lookback=90d,1y --arm eb --name many --wait");
    scratch.text("run --preset thorough --arm count --arm eb --name two --wait");
    scratch.text("run --preset thorough --arm count --name one --wait");
    let alone = scratch.json("compare two --against count");
    assert_eq!(scratch.json("compare many --against count --arm eb"), alone);
    assert_eq!(
        scratch.json("compare many --against count --arm count:lookback=90d,1y")[1]["arms_compared"],
        2
    );
    assert!(scratch.failure("compare many --against count --arm ebb").contains("did you mean `eb`?"));

    let beside = scratch.json("compare two one --against count");
    assert_eq!([&beside[0]["ci_low"], &beside[0]["verdict"]], [&alone[0]["ci_low"], &alone[0]["verdict"]]);
    assert_eq!([&beside[1]["arm"], &beside[1]["verdict"]], ["one/count", "equivalent"]);

    let [low, high] = ["ci_low", "ci_high"].map(|end| 100.0 * number(&alone[0][end]));
    assert!(low < 100.0 * number(&alone[0]["t_low"]) && alone[0].get("verdict_low").is_none());
    let table = scratch.text("compare two --against count");
    assert!(
        [0, 1].iter().any(|&digits| table.contains(&format!("{low:+.digits$} to {high:+.digits$}"))),
        "{table}"
    );
}

#[test]
fn a_name_in_another_case_in_a_file_of_scores_is_the_same_name() {
    let scratch = Scratch::with_town();
    scratch.text("run --arm count --arm eb --name first --wait");
    let scores = scratch.text("scores first --format csv");
    let changed = scores.replacen("town,count,,2023-09-24,acchr@20,", "TOWN,Count,,2023-09-24,acchr@20,", 1);
    scratch.write("scores.csv", changed.replacen("town,eb,", "Town,EB,", 20));
    assert_eq!(
        scratch.json("compare scores.csv --against count"),
        scratch.json("compare first --against count")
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
