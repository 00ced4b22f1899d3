//! A validated data set, and iteration over its rows.

use std::sync::Arc;

use super::groups::Groups;
use super::range_check::RangeCheck;
use super::rows::{MAX_CACHE_VALUE_COUNT, RowSources, Source};
use super::split::{RowOrder, SplitPlan};
use super::training_stats::TrainingStats;
use super::{Batch, DataOptions, ScalingRule, Schema, Split, SplitMethod, Targets, Task};
use crate::Result;
use crate::support::error::{DataError, FileError};

const MAX_BATCH_ROW_COUNT: usize = 4096;
/// Wide rows make shorter batches, of at most 4 MB.
const MAX_BATCH_VALUE_COUNT: usize = 1 << 19;

/// Consecutive lines of one split: its rows, and the lines that yield no row.
#[derive(Clone)]
pub(super) struct Block {
    batch: Batch,
    /// For each skipped line, the number of the batch's rows before it.
    skipped: Vec<usize>,
}

impl Block {
    fn count_lines(&self) -> usize {
        self.batch.row_count + self.skipped.len()
    }

    fn push(&mut self, row: Option<&[f64]>, input_count: usize) {
        match row {
            Some(row) => self.batch.push(row, input_count),
            None => self.skipped.push(self.batch.row_count),
        }
    }
}

/// Training and test rows that have been checked, with their [`Schema`].
///
/// A small data set is cached in memory, and a large one is read again by each scan. Clones share it.
#[derive(Clone)]
pub struct Dataset {
    pub(super) origin: String,
    pub(super) notes: Vec<String>,
    pub(super) outlier_error: Option<Box<FileError>>,
    pub(super) schema: Schema,
    /// Whether the schema came from a design file or a model, so that its statistics and scales must not change.
    pub(super) has_stored_schema: bool,
    /// Whether the input scales must not follow the statistics, because a trained layer depends on them.
    pub(super) has_fixed_input_scales: bool,
    pub(super) source: RowSources,
    pub(super) has_targets: bool,
    pub(super) split_method: SplitMethod,
    /// Whether each class is one block of rows.
    pub(super) is_grouped: bool,
    /// The training rows of each class. Regression rows are all of class 0.
    pub(super) class_counts: Vec<usize>,
    /// The training mean of each regression target.
    pub(super) target_means: Vec<f64>,
    pub(super) is_online: bool,
    /// The groups of a series, with their training rows only.
    pub(super) training_groups: Groups,
    /// The samples of each split.
    pub(super) row_counts: [usize; 2],
    /// The samples of a series that [`Dataset::scan_all`] visits.
    pub(super) total_sample_count: usize,
    /// The test samples without a target, of a series that has targets.
    pub(super) unscored_sample_count: usize,
    /// The batches of each split. A series caches its rows in `source` instead, and forms its samples in each scan.
    pub(super) cache: Option<Arc<[Vec<Block>; 2]>>,
}

impl Dataset {
    /// The columns, classes, training statistics and scales.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The number of samples in a split. Without a window, a sample is a row.
    pub fn get_row_count(&self, split: Split) -> usize {
        self.row_counts[split as usize]
    }

    /// The number of samples that [`Dataset::scan_all`] visits.
    pub fn count_all_samples(&self) -> usize {
        if self.is_series() { self.total_sample_count } else { self.row_counts.iter().sum() }
    }

    /// The number of samples in a split, less those of a series that lack their targets.
    pub(super) fn count_scored_samples(&self, split: Split) -> usize {
        self.get_row_count(split) - if split == Split::Test { self.unscored_sample_count } else { 0 }
    }

    /// Whether the test rows have targets. A file to predict on, or one for the anomaly task, may have none.
    pub fn has_targets(&self) -> bool {
        self.has_targets
    }

    /// Whether the scales are fixed, by a stored schema or by [`Dataset::with_scaling`].
    pub(crate) fn has_scaling(&self) -> bool {
        self.has_stored_schema || self.schema.get_scaling_rule().is_some()
    }

