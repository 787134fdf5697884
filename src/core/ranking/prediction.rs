//! What a site of its kind has: a safety performance function, fitted to the other sites.
//!
//! The sites are dealt into folds, and each fold is predicted by a regression on the rest. So no crash of a site has any
//! part in its own prediction, even where few sites are like it.

use rayon::prelude::*;

use super::Unit;
use super::sites::{Site, Sites};
use crate::core::dataset::Past;
use crate::core::features::Standard;
use crate::core::stats::{Design, NegativeBinomial};

const RIDGE: f64 = 1.0;
/// The folds are as many as keep the rows of all their regressions near this, within these bounds.
const ROWS_FITTED: usize = 100_000;
const FOLDS: (usize, usize) = (2, 20);
/// A junction's arms are counted for this many of the commonest classes, up to this many arms.
const CLASSES_OF_ARMS: usize = 12;
const MOST_ARMS: f64 = 4.0;
/// Two divided roads cross at four nodes, with eight arms. More are a matter of how the junction was drawn.
const MOST_NODES: usize = 4;
const MOST_ARMS_IN_ALL: usize = 8;
/// In standard deviations, so that an odd site is not predicted from far beyond the others.
const FURTHEST_SCORE: f64 = 4.0;

/// What sites are like, with nothing of their crashes.
pub struct Kinds {
    columns: Vec<Vec<f64>>,
    groups: Vec<usize>,
}

/// A covariate's mean over the site's links, by their lengths. It is NaN where none has a value.
pub fn mean_covariate(past: Past, covariate: usize, site: &Site) -> f64 {
    let mut sum = 0.0;
    let mut length = 0.0;
    for link in
        site.links.iter().map(|&link| link as usize).filter(|&link| !past.covariate(covariate, link).is_nan())
    {
        sum += f64::from(past.covariate(covariate, link)) * past.segments()[link].length;
        length += past.segments()[link].length;
    }
    sum / length
}

/// The links by which one enters it.
pub fn arms<'a>(site: &'a Site, sites: &'a Sites) -> impl Iterator<Item = usize> + 'a {
    site.links.iter().map(|&link| link as usize).filter(|&link| !sites.is_inside[link])
}

/// That of most of its length.
fn main_class(past: Past, site: &Site) -> usize {
    let mut lengths = vec![0.0; past.classes().len()];
    for segment in site.links.iter().map(|&link| &past.segments()[link as usize]) {
        lengths[segment.class] += segment.length;
    }
    (0..lengths.len()).max_by(|&a, &b| f64::total_cmp(&lengths[a], &lengths[b])).unwrap_or(0)
}

impl Kinds {
    pub fn of(past: Past, sites: &Sites, covariates: usize) -> Self {
        let each = |value: &dyn Fn(&Site) -> f64| Vec::from_iter(sites.list.iter().map(value));
        let standardised = |column: Vec<f64>| {
            let standard = Standard::of(&column);
            Vec::from_iter(
                column.iter().map(|&value| standard.score(value).clamp(-FURTHEST_SCORE, FURTHEST_SCORE)),
            )
        };
        let mut columns = Vec::new();
        let mut groups = vec![0; sites.list.len()];
        if sites.unit == Unit::Junctions {
            columns.push(each(&|site| (1.0 + arms(site, sites).count().min(MOST_ARMS_IN_ALL) as f64).ln()));
            columns.push(each(&|site| (site.nodes.len().min(MOST_NODES) as f64).ln()));
            columns.push(each(&|site| f64::from(site.is_roundabout)));
            for class in 0..past.classes().len().min(CLASSES_OF_ARMS) {
                let of_class = |site: &Site| {
                    arms(site, sites).filter(|&link| past.segments()[link].class == class).count()
                };
                columns.push(each(&|site| (of_class(site) as f64).min(MOST_ARMS).sqrt()));
            }
        } else {
            let segments =
                |site: &Site| Vec::from_iter(site.links.iter().map(|&link| &past.segments()[link as usize]));
            let side_roads = |site: &Site| {
                segments(site)
                    .iter()
                    .flat_map(|segment| segment.degrees)
                    .map(|legs| f64::from(legs.saturating_sub(2)))
                    .sum::<f64>()
            };
            columns.push(each(&|site| site.length.max(1.0).ln() - 100f64.ln()));
            columns.push(each(&|site| side_roads(site).ln_1p()));
            if sites.unit == Unit::Corridors {
                let both_sides =
                    |site: &Site| segments(site).iter().map(|segment| segment.length).sum::<f64>();
                columns.push(each(&|site| (both_sides(site).max(1.0) / site.length.max(1.0)).min(3.0).ln()));
            }
            groups = sites.list.iter().map(|site| main_class(past, site)).collect();
        }
        for covariate in 0..covariates {
            let warped = |value: f64| value.abs().ln_1p().copysign(value);
            columns.push(standardised(each(&|site| warped(mean_covariate(past, covariate, site)))));
        }
        Self { columns, groups }
    }

    fn rows(&self, rows: &[usize]) -> Self {
        Self {
            columns: self
                .columns
                .iter()
                .map(|column| rows.iter().map(|&row| column[row]).collect())
                .collect(),
            groups: rows.iter().map(|&row| self.groups[row]).collect(),
        }
    }

    fn slices(&self) -> Vec<&[f64]> {
        self.columns.iter().map(Vec::as_slice).collect()
    }

    /// Each site's count, from those of the others. A site that is alone has none.
    pub fn predict(&self, counts: &[f64]) -> Vec<f64> {
        let folds = (ROWS_FITTED / counts.len()).clamp(FOLDS.0, FOLDS.1).min(counts.len());
        let predict_fold = |fold: usize| {
            let (own, others): (Vec<usize>, Vec<usize>) =
                (0..counts.len()).partition(|site| site % folds == fold);
            if others.is_empty() {
                return vec![0.0];
            }
            let [wanted, known] = [&own, &others].map(|rows| self.rows(rows));
            let counts: Vec<f64> = others.iter().map(|&site| counts[site]).collect();
            let design =
                Design { counts: &counts, covariates: &known.slices(), groups: &known.groups, ridge: RIDGE };
            let fit = NegativeBinomial::fit(&design);
            // The Highway Safety Manual's calibration, since this likelihood does not keep the total.
            let calibration =
                counts.iter().sum::<f64>() / fit.means.iter().sum::<f64>().max(f64::MIN_POSITIVE);
            // A site that is large in every way would otherwise be predicted far beyond any that exists.
            let most = counts.iter().copied().fold(0.0, f64::max);
            let means = fit.predict(&wanted.slices(), &wanted.groups);
            means.into_iter().map(|mean| (mean * calibration).min(most)).collect()
        };
        let by_fold: Vec<Vec<f64>> = (0..folds).into_par_iter().map(predict_fold).collect();
        (0..counts.len()).map(|site| by_fold[site % folds][site / folds]).collect()
    }
}
