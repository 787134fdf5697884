//! Points of interest, each counted for its nearest link.

use std::path::Path;

use anyhow::{Result, ensure};
use geo::Centroid;

use super::super::Options;
use super::super::roads::Roads;
use crate::core::dataset::{Covariate, Source};
use crate::core::reading::{Bundle, LAYER_EXTENSIONS, Layer, PLACE_KEYS, Query, Shape, plain};

/// In metres, as in the study.
const REACH: f64 = 50.0;

pub fn read(roads: &Roads, path: &Path, options: &Options) -> Result<Vec<Covariate>> {
    let (columns, mut counts) =
        (PLACE_KEYS.join(" "), PLACE_KEYS.map(|_| vec![0.0; roads.network.link_count()]));
    let query = Query {
        layer: options.layer.as_deref(),
        window: Some(roads.window),
        columns: Some(&columns),
        ..Query::of(Shape::Points)
    };
    for file in &Bundle::open(path, &LAYER_EXTENSIONS)?.files {
        let layer = Layer::read(file, query)?;
        let crs = layer.crs_or_degrees();
        for (row, geometry) in layer.geometries.iter().enumerate() {
            let at = geometry
                .as_ref()
                .and_then(Centroid::centroid)
                .and_then(|centre| crs.convert(centre.0, &roads.metres));
            let Some(nearest) = at.and_then(|at| roads.index.nearest(at, REACH)) else { continue };
            for (header, _) in layer
                .columns
                .headers
                .iter()
                .zip(&layer.columns.values)
                .filter(|(_, values)| values.get(row).is_some())
            {
                PLACE_KEYS
                    .iter()
                    .position(|key| *key == plain(header))
                    .into_iter()
                    .for_each(|kind| counts[kind][nearest.line as usize] += 1.0);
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
