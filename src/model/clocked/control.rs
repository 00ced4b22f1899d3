//! The model of `hdl/bus/command_control.v`: the commands, and the state that they change.

use std::sync::Arc;

use super::arbiter::SequencerActivity;
use super::bus::Bus;
use super::routine::{RoutineInputs, RunningRoutine};
use super::update_control::{LearningActivity, UpdateControl, UpdateInputs};
use crate::design::Design;
use crate::design::registers::{ARGUMENT_SHIFT, Command, Event, MAX_FORGET_SHIFT, Outcome, Register};
use crate::microcode::{Program, Routine};
use crate::model::arithmetic::wrap_word;
use crate::model::{GramAccumulators, RawScale, Weights};

/// The state of the host's command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    Idle,
    Drain,
    Check,
    Run,
}

#[derive(Clone, Debug)]
enum SequencerState {
    Idle,
    /// The cycle of the sequencer's start strobe.
    Start(Routine, u32),
    Run(Box<RunningRoutine>),
    /// The cycle of its done strobe.
    Done(Box<RunningRoutine>, Outcome),
}

/// What the control sees of the sample path in a cycle.
pub(super) struct SampleActivity {
    pub is_active: bool,
    pub accepts_word: bool,
    pub counts_sample: bool,
    pub is_array_claimed: bool,
    pub learning: LearningActivity,
}

#[derive(Clone, Debug)]
pub(super) struct Control {
    state: State,
    sequencer: SequencerState,
    /// Low during the routine that follows a reset, which raises no event.
    is_initialized: bool,
    is_aborting: bool,
    command: Option<Command>,
    argument: u32,
    /// The enables of the ingest, predict and solve counters, which lag by a cycle.
    counter_enables: [bool; 3],
    restarts_predict_counter: bool,

    /// It stays idle in an offline core.
    pub update: UpdateControl,
    pub sums: GramAccumulators,
    pub weights: Option<Weights>,
    pub is_predicting: bool,
    pub is_full: bool,
    pub has_overflow: bool,
    pub outcome: Outcome,
    pub samples: u32,
    pub iterations: u32,
    pub ingest_cycles: u32,
    pub solve_cycles: u32,
    pub predict_cycles: u32,
}

/// Returns the command in a word written to the command register.
pub(super) fn decode_command(word: u32) -> Option<Command> {
    Command::from_number(word % (1 << ARGUMENT_SHIFT))
}

impl Control {
    pub fn new(program: &Program) -> Self {
        Self {
            state: State::Run,
            sequencer: SequencerState::Start(Routine::Reset, 0),
            update: UpdateControl::default(),
            is_initialized: false,
            is_aborting: false,
            command: None,
            argument: 0,
            counter_enables: [false; 3],
            restarts_predict_counter: false,
            sums: GramAccumulators::new(program.layout.get_design()),
            weights: None,
            is_predicting: false,
            is_full: false,
            has_overflow: false,
            outcome: Outcome::None,
            samples: 0,
            iterations: 0,
            ingest_cycles: 0,
            solve_cycles: 0,
            predict_cycles: 0,
        }
    }

    pub fn is_idle(&self) -> bool {
        matches!(self.state, State::Idle)
    }

    pub fn is_draining(&self) -> bool {
        matches!(self.state, State::Drain | State::Check)
    }

    /// Whether the sample path has drained, and the command starts in this cycle.
    pub fn is_checking(&self) -> bool {
        matches!(self.state, State::Check)
    }

    /// Returns the word that a transfer offers.
    pub fn get_offered_word(&self) -> Option<i64> {
        self.get_running().and_then(RunningRoutine::get_offered_word)
    }

    /// Whether a new sample may start.
    pub fn accepts_samples(&self, design: &Design) -> bool {
        if design.is_online() { self.is_initialized && !self.update.blocks_samples } else { self.is_idle() }
    }

    pub fn get_sequencer_activity(&self) -> SequencerActivity {
        SequencerActivity {
            is_routine_running: self.get_routine().is_some(),
            holds_array: self.get_running().is_some_and(RunningRoutine::holds_array),
        }
    }

    /// Whether the pending sums join the sums in this cycle.
    pub fn is_committing(&self) -> bool {
        self.get_running().is_some_and(RunningRoutine::is_committing)
    }

    fn get_running(&self) -> Option<&RunningRoutine> {
        if let SequencerState::Run(running) = &self.sequencer { Some(running) } else { None }
    }

    fn get_routine(&self) -> Option<Routine> {
        match &self.sequencer {
            SequencerState::Start(routine, _) => Some(*routine),
            SequencerState::Run(running) | SequencerState::Done(running, _) => Some(running.routine),
            SequencerState::Idle => None,
        }
    }

