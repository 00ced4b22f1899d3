//! Training on the fixed-point model, and its checks.

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::anomaly::{AnomalyReport, ReferenceDetector, calibrate_threshold, needs_calibration};
use super::job::check_capacity;
use super::predict::check_no_saturation;
use super::progress::Progress;
use super::reference::MAX_THREAD_COUNT;
use super::{
    CgnhResult, Clipping, OnlineResults, ReferenceNetwork, Scores, TrainingJob, TrainingReport,
    compute_solver_error,
};
use crate::Result;
use crate::data::{Batch, Schema, Score, Split};
use crate::design::registers::Outcome;
use crate::design::{Design, DesignOptions, MAX_MATRIX_BITS, MAX_STATE_BITS, Spec};
use crate::formats::Model;
use crate::model::{BatchCore, SolveResult};
use crate::reference::solvers::{Cgnh, Problem, Solver, Stop};
use crate::support::error::TrainingError;

/// Bits that each new attempt at a failed solve adds to the solver's words.
const WIDENING_BITS: u32 = 4;
/// CGNH's maximum tolerance, so that early stopping does not affect its score.
const CGNH_TOLERANCE: f64 = 1e-3;

/// The result of training, which may have failed: see [`TrainingResult::check_success`].
#[derive(Clone, Debug)]
#[must_use = "training may have failed: call `check`"]
#[non_exhaustive]
pub struct TrainingResult {
    /// The core, with its sums and, if the solve converged, its weights.
    pub core: BatchCore,
    /// The last solve.
    pub solve_result: SolveResult,
    /// The scores, cycle counts and times.
    pub report: TrainingReport,
    /// The fixed-point score with its confusion matrix, if the solve converged. An anomaly core has none.
    pub score: Option<Score>,
    /// The result of each sample of an online job.
    pub online_results: Option<OnlineResults>,
    schema: Schema,
}

/// A solved core, and the clipped training cells of each input and then each target.
struct FitResult {
    core: BatchCore,
    solve_result: SolveResult,
    clipped_counts: Vec<usize>,
}

/// Each thread that ingests holds sums of its own, so a large design gets only a few threads.
fn create_limited_pool(design: &Design) -> Result<Option<ThreadPool>> {
    let is_needed = design.spec().nodes > 512 && rayon::current_num_threads() > MAX_THREAD_COUNT;
    let pool = is_needed.then(|| ThreadPoolBuilder::new().num_threads(MAX_THREAD_COUNT).build()).transpose();
    pool.map_err(|source| TrainingError::ThreadPool { source }.into())
}

fn solve_with_progress(core: &mut BatchCore, progress: &mut dyn FnMut(Progress)) -> SolveResult {
    core.solve_with_observer(|machine| {
        progress(Progress { stage: "solve", completed_count: machine.iterations.into(), total_count: None })
    })
}

