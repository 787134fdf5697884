//! How each file of an import is read. The same value is the user's word going in, and the account
//! coming out: whatever it leaves out is decided, and filled in.

mod field;
mod settings;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

pub use self::field::{ColumnChoice, Field, Meaning, Role};
pub use self::settings::Setting;
use super::FileView;
use crate::core::reading::{Decimal, Syntax, read_text};

/// The readings of an import's files.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Layout {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub crashes: Vec<Reading>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub casualties: Vec<Reading>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub roads: Vec<Reading>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub traffic: Vec<Reading>,
}

/// How one file is read. `docs/layouts.md` describes each setting.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Reading {
    pub file: Option<String>,
    pub publisher: Option<String>,
    pub encoding: Option<String>,
    pub separator: Option<char>,
    pub header_row: Option<usize>,
    pub sheet: Option<String>,
    pub layer: Option<String>,
    pub row: Option<RowKind>,
    pub date_formats: Option<Vec<String>>,
    pub time_zone: Option<String>,
    pub place: Option<Place>,
    pub crs: Option<String>,
    /// What degrees are multiplied by.
    pub degree_unit: Option<f64>,
    /// As longitude and latitude. A row at one of these has no known place.
    pub default_points: Option<Vec<[f64; 2]>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub columns: BTreeMap<Field, Headers>,
    /// By header.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub decimal: BTreeMap<String, Decimal>,
    /// By header, and then by value.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub values: BTreeMap<String, BTreeMap<String, Meaning>>,
}

/// What one row of a table of crashes stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RowKind {
    Crash,
    /// Or a vehicle.
    #[serde(alias = "vehicle")]
    Person,
    /// A number of crashes.
    Count,
}

/// Which columns give a row's place first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    /// A map layer's own.
    Geometry,
    /// `longitude` and `latitude`.
    Degrees,
    /// `x` and `y`.
    Grid,
    Point,
    /// `link`, or `from` and `to`.
    Link,
}

/// The columns that hold a field. It is written as one header, as a list, or as `""` for none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "OneOrMany", into = "OneOrMany")]
pub struct Headers(pub Vec<String>);

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "a header, or a list of headers")]
enum OneOrMany {
    One(String),
    Many(Vec<String>),
}

impl From<OneOrMany> for Headers {
    fn from(written: OneOrMany) -> Self {
        match written {
            OneOrMany::One(header) if header.is_empty() => Self::default(),
            OneOrMany::One(header) => Self(vec![header]),
            OneOrMany::Many(headers) => Self(headers),
        }
    }
}

impl From<Headers> for OneOrMany {
    fn from(Headers(headers): Headers) -> Self {
        if headers.len() > 1 { Self::Many(headers) } else { Self::One(headers.concat()) }
    }
}

impl Reading {
    pub(super) fn syntax(&self) -> Syntax {
        let Self { encoding, separator, header_row, sheet, layer, .. } = self.clone();
        Syntax { encoding, separator, header_row, sheet, layer }
    }

    pub(super) fn set_syntax(&mut self, syntax: Syntax) {
        Syntax {
            encoding: self.encoding,
            separator: self.separator,
            header_row: self.header_row,
            sheet: self.sheet,
            layer: self.layer,
        } = syntax;
    }
}

impl Layout {
    pub fn read(path: &Path) -> Result<Self> {
        let read = || anyhow::Ok(toml::from_str::<Self>(&read_text(path)?)?);
        read().with_context(|| format!("cannot read a layout from {}", path.display()))
    }

    pub fn of_files(files: &[FileView]) -> Self {
        let mut layout = Self::default();
        for file in files {
            layout.of_mut(file.role).push(file.reading.clone());
        }
        layout
    }

    pub fn to_toml(&self) -> Result<String> {
        Ok(toml::to_string(self)?)
    }

    pub fn of(&self, role: Role) -> &[Reading] {
        match role {
            Role::Crashes => &self.crashes,
            Role::Casualties => &self.casualties,
            Role::Roads => &self.roads,
            Role::Traffic => &self.traffic,
        }
    }

    pub fn of_mut(&mut self, role: Role) -> &mut Vec<Reading> {
        match role {
            Role::Crashes => &mut self.crashes,
            Role::Casualties => &mut self.casualties,
            Role::Roads => &mut self.roads,
            Role::Traffic => &mut self.traffic,
        }
    }

    /// What it says of each of these files. An entry that names none of them applies to those that have
    /// no entry of their own, so that one year's layout reads the next year's file.
    pub(super) fn for_files(&self, role: Role, files: &[String]) -> Result<Vec<Reading>> {
        let entries = self.of(role);
        let names_a_file = |entry: &&Reading| entry.file.as_ref().is_some_and(|name| files.contains(name));
        let spare: Vec<&Reading> = entries.iter().filter(|entry| !names_a_file(entry)).collect();
        let mut readings = Vec::new();
        let mut is_spare_used = spare.is_empty();
        for (index, file) in files.iter().enumerate() {
            // Files in different folders may share a name, and take their entries in order.
            let namesakes = files[..index].iter().filter(|earlier| *earlier == file).count();
            let own =
                entries.iter().filter(|entry| entry.file.as_ref() == Some(file)).take(namesakes + 1).last();
            is_spare_used |= own.is_none();
            readings.push(own.or(spare.first().copied()).cloned().unwrap_or_default());
        }
        ensure!(
            is_spare_used && spare.len() <= 1,
            "the layout's [[{}]] entry for `{}` is for none of the files that were given",
            role.name(),
            spare.last().and_then(|entry| entry.file.as_deref()).unwrap_or_default()
        );
        Ok(readings)
    }
}