    /// Fails if an outlier, a marker or a totals row distorts the statistics, so that no scale may follow from them.
    pub fn check_outliers(&self) -> Result<()> {
        self.outlier_error.clone().map_or(Ok(()), |error| Err(error.into()))
    }

    /// How the test rows were held out of the training file. `None` if they come from a file of their own.
    pub fn split_method(&self) -> Option<SplitMethod> {
        (!self.source.plans.is_empty()).then_some(self.split_method)
    }

    /// The same rows, with the scales of `rule` in the schema.
    pub(crate) fn with_scaling(&self, rule: ScalingRule) -> Self {
        Self { schema: self.schema.with_scaling(rule), ..self.clone() }
    }

    /// The same rows, whose input scales stay as they are when the rows are split again or merged.
    pub(crate) fn fix_input_scales(&self) -> Self {
        Self { has_fixed_input_scales: true, ..self.clone() }
    }

    /// Visits a split's rows in file order, up to 4,096 at a time, and stops at the first error.
    pub fn scan_batches(&self, split: Split, mut visit: impl FnMut(&Batch) -> Result<()>) -> Result<()> {
        self.scan_lines(split, |batch, _| if batch.row_count > 0 { visit(batch) } else { Ok(()) })
    }

    /// Visits every sample of the training file and then of the test file, with a history that no split interrupts.
    ///
    /// `visit` also receives the lines that end no sample: for each, the number of the batch's samples before it.
    /// A batch may have no samples. Samples without a target come in batches with [`Targets::Absent`].
    pub fn scan_all(&self, mut visit: impl FnMut(&Batch, &[usize]) -> Result<()>) -> Result<()> {
        self.scan_windows(None, |batch, skipped, _| visit(batch, skipped))
    }

    /// As [`Dataset::scan_all`], for one split. Only the test split has skipped lines.
    pub(super) fn scan_lines(
        &self,
        split: Split,
        mut visit: impl FnMut(&Batch, &[usize]) -> Result<()>,
    ) -> Result<()> {
        if self.is_series() {
            return self.scan_windows(Some(split), |batch, skipped, _| visit(batch, skipped));
        }
        if let Some(cache) = &self.cache {
            return cache[split as usize].iter().try_for_each(|block| visit(&block.batch, &block.skipped));
        }
        let (input_count, batch_rows) = (self.schema.count_inputs(), self.get_batch_row_count());
        let mut block = Block { batch: self.create_empty_batch(split), skipped: Vec::new() };
        let mut flush = |Block { batch, skipped }: &mut Block| {
            fill_missing(batch, &self.schema);
            visit(batch, skipped)?;
            batch.clear();
            skipped.clear();
            Ok(())
        };
        self.source.for_each_row(&self.schema, &[split], |_, row| {
            block.push(row, input_count);
            if block.count_lines() == batch_rows { flush(&mut block) } else { Ok(()) }
        })?;
        if block.count_lines() > 0 { flush(&mut block) } else { Ok(()) }
    }

    /// A 70/30 split of the training rows alone, by the same method, with statistics from the 70 %.
    pub fn create_validation_split(&self) -> Result<Self> {
        self.split_training_rows().reload_training_rows()
    }

    /// The validation split, whose rows have not been read yet.
    pub(super) fn split_training_rows(&self) -> Self {
        let plan = self.plan_validation_split(&self.class_counts);
        Self {
            origin: format!("the training rows of {}", self.origin),
            notes: Vec::new(),
            training_groups: self.training_groups.keep_training_rows(&plan),
            source: self.source.split_training_rows(plan),
            has_targets: self.schema.task() != Task::Anomaly,
            ..self.clone()
        }
    }

    fn reload_training_rows(self) -> Result<Self> {
        match self.is_series() {
            true => self.load_series(&DataOptions { allow_out_of_range: true, ..Default::default() }),
            false => self.load_training_rows(|_, _| {}),
        }
    }

