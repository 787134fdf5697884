//! The columns of an exported ranking.

use std::collections::HashSet;

use geo::{Coord, Geometry};
use serde_json::Value;

use super::super::prediction::mean_covariate;
use super::super::{Ranking, Row, Unit};
use crate::core::dataset::{DAYS_IN_YEAR, Link, MOTOR_TRAFFIC, Past};

const CRS: &str = "EPSG:4326";
/// Those that the formats add themselves.
const TAKEN: [&str; 4] = ["fid", "geom", "geometry", "wkt"];

/// One site, in degrees.
pub struct Feature<'a> {
    pub row: &'a Row,
    pub id: String,
    pub centre: Coord,
    pub geometry: Geometry,
}

type Read<'a, T> = Box<dyn Fn(&Feature) -> T + 'a>;

pub enum Reader<'a> {
    Whole(Read<'a, Option<i64>>),
    Real(Read<'a, Option<f64>>),
    Text(Read<'a, String>),
}

pub struct Field<'a> {
    pub name: String,
    pub reader: Reader<'a>,
}

impl Field<'_> {
    pub fn value(&self, feature: &Feature) -> Value {
        match &self.reader {
            Reader::Whole(read) => read(feature).into(),
            Reader::Real(read) => read(feature).into(),
            Reader::Text(read) => read(feature).into(),
        }
    }
}

fn whole<'a>(name: &str, read: impl Fn(&Row) -> Option<u32> + 'a) -> Field<'a> {
    Field { name: name.to_owned(), reader: Reader::Whole(Box::new(move |one| read(one.row).map(i64::from))) }
}

fn real<'a>(name: &str, read: impl Fn(&Feature) -> Option<f64> + 'a) -> Field<'a> {
    Field {
        name: name.to_owned(),
        reader: Reader::Real(Box::new(move |one| read(one).filter(|value| value.is_finite()))),
    }
}

fn text<'a>(name: &str, read: impl Fn(&Feature) -> String + 'a) -> Field<'a> {
    Field { name: name.to_owned(), reader: Reader::Text(Box::new(read)) }
}

/// Each distinct value among the site's links.
fn of_links(ranking: &Ranking, row: &Row, part: fn(&Link) -> &str) -> String {
    let links = row.site.links.iter().map(|&link| ranking.segments.dataset.network.link(link as usize));
    let mut values: Vec<&str> = links.map(part).filter(|value| !value.is_empty()).collect();
    values.sort_unstable();
    values.dedup();
    values.join(";")
}

/// Observed crashes for each million vehicle-km, or for each million vehicles that enter a junction. A stretch needs
/// a count on some link, and a junction one on every arm.
fn crash_rate(ranking: &Ranking, past: Past, traffic: usize, row: &Row) -> f64 {
    let daily = match ranking.options.unit {
        Unit::Junctions => {
            let arms =
                row.site.links.iter().map(|&link| link as usize).filter(|&link| !ranking.is_inside[link]);
            // Each vehicle is counted on the arm that it comes by, and on the one that it leaves by.
            arms.map(|link| f64::from(past.covariate(traffic, link))).sum::<f64>() / 2.0
        }
        Unit::Links | Unit::Corridors => mean_covariate(past, traffic, &row.site) * row.site.length / 1000.0,
    };
    row.observed / (daily * DAYS_IN_YEAR / 1e6)
}

pub fn fields(ranking: &Ranking) -> Vec<Field<'_>> {
    let method = ranking.method();
    let mut fields = vec![
        whole("rank", |row| Some(row.rank as u32)),
        real("score", |one| Some(one.row.score)),
        text("name", |one| one.row.site.name.clone()),
        text("from_street", |one| one.row.site.between[0].clone()),
        text("to_street", |one| one.row.site.between[1].clone()),
        text("class", |one| of_links(ranking, one.row, |link| &link.class)),
        real("length_m", |one| Some(one.row.site.length)),
        whole("crashes", |row| Some(row.record.crashes)),
        whole("ksi", |row| row.record.ksi()),
        real("observed", |one| Some(one.row.observed)),
        real("predicted", |one| Some(one.row.predicted)),
        real("expected", |one| Some(one.row.expected)),
        real("excess", |one| Some(one.row.excess())),
        real("low", |one| Some(one.row.interval?[0])),
        real("high", |one| Some(one.row.interval?[1])),
        text("why", |one| one.row.why("; ")),
        text("source_id", |one| of_links(ranking, one.row, |link| &link.source_id)),
        real("longitude", |one| Some(one.centre.x)),
        real("latitude", |one| Some(one.centre.y)),
        text("crs", |_| CRS.to_owned()),
        text("method", move |_| method.clone()),
        text("site_id", |one| one.id.clone()),
        whole("high_injury_network", |row| Some(row.is_in_network().into())),
        real("cumulative_share_of_network", |one| Some(one.row.share_of_network)),
        real("cumulative_share_of_crashes", |one| Some(one.row.share_of_crashes)),
        whole("fatal", |row| row.record.fatal),
        whole("serious", |row| row.record.serious),
        whole("pedestrian", |row| row.record.pedestrian),
        whole("cyclist", |row| row.record.cyclist),
    ];
    let past = ranking.segments.before(ranking.records().last + 1);
    let covariates = &ranking.segments.dataset.covariates;
    if let Some(traffic) = covariates.iter().position(|covariate| covariate.name == MOTOR_TRAFFIC) {
        fields.push(real("crash_rate", move |one| Some(crash_rate(ranking, past, traffic, one.row))));
    }
    let mut taken: HashSet<String> =
        fields.iter().map(|field| field.name.clone()).chain(TAKEN.map(str::to_owned)).collect();
    for (index, covariate) in covariates.iter().enumerate() {
        let mut name = covariate.name.clone();
        while !taken.insert(name.to_lowercase()) {
            name += "_";
        }
        // The covariates were single precision, and gain no digits here.
        let mean =
            move |one: &Feature| (mean_covariate(past, index, &one.row.site) as f32).to_string().parse().ok();
        fields.push(real(&name, mean));
    }
    fields
}
