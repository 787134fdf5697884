//! Runs on a real Slurm, which `scripts/with-slurm` starts.

use std::path::PathBuf;
use std::process::Command;

use crate::harness::{Scratch, eventually, files_under};

fn slurm(command: &str) -> String {
    let output = Command::new("sh").args(["-c", command]).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

#[test]
#[ignore = "needs scripts/with-slurm"]
fn an_array_survives_a_requeue_and_its_time_limit() {
    let scratch = Scratch::with_town();
    scratch.refuses("run --slurm --partition absent", "nvalid partition");
    scratch.refuses("run --slurm --gpus 9", "sbatch refused");

    let arms = "--arm count --arm gat-gru:epochs=300 --seeds 2 --windows 2";
    scratch.text(&format!("run {arms} --name requeued --slurm --partition short --time 10 --workers 2"));
    assert_eq!(
        slurm("squeue --noheader --array --name roadrisk-requeued --format '%P %l'"),
        "short 10:00\nshort 10:00"
    );
    let has_loss = |log: &PathBuf| std::fs::read_to_string(log).is_ok_and(|text| text.contains("loss"));
    assert!(eventually(|| files_under(&scratch.path("home/runs/requeued/attempts")).iter().any(has_loss)));
    slurm("scontrol requeue $(squeue --noheader --name roadrisk-requeued --format %F | head -n 1)");
    assert!(eventually(|| scratch.json("runs requeued")["state"] == "queued"));
    scratch.text("wait requeued");
    assert!(scratch.text("logs requeued").contains("from a checkpoint"));
    scratch.text(&format!("run {arms} --name here --wait"));
    assert_eq!(scratch.results("requeued"), scratch.results("here"));

    scratch.text(
        "run --arm gat-gru:epochs=100000,hidden=64 --seeds 1 --windows 1 --name limited --slurm --time 1",
    );
    assert!(eventually(|| scratch.text("logs limited").contains("stopped by signal")));
    assert!(eventually(|| scratch.text("logs limited").matches("started on cpu").count() > 1));
    assert!(scratch.path("home/runs/limited/checkpoints/0.0").exists());
    assert_eq!(scratch.json("cancel limited")["state"], "cancelled");
    assert!(eventually(|| slurm("squeue --noheader --name roadrisk-limited").is_empty()));
}

#[test]
#[cfg(feature = "cuda")]
#[ignore = "needs scripts/with-slurm and the stand-in GPU"]
fn a_task_trains_on_the_gpus_that_it_is_given_and_the_run_moves_both_ways() {
    let scratch = crate::gpu::server(&Scratch::with_town_of(60), "CARDS=2");
    let arms = "--arm count --arm gat-gru:epochs=2 --windows 1";
    scratch.text(&format!("run {arms} --seeds 2 --name moved --slurm --sbatch=-G2 --sbatch=--hold"));
    let asked = slurm("squeue --noheader --array --name roadrisk-moved --Format MinCpus,tres-per-job");
    assert_eq!(asked.split_whitespace().collect::<Vec<_>>(), ["4", "gres:gpu:2"]);
    scratch.text("resume moved --local --wait");
    assert!(eventually(|| slurm("squeue --noheader --name roadrisk-moved").is_empty()));

    scratch.text("resume moved --seeds 4 --slurm");
    slurm("scontrol release $(squeue --noheader --name roadrisk-moved --format %F)");
    scratch.text("wait moved");
    assert_eq!(scratch.text("logs moved").matches("started on cuda:1").count(), 2);
    scratch.text(&format!("run {arms} --seeds 4 --name here --wait"));
    assert_eq!(scratch.text("scores moved --format csv"), scratch.text("scores here --format csv"));
}
