//! A ranking as sentences and tables.

use super::{Column, DisplayTable, counted, shown_if};
use crate::core::dataset::{Day, Period};
use crate::core::ranking::{BANDS, Change, FEWEST_HELD_OUT, LEVEL, Movement, Ranking, Row, Unit, band_ends};

/// With fewer crashes in all, most sites' places come from their kind of road and not from their records.
const THIN_RECORDS: usize = 500;

/// As `from 2014 to 2018` for whole years, and otherwise with the days.
pub(super) fn in_words(Period { first, last }: Period) -> String {
    let is_new_year = |day: Day| (day - 1).year() != day.year();
    match (is_new_year(first) && is_new_year(last + 1), first.year() == last.year()) {
        (true, true) => format!("in {}", first.year()),
        (true, false) => format!("from {} to {}", first.year(), last.year()),
        _ => format!("from {} to {}", first.date().format("%-d %B %Y"), last.date().format("%-d %B %Y")),
    }
}

/// The figure to quote comes first.
pub fn headline(ranking: &Ranking) -> [String; 2] {
    if ranking.segments.dataset.coverage.is_empty() {
        return [
            "Ranked by its streets alone, from what other datasets teach.",
            "It has no crash records to check that on.",
        ]
        .map(str::to_owned);
    }
    let figures = &ranking.headline;
    let (whole, place) = match ranking.options.unit {
        Unit::Junctions => ("junctions", " at junctions"),
        Unit::Links | Unit::Corridors => ("road length", ""),
    };
    let top = format!("top {}% of the {whole}", ranking.options.top);
    let crashes = format!("{}{place}", ranking.options.counted());
    let held_out = match figures.held_out {
        Some(share) => {
            let when = in_words(figures.held_out_period);
            format!("Chosen beforehand, the {top} had {:.0}% of the {crashes} {when}.", 100.0 * share)
        }
        None if (figures.held_out_crashes as f64) < FEWEST_HELD_OUT => {
            format!("There are too few later {crashes} to check the list on.")
        }
        None => "The arm has no earlier forecast, so the list is not checked on later crashes.".to_owned(),
    };
    let in_sample = format!(
        "With hindsight, which flatters it, today's {top} holds {:.0}% of those {}.",
        100.0 * figures.in_sample,
        in_words(figures.in_sample_period)
    );
    [held_out, in_sample]
}

/// Where the records are too few for the order to mean much.
pub fn thin_records(ranking: &Ranking) -> Option<String> {
    let crashes = &ranking.segments.dataset.crashes;
    let count = crashes.iter().filter(|crash| ranking.options.weight(crash.casualties) > 0.0).count();
    (1..THIN_RECORDS).contains(&count).then(|| {
        format!("The records hold only {count} {}, so the order is uncertain, and a site may be listed for its kind of road alone.", ranking.options.counted())
    })
}

/// Three figures for a small rate, and none after the point for a large one.
pub fn rate(value: f64) -> String {
    let decimals = [100.0, 10.0].iter().filter(|&&limit| value.abs() < limit).count();
    format!("{value:.decimals$}")
}

pub fn interval(row: &Row) -> String {
    row.interval.map_or(String::new(), |[low, high]| format!("{low} to {high}"))
}

pub fn site_name(row: &Row) -> &str {
    if row.site.name.is_empty() { "(unnamed)" } else { &row.site.name }
}

fn joined_ends([from, to]: [&str; 2]) -> String {
    if from == to { from.to_owned() } else { format!("{from} - {to}") }
}

pub fn cross_streets(row: &Row) -> String {
    joined_ends([&row.site.between[0], &row.site.between[1]])
}

/// As `7`, or `7=` for a tie. `place` is the row's in the list.
pub(super) fn shown_rank(ranking: &Ranking, place: usize) -> String {
    let rank = ranking.rows[place].rank;
    let is_tied = rank != place + 1 || ranking.rows.get(place + 1).is_some_and(|next| next.rank == rank);
    format!("{rank}{}", shown_if(is_tied, "="))
}

pub fn ranking_table(ranking: &Ranking, limit: usize) -> DisplayTable {
    let line = |(place, row): (usize, &Row)| {
        let mut cells = vec![
            shown_rank(ranking, place),
            site_name(row).to_owned(),
            cross_streets(row),
            shown_if(row.site.length > 0.0, row.site.length.round()),
            row.record.crashes.to_string(),
            row.record.ksi().map_or(String::new(), |ksi| ksi.to_string()),
        ];
        cells.extend([row.observed, row.predicted, row.expected, row.excess()].map(rate));
        cells.extend([interval(row), shown_if(ranking.options.is_per_km(), rate(row.score))]);
        cells
    };
    let numbers =
        ["metres", "crashes", "KSI", "observed", "predicted", "expected", "excess", "next year", "per km"];
    let columns = [Column::number("rank"), Column::text("name"), Column::text("between")];
    let rows = ranking.rows.iter().enumerate().take(limit).map(line);
    let mut table = DisplayTable::new("", columns.into_iter().chain(numbers.map(Column::number)), rows)
        .without_empty_columns();
    let next_year = shown_if(
        ranking.rows[0].interval.is_some(),
        format!("; next year is a {:.0}% interval", 100.0 * LEVEL),
    );
    table.notes.extend(thin_records(ranking));
    table.notes.push(format!(
        "observed, predicted, expected and excess are {} a year{next_year}",
        ranking.options.counted()
    ));
    table.notes.push(ranking.method());
    table
}

/// Of the network's length, or of its junctions.
pub fn band_names(ranking: &Ranking) -> [String; BANDS] {
    let [first, second, third] =
        band_ends(ranking.options.top).map(|end| format!("top {}%", (100.0 * end).round() / 100.0));
    [first, second, third, "the rest".to_owned()]
}

/// Each link's band. One that is not wholly in a site is in the last.
pub fn link_bands(ranking: &Ranking) -> Vec<usize> {
    let mut bands = vec![BANDS - 1; ranking.segments.all.len()];
    for row in &ranking.rows {
        for link in ranking.links_within(row) {
            bands[link] = row.band;
        }
    }
    bands
}

pub fn changes_table(changes: &[Change], [before, now]: [&Ranking; 2], limit: Option<usize>) -> DisplayTable {
    let line = |change: &Change| {
        vec![
            if change.change == Movement::Entered { "entered" } else { "left" }.to_owned(),
            change.name.clone(),
            joined_ends([&change.from_street, &change.to_street]),
            change.rank_before.to_string(),
            change.rank.to_string(),
            change.crashes_since.to_string(),
            change.site_id.clone(),
        ]
    };
    let list = limit.map_or(format!("top {}%", now.options.top), |limit| format!("first {limit}"));
    let entered = changes.iter().filter(|change| change.change == Movement::Entered).count();
    let title = format!(
        "From {} to {}, {} entered the {list} of the {}, and {} left",
        before.records().last,
        now.records().last,
        counted(entered, "site"),
        now.options.unit.name(),
        changes.len() - entered
    );
    let mut columns = ["", "name", "between"].map(Column::text).to_vec();
    columns.extend(["rank before", "rank now", "crashes since"].map(Column::number));
    columns.push(Column::text("id"));
    DisplayTable::new(title, columns, changes.iter().map(line)).without_empty_columns()
}
