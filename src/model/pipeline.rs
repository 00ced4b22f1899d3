//! The timing of an offline core's sample path, from the input buffer to the result port. It holds no data, so the clocked
//! model and the cycle counts of whole streams share it.

use std::collections::VecDeque;

use super::result_stage::ResultStage;
use super::strobe_delay::StrobeDelay;
use crate::design::Design;
use crate::design::schedule::{FEATURE_BANKS, INPUT_BANKS};

/// What drives the sample path in a cycle.
pub(super) struct PipelineInputs {
    /// The receiver keeps a sample.
    pub has_sample: bool,
    pub is_predicting: bool,
    /// A command waits, so an incomplete batch of training samples may start.
    pub is_draining: bool,
    /// The result port can accept a word.
    pub is_port_ready: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Pipeline {
    buffered_samples: usize,
    sample_stored: StrobeDelay,
    /// Stored samples that the hidden layer has not started on, and the lane of the first.
    pending_samples: usize,
    lane: usize,
    /// The size of the batch that can start in this cycle, or 0.
    next_batch_size: usize,
    hidden_cycles_left: usize,
    hidden_batch_size: usize,
    features_stored: StrobeDelay,
    /// The size of each batch that holds a feature bank.
    batch_sizes: VecDeque<usize>,
    featured_batches: usize,
    slot_cycles_left: usize,
    /// The blocks that the array preloads and computes in this slot.
    preloaded_block: Option<usize>,
    computed_block: Option<usize>,
    pub results: ResultStage,
}

impl Pipeline {
    pub fn is_full(&self, design: &Design) -> bool {
        self.buffered_samples == INPUT_BANKS * design.schedule().batch_size
    }

    pub fn is_active(&self) -> bool {
        self.buffered_samples > 0 || !self.batch_sizes.is_empty() || self.results.is_active()
    }

    /// Makes the next sample the first of a batch. The pipeline must be empty.
    pub fn realign(&mut self) {
        self.lane = 0;
    }

    /// Returns whether the result port accepts a word in this cycle.
    pub fn tick(&mut self, design: &Design, inputs: &PipelineInputs) -> bool {
        let has_free_bank = self.batch_sizes.len() < FEATURE_BANKS;
        let step = self.results.tick(design, self.batch_sizes.front().copied(), inputs.is_port_ready);
        if step.ends_batch {
            self.batch_sizes.pop_front();
        }
        self.tick_array(design, inputs.is_predicting);
        self.tick_hidden_layer(design, inputs, has_free_bank);
        step.sends_word
    }

    fn tick_hidden_layer(&mut self, design: &Design, inputs: &PipelineInputs, has_free_bank: bool) {
        let schedule = design.schedule();
        let free_lanes = schedule.batch_size - self.lane;
        let can_start = self.pending_samples >= free_lanes || inputs.is_predicting || inputs.is_draining;
        let next_batch_size = if can_start { self.pending_samples.min(free_lanes) } else { 0 };
        let batch_size = std::mem::replace(&mut self.next_batch_size, next_batch_size);

        let is_last_cycle = self.hidden_cycles_left == 1;
        self.hidden_cycles_left = self.hidden_cycles_left.saturating_sub(1);
        self.buffered_samples += usize::from(inputs.has_sample);
        self.buffered_samples -= if is_last_cycle { self.hidden_batch_size } else { 0 };
        self.featured_batches +=
            usize::from(self.features_stored.tick(is_last_cycle, schedule.hidden_latency));
        self.pending_samples +=
            usize::from(self.sample_stored.tick(inputs.has_sample, schedule.scale_latency));
        if batch_size > 0 && self.hidden_cycles_left == 0 && has_free_bank {
            self.hidden_cycles_left = design.spec().nodes * schedule.node_cycles;
            self.hidden_batch_size = batch_size;
            self.pending_samples -= batch_size;
            self.lane = (self.lane + batch_size) % schedule.batch_size;
            self.batch_sizes.push_back(batch_size);
        }
    }

    fn tick_array(&mut self, design: &Design, is_predicting: bool) {
        let schedule = design.schedule();
        let ends_batch = self.slot_cycles_left == 1 && self.computed_block == Some(schedule.block_count - 1);
        self.results.tick_array(design, ends_batch && is_predicting);
        if ends_batch && !is_predicting {
            self.batch_sizes.pop_front();
        }
        self.slot_cycles_left = self.slot_cycles_left.saturating_sub(1);
        if self.slot_cycles_left > 0 {
            return;
        }
        self.computed_block = self.preloaded_block;
        self.preloaded_block =
            self.preloaded_block.map(|block| block + 1).filter(|&block| block < schedule.block_count);
        if self.preloaded_block.is_none() && self.featured_batches > 0 {
            self.featured_batches -= 1;
            self.preloaded_block = Some(0);
        }
        if self.preloaded_block.is_some() || self.computed_block.is_some() {
            self.slot_cycles_left = if is_predicting { schedule.predict_slot } else { schedule.train_slot };
        }
    }
}
