//! A [`Chart`], on a screen or as text.

use ratatui::Frame;
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Widget};

use super::Dots;
use super::text::{as_text, clipped, panel, width_of};
use crate::core::present::chart::{Chart, Mark, Point, Rule, Ruler, Series};
use crate::core::present::{ArmLabel, Brevity};
use crate::core::writing::printable;
use crate::tui::Theme;

const TEXT_SIZE: Rect = Rect::new(0, 0, 78, 20);
const COLUMNS_FOR_TICK: u16 = 8;

/// Where a chart's values were drawn.
#[derive(Clone, Debug)]
pub struct Plot {
    pub area: Rect,
    pub x: Ruler,
    y: Ruler,
}

/// It tells an arm's line from the others where colour cannot.
pub fn letter(colour: usize) -> char {
    (b'a' + colour as u8) as char
}

impl Plot {
    /// In braille dots from the top left. The ends of the y axis are in the middles of their rows.
    fn dot(&self, x: f64, y: f64) -> [f32; 2] {
        let across = 2.0 * f64::from(self.area.width) - 1.0;
        let down = 4.0 * f64::from(self.area.height.saturating_sub(1));
        [0.5 + self.x.share(x) * across, 2.0 + (1.0 - self.y.share(y)) * down].map(|dots| dots as f32)
    }

    pub fn column(&self, x: f64) -> u16 {
        self.area.x + (self.dot(x, self.y.low)[0] as u16 / 2).min(self.area.width.saturating_sub(1))
    }

    fn row(&self, y: f64) -> u16 {
        self.area.y + (self.dot(self.x.low, y)[1] as u16 / 4).min(self.area.height.saturating_sub(1))
    }
}

/// Whole entries on at most `most_lines`, with the fullest labels that fit. It is empty if none do.
fn legend(chart: &Chart, width: u16, most_lines: u16, theme: Theme) -> Vec<Line<'static>> {
    let mut entries: Vec<(&ArmLabel, usize)> = Vec::new();
    for (series, colour) in chart.series.iter().zip(chart.colours()) {
        entries.extend(series.label.as_ref().map(|label| (label, colour)));
    }
    for brevity in Brevity::ALL {
        let mut lines: Vec<Line> = Vec::new();
        for &(label, colour) in &entries {
            let text = format!("{} {}  ", letter(colour), printable(label.at(brevity)));
            let entry = Span::styled(text, theme.series(colour));
            match lines.last_mut() {
                Some(line) if line.width() + entry.width() <= usize::from(width) + 2 => line.push_span(entry),
                _ => lines.push(entry.into()),
            }
        }
        if lines.len() <= most_lines.into() && lines.iter().all(|line| line.width() <= usize::from(width) + 2)
        {
            return lines;
        }
    }
    Vec::new()
}

fn draw_x_ticks(buffer: &mut Buffer, row: Rect, plot: &Plot, theme: Theme) {
    let mut free_from = row.x;
    for (value, label) in &plot.x.ticks {
        let width = width_of(label) as u16;
        let start = plot.column(*value).saturating_sub(width / 2).min(row.right().saturating_sub(width));
        if start >= free_from {
            buffer.set_stringn(start, row.y, label, row.width.into(), theme.dim);
            free_from = start + width + 1;
        }
    }
}

/// It shows through a line that runs along it. Its label goes where it hides nothing.
fn draw_rule(buffer: &mut Buffer, plot: &Plot, rule: &Rule, theme: Theme) {
    let y = plot.row(rule.value);
    for x in plot.area.left()..plot.area.right() {
        if buffer[(x, y)].symbol() == " " || x % 4 == 0 && rule.value != 0.0 {
            buffer[(x, y)].set_char('┄').set_style(theme.dim);
        }
    }
    let label = clipped(&printable(&rule.label), (plot.area.width / 2).into());
    let start = plot.area.right() - width_of(&label) as u16;
    let is_free = |&row: &u16| {
        (plot.area.top()..plot.area.bottom()).contains(&row)
            && (start..plot.area.right()).all(|x| [" ", "┄"].contains(&buffer[(x, row)].symbol()))
    };
    if let Some(row) = [y, y + 1, y.saturating_sub(1)].into_iter().find(is_free) {
        buffer.set_string(start, row, label, theme.dim);
    }
}

fn draw_line(dots: &mut Dots, plot: &Plot, series: &Series, height: fn(&Point) -> f64) {
    let mut last = None;
    for point in &series.points {
        let here = plot.dot(point.x, height(point));
        dots.line(last.unwrap_or(here), here);
        last = Some(here);
    }
}

