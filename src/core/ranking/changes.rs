//! What has entered a list since an earlier one, and what has left it.

use anyhow::Result;
use serde::Serialize;

use super::{Ranking, Row};
use crate::core::dataset::Period;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Movement {
    Entered,
    Left,
}

/// One site that is in one list and not in the other.
#[derive(Clone, Debug, Serialize)]
pub struct Change {
    pub change: Movement,
    pub site_id: String,
    pub name: String,
    pub from_street: String,
    pub to_street: String,
    pub rank_before: usize,
    pub rank: usize,
    pub expected_before: f64,
    pub expected: f64,
    /// Those that count, between the two dates.
    pub crashes_since: usize,
}

/// The rankings are of the same sites. Their lists are the first `limit`, or else the high-injury networks.
pub fn changes(before: &Ranking, now: &Ranking, limit: Option<usize>) -> Result<Vec<Change>> {
    let is_listed = |place: usize, row: &Row| limit.map_or(row.is_in_network(), |limit| place < limit);
    let mut earlier: Vec<(usize, &Row)> = before.rows.iter().enumerate().collect();
    earlier.sort_by_key(|(_, row)| row.index);
    let since = Period { first: before.records().last + 1, last: now.records().last };
    let ids = now.ids()?;
    let mut changes = Vec::new();
    for (place, row) in now.rows.iter().enumerate() {
        let (earlier_place, then) = earlier[row.index];
        let change = match (is_listed(earlier_place, then), is_listed(place, row)) {
            (false, true) => Movement::Entered,
            (true, false) => Movement::Left,
            _ => continue,
        };
        let [from_street, to_street] = row.site.between.clone();
        changes.push(Change {
            change,
            site_id: ids.of(&row.site)?,
            name: row.site.name.clone(),
            from_street,
            to_street,
            rank_before: then.rank,
            rank: row.rank,
            expected_before: then.expected,
            expected: row.expected,
            crashes_since: now
                .crashes_at(row)
                .filter(|crash| since.contains(crash.day) && now.options.weight(crash.casualties) > 0.0)
                .count(),
        });
    }
    changes.sort_by_key(|change| change.change);
    Ok(changes)
}
