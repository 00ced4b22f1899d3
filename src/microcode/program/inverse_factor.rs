//! The solve of an anomaly core. Its weights are √m L⁻¹, where L Lᵀ = G + γ²I and m is the mean of G's diagonal.
//!
//! L⁻ᵀ is the forward substitution of the identity, so its rows take the same update as the rows of L. Row o of L is
//! dead after pivot o, and row o of L⁻ᵀ is zero before it. One matrix in the inactive weight bank holds both.

use super::Phase;
use super::back_substitution::emit_weight_range_check;
use super::preconditioner::{eliminate_column, emit_equilibration, emit_pivot, emit_settings_check};
use super::variables::{OCTAVE, ROW_EXPONENTS, Sizes, Variables, to_log};
use crate::design::widths::{RIDGE_FRACTION, TOLERANCE_FRACTION, get_anomaly_rounding_bound};
use crate::microcode::Layout;
use crate::microcode::assembler::{Assembler, select_range, select_scalar};
use crate::microcode::instruction::{
    ArrayOperation, Blocks, Condition, Destination, Function, Instruction, Position, Range, Source,
};

pub(super) fn emit_inverse_factor(assembler: &mut Assembler, layout: &Layout, variables: &Variables) {
    emit_settings_check(assembler, layout, variables);
    emit_rounding_check(assembler, layout, variables);
    emit_equilibration(assembler, layout, variables, "precision");
    let identity_exponent = emit_identity_scale(assembler, layout, variables);
    emit_elimination(assembler, layout, variables, identity_exponent);
    assembler.phase = Phase::BackSubstitute;
    emit_transposition(assembler, layout, variables);
}

/// Emits the exit for a ridge so small that rounding would exceed the tolerance.
fn emit_rounding_check(assembler: &mut Assembler, layout: &Layout, v: &Variables) {
    let Sizes { fraction, nodes, .. } = Sizes::new(layout.get_design());
    let register_fraction = i64::from(RIDGE_FRACTION + TOLERANCE_FRACTION);
    let log_min_product = to_log(get_anomaly_rounding_bound(nodes)) + (register_fraction - fraction) * OCTAVE;
    assembler.emit_sum(-log_min_product, &[(1, v.log_ridge), (1, v.log_tolerance)]);
    assembler.branch_if(Condition::Negative, "precision");
}

/// Emits accumulator ← √m over the range of the inverse, as a product. Returns the exponent that it still lacks.
fn emit_identity_scale(assembler: &mut Assembler, layout: &Layout, v: &Variables) -> i64 {
    let sizes = Sizes::new(layout.get_design());
    let Sizes { fraction, trace_shift, nodes, all_nodes, .. } = sizes;
    // The scaled m is the trace's mantissa times the square of this.
    let constant = (libm::exp2(trace_shift as f64) / nodes as f64).sqrt();
    let exponent = libm::log2(constant).ceil();

    assembler.set_comment("no weight exceeds 1 / sqrt(ridge); the range is 2 to 4 times that");
    let range_offset = i64::from(RIDGE_FRACTION / 2) + 2 - fraction;
    let range = select_scalar().take(Source::Ridge).shift(range_offset).apply(Function::Root);
    assembler.emit(range.store(v.headroom));
    assembler.set_comment("the square root of the trace's mantissa x is x / sqrt(x)");
    assembler.emit(select_range(all_nodes).read(layout.sums, Position::Row).sum());
    assembler.emit(select_scalar().accumulator().apply(Function::Root).store(v.temporary));
    assembler.emit(select_scalar().plus(v.temporary).shift(1).set(Destination::Shift));
    assembler.emit(select_scalar().take(Source::Root).set(Destination::Factor));
    let mantissa = select_scalar().accumulator().shift(-fraction).plus_shift_register();
    assembler.emit(mantissa.apply(Function::Multiply).set(Destination::Factor));
    assembler.emit(select_scalar().constant(fraction).minus(v.headroom).set(Destination::Shift));
    // The factor register has one fraction bit fewer than an operand, and so has this constant.
    let constant_mantissa = select_scalar().constant(sizes.to_factor(constant / libm::exp2(exponent)));
    assembler.emit(constant_mantissa.apply(Function::Multiply).sum());
    assembler.emit(select_scalar().accumulator().plus_shift_register().sum());
    exponent as i64
}

fn emit_elimination(assembler: &mut Assembler, layout: &Layout, v: &Variables, identity_exponent: i64) {
    let Sizes { fraction, nodes, all_nodes, .. } = Sizes::new(layout.get_design());
    let (pivot, zero) = (select_range(Range::Outer), ArrayOperation::Zero { matrix: layout.weights });
    // Online, samples wait for the running instruction.
    let halves = [Range::Fixed(0, nodes / 2), Range::Fixed(nodes / 2, nodes)].map(select_range);

    halves.iter().for_each(|rows| assembler.emit(rows.in_blocks(Blocks::All).run(zero)));
    assembler.emit_loop("factor_column", 0, nodes - 1, |assembler| {
        emit_pivot(assembler, layout, v, select_range(all_nodes));
        halves.iter().for_each(|&rows| assembler.emit(eliminate_column(rows, layout, v)));
        assembler.set_comment("the pivot's row of the inverse replaces its row of the factor");
        assembler.emit(pivot.in_blocks(Blocks::ToOuter).run(zero));
        let identity = pivot.accumulator().shift(identity_exponent - fraction).plus_shift_register();
        let diagonal = identity.plus_exponents(ROW_EXPONENTS).apply(Function::Multiply).tracked();
        assembler.emit(diagonal.write(layout.factor, Position::Column));
        assembler.set_comment("from now on, this row's sums are shifted out");
        let mask = pivot.constant(-i64::from(layout.get_design().widths().scalar));
        assembler.emit(mask.set(Destination::Exponents(ROW_EXPONENTS)));
    });
    assembler.branch_if(Condition::Indefinite, "precision");
    assembler.set_comment("only a pivot that rounding has made too small exceeds the range");
    assembler.branch_if(Condition::Saturated, "precision");
}

/// Emits the conversion of the upper triangle of operands into the lower triangle of weights.
fn emit_transposition(assembler: &mut Assembler, layout: &Layout, v: &Variables) {
    let Sizes { fraction, nodes, .. } = Sizes::new(layout.get_design());
    let shift = i64::from(layout.get_design().widths().weight_fraction) - 2 * fraction - 1;
    let transpose = |range| {
        let row = select_range(range).read(layout.factor, Position::Row).shift(shift).plus_shift_register();
        row.tracked().write(layout.weights, Position::Column)
    };

    assembler.emit(select_scalar().plus(v.headroom).set(Destination::Shift));
    assembler.emit(select_scalar().take(Source::Peak));
    assembler.emit_loop("write_weights_column", 0, nodes - 2, |assembler| {
        assembler.emit(transpose(Range::Outer));
        assembler.emit(transpose(Range::AfterOuter(nodes)));
        assembler.emit(select_range(Range::AfterOuter(nodes)).write(layout.weights, Position::Row));
    });
    assembler.push(Instruction::SetOuter(nodes - 1));
    assembler.emit(transpose(Range::Outer));
    emit_weight_range_check(assembler, layout);
}
