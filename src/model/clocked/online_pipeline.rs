//! The sample path of an online core: `hdl/frontend/online_scheduler.v`, and the slots of
//! `hdl/array/batch_controller.v`. It carries the samples, because a result depends on when the array computes it.

use std::collections::VecDeque;

use super::arbiter::{Arbiter, SequencerActivity};
use crate::design::Design;
use crate::design::schedule::{FEATURE_BANKS, INPUT_BANKS};
use crate::model::result_stage::ResultStage;
use crate::model::strobe_delay::StrobeDelay;
use crate::model::{OnlineTiming, Samples};

/// A scaled sample that the receiver has kept.
#[derive(Clone, Debug)]
pub(super) struct KeptSample {
    pub words: Samples,
    pub needs_result: bool,
    pub may_learn: bool,
}

#[derive(Clone, Debug)]
pub(super) enum Batch {
    /// The inputs of one sample.
    Prediction(Vec<i16>),
    Training {
        samples: Samples,
        ends_flush: bool,
    },
}

pub(super) struct OnlineInputs {
    pub sample: Option<KeptSample>,
    /// In the cycle in which the anomaly flag is valid, whether the sample may be learned.
    pub allows_learning: Option<bool>,
    pub is_draining: bool,
    pub flush: bool,
    pub is_port_ready: bool,
    pub sequencer: SequencerActivity,
}

pub(super) struct OnlineStep {
    pub sends_word: bool,
    pub learns_sample: bool,
    /// The batch whose last slot ends.
    pub finished_batch: Option<Batch>,
}

#[derive(Clone, Copy, Debug)]
struct Block {
    index: usize,
    is_training: bool,
}

#[derive(Clone, Debug, Default)]
struct Scheduler {
    unresolved: VecDeque<KeptSample>,
    buffered_count: usize,
    sample_stored: StrobeDelay,
    /// The unresolved samples that the input buffer has stored, and the lane of the first.
    stored_count: usize,
    lane: usize,
    resolved_count: usize,
    learned: Samples,
    is_awaiting: bool,
    is_flushing: bool,
    wants_prediction: bool,
    wants_training: bool,
    hidden_cycles_left: usize,
    released_count: usize,
}

impl Scheduler {
    /// Returns the batch that starts, and whether a sample is resolved to be learned.
    fn tick(&mut self, design: &Design, inputs: OnlineInputs, has_free_bank: bool) -> (Option<Batch>, bool) {
        let schedule = design.schedule();
        let is_bank_resolved = self.resolved_count > 0 && self.lane == 0;
        let next = self
            .unresolved
            .front()
            .filter(|_| self.stored_count > 0 && !self.is_awaiting && !is_bank_resolved);
        let needs_result = next.map(|sample| sample.needs_result);
        let can_start = self.hidden_cycles_left <= 1 && has_free_bank;
        let starts_prediction = can_start && self.wants_prediction;
        let starts_training = can_start && self.wants_training && !starts_prediction;
        let allows_learning = match design.is_anomaly_detector() {
            true => inputs.allows_learning,
            false => (starts_prediction || needs_result == Some(false)).then_some(true),
        };
        self.wants_prediction = needs_result == Some(true);
        self.wants_training =
            is_bank_resolved || self.is_flushing || inputs.is_draining && self.resolved_count > 0;
        self.is_awaiting = design.is_anomaly_detector()
            && (starts_prediction || self.is_awaiting && allows_learning.is_none());

        self.buffered_count -= if self.hidden_cycles_left == 1 { self.released_count } else { 0 };
        self.hidden_cycles_left = self.hidden_cycles_left.saturating_sub(1);
        let batch = if starts_prediction {
            self.released_count = 0;
            Some(Batch::Prediction(self.unresolved[0].words.inputs.clone()))
        } else if starts_training {
            self.released_count = std::mem::take(&mut self.resolved_count);
            let ends_flush = std::mem::take(&mut self.is_flushing);
            Some(Batch::Training { samples: std::mem::take(&mut self.learned), ends_flush })
        } else {
            None
        };
        if batch.is_some() {
            self.hidden_cycles_left = design.spec().nodes * schedule.node_cycles;
        }
        self.is_flushing |= inputs.flush;
        let learns_sample =
            allows_learning.is_some_and(|allows_learning| self.resolve_sample(design, allows_learning));

        self.stored_count +=
            usize::from(self.sample_stored.tick(inputs.sample.is_some(), schedule.scale_latency));
        self.buffered_count += usize::from(inputs.sample.is_some());
        self.unresolved.extend(inputs.sample);
        (batch, learns_sample)
    }

    /// Returns whether the sample is learned.
    fn resolve_sample(&mut self, design: &Design, allows_learning: bool) -> bool {
        let sample = self.unresolved.pop_front().expect("only a stored sample is resolved");
        self.stored_count -= 1;
        self.resolved_count += 1;
        self.lane = (self.lane + 1) % design.schedule().batch_size;
        let is_learned = allows_learning && sample.may_learn;
        if is_learned {
            self.learned.append(sample.words);
        }
        is_learned
    }
}

