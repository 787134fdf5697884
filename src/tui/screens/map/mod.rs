//! The network coloured by risk, beside the ranking and the reasons for one site's place in it.

mod drawing;
mod risk_map;

use std::sync::Arc;

use crossterm::event::KeyCode;
use geo::{Coord, Distance, Euclidean};
use ratatui::Frame;
use ratatui::layout::{Position, Rect};

use self::risk_map::{RiskMap, Viewport};
use super::{Screen, WheelKeys, next_match};
use crate::core::api;
use crate::core::dataset::RoadUser;
use crate::core::present::RISK_BANDS;
use crate::core::ranking::{RankOptions, Unit};
use crate::tui::action::Action;
use crate::tui::cycle::after;
use crate::tui::job::Job;
use crate::tui::keymap::{Keymap, Keys};
use crate::tui::operation::Operation;
use crate::tui::state::State;
use crate::tui::typed::new_file;
use crate::tui::widgets::{ListView, moved};

/// Metres for each dot when a site is shown close up.
const STREET_SCALE: f64 = 8.0;
const CLOSEST_SCALE: f64 = 0.5;
const ZOOM_STEP: f64 = 1.5;
const KILLED_OR_SERIOUS: [f64; 3] = [1.0, 1.0, 0.0];

#[derive(Default)]
pub struct Map {
    options: RankOptions,
    /// By the dataset's hash.
    job: Job<(String, RankOptions), RiskMap>,
    /// With the dataset's hash.
    shown: Option<(String, Result<Arc<RiskMap>, String>)>,
    /// Unset, the whole network.
    viewport: Option<Viewport>,
    /// Where the network was last drawn.
    area: Rect,
    /// A place in the ranking. Read it through [`RiskMap::row`].
    selected: usize,
    list: ListView,
    has_crashes: bool,
    hidden_bands: usize,
    seconds_waited: Option<u64>,
}

fn ask_where_to_save(dataset: String, map: &RiskMap) -> Action {
    let ranking = map.ranking.clone();
    Action::ask("save as .csv, .gpkg, .geojson, .parquet or .html", format!("{dataset}.gpkg"), |text| {
        Ok(Action::Do(Operation::SaveRanking { dataset, ranking, path: new_file(text)? }))
    })
}

impl Map {
    fn risk_map(&self) -> Option<Arc<RiskMap>> {
        self.shown.as_ref()?.1.clone().ok()
    }

    fn viewport(&self, map: &RiskMap) -> Viewport {
        self.viewport.unwrap_or(map.whole(self.area))
    }

    fn go_to(&mut self, index: usize, map: &RiskMap) {
        self.selected = index;
        if let Some(viewport) = &mut self.viewport {
            viewport.centre = map.row(index).site.centre;
        }
    }

    fn step_through_sites(&mut self, key: KeyCode, map: &RiskMap) {
        let key = match key {
            KeyCode::Char('[') => KeyCode::Up,
            KeyCode::Char(']') => KeyCode::Down,
            other => other,
        };
        if let Some(index) = moved(self.selected, key, map.ranking.rows.len()) {
            self.go_to(index, map);
        }
    }

    fn close_up(&mut self, map: &RiskMap) {
        let site = &map.row(self.selected).site;
        let scale = STREET_SCALE.max(site.length / (2.0 * f64::from(self.area.height.max(1))));
        self.viewport = Some(Viewport { centre: site.centre, scale });
    }

    fn pan(&mut self, key: KeyCode, map: &RiskMap) {
        let direction = match key {
            KeyCode::Left => Coord { x: -1.0, y: 0.0 },
            KeyCode::Right => Coord { x: 1.0, y: 0.0 },
            KeyCode::Up => Coord { x: 0.0, y: 1.0 },
            _ => Coord { x: 0.0, y: -1.0 },
        };
        let Viewport { centre, scale } = self.viewport(map);
        self.viewport = Some(Viewport {
            centre: centre + direction * (f64::from(self.area.height) * scale / 2.0),
            scale,
        });
    }

    fn zoom(&mut self, key: KeyCode, map: &RiskMap) {
        let Viewport { centre, scale } = self.viewport(map);
        self.viewport = if key != KeyCode::Char('-') {
            Some(Viewport { centre, scale: (scale / ZOOM_STEP).max(CLOSEST_SCALE) })
        } else if scale * ZOOM_STEP < map.whole(self.area).scale {
            Some(Viewport { centre, scale: scale * ZOOM_STEP })
        } else {
            None
        };
    }

