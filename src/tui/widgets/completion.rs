//! Completing a path, as a shell does.

use tui_input::Input;

use crate::tui::typed::typed_path;

const MOST_LISTED: usize = 30;

/// Extends the path before the cursor as far as the files agree, and returns their names if several do. A text
/// that `has_words` is split and quoted as a shell's.
pub fn complete_path(input: &mut Input, has_words: bool) -> Option<String> {
    let before: String = input.value().chars().take(input.cursor()).collect();
    let mut typed = before.clone();
    if has_words {
        // A letter more, so that a space at the end begins a word.
        typed = shell_words::split(&(before.clone() + "x")).ok()?.pop()?;
        typed.pop();
    }
    let (folder, start) = typed.split_at(typed.rfind('/').map_or(0, |slash| slash + 1));
    let mut names = Vec::new();
    for entry in typed_path(if folder.is_empty() { "." } else { folder }).read_dir().ok()?.flatten() {
        let Ok(name) = entry.file_name().into_string() else { continue };
        let is_hidden = name.starts_with('.') && !start.starts_with('.');
        if name.starts_with(start) && !is_hidden && !name.contains(char::is_control) {
            names.push(if entry.path().is_dir() { name + "/" } else { name });
        }
    }
    names.sort();
    let shared = names.first()?.chars().zip(names.last()?.chars()).take_while(|(a, b)| a == b);
    let mut added = String::new();
    for (letter, _) in shared.skip(start.chars().count()) {
        if has_words && (letter.is_whitespace() || "'\"\\#".contains(letter)) {
            added.push('\\');
        }
        added.push(letter);
    }
    let cursor = input.cursor() + added.chars().count();
    *input = Input::new(format!("{before}{added}{}", &input.value()[before.len()..])).with_cursor(cursor);
    (names.len() > 1).then(|| names[..names.len().min(MOST_LISTED)].join("  "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_goes_as_far_as_the_names_agree() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("my data")).unwrap();
        for name in ["crashes-2020.csv", "crashes-2021.csv"] {
            std::fs::write(folder.path().join("my data").join(name), "").unwrap();
        }
        let root = folder.path().display();
        let mut input = Input::new(format!("a.csv {root}/m"));
        assert_eq!(complete_path(&mut input, true), None);
        assert_eq!(complete_path(&mut input, true).unwrap(), "crashes-2020.csv  crashes-2021.csv");
        assert_eq!(input.value(), format!("a.csv {root}/my\\ data/crashes-202"));
        let mut input = Input::new(format!("{root}/my d"));
        complete_path(&mut input, false);
        assert_eq!(input.value(), format!("{root}/my data/"));
    }
}
