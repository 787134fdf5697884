//! Reading a header or a value word by word, in any of the languages of `layouts.toml`.

use std::collections::HashMap;
use std::sync::LazyLock;

use deunicode::deunicode;
use serde::Deserialize;

use super::KNOWN;
use crate::core::import::layout::Meaning;

const LONGEST_PHRASE: usize = 6;
/// Longer text is prose.
const MOST_WORDS: usize = 24;
const LONGEST_WORD: usize = 40;
const ENDINGS: [&str; 5] = ["s", "es", "n", "en", "e"];

/// A kind of word. One word may be of several kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Word {
    Fatal,
    Serious,
    Slight,
    Injured,
    #[serde(rename = "none")]
    Unhurt,
    Unknown,
    Negation,
    Yes,
    No,
    Pedestrian,
    Cyclist,
    Other,
    Vague,
    Crash,
    Id,
    Filler,
    Person,
    Personal,
    Severity,
    Damage,
    Vehicle,
    Type,
    Circumstance,
    Street,
    Date,
    Office,
    Year,
    Month,
    Day,
    Time,
    Longitude,
    Latitude,
    East,
    North,
}

static KINDS: LazyLock<HashMap<String, Vec<Word>>> = LazyLock::new(|| {
    let mut kinds: HashMap<String, Vec<Word>> = HashMap::new();
    for (&kind, terms) in &KNOWN.words {
        for term in terms.split_whitespace() {
            kinds.entry(term.replace('-', "")).or_default().push(kind);
        }
    }
    kinds
});

/// A word or a phrase. One that is not known has no kinds.
#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    pub text: String,
    kinds: &'static [Word],
}

impl Term {
    fn known(text: &str) -> Option<Self> {
        // A short word with an ending would be another word, as `mode` is not `mo`.
        let stems =
            ENDINGS.iter().filter_map(|ending| text.strip_suffix(ending)).filter(|stem| stem.len() >= 4);
        let (text, kinds) = std::iter::once(text).chain(stems).find_map(|stem| KINDS.get_key_value(stem))?;
        Some(Self { text: text.clone(), kinds })
    }

    pub fn is(&self, kind: Word) -> bool {
        self.kinds.contains(&kind)
    }

    pub fn is_any(&self, kinds: &[Word]) -> bool {
        kinds.iter().any(|&kind| self.is(kind))
    }
}

/// The terms of a header or a value.
#[derive(Clone, Debug, Default)]
pub struct Words(pub Vec<Term>);

/// Lower-case words, split also where a capital or a digit begins.
fn split(text: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut last = ' ';
    for c in deunicode(&text[..text.floor_char_boundary(MOST_WORDS * LONGEST_WORD)]).chars() {
        let begins = !last.is_ascii_alphanumeric()
            || last.is_ascii_lowercase() && c.is_ascii_uppercase()
            || last.is_ascii_digit() != c.is_ascii_digit();
        match words.last_mut() {
            _ if !c.is_ascii_alphanumeric() => {}
            Some(word) if !begins => word.push(c.to_ascii_lowercase()),
            _ => words.push(c.to_ascii_lowercase().to_string()),
        }
        last = c;
    }
    words.truncate(MOST_WORDS);
    words
}

/// The known terms that make up the whole of a word such as `seriousinjuries`.
fn run_together(word: &str, most_terms: usize) -> Option<Vec<Term>> {
    if let Some(term) = Term::known(word).filter(|_| word.len() >= 3 || word == "id") {
        return Some(vec![term]);
    }
    (3..word.len()).rev().filter(|_| most_terms > 1 && word.len() <= LONGEST_WORD).find_map(|length| {
        Some([vec![Term::known(&word[..length])?], run_together(&word[length..], most_terms - 1)?].concat())
    })
}

impl Words {
    pub fn of(text: &str) -> Self {
        let words = split(text);
        let mut terms = Vec::new();
        let mut rest = &words[..];
        while let Some(word) = rest.first() {
            let mut lengths = (1..=LONGEST_PHRASE.min(rest.len())).rev();
            let phrase = lengths.find_map(|length| Some((Term::known(&rest[..length].concat())?, length)));
            let (found, length) = match phrase {
                Some((term, length)) => (vec![term], length),
                None => (
                    run_together(word, 4).unwrap_or_else(|| vec![Term { text: word.clone(), kinds: &[] }]),
                    1,
                ),
            };
            terms.extend(found);
            rest = &rest[length..];
        }
        Self(terms)
    }

    pub fn has(&self, kind: Word) -> bool {
        self.0.iter().any(|term| term.is(kind))
    }

    pub fn are_all(&self, kinds: &[Word]) -> bool {
        !self.0.is_empty() && self.0.iter().all(|term| term.is_any(kinds))
    }

