//! The host's only arithmetic: from a data set's units to words and back.

use super::Prediction;
use super::arithmetic::{round_right_shift, saturate_word};
use super::word_conversion::{convert_to_words, count_clipped_values};
use crate::Result;
pub use crate::data::AffineScale;
use crate::data::{Batch, Dataset, LAG_GAIN, Scale, Schema, Split, Stats, Targets, WORD_RANGE};
use crate::design::Design;
use crate::design::widths::{GAIN_BITS, OUTPUT_FRACTION, STREAM_BITS};

/// One entry of the table with which a core scales raw inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RawScale {
    /// Subtracted from the raw word.
    pub offset: i16,
    /// The gain is this over 2^`shift`.
    pub mantissa: u8,
    /// The gain's right shift, less [`RawScale::HEADROOM`].
    pub shift: u8,
}

impl RawScale {
    /// A shift of 0 multiplies by 2 to the power of this, so that a sensor of few levels fills the range.
    pub const HEADROOM: u32 = 8;
    /// The entry that passes a word through, as every entry does at power-on.
    pub const UNITY: Self = Self { offset: 0, mantissa: 1, shift: Self::HEADROOM as u8 };

    /// The entry nearest to an affine map of raw words.
    pub fn from_affine_scale(affine: AffineScale) -> Self {
        let mantissa =
            |shift: u8| (affine.gain * 2f64.powi(i32::from(shift) - Self::HEADROOM as i32)).round();
        let shift = (0..32).rev().find(|&shift| mantissa(shift) < f64::from(1 << GAIN_BITS)).unwrap_or(0);
        Self { offset: affine.offset.round() as i16, mantissa: mantissa(shift) as u8, shift }
    }

    /// The entry as [`Command::SetScale`](crate::design::registers::Command::SetScale) takes it.
    pub fn to_register(self) -> u32 {
        u32::from(self.offset as u16) | u32::from(self.mantissa) << 16 | u32::from(self.shift) << 24
    }

    /// The reverse of [`RawScale::to_register`].
    pub fn from_register(word: u32) -> Self {
        Self { offset: word as i16, mantissa: (word >> 16) as u8, shift: (word >> 24) as u8 % 32 }
    }

    /// The scaled input of `bits` bits for a raw word.
    pub fn scale_input(self, raw: i16, bits: u32) -> i16 {
        saturate_word(self.scale_word(raw), bits) as i16
    }

    /// Whether [`RawScale::scale_input`] saturates for a raw word.
    pub fn is_clipped(self, raw: i16, bits: u32) -> bool {
        i64::from(self.scale_input(raw, bits)) != self.scale_word(raw)
    }

    fn scale_word(self, raw: i16) -> i64 {
        let product = (i64::from(raw) - i64::from(self.offset)) * i64::from(self.mantissa);
        round_right_shift(product << Self::HEADROOM, self.shift.into())
    }
}

/// Samples as the words of the sample stream.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Samples {
    /// The inputs, sample after sample.
    pub inputs: Vec<i16>,
    /// Each sample's class, or its targets. Empty for samples to predict for.
    pub targets: Vec<i16>,
}

/// A row as the words of the sample stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RowWords<'a> {
    /// The row's inputs.
    pub inputs: &'a [i16],
    /// Its class, or its targets. Empty for a row without a target, and for the anomaly task.
    pub targets: &'a [i16],
    /// Whether the window restarts with this row.
    pub starts_group: bool,
}

/// How a data set's values become a design's words.
#[derive(Clone, Debug, PartialEq)]
pub struct Scaling {
    /// From each input of a sample to its word. Without a window, that is its word on the stream.
    pub inputs: Vec<AffineScale>,
    /// From each input of a row to its word on the stream.
    pub row_inputs: Vec<AffineScale>,
    /// The width of those words.
    pub input_bits: u32,
    /// For a core with raw inputs, its table. Otherwise empty.
    pub table: Vec<RawScale>,
    /// From each regression target to its word.
    pub targets: Vec<AffineScale>,
    /// The last inputs of a sample that the core derives from target words by a shift.
    shifted_lag_count: usize,
}

