//! A road network, the crashes on it, and the days that the records cover.

mod cadence;
mod calendar;
mod covariate;
mod crash;
mod network;
mod past;
mod segments;

pub use cadence::Cadence;
pub use calendar::{Coverage, DAYS_IN_YEAR, Day, Period};
pub use covariate::{Covariate, Edition, SPEED_LIMIT, Source};
pub use crash::{Casualties, Crash, Recorded};
pub use network::{Link, Network};
pub use past::Past;
pub use segments::{Neighbours, Segment, Segments, Target};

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
