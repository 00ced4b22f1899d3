//! The options of online operation and of anomaly detection.

use super::DesignOptions;
use super::registers::MAX_FORGET_SHIFT;
use super::widths::{SCORE_FRACTION, get_counter_bits};
use crate::Result;
use crate::support::error::{DesignError, check_range};

const MAX_UPDATE_INTERVAL: u32 = 1 << 24;
/// The samples in flight must fit in the quarter of the capacity that the pending sums leave free.
const MIN_ONLINE_SAMPLE_BITS: u32 = 8;
/// Calibration sets the threshold to the score of this rank, so the rate's relative deviation is 1/4.
pub const CALIBRATION_RANK: u32 = 16;
/// The score of a sample with a clipped input. It exceeds every threshold.
pub const MAX_SCORE: i32 = i32::MAX;

/// The options of online operation. The first two are the values of their registers after reset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OnlineSpec {
    /// The learned samples from one update to the next.
    pub update_interval: u32,
    /// Each interval forgets 2^−`forget_shift` of the sums; 0 forgets nothing.
    pub forget_shift: u32,
    /// The cycles between two rows of a simulated job. Without it, each update ends before the next row.
    pub sample_period: Option<u32>,
}

impl OnlineSpec {
    pub(super) fn from_options(options: &DesignOptions) -> Result<Option<Self>> {
        let forget_shift =
            check_range("forget-shift", options.forget_shift.unwrap_or(0), 0..=MAX_FORGET_SHIFT)?;
        let sample_period = options
            .sample_period
            .map(|period| check_range("sample-period", period, 1..=u32::MAX))
            .transpose()?;
        match check_range("update-interval", options.update_interval.unwrap_or(0), 0..=MAX_UPDATE_INTERVAL)? {
            0 if forget_shift > 0 => Err(DesignError::NeedsUpdateInterval { option: "forget-shift" }.into()),
            0 if sample_period.is_some() => {
                Err(DesignError::NeedsUpdateInterval { option: "sample-period" }.into())
            }
            0 => Ok(None),
            update_interval => Ok(Some(Self { update_interval, forget_shift, sample_period })),
        }
    }

    /// Returns the minimum width of the sample counter: an interval is below a quarter of its range.
    pub(super) fn get_min_sample_bits(self) -> u32 {
        (get_counter_bits(self.update_interval as usize) + 2).max(MIN_ONLINE_SAMPLE_BITS)
    }

    /// Returns the width at which the steady sample count is below half the range.
    pub(super) fn get_steady_sample_bits(self) -> u32 {
        get_counter_bits(self.update_interval as usize) + self.forget_shift + 2
    }
}

/// The options of `--task anomaly`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AnomalySpec {
    /// The fraction of normal samples that calibration lets exceed the threshold.
    pub false_alarm_rate: f64,
    /// The value of THRESHOLD after reset, as a score word. Without one, only clipped samples are flagged.
    pub threshold: Option<i32>,
}

impl AnomalySpec {
    pub(super) fn from_options(options: &DesignOptions) -> Result<Self> {
        let unit = f64::from(1 << SCORE_FRACTION);
        let to_word = |threshold| {
            check_range("threshold", threshold, 0.0..=f64::from(MAX_SCORE - 1) / unit)
                .map(|threshold| (threshold * unit).round() as i32)
        };
        let false_alarm_rate = options.false_alarm_rate.unwrap_or(0.01);
        Ok(Self {
            false_alarm_rate: check_range("false-alarm-rate", false_alarm_rate, 1e-6..=0.5)?,
            threshold: options.threshold.map(to_word).transpose()?,
        })
    }

    /// Returns the sample count from which the core calibrates the threshold.
    pub fn count_calibration_samples(self) -> u32 {
        (f64::from(CALIBRATION_RANK) / self.false_alarm_rate).round() as u32
    }
}
