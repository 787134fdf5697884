//! Matching column headers to their usual names.

use deunicode::deunicode;

/// Lower-case letters and digits only, with no accents, so that `Número Fecha` equals `numero_fecha`.
pub fn normalise_header(name: &str) -> String {
    deunicode(name).chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}

/// The position of the header with the best of the space-separated, lower-case names.
pub fn best_match(plain_headers: &[String], names: &str) -> Option<usize> {
    let is_named = |header: &String, name: &str| name.chars().filter(|c| *c != '_').eq(header.chars());
    names.split_whitespace().find_map(|name| plain_headers.iter().position(|header| is_named(header, name)))
}
