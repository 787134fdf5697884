//! Charts of scores on the test windows.

use super::chart::{Axis, COLOURS, Chart, MOST_ROWS, Mark, Point, Rule, Scale, Series};
use super::{ArmLabel, shown_if};
use crate::core::analysis::{ArmId, Comparison, DatasetId, Pair, Question, Scope, Scores, SeedSpread, pairs};
use crate::core::metrics::{Metric, MetricUnit};
use crate::core::stats::Interval;

/// Makes the charts of one question, with each arm's label and colour the same in all.
pub struct ScoreCharts<'a> {
    scores: &'a Scores,
    question: &'a Question,
    labels: Vec<ArmLabel>,
}

/// As a paper would print it.
pub(super) fn metric_title(metric: &Metric) -> String {
    metric.name().replace("acchr", "AccHR")
}

/// What a title says where a chart could not hold every arm.
pub(super) fn some_of(shown: usize, all: usize) -> String {
    shown_if(shown < all, format!(" · {shown} of {all} arms"))
}

impl<'a> ScoreCharts<'a> {
    pub fn new(scores: &'a Scores, question: &'a Question) -> Self {
        Self { scores, question, labels: ArmLabel::of_scores(scores) }
    }

    pub fn label(&self, arm: ArmId) -> &ArmLabel {
        &self.labels[arm.place()]
    }

    fn shown(&self, value: f64) -> f64 {
        if self.question.metric.unit == MetricUnit::Percent { 100.0 * value } else { value }
    }

    fn shown_interval(&self, Interval { low, high }: Interval) -> Interval {
        Interval { low: self.shown(low), high: self.shown(high) }
    }

    fn difference_axis(&self) -> Axis {
        let metric = &self.question.metric;
        let unit = shown_if(metric.unit == MetricUnit::Percent, ", points");
        Axis::new(format!("difference in test {}{unit}", metric_title(metric)), Scale::Linear)
    }

    fn baseline_rule(&self, value: f64) -> Rule {
        Rule { label: self.label(self.question.against).at(super::Brevity::Differences).to_owned(), value }
    }

    /// Those with scores there, in their own order. Of more than `most`, they are the baseline and the best.
    pub fn leading_arms(&self, dataset: DatasetId, most: usize) -> Vec<ArmId> {
        let Question { against, metric, .. } = self.question;
        let merit = |arm: ArmId| Some((arm, metric.direction.gain(self.scores.mean(dataset, arm, metric)?)));
        let mut arms: Vec<(ArmId, f64)> = self.scores.arms().filter_map(merit).collect();
        arms.sort_by(|a, b| (b.0 == *against).cmp(&(a.0 == *against)).then(b.1.total_cmp(&a.1)));
        let mut arms: Vec<ArmId> = arms.into_iter().take(most).map(|(arm, _)| arm).collect();
        arms.sort_unstable();
        arms
    }

    /// One arm's line.
    pub fn series(&self, arm: ArmId, points: Vec<Point>) -> Series {
        let is_foremost = arm == self.question.against;
        Series {
            label: Some(self.label(arm).clone()),
            place: arm.place(),
            points,
            is_foremost,
            ..Series::default()
        }
    }

    /// Each window's difference from the baseline.
    pub fn windows(&self, scope: Scope, arms: &[ArmId]) -> Chart {
        let mut series = Vec::new();
        for &arm in arms {
            let pairs = pairs(self.scores, self.question, scope, arm);
            for (index, on_dataset) in pairs.chunk_by(|a, b| a.dataset == b.dataset).enumerate() {
                let point = |pair: &Pair| Point::at(pair.window.0.into(), self.shown(pair.difference()));
                let line = self.series(arm, on_dataset.iter().map(point).collect());
                let mark = if arms.len() == 1 { Mark::Stems } else { Mark::Line };
                series.push(Series { label: line.label.filter(|_| index == 0), mark, ..line });
            }
        }
        Chart {
            title: format!("Test difference by window · {}", scope.label(self.scores)),
            x: Axis::new("window", Scale::Days),
            y: self.difference_axis(),
            series,
            rule: Some(self.baseline_rule(0.0)),
            table: 0,
        }
    }

