//! Publishers' layouts, and files that say little of themselves. Each holds the same three crashes.

use std::io::Write;

use roadrisk::core::writing::{column, write_parquet};
use serde_json::json;

use crate::streets::{CLEAN, crashes, import, scratch, zipped};

/// Notes on one sheet, and on another a title, a gap and the table, with dates as serial numbers.
fn workbook() -> Vec<u8> {
    let cell = |text: &str| {
        if text.parse::<f64>().is_ok() {
            format!("<c><v>{text}</v></c>")
        } else {
            format!(r#"<c t="inlineStr"><is><t>{text}</t></is></c>"#)
        }
    };
    let sheet = |csv: &str| {
        let rows = csv.lines().zip(1..).map(|(line, row)| {
            format!(r#"<row r="{}">{}</row>"#, 2 * row, line.split(',').map(cell).collect::<String>())
        });
        format!("<worksheet><sheetData>{}</sheetData></worksheet>", rows.collect::<String>())
    };
    let table =
        CLEAN.replace("2020-01-02", "43832").replace("2020-01-13", "43843").replace("2020-02-03", "43864");
    let link = |id: &str, kind: &str, target: &str| {
        format!(
            r#"<Relationship Id="{id}" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}" Target="{target}"/>"#
        )
    };
    zipped(&[
        (
            "_rels/.rels",
            &format!("<Relationships>{}</Relationships>", link("w", "officeDocument", "xl/workbook.xml")),
        ),
        (
            "xl/workbook.xml",
            r#"<workbook xmlns:r="r"><sheets><sheet name="Notes" sheetId="1" r:id="a"/><sheet name="Data" sheetId="2" r:id="b"/></sheets></workbook>"#,
        ),
        (
            "xl/_rels/workbook.xml.rels",
            &format!(
                "<Relationships>{}{}</Relationships>",
                link("a", "worksheet", "worksheets/a.xml"),
                link("b", "worksheet", "worksheets/b.xml")
            ),
        ),
        ("xl/worksheets/a.xml", &sheet(&"Read this first\n".repeat(30))),
        ("xl/worksheets/b.xml", &sheet(&format!("Crashes in 2020\n{table}"))),
    ])
}

#[test]
fn every_layout_and_container_gives_the_same_crashes() {
    let scratch = scratch();
    let expected = "2020-01-02 a 0, 2020-01-13 b 1, 2020-02-03 a 2";
    let point = |(day, x, y, severity): (i64, f64, f64, &str)| json!({ "type": "Feature", "properties": { "DATE": day * 86_400_000 - 1_700_000, "SEVERITY": severity }, "geometry": { "type": "Point", "coordinates": [x, y] } });
    let points = [
        (18_263, 21.005, 52.25, "Fatal"),
        (18_274, 21.01, 52.255, "Serious"),
        (18_295, 21.0025, 52.25, "Slight"),
    ]
    .map(point);
    for (name, text) in [
        ("sewik.csv", "ID;DATA_ZDARZ;WSP_GPS_X;WSP_GPS_Y;GPS_X_GUS;GPS_Y_GUS\n1;2020-01-02;21*00'180;52*15'000;21.1;52.25\n2;2020-01-13;21.01;52*15'180;21.1;52.25\n3;2020-02-03;21*00'090;52,25;21.1;52.25\n4;2020-02-03;21*2''332;52.25;21.1;52.25"),
        ("persons.csv", "ZSZD_ID;STUC_KOD\n1;RL\n1;ZM\n2;RC\n3;RL\n3;"),
        ("baac.csv", "\"Num_Acc\";\"jour\";\"mois\";\"an\";\"hrmn\";\"lat\";\"long\"\n\"1\";\"02\";\"01\";\"2020\";\"07:32\";\"52,25\";\" 21,005\"\n2;13;01;2020;0;52,255;21,01\n3;3;2;2020;0;52,25;21,0025"),
        ("old-baac.csv", "Num_Acc,an,mois,jour,hrmn,lat,long\n1,20,1,2,0,5225000,2100500\n2,20,1,13,0,5225500,2101000\n3,20,2,3,0,5225000,2100250"),
        ("usagers.csv", "Num_Acc;grav\n1;2\n1;4\n2;3\n3;4\n3;1"),
        ("chicago.csv", "CRASH_RECORD_ID,CRASH_DATE,MOST_SEVERE_INJURY,LATITUDE,LONGITUDE\nx,01/02/2020 12:10:00 AM,FATAL,52.25,21.005\ny,01/13/2020 11:00:00 PM,INCAPACITATING INJURY,52.255,21.01\nz,02/03/2020 01:00:00 PM,NONINCAPACITATING INJURY,52.25,21.0025\nw,02/03/2020 01:00:00 PM,FATAL,0.0,0.0"),
        ("unknown.csv", &format!("Unfälle im Jahr 2020\n{}", CLEAN.replace("date,longitude,latitude", "Unfalltag,Länge,Breite"))),
        ("wkt.csv", "when,where,severity\n2020-01-02,POINT (21.005 52.25),fatal\n2020-01-13,POINT (21.01 52.255),serious\n2020-02-03,POINT (21.0025 52.25),slight"),
        ("arcgis.geojson", &json!({ "type": "FeatureCollection", "features": points }).to_string()),
        ("cut.geojson", &json!({ "type": "FeatureCollection", "features": points, "properties": { "exceededTransferLimit": true } }).to_string()),
    ] {
        scratch.write(name, text);
    }
    scratch.write(
        "all.zip",
        zipped(&[
            ("README.txt", "Crashes"),
            ("data/2020.csv", CLEAN),
            ("__MACOSX/data/._2020.csv", "\0\0"),
            ("vehicles.csv", "id,make\n1,x"),
        ]),
    );
    scratch.write("book.xlsx", workbook());
    let columns = vec![
        column("date", ["2020-01-02", "2020-01-13", "2020-02-03"]),
        column("lon", [21.005, 21.01, 21.0025]),
        column("lat", [52.25, 52.255, 52.25]),
        column("severity", ["fatal", "serious", "slight"]),
    ];
    write_parquet(&scratch.path("table.parquet"), columns).unwrap();
    for arguments in [
        "clean.csv",
        "sewik.csv --casualties persons.csv",
        "baac.csv --casualties usagers.csv",
        "old-baac.csv --casualties usagers.csv",
        "chicago.csv",
        "unknown.csv",
        "wkt.csv",
        "arcgis.geojson --time-zone Europe/Warsaw",
        "all.zip",
        "book.xlsx",
        "table.parquet",
        "clean.csv all.zip chicago.csv",
    ] {
        assert_eq!(crashes(&scratch, arguments), expected, "{arguments}");
    }
    assert_eq!(crashes(&scratch, "clean.csv --severity fatal,slight --from 2020-01-03"), "2020-02-03 a 2");
    scratch.refuses("import area --roads roads.csv --crashes arcgis.geojson", "--time-zone");
    scratch.refuses("import area --roads roads.csv --crashes cut.geojson", "cut this download short");
    scratch.write("two.csv", "began,happened,lon,lat\n2020-01-03,2020-01-02,21.005,52.25");
    scratch.refuses("import area --roads roads.csv --crashes two.csv", "began, happened all hold dates");
}

#[test]
#[ignore = "needs ROADRISK_PEER_PYTHON, a Python with pandas and pyarrow"]
fn parquet_from_pandas_reads_whatever_its_types() {
    let scratch = scratch();
    let script = r#"
import pandas as pd
table = pd.read_csv("clean.csv", parse_dates=["date"]).astype({"severity": "category"})
table.to_parquet("times.parquet")
table.assign(date=table.date.dt.date).to_parquet("days.parquet", compression="zstd")
table.assign(date=table.date.astype(str).astype("category")).to_parquet("texts.parquet", compression="gzip")
table.assign(date=table.date.dt.tz_localize("Europe/Warsaw")).to_parquet("zoned.parquet")
table.assign(date=table.date.dt.tz_localize("Europe/Warsaw").dt.tz_convert("UTC")).to_parquet("utc.parquet")
"#;
    let mut python = std::process::Command::new(std::env::var("ROADRISK_PEER_PYTHON").unwrap());
    assert!(python.args(["-c", script]).current_dir(scratch.path("")).status().unwrap().success());
    for arguments in [
        "times.parquet",
        "days.parquet",
        "texts.parquet",
        "zoned.parquet",
        "utc.parquet --time-zone Europe/Warsaw",
    ] {
        assert_eq!(crashes(&scratch, arguments), crashes(&scratch, "clean.csv"), "{arguments}");
    }
}

#[test]
fn months_alone_make_a_monthly_dataset_and_counts_add_up_by_edge() {
    let scratch = scratch();
    scratch.write("atlas.csv", "\u{feff}OBJECTID;UJAHR;UMONAT;UWOCHENTAG;UKATEGORIE;XGCSWGS84;YGCSWGS84\n1;2020;01;5;1;21,005;52,25\n2;2020;03;2;3;21,01;52,255");
    assert_eq!(crashes(&scratch, "atlas.csv"), "2020-01-01 a 0, 2020-03-01 b 2");
    let (report, _) = import(&scratch, "atlas.csv");
    assert_eq!(
        [&report["recorded"]["months_only"], &report["coverage"]["period"]["last"]],
        [&json!(true), &json!("2020-03-31")]
    );

    scratch.write("nodes.csv", "id,lon,lat\n0,21,52.25\n1,21.01,52.25\n2,21.01,52.26");
    scratch.write("edges.csv", "node_1_idx,node_2_idx\n0,1\n1,0\n1,2");
    let months =
        (0..48).map(|month| format!("0,1,2,{0},{1}\n1,0,1,{0},{1}\n", 2016 + month / 12, month % 12 + 1));
    scratch.write(
        "counts.csv",
        format!("node_1_idx,node_2_idx,acc_count,year,month\n0,2,5,2016,1\n{}", months.collect::<String>()),
    );
    let report = scratch.json("import area --roads edges.csv --nodes nodes.csv --crashes counts.csv");
    assert_eq!(
        [&report["links"], &report["crashes"], &report["rejected"]["no_such_link"], &report["rows"]],
        [2, 144, 5, 149]
    );
    scratch.text("run --preset lookback --name sweep --wait");
    assert_eq!(scratch.json("compare sweep --against count:lookback=1y")[0]["pairs"], 24);
}

#[test]
fn overlaps_are_dropped_but_never_on_a_ruined_id() {
    let scratch = scratch();
    let header = "accident_index,date,longitude,latitude";
    for ruined in ["2.02E+12", "2020000000000"] {
        scratch.write("ruined.csv", format!("{header}\n{ruined},02/01/2020,21.005,52.25\n{ruined},02/01/2020,21.005,52.25\n{ruined},03/01/2020,21.005,52.25"));
        let (report, _) = import(&scratch, "ruined.csv");
        assert!(
            report["crashes"] == 3 && report["notes"].to_string().contains("3 ids were rounded"),
            "{report}"
        );
    }
    scratch.write(
        "a-provisional.csv",
        format!("{header}\nA1,02/01/2020,21.005,52.25\nA2,05/01/2020,21.005,52.25"),
    );
    scratch.write("final.csv", format!("{header}\nA1,03/01/2020,21.01,52.255\nA3,05/01/2020,21.005,52.25"));
    assert_eq!(
        crashes(&scratch, "a-provisional.csv final.csv"),
        "2020-01-03 b 9, 2020-01-05 a 9, 2020-01-05 a 9"
    );
}

#[test]
fn a_boundary_cuts_and_covariates_join() {
    let scratch = scratch();
    let area = |(name, code, west, east): (&str, &str, f64, f64)| {
        let ring = [[west, 52.2], [east, 52.2], [east, 52.3], [west, 52.3], [west, 52.2]];
        json!({ "type": "Feature", "properties": { "name": name, "code": code }, "geometry": { "type": "Polygon", "coordinates": [ring] } })
    };
    let areas = [("West", "W1", 20.9, 21.007), ("Middle", "M1", 21.007, 21.05)].map(area);
    scratch.write("areas.geojson", json!({ "type": "FeatureCollection", "features": areas }).to_string());
    assert_eq!(import(&scratch, "clean.csv --boundary areas.geojson --boundary-name west").0["links"], 1);
    assert_eq!(import(&scratch, "clean.csv --boundary areas.geojson --boundary-name M1").0["links"], 2);
    assert_eq!(import(&scratch, "clean.csv --classes primary").0["links"], 2);
    scratch.refuses(
        "import area --roads roads.csv --crashes clean.csv --boundary areas.geojson",
        "--boundary-name, such as Middle, West",
    );

    scratch.write("imd.csv", "Area,Rank,Income Score,Living Environment Score\nM1,1,0.5,9\nW1,2,0.25,9");
    scratch.write("aadf.csv", "count_point_id,year,latitude,longitude,direction_of_travel,all_motor_vehicles\n1,2019,52.25,21.005,E,100\n1,2019,52.25,21.005,W,50\n1,2021,52.25,21.005,E,NULL");
    scratch.write("shops.geojson", json!({ "type": "Feature", "properties": { "shop": "bakery" }, "geometry": { "type": "Point", "coordinates": [21.0101, 52.255] } }).to_string());
    let (_, dataset) = import(
        &scratch,
        "clean.csv --areas areas.geojson --area-tables imd.csv --traffic aadf.csv aadf.csv --places shops.geojson",
    );
    let on = |name: &str, day: &str| {
        let covariate = dataset.covariates.iter().find(|covariate| covariate.name == name)?;
        let link = |id| dataset.network.links().position(|link| link.source_id == id).unwrap();
        Some(["a", "b", "c"].map(|id| covariate.before(day.parse().unwrap(), link(id)).to_string()).join(" "))
    };
    for (name, day, expected) in [
        ("aadf_all_motor_vehicles", "2018-12-31", "NaN NaN NaN"),
        ("aadf_all_motor_vehicles", "2022-01-01", "150 NaN NaN"),
        ("poi_shop_count", "2000-01-01", "0 1 0"),
        ("area_income_score", "2000-01-01", "0.25 0.5 NaN"),
        ("speed_limit", "2000-01-01", "48 NaN 50"),
    ] {
        assert_eq!(on(name, day).unwrap(), expected, "{name}");
    }
    assert_eq!(on("area_living_environment_score", "2000-01-01"), None);
}

#[test]
fn what_passes_a_limit_is_refused() {
    let scratch = scratch();
    let mut piece = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    piece.write_all(&vec![b' '; 1 << 20]).unwrap();
    scratch.write("bomb.csv.gz", piece.finish().unwrap().repeat(300));
    scratch.write("deep.geojson", format!(r#"{{"features":[{{"geometry":{}"#, "[".repeat(100_000)));
    scratch.write("deep.csv", format!("wkt,id\n{},1", "GEOMETRYCOLLECTION(".repeat(100_000)));
    scratch.write("nested.zip", zipped(&[("inner.zip", "PK")]));
    scratch.write("wide.csv", "date,".repeat(3000));
    for (files, expected) in [
        ("roads.csv --crashes bomb.csv.gz", "limit of 256 MiB"),
        ("deep.geojson --crashes clean.csv", "not a GeoJSON"),
        ("deep.csv --crashes clean.csv", "no lines"),
        ("roads.csv --crashes nested.zip", "an archive within an archive"),
        ("roads.csv --crashes wide.csv", "limit of 2000 columns"),
    ] {
        scratch.refuses(&format!("import area --roads {files}"), expected);
    }
}
