//! An arm: a model with its options, written `model:option=value,option=value`. A `+` between arms
//! makes an ensemble, and a list of values makes a grid.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::ensemble::Ensemble;
use super::labels::{label_all, without_label};
use super::options::SHUFFLE;
use super::predictions::FILE_OPTION;
use super::python::{self, PYTHON_OPTIONS, SOURCE_OPTION};
use super::search_space::ranges_in;
use super::written::written_members;
use super::{ArmOptions, MODELS, Model, ModelInfo, OptionInfo, count};
use crate::core::dataset::Target;
use crate::core::names::unknown;

const LARGEST_GRID: usize = 1000;

/// One model with its options, or an ensemble of several.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Arm {
    /// As the user typed it, or their short name for it.
    pub name: String,
    /// Where it has a short name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub typed: Option<String>,
    pub members: Vec<Member>,
}

/// One model of an arm.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Member {
    pub model: String,
    /// Every option, with the defaults filled in.
    pub options: BTreeMap<String, String>,
}

fn model_info(name: &str) -> Result<&'static ModelInfo> {
    MODELS
        .iter()
        .find(|info| info.name == name)
        .ok_or_else(|| unknown("model", name, MODELS.iter().map(|info| info.name)))
}

fn defaults<'a>(options: impl IntoIterator<Item = &'a OptionInfo>) -> BTreeMap<String, String> {
    options
        .into_iter()
        .chain([&SHUFFLE])
        .map(|option| (option.name.to_owned(), option.default.to_owned()))
        .collect()
}

/// Every way of taking one item from each list, the first list changing slowest.
fn combinations<T: Clone>(lists: Vec<Vec<T>>) -> Result<Vec<Vec<T>>> {
    let count = lists.iter().fold(1usize, |count, list| count.saturating_mul(list.len()));
    ensure!(count <= LARGEST_GRID, "that is more than the limit of {LARGEST_GRID} arms in a grid");
    Ok(lists.into_iter().fold(vec![Vec::new()], |starts, list| {
        starts
            .iter()
            .flat_map(|start| list.iter().map(move |item| [&start[..], std::slice::from_ref(item)].concat()))
            .collect()
    }))
}

impl Member {
    /// Each point of the grid, with its name.
    fn expand(text: &str) -> Result<Vec<(String, Self)>> {
        let (typed, settings) = text.split_once(':').unwrap_or((text, ""));
        let typed = typed.trim();
        let is_python = typed.ends_with(python::EXTENSION);
        let (model, defaults) = if is_python {
            let mut options = defaults(&PYTHON_OPTIONS);
            options.insert(SOURCE_OPTION.to_owned(), typed.to_owned());
            (python::MODEL_NAME, options)
        } else {
            (typed, defaults(model_info(typed)?.all_options()))
        };
        let mut lists = Vec::<Vec<(&str, &str)>>::new();
        for word in settings.split([',', '|']).map(str::trim).filter(|word| !word.is_empty()) {
            match word.split_once('=') {
                Some((name, value)) => {
                    let name = name.trim();
                    ensure!(
                        defaults.contains_key(name) || is_python && !name.is_empty(),
                        unknown("option", name, defaults.keys().map(String::as_str))
                    );
                    ensure!(lists.iter().all(|list| list[0].0 != name), "option `{name}` is given twice");
                    lists.push(vec![(name, unbracketed(value))]);
                }
                None => {
                    let list = lists.last_mut().with_context(|| format!("write `{word}` as option=value"))?;
                    list.push((list[0].0, unbracketed(word)));
                }
            }
        }
        let point = |settings: Vec<(&str, &str)>| {
            let written: Vec<String> =
                settings.iter().map(|(name, value)| format!("{name}={value}")).collect();
            let name = format!("{typed}:{}", written.join(","));
            let mut options = defaults.clone();
            options.extend(settings.into_iter().map(|(name, value)| (name.to_owned(), value.to_owned())));
            (name.trim_end_matches(':').to_owned(), Self { model: model.to_owned(), options })
        };
        Ok(combinations(lists)?.into_iter().map(point).collect())
    }

    fn build(&self) -> Result<Box<dyn Model>> {
        let info = (!self.is_python()).then(|| model_info(&self.model)).transpose()?;
        // A stored arm lacks the options that were added after it.
        let mut options = info.map_or_else(|| defaults(&PYTHON_OPTIONS), |info| defaults(info.all_options()));
        options.extend(self.options.clone());
        ArmOptions(&options).is_shuffled()?;
        info.map_or(python::build as fn(&ArmOptions) -> _, |info| info.build)(&ArmOptions(&options))
    }

    fn is_python(&self) -> bool {
        self.model == python::MODEL_NAME
    }

    pub fn has_file(&self) -> bool {
        self.options.contains_key(self.file_option())
    }

    /// The option that holds the path of its file, if it has one.
    fn file_option(&self) -> &'static str {
        if self.is_python() { SOURCE_OPTION } else { FILE_OPTION }
    }
}

fn unbracketed(value: &str) -> &str {
    value.trim_matches(['[', ']', '{', '}', ' '])
}

impl Arm {
    /// One arm, or those of a grid.
    pub fn expand(text: &str) -> Result<Vec<Self>> {
        let read = || {
            ensure!(
                ranges_in(text).is_empty(),
                "a range is searched by `roadrisk tune`; list the values to run them all"
            );
            let (bare, label) = without_label(text);
            let points = combinations(written_members(&bare).map(Member::expand).collect::<Result<_>>()?)?;
            let is_grid = points.len() > 1;
            let arm = |point: Vec<(String, Member)>| {
                let (names, members): (Vec<_>, _) = point.into_iter().unzip();
                let arm = Self {
                    name: if is_grid { names.join("+") } else { text.to_owned() },
                    typed: None,
                    members,
                };
                arm.build().map(|_| arm)
            };
            let mut arms = points.into_iter().map(arm).collect::<Result<Vec<_>>>()?;
            if let Some(label) = label {
                label_all(&mut arms, label)?;
            }
            anyhow::Ok(arms)
        };
        read().with_context(|| format!("cannot use arm `{text}`"))
    }

