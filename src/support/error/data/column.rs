//! Errors in the roles and values of a table's columns.

use super::{ColumnLabel, RowLabel};
use crate::support::text::{format_count, format_names, quote_text};

/// An error in the roles or values of columns. `selector` is the option value that selects the column.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ColumnError {
    // Options that select columns.
    #[error(
        "{option} {} names none of its {} ({})",
        quote_text(.selector), format_count(*.column_count, "column"),
        .names.as_ref().map_or("no header".to_owned(), format_names)
    )]
    UnknownColumn { option: &'static str, selector: String, column_count: usize, names: Option<Vec<String>> },
    #[error("{column} is given to both {option} and --drop")]
    DroppedAndSelected { option: &'static str, column: ColumnLabel },
    #[error("{column} is given to --group, but is an input")]
    GroupIsInput { column: ColumnLabel },
    #[error("--task classify takes only one target column")]
    MultipleClassTargets,
    #[error("--task anomaly takes only one --label")]
    MultipleAnomalyLabels,
    #[error("{} is not an anomaly label: use 1 for an anomaly and 0 for a normal row", quote_text(.text))]
    InvalidAnomalyLabel { text: String },
    #[error("every row is labeled as an anomaly, but --task anomaly trains on normal rows, labeled 0")]
    NoNormalRows,
    #[error("{count} targets exceed the limit of {limit}")]
    TooManyTargets { count: usize, limit: usize },
    #[error("{count} inputs exceed the limit of {limit}")]
    TooManyInputs { count: usize, limit: usize },
    #[error(
        "no input is left among its {}; check --separator, --label, --drop and --keep-column, or give \
         --target-lags for a series of targets alone",
        format_count(*.column_count, "column")
    )]
    NoInputs { column_count: usize },
    #[error("every column holds dates or times, so none is the target; name one with --label")]
    NoTarget,
    #[error("--range applies only to a numeric input or target")]
    RangeNotApplicable,

    // Missing cells.
    #[error("{cell}; --missing drop omits such rows, and --missing fill uses an input's training mean")]
    MissingCell { cell: MissingCell },
    #[error(
        "{cell}, and {missing_count} of the column's {row_count} cells are missing; give --drop {selector}"
    )]
    MostCellsMissing { cell: MissingCell, missing_count: usize, row_count: usize, selector: String },
    #[error("every cell is missing; give --drop {selector}")]
    AllCellsMissing { selector: String },
    #[error("every row has a missing cell; --drop ignores a column that is mostly empty")]
    AllRowsDropped,

    // Numeric columns.
    #[error("{cell}")]
    NonNumeric { cell: NonNumericCell },
    #[error(
        "{cell}{}; correct it, or give --categorical {selector} if the column holds categories",
        describe_numeric_row(.numeric_row)
    )]
    NonNumericInput { cell: NonNumericCell, numeric_row: Option<RowLabel>, selector: String },
    #[error(
        "{cell}{}; correct it, or give --task classify if the column holds classes",
        describe_numeric_row(.numeric_row)
    )]
    NonNumericTarget { cell: NonNumericCell, numeric_row: Option<RowLabel> },
    #[error("{outlier}, and would set the column's scale; correct it, or {}", .outlier.describe_remedy())]
    Outlier { outlier: Outlier },
    #[error("{row} is a totals row: in {column_count} columns it holds the sum of the rows above; delete it")]
    TotalsRow { row: RowLabel, column_count: usize },
    #[error(
        "its {level_count} whole numbers could be classes or a quantity; give --task classify or --task regress"
    )]
    AmbiguousTask { level_count: usize },

    // Classes and categories. A target column has no `selector`.
    #[error("{cell}; {}", describe_level_remedy(.selector.as_deref()))]
    FormattedNumbers { cell: NonNumericCell, selector: Option<String> },
    #[error(
        "{} and {} differ only in case, spacing or form; spell them alike, or {}",
        quote_text(&.names[0]), quote_text(&.names[1]), describe_level_remedy(.selector.as_deref())
    )]
    SimilarLevels { names: [String; 2], selector: Option<String> },
    #[error(
        "{level_count} distinct texts in {row_count} rows look like names or dates; give --drop {selector}, or {}",
        describe_level_remedy(Some(.selector))
    )]
    MostlyUniqueTexts { level_count: usize, row_count: usize, selector: String },
    #[error("{} is not among the values that its @attribute line declares", quote_text(.name))]
    UndeclaredLevel { name: String },
    #[error("{} is longer than the limit of {limit} bytes; --drop ignores a column", quote_text(.name))]
    LevelNameTooLong { name: String, limit: usize },
    #[error(
        "{} occurs only here and is the start of {}, so the file appears truncated; \
         complete or delete the row, or move it up if the value is correct",
        quote_text(.prefix), quote_text(.name)
    )]
    TruncatedLevel { prefix: String, name: String },
    #[error(
        "more than the limit of {limit} classes; --label selects another target, and --task regress predicts a number"
    )]
    TooManyClasses { limit: usize },
    #[error("one-hot coding gives more than the limit of {limit} inputs; give --drop {selector}")]
    TooManyCategories { limit: usize, selector: String },

    // Mismatches with the training data or a stored schema.
    #[error("{} is spelled {} in the training data", quote_text(.text), quote_text(.expected))]
    MisspelledLevel { text: String, expected: String },
    #[error("{} is not a stored class", quote_text(.name))]
    UnknownClass { name: String },
    #[error("the target {} is absent", format_names(.names))]
    AbsentTargets { names: Vec<String> },
    #[error(
        "the file lacks {} of the training data: {}; it has {}",
        format_count(.absent.len(), "column"), format_names(.absent), format_names(.present)
    )]
    AbsentColumns { absent: Vec<String>, present: Vec<String> },
    #[error(
        "its {} could be the training file's columns without the target or the inputs and the target, \
         without the ignored columns; {}supply all {training_count} columns",
        format_count(*.column_count, "column"), if *.has_stored_names { "add a header row, or " } else { "" }
    )]
    AmbiguousColumns { column_count: usize, training_count: usize, has_stored_names: bool },
    #[error(
        "the file has {}, but the training data has {training_count}, or {unlabeled_count} without the target; \
         columns are matched by position unless both files have a header",
        format_count(*.column_count, "column")
    )]
    ColumnCountMismatch { column_count: usize, training_count: usize, unlabeled_count: usize },
    #[error("{option} changes the role of {column}; the target is {}", format_names(.targets))]
    RoleMismatch { option: &'static str, column: ColumnLabel, targets: Vec<String> },
    #[error("--task differs from the stored task")]
    TaskMismatch,
}