impl TrainingJob {
    /// Trains and tests the fixed-point core, and cross-checks it against float64 and CGNH.
    pub fn train(&self, progress: &mut dyn FnMut(Progress)) -> Result<TrainingResult> {
        if self.design.is_online() {
            return self.train_online(true, progress);
        }
        let reference = ReferenceNetwork::new(&self.design, self.data.schema());
        let mut sums = reference.create_sums();
        let linear = ReferenceNetwork::new_linear(self.data.schema());
        let mut linear_sums = linear.as_ref().map(ReferenceNetwork::create_sums);
        let fit = self.fit_with_callback(progress, |batch| {
            sums.add_batch(batch);
            linear_sums.iter_mut().for_each(|sums| sums.add_batch(batch));
        })?;
        // The baseline is only reported, so inputs that admit no solution do not fail the job.
        let linear_weights = linear_sums.and_then(|sums| sums.into_problem().ok()?.closed_form().ok());

        let problem = sums.into_problem()?;
        if self.design.is_anomaly_detector() {
            return self.evaluate_detector(fit, &reference, &problem, progress);
        }
        let exact = problem.closed_form()?;
        let stop = Stop { tolerance: CGNH_TOLERANCE.min(self.design.spec().tolerance), ..Stop::default() };
        let cgnh = Cgnh::default().solve(&problem, &stop, &mut |iteration, _| {
            progress(Progress { stage: "cross-check", completed_count: iteration as u64, total_count: None });
        })?;

        let weights = [exact.as_ref(), cgnh.weights.as_ref()];
        let mut scores = weights.map(|_| Score::new(self.data.schema()));
        let mut linear_scores = [Score::new(self.data.schema())];
        let mut result = self.evaluate_fit(fit, progress, |batch| {
            reference.add_scores(batch, &weights, &mut scores);
            if let (Some(linear), Some(weights)) = (&linear, &linear_weights) {
                linear.add_scores(batch, &[weights.as_ref()], &mut linear_scores);
            }
        })?;
        let report = &mut result.report;
        report.score.linear = linear_weights.map(|_| linear_scores[0].compute_value());
        [report.score.float64, report.score.cgnh] = scores.map(|score| Some(score.compute_value()));
        report.cgnh = Some(CgnhResult { iterations: cgnh.iterations, converged: cgnh.converged });
        Ok(result)
    }

