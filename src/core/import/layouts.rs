//! The fields that a table may have, and the publishers' layouts, from `layouts.toml`.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::core::dataset::{RoadUser, Severity};
use crate::core::names::unknown;
use crate::core::reading::{DateOrder, best_match, normalise_header, whole};

/// What a column of an input table holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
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
    /// As WKT.
    Point,
    From,
    To,
    Link,
    Count,
    Severity,
    Fatal,
    Serious,
    Slight,
    Pedestrians,
    PedestriansKilled,
    Cyclists,
    CyclistsKilled,
    CasualtySeverity,
    CasualtyType,
    MotorVehicles,
    PedalCycles,
    Direction,
    Method,
}

impl Field {
    pub fn name(self) -> String {
        serde_json::to_value(self).ok().and_then(|name| name.as_str().map(str::to_owned)).unwrap_or_default()
    }
}

/// How one publisher names and codes its columns.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Layout {
    pub name: String,
    marks: String,
    pub date_order: Option<DateOrder>,
    /// The coordinate system of `x` and `y`.
    pub grid: Option<String>,
    pub prefers_grid: bool,
    pub whole_degrees_unit: Option<f64>,
    /// Whether an id alone proves that two rows are one crash.
    pub ids_are_national: bool,
    severity: BTreeMap<String, Severity>,
    road_user: BTreeMap<String, RoadUser>,
    columns: BTreeMap<Field, String>,
}

static LAYOUTS: LazyLock<Vec<Layout>> = LazyLock::new(|| {
    let mut file: BTreeMap<String, Vec<Layout>> =
        toml::from_str(include_str!("../../../layouts.toml")).expect("the layouts are valid");
    file.remove("layout").unwrap_or_default()
});

fn usual() -> &'static Layout {
    &LAYOUTS[LAYOUTS.len() - 1]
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
        let fields: BTreeMap<String, Field> =
            usual().columns.keys().map(|&field| (field.name(), field)).collect();
        let field =
            fields.get(name).ok_or_else(|| unknown("field", name, fields.keys().map(String::as_str)))?;
        Ok(Self { field: *field, header: header.to_owned() })
    }
}

impl Layout {
    /// The layout of these headers, and the position of each field that they have.
    pub fn recognise(headers: &[String], choices: &[ColumnChoice]) -> (&'static Self, Vec<(Field, usize)>) {
        let headers: Vec<String> = headers.iter().map(|header| normalise_header(header)).collect();
        let layout = LAYOUTS
            .iter()
            .find(|layout| !layout.marks.is_empty() && best_match(&headers, &layout.marks).is_some())
            .unwrap_or(usual());
        let mut fields: BTreeMap<Field, usize> = choices
            .iter()
            .filter_map(|one| Some((one.field, best_match(&headers, &normalise_header(&one.header))?)))
            .collect();
        for (&field, names) in layout
            .columns
            .iter()
            .chain(usual().columns.iter().filter(|(field, _)| !layout.columns.contains_key(field)))
        {
            let free = best_match(&headers, names).filter(|at| fields.values().all(|taken| taken != at));
            if let Some(at) = free {
                fields.entry(field).or_insert(at);
            }
        }
        (layout, fields.into_iter().collect())
    }

    pub fn is_usual(&self) -> bool {
        self.marks.is_empty()
    }

    pub fn severity(&self, text: &str) -> Option<Severity> {
        let code = code(text);
        let word = || {
            usual().severity.iter().find(|(word, _)| code.starts_with(*word)).map(|(_, severity)| severity)
        };
        self.severity.get(&code).or_else(word).copied()
    }

    pub fn road_user(&self, text: &str) -> Option<RoadUser> {
        [self, usual()].iter().find_map(|layout| layout.road_user.get(&code(text)).copied())
    }
}

/// `3.0` is `3`, and `-1` is not `1`.
fn code(text: &str) -> String {
    whole(text).map_or_else(
        || if text.starts_with('-') { String::new() } else { normalise_header(text) },
        |number| number.to_string(),
    )
}
