//! Running one cell: fit once, then forecast and score each of its windows.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::scoring::score;
use super::{Cell, Spec};
use crate::core::dataset::{Day, Segments};
use crate::core::models::{Device, Forecast, Report, Task};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    Sound,
    /// A learned model gave every segment the same score.
    Collapsed,
    /// The loss blew up, or a score was not finite.
    Diverged,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CellResult {
    pub health: Health,
    pub windows: Vec<WindowResult>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WindowResult {
    pub window: Day,
    /// A hash of the forecast's bits, by which reruns can be compared.
    pub digest: String,
    pub scores: BTreeMap<String, f64>,
}

pub fn run_cell(
    spec: &Spec,
    cell: Cell,
    segments: &Segments,
    device: Device,
    report: &mut Report,
) -> Result<CellResult> {
    let fold = spec.fold(cell);
    let (past, seed) = (segments.before(fold.windows[0]), cell.seed.unwrap_or_default());
    let task = Task { past, cadence: spec.cadence, instances: &fold.instances, seed, device };
    let fit = spec.arms[cell.arm].build()?.fit(&task, report)?;

    let mut health = if fit.diverged { Health::Diverged } else { Health::Sound };
    let evaluate = |&window: &Day| {
        let forecast = (fit.forecast)(segments.before(window));
        if !forecast.is_finite() {
            health = Health::Diverged;
        } else if cell.epochs > 0 && forecast.is_flat() {
            health = health.max(Health::Collapsed);
        }
        WindowResult {
            window,
            digest: digest(&forecast),
            scores: score(&forecast, segments, spec.cadence, window),
        }
    };
    let windows = fold.windows.iter().map(evaluate).collect();
    Ok(CellResult { health, windows })
}

fn digest(forecast: &Forecast) -> String {
    blake3::hash(bytemuck::cast_slice(&forecast.0.concat())).to_hex()[..16].to_owned()
}

#[cfg(test)]
mod tests {
    use super::super::{AreaFacts, DeviceChoice, Request};
    use super::*;
    use crate::core::dataset::{Dataset, fixtures};

    fn results(dataset: &Dataset, arms: &[&str]) -> Vec<CellResult> {
        let arms = arms.iter().map(|&arm| arm.to_owned()).collect();
        let request = Request {
            arms,
            preset: Some("thorough".into()),
            windows: Some(2),
            seeds: Some(1),
            ..Request::default()
        };
        let facts = AreaFacts {
            name: "town".into(),
            hash: String::new(),
            links: 60,
            coverage: dataset.coverage.clone(),
        };
        let (spec, segments) =
            (Spec::new(&request, &[facts], DeviceChoice::Cpu).unwrap(), Segments::new(dataset, false));
        spec.cells
            .iter()
            .map(|&cell| run_cell(&spec, cell, &segments, Device::Cpu, &mut |_| Ok(())).unwrap())
            .collect()
    }

    #[test]
    fn crashes_from_the_cutoff_on_never_change_a_forecast() {
        let arms = ["count", "eb", "gat-gru:epochs=3", "gat-gru:epochs=3,order=gru-first,scaling=z"];
        let original = fixtures::awkward(60, 6000);
        let before = results(&original, &arms);
        let moved_from = |day: Day| {
            let mut changed = original.clone();
            for crash in changed.crashes.iter_mut().filter(|crash| crash.day >= day) {
                (crash.link, crash.casualties.0[0]) = (59 - crash.link, 3);
            }
            results(&changed, &arms)
        };
        for window in 0..2 {
            let cutoff = before[0].windows[window].window;
            let digests = |results: &[CellResult]| {
                results.iter().map(|result| result.windows[window].digest.clone()).collect::<Vec<_>>()
            };
            assert_eq!(digests(&moved_from(cutoff)), digests(&before));
            assert!(
                digests(&moved_from(cutoff - 1)).iter().zip(digests(&before)).all(|(a, b)| *a != b),
                "the day before is seen"
            );
        }
    }

    #[test]
    fn a_fit_that_blows_up_is_a_flagged_result() {
        let results =
            results(&fixtures::awkward(60, 6000), &["gat-gru:epochs=10", "gat-gru:epochs=10,lr=1000"]);
        assert_eq!(results[0].health, Health::Sound);
        assert_ne!(results[1].health, Health::Sound);
        assert_eq!(results[1].windows.len(), 2);
    }
}
