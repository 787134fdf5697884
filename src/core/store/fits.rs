//! What is kept of each trained cell: a sealed line of JSON with its curves, and then its networks' weights as
//! little-endian single-precision numbers.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::json::{self, Damaged};
use super::{Run, Workspace};
use crate::core::dataset::Segments;
use crate::core::experiment::{Cell, FinishedCell, FittedCell, Records, recall};
use crate::core::models::KeptNetwork;
use crate::core::writing::write_file;

#[derive(Serialize, Deserialize)]
struct Header {
    networks: Vec<KeptNetwork>,
    /// How many weights each has.
    sizes: Vec<usize>,
    hash: String,
}

/// The datasets that the cells of one arm on one dataset are fitted to.
pub struct LoadedRecords {
    pub own: Segments,
    others: Vec<(String, Segments)>,
}

impl LoadedRecords {
    pub fn records(&self) -> Records<'_> {
        Records { own: &self.own, others: &self.others }
    }
}

impl Workspace {
    /// From the names and hashes of the datasets that a model learns from too.
    pub fn load_others<'a>(
        &self,
        others: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<Vec<(String, Segments)>> {
        others
            .into_iter()
            .map(|(name, hash)| Ok((name.to_owned(), Segments::new(self.load_dataset(hash)?, false))))
            .collect()
    }
}

impl Run {
    fn fit_file(&self, cell: usize) -> PathBuf {
        self.folder.join("fits").join(cell.to_string())
    }

    /// The networks are written first, so that a cell with a result has them.
    pub fn keep(&self, cell: usize, finished: &FinishedCell) -> Result<()> {
        let networks = &finished.networks;
        if !networks.is_empty() && !self.has_result(cell) {
            let weights: Vec<u8> = networks
                .iter()
                .flat_map(|one| &one.weights)
                .flat_map(|weight| weight.to_le_bytes())
                .collect();
            let header = Header {
                networks: networks.clone(),
                sizes: networks.iter().map(|one| one.weights.len()).collect(),
                hash: blake3::hash(&weights).to_string(),
            };
            self.prepare_folder()?;
            write_file(
                &self.fit_file(cell),
                [json::encode_about(&self.subject(cell), &header)?.into_bytes(), weights].concat(),
            )?;
        }
        self.publish(cell, &finished.result)
    }

    /// Empty for a cell that trained none, or that 0.1.0 ran.
    pub fn kept_networks(&self, cell: usize) -> Result<Vec<KeptNetwork>> {
        let path = self.fit_file(cell);
        if !path.exists() {
            return Ok(Vec::new());
        }
        let bytes = json::read_bytes(&path)?;
        let (line, weights) =
            bytes.split_at(bytes.iter().position(|&byte| byte == b'\n').map_or(0, |end| end + 1));
        let Header { mut networks, sizes, hash } = json::decode_about(&self.subject(cell), line, &path)?;
        ensure!(blake3::hash(weights).to_string() == hash, Damaged(path));
        let mut weights = weights.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes));
        for (network, size) in networks.iter_mut().zip(sizes) {
            network.weights = weights.by_ref().take(size).collect();
        }
        Ok(networks)
    }

    pub fn load_segments(&self, dataset: usize) -> Result<Segments> {
        Ok(Segments::new(self.workspace.load_dataset(&self.spec.datasets[dataset].hash)?, self.spec.twins))
    }

    /// Those that the cell's arm learns from too.
    pub fn load_others(&self, cell: Cell) -> Result<Vec<(String, Segments)>> {
        if self.spec.other_datasets.is_empty() {
            return Ok(Vec::new());
        }
        let others = self.spec.others_of(&*self.spec.arm_of(cell).build()?, cell.dataset);
        self.workspace.load_others(others.into_iter().map(|other| (other.name.as_str(), other.hash.as_str())))
    }

    pub fn load_records(&self, cell: Cell) -> Result<LoadedRecords> {
        Ok(LoadedRecords { own: self.load_segments(cell.dataset)?, others: self.load_others(cell)? })
    }

    /// A finished cell's fit, with no training.
    pub fn recall<'a>(&'a self, index: usize, records: Records<'a>) -> Result<FittedCell<'a>> {
        let cell = self.spec.cells[index];
        let fitted = || {
            let repair = format!("`roadrisk resume {}` repairs it", self.name);
            let result = self.result(index).map_err(|error| json::advise(error, &repair))?;
            let networks = self.kept_networks(index).map_err(|error| json::advise(error, &repair))?;
            ensure!(
                !cell.is_trained() || !networks.is_empty(),
                "it has no weights, as no fit by roadrisk 0.1.0 has; run it again"
            );
            recall(&self.spec, cell, records, &networks, &result)
        };
        fitted().with_context(|| format!("cannot use the fit of {}", self.spec.describe(cell)))
    }
}
