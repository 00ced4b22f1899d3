//! How a file's columns become a model's inputs and outputs.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::column::Column;
use super::options::is_valid_range;
use super::scale::ColumnScales;
use super::{MAX_COLUMNS, MAX_INPUTS, MAX_OUTPUTS, Scale, SplitMethod, Stats, Task};
use crate::design::{DesignOptions, Window};
use crate::support::error::SchemaError;

/// The columns, classes and training statistics of a data set: all that is needed to read another file the same way.
///
/// It is checked when deserialised, and survives JSON and TOML bit for bit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "SchemaFields")]
pub struct Schema(pub(super) SchemaFields);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SchemaFields {
    pub task: Task,
    /// Whether the names came from the file.
    pub named: bool,
    /// The number of columns in the training file, dropped ones included.
    pub width: usize,
    pub classes: Vec<String>,
    /// The markers of `--missing-value`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missing_values: Vec<String>,
    /// The split method, if it was given or inferred to be chronological.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub split: Option<SplitMethod>,
    #[serde(default, skip_serializing_if = "is_default_window")]
    pub window: Window,
    /// The column of `--group`: a target, or a column that is no input.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group: Option<Column>,
    pub input_columns: Vec<Column>,
    pub target_columns: Vec<Column>,
    /// One entry for each input of a sample.
    pub input_stats: Vec<Stats>,
    pub target_stats: Vec<Stats>,
    /// For a spectrum, the statistics of each input of a row.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub row_stats: Vec<Stats>,
    /// For a spectrum, the scale of each input of a row to its 16-bit word.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub row_scales: Vec<Scale>,
    /// Absent in version 1, whose scales follow from the statistics.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scaling: Option<ColumnScales>,
}

fn is_default_window(window: &Window) -> bool {
    !window.is_enabled()
}

impl Schema {
    /// The number of classes, or of regression targets. The anomaly task has one output, the score.
    pub fn count_outputs(&self) -> usize {
        match self.task() {
            Task::Anomaly => 1,
            Task::Classify => self.0.classes.len(),
            Task::Regress => self.0.target_columns.len(),
        }
    }

    /// Classification, regression or anomaly detection.
    pub fn task(&self) -> Task {
        self.0.task
    }

    /// The names of the target columns: one, for classification.
    pub fn list_target_names(&self) -> Vec<String> {
        self.0.target_columns.iter().map(|column| column.name.clone()).collect()
    }

    /// The classes as the data spells them: numbers by value, then texts by code point. Empty for regression.
    pub fn classes(&self) -> &[String] {
        &self.0.classes
    }

    /// The training statistics of each input.
    pub fn input_stats(&self) -> &[Stats] {
        &self.0.input_stats
    }

    /// The training statistics of each regression target. Empty for classification.
    pub fn target_stats(&self) -> &[Stats] {
        &self.0.target_stats
    }

    /// The column of each input of a row. A one-hot coded column occurs once for each category.
    pub(super) fn iter_input_columns(&self) -> impl Iterator<Item = &Column> {
        self.0.input_columns.iter().flat_map(|column| std::iter::repeat_n(column, column.count_inputs()))
    }

    /// A function from a row of inputs and targets to its class index, which is 0 for regression and for a row
    /// without a target.
    pub(super) fn create_class_reader(&self) -> impl Fn(&[f64]) -> usize + use<> {
        let class_index = (self.task() != Task::Regress).then(|| self.count_row_inputs());
        move |row| class_index.map_or(0, |index| row[index] as usize)
    }

    /// This schema with further markers of missing cells.
    pub(super) fn with_missing_values(&self, markers: &[String]) -> Self {
        let missing_values = self.0.missing_values.iter().chain(markers).unique().cloned().collect();
        Self(SchemaFields { missing_values, ..self.0.clone() })
    }
}

impl TryFrom<SchemaFields> for Schema {
    type Error = SchemaError;

    fn try_from(fields: SchemaFields) -> Result<Self, SchemaError> {
        let schema = Self(fields);
        let fields = &schema.0;
        if Window::from_options(&fields.window.apply_to(DesignOptions::default())).is_err() {
            return Err(SchemaError::InvalidWindow);
        }
        let mut positions: Vec<_> =
            fields.input_columns.iter().chain(&fields.target_columns).map(|column| column.position).collect();
        positions.sort_unstable();
        let columns_fit = fields.width <= MAX_COLUMNS
            && positions.is_sorted_by(|a, b| a < b)
            && positions.last().is_some_and(|&last| last < fields.width)
            && fields.group.as_ref().is_none_or(|group| group.position < fields.width);
        let targets_fit = match fields.task {
            Task::Classify => fields.target_columns.len() == 1 && fields.target_stats.is_empty(),
            Task::Anomaly => {
                fields.target_columns.len() <= 1
                    && fields.target_stats.is_empty()
                    && fields.classes.len() == 2
            }
            Task::Regress => fields.classes.is_empty() && fields.target_stats.len() == schema.count_outputs(),
        };
        let row_entry_count = if fields.window.has_spectrum() { schema.count_row_inputs() } else { 0 };
        let scales_fit =
            fields.scaling.as_ref().is_none_or(|scaling @ ColumnScales { rule, inputs, targets }| {
                [inputs.len(), targets.len()] == [schema.count_inputs(), fields.target_stats.len()]
                    && inputs.iter().chain(targets).all(Scale::is_valid)
                    && *scaling == schema.expand_scales(*rule, inputs, targets.clone())
            }) && [fields.row_stats.len(), fields.row_scales.len()] == [row_entry_count; 2]
                && fields.row_scales.iter().all(Scale::is_valid);
        let mut ranges =
            fields.input_columns.iter().chain(&fields.target_columns).filter_map(|column| column.range);
        let mut all_stats = fields.input_stats.iter().chain(&fields.target_stats).chain(&fields.row_stats);
        let (input_count, entry_count) = (schema.count_inputs(), fields.input_stats.len());
        for (noun, count, limit) in
            [("inputs", input_count, MAX_INPUTS), ("outputs", schema.count_outputs(), MAX_OUTPUTS)]
        {
            if !(1..=limit).contains(&count) {
                return Err(SchemaError::CountOutOfRange { noun, count, limit });
            }
        }
        if !columns_fit {
            Err(SchemaError::InvalidPositions { width: fields.width })
        } else if entry_count != input_count {
            Err(SchemaError::StatsCountMismatch { entry_count, input_count })
        } else if !targets_fit {
            Err(SchemaError::TaskMismatch)
        } else if !all_stats.all(Stats::is_valid) {
            Err(SchemaError::InvalidStats)
        } else if !scales_fit {
            Err(SchemaError::InvalidScales)
        } else if let Some([min, max]) = ranges.find(|&range| !is_valid_range(range)) {
            Err(SchemaError::InvalidRange { min, max })
        } else {
            Ok(schema)
        }
    }
}
