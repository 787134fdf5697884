//! A network given as a table: each edge's WKT, or its two nodes in a table of their own.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, bail};
use geo::{Coord, Geometry, LineString};

use super::super::layout::Field;
use super::super::source::{Lacks, Source};
use crate::core::reading::{Bundle, Quantity, Table, wkt_shape};

const NODE_COLUMNS: [&str; 3] =
    ["node_idx idx id node_id node osmid", "x longitude lon lng long easting", "y latitude lat northing"];

/// Of each row.
pub fn shapes(source: &Source, nodes: Option<&Path>) -> Result<Vec<Option<Geometry>>> {
    let rows = 0..source.table.rows;
    match (nodes, [Field::From, Field::To, Field::Point].map(|field| source.column(field))) {
        (Some(nodes), [Some(from), Some(to), _]) => {
            let places =
                read_nodes(nodes).with_context(|| format!("cannot read nodes from {}", nodes.display()))?;
            let line = |row| {
                [from, to]
                    .iter()
                    .map(|ends| places.get(&*ends.code(row)?).copied())
                    .collect::<Option<LineString>>()
            };
            Ok(rows.map(|row| line(row).map(Geometry::from)).collect())
        }
        (None, [.., Some(shapes)]) => Ok(rows.map(|row| wkt_shape(&shapes.text(row)?)).collect()),
        _ => bail!(Lacks(
            "a table of edges needs a WKT geometry column, or its nodes' ids and --nodes".to_owned()
        )),
    }
}

fn read_nodes(path: &Path) -> Result<HashMap<String, Coord>> {
    let names: Vec<&str> = NODE_COLUMNS.iter().flat_map(|names| names.split(' ')).collect();
    for file in &Bundle::open(path)?.files {
        let table = Table::read_named(file, &names)?;
        let [Some(ids), Some(xs), Some(ys)] = NODE_COLUMNS.map(|names| table.column(names)) else { continue };
        let [x_mark, y_mark] = [xs, ys].map(|column| table.decimal(column, Quantity::Any));
        let node = |row| {
            let place = Coord { x: x_mark.number(xs.get(row)?)?, y: y_mark.number(ys.get(row)?)? };
            Some((ids.code(row)?.into_owned(), place))
        };
        return Ok((0..table.rows).filter_map(node).collect());
    }
    bail!("it needs the columns id, x and y, or id, longitude and latitude")
}
