//! From a publisher's lines to links, and what a road file's bytes and numbers mean.

use serde_json::{Value, json};
use shapefile::dbase::{FieldValue, Record, TableWriterBuilder};

use crate::harness::{Scratch, number};
use crate::streets::{ROADS, import, scratch, zipped};

/// Three streets each way, as `(class, points)`, on a grid of junctions numbered 0 to 2.
fn grid(across: &'static str, down: &'static str) -> Vec<(&'static str, Vec<(f64, f64)>)> {
    let streets = [0.0, 1.0, 2.0].into_iter().flat_map(|at| {
        [(across, vec![(0.0, at), (1.0, at), (2.0, at)]), (down, vec![(at, 0.0), (at, 1.0), (at, 2.0)])]
    });
    streets.collect()
}

fn degrees((x, y): (f64, f64)) -> [f64; 2] {
    [21.0 + 0.005 * x, 52.25 + 0.005 * y]
}

fn write_layer(scratch: &Scratch, class_column: &str, lines: &[(&str, Vec<(f64, f64)>)]) {
    let feature = |(class, points): &(&str, Vec<(f64, f64)>)| {
        let coordinates: Vec<_> = points.iter().copied().map(degrees).collect();
        json!({ "type": "Feature", "properties": { class_column: class }, "geometry": { "type": "LineString", "coordinates": coordinates } })
    };
    let features: Vec<Value> = lines.iter().map(feature).collect();
    scratch.write("lines.geojson", json!({ "type": "FeatureCollection", "features": features }).to_string());
}

fn report(scratch: &Scratch, roads: &str) -> Value {
    scratch.json(&format!("import area --crashes clean.csv --max-snap 500 --roads {roads}"))
}

#[test]
fn whole_streets_are_split_and_overlaps_and_paths_left_out() {
    let scratch = scratch();
    let mut lines = grid("S1200", "S1400");
    write_layer(&scratch, "MTFCC", &lines);
    let clean = report(&scratch, "lines.geojson");
    assert_eq!([&clean["links"], &clean["junctions"], &clean["connectivity"]["pieces"]], [12, 9, 1]);
    let main_roads = report(&scratch, "lines.geojson --classes S1200");
    assert_eq!([&main_roads["links"], &main_roads["connectivity"]["pieces"]], [6, 3]);

    lines.push(("S1400", vec![(1.0, 1.0), (0.0, 1.0)]));
    lines.push(("S1710", vec![(0.0, 0.0), (1.0, 1.0)]));
    lines.push(("R1011", vec![(2.0, 0.0), (1.0, 1.0)]));
    write_layer(&scratch, "MTFCC", &lines);
    let messy = report(&scratch, "lines.geojson");
    assert_eq!([&messy["links"], &messy["km"]], [&clean["links"], &clean["km"]]);
    assert_eq!(messy["lines_left_out"], json!({ "r1011": 1, "s1710": 1 }));
}

#[test]
fn one_stray_line_does_not_bend_the_projection() {
    let scratch = scratch();
    let mut lines = grid("primary", "residential");
    write_layer(&scratch, "class", &lines);
    let clean = report(&scratch, "lines.geojson");
    lines.push(("primary", vec![(-4200.0, -10450.0), (-4199.0, -10450.0)]));
    write_layer(&scratch, "class", &lines);
    let with_stray = report(&scratch, "lines.geojson");
    assert!((number(&with_stray["km"]) - number(&clean["km"])).abs() < 0.001, "{with_stray}");
    assert_eq!(with_stray["lines_skipped"], 1);
}

