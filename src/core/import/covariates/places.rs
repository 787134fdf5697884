//! Points of interest, each counted for its nearest link.

use std::path::Path;

use anyhow::{Result, ensure};
use geo::Centroid;

use super::super::ImportOptions;
use super::super::roads::Roads;
use crate::core::dataset::{Covariate, Source};
use crate::core::reading::{Bundle, GeometryKind, PLACE_KEYS, Query, Syntax, Table, normalise_header};

/// In metres, as in the study.
const REACH: f64 = 50.0;

pub fn read(roads: &Roads, path: &Path, options: &ImportOptions) -> Result<Vec<Covariate>> {
    let mut counts = PLACE_KEYS.map(|_| vec![0.0; roads.network.link_count()]);
    let query = Query {
        syntax: Syntax { layer: options.layer.clone(), ..Syntax::default() },
        area_bounds: Some(roads.area_bounds),
        is_known: &|header| PLACE_KEYS.contains(&&*normalise_header(header)),
        is_useful: &|_| false,
        ..Query::of(GeometryKind::Points)
    };
    for file in Bundle::open(path)?.map_layers() {
        let layer = Table::read(file, &query)?;
        let crs = layer.crs_or_degrees();
        let columns = PLACE_KEYS.map(|key| layer.column(key));
        for (row, shape) in layer.shapes.iter().enumerate() {
            let at = shape
                .as_ref()
                .and_then(Centroid::centroid)
                .and_then(|centre| crs.convert(centre.0, &roads.metres));
            let Some(nearest) = at.and_then(|at| roads.index.nearest(at, REACH)) else { continue };
            for (counts, column) in counts.iter_mut().zip(columns) {
                if column.and_then(|column| column.text(row)).is_some_and(|tag| tag != "None") {
                    counts[nearest.line as usize] += 1.0;
                }
            }
        }
    }
    ensure!(
        counts.iter().flatten().any(|&count| count > 0.0),
        "nothing tagged {} lies within {REACH} m of the network",
        PLACE_KEYS.join(", ")
    );
    Ok(PLACE_KEYS
        .iter()
        .zip(counts)
        .map(|(key, counts)| Covariate::snapshot(&format!("poi_{key}_count"), Source::Places, counts))
        .collect())
}
