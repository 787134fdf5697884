//! Runs that are changed from several sides, or whose name passes to another.

use std::process::Stdio;
use std::time::Duration;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rustix::process::{Pid, Signal, kill_process};

use crate::harness::{PROGRAM, Scratch, eventually};
use crate::terminal::Terminal;

/// Two requests whose cells have the same numbers and differ in every score.
const REQUESTS: [&str; 2] = [
    "--arm count --arm gat-gru:epochs=12,lr=0.01 --windows 2",
    "--arm eb --arm gat-gru:epochs=12,lr=0.1 --windows 2",
];
const MOST_SEEDS: usize = 4;

/// A run in the test's own account of the workspace.
#[derive(Clone, Copy, Debug)]
struct Asked {
    request: usize,
    seeds: usize,
}

#[test]
fn any_order_of_run_remove_restore_resume_cancel_and_kill_ends_in_a_clean_runs_scores() {
    let scratch = Scratch::with_town_of(200);
    let clean = REQUESTS.map(|request| {
        let run = scratch.json(&format!("run {request} --seeds {MOST_SEEDS} --wait"));
        scratch.text(&format!("scores {} --format csv", run["name"].as_str().unwrap()))
    });
    for seed in 0..3 {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let name = format!("x{seed}");
        let mut live: Option<Asked> = None;
        let mut trash: Vec<Asked> = Vec::new();
        let mut story = Vec::new();
        for _ in 0..20 {
            let command = match (
                live,
                *["remove", "remove", "resume", "grow", "cancel", "kill"].choose(&mut random).unwrap(),
            ) {
                (None, "resume" | "grow") if !trash.is_empty() => {
                    live = trash.pop();
                    format!("restore {name}")
                }
                (None, _) => {
                    let request = random.random_range(0..2);
                    live = Some(Asked { request, seeds: 2 });
                    format!("run {} --seeds 2 --name {name}", REQUESTS[request])
                }
                (Some(_), "remove") => {
                    trash.extend(live.take());
                    format!("remove {name} --yes")
                }
                (Some(asked), "grow") => {
                    let seeds = MOST_SEEDS.min(asked.seeds + 1);
                    live = Some(Asked { seeds, ..asked });
                    format!("resume {name} --seeds {seeds}")
                }
                (Some(_), "kill") => {
                    scratch.signal_workers(&name, Signal::KILL);
                    format!("runs {name}")
                }
                (Some(_), verb) => format!("{verb} {name}"),
            };
            scratch.text(&command);
            story.push(command);
            std::thread::sleep(Duration::from_millis(random.random_range(0..120)));
        }
        // Every run that has had the name is finished in turn.
        while let Some(asked) =
            live.or_else(|| trash.pop().inspect(|_| drop(scratch.text(&format!("restore {name}")))))
        {
            scratch.text(&format!("resume {name} --seeds {MOST_SEEDS} --wait"));
            let scores = scratch.text(&format!("scores {name} --format csv"));
            assert!(scores == clean[asked.request], "{asked:?} after {story:#?}");
            std::fs::rename(
                scratch.path(format!("home/runs/{name}")),
                scratch.path(format!("{name}-{}", trash.len())),
            )
            .unwrap();
            live = None;
        }
    }
}

#[test]
fn a_removed_runs_worker_leaves_the_next_run_of_its_name_alone() {
    let scratch = Scratch::with_town();
    let run = "run --seeds 1 --windows 1 --arm gat-gru:epochs=100";
    scratch.text(&format!("{run},lr=0.5 --name x"));
    assert!(eventually(|| scratch.events("x").contains("loss")));
    assert_eq!(scratch.signal_workers("x", Signal::STOP), 1);
    scratch.text("remove x --yes");
    scratch.text(&format!("{run} --name x"));
    scratch.signal_workers("x", Signal::CONT);
    scratch.text("wait x");
    scratch.text(&format!("{run} --name clean --wait"));
    assert_eq!(scratch.results("x"), scratch.results("clean"));
    assert!(eventually(|| scratch.signal_workers("x", Signal::CONT) == 0));
}

#[test]
fn seeds_that_are_added_from_two_sides_are_all_there_and_wait_waits_for_them() {
    let scratch = Scratch::with_town();
    let run = "run --arm random --arm random:shuffle=yes --windows 3";
    scratch.text(&format!("{run} --seeds 8 --name clean --wait"));
    let start = |arguments: &str| {
        scratch.command(arguments).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap()
    };
    for name in (0..8).map(|number| format!("raced-{number}")) {
        scratch.text(&format!("{run} --seeds 1 --name {name} --wait"));
        let [mut three, mut eight] = [3, 8].map(|seeds| start(&format!("resume {name} --seeds {seeds}")));
        three.wait().unwrap();
        assert!(eight.wait().unwrap().success());
        scratch.text(&format!("wait {name}"));
        assert_eq!(
            scratch.text(&format!("scores {name} --format csv")),
            scratch.text("scores clean --format csv")
        );
    }

    scratch.text("run --arm gat-gru:epochs=150 --seeds 1 --windows 1 --workers 1 --name growing");
    let waiter = start("wait growing --format json");
    assert!(eventually(|| scratch.events("growing").matches("loss").count() > 5));
    assert_eq!(scratch.json("resume growing --seeds 3")["cells"], 3);
    let waited = waiter.wait_with_output().unwrap();
    assert!(
        waited.status.success() && String::from_utf8_lossy(&waited.stdout).contains(r#""cells_done": 3"#)
    );
    assert!(
        !scratch.path("home/runs/growing/attempts/0003.jsonl").exists(),
        "it kept to one worker a launch"
    );
}

#[test]
fn a_survivor_takes_over_the_cell_of_a_worker_that_is_killed_even_if_it_began_with_fewer_seeds() {
    let scratch = Scratch::with_town();
    scratch.text("run --arm gat-gru:epochs=150 --seeds 1 --windows 1 --workers 1 --name x");
    assert!(eventually(|| scratch.events("x").contains("loss")));
    scratch.text("resume x --seeds 2");
    let log = || scratch.read("home/runs/x/attempts/0002.jsonl");
    assert!(eventually(|| log().contains("begin")));
    let process = log().split("as process ").nth(1).unwrap().split('"').next().unwrap().parse().unwrap();
    kill_process(Pid::from_raw(process).unwrap(), Signal::KILL).unwrap();
    assert_eq!(scratch.json("wait x")["cells_done"], 2);
}

#[test]
fn an_open_workbench_follows_a_name_to_its_new_run_and_outlives_an_upgrade() {
    let scratch = Scratch::with_town();
    scratch.text("run --arm count --arm random --seeds 2 --windows 2 --name x --wait");
    let install = || {
        std::fs::hard_link(PROGRAM, scratch.path("new"))
            .or_else(|_| std::fs::copy(PROGRAM, scratch.path("new")).map(drop))
            .unwrap();
        let _ = std::fs::remove_file(scratch.path("installed"));
        std::fs::rename(scratch.path("new"), scratch.path("installed")).unwrap();
    };
    install();
    let mut terminal = Terminal::running(&scratch, &[scratch.path("installed").to_str().unwrap()], 100);
    terminal.type_until("", "Datasets");
    terminal.type_until("3", "random");
    install();
    scratch.text("remove x --yes");
    scratch.text("run --arm eb --arm sage:epochs=1 --seeds 2 --windows 2 --name x --wait");
    terminal.type_until("", "sage:epochs=1");
    terminal.type_until("a\x153\r", "cells 8/8");
    assert_eq!(scratch.json("runs x")["arms"], serde_json::json!(["eb", "sage:epochs=1"]));
}