    /// The data set whose training split is the whole training file, with statistics and scales to match.
    /// `None` if no row was held out, and for an online job, which learns every row with the scales of the first.
    pub fn merge_split(&self) -> Result<Option<Self>> {
        if self.split_method().is_none() || self.is_online {
            return Ok(None);
        }
        let source = RowSources::from_sources(self.source.train.clone(), Source::empty());
        let data = Self { notes: Vec::new(), source, ..self.clone() };
        if data.is_series() { data.split_series(false)? } else { data }.reload_training_rows().map(Some)
    }

    pub(super) fn plan_validation_split(&self, class_counts: &[usize]) -> SplitPlan {
        if self.is_series() {
            return self.training_groups.plan_split();
        }
        SplitPlan::new(self.split_method, class_counts, self.is_grouped, self.source.plans.len() as u64 + 1)
    }

    /// A data set whose rows have not been read yet.
    pub(super) fn new(origin: String, schema: Schema, source: RowSources) -> Self {
        Self {
            origin,
            notes: Vec::new(),
            outlier_error: None,
            schema,
            has_stored_schema: false,
            has_fixed_input_scales: false,
            source,
            has_targets: true,
            split_method: SplitMethod::Random,
            is_grouped: false,
            class_counts: Vec::new(),
            target_means: Vec::new(),
            is_online: false,
            training_groups: Groups::default(),
            row_counts: [0; 2],
            total_sample_count: 0,
            unscored_sample_count: 0,
            cache: None,
        }
    }

    /// Reads the rows, and splits the training file if there is no test file. The split method is the schema's, or
    /// inferred from the order of the rows.
    pub(super) fn load_for_training(mut self, options: &DataOptions, has_time_column: bool) -> Result<Self> {
        let holds_out_rows = options.data.is_some() && options.test.is_none();
        let mut check = RangeCheck::new(&self.schema);
        let unsplit = self.source.clone();
        if holds_out_rows {
            self.source = unsplit.hold_out_test_rows(SplitPlan::Random { seed_offset: 1 });
        }
        let (mut order, get_class) = (RowOrder::new(&self.schema), self.schema.create_class_reader());
        let (notes, is_anomaly_task) = (self.notes.clone(), self.schema.task() == Task::Anomaly);
        let mut data = self.load_training_rows(|split, row| {
            if (holds_out_rows || split == Split::Train) && !(is_anomaly_task && get_class(row) == 1) {
                order.add(row, get_class(row));
                check.add(row);
            }
        })?;
        if !options.allow_out_of_range {
            check.check_inputs(&data.origin)?;
        }
        check.check_targets(&data.schema, data.has_stored_schema, &data.origin)?;
        // With a test file, the method applies only to validation, and the training rows say nothing of that file.
        let inferred = holds_out_rows.then(|| order.infer_split_method(has_time_column));
        data.split_method = data.schema.0.split.or(inferred).unwrap_or(SplitMethod::Random);
        data.is_grouped = order.is_grouped();
        if !holds_out_rows || data.split_method == SplitMethod::Random {
            return Ok(data);
        }
        if !data.has_stored_schema {
            data.schema.0.split = Some(data.split_method);
        }
        let plan = SplitPlan::new(data.split_method, &order.class_counts, data.is_grouped, 1);
        Self { source: unsplit.hold_out_test_rows(plan), notes, ..data }.load_training_rows(|_, _| {})
    }

    /// Reads the rows of a file to predict on.
    pub(super) fn load_for_prediction(mut self, options: &DataOptions) -> Result<Self> {
        let mut check = RangeCheck::new(&self.schema);
        let cache = if self.is_series() {
            let notes = self.source.cache_rows(|_| {})?;
            self.notes.extend(notes);
            self.source.test.for_each_row(&mut |row| {
                if let Some(row) = row {
                    check.add(row);
                }
                Ok(())
            })?;
            self.count_samples(|_| {})?;
            self.note_clipped_words()?;
            None
        } else {
            let (input_count, mut has_every_target) = (self.schema.count_inputs(), true);
            let mut cache = self.load(|_, row| {
                check.add(row);
                has_every_target &= !row[input_count..].iter().any(|target| target.is_nan());
            })?;
            // A table's targets count only if every row has them.
            if !has_every_target {
                self.has_targets = false;
                cache.iter_mut().flatten().flatten().for_each(|block| block.batch.targets = Targets::Absent);
            }
            cache
        };
        // Values far outside the training range are what the anomaly task detects.
        if !options.allow_out_of_range && self.schema.task() != Task::Anomaly {
            check.check_inputs(&self.origin)?;
        }
        self.notes.extend(check.describe_extrapolation());
        Ok(self.with_cache(cache))
    }

