//! The analyses of the viewed run, or of the marked runs together.

mod answer;

use std::sync::Arc;

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Position, Rect};
use ratatui::text::{Line, Span};

use self::answer::{Answer, Query, answer, format_of};
use super::{Hint, SEARCH, Screen, new_file, next_match};
use crate::core::analysis::Comparison;
use crate::core::experiment::{ERRORS, HIT_RATES, MAIN_METRIC, Preset, RANKING};
use crate::core::present::{Sheet, VIEWS, comparison_notes, comparison_sheet};
use crate::core::store::State;
use crate::core::writing::write_file;
use crate::tui::Theme;
use crate::tui::job::Job;
use crate::tui::state::Shared;
use crate::tui::widgets::{
    List, Scroll, clipped, draw_chart, draw_empty, draw_paired_table, moved, panel, sheet_lines,
};

#[derive(Default)]
pub struct Results {
    /// Unset, the one that goes with the run's preset.
    view: Option<usize>,
    against: usize,
    metric: Option<String>,
    /// It wraps around, so that it suits any run.
    dataset: usize,
    selected: usize,
    list: List,
    scroll: Scroll,
    tabs: Vec<Rect>,
    job: Job<Query, Answer>,
    shown: Option<(Query, Result<Arc<Answer>, String>)>,
}

impl Results {
    fn view(&self, shared: &Shared) -> usize {
        let preset = shared
            .viewed
            .as_ref()
            .and_then(|viewed| Preset::named(Some(&viewed.watcher.run.spec.preset)).ok());
        let special = preset
            .map(|preset| preset.view)
            .filter(|view| Preset::named(None).is_ok_and(|usual| usual.view != *view));
        self.view.or(VIEWS.iter().position(|view| Some(view.name) == special)).unwrap_or(0)
    }

    fn current(&self) -> Option<&Arc<Answer>> {
        self.shown.as_ref()?.1.as_ref().ok()
    }

    /// The rows of one dataset.
    fn table<'a>(&self, answer: &'a Answer) -> &'a [(Comparison, Sheet)] {
        let tables: Vec<_> = answer.paired.chunk_by(|a, b| a.0.dataset == b.0.dataset).collect();
        self.dataset.checked_rem(tables.len()).map_or(&[], |index| tables[index])
    }

    fn draw_heading(&mut self, frame: &mut Frame, area: Rect, shared: &Shared) {
        let (theme, view) = (shared.theme, self.view(shared));
        let [names, tabs] = Layout::vertical([Constraint::Length(1); 2]).areas(area);
        let Some(watcher) = shared.viewed.as_ref().map(|viewed| &viewed.watcher) else { return };
        let (state, ink) = match watcher.status.state {
            State::Done => ("done".to_owned(), theme.dim),
            state => (
                format!(
                    "{state} · provisional, from {} of {} cells",
                    watcher.status.cells_done, watcher.status.cells
                ),
                theme.warning,
            ),
        };
        let runs = self.shown.as_ref().map_or(watcher.run.name.clone(), |(query, _)| query.runs.join(" + "));
        let working =
            if self.job.busy_for().is_some_and(|time| time.as_millis() > 30) { " · working…" } else { "" };
        frame.render_widget(
            Line::from(vec![
                Span::styled(format!("  {}", clipped(&runs, usize::from(area.width) / 2)), theme.text.bold()),
                Span::styled(format!(" · {state}{working}"), ink),
            ]),
            names,
        );
        self.tabs =
            Layout::horizontal(VIEWS.iter().map(|view| Constraint::Length(view.name.len() as u16 + 2)))
                .horizontal_margin(1)
                .split(tabs)
                .to_vec();
        for (index, (one, &place)) in VIEWS.iter().zip(&self.tabs).enumerate() {
            let label = if index == view {
                Span::styled(format!("‹{}›", one.name), theme.accent.bold())
            } else {
                Span::styled(format!(" {}", one.name), theme.dim)
            };
            frame.render_widget(label, place);
        }
    }

    fn draw_paired(&mut self, frame: &mut Frame, area: Rect, answer: &Answer, theme: Theme) {
        let table = self.table(answer);
        let rows: Vec<Comparison> = table.iter().map(|(row, _)| row.clone()).collect();
        self.selected = self.selected.min(rows.len() - 1);
        let [top, below] = Layout::vertical([
            Constraint::Length((rows.len() as u16 + 3).min(area.height * 3 / 5)),
            Constraint::Fill(1),
        ])
        .areas(area);
        let sheet = comparison_sheet(&rows);
        let inner = panel(frame, top, &sheet.title, theme);
        draw_paired_table(frame, inner, sheet, &rows, (&mut self.list, self.selected), theme);

        let (row, windows) = &table[self.selected];
        let inner = panel(frame, below, &windows.title, theme);
        let notes = Sheet { notes: comparison_notes(row), ..Sheet::default() };
        let sheets =
            answer.settings.iter().cloned().chain([notes, Sheet { title: String::new(), ..windows.clone() }]);
        self.scroll.draw(frame, inner, sheet_lines(&sheets.collect::<Vec<_>>(), inner.width, theme), theme);
    }

    fn draw_page(&mut self, frame: &mut Frame, area: Rect, answer: &Answer, title: &str, theme: Theme) {
        let (page, is_wide) = (&answer.page, area.width >= 150);
        let chart = self.dataset.checked_rem(page.charts.len());
        let lines = sheet_lines(
            chart.map_or(&page.sheets[..], |index| &page.sheets[index..=index]),
            area.width - 4,
            theme,
        );
        let [text, plot] = match chart {
            Some(_) if is_wide => Layout::horizontal([Constraint::Fill(1); 2]).areas(area),
            Some(_) => Layout::vertical([
                Constraint::Length((lines.len() as u16 + 2).min(area.height * 2 / 5)),
                Constraint::Fill(1),
            ])
            .areas(area),
            None => [area, Rect::ZERO],
        };
        let inner = panel(frame, text, title, theme);
        self.scroll.draw(frame, inner, lines, theme);
        if let Some(chart) = chart.map(|index| &page.charts[index]) {
            let inner = panel(frame, plot, &chart.title, theme);
            draw_chart(frame.buffer_mut(), inner, chart, theme);
        }
    }

    fn turn_to(&mut self, view: usize) {
        (self.view, self.scroll) = (Some(view % VIEWS.len()), Scroll::default());
    }
}

