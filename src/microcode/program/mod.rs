//! The routines of a core. docs/design/algorithm.md derives the solver's.

mod back_substitution;
mod bounds;
mod class_weights;
mod inverse_factor;
mod iteration;
mod preconditioner;
mod variables;

use super::assembler::{Assembler, select_range};
use super::instruction::{ArrayOperation, Blocks, Instruction, Matrix, Position, Range, Source};
use super::{Layout, hazards};
use crate::design::Design;
use crate::design::registers::Outcome;
pub use bounds::SolveTiming;
use variables::Variables;

/// The entry points of a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Routine {
    /// Ends with the outcome ABORTED.
    Abort,
    /// Sets every word of the PEs' memories to zero.
    Reset,
    /// Sets the sums to zero.
    Clear,
    /// Scales the sums down.
    Forget,
    /// Gives each sum to the host.
    ReadSums,
    /// Adds the host's word to each sum.
    MergeSums,
    /// Gives each weight to the host.
    ReadWeights,
    /// Stores the host's words as weights.
    WriteWeights,
    /// Solves for the weights.
    Solve,
    /// Moves the pending sums of an online core into its sums.
    Commit,
}

impl Routine {
    /// Every routine.
    pub const ALL: [Self; 10] = [
        Self::Abort,
        Self::Reset,
        Self::Clear,
        Self::Forget,
        Self::ReadSums,
        Self::MergeSums,
        Self::ReadWeights,
        Self::WriteWeights,
        Self::Solve,
        Self::Commit,
    ];

    /// Returns whether the program of `design` has this routine.
    pub fn is_present(self, design: &Design) -> bool {
        self != Self::Commit || design.is_online()
    }

    /// Returns its label in the listing.
    pub fn get_label(self) -> &'static str {
        let labels = [
            "abort",
            "reset",
            "clear",
            "forget",
            "read_sums",
            "merge_sums",
            "read_weights",
            "write_weights",
            "solve",
            "commit",
        ];
        labels[self as usize]
    }
}

/// The part of a solve that a statement's cycles count toward.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Phase {
    /// Equilibration, the partial Cholesky factorization and the Schur complement.
    #[default]
    Precondition,
    /// MS-RADMM, with the choice of its parameters.
    Iterate,
    /// Back-substitution, the error checks and the conversion to weights.
    BackSubstitute,
}

/// An instruction with its schedule and its annotations.
#[derive(Clone, Copy, Debug)]
pub struct Statement<Target = usize> {
    /// The instruction.
    pub instruction: Instruction<Target>,
    /// Idle cycles between its fetch and its first element.
    pub wait_cycles: usize,
    /// The part of a solve that it belongs to.
    pub phase: Phase,
    /// Its label in the listing.
    pub label: Option<&'static str>,
    /// Its comment in the listing.
    pub comment: Option<&'static str>,
}

/// The contents of a core's program ROM. `Display` gives the listing.
#[derive(Clone, Debug)]
pub struct Program {
    /// The statements, by address.
    pub statements: Vec<Statement>,
    /// The memory maps.
    pub layout: Layout,
}

impl Program {
    /// Builds and schedules the program of a design.
    pub fn new(design: &Design) -> Self {
        let mut layout = Layout::new(design);
        let variables = Variables::allocate(&mut layout);
        let mut assembler = Assembler::default();
        emit_memory_routines(&mut assembler, &layout);
        assembler.set_label(Routine::Solve.get_label());
        let mut exits = vec![
            ("empty", Outcome::Empty),
            ("precision", Outcome::Precision),
            ("overflow", Outcome::Overflow),
        ];
        if design.is_anomaly_detector() {
            inverse_factor::emit_inverse_factor(&mut assembler, &layout, &variables);
        } else {
            preconditioner::emit_preconditioner(&mut assembler, &layout, &variables);
            iteration::emit_iteration(&mut assembler, &layout, &variables);
            back_substitution::emit_back_substitution(&mut assembler, &layout, &variables);
            preconditioner::emit_retry(&mut assembler, &variables);
            exits.push(("iteration_limit", Outcome::IterationLimit));
        }
        for (label, outcome) in exits {
            assembler.set_label(label);
            assembler.push(Instruction::Finish(outcome));
        }
        let mut statements = assembler.resolve_labels();
        hazards::insert_waits(&layout, &mut statements);
        Self { statements, layout }
    }

    /// Returns the address of a routine's first statement.
    pub fn get_entry(&self, routine: Routine) -> usize {
        self.get_address(routine.get_label())
    }

    fn get_address(&self, label: &str) -> usize {
        let address = self.statements.iter().position(|statement| statement.label == Some(label));
        address.expect("every label is emitted")
    }
}

fn emit_memory_routines(assembler: &mut Assembler, layout: &Layout) {
    let design = layout.get_design();
    let (sums, weights, outputs) = (layout.sums, layout.weights, design.spec().outputs);
    let sum_rows = design.schedule().diagonal_count + design.spec().count_cross_rows();
    let half_rows = design.schedule().sum_row_count / 2;
    let second_half =
        Matrix { name: "sums.second_half", base: (half_rows * design.schedule().block_count) as i32, ..sums };
    assembler.set_label(Routine::Abort.get_label());
    assembler.push(Instruction::Finish(Outcome::Aborted));

    for (routine, row_count, operation) in [
        (Routine::Reset, layout.depth / design.schedule().block_count, ArrayOperation::Zero { matrix: sums }),
        (Routine::Clear, sum_rows, ArrayOperation::Zero { matrix: sums }),
        (Routine::Forget, half_rows, ArrayOperation::Forget { matrix: sums, second: second_half }),
        (Routine::Commit, sum_rows, ArrayOperation::Commit { matrix: sums, pending: layout.pending }),
    ] {
        if !routine.is_present(design) {
            continue;
        }
        let run_on = |range| select_range(range).in_blocks(Blocks::All).run(operation);
        assembler.set_label(routine.get_label());
        if routine == Routine::Forget && design.is_online() {
            // Samples can use the array only between two instructions.
            assembler
                .emit_loop("forget_row", 0, row_count - 1, |assembler| assembler.emit(run_on(Range::Outer)));
        } else {
            assembler.emit(run_on(Range::Fixed(0, row_count)));
        }
        assembler.push(Instruction::Finish(Outcome::Converged));
    }

    let transfer = select_range(Range::Fixed(0, design.spec().nodes)).through_host();
    let read = |matrix| transfer.read(matrix, Position::Row);
    for (routine, label, row_count, instruction) in [
        (Routine::ReadSums, "read_sum_row", sum_rows, read(sums)),
        (Routine::MergeSums, "merge_sum_row", sum_rows, read(sums).write(sums, Position::Row)),
        (Routine::ReadWeights, "read_weight_row", outputs, read(weights).take(Source::Weight)),
        (Routine::WriteWeights, "write_weight_row", outputs, transfer.write(weights, Position::Row)),
    ] {
        assembler.set_label(routine.get_label());
        assembler.emit_loop(label, 0, row_count - 1, |assembler| assembler.emit(instruction));
        assembler.push(Instruction::Finish(Outcome::Converged));
    }
}
