//! Why a regression's forecast of a site is above or below that of ordinary road of the same size.

use super::Unit;
use super::estimates::Estimates;
use crate::core::dataset::{DAYS_IN_YEAR, Source};
use crate::core::models::{Factor, Prior};

/// A reason that moves the forecast by less is not worth giving.
const LEAST_LOG_FACTOR: f64 = 0.15;
const MOST_REASONS: usize = 3;
const OWN: &str = "its own crashes";
const SEVERITY: &str = "the severity of its crashes";

/// What multiplies a site's forecast.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reason {
    pub cause: &'static str,
    pub factor: f64,
}

/// What the model reads from a link's neighbours is partly the site's own record, where those are in the site.
fn cause(factor: Factor, unit: Unit) -> Option<&'static str> {
    Some(match (factor, unit) {
        (Factor::Length, _) => return None,
        (Factor::Junctions, Unit::Junctions) => OWN,
        (Factor::Street | Factor::Junctions, Unit::Corridors) => OWN,
        (Factor::Street | Factor::CrossStreets, Unit::Junctions) => "crashes along its streets",
        (Factor::Street, Unit::Links) => "crashes along the street",
        (Factor::Junctions, Unit::Links) => "crashes at its junctions",
        (Factor::CrossStreets, _) => "crashes on cross streets",
        (Factor::Nearby, Unit::Links) => "crashes on nearby roads",
        (Factor::Nearby, _) => "crashes on and around it",
        (Factor::Class, _) => "the class of road",
        (Factor::Layout, _) => "the street layout",
        (Factor::Covariates(Source::Road), _) => "speed limit, one-way or bridge",
        (Factor::Covariates(Source::Traffic), _) => "the traffic",
        (Factor::Covariates(Source::Places), _) => "shops and amenities",
        (Factor::Covariates(Source::Areas), _) => "the neighbourhood",
    })
}

/// For each site, with the strongest first. Each link counts by what it adds to the site's prior.
pub fn reasons(prior: &Prior, estimates: &Estimates, unit: Unit) -> Vec<Vec<Reason>> {
    let mut causes = vec![OWN, SEVERITY];
    let mut columns = Vec::new();
    for (factor, logs) in &prior.reasons {
        let Some(cause) = cause(*factor, unit) else { continue };
        if !causes.contains(&cause) {
            causes.push(cause);
        }
        columns.push((causes.iter().position(|known| *known == cause).unwrap_or(0), logs));
    }
    let sites = estimates.expected.len();
    let mut priors = vec![0.0; sites];
    let mut sums = vec![0.0; sites * causes.len()];
    for share in &estimates.shares {
        let yearly = share.usual * prior.rates[share.link] * DAYS_IN_YEAR;
        priors[share.site] += yearly;
        for (cause, logs) in &columns {
            sums[share.site * causes.len() + cause] += yearly * logs[share.link];
        }
    }
    let of_site = |(site, sums): (usize, &[f64])| {
        let mut logs: Vec<f64> = sums.iter().map(|sum| sum / priors[site]).collect();
        let crashes = estimates.expected[site] / estimates.usual_weight / estimates.severities[site];
        logs[0] += (crashes / priors[site]).ln();
        logs[1] = estimates.severities[site].ln();
        let mut strong: Vec<(&str, f64)> = causes.iter().copied().zip(logs).collect();
        strong.retain(|(_, log)| log.is_finite() && log.abs() > LEAST_LOG_FACTOR);
        strong.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        strong
            .into_iter()
            .take(MOST_REASONS)
            .map(|(cause, log)| Reason { cause, factor: log.exp() })
            .collect()
    };
    sums.chunks(causes.len()).enumerate().map(of_site).collect()
}
