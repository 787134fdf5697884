//! Which cards can be used, with which NVRTC, and what stands in the way of the others.

use std::path::Path;

use super::{Card, CudaVersion, NoCards, Nvrtc, driver, search};

const OLDEST_CUDA: CudaVersion = CudaVersion { major: 12, minor: 0 };
/// NVRTC 12 compiles for nothing older.
const OLDEST_CAPABILITY: i32 = 50;

/// The cards that this process can use, and why it cannot use the rest.
#[derive(Clone, Debug, Default)]
pub struct GpuProbe {
    pub usable: Vec<Card>,
    /// It compiles for all of `usable`.
    pub nvrtc: Option<Nvrtc>,
    pub obstacles: Vec<Obstacle>,
}

/// One reason that a card, or all of them, cannot be used.
#[derive(Clone, Debug)]
pub struct Obstacle {
    /// `None` if it stands in the way of every card.
    pub card: Option<Card>,
    /// Whether a GPU is there. Having none is no fault.
    pub wastes_a_gpu: bool,
    /// The cause, and the fix.
    pub text: String,
}

impl GpuProbe {
    pub fn take() -> Self {
        match driver::cards() {
            Ok(cards) => {
                let installed = search::libraries().filter_map(|library| Nvrtc::examine(&library));
                Self::of(cards, driver::version(), installed)
            }
            Err(cause) => {
                let wastes_a_gpu = matches!(cause, NoCards::DriverFailed(_)) || expects_a_card();
                Self::blocked(wastes_a_gpu, cause.to_string())
            }
        }
    }

    fn blocked(wastes_a_gpu: bool, text: String) -> Self {
        Self { obstacles: vec![Obstacle { card: None, wastes_a_gpu, text }], ..Self::default() }
    }

    /// Takes the first NVRTC of those that serve the most cards.
    fn of(cards: Vec<Card>, driver: CudaVersion, installed: impl Iterator<Item = Nvrtc>) -> Self {
        if driver < OLDEST_CUDA {
            let text = format!("the NVIDIA driver is for CUDA {driver}; update it to one for CUDA 12 or 13");
            return Self::blocked(true, text);
        }
        let served = |nvrtc: &Nvrtc| cards.iter().filter(|card| nvrtc.compiles_for(card)).count();
        let mut best: Option<Nvrtc> = None;
        let mut too_new = None;
        for nvrtc in installed {
            // The driver cannot load the PTX of a later release.
            if nvrtc.version > driver {
                too_new = Some(nvrtc);
            } else if best.as_ref().is_none_or(|best| served(&nvrtc) > served(best)) {
                best = Some(nvrtc);
            }
            if best.as_ref().is_some_and(|best| served(best) == cards.len()) {
                break;
            }
        }
        let fix = install_advice(driver);
        let Some(nvrtc) = best else {
            let cause = match too_new {
                Some(Nvrtc { version, library, .. }) => {
                    format!(
                        "NVRTC {version} ({}) is newer than the driver's CUDA {driver}",
                        library.display()
                    )
                }
                None => "NVRTC 12 or 13 was not found in a CUDA toolkit, conda or pip".to_owned(),
            };
            return Self::blocked(true, format!("{cause}; {fix}"));
        };
        let (usable, others): (Vec<Card>, Vec<Card>) =
            cards.into_iter().partition(|card| nvrtc.compiles_for(card));
        let obstacles = others.into_iter().map(|card| mismatch(card, &nvrtc, &fix)).collect();
        Self { usable, nvrtc: Some(nvrtc), obstacles }
    }
}

/// The last releases of NVRTC 12 compile for more cards than any other.
fn install_advice(driver: CudaVersion) -> String {
    let package = match driver {
        CudaVersion { major: 12, minor } => format!("'nvidia-cuda-nvrtc-cu12<12.{}'", minor + 1),
        _ => "nvidia-cuda-nvrtc-cu12".to_owned(),
    };
    format!("run `pip install {package}`")
}

fn mismatch(card: Card, nvrtc: &Nvrtc, fix: &str) -> Obstacle {
    let is_too_old = nvrtc.capabilities.iter().all(|&known| card.capability < known);
    let age = if is_too_old { "old" } else { "new" };
    let fix = if card.capability < OLDEST_CAPABILITY { "use another card, or --device cpu" } else { fix };
    let text = format!(
        "{card}, of compute capability {}.{}, is too {age} for NVRTC {}; {fix}",
        card.capability / 10,
        card.capability % 10,
        nvrtc.version
    );
    Obstacle { card: Some(card), wastes_a_gpu: true, text }
}

