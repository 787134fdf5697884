//! The network coloured by risk, beside the ranking and the reasons for one site's place in it.

mod atlas;

use std::sync::Arc;

use crossterm::event::{KeyCode, KeyEvent};
use geo::{Coord, Distance, Euclidean};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Position, Rect};
use ratatui::text::{Line, Span};

use self::atlas::{Atlas, Viewport, band_styles};
use super::{Hint, SEARCH, Screen, new_file, next_match};
use crate::core::import::RoadUser;
use crate::core::present::{
    RISK_BANDS, cross_streets, duration, headline, interval, rate, report, site_name,
};
use crate::core::ranking::{self, Options, Row, Unit};
use crate::core::reading::extension;
use crate::core::writing::write_file;
use crate::tui::Theme;
use crate::tui::job::Job;
use crate::tui::state::Shared;
use crate::tui::widgets::{List, clipped, draw_empty, draw_lines, moved, panel};

/// Metres for each dot when a site is shown close up.
const STREET_SCALE: f64 = 8.0;
const KILLED_OR_SERIOUS: [f64; 3] = [1.0, 1.0, 0.0];

#[derive(Default)]
pub struct Map {
    options: Options,
    /// By the dataset's hash.
    job: Job<(String, Options), Atlas>,
    shown: Option<(String, Result<Arc<Atlas>, String>)>,
    /// Unset, the whole network.
    view: Option<Viewport>,
    area: Rect,
    selected: usize,
    list: List,
    has_crashes: bool,
    hidden_bands: usize,
    seconds_waited: Option<u64>,
}

fn details(row: &Row) -> Vec<(String, String)> {
    let ksi = row.ksi.map_or(String::new(), |ksi| format!(", {ksi} KSI"));
    let lines = [
        ("between", cross_streets(row)),
        ("record", format!("{} crashes{ksi}", row.crashes)),
        ("observed", format!("{} a year", rate(row.observed))),
        ("predicted", format!("{} for its kind", rate(row.predicted))),
        ("expected", format!("{}, excess {}", rate(row.expected), rate(row.excess()))),
        ("next year", interval(row)),
        ("why", row.why("\n")),
    ];
    lines
        .into_iter()
        .filter(|(_, text)| !text.is_empty())
        .map(|(label, text)| (label.to_owned(), text))
        .collect()
}

impl Map {
    fn atlas(&self) -> Option<Arc<Atlas>> {
        self.shown.as_ref()?.1.as_ref().ok().cloned()
    }

    fn go_to(&mut self, index: usize, atlas: &Atlas) {
        self.selected = index;
        self.view = self.view.map(|view| Viewport { centre: atlas.ranking.rows[index].site.centre, ..view });
    }

    fn close_up(&mut self, atlas: &Atlas) {
        let site = &atlas.ranking.rows[self.selected].site;
        self.view = Some(Viewport {
            centre: site.centre,
            scale: STREET_SCALE.max(site.length / f64::from(2 * self.area.height.max(1))),
        });
    }

    fn draw_map(&mut self, frame: &mut Frame, area: Rect, atlas: &Atlas, title: &str, theme: Theme) {
        let inner = panel(frame, area, title, theme);
        let sentence = headline(&atlas.ranking).join(" ");
        let sentences = textwrap::wrap(&sentence, usize::from(inner.width.max(1)));
        let [map, legend, below] = Layout::vertical([
            Constraint::Fill(1),
            Constraint::Length(1),
            Constraint::Length(sentences.len().min(4) as u16),
        ])
        .areas(inner);
        self.area = map;
        let (view, bands) = (self.view.unwrap_or(atlas.whole(map)), RISK_BANDS.len() - self.hidden_bands);
        atlas.draw(
            frame.buffer_mut(),
            map,
            view,
            (bands, self.has_crashes, &atlas.ranking.rows[self.selected]),
            theme,
        );
        let keys = RISK_BANDS
            .iter()
            .zip(band_styles(theme))
            .take(bands.min(3))
            .map(|((_, name), style)| Span::styled(format!("━ {name} "), style));
        frame.render_widget(
            keys.chain(self.has_crashes.then(|| Span::styled("· crash", theme.good))).collect::<Line>(),
            legend,
        );
        if legend.width > 44 {
            frame.render_widget(
                Line::from(Span::styled(
                    format!("{:.1} km wide", 2.0 * f64::from(map.width) * view.scale / 1000.0),
                    theme.dim,
                ))
                .right_aligned(),
                legend,
            );
        }
        sentences
            .iter()
            .zip(below.rows())
            .for_each(|(text, row)| frame.render_widget(Line::styled(text.as_ref(), theme.dim), row));
    }
}

