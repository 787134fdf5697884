//! Charts as one SVG figure, at the size at which it is printed.

use std::ops::Range;

use anyhow::{Result, ensure};
use plotters::coord::Shift;
use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, ValueFormatter};
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::{COLOURS, Chart, Mark, Point, Ruler, Scale, Series};
use crate::core::present::{ArmLabel, Brevity};
use crate::core::writing::printable;

/// plotters draws on whole numbers, so lengths here are in tenths of a point.
const POINT: i32 = 10;
const ONE_COLUMN: i32 = 245 * POINT;
const TWO_COLUMNS: i32 = 504 * POINT;
const PLOT_HEIGHT: i32 = 115 * POINT;
const FONT_SIZE: f64 = 7.0 * POINT as f64;
/// The width of an average letter, and the height of a line of text.
const LETTER: i32 = 43;
const LINE: i32 = 11 * POINT;
const LONGEST_NAME: usize = 30;
const MOST_PANELS: usize = 24;
/// Okabe and Ito's, which people with any colour vision can tell apart, with a grey first for the baseline.
const PALETTE: [RGBColor; COLOURS] = [
    RGBColor(85, 85, 85),
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(93, 58, 155),
];
const GRID: RGBColor = RGBColor(228, 228, 228);

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Plot<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<Ruler, Ruler>>;

impl Ranged for Ruler {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (from, to): (i32, i32)) -> i32 {
        from + (self.share(*value) * f64::from(to - from)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let ticks = self.ticks.iter().map(|(value, _)| *value);
        ticks.filter(|_| !hint.weight().allow_light_points()).collect()
    }

    fn range(&self) -> Range<f64> {
        self.low..self.high
    }
}

impl ValueFormatter<f64> for Ruler {
    fn format_ext(&self, value: &f64) -> String {
        let label = self.ticks.iter().find(|(tick, _)| tick == value).map_or("", |(_, label)| label);
        label.strip_prefix('-').map_or(printable(label), |size| format!("−{}", printable(size)))
    }
}

fn font() -> TextStyle<'static> {
    // plotters divides the size by this as it writes SVG.
    ("DejaVu Sans, Verdana, sans-serif", 1.24 * FONT_SIZE).into_font().color(&BLACK)
}

fn title_lines(chart: &Chart, width: i32) -> Vec<String> {
    let title = printable(&chart.title);
    let letters = (width / LETTER) as usize;
    let mut lines: Vec<String> = Vec::new();
    for part in title.split(" · ") {
        match lines.last_mut() {
            Some(line) if line.chars().count() + part.chars().count() + 3 <= letters => {
                *line += &format!(" · {part}")
            }
            _ => lines.extend(textwrap::wrap(part, letters).into_iter().map(String::from)),
        }
    }
    lines
}

/// Panels side by side, above the legend that they share.
struct Row<'a> {
    charts: &'a [Chart],
    panel_width: i32,
    /// Each entry's place within the legend, its colour and its label.
    legend: Vec<((i32, i32), usize, String)>,
}

impl<'a> Row<'a> {
    fn new(charts: &'a [Chart], panel_width: i32, width: i32) -> Self {
        let mut legend: Vec<((i32, i32), usize, String)> = Vec::new();
        let mut next = (2 * LINE, 0);
        for (series, colour) in charts.iter().flat_map(|chart| chart.series.iter().zip(chart.colours())) {
            let Some(label) = &series.label else { continue };
            let label = printable(label.at(Brevity::Differences));
            if legend.iter().any(|(_, known_colour, known)| (*known_colour, known) == (colour, &label)) {
                continue;
            }
            let length = 2 * LINE + LETTER * label.chars().count() as i32;
            if next.0 + length > width && !legend.is_empty() {
                next = (2 * LINE, next.1 + LINE);
            }
            legend.push((next, colour, label));
            next.0 += length;
        }
        Self { charts, panel_width, legend }
    }

    fn title_height(&self) -> i32 {
        let lines = self.charts.iter().map(|chart| title_lines(chart, self.panel_width).len() as i32);
        LINE * lines.max().unwrap_or(0) + LINE / 2
    }

