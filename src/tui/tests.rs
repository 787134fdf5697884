//! Each screen against a snapshot, and at every size.

use std::time::Duration;

use crossterm::event::{
    Event as Input, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use tempfile::TempDir;

use super::Theme;
use super::app::App;
use super::capabilities::{Capabilities, Colours};
use crate::core::experiment::{DeviceChoice, Request, Spec, run_cell};
use crate::core::models::Device;
use crate::core::store::{Event, Workspace};
use crate::core::{dataset, import, jobs, simulate};

/// A cancelled run that lacks its last cell. Its workers' part is played here, in the test's process.
pub(super) fn workspace_with_a_run() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let workspace = Workspace::at(&folder).unwrap();
    simulate::simulate(folder.path(), 250, 5, 1).unwrap();
    let options =
        import::ImportOptions::of(folder.path().join("roads.geojson"), folder.path().join("crashes.csv"));
    let imported = import::import(&options, &Default::default()).unwrap();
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
    let attempt = run.new_attempt().unwrap();
    let segments = dataset::Segments::new(imported.dataset, false);
    let log = attempt.open_log().unwrap();
    for (index, &cell) in run.spec.cells.iter().enumerate().rev().skip(1) {
        log.append(&Event::Begin(index));
        let mut report = |loss| log.append(&Event::Loss(index, Some(loss)));
        run.keep(index, &run_cell(&run.spec, cell, (&segments).into(), Device::Cpu, &mut report).unwrap())
            .unwrap();
    }
    run.mark_cancelled().unwrap();
    attempt.end();
    folder
}

fn app_on(folder: &TempDir, capabilities: Capabilities) -> App {
    let mut app =
        App::new(Workspace::at(folder).unwrap(), Theme::choose(Some("dark")).unwrap(), capabilities, None);
    app.settle(Duration::MAX);
    app
}

pub(super) fn app(folder: &TempDir) -> App {
    app_on(folder, Capabilities { colours: Colours::True, is_ascii: false })
}

pub(super) fn screen(app: &mut App, keys: &str, (width, height): (u16, u16)) -> String {
    for key in keys.chars() {
        app.handle(Input::Key(match key {
            '\r' => KeyCode::Enter.into(),
            '\x1b' => KeyCode::Esc.into(),
            '\t' => KeyCode::Tab.into(),
            '\x15' => KeyEvent::new(KeyCode::Char('u'), KeyModifiers::CONTROL),
            key => KeyCode::Char(key).into(),
        }));
        app.settle(Duration::MAX);
    }
    let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
    terminal.draw(|frame| app.draw(frame)).unwrap();
    let lines = terminal.backend().buffer().content.chunks(width.max(1).into());
    lines
        .map(|line| line.iter().map(|cell| cell.symbol()).collect::<String>().trim_end().to_owned() + "\n")
        .collect()
}

fn click(app: &mut App, text: &str) {
    let shown = screen(app, "", (80, 24));
    let (row, line) = shown
        .lines()
        .enumerate()
        .find(|(_, line)| line.contains(text))
        .unwrap_or_else(|| panic!("no `{text}` in\n{shown}"));
    let column = line[..line.find(text).unwrap()].chars().count() as u16;
    let kind = MouseEventKind::Down(MouseButton::Left);
    app.handle(Input::Mouse(MouseEvent { kind, column, row: row as u16, modifiers: KeyModifiers::NONE }));
    app.settle(Duration::MAX);
}

/// The device is pinned, so that the launch form reads the same on a machine with a GPU.
const TOUR: [(&str, &str); 15] = [
    ("datasets", "1"),
    ("import", "i"),
    ("launch", "\x1b2kkkkkkkkkl"),
    ("arm", "aj"),
    ("runs", "\x1b3"),
    ("cursor", "vvhhb"),
    ("results", "4j"),
    ("errors", "\r"),
    ("forecast", "G\r"),
    ("curve", "4l"),
    ("leaderboard", "3L"),
    ("metrics", "lll"),
    ("map", "50"),
    ("close_up", "u\r"),
    ("help", "3?"),
];

