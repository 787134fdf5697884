//! Arms labelled by what differs between them, at several lengths.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use unicode_width::UnicodeWidthStr;

use crate::core::analysis::Scores;
use crate::core::models::{Setting, WrittenArm};

/// How much of a label is left. Each drops more than the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Brevity {
    /// Only the options that all of a model's arms share are gone.
    Full,
    /// An arm that is alone with its model has no options.
    Differences,
    /// The model is gone, if no other has several arms.
    NoModel,
    /// As `l=.01 h=16`.
    Initials,
    /// As `.01 16`.
    Values,
}

/// One arm's label at each [`Brevity`]. At none of them is it another arm's.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ArmLabel(Vec<String>);

impl Brevity {
    pub const ALL: [Self; 5] = [Self::Full, Self::Differences, Self::NoModel, Self::Initials, Self::Values];

    /// The fullest at which every label fits, or else the briefest.
    pub fn within<'a>(labels: impl Iterator<Item = &'a ArmLabel> + Clone, width: usize) -> Self {
        let fits = |&brevity: &Self| labels.clone().all(|label| label.at(brevity).width() <= width);
        Self::ALL.into_iter().find(fits).unwrap_or(Self::Values)
    }
}

impl ArmLabel {
    /// For what is not an arm.
    pub fn plain(text: impl ToString) -> Self {
        Self(vec![text.to_string()])
    }

    pub fn at(&self, brevity: Brevity) -> &str {
        self.0.get(brevity as usize).or(self.0.last()).map_or("", String::as_str)
    }

    /// In the order of its arms.
    pub fn of_scores(scores: &Scores) -> Vec<Self> {
        Self::of_names(&Vec::from_iter(scores.arms().map(|arm| scores.label(arm))))
    }

    pub fn of_names(names: &[&str]) -> Vec<Self> {
        let arms: Vec<WrittenArm> = names.iter().map(|name| WrittenArm::of(name)).collect();
        let mut families: BTreeMap<&str, Family> = BTreeMap::new();
        for arm in &arms {
            families.entry(&arm.models).or_default().add(arm);
        }
        let has_one_grid = families.values().filter(|family| family.arms > 1).count() == 1;
        let mut labels = vec![Self::default(); names.len()];
        let mut texts: Vec<String> = names.iter().map(|&name| name.to_owned()).collect();
        for brevity in Brevity::ALL {
            let mut briefer = Vec::new();
            for (arm, &name) in arms.iter().zip(names) {
                let family = &families[arm.models.as_str()];
                briefer.push(match (family.arms, brevity) {
                    (1, Brevity::Full) => name.to_owned(),
                    _ => family.label(arm, brevity, has_one_grid),
                });
            }
            if briefer.iter().collect::<HashSet<_>>().len() == briefer.len() {
                texts = briefer;
            }
            for (label, text) in labels.iter_mut().zip(&texts) {
                label.0.push(text.clone());
            }
        }
        labels
    }
}

/// The arms of one model.
#[derive(Default)]
struct Family<'a> {
    arms: usize,
    /// How many of them have each.
    settings: BTreeMap<&'a Setting, usize>,
    options: BTreeMap<&'a str, usize>,
}

impl<'a> Family<'a> {
    fn add(&mut self, arm: &'a WrittenArm) {
        self.arms += 1;
        for setting in arm.settings.iter().collect::<BTreeSet<_>>() {
            *self.settings.entry(setting).or_default() += 1;
            *self.options.entry(&setting.option).or_default() += 1;
        }
    }

    fn label(&self, arm: &WrittenArm, brevity: Brevity, is_only_grid: bool) -> String {
        let mut words = Vec::new();
        for Setting { option, value } in arm.settings.iter().filter(|one| self.settings[one] < self.arms) {
            let short_value = value.strip_prefix('0').filter(|rest| rest.starts_with('.')).unwrap_or(value);
            words.push(match brevity {
                Brevity::Values if self.options[option.as_str()] == self.arms => short_value.to_owned(),
                Brevity::Values | Brevity::Initials => format!("{}={short_value}", self.initials(option)),
                _ => format!("{option}={value}"),
            });
        }
        if words.is_empty() || brevity < Brevity::NoModel || !is_only_grid {
            words.insert(0, arm.models.clone());
        }
        words.join(" ")
    }

    /// The shortest start, of two letters or more, that no other option has.
    fn initials<'b>(&self, option: &'b str) -> &'b str {
        let mut starts = option.char_indices().skip(2).map(|(at, _)| &option[..at]);
        let is_own = |start: &&str| self.options.keys().filter(|other| other.starts_with(start)).count() == 1;
        starts.find(is_own).unwrap_or(option)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn within(names: &[&str], width: usize) -> Vec<String> {
        let labels = ArmLabel::of_names(names);
        let brevity = Brevity::within(labels.iter(), width);
        labels.iter().map(|label| label.at(brevity).to_owned()).collect()
    }

    #[test]
    fn a_grid_keeps_what_differs_however_little_room_there_is() {
        let names = [
            "count:lookback=5y",
            "gat-gru:epochs=40,lr=0.01,hidden=16",
            "gat-gru:epochs=40,lr=0.003,hidden=32",
        ];
        assert_eq!(within(&names, 40)[..2], ["count:lookback=5y", "gat-gru lr=0.01 hidden=16"]);
        assert_eq!(within(&names, 20), ["count", "lr=0.01 hidden=16", "lr=0.003 hidden=32"]);
        assert_eq!(within(&names, 13), ["count", "lr=.01 hi=16", "lr=.003 hi=32"]);
        assert_eq!(within(&names, 3), ["count", ".01 16", ".003 32"]);
    }

    #[test]
    fn no_two_labels_become_alike() {
        assert_eq!(
            within(&["a", "a:x=1", "a:y=1", "b:x=1", "b:x=2"], 1),
            ["a", "a x=1", "a y=1", "b 1", "b 2"]
        );
        assert_eq!(within(&["a:x=1,y=2", "a:y=2,x=1"], 1), ["a:x=1,y=2", "a:y=2,x=1"]);
        assert_eq!(within(&["a:x=1e+2+b:z=1", "a:x=1e+2+b:z=2"], 7), ["a+b z=1", "a+b z=2"]);
    }
}
