//! The controls.

use anyhow::Result;

use super::{Source, View};
use crate::core::analysis::{Control, LeakCheck, Question, Scores, controls};
use crate::core::present::figures::p_value;
use crate::core::present::{Column, DisplayTable, Output, Precision};

pub const VIEW: View = View {
    name: "controls",
    summary: "chance levels, crash counts and holidays",
    source: Source::Scores(output),
};

fn output(scores: &Scores, question: &Question) -> Result<Output> {
    let rows = controls(scores, &question.metric);
    let line = |row: &Control| {
        let precision = Precision::new(&question.metric, row.step);
        // A mean over the holiday windows alone moves in larger steps.
        let coarse = Precision::new(
            &question.metric,
            row.step.map(|step| step * row.windows as f64 / row.holiday_windows.max(1) as f64),
        );
        vec![
            row.arm.clone(),
            precision.plain(Some(row.mean)),
            p_value(row.chance_p),
            match row.leak_check {
                Some(LeakCheck::Passed) => "passed".to_owned(),
                Some(LeakCheck::Failed) => "likely leak".to_owned(),
                None => String::new(),
            },
            Precision::new(&question.metric, None).signed(row.per_crash),
            p_value(row.per_crash_p),
            coarse.signed(row.holiday_difference),
            p_value(row.holiday_p),
        ]
    };
    let table = |rows: &[Control]| {
        let Control { dataset, windows, holiday_windows, .. } = &rows[0];
        let columns = [
            Column::text("arm"),
            Column::number(&question.metric),
            Column::number("p against chance"),
            Column::text("leak check"),
            Column::number("for each crash"),
            Column::number("p"),
            Column::number("holidays"),
            Column::number("Welch p"),
        ];
        DisplayTable::new(
            format!("Controls · {dataset} · {holiday_windows} of {windows} windows hold Christmas or Easter"),
            columns,
            rows.iter().map(line),
        )
        .without_empty_columns()
    };
    Output::new(&rows, rows.chunk_by(|a, b| a.dataset == b.dataset).map(table).collect())
}