    /// The harm that they name. A grade says more than "injured", and two grades say nothing.
    pub fn injury(&self) -> Option<Meaning> {
        let mut found = Vec::new();
        for (index, term) in self.0.iter().enumerate() {
            let is_negated =
                |back: usize| index.checked_sub(back).is_some_and(|at| self.0[at].is(Word::Negation));
            // In `sem vítima fatal`, the negation reaches over a word.
            let is_lessened =
                is_negated(1) || term.is(Word::Fatal) && is_negated(2) && self.0[index - 1].is(Word::Injured);
            if is_lessened && !is_negated(1) {
                found.pop();
            }
            let harms = [
                (Word::Fatal, Meaning::Fatal, Meaning::Injured),
                (Word::Serious, Meaning::Serious, Meaning::Slight),
                (Word::Slight, Meaning::Slight, Meaning::NotUnderstood),
                (Word::Injured, Meaning::Injured, Meaning::Unhurt),
                (Word::Unhurt, Meaning::Unhurt, Meaning::NotUnderstood),
                (Word::Unknown, Meaning::Unknown, Meaning::Unknown),
            ];
            let harm = harms.into_iter().find(|(kind, ..)| term.is(*kind));
            found.extend(harm.map(|(_, plain, lessened)| if is_lessened { lessened } else { plain }));
        }
        let grades: Vec<Meaning> =
            [Meaning::Fatal, Meaning::Serious, Meaning::Slight, Meaning::NotUnderstood]
                .into_iter()
                .filter(|grade| found.contains(grade))
                .collect();
        match grades[..] {
            [] => [Meaning::Unhurt, Meaning::Unknown, Meaning::Injured]
                .into_iter()
                .find(|harm| found.contains(harm)),
            [Meaning::NotUnderstood] | [_, _, ..] => None,
            [grade] => Some(grade),
        }
    }

    /// Whether they name a pedestrian, a cyclist, both or neither.
    pub fn road_user(&self) -> Meaning {
        let affirmed = self.0.iter().take_while(|term| !term.is(Word::Negation));
        let names = |kind| affirmed.clone().any(|term| term.is(kind));
        match (names(Word::Pedestrian), names(Word::Cyclist)) {
            (true, true) => Meaning::Both,
            (true, false) => Meaning::Pedestrian,
            (false, true) => Meaning::Cyclist,
            (false, false) => Meaning::Other,
        }
    }

    /// As a flag's value. `Bicycle` in a column of bicycles is a yes.
    pub fn flag(&self) -> Option<Meaning> {
        if self.are_all(&[Word::Yes]) || self.road_user() != Meaning::Other {
            Some(Meaning::Yes)
        } else if self.are_all(&[Word::No, Word::Unhurt]) {
            Some(Meaning::No)
        } else {
            self.are_all(&[Word::Unknown]).then_some(Meaning::Unknown)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn injuries_in_publishers_words() {
        for (meaning, values) in [
            (
                Some(Meaning::Fatal),
                "K - FATAL INJURY|Com Vítimas Fatais|Unfall mit Getöteten|Tué|Con muertos|Dodelijk",
            ),
            (
                Some(Meaning::Serious),
                "Injury (Severe)|Non-fatal injury - Incapacitating|Blessé hospitalisé|Unfall mit Schwerverletzten|03 - Major",
            ),
            (
                Some(Meaning::Slight),
                "NONINCAPACITATING INJURY|Non-Suspected Serious Injury|REPORTED, NOT EVIDENT|Injury (Complaint of Pain)|Léger",
            ),
            (
                Some(Meaning::Injured),
                "Non-fatal injury|Injury Collision|letsel|SINISTRO NAO FATAL|SEM VITIMA FATAL|Injured, Severity Unknown",
            ),
            (
                Some(Meaning::Unhurt),
                "No Apparent Injury (O)|Non-Injury Crash|Property damage only (none injured)|Sem Vítimas|NO INDICATION OF INJURY",
            ),
            (Some(Meaning::Unknown), "99 - UNKNOWN|Not Reported|Unknown if Injured|Died Prior to Crash*"),
            (None, "Killed or seriously injured|2|Slgiht|Not minor"),
        ] {
            for value in values.split('|') {
                assert_eq!(Words::of(value).injury(), meaning, "{value}");
            }
        }
    }

    #[test]
    fn road_users_in_publishers_words() {
        for (meaning, values) in [
            (Meaning::Pedestrian, "4 - PEDESTRIAN|ped|Peatón|Struck Pedestrian|ATROPELAMENTO"),
            (Meaning::Cyclist, "Pedal cycle|PEDALCYCLIST|Bicicleta EPAC|Cyclist (non-electric)|bike"),
            (
                Meaning::Other,
                "Motorcycle|Motor cycle over 125cc|Moped|No pedestrian involved|Ciclomotor|Atropello a animal",
            ),
        ] {
            for value in values.split('|') {
                assert_eq!(Words::of(value).road_user(), meaning, "{value}");
            }
        }
    }
}
