//! An online job: every row is predicted and then learned, as the core does by itself.

mod report;
mod results;
mod run;

pub use report::OnlineReport;
pub use results::OnlineResults;

use super::anomaly::{AnomalyReport, Detection, decode_scores};
use super::online_reference::OnlineReference;
use super::{
    Clipping, CycleCounts, Predictor, Progress, Scores, TrainingJob, TrainingResult, compute_solver_error,
};
use crate::Result;
use crate::data::Targets;
use crate::design::registers::{Outcome, Register};
use crate::design::widths::SCORE_FRACTION;
use crate::design::{Design, DesignOptions, MAX_SCORE};
use run::{OnlineRun, has_no_delay};

/// The job runs again with wider words if more than one update in this many fails.
const MAX_FAILURE_INTERVAL: u64 = 50;

impl TrainingJob {
    /// Runs test-then-train over every row, and then solves once more for a model of all of them.
    pub(super) fn train_online(
        &self,
        cross_checks: bool,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<TrainingResult> {
        let mut design = self.design.clone();
        let (run, mut core, solve_result) = loop {
            let run @ OnlineRun { updates, .. } = self.run_online(&design, progress)?;
            let mut core = run.core.clone();
            core.weights = None;
            let solve_result = core.solve();
            let failure =
                updates.failure.filter(|_| updates.failed * MAX_FAILURE_INTERVAL > updates.converged);
            match self.widen_design(&design, failure.unwrap_or(solve_result.outcome)) {
                Some(wider) => design = wider,
                None => break (run, core, solve_result),
            }
        };
        let sample_count = self.data.count_all_samples();
        let online = OnlineReport::new(&design, &run, sample_count);
        if online.warm_up_samples.is_some_and(|count| count as usize > sample_count) {
            core.threshold = Register::Threshold.get_reset_value(&design) as i32;
        }
        let mut result = self.create_result(core, solve_result)?;
        result.online_results = Some(run.results);
        let report = &mut result.report;
        report.cycles = CycleCounts {
            ingest: sample_count as u64 * online.sample_period * design.spec().window.stride as u64,
            predict: 0,
            ..report.cycles
        };
        (report.samples.train, report.samples.test, report.split) = (sample_count, sample_count, None);
        (report.cycle_ratio, report.deployment.time.train_ms) = (f64::NAN, None);
        report.online = Some(online);
        if solve_result.outcome == Outcome::Converged {
            report.solver_error = Some(compute_solver_error(&result.core)?);
            self.score_stream(&mut result, cross_checks && has_no_delay(&design))?;
        }
        Ok(result)
    }

    fn score_stream(&self, result: &mut TrainingResult, cross_checks: bool) -> Result<()> {
        let schema = self.data.schema();
        let spec = result.design().spec();
        // The reference models neither anomaly cores nor class weights.
        let online = spec.online.filter(|_| cross_checks && spec.anomaly.is_none() && !spec.balances_classes);
        let mut reference = online.map(|online| {
            OnlineReference::new(result.design(), schema, online, online.update_interval as usize)
        });
        let evaluation = result.create_predictor()?.evaluate_test_rows(&self.data, |batch, _| {
            reference.iter_mut().for_each(|reference| reference.add_batch(batch));
            Ok(())
        })?;
        let anomaly = evaluation.detection.as_ref().map(|_| self.measure_rates(result)).transpose()?;
        let report = &mut result.report;
        report.score = Scores::from_evaluation(schema, &evaluation);
        report.score.float64 = reference.map(|reference| reference.score.compute_value());
        report.clipping = Clipping::new(schema, &[], &evaluation.clipped_counts);
        (report.saturated, report.anomaly) = (evaluation.saturated_row_count, anomaly);
        result.score = evaluation.detection.is_none().then_some(evaluation.score);
        Ok(())
    }

    /// Returns the threshold and the rates after the warm-up.
    fn measure_rates(&self, result: &TrainingResult) -> Result<AnomalyReport> {
        let mut warm_up_count =
            result.report.online.as_ref().and_then(|online| online.warm_up_samples).unwrap_or(0) as usize;
        let mut detection = Detection::default();
        let results = result.online_results.as_ref().expect("the job ran online");
        results.read_predictions(result.design(), |read| {
            self.data.scan_all(|batch, _| {
                let skipped_count = warm_up_count.min(batch.row_count);
                warm_up_count -= skipped_count;
                let labels = match &batch.targets {
                    Targets::Classes(labels) => Targets::Classes(labels[skipped_count..].to_vec()),
                    _ => Targets::Absent,
                };
                detection.add(&decode_scores(&read(batch.row_count)?[skipped_count..]), &labels);
                Ok(())
            })
        })?;
        Ok(AnomalyReport::new(&result.get_calibrated_design()?, &detection, None))
    }
}

impl TrainingResult {
    /// Returns what predicts the job's test rows: the model, or the results that an online job recorded.
    pub fn create_predictor(&self) -> Result<Predictor> {
        Ok(Predictor::new(&self.create_model()?).with_results(self.online_results.clone()))
    }

    /// Returns the design, with the threshold that an online anomaly core has calibrated, if it has.
    pub(super) fn get_calibrated_design(&self) -> Result<Design> {
        let report = &self.report;
        let warm_up_count = report.online.as_ref().and_then(|online| online.warm_up_samples);
        if warm_up_count.is_none_or(|count| count as usize > report.samples.train) {
            return Ok(self.design().clone());
        }
        let threshold = f64::from(self.core.threshold.min(MAX_SCORE - 1)) / f64::from(1 << SCORE_FRACTION);
        Design::new(&DesignOptions { threshold: Some(threshold), ..self.design().to_options() })
    }
}
