//! A network made ready to draw, and the part of it in view.

use crossterm::event::KeyCode;
use geo::{BoundingRect, Coord, LineString};
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::Style;

use crate::core::dataset::Network;
use crate::core::present::street_labels;
use crate::core::ranking::BANDS;
use crate::core::writing::printable;
use crate::tui::Theme;
use crate::tui::keymap::{Keymap, Keys};
use crate::tui::widgets::{Dots, cut, width_of};

/// Metres for each dot when a place is shown close up.
const STREET_SCALE: f64 = 5.0;
const CLOSEST_SCALE: f64 = 0.5;
/// In metres.
const WIDEST_NAMED_VIEW: f64 = 3000.0;
const CELLS_FOR_NAME: u32 = 250;
const ZOOM_STEP: f64 = 1.5;

pub struct Streets {
    /// The straight pieces of the links in each band, from the riskiest.
    pieces: [Vec<[f32; 4]>; BANDS],
    /// Those of the rings that mark junctions.
    rings: [Vec<[f32; 4]>; BANDS],
    pub bounds: geo::Rect,
}

#[derive(Clone, Copy)]
pub struct Viewport {
    pub centre: Coord,
    /// Metres for each braille dot, which is about square.
    pub scale: f64,
}

/// What the user has chosen to look at.
#[derive(Default)]
pub struct Camera {
    /// Unset, the whole network or the whole site.
    pub viewport: Option<Viewport>,
    /// Where the network was last drawn.
    pub area: Rect,
}

/// Dots that are drawn on in the network's metres.
pub struct Sheet {
    pub dots: Dots,
    per_metre: f32,
    left: f32,
    top: f32,
}

pub fn band_styles(theme: Theme) -> [Style; BANDS] {
    // Weight tells the bands apart where colour cannot.
    [theme.bad.bold(), theme.warning.into(), theme.accent.into(), Style::from(theme.border).dim()]
}

fn piece(line: geo::Line) -> [f32; 4] {
    [line.start.x, line.start.y, line.end.x, line.end.y].map(|metres| metres as f32)
}

pub fn ring(centre: Coord, radius: f64) -> LineString {
    const SIDES: i32 = 16;
    let turns = (0..=SIDES).map(|side| std::f64::consts::TAU * f64::from(side) / f64::from(SIDES));
    turns.map(|turn| centre + Coord { x: turn.cos(), y: turn.sin() } * radius).collect()
}

impl Streets {
    /// `bands` has one for each link.
    pub fn new(network: &Network, bands: impl IntoIterator<Item = usize>) -> Self {
        let mut pieces: [Vec<[f32; 4]>; BANDS] = Default::default();
        for (link, band) in network.links().zip(bands) {
            pieces[band].extend(link.geometry.lines().map(piece));
        }
        let ends: LineString = network.links().flat_map(|link| link.tips()).collect();
        let bounds = ends.bounding_rect().unwrap_or(geo::Rect::new((0.0, 0.0), (1.0, 1.0)));
        Self { pieces, rings: Default::default(), bounds }
    }

    /// For a site that is a point.
    pub fn add_ring(&mut self, centre: Coord, radius: f64, band: usize) {
        self.rings[band].extend(ring(centre, radius).lines().map(piece));
    }

    /// With as many bands as there are styles.
    pub fn draw(&self, camera: &Camera, bounds: geo::Rect, styles: &[Style]) -> Sheet {
        let mut sheet = Sheet::new(camera, bounds);
        for (band, &style) in styles.iter().enumerate().rev() {
            sheet.dots.begin(style);
            for &piece in self.pieces[band].iter().chain(&self.rings[band]) {
                sheet.line(piece);
            }
        }
        sheet
    }

    /// With no rings, which would be taken for roads.
    pub fn draw_plain(&self, camera: &Camera, bounds: geo::Rect, style: Style) -> Sheet {
        let mut sheet = Sheet::new(camera, bounds);
        sheet.dots.begin(style);
        for &piece in self.pieces.iter().flatten() {
            sheet.line(piece);
        }
        sheet
    }
}

impl Sheet {
    /// A camera that has not been moved shows the `bounds`.
    fn new(camera: &Camera, bounds: geo::Rect) -> Self {
        let Viewport { centre, scale } = camera.viewport(bounds);
        let per_metre = (1.0 / scale) as f32;
        Self {
            dots: Dots::new(camera.area),
            per_metre,
            left: centre.x as f32 * per_metre - f32::from(camera.area.width),
            top: centre.y as f32 * per_metre + 2.0 * f32::from(camera.area.height),
        }
    }

    pub fn dot(&self, [x, y]: [f32; 2]) -> [f32; 2] {
        [x * self.per_metre - self.left, self.top - y * self.per_metre]
    }

    pub fn dot_at(&self, place: Coord) -> [f32; 2] {
        self.dot([place.x as f32, place.y as f32])
    }

    /// `None` if it is out of view.
    pub fn cell_at(&self, place: Coord, area: Rect) -> Option<Position> {
        let [x, y] = self.dot_at(place);
        let cell =
            Position::new(area.x.saturating_add((x / 2.0) as u16), area.y.saturating_add((y / 4.0) as u16));
        (x >= 0.0 && y >= 0.0 && area.contains(cell)).then_some(cell)
    }

