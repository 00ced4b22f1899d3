//! The activations in float64, written so that the compiler vectorizes them.

use std::f64::consts::{LN_2, LOG2_E};

use crate::design::Activation;
use crate::support::simd::run_vectorized;

/// Applies the activation to every value, to within a few 10⁻¹⁶.
pub fn apply_activation(activation: Activation, values: &mut [f64]) {
    run_vectorized(
        #[inline(always)]
        || match activation {
            Activation::Tanh => values.iter_mut().for_each(|z| *z = compute_half_tanh(2.0 * *z)),
            Activation::Sigmoid => values.iter_mut().for_each(|z| *z = 0.5 + 0.5 * compute_half_tanh(*z)),
            Activation::Relu => values.iter_mut().for_each(|z| *z = z.max(0.0)),
        },
    );
}

/// (eˣ − 1)/(eˣ + 1), from eˣ = 2ⁿeʳ and the [6/6] Padé approximant of eʳ, with one division in all.
#[inline(always)]
fn compute_half_tanh(x: f64) -> f64 {
    /// Adding this rounds to an integer, and leaves that integer in the low bits.
    const ROUNDING_BIAS: f64 = (3u64 << 51) as f64;
    let x = x.clamp(-80.0, 80.0);
    let n = x * LOG2_E + ROUNDING_BIAS;
    let power = f64::from_bits((n.to_bits() << 52).wrapping_add(1f64.to_bits()));
    let r = x - (n - ROUNDING_BIAS) * LN_2;
    let square = r * r;
    let even = 665_280.0 + square * (75_600.0 + square * (840.0 + square));
    let odd = r * (332_640.0 + square * (10_080.0 + square * 42.0));
    let (positive, negative) = (power * (even + odd), even - odd);
    (positive - negative) / (positive + negative)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_activation_agrees_with_libm() {
        let points: Vec<f64> =
            (-50_000..50_000).map(|n| f64::from(n) / 997.0).chain([1e300, -1e300]).collect();
        for activation in [Activation::Tanh, Activation::Sigmoid, Activation::Relu] {
            let mut values = points.clone();
            apply_activation(activation, &mut values);
            for (z, value) in points.iter().zip(values) {
                assert!((value - activation.compute_value(*z)).abs() < 1e-15, "{activation:?} of {z}");
            }
        }
    }
}
