//! A feed that teaches where crashes fall. Each example hides some months of a town's records, and asks for
//! each link's share of their crashes from the rest. So every crash is a target, beside nearly all the history.

use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use chrono::Datelike;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::feed::{Demand, Example, Feed, Question, Reader, Sizes};
use super::graph::Relations;
use super::link_features::{LINK_FEATURES, Town};
use crate::core::dataset::{Cadence, Day, Past, Target};
use crate::core::models::graph_bayes::{WeightedCrashes, usual_half_life};
use crate::core::models::kernels::{Likelihood, SIMD_WIDTH};
use crate::core::models::logits::Logits;
use crate::core::models::options::option;
use crate::core::models::training::{MOST_BYTES_HELD, Pace};
use crate::core::models::validation::Validation;
use crate::core::models::{ArmOptions, Forecast, LearnsFrom, OptionInfo, Split, Task, Workload};

const STEPS_PER_EPOCH: usize = 10;
/// A town's months are dealt into this many lots, and each example hides one.
const LOTS: usize = 5;
const MOST_EXAMPLES: usize = 30;
const VALUES_PER_LINK: usize = LINK_FEATURES + SIMD_WIDTH + 1;
/// A town's surroundings and relations, and a regression on them.
const OVERHEAD_PER_LINK: usize = 500;

/// The input is one step of features for each link, and the output is a correction to the logarithm of its
/// rate by `graph-bayes`. The loss is the cross-entropy of where the hidden crashes fell.
#[derive(Clone)]
pub struct LinkShares {
    others: Vec<String>,
    lots: usize,
    most: usize,
    mode: usize,
}

impl LinkShares {
    pub const OPTIONS: [OptionInfo; 4] = [
        option("train-on", "none", "other datasets to learn from too; join with /"),
        option("lots", "5", ""),
        option("most", "30", ""),
        option("mode", "0", ""),
    ];

    pub fn new(options: &ArmOptions) -> Result<Self> {
        let names = options.text("train-on")?.split('/').map(str::trim).filter(|name| *name != "none");
        Ok(Self {
            others: names.map(str::to_owned).collect(),
            lots: options.number("lots", 2..=20)?,
            most: options.number("most", 2..=500)?,
            mode: options.number("mode", 0..=20)?,
        })
    }
}

/// A large town needs fewer, since each of its examples has more crashes.
fn examples_of(links: usize, towns: usize, most: usize) -> usize {
    (MOST_BYTES_HELD / (size_of::<f32>() * VALUES_PER_LINK * links * towns)).clamp(LOTS, most)
}

impl Feed for LinkShares {
    fn learns_from(&self) -> LearnsFrom {
        LearnsFrom::AllRecords
    }

    fn passes_per_epoch(&self, _: &Split) -> usize {
        STEPS_PER_EPOCH
    }

    fn other_datasets(&self) -> Vec<String> {
        self.others.clone()
    }

    fn demand(&self, workload: &Workload) -> Demand {
        let towns = || workload.other_links.iter().copied().chain([workload.segments]);
        let rows = towns().max().unwrap_or_default();
        let all: usize =
            towns().map(|links| examples_of(links, towns().count(), MOST_EXAMPLES) * links).sum();
        Demand {
            held: (all * VALUES_PER_LINK).min(MOST_BYTES_HELD / size_of::<f32>())
                + 2 * rows * VALUES_PER_LINK,
            rows,
            features: LINK_FEATURES,
            overhead: OVERHEAD_PER_LINK * towns().sum::<usize>(),
        }
    }

    fn reader(&self, task: &Task) -> Result<Box<dyn Reader>> {
        let pasts = self.pasts(task)?;
        let has_crashes = |past: &Past| !past.all_crashes(past.lookback(None)).is_empty();
        let teachers: Vec<usize> = (0..pasts.len()).filter(|&town| has_crashes(&pasts[town])).collect();
        ensure!(
            !teachers.is_empty(),
            "there are no crashes before {} to learn from; name datasets that have some, as train-on=A/B",
            task.split.held_out_from
        );
        // A town with no records is ranked by a network that has never been shown any.
        let is_blind = !has_crashes(&pasts[0]);
        let mut random = ChaCha8Rng::seed_from_u64(task.seed);
        let mut questions = Vec::new();
        for &town in &teachers {
            let count = if is_blind {
                1
            } else {
                examples_of(pasts[town].network().link_count(), pasts.len(), self.most)
            };
            let months = month_of(pasts[town].lookback(None), pasts[town].cutoff() - 1) + 1;
            let mut lots: Vec<usize> = (0..months).map(|month| month % self.lots).collect();
            for example in 0..count {
                if example % self.lots == 0 {
                    lots.shuffle(&mut random);
                }
                let mut roles: Vec<u8> =
                    lots.iter().map(|&lot| u8::from(is_blind || lot == example % self.lots)).collect();
                if self.mode == 1 || (self.mode == 2 && example % 2 == 1) {
                    let cut = random.random_range(months / 3..=(months - 6).max(months / 3));
                    roles = (0..months)
                        .map(|month| {
                            if month < cut {
                                0
                            } else if month < cut + 12 {
                                1
                            } else {
                                2
                            }
                        })
                        .collect();
                }
                questions.push(Hiding { town, roles });
            }
        }
        let metres = |past: &Past| past.network().links().map(|link| link.length()).sum::<f64>();
        let daily = |past: &Past| {
            past.all_crashes(past.lookback(None)).len() as f64
                / f64::from(past.covered_days(past.lookback(None)))
        };
        let (crashes, length) = teachers.iter().fold((0.0, 0.0), |(crashes, length), &town| {
            (crashes + daily(&pasts[town]), length + metres(&pasts[town]))
        });
        Ok(Box::new(ShareReader {
            feed: self.clone(),
            towns: pasts.iter().map(|&past| Town::new(past)).collect(),
            examples: questions,
            thousands_of_crashes: pasts
                .iter()
                .map(|past| past.all_crashes(past.lookback(None)).len())
                .sum::<usize>() as f32
                / 1000.0,
            cadence: task.cadence,
            borrowed_total: is_blind.then(|| crashes / length * metres(&pasts[0])),
        }))
    }
}

