//! The clocked form of the model: ports in, ports out, once for each rising edge.
//!
//! The buses and the control are modelled register by register. The sample path and the sequencer have exact
//! timing, and take their values from the batch form's arithmetic and from the program's interpreter.

mod arbiter;
mod bus;
mod clipping;
mod control;
mod monitor;
mod online_pipeline;
mod ports;
mod receiver;
mod result_port;
mod routine;
mod rows;
mod sample_path;
mod update_control;
mod view;

use std::sync::Arc;

pub use ports::{Inputs, Outputs, Port};

use super::batch::scale_input;
use super::online::commit_sums;
use super::strobe_delay::StrobeDelay;
use super::{BatchCore, FeatureMap, RawScale, Samples, UpdateCounts};
use crate::design::Design;
use crate::design::registers::{Command, Config, Event, OUTCOME_SHIFT, Register, SAMPLE_LAST_BIT, Status};
use crate::microcode::Program;
use bus::Bus;
use control::{Control, SampleActivity, decode_command};
use online_pipeline::KeptSample;
use receiver::{Receiver, ReceiverInputs};
use result_port::{ResultPort, ResultPortInputs};
use rows::{RowFrontend, RowInputs};
use sample_path::{PathInputs, SamplePath};
use view::View;

/// A core, cycle by cycle. It equals the RTL at every port, from the first cycle after a reset.
///
/// ```
/// use relm_hw::design::{Design, DesignOptions};
/// use relm_hw::model::{ClockedCore, Inputs};
///
/// let design = Design::new(&DesignOptions { inputs: Some(4), outputs: Some(3), ..Default::default() })?;
/// let mut core = ClockedCore::new(&design);
/// // The core clears its memories before it accepts samples.
/// assert!(!core.outputs().s_axis_tready);
/// for _ in 0..1000 {
///     core.tick(&Inputs { aresetn: true, ..Default::default() });
/// }
/// assert!(core.outputs().s_axis_tready);
/// # Ok::<(), relm_hw::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct ClockedCore {
    program: Arc<Program>,
    map: FeatureMap,
    /// A reset leaves the table as it is.
    table: Vec<RawScale>,
    state: State,
}

/// Everything that a reset restores.
#[derive(Clone, Debug)]
struct State {
    bus: Bus,
    control: Control,
    rows: Option<RowFrontend>,
    receiver: Receiver,
    is_learn_only: bool,
    path: SamplePath,
    result_port: ResultPort,
    clipped: StrobeDelay,
}

impl State {
    fn new(program: &Program) -> Self {
        Self {
            bus: Bus::new(program.layout.get_design()),
            control: Control::new(program),
            rows: program
                .layout
                .get_design()
                .has_window()
                .then(|| RowFrontend::new(program.layout.get_design())),
            receiver: Receiver::default(),
            is_learn_only: false,
            path: SamplePath::new(program),
            result_port: ResultPort::default(),
            clipped: StrobeDelay::default(),
        }
    }

    fn has_flag(&self, flag: Config) -> bool {
        self.bus.get_value(Register::Config) & flag.mask() != 0
    }

    fn is_sample_ready(&self, design: &Design) -> bool {
        match &self.rows {
            Some(rows) => rows.is_ready(self.control.accepts_samples(design)),
            None => self.is_receiver_ready(design, self.control.accepts_samples(design)),
        }
    }

    fn is_receiver_ready(&self, design: &Design, is_enabled: bool) -> bool {
        !self.path.is_full(design) && self.receiver.is_ready(is_enabled)
    }

    fn get_status(&self, design: &Design) -> u32 {
        let control = &self.control;
        let is_set = |flag: &&Status| match flag {
            Status::Busy => !control.is_idle(),
            Status::Predicting => control.is_predicting,
            Status::WeightsValid => control.weights.is_some(),
            Status::SampleReady => self.is_sample_ready(design) && self.has_flag(Config::LiteSamples),
            Status::ResultReady => self.result_port.register_valid,
            Status::WordReady => control.get_offered_word().is_some(),
            Status::SumsOverflow => control.has_overflow,
            Status::Updating => control.update.has_update(&self.bus),
        };
        let outcome = (control.outcome as u32) << OUTCOME_SHIFT;
        Status::ALL.iter().filter(is_set).fold(outcome, |word, &flag| word | flag.mask())
    }

