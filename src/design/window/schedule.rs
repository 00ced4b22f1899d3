//! The memories and the cycle counts of the front end that turns rows into samples.
//!
//! A row causes these packets:
//!
//! | mode | packets |
//! |---|---|
//! | training | the window that ended `horizon` rows ago, with this row's targets |
//! | predicting | the current window |
//! | online, no horizon | the current window, with the targets if the row has them |
//! | online, with a horizon | the current window; then the earlier one with the targets, which gets no result |
//!
//! The histories are never cleared: no sample starts before all its rows are written. Without a spectrum the stream waits
//! while a packet is sent. With one, rows keep arriving into the history's free words, at least a quarter of a window
//! if the stride allows. A column's spectrum takes W (6 + log₂ W) cycles, and about 55 more for each band.

use super::Window;
use crate::design::widths::{STREAM_BITS, count_tree_levels, get_index_bits};
use crate::design::{Design, Task};

/// Cycles from a row's last word until its first packet starts, if the row's targets enter no history.
const DECISION_CYCLES: usize = 3;
/// Cycles from the address of a word in a history until its data.
const READ_LATENCY: usize = 2;
/// Cycles of a butterfly, which are also those of one point's Hann weight and of one bin's energy.
const BUTTERFLY_CYCLES: usize = 4;
/// Cycles in which the butterfly's pipeline empties, after each pass and each band.
const BUTTERFLY_DRAIN_CYCLES: usize = 16;
/// The width of one bin's energy.
const BIN_ENERGY_BITS: u32 = 30;

/// The sizes and the timing of a design's front end. Cycle counts assume that the core has room for each sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WindowSchedule {
    /// The options.
    pub window: Window,
    /// The inputs of a row.
    pub column_count: usize,
    /// The words that follow them in a row with targets.
    pub target_word_count: usize,
    /// The bits that the core keeps of each such word.
    pub target_bits: u32,
    /// The inputs of a sample that come from the columns. The target lags follow them.
    pub column_input_count: usize,
    /// The right shift that makes a lag input of four times a regression target.
    pub lag_shift: u32,
    /// Rows that the core accepts while it forms a sample. None of them can end another sample.
    pub overlap_row_count: usize,
    input_count: usize,
    /// The packets that one row can cause.
    max_packet_count: usize,
}

impl Design {
    /// Returns the words of a row in a job's stream. A prediction needs targets only for the lags of later rows.
    pub fn count_row_words(&self, is_predicting: bool) -> usize {
        let has_targets = !is_predicting || self.spec().window.target_lags > 0;
        self.spec().row_inputs + if has_targets { self.schedule().target_word_count } else { 0 }
    }

    /// Returns the sizes and the timing of the front end, which the core has if [`Design::has_window`].
    pub fn get_window_schedule(&self) -> WindowSchedule {
        let spec = self.spec();
        let window @ Window { length, stride, horizon, .. } = spec.window;
        // Online, a window is predicted when it ends, and learned `horizon` rows later.
        let learning_delay = (self.is_online() && horizon > 0).then_some(horizon % stride);
        let packet_distance = match learning_delay {
            None | Some(0) => stride,
            Some(delay) => delay.min(stride - delay),
        };
        let mut schedule = WindowSchedule {
            window,
            column_count: spec.row_inputs,
            target_word_count: self.schedule().target_word_count,
            target_bits: if spec.task == Task::Classify { get_index_bits(spec.outputs) } else { STREAM_BITS },
            column_input_count: window.count_inputs(spec.row_inputs, 0),
            lag_shift: if spec.raw_inputs { 2 } else { STREAM_BITS - spec.input_bits },
            overlap_row_count: 0,
            input_count: spec.inputs,
            max_packet_count: 1 + usize::from(learning_delay == Some(0)),
        };
        if schedule.has_spectrum() {
            // The history is a power of two deep. It gets a quarter of a window to spare, and all that is then free.
            let max_row_count = packet_distance.min(length) - 1;
            schedule.overlap_row_count = max_row_count.min(length / 4);
            let capacity = (1 << schedule.get_input_address_bits()) / spec.row_inputs;
            schedule.overlap_row_count = max_row_count.min(capacity - length - horizon);
        }
        schedule
    }
}

