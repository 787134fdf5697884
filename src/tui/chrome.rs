//! What is drawn around the screens: the tabs, the bottom line and the help.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Paragraph};

use super::Theme;
use super::screens::{Hint, TABS, Tab};
use super::state::Shared;
use super::widgets::{draw_input, draw_lines, panel};
use crate::core::jobs::Meter;
use crate::core::writing::printable;

const EVERYWHERE: [Hint; 4] = [
    ("1-6, tab", "change screen; the mouse clicks and scrolls"),
    ("h j k l", "the arrow keys; g and G go to the ends"),
    ("t", "next theme"),
    ("q", "quit; runs go on"),
];
const TITLE: &str = " roadrisk ";

fn tab_label(index: usize, current: Option<Tab>, width: u16) -> String {
    let (tab, name, _) = TABS[index];
    match (Some(tab) == current, width >= 78) {
        (true, _) => format!("[{} {name}]", index + 1),
        (false, true) => format!(" {} {name} ", index + 1),
        (false, false) => format!(" {} ", index + 1),
    }
}

pub fn tab_at(column: u16, current: Option<Tab>, width: u16) -> Option<Tab> {
    let mut left = usize::from(column).checked_sub(TITLE.len())?;
    let is_hit = |index: &usize| {
        left.checked_sub(tab_label(*index, current, width).len()).map(|rest| left = rest).is_none()
    };
    (0..TABS.len()).find(is_hit).map(|index| TABS[index].0)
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

pub fn draw_header(frame: &mut Frame, area: Rect, shared: &Shared) {
    let theme = shared.theme;
    let tab = |index: usize| {
        Span::styled(
            tab_label(index, shared.tab, area.width),
            if Some(TABS[index].0) == shared.tab { theme.accent.bold() } else { theme.dim.into() },
        )
    };
    let line: Line =
        [Span::styled(TITLE, theme.text.bold())].into_iter().chain((0..TABS.len()).map(tab)).collect();
    let (active, room) =
        (shared.catalogue.active().count(), usize::from(area.width).saturating_sub(line.width()));
    let meters: Vec<String> = shared.meters.iter().map(full_meter).collect();
    let longest =
        (1..=meters.len()).rev().map(|count| format!("{active} active  {} ", meters[..count].join("  ")));
    let briefest = shared.meters.first().map(|first| brief_meter(first) + " ");
    let briefest = briefest.into_iter().chain([format!("{active} active ")]);
    if let Some(text) = longest.chain(briefest).find(|text| active > 0 && text.len() < room) {
        frame.render_widget(Line::from(Span::styled(text, theme.accent)).right_aligned(), area);
    }
    frame.render_widget(line, area);
}

fn message_lines(shared: &Shared, width: u16) -> Vec<Line<'static>> {
    let Some((is_error, text)) = shared.message.as_ref().filter(|_| shared.prompt.is_none()) else {
        return Vec::new();
    };
    let ink = if *is_error { shared.theme.bad } else { shared.theme.good };
    textwrap::wrap(&printable(text), usize::from(width) - 2)
        .into_iter()
        .take(5)
        .map(|line| Line::styled(format!(" {line}"), ink))
        .collect()
}

pub fn footer_height(shared: &Shared, width: u16) -> u16 {
    message_lines(shared, width).len().max(1) as u16
}

/// The question or message, or else as many of the hints as fit.
pub fn draw_footer(frame: &mut Frame, area: Rect, shared: &Shared, hints: &[Hint], is_typing: bool) {
    let theme = shared.theme;
    if let Some(prompt) = &shared.prompt {
        let label = Line::styled(format!(" {} ", prompt.label), theme.warning);
        let [question, answer] =
            Layout::horizontal([Constraint::Length(label.width() as u16), Constraint::Fill(1)]).areas(area);
        frame.render_widget(label, question);
        return prompt.input.iter().for_each(|input| draw_input(frame, answer, input, true));
    }
    if shared.message.is_some() {
        return frame.render_widget(Paragraph::new(message_lines(shared, area.width)), area);
    }
    let general: &[Hint] = if is_typing { &[] } else { &[("?", "help"), ("q", "quit")] };
    let spans = |&(keys, action): &Hint| {
        [Span::styled(format!(" {keys} "), theme.accent), Span::styled(format!("{action} "), theme.dim)]
    };
    let mut lines = (0..=hints.len())
        .rev()
        .map(|count| hints[..count].iter().chain(general).flat_map(spans).collect::<Line>());
    frame.render_widget(lines.find(|line| line.width() <= usize::from(area.width)).unwrap_or_default(), area);
}

/// The screen's keys in two columns, and then the rest.
pub fn draw_help(frame: &mut Frame, area: Rect, hints: &[Hint], explanation: &[Hint], theme: Theme) {
    let owned = |hints: &[Hint]| {
        hints.iter().map(|&(label, text)| (label.to_owned(), text.to_owned())).collect::<Vec<_>>()
    };
    let (rest, rows) =
        (owned(&[&EVERYWHERE, &[("", "")][..], explanation].concat()), hints.len().div_ceil(2));
    let area = area.centered(Constraint::Length(78), Constraint::Length((rows + rest.len()) as u16 + 3));
    frame.render_widget(Clear, area);
    let inner = panel(frame, area, "Help · any key closes it", theme);
    let [keys, below] =
        Layout::vertical([Constraint::Length(rows as u16), Constraint::Fill(1)]).spacing(1).areas(inner);
    for (column, hints) in
        Layout::horizontal([Constraint::Fill(1); 2]).split(keys).iter().zip(hints.chunks(rows.max(1)))
    {
        draw_lines(frame, *column, &owned(hints), theme);
    }
    draw_lines(frame, below, &rest, theme);
}
