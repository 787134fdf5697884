//! A road network, the crashes on it, and the days that the records cover.

mod cadence;
mod calendar;
mod covariate;
mod coverage;
mod crash;
mod network;
mod past;
mod permutation;
mod segments;

pub use cadence::Cadence;
pub use calendar::{DAYS_IN_YEAR, Day, Period};
pub use covariate::{Covariate, Edition, MOTOR_TRAFFIC, ONE_WAY, SPEED_LIMIT, Source};
pub use coverage::Coverage;
pub use crash::{Casualties, CasualtyKind, Crash, Recorded, RoadUser, Severity};
pub use network::{Link, Network};
pub use past::Past;
pub use segments::{Neighbours, Segment, Segments, Target};

/// A road network, with its crashes and covariates.
#[derive(Clone, Debug)]
pub struct Dataset {
    pub network: Network,
    /// Sorted by day, then link.
    pub crashes: Vec<Crash>,
    pub coverage: Coverage,
    pub recorded: Recorded,
    pub covariates: Vec<Covariate>,
}

#[cfg(test)]
pub mod fixtures;
