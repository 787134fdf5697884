//! A table of crashes, read into records that are not yet on the network.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use geo::Coord;

use super::Options;
use super::casualties::{self, is_stats19};
use super::columns::{Field, Table, read_table};
use crate::core::dataset::{Casualties, Day, Recorded};
use crate::core::reading::{DateOrder, number, read_dates};

const DATE_PARTS: [Field; 3] = [Field::Year, Field::Month, Field::Day];
pub const DEGREES: [Field; 2] = [Field::Longitude, Field::Latitude];
pub const GRID: [Field; 2] = [Field::X, Field::Y];

pub struct CrashFile {
    pub name: String,
    pub table: Table,
    pub days: Vec<Option<Day>>,
    pub casualties: Vec<Casualties>,
    pub recorded: Recorded,
    /// The fields that were used.
    pub fields: Vec<Field>,
}

impl CrashFile {
    pub fn point(&self, [x, y]: [Field; 2], row: usize) -> Option<Coord> {
        let read = |field| number(self.table.get(field, row)?);
        // Publishers write an unknown place as 0, 0 or -1, -1.
        Some(Coord { x: read(x)?, y: read(y)? })
            .filter(|point| point.x != point.y || ![0.0, -1.0].contains(&point.x))
    }

    pub fn id(&self, row: usize) -> &str {
        self.table.get(Field::Id, row).unwrap_or_default()
    }
}

pub fn read(path: &Path, options: &Options) -> Result<CrashFile> {
    read_file(path, options).with_context(|| format!("cannot read crashes from {}", path.display()))
}

fn read_file(path: &Path, options: &Options) -> Result<CrashFile> {
    let table = read_table(path, &options.columns)?;
    let headers = table.headers.join(", ");
    let date_fields = if table.has(&[Field::Date]) { &[Field::Date][..] } else { &DATE_PARTS };
    ensure!(
        table.has(date_fields),
        "no column is known to hold the date; name it with --column date=HEADER. The columns are {headers}"
    );
    let places: Vec<[Field; 2]> = [DEGREES, GRID].into_iter().filter(|pair| table.has(pair)).collect();
    ensure!(
        !places.is_empty(),
        "no columns are known to hold the place; name them with --column longitude=HEADER --column latitude=HEADER, or x and y. The columns are {headers}"
    );
    let days = days(&table, options.date_order)?;
    let (casualties, recorded, casualty_fields) = casualties::from_crash_columns(&table);
    let fields = [&[Field::Id][..], date_fields, places.as_flattened(), &casualty_fields].concat();
    let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    Ok(CrashFile { name, table, days, casualties, recorded, fields })
}

fn days(table: &Table, stated: Option<DateOrder>) -> Result<Vec<Option<Day>>> {
    if table.has(&[Field::Date]) {
        let texts: Vec<_> = (0..table.rows).map(|row| table.get(Field::Date, row)).collect();
        return read_dates(&texts, stated, is_stats19(table).then_some(DateOrder::DayFirst));
    }
    let joined = |row| {
        let [year, month, day] =
            DATE_PARTS.map(|field| table.get(field, row).map(|part| part.trim_end_matches(".0")));
        Some(format!("{}/{}/{}", day?, month?, year?))
    };
    let texts: Vec<Option<String>> = (0..table.rows).map(joined).collect();
    read_dates(&texts.iter().map(Option::as_deref).collect::<Vec<_>>(), Some(DateOrder::DayFirst), None)
}

/// A count that only some files have would read as zero in the others, so it is not used.
pub fn recorded_by_all(files: &[CrashFile]) -> Recorded {
    Recorded {
        severity: files.iter().all(|file| file.recorded.severity),
        road_users: files.iter().all(|file| file.recorded.road_users),
        months_only: false,
    }
}
