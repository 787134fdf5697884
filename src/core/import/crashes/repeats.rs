//! Finding the rows that describe one crash twice.

use std::collections::{HashMap, HashSet};

use super::CrashFile;
use crate::core::dataset::Day;

/// A spreadsheet turns a long id into `2.01E+12`, which many crashes then share.
pub fn is_rounded(id: &str) -> bool {
    id.contains("E+") || id.contains("e+")
}

/// A row that is on the network.
#[derive(Clone, Copy)]
pub struct Sighting {
    pub file: u32,
    pub row: u32,
    pub day: Day,
    pub link: u32,
}

#[derive(Default)]
pub struct Repeats {
    pub is_repeat: Vec<bool>,
    /// Repeats whose day or link differs from that of the row kept.
    pub conflicts: usize,
    pub ruined_ids: usize,
}

/// The sightings are in the order of the files. Within a file, only a sound id proves a repeat, and
/// only on the same day and link, since some files number their rows. Between files, a crash with no
/// sound id repeats one on the same day and link that has not been matched yet.
pub fn find(files: &[CrashFile], sightings: &[Sighting]) -> Repeats {
    let id = |one: &Sighting| files[one.file as usize].sheet.id(one.row as usize);
    let (mut first_seen, mut ruined) = (HashMap::with_capacity(sightings.len()), HashSet::new());
    for one in sightings.iter().filter(|one| !id(one).is_empty()) {
        // Written out again, a rounded id is a number that several days share.
        if *first_seen.entry((one.file, id(one))).or_insert(one.day) != one.day && id(one).ends_with('0')
            || is_rounded(id(one))
        {
            ruined.insert((one.file, id(one)));
        }
    }
    drop(first_seen);
    let (mut repeats, mut known) = (Repeats::default(), HashMap::with_capacity(sightings.len()));
    // For each day and link: the crashes kept with sound ids and without, from earlier files.
    let mut earlier: HashMap<(Day, u32), [u32; 2]> = HashMap::new();
    for file in sightings.chunk_by(|a, b| a.file == b.file) {
        let (mut unmatched, is_national) =
            (earlier.clone(), files[file[0].file as usize].sheet.layout.ids_are_national);
        for one in file {
            let (place, is_ruined) =
                ((one.day, one.link), !ruined.is_empty() && ruined.contains(&(one.file, id(one))));
            let is_sound = !id(one).is_empty() && !is_ruined;
            let first =
                is_sound.then(|| known.insert((id(one), (!is_national).then_some(place)), place)).flatten();
            // Two sound ids that differ are two crashes.
            let kinds = if first.is_some() { 0..1 } else { usize::from(is_sound)..2 };
            let twin = unmatched
                .get_mut(&place)
                .and_then(|counts| counts[kinds].iter_mut().find(|count| **count > 0))
                .map(|count| *count -= 1);
            let is_repeat = first.is_some() || twin.is_some();
            repeats.conflicts += usize::from(first.is_some_and(|first| first != place));
            repeats.ruined_ids += usize::from(is_ruined);
            repeats.is_repeat.push(is_repeat);
            if !is_repeat && (one.file as usize) + 1 < files.len() {
                earlier.entry(place).or_default()[usize::from(!is_sound)] += 1;
            }
        }
    }
    repeats
}
