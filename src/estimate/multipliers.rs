//! The hard multipliers that Yosys makes of a core's products.

use crate::design::widths::MULTIPLIER_BITS;
use crate::design::{Design, Family};

/// A family's multiplier, as Yosys cuts products to fit it.
struct HardMultiplier {
    max_operand_bits: [u32; 2],
    /// The bits that a slice takes off a wider operand.
    slice_bits: u32,
    /// A narrower product is built in logic.
    min_product_bits: u32,
}

impl HardMultiplier {
    fn count_for_product(&self, a: u32, b: u32) -> usize {
        let (a, b) = (a.max(b), a.min(b));
        if b < 2 || a + b < self.min_product_bits {
            0
        } else if a > self.max_operand_bits[0] {
            self.count_for_product(self.slice_bits, b) + self.count_for_product(a - self.slice_bits, b)
        } else {
            1 + if b > self.max_operand_bits[1] { self.count_for_product(a, b - self.slice_bits) } else { 0 }
        }
    }
}

/// Returns the number of hard multipliers in `design`.
pub fn count_multipliers(design: &Design, family: Family) -> usize {
    let multiplier = match family {
        Family::Ecp5 => HardMultiplier { max_operand_bits: [18, 18], slice_bits: 17, min_product_bits: 0 },
        Family::Ice40 => HardMultiplier { max_operand_bits: [16, 16], slice_bits: 16, min_product_bits: 11 },
        Family::Xc7 => HardMultiplier { max_operand_bits: [25, 18], slice_bits: 17, min_product_bits: 9 },
    };
    let operand = design.widths().operand;
    let hard_operand = operand.min(MULTIPLIER_BITS);
    let count_for_width = |bits| multiplier.count_for_product(bits, bits);
    // A compact feature buffer has one for each pair of samples, in each of its two copies.
    let correction_count = if design.spec().compact { design.schedule().batch_size } else { 0 };
    design.spec().pes * count_for_width(hard_operand)
        + count_for_width(operand)
        + correction_count * count_for_width(design.widths().feature)
        + usize::from(design.is_anomaly_detector()) * count_for_width(MULTIPLIER_BITS)
        + usize::from(design.get_window_schedule().has_spectrum())
}
