//! The paired table, and the windows behind one of its rows.

use super::figures::{p_value, step_range};
use super::{Precision, Sheet, counted, shown_if};
use crate::core::analysis::{Comparison, Metric, Needs, Pair, Scores, Step};
use crate::core::experiment::CRASHES;

/// With fewer pairs than this, a two-sided Wilcoxon test cannot reach 0.05.
const FEWEST_PAIRS_FOR_WILCOXON: usize = 6;

fn step(row: &Comparison) -> Option<Step> {
    Some(Step { min: row.step?, max: row.step_max? })
}

/// `rows` are those of one dataset, and there is at least one.
pub fn comparison_sheet(rows: &[Comparison]) -> Sheet {
    let fullest = rows.iter().max_by_key(|row| row.pairs).unwrap_or(&rows[0]);
    let Comparison { against, dataset, metric, .. } = fullest;
    let moves = step(fullest)
        .map_or(String::new(), |step| format!(" · one crash moves the mean by {}", step_range(step)));
    let line = |row: &Comparison| {
        let precision = Precision::new(metric, row.step);
        let interval = row.verdict_low.map(|_| {
            format!("{} to {}", precision.signed(row.verdict_low), precision.signed(row.verdict_high))
        });
        vec![
            row.arm.clone(),
            precision.plain(row.mean),
            precision.plain(row.against_mean),
            precision.signed(row.difference),
            interval.unwrap_or_else(|| "-".to_owned()),
            p_value(row.t_p),
            p_value(row.wilcoxon_p),
            format!("{}/{}", row.wins, row.pairs),
            row.verdict.to_string(),
            shown_if(row.failed > 0, row.failed),
        ]
    };
    let columns = [
        "arm",
        &format!(">{metric}"),
        ">baseline",
        ">difference",
        ">95% interval",
        ">t p",
        ">Wilcoxon p",
        ">wins",
        "verdict",
        ">failed",
    ];
    let mut sheet =
        Sheet::new(format!("Against {against} · {dataset}{moves}"), &columns, rows.iter().map(line));
    sheet.notes = rows
        .iter()
        .flat_map(|row| comparison_notes(row).into_iter().map(move |note| format!("{}: {note}", row.arm)))
        .collect();
    sheet.without_empty_columns()
}

pub fn comparison_notes(row: &Comparison) -> Vec<String> {
    let mut notes = Vec::new();
    let Needs { windows_needed, seeds_needed } = row.needs;
    let needed = [
        windows_needed.map(|count| counted(count, "window")),
        seeds_needed.map(|count| counted(count, "seed")),
    ];
    let needed = needed.into_iter().flatten().collect::<Vec<_>>().join(" and ");
    match (needed.is_empty(), row.verdict_low) {
        (true, _) => {}
        (false, None) => notes.push(format!("a verdict needs at least {needed}")),
        (false, Some(_)) => {
            notes.push(format!("about {needed} would resolve a difference the size of the margin"))
        }
    }
    if (2..FEWEST_PAIRS_FOR_WILCOXON).contains(&row.pairs) {
        notes.push(format!(
            "{} cannot give a Wilcoxon p below {}",
            counted(row.pairs, "pair"),
            0.5f64.powi(row.pairs as i32 - 1)
        ));
    }
    for (arm, failed) in [(&row.arm, row.failed), (&row.against, row.against_failed)]
        .into_iter()
        .filter(|(_, failed)| *failed > 0)
    {
        notes.push(format!(
            "{} of {arm} came from fits that diverged or collapsed; those that are finite are averaged in",
            counted(failed, "score")
        ));
    }
    if let Some(pairs) = row.seed_pairs {
        let (t, wilcoxon) = (p_value(row.seed_t_p), p_value(row.seed_wilcoxon_p));
        notes.push(format!("pairing on seeds too, which overstates the evidence, gives {pairs} pairs, t p {t} and Wilcoxon p {wilcoxon}"));
    }
    notes
}

pub fn window_sheet(scores: &Scores, row: &Comparison, pairs: &[Pair]) -> Sheet {
    let line = |pair: &Pair| {
        let step =
            scores.step([(pair.dataset, pair.window)]).filter(|_| Metric::named(&row.metric).is_hit_rate);
        let precision = Precision::new(&row.metric, step.map(|step| step.min));
        let seeds = pair.sides[0]
            .iter()
            .filter(|(seed, _)| seed.is_some())
            .map(|(_, &value)| precision.plain(Some(value)));
        vec![
            if pair.dataset == row.dataset { String::new() } else { pair.dataset.to_owned() },
            pair.window.to_string(),
            scores
                .of_window(pair.dataset, pair.window, CRASHES)
                .map_or(String::new(), |crashes| crashes.to_string()),
            step.map_or(String::new(), step_range),
            precision.plain(Some(pair.means[0])),
            precision.plain(Some(pair.means[1])),
            precision.signed(Some(pair.difference())),
            seeds.collect::<Vec<_>>().join(" "),
        ]
    };
    let columns = ["dataset", "window", ">crashes", ">step", ">arm", ">baseline", ">difference", "each seed"];
    Sheet::new(format!("{} by window", row.arm), &columns, pairs.iter().map(line)).without_empty_columns()
}
