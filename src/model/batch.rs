//! The batch form of the model: whole jobs on vectorized kernels, with the core's bits and cycle counts.

use std::sync::Arc;

use rayon::prelude::*;

use super::anomaly::{compute_score, is_at_limit};
use super::arithmetic::saturate_word;
use super::kernels::VECTOR_WORDS;
use super::solver::{self, SolveResult};
use super::{FeatureMap, GramAccumulators, Prediction, RawScale, Samples, Scaling, Weights};
use crate::Result;
use crate::design::registers::Outcome;
use crate::design::{Design, MAX_SCORE, SolveSettings};
use crate::microcode::{Machine, Program};
use crate::support::error::TrainingError;

/// Below this, merging a thread's sums costs more than the thread saves.
const MIN_THREAD_SAMPLE_COUNT: usize = 512;

/// A core, one command at a time.
///
/// ```
/// use relm_hw::design::{Design, DesignOptions, registers::Outcome};
/// use relm_hw::model::{BatchCore, Samples};
///
/// let options = DesignOptions { inputs: Some(1), outputs: Some(2), hidden: Some(16), ..Default::default() };
/// let mut core = BatchCore::new(&Design::new(&options)?);
/// core.ingest_samples(&Samples { inputs: vec![-90, -40, 50, 80], targets: vec![0, 0, 1, 1] })?;
/// assert_eq!(core.solve().outcome, Outcome::Converged);
/// assert_eq!(core.predict(&[60])?[0].get_class(), 1);
/// # Ok::<(), relm_hw::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct BatchCore {
    design: Design,
    feature_map: FeatureMap,
    /// The ridge, tolerance and iteration limit.
    pub settings: SolveSettings,
    /// With raw inputs, the table that scales them.
    pub raw_scales: Vec<RawScale>,
    /// The sums.
    pub sums: GramAccumulators,
    /// The weights in use.
    pub weights: Option<Weights>,
    /// The score word above which an anomaly core flags a sample.
    pub threshold: i32,
}

/// Converts a stream word to the scaled input with index `input`.
pub(super) fn scale_input(design: &Design, table: &[RawScale], input: usize, word: i16) -> i16 {
    let bits = design.spec().input_bits;
    if design.saturates_full_scale_words() && word.unsigned_abs() >= i16::MAX as u16 {
        saturate_word(i32::from(word) << 1, bits) as i16
    } else if design.spec().raw_inputs {
        table[input].scale_input(word, bits)
    } else {
        saturate_word(i32::from(word), bits) as i16
    }
}

impl BatchCore {
    /// A core after reset.
    pub fn new(design: &Design) -> Self {
        Self {
            design: design.clone(),
            feature_map: FeatureMap::new(design),
            settings: SolveSettings::new(design),
            raw_scales: vec![RawScale::UNITY; design.spec().inputs],
            sums: GramAccumulators::new(design),
            weights: None,
            threshold: design.spec().anomaly.and_then(|anomaly| anomaly.threshold).unwrap_or(MAX_SCORE - 1),
        }
    }

    /// A core after reset, with the table of `scaling` if it takes raw inputs.
    pub fn with_scaling(design: &Design, scaling: &Scaling) -> Self {
        let mut core = Self::new(design);
        if design.spec().raw_inputs {
            core.raw_scales.clone_from(&scaling.table);
        }
        core
    }

    /// The core's design.
    pub fn design(&self) -> &Design {
        &self.design
    }

    /// The features for the input words of some samples, laid out as [`FeatureMap::compute_features`] returns them.
    pub fn compute_features(&self, words: &[i16]) -> Vec<i16> {
        self.feature_map.compute_features(&self.scale_inputs(words))
    }

    fn scale_inputs(&self, words: &[i16]) -> Vec<i16> {
        if !self.design.spec().raw_inputs {
            let bits = self.design.spec().input_bits;
            let max_word = i16::MAX >> (i16::BITS - bits);
            return words.iter().map(|&word| word.clamp(!max_word, max_word)).collect();
        }
        let mut inputs = Vec::with_capacity(words.len());
        for sample in words.chunks_exact(self.design.spec().inputs) {
            inputs.extend(
                sample
                    .iter()
                    .enumerate()
                    .map(|(input, &word)| scale_input(&self.design, &self.raw_scales, input, word)),
            );
        }
        inputs
    }