impl WindowSchedule {
    /// Returns whether there are columns, and band energies replace their windows.
    pub fn has_spectrum(&self) -> bool {
        self.window.has_spectrum() && self.column_count > 0
    }

    /// Returns whether earlier targets are inputs.
    pub fn has_lags(&self) -> bool {
        self.window.target_lags > 0
    }

    /// Returns the width of an index into a row's inputs, or into its target words.
    pub fn get_word_index_bits(&self) -> u32 {
        get_index_bits(self.column_count.max(self.target_word_count))
    }

    /// Returns the address width of the columns' history.
    pub fn get_input_address_bits(&self) -> u32 {
        get_index_bits(
            (self.window.length + self.window.horizon + self.overlap_row_count) * self.column_count,
        )
    }

    /// Returns the address width of the targets' history. Without lags it holds only those of the sample being formed,
    /// and of a row that arrives meanwhile.
    pub fn get_target_address_bits(&self) -> u32 {
        let row_count = match self.window.target_lags {
            0 => self.overlap_row_count.min(1),
            lags => lags + self.window.horizon + self.overlap_row_count,
        };
        get_index_bits((1 + row_count) * self.target_word_count)
    }

    /// Returns the width of a band's energy.
    pub fn get_energy_bits(&self) -> u32 {
        BIN_ENERGY_BITS + count_tree_levels((self.window.length / 2).div_ceil(self.window.band_count))
    }

    /// Returns the cycles from a row's last word until its first packet starts. Unless it has one, the next row can
    /// start in the cycle after that.
    pub fn count_decision_cycles(&self) -> usize {
        DECISION_CYCLES + if self.has_lags() { self.target_word_count + READ_LATENCY } else { 0 }
    }

    /// Returns the cycles from the previous word of a packet, or from its start, until word `index` is offered.
    pub fn count_word_cycles(&self, index: usize) -> usize {
        if !self.has_spectrum() || index >= self.column_input_count {
            return 1 + if index == 0 { READ_LATENCY } else { 0 };
        }
        let (length, band) = (self.window.length, index % self.window.band_count);
        let transform_cycles = BUTTERFLY_CYCLES * length
            + BUTTERFLY_DRAIN_CYCLES
            + length.ilog2() as usize * (BUTTERFLY_CYCLES * length / 4 + BUTTERFLY_DRAIN_CYCLES);
        let band_cycles = BUTTERFLY_CYCLES * self.window.get_band_bins(band).len()
            + BUTTERFLY_DRAIN_CYCLES
            + (self.get_energy_bits() as usize).next_multiple_of(BUTTERFLY_CYCLES);
        1 + band_cycles + if band == 0 { transform_cycles } else { 0 }
    }

    /// Returns the cycles from the start of a packet until its last word.
    pub fn count_packet_cycles(&self, has_targets: bool) -> usize {
        let word_count = self.input_count + if has_targets { self.target_word_count } else { 0 };
        (0..word_count).map(|index| self.count_word_cycles(index)).sum()
    }

    /// Returns the worst latency that the front end adds to a prediction: the cycles from a row's last word until the
    /// last word of its first packet.
    pub fn count_latency_cycles(&self) -> usize {
        self.count_decision_cycles() + self.count_packet_cycles(true)
    }

    /// Returns the worst cycles from a row's last word until the front end is idle.
    pub fn count_busy_cycles(&self) -> usize {
        self.count_latency_cycles() + 1 + (self.max_packet_count - 1) * (self.count_packet_cycles(false) + 1)
    }

    /// Returns the shortest distance between the first words of rows with targets at which no word ever waits.
    pub fn count_min_row_period(&self) -> usize {
        let word_count = self.column_count + self.target_word_count;
        let sample_period = (word_count + self.count_busy_cycles()).div_ceil(self.overlap_row_count + 1);
        sample_period.max(word_count + self.count_decision_cycles() + 1)
    }
}
