//! Which columns and coordinate system put the crashes on the roads.

use geo::Coord;
use roadrisk::core::spatial::Crs;
use serde_json::json;

use crate::harness::number;
use crate::streets::{crashes, import, scratch};

const IMPORT: &str = "import area --roads roads.csv --crashes";

/// Twenty rows along the first street. `cells` gives each its coordinates, from its degrees.
fn rows(header: &str, cells: impl Fn(Coord) -> String) -> String {
    let row = |index: i32| {
        let point = Coord { x: 21.0002 + 0.0004 * f64::from(index), y: 52.25 };
        format!("2020-01-{},{}\n", 10 + index, cells(point))
    };
    format!("date,{header}\n{}", (0..20).map(row).collect::<String>())
}

fn on_grid(point: Coord) -> String {
    let Coord { x, y } = Crs::degrees().convert(point, &Crs::parse("EPSG:2180").unwrap()).unwrap();
    format!("{x:.1},{y:.1}")
}

#[test]
fn the_pair_that_fits_the_roads_is_taken() {
    let scratch = scratch();
    for (text, options) in [
        (rows("lon,lat", |at| format!("{},{}", at.y, at.x)), ""),
        (
            rows("lon,lat,x,y", |at| format!("{},{},{}", at.x, at.y + 0.0004, on_grid(at))),
            "--crashes-crs EPSG:2180",
        ),
        (rows("lon,lat,gps_x,gps_y", |at| format!("{0},{1},{0},{2}", at.x, at.y + 0.0004, at.y)), ""),
        (rows("x,y,pos x,pos y", |at| format!("101234.5,98765.4,{},{}", at.x, at.y)), ""),
        (rows("location", |at| format!("\"({}, {})\"", at.y, at.x)), ""),
    ] {
        scratch.write("a.csv", &text);
        let (report, _) = import(&scratch, &format!("a.csv {options}"));
        assert!(report["crashes"] == 20 && number(&report["max_snap_m"]) < 1.0, "{text}{report}");
    }
}

#[test]
fn a_grid_that_nothing_names_is_asked_for() {
    let scratch = scratch();
    scratch.write("a.csv", rows("x,y", on_grid));
    scratch.refuses(&format!("{IMPORT} a.csv"), "--crashes-crs");
    scratch.refuses(&format!("{IMPORT} a.csv"), "EPSG:2180");
}

#[test]
fn a_datum_shift_that_cannot_be_made_is_refused() {
    let scratch = scratch();
    for code in [5174, 4267] {
        scratch.refuses(&format!("{IMPORT} clean.csv --roads-crs EPSG:{code}"), "ogr2ogr");
    }
}

#[test]
fn a_geocoders_default_is_rejected_and_a_busy_junction_is_not() {
    let scratch = scratch();
    let pile = |street: fn(usize) -> String| {
        let rows = (10..30).map(|day| format!("2020-01-{day},21.01,52.25,{}\n", street(day)));
        rows.collect::<String>()
    };
    let others = rows("lon,lat,street", |at| format!("{},{},Prosta", at.x, at.y));
    scratch.write("default.csv", others.clone() + &pile(|day| format!("Ulica{day}")));
    let (report, _) = import(&scratch, "default.csv");
    assert_eq!(report["rejected"], json!({ "default_point": 20 }));
    assert!(report["notes"].to_string().contains("52.25, 21.01"), "{report}");
    scratch.write("keep.toml", "[[crashes]]\ndefault_points = []");
    assert_eq!(import(&scratch, "default.csv --layout keep.toml").0["crashes"], 40);

    scratch.write("busy.csv", others + &pile(|day| ["Prosta", "Krzywa"][day % 2].to_owned()));
    assert_eq!(import(&scratch, "busy.csv").0["crashes"], 40);
}

#[test]
fn a_change_of_geocoding_between_years_is_reported() {
    let scratch = scratch();
    let row = |index: usize| {
        let year = 2018 + index % 3;
        let longitude = if year == 2020 { 21.0099 } else { 21.001 } + index as f64 * 2e-7;
        format!("{year}-{:02}-{:02},{longitude},52.25\n", 1 + index / 3 % 12, 1 + index % 28)
    };
    scratch.write("a.csv", format!("date,lon,lat\n{}", (0..360).map(row).collect::<String>()));
    let notes = import(&scratch, "a.csv").0["notes"].to_string();
    assert!(notes.contains("geocoding changes") && notes.contains("100% in 2020"), "{notes}");
}

#[test]
#[ignore = "needs ROADRISK_PEER_PYTHON, a Python with pandas and pyarrow"]
fn geoparquet_names_its_coordinate_system() {
    let scratch = scratch();
    scratch.write("a.csv", rows("x,y", on_grid));
    let script = r#"
import json, struct, pandas, pyarrow, pyarrow.parquet
rows = pandas.read_csv("a.csv")
points = [struct.pack("<BIdd", 1, 1, x, y) for x, y in zip(rows.x, rows.y)]
column = {"encoding": "WKB", "crs": {"id": {"authority": "EPSG", "code": 2180}}}
geo = json.dumps({"primary_column": "geometry", "columns": {"geometry": column}})
pyarrow.parquet.write_table(pyarrow.table({"date": rows.date, "geometry": points}, metadata={"geo": geo}), "a.parquet")
"#;
    let mut python = std::process::Command::new(std::env::var("ROADRISK_PEER_PYTHON").unwrap());
    assert!(python.args(["-c", script]).current_dir(scratch.path("")).status().unwrap().success());
    assert_eq!(crashes(&scratch, "a.parquet"), crashes(&scratch, "a.csv --crashes-crs EPSG:2180"));
}
