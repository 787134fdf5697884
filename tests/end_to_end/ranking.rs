//! What `rank` and `report` hand over.

use std::collections::BTreeSet;
use std::process::Command;

use serde_json::{Value, json};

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

fn sites(scratch: &Scratch, options: &str) -> Vec<Value> {
    scratch.json(&format!("rank {options}"))["sites"].as_array().unwrap().clone()
}

#[test]
fn a_site_keeps_its_id_and_a_list_as_of_a_day_is_that_of_the_records_until_then() {
    let scratch = Scratch::with_town_of(600);
    scratch.text("import early --roads town/roads.geojson --crashes town/crashes.csv --to 2023-12-31");
    // Another road far to the east moves the projection, and numbers the links differently.
    let mut roads: Value = serde_json::from_str(&scratch.read("town/roads.geojson")).unwrap();
    let far = json!({ "type": "Feature", "properties": { "name": "Far Road" }, "geometry": { "type": "LineString", "coordinates": [[-29.9, 45.0], [-29.899, 45.0]] } });
    roads["features"].as_array_mut().unwrap().insert(0, far);
    scratch.write("more.geojson", roads.to_string());
    scratch.text("import more --roads more.geojson --crashes town/crashes.csv");
    for unit in ["links", "junctions", "corridors"] {
        let then = sites(&scratch, &format!("town --unit {unit} --to 2023-12-31"));
        assert_eq!(then, sites(&scratch, &format!("early --unit {unit}")));
        let ids = |sites: &[Value]| BTreeSet::from_iter(sites.iter().map(|site| site["site_id"].to_string()));
        let now = sites(&scratch, &format!("town --unit {unit}"));
        assert!(ids(&then).len() == then.len() && ids(&now) == ids(&then));
        assert!(ids(&now).is_subset(&ids(&sites(&scratch, &format!("more --unit {unit}")))), "{unit}");

        let changes = scratch.json(&format!("changes town --unit {unit} --limit 30"));
        let of_kind = |kind: &str| {
            ids(&Vec::from_iter(
                changes.as_array().unwrap().iter().filter(|row| row["change"] == kind).cloned(),
            ))
        };
        assert_eq!(
            (of_kind("entered"), of_kind("left")),
            (&ids(&now[..30]) - &ids(&then[..30]), &ids(&then[..30]) - &ids(&now[..30]))
        );
    }
    scratch.refuses("rank town --to 2031-01-01", "within the records");
    scratch.refuses("changes town --since 2024-12-31", "before their end");
}

#[test]
fn a_sites_crashes_add_up_to_its_row_and_the_report_has_its_totals() {
    let scratch = Scratch::with_town();
    let row = &sites(&scratch, "town --unit junctions --years 2 --junction-radius 30")[2];
    let options = "--years 2 --junction-radius 30";
    let site = scratch.json(&format!("site town {} {options}", row["site_id"].as_str().unwrap()));
    assert_eq!(
        (&site["site"], &site),
        (row, &scratch.json(&format!("site town 3 --unit junctions {options}")))
    );
    for column in ["crashes", "fatal", "serious", "pedestrian", "cyclist"] {
        let years = site["years"].as_array().unwrap();
        assert_eq!(number(&years[3][column]) + number(&years[4][column]), number(&row[column]), "{column}");
    }
    let listed = scratch.text(&format!("site town 3 --unit junctions {options} --format csv"));
    assert_eq!(
        listed.lines().filter(|line| line.contains(",2023-") || line.contains(",2024-")).count() as f64,
        number(&row["crashes"])
    );
    assert!(scratch.text("site town 1").contains('●'));
    scratch.refuses("site town J000000000000", "has the id");

    scratch.text("report town --out page.html --title 'Safer <streets>'");
    let serious = scratch.read("town/crashes.csv").matches("serious").count();
    for expected in [
        "<h1>Safer &lt;streets&gt;</h1>",
        &format!("<b>{serious}</b>seriously injured"),
        "<table",
        "class=\"street\"",
        "No crash in the files was left out",
    ] {
        assert!(scratch.read("page.html").contains(expected), "{expected}");
    }
}

#[test]
fn an_export_has_the_covariates_and_a_crash_rate() {
    let scratch = Scratch::with_town();
    let worst = &sites(&scratch, "town")[0];
    scratch.write(
        "counts.csv",
        format!(
            "longitude,latitude,all_motor_vehicles\n{},{},10000\n",
            worst["longitude"], worst["latitude"]
        ),
    );
    scratch.text("import town --roads town/roads.geojson --crashes town/crashes.csv --traffic counts.csv");
    let site = &scratch.json(&format!("site town {}", worst["site_id"].as_str().unwrap()))["site"];
    let million_km = 10_000.0 * 365.25 * number(&site["length_m"]) / 1e9;
    assert_eq!(site["aadf_all_motor_vehicles"], 10_000.0);
    assert!((number(&site["crash_rate"]) * million_km / number(&site["observed"]) - 1.0).abs() < 1e-6);
}