    fn panel_height(&self) -> i32 {
        let plot = |chart: &Chart| chart.rows().map_or(PLOT_HEIGHT, |names| LINE * (1 + names.len() as i32));
        self.title_height() + self.charts.iter().map(plot).max().unwrap_or(0) + 3 * LINE
    }

    fn height(&self) -> i32 {
        self.panel_height() + self.legend.last().map_or(0, |((_, y), ..)| y + LINE + LINE / 2)
    }

    fn draw(&self, area: &Area) -> Result<()> {
        let (panels, below) = area.split_vertically(self.panel_height());
        for (column, chart) in (0..).zip(self.charts) {
            let panel = panels
                .clone()
                .shrink((column * self.panel_width, 0), (self.panel_width, self.panel_height()));
            for (line, text) in (0..).zip(title_lines(chart, self.panel_width)) {
                let place = (self.panel_width / 2, line * LINE + LINE * 3 / 4);
                panel.draw_text(&text, &font().pos(Pos::new(HPos::Center, VPos::Center)), place)?;
            }
            draw_chart(&panel.margin(self.title_height(), LINE / 3, LINE / 3, LINE * 3 / 2), chart)?;
        }
        for &((x, top), colour, ref label) in &self.legend {
            let y = top + LINE / 2;
            below.draw(&PathElement::new([(x, y), (x + LINE, y)], PALETTE[colour].stroke_width(16)))?;
            below.draw_text(
                label,
                &font().pos(Pos::new(HPos::Left, VPos::Center)),
                (x + LINE + LETTER, y),
            )?;
        }
        Ok(())
    }
}

fn draw_chart(area: &Area, chart: &Chart) -> Result<()> {
    let width = area.dim_in_pixel().0 as i32;
    let [x, mut y] = chart
        .rulers([(width / (if matches!(chart.x.scale, Scale::Days) { 11 } else { 7 } * LETTER)) as usize, 7]);
    if let Some(names) = chart.rows() {
        let brevity = Brevity::within(names.iter(), LONGEST_NAME).max(Brevity::Differences);
        let name =
            |(row, label): (u32, &str)| (f64::from(row), label.chars().take(2 * LONGEST_NAME).collect());
        y.ticks = (0..).zip(names.iter().map(|label| label.at(brevity))).map(name).collect();
    }
    let longest = y.ticks.iter().map(|(_, label)| label.chars().count() as i32).max().unwrap_or(0);
    let for_description = if chart.y.label.is_empty() { 0 } else { LINE };
    let rule = chart.rule.as_ref().map(|rule| match chart.rows() {
        Some(_) => (rule, [(rule.value, y.low), (rule.value, y.high)]),
        None => (rule, [(x.low, rule.value), (x.high, rule.value)]),
    });
    let top = y.high;
    let mut plot = ChartBuilder::on(area)
        .x_label_area_size(LINE * 2 + LINE / 5)
        .y_label_area_size((LETTER * (longest + 2) + for_description).min(width * 2 / 3))
        .build_cartesian_2d(x, y)?;
    plot.configure_mesh()
        .set_all_tick_mark_size(2 * POINT)
        .bold_line_style(GRID.stroke_width(4))
        .axis_style(BLACK.stroke_width(5))
        .label_style(font())
        .x_desc(printable(&chart.x.label))
        .y_desc(printable(&chart.y.label))
        .draw()?;
    if let Some((rule, ends)) = rule {
        plot.draw_series(DashedLineSeries::new(ends, 3 * POINT, 2 * POINT, PALETTE[0].stroke_width(7)))?;
        // Differences are plainly from zero, where the label would lie among them.
        if chart.rows().is_none() && rule.value != 0.0 {
            let style = font().pos(Pos::new(HPos::Right, VPos::Bottom)).color(&PALETTE[0]);
            let label = Text::new(printable(&rule.label), (-POINT, -POINT), style);
            plot.draw_series([EmptyElement::at(ends[1]) + label])?;
        }
    }
    let layers = chart.layers();
    for &(series, colour) in layers.iter().filter(|(series, _)| series.mark == Mark::Line) {
        draw_band(&mut plot, &series.points, PALETTE[colour])?;
    }
    for (series, colour) in layers {
        draw_series(&mut plot, series, PALETTE[colour])?;
        let crosses =
            series.breaks.iter().map(|&x| Cross::new((x, top), 2 * POINT, PALETTE[colour].stroke_width(7)));
        plot.draw_series(crosses)?;
    }
    Ok(())
}

