//! Three streets to import crashes onto, for the tests of how files are read.

use std::io::{Cursor, Write};

use roadrisk::core::dataset::Dataset;
use roadrisk::core::store::Workspace;
use serde_json::Value;

use crate::harness::Scratch;

/// Two streets in Warsaw that meet at junction 2, and one far to the east.
pub const ROADS: &str = "id,u,v,highway,maxspeed,wkt
a,1,2,primary,30 mph,\"LINESTRING (21 52.25, 21.01 52.25)\"
b,2,3,residential,,\"LINESTRING (21.01 52.25, 21.01 52.26)\"
c,4,5,primary_link,50,\"LINESTRING (21.1 52.25, 21.11 52.25)\"
";
pub const CLEAN: &str = "date,longitude,latitude,severity
2020-01-02,21.005,52.25,fatal
2020-01-13,21.01,52.255,serious
2020-02-03,21.0025,52.25,slight
";

pub fn scratch() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("roads.csv", ROADS);
    scratch.write("clean.csv", CLEAN);
    scratch
}

pub fn import(scratch: &Scratch, arguments: &str) -> (Value, Dataset) {
    let report = scratch.json(&format!("import area --roads roads.csv --crashes {arguments}"));
    let dataset =
        Workspace::at(scratch.path("home")).unwrap().load_dataset(report["hash"].as_str().unwrap()).unwrap();
    (report, dataset)
}

/// Each crash's day, street and worst injury.
pub fn crashes(scratch: &Scratch, arguments: &str) -> String {
    let (_, dataset) = import(scratch, arguments);
    let describe = |crash: &roadrisk::core::dataset::Crash| {
        format!(
            "{} {} {}",
            crash.day,
            dataset.network.link(crash.link as usize).source_id,
            crash.casualties.worst().map_or(9, |worst| worst as u8)
        )
    };
    dataset.crashes.iter().map(describe).collect::<Vec<_>>().join(", ")
}

pub fn zipped(members: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in members {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// Each crash's fatal, serious, slight and ungraded casualties, and its pedestrians and cyclists, as digits.
pub fn casualties(scratch: &Scratch, arguments: &str) -> String {
    let digits = |crash: &roadrisk::core::dataset::Crash| {
        let hurt = crash.casualties;
        format!(
            "{}{}{}{}/{}{}",
            hurt.fatal, hurt.serious, hurt.slight, hurt.ungraded, hurt.pedestrians, hurt.cyclists
        )
    };
    import(scratch, arguments).1.crashes.iter().map(digits).collect::<Vec<_>>().join(" ")
}

/// A crash on each day from 13 January 2020, along the first street, with these further cells.
pub fn table(header: &str, rows: &[&str]) -> String {
    let row = |(index, cells): (usize, &&str)| {
        format!("2020-01-{},21.00{}5,52.25,{cells}\n", 13 + index, index % 9 + 1)
    };
    format!("date,longitude,latitude,{header}\n{}", rows.iter().enumerate().map(row).collect::<String>())
}
