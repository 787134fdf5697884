//! Several models, averaged by rank.

use anyhow::Result;

use super::{Fit, FitSize, Footprint, Forecast, LearnsFrom, Model, Monitor, Split, Task, Workload};
use crate::core::dataset::Past;
use crate::core::stats::average_ranks;

/// Several models whose ranks are averaged.
pub struct Ensemble(pub Vec<Box<dyn Model>>);

impl Model for Ensemble {
    fn seeds(&self, offered: &[u64]) -> Result<Vec<u64>> {
        let each = self.0.iter().map(|member| member.seeds(offered)).collect::<Result<Vec<_>>>()?;
        Ok(each.into_iter().find(|seeds| !seeds.is_empty()).unwrap_or_default())
    }

    fn epochs(&self) -> usize {
        self.0.iter().map(|member| member.epochs()).sum()
    }

    fn learns_from(&self) -> LearnsFrom {
        self.0.iter().map(|member| member.learns_from()).fold(LearnsFrom::Nothing, Ord::max)
    }

    fn passes(&self, split: &Split) -> usize {
        self.0.iter().map(|member| member.passes(split)).sum()
    }

    fn other_datasets(&self) -> Vec<String> {
        self.0.iter().flat_map(|member| member.other_datasets()).collect()
    }

    fn footprint(&self, workload: &Workload) -> Footprint {
        self.0.iter().map(|member| member.footprint(workload)).fold(Footprint::default(), Footprint::max)
    }

    fn check(&self, layout: &FitSize) -> Result<()> {
        self.0.iter().try_for_each(|member| member.check(layout))
    }

    fn fit(&self, task: &Task, monitor: &mut dyn Monitor) -> Result<Fit> {
        let mut fits = self.0.iter().map(|member| member.fit(task, monitor)).collect::<Result<Vec<_>>>()?;
        let diverged = fits.iter().any(|fit| fit.diverged);
        let networks = fits.iter_mut().flat_map(|fit| std::mem::take(&mut fit.networks)).collect();
        let forecast = move |past: Past| {
            let mut all = fits.iter().map(|fit| (fit.forecast)(past)).collect::<Result<Vec<_>>>()?;
            if let Some(broken) = all.iter().position(|forecast| !forecast.is_finite()) {
                return Ok(all.swap_remove(broken));
            }
            let steps = all.iter().map(|forecast| forecast.0.len()).max().unwrap_or(0);
            Ok(Forecast(
                (0..steps)
                    .map(|step| blend(&all.iter().map(|one| one.step(step)).collect::<Vec<_>>()))
                    .collect(),
            ))
        };
        Ok(Fit { diverged, forecast: Box::new(forecast), networks })
    }
}

/// The order is that of the mean rank. So that the values are still expected crashes, each place in
/// the order gets the members' mean value at that place.
fn blend(members: &[&[f64]]) -> Vec<f64> {
    let mut ranks = vec![0.0; members[0].len()];
    let mut by_place = vec![0.0; members[0].len()];
    for member in members {
        for (sum, rank) in ranks.iter_mut().zip(average_ranks(member)) {
            *sum += rank;
        }
        let mut sorted = member.to_vec();
        sorted.sort_unstable_by(f64::total_cmp);
        for (mean, value) in by_place.iter_mut().zip(sorted) {
            *mean += value / members.len() as f64;
        }
    }
    // The tilt keeps apart the places where every member has a tie.
    let tilt = 1e-12 * by_place.iter().fold(f64::MIN_POSITIVE, |most, value| most.max(value.abs()));
    average_ranks(&ranks).into_iter().map(|place| by_place[place as usize - 1] + tilt * place).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_decide_whatever_the_scales() {
        let blended = blend(&[&[1000.0, 0.0, 1.0, 2.0], &[0.0, 0.0, 0.3, 0.2]]);
        assert_eq!(average_ranks(&blended), [2.0, 1.0, 3.5, 3.5]);
    }
}
