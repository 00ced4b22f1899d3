//! Anomaly detection on the PC: scales and a threshold from normal rows alone, and the figures of a detector.
//!
//! ```
//! use relm_hw::data::{Batch, Dataset, Targets};
//! use relm_hw::design::DesignOptions;
//! use relm_hw::training::TrainingJob;
//!
//! let circle = (0..2000).flat_map(|step| [f64::from(step).sin(), f64::from(step).cos()]);
//! let train = Batch { row_count: 2000, inputs: circle.collect(), targets: Targets::Absent };
//! let test = Batch { row_count: 2, inputs: vec![0.6, 0.8, 0.1, 0.2], targets: Targets::Classes(vec![0, 1]) };
//! let job = TrainingJob::new(Dataset::from_rows(2, 1, train, test)?, &DesignOptions::default())?;
//! let report = job.train(&mut |_| {})?.report;
//! assert_eq!(report.anomaly.unwrap().detection_rate, Some(1.0));
//! # Ok::<(), relm_hw::Error>(())
//! ```

mod calibration;
mod detection;
mod folds;
mod histogram;
mod reference;
mod report;

pub(super) use calibration::{
    calibrate_threshold, configure_job, discard_stale_threshold, needs_calibration,
};
pub use detection::{Detection, decode_scores};
pub(super) use reference::ReferenceDetector;
pub use report::{AnomalyReport, Calibration};
