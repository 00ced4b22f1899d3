//! Scalarwise MS-RADMM on the Schur complement S.
//!
//! With the dual variable eliminated, and gₙ the step size of coefficient n, an iteration is
//!
//! ```text
//! step ← (1 − δ) step + g ((1 + θ) r − θ r_previous)      x ← x + step      r ← r − S step
//! ```
//!
//! x and r are exact, so rounding a step never separates them. Steps and residuals share one exponent.
//!
//! The parameters need no eigenvalues:
//!
//! - θ is ¼ by default, which allows a larger step size than the paper's 1.
//! - Row n's gain is g = g₀(1 − δ/2)/τₙ, where τₙ is its absolute sum and g₀ = 3.45/(1 + 2θ). The stability limit is 4,
//!   but the computed 1/τₙ can be 12.5 % too large.
//! - The damping is δ = f√(g₀m), at most ½. The geometric mean m of the scaled γ²/τₙ estimates the smallest eigenvalue.
//! - f rises linearly with the preconditioner's rank from 2.4 to 4.0, because elimination raises that eigenvalue.

use super::Phase;
use super::preconditioner::emit_flag_reset;
use super::variables::{OCTAVE, PEAK_BIAS, ROW_EXPONENTS, SCHUR_EXPONENTS, Sizes, Variables, to_log};
use crate::design::widths::{LOG_FRACTION, TOLERANCE_FRACTION, count_tree_levels};
use crate::microcode::Layout;
use crate::microcode::assembler::{Assembler, select_range, select_scalar};
use crate::microcode::instruction::{
    ArrayOperation, Blocks, Condition, Destination, Function, Instruction, Position, Row, Source,
    VectorInstruction,
};

/// The step size times (1 + 2θ) τₙ. It must stay under 4, and interpolating 1 / τₙ overestimates by up to 12.5 %.
const STABLE_GAIN: f64 = 3.45;
/// δ over √(gγ²), at a rank of 0 and of N/2. γ² bounds the smallest eigenvalue from below, and elimination lifts it.
const DAMPING_FACTORS: [f64; 2] = [2.4, 4.0];
/// The largest step size is at most 2 to the power of this times the smallest. Otherwise one unused feature,
/// whose step size is huge, would leave the other steps few significant bits.
const GAIN_SPREAD_BITS: i64 = 3;
/// The residual is rescaled each time its norm has fallen by this many bits.
const RESCALE_BITS: i64 = 4;
/// An increment of the step is at most 2^(this − 3) δ times a full-scale operand.
const INCREMENT_BITS: i64 = 3;
/// How often the iteration may resume after the check of the whole solution has failed.
pub(super) const MAX_RESUMES: i64 = 4;

pub(super) fn emit_iteration(assembler: &mut Assembler, layout: &Layout, variables: &Variables) {
    assembler.phase = Phase::Iterate;
    emit_parameters(assembler, layout, variables);
    emit_rescaling(assembler, layout, variables);
    emit_inner_loop(assembler, layout, variables);
}

/// Starts an instruction whose result is the logarithm of the sum of squares in the accumulator.
pub(super) fn take_square_sum_log(layout: &Layout) -> VectorInstruction {
    let Sizes { fraction, square_shift, .. } = Sizes::new(layout.get_design());
    select_scalar().accumulator().apply(Function::Log).shift(square_shift - 2 * fraction)
}

