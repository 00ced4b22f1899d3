//! The distribution of scores, in memory that does not grow with the rows.

use std::collections::BTreeMap;

use crate::design::MAX_SCORE;

/// Scores that share this many leading bits share a bin, which is then at most 0.1 % wide.
const BIN_BITS: u32 = 11;
/// Rounding makes two solves' scores for one sample differ by less than 2 to the power of minus this.
const ROUNDING_MARGIN_BITS: u32 = 6;

/// The counts of normal rows and of anomalies, by the largest score word of each bin.
#[derive(Clone, Debug, Default)]
pub struct ScoreHistogram(BTreeMap<i32, [u64; 2]>);

impl ScoreHistogram {
    pub fn add(&mut self, score: i32, is_anomaly: bool) {
        let dropped_bits = (i32::BITS - score.leading_zeros()).saturating_sub(BIN_BITS);
        self.0.entry(score | ((1 << dropped_bits) - 1)).or_default()[usize::from(is_anomaly)] += 1;
    }

    /// Returns each bin from the highest down, with the counts in it and above it.
    pub fn iter_cumulative(&self) -> impl Iterator<Item = (i32, [u64; 2])> {
        self.0.iter().rev().scan([0; 2], |totals, (&score, counts)| {
            *totals = [totals[0] + counts[0], totals[1] + counts[1]];
            Some((score, *totals))
        })
    }

    pub fn iter_bins(&self) -> impl Iterator<Item = (i32, [u64; 2])> {
        self.0.iter().map(|(&score, &counts)| (score, counts))
    }

    /// Returns the counts of normal rows and of anomalies.
    pub fn count_rows(&self) -> [u64; 2] {
        self.iter_cumulative().last().map_or([0; 2], |(_, totals)| totals)
    }

    /// Returns the threshold that a new normal row exceeds with probability `rate`. Of n scores, it exceeds the
    /// k-th largest with probability k / (n + 1). `None` if every row clipped.
    pub fn find_threshold(&self, rate: f64) -> Option<i32> {
        let rank = ((rate * (self.count_rows()[0] + 1) as f64).round() as u64).max(1);
        let mut bins = self.iter_cumulative().filter(|&(score, _)| score < MAX_SCORE);
        let (threshold, _) = bins.find(|&(_, [normal_count, _])| normal_count >= rank)?;
        // Repeated rows give a cluster of equal scores, and the next solve's rounding must not flag all of it.
        let margin = (threshold >> ROUNDING_MARGIN_BITS) + 1;
        let near = self.0.range(threshold - margin..=threshold).map(|(_, [normal_count, _])| normal_count);
        let is_cluster = near.sum::<u64>() > rank;
        Some(if is_cluster { threshold.saturating_add(margin).min(MAX_SCORE - 1) } else { threshold })
    }
}
