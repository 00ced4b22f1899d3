//! The scores of a model, and of its baseline.

use std::fmt;

use itertools::Itertools;
use serde::Serialize;

use super::EvaluationResult;
use super::clipping::serialize_map;
use crate::data::{Schema, Score, Task};

/// An R² within this of the baseline's, or of 0, is no improvement.
const MIN_R2_GAIN: f64 = 0.01;

/// The scores on the test rows. The three models have the same hidden weights.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Scores {
    /// `accuracy`, which is a fraction, `r2` or `auc`. An AUC needs normal rows and anomalies.
    pub metric: &'static str,
    /// The core's.
    pub fixed: Option<f64>,
    /// The float64 closed form's.
    pub float64: Option<f64>,
    /// That of CGNH in float64.
    pub cgnh: Option<f64>,
    /// That of predicting the training rows' majority class or mean, or a series' previous target.
    pub baseline: Option<f64>,
    /// Which of those it is.
    #[serde(skip)]
    pub baseline_description: &'static str,
    /// For a regression, that of linear least squares in float64 on the same rows.
    pub linear: Option<f64>,
    /// Whether the core's score exceeds the baseline by more than chance.
    pub beats_baseline: Option<bool>,
    /// The core's mean recall.
    pub balanced_accuracy: Option<f64>,
    /// The core's recall for each class that has test rows.
    #[serde(serialize_with = "serialize_map")]
    pub recall: Vec<(String, f64)>,
    /// The classes that have test rows and were never predicted.
    pub never_predicted: Vec<String>,
}

impl Scores {
    /// No score yet.
    pub(super) fn new(schema: &Schema) -> Self {
        Self {
            metric: if schema.task() == Task::Anomaly { "auc" } else { Score::new(schema).get_metric() },
            fixed: None,
            float64: None,
            cgnh: None,
            baseline: None,
            baseline_description: "",
            linear: None,
            beats_baseline: None,
            balanced_accuracy: None,
            recall: Vec::new(),
            never_predicted: Vec::new(),
        }
    }

    /// The core's scores.
    pub(crate) fn from_evaluation(
        schema: &Schema,
        EvaluationResult { score, baseline, baseline_description, detection, .. }: &EvaluationResult,
    ) -> Self {
        if let Some(detection) = detection {
            return Self { fixed: detection.compute_auc(), ..Self::new(schema) };
        }
        let (fixed, baseline, classes) = (score.compute_value(), baseline.compute_value(), schema.classes());
        let threshold = if classes.is_empty() {
            baseline.max(0.0) + MIN_R2_GAIN
        } else {
            let standard_error = (baseline * (1.0 - baseline) / score.row_count().max(1) as f64).sqrt();
            baseline + (2.0 * standard_error).min(0.5 * (1.0 - baseline))
        };
        let recalls = classes.iter().zip(score.get_recalls());
        Self {
            fixed: Some(fixed),
            baseline: Some(baseline),
            baseline_description,
            beats_baseline: Some(fixed > threshold),
            balanced_accuracy: score.get_balanced_accuracy(),
            recall: recalls.filter_map(|(class, recall)| Some((class.clone(), recall?))).collect(),
            never_predicted: score
                .find_unpredicted_classes()
                .into_iter()
                .map(|class| classes[class].clone())
                .collect(),
            ..Self::new(schema)
        }
    }

    /// Formats a score: a percentage, or R² or an AUC to four decimals.
    pub fn format_score(metric: &str, score: f64) -> String {
        if !matches!(metric, "r2" | "auc") {
            format!("{:.2} %", 100.0 * score)
        } else {
            format!("{score:.4}")
        }
    }
}

/// Each line ends with a newline. Nothing is written unless the core was scored.
impl fmt::Display for Scores {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let format_score = |score: f64| Self::format_score(self.metric, score);
        let Some(fixed) = self.fixed else { return Ok(()) };
        let Some(baseline) = self.baseline else {
            return writeln!(out, "{}: {}", self.metric, format_score(fixed));
        };
        let predictor = self.baseline_description;
        writeln!(
            out,
            "{}: {}, against a baseline of {} ({predictor})",
            self.metric,
            format_score(fixed),
            format_score(baseline)
        )?;
        if let Some(linear) = self.linear {
            write!(out, "  linear least squares: {}", format_score(linear))?;
            // Four decimals of R² hide any difference below −40 dB.
            let loss_db = 10.0 * ((1.0 - fixed) / (1.0 - linear)).log10();
            if loss_db.is_finite() {
                let direction = if loss_db > 0.0 { "higher" } else { "lower" };
                write!(out, "; the core's squared error is {:.1} dB {direction}", loss_db.abs())?;
            }
            writeln!(out)?;
        }
        if let Some(balanced) = self.balanced_accuracy {
            let mut recalls =
                self.recall.iter().map(|(class, recall)| format!("{class:?} {}", format_score(*recall)));
            writeln!(
                out,
                "  balanced accuracy: {}\n  recall: {}",
                format_score(balanced),
                recalls.join(", ")
            )?;
        }
        if self.beats_baseline == Some(false) {
            writeln!(out, "  warning: the model is no better than the baseline")?;
        }
        if !self.never_predicted.is_empty() {
            let mut classes = self.never_predicted.iter().map(|class| format!("{class:?}"));
            writeln!(out, "  warning: the model never predicts {}", classes.join(", "))?;
        }
        Ok(())
    }
}
