//! The options that describe a data file.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Result;
pub use crate::design::Task;
use crate::design::Window;
use crate::support::error::UsageError;

/// Which files to read, and how. An unset option is inferred from the file.
#[derive(Clone, Debug, Default)]
pub struct DataOptions {
    /// The training file. `None` selects the built-in waveform problem.
    pub data: Option<PathBuf>,
    /// The test file. `None` holds out rows of the training file.
    pub test: Option<PathBuf>,
    /// The target columns, by name or by number from 1. Empty selects the last column.
    pub label: Vec<String>,
    /// The columns to ignore.
    pub drop: Vec<String>,
    /// Classification, regression or anomaly detection.
    pub task: Option<Task>,
    /// The handling of missing cells. `None` makes one an error.
    pub missing: Option<MissingPolicy>,
    /// The numbers or texts that mark a missing cell.
    pub missing_value: Vec<String>,
    /// The stated ranges of inputs and targets.
    pub range: Vec<ColumnRange>,
    /// The columns to use although they resemble an identifier or a timestamp.
    pub keep_column: Vec<String>,
    /// The method of holding out test rows.
    pub split: Option<SplitMethod>,
    /// The column at whose changes the window restarts.
    pub group: Option<String>,
    /// How rows become samples. `None` keeps the window of a stored schema.
    pub window: Option<Window>,
    /// Whether the job is online, so that only the first 30 % of the rows are training rows.
    pub is_online: bool,
    /// Whether to ignore a stored schema.
    pub infer_schema: bool,
    /// Whether to accept values far outside the range of a stored schema.
    pub allow_out_of_range: bool,
    /// The numeric columns to one-hot code.
    pub categorical: Vec<String>,
    /// Whether the first row names the columns.
    pub header: Option<bool>,
    /// The cell separator.
    pub separator: Option<Separator>,
    /// The decimal mark.
    pub decimal: Option<DecimalMark>,
    /// The number of lines above the table.
    pub skip_lines: Option<u64>,
    /// The .npy targets of a .npy training file.
    pub labels: Option<PathBuf>,
    /// The .npy targets of a .npy test file.
    pub test_labels: Option<PathBuf>,
}

impl DataOptions {
    /// Every file that the options name.
    pub fn list_files(&self) -> impl Iterator<Item = &Path> {
        [&self.data, &self.test, &self.labels, &self.test_labels].into_iter().filter_map(Option::as_deref)
    }

    /// Whether a row without a target is kept, to be predicted only.
    pub(super) fn keeps_unlabeled_rows(&self) -> bool {
        self.is_online && self.missing != Some(MissingPolicy::Drop)
    }

    /// Whether the options make a file a time series.
    pub(super) fn is_series(&self) -> bool {
        self.is_online || self.group.is_some() || self.window.is_some_and(Window::is_enabled)
    }

    /// Fails if an option that requires `--data` is set.
    pub(crate) fn check_no_file_options(&self) -> Result<()> {
        let file_options = [
            ("--test", self.test.is_some()),
            ("--label", !self.label.is_empty()),
            ("--drop", !self.drop.is_empty()),
            ("--categorical", !self.categorical.is_empty()),
            ("--missing-value", !self.missing_value.is_empty()),
            ("--range", !self.range.is_empty()),
            ("--keep-column", !self.keep_column.is_empty()),
            ("--split", self.split.is_some()),
            ("--group", self.group.is_some()),
            ("--task regress", self.task == Some(Task::Regress)),
            ("--task anomaly", self.task == Some(Task::Anomaly)),
            ("--labels", self.labels.is_some()),
            ("--test-labels", self.test_labels.is_some()),
        ];
        match file_options.iter().find(|(_, is_set)| *is_set) {
            Some(&(option, _)) => Err(UsageError::RequiresData { option }.into()),
            None => Ok(()),
        }
    }
}

/// The values that a column can take, as `--range` states them.
#[derive(Clone, Debug, PartialEq)]
pub struct ColumnRange {
    /// The column's name, or its number from 1.
    pub column: String,
    /// The minimum and the maximum.
    pub limits: [f64; 2],
}

impl FromStr for ColumnRange {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let (column, limits) = text.rsplit_once('=')?;
            let (min, max) = limits.split_once(':')?;
            let limits = [min.trim().parse().ok()?, max.trim().parse().ok()?];
            is_valid_range(limits).then(|| Self { column: column.to_owned(), limits })
        };
        parse().ok_or("expected COLUMN=MIN:MAX, with finite numbers and MIN less than MAX")
    }
}

pub(super) fn is_valid_range([min, max]: [f64; 2]) -> bool {
    min.is_finite() && max.is_finite() && min < max
}

/// How test rows are held out of the training file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SplitMethod {
    /// 3 of every 10 rows of each class, chosen with a fixed seed.
    Random,
    /// The last 30 % of the rows.
    Chronological,
}

/// The handling of a row with a missing cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MissingPolicy {
    /// Omits the row.
    Drop,
    /// Imputes the input's training mean. A row without its target is omitted.
    Fill,
}

/// The cell separator of a text file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Separator {
    /// One tab
    Tab,
    /// ;
    Semicolon,
    /// |
    Bar,
    /// ,
    Comma,
    /// Any run of spaces and tabs
    Space,
}

/// The mark between a number's integer part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    /// 1.5
    Point,
    /// 1,5
    Comma,
}
