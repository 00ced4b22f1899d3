//! The arithmetic of the scalar unit's functions, bit for bit.

use num_traits::{AsPrimitive, PrimInt, Signed};

use super::instruction::Function;
use crate::design::Widths;
use crate::design::widths::{LOG_FRACTION, ROOT_GUARD_BITS, get_index_bits};

/// An integer that is at least two bits wider than the scalar unit's word. `i64` is much faster, and serves most cores.
pub(super) trait ScalarWord: PrimInt + Signed + AsPrimitive<i64> + Into<i128> {
    const BITS: usize = 8 * size_of::<Self>();

    /// Returns the low bits of `value`.
    fn wrap(value: impl Into<i128>) -> Self;
}

impl ScalarWord for i64 {
    #[inline(always)]
    fn wrap(value: impl Into<i128>) -> Self {
        value.into() as Self
    }
}

impl ScalarWord for i128 {
    #[inline(always)]
    fn wrap(value: impl Into<i128>) -> Self {
        value.into()
    }
}

/// What the scalar unit computes for one element.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Evaluation<Word> {
    pub result: Word,
    /// The value for a field of one operand.
    pub narrow: i64,
    /// The bit length of the shifted sum, or 0 for a sum of zero.
    pub level: i32,
    pub is_saturated: bool,
    /// The shifted sum, which [`Function::Root`] normalizes.
    pub shifted: Word,
}

/// Returns the low `bits` bits of `value` as a signed number.
#[inline(always)]
pub(super) fn sign_extend<Word: ScalarWord>(value: Word, bits: u32) -> Word {
    value << (Word::BITS - bits as usize) >> (Word::BITS - bits as usize)
}

/// Returns ⌊`value` × 2^(`amount` + 1)⌋ in one bit more than a scalar word.
#[inline(always)]
fn shift_with_rounding_bit<Word: ScalarWord>(widths: &Widths, value: Word, amount: i32) -> Word {
    let (bits, sign_index) = (widths.scalar as i32, Word::BITS - 1);
    // An amount beyond the shifter's range in either direction leaves only the sign.
    let right_shift = bits - 1 - amount;
    let is_in_range = (0..1 << get_index_bits(2 * bits as usize)).contains(&right_shift);
    let shifted = match right_shift - bits {
        _ if !is_in_range => value >> sign_index,
        net_shift @ 0.. => value >> sign_index.min(net_shift as usize),
        net_shift => value << -net_shift as usize,
    };
    sign_extend(shifted, widths.scalar + 1)
}

/// Applies `function` to `sum` with the left shift `amount`.
#[inline(always)]
pub(super) fn evaluate_function<Word: ScalarWord>(
    widths: &Widths,
    function: Function,
    sum: Word,
    amount: i32,
    factor: i64,
) -> Evaluation<Word> {
    const LOG_BITS: i32 = LOG_FRACTION as i32;
    const LOG_MASK: i64 = (1 << LOG_BITS) - 1;
    let fraction = widths.operand as i32 - 1;
    let wrap_amount = |amount: i64| sign_extend(amount, widths.shift) as i32;
    let (value, amount) = match function {
        Function::Exp => {
            let complement: i64 = !sum.as_();
            (
                Word::wrap(1 << LOG_BITS | complement & LOG_MASK),
                wrap_amount(i64::from(amount - LOG_BITS) + (complement >> LOG_BITS)),
            )
        }
        _ => (sum, wrap_amount(amount.into())),
    };
    let sign = value >> (Word::BITS - 1);
    let length = Word::BITS as i32 - (value ^ sign).leading_zeros() as i32;
    let level = if value.is_zero() { 0 } else { length + amount };
    let root_exponent = (2 * fraction - length) >> 1;
    let applied_amount = match function {
        Function::Log => LOG_BITS + 1 - length,
        Function::Root => 2 * root_exponent - fraction + ROOT_GUARD_BITS as i32,
        _ => amount,
    };
    let doubled = shift_with_rounding_bit(widths, value, applied_amount);
    let max_operand = (1i64 << fraction) - 1;
    let mut is_saturated = level > fraction;
    let mut narrow = match is_saturated {
        true => max_operand ^ sign.as_(),
        false => ((sign_extend(doubled.as_(), widths.operand + 1) + 1) >> 1).min(max_operand),
    };
    if function == Function::Multiply {
        let product = (((narrow * factor) >> (fraction - 2)) + 1) >> 1;
        narrow = product.clamp(!max_operand, max_operand);
        is_saturated |= narrow != product;
    }
    let result = match function {
        Function::Shift | Function::Exp => doubled >> 1,
        Function::Narrow | Function::Multiply => Word::wrap(narrow),
        Function::Magnitude => Word::wrap(narrow ^ narrow >> 63),
        Function::Square => Word::wrap((narrow * narrow) >> widths.square_shift),
        Function::Log => {
            Word::wrap(i64::from(length + amount - 1) << LOG_BITS | doubled.as_() >> 1 & LOG_MASK)
        }
        Function::Root => Word::wrap(root_exponent + amount),
    };
    Evaluation { result, narrow, level, is_saturated, shifted: doubled >> 1 }
}