#[test]
fn osm_ways_are_joined_between_junctions() {
    let scratch = scratch();
    let points = [(0.0, 0.0), (0.5, 0.0), (1.0, 0.0), (2.0, 0.0), (1.0, 1.0), (0.5, 1.0)];
    let nodes = points.map(degrees).into_iter().zip(1..);
    let mut text: String =
        nodes.map(|([x, y], id)| format!(r#"<node id="{id}" lon="{x}" lat="{y}"/>"#)).collect();
    let ways: [(&[u32], &str); 5] = [
        (&[1, 2], "primary"),
        (&[2, 3, 4], "primary"),
        (&[3, 5], "residential"),
        (&[2, 6], "footway"),
        (&[4, 5], "service"),
    ];
    for ((nodes, class), id) in ways.into_iter().zip(1..) {
        let nodes: String = nodes.iter().map(|node| format!(r#"<nd ref="{node}"/>"#)).collect();
        text += &format!(r#"<way id="{id}">{nodes}<tag k="highway" v="{class}"/></way>"#);
    }
    scratch.write("map.osm", format!("<?xml version='1.0'?><osm>{text}</osm>"));
    let roads = report(&scratch, "map.osm");
    assert_eq!([&roads["links"], &roads["junctions"]], [3, 4]);
    assert_eq!(report(&scratch, "map.osm --classes primary,service")["links"], 3);
}

#[test]
fn another_format_is_named_with_the_command_that_converts_it() {
    let scratch = scratch();
    scratch.write("roads.kml", "<kml/>");
    scratch.write("roads.csv.bz2", "BZh");
    scratch.write("city.zip", zipped(&[("city.gdb/a00000001.gdbtable", "\0")]));
    for (file, command) in [
        ("roads.kml", "KML, which is not read; convert it with `ogr2ogr out.gpkg roads.kml`"),
        ("roads.csv.bz2", "bunzip2 -k roads.csv.bz2"),
        ("city.zip", "ogr2ogr out.gpkg city.gdb"),
    ] {
        scratch.refuses(&format!("import area --crashes clean.csv --roads {file}"), command);
    }
    scratch.write("edges.zip", zipped(&[("edges.csv", ROADS), ("README.txt", "Streets")]));
    assert_eq!(report(&scratch, "edges.zip")["links"], 3);
}

fn names(scratch: &Scratch, roads: &str) -> Vec<String> {
    let hash = report(scratch, roads)["hash"].clone();
    let workspace = roadrisk::core::store::Workspace::at(scratch.path("home")).unwrap();
    let network = workspace.load_dataset(hash.as_str().unwrap()).unwrap().network;
    let mut names: Vec<String> = network.links().map(|link| link.name.clone()).collect();
    names.sort();
    names
}

#[test]
fn names_arrive_intact_in_any_encoding() {
    let scratch = scratch();
    for (encoding, streets) in [
        (encoding_rs::WINDOWS_1250, ["Aleja Solidarności", "Marszałkowska", "Świętokrzyska"]),
        (encoding_rs::WINDOWS_1252, ["Allée des Châtaigniers", "Rue de l'Église", "Straße"]),
        (encoding_rs::WINDOWS_1251, ["Ленинский проспект", "Тверская улица", "улица Арбат"]),
    ] {
        let mut text = ROADS.replace("id,", "name,");
        for (id, street) in ["\na,", "\nb,", "\nc,"].into_iter().zip(streets) {
            text = text.replace(id, &format!("\n{street},"));
        }
        scratch.write("named.csv", encoding.encode(&text).0);
        assert_eq!(names(&scratch, "named.csv"), streets);
    }
}

#[test]
fn a_shapefile_keeps_its_language_and_its_deleted_rows_stay_deleted() {
    const NAME_WIDTH: u8 = 8;
    let scratch = scratch();
    let columns = TableWriterBuilder::new().add_character_field("NAME".try_into().unwrap(), NAME_WIDTH);
    let mut writer = shapefile::Writer::from_path(scratch.path("roads.shp"), columns).unwrap();
    for (name, y) in [("gone", 1.0), ("Z?ota", 0.0)] {
        let mut record = Record::default();
        record.insert("NAME".into(), FieldValue::Character(Some(name.into())));
        let points = [(0.0, y), (2.0, y)].map(degrees).map(|[x, y]| shapefile::Point::new(x, y));
        writer.write_shape_and_record(&shapefile::Polyline::new(points.to_vec()), &record).unwrap();
    }
    drop(writer);
    let mut table = std::fs::read(scratch.path("roads.dbf")).unwrap();
    let find = |table: &[u8], text: &[u8]| table.windows(text.len()).position(|bytes| bytes == text).unwrap();
    let (deletion_flag, letter) = (find(&table, b"gone") - 1, find(&table, b"?ota"));
    // Byte 29 names the code page: here Windows-1250, in which B3 is ł.
    (table[29], table[deletion_flag], table[letter]) = (0xC8, b'*', 0xB3);
    scratch.write("roads.dbf", table);
    assert_eq!(names(&scratch, "roads.shp"), ["Złota"]);
}

#[test]
fn a_mark_between_thousands_of_vehicles_is_no_decimal_point() {
    let scratch = scratch();
    for counts in
        ["year,lon,lat,aadt\n2019,21.005,52.25,\"12,345\"", "year;lon;lat;aadt\n2019;21,005;52,25;12.345"]
    {
        scratch.write("counts.csv", counts);
        let (_, dataset) = import(&scratch, "clean.csv --traffic counts.csv");
        let traffic = dataset.covariates.iter().find(|covariate| covariate.name.starts_with("aadf")).unwrap();
        let link = dataset.network.links().position(|link| link.source_id == "a").unwrap();
        assert_eq!(traffic.before("2021-01-01".parse().unwrap(), link), 12_345.0, "{counts}");
    }
}
