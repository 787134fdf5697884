//! Finding the columns of injuries and road users, by their headers and by their values.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::super::known::{Word, Words};
use super::super::layout::{Field, Meaning, Role};
use super::super::source::Source;
use super::meanings::Meanings;
use super::{FEW_NOT_UNDERSTOOD, counts};
use crate::core::reading::Column;

const MOST_GRADES: usize = 6;

/// By its first rows.
pub fn could_hold_injuries(column: &Column) -> bool {
    let Some(codes) = column.codes(60) else { return false };
    let names_a_type = Words::of(&column.header).names_a_type();
    codes.keys().any(|code| {
        let words = Words::of(code);
        let is_injury = matches!(words.injury(), Some(Meaning::Fatal | Meaning::Serious | Meaning::Injured));
        is_injury
            || code == "K"
            || (names_a_type || words.has(Word::Crash)) && words.road_user() != Meaning::Other
    })
}

/// Whether some value is like `COLLISION WITH PEDESTRIAN`, whatever the header.
fn tells_of_road_users(column: &Column) -> bool {
    let is_telling = |words: Words| words.has(Word::Crash) && words.road_user() != Meaning::Other;
    column.codes(60).is_some_and(|codes| {
        codes.len() < column.values().count() && codes.keys().any(|code| is_telling(Words::of(code)))
    })
}

/// Fills in the fields that are not settled. What the user names is not added to.
pub(super) fn find(source: &mut Source) {
    let names_any = |source: &Source, fields: &[Field]| fields.iter().any(|&field| source.is_named(field));
    let is_crashes = source.role == Role::Crashes;
    let has_named_words = names_any(source, &[Field::Severity, Field::CasualtySeverity]);
    let has_named_counts = names_any(source, &[Field::Fatal, Field::Serious, Field::Slight, Field::Injured]);
    if is_crashes {
        let harms = [Field::Fatal, Field::Serious, Field::Slight, Field::Injured];
        for field in harms.into_iter().filter(|_| has_named_counts || !has_named_words) {
            find_counts(source, field);
        }
        find_counts(source, Field::Pedestrians);
        find_counts(source, Field::Cyclists);
    }
    if !has_named_words && !has_named_counts {
        find_severities(source);
    }
    if !source.has(Field::Pedestrians) || !source.has(Field::Cyclists) {
        find_types(source);
    }
}

fn find_counts(source: &mut Source, field: Field) {
    if source.is_settled(field) {
        return;
    }
    // Columns that name the same harm count the same people, so the fullest of each is taken.
    let mut fullest: BTreeMap<String, (usize, Reverse<usize>)> = BTreeMap::new();
    for position in source.free() {
        let words = &source.words[position];
        let Some(rows) =
            (words.counted() == Some(field)).then(|| rows_counted(source, position, field)).flatten()
        else {
            continue;
        };
        let harm = match field {
            Field::Slight => words.0.iter().find(|term| term.is(Word::Slight)).map(|term| term.text.clone()),
            Field::Pedestrians | Field::Cyclists => words.injury().map(|harm| format!("{harm:?}")),
            _ => None,
        };
        let best = fullest.entry(harm.unwrap_or_default()).or_insert((rows, Reverse(position)));
        *best = (rows, Reverse(position)).max(*best);
    }
    // A column of everyone who was there replaces those of the hurt, if it tells of more crashes.
    if field != Field::Slight
        && let Some(everyone) = fullest.remove("")
        && (fullest.is_empty() || everyone.0 > fullest.values().map(|(rows, _)| rows).sum())
    {
        fullest = BTreeMap::from([(String::new(), everyone)]);
    }
    let mut positions: Vec<usize> = fullest.into_values().map(|(_, Reverse(position))| position).collect();
    positions.sort_unstable();
    if !positions.is_empty() {
        source.assign(field, &positions);
    }
}

/// The rows in which it counts someone. `None` if its values are no counts or flags.
fn rows_counted(source: &Source, position: usize, field: Field) -> Option<usize> {
    let meanings = Meanings::of(source, position, field)?;
    let people = counts(&source.table.columns[position], &meanings, source.table.rows);
    let rows_with = |test: fn(u16) -> bool| people.iter().filter(|&&count| test(count)).count();
    let is_words = 10 * meanings.rows(|meaning| meaning == Meaning::NotUnderstood)
        > source.table.columns[position].values().count();
    // Where 1 is yes and 2 is no, most crashes would seem to have killed two.
    let is_coded =
        field != Field::Injured && people.len() >= 10 && 2 * rows_with(|count| count >= 2) > people.len();
    (!is_words && !is_coded).then(|| rows_with(|count| count > 0))
}

