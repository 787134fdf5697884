//! What is asked of a set of scores.

use anyhow::{Context, Result, ensure};

use super::{ArmId, Scores};
use crate::core::metrics::Metric;
use crate::core::names::unknown;

/// A baseline, and the metric by which the other arms are set against it.
#[derive(Clone, Debug)]
pub struct Question {
    pub against: ArmId,
    pub metric: Metric,
    /// Differences within this count as equivalent. `None` is the metric's own margin.
    pub margin: Option<f64>,
}

impl Question {
    /// AccHR@20, against the first arm.
    pub fn usual(scores: &Scores) -> Result<Self> {
        let against = scores.arms().next().context("there are no scores")?;
        Ok(Self { against, metric: Metric::default(), margin: None })
    }

    pub fn check(&self, scores: &Scores) -> Result<()> {
        let known = scores.metric_names();
        ensure!(!known.is_empty(), "there are no scores yet");
        ensure!(known.contains(self.metric.name()), unknown("metric", self.metric.name(), known));
        ensure!(
            self.margin.is_none_or(|margin| margin > 0.0 && margin.is_finite()),
            "the margin must be above zero"
        );
        Ok(())
    }
}
