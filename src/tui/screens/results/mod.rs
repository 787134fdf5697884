//! The analyses of the viewed run, or of the marked runs together.

mod answer;
mod drawing;

use std::sync::Arc;

use crossterm::event::KeyCode;
use ratatui::Frame;
use ratatui::layout::{Position, Rect};

use self::answer::{Answer, Page, ResultsQuery};
use self::drawing::LaidOut;
use super::{Screen, next_match};
use crate::core::analysis::Comparison;
use crate::core::api::MapQuery;
use crate::core::metrics::{Metric, Section};
use crate::core::present::{VIEWS, View};
use crate::tui::action::Action;
use crate::tui::cycle::{after, before};
use crate::tui::job::Job;
use crate::tui::keymap::{Keymap, Keys};
use crate::tui::operation::Operation;
use crate::tui::state::State;
use crate::tui::widgets::{ListView, Scroll, moved};

#[derive(Default)]
pub struct Results {
    /// Unset, the one that the run's preset is made for, or else the paired table.
    view: Option<&'static View>,
    against: usize,
    /// The labels of the arms that are not compared.
    left_out: Vec<String>,
    metric: Option<String>,
    /// It wraps around, so that it suits any run.
    page: usize,
    /// Of a page that has more than fit.
    first_chart: usize,
    /// A row of the page's table, which may have shrunk since.
    selected: usize,
    list: ListView,
    scroll: Scroll,
    view_tabs: Vec<(&'static View, Rect)>,
    arm_of_errors: Option<String>,
    laid_out: Option<LaidOut>,
    job: Job<ResultsQuery, Answer>,
    shown: Option<(ResultsQuery, Result<Arc<Answer>, String>)>,
}

fn ask_where_to_save(query: &ResultsQuery, answer: &Answer) -> Action {
    let output = answer.output.clone();
    let (label, ending) = match output.charts.is_empty() {
        true => ("save as .tex .md .csv .json", "tex"),
        false => ("save as .pdf .svg .png .tex .md .csv .json", "pdf"),
    };
    let suggestion = format!("{}-{}.{ending}", query.run.name, query.view.name);
    Action::ask_for_file(label, suggestion, |path| Operation::SaveOutput { output, path })
}

impl Results {
    fn view(&self, state: &State) -> &'static View {
        self.view.or_else(|| state.viewed.as_ref()?.evidence().presets_view()).unwrap_or(View::PAIRED)
    }

    fn turn_to(&mut self, view: Option<&'static View>) {
        self.view = view;
        self.scroll = Scroll::default();
        self.first_chart = 0;
        self.selected = 0;
    }

    fn answer(&self) -> Option<Arc<Answer>> {
        self.shown.as_ref()?.1.clone().ok()
    }

    fn page_of<'a>(&self, answer: &'a Answer) -> &'a Page {
        &answer.pages[self.page % answer.pages.len()]
    }

    /// Those of the page. There are none in any other view.
    fn comparisons<'a>(&self, answer: &'a Answer) -> &'a [Comparison] {
        match self.page_of(answer) {
            Page::Paired { rows, .. } => rows,
            _ => &[],
        }
    }

    /// Those that can be selected.
    fn rows(&self) -> usize {
        self.answer().map_or(0, |answer| match self.page_of(&answer) {
            Page::Errors { gains, .. } => gains.gains.len(),
            _ => self.comparisons(&answer).len(),
        })
    }

    fn add_keys_of_page<'a>(&self, keys: &mut Keymap<'a, Self>, answer: &Answer) {
        let selected = self.selected.min(self.rows().saturating_sub(1));
        match self.page_of(answer) {
            Page::Paired { rows, .. } => {
                let arm = rows[selected].arm.clone();
                let wanted = arm.clone();
                keys.change(Keys::enter(), "errors", |screen, _| {
                    screen.turn_to(Some(View::ERRORS));
                    screen.arm_of_errors = Some(wanted);
                });
                if rows.len() > 1 {
                    keys.change('-', "leave out", |screen, _| screen.left_out.push(arm));
                }
                keys.change(Keys::pages(), "windows", |screen, key| screen.scroll.press(key));
                keys.act('/', "search", || Action::Search);
            }
            Page::Errors { gains, forecast: Some(forecast) } => {
                let query = MapQuery { link: gains.gains[selected].link(), ..MapQuery::clone(forecast) };
                keys.act(Keys::enter(), "map", || Action::ShowForecast(Box::new(query)));
                let [earlier, later] = [before, after].map(|step| step(&answer.rivals, &gains.gains[0].arm));
                keys.change(Keys::chars("[ ]", "[]"), "arm", |screen, key| {
                    screen.arm_of_errors = if key == KeyCode::Char('[') { earlier } else { later };
                });
            }
            Page::Plain { charts, .. } if charts.len() > 1 => {
                keys.change('v', "chart", |screen, _| screen.first_chart += 1)
            }
            Page::Errors { .. } | Page::Plain { .. } => {}
        }
    }

    fn next_metric(&mut self) {
        let usual = [Section::Ranking, Section::Errors].into_iter().flat_map(Metric::all_in);
        let names: Vec<String> = usual.map(|metric| metric.to_string()).collect();
        self.metric = after(&names, &self.metric.clone().unwrap_or(Metric::default().to_string()));
    }
}