/// A casualty table's columns are all a person's.
fn field_for(source: &Source, position: usize, [of_crash, of_person]: [Field; 2]) -> Field {
    let words = &source.words[position];
    // Beside a person's age or role, a bare `INJURY` is that person's.
    let is_beside_people = words.are_all(&[Word::Injured]) && source.words.iter().any(Words::is_personal);
    if source.role == Role::Casualties || words.has(Word::Person) || is_beside_people {
        of_person
    } else {
        of_crash
    }
}

fn add(source: &mut Source, field: Field, position: usize) {
    let positions = [source.positions(field), vec![position]].concat();
    source.assign(field, &positions);
}

/// The column that tells most, and any other that shows a crash to be worse.
fn find_severities(source: &mut Source) {
    const FIELDS: [Field; 2] = [Field::Severity, Field::CasualtySeverity];
    let settled = FIELDS.map(|field| source.is_settled(field).then_some(field));
    let mut candidates = Vec::new();
    for position in source.free_where(|_| true) {
        let field = field_for(source, position, FIELDS);
        let is_named = source.words[position].names_severity();
        let Some(meanings) =
            Meanings::of(source, position, field).filter(|_| !settled.contains(&Some(field)))
        else {
            continue;
        };
        let is_understood = meanings.share_not_understood() <= FEW_NOT_UNDERSTOOD;
        let grades = [Meaning::Fatal, Meaning::Serious, Meaning::Slight]
            .into_iter()
            .filter(|&grade| meanings.has(grade))
            .count();
        // Damage is minor or severe too, but is never fatal or an injury.
        let tells_of_people = meanings.has(Meaning::Fatal)
            || meanings.has(Meaning::Injured)
                && meanings.has(Meaning::Unhurt)
                && (grades > 0 || is_understood);
        // Beside a word for death, a few other values are a scale, though they may not be understood.
        let is_scale = meanings.share_not_understood() < 0.5 || meanings.0.len() <= MOST_GRADES;
        if is_named || tells_of_people && is_scale {
            candidates.push(((is_understood, grades, is_named, Reverse(position)), field, meanings));
        }
    }
    candidates.sort_by_key(|(rank, ..)| Reverse(*rank));
    let has_counts = source.has(Field::Fatal)
        && [Field::Serious, Field::Injured].into_iter().any(|field| source.has(field));
    let mut has_any = FIELDS.into_iter().any(|field| source.has(field));
    let mut worst = vec![Meaning::NotUnderstood; source.table.rows];
    for ((is_understood, .., Reverse(position)), field, meanings) in candidates {
        let is_published = settled.iter().flatten().any(|&field| source.has(field));
        if is_published || !is_understood && (has_any || has_counts) {
            break;
        }
        let mut adds = !has_any;
        for (row, worst) in worst.iter_mut().enumerate() {
            let meaning = meanings.at(&source.table.columns[position], row).unwrap_or(Meaning::NotUnderstood);
            adds |= meaning < *worst && meaning <= Meaning::Injured;
            *worst = meaning.min(*worst);
        }
        if adds {
            add(source, field, position);
            has_any = true;
        }
    }
}

/// Every column of types that names a pedestrian or a cyclist whom no earlier one does.
fn find_types(source: &mut Source) {
    const FIELDS: [Field; 2] = [Field::Involved, Field::CasualtyType];
    if FIELDS.into_iter().any(|field| source.is_settled(field)) {
        return;
    }
    let mut candidates = source.free_where(Words::names_a_type);
    candidates.sort_by_key(|&position| !source.words[position].has(Word::Person));
    let unnamed = source.free_where(|words| !words.names_a_type() && !words.has(Word::Circumstance));
    candidates
        .extend(unnamed.into_iter().filter(|&position| tells_of_road_users(&source.table.columns[position])));
    let mut found = vec![Meaning::Other; source.table.rows];
    for position in candidates {
        let field = field_for(source, position, FIELDS);
        let Some(meanings) = Meanings::of(source, position, field) else { continue };
        let mut adds = false;
        for (row, found) in found.iter_mut().enumerate().filter(|(_, found)| **found != Meaning::Both) {
            if let Some(user @ (Meaning::Pedestrian | Meaning::Cyclist | Meaning::Both)) =
                meanings.at(&source.table.columns[position], row).filter(|user| user != found)
            {
                *found = if *found == Meaning::Other { user } else { Meaning::Both };
                adds = true;
            }
        }
        if adds {
            add(source, field, position);
        }
    }
}
