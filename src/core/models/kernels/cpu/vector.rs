//! One SIMD register of `f32`, for whichever instruction set the processor has.
//!
//! Everything here is `inline(always)`: code that is not inlined into the dispatched function loses
//! its target features.

use std::f32::consts::{LN_2, LOG2_E};
use std::ops::{Add, Div, Mul, Neg, Sub};

use pulp::{Arch, Simd};

#[cfg(test)]
thread_local!(static FORCED: std::cell::Cell<Option<Arch>> = const { std::cell::Cell::new(None) });

pub fn arch() -> Arch {
    #[cfg(test)]
    if let Some(forced) = FORCED.get() {
        return forced;
    }
    Arch::new()
}

/// Runs `work` on this thread under every instruction set that the processor has.
#[cfg(test)]
pub fn with_each_instruction_set<R>(work: impl Fn() -> R) -> Vec<R> {
    let mut sets = vec![Arch::new(), Arch::Scalar];
    #[cfg(target_arch = "x86_64")]
    sets.extend(pulp::x86::V3::try_new().map(Arch::V3));
    let run = |set| {
        FORCED.set(Some(set));
        let result = work();
        FORCED.set(None);
        result
    };
    sets.into_iter().map(run).collect()
}

#[pulp::with_simd(instruction_set = arch())]
#[inline(always)]
pub fn instruction_set_with<S: Simd>(_simd: S) -> &'static str {
    match S::F32_LANES {
        16 => "AVX-512",
        8 => "AVX2",
        4 => "NEON",
        _ => "no SIMD",
    }
}

/// A slice whose length is a multiple of the lanes, as registers.
#[inline(always)]
pub fn registers<S: Simd>(values: &[f32]) -> &[S::f32s] {
    S::as_simd_f32s(values).0
}

#[inline(always)]
pub fn registers_mut<S: Simd>(values: &mut [f32]) -> &mut [S::f32s] {
    S::as_mut_simd_f32s(values).0
}

/// One SIMD register of floats, with arithmetic operators.
#[derive(Clone, Copy)]
pub struct Vector<S: Simd>(pub S, pub S::f32s);

macro_rules! operator {
    ($trait:ident, $method:ident, $instruction:ident) => {
        impl<S: Simd> $trait for Vector<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0, self.0.$instruction(self.1, other.1))
            }
        }
    };
}

operator!(Add, add, add_f32s);
operator!(Sub, sub, sub_f32s);
operator!(Mul, mul, mul_f32s);
operator!(Div, div, div_f32s);

impl<S: Simd> Neg for Vector<S> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self(self.0, self.0.neg_f32s(self.1))
    }
}

/// Keeps `exp` far from the subnormal numbers, which are slow.
const EXP_LIMIT: f32 = 60.0;
/// Adding this rounds to a whole number and leaves a biased exponent in the low bits.
const ROUNDER: f32 = 12_582_912.0 + 127.0;
/// `2^x` on [-½, ½], highest power first.
#[allow(clippy::approx_constant, reason = "a fitted coefficient, which is only near ln 2")]
const EXP2: [f32; 6] = [0.001_326_473, 0.009_671_513, 0.055_507_33, 0.240_222_42, 0.693_147, 1.0];

impl<S: Simd> Vector<S> {
    #[inline(always)]
    pub fn splat(simd: S, value: f32) -> Self {
        Self(simd, simd.splat_f32s(value))
    }

    #[inline(always)]
    pub fn constant(self, value: f32) -> Self {
        Self::splat(self.0, value)
    }

    /// `self * factor + term`, rounded once.
    #[inline(always)]
    pub fn mul_add(self, factor: Self, term: Self) -> Self {
        Self(self.0, self.0.mul_add_f32s(self.1, factor.1, term.1))
    }

    #[inline(always)]
    pub fn add_to(self, total: &mut S::f32s) {
        *total = self.0.add_f32s(*total, self.1);
    }

