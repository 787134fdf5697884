//! Annual average daily flows, from count points.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};

use super::super::ImportOptions;
use super::super::layout::{Field, Role};
use super::super::opening::{self, Account};
use super::super::place::Locator;
use super::super::roads::Roads;
use super::super::source::{Lacks, Source};
use crate::core::dataset::{self, Covariate, Edition, MOTOR_TRAFFIC};
use crate::core::reading::{Column, Quantity};

/// In metres, as in the study.
const REACH: f64 = 100.0;
const FLOWS: [(Field, &str); 2] =
    [(Field::MotorVehicles, MOTOR_TRAFFIC), (Field::PedalCycles, "aadf_pedal_cycles")];
const YEARS: std::ops::RangeInclusive<i32> = 1950..=2100;

/// Flows by link and count point, and then by direction, so that overlapping files count once.
type Points = BTreeMap<(u32, String), BTreeMap<String, f64>>;
/// For each of [`FLOWS`], by year.
type Counts = [BTreeMap<Option<i32>, Points>; 2];

fn add_counts(source: &mut Source, roads: &Roads, counts: &mut Counts) -> Result<()> {
    for &field in source.role.fields() {
        source.offer(field, source.with_usual_name(field));
    }
    if !source.has(Field::MotorVehicles) {
        bail!(Lacks("it needs a column all_motor_vehicles or aadt".to_owned()));
    }
    let locator = Locator::new(source, roads)?;
    let flows = FLOWS.map(|(field, _)| {
        let position = *source.positions(field).first()?;
        Some((position, source.settle_decimal(position, Quantity::Whole)))
    });
    let [ids, years, directions, methods] =
        [Field::Id, Field::Year, Field::Direction, Field::Method].map(|field| source.column(field));
    let mut used = 0;
    let mut estimated = 0;
    for row in 0..source.table.rows {
        let text = |column: Option<&Column>| {
            column.and_then(|column| column.code(row)).unwrap_or_default().into_owned()
        };
        let year = text(years).parse().ok().filter(|year| YEARS.contains(year));
        let place = locator.position(source, row, roads).filter(|_| year.is_some() || years.is_none());
        let Some((at, nearest)) = place.and_then(|at| Some((at, roads.index.nearest(at, REACH)?))) else {
            continue;
        };
        used += 1;
        if !["", "counted"].contains(&&*text(methods).to_lowercase()) {
            estimated += 1;
        }
        for (counts, flow) in counts.iter_mut().zip(flows) {
            let flow =
                flow.and_then(|(position, decimal)| decimal.number(source.table.columns[position].get(row)?));
            if let Some(flow) = flow.filter(|flow| *flow >= 0.0) {
                let point = (nearest.line, format!("{} {:.0} {:.0}", text(ids), at.x, at.y));
                counts.entry(year).or_default().entry(point).or_default().insert(text(directions), flow);
            }
        }
    }
    ensure!(used > 0, "none of its count points lies within {REACH} m of the network");
    let rows = source.table.rows;
    source.note(format!(
        "{used} of {rows} traffic counts are on the network; the publisher estimated {estimated} of those"
    ));
    Ok(())
}

/// A link's flow in a year is the mean over its count points, each summed over its directions.
pub fn read(roads: &Roads, options: &ImportOptions, account: &mut Account) -> Result<Vec<Covariate>> {
    let mut counts = Counts::default();
    opening::open(Role::Traffic, options, None)?
        .read_each(account, |source| add_counts(source, roads, &mut counts))?;
    let edition = |(year, points): (Option<i32>, Points)| {
        let mut values = vec![f32::NAN; roads.network.link_count()];
        // A row with no direction is already the total.
        let flows: Vec<(u32, f64)> = points
            .iter()
            .map(|((link, _), ways)| (*link, ways.get("").copied().unwrap_or(ways.values().sum())))
            .collect();
        for points in flows.chunk_by(|a, b| a.0 == b.0) {
            values[points[0].0 as usize] =
                (points.iter().map(|(_, flow)| flow).sum::<f64>() / points.len() as f64) as f32;
        }
        Edition { year, values }
    };
    let known = counts.into_iter().zip(FLOWS).filter(|(years, _)| !years.is_empty());
    Ok(known
        .map(|(years, (_, name))| Covariate {
            name: name.to_owned(),
            source: dataset::Source::Traffic,
            editions: years.into_iter().map(edition).collect(),
        })
        .collect())
}
