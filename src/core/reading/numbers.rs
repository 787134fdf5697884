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

/// Decimal degrees, or degrees, minutes and seconds. In SEWIK's `19*57'313` the seconds have an implied
/// decimal, and where a part reaches 60 the digits are decimals: `19*97'792` is 19.97792.
pub fn degrees(text: &str) -> Option<f64> {
    let Some((whole, rest)) =
        text.split_once(['*', '°']).filter(|(_, rest)| rest.contains(|c: char| c.is_ascii_digit()))
    else {
        return number(text);
    };
    let (minutes, seconds) =
        rest.trim_end_matches(['N', 'E', 'S', 'W', '"', '″', ' ']).split_once(['\'', '′'])?;
    let [whole_part, minute_part] = [number(whole.trim().trim_start_matches('-'))?, number(minutes.trim())?];
    let is_sewik = text.contains('*');
    if is_sewik
        && (minutes.len() != 2
            || !(2..=4).contains(&seconds.len())
            || !seconds.bytes().all(|byte| byte.is_ascii_digit()))
    {
        return None;
    }
    let second_part = if is_sewik {
        number(seconds)? / 10f64.powi(seconds.len() as i32 - 2)
    } else {
        number(seconds.trim()).or(seconds.is_empty().then_some(0.0))?
    };
    let value = if minute_part < 60.0 && second_part < 60.0 {
        whole_part + minute_part / 60.0 + second_part / 3600.0
    } else {
        number(&format!("{whole_part}.{minutes}{seconds}")).filter(|_| is_sewik)?
    };
    Some(if text.starts_with('-') || text.ends_with(['S', 'W']) { -value } else { value })
}

/// A whole number that is not negative, however written: `3`, `3.0`, `3,0`.
pub fn whole(text: &str) -> Option<u16> {
    number(text)
        .filter(|value| value.fract() == 0.0 && (0.0..=f64::from(u16::MAX)).contains(value))
        .map(|v| v as u16)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn degrees_come_back_from_each_notation(whole in 1..90u8, minutes in 0..60u8, tenths in 0..600u16) {
            let exact = f64::from(whole) + f64::from(minutes) / 60.0 + f64::from(tenths) / 36_000.0;
            let spellings = [format!("{whole}*{minutes:02}'{tenths:03}"), format!("{whole}° {minutes}' {}\" N", f64::from(tenths) / 10.0), exact.to_string().replace('.', ",")];
            for text in spellings {
                prop_assert!((degrees(&text).unwrap() - exact).abs() < 1e-12, "{}", text);
            }
        }

        #[test]
        fn no_text_panics(text in "[0-9*°'′\".,é W-]{0,12}") {
            prop_assert!(degrees(&text).is_none_or(f64::is_finite));
        }
    }

    #[test]
    fn sewiks_odd_coordinates() {
        assert_eq!(["19*97'792", "50*2''332", "0°30'W"].map(degrees), [Some(19.97792), None, Some(-0.5)]);
    }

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
