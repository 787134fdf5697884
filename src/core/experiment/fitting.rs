//! Handing a model what it may learn from. Runs, searches and rankings all fit through here.

use anyhow::Result;

use super::{Cell, Fold, Preset, Records, Spec};
use crate::core::dataset::{Cadence, Day, Segments, Target};
use crate::core::metrics::Outcome;
use crate::core::models::{Device, Fit, Forecast, Model, Monitor, Task, Validation};

/// A fit, with the records that it forecasts from.
pub struct FittedCell<'a> {
    pub fit: Fit,
    pub segments: &'a Segments,
    pub cadence: Cadence,
    /// The first days of its validation block's periods.
    pub validation: Vec<Day>,
}

impl<'a> FittedCell<'a> {
    pub(super) fn new(
        model: &dyn Model,
        spec: &'a Spec,
        cell: Cell,
        records: Records<'a>,
        device: Device,
        monitor: &mut dyn Monitor,
    ) -> Result<Self> {
        let segments = if spec.arm_of(cell).is_shuffled() { records.own.permuted() } else { records.own };
        let mut task = task(Records { own: segments, ..records }, spec.cadence, spec.fold(cell));
        task.dataset = &spec.datasets[cell.dataset].name;
        task.seed = cell.seed.unwrap_or_default();
        task.device = device;
        if let Some(trial) = cell.trial {
            task.share_of_epochs = trial.share_of_epochs();
            // Another of the run's datasets may be tested on earlier days than this one.
            for (name, past) in &mut task.others {
                for tested in spec.datasets.iter().filter(|tested| tested.name == *name) {
                    *past = past.before(tested.folds[0].windows[0]);
                }
            }
        }
        let fit = model.fit(&task, monitor)?;
        Ok(Self { fit, segments, cadence: spec.cadence, validation: task.split.validation })
    }

    /// For the window that begins on `start`, from what was known before it.
    pub fn forecast(&self, start: Day) -> Result<Forecast> {
        (self.fit.forecast)(self.segments.before(start))
    }

    /// As a network is validated while it trains: one forecast, scored on the whole block.
    pub(super) fn hit_rate_on_block(&self, instances: &[Day], test_from: Day) -> Result<Option<f64>> {
        let task = Task::new(self.segments.before(test_from), self.cadence, instances);
        let Some(block) = Validation::of(&task, Target::Count) else { return Ok(None) };
        let forecast = self.forecast(task.split.held_out_from)?;
        Ok(forecast.is_finite().then(|| block.hit_rate(&forecast).into()))
    }

    pub fn outcome(&self, start: Day) -> Result<Outcome> {
        Ok(Outcome::new(self.forecast(start)?, self.segments, self.cadence, start))
    }
}

fn task<'a>(records: Records<'a>, cadence: Cadence, fold: &Fold) -> Task<'a> {
    let mut task = Task::new(records.own.before(fold.windows[0]), cadence, &fold.instances);
    task.past = task.past.before(fold.validation[0]);
    let held_out_from = task.split.held_out_from;
    task.others =
        records.others.iter().map(|(name, other)| (name.as_str(), other.before(held_out_from))).collect();
    task
}

/// The fit that a run of the default preset would make, with its first seed, for a window that begins on `cutoff`.
pub fn fit_until<'a>(model: &dyn Model, records: Records<'a>, cutoff: Day) -> Result<FittedCell<'a>> {
    let dataset = &records.own.dataset;
    let protocol = Preset::named(None)?.protocol(dataset.recorded.months_only);
    let mut task = task(records, protocol.cadence, &protocol.fold_from(cutoff, &dataset.coverage));
    task.seed = super::planning::FIRST_SEEDS[0];
    let fit = model.fit(&task, &mut |_| ())?;
    Ok(FittedCell {
        fit,
        segments: records.own,
        cadence: protocol.cadence,
        validation: task.split.validation,
    })
}
