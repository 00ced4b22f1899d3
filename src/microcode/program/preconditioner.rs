//! Equilibrates A = G + γ²I, eliminates its first K columns, and forms the Schur complement.

use super::variables::{ClassWeights, OCTAVE, PEAK_BIAS, ROW_EXPONENTS, SCHUR_EXPONENTS, Sizes, Variables};
use crate::design::SolveSettings;
use crate::design::registers::Outcome;
use crate::design::widths::{LOG_FRACTION, RIDGE_FRACTION};
use crate::microcode::Layout;
use crate::microcode::assembler::{Assembler, select_range, select_scalar};
use crate::microcode::instruction::{
    ArrayOperation, Blocks, Condition, Destination, Function, Instruction, Position, Range, Row, Source,
    Vector, VectorInstruction,
};

/// The largest scaled element of C is this many bits below 1, because y can exceed it.
const CROSS_HEADROOM: i64 = 3;
/// Bits of range that each retry after an overflow adds.
const HEADROOM_STEP: i64 = 3;
pub(super) const MAX_RETRIES: i64 = 3;

pub(super) fn emit_preconditioner(assembler: &mut Assembler, layout: &Layout, variables: &Variables) {
    emit_settings_check(assembler, layout, variables);
    emit_equilibration(assembler, layout, variables, "zero_weights");
    emit_cross_scaling(assembler, layout, variables);
    if layout.get_design().spec().preconditioner_rank > 0 {
        emit_factorization(assembler, layout, variables);
    }
    emit_schur_complement(assembler, layout, variables);
}

pub(super) fn emit_settings_check(assembler: &mut Assembler, layout: &Layout, v: &Variables) {
    let minimum = SolveSettings::get_minimum(layout.get_design());
    // What `Function::Log` gives for a register.
    let to_log = |value: u32| {
        let mantissa = i64::from(value) << LOG_FRACTION >> value.ilog2();
        (i64::from(value.ilog2()) - 1) * OCTAVE + mantissa
    };
    assembler.branch_if(Condition::Empty, "empty");
    assembler.emit(select_scalar().take(Source::Ridge).apply(Function::Log).store(v.log_ridge));
    assembler.emit(select_scalar().take(Source::Tolerance).apply(Function::Log).store(v.log_tolerance));
    assembler.emit(select_scalar().store(v.headroom));
    for (log, min_value) in [(v.log_ridge, minimum.ridge), (v.log_tolerance, minimum.tolerance)] {
        assembler.emit_sum(-to_log(min_value), &[(1, log)]);
        assembler.branch_if(Condition::Negative, "precision");
    }
}

