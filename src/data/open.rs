//! The constructors of a data set.

use std::path::Path;
use std::sync::Arc;

use super::anomaly_label::ANOMALY_CLASSES;
use super::column::Column;
use super::encoder::Encoder;
use super::identifiers::IdentifierKind;
use super::matching::Matching;
use super::rows::{RowSources, Source};
use super::schema::SchemaFields;
use super::schema_inference::infer_schema;
use super::stored_schema::{add_mismatch_remedy, apply_group, apply_options};
use super::table::Table;
use super::{
    Batch, DataOptions, Dataset, MAX_INPUTS, MAX_OUTPUTS, Schema, SplitMethod, Stats, Targets, Task,
};
use crate::Result;
use crate::design::Window;
use crate::support::error::DataError;

const WAVEFORM_ROWS: (usize, usize) = (3000, 2000);
const WAVEFORM_SEED: u64 = 1984;

impl Dataset {
    /// Reads and checks the files that the options name, or makes the built-in problem if they name none.
    pub fn open(options: &DataOptions) -> Result<Self> {
        Self::open_with_schema(options, None)
    }

    /// As [`Dataset::open`], but the columns, classes and scales of a `stored` schema hold, unless the options say
    /// to infer them.
    pub fn open_with_schema(options: &DataOptions, stored: Option<&Schema>) -> Result<Self> {
        let stored = stored.filter(|_| !options.infer_schema);
        let Some(path) = &options.data else { return Self::open_built_in(options, stored) };
        if options.test_labels.is_some() && options.test.is_none() {
            return Err(DataError::TestLabelsWithoutTestFile.into());
        }
        let (labels, mut outlier_error) = (options.labels.as_deref(), None);
        let (table, schema, matching, notes, has_time_column) = match stored {
            Some(stored) => {
                let table = Table::open_with_schema(Some(stored), path, labels, options)?;
                let matching = Matching::with_targets(&table, stored, &[]).map_err(add_mismatch_remedy)?;
                let schema = apply_options(stored, &table, &matching.positions, options)?;
                let matching = Matching::with_targets(&table, &schema, &[])?;
                (table, schema, matching, Vec::new(), false)
            }
            None => {
                let table = Table::open(path, labels, options)?;
                let inferred = infer_schema(&table, options)?;
                outlier_error = inferred.outlier_error;
                let (ignored, kinds): (Vec<_>, Vec<_>) = inferred.ignored.into_iter().unzip();
                let matching = Matching::with_targets(&table, &inferred.schema, &ignored)?;
                (table, inferred.schema, matching, inferred.notes, kinds.contains(&IdentifierKind::Time))
            }
        };
        let is_series = options.is_online || schema.is_series();
        if is_series && options.split == Some(SplitMethod::Random) {
            return Err(DataError::RandomSplitOfSeries.into());
        }
        let create_encoder = |table, matching| {
            Encoder::new(table, &schema, matching, options.missing)
                .with_series(is_series, is_series && options.keeps_unlabeled_rows())
        };
        let train = create_encoder(table, matching).reject_unseen_classes();
        let mut has_targets = train.has_targets();
        let (origin, test) = match &options.test {
            Some(test_path) => {
                let table = Table::open_with_schema(
                    Some(&schema),
                    test_path,
                    options.test_labels.as_deref(),
                    options,
                )?;
                let matching = Matching::with_targets(&table, &schema, &[])?;
                let test = create_encoder(table, matching);
                has_targets = test.has_targets();
                (format!("{}, tested on {}", path.display(), test_path.display()), Source::from_file(test))
            }
            None => (path.display().to_string(), Source::empty()),
        };
        let (train, has_statistics) = (Source::from_file(train), schema.has_statistics());
        let mut data = Self::new(origin, schema, RowSources::from_sources(train.clone(), test));
        (data.notes, data.outlier_error, data.has_stored_schema) = (notes, outlier_error, has_statistics);
        (data.has_targets, data.is_online) = (has_targets, options.is_online);
        if !is_series {
            return data.load_for_training(options, has_time_column);
        }
        let mut data = data.split_series(options.test.is_none())?;
        if let (None, Source::File(encoder)) = (stored, &*train) {
            data.exclude_training_outliers(&encoder.table)?;
        }
        data.load_series(options)
    }