fn describe_numeric_row(row: &Option<RowLabel>) -> String {
    row.map(|row| format!(", unlike the cell in {row}")).unwrap_or_default()
}

fn describe_level_remedy(selector: Option<&str>) -> String {
    match selector {
        Some(selector) => format!("give --categorical {selector} if these are categories"),
        None => "give --task classify if these are classes".to_owned(),
    }
}

/// A cell without a value.
#[derive(Clone, Debug, thiserror::Error)]
pub enum MissingCell {
    #[error("the cell is empty")]
    Empty,
    #[error("{} marks a missing value", quote_text(.marker))]
    Marked { marker: String },
}

/// Text where a number is expected.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{} {reason}", quote_text(.text))]
pub struct NonNumericCell {
    pub text: String,
    pub reason: NonNumericReason,
}

/// Why text is not parsed as a number.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum NonNumericReason {
    #[error("is not a plain number (state the file's decimal mark with --decimal point or --decimal comma)")]
    NeedsDecimalMark,
    #[error("is not a plain number (give --decimal point if the whole file has that mark)")]
    NeedsDecimalPoint,
    #[error("is not a plain number (give --decimal comma if the whole file has that mark)")]
    NeedsDecimalComma,
    #[error("is not a finite number")]
    Infinite,
    #[error("is not a plain number (write it like -1234.5, without units or symbols)")]
    HasSymbols,
    #[error("is not a number")]
    Text,
}

/// A value far from the rest of its column.
#[derive(Clone, Debug, thiserror::Error)]
#[error(
    "{value} ({}) is far outside the other values, {} to {}",
    format_count(*.cell_count, "cell"), .inlier_range[0], .inlier_range[1]
)]
pub struct Outlier {
    pub value: f64,
    pub cell_count: usize,
    pub inlier_range: [f64; 2],
    pub selector: String,
}

impl Outlier {
    pub(crate) fn describe_remedy(&self) -> String {
        let Self { value, inlier_range: [min, max], selector, .. } = self;
        format!(
            "give --missing-value {value} --missing drop if it is not a measurement, or --range {selector}={}:{} if it is",
            min.min(*value),
            max.max(*value)
        )
    }
}
