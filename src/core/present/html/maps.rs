//! The report's maps, as SVG.

use std::collections::BTreeMap;
use std::fmt::Write;

use geo::{BoundingRect, Coord, Intersects, LineString, Rect, Vector2DOps};
use maud::{Markup, html};

use super::super::{band_names, link_bands, site_name, street_labels, surroundings};
use crate::core::dataset::{Network, Severity};
use crate::core::ranking::{BANDS, Ranking, Row, Unit};

/// The class of each band's lines in the style sheet.
const BAND_CLASSES: [&str; BANDS] = ["first", "second", "third", "rest"];
/// What each band's links count for, in choosing the streets to name.
const BAND_PROMINENCE: [f64; BANDS] = [30.0, 10.0, 2.0, 0.5];
/// As shares of the size of the letters.
const LETTER_WIDTH: f64 = 0.56;
const PIN_RADIUS: f64 = 0.85;

/// A part of the network, as pixels.
struct Canvas {
    view: Rect,
    per_metre: f64,
    size: Coord,
}

/// The discs that pins and labels have taken.
#[derive(Default)]
struct Taken(Vec<(Coord, f64)>);

fn rounded(pixels: f64) -> f64 {
    (pixels * 10.0).round() / 10.0
}

impl Taken {
    /// Takes them all if none is on another's, or off the canvas.
    fn claim(&mut self, centres: &[Coord], radius: f64, size: Coord) -> bool {
        let is_free = |centre: &Coord| {
            let is_within = (radius..size.x - radius).contains(&centre.x)
                && (radius..size.y - radius).contains(&centre.y);
            is_within
                && self.0.iter().all(|(other, theirs)| (*centre - *other).magnitude() >= radius + theirs)
        };
        let is_claimed = centres.iter().all(is_free);
        if is_claimed {
            self.0.extend(centres.iter().map(|&centre| (centre, radius)));
        }
        is_claimed
    }
}

impl Canvas {
    fn around(bounds: Rect, size: Coord) -> Self {
        let per_metre = (size.x / bounds.width().max(1.0)).min(size.y / bounds.height().max(1.0));
        let half = size / per_metre / 2.0;
        Self { view: Rect::new(bounds.center() - half, bounds.center() + half), per_metre, size }
    }

    fn place(&self, point: Coord) -> Coord {
        let offset =
            Coord { x: point.x - self.view.min().x, y: self.view.max().y - point.y } * self.per_metre;
        Coord { x: rounded(offset.x), y: rounded(offset.y) }
    }

