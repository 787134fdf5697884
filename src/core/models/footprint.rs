//! The memory that a fit takes, worked out before it starts.

use super::split::{Periods, Split};
use super::training::MOST_BYTES_HELD;
use crate::core::dataset::{Cadence, Past};

/// The size of a fit.
#[derive(Clone, Copy)]
pub struct Workload<'a> {
    pub segments: usize,
    pub split: &'a Split,
    /// The links of each other dataset that it learns from.
    pub other_links: &'a [usize],
    pub cadence: Cadence,
    pub is_on_gpu: bool,
    /// What its last instance reads. Without it the footprint is quick to find, but an upper bound.
    pub past: Option<Past<'a>>,
}

impl Workload<'_> {
    /// Those of its largest mini-batch.
    pub(super) fn periods_at_once(&self, periods: Periods) -> usize {
        periods.mini_batches(self.split).first().map_or(1, |first| first.len().max(1))
    }

    /// The values in the mini-batches that are held or in use, given those of one period.
    pub(super) fn values_held(&self, periods: Periods, each: usize) -> usize {
        let most = MOST_BYTES_HELD / size_of::<f32>() + self.periods_at_once(periods) * each;
        most.min(periods.starts(self.split).len() * each)
    }
}

/// The memory that one fit is expected to need.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Footprint {
    /// Bytes of the host's memory.
    pub host: u64,
    /// Bytes of the GPU's memory.
    pub gpu: u64,
    /// The values in its largest matrix on the GPU.
    pub largest_matrix: u64,
}

impl Footprint {
    /// The GPU's kernels use 32-bit indices.
    pub const MOST_VALUES_IN_MATRIX: u64 = i32::MAX as u64;

    /// From counts of four-byte values.
    pub(super) fn of_values(host: usize, gpu: usize, largest_matrix: usize) -> Self {
        Self { host: 4 * host as u64, gpu: 4 * gpu as u64, largest_matrix: largest_matrix as u64 }
    }

    /// What holds either of the two.
    pub fn max(self, other: Self) -> Self {
        Self {
            host: self.host.max(other.host),
            gpu: self.gpu.max(other.gpu),
            largest_matrix: self.largest_matrix.max(other.largest_matrix),
        }
    }

    pub fn fits_within(self, limit: Self) -> bool {
        self.max(limit) == limit
    }
}

/// Stands for the number of features until the dataset is read.
pub(super) const ASSUMED_FEATURES: usize = 64;
/// Weights, gradients, Adam's two moments and its temporaries.
pub(super) const COPIES_OF_WEIGHTS: usize = 8;
