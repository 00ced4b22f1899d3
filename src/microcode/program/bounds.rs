//! Cycle counts that follow from a program alone, without data.

use std::ops::Range;

use super::iteration::MAX_RESUMES;
use super::preconditioner::MAX_RETRIES;
use super::{Program, Routine};
use crate::microcode::instruction::Instruction;
use crate::microcode::timing::{FETCH_CYCLES, SCALAR_LATENCY, get_source_stage};

/// The maximum passes through the rescaling code between two iterations: one for a residual that rounds to zero,
/// one that normalizes it, and one that finds it normalized.
const MAX_RESCALING_PASSES: u64 = 3;

/// The cycles of a solve, as a linear function of its iteration count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SolveTiming {
    /// The cycles that do not depend on the iteration count.
    pub setup: u64,
    /// The cycles of each iteration.
    pub iteration: u64,
}

impl SolveTiming {
    /// Returns the cycles of a solve with `iteration_count` iterations.
    pub fn count_cycles(self, iteration_count: u32) -> u64 {
        self.setup + self.iteration * u64::from(iteration_count)
    }
}

impl Program {
    /// Returns the cycles of a routine that has no branch and no transfer. `forget_shift` is FORGET's argument.
    pub fn count_routine_cycles(&self, routine: Routine, forget_shift: u32) -> u64 {
        let entry = self.get_entry(routine);
        let is_finish =
            |&address: &usize| matches!(self.statements[address].instruction, Instruction::Finish(_));
        let last = (entry..self.statements.len()).find(is_finish).expect("every routine finishes");
        self.count_span_cycles(entry..last + 1, forget_shift)
    }

    /// Returns an upper bound of the cycles until a transfer offers its next word, or ends.
    pub fn get_max_word_cycles(&self) -> u64 {
        let max_wait = self.statements.iter().map(|statement| statement.wait_cycles).max().unwrap_or(0);
        // At most a loop instruction and the transfer's own instruction lie between two words.
        (2 * (FETCH_CYCLES + max_wait + 2) + get_source_stage(self.layout.get_design()) + SCALAR_LATENCY)
            as u64
    }

    /// Returns the timing of a solve that runs every statement outside the inner loop once.
    pub fn estimate_solve_timing(&self) -> SolveTiming {
        if let Some(timing) = self.get_direct_solve_timing() {
            return timing;
        }
        let [precondition, rescale, iteration, back_substitute] = self.count_solve_section_cycles();
        SolveTiming { setup: precondition + rescale + back_substitute, iteration }
    }

    /// Returns a timing that no solve exceeds.
    pub fn get_max_solve_timing(&self) -> SolveTiming {
        if let Some(timing) = self.get_direct_solve_timing() {
            return timing;
        }
        let [precondition, rescale, iteration, back_substitute] = self.count_solve_section_cycles();
        let rescaling = MAX_RESCALING_PASSES * rescale;
        // Each widening of the solution's range takes two of its fraction bits.
        let range_count = u64::from(self.layout.get_design().widths().operand / 2 + 1);
        let attempt = precondition + (MAX_RESUMES as u64 + 1) * (rescaling + range_count * back_substitute);
        // The pass that reaches the iteration limit is not counted as an iteration.
        SolveTiming {
            setup: (MAX_RETRIES as u64 + 1) * attempt + iteration,
            iteration: iteration + rescaling,
        }
    }

    /// Returns the timing of an anomaly core's solve, which has no iteration and can only exit early.
    fn get_direct_solve_timing(&self) -> Option<SolveTiming> {
        let is_direct = self.layout.get_design().is_anomaly_detector();
        is_direct.then(|| SolveTiming { setup: self.count_routine_cycles(Routine::Solve, 1), iteration: 0 })
    }

    /// Returns the cycles of one pass through each of the four sections that a solve can jump back to.
    fn count_solve_section_cycles(&self) -> [u64; 4] {
        let starts = [Routine::Solve.get_label(), "resume", "iterate", "back_substitute"]
            .map(|label| self.get_address(label));
        let get_end = |index: usize| starts.get(index + 1).copied().unwrap_or(self.statements.len());
        std::array::from_fn(|index| self.count_span_cycles(starts[index]..get_end(index), 1))
    }

    /// Returns the cycles of the statements at `addresses`, with every loop run and no branch taken.
    fn count_span_cycles(&self, addresses: Range<usize>, forget_shift: u32) -> u64 {
        let (mut address, mut outer, mut cycles) = (addresses.start, 0, 0);
        while address < addresses.end {
            let statement = &self.statements[address];
            let issue_cycles = statement.instruction.get_issue_cycles(&self.layout, outer, forget_shift);
            cycles += (FETCH_CYCLES + statement.wait_cycles + issue_cycles) as u64;
            address += 1;
            match statement.instruction {
                Instruction::SetOuter(index) => outer = index,
                Instruction::Loop { last, is_descending, target } if outer != last => {
                    (address, outer) = (target, if is_descending { outer - 1 } else { outer + 1 });
                }
                _ => {}
            }
        }
        cycles
    }
}