#[derive(Clone, Debug)]
pub(super) struct OnlinePipeline {
    scheduler: Scheduler,
    /// Whether each feature bank in use holds a training batch, and how many of those have been through the array.
    banks: VecDeque<bool>,
    trained_bank_count: usize,
    features_stored: StrobeDelay,
    /// The batches that the array has not finished. It has begun the first `begun_count`, and can begin `featured_count`.
    batches: VecDeque<Batch>,
    begun_count: usize,
    featured_count: usize,
    slot_cycles_left: usize,
    preloaded: Option<Block>,
    computed: Option<Block>,
    pub arbiter: Arbiter,
    pub results: ResultStage,
}

impl OnlinePipeline {
    pub fn new(timing: OnlineTiming) -> Self {
        Self {
            scheduler: Scheduler::default(),
            banks: VecDeque::new(),
            trained_bank_count: 0,
            features_stored: StrobeDelay::default(),
            batches: VecDeque::new(),
            begun_count: 0,
            featured_count: 0,
            slot_cycles_left: 0,
            preloaded: None,
            computed: None,
            arbiter: Arbiter::new(timing),
            results: ResultStage::default(),
        }
    }

    pub fn is_full(&self, design: &Design) -> bool {
        self.scheduler.buffered_count == INPUT_BANKS * design.schedule().batch_size
    }

    pub fn is_active(&self) -> bool {
        self.scheduler.buffered_count > 0 || !self.banks.is_empty() || self.results.is_active()
    }

    /// Returns whether nothing moves until another sample or a flush arrives.
    pub fn is_quiescent(&self) -> bool {
        let Scheduler { unresolved, resolved_count, lane, is_flushing, .. } = &self.scheduler;
        let is_waiting = unresolved.is_empty() && !is_flushing && (*resolved_count == 0 || *lane > 0);
        is_waiting && self.banks.is_empty() && !self.results.is_active()
    }

    /// Returns the samples that the next training batch will learn.
    pub fn get_waiting_samples(&self) -> &Samples {
        &self.scheduler.learned
    }

    pub fn tick(&mut self, design: &Design, inputs: OnlineInputs) -> OnlineStep {
        let (has_free_bank, oldest) = (self.banks.len() < FEATURE_BANKS, self.banks.front().copied());
        let step = self.results.tick(design, (oldest == Some(false)).then_some(1), inputs.is_port_ready);
        let releases_training = oldest == Some(true) && self.trained_bank_count > 0;
        if step.ends_batch || releases_training {
            self.banks.pop_front();
            self.trained_bank_count -= usize::from(releases_training);
        }

        let finished_batch = self.tick_array(design, inputs.sequencer);
        self.results.tick_array(design, matches!(finished_batch, Some(Batch::Prediction(_))));
        self.trained_bank_count += usize::from(matches!(finished_batch, Some(Batch::Training { .. })));

        let is_last_cycle = self.scheduler.hidden_cycles_left == 1;
        self.featured_count +=
            usize::from(self.features_stored.tick(is_last_cycle, design.schedule().hidden_latency));
        let (batch, learns_sample) = self.scheduler.tick(design, inputs, has_free_bank);
        if let Some(batch) = batch {
            self.banks.push_back(matches!(batch, Batch::Training { .. }));
            self.batches.push_back(batch);
        }
        OnlineStep { sends_word: step.sends_word, learns_sample, finished_batch }
    }

    fn tick_array(&mut self, design: &Design, sequencer: SequencerActivity) -> Option<Batch> {
        let (schedule, arbiter) = (design.schedule(), &mut self.arbiter);
        let is_boundary = self.slot_cycles_left <= 1;
        let is_granted = self
            .preloaded
            .is_none_or(|block| if block.is_training { arbiter.may_train } else { arbiter.may_predict });
        let may_start_batch = arbiter.may_start_batch();
        arbiter.tick(
            sequencer,
            self.computed.is_some() || is_boundary && self.preloaded.is_some(),
            self.computed.is_some(),
        );
        self.slot_cycles_left = self.slot_cycles_left.saturating_sub(1);
        if !is_boundary {
            return None;
        }

        let is_last = |block: &Block| block.index + 1 == schedule.block_count;
        let finished_batch = self.computed.take().filter(is_last).and_then(|_| self.batches.pop_front());
        self.begun_count -= usize::from(finished_batch.is_some());
        if is_granted {
            self.computed = self.preloaded;
            self.preloaded = self
                .preloaded
                .filter(|block| !is_last(block))
                .map(|block| Block { index: block.index + 1, ..block });
            if self.preloaded.is_none() && self.featured_count > 0 && may_start_batch {
                let is_training = matches!(self.batches[self.begun_count], Batch::Training { .. });
                self.preloaded = Some(Block { index: 0, is_training });
                self.begun_count += 1;
                self.featured_count -= 1;
            }
            self.slot_cycles_left = match (self.computed, self.preloaded) {
                (Some(Block { is_training: true, .. }), _) => schedule.train_slot,
                (Some(_), Some(_)) => schedule.predict_slot,
                (Some(_), None) => schedule.final_predict_slot,
                (None, Some(_)) => design.spec().pes.max(2),
                (None, None) => 0,
            };
        }
        finished_batch
    }
}
