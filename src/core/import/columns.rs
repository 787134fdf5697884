//! The columns that crash and casualty tables may have, and their usual names.

use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, Result, bail};

use crate::core::reading::{self, best_match, plain};

pub type Table = reading::Table<Field>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Field {
    Id,
    Date,
    Year,
    Month,
    Day,
    Longitude,
    Latitude,
    X,
    Y,
    Severity,
    Fatal,
    Serious,
    Slight,
    Pedestrians,
    Cyclists,
    CasualtySeverity,
    CasualtyType,
}

/// Each field's names, best first. The first is also its name in `--column`.
const NAMES: &[(Field, &str)] = &[
    (
        Field::Id,
        "id collision_index accident_index crash_id collision_id accident_id crash_record_id report_number case_number",
    ),
    (
        Field::Date,
        "date crash_date accident_date collision_date crash_date_time date_time date_and_time crash_timestamp timestamp date_of_crash date_of_accident incident_date event_date datum fecha data",
    ),
    (Field::Year, "year crash_year accident_year collision_year"),
    (Field::Month, "month crash_month accident_month collision_month"),
    (Field::Day, "day day_of_month crash_day accident_day collision_day"),
    (Field::Longitude, "longitude lon lng long longitud crash_longitude dec_long"),
    (Field::Latitude, "latitude lat latitud crash_latitude dec_lat"),
    (Field::X, "x location_easting_osgr easting x_coord x_coordinate point_x"),
    (Field::Y, "y location_northing_osgr northing y_coord y_coordinate point_y"),
    (
        Field::Severity,
        "severity collision_severity accident_severity legacy_collision_severity crash_severity",
    ),
    (Field::Fatal, "fatal killed fatalities deaths fatal_casualties"),
    (Field::Serious, "serious seriously_injured serious_injuries serious_casualties"),
    (Field::Slight, "slight slightly_injured slight_injuries minor_injuries slight_casualties"),
    (Field::Pedestrians, "pedestrians ped_casualties pedestrian_casualties"),
    (Field::Cyclists, "cyclists cycle_casualties cyclist_casualties"),
    (Field::CasualtySeverity, "casualty_severity"),
    (Field::CasualtyType, "casualty_type"),
];

impl Field {
    pub fn name(self) -> &'static str {
        let names = NAMES.iter().find(|(field, _)| *field == self).map_or("", |(_, names)| names);
        names.split(' ').next().unwrap_or_default()
    }
}

/// A user's word on which header holds a field, written `FIELD=HEADER`.
#[derive(Clone, Debug)]
pub struct ColumnChoice {
    pub field: Field,
    pub header: String,
}

impl FromStr for ColumnChoice {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, header) = text.split_once('=').context("write it as FIELD=HEADER")?;
        let fields =
            || NAMES.iter().map(|(field, _)| *field).filter(|field| *field < Field::CasualtySeverity);
        let field = fields().find(|field| field.name() == name).with_context(|| {
            format!("`{name}` is not one of {}", fields().map(Field::name).collect::<Vec<_>>().join(", "))
        })?;
        Ok(Self { field, header: header.to_owned() })
    }
}

pub fn read_table(path: &Path, choices: &[ColumnChoice]) -> Result<Table> {
    let table = Table::read(path, |headers| recognise(headers, choices))?;
    if let Some(choice) = choices.iter().find(|choice| !table.has(&[choice.field])) {
        bail!("it has no column `{}`; its columns are {}", choice.header, table.headers.join(", "));
    }
    Ok(table)
}

/// The position of each field that the headers have.
fn recognise(headers: &[String], choices: &[ColumnChoice]) -> Vec<(Field, usize)> {
    let headers: Vec<String> = headers.iter().map(|header| plain(header)).collect();
    let chosen = |choice: &ColumnChoice| best_match(&headers, &plain(&choice.header));
    let locate = |&(field, names): &(Field, &str)| {
        let position = match choices.iter().find(|choice| choice.field == field) {
            Some(choice) => chosen(choice),
            None => best_match(&headers, names)
                .filter(|&at| !choices.iter().any(|choice| chosen(choice) == Some(at))),
        };
        Some((field, position?))
    };
    NAMES.iter().filter_map(locate).collect()
}
