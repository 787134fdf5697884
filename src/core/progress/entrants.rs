//! What a run fits: its arms, and the trials of its searches.

use std::collections::HashMap;

use crate::core::experiment::Spec;
use crate::core::models::Arm;

/// An arm, or one trial of its search.
#[derive(Clone, Debug, PartialEq)]
pub struct Entrant {
    pub name: String,
    pub arm: usize,
    pub trial: Option<usize>,
    /// Only losses of one model are on one scale.
    pub model: String,
    pub cells: Vec<usize>,
}

fn model_of(arm: &Arm) -> String {
    let files = arm.files().filter_map(|path| Some(path.file_name()?.to_string_lossy()));
    let mut files = files.map(String::from);
    let mut names = Vec::new();
    for member in &arm.members {
        names.push(if member.has_file() { files.next().unwrap_or_default() } else { member.model.clone() });
    }
    names.join("+")
}

/// The arms come first, in their own order.
pub fn entrants(spec: &Spec) -> Vec<Entrant> {
    let entrant = |definition: &Arm, arm: usize, trial: Option<usize>| Entrant {
        name: definition.name.clone(),
        arm,
        trial,
        model: model_of(definition),
        cells: Vec::new(),
    };
    let mut all: Vec<Entrant> =
        spec.arms.iter().enumerate().map(|(arm, one)| entrant(one, arm, None)).collect();
    for search in &spec.searches {
        all.extend(
            search.trials.iter().enumerate().map(|(trial, one)| entrant(one, search.arm, Some(trial))),
        );
    }
    let places: HashMap<_, usize> =
        all.iter().enumerate().map(|(place, one)| ((one.arm, one.trial), place)).collect();
    for (index, cell) in spec.cells.iter().enumerate() {
        if let Some(&place) = places.get(&(cell.arm, cell.trial.map(|round| round.trial))) {
            all[place].cells.push(index);
        }
    }
    all
}
