//! What to rank, and by what.

use anyhow::{Result, ensure};

use crate::core::dataset::{Casualties, Day, Recorded, RoadUser, Severity};

/// The kind of site that is ranked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Links,
    Junctions,
    /// Named streets, in pieces.
    Corridors,
}

impl Unit {
    /// The letter that its sites' ids begin with.
    pub(super) fn letter(self) -> char {
        match self {
            Self::Links => 'L',
            Self::Junctions => 'J',
            Self::Corridors => 'C',
        }
    }

    pub fn of_id(id: &str) -> Option<Self> {
        [Self::Links, Self::Junctions, Self::Corridors]
            .into_iter()
            .find(|unit| id.to_uppercase().starts_with(unit.letter()))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Links => "links",
            Self::Junctions => "junctions",
            Self::Corridors => "corridors",
        }
    }
}

/// What sites are sorted by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RankBy {
    /// Expected crashes for each kilometre, or at a junction.
    Density,
    Expected,
    /// Expected less predicted.
    Excess,
    /// The plain count.
    Observed,
    /// The same for each kilometre.
    ObservedDensity,
}

impl RankBy {
    pub const ALL: [Self; 5] =
        [Self::Density, Self::Expected, Self::Excess, Self::Observed, Self::ObservedDensity];

    pub fn is_count(self) -> bool {
        matches!(self, Self::Observed | Self::ObservedDensity)
    }
}

/// What to rank, with which model, and which crashes count.
#[derive(Clone, Debug, PartialEq)]
pub struct RankOptions {
    /// As a user would type it.
    pub arm: String,
    /// The run whose kept fits of that arm are used. With one, an empty `arm` is the run's only or tuned one.
    pub run: Option<String>,
    pub unit: Unit,
    pub by: RankBy,
    /// What a fatal, serious and slight crash count for, and one that hurt nobody. Empty, all count once.
    pub weights: Vec<f64>,
    /// Only the crashes that hurt one count.
    pub road_user: Option<RoadUser>,
    /// The headline's percentage of the length, or of the junctions.
    pub top: f64,
    /// The data's licence or credit, to carry into what is written.
    pub credit: Option<String>,
    /// The records before and after these days are not used.
    pub from: Option<Day>,
    pub to: Option<Day>,
    /// Those that a site's crashes are counted over.
    pub years: u32,
    /// In metres. Unset, it suits the geocoding.
    pub junction_radius: Option<f64>,
    pub corridor_length: f64,
}

impl Default for RankOptions {
    fn default() -> Self {
        Self {
            arm: "graph-bayes".to_owned(),
            run: None,
            unit: Unit::Links,
            by: RankBy::Density,
            weights: Vec::new(),
            road_user: None,
            top: 10.0,
            credit: None,
            from: None,
            to: None,
            years: 5,
            junction_radius: None,
            corridor_length: 1000.0,
        }
    }
}

impl RankOptions {
    pub(super) fn check(&self, recorded: Recorded) -> Result<()> {
        ensure!(self.top > 0.0 && self.top <= 100.0, "--top must be above 0 and at most 100");
        ensure!((1..=100).contains(&self.years), "--years must be from 1 to 100");
        ensure!(
            self.junction_radius.is_none_or(|metres| (1.0..=500.0).contains(&metres)),
            "--junction-radius must be from 1 to 500 metres"
        );
        ensure!(
            (100.0..=100_000.0).contains(&self.corridor_length),
            "--corridor-length must be from 100 to 100000 metres"
        );
        ensure!(
            self.from.is_none() || self.run.is_none(),
            "--from needs a fit to those records alone; leave out --run"
        );
        let is_sound = [0, 3, 4].contains(&self.weights.len())
            && self.weights.iter().all(|weight| (0.0..=1e12).contains(weight));
        ensure!(is_sound, "--weights takes three or four numbers that are not negative, as 3,2,1");
        ensure!(
            self.weights.is_empty() || recorded.severity,
            "--weights needs severities, and this dataset has none"
        );
        ensure!(
            recorded.knows_serious() || self.weights.get(1) == self.weights.get(2),
            "this dataset does not tell serious injuries from slight ones; give them one weight, as --weights 10,1,1"
        );
        ensure!(
            self.road_user.is_none() || recorded.road_users,
            "--road-user needs road users, and this dataset has none; import it with --casualties"
        );
        Ok(())
    }

    /// With three weights, a crash that hurt nobody counts for nothing.
    pub fn weight(&self, casualties: Casualties) -> f64 {
        match (casualties.worst(), &self.weights[..]) {
            (_, []) => 1.0,
            (Some(Severity::Fatal), &[fatal, ..]) => fatal,
            (Some(Severity::Serious), &[_, serious, ..]) => serious,
            (Some(Severity::Slight | Severity::Ungraded), &[_, _, slight, ..]) => slight,
            (None, &[_, _, _, unhurt]) => unhurt,
            _ => 0.0,
        }
    }

    /// Whether each crash counts once or not at all.
    pub fn is_count(&self) -> bool {
        self.weights.iter().all(|&weight| weight == 0.0 || weight == 1.0)
    }

    /// Such as "fatal or serious cyclist crashes".
    pub fn counted(&self) -> String {
        let kind = match self.weights[..] {
            [] | [1.0, 1.0, 1.0, 1.0] => "",
            [1.0, 0.0, 0.0] | [1.0, 0.0, 0.0, 0.0] => "fatal ",
            [1.0, 1.0, 0.0] | [1.0, 1.0, 0.0, 0.0] => "fatal or serious ",
            [1.0, 1.0, 1.0] | [1.0, 1.0, 1.0, 0.0] => "injury ",
            _ => "severity-weighted ",
        };
        let user = self.road_user.map_or(String::new(), |user| format!("{} ", user.name()));
        format!("{kind}{user}crashes")
    }

    pub fn is_per_km(&self) -> bool {
        matches!(self.by, RankBy::Density | RankBy::ObservedDensity) && self.unit != Unit::Junctions
    }

    /// Such as "expected crashes a year for each km".
    pub fn order(&self) -> String {
        let figure = match self.by {
            RankBy::Density | RankBy::Expected => "expected",
            RankBy::Excess => "excess",
            RankBy::Observed | RankBy::ObservedDensity => "observed",
        };
        format!("{figure} {} a year{}", self.counted(), if self.is_per_km() { " for each km" } else { "" })
    }
}
