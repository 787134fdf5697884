//! Numbers as text, no finer than the data supports.

use std::time::Duration;

use crate::core::metrics::{CrashStep, Metric, MetricUnit};

const UNKNOWN: &str = "-";

/// How finely one metric's values are shown.
#[derive(Clone, Copy, Debug)]
pub enum Precision {
    Percent {
        decimals: usize,
    },
    /// Five decimals, or as many more as give a small value two digits.
    Number,
}

impl Precision {
    /// A hit rate's last digit is never worth less than `step`, one crash.
    pub fn new(metric: &Metric, step: Option<f64>) -> Self {
        match (metric.unit, step) {
            (MetricUnit::Percent, Some(step)) if metric.is_hit_rate => {
                Self::Percent { decimals: (-(100.0 * step).log10()).floor().clamp(0.0, 2.0) as usize }
            }
            (MetricUnit::Percent, _) => Self::Percent { decimals: 2 },
            (MetricUnit::Number, _) => Self::Number,
        }
    }

    pub fn plain(self, value: Option<f64>) -> String {
        self.signed(value).trim_start_matches('+').to_owned()
    }

    /// What rounds to zero has no sign.
    pub fn signed(self, value: Option<f64>) -> String {
        let Some(value) = value else { return UNKNOWN.to_owned() };
        let text = match self {
            Self::Percent { decimals } => format!("{:+.decimals$}", 100.0 * value),
            Self::Number if value == 0.0 => format!("{value:+.5}"),
            Self::Number => {
                format!("{value:+.*}", (1.0 - value.abs().log10().floor()).clamp(5.0, 12.0) as usize)
            }
        };
        if text.parse() == Ok(0.0) { text[1..].to_owned() } else { text }
    }
}

pub fn p_value(p: Option<f64>) -> String {
    match p {
        None => UNKNOWN.to_owned(),
        Some(p) if p < 0.001 => format!("{p:.0e}"),
        Some(p) => format!("{p:.3}"),
    }
}

/// In points, to two significant digits.
pub fn step_range(step: CrashStep) -> String {
    let [min, max] = [step.min, step.max]
        .map(|step| format!("{:.*}", (1.0 - (100.0 * step).log10().floor()).max(0.0) as usize, 100.0 * step));
    if min == max { min } else { format!("{min}-{max}") }
}

pub fn shown_if(condition: bool, text: impl ToString) -> String {
    if condition { text.to_string() } else { String::new() }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn memory_size(bytes: u64) -> String {
    match bytes {
        ..1_000_000_000 => format!("{:.0} MB", bytes as f64 / 1e6),
        _ => format!("{:.1} GB", bytes as f64 / 1e9),
    }
}

pub fn duration(time: Duration) -> String {
    match time.as_secs() {
        seconds @ ..90 => format!("{seconds} s"),
        seconds @ ..5400 => format!("{} min", (seconds + 30) / 60),
        seconds => format!("{:.1} h", seconds as f64 / 3600.0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digits_follow_the_step() {
        let shown = |min| Precision::new(&Metric::default(), Some(min)).plain(Some(0.634_56));
        assert_eq!([0.02, 0.002, 0.0002, 0.000_02].map(shown), ["63", "63", "63.5", "63.46"]);
        let whole = Precision::new(&Metric::default(), Some(0.002));
        assert_eq!([-0.002, 0.018, -0.11].map(|value| whole.signed(Some(value))), ["0", "+2", "-11"]);
        assert_eq!(step_range(CrashStep { min: 0.002, max: 0.014 }), "0.20-1.4");
    }

    #[test]
    fn a_small_error_keeps_two_digits() {
        let precision = Precision::new(&Metric::named("mae").unwrap(), None);
        let shown = [0.002_55, -0.000_001_24, 0.0].map(|value| precision.signed(Some(value)));
        assert_eq!(shown, ["+0.00255", "-0.0000012", "0.00000"]);
    }
}
