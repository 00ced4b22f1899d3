//! How rows of a time series become samples.

mod schedule;

use std::ops::{Range, RangeInclusive};

use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

pub use schedule::WindowSchedule;

use super::DesignOptions;
use crate::Result;
use crate::support::error::{DesignError, check_range};

/// The maximum of `--window`, `--stride`, `--target-lags` and `--horizon`.
pub const MAX_WINDOW_ROWS: usize = 4096;
/// The FFT lengths of `--spectrum`.
const SPECTRUM_LENGTHS: RangeInclusive<usize> = 64..=2048;

/// The options of a time series. The default makes each row one sample.
///
/// A sample holds the columns of the current row, and then those of each earlier row of the window. With a
/// spectrum it holds each column's bands instead, the lowest first. The targets of each earlier row follow, the
/// latest first, a class as one input for each class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Window {
    /// The rows in a sample, the current one included.
    pub length: usize,
    /// The rows from one sample to the next.
    pub stride: usize,
    /// The earlier rows whose targets are inputs.
    pub target_lags: usize,
    /// The rows from a sample's current row to the row of its target.
    pub horizon: usize,
    /// The band count of each column's spectrum, or 0 for none.
    pub band_count: usize,
}

impl Default for Window {
    fn default() -> Self {
        Self { length: 1, stride: 1, target_lags: 0, horizon: 0, band_count: 0 }
    }
}

impl Window {
    /// Validates the window options among `options`.
    pub fn from_options(options: &DesignOptions) -> Result<Self> {
        let length = check_range("window", options.window.unwrap_or(1), 1..=MAX_WINDOW_ROWS)?;
        let band_count = options.spectrum.unwrap_or(0);
        if band_count > 0 && !(SPECTRUM_LENGTHS.contains(&length) && length.is_power_of_two()) {
            return Err(DesignError::SpectrumLength { length }.into());
        }
        Ok(Self {
            length,
            stride: check_range("stride", options.stride.unwrap_or(1), 1..=MAX_WINDOW_ROWS)?,
            target_lags: check_range("target-lags", options.target_lags.unwrap_or(0), 0..=MAX_WINDOW_ROWS)?,
            horizon: check_range("horizon", options.horizon.unwrap_or(0), 0..=MAX_WINDOW_ROWS)?,
            band_count: check_range("spectrum", band_count, 0..=length / 2)?,
        })
    }

    /// Draws a small window for tests of random designs. It gives a column at most 8 inputs, and has at most 3 target
    /// lags. Lags and a horizon need `has_targets`. One window in four has a spectrum, which needs raw inputs.
    pub fn draw_random(random: &mut impl Rng, has_targets: bool) -> Self {
        let mut draw_count = |max_count| if random.random() { random.random_range(1..=max_count) } else { 0 };
        let [target_lags, horizon] =
            [3, 5].map(|max_count| if has_targets { draw_count(max_count) } else { 0 });
        let (length, stride) = (1 + draw_count(7), 1 + draw_count(4));
        if random.random_ratio(1, 4) {
            let (stride, band_count) = (random.random_range(1..=80), random.random_range(1..=8));
            return Self { length: *SPECTRUM_LENGTHS.start(), stride, target_lags, horizon, band_count };
        }
        let window = Self { length, stride, target_lags, horizon, band_count: 0 };
        if window.is_enabled() { window } else { Self { length: 2, ..window } }
    }

    /// Returns `options` with this window.
    pub fn apply_to(self, options: DesignOptions) -> DesignOptions {
        let to_option = |value| self.is_enabled().then_some(value);
        DesignOptions {
            window: to_option(self.length),
            stride: to_option(self.stride),
            target_lags: to_option(self.target_lags),
            horizon: to_option(self.horizon),
            spectrum: self.has_spectrum().then_some(self.band_count),
            ..options
        }
    }

    /// Returns whether a sample differs from a row.
    pub fn is_enabled(self) -> bool {
        self != Self::default()
    }

    /// Returns whether band energies replace each column's window.
    pub fn has_spectrum(self) -> bool {
        self.band_count > 0
    }

    /// Returns the bins of a band. The bands divide the bins from 1 to half the length as evenly as possible.
    pub fn get_band_bins(self, band: usize) -> Range<usize> {
        let get_first_bin = |band: usize| (band * self.length / 2).div_ceil(self.band_count) + 1;
        get_first_bin(band)..get_first_bin(band + 1)
    }

    /// Returns the input count of a sample.
    pub fn count_inputs(self, row_input_count: usize, output_count: usize) -> usize {
        row_input_count * if self.has_spectrum() { self.band_count } else { self.length }
            + self.target_lags * output_count
    }

    /// Returns the rows that precede a group's first sample. Every `stride`-th row after it ends another.
    pub fn count_leading_rows(self) -> usize {
        (self.length - 1).max(self.target_lags)
    }
}
