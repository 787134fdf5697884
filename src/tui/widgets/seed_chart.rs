//! Each arm's seeds on a shared axis.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;

use super::axis::Axis;
use super::text::{draw_notice, fitted, width_of};
use crate::core::analysis::{Scores, SeedSpread};
use crate::core::metrics::Metric;
use crate::core::present::Precision;
use crate::core::stats::range;
use crate::tui::Theme;

/// The axis covers at least this much, so that a tiny gap does not look like a wide one.
const NARROWEST_RANGE: f64 = 0.04;

pub fn draw_seed_chart(
    frame: &mut Frame,
    area: Rect,
    scores: &Scores,
    arms: &[SeedSpread],
    metric: &Metric,
    theme: Theme,
) {
    let Some((low, high)) = range(arms.iter().flat_map(|arm| &arm.seeds).filter_map(|seed| seed.mean)) else {
        return draw_notice(frame, area, "Scores appear once every seed of a window has finished.", theme);
    };
    let margin = ((high - low) / 4.0).max((NARROWEST_RANGE - (high - low)) / 2.0);
    let bounds = (
        ((low - margin) * 100.0).floor().max(0.0) / 100.0,
        ((high + margin) * 100.0).ceil().min(100.0) / 100.0,
    );

    let summaries: Vec<String> = arms.iter().map(|arm| summary(arm, metric)).collect();
    let widest = |texts: &mut dyn Iterator<Item = &str>| texts.map(width_of).max().unwrap_or(0);
    let label_width =
        widest(&mut arms.iter().map(|arm| scores.label(arm.arm))).min(usize::from(area.width) / 4);
    let width = usize::from(area.width)
        .saturating_sub(label_width + widest(&mut summaries.iter().map(String::as_str)) + 3);
    let is_roomy = usize::from(area.height) > 2 * arms.len();

    let mut lines = Vec::new();
    for (arm, summary) in arms.iter().zip(summaries) {
        let marks = marks(arm, Axis::new(bounds, width)).into_iter().map(|mark| {
            let colour = if mark == '✕' {
                theme.bad
            } else if mark == '─' {
                theme.dim
            } else {
                theme.accent
            };
            Span::styled(mark.to_string(), colour)
        });
        let label = Span::raw(fitted(scores.label(arm.arm), label_width) + " ");
        lines.push([label].into_iter().chain(marks).chain([Span::raw(format!("  {summary}"))]).collect());
        if is_roomy {
            lines.push(Line::default());
        }
    }
    let [from, to] = [bounds.0, bounds.1].map(|end| format!("{:.0}", 100.0 * end));
    let rule = "╌".repeat(width.saturating_sub(from.len() + to.len() + 2));
    lines.push(Line::styled(format!("{:label_width$} {from} {rule} {to}", ""), theme.dim));
    frame.render_widget(Paragraph::new(lines), area);
}

fn summary(arm: &SeedSpread, metric: &Metric) -> String {
    let precision = Precision::new(metric, arm.step.map(|step| step.min));
    let detail = match (arm.failed, arm.spread) {
        (0, None) => String::new(),
        (0, spread) => format!(" spread {}", precision.plain(spread)),
        (failed, _) => format!(" {failed} failed"),
    };
    precision.plain(arm.mean) + &detail
}

fn marks(arm: &SeedSpread, mut axis: Axis) -> Vec<char> {
    if let Some((interval, mean)) = arm.interval.zip(arm.mean) {
        axis.span(interval.low, interval.high, '─');
        axis.mark(mean, '┼');
    }
    let (failed, sound): (Vec<_>, Vec<_>) = arm.seeds.iter().partition(|seed| seed.failed);
    for seed in sound.into_iter().chain(failed) {
        let mark = if seed.failed {
            '✕'
        } else if seed.seed.is_some() {
            '●'
        } else {
            '┃'
        };
        axis.mark(seed.mean.unwrap_or(f64::NEG_INFINITY), mark);
    }
    axis.marks
}
