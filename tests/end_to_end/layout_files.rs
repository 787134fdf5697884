//! Seeing how files are read, and correcting it.

use serde_json::json;

use crate::streets::{casualties, import, scratch, table};

const IMPORT: &str = "import area --roads roads.csv --crashes";

#[test]
fn a_dry_run_stores_nothing_and_its_layout_reads_this_file_and_the_next_alike() {
    let scratch = scratch();
    let text = "Wypadki\nid;data;x;y\n1;13.01.2020;21,002;52,25\n2;01.02.2020;21,004;52,25\n";
    scratch.write("a.csv", text);
    scratch.write("people.csv", "id,injury,person_type\n1,K,Pedestrian\n2,B,Driver\n");
    let files = "a.csv --casualties people.csv";
    let printed = scratch.text(&format!("{IMPORT} {files} --dry-run"));
    assert_eq!(scratch.json("datasets"), json!([]));
    let layout: toml::Table = printed.parse().unwrap();
    let expected = toml::toml! {
        file = "a.csv"
        encoding = "UTF-8"
        separator = ";"
        header_row = 2
        row = "crash"
        date_formats = ["%d.%m.%Y"]
        place = "degrees"
        crs = "EPSG:4326"
        columns = { id = "id", date = "data", longitude = "x", latitude = "y" }
        decimal = { x = ",", y = "," }
    };
    assert_eq!(layout["crashes"][0], expected.into(), "{printed}");

    scratch.write("a.toml", &printed);
    let with_layout = format!("{files} --layout a.toml");
    assert_eq!(scratch.text(&format!("{IMPORT} {with_layout} --dry-run")), printed);
    assert_eq!(import(&scratch, &with_layout).0["hash"], import(&scratch, files).0["hash"]);

    // Alone, these dates could be either way round.
    scratch.write("next.csv", text.replace("13.01", "03.01"));
    let (report, _) = import(&scratch, "next.csv --casualties people.csv --layout a.toml");
    assert_eq!(report["coverage"]["period"], json!({ "first": "2020-01-03", "last": "2020-02-01" }));

    scratch.write("a.toml", printed.replace("B = \"slight\"", "B = \"serious\""));
    assert_eq!(casualties(&scratch, &with_layout), "1000/10 0100/00");
}

#[test]
fn a_dry_run_that_stops_still_prints_what_was_decided() {
    let scratch = scratch();
    scratch.write("a.csv", "when,lon,lat\nsoon,21.002,52.25\n");
    let output = scratch.output(&format!("{IMPORT} a.csv --dry-run"));
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stdout).contains("longitude = \"lon\""), "{output:?}");
}

#[test]
fn a_wrong_layout_is_refused_by_name() {
    let scratch = scratch();
    scratch.write("a.csv", table("severity", &["Fatal"]));
    for (layout, expected) in [
        ("[[crashes]]\nseperator = ';'", "unknown field `seperator`"),
        ("[[crashes]]\ncolumns.date = 'day'", "no column `day`"),
        ("[[crashes]]\nvalues.sev = { Fatal = 'fatal' }", "no column `sev`"),
        ("[[crashes]]\nvalues.severity = { Fatal = 'dead' }", "unknown variant `dead`"),
        ("[[crashes]]\nencoding = 'klingon'", "klingon"),
        ("[[crashes]]\ncolumns.speed = 'date'", "no field `speed`"),
        ("[[casualties]]\ncolumns.id = 'id'", "--casualties"),
    ] {
        scratch.write("a.toml", layout);
        scratch.refuses(&format!("{IMPORT} a.csv --layout a.toml"), expected);
    }
}

#[test]
fn a_dataset_records_its_command_and_the_hashes_of_its_files() {
    let scratch = scratch();
    import(&scratch, "clean.csv --max-snap 30");
    let report = scratch.json("datasets area");
    assert!(
        report["command"]
            .as_str()
            .unwrap()
            .starts_with(&format!("roadrisk {IMPORT} clean.csv --max-snap 30"))
    );
    let hashes: Vec<_> =
        report["inputs"].as_array().unwrap().iter().map(|input| input["blake3"].clone()).collect();
    let expected =
        ["roads.csv", "clean.csv"].map(|file| json!(blake3::hash(scratch.read(file).as_bytes()).to_string()));
    assert_eq!(hashes, expected);
}
