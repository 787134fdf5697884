//! Tests, intervals and metrics, as pure functions over arrays.

mod binomial;
mod histogram;
mod hit_rate;
mod holm;
mod moments;
mod negative_binomial;
#[cfg(test)]
mod peer_tests;
mod ranks;
mod sample;
mod student;
mod tweedie;
mod wilcoxon;

pub use binomial::binomial_surprise;
pub use histogram::Histogram;
pub use hit_rate::{Caught, TopK, top_count};
pub use holm::holm_levels;
pub use moments::{mean, quantile, range, variance};
pub use negative_binomial::{Design, NegativeBinomial};
pub use ranks::average_ranks;
pub use sample::{Confusion, Sample};
pub use student::{Estimate, Interval};
pub use tweedie::{LATEST_PEAK, SERIES_REACH, tweedie_normaliser};
pub use wilcoxon::wilcoxon_p;