fn draw_band(plot: &mut Plot, points: &[Point], colour: RGBColor) -> Result<()> {
    let spreads = || points.iter().filter_map(|point| Some((point.x, point.spread?)));
    let upper = spreads().map(|(x, spread)| (x, spread.high));
    let outline: Vec<_> = upper.chain(spreads().rev().map(|(x, spread)| (x, spread.low))).collect();
    plot.draw_series([Polygon::new(outline, colour.mix(0.15))])?;
    Ok(())
}

fn draw_series(plot: &mut Plot, series: &Series, colour: RGBColor) -> Result<()> {
    let places = series.points.iter().map(|point| (point.x, point.y));
    match series.mark {
        Mark::Line if series.points.len() > 1 => {
            plot.draw_series(LineSeries::new(places, colour.stroke_width(10)))?
        }
        Mark::Line | Mark::Dots => {
            let bar = |point: &Point| Some([(point.spread?.low, point.y), (point.spread?.high, point.y)]);
            let bars = series.points.iter().filter(|_| series.mark == Mark::Dots).filter_map(bar);
            plot.draw_series(bars.map(|ends| PathElement::new(ends, colour.stroke_width(10))))?;
            plot.draw_series(places.map(|place| Circle::new(place, 2 * POINT, colour.filled())))?
        }
        Mark::Stems => plot.draw_series(
            places.map(|(x, y)| PathElement::new([(x, 0.0), (x, y)], colour.stroke_width(20))),
        )?,
        Mark::SmallDots => {
            plot.draw_series(places.map(|place| Circle::new(place, 16, colour.stroke_width(5))))?
        }
        Mark::Bars => plot.draw_series(
            places.map(|(x, y)| Rectangle::new([(0.0, y - 0.33), (x, y + 0.33)], colour.filled())),
        )?,
    };
    if let Some(best) = series.best {
        let diamond = |size: i32| vec![(0, -size), (size, 0), (0, size), (-size, 0)];
        let at = EmptyElement::at((best.x, best.y));
        plot.draw_series([at + Polygon::new(diamond(34), WHITE) + Polygon::new(diamond(26), colour)])?;
    }
    Ok(())
}

/// One chart takes a column of a paper, and several take its width.
pub fn svg(charts: &[Chart]) -> Result<String> {
    ensure!(!charts.is_empty(), "this has no chart; write it as .csv, .tex, .md or .json");
    ensure!(
        charts.len() <= MOST_PANELS,
        "that is {} charts, and a figure holds {MOST_PANELS}; choose some arms with --arm",
        charts.len()
    );
    let is_long = |name: &ArmLabel| name.at(Brevity::Differences).chars().count() > LONGEST_NAME / 2;
    let has_long_names = charts.iter().filter_map(Chart::rows).flatten().any(is_long);
    let columns = if charts.len().is_multiple_of(3) && !has_long_names { 3 } else { charts.len().min(2) };
    let width = if columns == 1 { ONE_COLUMN } else { TWO_COLUMNS };
    let rows: Vec<Row> =
        charts.chunks(columns).map(|row| Row::new(row, width / columns as i32, width)).collect();
    let height: i32 = rows.iter().map(Row::height).sum();
    let mut drawing = String::new();
    {
        let mut rest =
            SVGBackend::with_string(&mut drawing, (width as u32, height as u32)).into_drawing_area();
        rest.fill(&WHITE)?;
        for row in &rows {
            let (area, below) = rest.split_vertically(row.height());
            row.draw(&area)?;
            rest = below;
        }
        rest.present()?;
    }
    let in_points = format!("<svg width=\"{}pt\" height=\"{}pt\"", width / POINT, height / POINT);
    Ok(drawing.replacen(&format!("<svg width=\"{width}\" height=\"{height}\""), &in_points, 1))
}
