//! Errors in a board's description, and in its use with a design.

use itertools::Itertools;

use super::tool::{Shortage, ToolError};

/// An error in a board's description, or in its use with a design.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message describes it and its fields")]
pub enum BoardError {
    #[error("unknown board {name:?}: use one of {built_in_names}, or give --board the path of a board file")]
    UnknownName { name: String, built_in_names: String },
    #[error("cannot read the board file: {source}")]
    Read { source: std::io::Error },
    #[error(transparent)]
    Parse(#[from] Box<toml::de::Error>),
    #[error(
        "the board's {key} {value:?} must start with a letter or digit, and hold only letters, digits, '-', '_' and '.'"
    )]
    InvalidWord { key: &'static str, value: String },
    #[error("the board uses pin {pin} twice")]
    DuplicatePin { pin: String },
    #[error("a board's device must be an ECP5 or an iCE40, not {device}")]
    UnsupportedDevice { device: &'static str },
    #[error(transparent)]
    SpeedGrade(#[from] Box<ToolError>),
    #[error("no PLL setting makes clock_mhz {clock_mhz} from oscillator_mhz {oscillator_mhz}")]
    UnreachableClock { oscillator_mhz: f64, clock_mhz: f64 },
    #[error(
        "baud_rate {baud_rate} is not within 2 % of clock_mhz {clock_mhz} divided by an integer of 8 or more"
    )]
    UnreachableBaudRate { baud_rate: u32, clock_mhz: f64 },
    #[error("the serial bridge of --board needs AXI4-Lite: omit --bus wishbone")]
    NeedsAxi,
    #[error("the board {board} has speed grade {actual}: omit --speed-grade {requested}")]
    OtherSpeedGrade { requested: u8, actual: u8, board: String },
    #[error("--device {device} is not the FPGA of the board {board}: omit --device")]
    OtherDevice { device: &'static str, board: String },
    #[error(
        "the core and its serial bridge do not fit the board {board}, with an estimated {} at --pes {pes} and \
         {node_count} features: use a larger board, or smaller sizes and widths",
        shortages.iter().join(", ")
    )]
    ExceedsCapacity { board: String, shortages: Vec<Shortage>, pes: usize, node_count: usize },
}

impl BoardError {
    pub(super) fn exit_status(&self) -> u8 {
        2
    }
}