/// Whether the host has an NVIDIA GPU that the user has not hidden.
fn expects_a_card() -> bool {
    let is_hidden =
        std::env::var("CUDA_VISIBLE_DEVICES").is_ok_and(|cards| ["", "-1"].contains(&cards.trim()));
    !is_hidden && has_nvidia_gpu(Path::new("/sys/bus/pci/devices"))
}

fn has_nvidia_gpu(pci_devices: &Path) -> bool {
    const NVIDIA: &str = "0x10de";
    const DISPLAY_CONTROLLER: &str = "0x03";
    let Ok(devices) = pci_devices.read_dir() else { return false };
    devices.flatten().any(|device| {
        let read = |name: &str| std::fs::read_to_string(device.path().join(name)).unwrap_or_default();
        read("vendor").starts_with(NVIDIA) && read("class").starts_with(DISPLAY_CONTROLLER)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn survey(capabilities: &[i32], driver: (i32, i32), installed: &[(i32, i32)]) -> GpuProbe {
        let card = |(index, &capability)| Card {
            index,
            name: "card".into(),
            uuid: String::new(),
            capability,
            memory: 0,
        };
        let nvrtc = |&(major, minor): &(i32, i32)| Nvrtc {
            library: "/lib".into(),
            version: CudaVersion { major, minor },
            capabilities: if major == 13 { vec![75, 90, 120] } else { vec![50, 70, 75, 90] },
        };
        let cards = capabilities.iter().enumerate().map(card).collect();
        GpuProbe::of(cards, CudaVersion { major: driver.0, minor: driver.1 }, installed.iter().map(nvrtc))
    }

    #[test]
    fn the_nvrtc_is_the_first_that_suits_the_driver_and_the_cards() {
        let chosen = |survey: GpuProbe| (survey.nvrtc.unwrap().version.to_string(), survey.usable.len());
        assert_eq!(chosen(survey(&[90], (13, 0), &[(13, 0), (12, 4)])), ("13.0".into(), 1));
        assert_eq!(chosen(survey(&[90], (12, 2), &[(13, 0), (12, 4), (12, 1)])), ("12.1".into(), 1));
        assert_eq!(chosen(survey(&[90, 70], (13, 0), &[(13, 0), (12, 4)])), ("12.4".into(), 2));
    }

    #[test]
    fn each_obstacle_names_its_cause_and_fix() {
        let text = |survey: GpuProbe| survey.obstacles[0].text.clone();
        assert!(text(survey(&[90], (11, 8), &[(12, 4)])).contains("for CUDA 11.8; update it"));
        assert!(text(survey(&[90], (13, 0), &[])).contains("not found"));
        assert_eq!(
            text(survey(&[90], (12, 2), &[(12, 8)])),
            "NVRTC 12.8 (/lib) is newer than the driver's CUDA 12.2; run `pip install 'nvidia-cuda-nvrtc-cu12<12.3'`"
        );
        assert!(text(survey(&[120], (13, 0), &[(12, 4)])).contains("12.0, is too new for NVRTC 12.4"));
        let mixed = survey(&[90, 70], (13, 0), &[(13, 0)]);
        assert_eq!(mixed.usable.len(), 1);
        assert!(
            text(mixed).starts_with("cuda:1 (card), of compute capability 7.0, is too old for NVRTC 13.0")
        );
    }

    #[test]
    fn a_gpu_is_told_from_nvidias_other_devices() {
        let bus = tempfile::tempdir().unwrap();
        let add = |name: &str, vendor: &str, class: &str| {
            std::fs::create_dir(bus.path().join(name)).unwrap();
            std::fs::write(bus.path().join(name).join("vendor"), vendor).unwrap();
            std::fs::write(bus.path().join(name).join("class"), class).unwrap();
        };
        add("switch", "0x10de\n", "0x068000\n");
        add("console", "0x1a03\n", "0x030000\n");
        assert!(!has_nvidia_gpu(bus.path()));
        add("gpu", "0x10de\n", "0x030200\n");
        assert!(has_nvidia_gpu(bus.path()));
    }
}
