//! Each arm over its seeds.

use anyhow::Result;

use crate::core::analysis::{Question, Scores, Stability, stability};
use crate::core::present::{Page, Precision, Sheet, shown_if};

pub fn page(scores: &Scores, question: Question) -> Result<Page> {
    let rows = stability(scores, question);
    let line = |row: &Stability| {
        let precision = Precision::new(question.metric, row.step);
        let shown = |value: Option<f64>| shown_if(value.is_some(), precision.plain(value));
        let signs =
            format!("{}/{}{}", row.seeds_above, row.seeds_below, shown_if(row.changes_sign, " sign changes"));
        vec![
            row.dataset.clone(),
            row.arm.clone(),
            shown_if(row.seeds > 0, row.seeds),
            precision.plain(row.mean),
            shown(row.sd),
            shown_if(row.low.is_some(), format!("{} to {}", shown(row.low), shown(row.high))),
            shown(row.spread),
            shown_if(row.failure_rate > 0.0, format!("{:.0}%", (100.0 * row.failure_rate).ceil())),
            shown_if(row.seeds_above + row.seeds_below > 0, signs),
        ]
    };
    let (metric, signs) =
        (format!(">{}", question.metric), format!("seeds above/below {}", question.against));
    let columns =
        ["dataset", "arm", ">seeds", &metric, ">SD", ">95% over seeds", ">spread", ">failed", &signs];
    Page::new(&rows, vec![Sheet::new("", &columns, rows.iter().map(line)).without_empty_columns()])
}
