//! What is kept of each trained cell: a sealed line of JSON with its curves, and then its networks' weights as
//! little-endian single-precision numbers. A Python model's forecasts follow, in double precision and deflated.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::read::DeflateDecoder;
use flate2::write::DeflateEncoder;
use serde::{Deserialize, Serialize};

use super::json::{self, Damaged};
use super::{Run, Workspace};
use crate::core::dataset::{Day, Segments};
use crate::core::experiment::{Cell, FinishedCell, FittedCell, Records, recall};
use crate::core::models::{Forecast, KeptNetwork};
use crate::core::writing::write_file;

#[derive(Serialize, Deserialize)]
struct Header {
    networks: Vec<KeptNetwork>,
    /// How many weights each has.
    sizes: Vec<usize>,
    /// The cut-off and the steps of each one's forecasts.
    forecasts: Vec<Vec<(Day, usize)>>,
    hash: String,
}

fn encode(networks: &[KeptNetwork]) -> Result<(Header, Vec<u8>)> {
    let mut body: Vec<u8> =
        networks.iter().flat_map(|one| &one.weights).flat_map(|weight| weight.to_le_bytes()).collect();
    if networks.iter().any(|one| !one.forecasts.is_empty()) {
        let mut deflated = DeflateEncoder::new(&mut body, Compression::fast());
        for step in networks.iter().flat_map(|one| one.forecasts.values()).flat_map(|forecast| &forecast.0) {
            deflated.write_all(&step.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<u8>>())?;
        }
        deflated.finish()?;
    }
    let shapes =
        |one: &KeptNetwork| one.forecasts.iter().map(|(&day, forecast)| (day, forecast.0.len())).collect();
    let header = Header {
        networks: networks.iter().map(KeptNetwork::without_numbers).collect(),
        sizes: networks.iter().map(|one| one.weights.len()).collect(),
        forecasts: networks.iter().map(shapes).collect(),
        hash: blake3::hash(&body).to_string(),
    };
    Ok((header, body))
}

/// The body has been checked against the header's hash.
fn decode(
    Header { mut networks, sizes, forecasts, .. }: Header,
    body: &[u8],
    segments: usize,
) -> Result<Vec<KeptNetwork>> {
    let (weights, deflated) = body.split_at(size_of::<f32>() * sizes.iter().sum::<usize>());
    let mut weights = weights.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes));
    let mut inflated = DeflateDecoder::new(deflated);
    let mut next_step = |_| {
        let mut bytes = vec![0; size_of::<f64>() * segments];
        inflated.read_exact(&mut bytes)?;
        anyhow::Ok(bytes.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes)).collect())
    };
    for ((network, size), shapes) in networks.iter_mut().zip(sizes).zip(forecasts) {
        network.weights = weights.by_ref().take(size).collect();
        for (day, steps) in shapes {
            network.forecasts.insert(day, Forecast((0..steps).map(&mut next_step).collect::<Result<_>>()?));
        }
    }
    Ok(networks)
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
            let (header, body) = encode(networks)?;
            self.prepare_folder()?;
            write_file(
                &self.fit_file(cell),
                [json::encode_about(&self.subject(cell), &header)?.into_bytes(), body].concat(),
            )?;
        }
        self.publish(cell, &finished.result)
    }

    /// With the rest of the file still to be read. `None` for a cell that trained nothing, or that 0.1.0 ran.
    fn open_fit(&self, cell: usize) -> Result<Option<(Header, impl Read)>> {
        let path = self.fit_file(cell);
        if !path.exists() {
            return Ok(None);
        }
        let mut file =
            BufReader::new(File::open(&path).with_context(|| format!("cannot read {}", path.display()))?);
        let mut line = Vec::new();
        file.read_until(b'\n', &mut line)?;
        Ok(Some((json::decode_about(&self.subject(cell), &line, &path)?, file)))
    }

    /// Its networks, without their weights or forecasts.
    pub fn kept_curves(&self, cell: usize) -> Result<Vec<KeptNetwork>> {
        Ok(self.open_fit(cell)?.map(|(header, _)| header.networks).unwrap_or_default())
    }

    pub fn kept_networks(&self, cell: usize) -> Result<Vec<KeptNetwork>> {
        let Some((header, mut file)) = self.open_fit(cell)? else { return Ok(Vec::new()) };
        let mut body = Vec::new();
        file.read_to_end(&mut body)?;
        ensure!(blake3::hash(&body).to_string() == header.hash, Damaged(self.fit_file(cell)));
        decode(header, &body, self.spec.datasets[self.spec.cells[cell].dataset].segments)
    }

    /// Those that its Python models imported, as `numpy 2.3.1`.
    pub fn python_packages(&self) -> BTreeSet<String> {
        let cells =
            (0..self.spec.cells.len()).filter(|&cell| self.spec.arm_of(self.spec.cells[cell]).has_python());
        let networks = cells.flat_map(|cell| self.kept_curves(cell).unwrap_or_default());
        networks
            .flat_map(|network| network.packages)
            .map(|(name, version)| format!("{name} {version}"))
            .collect()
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
