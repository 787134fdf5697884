//! The report: one HTML file that needs nothing else. Every text is escaped by the template.

mod area;
mod maps;

use maud::{DOCTYPE, Markup, PreEscaped, html};

pub use self::area::Area;
use super::chart::svg;
use super::{Chart, DisplayTable, View, plan_lines};
use crate::core::analysis::{Question, Scores};
use crate::core::store::Run;

const METHOD: [&str; 3] = [
    "Crashes are partly chance: a site can have a bad few years and then a quiet few. So each site's record is weighed against what its kind of road and its surroundings suggest, and the result is what is expected there.",
    "A similar site is one of the same size and kind of road, judged from the other sites alone.",
    "To check the list, it was made again without the last of the records, and set against the crashes that followed. That is the figure to plan with.",
];
const INTERVALS: &str = "A range for next year is meant to hold nine times in ten. It allows for chance and for last year's errors, but not for a change in traffic or in how crashes are recorded.";
const LIMITS: [&str; 4] = [
    "Only recorded crashes count. Slight injuries, and those of people on foot or on bicycles, are often not reported.",
    "A crash goes to the nearest road, which near a junction or under a bridge may be the wrong one.",
    "The network is a snapshot. A site that has been rebuilt still carries its old record.",
    "The list says where crashes are likely. It does not say why, what would help, or how safe a road is for each journey.",
];

fn html_table(table: &DisplayTable) -> Markup {
    html! {
        @if !table.title.is_empty() { h3 { (table.title) } }
        div.scroll { table.figures {
            @if table.has_header() { thead { tr { @for column in &table.columns { th.number[column.is_numeric] { (column.header) } } } } }
            tbody { @for row in &table.rows { tr { @for (cell, column) in row.iter().zip(&table.columns) { td.number[column.is_numeric] { (cell) } } } } }
        } }
        @for note in &table.notes { p.note { (note) } }
    }
}

/// The figure for print, whose texts are escaped already. Within a page it needs no namespace.
fn figure(chart: &Chart) -> Markup {
    let drawing = svg(std::slice::from_ref(chart))
        .unwrap_or_default()
        .replace(" xmlns=\"http://www.w3.org/2000/svg\"", "");
    html! { div.chart role="img" aria-label=(chart.title) { (PreEscaped(drawing)) } }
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
        @for (table, chart) in paired.tables.iter().zip(&paired.charts) { (html_table(table)) (figure(chart)) }
        @for chart in &curves.charts { (figure(chart)) }
    }
}

/// With no `title`, it is called after its areas.
pub fn report(title: Option<&str>, areas: &[Area], run: Option<(&Run, &Scores)>) -> String {
    let place = |area: &Area| {
        let words = area
            .name
            .split(['-', '_'])
            .map(|word| word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)));
        words.map(String::from_iter).collect::<Vec<_>>().join(" ")
    };
    let usual = format!(
        "Where road crashes are most likely in {}",
        Vec::from_iter(areas.iter().map(place)).join(", ")
    );
    let title = title.unwrap_or(&usual);
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { (title) }
                style { (PreEscaped(include_str!("report.css"))) }
            }
            body {
                h1 { (title) }
                @for area in areas { (area::section(area, areas.len() == 1)) }
                @if let Some((run, scores)) = run { (evidence(run, scores)) }
                h2 { "How the list was made" }
                @for paragraph in METHOD { p { (paragraph) } }
                @if areas.iter().any(|area| area.ranking.rows[0].interval.is_some()) { p { (INTERVALS) } }
                h2 { "What it cannot say" }
                ul { @for limit in LIMITS { li { (limit) } } }
            }
        }
    };
    page.into_string()
}