    /// A NaN in `self` survives: x86 returns the second operand.
    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        Self(self.0, self.0.max_f32s(other.1, self.1))
    }

    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        Self(self.0, self.0.min_f32s(other.1, self.1))
    }

    /// `yes` in the lanes where `self > limit`, else `no`.
    #[inline(always)]
    pub fn if_above(self, limit: f32, yes: Self, no: Self) -> Self {
        Self(
            self.0,
            self.0.select_f32s(self.0.greater_than_f32s(self.1, self.constant(limit).1), yes.1, no.1),
        )
    }

    /// For values up to [`EXP_LIMIT`].
    #[inline(always)]
    pub fn exp(self) -> Self {
        let simd = self.0;
        let x = self.max(self.constant(-EXP_LIMIT));
        let rounded = x.mul_add(self.constant(LOG2_E), self.constant(ROUNDER));
        let fraction = x.mul_add(self.constant(LOG2_E), self.constant(ROUNDER) - rounded);
        let mut power = self.constant(EXP2[0]);
        for coefficient in &EXP2[1..] {
            power = power.mul_add(fraction, self.constant(*coefficient));
        }
        let scale = simd.wrapping_dyn_shl_u32s(simd.transmute_u32s_f32s(rounded.1), simd.splat_u32s(23));
        power * Self(simd, simd.transmute_f32s_u32s(scale))
    }

    #[inline(always)]
    pub fn sigmoid(self) -> Self {
        let one = self.constant(1.0);
        one / (one + (-self).min(self.constant(EXP_LIMIT)).exp())
    }

    #[inline(always)]
    pub fn tanh(self) -> Self {
        (self + self).sigmoid().mul_add(self.constant(2.0), self.constant(-1.0))
    }

    /// `ln(1 + e^x)`, precise for tiny results too.
    #[inline(always)]
    pub fn softplus(self) -> Self {
        self.min(-self).exp().ln_1p_plus(self.max(self.constant(0.0)))
    }

    /// For positive, normal values.
    #[inline(always)]
    pub fn ln(self) -> Self {
        let simd = self.0;
        let bits = self.0.transmute_u32s_f32s(self.1);
        let biased = simd.wrapping_dyn_shr_u32s(bits, simd.splat_u32s(23));
        let exponent =
            simd.transmute_f32s_u32s(simd.or_u32s(biased, simd.splat_u32s((ROUNDER - 127.0).to_bits())));
        let mantissa =
            simd.or_u32s(simd.and_u32s(bits, simd.splat_u32s(0x007f_ffff)), simd.splat_u32s(1f32.to_bits()));
        (Self(simd, simd.transmute_f32s_u32s(mantissa)) - self.constant(1.0))
            .ln_1p_plus((Self(simd, exponent) - self.constant(ROUNDER)) * self.constant(LN_2))
    }

    /// `ln(1 + self) + term`, for values from 0 to 1.
    #[inline(always)]
    fn ln_1p_plus(self, term: Self) -> Self {
        // ln(1 + y) = 2 atanh(y / (2 + y)), and that ratio is at most a third.
        let ratio = self / (self + self.constant(2.0));
        let mut series = self.constant(0.0);
        for odd in [13.0, 11.0, 9.0, 7.0, 5.0, 3.0, 1.0] {
            series = series.mul_add(ratio * ratio, self.constant(2.0 / odd));
        }
        series.mul_add(ratio, term)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn functions_are_close_to_single_precision() {
        for x in (-3000..3000).map(|i| i as f32 / 100.0) {
            let vector = Vector(pulp::Scalar, x);
            let exact = f64::from(x);
            let relative = |value: f32, exact: f64| (f64::from(value) / exact - 1.0).abs();
            assert!(relative(vector.exp().1, exact.exp()) < 1e-6, "{x}");
            assert!(relative(vector.sigmoid().1, 1.0 / (1.0 + (-exact).exp())) < 1e-6, "{x}");
            assert!(relative(vector.softplus().1, exact.exp().ln_1p()) < 1e-6, "{x}");
            assert!((f64::from(vector.exp().ln().1) - exact).abs() < 5e-6, "{x}");
            assert!((f64::from(vector.tanh().1) - exact.tanh()).abs() < 3e-7, "{x}");
        }
        assert_eq!(Vector(pulp::Scalar, 0.0).tanh().1, 0.0, "padding relies on this");
        assert_eq!([1e4, -1e4].map(|x| Vector(pulp::Scalar, x).tanh().1), [1.0, -1.0]);
    }
}
