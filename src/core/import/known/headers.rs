//! What a header's words say that its column holds.

use super::Word::*;
use super::words::Term;
use super::{Word, Words};
use crate::core::import::layout::{Field, Meaning};

const HARMS: [Word; 7] = [Fatal, Serious, Slight, Injured, Unhurt, Unknown, Negation];

impl Words {
    /// Whether it is this kind of word, with at most the crash's own name: `Crash Year`, `DT_YEAR_COLLISION`.
    pub fn is_just(&self, kind: Word) -> bool {
        self.has(kind) && self.are_all(&[kind, Crash, Filler, Id])
    }

    pub fn is_crash_id(&self) -> bool {
        self.has(Crash) && self.is_just(Id)
    }

    pub fn is_street(&self) -> bool {
        self.has(Street)
            && ![Type, Id, Severity].into_iter().any(|kind| self.has(kind))
            && self.0.iter().all(|term| {
                term.is_any(&[Street, Crash, Filler])
                    || ["name", "nom", "rpt", "primary", "on", "1"].contains(&term.text.as_str())
            })
    }

    pub fn is_coordinate(&self) -> bool {
        [Longitude, Latitude, East, North].into_iter().any(|kind| self.has(kind))
    }

    /// The people that it counts, as `NUMBER OF PERSONS KILLED` and `nb_bicyclette` do.
    pub fn counted(&self) -> Option<Field> {
        let allowed = [&HARMS[..], &[Pedestrian, Cyclist, Filler, Crash, Person]].concat();
        // `FATAL_NO` numbers the deaths, and does not count them.
        if !self.are_all(&allowed) || self.0.last()?.is(Negation) {
            return None;
        }
        // `LIGHT` is the lighting, and `MAJOR` a road.
        if self.0.iter().any(|term| term.is(Vague)) && !self.has(Injured) && !self.has(Person) {
            return None;
        }
        // `NO_PERSONS_KILLED` is a number, and `NO_INJURY` is not.
        let is_number_of = self.0[0].text == "no" && !self.0[1].is(Injured);
        let words = Self(self.0[usize::from(is_number_of)..].to_vec());
        match (words.road_user(), words.injury()) {
            (_, Some(Meaning::Unhurt | Meaning::Unknown)) => None,
            (Meaning::Pedestrian, _) => Some(Field::Pedestrians),
            (Meaning::Cyclist, _) => Some(Field::Cyclists),
            (Meaning::Other, Some(Meaning::Fatal)) => Some(Field::Fatal),
            (Meaning::Other, Some(Meaning::Serious)) => Some(Field::Serious),
            (Meaning::Other, Some(Meaning::Slight)) => Some(Field::Slight),
            (Meaning::Other, Some(Meaning::Injured)) => Some(Field::Injured),
            _ => None,
        }
    }

    pub fn names_severity(&self) -> bool {
        !self.has(Damage)
            && !self.has(Vehicle)
            && (self.has(Severity) || self.counted() == Some(Field::Injured))
    }

    /// Whether its values may name the road users in the crash.
    pub fn names_a_type(&self) -> bool {
        // As `vehicule1` and `vehicule2` do.
        let is_party = |term: &Term| term.is_any(&[Person, Vehicle]) || term.text.parse::<u8>().is_ok();
        (self.has(Type) || self.is_just(Person) || !self.0.is_empty() && self.0.iter().all(is_party))
            && !self.has(Circumstance)
    }

    /// Whether a table with such a column describes people.
    pub fn is_personal(&self) -> bool {
        self.has(Personal) || self.has(Person) && (self.has(Type) || self.has(Severity))
    }

    /// Whether it is worth reading, whatever its first values.
    pub fn is_of_use(&self) -> bool {
        let is_time = [Year, Month, Day, Time].into_iter().any(|kind| self.is_just(kind));
        let is_named = self.has(Date) || self.is_coordinate() || self.is_crash_id() || self.is_just(Id);
        is_time || is_named || self.is_street() || self.names_severity() || self.counted().is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_by_their_headers() {
        for (field, headers) in [
            (
                Some(Field::Fatal),
                "NUMBER OF PERSONS KILLED|fatalCount|NB_TUES|Crash_Death_Count|No__of_Fatal|NO_PERSONS_KILLED|Número de morts",
            ),
            (
                Some(Field::Serious),
                "SERIOUSINJURIES|NB_BLESSES_GRAVES|INJURIES_INCAPACITATING|feridos_graves|Level_A_Injuries",
            ),
            (
                Some(Field::Slight),
                "Crash_Non-Suspected_Serious_Injury_Count|COUNT_COMPLAINT_PAIN|Numero_lesionats_lleus",
            ),
            (Some(Field::Injured), "Total Nonfatal Injuries|NUMBER_INJURED|NON_FATAL_INJURY"),
            (
                Some(Field::Pedestrians),
                "NUMBER OF PEDESTRIANS KILLED|PEDCOUNT|AccidentInvolvingPedestrian|Fussgängerbeteiligung",
            ),
            (Some(Field::Cyclists), "PEDCYLCOUNT|BICYCLE_ACCIDENT|cycle_casualties|nb_bicyclette"),
            (
                None,
                "FATAL_NO|NUMBER OF MOTORIST KILLED|Fatal Case Status|INJURIES_NO_INDICATION|INJ_OR_FATAL|MOTORCYCLE|NO_INJURY|no|LIGHT",
            ),
        ] {
            for header in headers.split('|') {
                assert_eq!(Words::of(header).counted(), field, "{header}");
            }
        }
    }
}
