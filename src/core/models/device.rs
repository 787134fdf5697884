//! The devices that models train on.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Result};
use burn::backend::Flex;

use super::kernels::{Kernels, Matrix, SIMD_WIDTH};

/// What a network is fitted on.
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
            Self::Cuda(_) => Err(crate::core::cuda::NoCards::NotInBuild.into()),
            #[cfg(feature = "wgpu")]
            Self::SoftwareVulkan => work.run::<burn::backend::Wgpu>(&burn::backend::wgpu::WgpuDevice::Cpu),
        }
    }

    /// Call it once, before the process uses a GPU in any other way. It runs one kernel, since CubeCL
    /// would otherwise try thousands before a compiler that does not work came to light.
    pub fn start(self) -> Result<()> {
        #[cfg(feature = "cube")]
        super::kernels::gpu::allocate_exact_sizes();
        self.run(TrialKernel)
    }

    /// Gives back the memory that this thread's fits have finished with.
    pub fn release_memory(self) -> Result<()> {
        self.run(ReleaseMemory)
    }
}

struct TrialKernel;

impl OnDevice for TrialKernel {
    type Output = ();

    fn run<B: Kernels>(self, device: &B::Device) -> Result<()> {
        let ones = Matrix::<B>::ones([SIMD_WIDTH, SIMD_WIDTH], device);
        B::product(ones.clone(), ones).into_data();
        Ok(())
    }
}

struct ReleaseMemory;

impl OnDevice for ReleaseMemory {
    type Output = ();

    fn run<B: Kernels>(self, device: &B::Device) -> Result<()> {
        B::release_memory(device);
        Ok(())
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
