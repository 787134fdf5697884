//! Predicting which road segments will have crashes, and comparing predictions honestly.
//!
//! [`core::api`] is the front of the library. The command line ([`cli`]) and the workbench ([`tui`])
//! both call it, with plain structs of options:
//!
//! ```
//! use roadrisk::core::api;
//! use roadrisk::core::import::{ImportOptions, Progress};
//! use roadrisk::core::ranking::{RankOptions, Unit};
//! use roadrisk::core::store::Workspace;
//!
//! # fn main() -> anyhow::Result<()> {
//! let folder = tempfile::tempdir()?;
//! let workspace = Workspace::at(folder.path().join("workspace"))?;
//!
//! // A simulated town of 200 links, with four years of crashes.
//! api::simulate(folder.path(), 200, 4, 1)?;
//! let files = ImportOptions::of(folder.path().join("roads.geojson"), folder.path().join("crashes.csv"));
//! api::import(&workspace, "town", &files, &Progress::default())?;
//!
//! let ranking = api::rank(&workspace, "town", &RankOptions { unit: Unit::Junctions, ..RankOptions::default() })?;
//! let worst = &ranking.rows[0];
//! println!("{}: {:.1} crashes a year", worst.site.name, worst.expected);
//! assert!(ranking.rows.iter().all(|row| row.expected <= worst.expected));
//! # Ok(())
//! # }
//! ```
//!
//! An experiment is [`core::api::plan`], then [`core::api::Plan::start`], [`core::api::wait`] and
//! [`core::api::Evidence`]. Its workers are copies of the running program, so a program that starts
//! one must pass their command lines on to [`cli::main`].

pub mod cli;
pub mod core;
#[cfg(test)]
mod peer;
pub mod tui;
