//! Which options matter, among the trials of a search or the arms of a grid.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Progress;
use crate::core::models::{Setting, WrittenArm};
use crate::core::stats::{mean, variance};

const FEWEST_FITS: usize = 4;
/// The values of a range are put in this many groups, if each then has two.
const PARTS_OF_RANGE: usize = 3;

/// One option of one model.
#[derive(Clone, Debug, Serialize)]
pub struct OptionEffect {
    pub model: String,
    pub option: String,
    /// The share of the variance in validation AccHR@20 that its values explain, less what chance would.
    pub share: f64,
    /// The value, or the part of a range, with the highest mean.
    pub best: String,
    /// Each fit's value and hit rate, in order of the values.
    #[serde(skip)]
    pub fits: Vec<(String, f64)>,
}

/// For each model, with the option that matters most first. Trials count by their first round, which all have.
pub fn option_effects(progress: &Progress) -> Vec<OptionEffect> {
    let mut scores: BTreeMap<usize, Vec<f64>> = BTreeMap::new();
    for row in progress.first_boards().flat_map(|board| &board.rows) {
        let score = row.standing.as_ref().map_or(row.validation, |standing| standing.scores.first().copied());
        scores.entry(row.entrant).or_default().extend(score);
    }
    scores.retain(|_, scores| scores.len() == progress.first_boards().count());
    let mut options: BTreeMap<_, Vec<(String, f64)>> = BTreeMap::new();
    for (&place, scores) in &scores {
        let entrant = &progress.entrants[place];
        let search = entrant.trial.map(|_| entrant.arm);
        for Setting { option, value } in WrittenArm::of(&entrant.name).settings {
            options.entry((&entrant.model, search, option)).or_default().push((value, mean(scores)));
        }
    }
    let mut effects: Vec<OptionEffect> =
        options.into_iter().filter_map(|((model, _, option), fits)| effect(model, option, fits)).collect();
    effects.sort_by(|a, b| a.model.cmp(&b.model).then(b.share.total_cmp(&a.share)));
    effects
}

fn effect(model: &str, option: String, mut fits: Vec<(String, f64)>) -> Option<OptionEffect> {
    let number = |value: &str| value.trim_end_matches(char::is_alphabetic).parse().unwrap_or(f64::NAN);
    fits.sort_by(|a, b| number(&a.0).total_cmp(&number(&b.0)).then(a.0.cmp(&b.0)));
    let mut groups: Vec<&[(String, f64)]> = fits.chunk_by(|a, b| a.0 == b.0).collect();
    if groups.len() < 2 || fits.len() < FEWEST_FITS {
        return None;
    }
    if 2 * groups.len() > fits.len() {
        groups = fits.chunks(fits.len().div_ceil(PARTS_OF_RANGE.min(fits.len() / 2))).collect();
    }
    let scores = |fits: &[(String, f64)]| Vec::from_iter(fits.iter().map(|(_, score)| *score));
    let squares = |fits: &[(String, f64)]| variance(&scores(fits)).unwrap_or(0.0) * (fits.len() - 1) as f64;
    let within = groups.iter().map(|group| squares(group)).sum::<f64>() / (fits.len() - groups.len()) as f64;
    let overall = variance(&scores(&fits))?;
    let share = if overall > 1e-12 { (1.0 - within / overall).max(0.0) } else { 0.0 };
    let best = groups.into_iter().min_by(|a, b| mean(&scores(b)).total_cmp(&mean(&scores(a))))?;
    let best = match (&best[0].0, &best[best.len() - 1].0) {
        (first, last) if first == last => first.clone(),
        (first, last) => format!("{first}..{last}"),
    };
    Some(OptionEffect { model: model.to_owned(), option, share, best, fits })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(values: [&str; 6], scores: [f64; 6]) -> (String, String) {
        let effect =
            effect("net", String::new(), values.map(str::to_owned).into_iter().zip(scores).collect())
                .unwrap();
        (format!("{:.2}", effect.share), effect.best)
    }

    #[test]
    fn an_option_matters_by_the_variance_that_it_explains() {
        let scores = [0.5, 0.5, 0.7, 0.7, 0.6, 0.6];
        assert_eq!(
            of(["0.001", "0.002", "0.005", "0.01", "0.02", "0.1"], scores),
            ("1.00".into(), "0.005..0.01".into())
        );
        assert_eq!(of(["8", "16", "8", "16", "8", "16"], scores).0, "0.00");
    }
}
