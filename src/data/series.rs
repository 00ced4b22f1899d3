//! Reads, splits and measures a time series.
//!
//! A training sample uses only training rows, its target included. Validation splits the training rows by the same rule.
//!
//! | data | test rows | a test window may start in training rows |
//! |---|---|---|
//! | no `--group` | the last 30 % | yes |
//! | `--group` is the label | the last 30 % of each group | no |
//! | another `--group` | the last whole groups nearest to 30 %, or the last rows if those are under 10 % or over 50 % | yes |
//! | the same, with one class in each group | the same, for each class | no |
//!
//! Scales, outliers and validation use the training rows only. The classes, the categories and the ignored columns come
//! from the whole file. Every lag of a column has the same scale, and the unit of a lagged target is 4 times that of
//! its lag inputs. Ahead of a spectrum, a column of 16-bit integers passes unchanged. Any other is scaled so that a
//! 16-bit word holds 4 times its range, or its `--range`.

use super::groups::Groups;
use super::history::Line;
use super::profile::{Profile, Role};
use super::range_check::RangeCheck;
use super::rows::RowSources;
use super::stats::RunningStats;
use super::table::Table;
use super::training_stats::TrainingStats;
use super::{DataOptions, Dataset, MAX_INPUTS, Split, SplitMethod, Stats, Task};
use crate::Result;
use crate::design::Window;
use crate::design::widths::STREAM_BITS;
use crate::support::error::{DataError, DesignError};
use crate::support::text::{format_count, quote_text};

impl Dataset {
    /// Whether the order of the rows matters: there is a window or a group, or the job is online.
    pub fn is_series(&self) -> bool {
        self.is_online || self.schema.is_series()
    }

    /// Whether the training split is only the first 30 % of the rows, for the scaling and the validation.
    pub fn is_online(&self) -> bool {
        self.is_online
    }

    /// The same rows as a time series, split chronologically, with statistics to match.
    pub fn convert_to_series(&self, window: Window, is_online: bool) -> Result<Self> {
        let schema = self.schema.with_window(window);
        let has_stored_schema = self.has_stored_schema && schema.has_statistics();
        let source = RowSources::from_sources(self.source.train.clone(), self.source.test.clone());
        let holds_out_rows = self.source.test.is_empty() && !self.source.plans.is_empty();
        Self { schema, has_stored_schema, is_online, source, notes: Vec::new(), ..self.clone() }
            .split_series(holds_out_rows)?
            .load_series(&DataOptions::default())
    }

    /// Reads the files, caches their rows if they are few, and plans the split.
    pub(super) fn split_series(mut self, holds_out_rows: bool) -> Result<Self> {
        let schema = &self.schema;
        if schema.task() == Task::Anomaly && schema.window().target_lags > 0 {
            return Err(DesignError::NeedsTargets { option: "target-lags" }.into());
        }
        if schema.count_inputs() > MAX_INPUTS {
            let input_count = schema.count_inputs();
            return Err(DesignError::WindowTooWide { input_count, max_input_count: MAX_INPUTS }.into());
        }
        let (starts_group, get_class) = (schema.create_group_reader(), schema.create_class_reader());
        let mut groups = Groups::new(schema.is_grouped_by_label());
        let (mut last_class, mut class_run_count) = (None, 0);
        let notes = self.source.cache_rows(|row| {
            if starts_group(row) {
                groups.start_group();
            }
            let class = (schema.task() == Task::Classify).then(|| get_class(row));
            class_run_count += usize::from(std::mem::replace(&mut last_class, class) != class);
            if schema.task() != Task::Anomaly || get_class(row) == 0 {
                groups.add_row(class);
            }
        })?;
        self.notes.extend(notes);
        if schema.0.group.is_none() && class_run_count > 1 && class_run_count == schema.classes().len() {
            let label = quote_text(&schema.0.target_columns[0].name);
            self.notes.push(format!("each class is one block of rows; --group {label} splits each of them"));
        }
        self.source.has_disjoint_windows = groups.have_constant_labels();
        if holds_out_rows || self.is_online {
            let plan = if self.is_online { groups.plan_online_split() } else { groups.plan_split() };
            groups = groups.keep_training_rows(&plan);
            self.source = self.source.hold_out_test_rows(plan);
        }
        Ok(Self { training_groups: groups, split_method: SplitMethod::Chronological, cache: None, ..self })
    }

    /// Finds the outliers of `table`, the training file, among the training rows alone: no test row may affect a scale.
    pub(super) fn exclude_training_outliers(&mut self, table: &Table) -> Result<()> {
        let (task, fields) = (self.schema.task(), &self.schema.0);
        let inputs = self.schema.iter_input_columns().map(|column| (column, Role::Input));
        let targets = fields.target_columns.iter().filter(|_| task == Task::Regress);
        let columns = inputs.chain(targets.map(|column| (column, Role::Target(Some(task))))).enumerate();
        let mut profiles: Vec<_> = columns
            .filter(|(_, (column, _))| column.categories.is_empty() && column.range.is_none())
            .map(|(index, (column, role))| (index, Profile::new(table, column.position, role)))
            .collect();
        let get_line = self.schema.create_line_reader();
        self.source.for_each_row(&self.schema, &[Split::Train], |_, row| {
            for (index, profile) in &mut profiles {
                if let Some(row) = row.filter(|row| !row[*index].is_nan()) {
                    profile.add_extreme(row[*index], get_line(row));
                }
            }
            Ok(())
        })?;
        let fields = &mut self.schema.0;
        for (_, mut profile) in profiles {
            match profile.exclude_outliers(task) {
                Ok(note) => self.notes.extend(note),
                Err(error) => _ = self.outlier_error.get_or_insert(error),
            }
            let columns = fields.input_columns.iter_mut().chain(&mut fields.target_columns);
            for column in columns.filter(|column| column.position == profile.position) {
                column.inlier_range = profile.inlier_range;
            }
        }
        Ok(())
    }

