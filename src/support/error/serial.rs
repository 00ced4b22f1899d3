//! Errors from a board on a serial port.

use std::io;
use std::time::Duration;

/// An error from a board on a serial port.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message describes it and its fields")]
pub enum SerialError {
    #[error("cannot open --port {port}: {source}")]
    Open { port: String, source: serialport::Error },
    #[error("{port} was disconnected: {source}")]
    Disconnected { port: String, source: io::Error },
    #[error(
        "no valid response from {port} within the timeout of {timeout:?}: check the cable, that `make flash` has \
         loaded the bitstream, and that its baud rate is {baud_rate}"
    )]
    NoResponse { port: String, timeout: Duration, baud_rate: u32 },
    #[error(
        "{port} responds, but made no progress within the timeout of {timeout:?}: the core is stalled, or the line \
         loses most frames"
    )]
    NoProgress { port: String, timeout: Duration },
    #[error("the board on {port} was reset during the job, and has lost its sums and weights")]
    BoardReset { port: String },
    #[error(
        "the board holds a core of another design: {register} reads {actual:#010x}, expected {expected:#010x}. Give \
         --config the design.toml of its bitstream, or run `make flash`"
    )]
    OtherDesign { register: String, actual: u32, expected: u32 },
    #[error("the board differs from the model: {item} is {actual}, expected {expected}")]
    Mismatch { item: String, actual: String, expected: String },
    #[error(
        "the solve should take {expected_cycles} cycles, but was still running after them and the timeout of {timeout:?}"
    )]
    SolveTimeout { timeout: Duration, expected_cycles: u64 },
    #[error("--restore needs --config, with the design.toml of a core that was generated from data")]
    RestoreWithoutSchema,
    #[error(
        "with --sample-period or --horizon, an online job depends on cycle timing that a serial line lacks: use `sim`"
    )]
    OnlineTiming,
}

impl SerialError {
    pub(super) fn exit_status(&self) -> u8 {
        match self {
            Self::Open { .. }
            | Self::OtherDesign { .. }
            | Self::RestoreWithoutSchema
            | Self::OnlineTiming => 2,
            _ => 1,
        }
    }
}
