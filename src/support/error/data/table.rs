//! Errors from parsing a file into rows and columns.

use std::ops::Range;

use super::NonNumericCell;
use crate::support::text::{format_count, format_names, quote_text};

const HEADER_REMEDY: &str = "give --header yes if this line names the columns, or --header no if it is data";
const ENCODING_REMEDY: &str = "save the table as \"CSV UTF-8\" or .xlsx, or extract it from the archive";
const WAV_REMEDY: &str = "save it as PCM of 8, 16, 24 or 32 bits, or as 32-bit floats";

/// An error in the syntax or layout of a data file. `detail` is the error text of a decoding library.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum TableError {
    // Any format.
    #[error("the file has no rows of data")]
    NoRows,
    #[error("the file changed while it was in use")]
    FileChanged,
    #[error("{count} columns exceed the limit of {limit}")]
    TooManyColumns { count: usize, limit: usize },
    #[error("only a .npy array takes its targets from another file; --label selects a column")]
    LabelFileUnsupported,
    #[error("the value is infinite")]
    InfiniteValue,

    // Compressed files and workbooks.
    #[error("the gzip data is corrupt or truncated: {detail}")]
    InvalidGzip { detail: String },
    #[error(
        "the file expands past the limit of {} MiB plus {max_ratio} times its size; \
         save the table as an uncompressed CSV file",
        .allowance_bytes >> 20
    )]
    ExpansionLimit { allowance_bytes: u64, max_ratio: u64 },
    #[error(
        "not a readable .xlsx workbook ({detail}); save the table as .xlsx or CSV, or extract it from the archive"
    )]
    InvalidWorkbook { detail: String },
    #[error("the worksheet's cells in row {row} are out of order; save the table again as .xlsx or CSV")]
    UnorderedWorksheetCells { row: u32 },

    // Text.
    #[error("longer than the limit of {limit} bytes, or a closing quote is missing")]
    LineTooLong { limit: usize },
    #[error("a NUL byte is not text; {}", ENCODING_REMEDY)]
    NulByte,
    #[error("invalid UTF-8; {}", ENCODING_REMEDY)]
    InvalidUtf8,
    #[error("a quote is never closed")]
    UnclosedQuote,
    #[error("this quote closes one in line {opening_line}, across whole rows; remove both")]
    QuoteSpansRows { opening_line: u64 },

    // Delimited text.
    #[error(
        "{}, but the table has {}; correct or delete the line",
        format_count(*.cell_count, "cell"), format_count(*.column_count, "column")
    )]
    RowWidthMismatch { cell_count: usize, column_count: usize },
    #[error(
        "{}, but the table has {}; correct the line, or give --skip-lines {skip_lines} if the table starts below",
        format_count(*.cell_count, "cell"), format_count(*.column_count, "column")
    )]
    AmbiguousTitle { cell_count: usize, column_count: usize, skip_lines: u64 },
    #[error(
        "{}, but the table has {}; {} --skip-lines {skip_lines} to ignore it",
        format_count(*.name_count, "name"), format_count(*.column_count, "column"), .remedy.describe()
    )]
    HeaderWidthMismatch { name_count: usize, column_count: usize, skip_lines: u64, remedy: HeaderRemedy },
    #[error(
        "this looks like a header below the first row; \
         give --skip-lines {skip_lines} if the table starts here, or delete the line"
    )]
    HeaderBelowData { skip_lines: u64 },
    #[error("{cell}, but others in the line are; {}", HEADER_REMEDY)]
    MixedFirstRow { cell: NonNumericCell },
    #[error("these numbers may be column names or values; {}", HEADER_REMEDY)]
    AmbiguousNumericHeader,
    #[error(
        "{} may start a comment or a row; put the cell in double quotes if it is a value, or delete the line",
        quote_text(.text)
    )]
    AmbiguousComment { text: String },
    #[error(
        "the point in {} may group thousands; \
         give --decimal comma if it does, or --decimal point if it is the decimal mark",
        quote_text(.text)
    )]
    AmbiguousDecimalPoint { text: String },
    #[error("{} is in an empty column; delete the cell", quote_text(.text))]
    CellInEmptyColumn { text: String },

    // ARFF.
    #[error("the header exceeds the limit of {limit} bytes")]
    ArffHeaderTooLong { limit: usize },
    #[error("expected @attribute or @data, not {}", quote_text(.text))]
    ArffUnknownKeyword { text: String },
    #[error("the file has no @data line")]
    ArffMissingDataKeyword,
    #[error("the type {} is not numeric, string, date or a list in braces", quote_text(.name))]
    ArffUnknownType { name: String },
    #[error("expected a value, not a brace")]
    ArffUnexpectedBrace,
    #[error("unexpected end of line: expected a value or a closing brace")]
    ArffUnexpectedEnd,
    #[error("instance weights other than 1 are not supported; delete the weight")]
    ArffInstanceWeight,
    #[error(
        "{}, but the header declares {}; write ? for a missing value, and quote a value that contains a space",
        format_count(*.value_count, "value"), format_count(*.attribute_count, "attribute")
    )]
    ArffValueCountMismatch { value_count: usize, attribute_count: usize },
    #[error("the index {} is outside {range:?}", quote_text(.text))]
    ArffIndexOutOfRange { text: String, range: Range<usize> },

    // LIBSVM.
    #[error("{} is not of the form index:number", quote_text(.pair))]
    LibsvmInvalidPair { pair: String },
    #[error("{} has an index past the limit of {limit} inputs", quote_text(.pair))]
    LibsvmIndexTooLarge { pair: String, limit: usize },
    #[error("{} does not hold a finite number", quote_text(.pair))]
    LibsvmInfiniteValue { pair: String },
    #[error("the index {index} occurs twice")]
    LibsvmDuplicateIndex { index: usize },
    #[error("{} is several labels; a row can have one", quote_text(.label))]
    LibsvmMultipleLabels { label: String },
    #[error(
        "the indices count from {base}, and those of the training data from {}; {} every index",
        1 - .base, if *.base == 0 { "add 1 to" } else { "subtract 1 from" }
    )]
    LibsvmIndexBaseMismatch { base: usize },

    // WAV.
    #[error("not a readable WAV file ({detail}); {}", WAV_REMEDY)]
    InvalidWav { detail: String },
    #[error("the WAV header declares {expected_bytes} bytes of samples, but the file has {actual_bytes}")]
    WavTruncated { expected_bytes: u64, actual_bytes: u64 },
    #[error("samples of {bits} bits are padded to {container_bits} bits; {}", WAV_REMEDY)]
    WavPaddedSamples { bits: u16, container_bits: u64 },

    // NumPy.
    #[error("not a .npy array of plain numbers and supported size; save it with astype(\"float32\")")]
    NpyUnsupported,
    #[error("the .npy header is corrupt")]
    NpyInvalidHeader,
    #[error("the array's shape is {shape:?}; reshape it to (rows, columns)")]
    NpyInvalidShape { shape: Vec<u64> },
    #[error("the array of shape ({rows}, {columns}) needs {expected_bytes} bytes, but it has {actual_bytes}")]
    NpySizeMismatch { rows: u64, columns: u64, expected_bytes: u64, actual_bytes: u64 },
    #[error("the label array has {label_count} rows, but the inputs have {row_count}")]
    NpyLabelCountMismatch { label_count: u64, row_count: u64 },
    #[error("not a readable .npz archive ({detail}); save the arrays with numpy.savez")]
    InvalidNpz { detail: String },
    #[error("the array {name:?} is missing; the archive has {}", if .found.is_empty() { "none".into() } else { format_names(.found) })]
    NpzArrayMissing { name: &'static str, found: Vec<String> },
}

/// How a header of another width than the data can be used.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HeaderRemedy {
    ConfirmRowNames,
    ConfirmUnusedNames,
    CorrectLine,
}

impl HeaderRemedy {
    fn describe(self) -> &'static str {
        match self {
            Self::ConfirmRowNames => "give --header yes if the first column holds row names, or",
            Self::ConfirmUnusedNames => "give --header yes if the last names are unused, or",
            Self::CorrectLine => "correct the line, or give",
        }
    }
}
