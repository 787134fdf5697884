//! What a column can hold, and what a value can mean.

use std::str::FromStr;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::core::names::unknown;

/// What a column of a user's file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Field {
    Id,
    Date,
    Year,
    Month,
    Day,
    /// Of day. It tells apart crashes that have no id.
    Time,
    Longitude,
    Latitude,
    X,
    Y,
    /// As WKT, or as `latitude, longitude`.
    Point,
    /// It shows which points are a geocoder's default.
    Street,
    From,
    To,
    Link,
    Count,
    /// The crash's worst injury.
    Severity,
    /// This and the next five are counts of people, or flags.
    Fatal,
    Serious,
    Slight,
    /// Of any grade.
    Injured,
    Pedestrians,
    Cyclists,
    /// Words or codes for who was in the crash.
    Involved,
    /// This and the next are one person's.
    CasualtySeverity,
    CasualtyType,

    MotorVehicles,
    PedalCycles,
    Direction,
    Method,

    Class,
    Name,
    Number,
    Speed,
    Oneway,
    Junction,
    Bridge,
    Fictitious,
    Access,
    /// Road, rail or water.
    Kind,
}

use Field::*;

/// What a file is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Crashes,
    Casualties,
    Roads,
    Traffic,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Crashes => "crashes",
            Self::Casualties => "casualties",
            Self::Roads => "roads",
            Self::Traffic => "traffic",
        }
    }

    pub fn fields(self) -> &'static [Field] {
        match self {
            Self::Crashes => &[
                Id,
                Date,
                Year,
                Month,
                Day,
                Time,
                Longitude,
                Latitude,
                X,
                Y,
                Point,
                Street,
                From,
                To,
                Link,
                Count,
                Severity,
                Fatal,
                Serious,
                Slight,
                Injured,
                Pedestrians,
                Cyclists,
                Involved,
                CasualtySeverity,
                CasualtyType,
            ],
            Self::Casualties => &[Id, CasualtySeverity, CasualtyType],
            Self::Roads => &[
                Id, From, To, Point, Class, Name, Number, Speed, Oneway, Junction, Bridge, Fictitious,
                Access, Kind,
            ],
            Self::Traffic => {
                &[Id, Year, Longitude, Latitude, X, Y, Point, MotorVehicles, PedalCycles, Direction, Method]
            }
        }
    }
}

impl Field {
    pub const PLACES: [Self; 5] = [Longitude, Latitude, X, Y, Point];

    pub fn name(self) -> String {
        serde_json::to_value(self).ok().and_then(|name| name.as_str().map(str::to_owned)).unwrap_or_default()
    }

    /// Whether several columns may hold it together.
    pub fn takes_several(self) -> bool {
        (Severity..=CasualtyType).contains(&self)
    }
}

/// What one value of a column of injuries or road users means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Meaning {
    Fatal,
    Serious,
    Slight,
    /// With no grade.
    Injured,
    #[serde(rename = "none")]
    Unhurt,
    /// The publisher says that it does not know.
    Unknown,
    Pedestrian,
    Cyclist,
    /// A pedestrian and a cyclist.
    Both,
    /// Neither.
    Other,
    Yes,
    No,
    #[serde(rename = "?")]
    NotUnderstood,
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
        let fields = Role::Crashes.fields();
        let names: Vec<String> = fields.iter().map(|field| field.name()).collect();
        let position = names.iter().position(|known| known == name);
        let position = position.ok_or_else(|| unknown("field", name, names.iter().map(String::as_str)))?;
        Ok(Self { field: fields[position], header: header.to_owned() })
    }
}