#[test]
fn each_screen_matches_its_snapshot_and_no_size_panics() {
    let folder = workspace_with_a_run();
    let mut app = app(&folder);
    for (name, keys) in TOUR {
        // The estimate depends on the machine's cores.
        let shown: String = screen(&mut app, keys, (80, 24))
            .split_inclusive('\n')
            .filter(|line| !line.contains("idle machine"))
            .collect();
        insta::assert_snapshot!(name, shown);
        for width in [0, 1, 39, 40, 41, 57, 139, 140, 200] {
            for height in [0, 1, 9, 10, 13, 30, 60] {
                assert!(screen(&mut app, "", (width, height)).lines().count() <= height.into());
            }
        }
    }
    let mut plain = app_on(&folder, Capabilities { colours: Colours::Sixteen, is_ascii: true });
    for (name, keys) in TOUR {
        let shown = screen(&mut plain, keys, (120, 40));
        assert!(shown.is_ascii() && !shown.contains("??"), "{name}\n{shown}");
    }
}

#[test]
fn removal_asks_first_and_can_be_undone() {
    let folder = workspace_with_a_run();
    let mut app = app(&folder);
    let workspace = Workspace::at(&folder).unwrap();
    for (keys, expected, is_there) in [
        ("3x", "Remove run first?", true),
        ("n", "cells", true),
        ("xy", "No runs yet", false),
        ("u", "cells", true),
    ] {
        assert!(screen(&mut app, keys, (80, 24)).contains(expected), "{keys}");
        assert_eq!(workspace.has_run("first"), is_there, "{keys}");
    }
}

#[test]
fn the_key_after_an_import_is_reported_acts_on_its_dataset() {
    let folder = workspace_with_a_run();
    let mut app = app(&folder);
    let [roads, crashes] = ["roads.geojson", "crashes.csv"].map(|name| folder.path().join(name));
    screen(&mut app, &format!("1i\rborough\r\r{}\r\r{}\r", roads.display(), crashes.display()), (80, 24));
    app.handle(Input::Key(KeyCode::Char('s').into()));
    while !screen(&mut app, "", (80, 24)).contains("imported borough") {
        assert!(app.is_busy(), "{}", screen(&mut app, "", (80, 24)));
        app.tick();
    }
    assert!(screen(&mut app, "\r", (80, 24)).contains("‹ borough ›"));
}

#[test]
fn an_import_shows_its_reading_beside_the_rows_and_takes_a_correction() {
    let folder = workspace_with_a_run();
    let mut app = app(&folder);
    let [roads, crashes] = ["roads.geojson", "crashes.csv"].map(|name| folder.path().join(name));
    let review = screen(
        &mut app,
        &format!("1i\rborough\r\r{}\r\r{}\rr", roads.display(), crashes.display()),
        (160, 45),
    );
    for shown in ["crashes.csv", "%Y-%m-%d", "longitude", "severity = slight", "2020-01-"] {
        assert!(review.contains(shown), "{shown}: {review}");
    }
    assert!((0..60).any(|_| screen(&mut app, "j", (160, 45)).contains("▸ severity = fatal")), "{review}");
    screen(&mut app, "\r\x15serious\rs", (160, 45));
    let report = Workspace::at(&folder).unwrap().dataset("borough").unwrap().report;
    assert!(
        report.by_severity.contains_key("serious") && !report.by_severity.contains_key("fatal"),
        "{report:?}"
    );
}

#[test]
fn the_mouse_search_copying_and_export() {
    let folder = workspace_with_a_run();
    let mut app = app(&folder);
    click(&mut app, "Results");
    click(&mut app, "gat-gru");
    assert!(screen(&mut app, "", (80, 24)).contains("gat-gru:epochs=8 by window"));
    assert!(screen(&mut app, "/EB\r", (80, 24)).contains("eb by window"));
    let save = format!("e\x15{}\r", folder.path().join("table.tex").display());
    screen(&mut app, &save, (80, 24));
    assert!(std::fs::read_to_string(folder.path().join("table.tex")).unwrap().contains("\\begin{tabular}"));
    assert!(screen(&mut app, &save, (200, 24)).contains("already exists"));
    assert!(screen(&mut app, "3e", (200, 24)).contains("20 cells on cpu, 3 seeds"));
}