    /// `events` holds those that the sample path has raised in this cycle, and receives the control's own.
    pub fn tick(
        &mut self,
        program: &Arc<Program>,
        bus: &Bus,
        activity: &SampleActivity,
        table: &mut [RawScale],
        events: &mut u32,
    ) {
        let written = bus.command.map(decode_command);
        let (aborts, advances) =
            (written == Some(Some(Command::Abort)), written == Some(Some(Command::Next)));
        let queued = bus.command.filter(|_| !aborts && !advances);
        let was_idle = self.is_idle();
        if (queued.is_some() && !was_idle) || (advances && self.get_offered_word().is_none()) {
            *events |= Event::Refused.mask();
        }
        self.update_counters(program, activity);

        let design = program.layout.get_design();
        let (is_prepared, may_abort) = match design.is_online() {
            true if self.update.owns_sequencer() => (false, self.get_routine().is_some()),
            true => (self.update.is_prepared, !was_idle),
            false => (!activity.is_active, !was_idle),
        };
        let update_start = self.update.get_start();
        if design.is_online() {
            self.tick_update(design, bus, activity, events);
        }
        if self.is_checking() || update_start.is_some() {
            self.sums.samples = self.samples.into();
        }
        self.tick_sequencer(program, bus, advances, activity.is_array_claimed, events);
        let host_start =
            self.is_checking().then(|| self.begin_command(program, bus, table, events)).flatten();
        if let Some((routine, argument)) = host_start.map(|routine| (routine, self.argument)).or(update_start)
        {
            self.sequencer = SequencerState::Start(routine, argument);
        }
        self.state = match self.state {
            State::Idle => queued.map_or(State::Idle, |word| {
                (self.command, self.argument) = (decode_command(word), (word >> ARGUMENT_SHIFT) % 16);
                State::Drain
            }),
            State::Drain if aborts => State::Idle,
            State::Drain if is_prepared => State::Check,
            State::Drain => State::Drain,
            State::Check | State::Run if self.get_routine().is_some() => State::Run,
            State::Check | State::Run => State::Idle,
        };

        self.has_overflow |= *events & Event::SumsFull.mask() != 0;
        if self.is_initialized && !was_idle && self.is_idle() {
            *events |= Event::Done.mask();
        }
        self.is_initialized |= was_idle;
        self.is_aborting = may_abort && (self.is_aborting || aborts);
    }

    fn tick_update(&mut self, design: &Design, bus: &Bus, activity: &SampleActivity, events: &mut u32) {
        let inputs = UpdateInputs {
            learning: activity.learning,
            is_active: activity.is_active,
            is_host_idle: self.is_idle(),
            is_host_waiting: self.state == State::Drain,
            is_host_reading: matches!(self.command, Some(Command::ReadSums | Command::ReadWeights)),
            is_half_full: self.samples >> (design.spec().sample_bits - 1) != 0,
            commits: self.is_committing(),
            outcome: if let SequencerState::Done(_, outcome) = self.sequencer { Some(outcome) } else { None },
        };
        *events |= u32::from(self.update.tick(design, bus, &inputs)) << Event::Updated as u32;
    }

    fn tick_sequencer(
        &mut self,
        program: &Arc<Program>,
        bus: &Bus,
        advances: bool,
        is_array_claimed: bool,
        events: &mut u32,
    ) {
        self.sequencer = match std::mem::replace(&mut self.sequencer, SequencerState::Idle) {
            SequencerState::Idle => SequencerState::Idle,
            SequencerState::Start(routine, argument) => {
                SequencerState::Run(self.start_routine(program, routine, argument, bus))
            }
            SequencerState::Run(mut running) => {
                let is_abortable = !matches!(
                    running.routine,
                    Routine::Reset | Routine::Clear | Routine::Forget | Routine::Commit
                );
                let is_aborting = self.is_aborting && is_abortable;
                let outcome = running.tick(
                    program,
                    &RoutineInputs { is_aborting, advances, data: bus.get_data(), is_array_claimed },
                );
                if running.routine == Routine::Solve {
                    self.iterations = running.machine.iterations;
                }
                match outcome {
                    Some(outcome) => SequencerState::Done(running, outcome),
                    None => SequencerState::Run(running),
                }
            }
            SequencerState::Done(running, outcome) => self.end_routine(program, *running, outcome, events),
        };
    }

