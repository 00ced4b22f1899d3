//! The model of `hdl/bus/update_control.v`, register by register.

use super::bus::Bus;
use crate::design::Design;
use crate::design::registers::{MAX_FORGET_SHIFT, Outcome, Register};
use crate::microcode::Routine;
use crate::model::UpdateCounts;

/// The update intervals that can wait to be forgotten.
const MAX_DUE_COUNT: u32 = 31;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum State {
    #[default]
    Idle,
    Flush,
    Drain,
    Select,
    Decode,
    Start,
    Run,
}

/// What the sample path does in a cycle.
#[derive(Clone, Copy, Default)]
pub(super) struct LearningActivity {
    pub learns_sample: bool,
    pub flushed: bool,
    pub trained_count: u32,
}

pub(super) struct UpdateInputs {
    pub learning: LearningActivity,
    pub is_active: bool,
    pub is_host_idle: bool,
    pub is_host_waiting: bool,
    pub is_host_reading: bool,
    pub is_half_full: bool,
    pub commits: bool,
    /// In the cycle of a routine's done strobe, its outcome.
    pub outcome: Option<Outcome>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct UpdateControl {
    state: State,
    is_update: bool,
    is_for_host: bool,
    /// The latest routine of the sequence, and FORGET's argument.
    routine: Option<Routine>,
    argument: u32,
    interval_count: u32,
    ends_interval: bool,
    due_count: u32,
    forgets_left: u32,
    pending_count: u32,
    pub flush: bool,
    pub blocks_samples: bool,
    pub is_prepared: bool,
    pub counts: UpdateCounts,
    /// The cycles of the running update.
    cycles: u64,
}

impl UpdateControl {
    pub fn owns_sequencer(&self) -> bool {
        self.state != State::Idle
    }

    pub fn is_draining(&self) -> bool {
        self.state == State::Drain
    }

    fn is_due(&self, bus: &Bus) -> bool {
        self.due_count > 0 && bus.get_value(Register::UpdateInterval) > 0
    }

    pub fn has_update(&self, bus: &Bus) -> bool {
        self.is_due(bus) || self.owns_sequencer() && self.is_update
    }

    pub fn is_quiescent(&self, bus: &Bus) -> bool {
        !self.ends_interval && !self.is_due(bus) && !self.owns_sequencer()
    }

    pub fn is_pending_full(&self, design: &Design) -> bool {
        self.pending_count >> (design.spec().sample_bits - 2) != 0
    }

    /// Returns the routine that starts in this cycle, with its argument.
    pub fn get_start(&self) -> Option<(Routine, u32)> {
        self.routine.filter(|_| self.state == State::Start).map(|routine| (routine, self.argument))
    }

    /// Returns whether an update converges in this cycle.
    pub fn tick(&mut self, design: &Design, bus: &Bus, inputs: &UpdateInputs) -> bool {
        let (state, is_waiting) = (self.state, inputs.is_host_waiting);
        let begins_update = state == State::Idle && inputs.is_host_idle && self.is_due(bus);
        let begins_command = state == State::Idle && is_waiting && !self.is_prepared;
        let begins_drain = begins_command && !inputs.is_host_reading;
        let last_routine = if self.is_update { Routine::Solve } else { Routine::Commit };
        let finishes = state == State::Select && self.routine == Some(last_routine);
        let solve_outcome =
            inputs.outcome.filter(|_| state == State::Run && self.routine == Some(Routine::Solve));
        self.state = match state {
            State::Idle if begins_drain => State::Drain,
            State::Idle if begins_command || begins_update => State::Flush,
            State::Flush if inputs.learning.flushed => State::Select,
            State::Drain if !is_waiting => State::Idle,
            State::Drain if !inputs.is_active => State::Select,
            State::Select if finishes => State::Idle,
            State::Select => State::Decode,
            State::Decode => State::Start,
            State::Start => State::Run,
            State::Run if inputs.outcome.is_some() => State::Select,
            state => state,
        };
        self.flush = state == State::Idle && self.state == State::Flush;
        self.blocks_samples = is_waiting && (self.blocks_samples || begins_drain);
        self.is_prepared = is_waiting && (self.is_prepared || finishes && self.is_for_host);
        self.is_for_host = begins_command || self.is_for_host && is_waiting && state != State::Idle;
        if state == State::Idle {
            (self.is_update, self.routine) = (begins_update, None);
            self.forgets_left = if begins_update { std::mem::take(&mut self.due_count) } else { 0 };
        } else if self.state == State::Decode {
            self.select_routine(bus.get_value(Register::ForgetShift), inputs.is_half_full);
        }
        self.count_samples(design, bus.get_value(Register::UpdateInterval), inputs);
        self.cycles = if state == State::Idle { 1 } else { self.cycles + 1 };
        solve_outcome.inspect(|&outcome| self.counts.add_update(outcome, self.cycles))
            == Some(Outcome::Converged)
    }

    fn select_routine(&mut self, shift: u32, is_half_full: bool) {
        let forgets = self.forgets_left > 0 && (1..=MAX_FORGET_SHIFT).contains(&shift);
        self.forgets_left -= u32::from(forgets);
        self.argument = if forgets { shift } else { 1 };
        self.routine = Some(match self.routine {
            Some(Routine::Commit) => Routine::Solve,
            _ if forgets || is_half_full => Routine::Forget,
            _ => Routine::Commit,
        });
    }

    fn count_samples(&mut self, design: &Design, interval: u32, inputs: &UpdateInputs) {
        if std::mem::take(&mut self.ends_interval) {
            self.counts.merged += u64::from(self.due_count > 0);
            self.due_count = MAX_DUE_COUNT.min(self.due_count + 1);
        }
        if inputs.learning.learns_sample {
            let next_count = (self.interval_count + 1) % (1 << (design.spec().sample_bits - 2));
            self.ends_interval = interval > 0 && next_count >= interval;
            self.interval_count = if self.ends_interval { 0 } else { next_count };
        }
        self.pending_count =
            if inputs.commits { 0 } else { self.pending_count + inputs.learning.trained_count };
    }
}
