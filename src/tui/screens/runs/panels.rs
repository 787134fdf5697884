//! The panels of the runs screen.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;

use crate::core::experiment::SeedGroup;
use crate::core::metrics::Metric;
use crate::core::present::{counted, duration};
use crate::core::store::{RunState, Watcher};
use crate::tui::Theme;
use crate::tui::state::{Listed, State, Viewed};
use crate::tui::widgets::{ListView, LossChart, draw_cell_grid, draw_empty, draw_seed_chart, fitted, panel};

const STATE_WIDTH: usize = 11;

pub fn draw_runs(frame: &mut Frame, area: Rect, state: &State, list: &mut ListView) {
    let runs = &state.catalogue.runs;
    let title = match state.run_position() {
        Some(selected) if runs.len() > usize::from(area.height / 2) => {
            format!("Runs · {} of {}", selected + 1, runs.len())
        }
        _ => "Runs".to_owned(),
    };
    let inner = panel(frame, area, &title, state.theme);
    list.draw(frame, inner, runs, state.run_position(), state.theme, |run| run_line(run, inner.width, state));
}

fn run_line(Listed { identity, status, .. }: &Listed, width: u16, state: &State) -> Line<'static> {
    let theme = state.theme;
    let (run_state, share) = match &state.viewed {
        Some(Viewed { watcher, .. }) if watcher.run.name == identity.name => {
            (watcher.status.state, watcher.progress())
        }
        _ => (status.state, status.cells_done as f64 / status.cells as f64),
    };
    let (text, colour) = match run_state {
        RunState::Running => (
            format!("{:░<6} {:>2}%", "█".repeat((6.0 * share) as usize), (100.0 * share) as usize),
            theme.accent,
        ),
        RunState::Done => (run_state.to_string(), theme.good),
        RunState::Failed | RunState::Damaged => (run_state.to_string(), theme.bad),
        _ => (run_state.to_string(), theme.warning),
    };
    let mark = if state.marked.contains(&identity.name) { "•" } else { "" };
    let width = usize::from(width).saturating_sub(STATE_WIDTH + 2);
    Line::from(vec![
        Span::raw(fitted(&format!("{mark}{}", identity.name), width)),
        Span::styled(format!("{text:>STATE_WIDTH$}"), colour),
    ])
}

pub fn draw_loss(
    frame: &mut Frame,
    area: Rect,
    watcher: &Watcher,
    charted: Option<SeedGroup>,
    chart: &mut LossChart,
    theme: Theme,
) {
    let spec = &watcher.run.spec;
    let cells: Vec<_> = spec
        .cells
        .iter()
        .zip(&watcher.cells)
        .filter(|(cell, _)| Some(cell.seed_group()) == charted)
        .collect();
    let Some(&(&first, _)) = cells.first() else {
        return draw_empty(
            frame,
            area,
            "Loss",
            "No arm of this run is trained, so there is no loss.\nPress enter for its results.",
            theme,
        );
    };
    let inner = panel(
        frame,
        area,
        &format!("Train loss · {} · {}", spec.arm_of(first).name, spec.stage_of(first)),
        theme,
    );
    let series: Vec<&[f32]> =
        cells.iter().map(|(_, progress)| &progress.losses[..]).filter(|losses| !losses.is_empty()).collect();
    // A Python model need not say how many epochs it will take.
    let epochs = series.iter().map(|losses| losses.len()).fold(first.epochs, usize::max);
    chart.draw(frame, inner, &series, epochs, theme);
}

pub fn draw_cells(frame: &mut Frame, area: Rect, viewed: &Viewed, theme: Theme) {
    let status = viewed.watcher.status;
    let left = viewed.time_left().map_or(String::new(), |time| format!(" · {} left", duration(time)));
    let inner = panel(frame, area, &format!("Cells {}/{}{left}", status.cells_done, status.cells), theme);
    draw_cell_grid(frame, inner, &viewed.watcher, theme);
}

pub fn draw_seeds(frame: &mut Frame, area: Rect, viewed: &Viewed, dataset: usize, theme: Theme) {
    let dataset = &viewed.watcher.run.spec.datasets[dataset].name;
    let arms: Vec<_> = viewed
        .spreads
        .iter()
        .filter(|arm| viewed.scores.dataset_name(arm.dataset) == dataset)
        .take(area.height.saturating_sub(3).into())
        .cloned()
        .collect();
    let windows = arms.iter().map(|arm| arm.windows).max().unwrap_or(0);
    let inner = panel(
        frame,
        area,
        &format!("Test AccHR@20 by seed · {dataset} · {}", counted(windows, "window")),
        theme,
    );
    draw_seed_chart(frame, inner, &viewed.scores, &arms, &Metric::default(), theme);
}

pub fn draw_log(frame: &mut Frame, area: Rect, viewed: &Viewed, theme: Theme) {
    let inner = panel(frame, area, "Workers", theme);
    let lines = viewed.log[viewed.log.len().saturating_sub(inner.height.into())..].iter().map(|line| {
        let time = line
            .time
            .map_or(String::new(), |time| time.with_timezone(&chrono::Local).format("%H:%M:%S").to_string());
        Line::from(vec![
            Span::styled(format!("{time:9}"), theme.dim),
            Span::styled(&line.text, if line.is_error { theme.bad } else { theme.text }),
        ])
    });
    frame.render_widget(Paragraph::new(lines.collect::<Vec<_>>()), inner);
}
