//! The local time of a moment that is written in UTC.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow, bail};
use chrono::{NaiveDateTime, NaiveTime, TimeDelta, Timelike};
use chrono_tz::Tz;

use super::super::roads::Roads;
use super::super::source::Source;
use crate::core::reading::{Clock, Stamp};

/// No clock is further than this many hours from the sun, with its summer time.
const MOST_HOURS_FROM_SUN: f64 = 3.0;
/// Crashes are rarest in these local hours.
const NIGHT: std::ops::Range<u32> = 1..6;

/// Decides the zone if the reading leaves it open.
pub fn local_times(
    source: &mut Source,
    stamps: Vec<Option<Stamp>>,
    roads: &Roads,
) -> Result<Vec<Option<NaiveDateTime>>> {
    let with_clock =
        |clock| stamps.iter().flatten().filter(move |stamp| stamp.clock == clock).map(|stamp| stamp.time);
    // Beside other offsets, +00:00 is a winter's local time. A date with no time is stored as midnight.
    let is_local = with_clock(Clock::Offset).next().is_some()
        || with_clock(Clock::Utc).all(|time| time.time() == NaiveTime::MIN);
    if is_local {
        return Ok(stamps.into_iter().map(|stamp| Some(stamp?.time)).collect());
    }
    let times: Vec<NaiveDateTime> = with_clock(Clock::Utc).collect();
    let sun = roads.area_bounds.center().x / 15.0;
    let name = match source.reading.time_zone.clone().or_else(|| evident_zone(&times, sun)) {
        Some(name) => name,
        None => bail!(
            "`{}Z` is a time in UTC, whose day depends on the place; give the zone, as --time-zone America/New_York",
            times[0]
        ),
    };
    let zone: Tz = name.parse().map_err(|_| anyhow!("`{name}` is not a time zone, as Europe/Warsaw is"))?;
    if zone != Tz::UTC && are_already_local(&times, sun) {
        source.note("its times look local, though marked as UTC: moved, they crowd the night. If so, use --time-zone UTC");
    }
    source.reading.time_zone = Some(name);
    let local = |stamp: Stamp| match stamp.clock {
        Clock::Utc => stamp.time.and_utc().with_timezone(&zone).naive_local(),
        Clock::Unmarked | Clock::Offset => stamp.time,
    };
    Ok(stamps.into_iter().map(|stamp| stamp.map(local)).collect())
}

fn shifted(time: NaiveDateTime, hours: f64) -> NaiveDateTime {
    time + TimeDelta::minutes((60.0 * hours) as i64)
}

/// A zone that gives the right days, where the times leave no doubt. `sun` is in hours ahead of UTC.
fn evident_zone(times: &[NaiveDateTime], sun: f64) -> Option<String> {
    let of_day: BTreeSet<NaiveTime> = times.iter().map(NaiveDateTime::time).take(100_000).collect();
    // Local midnights, in winter and in summer, are ahead of UTC by this many hours.
    let offset_of_midnight = |time: &NaiveTime| {
        let hours = f64::from(time.num_seconds_from_midnight()) / 3600.0;
        [-hours, 24.0 - hours]
            .into_iter()
            .find(|offset| (offset - sun).abs() <= MOST_HOURS_FROM_SUN && (2.0 * offset).fract() == 0.0)
    };
    let offsets: Option<Vec<f64>> = of_day.iter().map(offset_of_midnight).collect();
    if let Some(offsets) = offsets.filter(|offsets| offsets.len() <= 2) {
        let ahead = offsets.into_iter().fold(0.0, f64::max).ceil();
        // These zones' signs are the reverse of ISO's.
        return Some(if ahead > 0.0 { format!("Etc/GMT-{ahead}") } else { "UTC".to_owned() });
    }
    let keeps_its_day = |time: &NaiveDateTime| {
        [-MOST_HOURS_FROM_SUN, MOST_HOURS_FROM_SUN]
            .into_iter()
            .all(|error| shifted(*time, sun + error).date() == time.date())
    };
    (times.iter().all(keeps_its_day) || are_already_local(times, sun)).then(|| "UTC".to_owned())
}

/// Map servers mark local times as UTC. Far from Greenwich, the quiet of the night shows it.
fn are_already_local(times: &[NaiveDateTime], sun: f64) -> bool {
    let at_night = |hours: f64| {
        let timed = times.iter().filter(|time| time.time() != NaiveTime::MIN);
        timed.filter(|&&time| NIGHT.contains(&shifted(time, hours).hour())).count() as f64
    };
    let (as_written, moved) = (at_night(0.0), at_night(sun));
    let hours_used: BTreeSet<u32> = times.iter().map(Timelike::hour).collect();
    sun.abs() > MOST_HOURS_FROM_SUN && hours_used.len() >= 18 && moved > 1.5 * as_written + 4.0 * moved.sqrt()
}
