//! Matching column headers to their usual names.

/// Lower-case letters and digits only, so that `Crash Date` equals `crash_date`.
pub fn normalise_header(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The position of the header with the best of the space-separated, lower-case names.
pub fn best_match(plain_headers: &[String], names: &str) -> Option<usize> {
    let is_named = |header: &String, name: &str| name.chars().filter(|c| *c != '_').eq(header.chars());
    names.split(' ').find_map(|name| plain_headers.iter().position(|header| is_named(header, name)))
}
