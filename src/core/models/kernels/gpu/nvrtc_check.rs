//! Compiles for CUDA, with no card, the kernels that the tests launched on another device.

use std::collections::BTreeMap;
use std::sync::Mutex;

use cubecl::cuda::CudaCompiler;
use cubecl::prelude::*;
use cubecl::{Compiler, ExecutionMode};

/// CUDA C++ by kernel name and compiled-in arguments.
static LAUNCHED: Mutex<BTreeMap<(&str, String), String>> = Mutex::new(BTreeMap::new());

/// What a kernel knows of an argument when it is compiled.
pub trait Placeholder {
    const VALUE: Self;
}

impl Placeholder for () {
    const VALUE: Self = ();
}

impl Placeholder for ArrayCompilationArg {
    const VALUE: Self = Self { inplace: None };
}

pub fn placeholder<T: Placeholder>(_argument: &str) -> T {
    T::VALUE
}

pub fn record(kernel: &impl CubeKernel) {
    LAUNCHED.lock().unwrap().entry((kernel.name(), format!("{:?}", kernel.id()))).or_insert_with(|| {
        let mut options = <CudaCompiler as Compiler>::CompilationOptions::default();
        options.supports_features.grid_constants = true;
        let compiled = CudaCompiler::default().compile(
            kernel.define(),
            &options,
            ExecutionMode::Unchecked,
            kernel.address_type(),
        );
        compiled.unwrap().to_string()
    });
}

/// Each kernel's name and PTX.
#[cfg(feature = "wgpu")]
fn compile_launched(architecture: &'static str) -> Vec<(&'static str, String)> {
    use cubecl::cuda::install;
    use cudarc::nvrtc::{CompileOptions, compile_ptx_with_opts};

    let include_paths =
        [install::include_path(), install::cccl_include_path()].map(|path| path.display().to_string());
    let options = CompileOptions {
        arch: Some(architecture),
        include_paths: include_paths.to_vec(),
        ..Default::default()
    };
    let compile = |((name, _), source): (&(&'static str, String), &String)| match compile_ptx_with_opts(
        source,
        options.clone(),
    ) {
        Ok(ptx) => (*name, ptx.to_src()),
        Err(error) => panic!("{name}: {error}"),
    };
    LAUNCHED.lock().unwrap().iter().map(compile).collect()
}

#[test]
#[cfg(feature = "wgpu")]
#[ignore = "needs NVRTC and the CUDA headers"]
fn nvrtc_compiles_the_gpu_kernels_without_atomics() {
    use crate::core::dataset::{Cadence, Day, Segments, fixtures};
    use crate::core::models::{Arm, Device, Task};

    let segments = Segments::new(fixtures::awkward(37, 900), false);
    let task = Task {
        device: Device::SoftwareVulkan,
        ..Task::new(segments.before(Day(1400)), Cadence::Daily, &[Day(1200)])
    };
    let every_network =
        Arm::parse("gat-gru:epochs=1+stzitd:epochs=1+sage:epochs=1+sage-count:epochs=1+road-gnn:epochs=1")
            .unwrap();
    every_network.build().unwrap().fit(&task, &mut |_| ()).unwrap();
    for architecture in ["sm_75", "sm_90a"] {
        let kernels = compile_launched(architecture);
        assert!(kernels.len() >= 17, "only {} kernels were launched", kernels.len());
        for (name, ptx) in kernels {
            assert!(ptx.contains(".entry") && !ptx.contains("atom.") && !ptx.contains("\tred."), "{name}");
            assert!(!ptx.contains(".local"), "{name} keeps an array outside the registers");
        }
    }
}
