//! Runs that are killed, starved of space, queued, grown and removed.

use std::process::Command;
use std::time::Duration;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rustix::process::Signal;

use crate::harness::{PROGRAM, Scratch, eventually, files_under};

#[test]
fn a_hundred_kills_and_resumes_end_in_the_same_bits() {
    let (scratch, mut random) = (Scratch::with_town(), ChaCha8Rng::seed_from_u64(1));
    let arms = "--arm count --arm gat-gru:epochs=2 --arm sage:epochs=5 --seeds 50 --windows 3";
    scratch.text(&format!("run {arms} --name whole --wait"));
    let mut kills = 0;
    for run in (1..).map(|number| format!("killed-{number}")) {
        scratch.text(&format!("run {arms} --name {run}"));
        while kills < 100 && scratch.json(&format!("runs {run}"))["state"] != "done" {
            std::thread::sleep(Duration::from_millis(random.random_range(0..60)));
            kills += usize::from(scratch.signal_workers(&run, Signal::KILL) > 0);
            scratch.text(&format!("resume {run}"));
        }
        scratch.text(&format!("resume {run} --wait"));
        assert_eq!(scratch.results(&run), scratch.results("whole"));
        if kills == 100 {
            break;
        }
    }
}

#[test]
fn a_fit_resumed_from_its_checkpoint_gives_the_same_bits() {
    let scratch = Scratch::with_town();
    let arms = "--arm sage:epochs=20+stzitd:epochs=150,hidden=16,head-size=5 --seeds 1 --windows 1";
    scratch.text(&format!("run {arms} --name broken"));
    assert!(eventually(|| scratch
        .read("home/runs/broken/attempts/0001.jsonl")
        .matches(r#"{"loss":["#)
        .count()
        > 25));
    scratch.signal_workers("broken", Signal::TERM);
    assert!(eventually(|| scratch.json("runs broken")["state"] == "interrupted"));
    assert_eq!(
        files_under(&scratch.path("home/runs/broken/checkpoints")).len(),
        3,
        "one for each network, and the folder"
    );

    scratch.text("resume broken --wait");
    scratch.text(&format!("run {arms} --name whole --wait"));
    assert_eq!(scratch.results("broken"), scratch.results("whole"));
    assert!(eventually(|| scratch.text("logs broken").contains("from a checkpoint")));
    assert_eq!(scratch.read("home/runs/broken/attempts/0002.jsonl").matches(r#"{"loss":["#).count(), 170);
}

#[test]
fn a_resume_straight_after_a_kill_restarts_the_run_and_one_of_a_live_run_does_nothing() {
    let scratch = Scratch::with_town();
    scratch.text("run --arm gat-gru:epochs=100000 --seeds 1 --windows 1 --name long");
    assert!(eventually(|| scratch.read("home/runs/long/attempts/0001.jsonl").contains("loss")));
    scratch.text("resume long");
    assert_eq!(scratch.signal_workers("long", Signal::KILL), 1);
    scratch.text("resume long");
    assert!(eventually(|| scratch.read("home/runs/long/attempts/0002.jsonl").contains("loss")));
}

#[test]
fn writes_that_fail_part_way_lose_no_finished_cell() {
    let scratch = Scratch::with_town();
    let arms = "--arm count --arm gat-gru:epochs=30 --windows 3";
    scratch.text(&format!("run {arms} --seeds 1 --name full --wait"));
    let before = scratch.results("full");
    // Every write stops at 512 bytes, which tears the logs and leaves no room for a result.
    scratch.text("resume full --seeds 2");
    scratch.signal_workers("full", Signal::KILL);
    let script = format!("trap '' XFSZ; ulimit -f 1; exec {PROGRAM} resume full --wait");
    let output = Command::new("sh").args(["-c", &script]).envs(scratch.environment()).output().unwrap();
    assert!(!output.status.success() && scratch.json("runs full")["state"] == "failed", "{output:?}");
    assert!(before.iter().all(|result| scratch.results("full").contains(result)));

    scratch.text("resume full --wait");
    scratch.text(&format!("run {arms} --seeds 2 --name whole --wait"));
    assert_eq!(scratch.text("scores full --format csv"), scratch.text("scores whole --format csv"));
    assert_eq!(scratch.text("logs full").matches("seed 42").count(), 3, "no finished cell was fitted again");
}

#[test]
fn a_second_run_waits_for_the_cores() {
    let (scratch, cores) = (Scratch::with_town(), std::thread::available_parallelism().unwrap());
    scratch.text(&format!("run --arm gat-gru:epochs=100000 --seeds {cores} --windows 1 --name first"));
    assert!(eventually(|| files_under(&scratch.path("home/runs/first/claims")).len() > cores.get()));
    scratch.text("run --arm count --arm gat-gru:epochs=2 --seeds 1 --windows 1 --name second");
    assert!(eventually(
        || scratch.json("runs second")["cells_done"] == 1 && scratch.json("runs second")["state"] == "queued"
    ));
    scratch.text("cancel first");
    scratch.text("wait second");
}

#[test]
fn removal_asks_first_and_can_be_undone() {
    let scratch = Scratch::with_town();
    scratch.text("run --arm count --arm eb --name first --wait");
    let scores = scratch.text("scores first --format csv");
    assert!(!scratch.output("remove first").status.success() && scratch.path("home/runs/first").exists());
    scratch.text("remove first --yes");
    scratch.text("remove town --dataset --yes");
    assert!(
        scratch.json("runs").as_array().unwrap().is_empty()
            && scratch.json("datasets").as_array().unwrap().is_empty()
    );
    scratch.text("restore first");
    scratch.text("restore town --dataset");
    assert_eq!(scratch.text("scores first --format csv"), scores);
    assert_eq!(scratch.json("datasets town")["links"], 300);
}
