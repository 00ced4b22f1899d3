//! The crate's error type, and the exit status of each kind of error.

mod analysis;
mod board;
mod codegen;
mod data;
mod design;
mod explore;
mod format;
mod process;
mod serial;
mod solver;
mod tool;
mod training;
mod usage;

use std::path::{Path, PathBuf};

pub use analysis::*;
pub use board::*;
pub use codegen::*;
pub use data::*;
pub use design::*;
pub use explore::*;
pub use format::*;
pub use process::*;
pub use serial::*;
pub use solver::*;
pub use tool::*;
pub use training::*;
pub use usage::*;

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The cause of a failure.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// An error from `compare`.
    #[error(transparent)]
    Analysis(#[from] AnalysisError),
    /// An error in a board's description, or in its use with a design.
    #[error(transparent)]
    Board(#[from] BoardError),
    /// An error from writing an output directory.
    #[error(transparent)]
    Codegen(#[from] CodegenError),
    /// An error from reading and scaling a data set.
    #[error(transparent)]
    Data(#[from] DataError),
    /// An error from validating design options.
    #[error(transparent)]
    Design(#[from] DesignError),
    /// An error from the search of `explore`.
    #[error(transparent)]
    Explore(#[from] ExploreError),
    /// An error from design, model and checkpoint files.
    #[error(transparent)]
    Format(#[from] FormatError),
    /// An error from subprocesses.
    #[error(transparent)]
    Process(#[from] ProcessError),
    /// An error from a board on a serial port.
    #[error(transparent)]
    Serial(#[from] SerialError),
    /// An error from the float64 solvers.
    #[error(transparent)]
    Solver(#[from] SolverError),
    /// An error from simulation and synthesis.
    #[error(transparent)]
    Tool(#[from] ToolError),
    /// An error from training and prediction.
    #[error(transparent)]
    Training(#[from] TrainingError),
    /// An error in the use of an option.
    #[error(transparent)]
    Usage(#[from] UsageError),
    /// A file that the user named cannot be read.
    #[error("cannot read {}: {source}", path.display())]
    Read {
        /// The file.
        path: PathBuf,
        /// The operating system's error.
        source: std::io::Error,
    },
    /// A file cannot be written.
    #[error("cannot write {}: {source}", path.display())]
    Write {
        /// The file.
        path: PathBuf,
        /// The operating system's error.
        source: std::io::Error,
    },
}

impl Error {
    /// Names the file in an error from reading it: `.map_err(Error::reading(path))`.
    pub fn map_read_error(path: &Path) -> impl Fn(std::io::Error) -> Self + '_ {
        |source| Self::Read { path: path.to_owned(), source }
    }

    /// Names the file in an error from writing it: `.map_err(Error::writing(path))`.
    pub fn map_write_error(path: &Path) -> impl Fn(std::io::Error) -> Self + '_ {
        |source| Self::Write { path: path.to_owned(), source }
    }

    /// The process exit status: 2 for bad options or data, 1 for anything else.
    pub fn exit_status(&self) -> u8 {
        match self {
            Self::Analysis(error) => error.exit_status(),
            Self::Board(error) => error.exit_status(),
            Self::Codegen(error) => error.exit_status(),
            Self::Data(error) => error.exit_status(),
            Self::Design(error) => error.exit_status(),
            Self::Explore(error) => error.exit_status(),
            Self::Format(error) => error.exit_status(),
            Self::Process(error) => error.exit_status(),
            Self::Serial(error) => error.exit_status(),
            Self::Solver(error) => error.exit_status(),
            Self::Tool(error) => error.exit_status(),
            Self::Training(error) => error.exit_status(),
            Self::Usage(error) => error.exit_status(),
            Self::Read { .. } => 2,
            Self::Write { .. } => 1,
        }
    }
}
