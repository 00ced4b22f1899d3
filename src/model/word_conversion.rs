//! Vectorized loops over rows of values, which have a scale for each column.

use crate::data::AffineScale;
use crate::support::simd::run_vectorized;

/// The scales of several rows, so that short rows fill the vectors. Separate arrays need no gather instruction.
struct ScaleRun {
    offsets: Vec<f64>,
    gains: Vec<f64>,
}

impl ScaleRun {
    const MIN_LENGTH: usize = 256;

    fn new(scales: &[AffineScale]) -> Self {
        let scales = scales.repeat(Self::MIN_LENGTH.div_ceil(scales.len()));
        let (offsets, gains) = scales.iter().map(|scale| (scale.offset, scale.gain)).unzip();
        Self { offsets, gains }
    }

    #[inline(always)]
    fn iter_scales(&self) -> impl Iterator<Item = AffineScale> {
        self.offsets.iter().zip(&self.gains).map(|(&offset, &gain)| AffineScale { offset, gain })
    }
}

/// Returns the word of each value.
pub(super) fn convert_to_words(values: &[f64], scales: &[AffineScale], bits: u32) -> Vec<i16> {
    let run = ScaleRun::new(scales);
    // A borrowed `bits` could alias the words, which would prevent vectorization.
    run_vectorized(
        #[inline(always)]
        move || {
            let mut words = vec![0; values.len()];
            for (words, values) in words.chunks_mut(run.gains.len()).zip(values.chunks(run.gains.len())) {
                for ((word, &value), scale) in words.iter_mut().zip(values).zip(run.iter_scales()) {
                    *word = scale.to_word(value, bits);
                }
            }
            words
        },
    )
}

/// Adds to `counts` the values of each column that [`convert_to_words`] saturates.
pub(super) fn count_clipped_values(values: &[f64], scales: &[AffineScale], bits: u32, counts: &mut [usize]) {
    let run = ScaleRun::new(scales);
    let mut run_counts = vec![0; run.gains.len()];
    run_vectorized(
        #[inline(always)]
        || {
            for values in values.chunks(run.gains.len()) {
                for ((count, &value), scale) in run_counts.iter_mut().zip(values).zip(run.iter_scales()) {
                    *count += usize::from(scale.is_clipped(value, bits));
                }
            }
        },
    );
    for row_counts in run_counts.chunks(scales.len()) {
        counts.iter_mut().zip(row_counts).for_each(|(count, addend)| *count += addend);
    }
}
