//! Choosing runs by their settings, and putting them in order.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::str::FromStr;

use anyhow::{Context, Result};

use super::Overview;
use crate::core::models::{MODELS, PYTHON_OPTIONS, SHUFFLE};
use crate::core::names::unknown;

const RUN_SETTINGS: [&str; 12] = [
    "name", "state", "tag", "dataset", "preset", "model", "arm", "seeds", "windows", "device", "version",
    "best",
];

/// Words that a run must all match. The default lets every run through.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RunFilter {
    pub text: String,
    terms: Vec<Term>,
}

#[derive(Clone, Debug, PartialEq)]
struct Term {
    is_negated: bool,
    test: Test,
}

#[derive(Clone, Debug, PartialEq)]
enum Test {
    Contains(String),
    /// Some value of the setting stands so to this one.
    Compares {
        setting: String,
        order: Ordering,
        value: String,
    },
}

impl FromStr for RunFilter {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let terms = text.to_lowercase().split_whitespace().map(Term::parse).collect::<Result<_>>()?;
        Ok(Self { text: text.trim().to_owned(), terms })
    }
}

impl Term {
    fn parse(word: &str) -> Result<Self> {
        let bare = word.trim_start_matches(['!', '-']);
        let compares = |setting: &str, order, value: &str| Test::Compares {
            setting: setting.to_owned(),
            order,
            value: value.to_owned(),
        };
        let test = match (bare.strip_prefix('#'), bare.split_once(['=', '<', '>'])) {
            (Some(tag), _) => compares("tag", Ordering::Equal, tag),
            (_, Some((setting, _))) if setting.contains(':') => Test::Contains(bare.to_owned()),
            (_, Some((setting, value))) if bare[setting.len()..].starts_with('=') => {
                compares(setting, Ordering::Equal, value)
            }
            (_, Some((setting, value))) => {
                value
                    .parse::<f64>()
                    .ok()
                    .with_context(|| format!("in `{word}`, `{value}` must be a number"))?;
                compares(setting, if bare.contains('<') { Ordering::Less } else { Ordering::Greater }, value)
            }
            (None, None) => Test::Contains(bare.to_owned()),
        };
        Ok(Self { is_negated: bare != word, test })
    }

    fn holds_for(&self, overview: &Overview) -> bool {
        let is_met = match &self.test {
            Test::Contains(text) => {
                let names = ["name", "state", "tag", "dataset", "preset", "arm"].into_iter();
                let mut all =
                    names.flat_map(|name| values(overview, name)).chain([overview.remarks.note.clone()]);
                all.any(|value| value.to_lowercase().contains(text))
            }
            Test::Compares { setting, order, value } => {
                values(overview, setting).iter().any(|own| match (own.parse::<f64>(), value.parse()) {
                    (Ok(own), Ok(value)) => own.partial_cmp(&value) == Some(*order),
                    _ => order.is_eq() && own.to_lowercase() == *value,
                })
            }
        };
        is_met != self.is_negated
    }
}

/// Of one of [`RUN_SETTINGS`], or else of an option of its arms, whether typed or default.
fn values(Overview { run, status, remarks, best }: &Overview, setting: &str) -> Vec<String> {
    let spec = &run.spec;
    let members = || spec.arms.iter().flat_map(|arm| &arm.members);
    match setting {
        "name" => vec![run.name.clone()],
        "state" => vec![status.state.to_string()],
        "tag" => remarks.tags.iter().cloned().collect(),
        "dataset" => spec.datasets.iter().map(|dataset| dataset.name.clone()).collect(),
        "preset" => vec![spec.preset.clone()],
        "model" => members().map(|member| member.model.clone()).collect(),
        "arm" => spec.arms.iter().map(|arm| arm.name.clone()).collect(),
        "seeds" => vec![spec.seeds.len().to_string()],
        "windows" => vec![spec.datasets[0].windows().count().to_string()],
        "device" => vec![spec.device.to_string(), spec.device.kind().to_string()],
        "version" => vec![spec.program_version.clone()],
        "best" => best.iter().map(|best| (100.0 * best).to_string()).collect(),
        option => members().filter_map(|member| member.options.get(option).cloned()).collect(),
    }
}

impl RunFilter {
    pub fn lets_through(&self, run: &Overview) -> bool {
        self.terms.iter().all(|term| term.holds_for(run))
    }

    /// Refuses a setting that no model and none of these runs has, since that is a slip and not an answer.
    pub fn check_settings<'a>(&self, runs: impl Iterator<Item = &'a Overview>) -> Result<()> {
        let options =
            MODELS.iter().flat_map(|model| model.all_options()).chain(&PYTHON_OPTIONS).chain([&SHUFFLE]);
        let mut known: BTreeSet<&str> = options.map(|option| option.name).chain(RUN_SETTINGS).collect();
        for arm in runs.flat_map(|overview| &overview.run.spec.arms).filter(|arm| arm.has_python()) {
            known.extend(arm.members.iter().flat_map(|member| member.options.keys()).map(String::as_str));
        }
        for term in &self.terms {
            if let Test::Compares { setting, .. } = &term.test
                && !known.contains(setting.as_str())
            {
                return Err(unknown("setting", setting, known));
            }
        }
        Ok(())
    }
}

/// What a list of runs is sorted by. Ties go to the newer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RunOrder {
    #[default]
    Newest,
    Best,
    Name,
    State,
}

impl RunOrder {
    pub const ALL: [Self; 4] = [Self::Newest, Self::Best, Self::Name, Self::State];

    pub fn name(self) -> &'static str {
        match self {
            Self::Newest => "newest",
            Self::Best => "best",
            Self::Name => "name",
            Self::State => "state",
        }
    }

    pub fn compare(self, a: &Overview, b: &Overview) -> Ordering {
        // So that town-9 comes before town-10.
        fn stem_and_number(name: &str) -> (&str, usize, &str) {
            (name.trim_end_matches(|c: char| c.is_ascii_digit()), name.len(), name)
        }
        let order = match self {
            Self::Newest => Ordering::Equal,
            Self::Best => b.best.partial_cmp(&a.best).unwrap_or(Ordering::Equal),
            Self::Name => stem_and_number(&a.run.name).cmp(&stem_and_number(&b.run.name)),
            Self::State => a.status.state.cmp(&b.status.state),
        };
        order.then(b.run.spec.created.cmp(&a.run.spec.created))
    }
}
