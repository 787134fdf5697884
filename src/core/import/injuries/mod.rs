//! Who was hurt in each row, and how they were travelling.

mod columns;
mod meanings;

use anyhow::{Context, Result, ensure};

pub use self::columns::could_hold_injuries;
use self::meanings::{MOST_CODES, Meanings};
use super::layout::{Field, Meaning};
use super::source::Source;
use crate::core::dataset::{Casualties, CasualtyKind, Recorded, RoadUser, Severity};
use crate::core::reading::{Column, Decimal};

/// Up to this share of a column's rows may be not understood, and the column still be used.
const FEW_NOT_UNDERSTOOD: f64 = 0.02;
/// Publishers write these for a count that they do not know.
const UNKNOWN_COUNTS: [u64; 4] = [99, 998, 999, 9999];
const MAP_THEM: &str = "give their meanings in a layout, which --dry-run prints and --layout takes";
const COUNTS: [(Field, CasualtyKind); 6] = [
    (Field::Fatal, CasualtyKind::Hurt(Severity::Fatal)),
    (Field::Serious, CasualtyKind::Hurt(Severity::Serious)),
    (Field::Slight, CasualtyKind::Hurt(Severity::Slight)),
    (Field::Injured, CasualtyKind::Hurt(Severity::Ungraded)),
    (Field::Pedestrians, CasualtyKind::Travelling(RoadUser::Pedestrian)),
    (Field::Cyclists, CasualtyKind::Travelling(RoadUser::Cyclist)),
];

/// What one or more rows say of a crash's people.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hurt {
    /// From the columns that describe the whole crash, which each of its rows repeats.
    of_crash: Casualties,
    /// From the columns that describe one person.
    of_people: Casualties,
}

impl Hurt {
    /// Takes in another row of the same crash.
    pub fn add_row(&mut self, other: Self, is_another_person: bool) {
        self.of_crash = self.of_crash.at_least(other.of_crash);
        self.of_people = if is_another_person {
            self.of_people.plus(other.of_people)
        } else {
            self.of_people.at_least(other.of_people)
        };
    }

    pub fn casualties(self) -> Casualties {
        let mut all = self.of_crash.at_least(self.of_people);
        // A count of the injured includes those who have a grade.
        if all.serious > 0 || all.slight > 0 {
            all.ungraded = 0;
        }
        all
    }
}

pub struct Injuries {
    pub rows: Vec<Hurt>,
    pub recorded: Recorded,
    /// Whether some severity was not understood, so that no filter on it can be trusted.
    pub has_doubts: bool,
}

/// Each row's number or flag. What is not understood counts as one, never as nobody.
fn counts(column: &Column, meanings: &Meanings, rows: usize) -> Vec<u16> {
    let count = |row| match meanings.at(column, row) {
        Some(meaning) => Some(u16::from(!matches!(
            meaning,
            Meaning::No | Meaning::Unhurt | Meaning::Unknown | Meaning::Other
        ))),
        None => Decimal::Either
            .whole(column.get(row)?)
            .filter(|count| !UNKNOWN_COUNTS.contains(count))?
            .try_into()
            .ok(),
    };
    (0..rows).map(|row| count(row).unwrap_or(0)).collect()
}

/// A column that is in use, with what its values mean.
struct Used {
    field: Field,
    position: usize,
    meanings: Meanings,
}

