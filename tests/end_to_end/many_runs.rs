//! Keeping many runs in order, adding to them, and hearing of their ends.

use serde_json::{Value, json};

use crate::harness::{Scratch, eventually, number};

const BRIEF: &str = "--preset thorough --windows 4 --seeds 2 --wait";

fn listed(scratch: &Scratch, options: &str) -> String {
    let runs = scratch.json(&format!("runs {options}"));
    let names: Vec<&str> = runs.as_array().unwrap().iter().map(|run| run["name"].as_str().unwrap()).collect();
    names.join(" ")
}

#[test]
fn runs_are_found_by_any_setting_and_changed_together() {
    let scratch = Scratch::with_town();
    scratch.text(&format!("run {BRIEF} --arm count:lookback=1y --name r-9 --tag Depth,old"));
    scratch.text(&format!(
        "run {BRIEF} --arm count --arm gat-gru:epochs=1,lr=0.003 --name r-10 --note 'Try Łódź'"
    ));
    scratch.text("run --arm constant --windows 2 --name a --wait");
    for (filter, expected) in [
        ("lookback=1y", "r-9"),
        ("hidden=32", "r-10"),
        ("lr<0.01 lr=3e-3", "r-10"),
        ("#depth", "r-9"),
        ("-#depth preset=thorough", "r-10"),
        ("łódź", "r-10"),
        ("gat-gru:epochs=1", "r-10"),
        ("windows>3 !gat", "r-9"),
        ("state=failed", ""),
    ] {
        assert_eq!(listed(&scratch, &format!("--filter '{filter}'")), expected, "{filter}");
    }
    assert_eq!(
        ["", "--sort name", "--sort best"].map(|sort| listed(&scratch, sort)),
        ["a r-10 r-9", "a r-9 r-10", "r-10 r-9 a"]
    );
    scratch.refuses("runs --filter hiden=32", "did you mean `hidden`?");
    scratch.refuses("remove --yes --filter ''", "every run");
    scratch.refuses("remove --yes a absent", "no run `absent`");
    scratch.refuses("tag a --add 'two words'", "cannot name a tag");
    scratch.refuses("rename a r-9", "already a run");

    scratch.text("tag --filter preset=thorough --add paper --remove old");
    scratch.text("note r-9 'too short'");
    let scores = scratch.text("scores r-9");
    scratch.text("rename r-9 short");
    let run = scratch.json("runs short");
    assert_eq!(
        (&run["tags"], &run["note"], scratch.text("scores short")),
        (&json!(["depth", "paper"]), &json!("too short"), scores)
    );
    scratch.text("remove --yes --filter '#paper'");
    assert_eq!(listed(&scratch, ""), "a");
    scratch.text("restore short r-10");
    assert_eq!(listed(&scratch, "--filter '#paper'"), "r-10 short");
}

#[test]
fn arms_that_are_added_score_as_if_they_had_been_there() {
    let scratch = Scratch::with_town();
    scratch.text(&format!("run {BRIEF} --arm count --arm gat-gru:epochs=2,3 --name whole"));
    scratch.text(&format!("run {BRIEF} --arm count --name grown"));
    // The run keeps its own data.
    scratch.text("import town --roads town/roads.geojson --crashes town/crashes.csv --to 2023-06-30");
    scratch.text("resume grown --arm gat-gru:epochs=2 --wait");
    scratch.text("resume grown --arm gat-gru:epochs=2,3 --wait");
    assert_eq!(scratch.text("scores grown --format csv"), scratch.text("scores whole --format csv"));
    assert_eq!(scratch.json("analyse grown --view training"), scratch.json("analyse whole --view training"));
    scratch.refuses("resume grown --arm eb:name=count", "already has an arm");
    scratch.refuses("resume grown --arm gatgru", "did you mean");
}

#[test]
fn a_leaderboard_has_each_arm_on_the_same_data_and_windows_once() {
    let scratch = Scratch::with_town();
    scratch.text("import copy --roads town/roads.geojson --crashes town/crashes.csv");
    scratch
        .text(&format!("run {BRIEF} --dataset copy --arm count --arm count:lookback=1y --name other-name"));
    scratch.text("run --dataset town --arm eb --windows 2 --name other-windows --wait");
    scratch.text(&format!(
        "run {BRIEF} --dataset town --arm count --arm constant --arm count:shuffle=yes --name last"
    ));
    let board = scratch.json("leaderboard");
    let column = |name: &str| Value::from_iter(board.as_array().unwrap().iter().map(|row| row[name].clone()));
    assert_eq!(
        (column("arm"), column("run")),
        (json!(["count", "count:lookback=1y", "constant"]), json!(["last", "other-name", "last"]))
    );
    let paired = &scratch.json("compare other-name --against count")[0];
    assert_eq!((&board[1]["mean"], &board[1]["difference"]), (&paired["mean"], &paired["difference"]));
    assert!((number(&board[2]["validation"]) - 0.2).abs() < 0.01);
    assert!((number(&scratch.json("leaderboard last --metric acchr@50")[2]["mean"]) - 0.5).abs() < 0.01);
}

#[test]
fn the_end_of_a_run_sets_off_its_command_once() {
    let scratch = Scratch::with_town();
    let said = || std::fs::read_to_string(scratch.path("said")).unwrap_or_default();
    scratch.text(&format!("run {BRIEF} --arm count --arm eb --arm length --name a --on-end 'echo $ROADRISK_RUN $ROADRISK_STATE >> said'"));
    assert!(eventually(|| scratch.events("a").contains("ran the command")));
    scratch.text("resume a --arm constant --wait");
    assert!(eventually(|| scratch.events("a").matches("ran the command").count() == 2));
    assert_eq!(said(), "a done\na done\n");

    let hash = scratch.json("datasets town")["hash"].as_str().unwrap().to_owned();
    scratch.write(&format!("home/data/{hash}/links.parquet"), "lost");
    scratch
        .under("env 'ROADRISK_ON_END=echo $ROADRISK_STATE >> said; exit 3'")
        .text("run --arm count --name b");
    assert!(eventually(|| scratch.events("b").contains("exit status: 3")));
    assert_eq!(said(), "a done\na done\nfailed\n");
}