    fn path<'a>(&self, shapes: impl Iterator<Item = &'a LineString>) -> String {
        let mut path = String::new();
        for shape in
            shapes.filter(|shape| shape.bounding_rect().is_some_and(|bounds| bounds.intersects(&self.view)))
        {
            let mut points: Vec<Coord> = shape.coords().map(|&point| self.place(point)).collect();
            points.dedup();
            for (index, Coord { x, y }) in points.into_iter().enumerate() {
                let _ = write!(path, "{}{x} {y}", if index == 0 { 'M' } else { 'L' });
            }
        }
        path
    }

    /// Along their streets, wherever there is room.
    fn names(
        &self,
        network: &Network,
        weight: impl Fn(usize) -> f64,
        size: f64,
        most: usize,
        taken: &mut Taken,
    ) -> Markup {
        let mut names = Vec::new();
        for street in street_labels(network, self.view, weight).into_iter().take(most) {
            let half = LETTER_WIDTH * size * street.name.chars().count() as f64 / 2.0;
            let discs = (half / size * 2.0).ceil() as i32;
            for (place, direction) in street.places {
                let along = Coord { x: direction.x, y: -direction.y } * direction.x.signum();
                // Beside the street, so that its colour shows.
                let centre = self.place(place) + Coord { x: along.y, y: -along.x } * (0.8 * size);
                let centres: Vec<Coord> = (-discs..=discs)
                    .map(|disc| centre + along * (half * f64::from(disc) / f64::from(discs)))
                    .collect();
                if taken.claim(&centres, 0.55 * size, self.size) {
                    names.push((street.name, centre, along.y.atan2(along.x).to_degrees().round()));
                    break;
                }
            }
        }
        html! { @for (name, Coord { x, y }, turn) in names {
            text.street font-size=(size) transform={ "translate(" (rounded(x)) " " (rounded(y)) ") rotate(" (turn) ")" } { (name) }
        } }
    }

    fn scale_bar(&self, size: f64, taken: &mut Taken) -> Markup {
        let longest = self.size.x / 4.0 / self.per_metre;
        let power = 10f64.powf(longest.log10().floor());
        let metres = [5.0, 2.0, 1.0]
            .map(|digit| digit * power)
            .into_iter()
            .find(|&metres| metres <= longest)
            .unwrap_or(power);
        let y = self.size.y - size / 2.0;
        taken.0.push((Coord { x: 2.0 * size, y }, 2.5 * size));
        html! {
            path.bar d={ "M" (size / 2.0) " " (y) "h" (rounded(metres * self.per_metre)) } {}
            text x=(size / 2.0) y=(y - size / 2.0) font-size=(size) { @if metres < 1000.0 { (metres) " m" } @else { (metres / 1000.0) " km" } }
        }
    }

    /// Each is moved aside until it covers no other, with a line back to its site.
    fn pins(&self, rows: &[Row], size: f64, taken: &mut Taken) -> Markup {
        let radius = PIN_RADIUS * size;
        taken.0.extend(rows.iter().map(|row| (self.place(row.site.centre), size / 4.0)));
        let mut pins = Vec::new();
        for row in rows {
            let site = self.place(row.site.centre);
            let mut spiral = (0..200).map(f64::from).map(|step| {
                let turn = 2.4 * step - 0.8;
                site + Coord { x: turn.cos(), y: turn.sin() } * (radius * (1.8 + step / 8.0))
            });
            pins.push((
                row,
                site,
                spiral.find(|&centre| taken.claim(&[centre], radius, self.size)).unwrap_or(site),
            ));
        }
        html! { @for (row, site, pin) in pins { @let [x, y] = [pin.x, pin.y].map(rounded);
            g.pin { title { (site_name(row)) } path d={ "M" (site.x) " " (site.y) "L" (x) " " (y) } {} circle cx=(x) cy=(y) r=(radius) {} text x=(x) y=(y) font-size=(size) { (row.rank) } }
        } }
    }
}

/// The whole network by its bands, with a pin at each of the first sites.
pub fn overview(ranking: &Ranking, pins: usize) -> Markup {
    const WIDTH: f64 = 1000.0;
    const MARGIN: f64 = 1.08;
    /// For paper and wide screens, and for phones: the class, the size of the letters, and the most streets that are tried.
    const LETTERINGS: [(&str, f64, usize); 2] = [("wide", 14.0, 45), ("narrow", 27.0, 16)];
    let network = &ranking.segments.dataset.network;
    let points: LineString = network.links().flat_map(|link| link.geometry.coords().copied()).collect();
    let bounds = points.bounding_rect().unwrap_or(Rect::new((0.0, 0.0), (1.0, 1.0)));
    let half = (bounds.max() - bounds.min()) * (MARGIN / 2.0);
    let height = (WIDTH * half.y / half.x.max(1.0)).clamp(400.0, 820.0).round();
    let canvas = Canvas::around(
        Rect::new(bounds.center() - half, bounds.center() + half),
        Coord { x: WIDTH, y: height },
    );
    let is_junctions = ranking.options.unit == Unit::Junctions;
    let mut bands = link_bands(ranking);
    let paths = (0..BANDS).map(|band| {
        let is_in_band = |link: usize| if is_junctions { band == BANDS - 1 } else { bands[link] == band };
        canvas.path(
            network.links().enumerate().filter(|(link, _)| is_in_band(*link)).map(|(_, link)| &link.geometry),
        )
    });
    let paths: Vec<String> = paths.collect();
    let dots = ranking.rows.iter().rev().filter(|row| is_junctions && row.band < BANDS - 1);
    for row in dots.clone() {
        for &link in &row.site.links {
            bands[link as usize] = row.band;
        }
    }
    let whole = if is_junctions { "junctions" } else { "road length" };
    html! {
        svg.map viewBox={ "0 0 " (WIDTH) " " (height) } role="img" aria-label="The roads, coloured by rank" {
            @for (path, class) in paths.iter().zip(BAND_CLASSES).rev() { path class=(class) d=(path) {} }
            @for row in dots { @let Coord { x, y } = canvas.place(row.site.centre); path class={ "dot " (BAND_CLASSES[row.band]) } d={ "M" (x) " " (y) "h0" } {} }
            @for (class, size, most) in LETTERINGS { @let taken = &mut Taken::default();
                @let pins = canvas.pins(&ranking.rows[..pins.min(ranking.rows.len())], size, taken);
                g class=(class) { (canvas.scale_bar(size, taken)) (canvas.names(network, |link| BAND_PROMINENCE[bands[link]], size, most, taken)) (pins) }
            }
        }
        p.legend { "Of the " (whole) ": " @for (name, class) in band_names(ranking).iter().zip(BAND_CLASSES) { span { i class=(class) {} (name) } " " } }
    }
}

