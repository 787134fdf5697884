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

/// The rows that tell of a crash that another row has told of.
#[derive(Default)]
pub struct Repeats {
    pub is_repeat: Vec<bool>,
    /// Repeats whose day or link differs from that of the row kept.
    pub conflicts: usize,
    pub ruined_ids: usize,
}

impl Repeats {
    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if self.ruined_ids > 0 {
            notes.push(format!(
                "{} ids were rounded by a spreadsheet, and were not used to find duplicates",
                self.ruined_ids
            ));
        }
        if self.conflicts > 0 {
            notes.push(format!(
                "{} duplicates differ in day or place from the row that was kept",
                self.conflicts
            ));
        }
        notes
    }
}

/// The crashes that earlier files have on one day and link.
#[derive(Clone, Copy, Default)]
struct Earlier {
    with_sound_ids: u32,
    without: u32,
}

impl Earlier {
    /// Uses up one that a later crash could repeat. Two sound ids that differ are two crashes.
    fn match_one(&mut self, has_sound_id: bool, id_is_known: bool) -> bool {
        let may_have_id = id_is_known || !has_sound_id;
        if may_have_id && self.with_sound_ids > 0 {
            self.with_sound_ids -= 1;
            true
        } else if !id_is_known && self.without > 0 {
            self.without -= 1;
            true
        } else {
            false
        }
    }
}

fn id<'a>(files: &'a [CrashFile], one: &Sighting) -> &'a str {
    files[one.file as usize].source.id(one.row as usize)
}

/// Each with its file.
fn ruined_ids<'a>(files: &'a [CrashFile], sightings: &[Sighting]) -> HashSet<(u32, &'a str)> {
    let mut first_days = HashMap::with_capacity(sightings.len());
    let mut ruined = HashSet::new();
    for one in sightings {
        let id = id(files, one);
        if id.is_empty() {
            continue;
        }
        // Written out again, a rounded id is a number that several days share.
        let is_shared = *first_days.entry((one.file, id)).or_insert(one.day) != one.day;
        if is_rounded(id) || (is_shared && id.ends_with('0')) {
            ruined.insert((one.file, id));
        }
    }
    ruined
}

/// The sightings are in the order of the files. Within a file, only a sound id proves a repeat, and
/// only on the same day and link, since some files number their rows. Between files, a crash with no
/// sound id repeats one on the same day and link that has not been matched yet.
pub fn find(files: &[CrashFile], sightings: &[Sighting]) -> Repeats {
    let ruined = ruined_ids(files, sightings);
    let mut repeats = Repeats::default();
    let mut places_by_id = HashMap::with_capacity(sightings.len());
    let mut earlier: HashMap<(Day, u32), Earlier> = HashMap::new();
    for in_file in sightings.chunk_by(|a, b| a.file == b.file) {
        let file = in_file[0].file as usize;
        let ids_are_national = files[file].source.layout.ids_are_national;
        let mut unmatched = earlier.clone();
        for one in in_file {
            let id = id(files, one);
            let place = (one.day, one.link);
            let is_ruined = ruined.contains(&(one.file, id));
            let has_sound_id = !id.is_empty() && !is_ruined;
            let mut known_place = None;
            if has_sound_id {
                let key = if ids_are_national { (id, None) } else { (id, Some(place)) };
                known_place = places_by_id.insert(key, place);
            }
            let has_twin = unmatched
                .get_mut(&place)
                .is_some_and(|here| here.match_one(has_sound_id, known_place.is_some()));
            let is_repeat = known_place.is_some() || has_twin;
            repeats.is_repeat.push(is_repeat);
            if known_place.is_some_and(|known| known != place) {
                repeats.conflicts += 1;
            }
            if is_ruined {
                repeats.ruined_ids += 1;
            }
            if !is_repeat && file + 1 < files.len() {
                let here = earlier.entry(place).or_default();
                if has_sound_id {
                    here.with_sound_ids += 1;
                } else {
                    here.without += 1;
                }
            }
        }
    }
    repeats
}
