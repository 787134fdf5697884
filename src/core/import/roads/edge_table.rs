//! A network given as a table: each edge's WKT, or its two nodes in a table of their own.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use geo::{Coord, Geometry, LineString};

use super::attributes::Schema;
use crate::core::reading::{Columns, Layer, Table, Wanted, best_match, normalise_header, number, wkt_shape};
use crate::core::spatial::Crs;

const NODE_COLUMNS: [&str; 3] =
    ["node_idx idx id node_id node osmid", "x longitude lon lng long easting", "y latitude lat northing"];

pub fn read(path: &Path, nodes: Option<&Path>, crs: Option<&Crs>) -> Result<Layer> {
    let known =
        |cells: &[String]| Schema::new(&Columns { headers: cells.to_vec(), ..Columns::default() }).found();
    let columns = Columns::read(
        path,
        &Wanted { known: &known, columns: &|headers| (0..headers.len()).collect(), sheet: None },
    )?;
    let headers: Vec<String> = columns.headers.iter().map(|header| normalise_header(header)).collect();
    let geometries = match (nodes, best_match(&headers, "geometry wkt the_geom geom shape")) {
        (Some(nodes), _) => {
            let places =
                read_nodes(nodes).with_context(|| format!("cannot read nodes from {}", nodes.display()))?;
            let schema = Schema::new(&columns);
            let line = |row| {
                schema
                    .read(row)?
                    .junctions
                    .iter()
                    .map(|id| places.get(id).copied())
                    .collect::<Option<LineString>>()
            };
            (0..columns.rows).map(|row| line(row).map(Geometry::from)).collect()
        }
        (None, shapes) => {
            let shapes = shapes.context("a table of edges needs a WKT geometry column, or --nodes")?;
            (0..columns.rows).map(|row| wkt_shape(columns.values[shapes].get(row)?)).collect()
        }
    };
    Ok(Layer { crs: crs.cloned(), geometries, columns, skipped: 0 })
}

fn read_nodes(path: &Path) -> Result<HashMap<String, Coord>> {
    let table = Table::read(path, |headers| {
        let headers: Vec<String> = headers.iter().map(|header| normalise_header(header)).collect();
        (0..NODE_COLUMNS.len())
            .filter_map(|field| Some((field, best_match(&headers, NODE_COLUMNS[field])?)))
            .collect()
    })?;
    ensure!(table.has(&[0, 1, 2]), "it needs the columns id, x and y, or id, longitude and latitude");
    let node = |row| {
        Some((
            table.get(0, row)?.trim_end_matches(".0").to_owned(),
            Coord { x: number(table.get(1, row)?)?, y: number(table.get(2, row)?)? },
        ))
    };
    Ok((0..table.rows).filter_map(node).collect())
}
