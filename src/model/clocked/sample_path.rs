//! What a kept sample causes: a result, or a change of the sums. The pipelines decide when it shows.

use std::collections::VecDeque;

use super::arbiter::SequencerActivity;
use super::monitor::Monitor;
use super::online_pipeline::{Batch, KeptSample, OnlineInputs, OnlinePipeline};
use super::update_control::LearningActivity;
use crate::design::Design;
use crate::design::registers::{Event, Register};
use crate::microcode::Program;
use crate::model::anomaly::{compute_score, is_at_limit};
use crate::model::pipeline::{Pipeline, PipelineInputs};
use crate::model::result_stage::{MonitorState, ResultStage};
use crate::model::{FeatureMap, GramAccumulators, OnlineTiming, Samples, Weights};

/// A word of a result, and the events that it raises when the result port accepts it.
#[derive(Clone, Copy, Debug)]
pub(super) struct ResultWord {
    pub value: u32,
    pub events: u32,
}

#[derive(Clone, Debug)]
enum Timing {
    Offline(Pipeline),
    Online(Box<OnlinePipeline>),
}

pub(super) struct PathInputs<'a> {
    pub sample: Option<KeptSample>,
    pub weights: Option<&'a Weights>,
    pub is_predicting: bool,
    pub is_draining: bool,
    pub flush: bool,
    pub learns_flagged: bool,
    pub is_port_ready: bool,
    pub sequencer: SequencerActivity,
    /// The host's write to a register of the anomaly monitor.
    pub write: Option<(Register, u32)>,
}

#[derive(Clone, Debug)]
pub(super) struct SamplePath {
    timing: Timing,
    pub monitor: Monitor,
    /// The samples that the array has learned since the last [`Self::move_sums`]. Only a command can see the sums,
    /// so the latest wait to be added in a block.
    sums: GramAccumulators,
    unsummed: Samples,
    /// In an anomaly core, these are the scores.
    result_words: VecDeque<ResultWord>,
}

impl SamplePath {
    pub fn new(program: &Program) -> Self {
        let design = program.layout.get_design();
        Self {
            timing: match design.is_online() {
                true => Timing::Online(Box::new(OnlinePipeline::new(OnlineTiming::new(program)))),
                false => Timing::Offline(Pipeline::default()),
            },
            monitor: Monitor::new(design),
            sums: GramAccumulators::new(design),
            unsummed: Samples::default(),
            result_words: VecDeque::new(),
        }
    }

    pub fn is_full(&self, design: &Design) -> bool {
        match &self.timing {
            Timing::Offline(pipeline) => pipeline.is_full(design),
            Timing::Online(pipeline) => pipeline.is_full(design),
        }
    }

    pub fn is_active(&self) -> bool {
        match &self.timing {
            Timing::Offline(pipeline) => pipeline.is_active(),
            Timing::Online(pipeline) => pipeline.is_active(),
        }
    }

    pub fn is_quiescent(&self) -> bool {
        match &self.timing {
            Timing::Offline(pipeline) => !pipeline.is_active(),
            Timing::Online(pipeline) => pipeline.is_quiescent(),
        }
    }

    pub fn is_array_claimed(&self) -> bool {
        matches!(&self.timing, Timing::Online(pipeline) if pipeline.arbiter.is_claimed)
    }

    /// Adds the learned samples to `sums`: offline when the path has drained, and online in COMMIT.
    pub fn move_sums(&mut self, design: &Design, map: &FeatureMap, sums: &mut GramAccumulators) {
        if let Timing::Offline(pipeline) = &mut self.timing {
            pipeline.realign();
        }
        self.add_block(design, map);
        if self.sums.samples > 0 {
            let learned = std::mem::replace(&mut self.sums, GramAccumulators::new(design));
            sums.add_words(design, learned.words());
            sums.samples += learned.samples;
        }
    }

    /// Returns the sums over the samples that have not been moved yet, those that wait for a batch included.
    pub fn get_pending_sums(&self, design: &Design, map: &FeatureMap) -> GramAccumulators {
        let mut path = self.clone();
        if let Timing::Online(pipeline) = &self.timing {
            path.learn_samples(design, map, pipeline.get_waiting_samples().clone());
        }
        path.add_block(design, map);
        path.sums
    }

