//! The model of `hdl/array/array_arbiter.v`.

use crate::model::OnlineTiming;

const PREDICT_GAP: usize = 2;

/// The sequencer's state in a cycle.
#[derive(Clone, Copy)]
pub(super) struct SequencerActivity {
    pub is_routine_running: bool,
    pub holds_array: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Arbiter {
    timing: OnlineTiming,
    idle_cycles: usize,
    excess: u64,
    pub is_claimed: bool,
    pub may_predict: bool,
    pub may_train: bool,
}

impl Arbiter {
    pub fn new(timing: OnlineTiming) -> Self {
        Self { timing, idle_cycles: 0, excess: 0, is_claimed: false, may_predict: false, may_train: false }
    }

    pub fn may_start_batch(&self) -> bool {
        self.excess >> self.timing.pause_bits == 0
    }

    pub fn tick(&mut self, sequencer: SequencerActivity, requests_array: bool, is_computing: bool) {
        let is_free = requests_array && self.is_claimed && !sequencer.holds_array;
        self.is_claimed = requests_array;
        self.may_predict = is_free && self.idle_cycles >= PREDICT_GAP;
        self.may_train = is_free && self.idle_cycles == self.timing.train_gap;
        self.idle_cycles =
            if sequencer.holds_array { 0 } else { self.timing.train_gap.min(self.idle_cycles + 1) };
        self.excess = if !sequencer.is_routine_running {
            0
        } else if is_computing || !self.may_start_batch() {
            (self.excess + 1) % (2 << self.timing.pause_bits)
        } else {
            self.excess.checked_sub(8).unwrap_or(self.excess)
        };
    }
}
