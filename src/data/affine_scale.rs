//! The rounding of a value to a word.

use super::{Scale, Stats};

/// An affine map from a value to a word: the word is (value − offset) × gain, rounded and saturated.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AffineScale {
    /// The value that becomes 0.
    pub offset: f64,
    /// LSBs of the word for each unit of the value. Zero for a constant column of a version 1 schema.
    pub gain: f64,
}

/// Half of `a` − `b`, which is finite even where the difference is not.
#[inline]
fn halve_difference(a: f64, b: f64) -> f64 {
    0.5 * a - 0.5 * b
}

impl AffineScale {
    /// The map that passes a word unchanged.
    pub const IDENTITY: Self = Self { offset: 0.0, gain: 1.0 };

    /// The signed word of `bits` bits for a value.
    #[inline]
    pub fn to_word(&self, value: f64, bits: u32) -> i16 {
        /// Adding this rounds to an integer, and leaves it in the low bits. Unlike a cast, that can be vectorized.
        const ROUNDING_BIAS: f64 = (1u64 << 52) as f64;
        let limit = f64::from(1 << (bits - 1));
        let biased =
            (halve_difference(value, self.offset) * self.gain * 2.0 + 0.5).max(-limit).min(limit - 0.5)
                + limit;
        let rounded = biased + ROUNDING_BIAS;
        let floor = rounded.to_bits() as i32 - i32::from(rounded - ROUNDING_BIAS > biased);
        (floor - (1 << (bits - 1))) as i16 & -i16::from(self.gain != 0.0)
    }

    /// Whether [`AffineScale::to_word`] saturates for a value.
    #[inline]
    pub fn is_clipped(&self, value: f64, bits: u32) -> bool {
        let (limit, rounded) =
            (f64::from(1 << (bits - 1)), halve_difference(value, self.offset) * self.gain * 2.0 + 0.5);
        (rounded < -limit) | (rounded >= limit)
    }

    /// The map that maps one unit of `scale` to `unit_word`.
    pub(crate) fn from_scale(scale: &Scale, unit_word: f64) -> Self {
        Self { offset: scale.offset, gain: (scale.get_gain() * unit_word).min(f64::MAX) }
    }

    /// The map of a version 1 schema that maps the training value farthest from the mean to ±`max_magnitude`.
    pub(crate) fn from_extent(stats: &Stats, max_magnitude: f64) -> Self {
        let center = stats.mean;
        let gain = 0.5 * max_magnitude
            / halve_difference(stats.max, center).max(halve_difference(center, stats.min));
        Self { offset: center, gain: if stats.get_gain() == 0.0 { 0.0 } else { gain.min(f64::MAX) } }
    }
}
