//! What else is known of the links: traffic, places, areas, and the road file's own attributes.

mod areas;
mod places;
mod traffic;

use anyhow::{Context, Result};

use super::ImportOptions;
use super::roads::Roads;
use crate::core::dataset::Covariate;

/// In the order of the paper's columns.
pub fn read(roads: &Roads, options: &ImportOptions, notes: &mut Vec<String>) -> Result<Vec<Covariate>> {
    let mut covariates = traffic::read(roads, &options.traffic, notes)?;
    if let Some(path) = &options.places {
        covariates.extend(
            places::read(roads, path, options)
                .with_context(|| format!("cannot read places from {}", path.display()))?,
        );
    }
    if let Some(path) = &options.areas {
        covariates.extend(
            areas::read(roads, path, options, notes)
                .with_context(|| format!("cannot read areas from {}", path.display()))?,
        );
    }
    covariates.extend(roads.covariates());
    Ok(covariates)
}