fn emit_parameters(assembler: &mut Assembler, layout: &Layout, v: &Variables) {
    let sizes = Sizes::new(layout.get_design());
    let Sizes { fraction, nodes, rank, outputs, schur_nodes, .. } = sizes;
    let theta = 1.0 / f64::from(1 << layout.get_design().spec().theta_shift);
    let gain = STABLE_GAIN / (1.0 + 2.0 * theta);
    let (rows, log_bits) = (select_range(schur_nodes), i64::from(LOG_FRACTION));
    let row_count_bits = i64::from(count_tree_levels(nodes - rank));
    let [plain_factor, preconditioned_factor] = DAMPING_FACTORS;
    let damping_factor =
        plain_factor + (preconditioned_factor - plain_factor) * (2 * rank) as f64 / nodes as f64;
    let gain_bias = fraction + PEAK_BIAS;

    assembler
        .set_comment("the first error bound assumes that the energy is that of y and the right-hand sides");
    assembler.emit(take_square_sum_log(layout).store(v.temporary));
    assembler.emit(rows.plus(v.total_exponents).set(Destination::Exponents(SCHUR_EXPONENTS)));
    let tolerance_unit = -2 * i64::from(TOLERANCE_FRACTION) * OCTAVE;
    assembler.emit_sum(tolerance_unit - OCTAVE / 4, &[(2, v.log_tolerance), (1, v.temporary)]);
    assembler.emit(select_scalar().constant(MAX_RESUMES).store(v.resume_count));
    assembler.emit(
        select_scalar()
            .constant(sizes.to_factor(f64::from(1 << row_count_bits) / (nodes - rank) as f64))
            .set(Destination::Factor),
    );
    assembler.emit(select_scalar().accumulator().store(v.log_allowed_error));

    assembler.set_comment("delta, from the geometric mean of gamma^2 / tau in the scaled system");
    assembler.emit(
        rows.plus(v.row_sums).minus_exponents(SCHUR_EXPONENTS).apply(Function::Log).store(v.column).sum(),
    );
    assembler.emit(rows.minus(v.total_exponents).shift(log_bits).accumulate());
    assembler.emit(select_scalar().take(Source::Peak));
    assembler.emit(select_scalar().constant(-OCTAVE).store(v.log_damping));
    assembler
        .emit(select_scalar().accumulator().negated().shift(-row_count_bits).apply(Function::Multiply).sum());
    assembler.emit(
        select_scalar()
            .constant(fraction * OCTAVE + to_log(damping_factor.powi(2) * gain))
            .plus(v.log_gamma)
            .accumulate(),
    );
    assembler.emit(rows.plus(v.column).shift(gain_bias).apply(Function::Exp).tracked());
    assembler.emit(select_scalar().accumulator().shift(-1).sum());
    assembler.emit(select_scalar().take(Source::Peak).store(v.residual_shift));
    assembler.emit(rows.minus(v.column).shift(PEAK_BIAS).apply(Function::Exp).tracked());
    assembler.emit_minimum(v.log_damping, "set_gains");

    assembler.set_comment("g = 1 / tau, scaled to fill an operand");
    assembler.emit(select_scalar().take(Source::Peak).negated().sum());
    assembler.emit(select_scalar().constant(gain_bias + PEAK_BIAS + GAIN_SPREAD_BITS + 1).accumulate());
    assembler.emit_minimum(v.residual_shift, "write_gains");
    assembler.emit(select_scalar().minus(v.residual_shift).set(Destination::Shift).store(v.residual_shift));
    assembler.emit(
        select_scalar()
            .minus(v.log_damping)
            .shift(fraction + 1)
            .apply(Function::Exp)
            .store(v.momentum_factor),
    );
    assembler.push(Instruction::SetOuter(0));
    let gains = rows.plus(v.column).shift(gain_bias + fraction).plus_shift_register();
    assembler.emit(gains.apply(Function::Exp).write(layout.gain, Position::Row));
    assembler.emit(select_scalar().minus(v.momentum_factor).shift(-3).store(v.temporary));
    assembler.emit(select_scalar().minus(v.momentum_factor).store(v.momentum_factor));
    assembler.emit(select_scalar().constant(-1 << fraction).store(v.minus_half));
    assembler.set_comment("momentum sums about 1 / delta increments, so they are scaled down with delta");
    assembler
        .emit(select_scalar().constant(INCREMENT_BITS * OCTAVE).plus(v.log_damping).shift(-log_bits).sum());
    assembler.emit(select_scalar().constant(sizes.to_factor(1.0)).plus(v.temporary).set(Destination::Factor));
    assembler.branch_if(Condition::Negative, "set_factors");
    assembler.emit(select_scalar().sum());
    assembler.set_label("set_factors");
    assembler.emit(select_scalar().accumulator().set(Destination::Shift));
    assembler.emit(select_scalar().accumulator().plus(v.residual_shift).store(v.temporary));
    for (factor, weight) in [(v.residual_factor, 1.0 + theta), (v.previous_factor, 2.0 * theta)] {
        let mantissa = select_scalar().constant(sizes.to_factor(weight * gain / 2.0)).plus_shift_register();
        assembler.emit(mantissa.apply(Function::Multiply).store(factor));
    }
    assembler.emit(select_scalar().constant(4 - gain_bias).minus(v.temporary).store(v.residual_shift).sum());

    assembler.set_comment("the first exponent, from the largest residual; x can reach 4 / delta steps");
    assembler.emit(
        select_scalar()
            .constant((fraction - 2) * OCTAVE)
            .plus(v.log_damping)
            .shift(-log_bits)
            .store(v.step_exponent),
    );
    assembler.emit_loop("measure_residual", 0, outputs - 1, |assembler| {
        assembler.emit(rows.plus(v.exact_residual).shift(PEAK_BIAS).minus_exponents(ROW_EXPONENTS).tracked());
    });
    assembler.emit(select_scalar().take(Source::Peak).accumulate());
    assembler.emit(rows.plus(v.pivot_exponents).set(Destination::Exponents(SCHUR_EXPONENTS)));
    assembler.emit(select_scalar().constant(1 - PEAK_BIAS - fraction).accumulate());
    assembler.emit(select_scalar().accumulator().negated().set(Destination::Shift).store(v.temporary));
    assembler.emit_sum(0, &[(1, v.step_exponent), (-1, v.headroom)]);
    assembler.emit_loop("scale_residual", 0, outputs - 1, |assembler| {
        let row = rows.plus(v.exact_residual).plus_shift_register();
        assembler.emit(row.plus_exponents(SCHUR_EXPONENTS).store(v.exact_residual));
    });
    assembler.emit(select_scalar().accumulator().store(v.step_exponent));
    assembler.branch_if(Condition::Negative, "overflow");
    assembler.emit(select_scalar().constant(fraction).plus(v.temporary).accumulate());
    assembler.emit(select_scalar().accumulator().store(v.coefficient_fraction));
}

