//! The hidden layer, and prediction from its features.

use super::arithmetic::{saturate_word, scale_by_power_of_two};
use super::kernels::add_weighted_rows;
use super::{Prediction, Weights};
use crate::design::widths::OUTPUT_FRACTION;
use crate::design::{Design, HiddenLayer};
use crate::support::simd::run_vectorized;

/// Turns scaled inputs into features.
#[derive(Clone, Debug)]
pub struct FeatureMap {
    inputs: usize,
    layer: Option<HiddenLayer>,
    intercept: i16,
}

impl FeatureMap {
    /// The map of a design.
    pub fn new(design: &Design) -> Self {
        let mut layer = design.generate_hidden_layer();
        if let Some(HiddenLayer { table, activation_shift, .. }) = &mut layer {
            let shift = std::mem::take(activation_shift);
            table.iter_mut().for_each(|activation| *activation <<= shift);
        }
        Self { inputs: design.spec().inputs, layer, intercept: design.get_intercept() }
    }

    /// The features of samples given one after another. The result holds node after node, each for
    /// all the samples.
    pub fn compute_features(&self, samples: &[i16]) -> Vec<i16> {
        let count = samples.len() / self.inputs;
        let mut columns = Vec::with_capacity(samples.len() + count);
        for input in 0..self.inputs {
            columns.extend(samples.chunks_exact(self.inputs).map(|sample| sample[input]));
        }
        let Some(layer) = &self.layer else {
            columns.resize(samples.len() + count, self.intercept);
            return columns;
        };
        let (middle, last) = (layer.table.len() as i32 / 2, layer.table.len() as i32 - 1);
        let mask = layer.table.len() - 1;
        let table = &layer.table[..=mask];
        let mut features = Vec::with_capacity(layer.nodes.len() * count);
        let (mut sums, mut narrow_sums) = (vec![0; count], vec![0i16; count]);
        let max_magnitude = i32::from(samples.iter().fold(0, |max, input| input.unsigned_abs().max(max)));
        for (index, node) in layer.nodes.iter().enumerate() {
            if let [sum] = &mut sums[..] {
                *sum = node
                    .iter_weights()
                    .zip(samples)
                    .fold(node.bias, |sum, (weight, &input)| sum + weight * i32::from(input));
            } else if node.iter_weights().map(i32::abs).sum::<i32>().saturating_mul(max_magnitude)
                <= i32::from(i16::MAX)
            {
                // A vector holds twice as many 16-bit sums, and multiplies them faster.
                narrow_sums.fill(0);
                add_weighted_rows(&mut narrow_sums, &columns, node.iter_weights());
                let pairs = sums.iter_mut().zip(&narrow_sums);
                run_vectorized(
                    #[inline(always)]
                    move || pairs.for_each(|(sum, &narrow_sum)| *sum = node.bias + i32::from(narrow_sum)),
                );
            } else {
                sums.fill(node.bias);
                add_weighted_rows(&mut sums, &columns, node.iter_weights());
            }
            if index < layer.link_count {
                features.extend(sums.iter().map(|&sum| (sum << layer.link_shift) as i16));
                continue;
            }
            let shift = layer.shape.shift + node.shift;
            // Only the addresses can be vectorized, so they get a loop of their own.
            let addresses = sums.iter_mut();
            run_vectorized(
                #[inline(always)]
                move || addresses.for_each(|sum| *sum = ((*sum >> shift) + middle).clamp(0, last)),
            );
            // The mask changes no address, but removes the loop's bounds check.
            features.extend(sums.iter().map(|&address| table[address as usize & mask]));
        }
        features
    }
}

impl Weights {
    /// The predictions for features laid out as [`FeatureMap::compute_features`] returns them.
    pub fn predict(&self, design: &Design, features: &[i16]) -> Vec<Prediction> {
        const LOW_BITS: u32 = 24;
        let count = features.len() / design.spec().nodes;
        let shift = OUTPUT_FRACTION as i32
            - (design.widths().weight_fraction + design.widths().feature_fraction) as i32;
        let create_empty =
            || Prediction { outputs: Vec::with_capacity(design.spec().outputs), saturated: Vec::new() };
        let mut predictions: Vec<_> = std::iter::repeat_with(create_empty).take(count).collect();
        for (output, column) in self.0.chunks_exact(design.spec().nodes).enumerate() {
            // A weight can be wider than the kernel's factors, so it goes in two parts.
            let split = if design.spec().state_bits > 32 { LOW_BITS } else { 0 };
            let (mut high, mut low) = (vec![0i64; count], vec![0i64; count]);
            add_weighted_rows(&mut high, features, column.iter().map(|weight| (weight >> split) as i32));
            add_weighted_rows(
                &mut low,
                features,
                column.iter().map(|weight| (weight & ((1 << split) - 1)) as i32),
            );
            for ((prediction, high), low) in predictions.iter_mut().zip(high).zip(low) {
                let exact = scale_by_power_of_two((i128::from(high) << split) + i128::from(low), shift);
                let word = saturate_word(exact, 32);
                prediction.outputs.push(word as i32);
                prediction.saturated.extend((word != exact).then_some(output));
            }
        }
        predictions
    }
}
