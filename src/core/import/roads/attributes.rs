//! The attributes of a road that are kept.

use std::borrow::Cow;

use super::super::layout::Field;
use super::super::source::Source;
use crate::core::dataset::{self, Covariate, ONE_WAY, SPEED_LIMIT};
use crate::core::reading::{Column, Decimal};

const KM_IN_MILE: f64 = 1.609_344;

/// Missing text is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Attributes {
    pub class: String,
    pub name: String,
    pub id: String,
    pub junctions: [String; 2],
    /// In km/h.
    speed: Option<u16>,
    is_one_way: Option<bool>,
    pub is_bridge: Option<bool>,
}

/// The columns that hold them.
pub struct AttributeColumns<'a> {
    class: Option<&'a Column>,
    name: Option<&'a Column>,
    number: Option<&'a Column>,
    id: Option<&'a Column>,
    junctions: [Option<&'a Column>; 2],
    speed: Option<&'a Column>,
    oneway: Option<&'a Column>,
    junction: Option<&'a Column>,
    bridge: Option<&'a Column>,
}

pub fn is_yes(text: &str) -> bool {
    !["", "no", "n", "none", "false", "f", "0"].iter().any(|no| text.eq_ignore_ascii_case(no))
}

/// OSMnx gives a merged way's values as a list, in no fixed order.
fn items(text: &str) -> Vec<&str> {
    match text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        Some(list) => list.split(',').map(|item| item.trim().trim_matches(['\'', '"'])).collect(),
        None => vec![text],
    }
}

/// Empty where the value is missing. Of a list, the least is taken.
pub fn text(column: Option<&Column>, row: usize) -> Cow<'_, str> {
    match column.and_then(|column| column.code(row)).filter(|text| text != "None") {
        Some(list) if list.starts_with('[') => {
            items(&list).into_iter().min().unwrap_or_default().to_owned().into()
        }
        other => other.unwrap_or_default(),
    }
}

impl<'a> AttributeColumns<'a> {
    pub fn of(source: &'a Source) -> Self {
        Self {
            class: source.column(Field::Class),
            name: source.column(Field::Name),
            number: source.column(Field::Number),
            id: source.column(Field::Id),
            junctions: [Field::From, Field::To].map(|field| source.column(field)),
            speed: source.column(Field::Speed),
            oneway: source.column(Field::Oneway),
            junction: source.column(Field::Junction),
            bridge: source.column(Field::Bridge),
        }
    }

    pub fn read(&self, row: usize) -> Attributes {
        let class = text(self.class, row).to_lowercase();
        let name = Some(text(self.name, row)).filter(|name| !name.is_empty());
        let is_one_way = match &*text(self.oneway, row) {
            "" => class == "motorway" || text(self.junction, row) == "roundabout",
            // Geofabrik's shapefiles have F and T for the two directions, and B for both.
            "F" => true,
            "B" | "reversible" | "alternating" => false,
            other => is_yes(other),
        };
        let speeds = self.speed.and_then(|column| column.text(row));
        Attributes {
            class,
            name: name.unwrap_or_else(|| text(self.number, row)).into_owned(),
            id: text(self.id, row).into_owned(),
            junctions: self.junctions.map(|column| text(column, row).into_owned()),
            speed: speeds.and_then(|speeds| items(&speeds).into_iter().filter_map(speed_limit).min()),
            is_one_way: self.oneway.map(|_| is_one_way),
            is_bridge: self.bridge.map(|_| is_yes(&text(self.bridge, row))),
        }
    }
}

/// Those that some link has a value for.
pub fn covariates(links: &[Attributes]) -> impl Iterator<Item = Covariate> {
    let covariate = |name: &str, value: fn(&Attributes) -> Option<f32>| {
        let values = || links.iter().map(|link| value(link).unwrap_or(f32::NAN)).collect();
        links
            .iter()
            .any(|link| value(link).is_some())
            .then(|| Covariate::snapshot(name, dataset::Source::Road, values()))
    };
    [
        covariate(SPEED_LIMIT, |link| link.speed.map(f32::from)),
        covariate(ONE_WAY, |link| link.is_one_way.map(f32::from)),
        covariate("bridge", |link| link.is_bridge.map(f32::from)),
    ]
    .into_iter()
    .flatten()
}

/// A word such as `none` or `IT:urban` is missing, and so is 0.
fn speed_limit(text: &str) -> Option<u16> {
    let text = text.split(['|', ';']).next()?.trim().to_lowercase();
    let speed = match text.strip_suffix("mph") {
        Some(miles) => Decimal::Either.parse(miles.trim())? * KM_IN_MILE,
        None => Decimal::Either.parse(text.trim_end_matches("km/h").trim())?,
    };
    (1.0..=300.0).contains(&speed).then_some(speed.round() as u16)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn speeds_are_in_kilometres_or_missing() {
        assert_eq!(
            ["50", "30 mph", "20mph", "70|50", "50.0"].map(speed_limit),
            [50, 48, 32, 70, 50].map(Some)
        );
        assert_eq!(["none", "signals", "IT:urban", "0", "-1", ""].map(speed_limit), [None; 6]);
    }
}
