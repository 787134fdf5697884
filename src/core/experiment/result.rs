//! What one cell gives, and how that is stored.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::core::dataset::Day;
use crate::core::metrics::{Afterwards, CrashRanks, WindowFacts};

/// The only release that wrote format 1.
pub const FIRST_VERSION: &str = "0.1.0";

/// Whether a fit's scores mean what they seem to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    Sound,
    /// A learned model ranked the crashes little better than chance, where counting did far better.
    AtChance,
    /// A learned model gave every segment the same score.
    Collapsed,
    /// The loss blew up, or a score was not finite.
    Diverged,
}

/// One fit's scores on each of its windows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CellResult {
    /// Of the program that made it. Format 1 did not say.
    #[serde(default = "first_version")]
    pub version: String,
    pub health: Health,
    /// For an outside model, the most that an honest one could expect of each hit rate.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub ceilings: BTreeMap<String, f64>,
    /// AccHR@20 on validation, of the fit that was scored or of a trial.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub validation: Option<f64>,
    /// A trial has none.
    pub windows: Arc<[WindowResult]>,
}

impl CellResult {
    /// `None` is a fit that diverged.
    pub(super) fn of_trial(validation: Option<f64>) -> Self {
        let health = if validation.is_some() { Health::Sound } else { Health::Diverged };
        Self { health, validation, ..Self::dropped() }
    }

    /// For a round that a trial did not go on to.
    pub fn dropped() -> Self {
        Self {
            version: super::VERSION.to_owned(),
            health: Health::Sound,
            ceilings: BTreeMap::new(),
            validation: None,
            windows: Arc::default(),
        }
    }

    pub fn is_dropped(&self) -> bool {
        self.windows.is_empty() && self.validation.is_none() && self.health == Health::Sound
    }
}

fn first_version() -> String {
    FIRST_VERSION.to_owned()
}

/// One fit's scores on one window.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "StoredWindow", into = "StoredWindow")]
pub struct WindowResult {
    pub window: Day,
    /// A hash of the forecast's bits, by which reruns can be compared.
    pub digest: String,
    pub facts: WindowFacts,
    /// By the metric's name.
    pub scores: BTreeMap<String, f64>,
    pub ranks: CrashRanks,
    /// For an outside model.
    pub afterwards: Option<Afterwards>,
}

#[derive(Serialize, Deserialize)]
struct StoredWindow {
    window: Day,
    digest: String,
    /// With the window's facts.
    scores: BTreeMap<String, f64>,
    places: CrashRanks,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    afterwards: Option<Afterwards>,
}

impl From<StoredWindow> for WindowResult {
    fn from(StoredWindow { window, digest, mut scores, places, afterwards }: StoredWindow) -> Self {
        Self { window, digest, facts: WindowFacts::take_from(&mut scores), scores, ranks: places, afterwards }
    }
}

impl From<WindowResult> for StoredWindow {
    fn from(WindowResult { window, digest, facts, mut scores, ranks, afterwards }: WindowResult) -> Self {
        for (name, value) in facts.named() {
            scores.insert(name.to_owned(), value);
        }
        Self { window, digest, scores, places: ranks, afterwards }
    }
}
