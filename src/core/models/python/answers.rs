//! Answering a model's questions about the past.

use std::cell::OnceCell;

use anyhow::{Result, ensure};
use geo::Geometry;
use geozero::{CoordDimensions, ToWkb};
use polars::prelude::Column;
use serde_json::json;

use super::messages::{Question, Reply, Subject};
use crate::core::dataset::{Cadence, CasualtyKind, Past, Period, Target};
use crate::core::features::{FeatureSet, Inputs, segment_columns};
use crate::core::models::graph_bayes::Surroundings;
use crate::core::models::plain::{LINK_FEATURES, Relation, Relations, Town};
use crate::core::models::{Arm, Fit, Task};
use crate::core::names::choose;
use crate::core::writing::{column, parquet_bytes};

const MOST_DAYS: i64 = 100 * 365;

/// It keeps what is slow to make and does not change.
pub struct Answers {
    cadence: Cadence,
    town: OnceCell<Town>,
    relations: OnceCell<Relations>,
    /// By the arm's name.
    baselines: Vec<(String, Fit)>,
}

fn days_in(days: i64) -> Result<i32> {
    ensure!(
        (1..=MOST_DAYS).contains(&days),
        "the number of days must be from 1 to {MOST_DAYS}, and not {days}"
    );
    Ok(days as i32)
}

fn period(past: Past, days: Option<i64>) -> Result<Period> {
    Ok(past.lookback(days.map(days_in).transpose()?))
}

fn table(columns: Vec<Column>) -> Result<Reply> {
    parquet_bytes(columns, Vec::new()).map(Reply::parquet)
}

impl Answers {
    pub fn new(cadence: Cadence) -> Self {
        Self { cadence, town: OnceCell::new(), relations: OnceCell::new(), baselines: Vec::new() }
    }

    /// `known` is all that the model may be told now. An error is raised in the model, where it asked.
    pub fn answer(&mut self, known: Past, Question { cutoff, subject }: Question) -> Result<Reply> {
        ensure!(
            cutoff <= known.cutoff(),
            "{cutoff} is after the cut-off that the model is working at, {}",
            known.cutoff()
        );
        let past = known.before(cutoff);
        let segments = past.segments().len();
        match subject {
            Subject::Counts { days } => {
                let counts: Vec<i64> =
                    past.totals(period(past, days)?, Target::Count).into_iter().map(i64::from).collect();
                Ok(Reply::array(&counts, &[segments]))
            }
            Subject::CoveredDays { days } => {
                Ok(Reply::of(json!({ "days": past.covered_days(period(past, days)?) })))
            }
            Subject::Crashes => table(crash_columns(past)),
            Subject::Links => table(link_columns(past)?),
            Subject::Edges { relation } => {
                Ok(self.edges(past, choose("relation", &relation, &Relation::ALL, Relation::name)?))
            }
            Subject::Features { groups, history } => {
                let inputs = self.inputs(past, &groups, history)?;
                table(inputs.columns(past, self.cadence.steps_in() - 1))
            }
            Subject::Sequence { groups, history } => {
                let inputs = self.inputs(past, &groups, history)?;
                Ok(Reply::array(&inputs.dense(), &[self.cadence.steps_in(), segments, inputs.features.len()]))
            }
            Subject::LinkFeatures => {
                let links = self.town.get_or_init(|| Town::new(past)).question(past, &|_| true).inputs;
                let rows: Vec<f32> =
                    links.chunks(LINK_FEATURES).flat_map(|row| row.repeat(past.copies())).collect();
                Ok(Reply::array(&rows, &[segments, LINK_FEATURES]))
            }
            Subject::Baseline { arm } => Ok(Reply::array(&self.baseline(past, arm)?, &[segments])),
        }
    }

    fn inputs(&self, past: Past, groups: &str, history: i64) -> Result<Inputs> {
        Ok(Inputs::new(past, self.cadence, &FeatureSet::new(days_in(history)?, groups)?.list(past)))
    }

    fn edges(&self, past: Past, relation: Relation) -> Reply {
        let relations =
            self.relations.get_or_init(|| Relations::new(&Surroundings::new(past.network()), past.copies()));
        let mut sources = Vec::new();
        let mut targets = Vec::new();
        for (others, target) in relations.of(relation).iter().zip(0i64..) {
            sources.extend(others.iter().map(|&source| i64::from(source)));
            targets.extend(others.iter().map(|_| target));
        }
        let shape = [2, targets.len()];
        Reply::array(&[sources, targets].concat(), &shape)
    }

    fn baseline(&mut self, past: Past, name: String) -> Result<Vec<f64>> {
        let known = self.baselines.iter().position(|(known, _)| *known == name);
        if known.is_none() {
            let arm = Arm::parse(&name)?;
            let model = arm.build()?;
            ensure!(
                model.epochs() == 0 && !arm.is_outside(),
                "`{name}` is no baseline, as count, eb and graph-bayes are"
            );
            self.baselines.push((name, model.fit(&Task::new(past, self.cadence, &[]), &mut |_| ())?));
        }
        let (_, fit) = &self.baselines[known.unwrap_or(self.baselines.len() - 1)];
        Ok((fit.forecast)(past)?.totals(self.cadence.steps_out()))
    }
}

fn crash_columns(past: Past) -> Vec<Column> {
    let crashes = past.all_crashes(past.lookback(None));
    let mut columns = vec![
        column("day", crashes.iter().map(|crash| crash.day.0)),
        column("segment", crashes.iter().map(|crash| i64::from(crash.link) * past.copies() as i64)),
        column("x", crashes.iter().map(|crash| crash.position.x)),
        column("y", crashes.iter().map(|crash| crash.position.y)),
    ];
    for kind in CasualtyKind::ALL {
        columns
            .push(column(kind.name(), crashes.iter().map(|crash| i32::from(crash.casualties.count(kind)))));
    }
    columns
}

fn link_columns(past: Past) -> Result<Vec<Column>> {
    let links = || (0..past.segments().len()).map(|segment| past.network().link(segment / past.copies()));
    let shapes = links().map(|link| Geometry::from(link.geometry.clone()).to_wkb(CoordDimensions::xy()));
    let mut columns = segment_columns(past);
    columns.push(column("name", links().map(|link| link.name.as_str())));
    columns.push(Column::new("geometry".into(), shapes.collect::<Result<Vec<_>, _>>()?));
    Ok(columns)
}
