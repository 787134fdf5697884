//! The replication table.

use anyhow::Result;

use crate::core::analysis::{Effect, Question, Scores, replication};
use crate::core::present::{Page, Precision, Sheet};

pub fn page(scores: &Scores, question: Question) -> Result<Page> {
    let effects = replication(scores, question)?;
    let cell = |effect: &Effect| {
        let precision = Precision::new(question.metric, effect.step);
        let band = effect.seed_band.map_or("?".to_owned(), |band| precision.plain(Some(band)));
        let fate = effect.fate.map_or(String::new(), |fate| format!(" {fate}"));
        format!("{} (±{band}){fate}", precision.signed(effect.difference))
    };
    let row = |areas: &[Effect]| {
        let cells = scores
            .datasets
            .iter()
            .map(|name| areas.iter().find(|effect| effect.dataset == *name).map_or(String::new(), cell));
        [areas[0].arm.clone()].into_iter().chain(cells).chain([areas[0].overall.to_string()]).collect()
    };
    let columns: Vec<&str> =
        ["arm"].into_iter().chain(scores.datasets.iter().map(String::as_str)).chain(["overall"]).collect();
    let title = format!("Effects on {} against {}", question.metric, question.against);
    let mut sheet = Sheet::new(title, &columns, effects.chunk_by(|a, b| a.arm == b.arm).map(row));
    sheet.notes.push("in brackets, how far the seed alone moves a single-seed difference".to_owned());
    Page::new(&effects, vec![sheet])
}
