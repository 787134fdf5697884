//! The list of runs, and what is said of the selected one.

use std::collections::HashSet;

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;

use crate::core::present::shown_if;
use crate::core::store::{Overview, RunOrder, RunState};
use crate::core::writing::printable;
use crate::tui::state::{Listed, State, Viewed};
use crate::tui::widgets::{ListView, draw_footnote, fitted, panel, width_of, wrapped};

const BAR_WIDTH: usize = 4;
const BEST_WIDTH: usize = 5;

pub fn draw_runs(frame: &mut Frame, area: Rect, state: &State, list: &mut ListView) {
    let mut title = "Runs".to_owned();
    if let Some(selected) = state.run_position().filter(|_| state.runs.len() + 2 > area.height.into()) {
        title += &format!(" {}/{}", selected + 1, state.runs.len());
    }
    title += &shown_if(!state.filter.text.is_empty(), format!(" · {}", printable(&state.filter.text)));
    title += &shown_if(state.order != RunOrder::default(), format!(" · by {}", state.order.name()));
    let inner = panel(frame, area, &title, state.theme);
    let footnote = match state.marked.len() {
        0 => shown_if(state.runs.iter().any(|run| run.overview.best.is_some()), "best on validation"),
        marked => format!("{marked} marked"),
    };
    draw_footnote(frame, area, &footnote, state.theme.dim);
    let marked: HashSet<&String> = state.marked.iter().collect();
    list.draw(frame, inner, &state.runs, state.run_position(), state.theme, |run| {
        run_line(run, marked.contains(&run.identity.name), inner.width, state)
    });
}

fn run_line(
    Listed { identity, overview, .. }: &Listed,
    is_marked: bool,
    width: u16,
    state: &State,
) -> Line<'static> {
    let theme = state.theme;
    let Overview { status, remarks, best, .. } = &**overview;
    let (run_state, share) = match &state.viewed {
        Some(Viewed { watcher, .. }) if watcher.run.name == identity.name => {
            (watcher.status.state, watcher.progress())
        }
        _ => (status.state, status.cells_done as f64 / status.cells as f64),
    };
    let (text, colour) = match run_state {
        RunState::Running => {
            let bar = "█".repeat((BAR_WIDTH as f64 * share).round() as usize);
            (format!("{bar:░<BAR_WIDTH$} {:>2}%", (100.0 * share) as usize), theme.accent)
        }
        RunState::Done => (run_state.to_string(), theme.good),
        RunState::Failed | RunState::Damaged => (run_state.to_string(), theme.bad),
        _ => (run_state.to_string(), theme.warning),
    };
    let name = format!("{}{}", shown_if(is_marked, "•"), identity.name);
    let room = usize::from(width).saturating_sub(width_of(&text) + BEST_WIDTH + 3);
    let name_width = width_of(&name).min(room);
    let tags = format!(" {}", remarks.written_tags());
    let best = best.map_or(String::new(), |best| format!("{:.1}", 100.0 * best));
    Line::from(vec![
        Span::raw(fitted(&name, name_width)),
        Span::styled(fitted(&shown_if(room > name_width + 4, tags), room - name_width), theme.dim),
        Span::styled(format!(" {text}"), colour),
        Span::raw(format!("{best:>BEST_WIDTH$}")),
    ])
}

pub fn draw_about(frame: &mut Frame, area: Rect, state: &State) {
    let Some(Listed { overview, .. }) = state.listed_run().filter(|_| !area.is_empty()) else { return };
    let Overview { run, remarks, .. } = &**overview;
    let started = run.spec.created.with_timezone(&chrono::Local).format("%Y-%m-%d %H:%M").to_string();
    let own = [
        ("note", printable(&remarks.note)),
        ("tags", remarks.written_tags()),
        ("started", started),
        ("preset", run.spec.preset.clone()),
    ];
    let mut lines = Vec::from(own.map(|(label, text)| (label.to_owned(), text)));
    lines.extend(state.viewed.iter().flat_map(|viewed| viewed.plan.iter().cloned()));
    lines.retain(|(label, text)| !text.is_empty() && label != "arms");
    let inner = panel(frame, area, &run.name, state.theme);
    // Too narrow for labels in a column of their own.
    let mut rows = Vec::new();
    for (label, text) in &lines {
        let whole = format!("{label} {text}");
        for (index, part) in wrapped(&whole, inner.width.into()).into_iter().enumerate() {
            let (head, rest) = part.split_at(if index == 0 { label.len().min(part.len()) } else { 0 });
            rows.push(Line::from(vec![
                Span::styled(head.to_owned(), state.theme.dim),
                Span::raw(rest.to_owned()),
            ]));
        }
    }
    frame.render_widget(Paragraph::new(rows), inner);
}
