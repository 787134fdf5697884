//! A run's training and validation scores, by epoch.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use crate::core::present::FitCurve;
use crate::core::store::{Run, Watcher};

/// One value of one series.
#[derive(Serialize)]
pub struct CurvePoint<'a> {
    dataset: &'a str,
    arm: &'a str,
    seed: Option<u64>,
    fold: usize,
    epoch: usize,
    series: &'static str,
    value: f64,
}

impl<'a> CurvePoint<'a> {
    pub const COLUMNS: [&'static str; 7] = ["dataset", "arm", "seed", "fold", "epoch", "series", "value"];

    pub fn all_of(fit: &'a FitCurve) -> impl Iterator<Item = Self> {
        let point = |epoch, series, value: f32| Self {
            dataset: &fit.dataset,
            arm: &fit.arm,
            seed: fit.seed,
            fold: fit.fold,
            epoch,
            series,
            // By way of its digits, so that it gains none.
            value: value.to_string().parse().unwrap_or(value.into()),
        };
        let validation = || fit.curve.validation.iter();
        (fit.curve
            .losses
            .iter()
            .zip(1..)
            .filter_map(move |(&loss, epoch)| Some(point(epoch, "train-loss", loss?))))
        .chain(validation().map(move |&(epoch, scores)| point(epoch, "validation-loss", scores.loss)))
        .chain(validation().map(move |&(epoch, scores)| point(epoch, "validation-acchr@20", scores.hit_rate)))
    }
}

/// Of each fit that has begun, as far as it has got. A search's trials are there under their own names.
pub fn curves(run: &Run) -> Result<Vec<FitCurve>> {
    let mut watcher = Watcher::new(run.clone());
    watcher.poll()?;
    let spec = &watcher.run.spec;
    let mut fits: BTreeMap<_, FitCurve> = BTreeMap::new();
    for (index, &cell) in spec.cells.iter().enumerate().filter(|(_, cell)| cell.is_trained()) {
        let networks = watcher.run.kept_curves(index).unwrap_or_default();
        let curve = watcher.cells[index].curve();
        let arm = &spec.arm_of(cell).name;
        let key = (
            cell.dataset,
            cell.arm,
            arm,
            cell.fold,
            spec.seeds.iter().position(|&seed| Some(seed) == cell.seed),
        );
        // A trial's later round goes on from its earlier, and the winner's first fit repeats its trial.
        if curve.epochs() > 0 && fits.get(&key).is_none_or(|earlier| earlier.curve.epochs() <= curve.epochs())
        {
            let kept_epoch = if let [only] = &networks[..] { Some(only.epoch) } else { None };
            let dataset = spec.datasets[cell.dataset].name.clone();
            fits.insert(
                key,
                FitCurve { dataset, arm: arm.clone(), seed: cell.seed, fold: cell.fold, kept_epoch, curve },
            );
        }
    }
    Ok(fits.into_values().collect())
}
