//! What a screen asks of the workbench. Each action names all that it acts on.

use std::path::PathBuf;

use anyhow::Result;
use tui_input::Input;

use super::operation::Operation;
use super::tab::Tab;
use super::typed::new_file;
use crate::core::api::MapQuery;
use crate::core::experiment::Request;
use crate::core::present::View;
use crate::core::store::{RunFilter, RunOrder};

pub enum Action {
    Nothing,
    Show(Tab),
    SelectRun(String),
    SelectDataset(String),
    /// Marks the run, to compare it with others or act on them together, or unmarks it.
    ToggleMark(String),
    SetMarks(Vec<String>),
    FilterRuns(RunFilter),
    SortRuns(RunOrder),
    /// Opens the results on this view.
    ShowView(&'static View),
    /// Opens the map on a run's forecast.
    ShowForecast(Box<MapQuery>),
    /// Opens the launch form on this dataset.
    LaunchOn(String),
    /// Opens the launch form on a copy of a run's request.
    EditCopy(Box<Request>),
    /// For the results. `None` is the default.
    SetMetric(Option<String>),
    /// For the map.
    SetRankingArm(String),
    /// Asks what to find on the screen that is shown.
    Search,
    Find {
        tab: Tab,
        text: String,
    },
    Ask(Box<Prompt>),
    Do(Operation),
    /// Restores what was last removed.
    Undo,
    Tell(String),
    Fail(anyhow::Error),
}

/// A question on the bottom line, with what its answer does.
pub struct Prompt {
    pub question: String,
    pub reply: Reply,
}

pub enum Reply {
    /// The action is taken on a yes.
    YesOrNo(Action),
    Text {
        input: Input,
        completion: Completion,
        then: OnAnswer,
    },
}

/// What Tab does in an answer.
#[derive(Clone, Copy, PartialEq)]
pub enum Completion {
    Nothing,
    Path,
    /// Its last word is one.
    PathAmongWords,
}

type OnAnswer = Box<dyn FnOnce(&str) -> Result<Action>>;

impl Action {
    pub fn confirm(question: String, operation: Operation) -> Self {
        Self::Ask(Box::new(Prompt {
            question: format!("{question} y or n"),
            reply: Reply::YesOrNo(Self::Do(operation)),
        }))
    }

    pub fn ask(
        label: &str,
        suggestion: impl Into<String>,
        then: impl FnOnce(&str) -> Result<Self> + 'static,
    ) -> Self {
        let reply = Reply::Text {
            input: Input::new(suggestion.into()),
            completion: Completion::Nothing,
            then: Box::new(then),
        };
        Self::Ask(Box::new(Prompt { question: format!("{label}:"), reply }))
    }

    /// For a question that takes text.
    pub fn completing(mut self, kind: Completion) -> Self {
        if let Self::Ask(prompt) = &mut self
            && let Reply::Text { completion, .. } = &mut prompt.reply
        {
            *completion = kind;
        }
        self
    }

    /// Asks for a file that is not there yet.
    pub fn ask_for_file(
        label: &str,
        suggestion: String,
        then: impl FnOnce(PathBuf) -> Operation + 'static,
    ) -> Self {
        Self::ask(label, suggestion, |text| Ok(Self::Do(then(new_file(text)?)))).completing(Completion::Path)
    }
}

impl From<Result<Action>> for Action {
    fn from(outcome: Result<Action>) -> Self {
        outcome.unwrap_or_else(Self::Fail)
    }
}
