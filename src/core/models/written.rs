//! An arm's name, taken apart. It need not be of a model that roadrisk has.

/// One option, as it was typed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Setting {
    pub option: String,
    pub value: String,
}

/// The parts of a name such as `count+gat-gru:epochs=5`.
pub struct WrittenArm {
    /// As `count+gat-gru`.
    pub models: String,
    pub settings: Vec<Setting>,
}

/// Splits at each `+` that is not a number's sign.
pub(super) fn written_members(text: &str) -> impl Iterator<Item = &str> {
    let joins = text
        .match_indices('+')
        .map(|(at, _)| at)
        .filter(|&at| !text[at + 1..].starts_with(|c: char| c.is_ascii_digit()));
    joins.chain([text.len()]).scan(0, |start, end| Some(&text[std::mem::replace(start, end + 1)..end]))
}

impl WrittenArm {
    pub fn of(name: &str) -> Self {
        let mut models = Vec::new();
        let mut settings: Vec<Setting> = Vec::new();
        for member in written_members(name) {
            let (model, words) = member.split_once(':').unwrap_or((member, ""));
            models.push(model.trim());
            for word in words.split(',').map(str::trim).filter(|word| !word.is_empty()) {
                match (word.split_once('='), settings.last_mut()) {
                    (None, Some(list)) => list.value += &format!(",{word}"),
                    (parts, _) => {
                        let (option, value) = parts.unwrap_or((word, ""));
                        settings.push(Setting { option: option.to_owned(), value: value.to_owned() });
                    }
                }
            }
        }
        Self { models: models.join("+"), settings }
    }
}