fn draw_lines(buffer: &mut Buffer, plot: &Plot, chart: &Chart, theme: Theme) {
    let layers = chart.layers();
    let mut dots = Dots::new(plot.area);
    // Several bands would hide each other.
    dots.begin(theme.border.into());
    for (series, _) in layers.iter().filter(|(series, _)| series.is_foremost || layers.len() == 1) {
        draw_line(&mut dots, plot, series, |point| point.spread.map_or(point.y, |spread| spread.low));
        draw_line(&mut dots, plot, series, |point| point.spread.map_or(point.y, |spread| spread.high));
    }
    for &(series, colour) in &layers {
        dots.begin(theme.series(colour).into());
        match series.mark {
            Mark::Line => draw_line(&mut dots, plot, series, |point| point.y),
            Mark::Stems => {
                for point in &series.points {
                    dots.line(plot.dot(point.x, 0.0), plot.dot(point.x, point.y));
                }
            }
            Mark::Dots | Mark::SmallDots | Mark::Bars => {}
        }
    }
    dots.render(buffer);
    if let Some(rule) = &chart.rule {
        draw_rule(buffer, plot, rule, theme);
    }
    for (turn, &(series, colour)) in layers.iter().enumerate() {
        let style = theme.series(colour).bold();
        let mut mark =
            |point: &Point, symbol: char| dots.mark(buffer, plot.dot(point.x, point.y), symbol, style);
        if series.mark == Mark::Dots {
            for point in &series.points {
                mark(point, '●');
            }
        }
        // Each at its own place along the lines, so that one which lies under another still shows.
        let lettered = series.points.get(series.points.len() * (turn + 2) / (layers.len() + 3));
        if let Some(point) = lettered.filter(|_| series.label.is_some() && layers.len() > 1) {
            mark(point, letter(colour));
        }
        if let Some(best) = &series.best {
            mark(best, '◆');
        }
        for &x in &series.breaks {
            dots.mark(buffer, plot.dot(x, plot.y.high), '✕', theme.bad.into());
        }
    }
}

/// `spacing` is the lines from one row to the next.
fn draw_rows(buffer: &mut Buffer, plot: &Plot, chart: &Chart, spacing: u16, theme: Theme) {
    let mut put = |from: f64, to: f64, y: u16, symbol: char, style: Style| {
        for x in plot.column(from.min(to))..=plot.column(from.max(to)) {
            buffer[(x, y)].set_char(symbol).set_style(style);
        }
    };
    if let Some(rule) = &chart.rule {
        for y in plot.area.top()..plot.area.bottom() {
            put(rule.value, rule.value, y, '┊', theme.dim.into());
        }
    }
    for (series, colour) in chart.layers() {
        let style = theme.series(colour).into();
        for point in &series.points {
            let y = plot.area.y + spacing * point.y as u16;
            if y >= plot.area.bottom() {
                continue;
            }
            if let Some(spread) = point.spread {
                put(spread.low, spread.high, y, '─', style);
            }
            match series.mark {
                Mark::Bars => put(0.0, point.x, y, '■', style),
                Mark::SmallDots => put(point.x, point.x, y, '○', style),
                Mark::Dots | Mark::Line | Mark::Stems => put(point.x, point.x, y, '●', style),
            }
        }
    }
}

/// `None` where there is no room for it.
fn draw_chart(buffer: &mut Buffer, area: Rect, chart: &Chart, theme: Theme) -> Option<Plot> {
    if area.width < 12 || area.height < 3 {
        return None;
    }
    let legend = legend(chart, area.width, area.height / 5, theme);
    let has_caption = area.height >= 14;
    let heights = [1, u16::from(has_caption), legend.len() as u16].map(Constraint::Length);
    let [body, ticks, caption, below] =
        Layout::vertical([Constraint::Fill(1), heights[0], heights[1], heights[2]]).areas(area);
    let [x, y] = chart
        .rulers([area.width / COLUMNS_FOR_TICK, (body.height + 1) * 2 / 3].map(|most| most.min(9).into()));
    let mut plot = Plot { area: body, x, y };
    if chart.y.ends.is_none() {
        plot.y.align_to_rows(body.height);
    }
    let spacing = chart.rows().map_or(1, |names| (body.height / names.len().max(1) as u16).clamp(1, 4));
    let labels: Vec<(u16, String)> = match chart.rows() {
        Some(names) => {
            let width = usize::from(area.width) * 2 / 5;
            let brevity = Brevity::within(names.iter(), width);
            let rows = (body.top()..body.bottom()).step_by(spacing.into());
            rows.zip(names.iter().map(|name| clipped(&printable(name.at(brevity)), width))).collect()
        }
        None => plot.y.ticks.iter().map(|(value, label)| (plot.row(*value), label.clone())).collect(),
    };
    let width = labels.iter().map(|(_, label)| width_of(label) as u16).max().unwrap_or(0).min(area.width / 2);
    plot.area = Rect { x: body.x + width + 1, width: body.width - width - 1, ..body };
    for (y, label) in labels {
        Line::styled(label, theme.dim).right_aligned().render(Rect { y, width, height: 1, ..body }, buffer);
    }
    match chart.rows() {
        Some(_) => draw_rows(buffer, &plot, chart, spacing, theme),
        None => draw_lines(buffer, &plot, chart, theme),
    }
    draw_x_ticks(buffer, ticks, &plot, theme);
    Line::styled(printable(&chart.x.label), theme.dim).centered().render(caption, buffer);
    Paragraph::new(legend).render(below, buffer);
    Some(plot)
}

/// Its title loses its last parts where there is no room for them.
pub fn draw_chart_panel(frame: &mut Frame, area: Rect, chart: &Chart, theme: Theme) -> Option<Plot> {
    let mut title = chart.title.as_str();
    while width_of(title) + 4 > area.width.into()
        && let Some((start, _)) = title.rsplit_once(" · ")
    {
        title = start;
    }
    let inner = panel(frame, area, title, theme);
    draw_chart(frame.buffer_mut(), inner, chart, theme)
}

pub fn chart_as_text(chart: &Chart) -> String {
    let mut buffer = Buffer::empty(TEXT_SIZE);
    draw_chart(&mut buffer, TEXT_SIZE, chart, Theme::default());
    as_text(&chart.title, buffer)
}