    /// The same for as many arms as a chart holds.
    pub fn windows_of_leaders(&self, dataset: DatasetId) -> Chart {
        let mut arms = self.leading_arms(dataset, COLOURS);
        let left_out = some_of(arms.len(), self.leading_arms(dataset, usize::MAX).len());
        arms.retain(|&arm| arm != self.question.against);
        let chart = self.windows(Scope::Dataset(dataset), &arms);
        Chart { title: chart.title + &left_out, ..chart }
    }

    /// The mean difference so far, which settles as the windows add up.
    pub fn running_means(&self, dataset: DatasetId) -> Chart {
        let mut chart = self.windows_of_leaders(dataset);
        for series in &mut chart.series {
            series.mark = Mark::Line;
            let mut sum = 0.0;
            for (count, point) in (1..).zip(&mut series.points) {
                sum += point.y;
                point.y = sum / f64::from(count);
            }
        }
        Chart { title: chart.title.replace("difference by window", "difference, mean so far"), ..chart }
    }

    fn rows(&self, title: String, x: Axis, arms: &[ArmId], series: Vec<Series>) -> Chart {
        let names = arms.iter().map(|&arm| self.label(arm).clone()).collect();
        Chart { title, x, y: Axis::new("", Scale::Names(names)), series, ..Chart::default() }
    }

    /// `rows` are those of one dataset, and there is at least one.
    pub fn intervals(&self, rows: &[Comparison]) -> Chart {
        let mut shown: Vec<&Comparison> = rows.iter().filter(|row| row.difference.is_some()).collect();
        let merit = |row: &Comparison| row.metric.direction.gain(row.difference.unwrap_or_default());
        shown.sort_by(|a, b| merit(b).total_cmp(&merit(a)));
        shown.truncate(MOST_ROWS);
        let mut series = Vec::new();
        for (place, row) in (0..).zip(&shown) {
            let x = self.shown(row.difference.unwrap_or_default());
            let point =
                Point { x, y: f64::from(place), spread: row.interval().map(|one| self.shown_interval(one)) };
            series.push(Series {
                place: row.arm_id.place(),
                mark: Mark::Dots,
                points: vec![point],
                ..Series::default()
            });
        }
        let rule = self.baseline_rule(0.0);
        let title = format!("Against {}, with 95% intervals · {}", rule.label, rows[0].dataset);
        let arms: Vec<ArmId> = shown.iter().map(|row| row.arm_id).collect();
        let chart =
            self.rows(title + &some_of(shown.len(), rows.len()), self.difference_axis(), &arms, series);
        Chart { rule: Some(rule), ..chart }
    }

    /// `spreads` are those of one dataset, and there is at least one.
    pub fn seeds(&self, spreads: &[SeedSpread]) -> Chart {
        let metric = &self.question.metric;
        let mut shown: Vec<(&SeedSpread, f64)> =
            spreads.iter().filter_map(|one| Some((one, one.mean?))).collect();
        shown.sort_by(|a, b| metric.direction.gain(b.1).total_cmp(&metric.direction.gain(a.1)));
        let baseline = shown.iter().find(|(spread, _)| spread.arm == self.question.against);
        let rule = baseline.map(|&(_, mean)| self.baseline_rule(self.shown(mean)));
        shown.truncate(MOST_ROWS);
        let mut series = Vec::new();
        for (row, &(spread, mean)) in (0..).map(f64::from).zip(&shown) {
            let place = spread.arm.place();
            let seeds = spread.seeds.iter().filter(|one| one.seed.is_some()).filter_map(|one| one.mean);
            let points = seeds.map(|mean| Point::at(self.shown(mean), row)).collect();
            series.push(Series { place, mark: Mark::SmallDots, points, ..Series::default() });
            let points = vec![Point::at(self.shown(mean), row)];
            series.push(Series { place, mark: Mark::Dots, points, ..Series::default() });
        }
        let dataset = self.scores.dataset_name(spreads[0].dataset);
        let title = format!(
            "Test {} by seed · {dataset}{}",
            metric_title(metric),
            some_of(shown.len(), spreads.len())
        );
        let unit = shown_if(metric.unit == MetricUnit::Percent, ", %");
        let x = Axis::new(
            format!("test {}{unit}: each seed, and their mean", metric_title(metric)),
            Scale::Linear,
        );
        let arms: Vec<ArmId> = shown.iter().map(|(spread, _)| spread.arm).collect();
        Chart { rule, ..self.rows(title, x, &arms, series) }
    }
}
