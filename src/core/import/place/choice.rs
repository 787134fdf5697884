//! Of the columns and coordinate systems that a table's places could have, those that fit the roads.

use anyhow::{Result, bail};
use geo::Coord;

use super::super::layout::{Field, Place};
use super::super::roads::Roads;
use super::super::source::{Lacks, Source};
use super::fit::{Fit, sample};
use super::{Columns, Way, candidates};
use crate::core::spatial::Crs;
use crate::core::stats::quantile;

const NAME_THEM: &str = "name them with --column longitude=HEADER --column latitude=HEADER, or x and y";
/// A later candidate must fit this much better to be taken, so that chance does not decide.
const CLEARLY_BETTER: f64 = 1.25;
/// Crashes lie on roads. Points whose median distance is above this share of chance's do not.
const OFF_ROAD: f64 = 0.9;
/// A system that nothing names is taken only if it does this much better than chance.
const ON_ROAD: f64 = 0.75;
/// Columns that no header names must put this share of their rows in the network's area.
const LEAST_SHARE_NEAR: f64 = 0.2;
/// In metres. Two pairs of columns that are further apart disagree.
const AGREEMENT: f64 = 30.0;
const SYSTEMS_SUGGESTED: usize = 4;
const METRES_PER_DEGREE: f64 = 111_000.0;

/// Writes its choice into the reading.
pub(super) fn choose(source: &mut Source, roads: &Roads) -> Result<Place> {
    let stated = candidates::stated(source)?;
    let is_stated = !stated.is_empty();
    let named = if is_stated { stated } else { candidates::named(source) };
    let mut fits = fit_each(&named, source, roads)?;
    let is_found = |fits: &[Fit]| fits.iter().any(|fit| fit.score() > 0.0);
    if !is_stated && !is_found(&fits) {
        let swapped: Vec<Columns> = named.iter().filter_map(swapped).collect();
        fits.extend(fit_each(&swapped, source, roads)?.into_iter().filter(|fit| fit.score() > 0.0));
    }
    if !is_stated && !is_found(&fits) {
        let mut others = fit_each(&candidates::unnamed(source), source, roads)?;
        others.retain(|fit| fit.share_near() > LEAST_SHARE_NEAR);
        fits.extend(others);
    }
    let mut best = 0;
    for (index, fit) in fits.iter().enumerate() {
        if fit.score() > CLEARLY_BETTER * fits[best].score() {
            best = index;
        }
    }
    let Some(chosen) = fits.get(best) else {
        let columns = source.table.header_list();
        bail!(Lacks(format!(
            "no columns are known to hold the place; {NAME_THEM}. Its columns are {columns}"
        )));
    };
    let is_off_road = chosen.against_chance(roads).is_some_and(|ratio| ratio > OFF_ROAD);
    if is_assumed(&chosen.way, source) && (is_off_road || chosen.score() == 0.0) {
        let found = search_systems(&named, is_stated, source, roads)?;
        source.note(format!("it names no coordinate system; {} fits the roads", found.way.crs.name()));
        return Ok(record(source, &found.way, None));
    }
    if is_off_road {
        source.note(
            "its places lie no nearer the roads than chance would put them; check their coordinate system",
        );
    }
    let fallback = fallback(&fits, best, source);
    Ok(record(source, &chosen.way, fallback))
}

fn swapped(columns: &Columns) -> Option<Columns> {
    let &Columns::Pair { x, y } = columns else { return None };
    Some(Columns::Pair { x: y, y: x })
}

fn is_in_degrees(way: &Way, source: &Source) -> bool {
    let points: Vec<Coord> = sample(source.table.rows).filter_map(|row| way.written(source, row)).collect();
    2 * points.iter().filter(|point| point.x.abs() <= 180.0 && point.y.abs() <= 180.0).count() >= points.len()
}

/// Whether it is a grid that neither the user, the file nor the publisher names.
fn is_assumed(way: &Way, source: &Source) -> bool {
    let has_own = way.columns == Columns::Geometry && source.table.crs.is_some();
    let is_published = source.publisher.is_some_and(|publisher| publisher.grid.is_some());
    !way.crs.is_degrees() && source.given.crs.is_none() && !has_own && !is_published
}

/// Each in the systems that it is likely to have.
fn fit_each(all: &[Columns], source: &Source, roads: &Roads) -> Result<Vec<Fit>> {
    let stated = source.given.crs.as_deref().map(Crs::parse).transpose()?;
    let published =
        source.publisher.and_then(|publisher| publisher.grid.as_deref()).map(Crs::parse).transpose()?;
    let degrees = stated.clone().filter(Crs::is_degrees).unwrap_or_else(Crs::degrees);
    let mut ways = Vec::new();
    for &columns in all {
        let way = |crs: &Crs, unit: f64| Way::new(source, columns, crs.clone(), unit);
        let unit = source.given.degree_unit.or(source.publisher.and_then(|publisher| publisher.degree_unit));
        match (&source.table.crs, unit, stated.as_ref().or(published.as_ref())) {
            (Some(own), ..) if columns == Columns::Geometry => ways.push(way(own, 1.0)),
            _ if is_in_degrees(&way(&degrees, 1.0), source) => ways.push(way(&degrees, 1.0)),
            (_, Some(unit), _) => ways.push(way(&degrees, unit)),
            (.., Some(grid)) => ways.push(way(grid, 1.0)),
            (own, ..) => {
                let web = Crs::parse("EPSG:3857")?;
                let grids = own.iter().chain([&roads.source_crs, &web]).filter(|crs| !crs.is_degrees());
                ways.extend(grids.map(|crs| way(crs, 1.0)));
            }
        }
    }
    // Whoever names a grid means it to be used.
    if stated.is_some_and(|crs| !crs.is_degrees()) {
        ways.sort_by_key(|way| way.crs.is_degrees());
    }
    Ok(ways.into_iter().map(|way| Fit::of(way, source, roads)).collect())
}

