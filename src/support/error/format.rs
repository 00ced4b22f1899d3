//! Errors from design, model and checkpoint files.

#![expect(missing_docs, reason = "the message of a variant documents it and its fields")]

use std::io;
use std::path::PathBuf;

use super::Error;

/// An error from design, model and checkpoint files.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FormatError {
    // Any stored file.
    #[error("{}: {cause}", .path.display())]
    InFile { path: PathBuf, cause: Box<Error> },
    #[error("a design file or model has at most {} MiB", .max_bytes >> 20)]
    FileTooLarge { max_bytes: u64 },
    #[error(
        "the format has version {version}, and this release reads up to version {max_version}{}",
        if .version > .max_version { ": install a later relm-hw" } else { "" }
    )]
    UnsupportedVersion { version: i64, max_version: i64 },
    #[error("{}", .0.to_string().trim_end())]
    Toml(Box<toml::de::Error>),

    // Design files.
    #[error("in [data]: {}", .0.to_string().trim_end())]
    InvalidDataTable(Box<toml::de::Error>),
    #[error("a design file needs the line `version = {version}`, or `version = 1` for release 0.1.0")]
    DesignVersionMissing { version: i64 },
    #[error(
        "the design file is truncated; restore it, or if you shortened it, append the line `{last_line}`"
    )]
    DesignTruncated { last_line: &'static str },

    // Models.
    #[error("this is not a model from `train --save`: {0}")]
    ModelSyntax(serde_json::Error),
    #[error("this is not a model from `train --save`: it has no version")]
    ModelVersionMissing,
    #[error(transparent)]
    ModelField(serde_json::Error),
    #[error(
        "checksum mismatch: stored {stored}, computed {computed}; restore the file, or train the model again"
    )]
    ModelChecksumMismatch { stored: Box<serde_json::Value>, computed: u32 },
    #[error("design hash mismatch: stored {stored}, computed {computed}")]
    DesignHashMismatch { stored: u32, computed: u32 },
    #[error("the model is corrupt: its design and its data differ in inputs, outputs or task")]
    ModelSchemaMismatch,
    #[error("the model is corrupt: it has {actual} weights, and its design needs {expected}")]
    WeightCountMismatch { actual: usize, expected: usize },
    #[error("the model is corrupt: weight {} does not fit in {bits} bits", .index + 1)]
    WeightOutOfRange { index: usize, bits: u32 },

    // Checkpoints.
    #[error("the checkpoint is truncated: it has {byte_count} bytes")]
    CheckpointTruncated { byte_count: usize },
    #[error("checkpoint {field} mismatch: stored {stored:#x}, expected {expected:#x}")]
    CheckpointFieldMismatch { field: &'static str, stored: u32, expected: u32 },
    #[error("the checkpoint holds {sample_count} samples, and the core at most {limit}; raise --sample-bits")]
    CheckpointTooManySamples { sample_count: u32, limit: u32 },
    #[error("checkpoint word {index} is {word}, which does not fit the core's {bits} bits")]
    CheckpointWordOutOfRange { index: usize, word: i64, bits: u32 },

    // Output paths.
    #[error("cannot write {}: this command reads it; choose another name", .path.display())]
    OutputIsInput { path: PathBuf },
    #[error("cannot write {}: it is a directory", .path.display())]
    OutputIsDirectory { path: PathBuf },
    #[error("cannot write {}: it is read-only", .path.display())]
    OutputIsReadOnly { path: PathBuf },
    #[error("cannot write {}: {source}", .path.display())]
    OutputNotWritable { path: PathBuf, source: io::Error },
}

impl FormatError {
    pub(super) fn exit_status(&self) -> u8 {
        2
    }
}

impl From<toml::de::Error> for FormatError {
    fn from(error: toml::de::Error) -> Self {
        Self::Toml(Box::new(error))
    }
}
