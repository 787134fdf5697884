//! Random input on every screen, while another terminal changes the workspace.

use std::collections::BTreeMap;
use std::time::Duration;

use crossterm::event::{Event, KeyCode, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::App;
use crate::core::experiment::Spec;
use crate::core::import::{self, ImportOptions, Imported};
use crate::core::simulate;
use crate::core::store::{Kind, Workspace};
use crate::tui::action::{Action, Reply};
use crate::tui::operation::Operation;
use crate::tui::tab::Tab;
use crate::tui::tests::{app, screen, workspace_with_a_run};

/// From "run a" or "dataset a" to what tells it from others that have had its name.
type Contents = BTreeMap<String, String>;

fn on_disk(workspace: &Workspace) -> Contents {
    let runs = workspace
        .runs()
        .readable
        .into_iter()
        .map(|run| (format!("run {}", run.name), run.spec.created.to_string()));
    let datasets = workspace
        .datasets()
        .readable
        .into_iter()
        .map(|entry| (format!("dataset {}", entry.name), entry.hash));
    runs.chain(datasets).collect()
}

fn on_screen(app: &App) -> Contents {
    let catalogue = &app.state.catalogue;
    let runs = catalogue
        .runs
        .iter()
        .map(|run| (format!("run {}", run.identity.name), run.identity.created.to_string()));
    let datasets =
        catalogue.datasets.iter().map(|entry| (format!("dataset {}", entry.name), entry.hash.clone()));
    runs.chain(datasets).collect()
}

struct OtherTerminal {
    workspace: Workspace,
    spec: Spec,
    towns: Vec<Imported>,
}

impl OtherTerminal {
    fn new(workspace: Workspace) -> Self {
        let town = |links: usize| {
            let folder = tempfile::tempdir().unwrap();
            simulate::simulate(folder.path(), links, 4, 2).unwrap();
            let options =
                ImportOptions::of(folder.path().join("roads.geojson"), folder.path().join("crashes.csv"));
            import::import(&options, &Default::default()).unwrap()
        };
        let spec = Spec::clone(&workspace.run("first").unwrap().spec);
        Self { workspace, spec, towns: vec![town(100), town(160)] }
    }

    /// Adds, removes or replaces a run or a dataset.
    fn change(&mut self, random: &mut ChaCha8Rng) {
        let name = *["a", "b", "z"].choose(random).unwrap();
        let kind = *[Kind::Run, Kind::Dataset].choose(random).unwrap();
        if self.workspace.check_exists(kind, name).is_ok() {
            self.workspace.move_to_trash(kind, name).unwrap();
        }
        if random.random_bool(0.3) {
            return;
        }
        if kind == Kind::Dataset {
            self.workspace.save_dataset(name, self.towns.choose(random).unwrap()).unwrap();
        } else {
            self.spec.created += chrono::Duration::seconds(1);
            self.workspace.create_run(name, &self.spec).unwrap().unwrap().mark_cancelled().unwrap();
        }
    }
}

fn random_event(app: &App, random: &mut ChaCha8Rng) -> Event {
    use KeyCode::{BackTab, Backspace, Down, End, Enter, Esc, Home, Left, PageDown, PageUp, Right, Tab, Up};
    let is_asking = app.prompt.as_ref().is_some_and(|prompt| matches!(prompt.reply, Reply::YesOrNo(_)));
    if is_asking && random.random_bool(0.6) {
        return Event::Key(KeyCode::Char('y').into());
    }
    match random.random_range(0..10) {
        0 => {
            let texts = ["proxy", "xy", "3xy\n", "\x1b[31m\r\t", "Łódź 東京", ""];
            Event::Paste((*texts.choose(random).unwrap()).to_owned())
        }
        1 | 2 => {
            let kinds = [
                MouseEventKind::Down(MouseButton::Left),
                MouseEventKind::ScrollUp,
                MouseEventKind::ScrollDown,
            ];
            let kind = *kinds.choose(random).unwrap();
            let column = random.random_range(0..130);
            let row = random.random_range(0..30);
            Event::Mouse(MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE })
        }
        3..=5 => {
            let keys = [
                Up, Down, Left, Right, Enter, Esc, Esc, Tab, BackTab, Home, End, PageUp, PageDown, Backspace,
            ];
            Event::Key((*keys.choose(random).unwrap()).into())
        }
        _ => {
            let keys: Vec<char> = "1334556aAbcdefgGhijklLmMnorsuvwxxxxxxy0[]+-<>/ ?*#".chars().collect();
            Event::Key(KeyCode::Char(*keys.choose(random).unwrap()).into())
        }
    }
}

#[test]
fn random_input_never_panics_and_removes_only_what_was_asked_about() {
    let folder = workspace_with_a_run();
    let workspace = Workspace::at(&folder).unwrap();
    let mut other = OtherTerminal::new(workspace.clone());
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut app = app(&folder);
    let mut size = (80, 24);
    // The last question, and what was listed when it was put.
    let mut asked = (String::new(), Contents::new());
    let mut removed = 0;
    let mut spared = 0;
    let mut unseen = Tab::ALL.to_vec();
    for _ in 0..6000 {
        if random.random_bool(if app.prompt.is_some() { 0.5 } else { 0.03 }) {
            other.change(&mut random);
        }
        // The lists are at times behind the disk, and the last frame behind the lists.
        if random.random_bool(0.2) {
            app.poller.rescan(&app.state);
            app.settle(Duration::MAX);
        }
        let event = random_event(&app, &mut random);
        let is_paste = matches!(event, Event::Paste(_));
        let action = app.interpret(event).unwrap_or(Action::Nothing);
        assert!(!is_paste || matches!(action, Action::Nothing));
        match &action {
            Action::Ask(prompt) => asked = (prompt.question.clone(), on_screen(&app)),
            Action::Do(Operation::RemoveRun(_) | Operation::RemoveDataset { .. }) => {
                let (question, listed) = &asked;
                let subject = question.strip_prefix("Remove ").unwrap().split('?').next().unwrap();
                let mut expected = on_disk(&workspace);
                if expected.get(subject) == listed.get(subject) {
                    expected.remove(subject);
                    removed += 1;
                } else {
                    spared += 1;
                }
                app.apply(action);
                app.settle(Duration::MAX);
                assert_eq!(on_disk(&workspace), expected, "{question}");
                // The only run with results is needed for the other screens.
                if !workspace.has_run("first") {
                    workspace.restore(Kind::Run, "first").unwrap();
                }
                continue;
            }
            // These would start workers or write outside the workspace.
            Action::Do(_) => continue,
            _ => {}
        }
        app.apply(action);
        app.settle(Duration::MAX);
        unseen.retain(|&tab| tab != app.tab());
        if random.random_bool(0.1) {
            size = (random.random_range(30..130), random.random_range(8..40));
        }
        if random.random_bool(0.5) {
            assert_eq!(screen(&mut app, "", size).lines().count(), usize::from(size.1));
        }
    }
    assert!(unseen.is_empty() && removed > 5 && spared > 1, "{removed} removed, {spared} spared");
}
