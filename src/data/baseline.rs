//! The predictions that a model must beat.

use super::{Batch, Dataset, Split, Targets, Task};
use crate::Result;

impl Dataset {
    /// Whether the baseline repeats the previous row's target. It does not where that would only repeat a group's label.
    pub(super) fn repeats_previous_target(&self) -> bool {
        let is_ordered = self.is_online || self.schema.window().is_enabled();
        is_ordered && !self.source.has_disjoint_windows && self.schema.task() != Task::Anomaly
    }

    /// What the baseline predicts, as a noun phrase.
    pub fn describe_baseline(&self) -> &'static str {
        match self.schema.task() {
            _ if self.repeats_previous_target() => "the previous target",
            Task::Classify | Task::Anomaly => "the majority class",
            Task::Regress => "the training mean",
        }
    }

    /// The training rows' majority class, or the mean of each target.
    pub(super) fn list_baseline_values(&self) -> Vec<f64> {
        let classes = (0..self.class_counts.len()).rev();
        let majority = classes.max_by_key(|&class| self.class_counts[class]).unwrap_or_default();
        match self.schema.task() {
            Task::Classify | Task::Anomaly => vec![majority as f64],
            Task::Regress if self.target_means.is_empty() => vec![0.0; self.schema.count_outputs()],
            Task::Regress => self.target_means.clone(),
        }
    }

    /// The constant baseline's predictions for `row_count` rows.
    fn predict_baseline(&self, row_count: usize) -> Targets {
        let (mut predicted, values) =
            (self.create_empty_batch(Split::Test).targets, self.list_baseline_values());
        (0..row_count).for_each(|_| predicted.push(&values));
        predicted
    }

    /// Visits the batches of `split`, or of every row, each with its skipped lines as [`Dataset::scan_all`] passes them
    /// and with the predictions of the baseline.
    pub fn scan_with_baseline(
        &self,
        split: Option<Split>,
        mut visit: impl FnMut(&Batch, &[usize], &Targets) -> Result<()>,
    ) -> Result<()> {
        match split {
            Some(split) if !self.is_series() => self.scan_lines(split, |batch, skipped| {
                visit(batch, skipped, &self.predict_baseline(batch.row_count))
            }),
            _ => self.scan_windows(split, visit),
        }
    }
}
