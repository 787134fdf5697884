//! The network coloured by risk, beside the ranking and one site's evidence.

mod drawing;
mod forecast;
mod risk_map;
mod streets;

use std::sync::Arc;

use crossterm::event::KeyCode;
use geo::{Distance, Euclidean};
use ratatui::Frame;
use ratatui::layout::{Position, Rect};

use self::forecast::ForecastView;
use self::risk_map::RiskMap;
pub use self::risk_map::site_as_text;
use self::streets::{Camera, as_list_key, list_keys};
use super::{Screen, WheelKeys, next_match};
use crate::core::api;
use crate::core::dataset::RoadUser;
use crate::core::present::surroundings;
use crate::core::ranking::{BANDS, RankBy, RankOptions, Unit};
use crate::tui::action::Action;
use crate::tui::cycle::after;
use crate::tui::job::Job;
use crate::tui::keymap::{Keymap, Keys};
use crate::tui::operation::Operation;
use crate::tui::state::State;
use crate::tui::widgets::{ListView, Scroll, moved};

const KILLED_OR_SERIOUS: [f64; 3] = [1.0, 1.0, 0.0];

#[derive(Default)]
pub struct Map {
    options: RankOptions,
    /// By the dataset's hash.
    job: Job<(String, RankOptions), RiskMap>,
    /// With the dataset's hash.
    shown: Option<(String, Result<Arc<RiskMap>, String>)>,
    camera: Camera,
    /// While it has a query, it is shown in place of the ranking.
    forecast: ForecastView,
    /// A place in the ranking. Read it through [`RiskMap::row`].
    selected: usize,
    list: ListView,
    /// The selected site is shown close up, beside its crashes.
    shows_evidence: bool,
    scroll: Scroll,
    has_crashes: bool,
    hidden_bands: usize,
    seconds_waited: Option<u64>,
}

fn ask_where_to_save(dataset: String, map: &RiskMap) -> Action {
    let ranking = map.ranking.clone();
    Action::ask_for_file(
        "save as .csv, .gpkg, .geojson, .parquet or .html",
        format!("{dataset}.gpkg"),
        |path| Operation::SaveRanking { dataset, ranking, path },
    )
}

impl Map {
    fn risk_map(&self) -> Option<Arc<RiskMap>> {
        self.shown.as_ref()?.1.clone().ok()
    }

    fn go_to(&mut self, index: usize, map: &RiskMap) {
        self.selected = index;
        self.scroll = Scroll::default();
        if self.shows_evidence {
            self.camera.viewport = None;
        } else {
            self.camera.follow(map.row(index).site.centre);
        }
    }

    fn show_evidence(&mut self, is_shown: bool) {
        self.shows_evidence = is_shown;
        self.camera.viewport = None;
        self.scroll = Scroll::default();
    }

    fn add_keys_of_list<'a>(&self, keys: &mut Keymap<'a, Self>, map: Arc<RiskMap>) {
        if self.shows_evidence {
            keys.change(Keys::escape().and(Keys::enter()), "whole map", |screen, _| {
                screen.show_evidence(false)
            });
            keys.change(Keys::pages(), "scroll", |screen, key| screen.scroll.press(key));
        } else {
            keys.change(Keys::enter(), "crashes", |screen, _| screen.show_evidence(true));
        }
        keys.change(list_keys(), "site", move |screen, key| {
            screen.go_to(moved(screen.selected, as_list_key(key), map.ranking.rows.len()).unwrap_or(0), &map);
        });
    }

    fn add_map_keys<'a>(&self, keys: &mut Keymap<'a, Self>, dataset: &'a str, map: Arc<RiskMap>) {
        let bounds = if self.shows_evidence {
            surroundings(&map.ranking, map.row(self.selected))
        } else {
            map.streets.bounds
        };
        Camera::add_keys(keys, bounds, |screen| &mut screen.camera);
        keys.act('/', "search", || Action::Search);
        keys.act('e', "export", move || ask_where_to_save(dataset.to_owned(), &map));
        keys.change('c', "all crashes", |screen, _| screen.has_crashes = !screen.has_crashes);
        keys.change('b', "fewer bands", |screen, _| screen.hidden_bands = (screen.hidden_bands + 1) % BANDS);
    }

    fn add_keys_of_question(keys: &mut Keymap<'_, Self>) {
        keys.change('u', "unit", |screen, _| {
            screen.options.unit = match screen.options.unit {
                Unit::Links => Unit::Junctions,
                Unit::Junctions => Unit::Corridors,
                Unit::Corridors => Unit::Links,
            };
        });
        keys.change('w', "KSI", |screen, _| {
            let weights = &mut screen.options.weights;
            *weights = if weights.is_empty() { KILLED_OR_SERIOUS.to_vec() } else { Vec::new() };
        });
        keys.change('r', "road user", |screen, _| {
            screen.options.road_user = match screen.options.road_user {
                None => Some(RoadUser::Pedestrian),
                Some(RoadUser::Pedestrian) => Some(RoadUser::Cyclist),
                Some(RoadUser::Cyclist) => None,
            };
        });
        keys.change('o', "order", |screen, _| {
            screen.options.by = after(&RankBy::ALL, &screen.options.by).unwrap_or(RankBy::Density)
        });
    }

    fn add_ranking_keys<'a>(keys: &mut Keymap<'a, Self>, dataset: &'a str, state: &'a State) {
        keys.act('d', "dataset", move || {
            let names: Vec<&str> = state.catalogue.datasets.iter().map(|entry| entry.name.as_str()).collect();
            Action::SelectDataset(after(&names, &dataset).unwrap_or(dataset).to_owned())
        });
        keys.on('a', "arm", |screen, _| {
            Action::ask("arm", screen.options.arm.clone(), |text| Ok(Action::SetRankingArm(text.to_owned())))
        });
        keys.change('0', "defaults", |screen, _| {
            screen.options = RankOptions::default();
            screen.show_evidence(false);
            screen.hidden_bands = 0;
        });
    }
}

