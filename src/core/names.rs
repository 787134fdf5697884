//! Names that users give and type.

use anyhow::{Error, Result, anyhow, ensure};

/// The error for a name that is not among the known ones, with the nearest if one is near.
pub fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Error {
    const MOST_LISTED: usize = 30;
    let known: Vec<&str> = known.into_iter().collect();
    let likeness = |other: &&str| strsim::jaro_winkler(&name.to_lowercase(), &other.to_lowercase());
    let nearest =
        known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).filter(|other| likeness(other) > 0.8);
    let guess = nearest.map_or(".".to_owned(), |nearest| format!("; did you mean `{nearest}`?"));
    match known.len() {
        0 => anyhow!("there is no {what} `{name}`, nor any other"),
        1..=MOST_LISTED => anyhow!("there is no {what} `{name}`{guess} The choices are {}", known.join(", ")),
        _ => anyhow!("there is no {what} `{name}`{guess}"),
    }
}

/// The one of `all` that has this name.
pub fn choose<T: Copy>(what: &str, name: &str, all: &[T], name_of: impl Fn(T) -> &'static str) -> Result<T> {
    let found = all.iter().copied().find(|&one| name_of(one) == name);
    found.ok_or_else(|| unknown(what, name, all.iter().map(|&one| name_of(one))))
}

/// Names of datasets and runs become file names.
pub fn check_name(what: &str, name: &str) -> Result<()> {
    let allowed = name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
    ensure!(
        allowed && name.starts_with(char::is_alphanumeric) && name.len() <= 100,
        "`{name}` cannot name a {what}; use up to 100 letters, digits, dots, dashes and underscores, starting with a letter or digit"
    );
    Ok(())
}