    /// Returns the word that the receiver accepts in this cycle, from the stream or from the sample register.
    fn get_accepted_word(&self, design: &Design, inputs: &Inputs, events: &mut u32) -> Option<(u16, bool)> {
        let (is_lite, is_ready) = (self.has_flag(Config::LiteSamples), self.is_sample_ready(design));
        if self.bus.sample_word.is_some() && !(is_lite && is_ready) {
            *events |= Event::Refused.mask();
        }
        let written = self.bus.sample_word.map(|word| (word as u16, word & 1 << SAMPLE_LAST_BIT != 0));
        let streamed = inputs.s_axis_tvalid.then_some((inputs.s_axis_tdata, inputs.s_axis_tlast));
        if is_lite { written } else { streamed }.filter(|_| is_ready)
    }

    /// Runs the front end and the receiver on the accepted `word`. Returns the sample that the receiver keeps, scaled.
    fn receive_word(
        &mut self,
        design: &Design,
        table: &[RawScale],
        word: Option<(u16, bool)>,
        events: &mut u32,
    ) -> Option<KeptSample> {
        let is_restart =
            |word: &mut u32| design.has_window() && decode_command(*word) == Some(Command::Restart);
        let restarts = self.bus.command.take_if(is_restart).is_some();
        let are_sums_full = if design.is_online() {
            self.control.update.is_pending_full(design)
        } else {
            self.control.is_full
        };
        let (aborts, is_predicting, is_burst) =
            (self.is_aborted(), self.control.is_predicting, self.has_flag(Config::Burst));
        let mut inputs = ReceiverInputs { word, aborts, is_predicting, is_burst, are_sums_full };
        let (is_packet_ready, needs_result) = (self.is_receiver_ready(design, true), !self.is_learn_only);
        if let Some(rows) = &mut self.rows {
            let word = rows.tick(
                design,
                &RowInputs { word, aborts, restarts, is_predicting, is_burst, is_packet_ready },
                events,
            );
            self.is_learn_only = word.as_ref().is_some_and(|word| word.is_learn_only);
            inputs = ReceiverInputs {
                word: word.map(|word| (word.data, word.is_last)),
                aborts: false,
                is_burst: false,
                ..inputs
            };
        }

        let is_clipped = inputs.word.zip(self.receiver.get_word_index()).is_some_and(|((word, _), index)| {
            index < design.spec().inputs && clipping::is_clipped(design, table, index, word as i16)
        });
        *events |= u32::from(self.clipped.tick(is_clipped, 1 + design.schedule().scale_latency))
            << Event::Clipped as u32;
        let (mut words, may_learn) = self.receiver.tick(design, &inputs, events)?;
        let targets = words.split_off(design.spec().inputs);
        for (index, word) in words.iter_mut().enumerate() {
            *word = scale_input(design, table, index, *word);
        }
        Some(KeptSample { words: Samples { inputs: words, targets }, needs_result, may_learn })
    }

    fn is_aborted(&self) -> bool {
        self.bus.command.and_then(decode_command) == Some(Command::Abort)
    }

    fn is_receiving(&self) -> bool {
        self.rows.as_ref().is_some_and(RowFrontend::is_active) || self.receiver.is_active()
    }
}

impl ClockedCore {
    /// Returns a core in the cycle after a reset.
    pub fn new(design: &Design) -> Self {
        let table = match &design.spec().input_table {
            Some(entries) => entries.iter().map(|&entry| RawScale::from_register(entry)).collect(),
            None => vec![RawScale::UNITY; design.spec().inputs],
        };
        let program = Arc::new(Program::new(design));
        Self { state: State::new(&program), program, map: FeatureMap::new(design), table }
    }

    /// Returns the core's design.
    pub fn design(&self) -> &Design {
        self.program.layout.get_design()
    }

