//! The fields of a PE's memory word.

use super::instruction::Field;
use crate::design::Widths;

/// Reads and writes the fields of a PE's word.
#[derive(Clone, Copy)]
pub(super) struct WordFormat {
    pub operand: u32,
    word: u32,
}

impl WordFormat {
    #[inline(always)]
    pub fn new(widths: &Widths) -> Self {
        Self { operand: widths.operand, word: widths.narrow_word }
    }

    #[inline(always)]
    pub fn get_operand(self, word: i64, field: Field) -> i64 {
        let top = if field == Field::Low { self.operand } else { 2 * self.operand };
        // The cast changes no value, but lets a product use the 32-bit vector multiplication.
        i64::from((word << (64 - top) >> (64 - self.operand)) as i32)
    }

    /// Returns the bits of a word that a field covers.
    #[inline(always)]
    pub fn get_mask(self, field: Field) -> i64 {
        match field {
            Field::Low => !(-1 << self.operand),
            Field::High => -1 << self.operand,
            Field::Word | Field::Weight => -1,
        }
    }

    #[inline(always)]
    pub fn replace_bits(self, word: i64, mask: i64, aligned_value: i64) -> i64 {
        let merged = word & !mask | aligned_value & mask;
        merged << (64 - self.word) >> (64 - self.word)
    }

    /// Returns a weight as two operands, of which the low one is not negative.
    #[inline(always)]
    pub fn split_weight(self, weight: i64) -> i64 {
        let low_bits = self.operand - 1;
        weight >> low_bits << self.operand | weight & !(-1 << low_bits)
    }

    #[inline(always)]
    pub fn join_weight(self, word: i64) -> i64 {
        let low_bits = self.operand - 1;
        word >> self.operand << low_bits | word & !(-1 << low_bits)
    }
}
