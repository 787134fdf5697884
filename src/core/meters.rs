//! How busy this host's processors are, and the GPUs that workers have open.

use sysinfo::System;

use crate::core::store::CardInUse;

/// Reads how busy the processor and the cards are.
pub struct Meters {
    system: System,
    #[cfg(feature = "cuda")]
    nvml: Option<nvml_wrapper::Nvml>,
}

/// One reading of one device.
#[derive(Clone, Debug, PartialEq)]
pub struct Meter {
    /// `cpu`, or the name that the workers have for a card.
    pub device: String,
    /// `None` for an instance of a partitioned card, which reports none.
    pub percent_busy: Option<u32>,
    pub bytes_used: u64,
    pub bytes_total: u64,
}

impl Meters {
    pub fn open() -> Self {
        let mut system = System::new();
        // Use is measured between two readings.
        system.refresh_cpu_usage();
        std::thread::sleep(sysinfo::MINIMUM_CPU_UPDATE_INTERVAL);
        Self {
            system,
            #[cfg(feature = "cuda")]
            nvml: nvml_wrapper::Nvml::init().ok(),
        }
    }

    /// Each card once, and then the processors.
    pub fn read(&mut self, mut cards: Vec<CardInUse>) -> Vec<Meter> {
        cards.sort();
        cards.dedup();
        let mut meters: Vec<Meter> = cards.iter().filter_map(|card| self.read_card(card)).collect();
        self.system.refresh_cpu_usage();
        self.system.refresh_memory();
        meters.push(Meter {
            device: "cpu".to_owned(),
            percent_busy: Some(self.system.global_cpu_usage().round() as u32),
            bytes_used: self.system.used_memory(),
            bytes_total: self.system.total_memory(),
        });
        meters
    }

    /// NVML numbers cards in its own way, so they are found by identity.
    #[cfg(feature = "cuda")]
    fn read_card(&self, card: &CardInUse) -> Option<Meter> {
        let nvml = self.nvml.as_ref()?;
        let named = |kind: &str| nvml.device_by_uuid(format!("{kind}-{}", card.uuid)).ok();
        let gpu = named("GPU").or_else(|| named("MIG"))?;
        let memory = gpu.memory_info().ok()?;
        Some(Meter {
            device: format!("cuda:{}", card.index),
            percent_busy: gpu.utilization_rates().ok().map(|rates| rates.gpu),
            bytes_used: memory.used,
            bytes_total: memory.total,
        })
    }

    #[cfg(not(feature = "cuda"))]
    fn read_card(&self, _card: &CardInUse) -> Option<Meter> {
        None
    }
}
