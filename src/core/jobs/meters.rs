//! How busy this host's processors and GPUs are.

use sysinfo::System;

pub struct Meters {
    system: System,
    #[cfg(feature = "cuda")]
    nvml: Option<nvml_wrapper::Nvml>,
}

fn gigabytes(used: u64, total: u64) -> String {
    format!("{:.0}/{:.0} GB", used as f64 / 1e9, total as f64 / 1e9)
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

    /// Each GPU and then the processors, with two spaces between them.
    pub fn read(&mut self) -> String {
        self.system.refresh_cpu_usage();
        self.system.refresh_memory();
        let cpu = format!(
            "cpu {:.0}% {}",
            self.system.global_cpu_usage(),
            gigabytes(self.system.used_memory(), self.system.total_memory())
        );
        self.gpus().unwrap_or_default().into_iter().chain([cpu]).collect::<Vec<_>>().join("  ")
    }

    #[cfg(feature = "cuda")]
    fn gpus(&self) -> Option<Vec<String>> {
        let nvml = self.nvml.as_ref()?;
        let describe = |index: u32| {
            let gpu = nvml.device_by_index(index).ok()?;
            // A card that is split into instances reports no use.
            let (memory, busy) = (
                gpu.memory_info().ok()?,
                gpu.utilization_rates().map_or("-".to_owned(), |rates| format!("{}%", rates.gpu)),
            );
            Some(format!("gpu{index} {busy} {}", gigabytes(memory.used, memory.total)))
        };
        Some((0..nvml.device_count().ok()?).filter_map(describe).collect())
    }

    #[cfg(not(feature = "cuda"))]
    fn gpus(&self) -> Option<Vec<String>> {
        None
    }
}