impl Screen for Map {
    fn draw(&mut self, frame: &mut Frame, area: Rect, shared: &Shared) {
        let (theme, name) = (shared.theme, shared.dataset.as_deref().unwrap_or_default());
        let waiting = self.job.busy_for().map(|time| format!("ranking {name}… {}", duration(time)));
        let atlas = match (&self.shown, &waiting) {
            _ if name.is_empty() => {
                return draw_empty(
                    frame,
                    area,
                    "Map",
                    "There is nothing to map yet.\nPress 1, then i to import a dataset.",
                    theme,
                );
            }
            (Some((_, Ok(atlas))), _) => atlas.clone(),
            (Some((_, Err(reason))), None) => {
                return draw_empty(
                    frame,
                    area,
                    "Map",
                    &format!("{reason}.\nPress 0 to go back to the defaults."),
                    theme,
                );
            }
            _ => return draw_empty(frame, area, "Map", &waiting.unwrap_or_default(), theme),
        };
        let (rows, options) = (&atlas.ranking.rows, &atlas.ranking.options);
        let [map, side] =
            Layout::horizontal([Constraint::Fill(1), Constraint::Length((area.width * 2 / 5).min(50))])
                .areas(area);
        self.draw_map(frame, map, &atlas, &waiting.unwrap_or(format!("{name} · {}", options.arm)), theme);

        let [list, site] = Layout::vertical([Constraint::Fill(1), Constraint::Length(13)]).areas(side);
        let inner = panel(
            frame,
            list,
            &format!(
                "{} · {} a {}",
                options.unit.name(),
                options.counted(),
                if options.is_per_km() { "km" } else { "year" }
            ),
            theme,
        );
        let width = usize::from(inner.width).saturating_sub(9);
        self.list.draw(frame, inner, (Some(self.selected), rows.len()), theme, |index| {
            let label = clipped(&format!("{} {}", rows[index].rank, site_name(&rows[index])), width);
            Line::raw(format!("{label:<width$} {:>6}", rate(rows[index].score)))
        });
        let inner = panel(
            frame,
            site,
            &format!("{}. {}", rows[self.selected].rank, site_name(&rows[self.selected])),
            theme,
        );
        draw_lines(frame, inner, &details(&rows[self.selected]), theme);
    }

    fn press(&mut self, key: KeyEvent, shared: &mut Shared) {
        let datasets = &shared.catalogue.datasets;
        match key.code {
            KeyCode::Char('0') => {
                (self.options, self.view, self.hidden_bands) = (Options::default(), None, 0)
            }
            KeyCode::Char('u') => {
                self.options.unit =
                    [Unit::Junctions, Unit::Corridors, Unit::Links][self.options.unit as usize]
            }
            KeyCode::Char('w') => {
                self.options.weights =
                    if self.options.weights.is_empty() { KILLED_OR_SERIOUS.to_vec() } else { Vec::new() }
            }
            KeyCode::Char('r') => {
                self.options.road_user = self.options.road_user.map_or(Some(RoadUser::Pedestrian), |user| {
                    (user == RoadUser::Pedestrian).then_some(RoadUser::Cyclist)
                })
            }
            KeyCode::Char('a') => shared.ask('a', "arm", self.options.arm.clone()),
            KeyCode::Char('d') => {
                shared.dataset = datasets
                    .iter()
                    .skip_while(|entry| Some(&entry.name) != shared.dataset.as_ref())
                    .nth(1)
                    .or(datasets.first())
                    .map(|entry| entry.name.clone())
            }
            _ => {}
        }
        let Some(atlas) = self.atlas() else { return };
        let (whole, rows) = (atlas.whole(self.area), atlas.ranking.rows.len());
        let view = self.view.unwrap_or(whole);
        let pan = |x: f64, y: f64| {
            Some(Viewport {
                centre: view.centre + Coord { x, y } * (f64::from(self.area.height) * view.scale / 2.0),
                ..view
            })
        };
        match key.code {
            KeyCode::Left => self.view = pan(-1.0, 0.0),
            KeyCode::Right => self.view = pan(1.0, 0.0),
            KeyCode::Up => self.view = pan(0.0, 1.0),
            KeyCode::Down => self.view = pan(0.0, -1.0),
            KeyCode::Char('+' | '=') => {
                self.view = Some(Viewport { scale: (view.scale / 1.5).max(0.5), ..view })
            }
            KeyCode::Char('-') => {
                self.view =
                    Some(Viewport { scale: view.scale * 1.5, ..view }).filter(|view| view.scale < whole.scale)
            }
            KeyCode::Enter => self.close_up(&atlas),
            KeyCode::Esc => self.view = None,
            KeyCode::Char('c') => self.has_crashes ^= true,
            KeyCode::Char('b') => self.hidden_bands = (self.hidden_bands + 1) % RISK_BANDS.len(),
            KeyCode::Char('e') => shared.ask(
                'e',
                "save as .csv, .gpkg, .geojson, .parquet or .html",
                format!("{}.gpkg", shared.dataset.clone().unwrap_or_default()),
            ),
            KeyCode::Char('[') => self.go_to(self.selected.saturating_sub(1), &atlas),
            KeyCode::Char(']') => self.go_to((self.selected + 1).min(rows - 1), &atlas),
            code => moved(self.selected, code, rows).into_iter().for_each(|index| self.go_to(index, &atlas)),
        }
    }

