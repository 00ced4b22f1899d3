//! The batch form of online operation, for a stream so slow that each update ends before the next sample.

use std::sync::Arc;

use rayon::prelude::*;

use super::{BatchCore, GramAccumulators, OnlineTiming, Prediction, Samples, SolveResult, Weights, solver};
use crate::design::registers::{Outcome, Register};
use crate::design::{CALIBRATION_RANK, Design, MAX_SCORE, OnlineSpec};
use crate::microcode::Program;

/// The updates that are solved side by side, for each thread. Each holds a copy of the sums.
const UPDATES_PER_THREAD: usize = 4;

/// The updates of an online run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct UpdateCounts {
    /// Those that converged.
    pub converged: u64,
    /// Those that did not, and kept the earlier weights.
    pub failed: u64,
    /// The outcome of the latest that failed.
    pub failure: Option<Outcome>,
    /// The intervals that were merged with an earlier one.
    pub merged: u64,
    /// The cycles of the longest update. The batch model gives an upper bound.
    pub max_cycles: u64,
}

impl UpdateCounts {
    /// Counts one update.
    pub fn add_update(&mut self, outcome: Outcome, cycles: u64) {
        self.max_cycles = self.max_cycles.max(cycles);
        if outcome == Outcome::Converged {
            self.converged += 1;
        } else {
            (self.failed, self.failure) = (self.failed + 1, Some(outcome));
        }
    }
}

/// An anomaly core's warm-up and calibration.
#[derive(Clone, Debug)]
struct Calibration {
    warm_up_count: u32,
    sample_count: u32,
    /// The largest scores so far, in descending order.
    scores: Vec<i32>,
}

impl Calibration {
    /// Returns whether a score is flagged, or uses it to set `threshold`.
    fn judge_score(&mut self, score: i32, threshold: &mut i32) -> bool {
        if self.warm_up_count > 0 {
            self.warm_up_count -= 1;
        } else if self.sample_count > 0 {
            self.sample_count -= 1;
            self.scores.insert(self.scores.partition_point(|&other| other >= score), score);
            self.scores.truncate(CALIBRATION_RANK as usize);
            *threshold = self.scores[self.scores.len() - 1];
        } else {
            return score > *threshold || score == MAX_SCORE;
        }
        false
    }
}

/// A core that predicts each sample and then learns it, and updates its weights after each interval.
///
/// ```
/// use relm_hw::design::{Design, DesignOptions};
/// use relm_hw::model::{BatchCore, OnlineCore, Samples};
///
/// let (inputs, outputs, hidden, update_interval) = (Some(1), Some(2), Some(16), Some(2));
/// let design = Design::new(&DesignOptions { inputs, outputs, hidden, update_interval, ..Default::default() })?;
/// let mut core = OnlineCore::new(BatchCore::new(&design));
/// let predictions = core.process_samples(&Samples { inputs: vec![-90, 80, 60], targets: vec![0, 1, 1] });
/// assert_eq!((core.updates.converged, predictions[2].get_class()), (1, 1));
/// # Ok::<(), relm_hw::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct OnlineCore {
    /// The sums and weights of the latest update. Until one converges, the weights are zero.
    pub core: BatchCore,
    /// The updates so far.
    pub updates: UpdateCounts,
    spec: OnlineSpec,
    update_overhead: u64,
    program: Arc<Program>,
    pending: GramAccumulators,
    calibration: Calibration,
}

impl OnlineCore {
    /// Starts online operation on a core.
    ///
    /// # Panics
    /// If its design has no update interval.
    pub fn new(mut core: BatchCore) -> Self {
        core.weights = core.weights.take().or_else(|| Some(Weights::create_zero(core.design())));
        let design = core.design();
        let program = Arc::new(Program::new(design));
        let [warm_up_count, sample_count] =
            [Register::WarmUp, Register::Calibration].map(|register| register.get_reset_value(design));
        Self {
            updates: UpdateCounts::default(),
            spec: design.spec().online.expect("the design is online"),
            update_overhead: OnlineTiming::new(&program).update_overhead,
            program,
            pending: GramAccumulators::new(design),
            calibration: Calibration { warm_up_count, sample_count, scores: Vec::new() },
            core,
        }
    }

    fn design(&self) -> &Design {
        self.program.layout.get_design()
    }

