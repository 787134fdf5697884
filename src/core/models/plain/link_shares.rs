//! A feed that teaches where crashes fall. Each example hides some months of a town's records, and asks for
//! each link's share of their crashes from the rest. So every crash is a target, beside nearly all the history.

use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use chrono::Datelike;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::feed::{Demand, Example, Feed, Question, Reader, Sizes};
use super::graph::Relations;
use super::link_features::{LINK_FEATURES, Town};
use crate::core::dataset::{Cadence, Day, Link, Past, Target};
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
const MOST_DEALS: usize = 4;
const VALUES_PER_LINK: usize = LINK_FEATURES + SIMD_WIDTH + 1;
/// A town's surroundings and relations, and a regression on them.
const OVERHEAD_PER_LINK: usize = 500;

/// The input is one step of features for each link, and the output is a correction to the logarithm of its
/// rate by `graph-bayes`. The loss is the cross-entropy of where the hidden crashes fell.
#[derive(Clone)]
pub struct LinkShares {
    others: Vec<String>,
}

impl LinkShares {
    pub const OPTIONS: [OptionInfo; 1] =
        [option("train-on", "none", "other datasets to learn from too; join with /")];

    pub fn new(options: &ArmOptions) -> Result<Self> {
        let names = options.text("train-on")?.split('/').map(str::trim).filter(|name| *name != "none");
        Ok(Self { others: names.map(str::to_owned).collect() })
    }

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

/// How many times each town's months are dealt, given the links of all. Large towns need fewer.
fn deals(links: usize) -> usize {
    (MOST_BYTES_HELD / (size_of::<f32>() * VALUES_PER_LINK * LOTS * links)).clamp(1, MOST_DEALS)
}

fn crash_count(past: Past) -> usize {
    past.all_crashes(past.lookback(None)).len()
}

/// Counted from the start of the records.
fn month_of(past: Past, day: Day) -> usize {
    let number = |day: Day| 12 * day.year() + day.date().month0() as i32;
    (number(day) - number(past.coverage().period.first)) as usize
}

/// The crashes a day that the others have on as much road as the town's.
fn borrowed_total(town: Past, others: &[Past]) -> f64 {
    let metres = |past: Past| past.network().links().map(Link::length).sum::<f64>();
    let mut daily = 0.0;
    let mut length = 0.0;
    for &past in others.iter().filter(|&&past| crash_count(past) > 0) {
        daily += crash_count(past) as f64 / f64::from(past.covered_days(past.lookback(None)));
        length += metres(past);
    }
    daily / length * metres(town)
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
        let links = workload.segments + workload.other_links.iter().sum::<usize>();
        let rows = workload.other_links.iter().copied().fold(workload.segments, usize::max);
        let examples =
            (deals(links) * LOTS * links * VALUES_PER_LINK).min(MOST_BYTES_HELD / size_of::<f32>());
        Demand {
            held: examples + 2 * rows * VALUES_PER_LINK,
            rows,
            features: LINK_FEATURES,
            overhead: OVERHEAD_PER_LINK * links,
        }
    }

    fn reader(&self, task: &Task) -> Result<Box<dyn Reader>> {
        let pasts = self.pasts(task)?;
        let crashes: usize = pasts.iter().map(|&past| crash_count(past)).sum();
        ensure!(
            crashes > 0,
            "there are no crashes before {} to learn from; name datasets that have some, as train-on=A/B",
            task.split.held_out_from
        );
        let has_records = crash_count(pasts[0]) > 0;
        let links = pasts.iter().map(|past| past.network().link_count()).sum();
        let mut random = ChaCha8Rng::seed_from_u64(task.seed);
        let mut examples = Vec::new();
        for (town, &past) in pasts.iter().enumerate().filter(|(_, past)| crash_count(**past) > 0) {
            let months = month_of(past, past.cutoff() - 1) + 1;
            // A town with no records is ranked by a network that has never been shown any.
            if !has_records {
                examples.push(Hiding { town, is_hidden: vec![true; months] });
                continue;
            }
            let mut lots: Vec<usize> = (0..months).map(|month| month % LOTS).collect();
            for _ in 0..deals(links) {
                lots.shuffle(&mut random);
                let hiding = |hidden: usize| Hiding {
                    town,
                    is_hidden: lots.iter().map(|&lot| lot == hidden).collect(),
                };
                examples.extend((0..LOTS.min(months)).map(hiding));
            }
        }
        Ok(Box::new(ShareReader {
            feed: self.clone(),
            towns: pasts.iter().map(|&past| Town::new(past)).collect(),
            examples,
            thousands_of_crashes: crashes as f32 / 1000.0,
            cadence: task.cadence,
            borrowed_total: (!has_records).then(|| borrowed_total(pasts[0], &pasts[1..])),
        }))
    }
}

/// One example, before it is made.
struct Hiding {
    town: usize,
    /// For each month of its records.
    is_hidden: Vec<bool>,
}

struct ShareReader {
    feed: LinkShares,
    towns: Vec<Town>,
    examples: Vec<Hiding>,
    /// The loss grows with the evidence, so that weight decay acts as a prior, and holds a sparse town back more.
    thousands_of_crashes: f32,
    cadence: Cadence,
    /// For a town with no records.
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
        let Hiding { town, is_hidden } = &self.examples[index];
        let past = self.feed.pasts(task).expect("the reader was made from this task")[*town];
        let records = past.lookback(None);
        let is_hidden = |day: Day| is_hidden[month_of(past, day)];
        let hidden = WeightedCrashes::new(
            past,
            &self.towns[*town].around,
            records,
            usual_half_life(past, records),
            is_hidden,
        );
        let mut question = self.towns[*town].question(past, &|day| !is_hidden(day));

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
