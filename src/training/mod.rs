//! A training job: from a data set and options to a trained core and its report.
//!
//! ```
//! use relm_hw::data::Dataset;
//! use relm_hw::design::DesignOptions;
//! use relm_hw::training::TrainingJob;
//!
//! let options = DesignOptions { hidden: Some(32), pes: Some(8), ..Default::default() };
//! let job = TrainingJob::new(Dataset::generate_waveform(1000, 500, 7), &options)?;
//! let trained = job.train(&mut |_| {})?;
//! trained.check_success()?;
//! assert!(trained.report.score.fixed > Some(0.75));
//! # Ok::<(), relm_hw::Error>(())
//! ```

mod activation;
pub mod anomaly;
mod clipping;
mod deployment;
mod exact;
mod hidden;
mod job;
mod online;
mod online_reference;
mod page;
mod predict;
mod progress;
mod reference;
mod regression;
mod report;
mod request;
mod scores;
mod selection;
mod train;
mod validation;

pub use clipping::Clipping;
pub use deployment::{Deployment, Times};
pub(crate) use deployment::{adapt_design, count_latency_cycles};
pub(crate) use exact::quantize_weights;
pub use exact::{build_exact_problem, compute_solver_error, dequantize_weights};
pub use hidden::QuantizationCost;
pub use job::TrainingJob;
pub(crate) use job::{apply_input_table, convert_dataset, resolve_design};
pub use online::{OnlineReport, OnlineResults};
pub use page::PredictionPage;
pub use predict::{EvaluationResult, Predictor};
pub use progress::Progress;
pub use reference::ReferenceNetwork;
pub use report::{CgnhResult, CycleCounts, DesignSummary, SampleCounts, TrainingReport};
pub use request::{JobOptions, ResolvedJob};
pub use scores::Scores;
pub use train::TrainingResult;
pub use validation::{Candidate, ValidationSample};
