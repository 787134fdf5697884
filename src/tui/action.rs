//! What a screen asks of the workbench. Each action names all that it acts on.

use anyhow::Result;
use tui_input::Input;

use super::operation::Operation;
use super::tab::Tab;
use crate::core::experiment::Request;

pub enum Action {
    Nothing,
    Show(Tab),
    SelectRun(String),
    SelectDataset(String),
    /// Marks the run for comparing with others, or unmarks it.
    ToggleMark(String),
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
        then: OnAnswer,
    },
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
        let reply = Reply::Text { input: Input::new(suggestion.into()), then: Box::new(then) };
        Self::Ask(Box::new(Prompt { question: format!("{label}:"), reply }))
    }
}

impl From<Result<Action>> for Action {
    fn from(outcome: Result<Action>) -> Self {
        outcome.unwrap_or_else(Self::Fail)
    }
}
