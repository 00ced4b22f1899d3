//! Errors from simulation and synthesis.

use std::path::PathBuf;
use std::process::ExitStatus;
use std::{fmt, io};

use itertools::Itertools;

/// An error from simulation and synthesis.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message describes it and its fields")]
pub enum ToolError {
    #[error("--speed-grade {grade} is out of range for {device}: use {slowest} (the slowest) to {fastest}")]
    SpeedGradeOutOfRange { grade: u8, device: &'static str, slowest: u8, fastest: u8 },
    #[error("{device} has only one speed grade: omit --speed-grade")]
    SingleSpeedGrade { device: &'static str },
    #[error("--freq {mhz} is out of range: use 1 to 1000, in MHz")]
    FrequencyOutOfRange { mhz: f64 },
    #[error("--keep {} is not empty: name a new directory", path.display())]
    KeepDirectoryNotEmpty { path: PathBuf },
    #[error("by the estimate, {0}\n--force synthesizes it regardless")]
    EstimateExceedsCapacity(CapacityError),
    #[error(transparent)]
    ExceedsCapacity(CapacityError),
    #[error(
        "the core reaches {achieved_mhz:.2} MHz, short of --freq {required_mhz}: raise --tries, or lower --pes"
    )]
    TimingNotMet { achieved_mhz: f64, required_mhz: f64 },
    #[error("cannot run {program}: {source}")]
    Pipe { program: &'static str, source: io::Error },
    #[error(
        "{program} failed ({status}): {error_line}\n{}",
        log.as_ref().map_or("--keep DIR keeps its log".to_owned(), |log| format!("its log is {}", log.display()))
    )]
    Exit { program: &'static str, status: ExitStatus, error_line: String, log: Option<PathBuf> },
    #[error("cannot read the tool's report {file_name}: {source}")]
    ReadReport { file_name: String, source: io::Error },
    #[error("cannot parse the tool's report {file_name}: {source}")]
    ParseReport { file_name: String, source: serde_json::Error },
    #[error("{program} reported no {item}")]
    IncompleteReport { program: &'static str, item: &'static str },
    #[error("cannot start the simulator: {source}")]
    SimulatorStart { source: io::Error },
    #[error("the simulator stopped in cycle {cycle}")]
    SimulatorStopped { cycle: u64 },
    #[error("the testbench failed: {failure_line}")]
    TestbenchFailed { failure_line: String },
    #[error("the simulator ended without PASS or FAIL:\n{}", output_lines.join("\n"))]
    TestbenchIncomplete { output_lines: Vec<String> },
    #[error("the RTL differs from the model: {first_mismatch}")]
    RtlMismatch { mismatch_count: usize, first_mismatch: String },
}

impl ToolError {
    pub(super) fn exit_status(&self) -> u8 {
        match self {
            Self::SpeedGradeOutOfRange { .. }
            | Self::SingleSpeedGrade { .. }
            | Self::FrequencyOutOfRange { .. }
            | Self::KeepDirectoryNotEmpty { .. } => 2,
            _ => 1,
        }
    }
}

/// A resource of which a core requires more than a device has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shortage {
    /// Its name, such as `LUTs`.
    pub resource: &'static str,
    /// The core's amount.
    pub required: u64,
    /// The device's amount.
    pub available: u64,
}

impl fmt::Display for Shortage {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {} of {}", self.required, self.resource, self.available)
    }
}

/// A core does not fit a device.
#[derive(Debug, thiserror::Error)]
pub struct CapacityError {
    /// The device's name.
    pub device: &'static str,
    /// The resources that it lacks.
    pub shortages: Vec<Shortage>,
    /// Options with a value, any one of which makes the core fit by the estimate.
    pub remedies: Vec<(&'static str, usize)>,
    /// A device that the unchanged core fits by the estimate.
    pub alternative_device: Option<&'static str>,
}

impl fmt::Display for CapacityError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(
            out,
            "the core does not fit the {}: it needs {}",
            self.device,
            self.shortages.iter().format(", ")
        )?;
        if self.remedies.is_empty() {
            out.write_str(
                "No single option is enough. Lower --pes and --hidden together, and narrow the words with \
                 --feature-bits, --sample-bits, --matrix-bits and --state-bits (a larger --ridge allows narrower ones)",
            )?;
        } else {
            let remedies = self.remedies.iter().map(|(option, value)| format!("--{option} {value}"));
            write!(out, "Any one of these should fit: {}", remedies.format(", "))?;
        }
        self.alternative_device
            .map_or(Ok(()), |device| write!(out, "\nAs it is, it should fit --device {device}"))
    }
}