#[test]
fn runs_are_tagged_filtered_renamed_and_removed_together() {
    let folder = workspace_with_a_run();
    let workspace = Workspace::at(&folder).unwrap();
    for name in ["second", "third"] {
        let spec = Spec { created: chrono::Utc::now(), ..Spec::clone(&workspace.run("first").unwrap().spec) };
        workspace.create_run(name, &spec).unwrap().unwrap().mark_cancelled().unwrap();
    }
    let mut app = app(&folder);
    for (keys, expected, names) in [
        ("3 j Told\r*/#old\r", "Runs · #old", "first second third"),
        ("R\x15renamed\r", "renamed second to renamed", "first renamed third"),
        ("*X", "Remove 2 marked runs (third, renamed)?", "first renamed third"),
        ("y", "No run matches", "first"),
        ("u", "▸ third", "first renamed third"),
        ("\x1bo", "│   first", "first renamed third"),
        ("/\x15hiden=1\r", "did you mean `hidden`?", "first renamed third"),
    ] {
        let shown = screen(&mut app, keys, (100, 24));
        assert!(shown.contains(expected), "{keys}\n{shown}");
        assert_eq!(workspace.run_names().join(" "), names, "{keys}");
    }
    assert_eq!(app_order(&mut app), ["first", "third", "renamed"]);
}

fn app_order(app: &mut App) -> Vec<String> {
    let shown = screen(app, "", (100, 24));
    shown
        .lines()
        .skip(2)
        .take(3)
        .map(|line| line.trim_start_matches(['│', '▸', ' ']).split(' ').next().unwrap().to_owned())
        .collect()
}

#[test]
fn an_arm_is_made_from_fields_and_a_path_completes() {
    let folder = workspace_with_a_run();
    let mut app = app(&folder);
    let shown = screen(&mut app, "2ahhj\r1y,2y\rs", (160, 45));
    assert!(shown.contains("count eb:lookback=1y,2y") && shown.contains("eb:lookback=2y"), "{shown}");
    let shown = screen(&mut app, &format!("1ij\r{}/ro\t", folder.path().display()), (160, 45));
    assert!(shown.contains("/roads.geojson"), "{shown}");
}

#[test]
fn an_arm_has_one_colour_on_every_screen() {
    let folder = workspace_with_a_run();
    let mut app = app(&folder);
    let mut colours = Vec::new();
    for keys in ["3", "4", "lll"] {
        let shown = screen(&mut app, keys, (120, 40));
        let (row, line) =
            shown.lines().enumerate().filter(|(_, line)| line.contains(" eb  ")).last().unwrap();
        let column = line[..line.rfind(" eb  ").unwrap()].chars().count() + 1;
        let mut terminal = Terminal::new(TestBackend::new(120, 40)).unwrap();
        terminal.draw(|frame| app.draw(frame)).unwrap();
        colours.push(terminal.backend().buffer()[(column as u16, row as u16)].fg);
    }
    assert_eq!(colours, [ratatui::style::Color::Indexed(33); 3]);
}

#[test]
fn every_empty_screen_says_what_to_do_and_every_theme_loads() {
    let folder = tempfile::tempdir().unwrap();
    let mut app = app(&folder);
    for keys in ["1\rjkx", "2\rs", "3\rjlrc", "4jam", "5]e"] {
        assert!(screen(&mut app, keys, (80, 24)).contains("Press"), "{keys}");
    }
    for theme in ["light", "colour-blind", "monochrome", "dark"] {
        assert!(screen(&mut app, "t", (80, 24)).contains(&format!("theme {theme};")));
    }
}
