//! Real areas against answers computed independently with geopandas, NumPy and SciPy.

use serde_json::Value;

use crate::harness::{Scratch, data, number};

struct Reference {
    files: [&'static str; 2],
    to: &'static str,
    links: f64,
    crashes: f64,
    /// `count` over 1, 3 and 5 years and all; on twins; in the top 5%; per metre; and `eb`.
    scores: [f64; 8],
}

fn check(Reference { files: [roads, crashes], to, links, crashes: snapped, scores }: Reference) {
    let scratch = Scratch::new();
    let import = format!("import area --roads {} --crashes {}", data(roads), data(crashes));
    let report = scratch.json(&import);
    assert!((number(&report["links"]) / links - 1.0).abs() < 0.01, "{report}");
    assert!((number(&report["crashes"]) / snapped - 1.0).abs() < 0.001, "{report}");
    assert_eq!(
        number(&report["rows"]),
        number(&report["crashes"])
            + report["rejected"].as_object().unwrap().values().map(number).sum::<f64>()
    );

    scratch.text(&format!("{import} --to {to}"));
    let lookbacks = "--arm count:lookback=1y --arm count:lookback=3y --arm count:lookback=5y";
    scratch.text(&format!("run --preset thorough --name links --arm count {lookbacks} --arm eb --wait"));
    scratch.text("run --preset thorough --name twins --twins --arm count --arm count:lookback=1y --wait");
    let percent = |run: &str, metric: &str, row: usize, side: &str| {
        100.0 * number(&scratch.json(&format!("compare {run} --against count --metric {metric}"))[row][side])
    };
    let baseline = |run, metric| percent(run, metric, 0, "against_mean");
    let arm = |row| percent("links", "acchr@20", row, "mean");
    let counts = [
        arm(0),
        arm(1),
        arm(2),
        baseline("links", "acchr@20"),
        baseline("twins", "acchr@20"),
        baseline("links", "acchr@5"),
        baseline("links", "acchr@20km"),
    ];
    assert!(counts.iter().zip(scores).all(|(ours, theirs)| (ours - theirs).abs() <= 0.5), "{counts:?}");
    assert!(arm(3) >= scores[7] - 0.5);
}

#[test]
#[ignore = "needs ROADRISK_TEST_DATA"]
fn westminster() {
    let files = ["westminster/roads.graphml.gz", "westminster/crashes.csv"];
    check(Reference {
        files,
        to: "2018-12-31",
        links: 4733.0,
        crashes: 8004.0,
        scores: [47.2, 57.6, 61.0, 63.3, 81.4, 32.8, 58.7, 65.1],
    });
}

#[test]
#[ignore = "needs ROADRISK_TEST_DATA"]
fn barcelona() {
    let files = ["barcelona/roads.gpkg", "barcelona/crashes.csv.gz"];
    check(Reference {
        files,
        to: "2019-12-31",
        links: 14_830.0,
        crashes: 115_407.0,
        scores: [69.7, 73.8, 74.3, 75.0, 90.4, 40.7, 69.3, 75.2],
    });
}

#[test]
#[ignore = "needs ROADRISK_TEST_DATA"]
fn san_francisco_as_published() {
    let scratch = Scratch::new();
    let [roads, crashes] = ["san-francisco/roads.shp", "san-francisco/crashes.csv.gz"].map(data);
    let report = scratch.json(&format!("import area --roads {roads} --crashes {crashes}"));
    for (figure, reference) in [("links", 18_062.0), ("km", 1998.0), ("crashes", 4974.0)] {
        assert!((number(&report[figure]) / reference - 1.0).abs() < 0.002, "{figure}: {report}");
    }
    assert!(number(&report["connectivity"]["share_in_largest"]) > 0.998);
    let rows = |worst: &str| {
        ["crashes", "rejected"].map(|key| number(&report["by_severity"][worst][key])).iter().sum::<f64>()
    };
    assert_eq!([rows("fatal"), rows("serious")], [23.0, 483.0]);

    scratch.text("run --preset thorough --name counts --arm count --arm eb --wait");
    let row = &scratch.json("compare counts --against count")[0];
    for (side, reference) in [("against_mean", 70.7), ("mean", 71.7)] {
        assert!((100.0 * number(&row[side]) - reference).abs() <= 0.5, "{row}");
    }
}

#[test]
#[ignore = "needs ROADRISK_TEST_DATA"]
fn rockville() {
    let files = ["rockville/roads.shp", "rockville/crashes.csv"];
    check(Reference {
        files,
        to: "2022-12-31",
        links: 2686.0,
        crashes: 6909.0,
        scores: [60.7, 69.2, 71.4, 72.4, 86.9, 41.2, 68.6, 72.9],
    });
}

#[test]
#[ignore = "needs ROADRISK_TEST_DATA"]
fn six_windows_of_sparse_crashes_do_not_contradict_fifty_two() {
    let scratch = Scratch::new();
    let [roads, crashes] =
        ["roads.graphml.gz", "crashes.csv"].map(|name| data(&format!("westminster/{name}")));
    scratch.text(&format!(
        "import wk --roads {roads} --crashes {crashes} --to 2018-12-31 --severity fatal,serious"
    ));
    let verdicts = ["paper", "thorough"].map(|preset| {
        scratch.text(&format!(
            "run --preset {preset} --name {preset} --arm count --arm count:lookback=7y --wait"
        ));
        scratch.json(&format!("compare {preset} --against count"))[0]["verdict"].clone()
    });
    assert_eq!(verdicts, ["undecided", "worse"]);
}

#[test]
#[ignore = "needs ROADRISK_TEST_DATA"]
fn stats19_as_published() {
    let [roads, crashes, casualties] =
        ["roads.graphml.gz", "stats19-accidents-2015.csv", "stats19-casualties-2015.csv"]
            .map(|name| data(&format!("westminster/{name}")));
    let report = Scratch::new()
        .json(&format!("import area --roads {roads} --crashes {crashes} --casualties {casualties}"));
    assert!(
        report["rows"] == 1578
            && number(&report["crashes"]) > 1500.0
            && report["recorded"]["road_users"] == true,
        "{report}"
    );
}

#[test]
#[ignore = "needs ROADRISK_TEST_DATA"]
fn the_studys_own_scores_give_scipys_figures() {
    let scratch = Scratch::new();
    let pooled = |arm: &str, against: &str| -> Value {
        let rows =
            scratch.json(&format!("compare {} --against {against}", data("published/london-scores.csv")));
        rows.as_array()
            .unwrap()
            .iter()
            .find(|row| row["dataset"] == "pooled" && row["arm"] == arm)
            .unwrap()
            .clone()
    };
    for (arm, against, expected) in [
        ("gat-gru", "count-5y", "18 -0.009034 -0.045728 0.027661 0.610177 0.766029 9"),
        ("gat-gru", "count", "18 -0.038546 -0.071017 -0.006075 0.022737 0.034233 5"),
        ("gat-gru", "eb", "18 -0.037562 -0.065574 -0.009550 0.011574 0.018234 6"),
        ("stzitd", "count", "18 -0.173659 -0.202295 -0.145024 3.748e-10 7.629e-6 0"),
        ("gat-gru-9y", "gat-gru", "12 0.000081 -0.014384 0.014546 0.990402 0.909668 5"),
    ] {
        let row = pooled(arm, against);
        let figures = ["difference", "t_low", "t_high", "t_p", "wilcoxon_p"].map(|key| number(&row[key]));
        let figures = figures
            .map(|figure| if figure.abs() < 1e-5 { format!("{figure:.3e}") } else { format!("{figure:.6}") });
        assert_eq!(format!("{} {} {}", row["pairs"], figures.join(" "), row["wins"]), expected);
        assert!(row["step"].is_null());
    }
    let by_seed = pooled("gat-gru", "stzitd");
    assert_eq!(format!("{} {:.3e}", by_seed["seed_pairs"], number(&by_seed["seed_t_p"])), "90 1.384e-17");

    let stability = scratch.json(&format!("analyse {} --view seeds", data("published/london-scores.csv")));
    let points = |arm: &str, key: &str| {
        let rows = stability.as_array().unwrap().iter().filter(|row| row["arm"] == arm);
        rows.filter(|row| !row[key].is_null())
            .map(|row| (row["dataset"].as_str().unwrap(), format!("{:.2}", 100.0 * number(&row[key]))))
            .collect::<std::collections::BTreeMap<_, _>>()
    };
    assert_eq!(
        [&points("gat-gru", "mean")["pooled"], &points("gat-gru", "sd_with_datasets")["pooled"]],
        ["80.08", "2.62"]
    );
    assert_eq!(
        ["lambeth", "tower-hamlets", "westminster"].map(|area| points("stzitd", "spread")[area].clone()),
        ["18.22", "20.83", "35.67"]
    );
}
