//! What `rank` and `report` hand over.

use std::process::Command;

use crate::harness::{Scratch, number};

const HOSTILE: &str = "=cmd<script>alert(1)</script>";

/// Every street has the same awkward name.
fn town() -> Scratch {
    let scratch = Scratch::with_town();
    let mut roads: serde_json::Value = serde_json::from_str(&scratch.read("town/roads.geojson")).unwrap();
    roads["features"]
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .for_each(|feature| feature["properties"]["name"] = HOSTILE.into());
    scratch.write("roads.geojson", roads.to_string());
    scratch.text("import town --roads roads.geojson --crashes town/crashes.csv");
    scratch
}

#[test]
fn a_street_name_stays_text_and_the_headline_adds_up() {
    let scratch = town();
    let ranking = scratch.json("rank town --top 100");
    assert_eq!([&ranking["headline"]["in_sample"], &ranking["headline"]["held_out"]], [1.0, 1.0]);
    let sites = ranking["sites"].as_array().unwrap();
    assert!(
        sites.len() == 300
            && sites[0]["name"] == HOSTILE
            && (number(&sites[0]["longitude"]) + 30.0).abs() < 0.1
    );
    assert!(scratch.text("rank town --unit corridors --format csv").contains(&format!(",'{HOSTILE},")));

    scratch.text("run --arm count --arm eb --name first --wait");
    scratch.text("report first --out report.html");
    let page = scratch.read("report.html");
    assert!(
        page.contains("=cmd&lt;script&gt;")
            && page.contains("Against count")
            && !page.contains("<script")
            && !page.contains("://")
    );
    scratch.refuses("rank town --out list.shp", ".gpkg");
    scratch.refuses("rank town --weights 1,2", "three or four");
}

#[test]
#[ignore = "needs GDAL's ogrinfo, and ROADRISK_PEER_PYTHON with pyarrow"]
fn other_programs_open_every_export_without_a_warning() {
    let scratch = town();
    for unit in ["links", "junctions", "corridors"] {
        let count = scratch.json(&format!("rank town --unit {unit}"))["sites"].as_array().unwrap().len();
        for file in ["csv", "geojson", "gpkg", "parquet"].map(|ending| format!("{unit}.{ending}")) {
            scratch.text(&format!("rank town --unit {unit} --out {file}"));
            // Debian builds GDAL without Parquet.
            let check = "import sys, pyarrow.parquet as p; f = p.ParquetFile(sys.argv[1]); assert b'geo' in f.metadata.metadata; print('Feature Count:', len(f.read()))";
            let output = match file.ends_with("parquet") {
                true => Command::new(std::env::var("ROADRISK_PEER_PYTHON").unwrap())
                    .args(["-c", check])
                    .arg(scratch.path(&file))
                    .output(),
                false => Command::new("ogrinfo").args(["-ro", "-al"]).arg(scratch.path(&file)).output(),
            };
            let output = output.unwrap();
            assert!(
                output.stderr.is_empty()
                    && String::from_utf8_lossy(&output.stdout).contains(&format!("Feature Count: {count}\n")),
                "{file}: {output:?}"
            );
        }
    }
}
