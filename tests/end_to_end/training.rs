//! Developing a model: curves, searches, and what a run's kept fits give.

use std::collections::BTreeMap;

use rustix::process::Signal;
use serde_json::Value;

use crate::harness::{Scratch, eventually, files_under, number};

const BRIEF: &str = "--preset thorough --windows 3 --seeds 2 --device cpu";

fn rows(scratch: &Scratch, arguments: &str) -> Vec<Value> {
    scratch.json(arguments).as_array().unwrap().clone()
}

fn mean_score(scratch: &Scratch, run: &str, arm: &str, metric: &str) -> f64 {
    let mut scores = rows(scratch, &format!("scores {run}"));
    scores.retain(|row| row["arm"] == arm && row["metric"] == metric);
    scores.iter().map(|row| number(&row["value"])).sum::<f64>() / scores.len() as f64
}

#[test]
fn curves_show_validation_and_where_patience_stopped() {
    let scratch = Scratch::with_town();
    let arms = "--arm gat-gru:bias=base-rate,lr=0.03,patience=6 --arm sage:epochs=2,train=all --arm road-gnn:epochs=2";
    let run = scratch.json(&format!("run {BRIEF} {arms} --name a --wait"));
    let csv = scratch.text("curves a --format csv");
    assert!(csv.starts_with("dataset,arm,seed,fold,epoch,series,value\n"));
    let points = rows(&scratch, "curves a");
    let series = |model: &str, name: &str| {
        let is_wanted = |point: &&Value| {
            point["arm"].as_str().unwrap().starts_with(model)
                && point["seed"] == 42
                && point["series"] == name
        };
        points
            .iter()
            .filter(is_wanted)
            .map(|point| (number(&point["epoch"]), number(&point["value"])))
            .collect::<Vec<_>>()
    };
    for model in ["gat-gru", "sage", "road-gnn"] {
        let hit_rates = series(model, "validation-acchr@20");
        assert!(
            !hit_rates.is_empty() && hit_rates.iter().all(|(_, rate)| (0.0..=1.0).contains(rate)),
            "{model}"
        );
    }
    let (best, _) =
        series("gat-gru", "validation-loss").into_iter().min_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
    assert_eq!(series("gat-gru", "train-loss").len() as f64, best + 6.0);
    assert!(scratch.text("logs a").contains(&format!("kept epoch {best} of {}", best + 6.0)));

    // The plan's counts are the crash file's.
    let sizes = &run["crashes"][0][0];
    let from = sizes["validation_from"].as_str().unwrap();
    let crashes = scratch.read("town/crashes.csv");
    let date = crashes.lines().next().unwrap().split(',').position(|name| name == "date").unwrap();
    let before = crashes.lines().skip(1).filter(|line| line.split(',').nth(date).unwrap() < from).count();
    assert_eq!(sizes["before_validation"], before);
    assert!(scratch.text("runs a").contains(&format!("from {before} crashes for road-gnn:epochs=2")));

    // The workers' logs are not needed.
    std::fs::remove_dir_all(scratch.path("home/runs/a/attempts")).unwrap();
    assert_eq!(scratch.text("curves a --format csv"), csv);
}