    /// Reads the training rows for their statistics, and checks them against a stored schema.
    pub(super) fn load_series(mut self, options: &DataOptions) -> Result<Self> {
        let (mut stats, mut check) = (TrainingStats::new(&self.schema), RangeCheck::new(&self.schema));
        let mut are_words = vec![true; self.schema.count_row_inputs()];
        self.count_samples(|row| {
            stats.add_row(row);
            check.add(row);
            for (is_word, &value) in are_words.iter_mut().zip(row) {
                *is_word &= value.is_nan() || f64::from(value as i16) == value;
            }
        })?;
        let needs_test_samples = self.split_method().is_some() || !self.source.test.is_empty();
        self.check_sample_count(Split::Train)?;
        if needs_test_samples {
            self.check_sample_count(Split::Test)?;
        }
        if !options.allow_out_of_range {
            check.check_inputs(&self.origin)?;
        }
        check.check_targets(&self.schema, self.has_stored_schema, &self.origin)?;

        let mut row_stats = self.apply_target_stats(&stats);
        if self.has_stored_schema {
            return Ok(self);
        }
        if self.schema.window().has_spectrum() {
            self.schema.0.row_stats = row_stats;
            if !self.has_fixed_input_scales {
                self.schema.0.row_scales = self.schema.compute_row_scales(&are_words);
            }
            row_stats = self.measure_bands()?;
        }
        self.schema.0.input_stats = self.schema.expand_stats(&row_stats, &self.class_counts);
        self.update_scales();
        self.note_clipped_words().map(|()| self)
    }

    /// Counts the samples of each split, and passes each training row to `on_training_row`.
    pub(super) fn count_samples(&mut self, mut on_training_row: impl FnMut(&[f64])) -> Result<()> {
        let (mut sample_counts, mut unscored_count) = ([0; 3], 0);
        self.source.for_each_line(&self.schema, None, &[], |line| {
            let Line::Row(cursor) = line else { return Ok(()) };
            if cursor.is_row_in(Some(Split::Train)) {
                on_training_row(cursor.get_row());
            }
            if cursor.ends_window() {
                for (count, split) in
                    sample_counts.iter_mut().zip([Some(Split::Train), Some(Split::Test), None])
                {
                    *count += usize::from(cursor.ends_sample_in(split));
                }
                let split = Some(Split::Test);
                unscored_count +=
                    usize::from(cursor.ends_sample_in(split) && cursor.find_sample_targets(split).is_none());
            }
            Ok(())
        })?;
        let [train_count, test_count, total_count] = sample_counts;
        (self.row_counts, self.total_sample_count) = ([train_count, test_count], total_count);
        self.unscored_sample_count = if self.has_targets { unscored_count } else { 0 };
        Ok(())
    }

    fn check_sample_count(&self, split: Split) -> Result<(), DataError> {
        if self.count_scored_samples(split) > 0 {
            return Ok(());
        }
        let window = self.schema.window();
        Err(DataError::NoSamples {
            origin: self.origin.clone(),
            split: if split == Split::Train { "training" } else { "test" },
            row_count: window.count_leading_rows() + 1 + window.horizon,
        })
    }

    /// The statistics of each band over the training samples.
    fn measure_bands(&self) -> Result<Vec<Stats>> {
        let mut bands = vec![RunningStats::default(); self.schema.count_window_inputs()];
        self.scan_batches(Split::Train, |batch| {
            for sample in batch.inputs.chunks(self.schema.count_inputs()) {
                bands.iter_mut().zip(sample).for_each(|(band, &word)| band.add(word));
            }
            Ok(())
        })?;
        Ok(bands.iter().map(RunningStats::to_stats).collect())
    }

    /// Adds a note on the cells that clip ahead of a spectrum, which the band words do not show.
    pub(super) fn note_clipped_words(&mut self) -> Result<()> {
        let (scales, mut cell_count) = (self.schema.list_row_word_scales(), 0);
        if !scales.is_empty() {
            self.scan_stream_rows(None, |row| {
                let cells = scales.iter().zip(row.inputs);
                cell_count += cells.filter(|&(scale, &value)| scale.is_clipped(value, STREAM_BITS)).count();
                Ok(())
            })?;
        }
        if cell_count > 0 {
            let cells = format_count(cell_count, "cell");
            self.notes
                .push(format!("{cells} clipped ahead of the spectrum; --range widens a column's range"));
        }
        Ok(())
    }
}
