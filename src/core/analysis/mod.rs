//! Reading evidence out of scores: paired comparisons and the spread between seeds.

mod comparison;
mod metric;
mod scores;
mod scores_file;
mod seeds;
mod verdict;

pub use comparison::{Comparison, DEFAULT_MARGIN, POOLED, Pair, Question, compare, pairs};
pub use metric::Metric;
pub use scores::{Score, Scores, Step};
pub use seeds::{SeedScore, SeedSpread, seed_spreads};
pub use verdict::{Needs, Verdict};
