//! Segments and features as the columns of a table, for models written elsewhere.

use polars::prelude::Column;

use super::Inputs;
use crate::core::dataset::Past;
use crate::core::writing::column;

pub fn segment_columns(past: Past) -> Vec<Column> {
    let all = 0..past.segments().len();
    let link = |segment: usize| past.network().link(segment / past.copies());
    let end = |side: usize| {
        all.clone().map(move |segment| {
            past.network().ends(segment / past.copies())[side ^ (segment % past.copies())]
        })
    };
    vec![
        column("segment", all.clone().map(|segment| segment as u32)),
        column("source_id", all.clone().map(|segment| link(segment).source_id.as_str())),
        column("from", end(0)),
        column("to", end(1)),
        column("length", past.segments().iter().map(|segment| segment.length)),
        column("class", all.clone().map(|segment| link(segment).class.as_str())),
    ]
}

impl Inputs {
    /// Each feature on one step, by its name.
    pub fn columns(&self, past: Past, step: usize) -> Vec<Column> {
        let values = |at: usize| (0..self.rows.sequences()).map(move |segment| self.value(segment, step, at));
        self.features
            .iter()
            .enumerate()
            .map(|(at, feature)| column(&feature.name(past), values(at)))
            .collect()
    }

    /// `[step][segment][feature]`
    pub fn dense(&self) -> Vec<f32> {
        let mut values = Vec::with_capacity(self.rows.at.len() * self.features.len());
        for step in 0..self.rows.steps {
            for segment in 0..self.rows.sequences() {
                values.extend((0..self.features.len()).map(|column| self.value(segment, step, column)));
            }
        }
        values
    }
}
