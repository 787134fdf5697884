//! The fields of the import form, and the options that they stand for.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use crate::core::dataset::{RoadUser, Severity};
use crate::core::import::{ImportOptions, Layout};
use crate::core::names::choose;
use crate::tui::typed::typed_path;
use crate::tui::widgets::{Form, FormField};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImportField {
    Name,
    Roads,
    Crashes,
    Casualties,
    Boundary,
    BoundaryName,
    From,
    To,
    KeepThin,
    Classes,
    MaxSnap,
    Severities,
    RoadUsers,
    Nodes,
    Traffic,
    Places,
    Areas,
    AreaTables,
    AreaColumns,
    AreasYear,
    LayoutFile,
    Columns,
    DateOrder,
    TimeZone,
    RoadsCrs,
    CrashesCrs,
    Layer,
    Sheet,
}

use ImportField::*;

/// With a label, which is the option's name in `roadrisk import`, and what an empty field says.
const FIELDS: [(ImportField, &str, &str); 28] = [
    (Name, "name", "what to call the dataset"),
    (Roads, "roads", "OSM, GeoPackage, Shapefile, GeoJSON or GraphML"),
    (Crashes, "crashes", "CSV, xlsx, Parquet or points; spaces between files"),
    (Casualties, "casualties", "optional: a row for each casualty"),
    (Boundary, "boundary", "optional: a polygon to cut the roads to"),
    (BoundaryName, "boundary-name", "optional: its name; commas between several"),
    (From, "from", "optional: the first day, as 2015-01-01"),
    (To, "to", "optional: the last day"),
    (KeepThin, "keep-thin", "optional: yes, to count incomplete years as covered"),
    (Classes, "classes", "optional: road classes to keep, as primary, trunk"),
    (MaxSnap, "max-snap", "optional: metres from a crash to its link"),
    (Severities, "severity", "optional: any of fatal, serious, slight"),
    (RoadUsers, "road-user", "optional: any of pedestrian, cyclist"),
    (Nodes, "nodes", "optional: the junctions, for a table of edges"),
    (Traffic, "traffic", "optional: traffic counts at points"),
    (Places, "places", "optional: shops and amenities"),
    (Areas, "areas", "optional: polygons with values"),
    (AreaTables, "area-tables", "optional: tables that join to those polygons"),
    (AreaColumns, "area-column", "optional: columns to take; quote any with spaces"),
    (AreasYear, "areas-year", "optional: the year from which they were known"),
    (LayoutFile, "layout", "optional: a TOML file of how to read the files"),
    (Columns, "column", "optional: as date=Unfalltag; spaces between several"),
    (DateOrder, "date-order", "optional: dmy or mdy"),
    (TimeZone, "time-zone", "optional: for times in UTC, as America/New_York"),
    (RoadsCrs, "roads-crs", "optional: as EPSG:27700"),
    (CrashesCrs, "crashes-crs", "optional: as EPSG:27700"),
    (Layer, "layer", "optional: in a GeoPackage that has several"),
    (Sheet, "sheet", "optional: in a workbook that has several"),
];

impl ImportField {
    pub fn takes_files(self) -> bool {
        matches!(
            self,
            Roads
                | Crashes
                | Casualties
                | Boundary
                | Nodes
                | Traffic
                | Places
                | Areas
                | AreaTables
                | LayoutFile
        )
    }
}

pub fn new_form() -> Form<ImportField> {
    let field = |(id, label, placeholder): (ImportField, &str, &str)| {
        FormField::text(id, label, placeholder).with_paths(id.takes_files())
    };
    Form::new(FIELDS.map(field).into(), "Import")
}

/// The dataset's name, and what to import.
pub fn read_form(form: &Form<ImportField>) -> Result<(String, ImportOptions)> {
    let name = form.parsed(Name)?.context("give the dataset a name")?;
    ensure!(!form.text(Roads).is_empty(), "give the file of roads");
    for (dependent, needed) in
        [(BoundaryName, Boundary), (AreaTables, Areas), (AreaColumns, Areas), (AreasYear, Areas)]
    {
        let is_stray = !form.text(dependent).is_empty() && form.text(needed).is_empty();
        ensure!(!is_stray, "{} needs {}", form.label(dependent), form.label(needed));
    }
    let severity = |name: &String| choose("severity", &name.to_lowercase(), &Severity::ALL, Severity::name);
    let road_user = |name: &String| choose("road user", &name.to_lowercase(), &RoadUser::ALL, RoadUser::name);
    let options = ImportOptions {
        roads: paths(form, Roads)?,
        crashes: paths(form, Crashes)?,
        casualties: paths(form, Casualties)?,
        nodes: one_path(form, Nodes)?,
        boundary: one_path(form, Boundary)?,
        boundary_name: list(form, BoundaryName),
        classes: list(form, Classes),
        max_snap: form.parsed(MaxSnap)?.unwrap_or(ImportOptions::USUAL_MAX_SNAP),
        from: form.parsed(From)?,
        to: form.parsed(To)?,
        keep_thin: is_yes(form, KeepThin)?,
        layout: one_path(form, LayoutFile)?.as_deref().map(Layout::read).transpose()?.unwrap_or_default(),
        command: command(form)?,
        severity: list(form, Severities).iter().map(severity).collect::<Result<_>>()?,
        road_user: list(form, RoadUsers).iter().map(road_user).collect::<Result<_>>()?,
        traffic: paths(form, Traffic)?,
        places: one_path(form, Places)?,
        areas: one_path(form, Areas)?,
        area_tables: paths(form, AreaTables)?,
        area_column: form.words(AreaColumns)?,
        areas_year: form.parsed(AreasYear)?,
        columns: form.words(Columns)?.iter().map(|choice| choice.parse()).collect::<Result<_>>()?,
        date_order: form.parsed(DateOrder)?,
        time_zone: form.parsed(TimeZone)?,
        roads_crs: form.parsed(RoadsCrs)?,
        crashes_crs: form.parsed(CrashesCrs)?,
        layer: form.parsed(Layer)?,
        sheet: form.parsed(Sheet)?,
    };
    Ok((name, options))
}