    /// Writes the names of the streets in view where they hide no mark, if the view is close enough to tell them apart.
    pub fn name_streets(
        &self,
        buffer: &mut Buffer,
        area: Rect,
        network: &Network,
        view: geo::Rect,
        weight: impl Fn(usize) -> f64,
        style: Style,
    ) {
        if view.width() > WIDEST_NAMED_VIEW {
            return;
        }
        let mut written = 0;
        for street in street_labels(network, view, weight) {
            let name = cut(&printable(street.name), usize::from(area.width) / 2);
            let width = width_of(&name) as u16;
            let is_free = |start: &Position| {
                let is_road = |x: u16| {
                    buffer[(x, start.y)]
                        .symbol()
                        .chars()
                        .all(|c| c == ' ' || ('\u{2800}'..='\u{28ff}').contains(&c))
                };
                start.x > area.x
                    && start.x + width < area.right()
                    && (start.x - 1..=start.x + width).all(is_road)
            };
            let cells = street.places.iter().filter_map(|&(place, _)| self.cell_at(place, area));
            if let Some(start) =
                cells.map(|cell| Position::new(cell.x.saturating_sub(width / 2), cell.y)).find(is_free)
            {
                buffer.set_string(start.x, start.y, &name, Style::reset().patch(style));
                written += 1;
            }
            if written >= area.area() / CELLS_FOR_NAME + 2 {
                break;
            }
        }
    }

    pub fn line(&mut self, [a, b, c, d]: [f32; 4]) {
        self.dots.line(self.dot([a, b]), self.dot([c, d]));
    }

    pub fn trace(&mut self, shape: &LineString) {
        for line in shape.lines() {
            self.line(piece(line));
        }
    }
}

impl Camera {
    fn whole(&self, bounds: geo::Rect) -> Viewport {
        let scale = (bounds.width() / f64::from(2 * self.area.width.max(1)))
            .max(bounds.height() / f64::from(4 * self.area.height.max(1)));
        Viewport { centre: bounds.center(), scale: (1.03 * scale).max(CLOSEST_SCALE) }
    }

    pub fn viewport(&self, bounds: geo::Rect) -> Viewport {
        self.viewport.unwrap_or(self.whole(bounds))
    }

    pub fn place_at(&self, bounds: geo::Rect, at: Position) -> Coord {
        let Viewport { centre, scale } = self.viewport(bounds);
        let across = 2.0 * (f64::from(at.x - self.area.x) + 0.5) - f64::from(self.area.width);
        let down = 4.0 * (f64::from(at.y - self.area.y) + 0.5) - 2.0 * f64::from(self.area.height);
        centre + Coord { x: across, y: -down } * scale
    }

    pub fn close_up(&mut self, centre: Coord) {
        self.viewport = Some(Viewport { centre, scale: STREET_SCALE });
    }

    /// What is in view, in the network's metres.
    pub fn view(&self, bounds: geo::Rect) -> geo::Rect {
        let Viewport { centre, scale } = self.viewport(bounds);
        let half = Coord { x: f64::from(self.area.width), y: 2.0 * f64::from(self.area.height) } * scale;
        geo::Rect::new(centre - half, centre + half)
    }

    /// The whole network stays in view, if it is.
    pub fn follow(&mut self, centre: Coord) {
        if let Some(viewport) = &mut self.viewport {
            viewport.centre = centre;
        }
    }

    pub fn width_text(&self, bounds: geo::Rect) -> String {
        match self.view(bounds).width() {
            metres @ ..995.0 => format!("{} m wide", (metres / 10.0).round() * 10.0),
            metres => format!("{:.1} km wide", metres / 1000.0),
        }
    }

    fn pan(&mut self, key: KeyCode, bounds: geo::Rect) {
        let direction = match key {
            KeyCode::Left => Coord { x: -1.0, y: 0.0 },
            KeyCode::Right => Coord { x: 1.0, y: 0.0 },
            KeyCode::Up => Coord { x: 0.0, y: 1.0 },
            _ => Coord { x: 0.0, y: -1.0 },
        };
        let Viewport { centre, scale } = self.viewport(bounds);
        self.viewport = Some(Viewport {
            centre: centre + direction * (f64::from(self.area.height) * scale / 2.0),
            scale,
        });
    }

    fn zoom(&mut self, key: KeyCode, bounds: geo::Rect) {
        let Viewport { centre, scale } = self.viewport(bounds);
        self.viewport = if key != KeyCode::Char('-') {
            Some(Viewport { centre, scale: (scale / ZOOM_STEP).max(CLOSEST_SCALE) })
        } else if scale * ZOOM_STEP < self.whole(bounds).scale {
            Some(Viewport { centre, scale: scale * ZOOM_STEP })
        } else {
            None
        };
    }

    /// `this` finds the camera within its screen.
    pub fn add_keys<'a, S: 'a>(keys: &mut Keymap<'a, S>, bounds: geo::Rect, this: fn(&mut S) -> &mut Self) {
        let arrows = Keys::new("←↑↓→", [KeyCode::Left, KeyCode::Up, KeyCode::Down, KeyCode::Right]);
        keys.change(arrows, "pan", move |screen, key| this(screen).pan(key, bounds));
        keys.change(Keys::chars("+ -", "+=-"), "zoom", move |screen, key| this(screen).zoom(key, bounds));
        keys.change(Keys::escape(), "whole map", move |screen, _| this(screen).viewport = None);
    }
}

/// The keys that step through the list beside a map, whose arrows pan.
pub fn list_keys() -> Keys {
    Keys::chars("[ ]", "[]")
        .and(Keys::new("", [KeyCode::PageUp, KeyCode::PageDown, KeyCode::Home, KeyCode::End]))
}

/// What one of those would be in a list.
pub fn as_list_key(key: KeyCode) -> KeyCode {
    match key {
        KeyCode::Char('[') => KeyCode::Up,
        KeyCode::Char(']') => KeyCode::Down,
        other => other,
    }
}
