//! The calls to NVIDIA's driver. cudarc panics when the library is missing, so that is checked first.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use cudarc::driver::sys::{CUdevice_attribute, CUresult};
use cudarc::driver::{CudaContext, DriverError, result, sys};

use super::{Card, CudaVersion, NoCards};

/// It opens no context, so it is quick and takes no memory on any card.
pub fn cards() -> Result<Vec<Card>, NoCards> {
    // SAFETY: this only loads NVIDIA's library, whose initialisers have no preconditions.
    if !unsafe { sys::is_culib_present() } {
        return Err(NoCards::NoDriver);
    }
    let described = CudaContext::device_count().and_then(|count| (0..count).map(describe).collect());
    match described {
        Ok(cards) if Vec::is_empty(&cards) => Err(NoCards::NoneVisible),
        Ok(cards) => Ok(cards),
        Err(DriverError(CUresult::CUDA_ERROR_NO_DEVICE)) => Err(NoCards::NoneVisible),
        Err(DriverError(CUresult::CUDA_ERROR_STUB_LIBRARY)) => Err(NoCards::NoDriver),
        Err(DriverError(code)) => Err(NoCards::DriverFailed(format!("{code:?}"))),
    }
}

fn describe(index: i32) -> Result<Card, DriverError> {
    let device = result::device::get(index)?;
    // SAFETY: the driver has just given this device, and the calls only read its properties.
    let (major, minor, memory) = unsafe {
        (
            result::device::get_attribute(
                device,
                CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
            )?,
            result::device::get_attribute(
                device,
                CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
            )?,
            result::device::total_mem(device)?,
        )
    };
    let uuid = uuid::Uuid::from_bytes(bytemuck::cast(result::device::get_uuid(device)?.bytes));
    Ok(Card {
        index: index as usize,
        name: result::device::get_name(device)?,
        uuid: uuid.to_string(),
        capability: 10 * major + minor,
        memory: memory as u64,
    })
}

/// The newest CUDA whose code the driver can load. Call it after [`cards`] has succeeded.
pub(super) fn version() -> CudaVersion {
    let mut number = 0;
    // SAFETY: the call only writes the integer.
    unsafe { sys::cuDriverGetVersion(&mut number) };
    CudaVersion { major: number / 1000, minor: number % 1000 / 10 }
}

/// A card's primary context, which CubeCL then shares.
pub struct Context(Arc<CudaContext>);

impl Context {
    pub fn open(card: &Card) -> Result<Self> {
        match CudaContext::new(card.index) {
            Ok(context) => Ok(Self(context)),
            Err(DriverError(code @ CUresult::CUDA_ERROR_DEVICE_UNAVAILABLE)) => {
                Err(anyhow!("is held by another process ({code:?})"))
            }
            Err(DriverError(CUresult::CUDA_ERROR_OUT_OF_MEMORY)) => Err(anyhow!("has no free memory")),
            Err(DriverError(code)) => Err(anyhow!("cannot be opened ({code:?})")),
        }
    }

    /// In bytes.
    pub fn free_memory(&self) -> Result<u64> {
        match self.0.mem_get_info() {
            Ok((free, _total)) => Ok(free as u64),
            Err(DriverError(code)) => Err(anyhow!("failed ({code:?})")),
        }
    }
}
