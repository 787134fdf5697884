//! One crash, placed on a link.

use geo::Coord;
use serde::{Deserialize, Serialize};

use super::{Cadence, Day};

#[derive(Clone, Debug, PartialEq)]
pub struct Crash {
    pub day: Day,
    pub link: u32,
    /// Where it was reported, in the network's metres.
    pub position: Coord,
    pub casualties: Casualties,
    /// The publisher's id, or empty.
    pub source_id: String,
}

/// People hurt, counted once by severity and again by how they travelled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Casualties(pub [u16; 5]);

impl Casualties {
    pub const NAMES: [&str; 5] = ["fatal", "serious", "slight", "pedestrian", "cyclist"];
    pub const FATAL: usize = 0;
    pub const SERIOUS: usize = 1;
    pub const SLIGHT: usize = 2;
    pub const PEDESTRIAN: usize = 3;
    pub const CYCLIST: usize = 4;

    /// The worst severity, or `None` where nobody is known to have been hurt.
    pub fn worst(self) -> Option<usize> {
        (Self::FATAL..=Self::SLIGHT).find(|&kind| self.0[kind] > 0)
    }
}

/// What the source records. Casualty counts that it lacks are stored as zero and never used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recorded {
    pub severity: bool,
    pub road_users: bool,
    /// Crashes have a month and no day, and are stored on the first.
    pub months_only: bool,
}

impl Recorded {
    pub fn finest_cadence(self) -> Cadence {
        if self.months_only { Cadence::Monthly } else { Cadence::Daily }
    }

    /// The positions in [`Casualties`] that hold data.
    pub fn kinds(self) -> impl Iterator<Item = usize> {
        (0..Casualties::NAMES.len())
            .filter(move |&kind| if kind <= Casualties::SLIGHT { self.severity } else { self.road_users })
    }
}