/// Emits the scaling of A's diagonal, and its exponents. It jumps to `no_trace` if G's trace is not positive.
pub(super) fn emit_equilibration(
    assembler: &mut Assembler,
    layout: &Layout,
    v: &Variables,
    no_trace: &'static str,
) {
    let sizes = Sizes::new(layout.get_design());
    let Sizes { fraction, trace_shift, nodes, all_nodes, .. } = sizes;
    let node_shift = i64::from(nodes.ilog2());

    assembler.set_label("equilibrate");
    assembler.set_comment("gamma^2 = ridge * trace / N, from three mantissas");
    assembler.push(Instruction::SetOuter(0));
    assembler.emit(select_scalar().take(Source::Ridge).apply(Function::Root).store(v.gamma_exponent));
    assembler.emit(select_range(all_nodes).read(layout.sums, Position::Row).store(v.diagonal).sum());
    assembler.emit(
        select_scalar()
            .constant(sizes.to_factor(f64::from(1 << node_shift) / nodes as f64))
            .set(Destination::Factor),
    );
    assembler.emit(select_scalar().plus(v.gamma_exponent).shift(1).set(Destination::Shift));
    assembler.emit(select_scalar().accumulator().apply(Function::Root).store(v.temporary));
    let ridge_mantissa = select_scalar().take(Source::Ridge).shift(-fraction - 1).plus_shift_register();
    assembler.emit(ridge_mantissa.apply(Function::Multiply).set(Destination::Factor));
    assembler.branch_if(Condition::Indefinite, no_trace);
    assembler.emit(select_scalar().plus(v.temporary).shift(1).set(Destination::Shift).store(v.gram_shift));
    let trace_mantissa = select_scalar().accumulator().shift(-fraction).plus_shift_register();
    assembler.emit(trace_mantissa.apply(Function::Multiply).store(v.gamma_mantissa));
    assembler.emit(
        select_range(all_nodes).plus(v.diagonal).shift(trace_shift).plus_shift_register().store(v.diagonal),
    );
    assembler.emit(select_scalar().constant(trace_shift).plus(v.gram_shift).store(v.gram_shift));
    assembler.emit(select_scalar().minus(v.gamma_exponent).shift(1).set(Destination::Shift));
    let gamma_shift = 3 * fraction + trace_shift - i64::from(RIDGE_FRACTION) - node_shift;
    assembler.emit(select_scalar().plus(v.gamma_mantissa).shift(gamma_shift).plus_shift_register().sum());

    assembler.emit(select_range(all_nodes).accumulator().plus(v.diagonal).store(v.diagonal));
    assembler
        .emit(select_scalar().accumulator().apply(Function::Log).shift(-2 * fraction).store(v.log_gamma));
    assembler.emit(select_scalar().accumulator().apply(Function::Root).store(v.gamma_exponent));
    assembler.set_comment("scale rows and columns until the diagonal is in [1/4, 1)");
    let exponents = select_range(all_nodes).plus(v.diagonal).apply(Function::Root);
    assembler.emit(exponents.set(Destination::Exponents(ROW_EXPONENTS)).store(v.column_shifts));
    assembler.emit(select_scalar().plus(v.gamma_exponent).shift(1).set(Destination::Shift));
    let normalized_gamma = select_scalar().accumulator().shift(-fraction - 1).plus_shift_register();
    assembler.emit(normalized_gamma.apply(Function::Narrow).store(v.gamma_mantissa));
    assembler.emit(select_range(all_nodes).plus(v.diagonal).sum());
    assembler
        .emit(select_scalar().accumulator().apply(Function::Log).shift(-2 * fraction).store(v.log_trace));
    assembler.emit(select_scalar().plus(v.gram_shift).sum());
    assembler.emit(select_range(all_nodes).plus(v.diagonal).plus_exponents(ROW_EXPONENTS).store(v.diagonal));
    assembler.emit(select_range(all_nodes).accumulator().plus(v.column_shifts).store(v.column_shifts));
    assembler.emit(select_range(all_nodes).plus(v.diagonal).plus_exponents(ROW_EXPONENTS).store(v.diagonal));
}

fn emit_cross_scaling(assembler: &mut Assembler, layout: &Layout, v: &Variables) {
    let design = layout.get_design();
    let Sizes { fraction, nodes, outputs, all_nodes, all_outputs, .. } = Sizes::new(design);
    if let Some(class_weights) = v.class_weights {
        class_weights.emit_scales(assembler, layout, v.temporary);
    }
    assembler.set_comment("one shift for all of C, from its largest element");
    assembler.emit(select_scalar().take(Source::Peak));
    assembler.emit_loop("measure_cross", 0, outputs - 1, |assembler| {
        let mut row = select_range(all_nodes).read(layout.cross, Position::Row);
        if let Some(ClassWeights { shifts, .. }) = v.class_weights {
            assembler.emit(select_range(Range::Outer).plus(shifts).set(Destination::Shift));
            row = row.plus_shift_register();
        }
        assembler.emit(row.shift(PEAK_BIAS).plus_exponents(ROW_EXPONENTS).tracked());
    });
    let scratch_rows =
        Range::Fixed(0, (layout.depth - layout.scratch.base as usize) / design.schedule().block_count);
    assembler.emit(
        select_range(scratch_rows)
            .in_blocks(Blocks::All)
            .run(ArrayOperation::Zero { matrix: layout.scratch }),
    );
    assembler.emit(select_scalar().take(Source::Peak).negated().sum().store(v.temporary));
    assembler.branch_if(Condition::Negative, "scale_cross");
    assembler.set_label("zero_weights");
    assembler.set_comment("merged sums can have a negative trace");
    assembler.branch_if(Condition::Negative, "precision");
    assembler.set_comment("G or C is zero, and so are the weights");
    assembler.emit(
        select_range(all_outputs).in_blocks(Blocks::All).run(ArrayOperation::Zero { matrix: layout.weights }),
    );
    assembler.push(Instruction::Finish(Outcome::Converged));

    assembler.set_label("scale_cross");
    assembler.emit_sum(2 * fraction - CROSS_HEADROOM + PEAK_BIAS, &[(-1, v.headroom), (1, v.temporary)]);
    assembler.emit(select_scalar().accumulator().store(v.cross_shift));
    assembler.emit(select_scalar().minus(v.gram_shift).accumulate());
    let mut exponents = select_range(Range::Fixed(nodes, nodes + outputs)).accumulator();
    if let Some(ClassWeights { shifts, .. }) = v.class_weights {
        // The right-hand sides are the rows that follow the nodes'.
        let shifts_by_row = Vector { base: shifts.base - nodes as i32, ..shifts };
        exponents = exponents.plus(shifts_by_row);
    }
    assembler.emit(exponents.set(Destination::Exponents(ROW_EXPONENTS)));
    emit_flag_reset(assembler, Condition::Saturated, "precondition");
}