/// Tries every EPSG system in which the network lies among the points.
fn search_systems(named: &[Columns], is_stated: bool, source: &Source, roads: &Roads) -> Result<Fit> {
    let centre = roads.area_bounds.center();
    // The crashes may lie in one corner of the network.
    let reach = (METRES_PER_DEGREE * roads.area_bounds.width().max(roads.area_bounds.height())).max(2000.0);
    let systems: Vec<(Coord, Crs)> =
        Crs::all_projected().filter_map(|crs| Some((Crs::degrees().convert(centre, &crs)?, crs))).collect();
    let mut fits = Vec::new();
    for columns in named.iter().copied().chain(named.iter().filter(|_| !is_stated).filter_map(swapped)) {
        let any_grid = Way::new(source, columns, roads.metres.clone(), 1.0);
        let points: Vec<Coord> =
            sample(source.table.rows).filter_map(|row| any_grid.written(source, row)).collect();
        let extent = |coordinate: fn(&Coord) -> f64| {
            let mut values: Vec<f64> = points.iter().map(coordinate).collect();
            values.sort_unstable_by(f64::total_cmp);
            let [low, high] = [0.02, 0.98].map(|share| quantile(&values, share).unwrap_or(f64::NAN));
            let margin = (high - low).max(reach);
            low - margin..=high + margin
        };
        let (xs, ys) = (extent(|point| point.x), extent(|point| point.y));
        for (at, crs) in &systems {
            if xs.contains(&at.x) && ys.contains(&at.y) {
                fits.push(Fit::of(Way { crs: crs.clone(), ..any_grid.clone() }, source, roads));
            }
        }
    }
    // Of systems that are the same in effect, the later code is the better known.
    fits.reverse();
    let best = fits.iter().map(Fit::score).fold(0.0, f64::max);
    fits.retain(|fit| best > 0.0 && fit.score() >= 0.9 * best);
    if fits.first().and_then(|fit| fit.against_chance(roads)).is_some_and(|ratio| ratio <= ON_ROAD) {
        return Ok(fits.swap_remove(0));
    }
    let mut names: Vec<String> = Vec::new();
    for name in fits.iter().map(|fit| fit.way.crs.name()) {
        if names.len() < SYSTEMS_SUGGESTED && !names.contains(&name) {
            names.push(name);
        }
    }
    let hint = if names.is_empty() {
        "No EPSG system puts them on these roads; check that the files are of the same place".to_owned()
    } else {
        format!("These would put them in the area: {}", names.join(", "))
    };
    bail!("its coordinates are on a grid that it does not name; give it with --crashes-crs EPSG:CODE. {hint}")
}

/// Other columns that agree with the chosen ones place the rows that those leave empty.
fn fallback<'a>(fits: &'a [Fit], best: usize, source: &mut Source) -> Option<&'a Way> {
    let chosen = &fits[best];
    let others = fits.iter().filter(|fit| fit.way.columns != chosen.way.columns);
    let mut found = None;
    for other in others.filter(|fit| matches!(fit.way.columns, Columns::Pair { .. })) {
        let apart = other.apart_from(chosen);
        let agrees = apart
            .map_or(other.score() > 0.0 || !is_assumed(&other.way, source), |metres| metres <= AGREEMENT);
        // A reading has one system, besides plain degrees.
        let is_plain = |way: &Way| way.crs.name() == Crs::degrees().name();
        let can_be_written = is_plain(&other.way) && (is_plain(&chosen.way) || !chosen.way.crs.is_degrees())
            || is_plain(&chosen.way)
                && !other.way.crs.is_degrees()
                && matches!(chosen.way.columns, Columns::Pair { .. });
        if agrees && can_be_written {
            found = found.or(Some(&other.way));
        } else if let (Some(metres), Columns::Pair { x, y }) = (apart, other.way.columns)
            && !agrees
            && other.share_near() > LEAST_SHARE_NEAR
        {
            let (x, y) = (source.header(x), source.header(y));
            source.note(format!(
                "{x} and {y} lie {metres:.0} m from the places that fit the roads better, and were not used"
            ));
        }
    }
    found
}

fn record(source: &mut Source, first: &Way, fallback: Option<&Way>) -> Place {
    source.reading.columns.retain(|field, _| !Field::PLACES.contains(field));
    let mut places = Vec::new();
    for way in std::iter::once(first).chain(fallback) {
        let place = match way.columns {
            Columns::Geometry => Place::Geometry,
            Columns::Point(position) => {
                source.assign(Field::Point, &[position]);
                Place::Point
            }
            Columns::Pair { x, y } if way.crs.is_degrees() && !places.contains(&Place::Degrees) => {
                source.assign(Field::Longitude, &[x]);
                source.assign(Field::Latitude, &[y]);
                source.reading.degree_unit = Some(way.unit).filter(|unit| *unit != 1.0);
                Place::Degrees
            }
            Columns::Pair { x, y } => {
                source.assign(Field::X, &[x]);
                source.assign(Field::Y, &[y]);
                Place::Grid
            }
        };
        if places.is_empty() || !way.crs.is_degrees() {
            source.reading.crs = Some(way.crs.name());
        }
        places.push(place);
    }
    source.reading.place = Some(places[0]);
    places[0]
}