    fn scroll(&mut self, is_up: bool, shared: &mut Shared) {
        self.press(KeyCode::Char(if is_up { '+' } else { '-' }).into(), shared);
    }

    fn click(&mut self, at: Position, _: &mut Shared) {
        let Some(atlas) = self.atlas() else { return };
        self.list.hit(at).into_iter().for_each(|index| self.go_to(index, &atlas));
        if self.area.contains(at) {
            let place = self.view.unwrap_or(atlas.whole(self.area)).place_at(self.area, at);
            let distances =
                atlas.ranking.rows.iter().map(|row| Euclidean.distance(row.site.centre, place)).enumerate();
            self.selected = distances.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(index, _)| index);
        }
    }

    fn answer(&mut self, key: char, text: &str, shared: &mut Shared) {
        if key == 'a' {
            self.options.arm = text.to_owned();
        } else if let Some((path, atlas)) = shared.attempt(new_file(text)).zip(self.atlas()) {
            let name = shared.dataset.clone().unwrap_or_default();
            shared.act("saving", move |_| {
                match extension(&path).as_str() {
                    "html" => write_file(&path, report(&name, &[(&name, &atlas.ranking)], None))?,
                    _ => ranking::export(&atlas.ranking, usize::MAX, &path)?,
                }
                Ok((format!("wrote {}", path.display()), None))
            });
        }
    }

    fn find(&mut self, matches: &dyn Fn(&str) -> bool, _: &mut Shared) -> bool {
        let Some(atlas) = self.atlas() else { return false };
        let rows = &atlas.ranking.rows;
        // A new search starts from the street's riskiest site.
        let from = if matches(&rows[self.selected].site.name) { self.selected } else { rows.len() - 1 };
        let found = next_match(from, rows.len(), |index| matches(&rows[index].site.name));
        self.selected = found.unwrap_or(self.selected);
        found.map(|_| self.close_up(&atlas)).is_some()
    }

    fn hints(&self, shared: &Shared) -> Vec<Hint> {
        let on_the_map = [
            ("[ ]", "site"),
            ("enter", "close up"),
            ("←↑↓→", "pan"),
            ("+ -", "zoom"),
            SEARCH,
            ("c", "crashes"),
            ("e", "export"),
            ("b", "fewer bands"),
            ("esc", "whole map"),
        ];
        let ranking = [
            ("u", "links, junctions or corridors"),
            ("w", "KSI only"),
            ("r", "road user"),
            ("d", "dataset"),
            ("a", "arm"),
            ("0", "defaults"),
        ];
        on_the_map
            .into_iter()
            .filter(|_| self.atlas().is_some())
            .chain(ranking)
            .filter(|_| shared.dataset.is_some())
            .collect()
    }

    fn explanation(&self) -> &'static [Hint] {
        &[
            ("predicted", "crashes a year at a site like this, without its own record"),
            ("expected", "its own record weighed against that"),
            ("why", "what multiplies the typical link's prediction, such as its street's crashes"),
            ("KSI", "crashes that killed or seriously injured someone"),
        ]
    }

    fn tick(&mut self, shared: &mut Shared, is_shown: bool) -> bool {
        let hash = shared
            .catalogue
            .datasets
            .iter()
            .find(|entry| Some(&entry.name) == shared.dataset.as_ref())
            .map(|entry| entry.hash.clone());
        let finished = self
            .job
            .finished()
            .map(|((hash, _), outcome)| (hash, outcome.map(Arc::new).map_err(|error| format!("{error:#}"))));
        let has_finished = finished.is_some();
        self.selected *= usize::from(!has_finished);
        self.shown = finished.or(self.shown.take()).filter(|(shown, _)| Some(shown) == hash.as_ref());
        if self.shown.is_none() && !self.job.is_busy() {
            self.view = None;
            self.job.forget();
        }
        if let Some(hash) = hash.filter(|_| is_shown) {
            self.job.want((hash.clone(), self.options.clone()), || {
                let (workspace, options) = (shared.workspace.clone(), self.options.clone());
                move || Ok(Atlas::new(ranking::rank(workspace.load_dataset(&hash)?, &options)?))
            });
        }
        let waited = self.job.busy_for().map(|time| time.as_secs());
        has_finished | (std::mem::replace(&mut self.seconds_waited, waited) != waited)
    }

    fn is_busy(&self) -> bool {
        self.job.is_busy()
    }
}