/// Decides whatever the reading leaves open.
pub fn read(source: &mut Source) -> Result<Injuries> {
    columns::find(source);
    let mut used = Vec::new();
    for &field in source.role.fields().iter().filter(|field| field.takes_several()) {
        for position in source.positions(field) {
            used.extend(settle_values(source, field, position)?);
        }
    }
    let mut rows = vec![Hurt::default(); source.table.rows];
    let mut is_unhurt = vec![false; source.table.rows];
    for Used { field, position, meanings } in &used {
        let column = &source.table.columns[*position];
        if let Some(&(_, kind)) = COUNTS.iter().find(|(counted, _)| counted == field) {
            for (hurt, count) in rows.iter_mut().zip(counts(column, meanings, source.table.rows)) {
                hurt.of_crash.add(kind, count);
            }
        }
    }
    for Used { field, position, meanings } in
        used.iter().filter(|one| COUNTS.iter().all(|(counted, _)| *counted != one.field))
    {
        for (row, hurt) in rows.iter_mut().enumerate() {
            let Some(meaning) = meanings.at(&source.table.columns[*position], row) else { continue };
            let named = one_casualty(meaning, matches!(field, Field::Severity | Field::CasualtySeverity));
            match field {
                Field::CasualtyType if is_unhurt[row] => {}
                Field::CasualtySeverity | Field::CasualtyType => {
                    hurt.of_people = hurt.of_people.at_least(named)
                }
                _ => hurt.of_crash = hurt.of_crash.at_least(named),
            }
            is_unhurt[row] |= *field == Field::CasualtySeverity && meaning == Meaning::Unhurt;
        }
    }

    let tells = |counted: Field, meaning: Meaning| {
        used.iter().any(|one| {
            one.meanings.has(meaning)
                || one.field == counted && !source.table.columns[one.position].is_empty()
        })
    };
    // Beside serious injuries and no slight ones, an injury is a slight one.
    if tells(Field::Serious, Meaning::Serious) && !tells(Field::Slight, Meaning::Slight) {
        for casualties in rows.iter_mut().flat_map(|hurt| [&mut hurt.of_crash, &mut hurt.of_people]) {
            casualties.slight = std::mem::take(&mut casualties.ungraded).saturating_sub(casualties.serious);
        }
    }
    let severities =
        || used.iter().filter(|one| matches!(one.field, Field::Severity | Field::CasualtySeverity));
    let has_words = severities().any(|one| !one.meanings.0.is_empty());
    let has_user = |one: &Used| {
        let is_of_users =
            matches!(one.field, Field::Pedestrians | Field::Cyclists | Field::Involved | Field::CasualtyType);
        is_of_users && !source.table.columns[one.position].is_empty()
    };
    let recorded = Recorded {
        severity: has_words
            || tells(Field::Fatal, Meaning::Fatal)
            || source.has(Field::Fatal) && tells(Field::Injured, Meaning::Injured),
        ungraded: !has_words && !source.has(Field::Serious),
        road_users: used.iter().any(has_user),
        months_only: false,
    };
    Ok(Injuries {
        rows,
        recorded,
        has_doubts: severities().any(|one| one.meanings.has(Meaning::NotUnderstood)),
    })
}

fn one_casualty(meaning: Meaning, is_severity: bool) -> Casualties {
    let nobody = Casualties::default();
    match meaning {
        Meaning::Fatal => Casualties { fatal: 1, ..nobody },
        Meaning::Serious => Casualties { serious: 1, ..nobody },
        Meaning::Slight => Casualties { slight: 1, ..nobody },
        Meaning::Injured => Casualties { ungraded: 1, ..nobody },
        Meaning::NotUnderstood if is_severity => Casualties { ungraded: 1, ..nobody },
        Meaning::Pedestrian => Casualties { pedestrians: 1, ..nobody },
        Meaning::Cyclist => Casualties { cyclists: 1, ..nobody },
        Meaning::Both => Casualties { pedestrians: 1, cyclists: 1, ..nobody },
        _ => nobody,
    }
}

/// Puts a column's meanings in the reading, and reports those that are not understood. `None` if there are
/// too many of those to use it.
fn settle_values(source: &mut Source, field: Field, position: usize) -> Result<Option<Used>> {
    let header = source.header(position).to_owned();
    let meanings = Meanings::of(source, position, field).with_context(|| {
        format!("`{header}` has over {MOST_CODES} different values, so it does not hold {}", field.name())
    })?;
    let is_severity = matches!(field, Field::Severity | Field::CasualtySeverity);
    // One of the values that are not understood may be the word for a death.
    let may_hide_deaths = is_severity && !meanings.has(Meaning::Fatal) && !source.has(Field::Fatal);
    let rows_not_understood = meanings.rows(|meaning| meaning == Meaning::NotUnderstood);
    let rows = source.table.columns[position].values().count();
    let is_usable = rows_not_understood == 0
        || !may_hide_deaths && rows_not_understood as f64 <= FEW_NOT_UNDERSTOOD * rows as f64;
    let is_accepted = source
        .reading
        .values
        .get(&header)
        .is_some_and(|given| given.values().any(|meaning| *meaning == Meaning::NotUnderstood));
    let shown = meanings.0.iter().filter(|(_, (meaning, _))| *meaning != Meaning::Other);
    let shown: Vec<(String, Meaning)> =
        shown.map(|(value, (meaning, _))| (value.clone(), *meaning)).collect();
    if !shown.is_empty() {
        source.reading.values.entry(header.clone()).or_default().extend(shown);
    }
    if rows_not_understood > 0 {
        let problem = format!("values of `{header}` are not understood: {}", meanings.list_not_understood());
        ensure!(is_usable || is_accepted || !source.is_named(field), "{problem}; {MAP_THEM}");
        let effect = match (is_usable, field) {
            (false, _) => "The column was not used",
            (true, Field::Severity | Field::CasualtySeverity) => "They count as injuries of no grade",
            (true, Field::Involved | Field::CasualtyType) => "They count as neither pedestrian nor cyclist",
            (true, _) => "Each counts as one person",
        };
        source.note(format!("{problem}. {effect}; {MAP_THEM}"));
    }
    Ok(is_usable.then_some(Used { field, position, meanings }))
}
