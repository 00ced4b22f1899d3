//! How a schema's rows relate to its samples.

use super::column::Column;
use super::{Schema, Stats, Task};
use crate::design::Window;

impl Schema {
    /// How rows become samples.
    pub fn window(&self) -> Window {
        self.0.window
    }

    /// The number of inputs of a sample, after one-hot coding.
    pub fn count_inputs(&self) -> usize {
        self.window().count_inputs(self.count_row_inputs(), self.count_outputs())
    }

    /// The number of inputs of a row, after one-hot coding. Without a window, a row is a sample.
    pub fn count_row_inputs(&self) -> usize {
        self.0.input_columns.iter().map(Column::count_inputs).sum()
    }

    /// The number of a sample's inputs that precede its target lags.
    pub(crate) fn count_window_inputs(&self) -> usize {
        self.window().count_inputs(self.count_row_inputs(), 0)
    }

    /// One name for each input of a row; a one-hot coded one reads `column=value`.
    pub fn list_row_input_names(&self) -> Vec<String> {
        let names = |column: &Column| match column.categories.as_slice() {
            [] => vec![column.name.clone()],
            categories => categories.iter().map(|value| format!("{}={value}", column.name)).collect(),
        };
        self.0.input_columns.iter().flat_map(names).collect()
    }

    /// One name for each input of a sample: that of a row's input, `name[t-1]` for an earlier row's, or `name[band 0]`.
    pub fn list_input_names(&self) -> Vec<String> {
        let (window, row_names) = (self.window(), self.list_row_input_names());
        let add_lag =
            |(lag, name): (usize, &String)| if lag == 0 { name.clone() } else { format!("{name}[t-{lag}]") };
        let mut names: Vec<_> = if window.has_spectrum() {
            let bands = itertools::iproduct!(&row_names, 0..window.band_count);
            bands.map(|(name, band)| format!("{name}[band {band}]")).collect()
        } else {
            itertools::iproduct!(0..window.length, &row_names).map(add_lag).collect()
        };
        let mut target_names = self.list_target_names();
        if self.task() == Task::Classify {
            target_names =
                self.classes().iter().map(|class| format!("{}={class}", target_names[0])).collect();
        }
        names.extend(itertools::iproduct!(1..=window.target_lags, &target_names).map(add_lag));
        names
    }

    /// The training statistics of each input of a row.
    pub fn get_row_stats(&self) -> &[Stats] {
        if self.window().has_spectrum() {
            return &self.0.row_stats;
        }
        self.input_stats().get(..self.count_row_inputs()).unwrap_or_default()
    }

    /// One item for each input of a sample, from those of a row's inputs, or of the bands, and those of one target lag.
    pub(super) fn expand_inputs<T: Copy>(&self, row_items: &[T], lag_items: &[T]) -> Vec<T> {
        let window = self.window();
        let row_count = if window.has_spectrum() { 1 } else { window.length };
        [row_items.repeat(row_count), lag_items.repeat(window.target_lags)].concat()
    }

    /// The statistics of a sample's inputs, from those of a row's inputs or of the bands.
    pub(super) fn expand_stats(&self, row_stats: &[Stats], class_counts: &[usize]) -> Vec<Stats> {
        let row_count = class_counts.iter().sum::<usize>().max(1);
        let class_stats = class_counts.iter().map(|&count| {
            let mean = count as f64 / row_count as f64;
            Stats { mean, deviation: (mean * (1.0 - mean)).sqrt(), min: 0.0, max: 1.0 }
        });
        match self.task() {
            Task::Regress => self.expand_inputs(row_stats, self.target_stats()),
            _ => self.expand_inputs(row_stats, &class_stats.collect::<Vec<_>>()),
        }
    }

    /// False before the training rows are read, and after a change that invalidates their statistics.
    pub(super) fn has_statistics(&self) -> bool {
        !self.0.input_stats.is_empty()
    }

    pub(super) fn clear_statistics(&mut self) {
        let fields = &mut self.0;
        (fields.input_stats, fields.target_stats, fields.scaling) = Default::default();
        (fields.row_stats, fields.row_scales) = Default::default();
    }

    /// This schema with `window`. It keeps its statistics and scales only if its inputs stay the same.
    pub(super) fn with_window(&self, window: Window) -> Self {
        let mut schema = self.clone();
        if self.window()
            != (Window { stride: self.window().stride, horizon: self.window().horizon, ..window })
        {
            schema.clear_statistics();
        }
        schema.0.window = window;
        schema
    }

    /// Whether there is a window or a group.
    pub(super) fn is_series(&self) -> bool {
        self.window().is_enabled() || self.0.group.is_some()
    }

    /// Whether `--group` is a target.
    pub(super) fn is_grouped_by_label(&self) -> bool {
        let is_target =
            |group: &Column| self.0.target_columns.iter().any(|target| target.position == group.position);
        self.0.group.as_ref().is_some_and(is_target)
    }

    /// The number of a row's inputs and targets, where an absent target or label is NaN. The row of a time series
    /// file has two more values: 1 if it starts a group, and its line number.
    pub(super) fn count_row_values(&self) -> usize {
        self.count_row_inputs() + self.0.target_columns.len().max(1)
    }

    /// A function from a row to whether it starts a group.
    pub(super) fn create_group_reader(&self) -> impl Fn(&[f64]) -> bool + use<> {
        let index = self.count_row_values();
        move |row| row.get(index) == Some(&1.0)
    }

    /// A function from the row of a time series file to its line number.
    pub(super) fn create_line_reader(&self) -> impl Fn(&[f64]) -> u64 + use<> {
        let index = self.count_row_values() + 1;
        move |row| row[index] as u64
    }
}
