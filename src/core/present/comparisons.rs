//! The paired table, and the windows behind one of its rows.

use super::figures::{p_value, step_range};
use super::{Column, DisplayTable, Precision, counted, shown_if};
use crate::core::analysis::{Comparison, Pair, Question, SampleNeeded, Scope, Scores, Verdict, pairs};
use crate::core::metrics::Metric;

/// With fewer pairs than this, a two-sided Wilcoxon test cannot reach 0.05.
const FEWEST_PAIRS_FOR_WILCOXON: usize = 6;

/// A column of the paired table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PairedColumn {
    Arm,
    Mean,
    Baseline,
    Difference,
    Interval,
    TTest,
    Wilcoxon,
    Wins,
    Verdict,
    Failed,
}

impl PairedColumn {
    /// Those that have something to say of these rows.
    pub fn for_rows(rows: &[Comparison]) -> Vec<Self> {
        use PairedColumn::*;
        let mut columns = vec![Arm, Mean, Baseline, Difference, Interval, TTest, Wilcoxon, Wins, Verdict];
        if rows.iter().any(|row| row.failed > 0) {
            columns.push(Failed);
        }
        columns
    }

    pub fn column(self, metric: &Metric) -> Column {
        match self {
            Self::Arm => Column::text("arm"),
            Self::Mean => Column::number(metric),
            Self::Baseline => Column::number("baseline"),
            Self::Difference => Column::number("difference"),
            Self::Interval => Column::number("95% interval"),
            Self::TTest => Column::number("t p"),
            Self::Wilcoxon => Column::number("Wilcoxon p"),
            Self::Wins => Column::number("wins"),
            Self::Verdict => Column::text("verdict"),
            Self::Failed => Column::number("failed"),
        }
    }

    pub fn entry(self, row: &Comparison) -> String {
        let precision = Precision::new(&row.metric, row.step);
        match self {
            Self::Arm => row.arm.clone(),
            Self::Mean => precision.plain(row.mean),
            Self::Baseline => precision.plain(row.against_mean),
            Self::Difference => precision.signed(row.difference),
            Self::Interval if row.interval().is_none() => shortage(row.needs).to_owned(),
            Self::Interval => {
                format!("{} to {}", precision.signed(row.ci_low), precision.signed(row.ci_high))
            }
            Self::TTest => p_value(row.t_p),
            Self::Wilcoxon => p_value(row.wilcoxon_p),
            Self::Wins => format!("{}/{}", row.wins, row.pairs),
            Self::Verdict => row.verdict.to_string(),
            Self::Failed => shown_if(row.failed > 0, row.failed),
        }
    }
}

/// What stands in place of an interval.
fn shortage(needs: SampleNeeded) -> &'static str {
    match (needs.windows_needed, needs.seeds_needed) {
        (Some(_), _) => "too few windows",
        (None, Some(_)) => "too few seeds",
        (None, None) => "-",
    }
}

/// `rows` are those of one dataset, and there is at least one.
pub fn comparison_title(rows: &[Comparison]) -> String {
    let fullest = rows.iter().max_by_key(|row| row.pairs).unwrap_or(&rows[0]);
    let mut title = format!("Against {} · {}", fullest.against, fullest.dataset);
    if let Some(step) = fullest.crash_step() {
        title += &format!(" · one crash moves the mean by {}", step_range(step));
    }
    title
}

/// `rows` are those of one dataset, and there is at least one.
pub fn comparison_table(rows: &[Comparison]) -> DisplayTable {
    let shown = PairedColumn::for_rows(rows);
    let columns = shown.iter().map(|one| one.column(&rows[0].metric));
    let entries = rows.iter().map(|row| shown.iter().map(|one| one.entry(row)).collect());
    let mut table = DisplayTable::new(comparison_title(rows), columns, entries);
    if rows[0].arms_compared > 1 {
        table.notes.push(format!("the intervals are corrected for comparing {} arms", rows[0].arms_compared));
    }
    for row in rows {
        table.notes.extend(comparison_notes(row).into_iter().map(|note| format!("{}: {note}", row.arm)));
    }
    table
}

pub fn comparison_notes(row: &Comparison) -> Vec<String> {
    let mut notes = Vec::new();
    if row.verdict == Verdict::LikelyLeak {
        notes.push(
            "it scores more than an honest forecast could; look for test crashes among its inputs".to_owned(),
        );
    } else if row.against_is_likely_leak {
        notes.push(format!("there is no verdict, since {} has likely seen its test crashes", row.against));
    }
    if row.is_copy {
        notes.push(format!("every score is the same as {}'s", row.against));
        return notes;
    }
    let SampleNeeded { windows_needed, seeds_needed, is_out_of_reach } = row.needs;
    if is_out_of_reach {
        notes.push(
            "it is too noisy for any practical run to resolve a difference the size of the margin".to_owned(),
        );
    }
    let needed = [
        windows_needed.map(|count| counted(count, "window")),
        seeds_needed.map(|count| counted(count, "seed")),
    ];
    let needed = needed.into_iter().flatten().collect::<Vec<_>>().join(" and ");
    match (needed.is_empty(), row.ci_low) {
        (true, _) => {}
        (false, None) => notes.push(format!("for an interval, run at least {needed}")),
        (false, Some(_)) => {
            notes.push(format!("about {needed} would resolve a difference the size of the margin"));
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
            "{} of {arm} came from fits that diverged or fell to chance; those that are finite are averaged in",
            counted(failed, "score")
        ));
    }
    if let Some(pairs) = row.seed_pairs {
        let t = p_value(row.seed_t_p);
        let wilcoxon = p_value(row.seed_wilcoxon_p);
        notes.push(format!("pairing on seeds too, which overstates the evidence, gives {pairs} pairs, t p {t} and Wilcoxon p {wilcoxon}"));
    }
    notes
}

/// The windows behind one row of the paired table.
pub fn window_table(scores: &Scores, question: &Question, row: &Comparison) -> DisplayTable {
    let line = |pair: &Pair| {
        let facts = scores.facts(pair.dataset, pair.window);
        let step = facts.step.filter(|_| row.metric.is_hit_rate);
        let precision = Precision::new(&row.metric, step.map(|step| step.min));
        let seeds = pair.arm.seeds.iter().filter(|(seed, _)| seed.is_some());
        let seeds: Vec<String> = seeds.map(|(_, &value)| precision.plain(Some(value))).collect();
        vec![
            shown_if(row.scope == Scope::Pooled, scores.dataset_name(pair.dataset)),
            pair.window.to_string(),
            precision.signed(Some(pair.difference())),
            precision.plain(Some(pair.arm.mean)),
            precision.plain(Some(pair.baseline.mean)),
            facts.crashes.map_or(String::new(), |crashes| crashes.to_string()),
            step.map_or(String::new(), step_range),
            seeds.join(" "),
        ]
    };
    let columns = [
        Column::text("dataset"),
        Column::text("window"),
        Column::number("diff"),
        Column::number("arm"),
        Column::number("baseline"),
        Column::number("crashes"),
        Column::number("step"),
        Column::text("each seed"),
    ];
    let pairs = pairs(scores, question, row.scope, row.arm_id);
    DisplayTable::new(format!("{} by window", row.arm), columns, pairs.iter().map(line))
        .without_empty_columns()
}