    /// Reads a file to predict on, with or without its targets, according to a stored schema.
    ///
    /// All rows are in [`Split::Test`](super::Split::Test). Of the options, only those on missing cells, units, the
    /// group and the file's layout apply.
    pub fn open_for_prediction(
        schema: &Schema,
        path: impl AsRef<Path>,
        options: &DataOptions,
    ) -> Result<Self> {
        let table = Table::open_with_schema(Some(schema), path.as_ref(), options.labels.as_deref(), options)?;
        let origin = table.display_path().to_string();
        let mut schema = schema.clone();
        let mut marked_schema = schema.with_missing_values(&options.missing_value);
        let is_series = schema.is_series() || options.group.is_some();
        let mut matching = Matching::for_prediction(&table, &marked_schema)?;
        if options.group.is_some() {
            apply_group(&mut marked_schema, &table, &matching.positions, options)?;
            matching = Matching::for_prediction(&table, &marked_schema)?;
            schema.0.group.clone_from(&marked_schema.0.group);
        }
        let encoder =
            Encoder::new(table, &marked_schema, matching, options.missing).with_series(is_series, true);
        let has_targets = encoder.has_targets();
        let rows = RowSources::from_sources(Source::empty(), Source::from_file(encoder));
        let mut data = Self::new(origin, schema, rows);
        (data.has_targets, data.has_stored_schema) = (has_targets, true);
        data.load_for_prediction(options)
    }

    /// A data set from numbers in memory. Either split may have no rows.
    ///
    /// `outputs` is the number of classes, which are named `0`, `1` and so on, or of regression targets. Training rows
    /// with [`Targets::Absent`] select the anomaly task, whose test rows may have the classes 0 and 1.
    ///
    /// ```
    /// use relm_hw::data::{Batch, Dataset, Targets};
    ///
    /// let train = Batch { row_count: 2, inputs: vec![1.0, 3.0], targets: Targets::Values(vec![10.0, 30.0]) };
    /// let test = Batch { row_count: 1, inputs: vec![2.5], targets: Targets::Values(vec![25.0]) };
    /// let data = Dataset::from_rows(1, 1, train, test)?;
    /// assert_eq!(data.schema().input_stats()[0].standardize(2.5), 0.5);
    /// # Ok::<(), relm_hw::Error>(())
    /// ```
    pub fn from_rows(inputs: usize, outputs: usize, train: Batch, test: Batch) -> Result<Self> {
        Self::from_batches("rows in memory", inputs, outputs, [train, test])
    }

    pub(super) fn from_batches(
        origin: &str,
        inputs: usize,
        outputs: usize,
        splits: [Batch; 2],
    ) -> Result<Self> {
        if !(1..=MAX_INPUTS).contains(&inputs) || !(1..=MAX_OUTPUTS).contains(&outputs) {
            return Err(DataError::InvalidShape {
                inputs,
                outputs,
                max_inputs: MAX_INPUTS,
                max_outputs: MAX_OUTPUTS,
            }
            .into());
        }
        let (task, classes, target_names) = match splits[0].targets {
            Targets::Classes(_) => (
                Task::Classify,
                (0..outputs).map(|class| class.to_string()).collect(),
                vec!["class".to_owned()],
            ),
            Targets::Absent => {
                (Task::Anomaly, ANOMALY_CLASSES.map(str::to_owned).to_vec(), vec!["anomaly".to_owned()])
            }
            Targets::Values(_) => {
                (Task::Regress, Vec::new(), (1..=outputs).map(|number| format!("y{number}")).collect())
            }
        };
        let column = |(name, position)| Column::new(name, position);
        let schema = Schema(SchemaFields {
            task,
            named: false,
            width: inputs + target_names.len(),
            classes,
            missing_values: Vec::new(),
            split: None,
            window: Window::default(),
            group: None,
            input_columns: (1..=inputs).map(|number| format!("x{number}")).zip(0..).map(column).collect(),
            target_columns: target_names.into_iter().zip(inputs..).map(column).collect(),
            input_stats: Vec::new(),
            target_stats: Vec::new(),
            row_stats: Vec::new(),
            row_scales: Vec::new(),
            scaling: None,
        });
        let [train, test] = splits;
        let has_targets = test.targets != Targets::Absent;
        let rows = RowSources::from_sources(
            interleave_targets(train, &schema, "training")?,
            interleave_targets(test, &schema, "test")?,
        );
        let mut data = Self::new(origin.to_owned(), schema, rows);
        data.has_targets = has_targets;
        data.load_for_training(&DataOptions::default(), false)
    }