/// Clears a flag. `label` names the next instruction.
pub(super) fn emit_flag_reset(assembler: &mut Assembler, flag: Condition, label: &'static str) {
    assembler.branch_if(flag, label);
    assembler.set_label(label);
}

/// Emits a left-looking Cholesky factorization. The right-hand sides are extra rows of the factor.
fn emit_factorization(assembler: &mut Assembler, layout: &Layout, v: &Variables) {
    let Sizes { nodes, rank, outputs, .. } = Sizes::new(layout.get_design());
    let below = select_range(Range::AfterOuter(nodes + outputs));
    assembler.emit_loop("factor_column", 0, rank - 1, |assembler| {
        emit_pivot(assembler, layout, v, below);
        assembler.emit(eliminate_column(below, layout, v));
    });
}

/// Completes an instruction that subtracts the product of each of `rows` of the factor and the pivot's row.
fn subtract_pivot_products(rows: VectorInstruction, layout: &Layout) -> VectorInstruction {
    rows.in_blocks(Blocks::ToOuter).dot(layout.factor, layout.factor, Row::Outer).negated()
}

/// Emits the reciprocal root of pivot o, into the shift and factor registers, and loads `rows` of A's column o.
pub(super) fn emit_pivot(assembler: &mut Assembler, layout: &Layout, v: &Variables, rows: VectorInstruction) {
    let pivot = select_range(Range::Outer);
    assembler.emit(pivot.plus(v.column_shifts).set(Destination::Shift));
    let reduced = subtract_pivot_products(pivot, layout).plus(v.diagonal);
    assembler.emit(reduced.apply(Function::Root).store(v.pivot_exponents));
    let column = rows.read(layout.sums, Position::Symmetric).plus_shift_register();
    assembler.emit(column.plus_exponents(ROW_EXPONENTS).store(v.column));
    assembler.emit(pivot.plus(v.pivot_exponents).set(Destination::Shift));
    assembler.emit(pivot.take(Source::Root).set(Destination::Factor).store(v.diagonal));
}

/// Completes the instruction that follows [`emit_pivot`], which writes `rows` of the factor's column o.
pub(super) fn eliminate_column(rows: VectorInstruction, layout: &Layout, v: &Variables) -> VectorInstruction {
    let fraction = Sizes::new(layout.get_design()).fraction;
    let reduced = subtract_pivot_products(rows, layout).plus(v.column).shift(-fraction).plus_shift_register();
    reduced.apply(Function::Multiply).tracked().write(layout.factor, Position::Column)
}