/// Completes an instruction whose sum is the exact residual: it rounds it for the PEs, and adds up its squares.
fn round_residual(instruction: VectorInstruction, layout: &Layout, v: &Variables) -> VectorInstruction {
    let scaled = instruction.plus(v.exact_residual).plus_shift_register().minus_exponents(SCHUR_EXPONENTS);
    scaled.apply(Function::Square).tracked().accumulate().write(layout.residual, Position::Row)
}

/// Emits the code around the inner loop, which tests for convergence and keeps the residual normalized.
fn emit_rescaling(assembler: &mut Assembler, layout: &Layout, v: &Variables) {
    let Sizes { fraction, square_shift, outputs, schur_nodes, .. } = Sizes::new(layout.get_design());
    let rows = select_range(schur_nodes);

    assembler.set_label("resume");
    assembler.set_comment("the squared error is at most |r|^2 / (4 gamma^2)");
    assembler.emit(rows.plus(v.total_exponents).set(Destination::Exponents(SCHUR_EXPONENTS)));
    assembler.emit_sum(
        (2 + 2 * fraction - square_shift) * OCTAVE,
        &[
            (1, v.log_allowed_error),
            (1, v.log_gamma),
            (2 * OCTAVE, v.residual_shift),
            (2 * OCTAVE, v.coefficient_fraction),
        ],
    );
    assembler.emit(select_scalar().accumulator().store(v.log_threshold));

    assembler.set_label("round_residual");
    assembler.emit(select_scalar().plus(v.residual_shift).set(Destination::Shift));
    assembler.emit(select_scalar().take(Source::Peak));
    assembler.emit(select_scalar().store(v.exit_norm).sum());
    assembler.emit_loop("round_residual_row", 0, outputs - 1, |assembler| {
        assembler.emit(round_residual(rows, layout, v))
    });

    assembler.set_label("examine");
    assembler.emit(select_scalar().accumulator().minus(v.exit_norm).apply(Function::Log).store(v.log_norm));
    assembler.emit(select_scalar().take(Source::Peak).negated().sum());
    assembler.emit(select_scalar().constant(fraction).accumulate());
    assembler.emit(select_scalar().accumulator().store(v.temporary));
    assembler.branch_if(Condition::Negative, "rescale");
    assembler.emit_sum(0, &[(1, v.log_threshold), (-2 * OCTAVE, v.step_exponent), (-1, v.log_norm)]);
    assembler.emit(select_scalar().accumulator().store(v.log_slack));
    assembler.branch_if(Condition::NotNegative, "back_substitute");
    assembler.set_comment("rescaling does not pay if the iteration is about to end, unless it has stalled");
    assembler.emit(select_scalar().constant(RESCALE_BITS * OCTAVE).accumulate());
    assembler.branch_if(Condition::Periodic, "check_unused_bits");
    assembler.branch_if(Condition::NotNegative, "set_exit");
    assembler.set_label("check_unused_bits");
    assembler.emit_sum(1, &[(1, v.step_exponent)]);
    assembler.emit_minimum(v.temporary, "limit_rescaling");
    assembler.emit_sum(-2, &[(1, v.temporary)]);
    assembler.branch_if(Condition::Negative, "set_exit");

    assembler.set_label("rescale");
    assembler.set_comment("temporary holds the unused bits of the rounded residual, and one stays unused");
    assembler.emit(select_scalar().constant(-1).plus(v.temporary).set(Destination::Shift));
    assembler.emit_sum(1, &[(1, v.step_exponent), (-1, v.temporary)]);
    assembler.emit(select_scalar().accumulator().store(v.step_exponent));
    assembler.emit(select_scalar().constant(-fraction).accumulate());
    assembler.emit_loop("rescale_row", 0, outputs - 1, |assembler| {
        assembler.emit(rows.plus(v.exact_residual).plus_shift_register().store(v.exact_residual));
        for matrix in [layout.step, layout.previous] {
            let row = rows.read(matrix, Position::Row).shift(-fraction - 1).plus_shift_register();
            assembler.emit(row.write(matrix, Position::Row));
        }
    });
    assembler.branch_if(Condition::Negative, "round_residual");
    assembler.branch_if(Condition::Always, "retry");

    assembler.set_label("set_exit");
    assembler.emit(select_scalar().plus(v.step_exponent).set(Destination::Shift));
    assembler.emit(select_scalar().minus(v.log_slack).store(v.temporary));
    assembler.emit(select_scalar().constant(2 * RESCALE_BITS * OCTAVE).sum());
    assembler.emit(select_scalar().constant(1).plus_shift_register().store(v.step_factor));
    assembler.emit(select_scalar().plus(v.residual_shift).set(Destination::Shift));
    assembler.emit_minimum(v.temporary, "set_exit_norm");
    assembler.emit_sum(0, &[(1, v.temporary), (-1, v.log_norm)]);
    assembler.emit(select_scalar().accumulator().apply(Function::Exp).sum());
    assembler.emit(select_scalar().accumulator().negated().store(v.exit_norm));
    emit_flag_reset(assembler, Condition::Saturated, "iterate");
}