    /// Reads every row once. Unless the schema is stored, its statistics and scales become those of the training rows.
    fn load_training_rows(mut self, mut on_row: impl FnMut(Split, &[f64])) -> Result<Self> {
        let mut stats = TrainingStats::new(&self.schema);
        let cache = self.load(|split, row| {
            on_row(split, row);
            if split == Split::Train {
                stats.add_row(row);
            }
        })?;
        if self.split_method().is_some() && self.get_row_count(Split::Test) == 0 {
            return Err(DataError::TooFewRows { origin: self.origin }.into());
        }
        let input_stats = self.apply_target_stats(&stats);
        if !self.has_stored_schema {
            self.schema.0.input_stats = input_stats;
            self.update_scales();
        }
        Ok(self.with_cache(cache))
    }

    /// Checks and counts the rows, and returns them unless they are too many.
    fn load(&mut self, mut on_row: impl FnMut(Split, &[f64])) -> Result<Option<[Vec<Block>; 2]>> {
        let (input_count, batch_rows) = (self.schema.count_inputs(), self.get_batch_row_count());
        let empty = [Split::Train, Split::Test].map(|split| self.create_empty_batch(split));
        (self.row_counts, self.cache) = ([0; 2], None);
        let mut cache = Some([Vec::<Block>::new(), Vec::new()]);
        let mut number_count = 0;
        let notes = self.source.for_each_row(&self.schema, &[Split::Train, Split::Test], |split, row| {
            if let Some(row) = row {
                on_row(split, row);
                self.row_counts[split as usize] += 1;
            }
            number_count += row.map_or(input_count + 1, <[f64]>::len);
            cache.take_if(|_| number_count > MAX_CACHE_VALUE_COUNT);
            if let Some(cache) = &mut cache {
                let blocks = &mut cache[split as usize];
                if blocks.last().is_none_or(|block| block.count_lines() == batch_rows) {
                    let batch = Batch {
                        inputs: Vec::with_capacity(batch_rows * input_count),
                        ..empty[split as usize].clone()
                    };
                    blocks.push(Block { batch, skipped: Vec::new() });
                }
                blocks.last_mut().expect("a block was just pushed").push(row, input_count);
            }
            Ok(())
        })?;
        self.notes.extend(notes);
        Ok(cache)
    }

    fn with_cache(self, mut cache: Option<[Vec<Block>; 2]>) -> Self {
        for block in cache.iter_mut().flatten().flatten() {
            fill_missing(&mut block.batch, &self.schema);
        }
        Self { cache: cache.map(Arc::new), ..self }
    }

    pub(super) fn get_batch_row_count(&self) -> usize {
        MAX_BATCH_ROW_COUNT.min(MAX_BATCH_VALUE_COUNT / self.schema.count_inputs())
    }

    pub(super) fn create_empty_batch(&self, split: Split) -> Batch {
        Batch::empty(match self.schema.task() {
            Task::Anomaly if split == Split::Train => Targets::Absent,
            _ if !self.has_targets => Targets::Absent,
            Task::Classify | Task::Anomaly => Targets::Classes(Vec::new()),
            Task::Regress => Targets::Values(Vec::new()),
        })
    }
}

fn fill_missing(batch: &mut Batch, schema: &Schema) {
    // Without an early exit, the common case of no missing cell is vectorized.
    if !batch.inputs.iter().fold(false, |has_missing, value| has_missing | value.is_nan()) {
        return;
    }
    for row in batch.inputs.chunks_mut(schema.input_stats().len()) {
        for (x, stats) in row.iter_mut().zip(schema.input_stats()).filter(|(x, _)| x.is_nan()) {
            *x = stats.mean;
        }
    }
}
