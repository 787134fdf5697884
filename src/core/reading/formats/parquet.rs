//! Parquet and GeoParquet, a column at a time. The data frame reader would need a crate feature for each type.

use std::fs::File;
use std::io::Cursor;
use std::os::unix::fs::FileExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use chrono_tz::Tz;
use polars_arrow::array::{Array, BinaryViewArray, PrimitiveArray, Utf8ViewArray, get_display};
use polars_arrow::datatypes::{ArrowDataType, Field};
use polars_arrow::temporal_conversions::{date32_to_datetime_opt, timestamp_to_datetime};
use polars_arrow::types::NativeType;
use polars_parquet::read::{
    BasicDecompressor, FileMetadata, PageReader, column_iter_to_arrays, infer_schema, read_metadata,
};

use super::super::Value;
use super::super::collector::{Collector, FIRST_ROWS};
use super::wkb_shape;

pub fn read(path: &Path, collector: &mut Collector) -> Result<()> {
    let mut file = File::open(path)?;
    let metadata = read_metadata(&mut file).context("it is not a Parquet file")?;
    let fields: Vec<Field> = infer_schema(&metadata)?.iter_values().cloned().map(unwrapped).collect();
    let geometry = geometry_field(&metadata, &fields, collector)?;
    let mut is_kept = Vec::new();
    match geometry {
        Some(field) => for_each_array(&file, &metadata, field, |array| {
            let shapes: &BinaryViewArray =
                array.as_any().downcast_ref().context("its geometry is not WKB; convert it with ogr2ogr")?;
            for bytes in shapes {
                is_kept.push(collector.add_feature(wkb_shape(bytes.unwrap_or_default())?)?);
            }
            Ok(true)
        })?,
        None => (0..metadata.num_rows).try_for_each(|_| collector.add_row())?,
    }
    for field in fields.iter().filter(|field| Some(*field) != geometry && !field.dtype.is_nested()) {
        let position = collector.add_column(&field.name)?;
        let mut is_kept = is_kept.iter().copied();
        let mut row = 0;
        collector.table.columns[position].is_cut_short = false;
        for_each_array(&file, &metadata, field, |array| {
            let zone = zone_of(array);
            for index in (0..array.len()).filter(|_| is_kept.next() != Some(false)) {
                if array.is_valid(index) {
                    with_value(array, index, zone, |value| {
                        collector.table.columns[position].set(row, value)
                    })?;
                }
                row += 1;
                if row == FIRST_ROWS {
                    collector.judge(position);
                }
                if !collector.wants(position) {
                    return Ok(false);
                }
            }
            Ok(true)
        })?;
    }
    Ok(())
}

/// Categories and GeoArrow's shapes are read as the values that they wrap.
fn unwrapped(mut field: Field) -> Field {
    field.dtype = match field.dtype {
        ArrowDataType::Dictionary(_, values, _) => *values,
        ArrowDataType::Extension(extension) => extension.inner,
        plain => plain,
    };
    field
}

/// Also takes its coordinate system, which GeoParquet gives as PROJJSON. With no `crs`, it is degrees.
fn geometry_field<'a>(
    metadata: &FileMetadata,
    fields: &'a [Field],
    collector: &mut Collector,
) -> Result<Option<&'a Field>> {
    let entry = metadata.key_value_metadata.iter().flatten().find(|entry| entry.key == "geo");
    let Some(text) = entry.and_then(|entry| entry.value.as_deref()) else {
        return Ok(fields
            .iter()
            .find(|field| field.name == "geometry" && field.dtype == ArrowDataType::BinaryView));
    };
    let geo: serde_json::Value = serde_json::from_str(text).context("its GeoParquet metadata is damaged")?;
    let name = geo["primary_column"].as_str().unwrap_or("geometry");
    let crs = match geo["columns"][name].get("crs") {
        None => Some("EPSG:4326".to_owned()),
        Some(serde_json::Value::Null) => None,
        Some(serde_json::Value::String(wkt)) => Some(wkt.clone()),
        Some(projjson) => {
            let code = &projjson["id"]["code"];
            ensure!(
                !code.is_null() || collector.query.crs.is_some(),
                "its coordinate system has no EPSG code; give it with --roads-crs or --crashes-crs"
            );
            Some(format!("EPSG:{}", code.to_string().trim_matches('"')))
        }
    };
    collector.set_crs(crs.as_deref())?;
    Ok(fields.iter().find(|field| field.name == name))
}

