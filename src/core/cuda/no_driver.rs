//! The driver's part in a build without CUDA, where there is never a card.

use anyhow::Result;

use super::{Card, CudaVersion, NoCards};

pub fn cards() -> Result<Vec<Card>, NoCards> {
    Err(NoCards::NotInBuild)
}

pub(super) fn version() -> CudaVersion {
    CudaVersion { major: 0, minor: 0 }
}

/// Cannot exist in a build without CUDA.
pub enum Context {}

impl Context {
    pub fn open(_card: &Card) -> Result<Self> {
        Err(NoCards::NotInBuild.into())
    }

    pub fn free_memory(&self) -> Result<u64> {
        match *self {}
    }
}
