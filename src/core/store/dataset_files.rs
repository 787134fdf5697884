//! A dataset on disk: `links.parquet`, `crashes.parquet` and `dataset.json`.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use geo::{Coord, Geometry, LineString};
use geozero::wkb::Wkb;
use geozero::{CoordDimensions, ToGeo, ToWkb};
use polars::prelude::{Column, DataFrame, ParquetReader, PolarsNumericType, SerReader};
use polars::prelude::{Float32Type, Float64Type, Int32Type, UInt32Type};
use serde::{Deserialize, Serialize};

use super::json;
use crate::core::dataset::{
    Casualties, CasualtyKind, Covariate, Coverage, Crash, Dataset, Day, Edition, Link, Network, Recorded,
    Source,
};
use crate::core::writing::{column, write_file, write_parquet};

#[derive(Serialize, Deserialize)]
struct Header {
    crs: String,
    coverage: Coverage,
    recorded: Recorded,
    /// Each covariate's name, source and years. Its editions are columns of `links.parquet`.
    covariates: Vec<(String, Source, Vec<Option<i32>>)>,
}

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
        serde_json::to_writer(
            &mut hasher,
            &(day.0, link, CasualtyKind::ALL.map(|kind| casualties.count(kind)), source_id),
        )?;
        hasher.write_all(bits(position).as_flattened())?;
    }
    let mut values =
        dataset.covariates.iter().flat_map(|one| &one.editions).flat_map(|edition| &edition.values);
    values.try_for_each(|&value| {
        hasher.write_all(&if value.is_nan() { f32::NAN } else { value }.to_le_bytes())
    })?;
    Ok(hasher.into_inner()?.finalize().to_hex()[..20].to_owned())
}

pub fn write(folder: &Path, dataset: &Dataset) -> Result<()> {
    let (links, crashes) =
        rayon::join(|| write_links(folder, dataset), || write_crashes(folder, &dataset.crashes));
    links
        .and(crashes)
        .and_then(|()| write_file(&folder.join("dataset.json"), json::encode(&header(dataset))?))
}

fn write_links(folder: &Path, Dataset { network, covariates, .. }: &Dataset) -> Result<()> {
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
    write_parquet(&folder.join("links.parquet"), columns)
}

fn write_crashes(folder: &Path, crashes: &[Crash]) -> Result<()> {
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
    write_parquet(&folder.join("crashes.parquet"), columns)
}

pub fn read(folder: &Path) -> Result<Dataset> {
    let Header { crs, coverage, recorded, covariates } = json::read(&folder.join("dataset.json"))?;
    let read = || {
        let frame = |name| anyhow::Ok(ParquetReader::new(File::open(folder.join(name))?).finish()?);
        let links = frame("links.parquet")?;
        let network = read_links(&links, crs)?;
        let crashes = read_crashes(&frame("crashes.parquet")?)?;
        ensure!(
            crashes.iter().all(|crash| (crash.link as usize) < network.link_count()),
            "a crash is on no link"
        );
        let covariate = |(name, source, years): (String, Source, Vec<Option<i32>>)| {
            let edition = |year| {
                Ok(Edition { year, values: numbers::<Float32Type>(&links, &edition_column(&name, year))? })
            };
            Ok(Covariate { editions: years.into_iter().map(edition).collect::<Result<_>>()?, name, source })
        };
        Ok(Dataset {
            network,
            crashes,
            coverage,
            recorded,
            covariates: covariates.into_iter().map(covariate).collect::<Result<_>>()?,
        })
    };
    read().with_context(|| format!("the dataset in {} is damaged", folder.display()))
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
    for kind in CasualtyKind::ALL {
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
        write(folder.path(), &dataset).unwrap();
        let stored = read(folder.path()).unwrap();
        assert!(stored.crashes == dataset.crashes && stored.network.links().eq(dataset.network.links()));
        assert_eq!(hash(&stored).unwrap(), hash(&dataset).unwrap());
        dataset.crashes[7].day.0 += 1;
        assert_ne!(hash(&stored).unwrap(), hash(&dataset).unwrap());
    }
}
