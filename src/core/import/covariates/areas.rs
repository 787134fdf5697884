//! Values of the area that holds each link's middle, from polygons and the tables that join to them.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use geo::{BoundingRect, Intersects, MultiPolygon};
use rayon::prelude::*;
use rstar::RTree;
use rstar::primitives::{GeomWithData, Rectangle};

use super::super::ImportOptions;
use super::super::known::Words;
use super::super::layout::Field;
use super::super::roads::{Roads, read_polygons};
use crate::core::dataset::{Covariate, Edition, Source};
use crate::core::names::unknown;
use crate::core::reading::{Bundle, Column, GeometryKind, Quantity, Query, Table, normalise_header};
use crate::core::spatial::Crs;

const MOST_COVARIATES: usize = 32;
/// England's living environment domain counts injuries to pedestrians and cyclists, so it would leak the target.
const HOLDS_CRASHES: [&str; 2] = ["livingenvironment", "outdoors"];
const DENSITY: [&str; 2] = ["density", "popden"];
/// A key has a different value in each row, so only that many columns are tried.
const MOST_KEYS: usize = 20;

/// A numeric column, with a value for each polygon.
type Candidate = (String, Vec<f32>);

pub fn read(
    roads: &Roads,
    path: &Path,
    options: &ImportOptions,
    notes: &mut Vec<String>,
) -> Result<Vec<Covariate>> {
    let (layer, shapes) = read_polygons(path, options.layer.as_deref(), Some(roads.area_bounds))?;
    let homes = homes(roads, &shapes, &layer.crs_or_degrees());
    ensure!(homes.iter().any(Option::is_some), "none of its polygons holds a link");
    let mut tables = vec![numeric_columns(&layer, &(0..shapes.len()).map(Some).collect::<Vec<_>>())];
    for path in &options.area_tables {
        tables.push(joined(path, &layer, notes).with_context(|| format!("cannot join {}", path.display()))?);
    }
    let chosen = if options.area_column.is_empty() {
        usual(tables, notes)
    } else {
        named(&tables.concat(), &options.area_column)?
    };
    ensure!(
        (1..=MOST_COVARIATES).contains(&chosen.len()),
        "it gives {} numeric columns; choose up to {MOST_COVARIATES} with --area-column",
        chosen.len()
    );
    let mut names = HashSet::new();
    let covariate = |(header, values): Candidate| {
        let words: Vec<String> = header
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .map(str::to_lowercase)
            .collect();
        let name = format!("area_{}", words.join("_"));
        ensure!(names.insert(name.clone()), "two of its columns are called `{header}`");
        let values = homes.iter().map(|home| home.map_or(f32::NAN, |home| values[home])).collect();
        Ok(Covariate {
            name,
            source: Source::Areas,
            editions: vec![Edition { year: options.areas_year, values }],
        })
    };
    chosen.into_iter().map(covariate).collect()
}

/// The polygon that holds each link's middle.
fn homes(roads: &Roads, shapes: &[MultiPolygon], crs: &Crs) -> Vec<Option<usize>> {
    let boxed = |(index, shape): (usize, &MultiPolygon)| {
        shape.bounding_rect().map(|bounds| {
            GeomWithData::new(
                Rectangle::<[f64; 2]>::from_corners(bounds.min().into(), bounds.max().into()),
                index,
            )
        })
    };
    let tree = RTree::bulk_load(shapes.iter().enumerate().filter_map(boxed).collect());
    let home = |link: usize| {
        let middle = roads.metres.convert(roads.network.link(link).middle(), crs)?;
        tree.locate_all_at_point(middle.into())
            .map(|found| found.data)
            .filter(|&index| shapes[index].intersects(&middle))
            .min()
    };
    (0..roads.network.link_count()).into_par_iter().map(home).collect()
}

/// `rows` gives each polygon's row.
fn numeric_columns(table: &Table, rows: &[Option<usize>]) -> Vec<Candidate> {
    let candidate = |column: &Column| {
        let decimal = table.decimal(column, Quantity::Any);
        let written = || rows.iter().map(|row| column.get((*row)?));
        let values: Vec<f32> = written()
            .map(|value| {
                value.and_then(|value| decimal.number(value)).map_or(f32::NAN, |number| number as f32)
            })
            .collect();
        (2 * values.iter().filter(|value| value.is_finite()).count() > written().flatten().count())
            .then(|| (column.header.clone(), values))
    };
    table.columns.iter().filter_map(candidate).collect()
}

