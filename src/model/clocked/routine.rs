//! The sequencer's progress through one routine.

use std::sync::Arc;

use crate::design::SolveSettings;
use crate::design::registers::Outcome;
use crate::microcode::instruction::Instruction;
use crate::microcode::timing::{FETCH_CYCLES, SCALAR_LATENCY, get_source_stage, get_transfer_gap};
use crate::microcode::{Machine, Program, Routine};
use crate::model::GramAccumulators;
use crate::model::solver::load_machine;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    /// A statement runs, with this many cycles left. It issues in the last `issue_cycles`.
    Statement { cycles_left: usize, issue_cycles: usize },
    /// A transfer issues its next read in this many cycles.
    Read(usize),
    /// The word is ready for the host in this many cycles.
    Offer(usize),
    /// The host has advanced, and samples hold the array.
    Yield,
    /// The host has advanced, and the store is issued.
    Store,
}

/// What the host and the samples do to a routine in a cycle.
pub(super) struct RoutineInputs {
    pub is_aborting: bool,
    pub advances: bool,
    pub data: i64,
    pub is_array_claimed: bool,
}

#[derive(Clone, Debug)]
pub(super) struct RunningRoutine {
    pub routine: Routine,
    pub machine: Machine,
    state: State,
    /// The words of a transfer, and those that the host has given so far.
    offered_words: Vec<i64>,
    pub received_words: Vec<i64>,
    word_index: usize,
    row_length: usize,
    /// Cycles until the scalar unit samples the data registers for the last store.
    sample_delay: Option<usize>,
}

impl RunningRoutine {
    pub fn new(
        program: &Arc<Program>,
        routine: Routine,
        sums: &GramAccumulators,
        offered_words: Vec<i64>,
    ) -> Self {
        let machine = load_machine(program, sums, routine);
        let received_words = Vec::new();
        Self {
            routine,
            machine,
            state: State::Store,
            offered_words,
            received_words,
            word_index: 0,
            row_length: program.layout.get_design().spec().nodes,
            sample_delay: None,
        }
    }

    /// Sets the registers that the routine reads, and starts its first statement.
    pub fn start(&mut self, settings: SolveSettings, forget_shift: u32) {
        (self.machine.settings, self.machine.forgetting.0) = (settings, forget_shift);
        self.state = self.fetch_statement();
    }

    /// Returns the word that waits for the host.
    pub fn get_offered_word(&self) -> Option<i64> {
        (self.state == State::Offer(0)).then(|| self.offered_words[self.word_index])
    }

    /// Returns whether an instruction is between its first and its last issue cycle.
    pub fn holds_array(&self) -> bool {
        match self.state {
            State::Statement { cycles_left, issue_cycles } => cycles_left <= issue_cycles,
            State::Read(cycles) => cycles == 0 || !self.is_first_word(),
            State::Store => true,
            State::Offer(_) | State::Yield => false,
        }
    }

    /// Returns whether this is the last cycle of the COMMIT instruction.
    pub fn is_committing(&self) -> bool {
        self.routine == Routine::Commit
            && matches!(self.state, State::Statement { cycles_left: 1, .. })
            && matches!(self.machine.get_statement().instruction, Instruction::Vector(_))
    }

    /// Returns whether a transfer's next word is the first of its instruction.
    fn is_first_word(&self) -> bool {
        self.word_index.is_multiple_of(self.row_length)
    }

    fn fetch_statement(&self) -> State {
        let statement = self.machine.get_statement();
        match statement.instruction {
            Instruction::Vector(instruction) if instruction.is_transfer => {
                State::Read(FETCH_CYCLES + statement.wait_cycles)
            }
            _ => {
                let cycles_left = self.machine.get_statement_cycles();
                State::Statement {
                    cycles_left,
                    issue_cycles: cycles_left - FETCH_CYCLES - statement.wait_cycles,
                }
            }
        }
    }

    /// Returns the outcome in the routine's last cycle.
    pub fn tick(&mut self, program: &Program, inputs: &RoutineInputs) -> Option<Outcome> {
        let design = program.layout.get_design();
        if self.sample_delay == Some(1) {
            self.received_words.push(inputs.data);
        }
        self.sample_delay = self.sample_delay.map(|cycles| cycles - 1).filter(|&cycles| cycles > 0);
        self.state = match self.state {
            State::Statement { cycles_left, issue_cycles } if cycles_left > 1 => {
                let yields = inputs.is_array_claimed && cycles_left == issue_cycles + 1;
                State::Statement { cycles_left: cycles_left - usize::from(!yields), issue_cycles }
            }
            State::Read(1) if inputs.is_array_claimed && self.is_first_word() => State::Read(1),
            State::Statement { .. } => match self.machine.step() {
                Some(outcome) => return Some(outcome),
                None => self.end_statement(inputs.is_aborting),
            },
            State::Read(0) => State::Offer(get_source_stage(design) + SCALAR_LATENCY),
            State::Read(cycles) => State::Read(cycles - 1),
            State::Offer(_) if inputs.is_aborting => self.end_statement(true),
            State::Offer(0) if !inputs.advances => State::Offer(0),
            State::Offer(0) | State::Yield if inputs.is_array_claimed => State::Yield,
            State::Offer(0) | State::Yield => State::Store,
            State::Offer(cycles) => State::Offer(cycles - 1),
            State::Store => {
                self.sample_delay = Some(get_source_stage(design));
                self.word_index += 1;
                if self.is_first_word() {
                    self.machine.step();
                    self.end_statement(inputs.is_aborting)
                } else {
                    State::Read(get_transfer_gap(design))
                }
            }
        };
        None
    }

    fn end_statement(&mut self, is_aborting: bool) -> State {
        if is_aborting {
            self.machine.start(Routine::Abort);
        }
        self.fetch_statement()
    }
}
