//! The `online` object of a report.

use std::fmt;

use serde::Serialize;

use super::run::OnlineRun;
use crate::design::Design;
use crate::design::registers::Register;
use crate::microcode::Program;
use crate::model::OnlineTiming;
use crate::support::text::format_count;

/// The timing of an online core, and the updates of its job.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct OnlineReport {
    /// The shortest spacing of rows that the core sustains, in cycles.
    pub sample_period: u64,
    /// The worst latency of a prediction at that spacing or a longer one.
    pub latency: u64,
    /// The cycles of the job's longest update.
    pub update_cycles: u64,
    /// The spacing of the job's rows; `None` if each update ended before the next row.
    pub simulated_period: Option<u32>,
    /// The updates that converged.
    pub updates: u64,
    /// The updates that did not, and kept the earlier weights.
    pub failed_updates: u64,
    /// The intervals that were merged with an earlier one, since an update was still running.
    pub merged_updates: u64,
    /// The rows that waited for TREADY.
    pub stalled_rows: u64,
    /// The first samples of an anomaly job, of which none is flagged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warm_up_samples: Option<u32>,
    #[serde(skip)]
    sample_count: usize,
}

impl OnlineReport {
    pub(super) fn new(design: &Design, run: &OnlineRun, sample_count: usize) -> Self {
        let OnlineTiming { sample_period, latency, .. } = OnlineTiming::new(&Program::new(design));
        let warm_up =
            [Register::WarmUp, Register::Calibration].map(|register| register.get_reset_value(design));
        Self {
            sample_period,
            latency,
            update_cycles: run.updates.max_cycles,
            simulated_period: design.spec().online.and_then(|online| online.sample_period),
            updates: run.updates.converged,
            failed_updates: run.updates.failed,
            merged_updates: run.updates.merged,
            stalled_rows: run.stalled_row_count,
            warm_up_samples: design.is_anomaly_detector().then(|| warm_up.iter().sum()),
            sample_count,
        }
    }
}

/// Each line ends with a newline.
impl fmt::Display for OnlineReport {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { sample_period, latency, update_cycles, sample_count, .. } = *self;
        write!(
            out,
            "online: each of {} was predicted and then learned, ",
            format_count(sample_count, "sample")
        )?;
        match self.simulated_period {
            Some(period) => writeln!(out, "with a row every {period} cycles")?,
            None => writeln!(out, "and each update ended before the next row")?,
        }
        let (updates, merged) = (format_count(self.updates as usize, "update"), self.merged_updates);
        writeln!(out, "  {updates} of at most {update_cycles} cycles; {merged} more were merged with them")?;
        writeln!(
            out,
            "  the core sustains a row every {sample_period} cycles, with a latency of at most {latency}"
        )?;
        if self.updates + self.failed_updates == 0 {
            writeln!(
                out,
                "  warning: the samples do not fill one --update-interval, so every output was zero"
            )?;
        }
        if self.failed_updates > 0 {
            writeln!(out, "  warning: {} more failed, and kept the earlier weights", self.failed_updates)?;
        }
        if self.stalled_rows > 0 {
            let rows = format_count(self.stalled_rows as usize, "row");
            writeln!(
                out,
                "  warning: {rows} waited for the core; a source that cannot wait needs a longer period"
            )?;
        }
        match self.warm_up_samples {
            Some(count) if count as usize >= sample_count => {
                writeln!(out, "  warning: nothing was flagged, since the warm-up needs {count} samples")
            }
            Some(count) => writeln!(out, "  the warm-up, in which nothing is flagged, took {count} samples"),
            None => Ok(()),
        }
    }
}
