//! The arithmetic of the PE array on one word of every PE, bit for bit.

use super::instruction::Field;
use super::scalar_unit::ScalarWord;
use super::word_format::WordFormat;

/// Returns the dither of the FORGET with this number. Bit reversal spreads any run of numbers evenly.
pub fn get_dither(forget_count: u32, shift: u32) -> i64 {
    i64::from(forget_count.reverse_bits()) << shift >> u32::BITS
}

/// Returns what FORGET subtracts from a sum.
#[inline]
pub fn get_forgotten_share(sum: i64, shift: u32, dither: i64) -> i64 {
    (sum + dither) >> shift
}

/// The operations on one field of the words. The loops are inlined into a caller that selects the vector instructions.
#[derive(Clone, Copy)]
pub(super) struct FieldOperations {
    format: WordFormat,
    field: Field,
    /// Computed ahead, since a `match` in a loop prevents its vectorization.
    mask: i64,
    /// Half the LSB of a high field, and otherwise 0.
    rounding: i64,
}

impl FieldOperations {
    #[inline(always)]
    pub fn new(format: WordFormat, field: Field) -> Self {
        let rounding = i64::from(field == Field::High) << (format.operand - 1);
        Self { format, field, mask: format.get_mask(field), rounding }
    }

    #[inline(always)]
    pub fn load_operands(self, locals: &mut [i32], words: &[i64]) {
        for (local, &word) in locals.iter_mut().zip(words) {
            *local = self.format.get_operand(word, self.field) as i32;
        }
    }

    #[inline(always)]
    pub fn compute_dot_product<Word: ScalarWord>(self, words: &[i64], locals: &[i32]) -> Word {
        let multiply = |(&word, &local)| self.format.get_operand(word, self.field) * i64::from(local);
        let products = words.iter().zip(locals).map(multiply);
        // Above 27 bits, a sum over the largest array could overflow 64.
        if self.format.operand > 27 {
            return Word::wrap(products.map(i128::from).sum::<i128>());
        }
        Word::wrap(products.fold(0, i64::wrapping_add))
    }

    #[inline(always)]
    pub fn multiply_words(self, words: &mut [i64], locals: &[i32]) {
        for (word, &local) in words.iter_mut().zip(locals) {
            let product = i64::from(local) * self.format.get_operand(*word, self.field);
            *word = self.format.replace_bits(*word, self.mask, product + self.rounding);
        }
    }

    /// Writes or adds `factor` times each local operand. Returns whether a whole word overflows.
    #[inline(always)]
    pub fn scale_words(self, words: &mut [i64], locals: &[i32], factor: i32, accumulates: bool) -> bool {
        let addend_mask = if accumulates { self.mask } else { 0 };
        let mut used_bits = 0;
        for (word, &local) in words.iter_mut().zip(locals) {
            let product = i64::from(local) * i64::from(factor) + self.rounding;
            *word = self.format.replace_bits(*word, self.mask, (*word & addend_mask).wrapping_add(product));
            used_bits |= *word ^ *word >> 63;
        }
        self.field == Field::Word && used_bits >> (2 * self.format.operand - 2) != 0
    }
}
