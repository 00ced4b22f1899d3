//! The offset and unit of each input and target, and the rules that derive them from the statistics.

use serde::{Deserialize, Serialize};

use super::column::Column;
use super::stats::clamp_finite;
use super::{Stats, Task};

/// An input word or a target word spans this many units on each side of the offset.
pub const WORD_RANGE: f64 = 4.0;
/// The target word spans this multiple of the largest training distance from the mean.
pub(super) const TARGET_HEADROOM: f64 = 4.0;
/// The core multiplies a target's word by this to form a lag input, so that the target keeps its headroom.
pub const LAG_GAIN: i32 = 4;
/// A `--range` spans this many units on each side of the offset, where the activations do not yet saturate.
const DECLARED_RANGE_UNITS: f64 = 2.0;
/// For the anomaly task, the unit of a constant input relative to its value. It exceeds the rounding of a float32.
const CONSTANT_RELATIVE_UNIT: f64 = 1e-6;
/// The same unit for an input that is always 0.
const CONSTANT_MIN_UNIT: f64 = 1e-20;

/// The affine map from a column's values to the units of the core.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scale {
    /// The value that maps to 0.
    pub offset: f64,
    /// The distance that maps to 1. It is 0 only for a constant column of a version 1 schema.
    pub unit: f64,
}

impl Scale {
    /// The scale under which a 16-bit word is its own value.
    pub(super) const WORD: Self = Self { offset: 0.0, unit: 32768.0 / WORD_RANGE };
    /// The scale of a class lag, which maps a one-hot value to ±1.
    pub(crate) const CLASS_LAG: Self = Self { offset: 0.5, unit: 0.5 };

    /// The reciprocal of the unit, or 0 if the unit is 0.
    #[inline]
    pub fn get_gain(&self) -> f64 {
        if self.unit >= f64::MIN_POSITIVE { self.unit.recip() } else { 0.0 }
    }

    /// (`value` − offset) / unit. Finite for every finite `value`.
    #[inline]
    pub(crate) fn normalize(&self, value: f64) -> f64 {
        // Halving is exact, and keeps the difference of two huge values finite.
        clamp_finite((0.5 * value - 0.5 * self.offset) * self.get_gain() * 2.0)
    }

    /// The minimum and maximum values that the word holds.
    pub(crate) fn get_limits(&self) -> [f64; 2] {
        [-WORD_RANGE, WORD_RANGE].map(|units| clamp_finite(self.offset + units * self.unit))
    }

    pub(super) fn is_valid(&self) -> bool {
        self.offset.is_finite() && self.unit.is_finite() && self.unit >= 0.0
    }

    /// The scale of a column. A constant column has no spread, so its magnitude is the unit.
    fn with_unit(offset: f64, unit: f64) -> Self {
        let unit = [unit, offset.abs()].into_iter().find(|&unit| unit >= f64::MIN_POSITIVE).unwrap_or(1.0);
        Self { offset, unit: clamp_finite(unit) }
    }

    pub(super) fn for_input(stats: &Stats, column: &Column, rule: ScalingRule, task: Task) -> Self {
        if let Some([min, max]) = column.range {
            return Self::with_unit(min.midpoint(max), (0.5 * max - 0.5 * min) / DECLARED_RANGE_UNITS);
        }
        if task == Task::Anomaly && stats.deviation == 0.0 {
            // Any change must reach the limit of the word, where the core flags it.
            let unit = (CONSTANT_RELATIVE_UNIT * stats.mean.abs()).max(CONSTANT_MIN_UNIT);
            return Self { offset: stats.mean, unit };
        }
        // Clipping a one-hot input gains no resolution.
        let is_one_hot = !column.categories.is_empty();
        let rule = if is_one_hot && rule == ScalingRule::Deviation { ScalingRule::Range } else { rule };
        let range_unit = get_half_extent(stats) * (2.0 * rule.get_headroom() / WORD_RANGE);
        let max_unit = stats.deviation * (rule.get_max_deviations() / WORD_RANGE);
        Self::with_unit(stats.mean, stats.deviation.max(range_unit.min(max_unit)))
    }

