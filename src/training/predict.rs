//! Prediction in the data's units.

use super::anomaly::{Detection, decode_scores};
use super::{Clipping, OnlineResults};
use crate::Result;
use crate::data::{Batch, Dataset, Schema, Score, Split, Targets};
use crate::formats::{AtomicOutputFile, Model, format_predictions};
use crate::model::{BatchCore, Prediction, Scaling};
use crate::support::error::TrainingError;

/// A core that holds a model's weights, with the scaling of its inputs and outputs.
#[derive(Clone, Debug)]
pub struct Predictor {
    core: BatchCore,
    scaling: Scaling,
    /// They replace the core, and cover every row.
    online_results: Option<OnlineResults>,
}

/// A model's results on the test rows.
#[derive(Clone, Debug)]
pub struct EvaluationResult {
    /// The score, over the rows that have targets.
    pub score: Score,
    /// The score of the baseline on the same rows. Over no rows without training rows.
    pub baseline: Score,
    /// See [`Dataset::describe_baseline`].
    pub baseline_description: &'static str,
    /// An anomaly core's results. Its two scores above are over no rows.
    pub detection: Option<Detection>,
    /// The count of rows with a saturated output.
    pub saturated_row_count: usize,
    /// The clipped cells of each input.
    pub clipped_counts: Vec<usize>,
}

impl EvaluationResult {
    /// This result, or an error if an output saturated.
    pub fn check_saturation(self) -> Result<Self> {
        check_no_saturation(self.saturated_row_count).map(|()| self)
    }

    /// The clipped cells, with the names of their columns.
    pub(crate) fn get_clipping(&self, schema: &Schema) -> Clipping {
        Clipping::new(schema, &[], &self.clipped_counts)
    }
}

impl Predictor {
    /// A core loaded with the model.
    pub fn new(model: &Model) -> Self {
        let scaling = Scaling::new(model.design(), model.schema());
        let mut core = BatchCore::with_scaling(model.design(), &scaling);
        core.weights = Some(model.weights().clone());
        Self { core, scaling, online_results: None }
    }

    /// This predictor, replaying the results of an online job if there are any.
    pub(super) fn with_results(self, online_results: Option<OnlineResults>) -> Self {
        Self { online_results, ..self }
    }

    /// Predicts for the test rows, and passes each batch with its predictions to `visit`. An anomaly core's are
    /// those of [`decode_scores`].
    pub fn evaluate_test_rows(
        &self,
        data: &Dataset,
        mut visit: impl FnMut(&Batch, &Targets) -> Result<()>,
    ) -> Result<EvaluationResult> {
        self.evaluate_lines(data, |batch, predicted, _| visit(batch, predicted))
    }

    /// Writes one line for each test row, and an empty one for a row that is empty or was dropped.
    /// A saturated output is an error, and leaves an earlier file as it was.
    pub fn write_predictions(
        &self,
        data: &Dataset,
        destination: &AtomicOutputFile,
    ) -> Result<EvaluationResult> {
        destination.write_with(|write_text| {
            let write_lines = |_: &Batch, predicted: &Targets, skipped: &[usize]| {
                write_text(&format_predictions(data.schema(), predicted, skipped))
            };
            self.evaluate_lines(data, write_lines)?.check_saturation()
        })
    }

    fn evaluate_lines(
        &self,
        data: &Dataset,
        visit: impl FnMut(&Batch, &Targets, &[usize]) -> Result<()>,
    ) -> Result<EvaluationResult> {
        let Some(results) = &self.online_results else {
            let predict = |batch: &Batch| self.core.predict(&self.scaling.encode_samples(batch).inputs);
            return self.evaluate_predictions(data, Some(Split::Test), predict, visit);
        };
        results.read_predictions(self.core.design(), |read| {
            self.evaluate_predictions(data, None, |batch| read(batch.row_count), visit)
        })
    }

    fn evaluate_predictions(
        &self,
        data: &Dataset,
        split: Option<Split>,
        mut predict: impl FnMut(&Batch) -> Result<Vec<Prediction>>,
        mut visit: impl FnMut(&Batch, &Targets, &[usize]) -> Result<()>,
    ) -> Result<EvaluationResult> {
        let (score, clipped_counts) = (Score::new(data.schema()), vec![0; data.schema().count_inputs()]);
        let detection = self.core.design().is_anomaly_detector().then(Detection::default);
        let mut evaluation = EvaluationResult {
            baseline: score.clone(),
            baseline_description: data.describe_baseline(),
            score,
            detection,
            saturated_row_count: 0,
            clipped_counts,
        };
        data.scan_with_baseline(split, |batch, skipped, baseline| {
            let predictions = predict(batch)?;
            evaluation.saturated_row_count +=
                predictions.iter().filter(|row| !row.saturated.is_empty()).count();
            self.scaling.count_clipped(self.core.design(), batch, &mut evaluation.clipped_counts);
            if let Some(detection) = &mut evaluation.detection {
                let predicted = decode_scores(&predictions);
                detection.add(&predicted, &batch.targets);
                return visit(batch, &predicted, skipped);
            }
            let predicted = self.scaling.decode_predictions(&predictions);
            evaluation.score.add(&predicted, &batch.targets);
            if data.get_row_count(Split::Train) > 0 {
                evaluation.baseline.add(baseline, &batch.targets);
            }
            visit(batch, &predicted, skipped)
        })?;
        Ok(evaluation)
    }
}

pub(super) fn check_no_saturation(row_count: usize) -> Result<()> {
    if row_count == 0 {
        return Ok(());
    }
    Err(TrainingError::OutputSaturated { row_count }.into())
}
