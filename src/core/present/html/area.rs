//! One area's part of the report, in words for a reader who is no analyst.

use maud::{Markup, html};

use super::super::ranking::{cross_streets, in_words, shown_rank, thin_records};
use super::super::site::record_text;
use super::super::{headline, rate, site_name};
use super::maps;
use crate::core::dataset::Crash;
use crate::core::import::{Reason, Report};
use crate::core::ranking::{RankBy, Ranking, Record, Row, Unit, YearRecord, by_year};

const LISTED_SITES: usize = 25;
const DESCRIBED_SITES: usize = 10;
const MOST_YEARS_DRAWN: usize = 15;

/// One dataset in a report.
pub struct Area<'a> {
    pub name: &'a str,
    pub ranking: &'a Ranking,
    /// That of its import, unless it has been imported again since.
    pub import: Option<&'a Report>,
}

/// As `12,345`.
fn grouped(count: usize) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}

fn totals(ranking: &Ranking) -> Markup {
    let period = ranking.headline.in_sample_period;
    let crashes = ranking.segments.all_crashes(period);
    let recorded = ranking.segments.dataset.recorded;
    let people =
        |count: fn(&Crash) -> u16| grouped(crashes.iter().map(|crash| usize::from(count(crash))).sum());
    let user =
        ranking.options.road_user.map_or(String::new(), |user| format!(" that hurt a {}", user.name()));
    html! {
        div.totals {
            @if recorded.severity { p { b { (people(|crash| crash.casualties.fatal)) } "killed" } }
            @if recorded.knows_serious() { p { b { (people(|crash| crash.casualties.serious)) } "seriously injured" } }
            p { b { (grouped(crashes.len())) } "crashes" (user) }
        }
        p.note {
            "Recorded on these roads " (in_words(period)) ". "
            @if recorded.severity { "Where a record gives only a crash's worst injury, one person is counted, so the true numbers may be higher." }
            @else { "The records do not say who was hurt, or how badly." }
        }
    }
}

/// The darker part of each bar is the crashes that killed or seriously injured someone.
fn year_bars(years: &[YearRecord]) -> Markup {
    let years = &years[years.len().saturating_sub(MOST_YEARS_DRAWN)..];
    let most = years.iter().map(|year| year.record.crashes).max().unwrap_or(0).max(1);
    let height = |crashes: u32| format!("height:{:.2}em", 3.0 * f64::from(crashes) / f64::from(most));
    html! { div.years { @for &YearRecord { year, is_whole, record } in years { @let grave = record.ksi().or(record.fatal).unwrap_or(0);
        div { (record.crashes) i style=(height(record.crashes - grave)) {} i.grave style=(height(grave)) {} small { "’" (format!("{:02}", year % 100)) @if !is_whole { "*" } } }
    } } }
}

fn list(ranking: &Ranking) -> Markup {
    let options = &ranking.options;
    let first = &ranking.rows[0];
    let has_length = options.unit != Unit::Junctions;
    let figure = match options.by {
        RankBy::Excess => "More than similar sites, a year",
        RankBy::Observed | RankBy::ObservedDensity => "Recorded a year",
        RankBy::Density | RankBy::Expected => "Expected a year",
    };
    html! { table.sites {
        thead { tr {
            th {} th { "Site" } th.number { (figure) @if options.is_per_km() { ", per km" } } th.number { "Crashes" }
            @if first.record.ksi().is_some() { th.number { "Fatal or serious" } }
            @if has_length { th.number.spare { "Metres" } }
        } }
        tbody { @for (place, row) in ranking.rows.iter().enumerate().take(LISTED_SITES) { tr {
            td.number { (shown_rank(ranking, place)) }
            td { (site_name(row)) small { (cross_streets(row)) } }
            td.number { b { (rate(row.score)) } } td.number { (row.record.crashes) }
            @if let Some(ksi) = row.record.ksi() { td.number { (ksi) } }
            @if has_length { td.number.spare { (row.site.length.round()) } }
        } } }
    } }
}

