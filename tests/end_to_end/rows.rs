//! What a row stands for, and the days that the rows cover.

use serde_json::json;

use crate::streets::{casualties, import, scratch};

const IMPORT: &str = "import area --roads roads.csv --crashes";

#[test]
fn rows_of_people_become_one_crash_with_or_without_ids() {
    let scratch = scratch();
    let rows = [
        ["7", "2020-01-13,0815,21.002,52.25,Driver,None"],
        ["7", "2020-01-13,0815,21.002,52.25,Pedestrian,Fatal"],
        ["", "2020-01-14,1730,21.004,52.25,Cyclist,Major"],
        ["", "2020-01-14,1730,21.004,52.25,Passenger,Minor"],
        ["", "2020-01-14,1730,21.004,52.25,Passenger,Minor"],
        ["", "2020-01-14,2105,21.004,52.25,Driver,Minor"],
    ];
    let header = "DATE,TIME,LONGITUDE,LATITUDE,INVTYPE,INJURY";
    scratch.write("ids.csv", format!("ACCNUM,{header}\n{}", rows.map(|row| row.join(",")).join("\n")));
    scratch.write("none.csv", format!("{header}\n{}", rows.map(|[_, rest]| rest).join("\n")));
    for file in ["ids.csv", "none.csv"] {
        assert_eq!(casualties(&scratch, file), "1000/10 0010/00 0120/01", "{file}");
        assert_eq!(import(&scratch, file).0["rejected"], json!({ "same_crash": 3 }));
    }
}

#[test]
fn different_crashes_on_one_day_and_link_are_never_merged() {
    let scratch = scratch();
    let rows = |longitude: &str| {
        let days = (13..25).map(|day| format!("2020-01-{day},{longitude},52.25\n"));
        format!("date,lon,lat\n{}", days.collect::<String>())
    };
    scratch.write("west.csv", rows("21.002"));
    scratch.write("east.csv", rows("21.008"));
    scratch.write("west-again.csv", rows("21.002"));
    assert_eq!(import(&scratch, "west.csv east.csv").0["crashes"], 24);
    assert_eq!(import(&scratch, "west.csv west-again.csv").0["crashes"], 12);
    scratch.write("twice.csv", "date,lon,lat\n2020-01-13,21.002,52.25\n2020-01-13,21.002,52.25\n");
    assert_eq!(import(&scratch, "twice.csv").0["crashes"], 2);
}

#[test]
fn counts_stay_counts_beside_an_id_and_coordinates() {
    let scratch = scratch();
    scratch.write(
        "a.csv",
        "id,date,lon,lat,crashes\n1,2020-01-13,21.002,52.25,3\n1,2020-01-14,21.002,52.25,2\n",
    );
    assert_eq!(import(&scratch, "a.csv").0["crashes"], 5);
}

#[test]
fn stray_and_future_dates_do_not_stretch_the_period() {
    let scratch = scratch();
    let days = (1..=12).flat_map(|month| [3, 13, 23].map(|day| format!("2020-{month:02}-{day:02}")));
    let days = days.chain(["2002-03-04", "2091-01-05"].map(String::from));
    scratch.write(
        "a.csv",
        format!("date,lon,lat\n{}", days.map(|day| day + ",21.002,52.25\n").collect::<String>()),
    );
    let (report, _) = import(&scratch, "a.csv");
    assert_eq!(report["rejected"], json!({ "future_date": 1, "stray_date": 1 }));
    assert_eq!(
        report["coverage"],
        json!({ "period": { "first": "2020-01-03", "last": "2020-12-23" }, "gaps": [] })
    );
}

#[test]
fn years_alone_are_too_coarse_however_they_are_written() {
    let scratch = scratch();
    for (header, end) in [("year", ""), ("date", ""), ("date", "-01-01")] {
        let rows = (0..20).map(|row| format!("{}{end},21.00{},52.25\n", 2019 + row % 2, row % 10));
        scratch.write("a.csv", format!("{header},lon,lat\n{}", rows.collect::<String>()));
        scratch.refuses(&format!("{IMPORT} a.csv"), "only years");
    }
}

#[test]
fn a_time_in_utc_needs_its_zone_where_the_day_depends_on_it() {
    let scratch = scratch();
    scratch.write(
        "a.csv",
        "date,lon,lat\n2020-01-13 23:30:00+00,21.002,52.25\n2020-01-14T09:10:00Z,21.002,52.25",
    );
    scratch.refuses(&format!("{IMPORT} a.csv"), "--time-zone");
    let (report, _) = import(&scratch, "a.csv --time-zone Europe/Warsaw");
    assert_eq!(report["coverage"]["period"], json!({ "first": "2020-01-14", "last": "2020-01-14" }));
}

#[test]
fn a_file_with_a_header_alone_is_passed_over_beside_others() {
    let scratch = scratch();
    scratch.write("a.csv", "date,lon,lat\n2020-01-13,21.002,52.25\n");
    scratch.write("b.csv", "date,lon,lat\n");
    let (report, dataset) = import(&scratch, "a.csv b.csv");
    assert_eq!(dataset.crashes.len(), 1);
    assert!(report["notes"].to_string().contains("b.csv has no rows"), "{report}");
}
