//! What to rank, and by what.

use anyhow::{Result, ensure};

use crate::core::dataset::{Casualties, Recorded, RoadUser, Severity};

/// The kind of site that is ranked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Links,
    Junctions,
    /// Named streets, in pieces of about a kilometre.
    Corridors,
}

impl Unit {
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
        }
    }
}

impl RankOptions {
    pub(super) fn check(&self, recorded: Recorded) -> Result<()> {
        ensure!(self.top > 0.0 && self.top <= 100.0, "--top must be above 0 and at most 100");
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
    pub(super) fn weight(&self, casualties: Casualties) -> f64 {
        match (casualties.worst(), &self.weights[..]) {
            (_, []) => 1.0,
            (Some(Severity::Fatal), &[fatal, ..]) => fatal,
            (Some(Severity::Serious), &[_, serious, ..]) => serious,
            (Some(Severity::Slight | Severity::Ungraded), &[_, _, slight, ..]) => slight,
            (None, &[_, _, _, unhurt]) => unhurt,
            _ => 0.0,
        }
    }

    /// Such as "weighted cyclist crashes".
    pub fn counted(&self) -> String {
        let user = self.road_user.map_or(String::new(), |user| format!("{} ", user.name()));
        format!("{}{user}crashes", if self.weights.is_empty() { "" } else { "weighted " })
    }

    pub fn is_per_km(&self) -> bool {
        self.by == RankBy::Density && self.unit != Unit::Junctions
    }

    pub fn method(&self) -> String {
        let weights: Vec<String> = self.weights.iter().map(f64::to_string).collect();
        let weights =
            if weights.is_empty() { String::new() } else { format!("; weights {}", weights.join("/")) };
        let order = if self.is_per_km() {
            "per-km expected"
        } else if self.by == RankBy::Excess {
            "excess"
        } else {
            "expected"
        };
        let credit = self.credit.as_ref().map_or(String::new(), |credit| format!("; {credit}"));
        let version = env!("CARGO_PKG_VERSION");
        let unit = self.unit.name();
        let run = self.run.as_ref().map_or(String::new(), |run| format!(" of run {run}"));
        format!(
            "roadrisk {version}; {}{run}; {unit} by {order} {} a year{weights}{credit}",
            self.arm,
            self.counted()
        )
    }
}
