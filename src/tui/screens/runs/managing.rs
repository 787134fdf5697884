//! The keys that change runs, or how they are listed.

use anyhow::Context;

use super::Runs;
use crate::core::api::Changes;
use crate::core::present::counted;
use crate::core::store::{RunFilter, RunIdentity, RunOrder, RunState};
use crate::tui::action::{Action, Completion};
use crate::tui::cycle::after;
use crate::tui::keymap::{Keymap, Keys};
use crate::tui::operation::Operation;
use crate::tui::state::{Listed, State};

/// In a question about several runs.
const MOST_NAMED: usize = 3;

fn resume(run: RunIdentity, changes: Changes) -> Action {
    Action::Do(Operation::Resume { run, changes })
}

fn words(text: &str) -> Vec<String> {
    text.split([' ', ',']).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

/// Cancel, or resume.
pub fn add_key_for_state<'a>(keys: &mut Keymap<'a, Runs>, listed: &'a Listed, state: &State) {
    let run = &listed.identity;
    let go_on = || resume(run.clone(), Changes::default());
    match state.viewed.as_ref().map_or(listed.status(), |viewed| viewed.watcher.status).state {
        RunState::Done | RunState::Removed => {}
        RunState::Queued | RunState::Running => {
            keys.act('c', "cancel", || Action::Do(Operation::Cancel(run.clone())))
        }
        RunState::Damaged => keys.act('r', "repair", go_on),
        RunState::Failed => keys.act('r', "retry", go_on),
        RunState::Cancelled | RunState::Interrupted | RunState::Silent => keys.act('r', "resume", go_on),
    }
}

pub fn add_keys_of_run<'a>(keys: &mut Keymap<'a, Runs>, Listed { identity, overview, .. }: &'a Listed) {
    let spec = &overview.run.spec;
    let remarks = &overview.remarks;
    keys.act('a', "add seeds", || {
        let run = identity.clone();
        Action::ask("seeds in all", (2 * spec.seeds.len()).to_string(), |text| {
            let seeds = text.parse().ok().with_context(|| format!("`{text}` is not a number of seeds"))?;
            Ok(resume(run, Changes { seeds: Some(seeds), ..Changes::default() }))
        })
    });
    keys.act('A', "add arms", || {
        let run = identity.clone();
        let add =
            |text: &str| Ok(resume(run, Changes { arms: shell_words::split(text)?, ..Changes::default() }));
        Action::ask("arms to add", "", add).completing(Completion::PathAmongWords)
    });
    keys.act('e', "edit a copy", || Action::EditCopy(Box::new(spec.request())));
    keys.act('#', "tags", || {
        let run = identity.clone();
        let removed = Vec::from_iter(remarks.tags.iter().cloned());
        Action::ask("tags", removed.join(" "), |text| {
            Ok(Action::Do(Operation::Retag { run, added: words(text), removed }))
        })
    });
    keys.act('N', "note", || {
        let run = identity.clone();
        Action::ask("note", &remarks.note, |text| {
            Ok(Action::Do(Operation::SetNote { run, note: text.to_owned() }))
        })
    });
    keys.act('R', "rename", || {
        let run = identity.clone();
        Action::ask("new name", &identity.name, |text| {
            Ok(Action::Do(Operation::Rename { run, name: text.to_owned() }))
        })
    });
    keys.act('P', "pack", || {
        let run = identity.clone();
        Action::ask_for_file("pack it as", format!("{}.zip", run.name), |path| Operation::Pack { run, path })
    });
    keys.act('x', "remove", || {
        Action::confirm(format!("Remove run {}?", identity.name), Operation::RemoveRun(identity.clone()))
    });
    keys.act(' ', "mark", || Action::ToggleMark(identity.name.clone()));
}

fn marked(state: &State) -> Vec<RunIdentity> {
    state.marked_runs().into_iter().map(|run| run.identity.clone()).collect()
}

fn confirm_for_marked(verb: &str, operation: fn(RunIdentity) -> Operation, state: &State) -> Action {
    let runs = marked(state);
    let names: Vec<&str> = runs.iter().take(MOST_NAMED).map(|run| run.name.as_str()).collect();
    let more = if runs.len() > MOST_NAMED { ", …" } else { "" };
    let question = format!("{verb} {} ({}{more})?", counted(runs.len(), "marked run"), names.join(", "));
    Action::confirm(question, Operation::all_of(runs.into_iter().map(operation).collect()))
}

pub fn add_keys_of_list<'a>(keys: &mut Keymap<'a, Runs>, state: &'a State) {
    if state.catalogue.runs.is_empty() {
        return;
    }
    keys.act('/', "filter", || {
        Action::ask("filter", &state.filter.text, |text| Ok(Action::FilterRuns(text.parse()?)))
    });
    if !state.filter.text.is_empty() {
        keys.act(Keys::escape(), "every run", || Action::FilterRuns(RunFilter::default()));
    }
    keys.act('o', "order", || Action::SortRuns(after(&RunOrder::ALL, &state.order).unwrap_or_default()));
    if state.marked.is_empty() {
        return keys.act('*', "mark all", || {
            Action::SetMarks(state.runs.iter().map(|run| run.identity.name.clone()).collect())
        });
    }
    keys.act('*', "unmark all", || Action::SetMarks(Vec::new()));
    keys.act('T', "tag marked", || {
        let runs = marked(state);
        Action::ask("tags to add, or -tag to take off", "", |text| {
            let (removed, added): (Vec<String>, Vec<String>) =
                words(text).into_iter().partition(|tag| tag.starts_with('-'));
            let removed: Vec<String> = removed.iter().map(|tag| tag[1..].to_owned()).collect();
            let retag = |run| Operation::Retag { run, added: added.clone(), removed: removed.clone() };
            Ok(Action::Do(Operation::all_of(runs.into_iter().map(retag).collect())))
        })
    });
    keys.act('C', "cancel marked", || confirm_for_marked("Cancel", Operation::Cancel, state));
    keys.act('S', "resume marked", || {
        confirm_for_marked("Resume", |run| Operation::Resume { run, changes: Changes::default() }, state)
    });
    keys.act('X', "remove marked", || confirm_for_marked("Remove", Operation::RemoveRun, state));
}
