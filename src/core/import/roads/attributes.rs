//! The attributes of a road that are kept, and their usual names.

use crate::core::dataset::{Covariate, SPEED_LIMIT, Source};
use crate::core::reading::{Columns, best_match, normalise_header, number};

/// Best first, in the order in which [`Schema::read`] takes them.
pub const NAMES: [&str; 11] = [
    "start_node u from_node from_node_id node_1_idx node_1 fnode source from",
    "end_node v to_node to_node_id node_2_idx node_2 tnode target to",
    "highway road_classification road_class class fclass functional_class street_type road_type type",
    "name name_1 street_name road_name street full_name",
    "ref road_classification_number road_number",
    "id identifier link_id edge_id osmid osm_id segment_id",
    "maxspeed speed_limit speed_lim posted_speed",
    "oneway",
    "junction",
    "bridge",
    "fictitious",
];
const KM_IN_MILE: f64 = 1.609_344;

/// Missing text is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Attributes {
    pub class: String,
    pub name: String,
    pub id: String,
    pub junctions: [String; 2],
    /// In km/h, whether one-way, and whether a bridge.
    values: [Option<u16>; 3],
}

/// Which of a layer's columns hold the attributes.
pub struct Schema<'a>(&'a Columns, [Option<usize>; 11]);

impl<'a> Schema<'a> {
    pub fn new(columns: &'a Columns) -> Self {
        let headers: Vec<String> = columns.headers.iter().map(|header| normalise_header(header)).collect();
        Self(columns, NAMES.map(|names| best_match(&headers, names)))
    }

    pub fn found(&self) -> usize {
        self.1.iter().flatten().count()
    }

    /// `None` for a fictitious link.
    pub fn read(&self, row: usize) -> Option<Attributes> {
        let texts = self.1.map(|column| {
            column.map(|column| first_item(self.0.values[column].get(row).unwrap_or_default()))
        });
        let [from, to, class, name, number, id, ..] = texts.map(Option::unwrap_or_default);
        let [.., speed, oneway, junction, bridge, fictitious] = texts;
        let is_yes = |text: &str| {
            !["", "no", "n", "false", "f", "0", "0.0"].iter().any(|no| text.eq_ignore_ascii_case(no))
        };
        // Geofabrik's shapefiles have F and T for the two directions, and B for both.
        let is_one_way = |text: &str| {
            text == "F"
                || is_yes(text) && !["B", "reversible", "alternating"].contains(&text)
                || junction == Some("roundabout")
        };
        (!fictitious.is_some_and(is_yes)).then(|| Attributes {
            class: class.to_lowercase(),
            name: if name.is_empty() { number } else { name }.to_owned(),
            id: id.to_owned(),
            junctions: [from, to].map(|junction| junction.trim_end_matches(".0").to_owned()),
            values: [
                speed.and_then(speed_limit),
                oneway.map(|text| is_one_way(text).into()),
                bridge.map(|text| is_yes(text).into()),
            ],
        })
    }
}

/// Those that some link has a value for.
pub fn covariates(links: &[Attributes]) -> impl Iterator<Item = Covariate> {
    let names = [SPEED_LIMIT, "oneway", "bridge"].into_iter().enumerate();
    let known = names.filter(|&(index, _)| links.iter().any(|link| link.values[index].is_some()));
    known.map(|(index, name)| {
        Covariate::snapshot(
            name,
            Source::Road,
            links.iter().map(|link| link.values[index].map_or(f32::NAN, f32::from)).collect(),
        )
    })
}

/// A word such as `none` or `IT:urban` is missing, and so is 0.
fn speed_limit(text: &str) -> Option<u16> {
    let text = text.split(['|', ';']).next()?.trim().to_lowercase();
    let speed = match text.strip_suffix("mph") {
        Some(miles) => number(miles.trim())? * KM_IN_MILE,
        None => number(text.trim_end_matches("km/h").trim())?,
    };
    (1.0..=300.0).contains(&speed).then_some(speed.round() as u16)
}

/// OSMnx gives a merged way's values as a list in no fixed order, so the least is taken.
fn first_item(text: &str) -> &str {
    let Some(list) = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) else { return text };
    list.split(',').map(|item| item.trim().trim_matches(['\'', '"'])).min().unwrap_or(text)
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
