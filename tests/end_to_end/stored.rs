//! Workspaces stored by each format version still open, and their runs can be taken up.

use std::path::Path;

use crate::harness::{Scratch, files_under, number};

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
fn format_1_opens_whole() {
    let scratch = copy_of("format-1");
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
fn a_newer_format_is_refused() {
    let scratch = copy_of("format-1");
    scratch.write("home/runs/first/spec.json", r#"{"format":999}"#);
    scratch.refuses("runs first", "from a newer roadrisk");
}
