//! Where an arm gains and loses against a baseline. A hit rate is a sum over crashes, so the gains of any
//! grouping of the links add up to the whole difference.

use std::collections::BTreeMap;

use serde::Serialize;

use super::ArmId;
use crate::core::dataset::{Day, Segments, Target};
use crate::core::metrics::Credit;

/// Each band ends below its number.
const LENGTH_BANDS: [(f64, &str); 5] = [
    (25.0, "under 25 m"),
    (50.0, "25 to 50 m"),
    (100.0, "50 to 100 m"),
    (200.0, "100 to 200 m"),
    (f64::INFINITY, "200 m or more"),
];
const HISTORY_BANDS: [(f64, &str); 6] =
    [(1.0, "none"), (2.0, "1"), (3.0, "2"), (5.0, "3 or 4"), (10.0, "5 to 9"), (f64::INFINITY, "10 or more")];

/// One arm's credits, for each of its seeds. Every list of one window has the same crashes in the same order.
pub type CreditsByWindow = BTreeMap<Day, Vec<Vec<Credit>>>;

/// What the crashes are sorted by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Grouping {
    Class,
    Length,
    /// Those on the link before the window.
    PastCrashes,
    Link,
}

impl Grouping {
    pub const ALL: [Self; 4] = [Self::Class, Self::Length, Self::PastCrashes, Self::Link];
}

impl Gain {
    pub fn link(&self) -> Option<usize> {
        self.group.parse().ok().filter(|_| self.by == Grouping::Link)
    }
}

/// One group's part in the difference between two arms.
#[derive(Clone, Debug, Serialize)]
pub struct Gain {
    #[serde(skip)]
    pub arm_id: ArmId,
    pub dataset: String,
    pub arm: String,
    pub against: String,
    pub by: Grouping,
    /// For a link, its number.
    pub group: String,
    /// These two are for a link.
    pub name: String,
    pub source_id: String,
    /// In the test windows.
    pub crashes: f64,
    /// The share of them that each arm caught.
    pub caught: f64,
    pub caught_by_baseline: f64,
    /// What it adds to the difference in the hit rate.
    pub gain: f64,
}

#[derive(Default)]
struct Sums {
    crashes: f64,
    caught: f64,
    caught_by_baseline: f64,
    gain: f64,
}

/// Over the windows that both have, and the mean of each arm's seeds. `names` are those of the dataset, the
/// arm and the baseline. Links are in order of their gain.
pub fn gains(
    arm_id: ArmId,
    names: [&str; 3],
    segments: &Segments,
    arm: &CreditsByWindow,
    baseline: &CreditsByWindow,
) -> Vec<Gain> {
    let band = |bands: &[(f64, &str)], value: f64| bands.partition_point(|&(end, _)| end <= value);
    let mean_caught = |seeds: &[Vec<Credit>], at: usize| {
        seeds.iter().map(|seed| seed[at].caught).sum::<f64>() / seeds.len() as f64
    };
    let mut sums: BTreeMap<(Grouping, usize), Sums> = BTreeMap::new();
    let mut windows = 0.0;
    for (&window, ours) in arm.iter().filter(|(_, seeds)| !seeds[0].is_empty()) {
        let Some(theirs) = baseline.get(&window) else { continue };
        windows += 1.0;
        let past = segments.before(window);
        let history = past.totals(past.lookback(None), Target::Count);
        for (at, credit) in ours[0].iter().enumerate() {
            let segment = &segments.all[credit.segment];
            let caught = mean_caught(ours, at);
            let caught_by_baseline = mean_caught(theirs, at);
            for by in Grouping::ALL {
                let group = match by {
                    Grouping::Class => segment.class,
                    Grouping::Length => band(&LENGTH_BANDS, segment.length),
                    Grouping::PastCrashes => band(&HISTORY_BANDS, history[credit.segment].into()),
                    Grouping::Link => credit.segment / segments.copies,
                };
                let sums = sums.entry((by, group)).or_default();
                sums.crashes += credit.crashes;
                sums.caught += credit.crashes * caught;
                sums.caught_by_baseline += credit.crashes * caught_by_baseline;
                sums.gain += credit.share * (caught - caught_by_baseline);
            }
        }
    }
    let row = |((by, group), sums): ((Grouping, usize), Sums)| {
        let link = (by == Grouping::Link).then(|| segments.dataset.network.link(group));
        let [dataset, arm, against] = names.map(str::to_owned);
        Gain {
            arm_id,
            dataset,
            arm,
            against,
            by,
            group: match by {
                Grouping::Class => segments.classes[group].clone(),
                Grouping::Length => LENGTH_BANDS[group].1.to_owned(),
                Grouping::PastCrashes => HISTORY_BANDS[group].1.to_owned(),
                Grouping::Link => group.to_string(),
            },
            name: link.map(|link| link.name.clone()).unwrap_or_default(),
            source_id: link.map(|link| link.source_id.clone()).unwrap_or_default(),
            crashes: sums.crashes,
            caught: sums.caught / sums.crashes,
            caught_by_baseline: sums.caught_by_baseline / sums.crashes,
            gain: sums.gain / windows,
        }
    };
    let mut rows: Vec<Gain> = sums.into_iter().map(row).collect();
    let first_link = rows.partition_point(|row| row.by != Grouping::Link);
    rows[first_link..].sort_by(|a, b| b.gain.total_cmp(&a.gain));
    rows
}
