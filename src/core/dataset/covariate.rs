//! What is known of each link besides its crashes.

use serde::{Deserialize, Serialize};

use super::Day;

/// The kind of file that a covariate came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Traffic,
    Places,
    Areas,
    /// The road file's own attributes.
    Road,
}

pub const SPEED_LIMIT: &str = "speed_limit";
pub const ONE_WAY: &str = "oneway";
/// Motor vehicles a day, in both directions.
pub const MOTOR_TRAFFIC: &str = "aadf_all_motor_vehicles";

/// A number known about each link, other than its crashes.
#[derive(Clone, Debug)]
pub struct Covariate {
    pub name: String,
    pub source: Source,
    /// Oldest first.
    pub editions: Vec<Edition>,
}

/// A covariate's values as they stood at one time.
#[derive(Clone, Debug)]
pub struct Edition {
    /// `None` for a snapshot, which is taken to hold at all times.
    pub year: Option<i32>,
    /// One for each link; NaN where it is missing.
    pub values: Vec<f32>,
}

impl Covariate {
    pub fn snapshot(name: &str, source: Source, values: Vec<f32>) -> Self {
        Self { name: name.to_owned(), source, editions: vec![Edition { year: None, values }] }
    }

    /// The link's latest value from a year that had ended by then. A year's figure is over all of it.
    pub fn before(&self, cutoff: Day, link: usize) -> f32 {
        let editions =
            self.editions.iter().rev().filter(|one| one.year.is_none_or(|year| year < cutoff.year()));
        editions.map(|edition| edition.values[link]).find(|value| !value.is_nan()).unwrap_or(f32::NAN)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_yearly_value_holds_from_the_end_of_its_year_until_the_next_that_is_known() {
        let editions = [(2010, 5.0), (2011, f32::NAN), (2012, 7.0)]
            .map(|(year, value)| Edition { year: Some(year), values: vec![value] });
        let traffic = Covariate { name: String::new(), source: Source::Traffic, editions: editions.to_vec() };
        let before = |day: &str| traffic.before(day.parse().unwrap(), 0);
        assert!(before("2010-12-31").is_nan());
        assert_eq!(
            ["2011-01-01", "2012-12-31", "2013-01-01", "2020-06-01"].map(before),
            [5.0, 5.0, 7.0, 7.0]
        );
    }
}