impl LinkShares {
    /// The task's own town comes first. Each ends with its records, or as the validation block begins.
    fn pasts<'a>(&self, task: &Task<'a>) -> Result<Vec<Past<'a>>> {
        let mut pasts = vec![task.before_validation()];
        for name in self.others.iter().filter(|name| *name != task.dataset) {
            let found = task.others.iter().find(|(other, _)| other == name);
            let (_, past) = found.with_context(|| format!("dataset `{name}` was not loaded"))?;
            pasts.push(past.before(task.split.held_out_from).before(past.coverage().period.last + 1));
        }
        Ok(pasts)
    }
}

/// Counted from the start of the records.
fn month_of(records: crate::core::dataset::Period, day: Day) -> usize {
    let number = |day: Day| 12 * day.year() + day.date().month0() as i32;
    (number(day) - number(records.first)) as usize
}

struct Hiding {
    town: usize,
    roles: Vec<u8>,
}

struct ShareReader {
    feed: LinkShares,
    towns: Vec<Town>,
    examples: Vec<Hiding>,
    /// The loss grows with the evidence, so that weight decay acts as a prior, and holds a sparse town back more.
    thousands_of_crashes: f32,
    cadence: Cadence,
    /// For a town with no records, the crashes a day that the others have on as much road.
    borrowed_total: Option<f64>,
}

impl Reader for ShareReader {
    fn sizes(&self) -> Sizes {
        Sizes { steps: 1, features: LINK_FEATURES, outputs: 1 }
    }

    fn likelihood(&self) -> Likelihood {
        Likelihood::Poisson
    }

    fn target(&self) -> Target {
        Target::Count
    }

    fn graphs(&self) -> Vec<Rc<Relations>> {
        self.towns.iter().map(|town| Rc::new(Relations::new(&town.around, 1))).collect()
    }

    fn pace(&self) -> Pace {
        Pace { mini_batches: self.examples.len(), steps: STEPS_PER_EPOCH, passes: STEPS_PER_EPOCH }
    }

    fn mini_batch(&self, task: &Task, index: usize) -> Vec<Example> {
        let Hiding { town, roles } = &self.examples[index];
        let mut past = self.feed.pasts(task).expect("the reader was made from this task")[*town];
        let records = past.lookback(None);
        let role = |day: Day| roles[month_of(records, day)];
        let hidden =
            WeightedCrashes::new(past, records, usual_half_life(past, records), |day| role(day) == 1);
        if self.feed.mode > 0 {
            let mut cut = past.cutoff();
            while cut > records.first && role(cut - 1) != 0 {
                cut = cut - 1;
            }
            past = past.before(cut);
        }
        let mut question = self.towns[*town].question(past, &|day| role(day) == 0);

        // With the baseline scaled to the hidden total, the Poisson loss is the cross-entropy and a constant.
        let total = hidden.counts.iter().sum::<f64>().max(1.0);
        let shift = (total / baseline_total(&question)).ln() as f32;
        for log in &mut question.baseline {
            *log += shift;
        }
        let targets = hidden.counts.iter().map(|&crashes| crashes as f32).collect();
        vec![Example {
            graph: *town,
            question,
            targets,
            weight: total.recip() as f32,
            constant: total.ln() as f32 - 1.0,
            scale: self.thousands_of_crashes,
        }]
    }

    fn question(&self, past: Past) -> Question {
        self.towns[0].question(past, &|_| self.borrowed_total.is_none())
    }

    fn forecast(&self, past: Past, question: &Question, logits: &Logits) -> Forecast {
        let rates = logits.means().0.remove(0);
        let total = self.borrowed_total.unwrap_or_else(|| baseline_total(question));
        let factor = total / rates.iter().sum::<f64>();
        Forecast::from_totals(past.on_first_twins(rates), 1, self.cadence).times(factor)
    }

    fn validation_loss(&self, validation: &Validation, _: &Logits, forecast: &Forecast) -> f32 {
        validation.share_loss(forecast.step(0))
    }
}

fn baseline_total(question: &Question) -> f64 {
    question.baseline.iter().map(|&log| f64::from(log).exp()).sum()
}
