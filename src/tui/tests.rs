//! Each screen against a snapshot, and at every size.

use crossterm::event::KeyCode;
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use tempfile::TempDir;

use super::Theme;
use super::app::App;
use crate::core::experiment::{DeviceChoice, Request, run_cell};
use crate::core::models::Device;
use crate::core::store::{Event, Workspace};
use crate::core::{dataset, import, jobs, simulate};

/// A cancelled run that lacks its last cell. Its workers' part is played here, in the test's process.
fn workspace_with_a_run() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let workspace = Workspace::at(&folder).unwrap();
    simulate::simulate(folder.path(), 250, 5, 1).unwrap();
    let options = import::Options {
        roads: folder.path().join("roads.geojson"),
        crashes: vec![folder.path().join("crashes.csv")],
        ..Default::default()
    };
    let imported = import::import(&options).unwrap();
    workspace.save_dataset("town", &imported).unwrap();

    let arms = ["count", "eb", "gat-gru:epochs=8"].map(str::to_owned).to_vec();
    let request = Request {
        arms,
        seeds: Some(3),
        windows: Some(4),
        device: Some(DeviceChoice::Cpu),
        ..Request::default()
    };
    let run =
        workspace.create_run("first", &jobs::plan(&workspace, &request).unwrap().spec).unwrap().unwrap();
    let (attempt, segments) = (run.new_attempt().unwrap(), dataset::Segments::new(imported.dataset, false));
    let log = attempt.open_log().unwrap();
    for (index, &cell) in run.spec.cells.iter().enumerate().rev().skip(1) {
        log.append(&Event::Begin(index));
        let mut report = |loss| log.append(&Event::Loss(index, Some(loss)));
        run.publish(index, &run_cell(&run.spec, cell, &segments, Device::Cpu, &mut report).unwrap()).unwrap();
    }
    run.mark_cancelled().and(attempt.end()).unwrap();
    folder
}

fn app(folder: &TempDir) -> App {
    App::new(Workspace::at(folder).unwrap(), Theme::choose(Some("dark")).unwrap(), None)
}

fn screen(app: &mut App, keys: &str, (width, height): (u16, u16)) -> String {
    for key in keys.chars() {
        app.press(match key {
            '\r' => KeyCode::Enter.into(),
            '\x1b' => KeyCode::Esc.into(),
            key => KeyCode::Char(key).into(),
        });
    }
    let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
    terminal.draw(|frame| app.draw(frame)).unwrap();
    let lines = terminal.backend().buffer().content.chunks(width.max(1).into());
    lines
        .map(|line| line.iter().map(|cell| cell.symbol()).collect::<String>().trim_end().to_owned() + "\n")
        .collect()
}

#[test]
fn each_screen_matches_its_snapshot_and_no_size_panics() {
    let folder = workspace_with_a_run();
    let mut app = app(&folder);
    // The device is pinned, so that the launch form reads the same on a machine with a GPU.
    for (name, keys) in [
        ("datasets", "1"),
        ("import", "i"),
        ("launch", "\x1b2kkkl"),
        ("runs", "3"),
        ("results", "4j"),
        ("help", "?"),
    ] {
        insta::assert_snapshot!(name, screen(&mut app, keys, (80, 24)));
        for width in [0, 1, 39, 40, 41, 57, 139, 140, 200] {
            for height in [0, 1, 9, 10, 13, 30, 60] {
                assert!(screen(&mut app, "", (width, height)).lines().count() <= height.into());
            }
        }
    }
}

#[test]
fn every_empty_screen_says_what_to_do_and_every_theme_loads() {
    let folder = tempfile::tempdir().unwrap();
    let mut app = app(&folder);
    for keys in ["1\rjk", "2\rs", "3\rjlrc", "4jam"] {
        assert!(screen(&mut app, keys, (80, 24)).contains("Press"), "{keys}");
    }
    for theme in ["light", "colour-blind", "monochrome", "dark"] {
        assert!(screen(&mut app, "t", (80, 24)).contains(&format!("theme {theme};")));
    }
}
