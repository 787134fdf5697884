//! A run's own forecast of one test window, with the crashes that it caught and missed.

use std::collections::HashMap;
use std::sync::Arc;

use crossterm::event::KeyCode;
use geo::Coord;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Position, Rect};
use ratatui::text::{Line, Span};

use super::streets::{Camera, Streets, as_list_key, list_keys};
use crate::core::api::{self, LinkOutcome, MapQuery, WindowMap};
use crate::core::dataset::Crash;
use crate::core::present::{ArmLabel, Brevity, counted};
use crate::core::store::Workspace;
use crate::core::writing::printable;
use crate::tui::Theme;
use crate::tui::job::Job;
use crate::tui::keymap::{Keymap, Keys};
use crate::tui::theme::Colour;
use crate::tui::widgets::{ListView, cut, draw_empty, draw_footnote, draw_lines, fitted, moved, panel};

/// The share of the links that is coloured, where the metric chooses by length.
const USUAL_SHARE: f64 = 0.2;

#[derive(Default)]
pub struct ForecastView {
    /// Unset, the screen shows the ranking.
    pub query: Option<MapQuery>,
    job: Job<MapQuery, Forecast>,
    shown: Option<Result<Arc<Forecast>, String>>,
    camera: Camera,
    /// A place among the outcomes.
    selected: usize,
    list: ListView,
}

struct Forecast {
    map: WindowMap,
    streets: Streets,
    share: f64,
    title: String,
    /// Those of the arm and of the baseline.
    labels: [String; 2],
    arms: usize,
}

fn symbol(caught: f64, theme: Theme) -> (char, Colour) {
    if caught >= 0.5 { ('●', theme.good) } else { ('✕', theme.bad) }
}

impl Forecast {
    fn load(workspace: &Workspace, query: &MapQuery) -> anyhow::Result<Self> {
        let map = api::window_map(workspace, query)?;
        let spec = workspace.run_with(&query.run)?.spec;
        let labels = ArmLabel::of_names(&Vec::from_iter(spec.arms.iter().map(|arm| arm.name.as_str())));
        let labels = [query.arm, query.against].map(|arm| printable(labels[arm].at(Brevity::NoModel)));
        let share = query.metric.share_chosen.unwrap_or(USUAL_SHARE);
        let bands = map.places.iter().map(|&place| usize::from(place > share));
        Ok(Self {
            streets: Streets::new(&map.segments.dataset.network, bands),
            title: format!(
                "{} · test window {} · {}",
                labels[0], map.window.first, spec.datasets[query.dataset].name
            ),
            arms: spec.arms.len(),
            map,
            share,
            labels,
        })
    }

    fn crashes(&self) -> &[Crash] {
        self.map.segments.all_crashes(self.map.window)
    }

    /// Where the link's first crash was.
    fn place_of(&self, outcome: usize) -> Option<Coord> {
        let link = self.map.outcomes.get(outcome)?.link;
        self.crashes().iter().find(|crash| crash.link as usize == link).map(|crash| crash.position)
    }

    fn name_of(&self, outcome: &LinkOutcome) -> String {
        match &self.map.segments.dataset.network.link(outcome.link).name {
            name if name.is_empty() => format!("link {}", outcome.link),
            name => printable(name),
        }
    }

    fn details(&self, outcome: &LinkOutcome) -> Vec<(String, String)> {
        let link = self.map.segments.dataset.network.link(outcome.link);
        let length = self.map.segments.all[outcome.link * self.map.segments.copies].length;
        let past = self.map.segments.before(self.map.window.first);
        let earlier = past.crashes(outcome.link * self.map.segments.copies, past.lookback(None)).len();
        let placed = |places: &[f64]| format!("in the top {:.0}%", (100.0 * places[outcome.link]).ceil());
        let lines = [
            ("link", cut(&format!("{length:.0} m {}", printable(&link.class)), 18)),
            ("crashes", format!("{:.0} now, {earlier} before", outcome.crashes)),
            ("the arm", placed(&self.map.places)),
            ("baseline", placed(&self.map.places_by_baseline)),
        ];
        lines.map(|(label, text)| (label.to_owned(), text)).into()
    }
}

