//! The features, and which of them a model asks for.

use anyhow::Result;

use crate::core::dataset::{CasualtyKind, Past, Period, Source};
use crate::core::names::unknown;

const HISTORY_DAYS: [i32; 10] = [7, 14, 30, 90, 365, 730, 1095, 1825, 2555, 3285];

/// One input of a network, for each segment and time step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    Length,
    /// The day of the week, or the month of the year. It is the same for every segment.
    Season,
    /// The degree of the start (0) or end (1) junction.
    Degree(usize),
    /// The step's own crashes.
    Count,
    /// Crashes in this many days, up to the end of the step.
    History(i32),
    /// The step's casualties of one kind.
    Casualties(CasualtyKind),
    /// The dataset's covariate at this position; NaN where it is missing.
    Covariate(usize),
    /// Whether the source says anything of this link.
    Has(Source),
    /// One for the segments of this road class.
    Class(usize),
}

/// The features that may be added to the paper's first thirteen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    Casualties,
    Covariates(Source),
    Class,
}

const CASUALTIES: Group = Group::Casualties;
const TRAFFIC: Group = Group::Covariates(Source::Traffic);
const PLACES: Group = Group::Covariates(Source::Places);
const AREAS: Group = Group::Covariates(Source::Areas);
const ROAD: Group = Group::Covariates(Source::Road);
const EVERY_GROUP: &[Group] = &[CASUALTIES, TRAFFIC, PLACES, AREAS, ROAD, Group::Class];
const GROUP_NAMES: [(&str, &[Group]); 9] = [
    ("basic", &[]),
    ("paper", &[CASUALTIES, TRAFFIC, PLACES, AREAS]),
    ("all", EVERY_GROUP),
    ("casualties", &[CASUALTIES]),
    ("traffic", &[TRAFFIC]),
    ("places", &[PLACES]),
    ("areas", &[AREAS]),
    ("road", &[ROAD]),
    ("class", &[Group::Class]),
];

/// The features that an arm asked for.
#[derive(Clone, Debug)]
pub struct FeatureSet {
    /// The longest history, in days.
    history: i32,
    groups: Vec<Group>,
}

impl FeatureSet {
    /// `groups` are names with `/` between them.
    pub fn new(history: i32, groups: &str) -> Result<Self> {
        let named = |name: &str| {
            let found = GROUP_NAMES.iter().find(|(known, _)| *known == name).map(|(_, groups)| *groups);
            found.ok_or_else(|| unknown("feature group", name, GROUP_NAMES.map(|(known, _)| known)))
        };
        let chosen = groups.split('/').map(named).collect::<Result<Vec<_>>>()?.concat();
        Ok(Self { history, groups: EVERY_GROUP.iter().copied().filter(|one| chosen.contains(one)).collect() })
    }

    /// In the order of the paper's columns. A group that the dataset lacks adds nothing.
    pub fn list(&self, past: Past) -> Vec<Feature> {
        let mut features =
            vec![Feature::Length, Feature::Season, Feature::Degree(0), Feature::Degree(1), Feature::Count];
        features.extend(Feature::histories(past, self.history));
        features.extend(self.groups.iter().flat_map(|group| group.features(past)));
        features
    }
}

impl Group {
    pub fn features(self, past: Past) -> Vec<Feature> {
        match self {
            Self::Casualties => past.recorded().kinds().map(Feature::Casualties).collect(),
            Self::Class => (0..past.classes().len()).map(Feature::Class).collect(),
            Self::Covariates(source) => {
                let flag = past.covariates_from(source).next().map(|_| Feature::Has(source));
                past.covariates_from(source).map(Feature::Covariate).chain(flag).collect()
            }
        }
    }
}

impl Feature {
    /// Records by month have none shorter than a month.
    pub fn histories(past: Past, longest: i32) -> impl Iterator<Item = Self> {
        let shortest = past.recorded().finest_cadence().mean_days() as i32;
        let shorter = HISTORY_DAYS.into_iter().filter(move |days| (shortest..longest).contains(days));
        shorter.chain([longest]).map(Self::History)
    }

    pub fn name(self, past: Past) -> String {
        match self {
            Self::Degree(end) => format!("{}_degree", ["start", "end"][end]),
            Self::History(days) => format!("count_{days}d"),
            Self::Casualties(kind) => kind.name().to_owned(),
            Self::Covariate(index) => past.covariate_name(index).to_owned(),
            Self::Has(source) => format!("has_{source:?}").to_lowercase(),
            Self::Class(class) => format!("class_{}", past.classes()[class]),
            Self::Length | Self::Season | Self::Count => format!("{self:?}").to_lowercase(),
        }
    }

    pub(super) fn counts_crashes(self) -> bool {
        matches!(self, Self::Count | Self::History(_) | Self::Casualties(_))
    }

    /// The segment's own part of the value: zero for [`Feature::Season`].
    pub(super) fn value(self, past: Past, segment: usize, step: Period) -> f64 {
        match self {
            Self::Length => past.segments()[segment].length,
            Self::Season => 0.0,
            Self::Degree(end) => f64::from(past.segments()[segment].degrees[end]),
            Self::Count => past.crashes(segment, step).len() as f64,
            Self::History(days) => past.crashes(segment, past.span_to(step.last, days)).len() as f64,
            Self::Casualties(kind) => {
                past.crashes(segment, step).iter().map(|(_, hurt)| f64::from(hurt.count(kind))).sum()
            }
            Self::Covariate(index) => past.covariate(index, segment).into(),
            Self::Has(source) => {
                let mut values = past.covariates_from(source).map(|index| past.covariate(index, segment));
                // A link with no place beside it has counts of zero, not missing ones.
                f64::from(match source {
                    Source::Places => values.any(|count| count > 0.0),
                    _ => values.all(|value| !value.is_nan()),
                })
            }
            Self::Class(class) => f64::from(past.segments()[segment].class == class),
        }
    }

    /// Days that the records do not cover are unknown, not crash-free, so a history that reaches
    /// into them is scaled up to its full length.
    pub(super) fn coverage_factor(self, past: Past) -> f64 {
        match self {
            Self::History(days) => {
                let period = past.lookback(Some(days));
                f64::from(period.days()) / f64::from(past.covered_days(period).max(1))
            }
            _ => 1.0,
        }
    }

    /// Every segment's value on the day before the cut-off.
    pub fn column(self, past: Past) -> Vec<f64> {
        let step = past.lookback(Some(1));
        let factor = self.coverage_factor(past);
        (0..past.segments().len()).map(|segment| self.value(past, segment, step) * factor).collect()
    }
}
