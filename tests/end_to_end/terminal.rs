//! The workbench in a real pseudo-terminal.

use std::io::{Read, Write};
use std::sync::{Arc, Mutex};

use portable_pty::{Child, CommandBuilder, PtySize, native_pty_system};

use crate::harness::{PROGRAM, Scratch, eventually};

pub struct Terminal {
    child: Box<dyn Child + Send + Sync>,
    keys: Box<dyn Write + Send>,
    screen: Arc<Mutex<vt100::Parser>>,
    bytes: Arc<Mutex<Vec<u8>>>,
}

fn command(scratch: &Scratch, words: &[&str]) -> CommandBuilder {
    let mut command = CommandBuilder::from_argv(words.iter().map(Into::into).collect());
    command.env("LC_ALL", "C.UTF-8");
    scratch.environment().iter().for_each(|(name, value)| command.env(name, value));
    command.cwd(scratch.path(""));
    command
}

impl Terminal {
    pub fn open(scratch: &Scratch, columns: u16) -> Self {
        Self::running(scratch, &scratch.program(), columns)
    }

    pub fn running(scratch: &Scratch, words: &[&str], columns: u16) -> Self {
        let pair = native_pty_system().openpty(PtySize { cols: columns, ..PtySize::default() }).unwrap();
        let child = pair.slave.spawn_command(command(scratch, words)).unwrap();
        let (screen, mut output) = (
            Arc::new(Mutex::new(vt100::Parser::new(24, columns, 0))),
            pair.master.try_clone_reader().unwrap(),
        );
        let parser = screen.clone();
        let all = Arc::<Mutex<Vec<u8>>>::default();
        let kept = all.clone();
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(count @ 1..) = output.read(&mut bytes) {
                parser.lock().unwrap().process(&bytes[..count]);
                kept.lock().unwrap().extend(&bytes[..count]);
            }
        });
        Self { child, keys: pair.master.take_writer().unwrap(), screen, bytes: all }
    }

    #[track_caller]
    pub fn type_until(&mut self, keys: &str, expected: &str) {
        self.keys.write_all(keys.as_bytes()).unwrap();
        let contents = || self.screen.lock().unwrap().screen().contents();
        assert!(eventually(|| contents().contains(expected)), "no `{expected}` in\n{}", contents());
    }
}

#[test]
fn from_import_to_comparison() {
    let scratch = Scratch::new();
    scratch.text("simulate town --links 200 --years 4");
    let mut terminal = Terminal::open(&scratch, 80);
    terminal.type_until("", "No datasets yet");
    terminal.type_until("i\rborough\r\rtown/roads.geojson\r\rtown/absent.csv\rs", "No such file");
    terminal.type_until("k\r\x15\rkotow\rcrash\rs", "imported borough");
    terminal.type_until("\rjj\rcount gat-gru:epochs=5\r\r2\r\r3\r", "9 cells on cpu");
    terminal.type_until("s", "cells 9/9");
    terminal.type_until("vv", "Train loss · gat-gru");
    terminal.type_until("\r", "one crash moves the mean by");
    terminal.type_until("6", "seed 42");
    terminal.type_until("5", "Chosen beforehand");
    terminal.type_until("q", "");
    assert!(terminal.child.wait().unwrap().success());
    assert!(eventually(|| !terminal.screen.lock().unwrap().screen().alternate_screen()));
}

#[test]
fn a_run_outlives_its_terminal_and_the_viewer_does_not() {
    let scratch = Scratch::with_town();
    let pair = native_pty_system().openpty(PtySize::default()).unwrap();
    // With the hang-up signal ignored, as under nohup, the viewer has to notice for itself.
    let script =
        format!("{PROGRAM} run --arm gat-gru:epochs=100000 --name long; trap '' HUP; exec {PROGRAM}");
    let mut child = pair.slave.spawn_command(command(&scratch, &["sh", "-c", &script])).unwrap();
    let (mut output, mut seen, mut bytes) =
        (pair.master.try_clone_reader().unwrap(), String::new(), [0; 4096]);
    while !seen.contains("cells") {
        let count = output.read(&mut bytes).unwrap();
        seen += &String::from_utf8_lossy(&bytes[..count]);
    }
    drop((output, pair));
    assert!(eventually(|| child.try_wait().unwrap().is_some()));
    let log_length = || scratch.read("home/runs/long/attempts/0001.jsonl").len();
    let at_hang_up = log_length();
    assert!(eventually(|| log_length() > at_hang_up + 500));
    assert_eq!(scratch.json("runs long")["state"], "running");
}

#[test]
fn a_paste_is_text_and_ctrl_z_gives_the_shell_back() {
    let scratch = Scratch::with_town();
    scratch.text("run --arm count --name kept --wait");
    let mut terminal = Terminal::running(&scratch, &["bash", "--norc", "-i"], 80);
    terminal.type_until(&format!("{PROGRAM}\r"), "Datasets");
    terminal.type_until("3", "cells");
    terminal.type_until("\x1b[200~proxy\x1b[201~/\x1b[200~proxy\x1b[201~", "filter: proxy");
    terminal.type_until("\x1a", "Stopped");
    assert!(!terminal.screen.lock().unwrap().screen().alternate_screen());
    terminal.type_until("fg\r", "filter: proxy");
    terminal.type_until("\x03", "Stopped");
    terminal.type_until("exit\r", "");
    assert!(terminal.child.wait().unwrap().success());
    assert_eq!(scratch.json("runs kept")["state"], "done");
}

#[test]
fn the_end_of_any_run_rings_the_terminal_and_sets_its_title() {
    let scratch = Scratch::with_town();
    scratch.text("run --arm gat-gru:epochs=100000 --seeds 1 --windows 1 --name long");
    scratch.text("run --arm count --name other --wait");
    let waiting = Terminal::running(&scratch, &[PROGRAM, "wait", "long"], 80);
    let mut terminal = Terminal::open(&scratch, 80);
    terminal.type_until("", "Validation AccHR@20");
    terminal.type_until("k", "▸ other");
    scratch.signal_workers("long", rustix::process::Signal::KILL);
    for terminal in [terminal, waiting] {
        let written = || String::from_utf8_lossy(&terminal.bytes.lock().unwrap()).into_owned();
        assert!(
            eventually(|| written().contains("\x1b]0;roadrisk: long interrupted\x07\x07")),
            "{}",
            written()
        );
    }
}
