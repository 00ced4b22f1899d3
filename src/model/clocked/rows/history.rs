//! The rows that a core keeps, and the samples that it forms of them.

use std::collections::VecDeque;

use crate::data::Spectrum;
use crate::design::{Design, WindowSchedule};
use crate::model::arithmetic::saturate_word;

#[derive(Clone, Debug)]
pub(super) struct RowHistory {
    schedule: WindowSchedule,
    /// The inputs and the target words of each row since the restart that a sample can need, the latest first.
    rows: VecDeque<Vec<i16>>,
    /// The rows since the restart.
    row_count: u64,
    spectrum: Option<Spectrum>,
}

impl RowHistory {
    pub fn new(schedule: WindowSchedule) -> Self {
        let spectrum = schedule.has_spectrum().then(|| Spectrum::new(schedule.window));
        Self { schedule, rows: VecDeque::new(), row_count: 0, spectrum }
    }

    pub fn restart(&mut self) {
        self.rows.clear();
        self.row_count = 0;
    }

    /// Adds a row. One without targets repeats those of the previous row.
    pub fn push_row(&mut self, mut row: Vec<i16>) {
        let WindowSchedule { window, column_count, target_word_count, .. } = self.schedule;
        row.extend(self.rows.front().map_or(&[][..], |previous| &previous[row.len()..]));
        row.resize(column_count + target_word_count, 0);
        self.rows.truncate(window.count_leading_rows() + window.horizon);
        self.rows.push_front(row);
        self.row_count += 1;
    }

    /// Returns whether a window ended `age` rows before the latest.
    pub fn has_window(&self, age: usize) -> bool {
        let window = self.schedule.window;
        let offset = self.row_count.checked_sub((1 + window.count_leading_rows() + age) as u64);
        offset.is_some_and(|offset| offset.is_multiple_of(window.stride as u64))
    }

    /// Returns the latest row's target words.
    pub fn get_targets(&self) -> &[i16] {
        &self.rows[0][self.schedule.column_count..]
    }

    /// Returns the inputs of the sample whose window ended `age` rows before the latest.
    pub fn form_inputs(&mut self, design: &Design, age: usize) -> Vec<i16> {
        let WindowSchedule { window, column_count, lag_shift, .. } = self.schedule;
        let window_rows = self.rows.range(age..age + window.length);
        let mut inputs = Vec::new();
        match &mut self.spectrum {
            Some(spectrum) => (0..column_count).for_each(|column| {
                let words: Vec<i16> = window_rows.clone().rev().map(|row| row[column]).collect();
                spectrum.compute_bands(&words, &mut inputs);
            }),
            None => inputs.extend(window_rows.flat_map(|row| &row[..column_count])),
        }
        let (one, lag_rows) =
            (design.get_intercept(), self.rows.range(age + 1..age + 1 + window.target_lags));
        for &target in lag_rows.flat_map(|row| &row[column_count..]) {
            if design.is_classifier() {
                inputs.extend(
                    (0..design.spec().outputs as i16).map(|class| if class == target { one } else { -one }),
                );
            } else {
                inputs.push(saturate_word((4 * i64::from(target)) >> lag_shift, i16::BITS) as i16);
            }
        }
        inputs
    }
}
