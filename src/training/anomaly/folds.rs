//! The training rows as contiguous folds, so that overlapping windows and neighbors in time stay together.

use std::ops::Range;

use crate::Result;
use crate::data::{Batch, Dataset, ScalingRule, Split, Stats, WORD_RANGE};

pub(super) const FOLD_COUNT: usize = 10;

/// Visits each training batch, with the range of its rows in each fold that it reaches.
pub(super) fn scan_folds(
    data: &Dataset,
    mut visit: impl FnMut(&Batch, &[(usize, Range<usize>)]) -> Result<()>,
) -> Result<()> {
    let (row_count, mut first_row) = (data.get_row_count(Split::Train), 0);
    data.scan_batches(Split::Train, |batch| {
        let get_start =
            |fold: usize| (fold * row_count / FOLD_COUNT).saturating_sub(first_row).min(batch.row_count);
        let ranges = (0..FOLD_COUNT).map(|fold| (fold, get_start(fold)..get_start(fold + 1)));
        let ranges: Vec<_> = ranges.filter(|(_, rows)| !rows.is_empty()).collect();
        first_row += batch.row_count;
        visit(batch, &ranges)
    })
}

/// How far each fold's inputs reach. The scales come from all the folds, so no fold clips under them, although new
/// rows do. These extents tell which rows would clip under scales from the other folds alone.
pub(super) struct FoldExtents {
    /// `None` for an input whose `--range` sets its scale.
    stats: Vec<Option<Stats>>,
    /// For each fold and input, the largest distance from the mean.
    extents: Vec<Vec<f64>>,
    /// The rows that [`ScalingRule::CappedRange`] clips under any scales.
    capped_row_count: usize,
}

impl FoldExtents {
    pub fn measure(data: &Dataset) -> Result<Self> {
        let columns = data.schema().input_stats().iter().zip(data.schema().list_input_ranges());
        let stats: Vec<_> = columns.map(|(&stats, range)| range.is_none().then_some(stats)).collect();
        let mut extents = vec![vec![0.0; stats.len()]; FOLD_COUNT];
        let (cap, mut capped_row_count) = (ScalingRule::CappedRange.get_max_deviations(), 0);
        scan_folds(data, |batch, folds| {
            for (fold, rows) in folds {
                for row in batch.inputs.chunks_exact(stats.len()).take(rows.end).skip(rows.start) {
                    let mut is_capped = false;
                    for (extent, stats, &value) in itertools::izip!(&mut extents[*fold], &stats, row) {
                        let distance = measure_distance(stats, value);
                        (*extent, is_capped) = (distance.max(*extent), is_capped || distance >= cap);
                    }
                    capped_row_count += usize::from(is_capped);
                }
            }
            Ok(())
        })?;
        Ok(Self { stats, extents, capped_row_count })
    }

    /// Returns, for each input, the distance at which `rule` would clip it without the rows of `fold`.
    pub fn list_limits(&self, fold: usize, rule: ScalingRule) -> Vec<f64> {
        let get_limit = |input: usize| {
            let others = (0..FOLD_COUNT).filter(|&other| other != fold);
            others
                .map(|other| rule.get_headroom() * self.extents[other][input])
                .fold(WORD_RANGE, f64::max)
                .min(rule.get_max_deviations())
        };
        (0..self.stats.len()).map(get_limit).collect()
    }

    /// Returns whether a row reaches one of `limits`.
    pub fn is_clipped(&self, row: &[f64], limits: &[f64]) -> bool {
        itertools::izip!(&self.stats, row, limits)
            .any(|(stats, &value, &limit)| measure_distance(stats, value) >= limit)
    }

    /// Estimates the count of rows that `rule` would clip. An input that exceeds its range in some fold nearly always
    /// does so in one row.
    pub fn count_clipped_rows(&self, rule: ScalingRule) -> usize {
        let count_in_fold = |fold: usize| {
            let pairs = self.extents[fold].iter().zip(self.list_limits(fold, rule));
            pairs.filter(|&(&extent, limit)| (limit..rule.get_max_deviations()).contains(&extent)).count()
        };
        let capped_row_count = if rule == ScalingRule::CappedRange { self.capped_row_count } else { 0 };
        capped_row_count + (0..FOLD_COUNT).map(count_in_fold).sum::<usize>()
    }
}

/// Returns a value's distance from the mean in standard deviations, or 0 if the value has no part in its scale.
fn measure_distance(stats: &Option<Stats>, value: f64) -> f64 {
    match stats {
        Some(stats) if (stats.min..=stats.max).contains(&value) => stats.standardize(value).abs(),
        _ => 0.0,
    }
}
