//! Forms the samples of a time series, and lists the rows from which a core forms the same ones.

use super::history::{Cursor, Line};
use super::{AffineScale, Batch, Dataset, Schema, Spectrum, Split, Targets, Task};
use crate::Result;
use crate::design::Window;
use crate::design::widths::STREAM_BITS;

/// A batch ends after this many lines without a sample, so that its memory is bounded for any stride.
const MAX_SKIPPED_LINE_COUNT: usize = 1 << 18;

/// Computes the inputs of a sample, in the order that [`Window`] describes.
struct SampleBuilder {
    window: Window,
    /// 0 for regression.
    class_count: usize,
    spectrum: Option<(Spectrum, Vec<AffineScale>)>,
    words: Vec<i16>,
    bands: Vec<i16>,
}

impl SampleBuilder {
    fn new(schema: &Schema) -> Self {
        let window = schema.window();
        let spectrum = window.has_spectrum().then(|| (Spectrum::new(window), schema.list_row_word_scales()));
        Self { window, class_count: schema.classes().len(), spectrum, words: Vec::new(), bands: Vec::new() }
    }

    fn append_inputs(&mut self, cursor: &Cursor, inputs: &mut Vec<f64>) {
        let lags = 0..self.window.length;
        if let Some((spectrum, scales)) = &mut self.spectrum {
            for (column, scale) in scales.iter().enumerate() {
                let to_word = |lag| scale.to_word(cursor.get_inputs(lag)[column], STREAM_BITS);
                self.words.clear();
                self.words.extend(lags.clone().rev().map(to_word));
                self.bands.clear();
                spectrum.compute_bands(&self.words, &mut self.bands);
                inputs.extend(self.bands.iter().copied().map(f64::from));
            }
        } else {
            lags.for_each(|lag| inputs.extend_from_slice(cursor.get_inputs(lag)));
        }
        for lag in 1..=self.window.target_lags {
            let targets = cursor.get_known_targets(lag).expect("the first row of a history has targets");
            match self.class_count {
                0 => inputs.extend_from_slice(targets),
                count => inputs.extend((0..count).map(|class| f64::from(class == targets[0] as usize))),
            }
        }
    }
}

/// A row for a core's stream, in the file's own units.
pub(crate) struct StreamRow<'a> {
    pub inputs: &'a [f64],
    /// A class as its index. Empty for a row without a target, and for the anomaly task.
    pub targets: &'a [f64],
    pub starts_group: bool,
}

impl Dataset {
    /// Forms the samples of `split`, or of every row. The samples of one batch all have targets, or none has.
    pub(super) fn scan_windows(
        &self,
        split: Option<Split>,
        mut visit: impl FnMut(&Batch, &[usize], &Targets) -> Result<()>,
    ) -> Result<()> {
        let labeled_targets = self.create_empty_batch(split.unwrap_or(Split::Test)).targets;
        let mut batch = Batch::empty(labeled_targets.clone());
        let (mut skipped, mut baseline) = (Vec::new(), labeled_targets.clone());
        let mut flush = |batch: &mut Batch, skipped: &mut Vec<usize>, baseline: &mut Targets| {
            if batch.row_count + skipped.len() > 0 {
                visit(batch, skipped, baseline)?;
            }
            batch.clear();
            skipped.clear();
            baseline.clear();
            Ok(())
        };
        let (mut builder, max_row_count) = (SampleBuilder::new(&self.schema), self.get_batch_row_count());
        let (constant_baseline, repeats_targets) =
            (self.list_baseline_values(), self.repeats_previous_target());
        let class_count = self.schema.classes().len();
        let is_predictable = |targets: &&[f64]| class_count == 0 || (targets[0] as usize) < class_count;
        self.for_each_filled_line(split, |line| {
            match line {
                Line::Row(cursor) if cursor.ends_sample_in(split) => {
                    let targets =
                        cursor.find_sample_targets(split).filter(|_| labeled_targets != Targets::Absent);
                    if targets.is_none() != (batch.targets == Targets::Absent) {
                        flush(&mut batch, &mut skipped, &mut baseline)?;
                        batch.targets = targets.map_or(Targets::Absent, |_| labeled_targets.clone());
                    }
                    builder.append_inputs(&cursor, &mut batch.inputs);
                    batch.targets.push(targets.unwrap_or_default());
                    batch.row_count += 1;
                    let previous =
                        cursor.get_known_targets(1).filter(|_| repeats_targets).filter(is_predictable);
                    baseline.push(previous.unwrap_or(&constant_baseline));
                }
                _ if split == Some(Split::Train) => {}
                Line::Row(cursor) => skipped.extend(cursor.is_row_in(split).then_some(batch.row_count)),
                Line::Skipped { is_in_test_file } => {
                    skipped.extend((is_in_test_file || split.is_none()).then_some(batch.row_count));
                }
            }
            let is_full = batch.row_count == max_row_count || skipped.len() == MAX_SKIPPED_LINE_COUNT;
            if is_full { flush(&mut batch, &mut skipped, &mut baseline) } else { Ok(()) }
        })?;
        flush(&mut batch, &mut skipped, &mut baseline)
    }

    /// Visits the rows from which a core forms exactly the samples of `split`, or every row.
    pub(crate) fn scan_stream_rows(
        &self,
        split: Option<Split>,
        mut visit: impl FnMut(StreamRow) -> Result<()>,
    ) -> Result<()> {
        let has_targets = self.schema.task() != Task::Anomaly;
        if let Some(split) = split.filter(|_| !self.is_series()) {
            let (input_count, mut targets, mut is_first) = (self.schema.count_inputs(), Vec::new(), true);
            return self.scan_batches(split, |batch| {
                batch.inputs.chunks(input_count).enumerate().try_for_each(|(index, inputs)| {
                    targets.clear();
                    targets.extend(batch.iter_row_targets(index).filter(|_| has_targets));
                    visit(StreamRow {
                        inputs,
                        targets: &targets,
                        starts_group: std::mem::take(&mut is_first),
                    })
                })
            });
        }
        let (leading_row_count, mut is_streaming) = (self.schema.window().count_leading_rows(), false);
        self.for_each_filled_line(split, |line| {
            let Line::Row(cursor) = line else { return Ok(()) };
            let was_streaming = is_streaming && cursor.index > 0;
            is_streaming = match split {
                None => true,
                _ if cursor.ends_window() => cursor.ends_window_in(split),
                _ => was_streaming && cursor.is_row_in(split),
            };
            if !is_streaming {
                return Ok(());
            }
            let first_lag = if was_streaming || split.is_none() { 0 } else { leading_row_count };
            (0..=first_lag).rev().try_for_each(|lag| {
                // The core has not seen the row whose targets a leading row may repeat.
                let targets = if lag == 0 { cursor.get_targets() } else { cursor.get_known_targets(lag) };
                visit(StreamRow {
                    inputs: cursor.get_inputs(lag),
                    targets: targets.filter(|_| has_targets).unwrap_or_default(),
                    starts_group: !was_streaming && lag == first_lag,
                })
            })
        })
    }

    fn for_each_filled_line(
        &self,
        split: Option<Split>,
        visit: impl FnMut(Line) -> Result<()>,
    ) -> Result<()> {
        let means: Vec<_> = self.schema.get_row_stats().iter().map(|stats| stats.mean).collect();
        self.source.for_each_line(&self.schema, split, &means, visit)
    }
}
