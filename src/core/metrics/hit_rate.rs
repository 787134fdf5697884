//! AccHR: the share of each day's crashes on the top of the ranking, averaged over the days that had one.

use super::Outcome;
use super::definition::{
    Budget, Computation, Definition, Direction, FRACTIONS, Jump, Margin, MetricUnit, Section,
};
use crate::core::dataset::Segments;
use crate::core::stats::{Caught, Histogram, TopK, top_count};

pub const TOP_20: Definition = defined("acchr@20", Budget::Segments(0.20));
pub const TOP_5: Definition = defined("acchr@5", Budget::Segments(0.05));
pub const TOP_1: Definition = defined("acchr@1", Budget::Segments(0.01));
pub const TOP_20_BY_LENGTH: Definition = defined("acchr@20km", Budget::Length(0.20));

const fn defined(name: &'static str, budget: Budget) -> Definition {
    Definition {
        name,
        section: Section::Ranking,
        direction: Direction::Higher,
        unit: MetricUnit::Percent,
        range: FRACTIONS,
        margin: Margin::OnePoint,
        jump: Jump::Hit,
        computation: Computation::HitRate(budget),
    }
}

/// `None` for a window with no crashes.
pub fn hit_rate(outcome: &Outcome, segments: &Segments, budget: Budget) -> Option<Caught> {
    match budget {
        Budget::Segments(share) => {
            let item = |step: usize, segment: usize| (outcome.forecast.step(step)[segment], 1.0);
            mean_caught(outcome, &outcome.rankings, top_count(share, segments.all.len()), item)
        }
        Budget::Length(share) => {
            // Single precision, so that a score proportional to length ties despite the division.
            let item = |step: usize, segment: usize| {
                let length = segments.all[segment].length;
                (f64::from((outcome.forecast.step(step)[segment] / length) as f32), length)
            };
            let ranking = |step| Histogram::new((0..segments.all.len()).map(|segment| item(step, segment)));
            let rankings: Vec<Histogram> = (0..outcome.rankings.len()).map(ranking).collect();
            mean_caught(outcome, &rankings, share * rankings[0].total(), item)
        }
    }
}

/// `item` gives a segment's score on a step, and what choosing it costs.
fn mean_caught(
    outcome: &Outcome,
    rankings: &[Histogram],
    budget: f64,
    item: impl Fn(usize, usize) -> (f64, f64),
) -> Option<Caught> {
    let steps = outcome.steps_with_crashes();
    if steps.is_empty() {
        return None;
    }
    let mut sum = Caught { fair: 0.0, best: 0.0, worst: 0.0 };
    for step in &steps {
        let crashes =
            outcome.truth[step.index].iter().map(|&(segment, count)| (item(step.index, segment), count));
        let caught = TopK::new(&rankings[step.index % rankings.len()], budget).caught(crashes);
        sum.fair += caught.fair / step.crashes;
        sum.best += caught.best / step.crashes;
        sum.worst += caught.worst / step.crashes;
    }
    let count = steps.len() as f64;
    Some(Caught { fair: sum.fair / count, best: sum.best / count, worst: sum.worst / count })
}