    /// Returns what the core drives in this cycle.
    pub fn outputs(&self) -> Outputs {
        let state = &self.state;
        Outputs {
            s_axis_tready: state.is_sample_ready(self.design()) && !state.has_flag(Config::LiteSamples),
            alarm: state.path.monitor.alarm,
            m_axis_tdata: state.result_port.tdata,
            m_axis_tlast: state.result_port.tlast,
            m_axis_tvalid: state.result_port.tvalid,
            ..state.bus.ports
        }
    }

    /// Returns whether no sample, result, update or command is in progress. More cycles without an input then
    /// change no later result.
    pub fn is_quiescent(&self) -> bool {
        let State { control, bus, path, result_port, .. } = &self.state;
        let is_idle = control.is_idle() && bus.command.is_none() && control.update.is_quiescent(bus);
        is_idle && !self.state.is_receiving() && path.is_quiescent() && !result_port.tvalid
    }

    /// Returns the updates of an online core since its reset.
    pub fn get_update_counts(&self) -> UpdateCounts {
        self.state.control.update.counts
    }

    /// Returns a batch core with this core's weights and threshold, and with the sums over every sample that it has
    /// learned or is about to. The core must be quiescent.
    pub fn to_batch_core(&self) -> BatchCore {
        let (State { control, path, .. }, design) = (&self.state, self.design());
        let mut core = BatchCore::new(design);
        (core.sums, core.weights) = (control.sums.clone(), control.weights.clone());
        (core.raw_scales, core.threshold) = (self.table.clone(), path.monitor.threshold as i32);
        commit_sums(design, &mut core.sums, &path.get_pending_sums(design, &self.map));
        core
    }

    /// Returns the UPDATING flag of the status register.
    pub fn is_updating(&self) -> bool {
        self.state.control.update.has_update(&self.state.bus)
    }

    /// Applies a rising edge of the clock.
    pub fn tick(&mut self, inputs: &Inputs) {
        let Self { program, map, table, state } = self;
        let (design, mut events) = (program.layout.get_design(), 0);
        let (is_locked, is_draining) = (
            !state.control.is_idle() || state.control.update.has_update(&state.bus),
            state.control.is_draining(),
        );
        let word = state.get_accepted_word(design, inputs, &mut events);
        let (is_active, counts_sample) =
            (state.is_receiving() || state.path.is_active(), state.receiver.counts_sample);
        let is_array_claimed = state.path.is_array_claimed();
        let status = if state.bus.ports.s_axi_arready { state.get_status(design) } else { 0 };
        let register_read = state.bus.reads_result();
        let view = View {
            control: &state.control,
            monitor: &state.path.monitor,
            status,
            result_port: &state.result_port,
        };
        state.bus.tick_read(inputs, |register| view.read_register(register));

        let sample = state.receive_word(design, table, word, &mut events);
        let control = &state.control;
        let path_inputs = PathInputs {
            sample,
            weights: control.weights.as_ref(),
            is_predicting: control.is_predicting,
            is_draining: if design.is_online() { control.update.is_draining() } else { is_draining },
            flush: control.update.flush,
            learns_flagged: state.has_flag(Config::LearnFlagged),
            is_port_ready: state.result_port.is_ready(),
            sequencer: control.get_sequencer_activity(),
            write: state.bus.get_shared_write(),
        };
        let (result_word, learning) = state.path.tick(design, map, path_inputs, &mut events);
        events |= result_word.map_or(0, |word| word.events);
        let select_register = state.has_flag(Config::LiteResults);
        state.result_port.tick(&ResultPortInputs {
            word: result_word.map(|word| (word.value, word.events & Event::Result.mask() != 0)),
            select_register,
            flush: select_register && state.is_aborted(),
            tready: inputs.m_axis_tready,
            register_read,
        });

        if state.control.is_committing() || !design.is_online() && state.control.is_checking() {
            state.path.move_sums(design, map, &mut state.control.sums);
        }
        let activity = SampleActivity {
            is_active,
            accepts_word: word.is_some(),
            counts_sample,
            is_array_claimed,
            learning,
        };
        state.control.tick(program, &state.bus, &activity, table, &mut events);
        state.bus.tick_write(inputs, is_locked, is_draining, events);
        // Last, since a write to the table in this very cycle still takes effect.
        if !inputs.aresetn {
            *state = State::new(program);
        }
    }
}