impl ForecastView {
    pub fn open(&mut self, query: MapQuery) {
        *self = Self { query: Some(query), job: std::mem::take(&mut self.job), ..Self::default() };
        self.job.forget();
    }

    fn forecast(&self) -> Option<Arc<Forecast>> {
        self.shown.clone()?.ok()
    }

    fn select(&mut self, outcome: usize, forecast: &Forecast) {
        self.selected = outcome;
        if let Some(place) = forecast.place_of(outcome) {
            self.camera.follow(place);
        }
    }

    pub fn add_keys<'a>(&self, keys: &mut Keymap<'a, super::Map>) {
        if let Some((forecast, query)) = self.forecast().zip(self.query.clone()) {
            let query = MapQuery { window: Some(forecast.map.window.first), link: None, ..query };
            let stepped = forecast.clone();
            keys.change(list_keys(), "link", move |screen, key| {
                let view = &mut screen.forecast;
                view.select(
                    moved(view.selected, as_list_key(key), stepped.map.outcomes.len()).unwrap_or(0),
                    &stepped,
                );
            });
            let windows = &forecast.map.windows;
            let now = windows.partition_point(|&day| day < forecast.map.window.first);
            let [earlier, later] = [KeyCode::Up, KeyCode::Down].map(|key| MapQuery {
                window: moved(now, key, windows.len()).map(|place| windows[place]),
                ..query.clone()
            });
            keys.change(Keys::chars("< >", "<>,."), "window", |screen, key| {
                screen.forecast.query =
                    Some(if matches!(key, KeyCode::Char('<' | ',')) { earlier } else { later });
            });
            if let Some(place) = forecast.place_of(self.selected) {
                keys.change(Keys::enter(), "close up", move |screen, _| {
                    screen.forecast.camera.close_up(place)
                });
            }
            let next = MapQuery { arm: (query.arm + 1) % forecast.arms, ..query };
            keys.change('a', "arm", |screen, _| screen.forecast.query = Some(next));
            Camera::add_keys(keys, forecast.streets.bounds, |screen| &mut screen.forecast.camera);
        }
        keys.change('0', "the ranking", |screen, _| screen.forecast.query = None);
    }

    pub fn click(&mut self, at: Position) {
        if let Some(forecast) = self.forecast()
            && let Some(outcome) = self.list.hit(at, forecast.map.outcomes.len())
        {
            self.select(outcome, &forecast);
        }
    }

    /// Returns whether it needs drawing again.
    pub fn tick(&mut self, workspace: &Workspace) -> bool {
        let finished = self.job.finished().filter(|(query, _)| Some(query) == self.query.as_ref());
        if let Some(query) = &self.query {
            self.job.want(query.clone(), || {
                let (workspace, query) = (workspace.clone(), query.clone());
                move || Forecast::load(&workspace, &query)
            });
        }
        let Some((query, outcome)) = finished else { return false };
        if let Ok(forecast) = &outcome {
            let asked = forecast.map.outcomes.iter().position(|one| Some(one.link) == query.link);
            self.selected = asked.unwrap_or(0);
            if let Some(place) = asked.and_then(|outcome| forecast.place_of(outcome)) {
                self.camera.close_up(place);
            }
        }
        self.shown = Some(outcome.map(Arc::new).map_err(|error| format!("{error:#}")));
        true
    }

    pub fn is_busy(&self) -> bool {
        self.job.is_busy()
    }

    pub fn draw(&mut self, frame: &mut Frame, area: Rect, theme: Theme) {
        let forecast = match self.shown.clone() {
            Some(Ok(forecast)) => forecast,
            Some(Err(reason)) => {
                return draw_empty(
                    frame,
                    area,
                    "Map",
                    &format!("{reason}.\nPress 0 for the ranking."),
                    theme,
                );
            }
            None => return draw_empty(frame, area, "Map", "Forecasting from the kept fits…", theme),
        };
        let [main, side] =
            Layout::horizontal([Constraint::Fill(1), Constraint::Length((area.width * 2 / 5).min(50))])
                .areas(area);
        let [list, details] = Layout::vertical([Constraint::Fill(1), Constraint::Length(6)]).areas(side);
        self.draw_network(frame, main, &forecast, theme);

        let outcomes = &forecast.map.outcomes;
        let caught =
            |by: fn(&LinkOutcome) -> f64| outcomes.iter().map(|one| one.crashes * by(one)).sum::<f64>() + 0.0;
        let title = format!("Caught {:.0} of {}", caught(|one| one.caught), forecast.crashes().len());
        let inner = panel(frame, list, &title, theme);
        let theirs = format!("{} caught {:.0}", forecast.labels[1], caught(|one| one.caught_by_baseline));
        if forecast.labels[0] != forecast.labels[1] {
            draw_footnote(frame, list, &theirs, theme.dim);
        }
        self.list.draw(frame, inner, outcomes, Some(self.selected), theme, |outcome| {
            let (mark, colour) = symbol(outcome.caught, theme);
            let change = match (outcome.caught >= 0.5, outcome.caught_by_baseline >= 0.5) {
                (true, false) => "gained",
                (false, true) => "  lost",
                _ => "",
            };
            let name = fitted(&forecast.name_of(outcome), usize::from(inner.width).saturating_sub(11));
            Line::from(vec![
                Span::styled(format!("{mark} "), colour),
                Span::raw(name + " "),
                Span::styled(change, colour),
            ])
        });
        match outcomes.get(self.selected) {
            Some(outcome) => {
                let inner = panel(frame, details, &forecast.name_of(outcome), theme);
                draw_lines(frame, inner, &forecast.details(outcome), theme);
            }
            None => draw_empty(frame, details, &counted(0, "link"), "No crash in this window.", theme),
        }
    }

    fn draw_network(&mut self, frame: &mut Frame, area: Rect, forecast: &Forecast, theme: Theme) {
        let inner = panel(frame, area, &forecast.title, theme);
        let [network, legend] = Layout::vertical([Constraint::Fill(1), Constraint::Length(1)]).areas(inner);
        self.camera.area = network;
        let sheet = forecast.streets.draw(
            &self.camera,
            forecast.streets.bounds,
            &[theme.accent.into(), theme.border.into()],
        );
        sheet.dots.render(frame.buffer_mut());
        let caught: HashMap<usize, f64> =
            forecast.map.outcomes.iter().map(|one| (one.link, one.caught)).collect();
        for crash in forecast.crashes() {
            let (mark, colour) = symbol(caught.get(&(crash.link as usize)).copied().unwrap_or(0.0), theme);
            sheet.dots.mark(frame.buffer_mut(), sheet.dot_at(crash.position), mark, colour.bold());
        }
        if let Some(place) = forecast.place_of(self.selected) {
            sheet.dots.mark(frame.buffer_mut(), sheet.dot_at(place), '◆', theme.text.bold());
        }
        let roads = &forecast.map.segments.dataset.network;
        sheet.name_streets(
            frame.buffer_mut(),
            network,
            roads,
            self.camera.view(forecast.streets.bounds),
            |_| 1.0,
            theme.dim.into(),
        );
        let key = [
            Span::styled(format!("━ top {}%  ", (1000.0 * forecast.share).round() / 10.0), theme.accent),
            Span::styled("● caught  ", theme.good),
            Span::styled("✕ missed", theme.bad),
        ];
        frame.render_widget(Line::from_iter(key), legend);
        let note = if self.is_busy() {
            "working…".to_owned()
        } else {
            self.camera.width_text(forecast.streets.bounds)
        };
        draw_footnote(frame, area, &note, theme.dim);
    }
}
