//! The recent rows of a time series, and the rules that assign a window to a split.

use super::rows::RowSources;
use super::{Schema, Split, Task};
use crate::Result;
use crate::design::Window;

/// One line of a file.
pub(super) enum Line<'a> {
    Row(Cursor<'a>),
    /// An empty or dropped row.
    Skipped {
        is_in_test_file: bool,
    },
}

/// A row's split, and the counts of consecutive rows of each kind that end with it.
#[derive(Clone, Copy, Default)]
struct RowState {
    split: Option<Split>,
    train_run_length: usize,
    test_run_length: usize,
    /// Rows of either split. The rows that an outer split holds out are in neither.
    assigned_run_length: usize,
    /// Rows that are not labeled as anomalies.
    normal_run_length: usize,
}

/// A ring buffer of the rows since the window last restarted.
struct History {
    window: Window,
    input_count: usize,
    row_width: usize,
    is_anomaly_task: bool,
    has_disjoint_windows: bool,
    values: Vec<f64>,
    /// The targets of each row, or of the latest row before it that has any.
    known_targets: Vec<f64>,
    /// Its length is a power of two.
    states: Vec<RowState>,
    row_count: usize,
}

type Visit<'a> = &'a mut dyn FnMut(Line) -> Result<()>;

impl History {
    fn new(schema: &Schema, has_disjoint_windows: bool) -> Self {
        let (window, row_width) = (schema.window(), schema.count_row_values());
        // The baseline reads the previous row even if no input does.
        let capacity = (window.count_leading_rows().max(1) + 1 + window.horizon).next_power_of_two();
        Self {
            window,
            input_count: schema.count_row_inputs(),
            row_width,
            is_anomaly_task: schema.task() == Task::Anomaly,
            has_disjoint_windows,
            values: vec![0.0; capacity * row_width],
            known_targets: vec![f64::NAN; capacity * (row_width - schema.count_row_inputs())],
            states: vec![RowState::default(); capacity],
            row_count: 0,
        }
    }

    #[inline]
    fn get_slot(&self, index: usize) -> usize {
        index & (self.states.len() - 1)
    }

    #[inline]
    fn get_row(&self, index: usize) -> &[f64] {
        &self.values[self.get_slot(index) * self.row_width..][..self.row_width]
    }

    fn get_state(&self, index: usize) -> RowState {
        self.states[self.get_slot(index)]
    }

    /// Appends a row, and visits the row whose target it holds.
    fn push_row(
        &mut self,
        row: &[f64],
        split: Option<Split>,
        fill_values: &[f64],
        visit: Visit,
    ) -> Result<()> {
        let previous = self.row_count.checked_sub(1).map_or_default(|index| self.get_state(index));
        let extend_run = |length: usize, continues: bool| if continues { length + 1 } else { 0 };
        let (slot, target) = (self.get_slot(self.row_count), row[self.input_count]);
        self.states[slot] = RowState {
            split,
            train_run_length: extend_run(previous.train_run_length, split == Some(Split::Train)),
            test_run_length: extend_run(previous.test_run_length, split == Some(Split::Test)),
            assigned_run_length: extend_run(previous.assigned_run_length, split.is_some()),
            normal_run_length: extend_run(previous.normal_run_length, !self.is_anomaly_task || target != 1.0),
        };
        let stored = &mut self.values[slot * self.row_width..][..self.row_width];
        stored.copy_from_slice(&row[..self.row_width]);
        for (value, &fill_value) in stored.iter_mut().zip(fill_values).filter(|(value, _)| value.is_nan()) {
            *value = fill_value;
        }
        self.update_known_targets(&row[self.input_count..self.row_width]);
        self.row_count += 1;
        if let Some(index) = self.row_count.checked_sub(self.window.horizon + 1) {
            visit(Line::Row(Cursor { history: self, index }))?;
        }
        // The first row has no earlier target to repeat in the lags.
        let lacks_lag = self.window.target_lags > 0 && self.row_count == 1 && target.is_nan();
        if lacks_lag { self.restart(visit) } else { Ok(()) }
    }

    /// Stores the `targets` of the next row. If they are absent, it repeats the previous row's, as the core does.
    fn update_known_targets(&mut self, targets: &[f64]) {
        let (width, start) = (targets.len(), self.get_slot(self.row_count) * targets.len());
        match self.row_count.checked_sub(1).filter(|_| targets[0].is_nan()) {
            Some(previous) => {
                let previous_start = self.get_slot(previous) * width;
                self.known_targets.copy_within(previous_start..previous_start + width, start);
            }
            None => self.known_targets[start..][..width].copy_from_slice(targets),
        }
    }

    /// Visits the rows that still wait for their targets, and clears the history.
    fn restart(&mut self, visit: Visit) -> Result<()> {
        for index in self.row_count.saturating_sub(self.window.horizon)..self.row_count {
            visit(Line::Row(Cursor { history: self, index }))?;
        }
        self.row_count = 0;
        Ok(())
    }
}