fn entry(ranking: &Ranking, row: &Row) -> Markup {
    let raised: Vec<&str> =
        row.reasons.iter().filter(|reason| reason.factor > 1.0).map(|reason| reason.cause).collect();
    let has_records = ranking.records().days() > 0;
    let about = |yearly: f64| if yearly >= 3.0 { format!("{yearly:.0}") } else { format!("{yearly:.1}") };
    html! { section.site {
        div {
            h4 { (row.rank) ". " (site_name(row)) }
            @if row.site.length > 0.0 { p.note { (cross_streets(row)) " · " (row.site.length.round()) " m" } }
            @if has_records { p { "It had " (record_text(row.record)) ", " (in_words(ranking.headline.in_sample_period)) "." } }
            p {
                "If nothing changes, expect about " (about(row.expected)) " " (ranking.options.counted()) " a year"
                @if let Some([low, high]) = row.interval { " (" (low) " to " (high) " next year)" }
                @if has_records { ", where a similar site has " (about(row.predicted)) } "."
                @if !raised.is_empty() { " What raises the forecast: " (raised.join("; ")) "." }
            }
            (year_bars(&ranking.years_at(row)))
        }
        (maps::close_view(ranking, row))
    } }
}

fn left_out(import: &Report) -> Markup {
    let is_a_crash_here = |reason: &Reason| !matches!(reason, Reason::SameCrash | Reason::Duplicate);
    let reasons: Vec<_> = import.rejected.iter().filter(|(reason, _)| is_a_crash_here(reason)).collect();
    let fatal = import.by_severity.get("fatal").map_or(0, |tally| tally.rejected);
    html! {
        p {
            (grouped(import.crashes)) " crashes were placed on these roads. "
            @if reasons.is_empty() { "No crash in the files was left out." }
            @else { "These were left out" @if fatal > 0 { ", among them " (grouped(fatal)) " that killed someone" } ":" }
        }
        ul {
            @for (reason, &count) in reasons { li { (grouped(count)) ": " (reason.describe()) } }
            @for gap in &import.coverage.gaps { li { "There are no records " (in_words(*gap)) "." } }
        }
        @for note in &import.notes { p.note { "Noted when the files were read: " (note) "." } }
    }
}

pub fn section(&Area { name, ranking, import }: &Area, is_alone: bool) -> Markup {
    let options = &ranking.options;
    let dataset = &ranking.segments.dataset;
    let has_records = !dataset.coverage.is_empty();
    let [held_out, in_sample] = headline(ranking);
    let counted: Vec<&Crash> =
        dataset.crashes.iter().filter(|crash| options.weight(crash.casualties) > 0.0).collect();
    let years = by_year(&counted, &dataset.coverage, dataset.recorded);
    let sites = if options.unit == Unit::Links { "stretches of road" } else { options.unit.name() };
    let described = &ranking.rows[..DESCRIBED_SITES.min(ranking.rows.len())];
    let has_grave = Record::empty(dataset.recorded).fatal.is_some();
    html! {
        @if !is_alone { h2.area { (name) } }
        @if has_records { (totals(ranking)) }
        p.headline { strong { (held_out) } " " (in_sample) }
        @if let Some(warning) = thin_records(ranking) { p.warning { (warning) } }
        figure { (maps::overview(ranking, DESCRIBED_SITES)) }
        h2 { "The first " (LISTED_SITES.min(ranking.rows.len())) " " (sites) }
        p.note {
            "In order of " (options.order()) ". " @if has_records { "Crashes are those " (in_words(ranking.headline.in_sample_period)) }
            @if let Some(radius) = options.junction_radius { ", within " (radius) " m of the junction" } @if has_records { "." }
        }
        (list(ranking))
        h2 { "The first " (described.len()) ", one by one" }
        @if has_records { p.legend {
            "Each map has the same years' crashes, with a larger mark where there were several. "
            @if has_grave { span { i.round.fatal {} "fatal" } " " span { i.round.serious {} "serious" } " " span { i.round.slight {} "other" } " " }
            "The bars are crashes by year" @if has_grave { ", with the fatal and serious ones darker" } "."
            @if years.iter().any(|year| !year.is_whole) { " A year marked * is only partly recorded." }
        } }
        @for row in described { (entry(ranking, row)) }
        @if has_records {
            h2 { "The records" }
            figure { figcaption { "All " @if options.is_count() { (options.counted()) } @else { "counted crashes" } " on these roads, by year" } (year_bars(&years)) }
            @if let Some(import) = import { (left_out(import)) }
        }
        p.note { (ranking.method()) }
    }
}
