//! A reading as a flat list of settings, for a form.

use anyhow::{Result, anyhow};
use toml::{Table, Value};

use super::super::FileView;
use super::{Field, Layout, Reading, Role};

/// Those that are offered even where they are not set.
const OF_ANY_FILE: [&str; 6] = ["encoding", "separator", "header_row", "sheet", "layer", "crs"];
const OF_CRASHES: [&str; 5] = ["row", "date_formats", "time_zone", "place", "default_points"];

/// One value of a [`Reading`].
#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    /// Its keys in the layout, from the outermost.
    pub path: Vec<String>,
    /// Empty where it is not set.
    pub text: String,
}

fn flatten(table: Table, path: &[String], settings: &mut Vec<Setting>) {
    for (key, value) in table {
        let path = [path, &[key]].concat();
        match value {
            Value::Table(inner) => flatten(inner, &path, settings),
            Value::String(text) => settings.push(Setting { path, text: text.replace('\t', "\\t") }),
            other => settings.push(Setting { path, text: other.to_string() }),
        }
    }
}

impl Reading {
    /// Those that are set, in the layout's order, and then the others that a file of this role can have.
    pub fn settings(&self, role: Role) -> Vec<Setting> {
        let mut set = Vec::new();
        flatten(Table::try_from(self).unwrap_or_default(), &[], &mut set);
        let own = if role == Role::Crashes { &OF_CRASHES[..] } else { &[] };
        let mut offered: Vec<Vec<String>> =
            role.fields().iter().map(|field| vec!["columns".to_owned(), field.name()]).collect();
        offered.extend(own.iter().chain(&OF_ANY_FILE).map(|&key| vec![key.to_owned()]));
        set.retain(|setting| setting.path != ["file"]);
        set.sort_by_key(|setting| {
            offered.iter().position(|path| *path == setting.path).unwrap_or(usize::MAX)
        });
        offered.retain(|path| set.iter().all(|setting| setting.path != *path));
        set.extend(offered.into_iter().map(|path| Setting { path, text: String::new() }));
        set
    }

    /// Empty text means no column for a field, and leaves any other setting to be decided.
    fn change(&mut self, Setting { path, text }: &Setting) -> Result<()> {
        let with = |value: Option<Value>| {
            let mut whole = Table::try_from(&*self)?;
            let (key, outer_keys) = path.split_last().ok_or_else(|| anyhow!("a setting needs a name"))?;
            let mut table = &mut whole;
            for outer in outer_keys {
                let inner = table.entry(outer).or_insert_with(|| Table::new().into());
                table = inner.as_table_mut().ok_or_else(|| anyhow!("{outer} has no settings of its own"))?;
            }
            match value {
                Some(value) => table.insert(key.clone(), value),
                None => table.remove(key),
            };
            whole.try_into::<Self>().map_err(|error| anyhow!("{}: {}", path.join("."), error.message()))
        };
        *self = if text.is_empty() && path[0] != "columns" {
            with(None)?
        } else {
            // A number or a list is written as in TOML, and text needs no quotation marks.
            let typed = text.parse::<Value>().ok().and_then(|value| with(Some(value)).ok());
            typed.map_or_else(|| with(Some(text.replace("\\t", "\t").into())), Ok)?
        };
        Ok(())
    }
}

impl Layout {
    /// Changes one setting of a file that was read as `file` shows. The rest is decided afresh, but for
    /// the columns that the setting needs.
    pub fn correct(&mut self, file: &FileView, setting: &Setting) -> Result<()> {
        let entries = self.of_mut(file.role);
        let own = entries.iter().position(|entry| entry.file == file.reading.file);
        let spare = entries.iter().position(|entry| entry.file.is_none());
        let mut entry = own.or(spare).map(|index| entries[index].clone()).unwrap_or_default();
        let needed: &[Field] = match setting.path.last().map_or("", String::as_str) {
            "longitude" | "latitude" => &[Field::Longitude, Field::Latitude],
            "x" | "y" => &[Field::X, Field::Y],
            "place" => &Field::PLACES,
            _ => &[],
        };
        for (field, headers) in file.reading.columns.iter().filter(|(field, _)| needed.contains(field)) {
            entry.columns.entry(*field).or_insert_with(|| headers.clone());
        }
        if setting.path == ["place"] {
            entry.crs = file.reading.crs.clone();
        }
        entry.change(setting)?;
        match own.or(spare) {
            Some(index) => entries[index] = entry,
            None => entries.push(Reading { file: file.reading.file.clone(), ..entry }),
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_setting_can_be_typed_back_and_a_wrong_one_is_named() {
        let text = "separator = '\t'\nheader_row = 2\ndate_formats = ['%d.%m.%Y']\n\
            columns = { id = '7', slight = ['b', 'c'] }\nvalues.sev = { 1 = 'fatal', 'a.b' = '?' }";
        let reading: Reading = toml::from_str(text).unwrap();
        let mut typed = Reading::default();
        for setting in reading.settings(Role::Crashes).iter().filter(|setting| !setting.text.is_empty()) {
            typed.change(setting).unwrap();
        }
        assert_eq!(typed, reading);
        let error = typed.change(&Setting { path: vec!["row".into()], text: "people".into() }).unwrap_err();
        assert!(error.to_string().starts_with("row: unknown variant `people`"), "{error}");
    }
}
