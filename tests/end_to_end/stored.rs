//! Workspaces stored by each format version still open, and their runs can be taken up.

use std::path::Path;

use crate::damage::change_two_bytes;
use crate::harness::{Scratch, eventually, files_under, number};

fn copy_of(version: &str) -> Scratch {
    let (scratch, stored) =
        (Scratch::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored").join(version));
    for path in files_under(&stored).iter().filter(|path| path.is_file()) {
        let target = scratch.path("home").join(path.strip_prefix(&stored).unwrap());
        std::fs::create_dir_all(target.parent().unwrap()).unwrap();
        std::fs::copy(path, target).unwrap();
    }
    scratch
}

#[test]
fn each_format_opens_whole() {
    for version in ["format-1", "format-2"] {
        assert_opens_whole(&copy_of(version));
    }
}

fn assert_opens_whole(scratch: &Scratch) {
    assert_eq!(scratch.json("datasets town")["links"], 60);
    assert_eq!(scratch.json("runs first")["state"], "done");
    assert!(scratch.text("logs first").contains("gat-gru:epochs=3 on town"));
    let stored = scratch.json("compare first --against count");
    assert!(stored[0]["pairs"] == 2 && number(&stored[0]["step"]) > 0.0);

    std::fs::remove_file(scratch.path("home/runs/first/cells/0.json")).unwrap();
    scratch.text("resume first --wait");
    assert_eq!(scratch.json("compare first --against count"), stored);
}

#[test]
fn an_unfinished_run_of_format_1_resumes_from_its_checkpoint_and_says_who_made_its_cells() {
    let scratch = copy_of("format-1");
    assert_eq!(scratch.json("runs unfinished")["state"], "interrupted");
    // The outside model's, whose file the spec knows by a path that has gone.
    std::fs::remove_file(scratch.path("home/runs/unfinished/cells/1.json")).unwrap();
    assert!(scratch.remarks("resume unfinished --seeds 2 --wait").contains("begun by roadrisk 0.1.0"));
    assert!(eventually(|| scratch.text("logs unfinished").contains("from a checkpoint")));
    let run = scratch.json("runs unfinished");
    assert_eq!(run["versions"], serde_json::json!(["0.1.0", env!("CARGO_PKG_VERSION")]));
    assert!(scratch.text("compare unfinished --against count").contains("3 cells by 0.1.0"));

    let network = run["arms"][2].as_str().unwrap();
    scratch.text(&format!("run --arm count --arm {network} --seeds 2 --windows 2 --name clean --wait"));
    let compared =
        |run: &str| scratch.json(&format!("compare {run} --against count --arm {network} --metric auroc"));
    assert!(
        (number(&compared("unfinished")[0]["mean"]) - number(&compared("clean")[0]["mean"])).abs() < 1e-3
    );
}

#[test]
fn changed_data_of_format_1_is_never_ranked() {
    let scratch = copy_of("format-1");
    let ranking = scratch.text("rank town --format csv");
    let path = scratch.path("home/data/4d90e7bc9485be2220c2/crashes.parquet");
    for at in (0..path.metadata().unwrap().len() as usize - 2).step_by(211) {
        change_two_bytes(&path, at);
        let output = scratch.output("rank town --format csv");
        let is_refused =
            output.status.code() == Some(1) && String::from_utf8_lossy(&output.stderr).contains("is damaged");
        assert!(is_refused || output.stdout == ranking.as_bytes(), "{at}: {output:?}");
        change_two_bytes(&path, at);
    }
}

#[test]
fn a_newer_format_is_refused() {
    let scratch = copy_of("format-1");
    scratch.write("home/runs/first/spec.json", r#"{"format":999}"#);
    scratch.refuses("runs first", "from a newer roadrisk");
    scratch.refuses("resume first", "from a newer roadrisk");
}