#[test]
fn kept_fits_give_forecasts_new_metrics_errors_and_a_ranking() {
    let scratch = Scratch::with_town();
    let network = "gat-gru:epochs=20,bias=base-rate";
    scratch.text(&format!("run {BRIEF} --arm count --arm {network} --arm road-gnn:epochs=2 --name a --wait"));
    let events = scratch.events("a");

    let forecasts = rows(&scratch, &format!("forecasts a --arm {network}"));
    assert_eq!(forecasts.len(), 2 * 3 * 300);
    let observed: f64 = forecasts.iter().map(|row| number(&row["crashes"])).sum();
    assert_eq!(observed, 6.0 * mean_score(&scratch, "a", network, "crashes"));
    let csv = scratch.text("forecasts a --arm count --format csv");
    assert!(csv.starts_with("dataset,arm,seed,window,segment,source_id,forecast,crashes\ntown,count,,"));
    scratch.text("forecasts a --arm count --out count.csv");
    assert_eq!(scratch.read("count.csv"), csv);

    // Given back as an outside model's, they score as they did.
    scratch.text("forecasts a --arm road-gnn:epochs=2 --out gnn.csv");
    scratch.write("gnn.csv", scratch.read("gnn.csv").replacen("forecast", "prediction", 1));
    scratch.text(&format!("run {BRIEF} --arm predictions:file=gnn.csv --name b --wait"));
    assert_eq!(
        mean_score(&scratch, "b", "predictions:file=gnn.csv", "acchr@20"),
        mean_score(&scratch, "a", "road-gnn:epochs=2", "acchr@20")
    );

    let difference = |metric: &str| {
        number(
            &rows(&scratch, &format!("compare a --against count --arm {network} --metric {metric}"))[0]["difference"],
        )
    };
    assert!((difference("acchr@20.0km") - difference("acchr@20km")).abs() < 1e-12);
    let mut by_grouping: BTreeMap<String, f64> = BTreeMap::new();
    for row in rows(&scratch, &format!("analyse a --view errors --arm {network}")) {
        *by_grouping.entry(row["by"].as_str().unwrap().to_owned()).or_default() += number(&row["gain"]);
    }
    assert_eq!(Vec::from_iter(by_grouping.keys()), ["class", "length", "link", "past-crashes"]);
    assert!(by_grouping.values().all(|sum| (sum - difference("acchr@20")).abs() < 1e-9), "{by_grouping:?}");

    let next = rows(&scratch, &format!("forecasts a --arm {network} --window next"));
    assert!(next.len() == 2 * 300 && next.iter().all(|row| row["crashes"].is_null()));
    let a_year = next.iter().map(|row| number(&row["forecast"])).sum::<f64>() / 2.0 * 365.25 / 14.0;
    let ranking = scratch.json(&format!("rank town --run a --arm {network}"));
    let expected: f64 =
        ranking["sites"].as_array().unwrap().iter().map(|site| number(&site["expected"])).sum();
    assert!((expected / a_year - 1.0).abs() < 1e-6, "{expected} against {a_year}");
    scratch.refuses("rank town --run a", "choose one of the run's arms");
    assert_eq!(scratch.events("a"), events);

    let fit =
        files_under(&scratch.path("home/runs/a/fits")).into_iter().find(|path| path.ends_with("1")).unwrap();
    let whole = std::fs::read(&fit).unwrap();
    std::fs::write(&fit, &whole[..whole.len() - 4]).unwrap();
    scratch.refuses(&format!("forecasts a --arm {network}"), "`roadrisk resume a` repairs it");
    scratch.text("resume a --wait");
    assert_eq!(std::fs::read(&fit).unwrap(), whole);
}

const SEARCH: &str = "tune --preset thorough --windows 28 --seeds 2 --device cpu --trials 6 --arm count:lookback=30d,3y \
    --arm gat-gru:epochs=16,heads=1,bias=base-rate,lr=0.0001..0.1,hidden=4,8";

#[test]
fn a_search_drops_trials_tests_only_its_winners_and_never_sees_a_test_crash() {
    let scratch = Scratch::with_town();
    let run = scratch.json(&format!("{SEARCH} --name a --wait"));
    let trials = run["trials"].as_array().unwrap();
    let with = |outcome: &str| {
        trials
            .iter()
            .filter(|trial| trial["outcome"] == outcome)
            .map(|trial| &trial["arm"])
            .collect::<Vec<_>>()
    };
    assert_eq!((trials.len(), with("dropped").len()), (8, 4));
    assert_eq!(Vec::from_iter(run["arms"].as_array().unwrap()), with("winner"));
    assert_eq!(run["arms"][0], "count:lookback=3y");
    assert!(rows(&scratch, "scores a").iter().all(|row| with("winner").contains(&&row["arm"])));
    let points = rows(&scratch, "curves a");
    let epochs = |arm: &Value| {
        points
            .iter()
            .filter(|point| point["arm"] == *arm)
            .map(|point| number(&point["epoch"]))
            .fold(0.0, f64::max)
    };
    assert_eq!(with("dropped").into_iter().map(epochs).collect::<Vec<_>>(), [8.0, 4.0, 4.0, 4.0]);
    assert_eq!(files_under(&scratch.path("home/runs/a/checkpoints")).len(), 1, "only the folder is left");

    // The winner's cells are those of a plain run.
    let winner = run["arms"][1].as_str().unwrap();
    scratch.text(&format!(
        "run --preset thorough --windows 28 --seeds 2 --device cpu --arm {winner} --name plain --wait"
    ));
    assert_eq!(mean_score(&scratch, "plain", winner, "mae"), mean_score(&scratch, "a", winner, "mae"));

    // Every test crash moves to the place of the first crash.
    let windows = rows(&scratch, "scores a");
    let first_window = windows.iter().map(|row| row["window"].as_str().unwrap()).min().unwrap();
    let crashes = scratch.read("town/crashes.csv");
    let mut table: Vec<Vec<&str>> = crashes.lines().map(|line| line.split(',').collect()).collect();
    let [date, x, y] =
        ["date", "longitude", "latitude"].map(|name| table[0].iter().position(|own| *own == name).unwrap());
    for row in 1..table.len() {
        if table[row][date] >= first_window {
            let earlier = 1 + row % 50;
            (table[row][x], table[row][y]) = (table[earlier][x], table[earlier][y]);
        }
    }
    scratch.write("moved.csv", table.iter().map(|row| row.join(",") + "\n").collect::<String>());
    scratch.output("import town --roads town/roads.geojson --crashes moved.csv");
    assert_eq!(scratch.json(&format!("{SEARCH} --name moved --wait"))["trials"], run["trials"]);
    assert_ne!(mean_score(&scratch, "moved", winner, "mae"), mean_score(&scratch, "a", winner, "mae"));
}

