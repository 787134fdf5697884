//! The attributes of a road that are kept, and their usual names.

use crate::core::reading::{best_match, plain};

/// The names of the start junction, end junction, class, name and id, best first.
const NAMES: [&str; 5] = [
    "start_node u from_node from_node_id node_1 fnode source from",
    "end_node v to_node to_node_id node_2 tnode target to",
    "highway road_classification road_class class fclass functional_class street_type road_type type",
    "name name_1 street_name road_name street full_name",
    "id identifier link_id osmid osm_id segment_id",
];

/// Missing values are empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Attributes {
    pub class: String,
    pub name: String,
    pub id: String,
    pub junctions: [String; 2],
}

impl Attributes {
    pub fn without_junctions(self) -> Self {
        Self { junctions: Default::default(), ..self }
    }
}

/// Which of a layer's columns hold the attributes.
pub struct Schema([Option<usize>; 5]);

impl Schema {
    pub fn new(columns: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let columns: Vec<String> = columns.into_iter().map(|column| plain(column.as_ref())).collect();
        Self(NAMES.map(|names| best_match(&columns, names)))
    }

    /// `value` gives the text in the column at a position.
    pub fn read(&self, value: impl Fn(usize) -> Option<String>) -> Attributes {
        let [from, to, class, name, id] = self.0.map(|column| column.and_then(&value).unwrap_or_default());
        Attributes {
            class: first_item(&class).to_lowercase(),
            name: first_item(&name).to_owned(),
            id: first_item(&id).to_owned(),
            junctions: [from, to].map(|junction| junction.trim().to_owned()),
        }
    }
}

/// OSMnx gives a merged way's values as a list in no fixed order, so the least is taken.
fn first_item(text: &str) -> &str {
    let text = text.trim();
    let Some(list) = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) else { return text };
    list.split(',').map(|item| item.trim().trim_matches(['\'', '"'])).min().unwrap_or(text)
}
