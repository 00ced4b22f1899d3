//! Word widths and binary points, each derived from a bound.

use super::{Spec, Task};

/// Width of a word on the sample stream, and of a regression target.
pub(crate) const STREAM_BITS: u32 = 16;
/// Fraction bits of a predicted output, which is a signed 32-bit word.
pub const OUTPUT_FRACTION: u32 = 20;
/// Fraction bits of an anomaly score, which is a non-negative 32-bit word.
pub const SCORE_FRACTION: u32 = 12;
/// Fraction bits that an output keeps when it is squared for a score.
pub(crate) const SCORE_TERM_FRACTION: u32 = 8;
/// Fraction bits of the ridge register.
pub const RIDGE_FRACTION: u32 = 28;
/// Width of the tolerance register, all of it fraction.
pub const TOLERANCE_FRACTION: u32 = 24;
/// Width of the iteration counter.
pub(crate) const ITERATION_BITS: u32 = 20;
/// Fraction bits of the scalar unit's logarithms.
pub(crate) const LOG_FRACTION: u32 = 7;
/// Fraction bits that the reciprocal square root unit keeps beyond those of an operand.
pub(crate) const ROOT_GUARD_BITS: u32 = 3;
/// Width of the mantissa of a raw input's gain.
pub(crate) const GAIN_BITS: u32 = 8;
/// Operand width of a hard multiplier. Wider operands take four passes.
pub(crate) const MULTIPLIER_BITS: u32 = 18;

/// Returns the width that holds every count from 0 to `max_count`; never zero.
pub(crate) fn get_counter_bits(max_count: usize) -> u32 {
    (usize::BITS - max_count.leading_zeros()).max(1)
}

/// Returns the width of an index into `count` items; never zero.
#[inline]
pub fn get_index_bits(count: usize) -> u32 {
    get_counter_bits(count.saturating_sub(1))
}

/// Returns the depth of a binary tree with `leaf_count` leaves.
pub(crate) fn count_tree_levels(leaf_count: usize) -> u32 {
    leaf_count.next_power_of_two().ilog2()
}

/// Returns ⌈log₂ `value`⌉, or 0 for a value below 1.
pub(crate) fn ceil_log2(value: f64) -> u32 {
    (0..64).find(|&n| (1u64 << n) as f64 >= value * (1.0 - 1e-9)).unwrap_or(64)
}

/// Returns the ridge below which rounding to `matrix_bits` can make the matrix indefinite.
pub(super) fn get_min_ridge(node_count: usize, matrix_bits: u32) -> f64 {
    2.0 * (node_count as f64).sqrt() / (1u64 << matrix_bits) as f64
}

/// Returns the smallest ridge × tolerance that an anomaly solve accepts, in LSBs of an operand. It is empirical.
pub(crate) fn get_anomaly_rounding_bound(node_count: usize) -> f64 {
    /// Half the solver error is at most about this times √N LSBs, over the ridge.
    const ROUNDING_FACTOR: f64 = 1.0 / 32.0;
    /// Beyond this √N the error grows with N. A lower value would refuse 256 features at the default widths.
    const LINEAR_GROWTH_ROOT: f64 = 7.0;
    ROUNDING_FACTOR * (node_count as f64).sqrt().max(node_count as f64 / LINEAR_GROWTH_ROOT)
}

/// The widths and binary points of a core. All words are two's complement.
#[derive(Clone, Debug, PartialEq)]
pub struct Widths {
    /// Fraction bits of an input, whose range is ±4.
    pub input_fraction: u32,
    /// Fraction bits of a feature, whose range is ±1.
    pub feature_fraction: u32,
    /// Fraction bits of a target. A one-hot class has only those that the sums require.
    pub target_fraction: u32,
    /// Fraction bits of a sum of G.
    pub gram_fraction: u32,
    /// Fraction bits of a sum of C.
    pub cross_fraction: u32,
    /// Fraction bits of a weight, which is at most 1 / (2√ridge) over the features' norm.
    pub weight_fraction: u32,
    /// A feature in the array.
    pub feature: u32,
    /// A hidden node's weighted sum and bias.
    pub node_sum: u32,
    /// A sum of G: the largest product times the sample capacity.
    pub gram: u32,
    /// A sum of C, bounded in the same way.
    pub cross: u32,
    /// A multiplier operand of the solver. All but its sign bit are fraction.
    pub operand: u32,
    /// A word of a PE's memory: one sum of G, one weight or two operands.
    pub narrow_word: u32,
    /// A PE's accumulator, and the words that hold C.
    pub word: u32,
    /// A word of the scalar unit: the trace of G, or a dot product over a row of the Schur complement.
    pub scalar: u32,
    /// A signed shift amount of the scalar unit.
    pub shift: u32,
    /// Low bits dropped from a square, so that a sum over all weights fits a scalar word.
    pub square_shift: u32,
    /// A prediction before rounding: the node count times the largest product.
    pub prediction: u32,
}

impl Widths {
    pub(super) fn new(spec: &Spec) -> Self {
        let node_levels = count_tree_levels(spec.nodes);
        let feature = spec.get_array_feature_bits();
        let feature_fraction = feature - 1;
        let target_fraction = match spec.task {
            Task::Regress => STREAM_BITS - 1,
            Task::Anomaly => 0,
            Task::Classify => spec.sum_fraction.saturating_sub(feature_fraction),
        };
        let gram_fraction = spec.sum_fraction.max(2 * feature_fraction);
        let cross_fraction = feature_fraction + target_fraction;
        let [gram, cross] = [gram_fraction, cross_fraction].map(|fraction| fraction + spec.sample_bits + 1);
        let operand = spec.matrix_bits;
        let narrow_word = gram.max(2 * operand);
        let word = narrow_word.max(cross);
        let product_fraction = 2 * (operand - 1);
        let dot_product =
            product_fraction + (count_tree_levels(spec.nodes - spec.preconditioner_rank) + 3).max(7);
        let scalar = word
            .max(gram + node_levels)
            .max(dot_product)
            .max(operand + feature + count_tree_levels(spec.pes));
        // Weights of scaled-down hidden features are larger.
        let weight_integer_bits =
            (ceil_log2(1.0 / spec.ridge).div_ceil(2) + 2).max(4) + spec.hidden_shift.min(4);
        let square_sum = product_fraction + count_tree_levels(spec.nodes * spec.outputs) + 2;
        Self {
            input_fraction: spec.input_bits - 3,
            feature_fraction,
            target_fraction,
            gram_fraction,
            cross_fraction,
            weight_fraction: spec.state_bits - 1 - weight_integer_bits,
            feature,
            // Random weights reach 2, and their bias is below the largest weighted sum. Trained ones need a bit more.
            node_sum: spec.input_bits + count_tree_levels(spec.inputs) + 2 + spec.count_weight_digits(),
            gram,
            cross,
            operand,
            narrow_word,
            word,
            scalar,
            shift: get_index_bits(scalar as usize) + 2,
            square_shift: square_sum.saturating_sub(scalar),
            prediction: spec.state_bits + feature + node_levels,
        }
    }
}
