//! The viewed run's arms and trials, with the best on validation first.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};

use super::Shown;
use crate::core::present::chart::COLOURS;
use crate::core::present::{Brevity, duration, shown_if, stage_name, trial_outcome};
use crate::core::progress::Showing;
use crate::core::stats::range;
use crate::core::writing::printable;
use crate::tui::Theme;
use crate::tui::state::Viewed;
use crate::tui::widgets::{Axis, ListView, cell_marks, draw_footnote, fitted, letter, panel, width_of};

const NOTE_WIDTH: usize = 12;
/// The headers of the figures, each as wide as its column.
const FIGURES: &str = "best epoch  validation   test";
const NARROWEST_STRIP: usize = 12;
/// The strip covers at least this much, so that a tiny gap does not look like a wide one.
const NARROWEST_RANGE: f64 = 0.04;

/// The widths of the columns that depend on the room.
struct Widths {
    label: usize,
    brevity: Brevity,
    cells: usize,
    strip: usize,
}

impl Widths {
    fn within(width: usize, Shown { viewed, board, .. }: &Shown) -> Self {
        let room = width.saturating_sub(4 + 2 + 2 + FIGURES.len() + 2 + NOTE_WIDTH);
        let most_cells = board.rows.iter().map(|row| viewed.progress.entrants[row.entrant].cells.len()).max();
        let cells = most_cells.unwrap_or(0).min(room / 4).max("cells".len());
        let brevity =
            Brevity::within(viewed.labels.iter(), (room * 2 / 5).max(20).min(room.saturating_sub(cells)));
        let longest = viewed.labels.iter().map(|label| width_of(label.at(brevity))).max().unwrap_or(0);
        let label = longest.max("arm".len()).min(room.saturating_sub(cells));
        let strip = room.saturating_sub(label + cells + 2);
        Self { label, brevity, cells, strip: if strip >= NARROWEST_STRIP { strip } else { 0 } }
    }
}

fn title(shown: &Shown) -> String {
    let viewed = shown.viewed;
    let status = viewed.watcher.status;
    let mut title = format!(
        "{} · cells {}/{}",
        stage_name(&viewed.watcher, shown.board),
        status.cells_done,
        status.cells
    );
    if let Some(left) = viewed.time_left() {
        let end = chrono::TimeDelta::from_std(left)
            .ok()
            .and_then(|left| chrono::Local::now().checked_add_signed(left));
        let format = if left.as_secs() < 20 * 3600 { "%H:%M" } else { "%a %H:%M" };
        title += &end
            .map_or(String::new(), |end| format!(" · ends {}, in {}", end.format(format), duration(left)));
    }
    title
}

/// What has become of a trial, or whether an arm overfits.
fn note(row: &Showing, viewed: &Viewed, theme: Theme) -> Span<'static> {
    let search = viewed.watcher.run.spec.search_of(viewed.progress.entrants[row.entrant].arm);
    let (text, colour) = match (search, &row.standing) {
        (Some(search), Some(standing)) => match trial_outcome(search, standing) {
            "winner" => ("trial: won".to_owned(), theme.good),
            "" | "finished" => ("trial".to_owned(), theme.dim),
            outcome => (outcome.to_owned(), theme.dim),
        },
        _ if row.overfits_from.is_some() => ("overfits".to_owned(), theme.warning),
        (Some(search), None) => {
            (if search.winner.is_some() { "tuned" } else { "being tuned" }.to_owned(), theme.dim)
        }
        (None, _) => (String::new(), theme.dim),
    };
    Span::styled(fitted(&text, NOTE_WIDTH), colour)
}

fn strip(row: &Showing, mut axis: Axis) -> String {
    if let Some((low, high)) = range(row.seeds.iter().copied()) {
        axis.span(low, high, '─');
    }
    for &seed in &row.seeds {
        axis.mark(seed, '○');
    }
    if let Some(mean) = row.validation {
        axis.mark(mean, '●');
    }
    axis.marks.into_iter().collect()
}

/// In whole points.
fn strip_ends(rows: &[Showing]) -> Option<(f64, f64)> {
    let (low, high) = range(rows.iter().flat_map(|row| row.seeds.iter().copied()))?;
    let margin = ((NARROWEST_RANGE - (high - low)) / 2.0).max(0.0);
    Some((
        (100.0 * (low - margin)).floor().max(0.0) / 100.0,
        (100.0 * (high + margin)).ceil().min(100.0) / 100.0,
    ))
}

pub fn draw(frame: &mut Frame, area: Rect, shown: &Shown, list: &mut ListView, theme: Theme) {
    let Shown { viewed, board, .. } = *shown;
    let inner = panel(frame, area, &title(shown), theme);
    let [header, body] = Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]).areas(inner);
    let widths = Widths::within(inner.width.into(), shown);
    let ends = strip_ends(&board.rows).filter(|_| widths.strip > 0);
    let scale = ends.map_or(String::new(), |(low, high)| {
        let caption = shown_if(widths.strip >= 32, " validation, by seed ");
        format!("{:<3.0}{caption:╌^width$}{:>3.0}", 100.0 * low, 100.0 * high, width = widths.strip - 6)
    });
    let [arm, cells] = [fitted("arm", widths.label), fitted("cells", widths.cells)];
    let headers = format!("    {arm}  {cells}  {FIGURES}  {:NOTE_WIDTH$}  {scale}", "");
    frame.render_widget(Line::styled(headers, theme.dim), header);
    let hidden = board.rows.len().saturating_sub(body.height.into());
    draw_footnote(
        frame,
        area,
        &shown_if(hidden > 0, format!("{} of {}", shown.row + 1, board.rows.len())),
        theme.dim,
    );

    let test = &viewed.tests[board.stage.dataset];
    list.draw(frame, body, &board.rows, Some(shown.row), theme, |row| {
        let entrant = &viewed.progress.entrants[row.entrant];
        let colour = theme.series(row.entrant);
        let label = fitted(&printable(viewed.labels[row.entrant].at(widths.brevity)), widths.label);
        let mut line =
            Line::from(Span::styled(format!("{} {label}  ", letter(row.entrant % COLOURS)), colour));
        let marks = cell_marks(&viewed.watcher, &entrant.cells, widths.cells, theme);
        let padding = " ".repeat(widths.cells.saturating_sub(marks.width()));
        line.extend(marks.spans);
        let best = row.best.map_or(String::new(), |(epoch, _)| epoch.to_string());
        let validation = row.validation.map_or(String::new(), |rate| format!("{:.1}", 100.0 * rate));
        let tested =
            test.means.get(&entrant.arm).filter(|_| entrant.trial.is_none()).map_or("", String::as_str);
        line.push_span(format!("{padding}  {best:>10}  {validation:>10}  {tested:>5}  "));
        line.push_span(note(row, viewed, theme));
        if let Some(ends) = ends {
            line.push_span(Span::styled(format!("  {}", strip(row, Axis::new(ends, widths.strip))), colour));
        }
        line
    });
}
