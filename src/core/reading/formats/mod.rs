//! One reader for each format, and the commands that convert the formats that have none.

mod delimited;
mod geojson;
mod geopackage;
mod graphml;
mod header_row;
mod osm;
mod parquet;
mod shapefile;
mod spreadsheet;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use geo::Geometry;
use geozero::ToGeo;
use geozero::wkb::Wkb;
use geozero::wkt::Wkt;

pub use self::osm::PLACE_KEYS;
use super::collector::Collector;
use super::{extension, file_name};

type Reader = fn(&Path, &mut Collector) -> Result<()>;

/// By their extensions. A file with any other is taken for delimited text.
const READERS: [(&str, Reader); 9] = [
    ("csv tsv txt", delimited::read),
    ("xlsx xlsm xls", spreadsheet::read),
    ("parquet geoparquet", parquet::read),
    ("geojson json", geojson::read),
    ("gpkg", geopackage::read),
    ("shp", shapefile::read),
    ("graphml", graphml::read),
    ("pbf", osm::read_pbf),
    ("osm", osm::read_xml),
];

const TO_GEOPACKAGE: &str = "ogr2ogr out.gpkg FILE";
/// A format's extensions, its name, and the command that converts `FILE`.
const OTHERS: [(&str, &str, &str); 19] = [
    ("gdb gdbtable", "an ESRI File Geodatabase", TO_GEOPACKAGE),
    ("kml kmz", "KML", TO_GEOPACKAGE),
    ("gml", "GML", TO_GEOPACKAGE),
    ("fgb", "FlatGeobuf", TO_GEOPACKAGE),
    ("mif", "MapInfo", TO_GEOPACKAGE),
    ("dxf", "DXF", TO_GEOPACKAGE),
    ("gpx", "GPX", TO_GEOPACKAGE),
    ("topojson", "TopoJSON", TO_GEOPACKAGE),
    ("geojsonl geojsons ndjson jsonl", "JSON with a feature on each line", TO_GEOPACKAGE),
    ("sqlite db mdb accdb", "a database", TO_GEOPACKAGE),
    ("dbf", "a dBASE table", "ogr2ogr out.csv FILE"),
    ("ods xlsb", "a workbook of another kind", "soffice --headless --convert-to xlsx FILE"),
    ("bz2", "compressed with bzip2", "bunzip2 -k FILE"),
    ("xz", "compressed with xz", "unxz -k FILE"),
    ("zst", "compressed with Zstandard", "unzstd FILE"),
    ("7z rar", "a 7-Zip or RAR archive", "7z x FILE"),
    ("tar tgz", "a tar archive", "tar xf FILE"),
    ("o5m", "OSM's o5m", "osmium cat FILE -o out.osm.pbf"),
    (
        "rds rda rdata dta sav sas7bdat feather",
        "a statistics package's own file",
        "Rscript -e 'rio::convert(commandArgs(TRUE), \"out.csv\")' FILE",
    ),
];

fn is_among(extensions: &str, extension: &str) -> bool {
    extensions.split(' ').any(|known| known == extension)
}

pub fn is_known(extension: &str) -> bool {
    READERS.iter().any(|(extensions, _)| is_among(extensions, extension))
}

pub fn reader_of(path: &Path) -> Result<Reader> {
    refuse_others(&[path.to_owned()], path)?;
    let known = READERS.iter().find(|(extensions, _)| is_among(extensions, &extension(path)));
    Ok(known.map_or(delimited::read, |(_, reader)| *reader))
}

/// Fails if one of the files is in a format that is not read. `given` is the user's path to them.
pub fn refuse_others(files: &[PathBuf], given: &Path) -> Result<()> {
    for (extensions, name, command) in OTHERS {
        if let Some(file) = files.iter().find(|file| is_among(extensions, &extension(file))) {
            if file == given {
                bail!(conversion(name, command, given));
            }
            // A geodatabase is the folder that holds its tables.
            let member = file.ancestors().find(|path| extension(path) == "gdb").unwrap_or(file);
            bail!("{}, once it is unpacked", conversion(name, command, Path::new(&file_name(member))));
        }
    }
    Ok(())
}

fn conversion(name: &str, command: &str, path: &Path) -> String {
    let command = command.replace("FILE", &shell_words::quote(&path.to_string_lossy()));
    format!("it is {name}, which is not read; convert it with `{command}`")
}

/// A collection is of no use here, and may nest deep enough to overflow the stack.
pub fn wkt_shape(text: &str) -> Option<Geometry> {
    Wkt(Some(text).filter(|text| !text.trim_start().starts_with(['G', 'g']))?).to_geo().ok()
}

/// Likewise. The type follows the byte order, and its thousands give the dimensions.
fn wkb_shape(bytes: &[u8]) -> Result<Option<Geometry>> {
    let Some((&order, &kind)) = bytes.first().zip(bytes.get(1..).and_then(<[u8]>::first_chunk)) else {
        return Ok(None);
    };
    let kind = if order == 0 { u32::from_be_bytes(kind) } else { u32::from_le_bytes(kind) } % 1000;
    ensure!(
        !(8..=12).contains(&kind),
        "its shapes are curves; straighten them with `ogr2ogr -nlt CONVERT_TO_LINEAR out.gpkg` and its name"
    );
    Ok(if (1..=6).contains(&kind) { Wkb(bytes).to_geo().ok() } else { None })
}
