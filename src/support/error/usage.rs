//! Errors in the use of an option.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use super::Error;

/// An error in the use of an option.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message describes it and its fields")]
pub enum UsageError {
    #[error("--{option} {value} is out of range: use {min} to {max}")]
    OutOfRange { option: &'static str, value: String, min: String, max: String },
    #[error("{option} needs --data")]
    RequiresData { option: &'static str },
    #[error("--{} and --{} name the same file", options[0], options[1])]
    SameFile { options: [&'static str; 2] },
    #[error("{} exists: choose another name, or replace it with --force", path.display())]
    OutputExists { path: PathBuf },
    #[error(
        "without --data, the built-in problem would replace {}, which was trained on other data: give --data, or \
         another file name",
        path.display()
    )]
    BuiltInReplacesModel { path: PathBuf },
    #[error(
        "explore ranks designs by a validation score, which --task anomaly lacks: size the core with `gen --device`"
    )]
    ExploreWithoutTargets,
    #[error("without --data the built-in problem is used, and {source}")]
    BuiltInMismatch { source: Box<Error> },
    #[error("{source} (options not given as flags come from {})", path.display())]
    WithConfig { path: PathBuf, source: Box<Error> },
}

impl UsageError {
    pub(super) fn exit_status(&self) -> u8 {
        2
    }
}

/// Returns the value of `--option`, or an error if it is outside `range`.
pub(crate) fn check_range<T: PartialOrd + Display>(
    option: &'static str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<T, UsageError> {
    if range.contains(&value) {
        return Ok(value);
    }
    let [value, min, max] = [&value, range.start(), range.end()].map(T::to_string);
    Err(UsageError::OutOfRange { option, value, min, max })
}