    /// Returns the prediction for each of `samples`, which have valid targets.
    pub fn process_samples(&mut self, samples: &Samples) -> Vec<Prediction> {
        let (input_count, target_count) =
            (self.design().spec().inputs, self.design().schedule().target_word_count);
        let (mut inputs, mut targets, mut predictions) =
            (&samples.inputs[..], &samples.targets[..], Vec::new());
        // Supervised sums do not depend on the predictions, so several updates can be solved at once.
        let mut blocks = Vec::new();
        while !inputs.is_empty() {
            let free_count = self.spec.update_interval as usize - self.pending.samples as usize;
            let count = free_count
                .min(GramAccumulators::get_max_block_samples(self.design()))
                .min(inputs.len() / input_count);
            let block_inputs = inputs.split_off(..count * input_count).expect("count is within the inputs");
            let block_targets =
                targets.split_off(..count * target_count).expect("each sample has its targets");
            if self.design().is_anomaly_detector() {
                predictions.extend(self.monitor_block(block_inputs));
                continue;
            }
            let features = self.core.compute_features(block_inputs);
            self.pending.add_samples(self.program.layout.get_design(), &features, block_targets);
            blocks.push((features, self.commit_interval()));
            if inputs.is_empty() || blocks.len() == UPDATES_PER_THREAD * rayon::current_num_threads() {
                let solves: Vec<_> = blocks
                    .par_iter()
                    .map(|(_, sums)| sums.as_ref().map(|sums| self.solve_sums(sums)))
                    .collect();
                for ((features, _), solve) in blocks.drain(..).zip(solves) {
                    let weights = self.core.weights.as_ref().expect("the core starts with weights");
                    predictions.extend(weights.predict(self.design(), &features));
                    self.apply_solve(solve);
                }
            }
        }
        predictions
    }

    /// Returns the sums over every learned sample, as a checkpoint holds them.
    pub fn get_all_sums(&self) -> GramAccumulators {
        let mut sums = self.core.sums.clone();
        commit_sums(self.design(), &mut sums, &self.pending);
        sums
    }

    /// Scores the samples of one block, and learns those that are not flagged.
    fn monitor_block(&mut self, inputs: &[i16]) -> Vec<Prediction> {
        let (mut predictions, mut learned) =
            (self.core.predict(inputs).expect("the core starts with weights"), Vec::new());
        for (prediction, sample) in
            predictions.iter_mut().zip(inputs.chunks_exact(self.core.design().spec().inputs))
        {
            let score = prediction.outputs[0];
            let is_flagged = self.calibration.judge_score(score, &mut self.core.threshold);
            *prediction = Prediction::from_score(score, is_flagged);
            learned.extend(sample.iter().filter(|_| !is_flagged));
        }
        if !learned.is_empty() {
            self.pending.add_samples(self.core.design(), &self.core.compute_features(&learned), &[]);
        }
        let solve = self.commit_interval().map(|sums| self.solve_sums(&sums));
        self.apply_solve(solve);
        predictions
    }

    /// If an interval has ended, forgets, commits the pending sums, and returns the sums to solve.
    fn commit_interval(&mut self) -> Option<GramAccumulators> {
        if self.pending.samples < u64::from(self.spec.update_interval) {
            return None;
        }
        let design = self.program.layout.get_design();
        if self.spec.forget_shift > 0 {
            self.core.sums.forget(self.spec.forget_shift);
        }
        commit_sums(
            design,
            &mut self.core.sums,
            &std::mem::replace(&mut self.pending, GramAccumulators::new(design)),
        );
        Some(self.core.sums.clone())
    }

    fn solve_sums(&self, sums: &GramAccumulators) -> (SolveResult, Weights) {
        solver::solve(&self.program, sums, self.core.settings, |_| {})
    }

    fn apply_solve(&mut self, solve: Option<(SolveResult, Weights)>) {
        let Some((result, weights)) = solve else { return };
        self.updates.add_update(result.outcome, result.cycles.get_total() + self.update_overhead);
        if result.outcome == Outcome::Converged {
            self.core.weights = Some(weights);
        }
    }
}

/// Adds `pending` to `sums`, after halving them if they are half full.
pub(super) fn commit_sums(design: &Design, sums: &mut GramAccumulators, pending: &GramAccumulators) {
    while sums.samples > u64::from(design.get_max_samples() / 2) {
        sums.forget(1);
    }
    sums.merge(pending);
}
