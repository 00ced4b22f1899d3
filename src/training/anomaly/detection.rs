//! A detector's results against the labels, gathered batch by batch.

use itertools::Itertools;

use super::histogram::ScoreHistogram;
use crate::data::Targets;
use crate::design::widths::SCORE_FRACTION;
use crate::model::Prediction;

/// The word of a score of 1.
pub(super) const SCORE_UNIT: f64 = (1 << SCORE_FRACTION) as f64;

/// Returns an anomaly core's results as two values for each row: the score, and a flag of 0 or 1.
pub fn decode_scores(predictions: &[Prediction]) -> Targets {
    let decode = |row: &Prediction| [f64::from(row.outputs[0]) / SCORE_UNIT, row.outputs[1].into()];
    Targets::Values(predictions.iter().flat_map(decode).collect())
}

/// The scores and flags of normal rows and of anomalies, in memory that does not grow with the rows.
///
/// ```
/// use relm_hw::{data::Targets, training::anomaly::Detection};
///
/// let mut detection = Detection::default();
/// detection.add(&Targets::Values(vec![1.0, 0.0, 2.0, 0.0, 3.0, 1.0]), &Targets::Classes(vec![0, 1, 0]));
/// assert_eq!((detection.compute_auc(), detection.get_flag_rates()), (Some(0.5), [Some(0.5), Some(0.0)]));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Detection {
    histogram: ScoreHistogram,
    flagged_counts: [u64; 2],
}

impl Detection {
    /// Adds rows as [`decode_scores`] returns them. Rows without labels count as normal.
    ///
    /// # Panics
    /// If `predicted` holds no values, or there are fewer labels than rows.
    pub fn add(&mut self, predicted: &Targets, labels: &Targets) {
        let Targets::Values(values) = predicted else { panic!("predictions must be scores and flags") };
        for (row, [score, flag]) in values.as_chunks().0.iter().enumerate() {
            let is_anomaly = matches!(labels, Targets::Classes(classes) if classes[row] == 1);
            self.histogram.add((score * SCORE_UNIT) as i32, is_anomaly);
            self.flagged_counts[usize::from(is_anomaly)] += u64::from(*flag != 0.0);
        }
    }

    /// Returns the counts of normal rows and of anomalies.
    pub fn count_rows(&self) -> [u64; 2] {
        self.histogram.count_rows()
    }

    /// Returns the count of flagged rows.
    pub fn count_flagged(&self) -> u64 {
        self.flagged_counts.iter().sum()
    }

    /// Returns the false alarm rate and the detection rate. Each is `None` over no rows.
    pub fn get_flag_rates(&self) -> [Option<f64>; 2] {
        let totals = self.count_rows();
        [0, 1].map(|class| {
            (totals[class] > 0).then(|| self.flagged_counts[class] as f64 / totals[class] as f64)
        })
    }

    /// Returns the ROC curve: both rates for each threshold, from the highest down. It is empty unless there are
    /// normal rows and anomalies.
    pub fn list_roc_points(&self) -> Vec<(f64, f64)> {
        let [normal_total, anomaly_total] = self.count_rows();
        if normal_total == 0 || anomaly_total == 0 {
            return Vec::new();
        }
        let counts =
            std::iter::once([0; 2]).chain(self.histogram.iter_cumulative().map(|(_, counts)| counts));
        counts
            .map(|[normal, anomalous]| {
                (normal as f64 / normal_total as f64, anomalous as f64 / anomaly_total as f64)
            })
            .collect()
    }

    /// Returns the area under the ROC curve. Scores within 0.1 % of each other can count as a tie.
    pub fn compute_auc(&self) -> Option<f64> {
        let segments = self.list_roc_points().into_iter().tuple_windows();
        segments.map(|((x0, y0), (x1, y1))| (x1 - x0) * f64::midpoint(y0, y1)).reduce(|a, b| a + b)
    }

    /// Returns scores in ascending order, each with its counts of normal rows and of anomalies.
    pub(crate) fn iter_bins(&self) -> impl Iterator<Item = (f64, [u64; 2])> {
        self.histogram.iter_bins().map(|(score, counts)| (f64::from(score) / SCORE_UNIT, counts))
    }
}
