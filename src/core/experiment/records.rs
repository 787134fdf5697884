//! The data that a fit is made from.

use crate::core::dataset::Segments;

/// A dataset, and those that its arm learns from too.
#[derive(Clone, Copy)]
pub struct Records<'a> {
    pub own: &'a Segments,
    /// By name.
    pub others: &'a [(String, Segments)],
}

impl<'a> From<&'a Segments> for Records<'a> {
    fn from(own: &'a Segments) -> Self {
        Self { own, others: &[] }
    }
}
