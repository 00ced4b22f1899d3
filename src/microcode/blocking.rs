//! How long the program can keep samples from the array of an online core.

use super::timing::{SCALAR_LATENCY, get_source_stage};
use super::{Program, Routine};
use crate::design::registers::MAX_FORGET_SHIFT;

impl Program {
    /// Returns the cycles of the longest instruction that samples can wait for.
    pub fn get_max_issue_cycles(&self) -> usize {
        let (design, reset) = (self.layout.get_design(), self.get_entry(Routine::Reset));
        let statements = self.statements.iter().enumerate().filter(|&(address, _)| address != reset);
        let cycles = statements.flat_map(|(_, statement)| {
            (0..design.spec().nodes)
                .map(|outer| statement.instruction.get_issue_cycles(&self.layout, outer, MAX_FORGET_SHIFT))
        });
        cycles.max().unwrap_or(0)
    }

    /// Returns the idle cycles after which the scalar unit's last write precedes the first one of a training batch.
    pub fn get_train_gap(&self) -> usize {
        let design = self.layout.get_design();
        // Both writes pass through the same stages of the array, but for the scalar unit's own.
        get_source_stage(design) - design.schedule().fanout_latency + SCALAR_LATENCY - 10
    }
}
