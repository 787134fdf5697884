//! What CUDA needs on this host: a driver, cards, and an NVRTC that compiles for them.

#[cfg(feature = "cuda")]
mod driver;
#[cfg(not(feature = "cuda"))]
#[path = "no_driver.rs"]
mod driver;
mod nvrtc;
mod probe;
mod search;

use std::fmt;

pub use driver::{Context, cards};
pub use nvrtc::{Nvrtc, Variables};
pub use probe::{GpuProbe, Obstacle};
pub use search::{NVRTC_VARIABLE, nvrtc_folders, python_interpreter};

/// A GPU, or an instance of a partitioned one, as the driver describes it.
#[derive(Clone, Debug, PartialEq)]
pub struct Card {
    /// Its number within `CUDA_VISIBLE_DEVICES`.
    pub index: usize,
    pub name: String,
    /// The same for every process, whatever number it gives the card.
    pub uuid: String,
    /// The compute capability: 90 is 9.0.
    pub capability: i32,
    /// In bytes.
    pub memory: u64,
}

impl fmt::Display for Card {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "cuda:{} ({})", self.index, self.name)
    }
}

/// A release of CUDA.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct CudaVersion {
    major: i32,
    minor: i32,
}

impl fmt::Display for CudaVersion {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

/// Why the driver gives no cards.
#[derive(Debug)]
pub enum NoCards {
    NotInBuild,
    NoDriver,
    NoneVisible,
    /// With the driver's own words.
    DriverFailed(String),
}

impl fmt::Display for NoCards {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NotInBuild => {
                f.write_str("this build has no CUDA support; build with the default features")
            }
            Self::NoDriver => f.write_str(
                "no NVIDIA driver was found (libcuda); install it, or start the container with its GPUs",
            ),
            Self::NoneVisible => {
                f.write_str("the NVIDIA driver shows no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES")
            }
            Self::DriverFailed(cause) => write!(
                f,
                "the NVIDIA driver does not start ({cause}); check nvidia-smi, and reboot if the driver was updated"
            ),
        }
    }
}

impl std::error::Error for NoCards {}
