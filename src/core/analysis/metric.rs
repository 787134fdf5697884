//! What a metric's name says about its values.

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
        let is_hit_rate = name.starts_with("acchr@");
        Self { lower_is_better: ["mae", "rmse", "mape"].contains(&name), is_share: is_hit_rate, is_hit_rate }
    }
}
