//! The exact sums G = HᵀH and C = HᵀT.

use super::arithmetic::wrap_word;
use super::kernels::{compute_dot_products, compute_lower_dot_products, compute_wide_dot_products};
use crate::data::MAX_OUTPUTS;
use crate::design::Design;
use crate::microcode::{get_dither, get_forgotten_share, locate_in_diagonals};

/// The products of features with more fraction bits are summed in 64 bits.
const MAX_NARROW_FRACTION: u32 = 11;

/// The sums over the samples that a core has seen, as integers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GramAccumulators {
    nodes: usize,
    words: Vec<i64>,
    /// The number of samples, scaled down by any forgetting.
    pub samples: u64,
    forget_count: u32,
}

impl GramAccumulators {
    /// Returns the sums over no samples.
    pub fn new(design: &Design) -> Self {
        Self {
            nodes: design.spec().nodes,
            words: vec![0; design.count_sum_words()],
            samples: 0,
            forget_count: 0,
        }
    }

    /// Returns the words in the order of a transfer: G(i, i + t mod N) for every i, for t from 0 to N / 2; then C,
    /// output after output. If N is even, the last diagonal holds each of its elements twice.
    pub fn words(&self) -> &[i64] {
        &self.words
    }

    /// Adds a word to each sum, as MERGE_SUMS does.
    pub fn add_words(&mut self, design: &Design, addends: &[i64]) {
        let cross_start = self.get_cross_start();
        for (index, (sum, &addend)) in self.words.iter_mut().zip(addends).enumerate() {
            let bits = if index < cross_start { design.widths().narrow_word } else { design.widths().word };
            *sum = wrap_word(sum.wrapping_add(addend), bits);
        }
    }

    /// Returns one element of G.
    pub fn get_gram_element(&self, i: usize, j: usize) -> i64 {
        let (diagonal, column) = locate_in_diagonals(self.nodes, i, j);
        self.words[diagonal * self.nodes + column]
    }

    fn get_cross_start(&self) -> usize {
        (self.nodes / 2 + 1) * self.nodes
    }

    /// Returns one output's column of C.
    pub fn get_cross_column(&self, output: usize) -> &[i64] {
        &self.words[self.get_cross_start() + output * self.nodes..][..self.nodes]
    }

    /// Returns the maximum sample count of one call of [`GramAccumulators::add_samples`]. The products of narrow
    /// features must sum within 32 bits.
    pub fn get_max_block_samples(design: &Design) -> usize {
        (1 << (30 - 2 * design.widths().feature_fraction.min(MAX_NARROW_FRACTION))).min(1024)
    }

    /// Adds samples: features as [`FeatureMap::compute_features`](super::FeatureMap::compute_features) returns them, and
    /// each sample's class or target words.
    pub fn add_samples(&mut self, design: &Design, features: &[i16], targets: &[i16]) {
        let (nodes, count) = (self.nodes, features.len() / self.nodes);
        assert!(count <= Self::get_max_block_samples(design), "{count} samples exceed one block");
        let guard_bits = design.widths().gram_fraction - 2 * design.widths().feature_fraction;
        let mut add_to_gram = |i, j, sum: i64| {
            let (diagonal, column) = locate_in_diagonals(nodes, i, j);
            self.words[diagonal * nodes + column] += sum << guard_bits;
            if 2 * diagonal == nodes {
                self.words[diagonal * nodes + i] += sum << guard_bits;
            }
        };
        if design.widths().feature_fraction <= MAX_NARROW_FRACTION {
            compute_lower_dot_products(features, count, |i, j, sum| add_to_gram(i, j, sum.into()));
        } else {
            compute_wide_dot_products(features, count, add_to_gram);
        }
        if design.is_classifier() {
            self.add_classes(features, targets, design.widths().target_fraction);
        } else if !design.is_anomaly_detector() {
            self.add_values(features, targets, design.spec().outputs);
        }
        self.samples += count as u64;
    }

    /// Multiplies the features by a row of zeros and ones for each class that occurs.
    fn add_classes(&mut self, features: &[i16], classes: &[i16], target_fraction: u32) {
        let (count, cross_start) = (classes.len(), self.get_cross_start());
        let (mut row_indices, mut present_classes, mut rows) = ([None; MAX_OUTPUTS], Vec::new(), Vec::new());
        for (sample, &class) in classes.iter().enumerate() {
            let row_index = *row_indices[class as usize].get_or_insert_with(|| {
                present_classes.push(class as usize);
                rows.resize(rows.len() + count, 0);
                present_classes.len() - 1
            });
            rows[row_index * count + sample] = 1;
        }
        compute_dot_products(features, &rows, count, |node, row_index, sum| {
            self.words[cross_start + present_classes[row_index] * self.nodes + node] +=
                i64::from(sum) << target_fraction;
        });
    }

    /// Multiplies the features by each target's low byte and high byte, so that a block's sums fit in 32 bits.
    fn add_values(&mut self, features: &[i16], targets: &[i16], outputs: usize) {
        let (cross_start, mut rows) = (self.get_cross_start(), Vec::with_capacity(2 * targets.len()));
        for output in 0..outputs {
            rows.extend(targets.chunks_exact(outputs).map(|sample| sample[output] & 0xff));
            rows.extend(targets.chunks_exact(outputs).map(|sample| sample[output] >> 8));
        }
        compute_dot_products(features, &rows, targets.len() / outputs, |node, row_index, sum| {
            self.words[cross_start + row_index / 2 * self.nodes + node] +=
                i64::from(sum) << (row_index % 2 * 8);
        });
    }

    /// Adds the sums of other samples. The result is what one core would have learned from them all.
    pub fn merge(&mut self, other: &Self) {
        self.words.iter_mut().zip(&other.words).for_each(|(sum, addend)| *sum += addend);
        self.samples += other.samples;
    }

    /// Subtracts 2^−`shift` of every sum. Its rounding is dithered, so that many calls leave no bias.
    pub fn forget(&mut self, shift: u32) {
        self.forget_count = self.forget_count.wrapping_add(1);
        let dither = get_dither(self.forget_count, shift);
        self.words.iter_mut().for_each(|sum| *sum -= get_forgotten_share(*sum, shift, dither));
        self.samples -= self.samples >> shift;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Task;
    use crate::design::DesignOptions;

    #[test]
    fn a_full_block_of_extreme_words_gives_exact_cross_sums() {
        for input_bits in 6..=16 {
            let options = DesignOptions {
                inputs: Some(1),
                outputs: Some(4),
                task: Some(Task::Regress),
                hidden: Some(2),
                direct_links: Some(true),
                input_bits: Some(input_bits),
                feature_bits: Some(5),
                ..Default::default()
            };
            let design = Design::new(&options).unwrap();
            let count = GramAccumulators::get_max_block_samples(&design);
            let max_feature = i16::MAX >> (16 - design.widths().feature);
            let (features, targets) = ([!max_feature, max_feature, -1, 1], [i16::MIN, i16::MAX, -1, 256]);
            let mut sums = GramAccumulators::new(&design);
            sums.add_samples(
                &design,
                &features.map(|feature| vec![feature; count]).concat(),
                &targets.repeat(count),
            );
            for (output, target) in targets.into_iter().enumerate() {
                let expected = features.map(|feature| count as i64 * i64::from(feature) * i64::from(target));
                assert_eq!(sums.get_cross_column(output), expected, "{input_bits} input bits");
            }
        }
    }
}
