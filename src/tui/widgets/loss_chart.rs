//! Training loss by epoch, over seeds. The epoch axis is fixed, so the past does not move sideways.

use ratatui::Frame;
use ratatui::layout::{Alignment, Constraint, Layout, Rect};
use ratatui::symbols::Marker;
use ratatui::text::Line;
use ratatui::widgets::{Axis, Chart, Dataset, GraphType};

use super::text::draw_notice;
use crate::core::present::counted;
use crate::core::stats::{quantile, range};
use crate::tui::Theme;

type Points = Vec<(f64, f64)>;

#[derive(Default)]
pub struct LossChart {
    pub is_linear: bool,
    pub shows_each_seed: bool,
}

impl LossChart {
    /// `series` has each seed's losses so far.
    pub fn draw(&self, frame: &mut Frame, area: Rect, series: &[&[f32]], epochs: usize, theme: Theme) {
        let scaled = |loss: f32| {
            Some(if self.is_linear { f64::from(loss) } else { f64::from(loss).log10() })
                .filter(|y| y.is_finite())
        };
        let points = |losses: &&[f32]| {
            (1..).zip(*losses).filter_map(|(epoch, &loss)| Some((f64::from(epoch), scaled(loss)?))).collect()
        };
        let seeds: Vec<Points> = series.iter().map(points).collect();
        let Some((low, high)) = range(seeds.iter().flatten().map(|point| point.1)) else {
            return draw_notice(frame, area, "Waiting for the first epoch.", theme);
        };
        let [lowest, median, highest] = [0.0, 0.5, 1.0].map(|share| across_seeds(series, share, scaled));
        let line = |points, ink| {
            Dataset::default().marker(Marker::Braille).graph_type(GraphType::Line).style(ink).data(points)
        };
        let mut lines = Vec::new();
        if self.shows_each_seed {
            let inks = [theme.accent, theme.good, theme.warning, theme.text, theme.bad];
            lines.extend(seeds.iter().zip(inks.into_iter().cycle()).map(|(points, ink)| line(points, ink)));
        } else {
            lines.extend([line(&lowest, theme.dim), line(&highest, theme.dim), line(&median, theme.accent)]);
        }

        let label = |y: f64| format!("{:.2e}", if self.is_linear { y } else { 10f64.powf(y) });
        let y_axis = Axis::default()
            .bounds([low, high.max(low + 1e-9)])
            .labels([low, (low + high) / 2.0, high].map(label));
        let x_axis =
            Axis::default().bounds([1.0, epochs.max(2) as f64]).labels(["1".to_owned(), epochs.to_string()]);
        let [caption, plot] = Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]).areas(area);
        frame.render_widget(Line::styled(self.caption(series), theme.dim).right_aligned(), caption);
        frame.render_widget(
            Chart::new(lines)
                .x_axis(x_axis.style(theme.dim))
                .y_axis(y_axis.style(theme.dim).labels_alignment(Alignment::Right)),
            plot,
        );
    }

    fn caption(&self, series: &[&[f32]]) -> String {
        let broken = series.iter().filter(|losses| losses.iter().any(|loss| !loss.is_finite())).count();
        let mut parts = vec![counted(series.len(), "seed")];
        parts.extend((broken > 0).then(|| format!("✕ {broken} not finite")));
        parts.extend((!self.shows_each_seed && series.len() > 1).then(|| "range, median".to_owned()));
        parts.extend((!self.is_linear).then(|| "log".to_owned()));
        parts.extend(series.last().map(|losses| format!("epoch {}", losses.len())));
        parts.join(" · ")
    }
}

/// A quantile of the seeds that have reached each epoch.
fn across_seeds(series: &[&[f32]], share: f64, scaled: impl Fn(f32) -> Option<f64>) -> Points {
    let at = |epoch: usize| {
        let mut values: Vec<f64> = series.iter().filter_map(|losses| scaled(*losses.get(epoch)?)).collect();
        values.sort_by(f64::total_cmp);
        Some((epoch as f64 + 1.0, quantile(&values, share)?))
    };
    (0..series.iter().map(|losses| losses.len()).max().unwrap_or(0)).filter_map(at).collect()
}
