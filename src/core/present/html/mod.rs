//! The report: one HTML file that needs nothing else. Every text is escaped by the template.

mod figures;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::{DisplayTable, View, headline, plan_lines, ranking_table};
use crate::core::analysis::{Question, Scores};
use crate::core::ranking::Ranking;
use crate::core::store::Run;

const LISTED_SITES: usize = 25;
const METHOD: [(&str, &str); 5] = [
    (
        "Observed",
        "is what the records hold, over their last five years at most. KSI counts the crashes that killed or seriously injured someone.",
    ),
    ("Predicted", "is what a site like this one would have, judged without its own crashes."),
    (
        "Expected",
        "weighs the site's own record against that prediction, so a run of bad luck counts for less. The excess is expected less predicted.",
    ),
    (
        "Next year",
        "is an interval that held nine times in ten when the last twelve months were hidden from the model.",
    ),
    ("Held out", "figures come from crashes that the ranking had not seen. They are the ones to plan with."),
];
const LIMITS: [&str; 4] = [
    "Only recorded crashes count. Slight injuries, and those of people on foot or on bicycles, are often not reported.",
    "A crash goes to the nearest road, which near a junction or under a bridge may be the wrong one.",
    "The network is a snapshot. A site that has been rebuilt still carries its old record.",
    "The list says where crashes are likely. It does not say why, what would help, or how safe a road is for each journey.",
];

fn html_table(table: &DisplayTable) -> Markup {
    html! {
        @if !table.title.is_empty() { h3 { (table.title) } }
        div.scroll { table {
            @if table.has_header() { thead { tr { @for column in &table.columns { th.number[column.is_numeric] { (column.header) } } } } }
            tbody { @for row in &table.rows { tr { @for (cell, column) in row.iter().zip(&table.columns) { td.number[column.is_numeric] { (cell) } } } } }
        } }
        @for note in &table.notes { p.note { (note) } }
    }
}

fn ranking_section(name: &str, ranking: &Ranking) -> Markup {
    let [in_sample, held_out] = headline(ranking);
    html! {
        h2 { "Where crashes are likely in " (name) }
        p.headline { strong { (in_sample) } " " (held_out) }
        (figures::map(ranking, LISTED_SITES))
        h3 { "The first " (LISTED_SITES.min(ranking.rows.len())) " " (ranking.options.unit.name()) }
        (html_table(&ranking_table(ranking, LISTED_SITES)))
        @if !ranking.segments.dataset.coverage.is_empty() {
            h3 { "Crashes by month" }
            (figures::months(&ranking.segments.dataset))
        }
    }
}

fn evidence(run: &Run, scores: &Scores) -> Markup {
    let status = run.status();
    // A run with one arm, or with no scores yet, has less to show.
    let [paired, curves] = [View::PAIRED, View::CURVE].map(|view| {
        Question::usual(scores).and_then(|question| view.output(&[], scores, &question)).unwrap_or_default()
    });
    html! {
        h2 { "How well each model predicted" }
        p {
            "Each model ranked the roads before a period that it had not seen. Its score, acchr@20, is the percentage of that period's "
            "crashes on the top fifth of its list; chance gives 20. A model is called better or worse only when the whole interval "
            "of its difference lies on one side of zero."
        }
        @if status.cells_done < status.cells { p { strong { "Provisional: " (status.cells_done) " of " (status.cells) " fits have finished." } } }
        (html_table(&DisplayTable::of_lines("", plan_lines(&run.spec))))
        @for (table, chart) in paired.tables.iter().zip(&paired.charts) { (html_table(table)) (figures::chart(chart)) }
        @for chart in &curves.charts { (figures::chart(chart)) }
    }
}

pub fn report(title: &str, rankings: &[(&str, &Ranking)], run: Option<(&Run, &Scores)>) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { "Road risk: " (title) }
                style { (PreEscaped(include_str!("report.css"))) }
            }
            body {
                h1 { "Road risk: " (title) }
                @for (name, ranking) in rankings { (ranking_section(name, ranking)) }
                @if let Some((run, scores)) = run { (evidence(run, scores)) }
                h2 { "Method" }
                @for (term, meaning) in METHOD { p { strong { (term) } " " (meaning) } }
                h2 { "Limits" }
                ul { @for limit in LIMITS { li { (limit) } } }
            }
        }
    };
    page.into_string()
}
