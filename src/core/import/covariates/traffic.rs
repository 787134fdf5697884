//! Annual average daily flows, from count points.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::super::layouts::Field;
use super::super::locator::Locator;
use super::super::roads::Roads;
use super::super::source_table::{Hints, SourceTable, has_place};
use crate::core::dataset::{Covariate, Edition, Source};
use crate::core::reading::{number, whole};

/// In metres, as in the study.
const REACH: f64 = 100.0;
const FLOWS: [(Field, &str); 2] =
    [(Field::MotorVehicles, "aadf_all_motor_vehicles"), (Field::PedalCycles, "aadf_pedal_cycles")];
const YEARS: std::ops::RangeInclusive<i32> = 1950..=2100;

/// Flows by link and count point, and then by direction, so that overlapping files count once.
type Points<'a> = BTreeMap<(u32, String), BTreeMap<&'a str, f64>>;

fn is_enough(fields: &[Field]) -> bool {
    fields.contains(&Field::MotorVehicles) && has_place(fields)
}

/// A link's flow in a year is the mean over its count points, each summed over its directions.
pub fn read(roads: &Roads, paths: &[PathBuf], notes: &mut Vec<String>) -> Result<Vec<Covariate>> {
    let sources = SourceTable::read_all(paths, "traffic", Hints::default(), is_enough, is_enough)?;
    let mut counts: [BTreeMap<Option<i32>, Points>; 2] = Default::default();
    for source @ SourceTable { name, table, .. } in &sources {
        ensure!(
            is_enough(&source.fields()),
            "{name} needs coordinates, and a column all_motor_vehicles or aadt"
        );
        let locator = Locator::new(source, roads, None)?;
        let mut used = 0;
        let mut estimated = 0;
        for row in 0..table.rows {
            let year = table
                .get(Field::Year, row)
                .and_then(whole)
                .map(i32::from)
                .filter(|year| YEARS.contains(year));
            let place = locator.position(row).filter(|_| year.is_some() || !table.has(&[Field::Year]));
            let Some((at, nearest)) = place.and_then(|at| Some((at, roads.index.nearest(at, REACH)?))) else {
                continue;
            };
            used += 1;
            if table.get(Field::Method, row).is_some_and(|method| !method.eq_ignore_ascii_case("counted")) {
                estimated += 1;
            }
            for (counts, (field, _)) in counts.iter_mut().zip(FLOWS) {
                let Some(flow) = table.get(field, row).and_then(number).filter(|flow| *flow >= 0.0) else {
                    continue;
                };
                let point = (nearest.line, format!("{} {:.0} {:.0}", source.id(row), at.x, at.y));
                counts
                    .entry(year)
                    .or_default()
                    .entry(point)
                    .or_default()
                    .insert(table.get(Field::Direction, row).unwrap_or_default(), flow);
            }
        }
        ensure!(used > 0, "no count point in {name} lies within {REACH} m of the network");
        notes.push(format!("{name}: {used} of {} traffic counts are on the network; the publisher estimated {estimated} of those", table.rows));
    }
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
            source: Source::Traffic,
            editions: years.into_iter().map(edition).collect(),
        })
        .collect())
}
