//! From the user's paths to their tables, each with what the user has said of it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use geo::Rect;

use super::ImportOptions;
use super::injuries::could_hold_injuries;
use super::known::{Words, is_listed};
use super::layout::{Field, Headers, Reading, Role};
use super::place::could_hold_places;
use super::source::{FileView, Lacks, Source};
use crate::core::reading::{
    Bundle, Column, DateFormats, GeometryKind, Query, Table, extension, file_name, normalise_header,
};
use crate::core::spatial::Crs;

/// The tables of one role.
pub struct Opened {
    role: Role,
    sources: Vec<Source>,
    passed_over: Vec<PassedOver>,
}

/// A member of an archive that is not the kind of table that is wanted.
struct PassedOver {
    bundle: usize,
    name: String,
    cause: anyhow::Error,
}

/// What has been decided and noticed so far. It outlasts an import that stops.
#[derive(Default)]
pub struct Account {
    pub files: Vec<FileView>,
    pub notes: Vec<String>,
}

/// `area_bounds` is in degrees.
pub fn open(role: Role, options: &ImportOptions, area_bounds: Option<Rect>) -> Result<Opened> {
    let paths = options.paths_of(role);
    let cannot_read = |path: &Path| format!("cannot read {} from {}", role.name(), path.display());
    let bundles: Vec<Bundle> = paths
        .iter()
        .map(|path| Bundle::open(path).with_context(|| cannot_read(path)))
        .collect::<Result<_>>()?;
    let mut files: Vec<(usize, &PathBuf)> = Vec::new();
    for (number, bundle) in bundles.iter().enumerate() {
        files.extend(bundle.files.iter().map(|file| (number, file)));
    }
    // Of two rows for one crash the first is kept, and the final record should be.
    files.sort_by_key(|(_, file)| (file_name(file).to_lowercase().contains("provisional"), file_name(file)));
    let names: Vec<String> = files.iter().map(|(_, file)| file_name(file)).collect();
    let mut opened = Opened { role, sources: Vec::new(), passed_over: Vec::new() };
    for ((number, file), given) in files.into_iter().zip(options.layout.for_files(role, &names)?) {
        let bundle = Some(number).filter(|_| *file != paths[number]);
        match read(file, role, with_options(given, role, options), options, area_bounds) {
            Ok(source) => opened.sources.push(Source { bundle, ..source }),
            Err(error) if bundle.is_none() => return Err(error.context(cannot_read(file))),
            Err(error) => {
                // A read-me is no table at all, but a table that is broken must not be lost.
                let may_be_passed_over =
                    error.is::<Lacks>() || ["txt", "json"].contains(&extension(file).as_str());
                let error = error.context(file_name(file)).context(cannot_read(&paths[number]));
                if !may_be_passed_over {
                    return Err(error);
                }
                opened.passed_over.push(PassedOver { bundle: number, name: file_name(file), cause: error });
            }
        }
    }
    Ok(opened)
}

/// An option overrules the layout.
fn with_options(mut given: Reading, role: Role, options: &ImportOptions) -> Reading {
    given.layer = options.layer.clone().or(given.layer);
    match role {
        Role::Roads => given.crs = options.roads_crs.clone().or(given.crs),
        Role::Crashes => {
            given.sheet = options.sheet.clone().or(given.sheet);
            given.crs = options.crashes_crs.clone().or(given.crs);
            given.time_zone = options.time_zone.map(|zone| zone.name().to_owned()).or(given.time_zone);
            given.date_formats.take_if(|_| options.date_order.is_some());
        }
        Role::Casualties | Role::Traffic => {}
    }
    given
}

/// `--column` names a person's fields in the casualty tables, if there are any, and the id wherever it is.
fn add_chosen_columns(given: &mut Reading, role: Role, table: &Table, options: &ImportOptions) {
    let has_casualties = !options.casualties.is_empty();
    let is_in_table = |header: &str| table.plain_headers().contains(&normalise_header(header));
    let mut replaced = Vec::new();
    for choice in &options.columns {
        let applies = match (choice.field, role) {
            (_, Role::Roads | Role::Traffic) => false,
            (Field::Id, _) if has_casualties => is_in_table(&choice.header),
            (Field::CasualtySeverity | Field::CasualtyType, _) if has_casualties => role == Role::Casualties,
            _ => role == Role::Crashes,
        };
        if applies {
            let Headers(headers) = given.columns.entry(choice.field).or_default();
            if !replaced.contains(&choice.field) || !choice.field.takes_several() {
                headers.clear();
                replaced.push(choice.field);
            }
            headers.extend(Some(choice.header.clone()).filter(|header| !header.is_empty()));
        }
    }
}

fn read(
    file: &Path,
    role: Role,
    mut given: Reading,
    options: &ImportOptions,
    area_bounds: Option<Rect>,
) -> Result<Source> {
    let crs = given.crs.as_deref().map(Crs::parse).transpose().context("cannot use the coordinate system")?;
    let of_layout = given.columns.values().flat_map(|headers| &headers.0).chain(given.values.keys());
    let named: Vec<String> = of_layout
        .chain(options.columns.iter().map(|choice| &choice.header))
        .map(|header| normalise_header(header))
        .collect();
    let is_roads = role == Role::Roads;
    let is_known = |cell: &str| {
        !cell.is_empty()
            && (named.contains(&normalise_header(cell))
                || is_listed(role, cell)
                || !is_roads && Words::of(cell).is_of_use())
    };
    let is_useful = |column: &Column| {
        // A header that repeats is named by its column's number.
        named.iter().any(|name| name.contains("column"))
            || !is_roads
                && (could_hold_places(column) || DateFormats::fit(column) || could_hold_injuries(column))
    };
    let query = Query {
        shape: if is_roads { GeometryKind::Lines } else { GeometryKind::Points },
        syntax: given.syntax(),
        crs: crs.as_ref(),
        area_bounds,
        is_known: &is_known,
        is_useful: &is_useful,
    };
    let table = Table::read(file, &query)?;
    add_chosen_columns(&mut given, role, &table, options);
    Source::new(file_name(file), role, table, given)
}

impl Opened {
    /// Decides and reads each table with `read`, and puts its reading in the account even if that fails.
    pub fn read_each<T>(
        mut self,
        account: &mut Account,
        mut read: impl FnMut(&mut Source) -> Result<T>,
    ) -> Result<Vec<(Source, T)>> {
        let mut done = Vec::new();
        for mut source in self.sources {
            if self.role == Role::Crashes && source.table.rows == 0 {
                account.notes.push(format!("{} has no rows", source.name));
                continue;
            }
            let outcome = read(&mut source)
                .with_context(|| format!("cannot read {} from {}", self.role.name(), source.name));
            match (outcome, source.bundle) {
                (Err(error), Some(bundle)) if error.is::<Lacks>() => {
                    self.passed_over.push(PassedOver { bundle, name: source.name, cause: error });
                }
                (outcome, _) => {
                    account.files.push(source.view());
                    account.notes.append(&mut source.notes);
                    done.push((source, outcome?));
                }
            }
        }
        // If none will do, a table's fault says more than a read-me's.
        self.passed_over.sort_by_key(|member| member.name.to_lowercase().ends_with(".txt"));
        let mut names = Vec::new();
        for PassedOver { bundle, name, cause } in self.passed_over {
            if done.iter().all(|(source, _)| source.bundle != Some(bundle)) {
                return Err(cause);
            }
            names.push(name);
        }
        if !names.is_empty() {
            account.notes.push(format!(
                "passed over, as no table of {}: {}",
                self.role.name(),
                names.join(", ")
            ));
        }
        Ok(done)
    }
}
