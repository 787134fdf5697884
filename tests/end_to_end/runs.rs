//! Running, repeating, stopping and comparing.

use rustix::process::Signal;
use serde_json::json;

use crate::harness::{Scratch, eventually, files_under, number};

const ARMS: &str = "--arm count --arm eb --arm gat-gru:epochs=4 --seeds 2 --windows 3";

#[test]
fn a_run_is_scored_and_compared_alike_from_its_folder_and_its_csv() {
    let scratch = Scratch::with_town();
    let run = scratch.json(&format!("run {ARMS} --name first --wait"));
    assert_eq!([&run["state"], &run["cells_done"], &run["cells"]], [&json!("done"), &json!(12), &json!(12)]);

    let scores = scratch.text("scores first --format csv");
    assert!(scores.starts_with("dataset,arm,seed,window,metric,value\ntown,count,,"));
    for metric in ["acchr@20", "acchr@5", "acchr@1", "acchr@20km"] {
        assert_eq!(
            scores.lines().filter(|line| line.contains(&format!(",{metric},"))).count(),
            12,
            "{metric}"
        );
    }
    scratch.write("scores.csv", scores);
    let rows = scratch.json("compare first --against count");
    assert_eq!(rows, scratch.json("compare scores.csv --against count"));
    assert_eq!([&rows[1]["arm"], &rows[1]["pairs"]], [&json!("gat-gru:epochs=4"), &json!(3)]);
    assert!(number(&rows[0]["against_mean"]) > 0.3 && number(&rows[0]["step"]) > 0.0);
    assert!(scratch.text("compare first --against count").contains("one crash moves the mean by"));

    assert!(eventually(|| !files_under(&scratch.path("home"))
        .iter()
        .any(|path| path.extension().is_some_and(|end| end == "alive"))));
    scratch.refuses("compare first --against cuont", "did you mean `count`?");
    scratch.refuses("run --name first", "already a run");
}

#[test]
fn one_worker_and_two_give_the_same_bits_even_after_the_dataset_is_replaced() {
    let scratch = Scratch::with_town();
    scratch.text(&format!("run {ARMS} --name one --workers 1 --wait"));
    scratch.write(
        "two.toml",
        "name = 'two'\narms = ['count', 'eb', 'gat-gru:epochs=4']\nseeds = 2\nwindows = 9\nworkers = 2",
    );
    scratch.text("run two.toml --windows 3");
    scratch.text("import town --roads town/roads.geojson --crashes town/crashes.csv --to 2023-01-01");
    scratch.text("wait two");
    assert_eq!(scratch.results("one").len(), 12);
    assert_eq!(scratch.results("one"), scratch.results("two"));
}

#[test]
fn a_killed_run_reads_interrupted_and_resumes_to_the_same_bits() {
    let scratch = Scratch::with_town();
    let arms = "--arm count --arm gat-gru:epochs=60 --seeds 2 --windows 2";
    scratch.text(&format!("run {arms} --name killed --workers 1"));
    assert!(eventually(|| scratch.read("home/runs/killed/attempts/0001.jsonl").contains("loss")));
    scratch.signal_workers("killed", Signal::KILL);
    assert_eq!(scratch.json("runs killed")["state"], "interrupted");
    assert!(!scratch.output("wait killed").status.success());
    scratch.write("home/runs/killed/attempts/0001.alive", "working on another-host");
    assert_eq!(scratch.json("runs killed")["state"], "silent");

    scratch.text("resume killed --wait");
    assert!(scratch.text("logs killed").contains("worker 0001 is gone without a word"));
    scratch.text(&format!("run {arms} --name whole --wait"));
    assert_eq!(scratch.results("killed"), scratch.results("whole"));
}

#[test]
fn cancelling_stops_the_workers_and_keeps_finished_cells() {
    let scratch = Scratch::with_town();
    scratch.text("run --arm count --arm gat-gru:epochs=100000 --seeds 1 --windows 2 --name long");
    assert!(eventually(|| scratch.json("runs long")["cells_done"] == 2));
    assert_eq!(scratch.json("runs long")["state"], "running");
    assert_eq!(scratch.json("cancel long")["state"], "cancelled");
    assert!(!scratch.output("wait long").status.success());
    assert!(eventually(|| scratch.text("logs long").contains("cancelled")));
    assert_eq!(scratch.json("runs")[0]["cells_done"], 2);
}

#[test]
fn a_diverged_fit_is_a_counted_result_and_a_lost_dataset_is_a_failure() {
    let scratch = Scratch::with_town();
    scratch.text("run --arm count --arm gat-gru:epochs=8,lr=1000 --seeds 2 --windows 2 --name wild --wait");
    assert_eq!(scratch.json("compare wild --against count")[0]["failed"], 4);

    std::fs::remove_dir_all(scratch.path("home/data")).unwrap();
    scratch.refuses("run --arm count", "import the same files");
    assert!(!scratch.output("resume wild --seeds 3 --wait").status.success());
    assert_eq!(scratch.json("runs wild")["state"], "failed");
}

#[test]
fn the_demo_reaches_a_comparison_on_the_town_that_simulate_writes() {
    let scratch = Scratch::new();
    let rows = scratch.json("demo");
    assert_eq!(
        [&rows[1]["arm"], &rows[1]["against"], &rows[1]["verdict"]],
        [&json!("road-gnn"), &json!("count"), &json!("better")]
    );

    scratch.text("simulate town --links 1200 --years 8 --seed 1");
    let ours = scratch.json("import again --roads town/roads.geojson --crashes town/crashes.csv");
    assert_eq!(ours["hash"], scratch.json("datasets simulated")["hash"]);
    let yearly: f64 = scratch
        .read("town/true-rates.csv")
        .lines()
        .skip(1)
        .map(|line| line.split_once(',').unwrap().1.parse::<f64>().unwrap())
        .sum();
    assert!((number(&ours["crashes"]) / (8.0 * yearly) - 1.0).abs() < 0.05);
}

#[test]
fn the_doctor_checks_the_cpu_and_names_what_cuda_lacks() {
    let checks = Scratch::new().json("doctor");
    assert_eq!([&checks[0]["device"], &checks[0]["ok"]], [&json!("cpu"), &json!(true)]);
    assert!(checks.as_array().unwrap().iter().any(|check| check["device"] == "cuda" && check["ok"] == false));
}

#[test]
#[cfg(feature = "wgpu")]
fn a_run_on_the_gpu_kernels_repeats_with_any_number_of_workers() {
    let scratch = Scratch::with_town();
    for (name, workers) in [("one", 1), ("two", 2)] {
        scratch.text(&format!("run --arm gat-gru:epochs=2 --seeds 2 --windows 1 --device vulkan --workers {workers} --name {name} --wait"));
    }
    assert_eq!(scratch.results("one"), scratch.results("two"));
}
