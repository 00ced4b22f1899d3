//! Errors from reading and scaling a data set.

#![expect(missing_docs, reason = "the message of a variant documents it and its fields")]

mod column;
mod location;
mod table;

pub use column::{ColumnError, MissingCell, NonNumericCell, NonNumericReason, Outlier};
pub use location::{ColumnLabel, FileError, FileErrorKind, Location, RowLabel};
pub use table::{HeaderRemedy, TableError};

use super::Error;
use crate::support::text::{format_count, quote_text};

/// An error from reading and scaling a data set. `origin` names its files, and `split` is "training" or "test".
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DataError {
    #[error(transparent)]
    File(Box<FileError>),
    #[error(
        "{0}; the columns and classes are those stored in --config, and --infer-schema takes them from --data instead"
    )]
    StoredSchemaMismatch(Box<Error>),
    #[error("--test-labels needs --test")]
    TestLabelsWithoutTestFile,
    #[error("--config was made for a data file, not the built-in problem: give --data")]
    ConfigWithoutDataFile,
    #[error(
        "{origin}: too few rows for a test split, which needs 2 (of one class, for classification); \
         add rows, or give --test"
    )]
    TooFewRows { origin: String },
    #[error(
        "{origin}: the {split} rows form no sample, which needs {} in sequence within one group; \
         add rows, or reduce --window, --target-lags, --horizon or --stride",
        format_count(*.row_count, "row")
    )]
    NoSamples { origin: String, split: &'static str, row_count: usize },
    #[error(
        "--split random would test a time series on rows between its training rows; omit it with --window, --stride, \
         --target-lags, --horizon, --group and --update-interval"
    )]
    RandomSplitOfSeries,
    #[error(
        "{origin}: column {} appears to be in other units: its values range from {} to {}, and those of the \
         training data from {} to {}; convert the column, or give --allow-out-of-range to use it as it is",
        quote_text(.column), .observed[0], .observed[1], .expected[0], .expected[1]
    )]
    UnitMismatch { origin: String, column: String, observed: [f64; 2], expected: [f64; 2] },
    #[error(
        "{origin}: target {name} ranges from {} to {}, outside its range of {} to {}; \
         correct the data, or give --range {name}={}:{}",
        .observed[0], .observed[1], .limits[0], .limits[1], .observed[0].min(.limits[0]), .observed[1].max(.limits[1]),
        name = quote_text(.column)
    )]
    TargetOutOfRange { origin: String, column: String, observed: [f64; 2], limits: [f64; 2] },
    #[error(
        "a data set has 1 to {max_inputs} inputs and 1 to {max_outputs} outputs, not {inputs} and {outputs}"
    )]
    InvalidShape { inputs: usize, outputs: usize, max_inputs: usize, max_outputs: usize },
    #[error("the {split} rows hold class {class}, which is outside 0..{class_count}")]
    ClassOutOfRange { split: &'static str, class: u32, class_count: usize },
    #[error("the {split} rows need targets, of the same kind in both splits")]
    TargetKindMismatch { split: &'static str },
    #[error(
        "the {split} rows need {} input values and {} target values, not {} and {}",
        .expected[0], .expected[1], .actual[0], .actual[1]
    )]
    BatchSizeMismatch { split: &'static str, expected: [usize; 2], actual: [usize; 2] },
    #[error("the {split} rows hold {value} in row {row}, column {column}")]
    NonFiniteValue { split: &'static str, value: f64, row: usize, column: usize },
}

impl DataError {
    pub(super) fn exit_status(&self) -> u8 {
        2
    }
}

/// An invariant that a deserialized schema violates.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SchemaError {
    #[error("the stored schema has {count} {noun}, outside 1..={limit}")]
    CountOutOfRange { noun: &'static str, count: usize, limit: usize },
    #[error("the stored schema's column positions repeat, or do not fit its width of {width}")]
    InvalidPositions { width: usize },
    #[error("the stored schema has {entry_count} entries in input_stats for {input_count} inputs")]
    StatsCountMismatch { entry_count: usize, input_count: usize },
    #[error("the stored schema's classes, target_columns and target_stats do not match its task")]
    TaskMismatch,
    #[error("the stored schema has a non-finite statistic or a negative deviation")]
    InvalidStats,
    #[error("the stored schema's window is outside the limits of --window and its related options")]
    InvalidWindow,
    #[error(
        "the stored schema's scaling needs one finite offset and non-negative unit for each input and target, \
         and the same scale for every lag of a column"
    )]
    InvalidScales,
    #[error(
        "the stored schema has the range {min}:{max}; it must be finite, with its minimum below its maximum"
    )]
    InvalidRange { min: f64, max: f64 },
}
