//! Accuracy and R², gathered batch by batch.

use super::stats::{RunningStats, clamp_finite, is_noise};
use super::{Schema, Targets, Task};

/// Compares predictions with the targets, in memory that does not grow with the rows.
///
/// ```
/// use relm_hw::data::{Dataset, Score, Targets};
///
/// let mut score = Score::new(Dataset::generate_waveform(10, 10, 1).schema());
/// score.add(&Targets::Classes(vec![0, 1, 2, 2]), &Targets::Classes(vec![0, 1, 2, 0]));
/// assert_eq!((score.get_metric(), score.compute_value()), ("accuracy", 0.75));
/// ```
#[derive(Clone, Debug)]
pub struct Score {
    task: Task,
    row_count: usize,
    confusion: Vec<Vec<u64>>,
    target_stats: Vec<RegressionStats>,
}

/// One regression target. Values are halved, so that no difference overflows.
#[derive(Clone, Debug, Default)]
struct RegressionStats {
    truth: RunningStats,
    error: RunningStats,
}

impl RegressionStats {
    fn compute_r2(&self) -> f64 {
        let (truth, error) = (self.truth.to_stats(), self.error.to_stats());
        let rms_error = error.mean.hypot(error.deviation);
        if truth.deviation == 0.0 {
            return f64::from(is_noise(rms_error, truth.mean));
        }
        clamp_finite(1.0 - (rms_error / truth.deviation).powi(2))
    }
}

impl Score {
    /// A score over no rows yet.
    pub fn new(schema: &Schema) -> Self {
        let classes = schema.classes().len();
        let target_stats = vec![RegressionStats::default(); schema.target_stats().len()];
        Self { task: schema.task(), row_count: 0, confusion: vec![vec![0; classes]; classes], target_stats }
    }

    /// Adds a batch of rows. Rows whose truth is [`Targets::Absent`] do not count.
    ///
    /// # Panics
    /// If the two differ in kind or length, or a prediction does not match the schema.
    pub fn add(&mut self, predicted: &Targets, truth: &Targets) {
        match (self.task, predicted, truth) {
            (_, _, Targets::Absent) => {}
            (Task::Classify, Targets::Classes(predicted), Targets::Classes(truth)) => {
                assert_eq!(predicted.len(), truth.len(), "one prediction for each row");
                let classes = self.confusion[0].len();
                for (&predicted, &truth) in predicted.iter().zip(truth) {
                    let row = classes.min(truth as usize);
                    if row == self.confusion.len() {
                        self.confusion.push(vec![0; classes]);
                    }
                    self.confusion[row][predicted as usize] += 1;
                }
                self.row_count += truth.len();
            }
            (Task::Regress, Targets::Values(predicted), Targets::Values(truth)) => {
                assert_eq!(predicted.len(), truth.len(), "one prediction for each row and target");
                let targets = self.target_stats.len();
                for (index, (predicted, truth)) in predicted.iter().zip(truth).enumerate() {
                    let stats = &mut self.target_stats[index % targets];
                    let error = 0.5 * predicted - 0.5 * truth;
                    stats.truth.add(0.5 * truth);
                    // A solver that diverged gets the worst score, not NaN.
                    stats.error.add(if error.is_finite() { error } else { f64::MAX });
                }
                self.row_count += truth.len() / targets;
            }
            _ => panic!("predictions and truth must both match the task"),
        }
    }

    /// The number of rows scored so far.
    pub fn row_count(&self) -> usize {
        self.row_count
    }

    /// Accuracy as a fraction, or R² averaged over the targets; 0 over no rows.
    ///
    /// A constant target has R² 1 if it is predicted exactly, and 0 otherwise.
    pub fn compute_value(&self) -> f64 {
        match self.task {
            _ if self.row_count == 0 => 0.0,
            Task::Classify | Task::Anomaly => {
                let correct_count: u64 =
                    self.confusion.iter().enumerate().filter_map(|(class, row)| row.get(class)).sum();
                correct_count as f64 / self.row_count as f64
            }
            Task::Regress => clamp_finite(
                self.target_stats.iter().map(RegressionStats::compute_r2).sum::<f64>()
                    / self.target_stats.len() as f64,
            ),
        }
    }

    /// The share of each class's rows that were predicted correctly; `None` for a class without rows.
    pub(crate) fn get_recalls(&self) -> Vec<Option<f64>> {
        let rows = self.confusion.iter().enumerate();
        let counts = rows.filter_map(|(class, row)| Some((*row.get(class)?, row.iter().sum::<u64>())));
        counts.map(|(correct, total)| (total > 0).then(|| correct as f64 / total as f64)).collect()
    }

    /// The mean recall of the classes that have rows; `None` for regression.
    pub(crate) fn get_balanced_accuracy(&self) -> Option<f64> {
        let mut recalls: Vec<f64> = self.get_recalls().into_iter().flatten().collect();
        // The classes that training never saw count as one class with a recall of 0.
        recalls.extend((self.confusion.len() > self.confusion.first()?.len()).then_some(0.0));
        (!recalls.is_empty()).then(|| recalls.iter().sum::<f64>() / recalls.len() as f64)
    }

    /// The indices of the classes that have rows but were never predicted.
    pub(crate) fn find_unpredicted_classes(&self) -> Vec<usize> {
        let recalls = self.get_recalls();
        let is_unpredicted = |&class: &usize| self.confusion.iter().all(|row| row[class] == 0);
        (0..recalls.len()).filter(|&class| recalls[class].is_some()).filter(is_unpredicted).collect()
    }

    /// `"accuracy"` or `"r2"`.
    pub fn get_metric(&self) -> &'static str {
        match self.task {
            Task::Classify | Task::Anomaly => "accuracy",
            Task::Regress => "r2",
        }
    }

    /// Row counts by true class, then predicted class; empty for regression.
    ///
    /// If some true classes were never seen in training, one extra row at the end holds them all.
    pub fn confusion(&self) -> &[Vec<u64>] {
        &self.confusion
    }
}
