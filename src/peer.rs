//! Running the scripts in `tests/peers` from tests.

use std::process::Command;

use serde_json::Value;

/// The script fails unless its library agrees with the cases.
pub fn assert_agrees(script: &str, cases: Value) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, cases.to_string()).unwrap();
    let python = std::env::var("ROADRISK_PEER_PYTHON").expect("ROADRISK_PEER_PYTHON is set");
    let script = format!("{}/tests/peers/{script}", env!("CARGO_MANIFEST_DIR"));
    assert!(Command::new(python).arg(script).arg(file.path()).status().unwrap().success());
}
