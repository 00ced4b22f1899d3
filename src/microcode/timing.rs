//! The sequencer's cycle counts, and the pipeline stage of each memory and register access.
//!
//! A stage counts the cycles from the one in which the sequencer issues an element.

use super::Layout;
use super::instruction::{ArrayOperation, Instruction, Range, VectorInstruction};
use crate::design::Design;
use crate::design::schedule::ACCUMULATOR_LATENCY;

/// Cycles that fetching an instruction takes.
pub const FETCH_CYCLES: usize = 3;
/// The stage in which the address generator gives the array its command.
pub const COMMAND_STAGE: usize = 4;
/// Cycles from the scalar unit's sampling of its addends until its result register is valid.
pub const SCALAR_LATENCY: usize = 13;
/// Least distance between two elements that accumulate into one word of the scalar unit's memory.
const SUM_INTERVAL: usize = 5;
/// Idle cycles after a block that is shorter than that, and after each element that a compact scalar unit completes.
const GAP_CYCLES: usize = 3;
/// The stage in which a compact scalar unit samples the addends of an element that needs no array sum.
const BYPASS_SOURCE_STAGE: usize = 5;

/// The stages in which the PEs' memories receive addresses.
#[derive(Clone, Copy)]
pub(super) struct MemoryStages {
    /// That of a multiplier operand.
    pub operand_read: usize,
    pub addend_read: usize,
    /// That of the PE's own result.
    pub local_write: usize,
    /// Cycles from the scalar unit's result until it is written.
    pub store_latency: usize,
}

impl MemoryStages {
    pub fn new(design: &Design) -> Self {
        let fanout_latency = design.schedule().fanout_latency;
        let operand_read = COMMAND_STAGE + fanout_latency;
        Self {
            operand_read,
            addend_read: operand_read + 4,
            local_write: operand_read + ACCUMULATOR_LATENCY + 1,
            store_latency: fanout_latency + 1,
        }
    }
}

/// Returns the stage in which the scalar unit samples its addends.
pub fn get_source_stage(design: &Design) -> usize {
    COMMAND_STAGE + design.schedule().sum_latency
}

/// Returns the idle cycles between a transfer's store and its next read, in which a compact scalar unit drains.
pub fn get_transfer_gap(design: &Design) -> usize {
    if design.spec().compact { get_source_stage(design) + SCALAR_LATENCY - 1 } else { 0 }
}

/// Returns the cycles from the reciprocal square root unit's start until its result is valid.
pub(super) fn get_root_latency(design: &Design) -> usize {
    2 * (design.widths().operand as usize - 2) + 1
}

impl VectorInstruction {
    /// Returns whether the elements pass through the scalar unit.
    pub(super) fn uses_scalar_unit(&self) -> bool {
        matches!(self.array, ArrayOperation::Idle | ArrayOperation::Read { .. } | ArrayOperation::Dot { .. })
    }

    /// Returns the stage in which the scalar unit samples this instruction's addends.
    pub(super) fn get_source_stage(&self, design: &Design) -> usize {
        let bypasses_array = design.spec().compact && self.array == ArrayOperation::Idle && !self.is_transfer;
        if bypasses_array { BYPASS_SOURCE_STAGE } else { get_source_stage(design) }
    }

    /// Returns the cycles that one element takes, with FORGET's argument `forget_shift`.
    fn get_element_cycles(&self, design: &Design, forget_shift: u32) -> usize {
        match self.array {
            ArrayOperation::Forget { .. } => 2 * (forget_shift as usize + 1),
            ArrayOperation::Commit { .. } => 3,
            operation if operation.get_local().is_some() => {
                usize::from(operation.reloads_local()) + design.schedule().multiplier_passes
            }
            _ => 1,
        }
    }

    /// Returns the idle cycles between two blocks, which let a dot product's partial sums reach memory.
    pub(super) fn get_block_gap(&self, design: &Design) -> usize {
        let min_count = if let Range::Fixed(start, end) = self.range { end - start } else { 1 };
        match self.array {
            ArrayOperation::Dot { .. } => {
                GAP_CYCLES * usize::from(self.get_block_cycles(design, min_count, 0) < SUM_INTERVAL)
            }
            _ => 0,
        }
    }

    fn get_block_cycles(&self, design: &Design, element_count: usize, forget_shift: u32) -> usize {
        let loads_once = self.array.get_local().is_some() && !self.array.reloads_local();
        usize::from(loads_once) + element_count * self.get_element_cycles(design, forget_shift)
    }
}

impl Instruction {
    /// Returns the cycles in which the instruction issues, apart from any that it waits for the host.
    pub(super) fn get_issue_cycles(&self, layout: &Layout, outer: usize, forget_shift: u32) -> usize {
        let Self::Vector(instruction) = self else { return 1 };
        let (design, block_count) = (layout.get_design(), layout.get_blocks(instruction.blocks, outer).len());
        let element_count = instruction.range.get_indices(outer).len();
        let is_paced = design.spec().compact && instruction.uses_scalar_unit();
        block_count * instruction.get_block_cycles(design, element_count, forget_shift)
            + (block_count - 1) * instruction.get_block_gap(design)
            + if is_paced { element_count.saturating_sub(1) * GAP_CYCLES } else { 0 }
    }

    /// Returns a lower bound of [`Self::get_issue_cycles`] over all outer indices.
    pub(super) fn get_min_issue_cycles(&self, layout: &Layout) -> usize {
        match self {
            // Only the factorization has such a range, and its last column has the fewest rows.
            Self::Vector(instruction @ VectorInstruction { range: Range::AfterOuter(end), .. }) => {
                let design = layout.get_design();
                instruction.get_block_cycles(design, end - design.spec().preconditioner_rank, 1)
            }
            _ => self.get_issue_cycles(layout, 0, 1),
        }
    }
}