    fn add_map_keys<'a>(keys: &mut Keymap<'a, Self>, dataset: &'a str, map: &Arc<RiskMap>) {
        let with_map = |change: fn(&mut Self, KeyCode, &RiskMap)| {
            let map = map.clone();
            move |screen: &mut Self, key| change(screen, key, &map)
        };
        let through_list = Keys::new("", [KeyCode::PageUp, KeyCode::PageDown, KeyCode::Home, KeyCode::End]);
        let arrows = Keys::new("←↑↓→", [KeyCode::Left, KeyCode::Up, KeyCode::Down, KeyCode::Right]);
        keys.change(Keys::chars("[ ]", "[]").and(through_list), "site", with_map(Self::step_through_sites));
        keys.change(Keys::enter(), "close up", with_map(|screen, _, map| screen.close_up(map)));
        keys.change(arrows, "pan", with_map(Self::pan));
        keys.change(Keys::chars("+ -", "+=-"), "zoom", with_map(Self::zoom));
        keys.act('/', "search", || Action::Search);
        keys.change('c', "crashes", |screen, _| screen.has_crashes = !screen.has_crashes);
        let saved = map.clone();
        keys.act('e', "export", move || ask_where_to_save(dataset.to_owned(), &saved));
        keys.change('b', "fewer bands", |screen, _| {
            screen.hidden_bands = (screen.hidden_bands + 1) % RISK_BANDS.len();
        });
        keys.change(Keys::escape(), "whole map", |screen, _| screen.viewport = None);
    }

    fn add_ranking_keys<'a>(keys: &mut Keymap<'a, Self>, dataset: &'a str, state: &'a State) {
        keys.change('u', "links, junctions, corridors", |screen, _| {
            screen.options.unit = match screen.options.unit {
                Unit::Links => Unit::Junctions,
                Unit::Junctions => Unit::Corridors,
                Unit::Corridors => Unit::Links,
            };
        });
        keys.change('w', "KSI only", |screen, _| {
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
        keys.act('d', "dataset", move || {
            let names: Vec<&str> = state.catalogue.datasets.iter().map(|entry| entry.name.as_str()).collect();
            Action::SelectDataset(after(&names, &dataset).unwrap_or(dataset).to_owned())
        });
        keys.on('a', "arm", |screen, _| {
            Action::ask("arm", screen.options.arm.clone(), |text| Ok(Action::SetRankingArm(text.to_owned())))
        });
        keys.change('0', "defaults", |screen, _| {
            screen.options = RankOptions::default();
            screen.viewport = None;
            screen.hidden_bands = 0;
        });
    }
}

impl Screen for Map {
    fn draw(&mut self, frame: &mut Frame, area: Rect, state: &State) {
        self.draw_all(frame, area, state);
    }

    fn keys<'a>(&self, state: &'a State) -> Keymap<'a, Self> {
        let mut keys = Keymap::new();
        let Some(dataset) = state.dataset() else { return keys };
        if let Some(map) = self.risk_map() {
            Self::add_map_keys(&mut keys, &dataset.name, &map);
        }
        Self::add_ranking_keys(&mut keys, &dataset.name, state);
        keys
    }

    fn wheel_keys(&self) -> WheelKeys {
        WheelKeys { up: KeyCode::Char('+'), down: KeyCode::Char('-') }
    }

    fn click(&mut self, at: Position, _state: &State) -> Action {
        let Some(map) = self.risk_map() else { return Action::Nothing };
        if let Some(index) = self.list.hit(at, map.ranking.rows.len()) {
            self.go_to(index, &map);
        } else if self.area.contains(at) {
            let place = self.viewport(&map).place_at(self.area, at);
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
        self.close_up(&map);
        Some(Action::Nothing)
    }

    fn observe(&mut self, action: &Action, _state: &State) {
        if let Action::SetRankingArm(arm) = action {
            self.options.arm = arm.clone();
        }
    }

    fn explanation(&self) -> &'static [(&'static str, &'static str)] {
        &[
            ("predicted", "crashes a year at a site like this, without its own record"),
            ("expected", "its own record weighed against that"),
            ("why", "what multiplies the typical link's prediction"),
            ("KSI", "crashes that killed or seriously injured someone"),
        ]
    }

    fn tick(&mut self, state: &State, is_shown: bool) -> bool {
        let hash = state.dataset().map(|entry| &entry.hash);
        let mut has_changed = false;
        if let Some(((hash, _), outcome)) = self.job.finished() {
            self.shown = Some((hash, outcome.map(Arc::new).map_err(|error| format!("{error:#}"))));
            self.selected = 0;
            has_changed = true;
        }
        self.shown.take_if(|(shown, _)| Some(&*shown) != hash);
        if self.shown.is_none() && !self.job.is_busy() {
            self.viewport = None;
            self.job.forget();
        }
        if is_shown && let Some(hash) = hash {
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
        self.job.is_busy()
    }
}
