//! Reading evidence out of scores.

mod comparison;
mod controls;
mod joining;
mod lookback;
mod metric;
mod replication;
mod scores;
mod scores_file;
mod seeds;
mod stability;
mod verdict;

pub use comparison::{Comparison, DEFAULT_MARGIN, POOLED, Pair, Question, compare, pairs};
pub use controls::{Control, controls};
pub use joining::{RunResults, differing_settings};
pub use lookback::{LookbackPoint, lookback_sweep};
pub use metric::Metric;
pub use replication::{Effect, replication};
pub use scores::{Score, Scores, Step};
pub use seeds::{SeedScore, SeedSpread, seed_spreads};
pub use stability::{Stability, stability};
pub use verdict::{Needs, Verdict};
