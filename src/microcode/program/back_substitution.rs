//! Recovers the first K coefficients, checks the whole solution against the tolerance, and writes the weights.

use super::Phase;
use super::iteration::take_square_sum_log;
use super::preconditioner::emit_flag_reset;
use super::variables::{OCTAVE, PEAK_BIAS, ROW_EXPONENTS, SCHUR_EXPONENTS, Sizes, Variables, to_log};
use crate::design::registers::Outcome;
use crate::design::widths::{LOG_FRACTION, RIDGE_FRACTION, TOLERANCE_FRACTION};
use crate::microcode::Layout;
use crate::microcode::assembler::{Assembler, select_range, select_scalar};
use crate::microcode::instruction::{
    ArrayOperation, Blocks, Broadcast, Condition, Destination, Field, Function, Instruction, Matrix,
    Position, Range, Row, Source,
};

/// The mean square of a rounding error, in squared LSBs.
const ROUNDING_VARIANCE: f64 = 1.0 / 12.0;
/// The share of the allowed squared error that each source of rounding error may take.
const ROUNDING_SHARE: f64 = 0.5;

/// Returns the solution of the equilibrated system. It lies in the bank that will hold the new weights.
fn get_solution(layout: &Layout) -> Matrix {
    layout.weights.with_field("weights.solution", Field::High)
}

pub(super) fn emit_back_substitution(assembler: &mut Assembler, layout: &Layout, variables: &Variables) {
    assembler.phase = Phase::BackSubstitute;
    emit_solution(assembler, layout, variables);
    emit_residual_check(assembler, layout, variables);
    emit_rounding_checks(assembler, layout, variables);
    emit_weights(assembler, layout, variables);
    emit_resumption(assembler, variables);
}

fn emit_solution(assembler: &mut Assembler, layout: &Layout, v: &Variables) {
    let Sizes { fraction, nodes, rank, outputs, schur_nodes, all_outputs, .. } =
        Sizes::new(layout.get_design());
    let solution = get_solution(layout);
    let coefficients =
        select_range(schur_nodes).read(layout.coefficients, Position::Row).plus_exponents(SCHUR_EXPONENTS);

    assembler.set_label("back_substitute");
    assembler
        .emit(select_range(schur_nodes).plus(v.pivot_exponents).set(Destination::Exponents(SCHUR_EXPONENTS)));
    assembler.branch_if(Condition::Overflow, "retry");
    assembler.emit_loop("measure_coefficients", 0, outputs - 1, |assembler| {
        assembler.emit(coefficients.shift(PEAK_BIAS).tracked());
    });
    // The first K coefficients are not known yet, so they get four times the range of the others.
    let margin = if rank > 0 { 2 } else { 0 };
    assembler.emit(select_scalar().take(Source::Peak).negated().plus(v.coefficient_fraction).sum());
    assembler.emit(select_scalar().constant(fraction + PEAK_BIAS - margin).accumulate());
    assembler.emit(select_scalar().accumulator().store(v.solution_fraction));
    if rank > 0 {
        assembler.set_comment("the range is at least 2, and grows with 1 / sqrt(ridge)");
        let offset = (2 * (fraction + 2) - i64::from(RIDGE_FRACTION)) * OCTAVE;
        assembler.emit(
            select_scalar().constant(offset).plus(v.log_ridge).shift(-1 - i64::from(LOG_FRACTION)).sum(),
        );
        assembler.emit_minimum(v.solution_fraction, "limit_range");
        assembler.emit(select_scalar().constant(fraction - 1).sum());
        assembler.emit_minimum(v.solution_fraction, "round_solution");
    }
    assembler.emit_sum(0, &[(1, v.solution_fraction), (-1, v.coefficient_fraction)]);
    emit_flag_reset(assembler, Condition::Saturated, "set_solution_shift");
    assembler.emit(select_scalar().accumulator().set(Destination::Shift));
    assembler.emit_loop("round_solution_row", 0, outputs - 1, |assembler| {
        assembler.emit(coefficients.plus_shift_register().write(solution, Position::Row));
    });
    if rank == 0 {
        return;
    }

    let (each, pivot) = (select_range(all_outputs), select_range(Range::Outer));
    let eliminate = each.run(ArrayOperation::Scale {
        matrix: layout.backward,
        local: (layout.factor, Row::Outer),
        broadcast: Broadcast::Element(v.column),
        accumulates: true,
    });
    assembler.emit(select_scalar().plus(v.solution_fraction).set(Destination::Shift));
    assembler.emit(select_scalar().plus(v.solution_fraction).sum());
    assembler.emit(select_scalar().constant(-1).plus_shift_register().store(v.temporary));
    assembler.branch_if(Condition::Negative, "overflow");
    assembler.emit(each.in_blocks(Blocks::Factor).assign_scaled(
        layout.backward,
        layout.forward,
        v.temporary,
    ));
    assembler.emit_loop("eliminate_known_row", rank, nodes - 1, |assembler| {
        assembler.emit(each.read(solution, Position::Column).shift(-fraction - 1).store(v.column));
        assembler.emit(eliminate.in_blocks(Blocks::Factor));
    });
    assembler.emit_loop("substitute_row", rank - 1, 0, |assembler| {
        assembler.emit(pivot.plus(v.pivot_exponents).set(Destination::Shift));
        assembler.emit(pivot.plus(v.diagonal).set(Destination::Factor));
        let row =
            each.read(layout.backward, Position::Column).negated().shift(-fraction).plus_shift_register();
        assembler
            .emit(row.apply(Function::Multiply).tracked().store(v.column).write(solution, Position::Column));
        assembler.emit(eliminate.in_blocks(Blocks::ToOuter));
    });
    assembler.branch_if(Condition::Overflow, "widen_range");
    assembler.branch_if(Condition::Saturated, "widen_range");
}

