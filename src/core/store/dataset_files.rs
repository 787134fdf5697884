//! A dataset on disk: `links.parquet`, `crashes.parquet` and `dataset.json`.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use geo::{Geometry, LineString};
use geozero::wkb::Wkb;
use geozero::{CoordDimensions, ToGeo, ToWkb};
use polars::prelude::{Column, DataFrame, ParquetReader, ParquetWriter, PolarsNumericType, SerReader};
use polars::prelude::{Float64Type, Int32Type, UInt32Type};
use serde::{Deserialize, Serialize};

use super::json;
use crate::core::dataset::{Casualties, Coverage, Crash, Dataset, Day, Link, Network, Recorded};
use crate::core::writing::write_file;

#[derive(Serialize, Deserialize)]
struct Header {
    crs: String,
    coverage: Coverage,
    recorded: Recorded,
}

fn header(dataset: &Dataset) -> Header {
    Header {
        crs: dataset.network.crs.clone(),
        coverage: dataset.coverage.clone(),
        recorded: dataset.recorded,
    }
}

/// Of the content, so that it does not depend on how the files are compressed.
pub fn hash(dataset: &Dataset) -> Result<String> {
    let mut hasher = std::io::BufWriter::new(blake3::Hasher::new());
    serde_json::to_writer(&mut hasher, &header(dataset))?;
    for (index, Link { geometry, class, name, source_id }) in dataset.network.links().enumerate() {
        let points: Vec<_> = geometry.coords().map(|point| [point.x, point.y].map(f64::to_bits)).collect();
        serde_json::to_writer(&mut hasher, &(dataset.network.ends(index), points, class, name, source_id))?;
    }
    for Crash { day, link, position, casualties, source_id } in &dataset.crashes {
        serde_json::to_writer(
            &mut hasher,
            &(day.0, link, [position.x, position.y].map(f64::to_bits), casualties.0, source_id),
        )?;
    }
    Ok(hasher.into_inner()?.finalize().to_hex()[..20].to_owned())
}

pub fn write(folder: &Path, dataset: &Dataset) -> Result<()> {
    let (network, crashes) = (&dataset.network, &dataset.crashes);
    let end =
        |side: usize| (0..network.link_count()).map(|link| network.ends(link)[side]).collect::<Vec<_>>();
    let text = |field: fn(&Link) -> &str| network.links().map(field).collect::<Vec<_>>();
    let shapes =
        network.links().map(|link| Geometry::from(link.geometry.clone()).to_wkb(CoordDimensions::xy()));
    let links = vec![
        Column::new("from".into(), end(0)),
        Column::new("to".into(), end(1)),
        Column::new("class".into(), text(|link| &link.class)),
        Column::new("name".into(), text(|link| &link.name)),
        Column::new("source_id".into(), text(|link| &link.source_id)),
        Column::new("geometry".into(), shapes.collect::<Result<Vec<_>, _>>()?),
    ];
    let mut columns = vec![
        Column::new("day".into(), crashes.iter().map(|crash| crash.day.0).collect::<Vec<_>>()),
        Column::new("link".into(), crashes.iter().map(|crash| crash.link).collect::<Vec<_>>()),
        Column::new("x".into(), crashes.iter().map(|crash| crash.position.x).collect::<Vec<_>>()),
        Column::new("y".into(), crashes.iter().map(|crash| crash.position.y).collect::<Vec<_>>()),
        Column::new(
            "source_id".into(),
            crashes.iter().map(|crash| crash.source_id.as_str()).collect::<Vec<_>>(),
        ),
    ];
    for (kind, name) in Casualties::NAMES.into_iter().enumerate() {
        columns.push(Column::new(
            name.into(),
            crashes.iter().map(|crash| u32::from(crash.casualties.0[kind])).collect::<Vec<_>>(),
        ));
    }
    for (name, columns) in [("links.parquet", links), ("crashes.parquet", columns)] {
        let mut bytes = Vec::new();
        ParquetWriter::new(&mut bytes).finish(&mut DataFrame::new_infer_height(columns)?)?;
        write_file(&folder.join(name), bytes)?;
    }
    write_file(&folder.join("dataset.json"), json::encode(&header(dataset))?)
}

pub fn read(folder: &Path) -> Result<Dataset> {
    let Header { crs, coverage, recorded } = json::read(&folder.join("dataset.json"))?;
    let read = || {
        let frame = |name| anyhow::Ok(ParquetReader::new(File::open(folder.join(name))?).finish()?);
        let (network, crashes) =
            (read_links(&frame("links.parquet")?, crs)?, read_crashes(&frame("crashes.parquet")?)?);
        ensure!(
            crashes.iter().all(|crash| (crash.link as usize) < network.link_count()),
            "a crash is on no link"
        );
        Ok(Dataset { network, crashes, coverage, recorded })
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
    let (from, to) = (numbers::<UInt32Type>(frame, "from")?, numbers::<UInt32Type>(frame, "to")?);
    let (class, name, id) = (texts(frame, "class")?, texts(frame, "name")?, texts(frame, "source_id")?);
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
    let (day, link) = (numbers::<Int32Type>(frame, "day")?, numbers::<UInt32Type>(frame, "link")?);
    let (x, y, id) = (
        numbers::<Float64Type>(frame, "x")?,
        numbers::<Float64Type>(frame, "y")?,
        texts(frame, "source_id")?,
    );
    let hurt = Casualties::NAMES
        .iter()
        .map(|name| numbers::<UInt32Type>(frame, name))
        .collect::<Result<Vec<_>>>()?;
    let crash = |row: usize| Crash {
        day: Day(day[row]),
        link: link[row],
        position: (x[row], y[row]).into(),
        casualties: Casualties(std::array::from_fn(|kind| hurt[kind][row] as u16)),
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
        let (folder, mut dataset) = (tempfile::tempdir().unwrap(), fixtures::awkward(30, 200));
        write(folder.path(), &dataset).unwrap();
        let stored = read(folder.path()).unwrap();
        assert!(stored.crashes == dataset.crashes && stored.network.links().eq(dataset.network.links()));
        assert_eq!(hash(&stored).unwrap(), hash(&dataset).unwrap());
        dataset.crashes[7].day.0 += 1;
        assert_ne!(hash(&stored).unwrap(), hash(&dataset).unwrap());
    }
}
