//! Injuries and road users, however a publisher writes them.

use serde_json::json;

use crate::streets::{casualties, import, scratch, table};

const IMPORT: &str = "import area --roads roads.csv --crashes";

#[test]
fn letters_words_codes_and_counts_give_the_same_injuries() {
    let scratch = scratch();
    for (header, rows) in [
        ("sev", ["K", "A", "B", "O"]),
        ("zq", ["k", "a", "c", "n"]),
        ("outcome", ["Fatal", "Injury (Severe)", "Injury (Complaint of Pain)", "Property Damage Only"]),
        ("gravité", ["Tué", "Blessé hospitalisé", "Blessé léger", "Indemne"]),
        (
            "Folge",
            [
                "Unfall mit Getöteten",
                "Unfall mit Schwerverletzten",
                "Unfall mit Leichtverletzten",
                "Sachschaden",
            ],
        ),
        ("CASE_ID,COLLISION_SEVERITY,NUMBER_KILLED", ["1,1,1", "2,2,0", "3,4,0", "4,0,0"]),
        ("Crash_ID,Crash_Sev_ID", ["1,4", "2,1", "3,3", "4,5"]),
        ("NB_TUES,NB_BLESSES_GRAVES,NB_BLESSES_LEGERS,LIGHT", ["1,0,0,1", "0,1,0,3", "0,0,1,2", "0,0,0,1"]),
        ("fatal_fl,serious_injury_fl,minor_injury_fl", ["Y,N,N", "N,Y,N", "N,N,Y", "N,N,N"]),
    ] {
        scratch.write("a.csv", table(header, &rows));
        assert_eq!(casualties(&scratch, "a.csv"), "1000/00 0100/00 0010/00 0000/00", "{header}");
    }
}

#[test]
fn flags_counts_and_words_give_the_same_road_users() {
    let scratch = scratch();
    for (header, rows) in [
        ("PEDESTRIAN,BICYCLE,MOTORCYCLE", ["Yes,,", ",Yes,", ",,Yes"]),
        ("ped_count,bike_count", ["1,0", "0,1", "0,0"]),
        ("first_crash_type", ["PEDESTRIAN", "PEDALCYCLIST", "REAR END"]),
        ("mode_type,traffic_control", ["ped,none", "bike,Pedestrian crossover", "mv,Pedestrian signal"]),
    ] {
        scratch.write("a.csv", table(header, &rows));
        assert_eq!(casualties(&scratch, "a.csv"), "0000/10 0000/01 0000/00", "{header}");
    }
}

#[test]
fn injuries_of_no_grade_are_not_passed_off_as_slight_or_serious() {
    let scratch = scratch();
    for (header, rows) in [
        ("severity", ["Fatal injury", "Non-fatal injury", "Property damage only (none injured)"]),
        ("persons_killed,persons_injured", ["1,0", "0,1", "0,0"]),
    ] {
        scratch.write("a.csv", table(header, &rows));
        assert_eq!(casualties(&scratch, "a.csv"), "1000/00 0001/00 0000/00", "{header}");
        assert_eq!(import(&scratch, "a.csv").0["recorded"]["ungraded"], json!(true));
        assert_eq!(casualties(&scratch, "a.csv --severity fatal"), "1000/00");
        scratch.refuses(&format!("{IMPORT} a.csv --severity fatal,serious"), "do not tell serious injuries");
    }
}

#[test]
fn a_value_that_is_not_understood_is_listed_and_never_means_no_injury() {
    let scratch = scratch();
    scratch.write("a.csv", table("severity", &["Fatal", "Zorn", "Zorn", "Blick"]));
    let (report, _) = import(&scratch, "a.csv");
    assert_eq!(report["recorded"]["severity"], json!(false));
    assert!(report["notes"].to_string().contains("`Zorn` (2), `Blick` (1)"), "{report}");
    scratch.refuses(&format!("{IMPORT} a.csv --column severity=severity"), "`Zorn` (2), `Blick` (1)");
    scratch.refuses(&format!("{IMPORT} a.csv --severity fatal"), "understood");

    scratch.write("a.toml", "[[crashes]]\nvalues.severity = { Zorn = 'serious', Blick = 'none' }");
    assert_eq!(casualties(&scratch, "a.csv --layout a.toml"), "1000/00 0100/00 0100/00 0000/00");
}

#[test]
fn a_named_column_is_used_or_refused_and_reaches_the_casualty_table() {
    let scratch = scratch();
    scratch.write("a.csv", table("nr,first,second", &["7,Slight,Fatal", "8,Fatal,Serious"]));
    assert_eq!(casualties(&scratch, "a.csv --column severity=second"), "1000/00 0100/00");
    scratch.refuses(&format!("{IMPORT} a.csv --column severity=third"), "no column `third`");

    scratch.write("b.csv", table("case", &["7", "8"]));
    scratch.write("people.csv", "case,harm,who\n7,K,Pedestrian\n7,O,Driver\n8,B,Bicyclist\n8,A,Driver\n");
    let options = "--column id=case --column casualty_severity=harm --column casualty_type=who";
    assert_eq!(casualties(&scratch, &format!("b.csv --casualties people.csv {options}")), "1000/10 0110/01");
}

#[test]
fn fars_cases_are_numbered_afresh_each_year() {
    let scratch = scratch();
    let header = "ST_CASE,YEAR,MONTH,DAY,LATITUDE,LONGITUD,FATALS";
    scratch.write("accident-2019.csv", format!("{header}\n10001,2019,12,30,52.25,21.005,1"));
    scratch.write("accident-2020.csv", format!("{header}\n10001,2020,1,2,52.25,21.005,2"));
    assert_eq!(casualties(&scratch, "accident-2019.csv accident-2020.csv"), "1000/00 2000/00");
    scratch.write("person.csv", "ST_CASE,PER_TYP,INJ_SEV\n10001,5,4\n10001,1,0\n");
    assert_eq!(casualties(&scratch, "accident-2019.csv --casualties person.csv"), "1000/10");
    scratch.refuses(
        &format!("{IMPORT} accident-2019.csv accident-2020.csv --casualties person.csv"),
        "crashes on different days",
    );
}

#[test]
fn a_column_is_known_by_its_values_and_a_row_of_them_is_no_header() {
    let scratch = scratch();
    let rows = [
        "20190001,2020-01-13,21.002,52.25,Injury Crash,NO APPARENT INJURY,DISABLING,COLLISION WITH PEDESTRIAN,VL",
        "20190002,2020-01-14,21.004,52.25,Injury Crash,POSSIBLE INJURY,DISABLING,REAR END,Bicyclette",
        "20190003,2020-01-15,21.006,52.25,Property Damage Crash,NO APPARENT INJURY,SUPERFICIAL,REAR END,VL",
    ];
    scratch.write(
        "a.csv",
        format!("n,when,Longitude,Latitude,ACRS,Injury Severity,Extent,Code,vehicule2\n{}", rows.join("\n")),
    );
    let (report, dataset) = import(&scratch, "a.csv");
    let worst: Vec<_> =
        dataset.crashes.iter().map(|crash| crash.casualties.worst().map(|worst| worst.name())).collect();
    assert_eq!(worst, [Some("ungraded"), Some("slight"), None], "{report}");
    let users: Vec<_> = dataset
        .crashes
        .iter()
        .map(|crash| (crash.casualties.pedestrians, crash.casualties.cyclists))
        .collect();
    assert_eq!(users, [(1, 0), (0, 1), (0, 0)]);
}