#[test]
fn a_search_that_is_killed_resumes_to_the_same_bits_and_gains_seeds() {
    let scratch = Scratch::with_town();
    scratch.text(&format!("{SEARCH} --workers 1 --name whole --wait"));
    scratch.text(&format!("{SEARCH} --workers 3 --name killed"));
    for cells in [4, 12] {
        assert!(eventually(|| scratch.results("killed").len() >= cells));
        assert!(scratch.signal_workers("killed", Signal::KILL) > 0);
        scratch.text("resume killed");
    }
    scratch.text("wait killed");
    assert_eq!(scratch.results("killed"), scratch.results("whole"));
    let [before, after] =
        ["runs whole", "resume whole --seeds 3 --wait"].map(|command| scratch.json(command));
    assert_eq!(
        (&after["trials"], number(&after["cells"])),
        (&before["trials"], number(&before["cells"]) + 2.0)
    );
    scratch.refuses("tune --arm gat-gru", "nothing to search");
    scratch.refuses("run --arm gat-gru:lr=0.001..0.1", "roadrisk tune");
}

#[test]
fn a_town_with_no_records_is_ranked_by_what_another_teaches() {
    let scratch = Scratch::with_town_of(1200);
    scratch.text("simulate new --links 800 --seed 9");
    assert!(scratch.text("import new --roads new/roads.geojson").contains("no crash records"));
    scratch.refuses("rank new", "train-on=");
    scratch.refuses("run --dataset new --arm count", "has no crash records");
    scratch.refuses("run --dataset town --arm road-gnn:train-on=twon", "did you mean `town`");

    let ranking = scratch.json("rank new --arm road-gnn:train-on=town --by expected");
    let rates = scratch.read("new/true-rates.csv");
    let rates: BTreeMap<&str, f64> = rates
        .lines()
        .skip(1)
        .map(|line| line.split_once(',').unwrap())
        .map(|(id, rate)| (id, rate.parse().unwrap()))
        .collect();
    let sites = ranking["sites"].as_array().unwrap();
    let in_top: f64 =
        sites[..sites.len() / 5].iter().map(|site| rates[site["source_id"].as_str().unwrap()]).sum();
    assert!(in_top / rates.values().sum::<f64>() > 0.4, "{in_top}");
    scratch.text("report new --arm road-gnn:epochs=1,train-on=town --out new.html");
    assert!(!scratch.read("new.html").contains("NaN"));

    // A run keeps the other dataset's data.
    scratch.text("import other --roads new/roads.geojson --crashes new/crashes.csv");
    scratch
        .text(&format!("run {BRIEF} --dataset town --arm road-gnn:epochs=2,train-on=other --name a --wait"));
    let forecasts = scratch.text("forecasts a --format csv");
    scratch.text("remove other --dataset --yes");
    std::fs::remove_dir_all(scratch.path("home/trash")).unwrap();
    assert_eq!(scratch.text("forecasts a --format csv"), forecasts);
}