fn emit_inner_loop(assembler: &mut Assembler, layout: &Layout, v: &Variables) {
    let Sizes { outputs, schur_nodes, all_outputs, .. } = Sizes::new(layout.get_design());
    let Layout { gain, residual, previous, step, coefficients, .. } = *layout;
    let each = select_range(all_outputs).in_blocks(Blocks::Schur);

    assembler.branch_if(Condition::IterationLimit, "iteration_limit");
    assembler.set_comment("each PE updates its own coefficients");
    assembler.emit(each.run(ArrayOperation::Multiply { matrix: residual, local: (gain, Row::First) }));
    assembler.emit(select_scalar().take(Source::Peak));
    assembler.emit(select_scalar().plus(v.exit_norm).sum());
    assembler.emit(each.add_scaled(step, residual, v.residual_factor));
    assembler.emit(each.assign_scaled(previous, residual, v.minus_half));
    assembler.emit(each.add_scaled(coefficients, step, v.step_factor));
    assembler.emit_loop("update_residual", 0, outputs - 1, |assembler| {
        let product =
            select_range(schur_nodes).in_blocks(Blocks::Schur).dot(layout.schur, step, Row::Outer).negated();
        assembler.emit(round_residual(product, layout, v));
    });
    assembler.set_comment("the next step's momentum, while the pipeline drains");
    assembler.emit(each.add_scaled(step, step, v.momentum_factor));
    assembler.emit(each.add_scaled(step, previous, v.previous_factor));
    assembler.branch_if(Condition::Saturated, "examine");
    assembler.branch_if(Condition::Periodic, "examine");
    assembler.branch_if(Condition::NotNegative, "iterate");
    assembler.branch_if(Condition::Always, "examine");
}
