//! The statistics of the training rows, from which the scales follow.

use super::stats::RunningStats;
use super::{Dataset, Schema, Stats, Task};

pub(super) struct TrainingStats {
    /// Each row input and then each regression target, with the range of the values that are not outliers.
    columns: Vec<(RunningStats, [f64; 2])>,
    /// The index of a row's class, unless the task is regression.
    class_index: Option<usize>,
    class_counts: Vec<usize>,
}

impl TrainingStats {
    pub fn new(schema: &Schema) -> Self {
        let is_regression = schema.task() == Task::Regress;
        let targets = schema.0.target_columns.iter().filter(|_| is_regression);
        let ranges = schema.iter_input_columns().chain(targets).map(|column| column.inlier_range);
        Self {
            columns: ranges
                .map(|range| (RunningStats::default(), range.unwrap_or([f64::MIN, f64::MAX])))
                .collect(),
            class_index: (!is_regression).then(|| schema.count_row_inputs()),
            class_counts: vec![0; schema.classes().len().max(1)],
        }
    }

    #[inline]
    pub fn add_row(&mut self, row: &[f64]) {
        let class = self.class_index.map_or(0.0, |index| row[index]);
        self.class_counts[class as usize] += usize::from(!class.is_nan());
        // A missing cell is NaN, which is in no range.
        for ((column, [min, max]), &value) in self.columns.iter_mut().zip(row) {
            if (*min..=*max).contains(&value) {
                column.add(value);
            }
        }
    }
}

impl Dataset {
    /// Takes the statistics of the targets from `stats`, and returns those of the row inputs.
    pub(super) fn apply_target_stats(&mut self, stats: &TrainingStats) -> Vec<Stats> {
        let mut input_stats: Vec<_> = stats.columns.iter().map(|(column, _)| column.to_stats()).collect();
        let target_stats = input_stats.split_off(self.schema.count_row_inputs());
        self.class_counts.clone_from(&stats.class_counts);
        self.target_means = target_stats.iter().map(|stats| stats.mean).collect();
        if !self.has_stored_schema {
            self.schema.0.target_stats = target_stats;
        }
        input_stats
    }

    /// Derives the scales, if there are any, from new statistics.
    pub(super) fn update_scales(&mut self) {
        let Some(previous) = self.schema.0.scaling.clone() else { return };
        self.schema = self.schema.with_scaling(previous.rule);
        let has_lags = self.schema.window().target_lags > 0;
        if let Some(scaling) = self.schema.0.scaling.as_mut().filter(|_| self.has_fixed_input_scales) {
            scaling.inputs = previous.inputs;
            // A lag input's word derives from the target's word.
            if has_lags {
                scaling.targets = previous.targets;
            }
        }
    }
}
