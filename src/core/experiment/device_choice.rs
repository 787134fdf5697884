//! The device that a user asks for.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::core::names::unknown;

/// Where the user asked for networks to train.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum DeviceChoice {
    Auto,
    Cpu,
    /// Every card that can be used.
    Cuda,
    /// The cards with these numbers.
    CudaCards(BTreeSet<usize>),
    #[cfg(feature = "wgpu")]
    SoftwareVulkan,
}

impl DeviceChoice {
    /// Without its choice of cards.
    pub fn kind(&self) -> Self {
        match self {
            Self::CudaCards(_) => Self::Cuda,
            other => other.clone(),
        }
    }
}

impl FromStr for DeviceChoice {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        if let Some(list) = text.strip_prefix("cuda:") {
            let number = |card: &str| card.trim().trim_start_matches("cuda:").parse().ok();
            let cards: Option<_> = list.split(',').map(number).collect();
            return cards
                .map(Self::CudaCards)
                .with_context(|| format!("`{text}` should list cards by number, as cuda:0,2"));
        }
        match text {
            "auto" => Ok(Self::Auto),
            "cpu" => Ok(Self::Cpu),
            "cuda" => Ok(Self::Cuda),
            #[cfg(feature = "wgpu")]
            "vulkan" => Ok(Self::SoftwareVulkan),
            _ => Err(unknown("device", text, ["auto", "cpu", "cuda", "cuda:N"])),
        }
    }
}

impl fmt::Display for DeviceChoice {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Auto => f.write_str("auto"),
            Self::Cpu => f.write_str("cpu"),
            Self::Cuda => f.write_str("cuda"),
            Self::CudaCards(cards) => {
                let numbers: Vec<String> = cards.iter().map(usize::to_string).collect();
                write!(f, "cuda:{}", numbers.join(","))
            }
            #[cfg(feature = "wgpu")]
            Self::SoftwareVulkan => f.write_str("vulkan"),
        }
    }
}

impl TryFrom<String> for DeviceChoice {
    type Error = anyhow::Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<DeviceChoice> for String {
    fn from(choice: DeviceChoice) -> Self {
        choice.to_string()
    }
}
