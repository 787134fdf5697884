//! Looking for what CUDA needs. The libraries panic when a part is missing, so each is checked first.

use cubecl::cuda::install::cuda_path;
use cudarc::driver::{self, CudaContext};
use cudarc::nvrtc;

use super::{Device, Gpu, Survey};

pub fn survey() -> Survey {
    let mut survey = Survey::default();
    let mut problem = |text: &str| survey.problems.push(text.to_owned());
    // SAFETY: these only try to load NVIDIA's libraries, whose initialisers have no preconditions.
    let (has_driver, has_nvrtc) =
        unsafe { (driver::sys::is_culib_present(), nvrtc::sys::is_culib_present()) };

    let count = if has_driver { CudaContext::device_count().unwrap_or(0) } else { 0 };
    if !has_driver {
        problem("no NVIDIA driver was found (libcuda); install it, or use --device cpu");
    } else if count == 0 {
        problem(
            "the NVIDIA driver shows no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES, or use --device cpu",
        );
    }
    if !has_nvrtc {
        problem(
            "NVRTC was not found (libnvrtc); install the CUDA 12 or 13 toolkit and add its lib64 folder to LD_LIBRARY_PATH",
        );
    } else if count > 0 && nvrtc_version() > driver_version() {
        problem(
            "NVRTC is newer than the driver, which cannot load what it compiles; update the driver, or use the toolkit version that nvidia-smi shows",
        );
    }
    if !cuda_path().is_some_and(|path| path.join("include/cuda_runtime.h").exists()) {
        problem(
            "the CUDA headers were not found; set CUDA_PATH to the folder that holds include/cuda_runtime.h",
        );
    }
    let name = |index| {
        driver::result::device::get(index).and_then(driver::result::device::get_name).unwrap_or_default()
    };
    survey.gpus =
        (0..count).map(|index| Gpu { device: Device::Cuda(index as usize), name: name(index) }).collect();
    survey
}

/// In CUDA's notation: 12040 is 12.4.
fn nvrtc_version() -> i32 {
    let (mut major, mut minor) = (0, 0);
    // SAFETY: the library is present, and the call only writes the two integers.
    unsafe { nvrtc::sys::nvrtcVersion(&mut major, &mut minor) };
    1000 * major + 10 * minor
}

fn driver_version() -> i32 {
    let mut version = 0;
    // SAFETY: the library is present, and the call only writes the integer.
    unsafe { driver::sys::cuDriverGetVersion(&mut version) };
    version
}

/// The bytes that are free on a GPU now.
pub fn free_memory(index: usize) -> Option<usize> {
    CudaContext::new(index).and_then(|context| context.mem_get_info()).ok().map(|(free, _)| free)
}