/// Emits the comparison of the residual's error bound with tolerance² × ‖HΘ‖², where ‖HΘ‖² = Θ·C − γ²‖Θ‖².
fn emit_residual_check(assembler: &mut Assembler, layout: &Layout, v: &Variables) {
    let Sizes { fraction, square_shift, outputs, all_nodes, all_outputs, .. } =
        Sizes::new(layout.get_design());
    let (solution, each) = (get_solution(layout), select_range(all_outputs));

    assembler.set_comment("the energy is |y|^2 + x . c");
    assembler.emit(select_scalar().constant(-fraction).plus(v.solution_fraction).set(Destination::Shift));
    assembler.emit(each.store(v.column));
    let products = each.in_blocks(Blocks::Schur).dot(solution, layout.schur_rhs, Row::Inner);
    assembler.emit(products.plus(v.column).shift(-square_shift).sum());
    assembler.emit(select_scalar().plus(v.forward_energy).plus_shift_register().accumulate());
    assembler.emit(select_scalar().accumulator().apply(Function::Root).store(v.energy_exponent));
    assembler.emit(select_scalar().plus(v.gamma_mantissa).set(Destination::Factor));
    assembler.branch_if(Condition::Indefinite, "tighten");
    assembler.emit(select_scalar().plus(v.energy_exponent).shift(1).set(Destination::Shift));
    let normalized_energy = select_scalar().accumulator().shift(-fraction - 2).plus_shift_register();
    assembler.emit(normalized_energy.apply(Function::Narrow).store(v.energy));
    assembler.emit_sum(0, &[(2, v.energy_exponent), (-1, v.solution_fraction)]);
    assembler.emit(select_scalar().minus(v.gamma_exponent).set(Destination::Shift));
    assembler.emit(select_scalar().accumulator().store(v.energy_exponent));
    assembler.emit(select_scalar().sum());
    assembler.emit_loop("measure_weights", 0, outputs - 1, |assembler| {
        let row =
            select_range(all_nodes).read(solution, Position::Row).shift(-fraction - 1).plus_shift_register();
        assembler.emit(row.plus_exponents(ROW_EXPONENTS).apply(Function::Square).accumulate());
    });
    assembler.emit(select_scalar().plus(v.energy_exponent).set(Destination::Shift));
    assembler.emit(
        select_scalar()
            .accumulator()
            .negated()
            .shift(-2)
            .plus_shift_register()
            .apply(Function::Multiply)
            .sum(),
    );
    assembler.emit(select_scalar().constant(-1).plus(v.energy).accumulate());
    assembler.emit(select_scalar().accumulator().apply(Function::Log).store(v.temporary));
    assembler.branch_if(Condition::Negative, "tighten");
    assembler.emit_sum(
        (2 + square_shift - 2 * i64::from(TOLERANCE_FRACTION)) * OCTAVE,
        &[
            (2, v.log_tolerance),
            (1, v.temporary),
            (-OCTAVE, v.energy_exponent),
            (-2 * OCTAVE, v.solution_fraction),
        ],
    );
    assembler.emit(select_scalar().accumulator().store(v.temporary));
    assembler.emit(select_scalar().plus(v.log_slack).accumulate());
    assembler.emit(select_scalar().minus(v.log_allowed_error).accumulate());
    assembler.emit(select_scalar().plus(v.temporary).store(v.log_allowed_error));
    assembler.branch_if(Condition::Negative, "count_resumption");
}

