//! What is drawn around the screens: the tabs, the bottom line and the help.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Paragraph};

use super::Theme;
use super::action::{Prompt, Reply};
use super::keymap::Hint;
use super::state::State;
use super::tab::Tab;
use super::widgets::{draw_input, draw_lines, panel};
use crate::core::meters::Meter;
use crate::core::writing::printable;

const TITLE: &str = " roadrisk ";
const MOST_MESSAGE_LINES: usize = 5;

#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    News(String),
    Problem(String),
}

fn tab_labels(current: Option<Tab>, width: u16) -> impl Iterator<Item = (Tab, String)> {
    Tab::ALL.into_iter().zip(1..).map(move |(tab, number): (Tab, usize)| {
        let label = if Some(tab) == current {
            format!("[{number} {}]", tab.name())
        } else if width >= 78 {
            format!(" {number} {} ", tab.name())
        } else {
            format!(" {number} ")
        };
        (tab, label)
    })
}

pub fn tab_at(column: u16, current: Option<Tab>, width: u16) -> Option<Tab> {
    let mut start = TITLE.len();
    for (tab, label) in tab_labels(current, width) {
        if (start..start + label.len()).contains(&usize::from(column)) {
            return Some(tab);
        }
        start += label.len();
    }
    None
}

fn brief_meter(meter: &Meter) -> String {
    let busy = meter.percent_busy.map_or("-".to_owned(), |percent| format!("{percent}%"));
    format!("{} {busy}", meter.device)
}

fn full_meter(meter: &Meter) -> String {
    format!(
        "{} {:.0}/{:.0} GB",
        brief_meter(meter),
        meter.bytes_used as f64 / 1e9,
        meter.bytes_total as f64 / 1e9
    )
}

/// Ways to say how busy the host is, from the longest.
fn activity_texts(state: &State) -> Vec<String> {
    let active = state.catalogue.active().count();
    if active == 0 {
        return Vec::new();
    }
    let meters: Vec<String> = state.meters.iter().map(full_meter).collect();
    let mut texts = Vec::new();
    for count in (1..=meters.len()).rev() {
        texts.push(format!("{active} active  {} ", meters[..count].join("  ")));
    }
    texts.extend(state.meters.first().map(|first| brief_meter(first) + " "));
    texts.push(format!("{active} active "));
    texts
}

pub fn draw_header(frame: &mut Frame, area: Rect, state: &State) {
    let theme = state.theme;
    let mut line = Line::from(Span::styled(TITLE, theme.text.bold()));
    for (tab, label) in tab_labels(state.tab, area.width) {
        line.push_span(Span::styled(
            label,
            if Some(tab) == state.tab { theme.accent.bold() } else { theme.dim.into() },
        ));
    }
    let room = usize::from(area.width).saturating_sub(line.width());
    if let Some(text) = activity_texts(state).into_iter().find(|text| text.len() < room) {
        frame.render_widget(Line::from(Span::styled(text, theme.accent)).right_aligned(), area);
    }
    frame.render_widget(line, area);
}

/// What the bottom line shows.
pub enum Footer<'a> {
    Prompt(&'a Prompt),
    Message(&'a Message),
    /// As many of the screen's own as fit before the others.
    Hints {
        own: &'a [Hint],
        always: Vec<Hint>,
    },
}

fn message_lines(text: &str, width: u16) -> Vec<String> {
    let text = printable(text);
    let lines = textwrap::wrap(&text, usize::from(width).saturating_sub(2));
    lines.into_iter().take(MOST_MESSAGE_LINES).map(|line| format!(" {line}")).collect()
}

impl Footer<'_> {
    pub fn height(&self, width: u16) -> u16 {
        match self {
            Self::Message(Message::News(text) | Message::Problem(text)) => {
                message_lines(text, width).len().max(1) as u16
            }
            Self::Prompt(_) | Self::Hints { .. } => 1,
        }
    }

    pub fn draw(&self, frame: &mut Frame, area: Rect, theme: Theme) {
        match self {
            Self::Prompt(prompt) => {
                let label = Line::styled(format!(" {} ", prompt.question), theme.warning);
                let [question, answer] =
                    Layout::horizontal([Constraint::Length(label.width() as u16), Constraint::Fill(1)])
                        .areas(area);
                frame.render_widget(label, question);
                if let Reply::Text { input, .. } = &prompt.reply {
                    draw_input(frame, answer, input, true);
                }
            }
            Self::Message(message) => {
                let (text, colour) = match message {
                    Message::News(text) => (text, theme.good),
                    Message::Problem(text) => (text, theme.bad),
                };
                frame.render_widget(
                    Paragraph::new(message_lines(text, area.width).join("\n")).style(colour),
                    area,
                );
            }
            Self::Hints { own, always } => {
                let spans = |hint: &Hint| {
                    [
                        Span::styled(format!(" {} ", hint.keys), theme.accent),
                        Span::styled(format!("{} ", hint.text), theme.dim),
                    ]
                };
                let with_first =
                    |count: usize| own[..count].iter().chain(always).flat_map(spans).collect::<Line>();
                let fitting = (0..=own.len())
                    .rev()
                    .map(with_first)
                    .find(|line| line.width() <= usize::from(area.width));
                frame.render_widget(fitting.unwrap_or_default(), area);
            }
        }
    }
}

/// The keys in columns, and then the screen's terms.
pub fn draw_help(frame: &mut Frame, area: Rect, hints: &[Hint], explanation: &[(&str, &str)], theme: Theme) {
    let hints: Vec<(String, String)> =
        hints.iter().map(|hint| (hint.keys.clone(), hint.text.to_owned())).collect();
    let terms: Vec<(String, String)> =
        explanation.iter().map(|&(term, text)| (term.to_owned(), text.to_owned())).collect();
    let height = |columns: usize| (hints.len().div_ceil(columns) + terms.len()) as u16 + 3;
    let count = if height(2) <= area.height { 2 } else { 3 };
    let rows = hints.len().div_ceil(count);
    let area = area.centered(Constraint::Length(80), Constraint::Length(height(count)));
    frame.render_widget(Clear, area);
    let inner = panel(frame, area, "Help · any key closes it · quitting stops no run", theme);
    let [keys, below] =
        Layout::vertical([Constraint::Length(rows as u16), Constraint::Fill(1)]).spacing(1).areas(inner);
    let columns = Layout::horizontal(vec![Constraint::Fill(1); count]).split(keys);
    for (&column, hints) in columns.iter().zip(hints.chunks(rows)) {
        draw_lines(frame, column, hints, theme);
    }
    draw_lines(frame, below, &terms, theme);
}
