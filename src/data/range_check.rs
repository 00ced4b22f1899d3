//! Compares a file's values with the scales of a stored schema.

use super::scale::TARGET_HEADROOM;
use super::{Scale, Schema, Task};
use crate::Result;
use crate::support::error::DataError;
use crate::support::text::{format_count, format_names};

/// Fewer values than this are no evidence of other units.
const MIN_VALUE_COUNT: usize = 3;
/// A column whose every magnitude is this many times smaller than the training mean is in other units.
const MIN_SHRINK_FACTOR: f64 = 50.0;

struct ColumnCheck {
    name: String,
    /// The `--range`, or else the range of the training rows.
    expected_range: [f64; 2],
    training_mean: f64,
    word_limits: [f64; 2],
    observed_range: [f64; 2],
    value_count: usize,
    unexpected_count: usize,
    /// The values that are outside both `expected_range` and `word_limits`.
    clipped_count: usize,
}

impl ColumnCheck {
    fn is_in_other_units(&self) -> bool {
        let is_majority = |count: usize| count >= MIN_VALUE_COUNT && 2 * count > self.value_count;
        let [min, max] = self.observed_range;
        let has_shrunk = min < max && min.abs().max(max.abs()) * MIN_SHRINK_FACTOR < self.training_mean.abs();
        is_majority(self.clipped_count) || has_shrunk && is_majority(self.unexpected_count)
    }
}

/// Detects inputs that are in other units than the training data, and targets beyond their range.
pub(super) struct RangeCheck {
    /// Empty for a schema that has no statistics yet.
    inputs: Vec<ColumnCheck>,
    input_count: usize,
    target_ranges: Vec<[f64; 2]>,
}

impl RangeCheck {
    pub fn new(schema: &Schema) -> Self {
        let columns = itertools::izip!(
            schema.list_row_input_names(),
            schema.get_row_stats(),
            if schema.window().has_spectrum() {
                schema.0.row_scales.clone()
            } else {
                schema.list_input_scales()
            },
            schema.list_row_ranges()
        );
        let checks = columns.map(|(name, stats, scale, range)| ColumnCheck {
            name,
            expected_range: range.unwrap_or([stats.min, stats.max]),
            training_mean: stats.mean,
            // A gain of 0 never clips.
            word_limits: if scale.unit == 0.0 { [f64::MIN, f64::MAX] } else { scale.get_limits() },
            observed_range: [f64::MAX, f64::MIN],
            value_count: 0,
            unexpected_count: 0,
            clipped_count: 0,
        });
        let target_count = if schema.task() == Task::Regress { schema.count_outputs() } else { 0 };
        let target_ranges = vec![[f64::MAX, f64::MIN]; target_count];
        Self { inputs: checks.collect(), input_count: schema.count_row_inputs(), target_ranges }
    }

    pub fn add(&mut self, row: &[f64]) {
        for (column, &value) in self.inputs.iter_mut().zip(row) {
            let is_outside = |[min, max]: [f64; 2]| value < min || value > max;
            column.value_count += usize::from(!value.is_nan());
            if is_outside(column.expected_range) {
                column.unexpected_count += 1;
                column.clipped_count += usize::from(is_outside(column.word_limits));
            }
            if is_outside(column.observed_range) {
                let [min, max] = column.observed_range;
                column.observed_range = [min.min(value), max.max(value)];
            }
        }
        for ([min, max], &value) in self.target_ranges.iter_mut().zip(&row[self.input_count..]) {
            (*min, *max) = (min.min(value), max.max(value));
        }
    }

    /// A note on the inputs outside the training range, where the activations flatten before any word clips.
    pub fn describe_extrapolation(&self) -> Option<String> {
        let columns = self.inputs.iter().filter(|column| column.unexpected_count > 0);
        let cell_count: usize = columns.clone().map(|column| column.unexpected_count).sum();
        let (cells, names) =
            (format_count(cell_count, "cell"), format_names(columns.map(|column| &column.name)));
        (cell_count > 0)
            .then(|| format!("{cells} outside the training range, where the model extrapolates: {names}"))
    }

    pub fn check_inputs(&self, origin: &str) -> Result<()> {
        let Some(column) = self.inputs.iter().find(|column| column.is_in_other_units()) else {
            return Ok(());
        };
        Err(DataError::UnitMismatch {
            origin: origin.to_owned(),
            column: column.name.clone(),
            observed: column.observed_range,
            expected: column.expected_range,
        }
        .into())
    }

    /// Checks each target against its `--range`, or else against its word if `schema` is stored.
    pub fn check_targets(&self, schema: &Schema, is_stored: bool, origin: &str) -> Result<()> {
        // A version 1 scale has no headroom, so even the held-out rows of its own file can clip. They are counted.
        let headroom = if schema.get_scaling_rule().is_none() { TARGET_HEADROOM } else { 1.0 };
        let targets =
            itertools::izip!(&schema.0.target_columns, schema.list_target_scales(), &self.target_ranges);
        for (column, scale, &[min, max]) in targets {
            let word_limits = Scale { unit: scale.unit * headroom, ..scale }.get_limits();
            let Some(limits) = column.range.or(is_stored.then_some(word_limits)) else { continue };
            if min < limits[0] || max > limits[1] {
                let (origin, column) = (origin.to_owned(), column.name.clone());
                return Err(
                    DataError::TargetOutOfRange { origin, column, observed: [min, max], limits }.into()
                );
            }
        }
        Ok(())
    }
}
