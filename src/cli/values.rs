//! The core's choices, as they are spelt on the command line.

use clap::ValueEnum;
use clap::builder::PossibleValue;

use crate::core::dataset::{RoadUser, Severity};
use crate::core::metrics::Direction;
use crate::core::ranking::{RankBy, Unit};
use crate::core::store::RunOrder;

impl ValueEnum for Severity {
    fn value_variants<'a>() -> &'a [Self] {
        &Self::ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.name()))
    }
}

impl ValueEnum for RoadUser {
    fn value_variants<'a>() -> &'a [Self] {
        &Self::ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.name()))
    }
}

impl ValueEnum for Unit {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Links, Self::Junctions, Self::Corridors]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        let value = PossibleValue::new(self.name());
        Some(match self {
            Self::Links => value.alias("link"),
            Self::Junctions => value.alias("junction"),
            Self::Corridors => {
                value.alias("corridor").help("Named streets, in pieces of about --corridor-length")
            }
        })
    }
}

impl ValueEnum for RankBy {
    fn value_variants<'a>() -> &'a [Self] {
        &Self::ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(match self {
            Self::Density => {
                PossibleValue::new("density").help("Expected crashes for each kilometre, or at a junction")
            }
            Self::Expected => PossibleValue::new("expected"),
            Self::Excess => PossibleValue::new("excess").help("Expected less predicted"),
            Self::Observed => PossibleValue::new("observed").help("The plain count"),
            Self::ObservedDensity => {
                PossibleValue::new("observed-density").help("The plain count for each kilometre")
            }
        })
    }
}

impl ValueEnum for RunOrder {
    fn value_variants<'a>() -> &'a [Self] {
        &Self::ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.name()))
    }
}

impl ValueEnum for Direction {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Higher, Self::Lower]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(match self {
            Self::Higher => PossibleValue::new("higher"),
            Self::Lower => PossibleValue::new("lower"),
        })
    }
}
