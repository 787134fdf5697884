//! What else is known of the links: traffic, places, areas, and the road file's own attributes.

mod areas;
mod places;
mod traffic;

use anyhow::{Context, Result};

use super::ImportOptions;
use super::opening::Account;
use super::roads::Roads;
use crate::core::dataset::Covariate;

/// In the order of the paper's columns.
pub fn read(roads: &Roads, options: &ImportOptions, account: &mut Account) -> Result<Vec<Covariate>> {
    let mut covariates = traffic::read(roads, options, account)?;
    if let Some(path) = &options.places {
        covariates.extend(
            places::read(roads, path, options)
                .with_context(|| format!("cannot read places from {}", path.display()))?,
        );
    }
    if let Some(path) = &options.areas {
        covariates.extend(
            areas::read(roads, path, options, &mut account.notes)
                .with_context(|| format!("cannot read areas from {}", path.display()))?,
        );
    }
    covariates.extend(roads.covariates());
    Ok(covariates)
}
