//! One crash, placed on a link.

use geo::Coord;
use serde::{Deserialize, Serialize};

use super::{Cadence, Day};

/// A crash that has been placed on a link.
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

/// How badly someone was hurt, from the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Fatal,
    Serious,
    Slight,
    /// Hurt, seriously or slightly.
    Ungraded,
}

impl Severity {
    pub const ALL: [Self; 4] = [Self::Fatal, Self::Serious, Self::Slight, Self::Ungraded];

    pub fn name(self) -> &'static str {
        match self {
            Self::Fatal => "fatal",
            Self::Serious => "serious",
            Self::Slight => "slight",
            Self::Ungraded => "ungraded",
        }
    }
}

/// How someone who was hurt was travelling.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RoadUser {
    Pedestrian,
    Cyclist,
}

impl RoadUser {
    pub const ALL: [Self; 2] = [Self::Pedestrian, Self::Cyclist];

    pub fn name(self) -> &'static str {
        match self {
            Self::Pedestrian => "pedestrian",
            Self::Cyclist => "cyclist",
        }
    }
}

/// One of the counts in [`Casualties`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CasualtyKind {
    Hurt(Severity),
    Travelling(RoadUser),
}

impl CasualtyKind {
    /// In the order in which they are stored.
    pub const ALL: [Self; 6] = [
        Self::Hurt(Severity::Fatal),
        Self::Hurt(Severity::Serious),
        Self::Hurt(Severity::Slight),
        Self::Travelling(RoadUser::Pedestrian),
        Self::Travelling(RoadUser::Cyclist),
        Self::Hurt(Severity::Ungraded),
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Hurt(severity) => severity.name(),
            Self::Travelling(user) => user.name(),
        }
    }
}

/// People hurt, counted once by severity and again by how they travelled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Casualties {
    pub fatal: u16,
    pub serious: u16,
    pub slight: u16,
    pub pedestrians: u16,
    pub cyclists: u16,
    pub ungraded: u16,
}

impl Casualties {
    fn count_mut(&mut self, kind: CasualtyKind) -> &mut u16 {
        match kind {
            CasualtyKind::Hurt(Severity::Fatal) => &mut self.fatal,
            CasualtyKind::Hurt(Severity::Serious) => &mut self.serious,
            CasualtyKind::Hurt(Severity::Slight) => &mut self.slight,
            CasualtyKind::Hurt(Severity::Ungraded) => &mut self.ungraded,
            CasualtyKind::Travelling(RoadUser::Pedestrian) => &mut self.pedestrians,
            CasualtyKind::Travelling(RoadUser::Cyclist) => &mut self.cyclists,
        }
    }

    pub fn count(mut self, kind: CasualtyKind) -> u16 {
        *self.count_mut(kind)
    }

    pub fn add(&mut self, kind: CasualtyKind, people: u16) {
        let count = self.count_mut(kind);
        *count = count.saturating_add(people);
    }

    pub fn plus(mut self, other: Self) -> Self {
        for kind in CasualtyKind::ALL {
            self.add(kind, other.count(kind));
        }
        self
    }

    /// The greater of each count.
    pub fn at_least(mut self, other: Self) -> Self {
        for kind in CasualtyKind::ALL {
            *self.count_mut(kind) = self.count(kind).max(other.count(kind));
        }
        self
    }

    pub fn include(self, user: RoadUser) -> bool {
        self.count(CasualtyKind::Travelling(user)) > 0
    }

    /// The worst severity, or `None` where nobody is known to have been hurt.
    pub fn worst(self) -> Option<Severity> {
        Severity::ALL.into_iter().find(|&severity| self.count(CasualtyKind::Hurt(severity)) > 0)
    }
}

/// What the source records. Casualty counts that it lacks are stored as zero and never used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recorded {
    pub severity: bool,
    pub road_users: bool,
    /// Crashes have a month and no day, and are stored on the first.
    pub months_only: bool,
    /// Deaths are known, but serious injuries are not told from slight ones.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ungraded: bool,
}

impl Recorded {
    pub fn finest_cadence(self) -> Cadence {
        if self.months_only { Cadence::Monthly } else { Cadence::Daily }
    }

    pub fn knows_serious(self) -> bool {
        self.severity && !self.ungraded
    }

    /// With zero for each count that is not recorded.
    pub fn only_known(self, casualties: Casualties) -> Casualties {
        let Casualties { pedestrians, cyclists, .. } =
            if self.road_users { casualties } else { Casualties::default() };
        Casualties { pedestrians, cyclists, ..if self.severity { casualties } else { Casualties::default() } }
    }

    /// The counts of [`Casualties`] that hold data.
    pub fn kinds(self) -> impl Iterator<Item = CasualtyKind> {
        CasualtyKind::ALL.into_iter().filter(move |kind| match kind {
            CasualtyKind::Hurt(Severity::Ungraded) => self.ungraded,
            CasualtyKind::Hurt(_) => self.severity,
            CasualtyKind::Travelling(_) => self.road_users,
        })
    }
}