    /// Adds training samples to the sums. On an error the sums stay as they were.
    pub fn ingest_samples(&mut self, samples: &Samples) -> Result<()> {
        let design = &self.design;
        let (inputs, target_words) = (design.spec().inputs, design.schedule().target_word_count);
        let sample_count = self.count_samples(&samples.inputs)?;
        if samples.targets.len() != sample_count * target_words {
            return Err(TrainingError::TargetCountMismatch {
                sample_count,
                words_per_sample: target_words,
                word_count: samples.targets.len(),
            }
            .into());
        }
        if design.is_classifier()
            && let Some(index) =
                samples.targets.iter().position(|&class| class as usize >= design.spec().outputs)
        {
            return Err(TrainingError::ClassOutOfRange {
                sample_number: index + 1,
                class: samples.targets[index],
                class_count: design.spec().outputs,
            }
            .into());
        }
        if self.sums.samples + sample_count as u64 > u64::from(design.get_max_samples()) {
            return Err(TrainingError::SumsFull { capacity: design.get_max_samples() }.into());
        }
        // Each chunk of blocks needs its own sums, so there is at most one chunk for each thread.
        let (thread_rows, max_block_rows) = (
            sample_count.div_ceil(rayon::current_num_threads()).max(MIN_THREAD_SAMPLE_COUNT),
            GramAccumulators::get_max_block_samples(design),
        );
        let thread_blocks = thread_rows.div_ceil(max_block_rows);
        let block_rows =
            thread_rows.div_ceil(thread_blocks).next_multiple_of(VECTOR_WORDS).min(max_block_rows);
        let blocks = samples.inputs.par_chunks(block_rows * inputs).enumerate();
        let add = |mut sums: GramAccumulators, (block, words): (usize, &[i16])| {
            let targets =
                &samples.targets[block * block_rows * target_words..][..words.len() / inputs * target_words];
            sums.add_samples(design, &self.compute_features(words), targets);
            sums
        };
        let partial_sums: Vec<GramAccumulators> =
            blocks.fold_chunks(thread_blocks, || GramAccumulators::new(design), add).collect();
        partial_sums.iter().for_each(|sums| self.sums.merge(sums));
        Ok(())
    }

    /// Solves for the weights. Only a solve that converges changes them.
    pub fn solve(&mut self) -> SolveResult {
        self.solve_with_observer(|_| {})
    }

    /// As [`BatchCore::solve`], and calls `observe` with the machine's state at the start of each iteration.
    pub(crate) fn solve_with_observer(&mut self, observe: impl FnMut(&Machine)) -> SolveResult {
        let program = Arc::new(Program::new(&self.design));
        let (result, weights) = solver::solve(&program, &self.sums, self.settings, observe);
        if result.outcome == Outcome::Converged {
            self.weights = Some(weights);
        }
        result
    }

    /// The predictions for the input words of some samples.
    pub fn predict(&self, words: &[i16]) -> Result<Vec<Prediction>> {
        self.count_samples(words)?;
        let weights = self.weights.as_ref().ok_or(TrainingError::NoWeights)?;
        let blocks = words.par_chunks(256 * self.design.spec().inputs);
        Ok(blocks.flat_map_iter(|block| self.predict_block(weights, block)).collect())
    }

    fn predict_block(&self, weights: &Weights, words: &[i16]) -> Vec<Prediction> {
        let (spec, inputs) = (self.design.spec(), self.scale_inputs(words));
        let mut predictions = weights.predict(&self.design, &self.feature_map.compute_features(&inputs));
        if self.design.is_anomaly_detector() {
            for (prediction, sample) in predictions.iter_mut().zip(inputs.chunks_exact(spec.inputs)) {
                let is_clipped = sample.iter().any(|&input| is_at_limit(input, spec.input_bits));
                let score = compute_score(&prediction.outputs, is_clipped);
                *prediction = Prediction::from_score(score, score > self.threshold);
            }
        }
        predictions
    }

    fn count_samples(&self, words: &[i16]) -> Result<usize> {
        let inputs = self.design.spec().inputs;
        if !words.len().is_multiple_of(inputs) {
            return Err(TrainingError::PartialSample { word_count: words.len(), input_count: inputs }.into());
        }
        Ok(words.len() / inputs)
    }
}
