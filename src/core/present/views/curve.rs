//! The hit rate against the share of links chosen.

use anyhow::{Result, ensure};
use serde_json::json;

use crate::core::analysis::{Question, Scores};
use crate::core::present::{Chart, Page, Precision, Sheet};

const TABLE_CUTOFFS: [f64; 8] = [0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 30.0, 50.0];

pub fn page(scores: &Scores, question: Question) -> Result<Page> {
    let (mut records, mut page) = (Vec::new(), Page::default());
    for dataset in &scores.datasets {
        let precision = Precision::new(question.metric, scores.whole_step(dataset).map(|step| step.min));
        let at = |arm: &str, percent: f64| scores.mean(dataset, arm, &format!("acchr@{percent}"));
        let curve = |arm: &String| {
            let cutoffs = [0.1, 0.2, 0.5].into_iter().chain((1..=100).map(f64::from));
            (
                arm.clone(),
                cutoffs.filter_map(|percent| Some((percent, at(arm, percent)?))).collect::<Vec<_>>(),
            )
        };
        let lines: Vec<_> = scores.arms.iter().map(curve).filter(|(_, points)| points.len() > 1).collect();
        for (arm, points) in &lines {
            records.extend(points.iter().map(|(percent, rate)| json!({ "dataset": dataset, "arm": arm, "top": percent / 100.0, "hit_rate": rate })));
        }
        let row = |(arm, _): &(String, _)| {
            [arm.clone()]
                .into_iter()
                .chain(TABLE_CUTOFFS.map(|percent| precision.plain(at(arm, percent))))
                .collect()
        };
        let columns: Vec<String> = ["arm".to_owned()]
            .into_iter()
            .chain(TABLE_CUTOFFS.map(|percent| format!(">{percent}%")))
            .collect();
        let title = format!("Hit rate by the share of links chosen · {dataset}");
        page.sheets.push(Sheet::new(&title, &columns, lines.iter().map(row)));
        page.charts.push(Chart {
            title,
            ticks: [0.1, 1.0, 10.0, 100.0].map(|percent| (percent, format!("{percent}%"))).to_vec(),
            lines,
        });
    }
    ensure!(
        !records.is_empty(),
        "a curve needs a run; a file of scores does not hold where each crash ranked"
    );
    Ok(Page { data: records.into(), ..page })
}
