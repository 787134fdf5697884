//! Files as their publishers give them. The counts come from geopandas, pyosmium and pandas.

use roadrisk::core::dataset::{Dataset, Day};
use roadrisk::core::store::Workspace;
use serde_json::Value;

use crate::harness::{Scratch, data, number};

const NATIONAL: &str = "@formats/RoadSafetyData_Accidents_2015.zip";
const WESTMINSTER: &str = "--roads @westminster/roads.graphml.gz --crashes @westminster/crashes.csv";

/// A word that starts with `@` is a path in the folder of real data.
fn import(arguments: &str) -> (Value, Dataset) {
    let scratch = Scratch::new();
    // It passes a traffic count point in Leeds.
    scratch.write("line.csv", "id,wkt\n1,\"LINESTRING (-1.5516695 53.8040, -1.5516695 53.8042)\"");
    let words: Vec<String> =
        arguments.split(' ').map(|word| word.strip_prefix('@').map_or(word.to_owned(), data)).collect();
    let report = scratch.json(&format!("import area {}", words.join(" ")));
    let dataset =
        Workspace::at(scratch.path("home")).unwrap().load_dataset(report["hash"].as_str().unwrap()).unwrap();
    (report, dataset)
}

fn values(dataset: &Dataset, name: &str, year: i32) -> Vec<f64> {
    let covariate = dataset.covariates.iter().find(|covariate| covariate.name == name).unwrap();
    (0..dataset.network.link_count())
        .map(|link| covariate.before(Day::from_ymd(year + 1, 1, 1).unwrap(), link).into())
        .collect()
}

#[test]
#[ignore = "needs ROADRISK_TEST_DATA"]
fn os_open_roads_with_the_national_collisions_and_casualties() {
    let files = format!(
        "--roads @formats/os-open-roads-edinburgh.geojson.gz --crashes {NATIONAL} --casualties @formats/RoadSafetyData_Casualties_2015.zip"
    );
    let (report, dataset) = import(&files);
    assert_eq!(
        [&report["links"], &report["rows"], &report["crashes"], &report["rejected"]["no_location"]],
        [1696, 140_056, 280, 27]
    );
    assert!((number(&report["median_snap_m"]) - 3.17).abs() < 0.05);
    let casualties = dataset.crashes.iter().map(|crash| crash.casualties);
    assert_eq!(casualties.map(|hurt| hurt.fatal + hurt.serious + hurt.slight).sum::<u16>(), 305);
    assert_eq!(import(&format!("{files} --road-user cyclist")).0["crashes"], 79);
}

#[test]
#[ignore = "needs ROADRISK_TEST_DATA"]
fn osm_roads_and_places() {
    let (report, dataset) = import(&format!(
        "--roads @formats/newport.osm.pbf --crashes {NATIONAL} --places @formats/newport.osm.pbf"
    ));
    assert_eq!([&report["links"], &report["crashes"]], [4414, 164]);
    assert!((number(&report["km"]) - 452.3).abs() < 0.3);
    assert!((values(&dataset, "poi_shop_count", 2015).iter().sum::<f64>() - 603.0).abs() <= 2.0);
}

#[test]
#[ignore = "needs ROADRISK_TEST_DATA"]
fn each_vintage_of_stats19_and_traffic_counts() {
    for (header, rows, unplaced, fatal) in [("accident", 5000, 0, 74), ("collision", 7933, 65, 99)] {
        let (report, dataset) = import(&format!(
            "--roads line.csv --max-snap 1000000 --crashes @formats/stats19-{header}-index-header.csv.gz --traffic @formats/aadf-leeds.csv.gz"
        ));
        let tally = &report["by_severity"]["fatal"];
        assert_eq!(
            [&report["rows"], &report["crashes"]],
            [rows, rows - unplaced],
            "no ruined id makes a duplicate"
        );
        assert_eq!(number(&tally["crashes"]) + number(&tally["rejected"]), f64::from(fatal));
        assert_eq!(values(&dataset, "aadf_all_motor_vehicles", 2016), [69_832.0]);
        assert!(values(&dataset, "aadf_all_motor_vehicles", 2014)[0].is_nan(), "counting began in 2015");
    }
}

#[test]
#[ignore = "needs ROADRISK_TEST_DATA"]
fn barcelona_in_its_old_datum() {
    let (report, _) =
        import("--roads @barcelona/roads.gpkg --crashes @formats/barcelona-2019-as-published.csv.gz");
    assert!(report["rows"] == 10_027 && (number(&report["crashes"]) - 9762.0).abs() <= 5.0, "{report}");
    assert!((number(&report["median_snap_m"]) - 12.39).abs() < 0.2, "{report}");
}

#[test]
#[ignore = "needs ROADRISK_TEST_DATA"]
fn boroughs_and_deprivation() {
    for (name, links) in [("E09000033", 4729), ("camden", 4)] {
        assert_eq!(
            import(&format!("{WESTMINSTER} --boundary @formats/london-boroughs.gpkg --boundary-name {name}"))
                .0["links"],
            links
        );
    }
    let (_, dataset) = import(&format!(
        "{WESTMINSTER} --areas @formats/london-lsoa-2011.zip --area-tables @formats/imd-2019.xlsx"
    ));
    for (name, mean) in [("area_popden", 120.61), ("area_index_of_multiple_deprivation_imd_rank", 18_279.6)] {
        assert!(
            (values(&dataset, name, 2015).iter().sum::<f64>() / 4733.0 / mean - 1.0).abs() < 0.005,
            "{name}"
        );
    }
}
