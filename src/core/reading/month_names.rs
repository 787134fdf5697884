//! The names of the months, in the languages that publishers write them in.

use deunicode::deunicode;

/// English first, and then French, Spanish, Catalan, Portuguese, Italian, German, Dutch and Polish.
const NAMES: [&str; 12] = [
    "january janvier enero gener janeiro gennaio januar januari styczen stycznia",
    "february fevrier febrero febrer fevereiro febbraio februar februari luty lutego",
    "march mars marzo marc marco marz mrz maart mrt marzec marca",
    "april avril abril aprile kwiecien kwietnia",
    "may mai mayo maig maio maggio mei maja",
    "june juin junio juny junho giugno juni czerwiec czerwca",
    "july juillet julio juliol julho luglio juli lipiec lipca",
    "august aout agosto augustus sierpien sierpnia",
    "september septembre septiembre setembre setembro settembre wrzesien wrzesnia",
    "october octobre octubre outubro ottobre oktober pazdziernika",
    "november novembre noviembre novembro listopada",
    "december decembre diciembre desembre dezembro dicembre dezember grudzien grudnia",
];
/// The words of a time that are not dropped.
const TIME_WORDS: [&str; 6] = ["am", "pm", "t", "z", "utc", "gmt"];

/// From 1. The word may be cut short, to three letters or more.
pub fn month_number(word: &str) -> Option<u32> {
    let word = deunicode(word.trim_end_matches('.')).to_lowercase();
    let is_named = |names: &&str| word.len() >= 3 && names.split(' ').any(|name| name.starts_with(&word));
    NAMES.iter().position(is_named).map(|index| index as u32 + 1)
}

/// With the month in English, and without weekdays and words such as `de`.
pub(super) fn in_english(text: &str) -> String {
    let mut english = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(start) = rest.find(char::is_alphabetic) {
        english.push_str(&rest[..start]);
        rest = &rest[start..];
        let (word, after) = rest.split_at(rest.find(|c: char| !c.is_alphabetic()).unwrap_or(rest.len()));
        rest = after;
        if TIME_WORDS.iter().any(|known| word.eq_ignore_ascii_case(known)) {
            english.push_str(word);
        } else if let Some(month) = month_number(word) {
            english.push_str(&NAMES[month as usize - 1][..3]);
            rest = rest.strip_prefix(". ").map_or(rest, |_| &rest[1..]);
        } else {
            english.push(' ');
        }
    }
    english.push_str(rest);
    english.trim_start_matches(|c: char| !c.is_alphanumeric()).to_owned()
}