/// Returns 1 / √x, rounded down to an operand between 1 and 2, for the normalized x of [`Function::Root`].
pub(super) fn compute_reciprocal_root(widths: &Widths, normalized: i64) -> i64 {
    let fraction = widths.operand - 1 + ROOT_GUARD_BITS;
    let wrap = |value: i64| sign_extend(value, fraction + 4);
    // With y the root so far: remainder = (1 − x y²) × 2^k after k digits, and product = x y.
    let mut increment = normalized & ((1 << fraction) - 1);
    let (mut remainder, mut product, mut root) = ((1 << fraction) - increment, increment, 1);
    for _ in 0..widths.operand - 2 {
        increment >>= 1;
        let difference = wrap(2 * remainder - 2 * product - increment);
        root = 2 * root + i64::from(difference >= 0);
        (remainder, product) =
            if difference >= 0 { (difference, product + increment) } else { (wrap(2 * remainder), product) };
    }
    root
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::design::{Design, DesignOptions};

    const FUNCTIONS: [Function; 8] = {
        use Function::*;
        [Shift, Narrow, Magnitude, Multiply, Square, Log, Exp, Root]
    };

    fn make_widths(matrix_bits: u32) -> Widths {
        let shape = DesignOptions { inputs: Some(4), outputs: Some(3), ..Default::default() };
        Design::new(&DesignOptions { matrix_bits: Some(matrix_bits), ..shape }).unwrap().widths().clone()
    }

    #[test]
    fn narrowing_rounds_ties_up_and_never_wraps() {
        let narrow =
            |halves: i64| evaluate_function(&make_widths(18), Function::Narrow, halves, -1, 0).narrow;
        assert_eq!([-5, -3, -1, 1, 3, 5].map(narrow), [-2, -1, 0, 1, 2, 3]);
        assert_eq!([(1 << 18) - 1, 1 << 30, -1 << 30].map(narrow), [(1 << 17) - 1, (1 << 17) - 1, -1 << 17]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn reciprocal_root_is_within_three_lsb(bits in 16u32..=31, value in 1i128..1 << 30) {
            let widths = make_widths(bits);
            let evaluation = evaluate_function(&widths, Function::Root, value, 0, 0);
            let normalized = value as f64 * 4f64.powi(evaluation.result as i32 - (bits as i32 - 1));
            let root = compute_reciprocal_root(&widths, evaluation.shifted as i64) as f64;
            prop_assert!((0.25..1.0).contains(&normalized));
            prop_assert!((root - 2f64.powi(bits as i32 - 2) / normalized.sqrt()).abs() < 3.0);
        }

        #[test]
        fn both_word_types_give_the_same_bits(
            (sum, sum_shift, amount, factor) in (any::<i64>(), 0..64u32, -128..128, -(1i64 << 17)..1 << 17),
            function in prop::sample::select(FUNCTIONS.to_vec()),
        ) {
            let widths = make_widths(18);
            let sum: i64 = sign_extend(sum >> sum_shift, widths.scalar);
            let Evaluation { result, narrow, level, is_saturated, shifted } =
                evaluate_function(&widths, function, sum, amount, factor);
            prop_assert_eq!(
                Evaluation { result: result.into(), narrow, level, is_saturated, shifted: shifted.into() },
                evaluate_function(&widths, function, i128::from(sum), amount, factor)
            );
        }

        #[test]
        fn exp_inverts_log(value in 1i64 << 10..1 << 30) {
            let widths = make_widths(18);
            let log = evaluate_function(&widths, Function::Log, value, 0, 0).result;
            prop_assert!((0.0..0.1).contains(&((value as f64).log2() - log as f64 / 128.0)));
            let power = evaluate_function(&widths, Function::Exp, !log, 0, 0).result;
            prop_assert!(power <= value && value - power <= value >> LOG_FRACTION);
        }
    }
}
