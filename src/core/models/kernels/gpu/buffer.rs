//! Burn's GPU tensors as flat arrays, and launching kernels over them.

use std::cell::RefCell;

use burn::prelude::{Shape, Tensor};
use burn::tensor::{DType, TensorPrimitive};
use burn_cubecl::kernel::into_contiguous;
use burn_cubecl::tensor::CubeTensor;
use burn_cubecl::{BoolElement, CubeRuntime};
use cubecl::prelude::{ArrayArg, ComputeClient};

use super::super::Matrix;
use super::super::index::Indices;
use super::Gpu;
use super::capacities::Capacities;
use crate::core::models::Footprint;

pub const THREADS_PER_CUBE: usize = 256;

thread_local! {
    /// CubeCL keeps a pool of buffers for each thread.
    static CAPACITIES: RefCell<Capacities> = RefCell::default();
}

pub fn forget_capacities() {
    CAPACITIES.take();
}

/// A row-major matrix with no gaps between rows, which CUDA would otherwise leave.
#[derive(Clone)]
pub struct Buffer<R: CubeRuntime> {
    tensor: CubeTensor<R>,
    pub rows: usize,
    pub width: usize,
}

impl<R: CubeRuntime> Buffer<R> {
    pub fn new<T: BoolElement>(matrix: Matrix<Gpu<R, T>>) -> Self {
        let [rows, width] = matrix.dims();
        Self { tensor: into_contiguous(matrix.into_primitive().tensor()), rows, width }
    }

    /// An unwritten matrix on the same device.
    pub fn blank(&self, rows: usize, width: usize) -> Self {
        let client = self.tensor.client.clone();
        let capacity = CAPACITIES.with_borrow_mut(|capacities| capacities.rows_for(rows, width));
        assert!(
            (rows * width) as u64 <= Footprint::MOST_VALUES_IN_MATRIX,
            "a {rows} × {width} matrix is past the GPU's 32-bit indices; use a smaller model or the CPU"
        );
        let row_bytes = width * size_of::<f32>();
        let spare_bytes = (capacity - rows) * row_bytes;
        let handle = client.empty(capacity * row_bytes).offset_end(spare_bytes as u64);
        let shape = Shape::new([rows, width]);
        let tensor =
            CubeTensor::new_contiguous(client, self.tensor.device.clone(), shape, handle, DType::F32);
        Self { tensor, rows, width }
    }

    pub fn into_matrix<T: BoolElement>(self) -> Matrix<Gpu<R, T>> {
        Tensor::from_primitive(TensorPrimitive::Float(self.tensor))
    }

    pub fn transposed(&self) -> Self {
        Self::new(self.clone().into_matrix::<u32>().transpose())
    }

    pub fn client(&self) -> &ComputeClient<R> {
        &self.tensor.client
    }

    pub fn arg(&self) -> ArrayArg<R> {
        self.tensor.clone().into_array_arg()
    }
}

pub fn index_arg<R: CubeRuntime, T: BoolElement>(indices: &Indices<Gpu<R, T>>) -> ArrayArg<R> {
    indices.clone().into_primitive().into_array_arg()
}

/// Runs `kernel` on `threads` threads of the buffer's device. Arguments after a semicolon are
/// compiled in. The kernel's last argument is the thread count, and threads past it must do nothing.
macro_rules! launch {
    ($kernel:ident::$type:ident, $buffer:expr, $threads:expr, [$($argument:expr),* $(; $($constant:expr),*)?]) => {{
        let client = $buffer.client();
        let threads: usize = $threads;
        let cube = cubecl::CubeDim::new_1d(super::buffer::THREADS_PER_CUBE as u32);
        let count = cubecl::calculate_cube_count_elemwise(client, threads, cube);
        #[cfg(all(test, feature = "cuda"))]
        {
            use super::nvrtc_check::{placeholder, record};
            let settings = cubecl::prelude::KernelSettings::default().cube_dim(cube);
            record(&$kernel::$type::new(settings, client.clone(), $(placeholder(stringify!($argument)),)* (), $($($constant,)*)?));
        }
        // Tests run with bounds checks, which turn a stray index into a wrong number.
        #[cfg(test)]
        $kernel::launch::<R>(client, count, cube, $($argument,)* $($($constant,)*)? threads);
        // SAFETY: kernels index only by the sizes of the buffers that they are launched with, and
        // through `Rows` and `Neighbours`, which hold only positions within those buffers.
        #[cfg(not(test))]
        unsafe {
            $kernel::launch_unchecked::<R>(client, count, cube, $($argument,)* $($($constant,)*)? threads)
        };
    }};
}

pub(super) use launch;
