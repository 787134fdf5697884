//! The replication study's inputs: each segment's features on each of the steps before a period.

use anyhow::Result;

use super::options::option;
use super::split::Periods;
use super::{ArmOptions, OptionInfo, Task};
use crate::core::dataset::{Cadence, Day, Past, Target};
use crate::core::features::{Feature, FeatureSet, Inputs, Scaler, Scaling};

pub const SEQUENCE_OPTIONS: [OptionInfo; 3] = [
    option("history", "5y", "the longest history feature"),
    option(
        "features",
        "paper",
        "basic, paper, all, casualties, traffic, places, areas, road or class; join with /",
    ),
    option("scaling", "tamed", "tamed (clipped z-score of the logarithm), z or rank"),
];

/// Scaled features, and the crashes that followed as `[step][segment]`.
pub struct Instance {
    pub inputs: Inputs,
    pub counts: Vec<Vec<u32>>,
}

/// Which sequences an arm asked for.
#[derive(Clone)]
pub struct Sequences {
    pub features: FeatureSet,
    pub scaling: Scaling,
    pub target: Target,
    pub periods: Periods,
}

/// Makes instances, scaled as the training periods were.
pub struct SequenceReader {
    pub features: Vec<Feature>,
    scaler: Scaler,
    cadence: Cadence,
    target: Target,
}

impl Sequences {
    /// From [`SEQUENCE_OPTIONS`], the options of [`Periods`], and `target`.
    pub fn new(options: &ArmOptions) -> Result<Self> {
        let scalings = [("tamed", Scaling::ClippedLog), ("z", Scaling::Plain), ("rank", Scaling::Rank)];
        Ok(Self {
            features: FeatureSet::new(options.days("history")?, options.text("features")?)?,
            scaling: options.choice("scaling", &scalings)?,
            target: options.target()?,
            periods: Periods::new(options)?,
        })
    }

    /// With the unscaled inputs that it made on the way, by their first days.
    pub fn reader(&self, task: &Task) -> Result<(SequenceReader, Vec<(Day, Inputs)>)> {
        task.check_periods(self.periods)?;
        let features = self.features.list(task.past);
        let starts = self.periods.sample(&task.split);
        let inputs: Vec<Inputs> = starts
            .iter()
            .map(|&start| Inputs::new(task.past.before(start), task.cadence, &features))
            .collect();
        let scaler = Scaler::fit(self.scaling, &inputs);
        let reader = SequenceReader { features, scaler, cadence: task.cadence, target: self.target };
        Ok((reader, starts.into_iter().zip(inputs).collect()))
    }

    /// The mean target of a segment on a step. Half a crash is added so that it is never zero.
    pub fn base_rate(&self, task: &Task) -> f64 {
        let starts = self.periods.starts(&task.split);
        let crashes = starts.iter().flat_map(|&start| task.past.all_crashes(task.cadence.window(start)));
        let total: f64 = crashes.map(|crash| f64::from(self.target.weight(crash.casualties))).sum();
        (total + 0.5) / (starts.len() * task.cadence.steps_out() * task.past.segments().len()) as f64
    }
}

impl SequenceReader {
    /// `made` is its unscaled inputs, if they are at hand.
    pub fn instance(&self, task: &Task, start: Day, made: Option<Inputs>) -> Instance {
        let inputs =
            made.unwrap_or_else(|| Inputs::new(task.past.before(start), self.cadence, &self.features));
        Instance { inputs: self.scaler.apply(inputs), counts: task.targets(start, self.target) }
    }

    /// For the window that starts at the cut-off, whose crashes are not known.
    pub fn question(&self, past: Past) -> Instance {
        let inputs = self.scaler.apply(Inputs::new(past, self.cadence, &self.features));
        Instance { inputs, counts: vec![vec![0; past.segments().len()]] }
    }
}
