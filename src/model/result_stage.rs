//! The timing from the array's last product to the result port: `hdl/bus/result_buffer.v`, and in an anomaly core
//! `hdl/bus/anomaly_monitor.v`.

use super::strobe_delay::StrobeDelay;
use crate::design::Design;

/// Cycles from the end of a slot until the predictions made in it are stored, apart from the array's latency.
const STORE_LATENCY: usize = 8;
/// Further cycles that an anomaly score takes.
const SCORE_LATENCY: usize = 4;
/// Cycles that reading a result word takes.
const READ_CYCLES: u8 = 2;

/// The state of the anomaly monitor. Only the clocked model enters and leaves `Calibrate`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) enum MonitorState {
    #[default]
    Idle,
    Compare,
    Decide,
    Score,
    Gap,
    Flag,
    Calibrate,
}

/// What the stage does in a cycle.
#[derive(Default)]
pub(super) struct ResultStep {
    /// The result port accepts a word.
    pub sends_word: bool,
    /// The last word of the oldest batch leaves the buffer.
    pub ends_batch: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct ResultStage {
    results_stored: StrobeDelay,
    stored_batch_count: usize,
    words_left: usize,
    read_cycles_left: u8,
    pub monitor: MonitorState,
}

impl ResultStage {
    /// Returns the cycles from the end of a batch's last slot until its results are stored.
    pub fn get_store_latency(design: &Design) -> usize {
        design.schedule().sum_latency
            + STORE_LATENCY
            + if design.is_anomaly_detector() { SCORE_LATENCY } else { 0 }
    }

    pub fn is_active(&self) -> bool {
        self.monitor != MonitorState::Idle
    }

    /// `oldest_size` is the sample count of the oldest batch, if that batch has results.
    pub fn tick(&mut self, design: &Design, oldest_size: Option<usize>, is_port_ready: bool) -> ResultStep {
        use MonitorState::*;
        if !design.is_anomaly_detector() {
            return self
                .tick_buffer(oldest_size.map(|size| size * design.count_result_words()), is_port_ready);
        }
        let step = self.tick_buffer(oldest_size, self.monitor == Idle);
        let sends_word = is_port_ready && matches!(self.monitor, Score | Flag);
        self.monitor = match self.monitor {
            Idle if step.sends_word => Compare,
            Compare => Decide,
            Decide => Score,
            Score if sends_word => Gap,
            Gap => Flag,
            Flag if sends_word => Idle,
            state => state,
        };
        ResultStep { sends_word, ..step }
    }

    /// Follows [`Self::tick`] in each cycle. `ends_prediction` is whether a prediction's last slot ends in it.
    pub fn tick_array(&mut self, design: &Design, ends_prediction: bool) {
        self.stored_batch_count +=
            usize::from(self.results_stored.tick(ends_prediction, Self::get_store_latency(design)));
    }

    fn tick_buffer(&mut self, oldest_word_count: Option<usize>, is_ready: bool) -> ResultStep {
        if self.read_cycles_left > 0 {
            self.read_cycles_left -= 1;
        } else if self.words_left > 0 && is_ready {
            self.words_left -= 1;
            self.read_cycles_left = if self.words_left > 0 { READ_CYCLES } else { 0 };
            return ResultStep { sends_word: true, ends_batch: self.words_left == 0 };
        } else if let Some(word_count) =
            oldest_word_count.filter(|_| self.words_left == 0 && self.stored_batch_count > 0)
        {
            self.stored_batch_count -= 1;
            (self.words_left, self.read_cycles_left) = (word_count, READ_CYCLES);
        }
        ResultStep::default()
    }
}
