//! Scales class c's right-hand side by √(mean count / count of c).
//!
//! The counts are the sums in C of a constant feature, so they follow forgetting and merging. The scale's exponent
//! is applied before the solve, where it gives a rare class its precision, and its mantissa afterwards.

use super::variables::{ClassWeights, Sizes};
use crate::microcode::Layout;
use crate::microcode::assembler::{Assembler, select_range, select_scalar};
use crate::microcode::instruction::{
    Destination, Function, Instruction, Matrix, Position, Range, Source, Vector,
};

impl ClassWeights {
    pub fn emit_scales(self, assembler: &mut Assembler, layout: &Layout, temporary: Vector) {
        let sizes = Sizes::new(layout.get_design());
        let Sizes { fraction, outputs, all_outputs, .. } = sizes;
        let Self { shifts, factors, counting_feature: (index, value) } = self;
        let (classes, class) = (select_range(all_outputs), select_range(Range::Outer));
        // The class count is between 1/2 and 2 times 2 to the power of this, whose parity makes `exponent` even.
        let count_shift = i64::from(outputs.ilog2()) + (i64::from(outputs.ilog2()) + fraction + 1) % 2;
        let exponent = count_shift + 3 + fraction;
        let count_factor = sizes.to_factor(outputs as f64 / f64::from(1 << count_shift));

        assembler.set_comment("each class's count plus one, and the reciprocal of their mean");
        assembler.push(Instruction::SetOuter(index));
        assembler.emit(classes.read(layout.cross, Position::Column).store(factors));
        let target_fraction = layout.get_design().widths().target_fraction;
        assembler.emit(select_scalar().constant(value.into()).shift(target_fraction.into()).sum());
        assembler.emit(classes.accumulator().plus(factors).store(factors));
        assembler.emit(classes.plus(factors).sum());
        assembler.emit(
            select_scalar().accumulator().shift(exponent / 2 - 1).apply(Function::Root).store(temporary),
        );
        assembler.emit(select_scalar().take(Source::Root).set(Destination::Factor));
        let square = select_scalar().take(Source::Root).shift(-1).apply(Function::Multiply);
        assembler.emit(square.set(Destination::Factor));
        let reciprocal = select_scalar().constant(count_factor).shift(-1).apply(Function::Multiply);
        assembler.emit(reciprocal.set(Destination::Factor));
        assembler.emit_loop("weigh_class", 0, outputs - 1, |assembler| {
            assembler.emit(class.plus(factors).apply(Function::Root).store(shifts));
            assembler.emit(class.plus(shifts).shift(1).set(Destination::Shift));
            let mantissa = class.plus(factors).shift(-fraction - 1).plus_shift_register();
            assembler.emit(mantissa.apply(Function::Multiply).store(factors));
            assembler.emit(class.plus(factors).apply(Function::Root).sum());
            assembler.emit(class.accumulator().plus(shifts).store(shifts));
            assembler.emit(class.take(Source::Root).shift(-1).store(factors));
        });
        assembler.emit(select_scalar().minus(temporary).sum());
        assembler.emit(classes.accumulator().plus(shifts).store(shifts));
    }

    /// Multiplies each class's row of `solution` by the mantissa of its scale.
    pub fn emit_mantissas(self, assembler: &mut Assembler, layout: &Layout, solution: Matrix) {
        let Sizes { fraction, outputs, all_nodes, .. } = Sizes::new(layout.get_design());
        assembler.emit_loop("weigh_solution_row", 0, outputs - 1, |assembler| {
            assembler.emit(select_range(Range::Outer).plus(self.factors).set(Destination::Factor));
            let row = select_range(all_nodes).read(solution, Position::Row).shift(-fraction - 1);
            assembler.emit(row.apply(Function::Multiply).write(solution, Position::Row));
        });
    }
}