    /// The offset stays at the mean even with a `--range`, because the model has no intercept.
    pub(super) fn for_target(stats: &Stats, column: &Column) -> Self {
        let (half_extent, headroom) = match column.range {
            // The margin keeps both ends of the range inside the word after rounding.
            Some([min, max]) => (get_half_extent(&Stats { min, max, deviation: 1.0, ..*stats }), 1.001),
            None => (get_half_extent(stats), TARGET_HEADROOM),
        };
        Self::with_unit(stats.mean, half_extent * (2.0 * headroom / WORD_RANGE))
    }

    /// The scale of a target that is also an input. Its lag inputs follow `rule`, as other inputs do.
    pub(super) fn for_lagged_target(stats: &Stats, column: &Column, rule: ScalingRule) -> Self {
        let lag_gain = f64::from(LAG_GAIN);
        let lag_unit = match column.range {
            Some(_) => Self::for_target(stats, column).unit * (WORD_RANGE / DECLARED_RANGE_UNITS),
            None => Self::for_input(stats, column, rule, Task::Regress).unit,
        };
        // A lag input may clip, but no training target may.
        let min_unit = Self::for_input(stats, column, ScalingRule::Range, Task::Regress).unit;
        Self::with_unit(stats.mean, (lag_gain * lag_unit).max(min_unit))
    }

    /// The scale of this target's lag inputs.
    pub(super) fn to_lag_input(self) -> Self {
        Self { unit: self.unit / f64::from(LAG_GAIN), ..self }
    }
}

impl Stats {
    /// The scale whose unit is the standard deviation.
    #[inline]
    pub(super) fn to_scale(self) -> Scale {
        Scale { offset: self.mean, unit: self.deviation }
    }

    /// One over the deviation, or 0 for a constant column.
    #[inline]
    pub fn get_gain(&self) -> f64 {
        self.to_scale().get_gain()
    }

    /// How many deviations `x` lies above the mean. Finite for every finite `x`.
    #[inline]
    pub fn standardize(&self, x: f64) -> f64 {
        self.to_scale().normalize(x)
    }

    /// The inverse of [`standardize`](Self::standardize). A constant column restores to its mean.
    #[inline]
    pub fn unstandardize(&self, z: f64) -> f64 {
        clamp_finite((0.5 * self.mean + 0.5 * z * self.deviation) * 2.0)
    }
}

/// Half of the largest distance from the mean, which is finite even where the distance is not.
pub(super) fn get_half_extent(stats: &Stats) -> f64 {
    let extent = (0.5 * stats.max - 0.5 * stats.mean).max(0.5 * stats.mean - 0.5 * stats.min);
    if stats.deviation == 0.0 { 0.0 } else { extent }
}

/// How the unit of an input follows from its training statistics. It is never below the standard deviation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ScalingRule {
    /// The word holds 1.25 times the training range.
    Range,
    /// The word holds ±4 standard deviations, so the tails of a column can clip.
    Deviation,
    /// The word holds twice the training range.
    DoubleRange,
    /// The word holds four times the training range.
    QuadrupleRange,
    /// As `Range`, but at most ±12 standard deviations, so that a long tail does not compress the other rows. Only
    /// the anomaly task uses it.
    CappedRange,
}

impl ScalingRule {
    /// The rules for classes and regression, in order of preference.
    pub const ALL: [Self; 4] = [Self::Range, Self::Deviation, Self::DoubleRange, Self::QuadrupleRange];

    /// The minimum multiple of the training range that the word holds.
    pub(crate) fn get_headroom(self) -> f64 {
        match self {
            Self::Deviation => 0.0,
            Self::Range | Self::CappedRange => 1.25,
            Self::DoubleRange => 2.0,
            Self::QuadrupleRange => 4.0,
        }
    }

    /// The maximum count of standard deviations that the word holds on each side.
    pub(crate) fn get_max_deviations(self) -> f64 {
        if self == Self::CappedRange { 12.0 } else { f64::MAX }
    }
}

/// The scales are stored beside their rule, so that a later change to a rule cannot change a stored model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ColumnScales {
    pub rule: ScalingRule,
    pub inputs: Vec<Scale>,
    pub targets: Vec<Scale>,
}
