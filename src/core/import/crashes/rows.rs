//! One table's rows: the day, link and injuries of each, or the reason that it is left out.

use std::borrow::Cow;

use anyhow::Result;
use geo::Coord;
use rayon::prelude::*;

use super::super::injuries::{self, Hurt};
use super::super::known::Word;
use super::super::layout::{Field, Place, RowKind};
use super::super::place::Locator;
use super::super::rejects::Reason;
use super::super::roads::Roads;
use super::super::source::{Lacks, Source};
use super::super::{ImportOptions, Progress, Stage};
use super::{days, default_points, same_crash};
use crate::core::dataset::{Day, Recorded};
use crate::core::reading::{Quantity, normalise_header};
use crate::core::spatial::Nearest;

const ROWS_PER_REPORT: usize = 1 << 14;
/// What a server's page of results often holds.
const PAGE_SIZES: [usize; 2] = [1000, 2000];

#[derive(Clone, Copy)]
pub struct Row {
    pub day: Option<Day>,
    /// In the network's metres.
    pub position: Option<Coord>,
    pub nearest: Option<Nearest>,
    pub hurt: Hurt,
    /// The crashes that it stands for.
    pub count: u32,
    pub rejected: Option<Reason>,
}

impl Row {
    pub fn is_kept(&self) -> bool {
        self.rejected.is_none()
    }
}

pub struct Rows {
    pub all: Vec<Row>,
    pub recorded: Recorded,
    /// Whether some severity was not understood.
    pub has_doubts: bool,
    /// Whether each row's id proves anything.
    pub has_sound_id: Vec<bool>,
    /// `None` where rows name their links.
    pub locator: Option<Locator>,
}

pub struct CrashFile {
    pub source: Source,
    pub rows: Rows,
}

impl CrashFile {
    pub fn id(&self, row: usize) -> Option<Cow<'_, str>> {
        self.source.column(Field::Id)?.code(row)
    }

    pub fn sound_id(&self, row: usize) -> Option<Cow<'_, str>> {
        self.id(row).filter(|_| self.rows.has_sound_id[row])
    }
}

/// Decides whatever the reading leaves open.
pub fn read(
    source: &mut Source,
    roads: &Roads,
    options: &ImportOptions,
    progress: &Progress,
) -> Result<Rows> {
    find_id(source);
    // Each is decided even if another cannot be, so that the reading shows as much as it can.
    let days = days::read(source, roads, options.date_order);
    let locator = find_place(source, roads);
    let counts = read_counts(source);
    let injuries = injuries::read(source);
    let (days, locator) = match (days, locator) {
        (_, Err(error)) if error.is::<Lacks>() => return Err(error),
        (days, locator) => (days?, locator?),
    };
    let injuries = injuries?;
    let recorded = Recorded { months_only: days.are_months, ..injuries.recorded };
    let today = Day::from(chrono::Local::now().date_naive());
    let new_row = |(index, hurt): (usize, Hurt)| {
        let day = days.times[index].map(|time| Day::from(time.date()));
        let count = counts.as_ref().map_or(Some(1), |counts| counts[index]);
        let step = day.map(|day| recorded.finest_cadence().step(day, 0));
        let rejected = match step {
            None => Some(Reason::BadDate),
            Some(step) if step.first > today + 1 => Some(Reason::FutureDate),
            Some(step) if options.from.is_some_and(|from| step.first < from) => Some(Reason::OutsidePeriod),
            Some(step) if options.to.is_some_and(|to| step.last > to) => Some(Reason::OutsidePeriod),
            Some(_) => count.is_none().then_some(Reason::BadCount),
        };
        Row { day, position: None, nearest: None, hurt, count: count.unwrap_or(1), rejected }
    };
    let mut all: Vec<Row> = injuries.rows.into_par_iter().enumerate().map(new_row).collect();
    progress.begin(Stage::Snapping, all.len());
    match &locator {
        Some(locator) => snap(&mut all, source, locator, roads, options.max_snap, progress),
        None => find_links(&mut all, source, roads),
    }
    let has_sound_id = same_crash::merge(&mut all, source, &days);
    if locator.is_some() {
        default_points::reject(&mut all, source, roads);
    }
    for row in all.iter_mut().filter(|row| row.is_kept() && row.nearest.is_none()) {
        row.rejected = Some(match row.position {
            None if locator.is_none() => Reason::NoSuchLink,
            None => Reason::NoLocation,
            Some(position) if roads.is_outside(position) => Reason::OutsideBoundary,
            Some(_) => Reason::TooFar,
        });
    }
    if PAGE_SIZES.contains(&source.table.rows) {
        source.note("it has a round number of rows; check that the server did not cut the download short");
    }
    Ok(Rows { all, recorded, has_doubts: injuries.has_doubts, has_sound_id, locator })
}