/// The current row, with access to its history and to the row of its target. A `split` of `None` is every row.
pub(super) struct Cursor<'a> {
    history: &'a History,
    /// The row's index since the window last restarted.
    pub index: usize,
}

impl Cursor<'_> {
    /// The inputs of the row `lag` rows before the current one.
    #[inline]
    pub fn get_inputs(&self, lag: usize) -> &[f64] {
        &self.history.get_row(self.index - lag)[..self.history.input_count]
    }

    /// The latest targets as of `lag` rows before the current one, if there are any.
    #[inline]
    pub fn get_known_targets(&self, lag: usize) -> Option<&[f64]> {
        let History { row_width, input_count, known_targets, .. } = self.history;
        let width = row_width - input_count;
        let targets = &known_targets[self.history.get_slot(self.index.checked_sub(lag)?) * width..][..width];
        (!targets[0].is_nan()).then_some(targets)
    }

    /// The current row's targets, if it has any.
    pub fn get_targets(&self) -> Option<&[f64]> {
        self.get_targets_at(self.index)
    }

    fn get_targets_at(&self, index: usize) -> Option<&[f64]> {
        let targets = &self.history.get_row(index)[self.history.input_count..];
        (!targets[0].is_nan()).then_some(targets)
    }

    /// The current row's inputs and then its targets.
    pub fn get_row(&self) -> &[f64] {
        self.history.get_row(self.index)
    }

    pub fn is_row_in(&self, split: Option<Split>) -> bool {
        split.is_none() || self.history.get_state(self.index).split == split
    }

    /// Whether the core forms a window at the current row.
    pub fn ends_window(&self) -> bool {
        let window = self.history.window;
        self.index.checked_sub(window.count_leading_rows()).is_some_and(|offset| offset % window.stride == 0)
    }

    /// Whether the current row ends a window of `split`. A training window has only training rows.
    pub fn ends_window_in(&self, split: Option<Split>) -> bool {
        let state = self.history.get_state(self.index);
        let run_length = match split {
            None => usize::MAX,
            Some(Split::Train) => state.train_run_length,
            Some(Split::Test) if self.history.has_disjoint_windows => state.test_run_length,
            Some(Split::Test) => state.assigned_run_length,
        };
        run_length > self.history.window.count_leading_rows() && self.is_row_in(split) && self.ends_window()
    }

    /// The targets of the window at the current row, if every row up to theirs is in `split`.
    /// The anomaly label of a window is 1 if that of any of its rows is.
    pub fn find_sample_targets(&self, split: Option<Split>) -> Option<&[f64]> {
        let History { window, row_count, is_anomaly_task, .. } = *self.history;
        let index = Some(self.index + window.horizon).filter(|&index| index < row_count)?;
        let state = self.history.get_state(index);
        if is_anomaly_task {
            return Some(if state.normal_run_length < window.length { &[1.0] } else { &[0.0] });
        }
        let run_length = match split {
            None => usize::MAX,
            Some(Split::Train) => state.train_run_length,
            Some(Split::Test) => state.test_run_length,
        };
        self.get_targets_at(index).filter(|_| run_length > window.horizon)
    }

    /// Whether the current row ends a sample of `split`. Only a training sample needs its targets.
    pub fn ends_sample_in(&self, split: Option<Split>) -> bool {
        self.ends_window_in(split)
            && (split != Some(Split::Train) || self.find_sample_targets(split).is_some())
    }
}

impl RowSources {
    /// Visits, in order, every line of the files that hold rows of `split`. The window restarts at each file, group
    /// and skipped line. `fill_values`, unless it is empty, replaces the missing inputs.
    pub fn for_each_line(
        &self,
        schema: &Schema,
        split: Option<Split>,
        fill_values: &[f64],
        mut visit: impl FnMut(Line) -> Result<()>,
    ) -> Result<()> {
        let mut history = History::new(schema, self.has_disjoint_windows);
        let (mut assign_split, starts_group) = (self.create_splitter(schema), schema.create_group_reader());
        let reads_training_file = split != Some(Split::Test) || !self.plans.is_empty();
        let files =
            [(&self.train, reads_training_file, false), (&self.test, split != Some(Split::Train), true)];
        for (source, _, is_in_test_file) in files.into_iter().filter(|&(_, is_read, _)| is_read) {
            source.for_each_row(&mut |row| {
                if row.is_none_or(&starts_group) {
                    history.restart(&mut visit)?;
                }
                let Some(row) = row else { return visit(Line::Skipped { is_in_test_file }) };
                let split = if is_in_test_file { Some(Split::Test) } else { assign_split(row) };
                history.push_row(row, split, fill_values, &mut visit)
            })?;
            history.restart(&mut visit)?;
        }
        Ok(())
    }
}