fn is_yes(form: &Form<ImportField>, field: ImportField) -> Result<bool> {
    let answer = form.text(field).to_lowercase();
    ensure!(["", "no", "yes"].contains(&answer.as_str()), "{}: it must be yes or no", form.label(field));
    Ok(answer == "yes")
}

/// The command line that does what the form says.
fn command(form: &Form<ImportField>) -> Result<String> {
    let mut words = vec!["roadrisk".to_owned(), "import".to_owned(), form.text(Name).to_owned()];
    for (field, label, _) in
        FIELDS.into_iter().filter(|&(field, ..)| field != Name && !form.text(field).is_empty())
    {
        let option = format!("--{label}");
        let repeated =
            |values: Vec<String>| values.into_iter().map(|value| format!("{option}={value}")).collect();
        words.extend(match field {
            KeepThin => Vec::from_iter(is_yes(form, field)?.then_some(option)),
            BoundaryName | Classes | Severities | RoadUsers => repeated(list(form, field)),
            AreaColumns | Columns => repeated(form.words(field)?),
            _ if field.takes_files() => {
                let paths = paths(form, field)?.into_iter().map(|path| path.display().to_string());
                std::iter::once(option).chain(paths).collect()
            }
            _ => vec![option, form.text(field).to_owned()],
        });
    }
    Ok(shell_words::join(words))
}

/// Separated by commas. An item that holds one is put in double quotes.
fn list(form: &Form<ImportField>, field: ImportField) -> Vec<String> {
    let text = form.text(field).replace(", \"", ",\"");
    let mut reader =
        csv::ReaderBuilder::new().has_headers(false).trim(csv::Trim::All).from_reader(text.as_bytes());
    let items = reader.records().flatten().next().unwrap_or_default();
    items.iter().filter(|item| !item.is_empty()).map(str::to_owned).collect()
}

/// One path as it stands, or several as a shell would split them.
fn paths(form: &Form<ImportField>, field: ImportField) -> Result<Vec<PathBuf>> {
    let whole = typed_path(form.text(field));
    if whole.exists() {
        return Ok(vec![whole]);
    }
    Ok(form.words(field)?.iter().map(|word| typed_path(word)).collect())
}

fn one_path(form: &Form<ImportField>, field: ImportField) -> Result<Option<PathBuf>> {
    let mut paths = paths(form, field)?;
    ensure!(paths.len() <= 1, "{} takes one file", form.label(field));
    Ok(paths.pop())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(filled: &[(ImportField, &str)]) -> Result<ImportOptions> {
        let mut form = new_form();
        for (field, text) in
            [(Name, "town"), (Roads, "r.gpkg"), (Crashes, "a.csv 'b c.csv'")].iter().chain(filled)
        {
            form.set(*field, text);
        }
        Ok(read_form(&form)?.1)
    }

    #[test]
    fn fields_become_options_and_a_mistake_names_its_field() {
        let names = "Tower Hamlets, \"Bristol, City of\"";
        let options =
            read(&[(Boundary, "b.gpkg"), (BoundaryName, names), (Severities, "Fatal,serious")]).unwrap();
        assert_eq!(options.crashes, ["a.csv", "b c.csv"].map(PathBuf::from));
        assert_eq!(options.boundary_name, ["Tower Hamlets", "Bristol, City of"]);
        assert_eq!(options.severity, [Severity::Fatal, Severity::Serious]);
        assert_eq!(
            options.command,
            "roadrisk import town --roads r.gpkg --crashes a.csv 'b c.csv' --boundary b.gpkg \
            '--boundary-name=Tower Hamlets' '--boundary-name=Bristol, City of' '--severity=Fatal' '--severity=serious'"
        );
        for (field, text, message) in [
            (MaxSnap, "far", "max-snap: "),
            (AreasYear, "2019", "areas-year needs areas"),
            (RoadUsers, "cyclists", "did you mean `cyclist`?"),
            (Roads, "", "give the file of roads"),
        ] {
            let error = read(&[(field, text)]).unwrap_err().to_string();
            assert!(error.contains(message), "{error}");
        }
    }
}
