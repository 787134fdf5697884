//! What a choice of device comes to on this host.

use anyhow::{Result, bail};

use crate::core::cuda::{Card, GpuProbe, Nvrtc};
use crate::core::experiment::DeviceChoice;
use crate::core::models::Device;

pub(super) enum Hardware {
    Cpu,
    /// There is at least one card.
    Cuda {
        cards: Vec<Card>,
        nvrtc: Nvrtc,
    },
    #[cfg(feature = "wgpu")]
    SoftwareVulkan,
}

impl Hardware {
    /// Each GPU that is passed over gets a note.
    pub fn find(choice: &DeviceChoice, notes: &mut Vec<String>) -> Result<Self> {
        match choice {
            DeviceChoice::Cpu => return Ok(Self::Cpu),
            #[cfg(feature = "wgpu")]
            DeviceChoice::SoftwareVulkan => return Ok(Self::SoftwareVulkan),
            DeviceChoice::Auto | DeviceChoice::Cuda | DeviceChoice::CudaCards(_) => {}
        }
        let GpuProbe { usable: mut cards, nvrtc, mut obstacles } = GpuProbe::take();
        if let (DeviceChoice::CudaCards(chosen), Some(_)) = (choice, &nvrtc) {
            let shown = cards.len() + obstacles.len();
            if let Some(absent) = chosen.iter().find(|&&index| index >= shown) {
                bail!("there is no cuda:{absent}; the cards here are numbered from 0 to {}", shown - 1);
            }
            cards.retain(|card| chosen.contains(&card.index));
            obstacles.retain(|one| one.card.as_ref().is_some_and(|card| chosen.contains(&card.index)));
            if let Some(obstacle) = obstacles.first() {
                bail!("cannot train on {choice}: {}", obstacle.text);
            }
        }
        match nvrtc {
            Some(nvrtc) if !cards.is_empty() => {
                notes.extend(obstacles.iter().map(|one| format!("leaving out a card, because {}", one.text)));
                Ok(Self::Cuda { cards, nvrtc })
            }
            _ if *choice == DeviceChoice::Auto => {
                let wasteful = obstacles.iter().filter(|one| one.wastes_a_gpu);
                notes.extend(
                    wasteful.map(|one| format!("using the CPU and not the GPU, because {}", one.text)),
                );
                Ok(Self::Cpu)
            }
            _ => bail!("cannot train on CUDA: {}", obstacles[0].text),
        }
    }

    pub fn kind(&self) -> DeviceChoice {
        match self {
            Self::Cpu => DeviceChoice::Cpu,
            Self::Cuda { .. } => DeviceChoice::Cuda,
            #[cfg(feature = "wgpu")]
            Self::SoftwareVulkan => DeviceChoice::SoftwareVulkan,
        }
    }

    pub fn gpus(&self) -> Vec<Device> {
        match self {
            Self::Cpu => Vec::new(),
            Self::Cuda { cards, .. } => cards.iter().map(|card| Device::Cuda(card.index)).collect(),
            #[cfg(feature = "wgpu")]
            Self::SoftwareVulkan => vec![Device::SoftwareVulkan],
        }
    }

    pub fn cards(&self) -> &[Card] {
        match self {
            Self::Cuda { cards, .. } => cards,
            _ => &[],
        }
    }

    pub fn leave_out_cards_below(&mut self, bytes: u64, notes: &mut Vec<String>) {
        if let Self::Cuda { cards, .. } = self {
            for card in cards.extract_if(.., |card| card.memory < bytes) {
                notes.push(format!("leaving out {card}, which is too small for the largest fit"));
            }
        }
    }
}