impl Scaling {
    /// The scaling of a schema. One without stored scales gives exactly the maps of version 1.
    pub fn new(design: &Design, schema: &Schema) -> Self {
        let (unit_word, max_word) = (f64::from(1 << design.widths().input_fraction), f64::from(i16::MAX));
        let has_stored_scales = schema.get_scaling_rule().is_some();
        let fit_to_word = |scale: &Scale, stats: &Stats, max_magnitude: f64| {
            if has_stored_scales {
                AffineScale::from_scale(scale, max_magnitude / WORD_RANGE)
            } else {
                AffineScale::from_extent(stats, max_magnitude)
            }
        };
        let targets = schema.list_target_scales().into_iter().zip(schema.target_stats());
        let targets: Vec<_> = targets.map(|(scale, stats)| fit_to_word(&scale, stats, max_word)).collect();
        let (window, row_input_count) = (schema.window(), schema.count_row_inputs());
        let mut scales = schema.list_input_scales();
        let window_input_count = schema.count_window_inputs();
        if targets.is_empty() {
            scales[window_input_count..].fill(Scale::CLASS_LAG);
        }
        let affine_scales: Vec<_> =
            scales.iter().map(|scale| AffineScale::from_scale(scale, unit_word)).collect();
        if !design.spec().raw_inputs {
            return Self {
                row_inputs: affine_scales[..row_input_count].to_vec(),
                inputs: affine_scales,
                input_bits: design.spec().input_bits,
                table: vec![],
                shifted_lag_count: window.target_lags * targets.len(),
                targets,
            };
        }
        // A column of a sensor's words passes unchanged. The host scales any other to 16 bits first.
        let host_scales = itertools::izip!(&scales, schema.input_stats(), schema.list_row_ranges());
        let host_scales = host_scales.map(|(scale, stats, range)| {
            let mut ends = [stats.min, stats.max].into_iter().chain(range.into_iter().flatten());
            if ends.all(|end| end.fract() == 0.0 && end.abs() <= max_word) && stats.deviation >= 16.0 {
                AffineScale::IDENTITY
            } else {
                fit_to_word(scale, stats, max_word / 2.0)
            }
        });
        let (row_inputs, mut inputs) = if window.has_spectrum() {
            (schema.list_row_word_scales(), vec![AffineScale::IDENTITY; window_input_count])
        } else {
            let row_inputs: Vec<_> = host_scales.collect();
            (row_inputs.clone(), row_inputs.repeat(window.length))
        };
        let lags = if targets.is_empty() {
            &affine_scales[window_input_count..]
        } else {
            &targets.repeat(window.target_lags)
        };
        inputs.extend(lags);
        let table = inputs.iter().zip(&affine_scales).enumerate().map(|(input, (host, combined))| {
            if input >= window_input_count && targets.is_empty() {
                return RawScale::UNITY;
            }
            let gain = if host.gain == 0.0 { 0.0 } else { combined.gain / host.gain };
            RawScale::from_affine_scale(AffineScale {
                offset: (combined.offset - host.offset) * host.gain,
                gain,
            })
        });
        Self {
            table: table.collect(),
            inputs,
            row_inputs,
            input_bits: STREAM_BITS,
            targets,
            shifted_lag_count: 0,
        }
    }

    /// Adds a batch's clipped cells to `counts`, which has an entry for each input and, to count them, each target.
    pub fn count_clipped(&self, design: &Design, batch: &Batch, counts: &mut [usize]) {
        let (input_counts, target_counts) = counts.split_at_mut(self.inputs.len());
        if let Targets::Values(values) = &batch.targets {
            count_clipped_values(values, &self.targets, STREAM_BITS, target_counts);
        }
        if self.table.is_empty() {
            return count_clipped_values(&batch.inputs, &self.inputs, self.input_bits, input_counts);
        }
        for row in batch.inputs.chunks_exact(self.inputs.len()) {
            for (count, &value, affine, entry) in
                itertools::izip!(&mut *input_counts, row, &self.inputs, &self.table)
            {
                *count += usize::from(
                    affine.is_clipped(value, self.input_bits)
                        || entry.is_clipped(affine.to_word(value, self.input_bits), design.spec().input_bits),
                );
            }
        }
    }

    /// The words of a batch: those that the host sends, or with a window those that the core forms from its rows.
    pub fn encode_samples(&self, batch: &Batch) -> Samples {
        let targets = match &batch.targets {
            Targets::Classes(classes) => classes.iter().map(|&class| class as i16).collect(),
            Targets::Values(values) => convert_to_words(values, &self.targets, STREAM_BITS),
            Targets::Absent => vec![],
        };
        let mut inputs = convert_to_words(&batch.inputs, &self.inputs, self.input_bits);
        if self.shifted_lag_count > 0 {
            let (width, first_lag) = (self.inputs.len(), self.inputs.len() - self.shifted_lag_count);
            for (words, values) in inputs.chunks_mut(width).zip(batch.inputs.chunks(width)) {
                let lags = words[first_lag..].iter_mut().zip(&values[first_lag..]);
                for ((word, &value), affine) in lags.zip(self.targets.iter().cycle()) {
                    let product = i64::from(affine.to_word(value, STREAM_BITS)) * i64::from(LAG_GAIN);
                    *word = saturate_word(product >> (STREAM_BITS - self.input_bits), self.input_bits) as i16;
                }
            }
        }
        Samples { inputs, targets }
    }

    /// Visits the rows from which a core forms exactly the samples of `split`, their history included.
    /// `None` visits every row of the training file and then of the test file.
    pub fn scan_rows(
        &self,
        data: &Dataset,
        split: Option<Split>,
        mut visit: impl FnMut(RowWords) -> Result<()>,
    ) -> Result<()> {
        let (mut inputs, mut targets) = (Vec::new(), Vec::new());
        data.scan_stream_rows(split, |row| {
            inputs.clear();
            let cells = self.row_inputs.iter().zip(row.inputs);
            inputs.extend(cells.map(|(affine, &value)| affine.to_word(value, self.input_bits)));
            targets.clear();
            targets.extend(row.targets.iter().enumerate().map(|(index, &value)| {
                self.targets.get(index).map_or(value as i16, |affine| affine.to_word(value, STREAM_BITS))
            }));
            visit(RowWords { inputs: &inputs, targets: &targets, starts_group: row.starts_group })
        })
    }

    /// Predictions in the data set's terms.
    pub fn decode_predictions(&self, predictions: &[Prediction]) -> Targets {
        if self.targets.is_empty() {
            return Targets::Classes(
                predictions.iter().map(|prediction| prediction.get_class() as u32).collect(),
            );
        }
        let lsb = 1.0 / f64::from(1 << (OUTPUT_FRACTION - (STREAM_BITS - 1)));
        let value = |(&word, affine): (&i32, &AffineScale)| {
            let half = if affine.gain == 0.0 { 0.0 } else { 0.5 * f64::from(word) * lsb / affine.gain };
            (2.0 * (0.5 * affine.offset + half)).clamp(f64::MIN, f64::MAX)
        };
        Targets::Values(
            predictions.iter().flat_map(|row| row.outputs.iter().zip(&self.targets).map(value)).collect(),
        )
    }
}