pub fn find_id(source: &mut Source) {
    // A table of counts may call its column `number of crashes`.
    let count = source.with_usual_name(Field::Count);
    let by_words =
        source.free_where(|words| words.is_crash_id()).into_iter().find(|&position| Some(position) != count);
    let bare =
        || source.free_named("id").or(source.free_where(|words| words.is_just(Word::Id)).first().copied());
    source.offer(Field::Id, source.with_usual_name(Field::Id).or(by_words).or_else(bare));
}

/// `None` for a table that names its links, and has no coordinates.
fn find_place(source: &mut Source, roads: &Roads) -> Result<Option<Locator>> {
    let link_fields = [Field::Link, Field::From, Field::To];
    let is_by_link = source.reading.place == Some(Place::Link)
        || source.reading.place.is_none() && link_fields.into_iter().any(|field| source.is_named(field));
    let lacks = if is_by_link {
        Lacks("name the column `link`, or both `from` and `to`".to_owned()).into()
    } else {
        match Locator::new(source, roads) {
            Err(error) if error.is::<Lacks>() => error,
            outcome => return outcome.map(Some),
        }
    };
    for field in link_fields {
        source.offer(field, source.with_usual_name(field));
    }
    let names_links = source.has(Field::Link) || source.has(Field::From) && source.has(Field::To);
    if !names_links {
        return Err(lacks);
    }
    source.reading.place = Some(Place::Link);
    Ok(None)
}

/// `None` unless the table holds counts.
fn read_counts(source: &mut Source) -> Option<Vec<Option<u32>>> {
    // Beside coordinates and a crash's own id, a bare `count` counts something else.
    let is_of_crashes = |&position: &usize| {
        let has_crash_id = source.positions(Field::Id).iter().any(|&id| source.words[id].has(Word::Crash));
        let is_bare = normalise_header(source.header(position)) == "count";
        let column = &source.table.columns[position];
        let is_numeric =
            column.share(|value| source.decimal(position, Quantity::Whole).whole(value).is_some()) > 0.5;
        let is_all_ones = column.values().all(|value| value.code() == "1");
        source.reading.place == Some(Place::Link) || is_numeric && !is_all_ones && !(is_bare && has_crash_id)
    };
    if source.reading.row.is_none_or(|kind| kind == RowKind::Count) {
        source.offer(Field::Count, source.with_usual_name(Field::Count).filter(is_of_crashes));
    }
    let position = *source.positions(Field::Count).first()?;
    source.reading.row = Some(RowKind::Count);
    source.note("it holds counts; a row with a count of n is reported as n rows");
    let decimal = source.settle_decimal(position, Quantity::Whole);
    let count = |row| decimal.whole(source.table.columns[position].get(row)?)?.try_into().ok();
    Some((0..source.table.rows).map(count).collect())
}

fn snap(
    rows: &mut [Row],
    source: &Source,
    locator: &Locator,
    roads: &Roads,
    max_snap: f64,
    progress: &Progress,
) {
    rows.par_iter_mut().enumerate().for_each(|(index, row)| {
        if index.is_multiple_of(ROWS_PER_REPORT) {
            progress.advance(ROWS_PER_REPORT);
        }
        if row.is_kept() {
            row.position = locator.position(source, index, roads);
            row.nearest = row.position.and_then(|position| roads.index.nearest(position, max_snap));
        }
    });
}

fn find_links(rows: &mut [Row], source: &mut Source, roads: &Roads) {
    let by_id = source.has(Field::Link);
    let (links, has_shared_names) = roads.links_by_name(by_id);
    if has_shared_names {
        source.note("where an id names several links, as of a street that was split at its junctions, its crashes are on the longest");
    }
    let fields = if by_id { [Field::Link; 2] } else { [Field::From, Field::To] };
    let columns = fields.map(|field| source.column(field));
    for (index, row) in rows.iter_mut().enumerate() {
        let [one, other] =
            columns.map(|column| column.and_then(|column| column.code(index)).unwrap_or_default());
        if let Some(&line) = links.get(&[&*one, &*other]) {
            row.position = Some(roads.network.link(line as usize).middle());
            row.nearest = Some(Nearest { line, distance: 0.0 });
        }
    }
}
