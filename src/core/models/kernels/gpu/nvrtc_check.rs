//! Compiles for CUDA, with no card, the kernels that the tests launched on another device.

use std::collections::BTreeMap;
use std::sync::Mutex;

use cubecl::cuda::{CudaCompiler, install};
use cubecl::prelude::*;
use cubecl::{Compiler, ExecutionMode};
use cudarc::nvrtc::{CompileOptions, compile_ptx_with_opts};

/// CUDA C++ by kernel name.
static LAUNCHED: Mutex<BTreeMap<&str, String>> = Mutex::new(BTreeMap::new());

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
    LAUNCHED.lock().unwrap().entry(kernel.name()).or_insert_with(|| {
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
pub fn compile_launched(architecture: &'static str) -> Vec<(&'static str, String)> {
    let include_paths =
        [install::include_path(), install::cccl_include_path()].map(|path| path.display().to_string());
    let options = CompileOptions {
        arch: Some(architecture),
        include_paths: include_paths.to_vec(),
        ..Default::default()
    };
    let compile =
        |(name, source): (&&'static str, &String)| match compile_ptx_with_opts(source, options.clone()) {
            Ok(ptx) => (*name, ptx.to_src()),
            Err(error) => panic!("{name}: {error}"),
        };
    LAUNCHED.lock().unwrap().iter().map(compile).collect()
}