/// Emits the estimates of what rounding the matrix, the solution and the weights adds to the squared error.
fn emit_rounding_checks(assembler: &mut Assembler, layout: &Layout, v: &Variables) {
    let design = layout.get_design();
    let Sizes { square_shift, nodes, outputs, all_outputs, .. } = Sizes::new(design);
    let (solution, each, widths) = (get_solution(layout), select_range(all_outputs), design.widths());
    let weight_count = (nodes * outputs) as f64;

    assembler.set_comment("rounding the matrix adds a residual in proportion to the solution");
    assembler.emit(each.store(v.column));
    let squares = each.in_blocks(Blocks::All).dot(solution, solution, Row::Inner);
    assembler.emit(squares.plus(v.column).shift(-square_shift).sum());
    assembler.emit(take_square_sum_log(layout).store(v.temporary));
    // The rows' squared scales sum to about twice the trace. A random residual reaches about a third of the
    // bound |r|² / 4γ².
    let matrix_error = ROUNDING_VARIANCE * 2.0 / 4.0 / 3.0;
    assembler.emit_sum(
        to_log(ROUNDING_SHARE / matrix_error),
        &[
            (1, v.log_allowed_error),
            (2 * OCTAVE, v.solution_fraction),
            (-1, v.log_trace),
            (1, v.log_gamma),
            (-1, v.temporary),
        ],
    );
    assembler.branch_if(Condition::Negative, "precision");

    assembler.set_comment("each rounded coefficient counts with its diagonal element, which is about 1/2");
    // Class weights round the solution again, after scaling it by ½ or more.
    let rounding_factor = if v.class_weights.is_some() { 1.0 + 4.0 } else { 1.0 };
    let solution_error = rounding_factor * weight_count * ROUNDING_VARIANCE / 2.0;
    assembler.emit_sum(
        to_log(ROUNDING_SHARE / solution_error),
        &[(1, v.log_allowed_error), (2 * OCTAVE, v.solution_fraction)],
    );
    assembler.branch_if(Condition::Negative, "precision");

    assembler.set_comment("weights are truncated, so their errors can all point the same way");
    let weight_fraction =
        i64::from(widths.weight_fraction + widths.gram_fraction) - i64::from(widths.cross_fraction);
    assembler.emit_sum(weight_fraction, &[(1, v.gram_shift), (-1, v.cross_shift)]);
    assembler.emit(select_scalar().accumulator().minus(v.solution_fraction).set(Destination::Shift));
    assembler.emit(select_scalar().accumulator().shift(1 + i64::from(LOG_FRACTION)).sum());
    assembler.emit(
        select_scalar()
            .constant(to_log(ROUNDING_SHARE / (weight_count / 4.0)))
            .plus(v.log_allowed_error)
            .accumulate(),
    );
    assembler.emit(select_scalar().minus(v.log_trace).accumulate());
    assembler.branch_if(Condition::Negative, "precision");
}

fn emit_weights(assembler: &mut Assembler, layout: &Layout, v: &Variables) {
    let Sizes { fraction, rank, outputs, all_nodes, .. } = Sizes::new(layout.get_design());
    if let Some(class_weights) = v.class_weights {
        class_weights.emit_mantissas(assembler, layout, get_solution(layout));
    }
    assembler.emit(select_scalar().take(Source::Peak));
    assembler.emit_loop("write_weights_row", 0, outputs - 1, |assembler| {
        let row = select_range(all_nodes)
            .read(get_solution(layout), Position::Row)
            .shift(-fraction - 1)
            .plus_shift_register();
        assembler.emit(row.plus_exponents(ROW_EXPONENTS).tracked().write(layout.weights, Position::Row));
    });
    emit_weight_range_check(assembler, layout);

    if rank > 0 {
        assembler.set_label("widen_range");
        assembler.emit(select_scalar().constant(-2).plus(v.solution_fraction).store(v.solution_fraction));
        assembler.branch_if(Condition::Always, "round_solution");
    }
}

/// Emits the end of a solve, which converges unless a tracked weight exceeded its word.
pub(super) fn emit_weight_range_check(assembler: &mut Assembler, layout: &Layout) {
    assembler.emit(select_scalar().take(Source::Peak).sum());
    assembler.emit(select_scalar().constant(-i64::from(layout.get_design().spec().state_bits)).accumulate());
    assembler.branch_if(Condition::NotNegative, "overflow");
    assembler.push(Instruction::Finish(Outcome::Converged));
}

fn emit_resumption(assembler: &mut Assembler, v: &Variables) {
    assembler.set_label("tighten");
    assembler.set_comment("the solution is too inexact to measure its energy");
    assembler.emit_sum(-6 * OCTAVE, &[(1, v.log_allowed_error), (-1, v.log_slack)]);
    assembler.emit(select_scalar().accumulator().store(v.log_allowed_error));
    assembler.set_label("count_resumption");
    assembler
        .emit(select_scalar().constant(-OCTAVE / 4).plus(v.log_allowed_error).store(v.log_allowed_error));
    assembler.emit(select_scalar().constant(-1).plus(v.resume_count).store(v.resume_count).sum());
    assembler.branch_if(Condition::NotNegative, "resume");
    assembler.branch_if(Condition::Always, "precision");
}
