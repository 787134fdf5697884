//! Ready-made experiments: their arms, their windows and the analysis that answers them.

use anyhow::{Result, ensure};

use super::Protocol;
use crate::core::dataset::Cadence;
use crate::core::models::Arm;
use crate::core::names::unknown;

/// A ready-made experiment.
pub struct Preset {
    pub name: &'static str,
    pub summary: &'static str,
    /// Replaced by the user's own, if there are any.
    pub arms: &'static [&'static str],
    /// Added whatever the arms.
    always: &'static [&'static str],
    /// Whether each arm that it can refit is also run on permuted records.
    pub(super) shuffles: bool,
    protocols: Protocols,
    /// The name of the view that it is made for, if it is made for one.
    pub view: Option<&'static str>,
}

struct Protocols {
    daily: Protocol,
    monthly: Protocol,
}

const PAPER_DAYS: Protocol = Protocol {
    cadence: Cadence::Daily,
    windows: 6,
    window_spacing: 90,
    windows_per_fit: 1,
    first_instances: 6,
    instance_spacing: 90,
    validation: 1,
    needs_lead_in: true,
};
const PAPER_MONTHS: Protocol =
    Protocol { cadence: Cadence::Monthly, window_spacing: 3, instance_spacing: 3, ..PAPER_DAYS };
const BACK_TO_BACK: Protocols = Protocols {
    daily: Protocol { windows: 52, window_spacing: 14, windows_per_fit: 26, ..PAPER_DAYS },
    monthly: Protocol { windows: 24, window_spacing: 1, windows_per_fit: 12, ..PAPER_MONTHS },
};
/// Of the ten months before the first window, the last two validate. One year of records is enough.
const WARSAW: Protocol = Protocol {
    cadence: Cadence::Monthly,
    windows: 2,
    window_spacing: 1,
    windows_per_fit: usize::MAX,
    first_instances: 10,
    instance_spacing: 1,
    validation: 2,
    needs_lead_in: false,
};

const PAPER: Preset = Preset {
    name: "paper",
    summary: "six fortnights 90 days apart, with a fresh fit for each",
    arms: &["count", "eb", "gat-gru"],
    always: &[],
    shuffles: false,
    protocols: Protocols { daily: PAPER_DAYS, monthly: PAPER_MONTHS },
    view: None,
};
const THOROUGH: Preset = Preset {
    name: "thorough",
    summary: "52 fortnights back to back, refitted every 26",
    protocols: BACK_TO_BACK,
    ..PAPER
};

/// The first is the default.
pub const PRESETS: &[Preset] = &[
    PAPER,
    THOROUGH,
    Preset {
        name: "warsaw",
        summary: "monthly targets: eight months train, two validate and two test",
        arms: &["count", "sage", "sage-count", "sage:history=5y", "sage:layers=0"],
        protocols: Protocols { daily: WARSAW, monthly: WARSAW },
        view: Some("metrics"),
        ..PAPER
    },
    Preset {
        name: "lookback",
        summary: "thorough, with the count sort from 30 days to 9 years beside your arms",
        arms: &[],
        always: &["count:lookback=30d,90d,180d,1y,2y,3y,5y,7y,9y"],
        view: Some("lookback"),
        ..THOROUGH
    },
    Preset {
        name: "controls",
        summary: "thorough, with the controls, and each arm also on permuted records",
        always: &["constant", "random", "length"],
        shuffles: true,
        view: Some("controls"),
        ..THOROUGH
    },
    Preset {
        name: "decisions",
        summary: "thorough, with an arm for each of the replication study's eleven decisions",
        arms: &[
            "gat-gru",
            "gat-gru:layers=2",
            "gat-gru:order=gru-first,lr=0.0005",
            "gat-gru:history=30d",
            "stzitd:power=1.5,target=count,weight-decay=0.01",
            "gat-gru:head-size=42,hidden=42",
            "gat-gru+gat-gru:head-size=42,hidden=42+gat-gru:layers=2",
            "gat-gru:weight-decay=0.01",
            "gat-gru:features=paper/class",
            "gat-gru:features=basic",
            "stzitd:power=1.5,target=count,weight-decay=0.01,history=30d",
            "gat-gru:scaling=rank",
        ],
        view: Some("replication"),
        ..THOROUGH
    },
];

impl Preset {
    pub fn named(name: Option<&str>) -> Result<&'static Self> {
        let Some(name) = name else { return Ok(&PRESETS[0]) };
        PRESETS
            .iter()
            .find(|preset| preset.name == name)
            .ok_or_else(|| unknown("preset", name, PRESETS.iter().map(|p| p.name)))
    }

    pub fn protocol(&self, is_monthly: bool) -> Protocol {
        if is_monthly { self.protocols.monthly } else { self.protocols.daily }
    }

    /// The user's arms or else its own, and then those that it adds.
    pub fn arms_with(&self, given: Vec<Arm>) -> Result<Vec<Arm>> {
        let mut arms = if given.is_empty() { expand_all(self.arms)? } else { given };
        for (index, arm) in arms.iter().enumerate() {
            ensure!(
                arms[..index].iter().all(|other| other.name != arm.name),
                "arm `{}` is given twice",
                arm.name
            );
            ensure!(
                !(arm.has_predictions() && arm.is_shuffled()),
                "cannot use arm `{}`: a file cannot be fitted again on permuted records, so shuffle=yes would pass it even with a leak; without it, a score that is too high is flagged",
                arm.name
            );
        }
        let always = expand_all(self.always)?;
        let mut added = Vec::new();
        if self.shuffles {
            let refitted = arms.iter().filter(|arm| !arm.has_predictions() && !always.contains(arm));
            added.extend(refitted.filter(|arm| !arm.is_shuffled()).map(Arm::shuffled));
        }
        for arm in added.into_iter().chain(always) {
            if arms.iter().all(|other| other.name != arm.name) {
                arms.push(arm);
            }
        }
        Ok(arms)
    }
}

fn expand_all(texts: &[&str]) -> Result<Vec<Arm>> {
    let mut arms = Vec::new();
    for text in texts {
        arms.extend(Arm::expand(text)?);
    }
    Ok(arms)
}
