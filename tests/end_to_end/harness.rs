//! A scratch workspace, and the program run inside it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use sysinfo::{ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};
use tempfile::TempDir;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_roadrisk");

/// Dropping it deletes the runs, which stops their workers.
pub struct Scratch {
    folder: Arc<TempDir>,
    /// The words that come before the program in each command.
    wrapper: Vec<String>,
}

impl Scratch {
    pub fn new() -> Self {
        Self { folder: Arc::new(tempfile::tempdir().unwrap()), wrapper: Vec::new() }
    }

    /// The same workspace, with the program run through `wrapper`, such as `env NAME=value`.
    pub fn under(&self, wrapper: &str) -> Self {
        Self {
            folder: self.folder.clone(),
            wrapper: [self.wrapper.clone(), shell_words::split(wrapper).unwrap()].concat(),
        }
    }

    /// With a small simulated town imported as `town`.
    pub fn with_town() -> Self {
        Self::with_town_of(300)
    }

    pub fn with_town_of(links: usize) -> Self {
        let scratch = Self::new();
        scratch.text(&format!("simulate town --links {links} --years 5"));
        scratch.text("import town --roads town/roads.geojson --crashes town/crashes.csv");
        scratch
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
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

    /// The program, after its wrapper.
    pub fn program(&self) -> Vec<&str> {
        self.wrapper.iter().map(String::as_str).chain([PROGRAM]).collect()
    }

    pub fn command(&self, arguments: &str) -> Command {
        let program = self.program();
        let mut command = Command::new(program[0]);
        command.args(&program[1..]).args(shell_words::split(arguments).unwrap());
        command.envs(self.environment()).current_dir(&*self.folder);
        command
    }

    pub fn output(&self, arguments: &str) -> Output {
        self.command(arguments).output().unwrap()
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

    /// Each finished cell's file.
    pub fn results(&self, run: &str) -> Vec<String> {
        let files = files_under(&self.path(format!("home/runs/{run}/cells"))).into_iter();
        files
            .filter(|path| path.extension().is_some_and(|end| end == "json"))
            .map(|path| std::fs::read_to_string(path).unwrap())
            .collect()
    }

    /// Signals this workspace's workers on the run, and returns how many there were. A killed one is gone on return.
    pub fn signal_workers(&self, run: &str, signal: Signal) -> usize {
        let home = OsString::from(format!("ROADRISK_HOME={}", self.path("home").display()));
        let (mut system, facts) = (
            System::new(),
            ProcessRefreshKind::nothing()
                .without_tasks()
                .with_cmd(UpdateKind::Always)
                .with_environ(UpdateKind::Always),
        );
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, facts);
        let is_ours = |process: &&sysinfo::Process| {
            process.environ().contains(&home)
                && process.cmd().get(1..3).is_some_and(|words| words == ["worker", run])
        };
        let ids: Vec<sysinfo::Pid> =
            system.processes().values().filter(is_ours).map(sysinfo::Process::pid).collect();
        let hit = ids
            .iter()
            .filter(|id| kill_process(Pid::from_raw(id.as_u32() as i32).unwrap(), signal).is_ok())
            .count();
        while signal == Signal::KILL
            && ids.iter().any(|&id| {
                system.process(id).is_some_and(|process| process.status() != ProcessStatus::Zombie)
            })
        {
            system.refresh_processes_specifics(
                ProcessesToUpdate::Some(&ids),
                true,
                ProcessRefreshKind::nothing(),
            );
        }
        hit
    }

    /// The command fails, and this is what it said.
    #[track_caller]
    pub fn failure(&self, arguments: &str) -> String {
        let output = self.output(arguments);
        assert_eq!(output.status.code(), Some(1), "{arguments}: {output:?}");
        String::from_utf8(output.stderr).unwrap()
    }

    /// The command succeeds, and this is what it said on standard error.
    #[track_caller]
    pub fn remarks(&self, arguments: &str) -> String {
        let output = self.output(arguments);
        assert!(output.status.success(), "{arguments}: {output:?}");
        String::from_utf8(output.stderr).unwrap()
    }

    /// Every worker's log of a run, as it is stored.
    pub fn events(&self, run: &str) -> String {
        let files = files_under(&self.path(format!("home/runs/{run}/attempts"))).into_iter();
        let logs = files.filter(|path| path.extension().is_some_and(|end| end == "jsonl"));
        logs.map(|path| std::fs::read_to_string(path).unwrap()).collect()
    }

    pub fn has_workers(&self, run: &str) -> bool {
        let files = files_under(&self.path(format!("home/runs/{run}/attempts")));
        files.iter().any(|path| path.extension().is_some_and(|end| end == "alive"))
    }

    /// The command fails with a message that has `expected` in it, and changes no file.
    #[track_caller]
    pub fn refuses(&self, arguments: &str, expected: &str) {
        let before = files_under(self.folder.path());
        let output = self.output(arguments);
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            matches!(output.status.code(), Some(1 | 2)) && output.stdout.is_empty(),
            "{arguments}: {output:?}"
        );
        assert!(message.starts_with("error: ") && message.contains(expected), "{arguments}: {message}");
        assert_eq!(files_under(self.folder.path()), before, "{arguments}");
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

/// A quoted path in the folder of real data.
pub fn data(name: &str) -> String {
    let folder = std::env::var("ROADRISK_TEST_DATA").expect("ROADRISK_TEST_DATA is set");
    shell_words::quote(&std::path::absolute(folder).unwrap().join(name).to_string_lossy()).into_owned()
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is not a number"))
}