/// One site, with its crashes of the years that are counted. Those at one point are one mark, whose area is their number.
pub fn close_view(ranking: &Ranking, row: &Row) -> Markup {
    const SIZE: Coord = Coord { x: 340.0, y: 250.0 };
    const LETTERS: f64 = 10.0;
    const MARK: f64 = 3.0;
    let network = &ranking.segments.dataset.network;
    let canvas = Canvas::around(surroundings(ranking, row), SIZE);
    let mut marks: BTreeMap<[i32; 2], (f64, Severity)> = BTreeMap::new();
    for crash in ranking.crashes_at(row).filter(|crash| ranking.headline.in_sample_period.contains(crash.day))
    {
        let Coord { x, y } = canvas.place(crash.position);
        let (count, worst) = marks
            .entry([x, y].map(|pixels| (pixels / MARK).round() as i32))
            .or_insert((0.0, Severity::Slight));
        *count += 1.0;
        *worst = crash.casualties.worst().unwrap_or(Severity::Slight).min(*worst);
    }
    let mark = |(cell, (count, worst)): ([i32; 2], (f64, Severity))| {
        (
            Coord::from(cell.map(|step| f64::from(step) * MARK)),
            rounded((MARK * count.sqrt()).min(6.0 * MARK)),
            worst,
        )
    };
    let mut marks: Vec<(Coord, f64, Severity)> = marks.into_iter().map(mark).collect();
    marks.sort_by_key(|&(.., worst)| std::cmp::Reverse(worst));
    let taken = &mut Taken(marks.iter().map(|&(centre, radius, _)| (centre, radius)).collect());
    let weight = |link: usize| if row.site.links.contains(&(link as u32)) { 20.0 } else { 1.0 };
    html! { svg.map.close viewBox={ "0 0 " (SIZE.x) " " (SIZE.y) } role="img" aria-label={ "The crashes at " (site_name(row)) } {
        @if let Some(radius) = ranking.options.junction_radius { @for &node in &row.site.nodes { @let Coord { x, y } = canvas.place(network.position(node));
            circle.zone cx=(x) cy=(y) r=(rounded(radius * canvas.per_metre)) {}
        } }
        path.own d=(canvas.path(ranking.links_within(row).map(|link| &network.link(link).geometry))) {}
        path.rest d=(canvas.path(network.links().map(|link| &link.geometry))) {}
        @for (Coord { x, y }, radius, worst) in &marks { circle class=(worst.name()) cx=(x) cy=(y) r=(radius) {} }
        (canvas.scale_bar(LETTERS, taken))
        (canvas.names(network, weight, LETTERS, 10, taken))
    } }
}
