//! A simulated town with known crash rates, written in real file formats.

mod crashes;
mod risk;
mod streets;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use geo::Coord;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use serde::Serialize;
use serde_json::json;

use super::spatial::Crs;
use super::writing::{to_csv, write_file};

/// In the Atlantic, so that nobody takes the town for a real one.
const CENTRE: Coord = Coord { x: -30.0, y: 45.0 };
const LAST_YEAR: i32 = 2024;
const FILES: [&str; 3] = ["roads.geojson", "crashes.csv", "true-rates.csv"];
const MOST_LINKS: usize = 2_000_000;
const MOST_LINK_YEARS: usize = 30_000_000;

/// What was written for a simulated town.
#[derive(Debug, Serialize)]
pub struct Simulated {
    pub links: usize,
    pub crashes: usize,
    pub files: [&'static str; 3],
}

pub fn simulate(folder: &Path, links: usize, years: usize, seed: u64) -> Result<Simulated> {
    ensure!((10..=MOST_LINKS).contains(&links), "--links must be from 10 to {MOST_LINKS}");
    ensure!((1..=50).contains(&years), "--years must be from 1 to 50");
    ensure!(links * years <= MOST_LINK_YEARS, "--links times --years must be at most {MOST_LINK_YEARS}");
    for path in FILES.map(|name| folder.join(name)) {
        ensure!(!path.exists(), "{} already exists; remove it, or choose another folder", path.display());
    }
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let streets = streets::lay_out(links, &mut random);
    let rates = risk::rates(&streets, &mut random);
    let crashes = crashes::draw(&streets, &rates, LAST_YEAR + 1 - years as i32..=LAST_YEAR, &mut random)?;

    let metres = Crs::metres_around(CENTRE)?;
    let degrees = Crs::degrees();
    let place = |point: Coord| {
        let point = metres.convert(point, &degrees).context("the town is too large for its map")?;
        anyhow::Ok([point.x, point.y].map(|value| (value * 1e6).round() / 1e6))
    };
    let feature = |(id, street): (usize, &streets::Street)| {
        let coordinates = street.geometry.coords().map(|&point| place(point)).collect::<Result<Vec<_>>>()?;
        let properties = json!({ "id": id, "highway": street.class.name(), "name": street.name });
        Ok(json!({ "type": "Feature", "properties": properties, "geometry": { "type": "LineString", "coordinates": coordinates } }).to_string())
    };
    let features = streets.iter().enumerate().map(feature).collect::<Result<Vec<_>>>()?;
    let roads = format!(
        "{{\"type\":\"FeatureCollection\",\"name\":\"simulated town\",\"features\":[\n{}\n]}}\n",
        features.join(",\n")
    );

    let places = crashes.iter().map(|crash| place(crash.position)).collect::<Result<Vec<_>>>()?;
    let rows = crashes.iter().zip(places).zip(1..).map(|((crash, [longitude, latitude]), id)| {
        json!({
            "id": id, "date": crash.day, "longitude": longitude, "latitude": latitude, "severity": crash.severity,
            "pedestrians": u8::from(crash.pedestrian), "cyclists": u8::from(crash.cyclist),
        })
    });
    let truth = rates
        .iter()
        .enumerate()
        .map(|(id, rate)| json!({ "id": id, "crashes_per_year": (rate.total() * 1e6).round() / 1e6 }));
    let contents = [roads, to_csv(&["id", "date", "longitude", "latitude"], rows)?, to_csv(&[], truth)?];

    std::fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    FILES.iter().zip(contents).try_for_each(|(name, text)| write_file(&folder.join(name), text))?;
    Ok(Simulated { links: streets.len(), crashes: crashes.len(), files: FILES })
}