    pub fn parse(text: &str) -> Result<Self> {
        let mut arms = Self::expand(text)?;
        ensure!(arms.len() == 1, "`{text}` is a grid, and one arm is needed here");
        Ok(arms.remove(0))
    }

    pub fn build(&self) -> Result<Box<dyn Model>> {
        let mut models = self.members.iter().map(Member::build).collect::<Result<Vec<_>>>()?;
        Ok(if models.len() == 1 { models.remove(0) } else { Box::new(Ensemble(models)) })
    }

    /// What would give it again.
    pub fn as_typed(&self) -> &str {
        self.typed.as_deref().unwrap_or(&self.name)
    }

    /// Whether any of its forecasts could come from records that roadrisk did not hand over.
    pub fn is_outside(&self) -> bool {
        self.files().next().is_some()
    }

    pub fn has_python(&self) -> bool {
        self.members.iter().any(Member::is_python)
    }

    /// Whether it reads a file of forecasts, which cannot be fitted again.
    pub fn has_predictions(&self) -> bool {
        self.members.iter().any(|member| !member.is_python() && member.options.contains_key(FILE_OPTION))
    }

    /// Whether any member trains in this process, and so needs its device.
    pub fn has_network(&self) -> bool {
        self.members
            .iter()
            .any(|member| !member.is_python() && member.build().is_ok_and(|model| model.epochs() > 0))
    }

    /// Whether it is fitted and scored on permuted records.
    pub fn is_shuffled(&self) -> bool {
        self.members.iter().any(|member| ArmOptions(&member.options).is_shuffled().unwrap_or(false))
    }

    /// The same arm on permuted records.
    pub fn shuffled(&self) -> Self {
        let mut members = self.members.clone();
        if let Some(last) = members.last_mut() {
            last.options.insert(SHUFFLE.name.to_owned(), "yes".to_owned());
        }
        // Its name goes on from this one's, as the user would have typed it.
        let with_option = |text: &str| {
            let has_options = written_members(text).last().is_some_and(|last| last.contains(':'));
            format!("{text}{}{}=yes", if has_options { ',' } else { ':' }, SHUFFLE.name)
        };
        let typed = self.typed.as_deref().map(|typed| with_option(&without_label(typed).0));
        Self { name: with_option(&self.name), typed, members }
    }

    /// The days that it counts over, if it is a plain count sort with a limit.
    pub fn count_lookback(&self) -> Option<i32> {
        let [member] = &self.members[..] else { return None };
        let options = ArmOptions(&member.options);
        let is_plain = member.model == count::INFO.name
            && !self.is_shuffled()
            && options.target().ok()? == Target::Count;
        options.lookback().ok()?.filter(|_| is_plain)
    }

    /// The paths of the files that it reads.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.members.iter().filter_map(|member| member.options.get(member.file_option())).map(Path::new)
    }

    pub fn files_mut(&mut self) -> impl Iterator<Item = &mut String> {
        self.members.iter_mut().filter_map(|member| {
            let option = member.file_option();
            member.options.get_mut(option)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn defaults_are_resolved_and_the_name_is_kept() {
        let arm = Arm::parse("gat-gru: epochs=50").unwrap();
        let options = &arm.members[0].options;
        assert_eq!([&arm.name, &options["epochs"], &options["hidden"]], ["gat-gru: epochs=50", "50", "32"]);
        assert_eq!(arm.build().unwrap().epochs(), 50);
    }

    #[test]
    fn lists_make_a_grid_and_a_plus_an_ensemble() {
        for text in ["gat-gru:layers=1,2,lr=1e+0,hidden=8,9", "gat-gru:layers=[1, 2],lr=1e+0,hidden=8|9"] {
            let names: Vec<_> = Arm::expand(text).unwrap().into_iter().map(|arm| arm.name).collect();
            let expected = [(1, 8), (1, 9), (2, 8), (2, 9)]
                .map(|(a, b)| format!("gat-gru:layers={a},lr=1e+0,hidden={b}"));
            assert_eq!(names, expected);
        }
        let ensembles = Arm::expand("count+gat-gru:epochs=2,3+sage:epochs=4").unwrap();
        assert_eq!(ensembles[1].name, "count+gat-gru:epochs=3+sage:epochs=4");
        assert_eq!(ensembles[1].build().unwrap().epochs(), 7);
    }

    #[test]
    fn each_mistake_is_named() {
        for (text, message) in [
            ("gatgru", "did you mean `gat-gru`?"),
            ("gat-gru:epoch=5", "did you mean `epochs`?"),
            ("gat-gru:epochs=0", "a number from 1 to"),
            ("gat-gru:lr=nan", "a number from"),
            ("gat-gru:epochs=1,epochs=2", "given twice"),
            ("gat-gru:features=basic/trafic", "did you mean `traffic`?"),
            ("count:lookback=-1y", "such as 90d"),
            ("count:5y", "option=value"),
            ("count+", "no model"),
            ("count:lookback=1y,2y", "is a grid"),
        ] {
            let error = format!("{:#}", Arm::parse(text).unwrap_err());
            assert!(error.contains(message), "{error}");
        }
    }
}