/// `take` returns whether to go on.
fn for_each_array(
    file: &File,
    metadata: &FileMetadata,
    field: &Field,
    mut take: impl FnMut(&dyn Array) -> Result<bool>,
) -> Result<()> {
    for chunk in
        metadata.row_groups.iter().filter_map(|group| group.columns_under_root_iter(&field.name)?.next())
    {
        ensure!(chunk.byte_range().end <= file.metadata()?.len(), "it is cut short");
        let mut bytes = vec![0; (chunk.byte_range().end - chunk.byte_range().start) as usize];
        file.read_exact_at(&mut bytes, chunk.byte_range().start)?;
        let pages = PageReader::new(Cursor::new(bytes.into()), chunk, Vec::new(), usize::MAX);
        let types = vec![&chunk.descriptor().descriptor.primitive_type];
        for array in column_iter_to_arrays(
            vec![BasicDecompressor::new(pages, Vec::new())],
            types,
            field.clone(),
            None,
        )?
        .0
        {
            if !take(&*array)? {
                return Ok(());
            }
        }
    }
    Ok(())
}

/// A zone that places its times, as UTC does not.
fn zone_of(array: &dyn Array) -> Option<Tz> {
    let ArrowDataType::Timestamp(_, Some(zone)) = array.dtype() else { return None };
    zone.parse::<Tz>().ok().filter(|zone| !zone.name().ends_with("UTC"))
}

fn with_value(array: &dyn Array, index: usize, zone: Option<Tz>, take: impl FnOnce(Value)) -> Result<()> {
    fn native<T: NativeType>(array: &dyn Array, index: usize) -> Option<T> {
        array.as_any().downcast_ref::<PrimitiveArray<T>>().map(|numbers| numbers.value(index))
    }
    let mut shown = String::new();
    let value = match array.dtype() {
        ArrowDataType::Utf8View => {
            array.as_any().downcast_ref::<Utf8ViewArray>().map(|texts| Value::Text(texts.value(index)))
        }
        ArrowDataType::Int64 => native(array, index).map(Value::Integer),
        ArrowDataType::Int32 => native::<i32>(array, index).map(|number| Value::Integer(number.into())),
        ArrowDataType::UInt32 => native::<u32>(array, index).map(|number| Value::Integer(number.into())),
        ArrowDataType::Float64 => native(array, index).map(Value::Number),
        ArrowDataType::Float32 => native::<f32>(array, index).map(|number| Value::Number(number.into())),
        ArrowDataType::Date32 => native(array, index).and_then(date32_to_datetime_opt).map(Value::Time),
        ArrowDataType::Timestamp(unit, named_zone) => {
            native(array, index).map(|count| match (zone, named_zone) {
                (Some(zone), _) => Value::Time(timestamp_to_datetime(count, *unit, &zone).naive_local()),
                (None, Some(_)) => Value::Instant(timestamp_to_datetime(count, *unit, &Tz::UTC).naive_utc()),
                (None, None) => Value::Time(timestamp_to_datetime(count, *unit, &Tz::UTC).naive_utc()),
            })
        }
        ArrowDataType::BinaryView => None,
        // The rarer kinds of number, and flags.
        _ => {
            get_display(array, "")(&mut shown, index)?;
            Some(shown.parse().map_or(Value::Text(&shown), Value::Number))
        }
    };
    if let Some(value) = value {
        take(value);
    }
    Ok(())
}