fn emit_schur_complement(assembler: &mut Assembler, layout: &Layout, v: &Variables) {
    let Sizes { fraction, nodes, rank, outputs, schur_nodes, all_outputs, .. } =
        Sizes::new(layout.get_design());
    let (rows, diagonal) = (select_range(schur_nodes), select_range(Range::Outer));
    let subtract_products = |local, row| match rank {
        0 => rows,
        _ => rows.in_blocks(Blocks::Factor).dot(layout.factor, local, row).negated(),
    };
    assembler.set_comment("equilibrate the Schur complement before it is rounded");
    assembler.emit(rows.plus(v.diagonal).store(v.column));
    let exponents = subtract_products(layout.factor, Row::Inner).plus(v.column).apply(Function::Root);
    assembler.emit(exponents.set(Destination::Exponents(SCHUR_EXPONENTS)));
    assembler.emit(rows.plus(v.column).apply(Function::Root).store(v.pivot_exponents));
    assembler.emit(
        rows.plus(v.column).plus_exponents(ROW_EXPONENTS).apply(Function::Root).store(v.total_exponents),
    );
    assembler.branch_if(Condition::Indefinite, "precision");
    assembler.branch_if(Condition::Saturated, "retry");

    assembler.emit_loop("schur_column", rank, nodes - 1, |assembler| {
        assembler.emit(diagonal.plus(v.column_shifts).set(Destination::Shift));
        let column = rows.read(layout.sums, Position::Symmetric).plus_shift_register();
        assembler.emit(column.plus_exponents(ROW_EXPONENTS).store(v.column));
        assembler.emit(diagonal.plus(v.diagonal).store(v.column));
        assembler.emit(diagonal.plus(v.pivot_exponents).set(Destination::Shift));
        let reduced = subtract_products(layout.factor, Row::Outer).plus(v.column).shift(-fraction);
        let equilibrated = reduced.plus_shift_register().plus_exponents(SCHUR_EXPONENTS).tracked();
        assembler.emit(equilibrated.apply(Function::Magnitude).sum().write(layout.schur, Position::Column));
        assembler.emit(diagonal.accumulator().store(v.row_sums));
    });
    assembler.set_comment("an element beyond 1 means that the matrix is indefinite");
    assembler.branch_if(Condition::Saturated, "precision");

    assembler.emit(select_scalar().plus(v.cross_shift).set(Destination::Shift));
    assembler.emit(select_range(all_outputs).store(v.column).sum());
    if rank > 0 {
        let energy = select_range(all_outputs).in_blocks(Blocks::Factor).dot(
            layout.forward,
            layout.forward,
            Row::Inner,
        );
        assembler
            .emit(energy.plus(v.column).shift(-i64::from(layout.get_design().widths().square_shift)).sum());
    }
    assembler.emit(select_scalar().accumulator().store(v.forward_energy));
    if let Some(ClassWeights { shifts, .. }) = v.class_weights {
        assembler.emit(select_scalar().plus(v.cross_shift).sum());
        assembler.emit(select_range(all_outputs).accumulator().plus(shifts).store(shifts));
        assembler.emit(select_scalar().plus(v.forward_energy).sum());
    }
    assembler.emit_loop("schur_rhs_row", 0, outputs - 1, |assembler| {
        if let Some(ClassWeights { shifts, .. }) = v.class_weights {
            assembler.emit(diagonal.plus(shifts).set(Destination::Shift));
        }
        let row = rows.read(layout.cross, Position::Row).plus_shift_register();
        assembler.emit(row.plus_exponents(ROW_EXPONENTS).store(v.exact_residual));
        let reduced = subtract_products(layout.forward, Row::Outer).plus(v.exact_residual).shift(-fraction);
        assembler.emit(
            reduced.apply(Function::Square).tracked().accumulate().write(layout.schur_rhs, Position::Row),
        );
    });
    assembler.branch_if(Condition::Saturated, "retry");
}

/// Emits the restart with more headroom that follows an overflow of y or x.
pub(super) fn emit_retry(assembler: &mut Assembler, v: &Variables) {
    assembler.set_label("retry");
    assembler.emit(select_scalar().constant(HEADROOM_STEP).plus(v.headroom).store(v.headroom));
    assembler.emit_sum(MAX_RETRIES * HEADROOM_STEP, &[(-1, v.headroom)]);
    assembler.branch_if(Condition::Negative, "overflow");
    assembler.branch_if(Condition::Overflow, "equilibrate");
    assembler.branch_if(Condition::Always, "equilibrate");
}
