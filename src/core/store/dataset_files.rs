//! A dataset on disk: `links.parquet`, `crashes.parquet` and `dataset.json`.

use std::io::{Cursor, Write};
use std::panic::catch_unwind;
use std::path::Path;

use anyhow::{Result, ensure};
use geo::{Coord, Geometry, LineString};
use geozero::wkb::Wkb;
use geozero::{CoordDimensions, ToGeo, ToWkb};
use polars::prelude::{Column, DataFrame, ParquetReader, PolarsNumericType, SerReader};
use polars::prelude::{Float32Type, Float64Type, Int32Type, UInt32Type};
use serde::{Deserialize, Serialize};

use super::json::{self, Damaged};
use crate::core::dataset::{
    Casualties, CasualtyKind, Covariate, Coverage, Crash, Dataset, Day, Edition, Link, Network, Recorded,
    Source,
};
use crate::core::writing::{column, parquet_bytes, write_file};

#[derive(Serialize, Deserialize)]
struct Header {
    crs: String,
    coverage: Coverage,
    recorded: Recorded,
    /// Each covariate's name, source and years. Its editions are columns of `links.parquet`.
    covariates: Vec<(String, Source, Vec<Option<i32>>)>,
}

#[derive(Serialize, Deserialize)]
struct StoredHeader {
    #[serde(flatten)]
    header: Header,
    /// Of the bytes of each of [`TABLES`]. Format 1 has none.
    table_hashes: Option<[String; 2]>,
}

/// In hexadecimal digits.
pub const HASH_LENGTH: usize = 20;
const MOST_JUNCTIONS: usize = 100_000_000;
const TABLES: [&str; 2] = ["links.parquet", "crashes.parquet"];

fn header(dataset: &Dataset) -> Header {
    let describe = |one: &Covariate| {
        (one.name.clone(), one.source, one.editions.iter().map(|edition| edition.year).collect())
    };
    Header {
        crs: dataset.network.crs.clone(),
        coverage: dataset.coverage.clone(),
        recorded: dataset.recorded,
        covariates: dataset.covariates.iter().map(describe).collect(),
    }
}

fn edition_column(name: &str, year: Option<i32>) -> String {
    format!("{name}@{}", year.map_or("static".to_owned(), |year| year.to_string()))
}

/// Of the content, so that it does not depend on how the files are compressed.
pub fn hash(dataset: &Dataset) -> Result<String> {
    let mut hasher = std::io::BufWriter::with_capacity(1 << 16, blake3::Hasher::new());
    serde_json::to_writer(&mut hasher, &header(dataset))?;
    let bits = |point: &Coord| [point.x, point.y].map(|value| value.to_le_bytes());
    for (index, Link { geometry, class, name, source_id }) in dataset.network.links().enumerate() {
        serde_json::to_writer(
            &mut hasher,
            &(dataset.network.ends(index), class, name, source_id, geometry.0.len()),
        )?;
        geometry.coords().try_for_each(|point| hasher.write_all(bits(point).as_flattened()))?;
    }
    for Crash { day, link, position, casualties, source_id } in &dataset.crashes {
        // Format 1 has no count of ungraded injuries, so a zero there leaves no trace.
        let counts = CasualtyKind::ALL.map(|kind| casualties.count(kind));
        let counts = &counts[..counts.len() - usize::from(casualties.ungraded == 0)];
        serde_json::to_writer(&mut hasher, &(day.0, link, counts, source_id))?;
        hasher.write_all(bits(position).as_flattened())?;
    }
    let mut values =
        dataset.covariates.iter().flat_map(|one| &one.editions).flat_map(|edition| &edition.values);
    values.try_for_each(|&value| {
        hasher.write_all(&if value.is_nan() { f32::NAN } else { value }.to_le_bytes())
    })?;
    Ok(hasher.into_inner()?.finalize().to_hex()[..HASH_LENGTH].to_owned())
}

