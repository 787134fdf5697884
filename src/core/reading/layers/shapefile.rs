//! ESRI Shapefile, streamed a record at a time.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use geo::{Intersects, Rect};
use shapefile::ShapeReader;
use shapefile::dbase::encoding::{DynEncoding, UnicodeLossy};
use shapefile::dbase::{FieldValue, ReaderBuilder};

use super::super::read_text;
use super::Collector;

fn companion(path: &Path, extension: &str) -> Option<PathBuf> {
    [extension.to_owned(), extension.to_uppercase()]
        .into_iter()
        .map(|end| path.with_extension(end))
        .find(|path| path.exists())
}

pub fn read(path: &Path, collector: &mut Collector) -> Result<()> {
    let text = |extension| companion(path, extension).map(|path| read_text(&path)).transpose();
    collector.set_crs(text("prj")?.as_deref())?;
    let mut shapes = ShapeReader::new(BufReader::new(File::open(path)?))?;
    let bounds = shapes.header().bbox;
    let extent = Rect::new((bounds.min.x, bounds.min.y), (bounds.max.x, bounds.max.y));
    if collector.layer.crs.is_some()
        && collector.area_bounds.is_some_and(|area_bounds| !area_bounds.intersects(&extent))
    {
        return Ok(());
    }
    let encoding =
        text("cpg")?.and_then(|name| DynEncoding::from_name(name.trim())).unwrap_or(UnicodeLossy.into());
    let mut table = ReaderBuilder::new()
        .with_encoding(encoding)
        .open(companion(path, "dbf").context("its .dbf file is missing")?)?;
    let names: Vec<String> = table.fields().iter().map(|field| field.name().to_owned()).collect();
    let wanted: Vec<(String, usize)> = names
        .into_iter()
        .filter_map(|name| collector.column(&name).map(|position| (name, position)))
        .collect();
    let mut records = table.iter_records();
    for shape in shapes.iter_shapes() {
        let shape = shape?;
        let record = records.next().context("its .dbf file has fewer rows than it has shapes")??;
        for (name, position) in if collector.add(shape.try_into().ok())? { &wanted[..] } else { &[] } {
            collector.set(*position, &record.get(name).and_then(as_text).unwrap_or_default());
        }
    }
    Ok(())
}

fn as_text(value: &FieldValue) -> Option<String> {
    let day = |date: shapefile::dbase::Date| format!("{}-{}-{}", date.year(), date.month(), date.day());
    match value {
        FieldValue::Character(text) => text.clone(),
        FieldValue::Memo(text) => Some(text.clone()),
        FieldValue::Numeric(number) => number.map(|number| number.to_string()),
        FieldValue::Float(number) => number.map(|number| number.to_string()),
        FieldValue::Integer(number) => Some(number.to_string()),
        FieldValue::Double(number) | FieldValue::Currency(number) => Some(number.to_string()),
        FieldValue::Logical(flag) => flag.map(|flag| flag.to_string()),
        FieldValue::Date(date) => date.map(day),
        FieldValue::DateTime(time) => Some(day(time.date())),
    }
}
