//! A dataset's windows, graph and features as Parquet, for models written elsewhere.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::Fold;
use crate::core::dataset::{Cadence, Day, Segments};
use crate::core::features::{FeatureSet, Inputs};
use crate::core::writing::{column, write_folder, write_parquet};

const HISTORY_DAYS: i32 = 5 * 365;

/// Returns the number of periods. The windows' own targets are left out.
pub fn export(folder: &Path, segments: &Segments, cadence: Cadence, folds: &[Fold]) -> Result<usize> {
    let periods = folds.iter().zip(0..).flat_map(|(fold, number): (_, u32)| {
        let roles = [("train", &fold.instances), ("validate", &fold.validation), ("test", &fold.windows)];
        roles
            .into_iter()
            .flat_map(move |(role, starts)| starts.iter().map(move |&start| (number, role, start)))
    });
    let periods: Vec<(u32, &str, Day)> = periods.collect();
    let starts: BTreeSet<Day> = periods.iter().map(|period| period.2).collect();
    let is_new = write_folder(folder, |folder| {
        write_parquet(
            &folder.join("windows.parquet"),
            vec![
                column("fold", periods.iter().map(|period| period.0)),
                column("role", periods.iter().map(|period| period.1)),
                column("window", periods.iter().map(|period| period.2.to_string())),
            ],
        )?;
        write_graph(folder, segments)?;
        let known = periods.iter().filter(|period| period.1 != "test").map(|period| period.2).collect();
        write_targets(folder, segments, cadence, known)?;
        std::fs::create_dir(folder.join("features"))?;
        starts.par_iter().try_for_each(|&start| write_features(folder, segments, cadence, start))
    })?;
    ensure!(is_new, "{} already has files in it; choose another folder", folder.display());
    Ok(starts.len())
}

fn write_graph(folder: &Path, segments: &Segments) -> Result<()> {
    let network = &segments.dataset.network;
    let all = 0..segments.all.len() as u32;
    let link = |segment: u32| network.link(segment as usize / segments.copies);
    let end = |side: usize| {
        all.clone().map(move |segment| {
            let link = segment as usize / segments.copies;
            let twin = segment as usize % segments.copies;
            network.ends(link)[side ^ twin]
        })
    };
    write_parquet(
        &folder.join("segments.parquet"),
        vec![
            column("segment", all.clone()),
            column("source_id", all.clone().map(|segment| link(segment).source_id.as_str())),
            column("from", end(0)),
            column("to", end(1)),
            column("length", segments.all.iter().map(|segment| segment.length)),
            column("class", all.clone().map(|segment| link(segment).class.as_str())),
        ],
    )?;
    let edges = all.flat_map(|target| {
        segments.neighbours.of(target as usize).iter().map(move |&source| (source, target))
    });
    let (sources, targets): (Vec<u32>, Vec<u32>) = edges.filter(|(source, target)| source != target).unzip();
    write_parquet(&folder.join("edges.parquet"), vec![column("source", sources), column("target", targets)])
}

fn write_targets(folder: &Path, segments: &Segments, cadence: Cadence, starts: BTreeSet<Day>) -> Result<()> {
    let mut rows: Vec<(Day, [u32; 3])> = Vec::new();
    for (start, (step, period)) in
        starts.into_iter().flat_map(|start| (0..).zip(cadence.targets(start)).map(move |step| (start, step)))
    {
        let totals = segments.before(period.last + 1).totals(period, crate::core::dataset::Target::Count);
        rows.extend(
            (0..)
                .zip(totals)
                .filter(|(_, total)| *total > 0)
                .map(|(segment, total)| (start, [step, segment, total])),
        );
    }
    let mut columns = vec![column("window", rows.iter().map(|row| row.0.to_string()))];
    columns.extend(
        ["step", "segment", "crashes"]
            .iter()
            .enumerate()
            .map(|(at, name)| column(name, rows.iter().map(|row| row.1[at]))),
    );
    write_parquet(&folder.join("targets.parquet"), columns)
}

fn write_features(folder: &Path, segments: &Segments, cadence: Cadence, start: Day) -> Result<()> {
    let past = segments.before(start);
    let count = segments.all.len();
    let inputs = Inputs::new(past, cadence, &FeatureSet::new(HISTORY_DAYS, "all")?.list(past));
    let cells = || (0..cadence.steps_in() * count).map(|cell| (cell / count, cell % count));
    let mut columns = vec![
        column("step", cells().map(|cell| cell.0 as u32)),
        column("segment", cells().map(|cell| cell.1 as u32)),
    ];
    for (at, feature) in inputs.features.iter().enumerate() {
        columns.push(column(
            &feature.name(past),
            cells().map(|(step, segment)| inputs.value(segment, step, at)),
        ));
    }
    write_parquet(&folder.join(format!("features/{start}.parquet")), columns)
}
