//! The threshold of a detector, and its rates on the test rows.

use std::fmt;

use serde::Serialize;

use super::detection::{Detection, SCORE_UNIT};
use crate::design::Design;
use crate::support::text::format_count;

/// The `anomaly` object of a report.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct AnomalyReport {
    /// The score above which a row is flagged. Without one, only rows with a clipped input are.
    pub threshold: Option<f64>,
    /// The flagged share of the normal test rows. Rows without a label count as normal.
    pub false_alarm_rate: Option<f64>,
    /// The flagged share of the anomalies.
    pub detection_rate: Option<f64>,
    /// The count of flagged test rows.
    pub flagged: u64,
    /// How the threshold was set; `None` if it was given.
    pub calibration: Option<Calibration>,
    #[serde(skip)]
    row_counts: [u64; 2],
}

/// The rows that a threshold was calibrated on.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Calibration {
    /// The value of `--false-alarm-rate`.
    pub requested_rate: f64,
    /// The normal rows, or windows.
    pub samples: usize,
    /// With fewer than these, the rate may be under half or over twice the request.
    pub required_samples: usize,
}

impl AnomalyReport {
    /// Returns the figures of `detection`, for a threshold that was calibrated on `calibration_count` samples, if any.
    pub fn new(design: &Design, detection: &Detection, calibration_count: Option<usize>) -> Self {
        let (anomaly, window) = (design.spec().anomaly, design.spec().window);
        let [false_alarm_rate, detection_rate] = detection.get_flag_rates();
        let calibration = anomaly.zip(calibration_count).map(|(anomaly, samples)| Calibration {
            requested_rate: anomaly.false_alarm_rate,
            samples,
            // Windows that overlap exceed a threshold together.
            required_samples: anomaly.count_calibration_samples() as usize
                * window.length.div_ceil(window.stride),
        });
        Self {
            threshold: anomaly.and_then(|anomaly| anomaly.threshold).map(|word| f64::from(word) / SCORE_UNIT),
            false_alarm_rate,
            detection_rate,
            flagged: detection.count_flagged(),
            calibration,
            row_counts: detection.count_rows(),
        }
    }
}

/// Each line ends with a newline.
impl fmt::Display for AnomalyReport {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.threshold {
            Some(threshold) => write!(out, "threshold: {threshold:.4}")?,
            None => write!(out, "threshold: none, so only a row with a clipped input is flagged")?,
        }
        if let Some(Calibration { requested_rate, samples, required_samples }) = self.calibration {
            write!(out, ", for a false alarm rate of {requested_rate} in cross-validation")?;
            if samples < required_samples {
                write!(
                    out,
                    "\n  warning: that rate needs {required_samples} normal training samples and there are {samples}, so \
                     the true rate may be far from it"
                )?;
            }
        }
        let rates = [self.false_alarm_rate, self.detection_rate];
        let nouns = ["normal or unlabeled row", "anomalous row"];
        let names = ["false alarm rate", "detection rate"];
        for (name, rate, row_count, noun) in itertools::izip!(names, rates, self.row_counts, nouns) {
            if let Some(rate) = rate {
                write!(
                    out,
                    "\n  {name}: {:.2} % of {}",
                    100.0 * rate,
                    format_count(row_count as usize, noun)
                )?;
            }
        }
        writeln!(out)
    }
}