/// One way to join a table to the polygons.
struct Pairing {
    /// The table's column.
    key: usize,
    /// The polygons' column.
    own: usize,
    is_code: bool,
    matched: usize,
    /// Each polygon's row of the table.
    rows: Vec<Option<usize>>,
}

/// `None` if a value repeats, so that the column is no key.
fn rows_by_value(column: &Column, rows: usize) -> Option<HashMap<Cow<'_, str>, usize>> {
    let mut by_value = HashMap::new();
    for row in 0..rows {
        if let Some(value) = column.code(row)
            && by_value.insert(value, row).is_some()
        {
            return None;
        }
    }
    Some(by_value)
}

/// By the pair of columns in which the most polygons find their row.
fn joined(path: &Path, polygons: &Table, notes: &mut Vec<String>) -> Result<Vec<Candidate>> {
    let bundle = Bundle::open(path)?;
    ensure!(bundle.files.len() == 1, "it holds several tables; unpack it and name one");
    let mut table = Table::read(&bundle.files[0], &Query::of(GeometryKind::Points))?;
    let keys = table
        .columns
        .iter()
        .enumerate()
        .filter_map(|(key, column)| Some((key, rows_by_value(column, table.rows)?)));
    let mut pairings = Vec::new();
    for (key, index) in keys.take(MOST_KEYS) {
        for (own, codes) in polygons.columns.iter().enumerate() {
            let rows: Vec<Option<usize>> =
                (0..polygons.rows).map(|row| index.get(&codes.code(row)?).copied()).collect();
            let matched = rows.iter().flatten().collect::<HashSet<_>>().len();
            let is_code = codes.code(0).is_some_and(|value| value.parse::<f64>().is_err())
                || normalise_header(&codes.header) == normalise_header(&table.columns[key].header);
            if 2 * matched > polygons.rows {
                pairings.push(Pairing { key, own, is_code, matched, rows });
            }
        }
    }
    // A rank matches any column of small whole numbers, so a code or a like name counts for more.
    let best = pairings.into_iter().max_by_key(|one| (one.is_code, one.matched, std::cmp::Reverse(one.key)));
    let Pairing { key, own, matched, rows, .. } =
        best.context("none of its columns holds the polygons' codes, each once")?;
    notes.push(format!(
        "{matched} of {} areas joined, by {} and {}",
        polygons.rows, polygons.columns[own].header, table.columns[key].header
    ));
    table.columns.remove(key);
    Ok(numeric_columns(&table, &rows))
}

/// From each table its scores and densities, or else all its numbers. From the polygons, beside a
/// table, only a density.
fn usual(mut tables: Vec<Vec<Candidate>>, notes: &mut Vec<String>) -> Vec<Candidate> {
    let has = |header: &str, words: &[&str]| words.iter().any(|word| normalise_header(header).contains(word));
    let has_tables = tables.len() > 1;
    for (index, table) in tables.iter_mut().enumerate() {
        let is_preferred =
            |header: &str| has(header, &DENSITY) || has(header, &["score"]) && !has(header, &["subdomain"]);
        if index == 0 && has_tables || table.iter().any(|(header, _)| is_preferred(header)) {
            table.retain(|(header, _)| is_preferred(header));
        }
        table.retain(|(header, _)| !["fid", "id", "objectid"].contains(&normalise_header(header).as_str()));
        for (header, _) in
            table.extract_if(.., |(header, _)| has(header, &HOLDS_CRASHES) || counts_crashes(header))
        {
            notes.push(format!("`{header}` was left out, since it is partly made of crashes"));
        }
    }
    tables.rotate_left(1);
    tables.concat()
}

fn counts_crashes(header: &str) -> bool {
    let words = Words::of(header);
    let is_crash = |name: &str| {
        ["crash", "accident", "collision", "casualt", "ksi"].iter().any(|stem| name.starts_with(stem))
    };
    words.0.iter().any(|term| is_crash(&term.text))
        || words.counted().is_some_and(|field| field <= Field::Injured)
}

fn named(candidates: &[Candidate], names: &[String]) -> Result<Vec<Candidate>> {
    let find = |name: &String| {
        candidates.iter().find(|(header, _)| normalise_header(header) == normalise_header(name)).cloned()
    };
    names
        .iter()
        .map(|name| {
            find(name).ok_or_else(|| {
                unknown("numeric column", name, candidates.iter().map(|(header, _)| header.as_str()))
            })
        })
        .collect()
}
