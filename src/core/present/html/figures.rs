//! The report's map and charts, as SVG.

use std::fmt::Write;

use geo::{BoundingRect, Coord, LineString, Rect};
use maud::{Markup, PreEscaped, html};

use super::super::chart::svg;
use super::super::{Chart, RISK_BANDS, risk_bands, site_name};
use crate::core::dataset::{Cadence, Dataset};
use crate::core::ranking::Ranking;
use crate::core::stats::range;

const WIDTH: f64 = 1000.0;
/// Colour and stroke width, in the order of [`RISK_BANDS`].
const BAND_STYLES: [(&str, f64); 4] =
    [("#8c0d25", 3.4), ("#e4572e", 2.2), ("#f2b134", 1.4), ("#b9c0cc", 0.7)];
const BAR_COLOUR: &str = "#0072b2";

/// Maps a range of values onto a range of pixels.
fn scale((low, high): (f64, f64), (from, to): (f64, f64)) -> impl Fn(f64) -> f64 {
    move |value| {
        ((from + (to - from) * (value - low) / (high - low).max(f64::MIN_POSITIVE)) * 10.0).round() / 10.0
    }
}

fn legend<'a>(entries: impl Iterator<Item = (&'a str, &'a str)>) -> Markup {
    html! { p.legend { @for (name, colour) in entries { span { i style={ "background:" (colour) } {} (name) } " " } } }
}

pub fn map(ranking: &Ranking, pins: usize) -> Markup {
    let network = &ranking.segments.dataset.network;
    let bounds = network
        .links()
        .flat_map(|link| link.geometry.0.clone())
        .collect::<LineString>()
        .bounding_rect()
        .unwrap_or(Rect::new((0.0, 0.0), (1.0, 1.0)));
    let per_metre = ((WIDTH - 60.0) / bounds.width()).min(760.0 / bounds.height());
    let height = (bounds.height() * per_metre + 80.0).round();
    let place = |point: Coord| {
        let offset = (point - bounds.center()) * per_metre;
        [WIDTH / 2.0 + offset.x, height / 2.0 - offset.y].map(|pixels| (pixels * 10.0).round() / 10.0)
    };
    let mut paths = vec![String::new(); RISK_BANDS.len()];
    for (link, band) in network.links().zip(risk_bands(ranking)) {
        let mut points: Vec<[f64; 2]> = link.geometry.coords().map(|&point| place(point)).collect();
        points.dedup();
        for (index, [x, y]) in points.into_iter().enumerate() {
            let _ = write!(paths[usize::from(band)], "{}{x} {y}", if index == 0 { 'M' } else { 'L' });
        }
    }
    let bar_metres = 10f64.powf((200.0 / per_metre).log10().floor());
    html! {
        svg.map viewBox={ "0 0 " (WIDTH) " " (height) } role="img" aria-label="The roads, coloured by rank" {
            @for (path, (colour, width)) in paths.iter().zip(BAND_STYLES).rev() { path d=(path) stroke=(colour) stroke-width=(width) {} }
            @for row in ranking.rows.iter().take(pins).rev() {
                @let [x, y] = place(row.site.centre);
                g.pin { title { (site_name(row)) } circle cx=(x) cy=(y - 9.0) r="8" {} text x=(x) y=(y - 5.5) { (row.rank) } }
            }
            path d={ "M20 " (height - 16.0) "h" (bar_metres * per_metre) } stroke="#1d2433" stroke-width="2" {}
            text x="20" y=(height - 24.0) { @if bar_metres < 1000.0 { (bar_metres) " m" } @else { (bar_metres / 1000.0) " km" } }
        }
        (legend(RISK_BANDS.iter().zip(BAND_STYLES).map(|((_, name), (colour, _))| (*name, colour))))
    }
}

/// A month that the records do not cover has no bar.
pub fn months(dataset: &Dataset) -> Markup {
    let covered = dataset.coverage.period;
    let months = (0..)
        .map(|offset| Cadence::Monthly.step(covered.first, offset))
        .take_while(|month| month.first <= covered.last);
    let before = |day| dataset.crashes.partition_point(|crash| crash.day < day);
    let counts: Vec<_> =
        months.map(|month| (month, (before(month.last + 1) - before(month.first)) as f64)).collect();
    let most = range(counts.iter().map(|(_, count)| *count)).map_or(1.0, |(_, most)| most);
    let x = scale((0.0, counts.len() as f64), (50.0, WIDTH));
    let y = scale((0.0, most), (140.0, 10.0));
    html! {
        svg viewBox={ "0 0 " (WIDTH) " 165" } role="img" aria-label="Crashes by month" {
            @for level in [0.0, most] { text x="42" y=(y(level) + 4.0) text-anchor="end" { (level) } }
            @for (index, (month, count)) in (0u32..).map(f64::from).zip(&counts) {
                rect x=(x(index)) y=(y(*count)) width=(0.8 * (x(1.0) - x(0.0))) height=(y(0.0) - y(*count)) fill=(BAR_COLOUR) { title { (month) ": " (count) } }
                @if Cadence::Monthly.season(*month) == 0 && (month.first.year() as usize).is_multiple_of(counts.len().div_ceil(180)) { text x=(x(index)) y="158" { (month.first.year()) } }
            }
        }
    }
}

/// The figure for print, whose texts are escaped already.
pub fn chart(chart: &Chart) -> Markup {
    let drawing = svg(std::slice::from_ref(chart)).unwrap_or_default();
    html! { div.chart role="img" aria-label=(chart.title) { (PreEscaped(drawing)) } }
}