impl Screen for Results {
    fn draw(&mut self, frame: &mut Frame, area: Rect, shared: &Shared) {
        let theme = shared.theme;
        if shared.selected_run.is_none() {
            return draw_empty(frame, area, "Results", "No runs yet.\nPress 2 to launch one.", theme);
        }
        let [heading, body] = Layout::vertical([Constraint::Length(2), Constraint::Fill(1)]).areas(area);
        self.draw_heading(frame, heading, shared);
        match self.shown.clone() {
            None => draw_empty(frame, body, "Results", "Reading the run…", theme),
            Some((_, Err(reason))) => draw_empty(
                frame,
                body,
                "Results",
                &format!("{reason}.\nPress ← or → for another view, or 3 to see the run."),
                theme,
            ),
            Some((_, Ok(answer))) if !answer.paired.is_empty() => {
                self.draw_paired(frame, body, &answer, theme)
            }
            Some((query, Ok(answer))) => self.draw_page(frame, body, &answer, VIEWS[query.view].name, theme),
        }
    }

    fn press(&mut self, key: KeyEvent, shared: &mut Shared) {
        let (rows, metric) = (
            self.current().map_or(0, |answer| self.table(answer).len()),
            self.metric.as_deref().unwrap_or(MAIN_METRIC),
        );
        match key.code {
            KeyCode::Left => self.turn_to(self.view(shared) + VIEWS.len() - 1),
            KeyCode::Right => self.turn_to(self.view(shared) + 1),
            KeyCode::Char('a') => self.against += 1,
            KeyCode::Char('d') => self.dataset += 1,
            KeyCode::Char('m') => {
                let usual = [&HIT_RATES[..], &RANKING, &ERRORS[..2]].concat();
                self.metric = Some(
                    usual[usual
                        .iter()
                        .position(|known| *known == metric)
                        .map_or(0, |index| (index + 1) % usual.len())]
                    .to_owned(),
                );
            }
            KeyCode::Char('M') => shared.ask('M', "metric, such as acchr@2.5 or f1", ""),
            KeyCode::Char('e') if self.current().is_some() => {
                shared.ask(
                    'e',
                    "save as .csv, .md, .tex or .json",
                    format!(
                        "{}-{}.csv",
                        shared.selected_run.clone().unwrap_or_default(),
                        VIEWS[self.view(shared)].name
                    ),
                );
            }
            code @ (KeyCode::Up | KeyCode::Down | KeyCode::Home | KeyCode::End) if rows > 0 => {
                self.selected = moved(self.selected, code, rows).unwrap_or(0)
            }
            code => self.scroll.press(code),
        }
    }

