//! What is asked of Slurm, with scripts in place of its commands.

use std::os::unix::fs::PermissionsExt;
use std::process::Child;

use rustix::process::{Pid, Signal, kill_process};

use crate::harness::{Scratch, eventually};

/// Each call is logged. Files in the working folder say what the cluster is like.
const SCHEDULER: &str = r#"#!/bin/bash
program=$(basename "$0")
[[ $* == *--test-only* ]] || echo "$program $* ${SQUEUE_STATES-}" >>calls
case $program in
  sbatch)
    [[ -f refused && $* =~ $(<refused) ]] && { echo "no such node" >&2; exit 1; }
    [[ $* == *--test-only* ]] || { echo "77;far"; touch listed; } ;;
  squeue) echo "CLUSTER: far"; [ ! -f listed ] || echo "77_[1]" ;;
  scancel) rm listed ;;
  sacct) cat accounts ;;
esac
"#;
const FIT: &str = "--arm gat-gru:epochs=3 --seeds 2 --windows 2";

fn cluster() -> Scratch {
    let scratch = Scratch::with_town();
    std::fs::create_dir(scratch.path("bin")).unwrap();
    for program in ["sbatch", "squeue", "scancel", "sacct", "scontrol"] {
        scratch.write(&format!("bin/{program}"), SCHEDULER);
        std::fs::set_permissions(scratch.path("bin").join(program), PermissionsExt::from_mode(0o755))
            .unwrap();
    }
    let path = format!("PATH={}:{}", scratch.path("bin").display(), std::env::var("PATH").unwrap());
    scratch.under(&shell_words::join(["env", &path]))
}

fn calls(scratch: &Scratch, program: &str) -> Vec<String> {
    scratch.read("calls").lines().filter(|call| call.starts_with(program)).map(str::to_owned).collect()
}

#[track_caller]
fn assert_submitted(scratch: &Scratch, present: &str, absent: &str) {
    let call = calls(scratch, "sbatch").pop().unwrap();
    let words: Vec<&str> = call.split(' ').collect();
    assert!(present.split_whitespace().all(|option| words.contains(&option)), "{call}");
    assert!(absent.split_whitespace().all(|option| !call.contains(option)), "{call}");
}

fn end_job(scratch: &Scratch) {
    std::fs::remove_file(scratch.path("listed")).unwrap();
}

#[test]
fn a_request_for_a_gpu_gets_one_however_it_is_made() {
    let scratch = cluster();
    for (variable, options, asked) in [
        ("", "--gpus 1", "--gres=gpu:1"),
        ("", "--sbatch=-G1", "--gpus=1"),
        ("", "--sbatch=--gres=tmp:10G --gpus 1", "--gres=gpu:1,tmp:10G"),
        ("", "--sbatch=--tres-per-task=gres/gpu=1", "--tres-per-task=gres/gpu=1"),
        ("", "--device cuda", "--gres=gpu:1"),
        ("SBATCH_GRES=gpu:a100:1", "", "--gres=gpu:a100:1"),
        ("SBATCH_GPUS=1", "", "--gpus=1"),
    ] {
        let run = scratch.under(&format!("env {variable}")).json(&format!("run {FIT} --slurm {options}"));
        assert_eq!(run["device"], "cuda", "{variable}{options}");
        assert_submitted(&scratch, asked, "");
    }
    assert_eq!(scratch.json(&format!("run {FIT} --slurm"))["device"], "cpu");
    assert!(
        scratch.remarks("run --arm count --slurm --gpus 1").contains("nothing in this run trains on one")
    );
    scratch.refuses("run --slurm --device cuda:0,2", "Slurm chooses the cards");
}

#[test]
fn tasks_ask_for_what_they_need_and_are_no_more_than_the_work() {
    let scratch = cluster();
    scratch.text("run --slurm --gpus 1");
    assert_submitted(&scratch, "--array=1-1 --cpus-per-task=5", "");
    scratch.text("run --arm gat-gru:epochs=100000 --slurm");
    assert_submitted(&scratch, "--array=1-8 --cpus-per-task=1", "");
    let megabytes =
        |call: &str| call.split_once("--mem=").unwrap().1.split_once('M').unwrap().0.parse::<u64>().unwrap();
    let asked: Vec<u64> = calls(&scratch, "sbatch").iter().map(|call| megabytes(call)).collect();
    assert!((2000..4000).contains(&asked[0]) && (100..300).contains(&asked[1]), "{asked:?}");
    scratch
        .text(&format!("run --arm count {FIT} --slurm --workers 50 --sbatch=-c16 --sbatch=--mem-per-cpu=1G"));
    assert_submitted(&scratch, "--array=1-4 --cpus-per-task=16", "--mem=");

    // A cluster that does not account for memory, and then one whose nodes are too small.
    scratch.write("refused", "--mem");
    scratch.text(&format!("run {FIT} --slurm"));
    assert_submitted(&scratch, "--cpus-per-task=1", "--mem");
    scratch.write("refused", "--mem=[0-9]{3}");
    scratch.refuses(&format!("run {FIT} --slurm"), "MB of memory, and Slurm gives none so much");
}