    fn update_counters(&mut self, program: &Program, activity: &SampleActivity) {
        let counters = [&mut self.ingest_cycles, &mut self.predict_cycles, &mut self.solve_cycles];
        for (counter, is_enabled) in counters.into_iter().zip(self.counter_enables) {
            *counter = counter.wrapping_add(is_enabled.into());
        }
        if std::mem::take(&mut self.restarts_predict_counter) {
            self.predict_cycles = 0;
        }
        let is_busy = activity.is_active || activity.accepts_word;
        let is_solving = self.get_routine() == Some(Routine::Solve);
        self.counter_enables = [is_busy && !self.is_predicting, is_busy && self.is_predicting, is_solving];
        self.is_full = self.samples == program.layout.get_design().get_max_samples();
        self.samples += u32::from(activity.counts_sample);
    }

    /// Returns the routine that the command runs, if it is accepted and has one.
    fn begin_command(
        &mut self,
        program: &Program,
        bus: &Bus,
        table: &mut [RawScale],
        events: &mut u32,
    ) -> Option<Routine> {
        let design = program.layout.get_design();
        let (low, high) = (bus.get_value(Register::DataLow), bus.get_value(Register::DataHigh));
        let has_key = low == design.compute_hash();
        match (self.command, &self.weights) {
            (Some(Command::Train), _) => self.is_predicting = false,
            (Some(Command::Predict), Some(_)) => {
                (self.is_predicting, self.restarts_predict_counter) = (true, true)
            }
            (Some(Command::Solve | Command::Refine), _) => return Some(Routine::Solve),
            (Some(Command::Clear), _) => return Some(Routine::Clear),
            (Some(Command::Forget), _) if (1..=MAX_FORGET_SHIFT).contains(&self.argument) => {
                return Some(Routine::Forget);
            }
            (Some(Command::ReadSums), _) => return Some(Routine::ReadSums),
            (Some(Command::MergeSums), _) if has_key => {
                if self.sums.samples + u64::from(high) <= u64::from(design.get_max_samples()) {
                    self.sums.samples += u64::from(high);
                    return Some(Routine::MergeSums);
                }
                *events |= Event::SumsFull.mask() | Event::Refused.mask();
            }
            (Some(Command::ReadWeights), Some(_)) => return Some(Routine::ReadWeights),
            (Some(Command::WriteWeights), _) if has_key => return Some(Routine::WriteWeights),
            (Some(Command::SetScale), _) if design.spec().raw_inputs && (high as usize) < table.len() => {
                table[high as usize] = RawScale::from_register(low);
            }
            _ => *events |= Event::Refused.mask(),
        }
        None
    }

    fn start_routine(
        &mut self,
        program: &Arc<Program>,
        routine: Routine,
        argument: u32,
        bus: &Bus,
    ) -> Box<RunningRoutine> {
        let design = program.layout.get_design();
        match routine {
            Routine::Solve => (self.outcome, self.iterations, self.solve_cycles) = (Outcome::None, 0, 2),
            Routine::Clear => {
                self.sums = GramAccumulators::new(design);
                (self.samples, self.ingest_cycles, self.has_overflow) = (0, 0, false);
            }
            _ => {}
        }
        let offered_words = match (routine, &self.weights) {
            (Routine::ReadSums | Routine::MergeSums, _) => self.sums.words().to_vec(),
            (Routine::ReadWeights, Some(weights)) => weights.0.clone(),
            _ => Weights::create_zero(design).0,
        };
        let mut running = RunningRoutine::new(program, routine, &self.sums, offered_words);
        running.start(bus.get_settings(), argument);
        Box::new(running)
    }

    fn end_routine(
        &mut self,
        program: &Program,
        mut running: RunningRoutine,
        outcome: Outcome,
        events: &mut u32,
    ) -> SequencerState {
        let design = program.layout.get_design();
        let is_complete = outcome == Outcome::Converged;
        match running.routine {
            Routine::Solve => {
                self.outcome = outcome;
                if is_complete {
                    self.weights = Some(Weights(running.machine.get_weights()));
                } else {
                    *events |= Event::SolveFailed.mask();
                }
            }
            Routine::MergeSums if !is_complete => return SequencerState::Start(Routine::Clear, 0),
            Routine::MergeSums => self.sums.add_words(design, &running.received_words),
            Routine::Forget => {
                self.sums.forget(running.machine.forgetting.0);
                self.has_overflow = false;
            }
            Routine::WriteWeights if is_complete => {
                let weights =
                    running.received_words.iter().map(|&word| wrap_word(word, design.spec().state_bits));
                self.weights = Some(Weights(weights.collect()));
            }
            _ => {}
        }
        self.samples = self.sums.samples as u32;
        SequencerState::Idle
    }
}
