//! What to rank, and by what.

use anyhow::{Result, ensure};

use super::Site;
use crate::core::dataset::{Casualties, Recorded};
use crate::core::import::RoadUser;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Unit {
    #[value(alias = "link")]
    Links,
    #[value(alias = "junction")]
    Junctions,
    /// Named streets, in pieces of about a kilometre
    #[value(alias = "corridor")]
    Corridors,
}

impl Unit {
    pub fn name(self) -> &'static str {
        ["links", "junctions", "corridors"][self as usize]
    }

    /// What choosing the site uses up.
    pub(super) fn cost(self, site: &Site) -> f64 {
        if self == Self::Junctions { 1.0 } else { site.length }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Order {
    /// Expected crashes for each kilometre, or at a junction
    Density,
    Expected,
    /// Expected less predicted
    Excess,
}

#[derive(Clone, Debug, PartialEq, clap::Parser)]
pub struct Options {
    #[arg(long, default_value = "graph-bayes")]
    pub arm: String,
    #[arg(long, value_enum, default_value = "links")]
    pub unit: Unit,
    #[arg(long, value_enum, default_value = "density")]
    pub by: Order,
    /// What a crash counts for, by its worst injury. 1,1,0 counts those that killed or seriously injured
    #[arg(long, value_name = "FATAL,SERIOUS,SLIGHT[,NONE]", value_delimiter = ',')]
    pub weights: Vec<f64>,
    /// Count only the crashes that hurt one
    #[arg(long, ignore_case = true)]
    pub road_user: Option<RoadUser>,
    /// The headline's share of the length, or of the junctions
    #[arg(long, value_name = "PERCENT", default_value_t = 10.0)]
    pub top: f64,
    /// The data's licence or credit, to carry into what is written
    #[arg(long, value_name = "TEXT")]
    pub credit: Option<String>,
}

impl Default for Options {
    fn default() -> Self {
        clap::Parser::parse_from(["rank"])
    }
}

impl Options {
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
            self.road_user.is_none() || recorded.road_users,
            "--road-user needs road users, and this dataset has none; import it with --casualties"
        );
        Ok(())
    }

    /// With three weights, a crash that hurt nobody counts for nothing.
    pub(super) fn weight(&self, casualties: Casualties) -> f64 {
        if self.weights.is_empty() {
            1.0
        } else {
            self.weights.get(casualties.worst().unwrap_or(3)).copied().unwrap_or(0.0)
        }
    }

    /// Such as "weighted cyclist crashes".
    pub fn counted(&self) -> String {
        let user =
            self.road_user.map_or(String::new(), |user| format!("{} ", Casualties::NAMES[user as usize]));
        format!("{}{user}crashes", if self.weights.is_empty() { "" } else { "weighted " })
    }

    pub fn is_per_km(&self) -> bool {
        self.by == Order::Density && self.unit != Unit::Junctions
    }

    pub fn method(&self) -> String {
        let weights: Vec<String> = self.weights.iter().map(f64::to_string).collect();
        let weights =
            if weights.is_empty() { String::new() } else { format!("; weights {}", weights.join("/")) };
        let order = if self.is_per_km() {
            "per-km expected"
        } else if self.by == Order::Excess {
            "excess"
        } else {
            "expected"
        };
        let credit = self.credit.as_ref().map_or(String::new(), |credit| format!("; {credit}"));
        let (version, unit) = (env!("CARGO_PKG_VERSION"), self.unit.name());
        format!(
            "roadrisk {version}; {}; {unit} by {order} {} a year{weights}{credit}",
            self.arm,
            self.counted()
        )
    }
}
