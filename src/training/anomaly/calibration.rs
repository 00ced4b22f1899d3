//! Selects the input scales and the threshold by cross-validation on the normal rows.
//!
//! The rows are cut into ten contiguous folds, so that overlapping windows stay together. Each fold is scored by a
//! bit-exact core that has learned the other nine, and a row counts as clipped if scales from those nine would clip it.
//!
//! The scales are the first of these ranges that clips at most half of the false-alarm rate, or else the one that clips
//! least: 1.25 times the training range but at most ±12 deviations, and then 1.25, 2 or 4 times the training range. Each
//! is at least ±4 deviations. Scores are counted in bins at most 0.1 % wide, so no memory is needed for each row.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::detection::SCORE_UNIT;
use super::folds::{FOLD_COUNT, FoldExtents, scan_folds};
use super::histogram::ScoreHistogram;
use crate::Result;
use crate::data::{Dataset, ScalingRule, Split};
use crate::design::{Design, DesignOptions, MAX_SCORE};
use crate::formats::DesignFile;
use crate::model::{BatchCore, Samples, Scaling};

/// From the least headroom to the most. Headroom costs resolution, and every clipped row is an alarm.
const SCALING_RULES: [ScalingRule; 4] =
    [ScalingRule::CappedRange, ScalingRule::Range, ScalingRule::DoubleRange, ScalingRule::QuadrupleRange];
/// The share of the false alarms that clipping may cause before an input gets more headroom.
const CLIPPING_SHARE: f64 = 0.5;

/// Returns the data with its scales, and the design with its threshold. Stored scales and a given threshold stay.
pub fn configure_job(
    mut data: Arc<Dataset>,
    design: Design,
    options: &DesignOptions,
) -> Result<(Arc<Dataset>, Design)> {
    let extents = FoldExtents::measure(&data)?;
    if !data.has_scaling() {
        let row_count = data.get_row_count(Split::Train) as f64;
        let allowed_count = (CLIPPING_SHARE * get_false_alarm_rate(&design) * row_count) as usize;
        let rule =
            SCALING_RULES.into_iter().min_by_key(|&rule| extents.count_clipped_rows(rule).max(allowed_count));
        data = Arc::new(data.with_scaling(rule.expect("there are rules")));
    }
    let design = if !needs_calibration(&design, options) {
        design
    } else {
        apply_threshold(&data, &design, &extents)?
    };
    Ok((data, design))
}

/// Returns whether the PC sets the threshold. An online core calibrates its own, after its warm-up.
pub fn needs_calibration(design: &Design, options: &DesignOptions) -> bool {
    design.is_anomaly_detector() && !design.is_online() && options.threshold.is_none()
}

/// Returns `design` with the threshold for the training rows of `data`, which has its scales.
pub fn calibrate_threshold(data: &Dataset, design: &Design) -> Result<Design> {
    apply_threshold(data, design, &FoldExtents::measure(data)?)
}

/// Removes a design file's threshold if it was calibrated, and there are new rows or `flags` change the scores.
pub fn discard_stale_threshold(file: &mut DesignFile, flags: &DesignOptions, has_data: bool) {
    let describe_scores = |options: DesignOptions| {
        let design = Design::new(&options).ok()?;
        Some((design.compute_hash(), design.spec().ridge, design.spec().anomaly?.false_alarm_rate))
    };
    // Only a file that was generated from data has a schema.
    if file.options.threshold.is_some()
        && file.schema.is_some()
        && (has_data
            || describe_scores(flags.clone().or(file.options.clone()))
                != describe_scores(file.options.clone()))
    {
        file.options.threshold = None;
    }
}

fn get_false_alarm_rate(design: &Design) -> f64 {
    design.spec().anomaly.expect("the design is an anomaly core's").false_alarm_rate
}

fn apply_threshold(data: &Dataset, design: &Design, extents: &FoldExtents) -> Result<Design> {
    let threshold = score_held_out_rows(data, design, extents)?.find_threshold(get_false_alarm_rate(design));
    Design::new(&DesignOptions {
        threshold: threshold.map(|word| f64::from(word) / SCORE_UNIT),
        ..design.to_options()
    })
}

/// Scores each fold on a core that has learned only the others.
fn score_held_out_rows(data: &Dataset, design: &Design, extents: &FoldExtents) -> Result<ScoreHistogram> {
    let (scaling, input_count) = (Scaling::new(design, data.schema()), design.spec().inputs);
    let to_cells = |rows: &Range<usize>| rows.start * input_count..rows.end * input_count;
    let mut fold_cores = vec![BatchCore::with_scaling(design, &scaling); FOLD_COUNT];
    scan_folds(data, |batch, folds| {
        let words = scaling.encode_samples(batch).inputs;
        folds.iter().try_for_each(|(fold, rows)| {
            fold_cores[*fold]
                .ingest_samples(&Samples { inputs: words[to_cells(rows)].to_vec(), targets: Vec::new() })
        })
    })?;
    let solve_without = |fold: usize| {
        let mut core = BatchCore::with_scaling(design, &scaling);
        (0..FOLD_COUNT)
            .filter(|&other| other != fold)
            .for_each(|other| core.sums.merge(&fold_cores[other].sums));
        core.solve();
        core
    };
    let cores: Vec<_> = (0..FOLD_COUNT).into_par_iter().map(solve_without).collect();

    let rule = data.schema().get_scaling_rule().unwrap_or(ScalingRule::Deviation);
    let limits: Vec<_> = (0..FOLD_COUNT).map(|fold| extents.list_limits(fold, rule)).collect();
    let mut histogram = ScoreHistogram::default();
    scan_folds(data, |batch, folds| {
        let words = scaling.encode_samples(batch).inputs;
        // The solve on all rows reports why a solve fails.
        for (fold, rows) in folds.iter().filter(|(fold, _)| cores[*fold].weights.is_some()) {
            let predictions = cores[*fold].predict(&words[to_cells(rows)])?;
            for (prediction, row) in
                predictions.iter().zip(batch.inputs[to_cells(rows)].chunks_exact(input_count))
            {
                let is_clipped = extents.is_clipped(row, &limits[*fold]);
                histogram.add(if is_clipped { MAX_SCORE } else { prediction.outputs[0] }, false);
            }
        }
        Ok(())
    })?;
    Ok(histogram)
}
