//! What each value of a column means: by the user's word, the publisher's codes, or its own words.

use std::collections::BTreeMap;

use super::super::known::Words;
use super::super::layout::{Field, Meaning};
use super::super::source::Source;
use crate::core::reading::{Column, normalise_header};

/// A column with more values than this is not a code.
pub const MOST_CODES: usize = 400;

/// Each value's meaning, and the rows that have it.
pub struct Meanings(pub BTreeMap<String, (Meaning, usize)>);

impl Meanings {
    /// `None` for a column of too many values. The numbers in a column of counts have no entry.
    pub fn of(source: &Source, position: usize, field: Field) -> Option<Self> {
        let column = &source.table.columns[position];
        let given = source.reading.values.get(&column.header);
        let published = source.publisher.and_then(|publisher| publisher.codes(field, &column.header));
        let codes = column.codes(MOST_CODES)?;
        let letters: Vec<String> = codes.keys().map(|code| code.to_uppercase()).collect();
        let mut meanings = BTreeMap::new();
        for (code, rows) in codes {
            let is_number = code.parse::<f64>().is_ok();
            let listed = [given, published].into_iter().flatten().find_map(|list| look_up(list, &code));
            let words = Words::of(&code);
            let own = match field {
                // Publishers write -1 for what they do not know.
                Field::Severity | Field::CasualtySeverity if code == "-1" => Some(Meaning::Unknown),
                Field::Severity | Field::CasualtySeverity => {
                    words.injury().or_else(|| kabco(&code, &letters))
                }
                Field::Involved | Field::CasualtyType => {
                    (!is_number || given.or(published).is_some()).then(|| words.road_user())
                }
                _ if is_number && listed.is_none() => continue,
                _ => words.flag(),
            };
            meanings.insert(code.into_owned(), (listed.or(own).unwrap_or(Meaning::NotUnderstood), rows));
        }
        Some(Self(meanings))
    }

    pub fn rows(&self, test: impl Fn(Meaning) -> bool) -> usize {
        self.0.values().filter(|(meaning, _)| test(*meaning)).map(|(_, rows)| rows).sum()
    }

    pub fn has(&self, meaning: Meaning) -> bool {
        self.rows(|own| own == meaning) > 0
    }

    pub fn share_not_understood(&self) -> f64 {
        self.rows(|meaning| meaning == Meaning::NotUnderstood) as f64 / self.rows(|_| true).max(1) as f64
    }

    /// Of a row.
    pub fn at(&self, column: &Column, row: usize) -> Option<Meaning> {
        self.0.get(&*column.code(row)?).map(|&(meaning, _)| meaning)
    }

    /// The commonest that are not understood, with their rows.
    pub fn list_not_understood(&self) -> String {
        const MOST_LISTED: usize = 12;
        let mut values: Vec<_> =
            self.0.iter().filter(|(_, (meaning, _))| *meaning == Meaning::NotUnderstood).collect();
        values.sort_by_key(|(_, (_, rows))| std::cmp::Reverse(*rows));
        let mut listed: Vec<String> =
            values.iter().take(MOST_LISTED).map(|(value, (_, rows))| format!("`{value}` ({rows})")).collect();
        if values.len() > MOST_LISTED {
            listed.push(format!("{} more", values.len() - MOST_LISTED));
        }
        listed.join(", ")
    }
}

/// `01` is `1`, and `-1` is not.
fn look_up(list: &BTreeMap<String, Meaning>, code: &str) -> Option<Meaning> {
    let plain =
        |code: &str| code.parse::<i64>().map_or_else(|_| normalise_header(code), |number| number.to_string());
    list.get(code)
        .or_else(|| list.iter().find(|(known, _)| plain(known) == plain(code)).map(|(_, meaning)| meaning))
        .copied()
}

/// A letter of the American scale. `all` is the column's values, which must be that scale's.
fn kabco(code: &str, all: &[String]) -> Option<Meaning> {
    let has = |letters: &[&str]| all.iter().any(|value| letters.contains(&value.as_str()));
    let letters = || all.iter().filter(|value| value.len() == 1 && value.starts_with(char::is_alphabetic));
    if !letters().all(|letter| "KABCONUX".contains(letter.as_str())) || !has(&["K", "O"]) {
        return None;
    }
    match code.to_uppercase().as_str() {
        "K" => Some(Meaning::Fatal),
        // Where A and O are the only grades below K, A is any injury.
        "A" if has(&["O"]) && !has(&["B", "C"]) => Some(Meaning::Injured),
        "A" => Some(Meaning::Serious),
        "B" | "C" => Some(Meaning::Slight),
        "O" | "N" => Some(Meaning::Unhurt),
        "U" | "X" => Some(Meaning::Unknown),
        _ => None,
    }
}
