//! What is known of other people's files, from `layouts.toml`.

mod headers;
mod words;

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use serde::Deserialize;

pub use self::words::{Word, Words};
use super::layout::{Field, Meaning, Role};
use crate::core::reading::{DateOrder, best_match, normalise_header};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Known {
    publisher: Vec<Publisher>,
    names: BTreeMap<Role, BTreeMap<Field, String>>,
    classes: RoadClasses,
    words: HashMap<Word, String>,
}

static KNOWN: LazyLock<Known> = LazyLock::new(|| {
    toml::from_str(include_str!("../../../../layouts.toml")).expect("layouts.toml is valid")
});

/// How one publisher names and codes its columns.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Publisher {
    pub name: String,
    marks: Vec<String>,
    pub date_order: Option<DateOrder>,
    /// The coordinate system of `x` and `y`.
    pub grid: Option<String>,
    /// What degrees are multiplied by where they have no decimal mark.
    pub degree_unit: Option<f64>,
    /// Whether an id alone proves that two rows are one crash.
    pub ids_are_national: bool,
    pub columns: BTreeMap<Field, String>,
    values: BTreeMap<String, BTreeMap<String, Meaning>>,
}

impl Publisher {
    pub fn all() -> &'static [Self] {
        &KNOWN.publisher
    }

    pub fn of(plain_headers: &[String]) -> Option<&'static Self> {
        let has_all = |names: &String| names.split(' ').all(|name| best_match(plain_headers, name).is_some());
        Self::all().iter().find(|publisher| publisher.marks.iter().any(has_all))
    }

    /// The meanings of its codes in a column, if that is its own column for the field.
    pub fn codes(&self, field: Field, header: &str) -> Option<&BTreeMap<String, Meaning>> {
        let header = [normalise_header(header)];
        best_match(&header, self.columns.get(&field)?)?;
        let of_column = self.values.iter().find(|(name, _)| best_match(&header, name).is_some());
        of_column.map(|(_, codes)| codes).or(self.values.get(&field.name()))
    }
}

/// The space-separated names that the field usually has in such a file, best first.
pub fn usual_names(role: Role, field: Field) -> &'static str {
    let role = if role == Role::Casualties { Role::Crashes } else { role };
    KNOWN.names.get(&role).and_then(|names| names.get(&field)).map_or("", String::as_str)
}

/// Whether a cell is a name that such a file, or any publisher, gives a column.
pub fn is_listed(role: Role, cell: &str) -> bool {
    let cell = [normalise_header(cell)];
    let publishers = if role == Role::Roads { &[] } else { Publisher::all() };
    let usual = role.fields().iter().map(|&field| usual_names(role, field));
    let published = publishers.iter().flat_map(|publisher| publisher.columns.values()).map(String::as_str);
    usual.chain(published).any(|names| best_match(&cell, names).is_some())
}

#[derive(Deserialize)]
pub struct RoadClasses {
    drivable: String,
    not_roads: String,
}

impl RoadClasses {
    pub fn known() -> &'static Self {
        &KNOWN.classes
    }

    /// For a value of OpenStreetMap's `highway`.
    pub fn is_drivable(&self, class: &str) -> bool {
        self.drivable.split_whitespace().any(|known| known == class.trim_end_matches("_link"))
    }

    pub fn is_no_road(&self, class: &str) -> bool {
        best_match(&[normalise_header(class)], &self.not_roads).is_some()
    }
}