    fn click(&mut self, at: Position, _: &mut Shared) {
        self.tabs.iter().position(|tab| tab.contains(at)).into_iter().for_each(|view| self.turn_to(view));
        self.selected = self.list.hit(at).unwrap_or(self.selected);
    }

    fn answer(&mut self, key: char, text: &str, shared: &mut Shared) {
        if key == 'M' {
            self.metric = Some(text.to_lowercase()).filter(|metric| !metric.is_empty());
        } else if let Some((path, answer)) = shared.attempt(new_file(text)).zip(self.current().cloned()) {
            shared.act("saving", move |_| {
                write_file(&path, answer.page.text(format_of(&path)?)?)
                    .map(|()| (format!("wrote {}", path.display()), None))
            });
        }
    }

    fn find(&mut self, matches: &dyn Fn(&str) -> bool, _: &mut Shared) -> bool {
        let rows = self.current().map_or(&[][..], |answer| self.table(answer));
        next_match(self.selected, rows.len(), |index| matches(&rows[index].0.arm))
            .map(|index| self.selected = index)
            .is_some()
    }

    fn hints(&self, shared: &Shared) -> Vec<Hint> {
        let Some(viewed) = &shared.viewed else { return Vec::new() };
        let is_paired = self.current().is_some_and(|answer| !answer.paired.is_empty());
        let mut hints = vec![
            ("←→", "view"),
            ("↑↓", if is_paired { "arm" } else { "scroll" }),
            ("a", "against"),
            ("m", "metric"),
        ];
        hints.extend((viewed.scores.datasets.len() > 1).then_some(("d", "dataset")));
        hints.extend(self.current().map(|_| ("e", "export")));
        hints.extend(if is_paired {
            &[("pgup pgdn", "windows"), SEARCH][..]
        } else {
            &[("< >", "sideways")]
        });
        hints.push(("M", "any metric"));
        hints
    }

    fn explanation(&self) -> &'static [Hint] {
        &[
            ("acchr@20", "the share of each day's crashes on the top 20% of links"),
            ("interval", "allows for shared dates, seeds and the number of arms"),
            ("verdict", "from that interval; equivalent means within one point"),
            ("t p", "paired by window with seeds averaged, as is Wilcoxon p"),
            ("step", "how far one crash moves a score; none is shown finer"),
            ("runs", "mark them with space on the runs screen to compare across them"),
        ]
    }

    fn tick(&mut self, shared: &mut Shared, is_shown: bool) -> bool {
        let finished = self
            .job
            .finished()
            .map(|(query, outcome)| (query, outcome.map(Arc::new).map_err(|error| format!("{error:#}"))));
        let has_changed = finished.is_some() || self.job.is_busy();
        self.shown = finished
            .or(self.shown.take())
            .filter(|(query, _)| query.runs.last() == shared.selected_run.as_ref());
        if self.shown.is_none() && !self.job.is_busy() {
            self.job.forget();
        }
        if let Some(viewed) = shared.viewed.as_ref().filter(|_| is_shown) {
            let name = &viewed.watcher.run.name;
            let query = Query {
                runs: shared.marked.iter().filter(|marked| *marked != name).chain([name]).cloned().collect(),
                finished_cells: viewed.finished_cells(),
                view: self.view(shared),
                against: self.against,
                metric: self.metric.clone().unwrap_or(MAIN_METRIC.to_owned()),
            };
            self.job.want(query.clone(), || {
                let (workspace, scores) = (shared.workspace.clone(), viewed.scores.clone());
                move || answer(&workspace, &query, scores)
            });
        }
        has_changed
    }

    fn is_busy(&self) -> bool {
        self.job.is_busy()
    }
}
