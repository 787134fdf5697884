//! Points of interest, each counted for its nearest link.

use std::path::Path;

use anyhow::{Result, ensure};
use geo::Centroid;

use super::super::ImportOptions;
use super::super::roads::Roads;
use crate::core::dataset::{Covariate, Source};
use crate::core::reading::{
    Bundle, GeometryKind, LAYER_EXTENSIONS, Layer, LayerQuery, PLACE_KEYS, normalise_header,
};

/// In metres, as in the study.
const REACH: f64 = 50.0;

pub fn read(roads: &Roads, path: &Path, options: &ImportOptions) -> Result<Vec<Covariate>> {
    let columns = PLACE_KEYS.join(" ");
    let mut counts = PLACE_KEYS.map(|_| vec![0.0; roads.network.link_count()]);
    let query = LayerQuery {
        layer: options.layer.as_deref(),
        area_bounds: Some(roads.area_bounds),
        columns: Some(&columns),
        ..LayerQuery::of(GeometryKind::Points)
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
                if let Some(kind) = PLACE_KEYS.iter().position(|key| *key == normalise_header(header)) {
                    counts[kind][nearest.line as usize] += 1.0;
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
