//! The flags that describe a data file.

use std::path::PathBuf;

use clap::builder::BoolishValueParser;

use super::adapters::{impl_args, impl_value_enum};
use crate::data::{ColumnRange, DataOptions, DecimalMark, MissingPolicy, Separator, SplitMethod};
use crate::design::{Task, Window};

impl_args! {
    DataOptions {
        /// Rows to read: CSV or other separated text, ARFF or LIBSVM, plain or gzip; .xlsx or .npy (default: the built-in waveform problem)
        #[arg(long, value_name = "FILE", help_heading = "Data")]
        data: Option<PathBuf>,
        /// Test rows, matched to the training columns by name (default: 30 % of --data, see --split)
        #[arg(long, value_name = "FILE", help_heading = "Data")]
        test: Option<PathBuf>,
        /// Target column, by name or by number from 1; repeat it for several regression targets (default: the last). With --task anomaly, an optional column that marks anomalies with 1
        #[arg(long, value_name = "COLUMN", help_heading = "Data")]
        label: Vec<String>,
        /// Column to ignore, by name or by number from 1; may be repeated
        #[arg(long, value_name = "COLUMN", help_heading = "Data")]
        drop: Vec<String>,
        /// What to learn (default: inferred from the target column)
        #[arg(long, help_heading = "Data")]
        task: Option<Task>,
        /// The handling of missing cells (default: stop with an error)
        #[arg(long, value_name = "ACTION", help_heading = "Data")]
        missing: Option<MissingPolicy>,
        /// A number or text that marks a missing cell, such as -999; may be repeated
        #[arg(long, value_name = "VALUE", allow_hyphen_values = true, help_heading = "Data")]
        missing_value: Vec<String>,
        /// The values that an input or target can take in the field; may be repeated (default: from the data, with headroom)
        #[arg(long, value_name = "COLUMN=MIN:MAX", help_heading = "Data")]
        range: Vec<ColumnRange>,
        /// Column to use although it looks like an identifier or a timestamp; may be repeated
        #[arg(long, value_name = "COLUMN", help_heading = "Data")]
        keep_column: Vec<String>,
        /// How test rows are held out without --test (default: inferred)
        #[arg(long, value_name = "METHOD", help_heading = "Data")]
        split: Option<SplitMethod>,
        /// Windows restart where this column changes; it may be the label
        #[arg(long, value_name = "COLUMN", help_heading = "Streams")]
        group: Option<String>,
        /// The design flags give the window.
        #[arg(skip)]
        window: Option<Window>,
        /// `--update-interval` is one of the design flags.
        #[arg(skip)]
        is_online: bool,
        /// Take the columns, classes and scaling from --data, not from --config
        #[arg(long, help_heading = "Data")]
        infer_schema: bool,
        /// Accept a file that appears to be in other units than the stored training data
        #[arg(long, help_heading = "Data")]
        allow_out_of_range: bool,
        /// Input column to one-hot code even though it holds numbers; may be repeated
        #[arg(long, value_name = "COLUMN", help_heading = "File layout")]
        categorical: Vec<String>,
        /// Whether the first row names the columns (default: inferred)
        #[arg(long, value_name = "yes|no", value_parser = BoolishValueParser::new())]
        #[arg(hide_possible_values = true, help_heading = "File layout")]
        header: Option<bool>,
        /// The cell separator (default: inferred)
        #[arg(long, help_heading = "File layout")]
        separator: Option<Separator>,
        /// The decimal mark (default: inferred)
        #[arg(long, value_name = "MARK", help_heading = "File layout")]
        decimal: Option<DecimalMark>,
        /// Lines above the table (default: inferred)
        #[arg(long, value_name = "COUNT", help_heading = "File layout")]
        skip_lines: Option<u64>,
        /// A .npy array of targets for a .npy --data that holds only inputs
        #[arg(long, value_name = "FILE", help_heading = "File layout")]
        labels: Option<PathBuf>,
        /// A .npy array of targets for a .npy --test that holds only inputs
        #[arg(long, value_name = "FILE", help_heading = "File layout")]
        test_labels: Option<PathBuf>,
    }
}

impl_value_enum!(Task {
    Anomaly = "anomaly": "Learn unlabeled normal rows, and score how unlike them a sample is",
    Classify = "classify": "Predict a class",
    Regress = "regress": "Predict one or more numbers",
});

impl_value_enum!(SplitMethod {
    Random = "random": "3 of every 10 rows of each class, chosen with a fixed seed",
    Chronological = "chronological": "The last 30 % of the rows",
});

impl_value_enum!(MissingPolicy {
    Drop = "drop": "Omit the row",
    Fill = "fill": "Use the input's mean over the training rows; a row without its target is omitted",
});

impl_value_enum!(Separator {
    Tab = "tab": "One tab",
    Semicolon = "semicolon": ";",
    Bar = "bar": "|",
    Comma = "comma": ",",
    Space = "space": "Any run of spaces and tabs",
});

impl_value_enum!(DecimalMark {
    Point = "point": "1.5",
    Comma = "comma": "1,5",
});