    fn create_built_in() -> Self {
        Self::generate_waveform(WAVEFORM_ROWS.0, WAVEFORM_ROWS.1, WAVEFORM_SEED)
    }

    fn open_built_in(options: &DataOptions, stored: Option<&Schema>) -> Result<Self> {
        options.check_no_file_options()?;
        let mut data = Self::create_built_in();
        if let Some(stored) = stored {
            if !stored.is_built_in() {
                return Err(DataError::ConfigWithoutDataFile.into());
            }
            (data.schema, data.has_stored_schema) = (stored.clone(), true);
        }
        let window = options.window.unwrap_or(data.schema.window());
        if window.is_enabled() || data.schema.is_series() || options.is_online {
            return data.convert_to_series(window, options.is_online);
        }
        Ok(data)
    }
}

impl Schema {
    /// Whether this describes the built-in problem.
    pub fn is_built_in(&self) -> bool {
        let built_in = Dataset::create_built_in();
        // The normal deviates use the platform's logarithm, so their last bits can differ.
        let has_same_mean = |(a, b): (&Stats, &Stats)| (a.mean - b.mean).abs() < 1e-9;
        let has_same_means =
            |data: &Dataset| self.get_row_stats().iter().zip(data.schema.input_stats()).all(has_same_mean);
        self.list_row_input_names() == built_in.schema.list_input_names()
            && (has_same_means(&built_in)
                || built_in
                    .convert_to_series(Window::default(), true)
                    .is_ok_and(|online| has_same_means(&online)))
    }
}

/// Checks a caller's batch, and puts each row's targets after its inputs.
fn interleave_targets(batch: Batch, schema: &Schema, split: &'static str) -> Result<Arc<Source>, DataError> {
    let targets = match (batch.targets, schema.task()) {
        (Targets::Values(values), Task::Regress) => values,
        (Targets::Absent, Task::Anomaly) => vec![0.0; batch.row_count],
        (Targets::Classes(classes), Task::Classify | Task::Anomaly) => {
            let class_count = schema.classes().len();
            if let Some(&class) = classes.iter().find(|&&class| class as usize >= class_count) {
                return Err(DataError::ClassOutOfRange { split, class, class_count });
            }
            classes.into_iter().map(f64::from).collect()
        }
        _ => return Err(DataError::TargetKindMismatch { split }),
    };
    let (inputs, width) = (schema.count_inputs(), schema.0.width);
    let expected = [inputs, width - inputs].map(|count| count.saturating_mul(batch.row_count));
    let actual = [batch.inputs.len(), targets.len()];
    if actual != expected {
        return Err(DataError::BatchSizeMismatch { split, expected, actual });
    }
    let rows = batch.inputs.chunks(inputs).zip(targets.chunks(width - inputs));
    let numbers: Vec<f64> =
        rows.flat_map(|(inputs, targets)| inputs.iter().chain(targets)).copied().collect();
    match numbers.iter().position(|number| !number.is_finite()) {
        Some(index) => {
            let (row, column) = (index / width + 1, index % width + 1);
            Err(DataError::NonFiniteValue { split, value: numbers[index], row, column })
        }
        None => Ok(Arc::new(Source::Memory { numbers, width, skipped: Vec::new() })),
    }
}