    /// Returns the word that the result port accepts.
    pub fn tick(
        &mut self,
        design: &Design,
        map: &FeatureMap,
        inputs: PathInputs,
        events: &mut u32,
    ) -> (Option<ResultWord>, LearningActivity) {
        let PathInputs { sample, is_predicting, is_draining, flush, is_port_ready, sequencer, .. } = inputs;
        let state = self.get_result_stage().monitor;
        let is_flagged = (state == MonitorState::Decide).then(|| self.monitor.is_flagged());
        *events |= u32::from(is_flagged == Some(true)) << Event::Anomaly as u32;
        let mut learning = LearningActivity::default();
        let (sends_word, batch) = match &mut self.timing {
            Timing::Offline(pipeline) => {
                let has_sample = sample.is_some();
                let batch = sample.map(|KeptSample { words, .. }| match is_predicting {
                    true => Batch::Prediction(words.inputs),
                    false => Batch::Training { samples: words, ends_flush: false },
                });
                (
                    pipeline.tick(
                        design,
                        &PipelineInputs { has_sample, is_predicting, is_draining, is_port_ready },
                    ),
                    batch,
                )
            }
            Timing::Online(pipeline) => {
                let allows_learning = is_flagged.map(|is_flagged| !is_flagged || inputs.learns_flagged);
                let step = pipeline.tick(
                    design,
                    OnlineInputs { sample, allows_learning, is_draining, flush, is_port_ready, sequencer },
                );
                learning.learns_sample = step.learns_sample;
                (step.sends_word, step.finished_batch)
            }
        };
        match batch {
            Some(Batch::Prediction(words)) => self.predict_sample(design, map, inputs.weights, &words),
            Some(Batch::Training { samples, ends_flush }) => {
                (learning.flushed, learning.trained_count) =
                    (ends_flush, (samples.inputs.len() / design.spec().inputs) as u32);
                self.learn_samples(design, map, samples);
            }
            None => {}
        }
        let word = match design.is_anomaly_detector() {
            true => sends_word.then_some(self.tick_monitor(state, inputs.write)),
            false => sends_word.then(|| self.result_words.pop_front()).flatten(),
        };
        (word, learning)
    }

    fn get_result_stage(&mut self) -> &mut ResultStage {
        match &mut self.timing {
            Timing::Offline(pipeline) => &mut pipeline.results,
            Timing::Online(pipeline) => &mut pipeline.results,
        }
    }

    /// Returns the word that the monitor offers in `state`.
    fn tick_monitor(&mut self, state: MonitorState, write: Option<(Register, u32)>) -> ResultWord {
        let word = match state {
            MonitorState::Flag => {
                ResultWord { value: self.monitor.alarm.into(), events: Event::Result.mask() }
            }
            _ => ResultWord { value: self.monitor.score, events: 0 },
        };
        let next_state = self.get_result_stage().monitor;
        self.get_result_stage().monitor = self.monitor.tick(state, next_state, write);
        if next_state == MonitorState::Compare {
            self.monitor.score = self.result_words.pop_front().expect("a stored score was computed").value;
        }
        word
    }

    fn predict_sample(
        &mut self,
        design: &Design,
        map: &FeatureMap,
        weights: Option<&Weights>,
        inputs: &[i16],
    ) {
        let features = map.compute_features(inputs);
        let prediction = match weights {
            Some(weights) => weights.predict(design, &features),
            None => Weights::create_zero(design).predict(design, &features),
        }
        .remove(0);
        if design.is_anomaly_detector() {
            let is_clipped = inputs.iter().any(|&input| is_at_limit(input, design.spec().input_bits));
            let value = compute_score(&prediction.outputs, is_clipped) as u32;
            return self.result_words.push_back(ResultWord { value, events: 0 });
        }
        for (index, value) in prediction.iter_words(design).enumerate() {
            let is_last = index + 1 == design.count_result_words();
            let events = u32::from(prediction.saturated.contains(&index)) << Event::Saturated as u32
                | u32::from(is_last) << Event::Result as u32;
            self.result_words.push_back(ResultWord { value: value as u32, events });
        }
    }

    fn learn_samples(&mut self, design: &Design, map: &FeatureMap, samples: Samples) {
        let max_word_count = GramAccumulators::get_max_block_samples(design) * design.spec().inputs;
        if self.unsummed.inputs.len() + samples.inputs.len() > max_word_count {
            self.add_block(design, map);
        }
        self.unsummed.append(samples);
    }

    fn add_block(&mut self, design: &Design, map: &FeatureMap) {
        let Samples { inputs, targets } = std::mem::take(&mut self.unsummed);
        if !inputs.is_empty() {
            self.sums.add_samples(design, &map.compute_features(&inputs), &targets);
        }
    }
}
