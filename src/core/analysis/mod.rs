//! Reading evidence out of scores.

#[cfg(test)]
mod calibration_tests;
mod comparison;
mod controls;
mod gains;
mod joining;
mod leaderboard;
mod leaks;
mod lookback;
mod pairing;
mod question;
mod replication;
mod scores;
mod scores_file;
mod seeds;
mod stability;
mod uncertainty;
mod verdict;

pub use comparison::{Comparison, compare};
pub use controls::{Control, LeakCheck, controls};
pub use gains::{CreditsByWindow, Gain, Grouping, gains};
pub use joining::{RunResults, differing_settings};
pub use leaderboard::{Leaderboard, Placing};
pub use lookback::{LookbackPoint, lookback_sweep};
pub use pairing::{Pair, Scope, pairs};
pub use question::Question;
pub use replication::{Effect, replication};
pub use scores::{ArmId, DatasetId, Scores};
pub use scores_file::ScoreRow;
pub use seeds::{SeedSpread, seed_spreads};
pub use stability::{Stability, stability};
pub use verdict::{SampleNeeded, Verdict};
