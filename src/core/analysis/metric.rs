//! What a metric's name says about its values.

use crate::core::experiment::{CLASSIFICATION, RANKING};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Metric {
    pub lower_is_better: bool,
    /// A share, shown in percent.
    pub is_share: bool,
    /// It moves in the steps of one crash.
    pub is_hit_rate: bool,
}

impl Metric {
    pub fn named(name: &str) -> Self {
        let (is_hit_rate, stem) = (name.starts_with("acchr@"), name.split(':').next().unwrap_or(name));
        let is_share = is_hit_rate
            || RANKING
                .iter()
                .chain(&CLASSIFICATION)
                .chain(&["mape", "zero-rate", "coverage"])
                .any(|share| *share == stem);
        Self { lower_is_better: ["mae", "rmse", "mape", "width"].contains(&stem), is_share, is_hit_rate }
    }

    /// For a hit rate such as `acchr@2.5`, the share of the segments that it chooses.
    pub fn cutoff(name: &str) -> Option<f64> {
        name.strip_prefix("acchr@")?
            .parse::<f64>()
            .ok()
            .filter(|percent| *percent > 0.0 && *percent <= 100.0)
            .map(|percent| percent / 100.0)
    }
}