    /// Tests an anomaly core beside the float64 detector for the sums in `problem`.
    fn evaluate_detector(
        &self,
        fit: FitResult,
        network: &ReferenceNetwork,
        problem: &Problem,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<TrainingResult> {
        // Only the AUC is cross-checked, and features that are all zero are the core's to report.
        let mut detector =
            ReferenceDetector::new(network, self.data.schema(), problem, self.design.spec().ridge)
                .ok()
                .filter(|_| self.data.has_targets());
        let mut result = self.evaluate_fit(fit, progress, |batch| {
            detector.iter_mut().for_each(|detector| detector.add_batch(batch))
        })?;
        result.report.score.float64 = detector.and_then(|detector| detector.detection.compute_auc());
        Ok(result)
    }

    /// As [`TrainingJob::train`] without the float64 network, for a search over many designs.
    pub fn train_fixed_point(&self, progress: &mut dyn FnMut(Progress)) -> Result<TrainingResult> {
        if self.design.is_online() {
            return self.train_online(false, progress);
        }
        let fit = self.fit_with_callback(progress, |_| {})?;
        self.evaluate_fit(fit, progress, |_| {})
    }

    /// Only ingests the training rows and solves, with wider words if necessary.
    pub fn fit_core(&self, progress: &mut dyn FnMut(Progress)) -> Result<(BatchCore, SolveResult)> {
        self.fit_with_callback(progress, |_| {}).map(|fit| (fit.core, fit.solve_result))
    }

    /// Fits the design of `result` on every row of the training file. `None` if no row was held out.
    /// The result has no test rows, so its scores are over no rows.
    pub fn refit_on_all_rows(
        &self,
        result: &TrainingResult,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Option<TrainingResult>> {
        self.create_refit_job(result.design())?.map(|job| job.train_fixed_point(progress)).transpose()
    }

    /// Returns `design` with the threshold that [`TrainingJob::refit_on_all_rows`] gives it, if it has one.
    pub fn calibrate_on_all_rows(&self, design: Design) -> Result<Design> {
        let job = if self.calibrates_threshold() { self.create_refit_job(&design)? } else { None };
        Ok(job.map_or(design, |job| job.design))
    }

    fn calibrates_threshold(&self) -> bool {
        needs_calibration(&self.design, &self.options)
    }

    fn create_refit_job(&self, design: &Design) -> Result<Option<Self>> {
        let Some(mut job) = self.merge_split(design)? else { return Ok(None) };
        check_capacity(&job.design, job.data.get_row_count(Split::Train))?;
        // The scales have changed, and the scores with them.
        if self.calibrates_threshold() {
            job.design = calibrate_threshold(&job.data, design)?;
        }
        Ok(Some(job))
    }

    /// `on_batch` also receives each batch, so that a large file is read only once.
    fn fit_with_callback(
        &self,
        progress: &mut dyn FnMut(Progress),
        mut on_batch: impl FnMut(&Batch) + Send,
    ) -> Result<FitResult> {
        let mut core = self.create_core();
        let mut clipped_counts = vec![0; self.scaling.inputs.len() + self.scaling.targets.len()];
        let total = Some(self.data.get_row_count(Split::Train) as u64);
        let pool = create_limited_pool(&self.design)?;
        self.data.scan_batches(Split::Train, |batch| {
            let mut ingest = || {
                let inspect_batch = || {
                    self.scaling.count_clipped(&self.design, batch, &mut clipped_counts);
                    on_batch(batch);
                };
                rayon::join(|| core.ingest_samples(&self.scaling.encode_samples(batch)), inspect_batch).0
            };
            match &pool {
                Some(pool) => pool.install(ingest)?,
                None => ingest()?,
            }
            progress(Progress { stage: "ingest", completed_count: core.sums.samples, total_count: total });
            Ok(())
        })?;
        let (core, solved) = self.solve_with_widening(core, progress);
        Ok(FitResult { core, solve_result: solved, clipped_counts })
    }

    /// Solves a core's sums. If that fails, tries the wider words that the options leave unset.
    pub fn solve_with_widening(
        &self,
        mut core: BatchCore,
        progress: &mut dyn FnMut(Progress),
    ) -> (BatchCore, SolveResult) {
        loop {
            let solved = solve_with_progress(&mut core, progress);
            let Some(wider) = self.widen_design(core.design(), solved.outcome) else { return (core, solved) };
            core = self.transfer_sums(core, &wider);
        }
    }

    /// Solves the sums of `result` with another preconditioner rank and the same widths, and tests the weights.
    pub(crate) fn solve_with_rank(
        &self,
        result: &TrainingResult,
        rank: usize,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<TrainingResult> {
        let design =
            Design::new(&DesignOptions { preconditioner_rank: Some(rank), ..result.design().to_options() })?;
        let mut core = self.transfer_sums(result.core.clone(), &design);
        let solved = solve_with_progress(&mut core, progress);
        let mut new_result = self.evaluate_fit(
            FitResult { core, solve_result: solved, clipped_counts: Vec::new() },
            progress,
            |_| {},
        )?;
        new_result.report.widened = result.report.widened;
        new_result.report.clipping = result.report.clipping.clone();
        Ok(new_result)
    }

    /// Returns a core of `design` with the sums and settings of `core`. Neither depends on the solver's options.
    fn transfer_sums(&self, BatchCore { sums, settings, .. }: BatchCore, design: &Design) -> BatchCore {
        let mut core = BatchCore::with_scaling(design, &self.scaling);
        (core.sums, core.settings) = (sums, settings);
        core
    }

    /// The design to try next, if wider words may change the outcome and the options leave them unset.
    pub(super) fn widen_design(&self, design: &Design, outcome: Outcome) -> Option<Design> {
        let (options, spec) = (&self.options, design.spec());
        let widen = |matrix_bits: u32| {
            let matrix_bits = options.matrix_bits.unwrap_or(matrix_bits.min(MAX_MATRIX_BITS));
            // A wider weight would not fit in two operands.
            let max_state_bits = (2 * matrix_bits.max(spec.matrix_bits) - 1).min(MAX_STATE_BITS);
            let state_bits =
                options.state_bits.unwrap_or((spec.state_bits + WIDENING_BITS).min(max_state_bits));
            let (matrix_bits, state_bits) = (Some(matrix_bits), Some(state_bits));
            let wider = Design::new(&DesignOptions { matrix_bits, state_bits, ..design.to_options() });
            wider.ok().filter(|wider| wider != design)
        };
        let widen_both = || widen(spec.matrix_bits + WIDENING_BITS);
        match outcome {
            // Wider weights alone cost no multiplier passes. They add only fraction bits, so they fix only a PRECISION outcome.
            Outcome::Precision => widen(spec.matrix_bits).or_else(widen_both),
            Outcome::Overflow => widen_both(),
            Outcome::IterationLimit if options.iteration_limit.is_none() => widen_both(),
            _ => None,
        }
    }

    /// Returns the result of a solve, without any score.
    pub(super) fn create_result(&self, core: BatchCore, solve_result: SolveResult) -> Result<TrainingResult> {
        let (report, schema) =
            (TrainingReport::new(self, core.design(), &solve_result)?, self.data.schema().clone());
        Ok(TrainingResult { core, solve_result, report, score: None, online_results: None, schema })
    }

    fn evaluate_fit(
        &self,
        FitResult { core, solve_result: solved, clipped_counts }: FitResult,
        progress: &mut dyn FnMut(Progress),
        mut on_batch: impl FnMut(&Batch),
    ) -> Result<TrainingResult> {
        let mut result = self.create_result(core, solved)?;
        let (mut done, total) = (0, Some(self.data.get_row_count(Split::Test) as u64));
        let mut visit = |batch: &Batch| {
            on_batch(batch);
            done += batch.row_count as u64;
            progress(Progress { stage: "test", completed_count: done, total_count: total });
            Ok(())
        };
        if solved.outcome != Outcome::Converged {
            result.report.clipping = Clipping::new(&result.schema, &clipped_counts, &[]);
            return self.data.scan_batches(Split::Test, visit).map(|()| result);
        }
        let evaluation =
            result.create_predictor()?.evaluate_test_rows(&self.data, |batch, _| visit(batch))?;
        result.report.solver_error = Some(compute_solver_error(&result.core)?);
        result.report.score = Scores::from_evaluation(&result.schema, &evaluation);
        result.report.clipping = Clipping::new(&result.schema, &clipped_counts, &evaluation.clipped_counts);
        result.report.saturated = evaluation.saturated_row_count;
        match evaluation.detection {
            Some(detection) => {
                let calibration_count = self.calibrates_threshold().then_some(result.report.samples.train);
                result.report.anomaly =
                    Some(AnomalyReport::new(result.design(), &detection, calibration_count));
            }
            None => result.score = Some(evaluation.score),
        }
        Ok(result)
    }
}

impl TrainingResult {
    /// The design that was trained: the job's, or that with wider words.
    pub fn design(&self) -> &Design {
        self.core.design()
    }

    /// The design, weights and schema, to save or to predict with. Fails if the solve did not converge.
    pub fn create_model(&self) -> Result<Model> {
        let weights = self.core.weights.clone().ok_or_else(|| self.make_solve_error())?;
        Model::new(self.get_calibrated_design()?, self.schema.clone(), weights)
    }

    /// Fails, naming the remedy, unless the solve converged to the true solution and no output saturated.
    pub fn check_success(&self) -> Result<()> {
        let solver_error = self.report.solver_error.ok_or_else(|| self.make_solve_error())?;
        let Spec { tolerance, matrix_bits, .. } = *self.design().spec();
        if solver_error > 2.0 * tolerance {
            return Err(TrainingError::InaccurateSolution { solver_error, tolerance, matrix_bits }.into());
        }
        check_no_saturation(self.report.saturated)
    }

    fn make_solve_error(&self) -> TrainingError {
        let Spec { matrix_bits, state_bits, .. } = *self.design().spec();
        match self.solve_result.outcome {
            Outcome::IterationLimit => {
                TrainingError::IterationLimit { iterations: self.solve_result.iterations, matrix_bits }
            }
            Outcome::Overflow => TrainingError::SolverOverflow { matrix_bits },
            Outcome::Precision => TrainingError::InsufficientPrecision { state_bits, matrix_bits },
            _ => TrainingError::NoTrainingRows,
        }
    }
}
