//! How a forecast does on the crashes after its own window. An honest one does about as well there.

use serde::{Deserialize, Serialize};

use super::{Metric, Outcome};
use crate::core::dataset::{Day, Period, Segments};
use crate::core::stats::{TopK, top_count};

/// Long enough for many crashes, and short enough for the roads to be the same.
const DAYS: i32 = 182;

/// The crashes that followed a window, and how many of them were on the top 20% of its forecast.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Afterwards {
    pub crashes: f64,
    pub caught: f64,
}

impl Afterwards {
    /// `last` is the window's last day. `None` if no crash followed, or the forecast is not finite.
    pub fn of(outcome: &Outcome, segments: &Segments, last: Day) -> Option<Self> {
        let later = segments.all_crashes(Period::starting(last + 1, DAYS));
        let chosen = top_count(Metric::default().share_chosen?, segments.all.len());
        let top = TopK::new(outcome.rankings.first()?, chosen);
        let forecast = outcome.forecast.step(0);
        let each = later.iter().map(|crash| ((forecast[crash.link as usize * segments.copies], 1.0), 1.0));
        (!later.is_empty()).then(|| Self { crashes: later.len() as f64, caught: top.caught(each).fair })
    }
}
