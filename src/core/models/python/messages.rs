//! What passes between roadrisk and a model's process: a line of JSON, and then as many bytes as its `size` says.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::core::dataset::Day;
use crate::core::models::Forecast;

/// By the package's name.
pub type Versions = BTreeMap<String, String>;

/// From the process.
#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Said {
    Report {
        epoch: i64,
        loss: Option<f32>,
        shape: Vec<usize>,
    },
    Save,
    Fitted {
        packages: Versions,
    },
    Forecast {
        shape: Vec<usize>,
        packages: Versions,
    },
    Failed {
        message: String,
    },
    #[serde(untagged)]
    Asked(Question),
}

/// About the records before `cutoff`.
#[derive(Deserialize)]
pub struct Question {
    pub cutoff: Day,
    #[serde(flatten)]
    pub subject: Subject,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Subject {
    Counts { days: Option<i64> },
    CoveredDays { days: Option<i64> },
    Crashes,
    Links,
    Edges { relation: String },
    Features { groups: String, history: i64 },
    Sequence { groups: String, history: i64 },
    LinkFeatures,
    Baseline { arm: String },
}

/// To the process. The header is an object.
pub struct Reply {
    pub header: Value,
    pub payload: Vec<u8>,
}

/// A number that NumPy has a name for.
pub trait Element: bytemuck::Pod {
    const DTYPE: &str;
}

impl Element for i64 {
    const DTYPE: &str = "int64";
}

impl Element for f32 {
    const DTYPE: &str = "float32";
}

impl Element for f64 {
    const DTYPE: &str = "float64";
}

impl Reply {
    pub fn of(header: Value) -> Self {
        Self { header, payload: Vec::new() }
    }

    pub fn array<T: Element>(values: &[T], shape: &[usize]) -> Self {
        Self {
            header: json!({ "dtype": T::DTYPE, "shape": shape }),
            payload: bytemuck::cast_slice(values).to_vec(),
        }
    }

    pub fn parquet(payload: Vec<u8>) -> Self {
        Self { header: json!({}), payload }
    }
}

/// From a window's totals, or a row for each of its steps.
pub fn read_forecast(shape: &[usize], payload: &[u8], steps: usize, segments: usize) -> Result<Forecast> {
    let values: Vec<f64> = payload.as_chunks().0.iter().map(|&bytes| f64::from_ne_bytes(bytes)).collect();
    ensure!(
        (shape == [segments] || shape == [steps, segments])
            && values.len() == shape.iter().product::<usize>(),
        "its forecast has the shape {shape:?}; it must be [{segments}], one for each segment, or [{steps}, {segments}] by step"
    );
    let refuse = |is_wrong: fn(f64) -> bool, what: &str, advice: &str| {
        let mut wrong = values.iter().enumerate().filter(|(_, value)| is_wrong(**value));
        let Some((first, value)) = wrong.next() else { return Ok(()) };
        anyhow::bail!(
            "{} of its forecasts are {what}, as {value} for segment {}; {advice}",
            1 + wrong.count(),
            first % segments
        )
    };
    refuse(|value| !value.is_finite(), "missing or infinite", "every segment needs a number")?;
    refuse(|value| value < 0.0, "negative", "give expected crashes, and not their logarithms")?;
    let forecast = Forecast(values.chunks(segments).map(<[f64]>::to_vec).collect());
    Ok(if shape.len() == 1 { forecast.times(1.0 / steps as f64) } else { forecast })
}
