//! What is true of a window whatever the forecast.

use std::collections::BTreeMap;

const CRASHES: &str = "crashes";
const STEP_MIN: &str = "step:min";
const STEP_MAX: &str = "step:max";

/// The least and most that one crash can move a hit rate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CrashStep {
    pub min: f64,
    pub max: f64,
}

/// A window's own figures. A file of scores may lack them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct WindowFacts {
    pub crashes: Option<f64>,
    /// `None` for a window with no crashes.
    pub step: Option<CrashStep>,
}

impl WindowFacts {
    /// About what one crash is of the window's hit rate.
    pub fn usual_step(self) -> Option<f64> {
        match (self.step, self.crashes) {
            (Some(step), _) => Some((step.min + step.max) / 2.0),
            (None, Some(crashes)) if crashes >= 1.0 => Some(1.0 / crashes),
            _ => None,
        }
    }
}

/// In files they stand among the scores, under these names.
impl WindowFacts {
    pub const NAMES: [&str; 3] = [CRASHES, STEP_MIN, STEP_MAX];

    pub fn take_from(figures: &mut BTreeMap<String, f64>) -> Self {
        let min = figures.remove(STEP_MIN);
        let max = figures.remove(STEP_MAX);
        Self { crashes: figures.remove(CRASHES), step: min.zip(max).map(|(min, max)| CrashStep { min, max }) }
    }

    pub fn named(self) -> Vec<(&'static str, f64)> {
        let mut figures = Vec::new();
        if let Some(crashes) = self.crashes {
            figures.push((CRASHES, crashes));
        }
        if let Some(step) = self.step {
            figures.extend([(STEP_MIN, step.min), (STEP_MAX, step.max)]);
        }
        figures
    }
}
