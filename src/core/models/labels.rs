//! An arm's short name, which is written as its option `name`.

use anyhow::{Result, ensure};

use super::Arm;
use super::options::LABEL;

/// The text without the option, and its value.
pub fn without_label(text: &str) -> (String, Option<&str>) {
    for separator in [':', ','] {
        let Some((before, after)) = text.split_once(&format!("{separator}{}=", LABEL.name)) else { continue };
        let (label, rest) = after.split_at(after.find([',', '+']).unwrap_or(after.len()));
        let rest = rest.strip_prefix(',').map_or(rest.to_owned(), |options| format!("{separator}{options}"));
        return (format!("{before}{rest}"), Some(label.trim()));
    }
    (text.to_owned(), None)
}

/// In a grid, each arm's name goes on with the options that differ.
pub fn label_all(arms: &mut [Arm], label: &str) -> Result<()> {
    ensure!(
        !label.is_empty() && !label.contains([':', '=', '/']),
        "a name cannot be empty, or hold `:`, `=` or `/`"
    );
    let names: Vec<String> = arms.iter().map(|arm| name_among(arm, arms, label)).collect();
    for (arm, name) in arms.iter_mut().zip(names) {
        arm.typed = Some(std::mem::replace(&mut arm.name, name));
    }
    Ok(())
}

fn name_among(arm: &Arm, all: &[Arm], label: &str) -> String {
    let mut settings = Vec::new();
    for (at, member) in arm.members.iter().enumerate() {
        for (option, value) in &member.options {
            if all.iter().any(|other| other.members[at].options.get(option) != Some(value)) {
                settings.push(format!("{option}={value}"));
            }
        }
    }
    if settings.is_empty() { label.to_owned() } else { format!("{label}:{}", settings.join(",")) }
}

impl Arm {
    /// With the short name that this text gives, if it gives one.
    pub fn with_label_of(self, text: &str) -> Self {
        match without_label(text).1 {
            Some(label) => Self { name: label.to_owned(), typed: Some(self.name), ..self },
            None => self,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_may_stand_among_any_options_and_a_grid_adds_what_differs() {
        for (text, names) in [
            ("count:name=plain", &["plain"][..]),
            ("gat-gru:name=big,hidden=64+eb", &["big"]),
            ("gat-gru:lr=0.1,0.2,name=g,epochs=5", &["g:lr=0.1", "g:lr=0.2"]),
            ("my models/a.py:name=mine,depth=3", &["mine"]),
        ] {
            let arms = Arm::expand(text).unwrap();
            assert_eq!(arms.iter().map(|arm| &arm.name).collect::<Vec<_>>(), names);
            for arm in &arms {
                assert_eq!(Arm::parse(arm.as_typed()).unwrap().members, arm.members, "{text}");
            }
        }
        assert_eq!(Arm::parse("count:name=plain").unwrap().as_typed(), "count:name=plain");
    }
}
