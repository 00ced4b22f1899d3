//! The fixed-point arithmetic of `--spectrum`. It equals `hdl/frontend/spectrum.v` in every bit.
//!
//! The transform is the Hartley form of the radix-2 FFT. It needs no imaginary words, and H(k)² + H(W − k)² is the
//! energy of bins k and −k. Words have 16 bits and share an exponent.

use std::f64::consts::TAU;

use crate::design::Window;
use crate::support::simd::run_vectorized;

/// The fraction bits of a cosine.
const COSINE_FRACTION: u32 = 14;
/// A pass halves its results unless all its inputs are within ±2^13. The magnitude of a pair H(k), H(−k) therefore
/// stays within rounding errors of 2^14.5, and no word overflows.
const SMALL_WORD_BITS: u32 = 13;
/// log2(1 + m) − m in a band word's units, in the middle of each sixteenth of the mantissa m.
const LOG_CORRECTIONS: [u8; 16] = [3, 9, 14, 17, 20, 21, 22, 22, 21, 20, 18, 16, 13, 10, 6, 2];

/// Computes the logarithmic band energies of a column's window.
///
/// A band word is log2(2 Σ |X(k)|²) with 8 fraction bits, where X is the DFT of the words times a periodic Hann window.
#[derive(Clone, Debug)]
pub struct Spectrum {
    window: Window,
    /// One period.
    cosines: Vec<i16>,
    words: Vec<i16>,
    next_words: Vec<i16>,
}

/// Returns (addend + product) / 2^shift, rounded. Both `product` and the sum have one fraction bit.
#[inline(always)]
fn add_and_round(addend: i16, product: i32, shift: u32) -> i16 {
    ((((2 * i32::from(addend) + product) >> shift) + 1) >> 1) as i16
}

/// Returns the dot product of two words and two cosines, with one fraction bit.
#[inline(always)]
fn rotate_pair(words: [i16; 2], cosines: [i16; 2]) -> i32 {
    (i32::from(words[0]) * i32::from(cosines[0]) + i32::from(words[1]) * i32::from(cosines[1]))
        >> (COSINE_FRACTION - 1)
}

/// Returns log2 of a positive `energy` as a band word.
fn compute_logarithm(energy: u64) -> i16 {
    let mantissa = (energy << energy.leading_zeros() >> (63 - Spectrum::BAND_FRACTION)) as u8;
    let correction = LOG_CORRECTIONS[usize::from(mantissa >> 4)];
    (energy.ilog2() << Spectrum::BAND_FRACTION) as i16 + i16::from(mantissa) + i16::from(correction)
}

impl Spectrum {
    /// The fraction bits of a band word.
    pub const BAND_FRACTION: u32 = 8;
    /// The width of a word of [`Spectrum::compute_quarter_cosine`], which is unsigned.
    pub const COSINE_BITS: u32 = COSINE_FRACTION + 1;

    /// Prepares the transform of a window that has a spectrum.
    pub fn new(window: Window) -> Self {
        let length = window.length;
        let quarter = Self::compute_quarter_cosine(length);
        let falling =
            quarter.iter().copied().chain([0]).chain(quarter[1..].iter().rev().map(|cosine| -cosine));
        let cosines = falling.clone().chain(falling.map(|cosine| -cosine)).collect();
        Self { window, cosines, words: vec![0; length], next_words: vec![0; length] }
    }

    /// Returns the first quarter of a cosine whose period is `length`, as the core's ROM holds it.
    pub fn compute_quarter_cosine(length: usize) -> Vec<i16> {
        let compute_cosine = |index| libm::cos(TAU * index as f64 / length as f64);
        (0..length / 4)
            .map(|index| (compute_cosine(index) * f64::from(1 << COSINE_FRACTION)).round() as i16)
            .collect()
    }

    /// Appends the band words of one column to `bands`, the lowest band first.
    ///
    /// # Panics
    /// If `words_oldest_first` is not as long as the window.
    pub fn compute_bands(&mut self, words_oldest_first: &[i16], bands: &mut Vec<i16>) {
        let exponent = self.transform(words_oldest_first);
        let (length, words) = (self.words.len(), &self.words);
        let square = |index: usize| i32::from(words[index]).pow(2) as u64;
        bands.extend((0..self.window.band_count).map(|band| {
            let energy: u64 =
                self.window.get_band_bins(band).map(|bin| square(bin) + square(length - bin)).sum();
            // The 1 keeps the logarithm of silence finite.
            compute_logarithm(1 + energy) + ((2 * exponent) << Self::BAND_FRACTION) as i16
        }));
    }

    /// Returns the Hartley transform of the words times the Hann window: its mantissas and their exponent.
    ///
    /// # Panics
    /// If `words_oldest_first` is not as long as the window.
    pub fn compute_transform(&mut self, words_oldest_first: &[i16]) -> (&[i16], u32) {
        let exponent = self.transform(words_oldest_first);
        (&self.words, exponent)
    }

    fn transform(&mut self, inputs: &[i16]) -> u32 {
        assert_eq!(inputs.len(), self.words.len(), "the word count must equal the window's length");
        run_vectorized(
            #[inline(always)]
            || {
                for ((word, &input), &cosine) in self.words.iter_mut().zip(inputs).zip(&self.cosines) {
                    *word = add_and_round(input, rotate_pair([input, 0], [-cosine, 0]), 1);
                }
                let mut exponent = 0;
                for pass in (0..inputs.len().ilog2()).rev() {
                    let magnitudes = self.words.iter().fold(0, |bits, word| bits | (word ^ (word >> 15)));
                    let shift = u32::from(magnitudes >> SMALL_WORD_BITS != 0);
                    // A constant width unrolls the short inner loops.
                    match 1 << pass {
                        1 => self.run_pass(1, shift),
                        2 => self.run_pass(2, shift),
                        4 => self.run_pass(4, shift),
                        8 => self.run_pass(8, shift),
                        16 => self.run_pass(16, shift),
                        width => self.run_pass(width, shift),
                    }
                    exponent += shift;
                }
                exponent
            },
        )
    }

    /// Merges `2 * width` interleaved transforms into `width`. The core does the same in place, in bit-reversed order.
    #[inline(always)]
    fn run_pass(&mut self, width: usize, shift: u32) {
        let (length, words) = (self.words.len(), &self.words);
        let half_length = length / 2;
        let (sums, differences) = self.next_words.split_at_mut(half_length);
        let results = sums.chunks_exact_mut(width).zip(differences.chunks_exact_mut(width));
        for (index, ((sums, differences), inputs)) in results.zip(words.chunks_exact(2 * width)).enumerate() {
            let angle = index * width;
            let cosines = [self.cosines[angle], self.cosines[angle.abs_diff(length / 4)]];
            let (even, odd) = inputs.split_at(width);
            let mirrored = &words[((length - 2 * angle) & (length - 1)) + width..][..width];
            for lane in 0..width {
                let product = rotate_pair([odd[lane], mirrored[lane]], cosines);
                sums[lane] = add_and_round(even[lane], product, shift);
                differences[lane] = add_and_round(even[lane], !product, shift);
            }
        }
        std::mem::swap(&mut self.words, &mut self.next_words);
    }
}
