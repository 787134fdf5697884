//! A road file's features as lines, without those that are not roads.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use geo::{Geometry, LineString, MultiLineString};

use super::super::ImportOptions;
use super::super::known::RoadClasses;
use super::super::layout::Field;
use super::super::source::Source;
use super::attributes::{AttributeColumns, Attributes, is_yes, text};
use super::edge_table;
use crate::core::reading::{Column, normalise_header};
use crate::core::spatial::Crs;

#[derive(Clone)]
pub struct Line {
    pub geometry: LineString,
    pub attributes: Attributes,
    /// An OSM way ends wherever a tag changes, so its ends are no junctions of themselves.
    pub is_way: bool,
    /// A road of a class that is not wanted still makes a junction where it meets one that is.
    pub is_wanted: bool,
}

pub struct LineFile {
    pub crs: Crs,
    pub lines: Vec<Line>,
    /// Features that held no line, or a fictitious one.
    pub skipped: usize,
    /// The lines that are not for motor traffic, by their class.
    pub left_out: BTreeMap<String, usize>,
}

/// Decides whatever the reading leaves open.
pub fn read(source: &mut Source, options: &ImportOptions) -> Result<LineFile> {
    let is_plain_table = source.table.shapes.is_empty() && source.table.rows > 0;
    for &field in source.role.fields().iter().filter(|&&field| field != Field::Point || is_plain_table) {
        source.offer(field, source.with_usual_name(field));
    }
    let shapes = if is_plain_table {
        edge_table::shapes(source, options.nodes.as_deref())?
    } else {
        std::mem::take(&mut source.table.shapes)
    };
    let crs = source.table.crs_or_degrees();
    source.reading.crs.get_or_insert_with(|| crs.name());
    if source.column(Field::Name).is_some_and(|names| names.has_lost_letters()) {
        source.note("some of its street names have letters that an earlier program lost, shown as �");
    }
    let columns = AttributeColumns::of(source);
    let mut sieve = Sieve::of(source);
    let fictitious = source.column(Field::Fictitious);
    let mut file = LineFile {
        crs,
        lines: Vec::with_capacity(shapes.len()),
        skipped: source.table.skipped,
        left_out: BTreeMap::new(),
    };
    for (row, shape) in shapes.into_iter().enumerate() {
        let parts = shape.map(line_parts).unwrap_or_default();
        if parts.is_empty() || is_yes(&text(fictitious, row)) {
            file.skipped += 1;
            continue;
        }
        let mut attributes = columns.read(row);
        let is_named = options.classes.iter().any(|wanted| is_of_class(&attributes.class, wanted));
        if !is_named && let Some(why) = sieve.why_no_road(&attributes.class, row) {
            *file.left_out.entry(why).or_default() += 1;
            continue;
        }
        // The junction ids of a feature in several pieces belong to none of them.
        if parts.len() > 1 {
            attributes.junctions = Default::default();
        }
        let copies = std::iter::repeat_n(attributes, parts.len());
        file.lines.extend(copies.zip(parts).map(|(attributes, geometry)| Line {
            geometry,
            attributes,
            is_way: sieve.is_osm,
            is_wanted: is_named || options.classes.is_empty(),
        }));
    }
    Ok(file)
}

/// Tells roads for motor traffic from a file's other lines.
struct Sieve<'a> {
    is_osm: bool,
    kinds: Option<&'a Column>,
    /// Whether `kinds` is OSM's `railway`, which a street with tram rails has too.
    are_kinds_of_rail: bool,
    access: Option<&'a Column>,
    is_road_by_class: HashMap<String, bool>,
}

impl<'a> Sieve<'a> {
    fn of(source: &'a Source) -> Self {
        let kinds = source.column(Field::Kind);
        Self {
            is_osm: is_osm(source),
            kinds,
            are_kinds_of_rail: kinds.is_some_and(|column| normalise_header(&column.header) == "railway"),
            access: source.column(Field::Access),
            is_road_by_class: HashMap::new(),
        }
    }

    /// The class or kind that rules the row out.
    fn why_no_road(&mut self, class: &str, row: usize) -> Option<String> {
        let known = RoadClasses::known();
        if !self.is_road_by_class.contains_key(class) {
            let is_road = if self.is_osm { known.is_drivable(class) } else { !known.is_no_road(class) };
            self.is_road_by_class.insert(class.to_owned(), is_road);
        }
        if !self.is_road_by_class[class] {
            return Some(if class.is_empty() { "no class" } else { class }.to_owned());
        }
        let kind = text(self.kinds, row);
        if !kind.is_empty() {
            let is_ruled_out =
                if self.are_kinds_of_rail { class.is_empty() } else { known.is_no_road(&kind) };
            if is_ruled_out {
                return Some(kind.into_owned());
            }
        }
        let is_closed = self.is_osm && ["private", "no"].contains(&&*text(self.access, row));
        is_closed.then(|| "private".to_owned())
    }
}

pub fn is_of_class(class: &str, wanted: &str) -> bool {
    [class, class.trim_end_matches("_link")]
        .iter()
        .any(|class| class.eq_ignore_ascii_case(wanted.trim()) || *class == wanted.trim().to_lowercase())
}

/// Whether it holds OpenStreetMap's own ways, with every class, and not a graph that was made of them.
fn is_osm(source: &Source) -> bool {
    let is_headed = |field, names: &[&str]| {
        source.column(field).is_some_and(|column| names.contains(&&*normalise_header(&column.header)))
    };
    let is_way_id =
        source.column(Field::Id).is_some_and(|ids| ids.share(|id| id.text().starts_with("way/")) > 0.5);
    (is_headed(Field::Id, &["osmid"]) || is_way_id)
        && is_headed(Field::Class, &["highway", "fclass"])
        && !source.has(Field::From)
}

/// The lines that have length, with consecutive parts that meet joined into one.
fn line_parts(geometry: Geometry) -> Vec<LineString> {
    let parts = match geometry {
        Geometry::LineString(line) => vec![line],
        Geometry::MultiLineString(MultiLineString(parts)) => parts,
        _ => Vec::new(),
    };
    let mut joined: Vec<LineString> = Vec::new();
    for part in parts.into_iter().filter(|part| part.lines().any(|piece| piece.start != piece.end)) {
        match joined.last_mut() {
            Some(last) if last.0.last() == part.0.first() => last.0.extend(&part.0[1..]),
            _ => joined.push(part),
        }
    }
    joined
}
