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

/// The crashes on one segment in one step.
#[derive(Clone, Copy, Debug)]
pub struct Credit {
    pub segment: usize,
    pub crashes: f64,
    /// What they count for in the window's hit rate.
    pub share: f64,
    /// The chance that the segment was chosen.
    pub caught: f64,
}

/// The top of each step's ranking.
struct Choice<'a> {
    outcome: &'a Outcome,
    segments: &'a Segments,
    budget: Budget,
    tops: Vec<TopK>,
}

impl<'a> Choice<'a> {
    /// `None` if the forecast is not finite.
    fn new(outcome: &'a Outcome, segments: &'a Segments, budget: Budget) -> Option<Self> {
        let mut choice = Self { outcome, segments, budget, tops: Vec::new() };
        for (step, ranking) in outcome.rankings.iter().enumerate() {
            choice.tops.push(match budget {
                Budget::Segments(share) => TopK::new(ranking, top_count(share, segments.all.len())),
                Budget::Length(share) => {
                    let ranking =
                        Histogram::new((0..segments.all.len()).map(|segment| choice.item(step, segment)));
                    TopK::new(&ranking, share * ranking.total())
                }
            });
        }
        (!choice.tops.is_empty()).then_some(choice)
    }

    /// A segment's score on a step, and what choosing it costs.
    fn item(&self, step: usize, segment: usize) -> (f64, f64) {
        let forecast = self.outcome.forecast.step(step)[segment];
        let length = self.segments.all[segment].length;
        match self.budget {
            Budget::Segments(_) => (forecast, 1.0),
            // Single precision, so that a score proportional to length ties despite the division.
            Budget::Length(_) => (f64::from((forecast / length) as f32), length),
        }
    }

    fn top(&self, step: usize) -> &TopK {
        &self.tops[step % self.tops.len()]
    }
}

/// `None` for a window with no crashes.
pub fn hit_rate(outcome: &Outcome, segments: &Segments, budget: Budget) -> Option<Caught> {
    let steps = outcome.steps_with_crashes();
    if steps.is_empty() {
        return None;
    }
    let choice = Choice::new(outcome, segments, budget)?;
    let mut sum = Caught { fair: 0.0, best: 0.0, worst: 0.0 };
    for step in &steps {
        let crashes = outcome.truth[step.index]
            .iter()
            .map(|&(segment, count)| (choice.item(step.index, segment), count));
        let caught = choice.top(step.index).caught(crashes);
        sum.fair += caught.fair / step.crashes;
        sum.best += caught.best / step.crashes;
        sum.worst += caught.worst / step.crashes;
    }
    let count = steps.len() as f64;
    Some(Caught { fair: sum.fair / count, best: sum.best / count, worst: sum.worst / count })
}

/// The hit rate is the sum of each one's share times its chance. `None` if the forecast is not finite.
pub fn credits(outcome: &Outcome, segments: &Segments, budget: Budget) -> Option<Vec<Credit>> {
    let choice = Choice::new(outcome, segments, budget)?;
    let mut credits = Vec::new();
    for step in outcome.steps_with_crashes() {
        for &(segment, crashes) in &outcome.truth[step.index] {
            let caught = choice.top(step.index).chance(choice.item(step.index, segment).0);
            credits.push(Credit { segment, crashes, share: crashes * step.share_of_one_crash, caught });
        }
    }
    Some(credits)
}
