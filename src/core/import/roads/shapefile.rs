//! ESRI Shapefile.

use anyhow::Result;
use shapefile::dbase::FieldValue;

use super::attributes::Schema;
use super::{Layer, Options};
use crate::core::reading::read_text;

pub fn read(options: &Options) -> Result<Layer> {
    let rows = shapefile::read(&options.roads)?;
    let first_record = rows.first().map(|(_, record)| record.clone());
    let mut columns: Vec<String> = first_record.into_iter().flatten().map(|(name, _)| name).collect();
    columns.sort();
    let schema = Schema::new(&columns);
    let features = rows.into_iter().map(|(shape, record)| {
        let attributes = schema.read(|column| match record.get(&columns[column])? {
            FieldValue::Character(text) => text.clone(),
            FieldValue::Numeric(number) => number.map(|number| number.to_string()),
            FieldValue::Integer(number) => Some(number.to_string()),
            FieldValue::Double(number) => Some(number.to_string()),
            _ => None,
        });
        (shape.try_into().ok(), attributes)
    });
    let projection = options.roads.with_extension("prj");
    let crs = projection.exists().then(|| read_text(&projection)).transpose()?;
    Ok(Layer { crs, features: features.collect() })
}