pub fn write(folder: &Path, dataset: &Dataset, hash: &str) -> Result<()> {
    let store = |name: &str, bytes: Vec<u8>| {
        write_file(&folder.join(name), &bytes).map(|()| blake3::hash(&bytes).to_string())
    };
    let (links, crashes) = rayon::join(
        || store(TABLES[0], links_table(dataset)?),
        || store(TABLES[1], crashes_table(&dataset.crashes)?),
    );
    let stored = StoredHeader { header: header(dataset), table_hashes: Some([links?, crashes?]) };
    write_file(&folder.join("dataset.json"), json::encode_about(hash, &stored)?)
}

fn links_table(Dataset { network, covariates, .. }: &Dataset) -> Result<Vec<u8>> {
    let end = |side: usize| (0..network.link_count()).map(move |link| network.ends(link)[side]);
    let shapes =
        network.links().map(|link| Geometry::from(link.geometry.clone()).to_wkb(CoordDimensions::xy()));
    let mut columns = vec![
        column("from", end(0)),
        column("to", end(1)),
        column("class", network.links().map(|link| link.class.as_str())),
        column("name", network.links().map(|link| link.name.as_str())),
        column("source_id", network.links().map(|link| link.source_id.as_str())),
        Column::new("geometry".into(), shapes.collect::<Result<Vec<_>, _>>()?),
    ];
    for Covariate { name, editions, .. } in covariates {
        columns.extend(
            editions.iter().map(|one| column(&edition_column(name, one.year), one.values.iter().copied())),
        );
    }
    parquet_bytes(columns, Vec::new())
}

fn crashes_table(crashes: &[Crash]) -> Result<Vec<u8>> {
    let mut columns = vec![
        column("day", crashes.iter().map(|crash| crash.day.0)),
        column("link", crashes.iter().map(|crash| crash.link)),
        column("x", crashes.iter().map(|crash| crash.position.x)),
        column("y", crashes.iter().map(|crash| crash.position.y)),
        column("source_id", crashes.iter().map(|crash| crash.source_id.as_str())),
    ];
    for kind in CasualtyKind::ALL {
        columns
            .push(column(kind.name(), crashes.iter().map(|crash| u32::from(crash.casualties.count(kind)))));
    }
    parquet_bytes(columns, Vec::new())
}

/// The bytes of its tables, checked where the header has their hashes.
fn read_files(folder: &Path, hash: &str) -> Result<(StoredHeader, [Vec<u8>; 2])> {
    let stored: StoredHeader = json::read_about(hash, &folder.join("dataset.json"))?;
    let table = |index: usize| {
        let path = folder.join(TABLES[index]);
        let bytes = json::read_bytes(&path)?;
        if let Some(hashes) = &stored.table_hashes {
            ensure!(blake3::hash(&bytes).to_string() == hashes[index], Damaged(path));
        }
        Ok(bytes)
    };
    let tables = [table(0)?, table(1)?];
    Ok((stored, tables))
}

/// Whether it is whole, without decoding it where that is possible.
pub fn check(folder: &Path, hash: &str) -> Result<()> {
    if read_files(folder, hash)?.0.table_hashes.is_none() {
        read(folder, hash)?;
    }
    Ok(())
}

/// It is refused unless it is the data that has this hash.
pub fn read(folder: &Path, expected_hash: &str) -> Result<Dataset> {
    let (StoredHeader { header, table_hashes }, tables) = read_files(folder, expected_hash)?;
    if table_hashes.is_some() {
        return decode(header, tables);
    }
    // These bytes are unchecked, and the Parquet reader panics on some damage.
    match catch_unwind(|| decode(header, tables)) {
        Ok(Ok(dataset)) if hash(&dataset)? == expected_hash => Ok(dataset),
        _ => Err(Damaged(folder.to_owned()).into()),
    }
}

/// The day of each crash, with nothing else decoded.
pub fn crash_days(folder: &Path, hash: &str) -> Result<Vec<Day>> {
    let stored: StoredHeader = json::read_about(hash, &folder.join("dataset.json"))?;
    let Some([_, expected]) = stored.table_hashes else {
        return Ok(read(folder, hash)?.crashes.iter().map(|crash| crash.day).collect());
    };
    let path = folder.join(TABLES[1]);
    let bytes = json::read_bytes(&path)?;
    ensure!(blake3::hash(&bytes).to_string() == expected, Damaged(path));
    let frame = ParquetReader::new(Cursor::new(bytes)).with_columns(Some(vec!["day".to_owned()])).finish()?;
    Ok(numbers::<Int32Type>(&frame, "day")?.into_iter().map(Day).collect())
}

