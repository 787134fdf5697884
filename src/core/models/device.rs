//! The devices that models train on, and finding them.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Result};
use burn::backend::Flex;

use super::kernels::Kernels;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Device {
    Cpu,
    /// Numbered within `CUDA_VISIBLE_DEVICES`.
    Cuda(usize),
    /// The GPU kernels on a software Vulkan driver, to test them without a card.
    #[cfg(feature = "wgpu")]
    SoftwareVulkan,
}

/// Work that is written once for every backend.
pub trait OnDevice {
    type Output;

    fn run<B: Kernels>(self, device: &B::Device) -> Result<Self::Output>;
}

impl Device {
    pub(super) fn run<W: OnDevice>(self, work: W) -> Result<W::Output> {
        match self {
            Self::Cpu => work.run::<Flex>(&Default::default()),
            #[cfg(feature = "cuda")]
            Self::Cuda(index) => work.run::<burn::backend::Cuda>(&burn::backend::cuda::CudaDevice { index }),
            #[cfg(not(feature = "cuda"))]
            Self::Cuda(_) => anyhow::bail!(NO_CUDA_IN_BUILD),
            #[cfg(feature = "wgpu")]
            Self::SoftwareVulkan => work.run::<burn::backend::Wgpu>(&burn::backend::wgpu::WgpuDevice::Cpu),
        }
    }

    /// The same for one card whatever `CUDA_VISIBLE_DEVICES` calls it, and fit for a file name.
    pub fn identity(self) -> String {
        let entry = |index| {
            Some(std::env::var("CUDA_VISIBLE_DEVICES").ok()?.split(',').nth(index)?.trim().replace('/', "-"))
        };
        match self {
            Self::Cuda(index) => format!("cuda-{}", entry(index).unwrap_or_else(|| index.to_string())),
            _ => self.to_string(),
        }
    }

    /// In bytes; `None` where it is not known.
    pub fn free_memory(self) -> Option<usize> {
        match self {
            #[cfg(feature = "cuda")]
            Self::Cuda(index) => super::cuda::free_memory(index),
            _ => None,
        }
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Cpu => f.write_str("cpu"),
            Self::Cuda(index) => write!(f, "cuda:{index}"),
            #[cfg(feature = "wgpu")]
            Self::SoftwareVulkan => f.write_str("vulkan"),
        }
    }
}

impl FromStr for Device {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        match text {
            "cpu" => Ok(Self::Cpu),
            #[cfg(feature = "wgpu")]
            "vulkan" => Ok(Self::SoftwareVulkan),
            _ => text
                .strip_prefix("cuda:")
                .and_then(|index| index.parse().ok())
                .map(Self::Cuda)
                .context("not a device"),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Gpu {
    pub device: Device,
    pub name: String,
}

/// The GPUs that were found, and what stands in the way of using them.
#[derive(Clone, Debug, Default)]
pub struct Survey {
    pub gpus: Vec<Gpu>,
    /// Each names the fix.
    pub problems: Vec<String>,
}

#[cfg(not(feature = "cuda"))]
const NO_CUDA_IN_BUILD: &str = "this build has no CUDA support; build with the default features";

impl Survey {
    #[cfg(not(feature = "cuda"))]
    pub fn take() -> Self {
        Self { gpus: Vec::new(), problems: vec![NO_CUDA_IN_BUILD.to_owned()] }
    }

    #[cfg(feature = "cuda")]
    pub fn take() -> Self {
        super::cuda::survey()
    }

    /// The GPUs if all is well, else the first problem.
    pub fn usable(self) -> Result<Vec<Gpu>> {
        self.problems.into_iter().next().map_or(Ok(self.gpus), |problem| Err(anyhow::anyhow!(problem)))
    }
}
