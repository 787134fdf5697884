//! Keeping users' text as text, in a terminal or a spreadsheet.

use std::borrow::Cow;

/// Text that a spreadsheet will not run as a formula.
pub fn escape_formula(text: &str) -> Cow<'_, str> {
    if text.trim_start().starts_with(['=', '+', '-', '@']) && text.parse::<f64>().is_err() {
        format!("'{}", printable(text)).into()
    } else if text.contains(char::is_control) {
        printable(text).into()
    } else {
        text.into()
    }
}

/// Control characters from users' files must not reach a terminal.
pub fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { char::REPLACEMENT_CHARACTER } else { c }).collect()
}