fn decode(header: Header, [links, crashes]: [Vec<u8>; 2]) -> Result<Dataset> {
    let Header { crs, coverage, recorded, covariates } = header;
    let frame = |bytes: Vec<u8>| ParquetReader::new(Cursor::new(bytes)).finish();
    let links = frame(links)?;
    let covariate = |(name, source, years): (String, Source, Vec<Option<i32>>)| {
        let edition = |year| {
            Ok(Edition { year, values: numbers::<Float32Type>(&links, &edition_column(&name, year))? })
        };
        Ok(Covariate { editions: years.into_iter().map(edition).collect::<Result<_>>()?, name, source })
    };
    Ok(Dataset {
        network: read_links(&links, crs)?,
        crashes: read_crashes(&frame(crashes)?)?,
        coverage,
        recorded,
        covariates: covariates.into_iter().map(covariate).collect::<Result<_>>()?,
    })
}

fn numbers<T: PolarsNumericType>(frame: &DataFrame, name: &str) -> Result<Vec<T::Native>> {
    Ok(frame.column(name)?.as_materialized_series().unpack::<T>()?.into_no_null_iter().collect())
}

fn texts<'a>(frame: &'a DataFrame, name: &str) -> Result<Vec<&'a str>> {
    Ok(frame.column(name)?.str()?.iter().map(Option::unwrap_or_default).collect())
}

fn read_links(frame: &DataFrame, crs: String) -> Result<Network> {
    let from = numbers::<UInt32Type>(frame, "from")?;
    let to = numbers::<UInt32Type>(frame, "to")?;
    // The network would make room for every junction up to a damaged number.
    ensure!(from.iter().chain(&to).all(|&end| (end as usize) < MOST_JUNCTIONS), "a link ends nowhere");
    let class = texts(frame, "class")?;
    let name = texts(frame, "name")?;
    let id = texts(frame, "source_id")?;
    let links = frame.column("geometry")?.binary()?.iter().enumerate().map(|(row, shape)| {
        let geometry = LineString::try_from(Wkb(shape.unwrap_or_default()).to_geo()?)?;
        Ok((
            [from[row], to[row]],
            Link { geometry, class: class[row].into(), name: name[row].into(), source_id: id[row].into() },
        ))
    });
    Ok(Network::new(links.collect::<Result<Vec<_>>>()?, crs))
}

fn read_crashes(frame: &DataFrame) -> Result<Vec<Crash>> {
    let day = numbers::<Int32Type>(frame, "day")?;
    let link = numbers::<UInt32Type>(frame, "link")?;
    let x = numbers::<Float64Type>(frame, "x")?;
    let y = numbers::<Float64Type>(frame, "y")?;
    let id = texts(frame, "source_id")?;
    let mut casualties = vec![Casualties::default(); frame.height()];
    // Format 1 has no column of ungraded injuries.
    for kind in CasualtyKind::ALL.into_iter().filter(|kind| frame.column(kind.name()).is_ok()) {
        for (hurt, &count) in casualties.iter_mut().zip(numbers::<UInt32Type>(frame, kind.name())?.iter()) {
            hurt.add(kind, count as u16);
        }
    }
    let crash = |row: usize| Crash {
        day: Day(day[row]),
        link: link[row],
        position: (x[row], y[row]).into(),
        casualties: casualties[row],
        source_id: id[row].into(),
    };
    Ok((0..frame.height()).map(crash).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::dataset::fixtures;

    #[test]
    fn a_dataset_comes_back_whole() {
        let folder = tempfile::tempdir().unwrap();
        let mut dataset = fixtures::awkward(30, 200);
        write(folder.path(), &dataset, "hash").unwrap();
        let stored = read(folder.path(), "hash").unwrap();
        assert!(stored.crashes == dataset.crashes && stored.network.links().eq(dataset.network.links()));
        assert_eq!(hash(&stored).unwrap(), hash(&dataset).unwrap());
        dataset.crashes[7].day.0 += 1;
        assert_ne!(hash(&stored).unwrap(), hash(&dataset).unwrap());
    }
}
