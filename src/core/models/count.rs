//! The count sort: rank segments by their past crashes.

use anyhow::Result;

use super::options::{LOOKBACK, SEVERITY_TARGET, TARGET};
use super::{ArmOptions, Fit, Forecast, Model, ModelInfo, Monitor, OptionInfo, Task};
use crate::core::dataset::Target;

pub const INFO: ModelInfo =
    ModelInfo { name: "count", summary: "sorts by past crashes", options: &[&[LOOKBACK, TARGET]], build };

pub const HISTORICAL_AVERAGE: ModelInfo = ModelInfo {
    name: "historical-average",
    summary: "the baseline of stzitd's authors: last year's mean of their target",
    options: &[&[OptionInfo { default: "1y", ..LOOKBACK }, SEVERITY_TARGET]],
    build,
};

struct Count {
    lookback: Option<i32>,
    target: Target,
}

fn build(options: &ArmOptions) -> Result<Box<dyn Model>> {
    Ok(Box::new(Count { lookback: options.lookback()?, target: options.target()? }))
}

impl Model for Count {
    fn fit(&self, task: &Task, _: &mut dyn Monitor) -> Result<Fit> {
        let lookback = self.lookback;
        let target = self.target;
        let cadence = task.cadence;
        let per_unit = task.past.crashes_per_unit(target);
        Ok(Fit::of(move |past| {
            let period = past.lookback(lookback);
            let totals = past.totals(period, target).into_iter().map(f64::from);
            Forecast::from_totals(totals, past.covered_days(period), cadence).times(per_unit)
        }))
    }
}