#[test]
fn a_resume_keeps_the_other_options_and_can_move_the_run() {
    let scratch = cluster();
    let submit = format!("run {FIT} --name first --slurm --partition gpu --gpus 1 --time 10 --workers 2");
    scratch.under("env SBATCH_ACCOUNT=roads").text(&submit);
    scratch.text("resume first");
    assert_eq!(calls(&scratch, "sbatch").len(), 1, "a pending job is not submitted again");
    end_job(&scratch);
    scratch.text("resume first --slurm --time 4:00:00");
    assert_submitted(
        &scratch,
        "--partition=gpu --gres=gpu:1 --time=4:00:00 --account=roads --array=1-2",
        "--time=10",
    );

    assert!(scratch.failure("resume first --local").contains("cannot train on CUDA"));
    assert!(scratch.path("listed").exists(), "a move that is refused leaves the job alone");
    scratch.text("resume first --local --device cpu --wait");
    assert_eq!(calls(&scratch, "scancel"), ["scancel --clusters=far 77 "]);
    scratch.text("resume first --seeds 3 --wait");
    assert_eq!(calls(&scratch, "sbatch").len(), 2, "it stays on this host");

    let remarks = scratch.remarks("resume first --seeds 4 --slurm --gpus 2");
    assert!(remarks.contains("the fits that are done were on cpu"), "{remarks}");
    assert_submitted(&scratch, "--partition=gpu --gres=gpu:2 --time=4:00:00 --array=1-1", "");
    assert_eq!(scratch.json("runs first")["device"], "cuda");
}

#[test]
fn the_scheduler_is_asked_about_the_right_job_and_not_again_once_it_has_ended() {
    let scratch = cluster().under("env SQUEUE_STATES=RUNNING");
    assert_eq!(scratch.json(&format!("run {FIT} --name first --slurm"))["state"], "queued");
    assert_eq!(calls(&scratch, "squeue"), ["squeue --clusters=far --all --noheader --format=%i --jobs 77 "]);
    end_job(&scratch);
    scratch.write("accounts", "FAILED\nOUT_OF_MEMORY\n");
    assert!(scratch.failure("wait first").contains("Slurm job 77 ran out of memory"));
    assert!(
        scratch.text("runs first").contains("ran out of memory")
            && scratch.text("runs").contains("interrupted")
    );
    assert_eq!([calls(&scratch, "squeue").len(), calls(&scratch, "sacct").len()], [2, 1]);
}

/// Once its worker has begun a cell.
fn task_at_work(scratch: &Scratch, restarts: usize) -> Child {
    let begun = scratch.events("long").matches("loss").count();
    let variables = format!("env SLURM_ARRAY_JOB_ID=77 SLURM_ARRAY_TASK_ID=1 SLURM_RESTART_COUNT={restarts}");
    let task = scratch.under(&variables).command("slurm-task long").spawn().unwrap();
    assert!(eventually(|| scratch.events("long").matches("loss").count() > begun));
    task
}

#[test]
fn a_time_limit_requeues_a_cell_that_cannot_stop_but_not_for_ever() {
    let scratch = cluster();
    scratch.text("run --arm gat-gru:epochs=100000 --seeds 1 --windows 1 --name long --slurm");
    for (restarts, is_requeued) in [(0, true), (2, false)] {
        let mut task = task_at_work(&scratch, restarts);
        assert_eq!(scratch.signal_workers("long", Signal::STOP), 1);
        for signal in [Signal::USR1, Signal::TERM] {
            kill_process(Pid::from_child(&task), signal).unwrap();
        }
        assert_eq!(task.wait().unwrap().success(), is_requeued);
        assert_eq!(calls(&scratch, "scontrol"), ["scontrol requeue 77_1 "]);
    }
    end_job(&scratch);
    assert!(scratch.failure("wait long").contains("time limit passes before any work is saved"));
}

#[test]
fn a_task_says_when_its_worker_was_killed() {
    let scratch = cluster();
    scratch.text("run --arm gat-gru:epochs=100000 --seeds 1 --windows 1 --name long --slurm");
    let mut task = task_at_work(&scratch, 0);
    scratch.signal_workers("long", Signal::KILL);
    assert!(!task.wait().unwrap().success());
    end_job(&scratch);
    let message = scratch.failure("wait long");
    assert!(message.contains("is failed") && message.contains("killed by signal 9"), "{message}");
}
