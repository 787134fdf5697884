//! Numbers as people save them.

/// Reads a decimal point or comma. Where both marks occur, or one repeats, the other groups digits.
pub fn number(text: &str) -> Option<f64> {
    let value = text.parse::<f64>().ok().or_else(|| {
        let decimal = text.rfind(['.', ',']).filter(|&at| text.matches(&text[at..=at]).count() == 1);
        let spelt = text.char_indices().filter_map(|(at, c)| match c {
            _ if Some(at) == decimal => Some('.'),
            '.' | ',' | '\'' | '’' | '°' => None,
            '−' | '–' => Some('-'),
            _ => (!c.is_whitespace()).then_some(c),
        });
        // A degree sign before more digits would be minutes and seconds, not decimals.
        let sexagesimal = text.trim_end_matches('°').contains('°');
        spelt.collect::<String>().parse().ok().filter(|_| !sexagesimal)
    });
    value.filter(|value| value.is_finite())
}

/// A whole number that is not negative, however written: `3`, `3.0`, `3,0`.
pub fn whole(text: &str) -> Option<u16> {
    number(text)
        .filter(|value| value.fract() == 0.0 && (0.0..=f64::from(u16::MAX)).contains(value))
        .map(|v| v as u16)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_spelling() {
        for text in ["-429482.03", "-429482,03", "-429,482.03", "-429.482,03", "−429 482,03", "-4.2948203e5"]
        {
            assert_eq!(number(text), Some(-429_482.03), "{text}");
        }
        assert_eq!(number("4,583,236"), Some(4_583_236.0));
        assert_eq!(number("51.5°"), Some(51.5));
        assert_eq!(["inf", "north", "5°3'"].map(number), [None; 3]);
        assert_eq!(["2.0", "-1", "2.5"].map(whole), [Some(2), None, None]);
    }
}
