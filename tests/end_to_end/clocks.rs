//! Workers are judged alive or dead whatever the clocks say.

use std::fs::File;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

use rustix::process::Signal;

use crate::harness::{Scratch, eventually, files_under};

const HOUR: Duration = Duration::from_secs(3600);

fn set_time(path: &Path, time: SystemTime) {
    File::open(path).unwrap().set_modified(time).unwrap();
}

/// A run whose only worker was killed with a cell in hand.
fn killed_run(epochs: usize) -> Scratch {
    let scratch = Scratch::with_town();
    scratch.text(&format!("run --arm gat-gru:epochs={epochs} --seeds 1 --windows 1 --name first"));
    assert!(eventually(|| scratch.events("first").contains("loss")));
    assert_eq!(scratch.signal_workers("first", Signal::KILL), 1);
    scratch
}

#[test]
fn a_dead_worker_whose_files_are_dated_ahead_holds_up_nothing() {
    let scratch = killed_run(200);
    for path in files_under(&scratch.path("home")).iter().filter(|path| path.is_file()) {
        set_time(path, SystemTime::now() + HOUR);
    }
    assert_eq!(scratch.json("runs first")["state"], "interrupted");
    scratch.text("resume first --wait");
}

#[test]
fn a_worker_on_another_host_lives_while_it_beats_whatever_its_clock() {
    let scratch = killed_run(100_000);
    let heartbeat = "home/runs/first/attempts/0001.alive";
    scratch.write(heartbeat, "working on another-host\n0123456789abcdef-1-1\n");
    for start in [SystemTime::now() - HOUR, SystemTime::now() + HOUR] {
        let is_beating = AtomicBool::new(true);
        let (state, resumed) = std::thread::scope(|scope| {
            scope.spawn(|| {
                for beat in (0..).take_while(|_| is_beating.load(Relaxed)) {
                    set_time(&scratch.path(heartbeat), start + Duration::from_millis(100 * beat));
                    std::thread::sleep(Duration::from_millis(100));
                }
            });
            let outputs = (scratch.output("runs first --format csv"), scratch.output("resume first"));
            is_beating.store(false, Relaxed);
            outputs
        });
        assert!(String::from_utf8_lossy(&state.stdout).contains("first,running"), "{state:?}");
        assert!(resumed.status.success() && !scratch.path("home/runs/first/attempts/0002.jsonl").exists());
        assert_eq!(scratch.json("runs first")["state"], "silent");
    }
    set_time(&scratch.path(heartbeat), SystemTime::now());
    assert_eq!(scratch.json("runs first")["state"], "silent");
}
