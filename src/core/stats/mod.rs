//! Tests, intervals and metrics, as pure functions over arrays.

mod hit_rate;
mod holm;
mod moments;
mod negative_binomial;
mod ranks;
mod student;
mod wilcoxon;

pub use hit_rate::{Budget, Credit, Selection};
pub use holm::holm_levels;
pub use moments::{mean, quantile, range, variance};
pub use negative_binomial::{NegativeBinomial, Site};
pub use ranks::average_ranks;
pub use student::{Estimate, Interval};
pub use wilcoxon::wilcoxon_p;
