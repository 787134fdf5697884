//! The count sort: rank segments by their past crashes.

use anyhow::Result;

use super::{Fit, Forecast, Model, ModelInfo, OptionInfo, Report, Task};

pub const LOOKBACK: OptionInfo =
    OptionInfo { name: "lookback", default: "all", help: "how far back to count: 90d, 6m, 5y or all" };

pub const INFO: ModelInfo = ModelInfo {
    name: "count",
    summary: "sorts by past crashes",
    options: &[&[LOOKBACK]],
    build: |options| Ok(Box::new(Count { lookback: options.days_or_all(LOOKBACK.name)? })),
};

struct Count {
    lookback: Option<i32>,
}

impl Model for Count {
    fn fit(&self, task: &Task, _: &mut Report) -> Result<Fit> {
        let (lookback, cadence) = (self.lookback, task.cadence);
        Ok(Fit::of(move |past| {
            let period = past.lookback(lookback);
            Forecast::from_totals(
                past.counts(period).into_iter().map(f64::from),
                past.covered_days(period),
                past,
                cadence,
            )
        }))
    }
}