impl Screen for Results {
    fn draw(&mut self, frame: &mut Frame, area: Rect, state: &State) {
        self.draw_all(frame, area, state);
    }

    fn keys<'a>(&self, state: &'a State) -> Keymap<'a, Self> {
        let mut keys = Keymap::<Self>::new();
        if state.viewed.is_none() {
            return keys;
        }
        let rows = self.rows();
        keys.change(Keys::sideways(), "view", |screen, key| {
            let current = screen.view(state);
            screen.turn_to(if key == KeyCode::Left {
                before(VIEWS, &current)
            } else {
                after(VIEWS, &current)
            });
        });
        if rows > 0 {
            keys.change(Keys::up_and_down(), "row", move |screen, key| {
                screen.selected = moved(screen.selected.min(rows - 1), key, rows).unwrap_or(0);
            });
        } else {
            keys.change(Keys::up_and_down().and(Keys::pages()), "scroll", |screen, key| {
                screen.scroll.press(key);
            });
        }
        if let Some((query, Ok(answer))) = self.shown.clone() {
            if answer.pages.len() > 1 {
                keys.change('d', "dataset", |screen, _| screen.page += 1);
            }
            let saved = answer.clone();
            keys.act('e', "export", move || ask_where_to_save(&query, &saved));
            self.add_keys_of_page(&mut keys, &answer);
        }
        keys.change('a', "against", |screen, _| screen.against += 1);
        keys.change('m', "metric", |screen, _| screen.next_metric());
        if !self.left_out.is_empty() {
            keys.change('+', "all arms", |screen, _| screen.left_out.clear());
        }
        keys.change(Keys::chars("< >", "<>"), "sideways", |screen, key| screen.scroll.press(key));
        keys.act('M', "any metric", || {
            Action::ask("metric, such as acchr@2.5 or f1", "", |text| {
                Ok(Action::SetMetric((!text.is_empty()).then(|| text.to_lowercase())))
            })
        });
        keys
    }

    fn click(&mut self, at: Position, _state: &State) -> Action {
        if let Some(&(view, _)) = self.view_tabs.iter().find(|(_, place)| place.contains(at)) {
            self.turn_to(Some(view));
        }
        if let Some(row) = self.list.hit(at, self.rows()) {
            self.selected = row;
        }
        Action::Nothing
    }

    fn find(&mut self, matches: &dyn Fn(&str) -> bool, _state: &State) -> Option<Action> {
        let answer = self.answer()?;
        self.selected = next_match(self.comparisons(&answer), self.selected, |row| matches(&row.arm))?;
        Some(Action::Nothing)
    }

    fn observe(&mut self, action: &Action, _state: &State) {
        match action {
            Action::SetMetric(metric) => self.metric = metric.clone(),
            Action::ShowView(view) => self.turn_to(Some(view)),
            _ => {}
        }
    }

    fn explanation(&self) -> &'static [(&'static str, &'static str)] {
        &[
            ("acchr@20", "the share of each day's crashes on the top 20% of links"),
            ("interval", "allows for dates, rare crashes, seeds and the number of arms"),
            ("verdict", "from that interval; equivalent is within the metric's margin"),
            ("t p", "paired by window with seeds averaged, as is Wilcoxon p"),
            ("step", "how far one crash moves a score; none is shown finer"),
            ("runs", "mark them with space on the runs screen to compare across them"),
        ]
    }

    fn tick(&mut self, state: &State, is_shown: bool) -> bool {
        let mut has_changed = self.job.is_busy();
        if let Some((query, outcome)) = self.job.finished() {
            self.shown = Some((query, outcome.map(Arc::new).map_err(|error| format!("{error:#}"))));
        }
        if self.shown.take_if(|(query, _)| Some(&query.run.name) != state.selected_run.as_ref()).is_some() {
            self.left_out.clear();
            has_changed = true;
        }
        if self.shown.is_none() && !self.job.is_busy() {
            self.job.forget();
        }
        if is_shown && let Some(viewed) = &state.viewed {
            let run = viewed.watcher.run.identity();
            let query = ResultsQuery {
                marked: state.marked.iter().filter(|marked| **marked != run.name).cloned().collect(),
                run,
                finished_cells: viewed.finished_cells(),
                view: self.view(state),
                against: self.against,
                left_out: self.left_out.clone(),
                metric: self.metric.clone(),
                arm_of_errors: self.arm_of_errors.clone(),
            };
            self.job.want(query.clone(), || {
                let workspace = state.workspace.clone();
                let evidence = viewed.evidence();
                move || query.answer(&workspace, evidence)
            });
        }
        has_changed
    }

    fn is_busy(&self) -> bool {
        self.job.is_busy()
    }
}