impl Screen for Map {
    fn draw(&mut self, frame: &mut Frame, area: Rect, state: &State) {
        if self.forecast.query.is_some() {
            return self.forecast.draw(frame, area, state.theme);
        }
        self.draw_all(frame, area, state);
    }

    fn keys<'a>(&self, state: &'a State) -> Keymap<'a, Self> {
        let mut keys = Keymap::new();
        if self.forecast.query.is_some() {
            self.forecast.add_keys(&mut keys);
            return keys;
        }
        let Some(dataset) = state.dataset() else { return keys };
        if let Some(map) = self.risk_map() {
            self.add_keys_of_list(&mut keys, map);
        }
        Self::add_keys_of_question(&mut keys);
        if let Some(map) = self.risk_map() {
            self.add_map_keys(&mut keys, &dataset.name, map);
        }
        Self::add_ranking_keys(&mut keys, &dataset.name, state);
        keys
    }

    fn wheel_keys(&self) -> WheelKeys {
        WheelKeys { up: KeyCode::Char('+'), down: KeyCode::Char('-') }
    }

    fn click(&mut self, at: Position, _state: &State) -> Action {
        if self.forecast.query.is_some() {
            self.forecast.click(at);
            return Action::Nothing;
        }
        let Some(map) = self.risk_map().filter(|_| !self.shows_evidence) else { return Action::Nothing };
        if let Some(index) = self.list.hit(at, map.ranking.rows.len()) {
            self.go_to(index, &map);
        } else if self.camera.area.contains(at) {
            let place = self.camera.place_at(map.streets.bounds, at);
            let distances = map.ranking.rows.iter().map(|row| Euclidean.distance(row.site.centre, place));
            self.selected =
                distances.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(index, _)| index);
        }
        Action::Nothing
    }

    fn find(&mut self, matches: &dyn Fn(&str) -> bool, _state: &State) -> Option<Action> {
        let map = self.risk_map()?;
        let rows = &map.ranking.rows;
        // A new search starts from the street's riskiest site.
        let from = if matches(&map.row(self.selected).site.name) { self.selected } else { rows.len() - 1 };
        self.selected = next_match(rows, from, |row| matches(&row.site.name))?;
        self.show_evidence(true);
        Some(Action::Nothing)
    }

    fn observe(&mut self, action: &Action, _state: &State) {
        match action {
            Action::SetRankingArm(arm) => self.options.arm = arm.clone(),
            Action::ShowForecast(query) => self.forecast.open(*query.clone()),
            _ => {}
        }
    }

    fn explanation(&self) -> &'static [(&'static str, &'static str)] {
        &[
            ("predicted", "crashes a year at a site like this, from the other sites"),
            ("expected", "the arm's forecast, which weighs in its own record"),
            ("why", "what multiplies that, against ordinary road of its size"),
            ("KSI", "crashes that killed or seriously injured someone"),
        ]
    }

    fn tick(&mut self, state: &State, is_shown: bool) -> bool {
        let hash = state.dataset().map(|entry| &entry.hash);
        let mut has_changed = self.forecast.tick(&state.workspace);
        if let Some(((hash, _), outcome)) = self.job.finished() {
            self.shown = Some((hash, outcome.map(Arc::new).map_err(|error| format!("{error:#}"))));
            self.selected = 0;
            has_changed = true;
        }
        self.shown.take_if(|(shown, _)| Some(&*shown) != hash);
        if self.shown.is_none() && !self.job.is_busy() {
            self.camera.viewport = None;
            self.job.forget();
        }
        if is_shown
            && self.forecast.query.is_none()
            && let Some(hash) = hash
        {
            self.job.want((hash.clone(), self.options.clone()), || {
                let workspace = state.workspace.clone();
                let hash = hash.clone();
                let options = self.options.clone();
                move || Ok(RiskMap::new(api::rank_stored(&workspace, &hash, &options)?))
            });
        }
        let waited = self.job.busy_for().map(|time| time.as_secs());
        has_changed |= std::mem::replace(&mut self.seconds_waited, waited) != waited;
        has_changed
    }

    fn is_busy(&self) -> bool {
        self.job.is_busy() || self.forecast.is_busy()
    }
}
