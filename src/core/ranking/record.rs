//! Crashes counted by their worst injury and by road user, in all and by year.

use serde::Serialize;

use crate::core::dataset::{Coverage, Crash, Day, Period, Recorded, RoadUser, Severity};

/// Crashes, not people. A count that the source does not allow is `None`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Record {
    pub crashes: u32,
    pub fatal: Option<u32>,
    /// With nobody killed.
    pub serious: Option<u32>,
    /// Those that hurt one.
    pub pedestrian: Option<u32>,
    pub cyclist: Option<u32>,
}

/// One calendar year's.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct YearRecord {
    pub year: i32,
    /// Whether the records cover all of it.
    pub is_whole: bool,
    #[serde(flatten)]
    pub record: Record,
}

impl Record {
    pub fn empty(recorded: Recorded) -> Self {
        Self {
            crashes: 0,
            fatal: recorded.severity.then_some(0),
            serious: recorded.knows_serious().then_some(0),
            pedestrian: recorded.road_users.then_some(0),
            cyclist: recorded.road_users.then_some(0),
        }
    }

    pub fn of<'a>(crashes: impl IntoIterator<Item = &'a Crash>, recorded: Recorded) -> Self {
        let mut record = Self::empty(recorded);
        for crash in crashes {
            record.add(crash);
        }
        record
    }

    pub fn add(&mut self, Crash { casualties, .. }: &Crash) {
        let counted = |count: Option<u32>, is_one: bool| count.map(|count| count + u32::from(is_one));
        *self = Self {
            crashes: self.crashes + 1,
            fatal: counted(self.fatal, casualties.worst() == Some(Severity::Fatal)),
            serious: counted(self.serious, casualties.worst() == Some(Severity::Serious)),
            pedestrian: counted(self.pedestrian, casualties.include(RoadUser::Pedestrian)),
            cyclist: counted(self.cyclist, casualties.include(RoadUser::Cyclist)),
        };
    }

    /// Those that killed or seriously injured someone.
    pub fn ksi(self) -> Option<u32> {
        Some(self.fatal? + self.serious?)
    }
}

/// For each year that has a covered day. `crashes` are in order.
pub fn by_year(crashes: &[&Crash], coverage: &Coverage, recorded: Recorded) -> Vec<YearRecord> {
    let mut years = Vec::new();
    for year in coverage.period.first.year()..=coverage.period.last.year() {
        let Some((first, last)) = Day::from_ymd(year, 1, 1).zip(Day::from_ymd(year, 12, 31)) else {
            continue;
        };
        let period = Period { first, last };
        let [start, end] = [first, last + 1].map(|day| crashes.partition_point(|crash| crash.day < day));
        let covered = coverage.days_within(period);
        if covered > 0 {
            // Sparse records begin and end a few days inside their years.
            let is_whole = covered + 14 >= period.days();
            years.push(YearRecord {
                year,
                is_whole,
                record: Record::of(crashes[start..end].iter().copied(), recorded),
            });
        }
    }
    years
}
