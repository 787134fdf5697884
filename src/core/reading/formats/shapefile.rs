//! ESRI Shapefile, a record at a time.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result};
use chrono::NaiveDate;
use encoding_rs::Encoding;
use geo::{Intersects, Rect};
use shapefile::ShapeReader;
use shapefile::dbase::encoding::EncodingRs;
use shapefile::dbase::{self, CodePageMark, FieldIndex, FieldValue};

use super::super::collector::Collector;
use super::super::file::{companion, encoding_of};
use super::super::{Value, read_text};

const BYTES_TO_DETECT_BY: u64 = 1 << 24;

pub fn read(path: &Path, collector: &mut Collector) -> Result<()> {
    let text = |extension| companion(path, extension).map(|path| read_text(&path)).transpose();
    collector.set_crs(text("prj")?.as_deref())?;
    let mut shapes = ShapeReader::new(BufReader::new(File::open(path)?))?;
    let bounds = shapes.header().bbox;
    let extent = Rect::new((bounds.min.x, bounds.min.y), (bounds.max.x, bounds.max.y));
    if collector.table.crs.is_some() && collector.area_bounds.is_some_and(|area| !area.intersects(&extent)) {
        return Ok(());
    }
    let table_path = companion(path, "dbf").context("its .dbf file is missing")?;
    let encoding = encoding(&table_path, collector.query.syntax.encoding.as_deref(), text("cpg")?)?;
    collector.table.syntax.encoding = Some(encoding.name().to_owned());
    let mut table =
        dbase::File::open_with_encoding(BufReader::new(File::open(table_path)?), EncodingRs::from(encoding))?;
    let width = table.fields().len();
    for field in table.fields() {
        collector.add_column(field.name())?;
    }
    for (row, shape) in shapes.iter_shapes().enumerate() {
        let mut record = table.record(row).context("its .dbf file has fewer rows than it has shapes")?;
        if record.is_deleted()? || !collector.add_feature(shape?.try_into().ok())? {
            continue;
        }
        for position in 0..width {
            // A field that overflowed is filled with asterisks, and is missing.
            if collector.wants(position)
                && let Ok(field) = record.read_field(FieldIndex(position))
                && let Some(value) = value(&field)
            {
                collector.set(position, value);
            }
        }
    }
    Ok(())
}

/// By the user's word, the `.cpg` file, the table's language byte, or its text.
fn encoding(table_path: &Path, stated: Option<&str>, cpg: Option<String>) -> Result<&'static Encoding> {
    let mut start = Vec::new();
    File::open(table_path)?.take(BYTES_TO_DETECT_BY).read_to_end(&mut start)?;
    // Writers put 1252 there whatever they write.
    let mark =
        start.get(29).map(|&byte| CodePageMark::from(byte)).filter(|mark| *mark != CodePageMark::CP1252);
    let declared = cpg.or(mark.map(|mark| format!("{mark:?}"))).and_then(|name| {
        let page = name.trim().trim_start_matches(|c: char| !c.is_ascii_digit()).parse().ok();
        Encoding::for_label(name.as_bytes()).or(page.and_then(codepage::to_encoding))
    });
    let header_length =
        start.get(8..10).map_or(0, |bytes| usize::from(u16::from_le_bytes([bytes[0], bytes[1]])));
    encoding_of(start.get(header_length..).unwrap_or_default(), stated.or(declared.map(Encoding::name)))
}

fn value(field: &FieldValue) -> Option<Value<'_>> {
    let day = |date: dbase::Date| {
        NaiveDate::from_ymd_opt(date.year() as i32, date.month(), date.day())
            .map(|date| Value::Time(date.into()))
    };
    match field {
        FieldValue::Character(text) => text.as_deref().map(Value::Text),
        FieldValue::Memo(text) => Some(Value::Text(text)),
        FieldValue::Numeric(number) => number.map(Value::Number),
        FieldValue::Float(number) => number.map(|number| Value::Number(number.into())),
        FieldValue::Integer(number) => Some(Value::Integer((*number).into())),
        FieldValue::Double(number) | FieldValue::Currency(number) => Some(Value::Number(*number)),
        FieldValue::Logical(flag) => flag.map(|flag| Value::Integer(flag.into())),
        FieldValue::Date(date) => date.and_then(day),
        FieldValue::DateTime(time) => day(time.date()),
    }
}
