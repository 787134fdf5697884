//! A scratch workspace, and the program run inside it.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_roadrisk");

/// Dropping it deletes the runs, which stops their workers.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With a small simulated town imported as `town`.
    pub fn with_town() -> Self {
        let scratch = Self::new();
        scratch.text("simulate town --links 300 --years 5");
        scratch.text("import town --roads town/roads.geojson --crashes town/crashes.csv");
        scratch
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// No GPU is visible, so the tests mean the same on every machine.
    pub fn environment(&self) -> [(&'static str, PathBuf); 2] {
        [("ROADRISK_HOME", self.path("home")), ("CUDA_VISIBLE_DEVICES", PathBuf::new())]
    }

    pub fn output(&self, arguments: &str) -> Output {
        let mut command = Command::new(PROGRAM);
        command
            .args(shell_words::split(arguments).unwrap())
            .envs(self.environment())
            .current_dir(&self.0)
            .output()
            .unwrap()
    }

    #[track_caller]
    pub fn text(&self, arguments: &str) -> String {
        let output = self.output(arguments);
        assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.text(&format!("{arguments} --format json"))).unwrap()
    }

    /// The command fails with a message that has `expected` in it, and changes no file.
    #[track_caller]
    pub fn refuses(&self, arguments: &str, expected: &str) {
        let before = files_under(self.0.path());
        let output = self.output(arguments);
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            matches!(output.status.code(), Some(1 | 2)) && output.stdout.is_empty(),
            "{arguments}: {output:?}"
        );
        assert!(message.starts_with("error: ") && message.contains(expected), "{arguments}: {message}");
        assert_eq!(files_under(self.0.path()), before, "{arguments}");
    }
}

pub fn files_under(path: &Path) -> Vec<PathBuf> {
    let mut files: Vec<_> =
        path.read_dir().into_iter().flatten().flat_map(|entry| files_under(&entry.unwrap().path())).collect();
    files.push(path.to_owned());
    files.sort();
    files
}

/// The limit only keeps a broken test from hanging.
pub fn eventually(mut condition: impl FnMut() -> bool) -> bool {
    let started = Instant::now();
    while started.elapsed() < Duration::from_secs(120) {
        if condition() {
            return true;
        }
        std::thread::sleep(Duration::from_millis(30));
    }
    false
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is not a number"))
}
