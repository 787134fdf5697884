//! Parquet, a column at a time, so that a column of any type can be read as text.

use std::fmt::{self, Write};
use std::fs::File;
use std::io::Cursor;
use std::os::unix::fs::FileExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use chrono_tz::Tz;
use geozero::ToWkt;
use polars_arrow::array::{Array, BinaryViewArray, PrimitiveArray, Utf8ViewArray, get_display};
use polars_arrow::datatypes::ArrowDataType;
use polars_arrow::temporal_conversions::timestamp_to_datetime;
use polars_parquet::read::{
    BasicDecompressor, PageReader, column_iter_to_arrays, infer_schema, read_metadata,
};

use super::columns::{Columns, Wanted};
use super::layers::wkb_shape;

const MOST_ROWS: usize = 50_000_000;

pub(super) fn read(path: &Path, wanted: &Wanted) -> Result<Columns> {
    let mut file = File::open(path)?;
    let metadata = read_metadata(&mut file).context("it is not a Parquet file")?;
    ensure!(metadata.num_rows <= MOST_ROWS, "it has more than the limit of {MOST_ROWS} rows");
    let schema = infer_schema(&metadata)?;
    let size = file.metadata()?.len();
    let mut columns = Columns::named(schema.iter_names().map(ToString::to_string).collect());
    columns.rows = metadata.num_rows;
    let positions = (wanted.columns)(&columns.headers);
    for (position, field) in schema.iter_values().enumerate().filter(|(at, _)| positions.contains(at)) {
        let mut row = 0;
        let mut text = String::new();
        let mut field = field.clone();
        // Categories and GeoArrow's shapes are read as the values that they wrap.
        field.dtype = match field.dtype {
            ArrowDataType::Dictionary(_, values, _) => *values,
            ArrowDataType::Extension(extension) => extension.inner,
            plain => plain,
        };
        if field.dtype.is_nested() {
            continue;
        }
        for chunk in
            metadata.row_groups.iter().filter_map(|group| group.columns_under_root_iter(&field.name)?.next())
        {
            ensure!(chunk.byte_range().end <= size, "it is cut short");
            let mut bytes = vec![0; (chunk.byte_range().end - chunk.byte_range().start) as usize];
            file.read_exact_at(&mut bytes, chunk.byte_range().start)?;
            let pages = BasicDecompressor::new(
                PageReader::new(Cursor::new(bytes.into()), chunk, Vec::new(), usize::MAX),
                Vec::new(),
            );
            let types = vec![&chunk.descriptor().descriptor.primitive_type];
            for array in column_iter_to_arrays(vec![pages], types, field.clone(), None)?.0 {
                let write = writer(&*array);
                for index in 0..array.len() {
                    text.clear();
                    if array.is_valid(index) {
                        write(&mut text, index)?;
                    }
                    columns.values[position].set(row, &text);
                    row += 1;
                }
            }
        }
    }
    Ok(columns)
}

type Writer<'a> = Box<dyn Fn(&mut String, usize) -> fmt::Result + 'a>;

/// Arrow's own display shows text and geometry as bytes, and a time in a named zone as a number.
fn writer(array: &dyn Array) -> Writer<'_> {
    let any = array.as_any();
    if let Some(texts) = any.downcast_ref::<Utf8ViewArray>() {
        Box::new(|text, index| text.write_str(texts.value(index)))
    } else if let Some(shapes) = any.downcast_ref::<BinaryViewArray>() {
        Box::new(|text, index| {
            let wkt = wkb_shape(shapes.value(index)).and_then(|shape| shape.to_wkt().ok());
            text.write_str(&wkt.unwrap_or_default())
        })
    } else if let ArrowDataType::Timestamp(unit, Some(zone)) = array.dtype()
        && let Some(zone) = zone.parse::<Tz>().ok().filter(|zone| !zone.name().ends_with("UTC"))
        && let Some(times) = any.downcast_ref::<PrimitiveArray<i64>>()
    {
        Box::new(move |text, index| {
            write!(text, "{}", timestamp_to_datetime(times.value(index), *unit, &zone).naive_local())
        })
    } else {
        get_display(array, "")
    }
}
