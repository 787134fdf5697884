//! Functions that GPU languages lack, or do not all compute precisely.

use cubecl::prelude::*;

/// Stirling's series is exact to single precision from here on.
const SHIFT: usize = 6;

#[cube]
pub fn sigmoid(x: f32) -> f32 {
    1.0f32 / (1.0f32 + f32::exp(f32::min(-x, 60.0f32)))
}

/// As on the CPU.
#[cube]
pub fn softplus(x: f32) -> f32 {
    let y = f32::exp(-f32::abs(x));
    let ratio = y / (y + 2.0f32);
    let mut series = 0.0f32;
    #[unroll]
    for term in 0..7usize {
        series = series * ratio * ratio + 2.0f32 / (13 - 2 * term) as f32;
    }
    series * ratio + f32::max(x, 0.0f32)
}

#[cube]
pub fn ln_gamma(x: f32) -> f32 {
    let z = x + SHIFT as f32;
    let inverse = 1.0f32 / z;
    let mut shrink = 1.0f32;
    #[unroll]
    for step in 0..SHIFT {
        shrink *= (x + step as f32) * inverse;
    }
    let series = inverse * (0.083_333_336f32 - inverse * inverse * 0.002_777_777_8f32);
    (x - 0.5f32) * f32::ln(z) - z + 0.918_938_5f32 + series - f32::ln(shrink)
}

#[cube]
pub fn digamma(x: f32) -> f32 {
    let inverse = 1.0f32 / (x + SHIFT as f32);
    let square = inverse * inverse;
    let mut value =
        -f32::ln(inverse) - 0.5f32 * inverse - square * (0.083_333_336f32 - square * 0.008_333_334f32);
    #[unroll]
    for step in 0..SHIFT {
        value -= 1.0f32 / (x + step as f32);
    }
    value
}
