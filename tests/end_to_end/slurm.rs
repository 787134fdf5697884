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
    scratch.refuses("run --slurm --gpus 1", "sbatch refused");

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
    assert!(eventually(|| slurm("squeue --noheader").is_empty()));
}
