//! The scales of a schema's inputs and targets.

use super::column::Column;
use super::scale::{ColumnScales, get_half_extent};
use super::{AffineScale, Scale, ScalingRule, Schema, Stats, Task, WORD_RANGE};

impl Schema {
    /// The rule of the stored scales. `None` for a version 1 schema, and before a job has selected one.
    pub(crate) fn get_scaling_rule(&self) -> Option<ScalingRule> {
        self.0.scaling.as_ref().map(|scaling| scaling.rule)
    }

    /// The scale of each input. Without stored scales, its mean and standard deviation.
    pub fn list_input_scales(&self) -> Vec<Scale> {
        match &self.0.scaling {
            Some(scaling) => scaling.inputs.clone(),
            None => self.input_stats().iter().copied().map(Stats::to_scale).collect(),
        }
    }

    /// The scale of each regression target. Without stored scales, the training range fills the word.
    pub(crate) fn list_target_scales(&self) -> Vec<Scale> {
        let fill_word =
            |stats: &Stats| Scale { offset: stats.mean, unit: get_half_extent(stats) * (2.0 / WORD_RANGE) };
        match &self.0.scaling {
            Some(scaling) => scaling.targets.clone(),
            None => self.target_stats().iter().map(fill_word).collect(),
        }
    }

    /// The `--range` of each input of a sample, where one was given. A band and a target lag have none.
    pub(crate) fn list_input_ranges(&self) -> Vec<Option<[f64; 2]>> {
        let ranges = if self.window().has_spectrum() {
            vec![None; self.count_window_inputs()]
        } else {
            self.list_row_ranges()
        };
        self.expand_inputs(&ranges, &vec![None; self.count_outputs()])
    }

    /// The `--range` of each input of a row, where one was given.
    pub(crate) fn list_row_ranges(&self) -> Vec<Option<[f64; 2]>> {
        self.iter_input_columns().map(|column| column.range).collect()
    }

    /// For a spectrum, the map from each input of a row to its 16-bit word. Otherwise empty.
    pub(crate) fn list_row_word_scales(&self) -> Vec<AffineScale> {
        self.0.row_scales.iter().map(|scale| AffineScale::from_scale(scale, Scale::WORD.unit)).collect()
    }

    /// The scales ahead of a spectrum. `are_words` tells which inputs hold only 16-bit integers, which pass unchanged.
    pub(super) fn compute_row_scales(&self, are_words: &[bool]) -> Vec<Scale> {
        let [min_word, max_word] = [i16::MIN, i16::MAX].map(f64::from);
        let inputs = itertools::izip!(self.get_row_stats(), self.iter_input_columns(), are_words);
        let scales = inputs.map(|(stats, column, &is_word)| {
            let is_range_in_word = column.range.is_none_or(|[min, max]| min_word <= min && max <= max_word);
            if is_word && is_range_in_word { Scale::WORD } else { Scale::for_target(stats, column) }
        });
        scales.collect()
    }

    /// This schema with the scales that `rule` derives from its statistics.
    pub(crate) fn with_scaling(&self, rule: ScalingRule) -> Self {
        let band_column = Column::new(String::new(), 0);
        let columns: Vec<_> = match self.window().has_spectrum() {
            true => vec![&band_column; self.count_window_inputs()],
            false => self.iter_input_columns().collect(),
        };
        let inputs = self.input_stats().iter().zip(columns);
        let inputs: Vec<_> =
            inputs.map(|(stats, column)| Scale::for_input(stats, column, rule, self.task())).collect();
        let targets = (0..self.target_stats().len()).map(|index| self.compute_target_scale(index, rule));
        let mut schema = self.clone();
        schema.0.scaling = Some(self.expand_scales(rule, &inputs, targets.collect()));
        schema
    }

    fn compute_target_scale(&self, index: usize, rule: ScalingRule) -> Scale {
        let (stats, column) = (&self.target_stats()[index], &self.0.target_columns[index]);
        match self.window().target_lags {
            0 => Scale::for_target(stats, column),
            _ => Scale::for_lagged_target(stats, column, rule),
        }
    }

    /// All scales, from the first of `inputs`, which are those of a row or of the bands, and those of the targets.
    pub(super) fn expand_scales(
        &self,
        rule: ScalingRule,
        inputs: &[Scale],
        targets: Vec<Scale>,
    ) -> ColumnScales {
        let count =
            if self.window().has_spectrum() { self.count_window_inputs() } else { self.count_row_inputs() };
        let lags = match self.task() {
            Task::Regress => targets.iter().copied().map(Scale::to_lag_input).collect(),
            _ => vec![Scale::CLASS_LAG; self.count_outputs()],
        };
        ColumnScales { rule, inputs: self.expand_inputs(&inputs[..count], &lags), targets }
    }

    /// Gives a numeric column of a stored schema a new range, and keeps the scale of every other column.
    /// `index` counts the input columns and then the targets.
    pub(super) fn override_range(&mut self, index: usize, range: [f64; 2]) {
        let fields = &mut self.0;
        fields.input_columns.iter_mut().chain(&mut fields.target_columns).skip(index).take(1).for_each(
            |column| {
                column.range = Some(range);
            },
        );
        // The band words depend on the scale of their column.
        if self.window().has_spectrum() || !self.has_statistics() {
            return self.clear_statistics();
        }
        let rule = self.get_scaling_rule().unwrap_or(ScalingRule::Deviation);
        let (mut inputs, mut targets) = (self.list_input_scales(), self.list_target_scales());
        let columns = &self.0.input_columns;
        if let Some(target) = index.checked_sub(columns.len()) {
            targets[target] = self.compute_target_scale(target, rule);
        } else {
            let input: usize = columns[..index].iter().map(Column::count_inputs).sum();
            inputs[input] = Scale::for_input(&self.input_stats()[input], &columns[index], rule, self.task());
        }
        self.0.scaling = Some(self.expand_scales(rule, &inputs, targets));
    }
}
